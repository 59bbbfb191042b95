openapi: 3.0.3
paths:
  /图书: {get: {summary: 列出图书📚 é, parameters: [{name: 作者}]}}
