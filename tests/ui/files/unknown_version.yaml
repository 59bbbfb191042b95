openapi: 3.9.0
paths: {/books: {get: {}}}
