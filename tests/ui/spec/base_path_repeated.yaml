swagger: "2.0"
info: {title: Library, version: "1"}
basePath: /library
paths:
  /library/books:
    get: {operationId: listBooks}
