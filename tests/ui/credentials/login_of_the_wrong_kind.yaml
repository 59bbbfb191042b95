version: 1
credentials:
  staff:
    type: basic
    login: {request: POST /token}
  session:
    type: cookies
    login: {request: POST /login, token: reply.token}
  visit: {type: cookies}
