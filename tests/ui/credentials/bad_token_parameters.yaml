version: 1
credentials:
  sso:
    type: oauth
    parameters:
      grant_type: password
      api_secret: letmein
      tenant: {claim: tenant}
