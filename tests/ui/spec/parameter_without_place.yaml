openapi: 3.0.3
paths:
  /books:
    get:
      parameters: [{name: author}]
