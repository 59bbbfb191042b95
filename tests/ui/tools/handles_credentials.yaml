version: 1
tools:
  sign_in: {operation: login}
