version: 1
credentials:
  bearerAuth: {env: LIBRARY_KEY}
  partner: {type: api_key, in: header, name: X-Partner, env: LIBRARY_KEY}
