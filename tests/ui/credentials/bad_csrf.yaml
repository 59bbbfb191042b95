version: 1
credentials:
  bearerAuth: {csrf: {cookie: guard, header: X-Guard}}
  session:
    type: cookies
    login: {request: POST /login}
    csrf: {cookie: guard}
  visit:
    type: cookies
    login: {request: POST /visit}
    csrf: {cookie: guard, header: X-Guard, from: guard}
