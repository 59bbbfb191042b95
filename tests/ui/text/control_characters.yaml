openapi: 3.0.3
paths:
  /books:
    get:
      parameters:
        - {name: "a\e[2Jb\nerror: c\u202ed\ae"}
