openapi: 3.0.3
paths:
  /books:
    get:
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: urn:library:book
