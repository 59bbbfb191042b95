openapi: 3.0.3
paths:
  /books:
    get: {summary: Books, summary: Authors}
