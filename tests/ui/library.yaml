# The spec that every case may use. It has no fault of its own.
openapi: 3.0.3
info: {title: Library, version: "1"}
servers: [{url: "http://127.0.0.1:9"}]
security: [{bearerAuth: []}]
paths:
  /books:
    get:
      operationId: listBooks
      tags: [books]
      parameters:
        - {name: author, in: query, schema: {type: string}}
        - {name: page, in: query, schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer, maximum: 50}}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                properties:
                  books: {type: array, items: {$ref: "#/components/schemas/Book"}}
                  next: {type: string}
    post:
      operationId: addBook
      tags: [books]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                title: {type: string}
                password: {type: string}
                shelf:
                  type: object
                  properties: {room: {type: string}, row: {type: integer}}
                cover:
                  oneOf:
                    - {type: object, properties: {url: {type: string}}}
                    - {type: object, properties: {colour: {type: string}}}
      responses: {"204": {description: Added.}}
  /books/{isbn}:
    get:
      operationId: getBook
      tags: [books]
      parameters: [{name: isbn, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: The book.
          content: {application/json: {schema: {$ref: "#/components/schemas/Book"}}}
  /login:
    post:
      operationId: login
      tags: [members]
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {username: {type: string}, password: {type: string}}}
      responses: {"204": {description: Signed in.}}
components:
  securitySchemes:
    bearerAuth: {type: http, scheme: bearer}
  schemas:
    Book:
      type: object
      properties: {isbn: {type: string}, title: {type: string}, api_key: {type: string}}
