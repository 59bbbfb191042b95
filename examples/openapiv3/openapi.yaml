openapi: 3.0.3
info: {title: Library, version: "1"}
servers:
  - url: http://127.0.0.1:8080
paths:
  /books:
    get:
      operationId: listBooks
      summary: List books.
      parameters:
        - {name: author, in: query, schema: {type: string}}
        - {name: rating, in: query, description: The lowest rating., schema: {type: number, default: 2.5}}
        - {name: limit, in: query, schema: {type: integer, maximum: 50, default: 10}}
      responses:
        200:
          description: The books.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Book"}}
  /books/{isbn}:
    parameters:
      - $ref: "#/components/parameters/Isbn"
    get:
      operationId: getBook
      summary: Get a book.
      responses:
        200:
          description: The book.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Book"}
    delete:
      operationId: deleteBook
      summary: Delete a book.
      responses:
        204: {description: Deleted.}
components:
  parameters:
    Isbn: {name: isbn, in: path, required: true, schema: {type: string}}
  schemas:
    Book:
      type: object
      properties:
        isbn: {type: string}
        title: {type: string}
