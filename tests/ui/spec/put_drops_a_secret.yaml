openapi: 3.0.3
paths:
  /printer:
    put:
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties: {room: {type: string}, paper: {type: string}, webhook_secret: {type: string}}
