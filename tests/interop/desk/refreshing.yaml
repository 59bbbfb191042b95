# The server signs in with a refresh token.
version: 1
name: desk
credentials:
  sso: {type: oauth}
tools:
  get_sample: {operation: getSample}
