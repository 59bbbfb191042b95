version: 1
credentials:
  bearerAuth: {exchange: true, encoded: true}
