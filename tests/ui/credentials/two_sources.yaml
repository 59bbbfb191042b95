version: 1
credentials:
  bearerAuth: {env: LIBRARY_TOKEN, from_header: X-Token}
