openapi: 3.0.3
paths:
  /books:
    get:
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: http://127.0.0.1:9/book.yaml
