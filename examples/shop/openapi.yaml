openapi: 3.1.0
info:
  title: Shop API
  version: 1.0.0
  description: Orders, customers and refunds of a small shop. Amounts are in cents.
servers:
  - url: http://127.0.0.1:8080
security:
  - bearerAuth: []

paths:
  /login:
    post:
      operationId: login
      tags: [auth]
      summary: Sign in and get an access token.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [username, password]
              properties:
                username: {type: string}
                password: {type: string, format: password}
      responses:
        "200":
          description: The token for later requests.
          content:
            application/json:
              schema:
                type: object
                properties:
                  access_token: {type: string}
        "401": {$ref: "#/components/responses/Problem"}

  /orders:
    get:
      operationId: listOrders
      tags: [orders]
      summary: List orders, oldest first.
      parameters:
        - {name: q, in: query, description: Part of a product's name., schema: {type: string}}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/OrderStatus"}}
        - {name: customer, in: query, description: A customer's id., schema: {type: string}}
        - {name: after, in: query, description: The next_cursor of the page before., schema: {type: string}}
        - {name: limit, in: query, description: Orders per page., schema: {type: integer, minimum: 1, maximum: 100, default: 10}}
      responses:
        "200":
          description: One page of orders.
          content:
            application/json:
              schema:
                type: object
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Order"}}
                  next_cursor: {type: [string, "null"]}

  /orders/{id}:
    get:
      operationId: getOrder
      tags: [orders]
      summary: Get an order.
      parameters:
        - $ref: "#/components/parameters/OrderId"
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "404": {$ref: "#/components/responses/Problem"}

  /customers/{id}:
    get:
      operationId: getCustomer
      tags: [customers]
      summary: Get a customer.
      parameters:
        - {name: id, in: path, required: true, description: "The customer's id, such as C1.", schema: {type: string}}
      responses:
        "200":
          description: The customer.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Customer"}
        "404": {$ref: "#/components/responses/Problem"}

  /refunds:
    post:
      operationId: createRefund
      tags: [refunds]
      summary: Start a refund. It takes a moment to settle.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [payment_id, amount]
              properties:
                payment_id: {type: string}
                amount: {type: integer, minimum: 1}
      responses:
        "202":
          description: The refund has started.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Refund"}
        "404": {$ref: "#/components/responses/Problem"}
        "409": {$ref: "#/components/responses/Problem"}

  /refunds/{id}:
    get:
      operationId: getRefund
      tags: [refunds]
      summary: See how far a refund has come.
      parameters:
        - {name: id, in: path, required: true, description: "The refund's id, such as R1.", schema: {type: string}}
      responses:
        "200":
          description: The refund.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Refund"}
        "404": {$ref: "#/components/responses/Problem"}

  /admin/customers:
    get:
      operationId: exportCustomers
      tags: [customers]
      summary: Export every customer.
      security:
        - adminKey: []
      responses:
        "200":
          description: All customers.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Customer"}}

  /admin/orders/{id}:
    delete:
      operationId: deleteOrder
      tags: [orders]
      summary: Erase an order for good.
      security:
        - adminKey: []
      parameters:
        - $ref: "#/components/parameters/OrderId"
      responses:
        "204": {description: The order is gone.}
        "404": {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    bearerAuth: {type: http, scheme: bearer}
    adminKey: {type: apiKey, in: header, name: X-Admin-Key}

  parameters:
    OrderId: {name: id, in: path, required: true, description: "The order's id, such as A1001.", schema: {type: string}}

  responses:
    Problem:
      description: Why the request was refused.
      content:
        application/json:
          schema:
            type: object
            properties:
              message: {type: string}

  schemas:
    OrderStatus: {type: string, enum: [open, paid, refunded]}
    Order:
      type: object
      properties:
        id: {type: string}
        status: {$ref: "#/components/schemas/OrderStatus"}
        total: {type: integer}
        items: {type: array, items: {$ref: "#/components/schemas/Item"}}
        customer: {$ref: "#/components/schemas/Customer"}
        payment: {$ref: "#/components/schemas/Payment"}
    Item:
      type: object
      properties:
        name: {type: string}
        quantity: {type: integer}
        price: {type: integer}
    Customer:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        email: {type: string, format: email}
        notes: {type: string, description: What staff have written about the customer.}
        password_hash: {type: string}
        api_key: {type: string}
        ssn: {type: string, description: Social security number.}
    Payment:
      type: object
      properties:
        id: {type: string}
        client_secret: {type: string}
        card: {$ref: "#/components/schemas/Card"}
    Card:
      type: object
      properties:
        brand: {type: string}
        number: {type: string}
    Refund:
      type: object
      properties:
        id: {type: string}
        amount: {type: integer}
        state: {type: string, enum: [pending, done, failed]}
