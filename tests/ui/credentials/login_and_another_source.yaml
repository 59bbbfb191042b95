version: 1
credentials:
  bearerAuth:
    login: {request: POST /token, token: reply.token}
    from_header: X-Token
    parameters: {audience: books}
