version: 1
apis:
  fines: {spec: fines.yaml}
credentials:
  extra: {type: api_key, name: X-Extra, env: LIBRARY_FINES_KEY}
