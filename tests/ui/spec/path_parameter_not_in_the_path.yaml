openapi: 3.0.3
paths:
  /books:
    get:
      parameters: [{name: isbn, in: path}]
