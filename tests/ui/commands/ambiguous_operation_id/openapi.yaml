openapi: 3.0.3
paths:
  /books: {get: {operationId: list}}
  /authors: {get: {operationId: list}}
