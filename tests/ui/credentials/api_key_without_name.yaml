version: 1
credentials:
  partner: {type: api_key, in: header}
