version: 1
credentials:
  bearerAuth:
    login: {request: POST /token}
