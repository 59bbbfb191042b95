version: 1
credentials:
  bearerAuth: {login: {token: reply.token}}
