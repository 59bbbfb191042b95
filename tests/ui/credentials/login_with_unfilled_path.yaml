version: 1
credentials:
  bearerAuth:
    login: {request: 'POST /{realm}/token', media_type: text/xml, token: answer.token}
