openapi: 3.0.3
paths:
  /books: {get: {operationId: list, parameters: [{$ref: "#/missing"}]}}
