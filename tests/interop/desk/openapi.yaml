openapi: 3.1.0
info: {title: Help desk, version: "1"}
paths:
  /tickets:
    get:
      operationId: listTickets
      parameters:
        - {name: tenant, in: query, required: true, schema: {type: string}}
        - {name: after, in: query, schema: {type: string}}
      responses:
        "200": {description: A page of tickets.}
  /tickets/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer}}
      - {name: tenant, in: query, required: true, schema: {type: string}}
    get:
      operationId: getTicket
      responses:
        "200": {description: The ticket.}
    post:
      operationId: closeTicket
      responses:
        "200": {description: The closed ticket.}
  /samples/{id}:
    get:
      operationId: getSample
      description: Get a sample reply.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: A reply of the named kind.}
