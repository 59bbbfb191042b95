openapi: 3.0.3
info: {title: Till, version: "1"}
security: [{token: []}]
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  requestBodies:
    about_an_order:
      required: true
      content:
        application/json:
          schema: {type: object, required: [order], properties: {order: {type: string}}}
paths:
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getOrder
      summary: Get an order.
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: {type: object, properties: {item: {type: string}, password: {type: string}}}
    delete:
      operationId: deleteOrder
      summary: Delete an order.
      responses: {"200": {description: Done.}}
  /notes:
    post:
      operationId: addNote
      summary: Add a note to an order.
      requestBody: {$ref: "#/components/requestBodies/about_an_order"}
      responses: {"200": {description: Done.}}
  /payouts:
    post:
      operationId: createPayout
      summary: Pay the seller for an order.
      requestBody: {$ref: "#/components/requestBodies/about_an_order"}
      responses: {"200": {description: Done.}}
