openapi: 3.0.3
paths: {/books: {get: {}}}
components:
  securitySchemes:
    card: {type: magnetic}
