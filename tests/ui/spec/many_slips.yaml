openapi: 3.0.3
paths:
  /books:
    get:
      parameters:
        - {name: p0}
        - {name: p1}
        - {name: p2}
        - {name: p3}
        - {name: p4}
        - {name: p5}
        - {name: p6}
        - {name: p7}
        - {name: p8}
        - {name: p9}
        - {name: p10}
        - {name: p11}
        - {name: isbn, in: path}
