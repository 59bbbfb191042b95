openapi: 3.1.0
info:
  title: Shipping API
  version: 1.0.0
  description: The carrier that delivers the shop's orders.
servers:
  - url: http://127.0.0.1:8080/shipping
security:
  - key: []

paths:
  /parcels/{reference}:
    get:
      operationId: getParcel
      tags: [parcels]
      summary: Get a parcel by its sender's reference, such as an order's id.
      parameters:
        - {name: reference, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The parcel.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Parcel"}

components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Shipping-Key}
  schemas:
    Parcel:
      type: object
      properties:
        reference: {type: string}
        state: {type: string, enum: [packed, in_transit, delivered]}
        locker: {type: string, description: The number that opens the parcel's locker.}
