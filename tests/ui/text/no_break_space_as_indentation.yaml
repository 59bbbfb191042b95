openapi: 3.0.3
info: {title: Library, version: "1"}
paths:
  /books:
    get: {operationId: listBooks}
