openapi: 3.0.3
paths:
  /books: {get: {}, post: adds a book}
