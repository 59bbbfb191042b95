openapi: 3.0.3
paths: {/books: {get: {security: [{mcpStateKey: []}]}}}
components:
  securitySchemes:
    mcpStateKey: {type: http, scheme: bearer}
