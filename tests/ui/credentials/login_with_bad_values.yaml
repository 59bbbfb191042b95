version: 1
credentials:
  bearerAuth:
    login:
      request: POST /token
      arguments:
        user: $LIBRARY_USER
        password: letmein
        tenant: {claim: tenant}
      token: reply.token
