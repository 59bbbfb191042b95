version: 1
credentials:
  bearerAuth:
    login: {request: auth/token, token: reply.token}
