openapi: 3.0.3
paths:
  /books:
    get:
      responses:
        "200":
          content:
            application/json:
              schema:
                oneOf: [{type: object}, {type: string}]
                discriminator: {propertyName: kind, mapping: {novel: Novel}}
