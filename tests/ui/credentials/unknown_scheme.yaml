version: 1
credentials:
  bearerAth: {env: LIBRARY_TOKEN}
