version: 1
credentials:
  bearerAuth:
    login: {operation: getBook, token: reply.token}
