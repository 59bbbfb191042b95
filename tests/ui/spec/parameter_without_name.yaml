openapi: 3.0.3
paths:
  /books:
    get:
      parameters: [{in: query}]
