version: 1
credentials:
  bearerAuth:
    login:
      operation: login
      arguments: {user: {env: LIBRARY_USER}}
      token: reply.token
