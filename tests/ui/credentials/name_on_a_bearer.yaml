version: 1
credentials:
  bearerAuth: {name: X-Token}
