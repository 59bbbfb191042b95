# The server signs in with a password, for a session in cookies.
version: 1
name: desk
credentials:
  session:
    type: cookies
    login: {request: POST /login, arguments: {user: clerk, password: {env: DESK_PASSWORD}}}
tools:
  get_sample: {operation: getSample}
