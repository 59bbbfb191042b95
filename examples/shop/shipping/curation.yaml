version: 1

fields:
  withhold: [Parcel.locker]
