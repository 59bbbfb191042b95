openapi: 3.0.3
info: {title: Fines, version: "1"}
servers: [{url: "https://fines.example.com"}]
security: [{key: []}]
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
paths:
  /fines:
    get:
      operationId: getFine
      parameters: [{name: note, in: query, schema: {type: string}}]
      responses:
        "200":
          description: A fine.
          content:
            application/json:
              schema: {type: object, properties: {id: {type: string}, client_secret: {type: string}}}
