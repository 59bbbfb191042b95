# Each level holds the one before, six times over.
openapi: 3.0.3
paths:
  /books:
    get:
      parameters: [{name: filter, in: query, schema: {properties: {$ref: "#/x-levels/8"}}}]
x-levels:
  - {a: {type: string}}
  - {a: &k {properties: {$ref: "#/x-levels/0"}}, b: *k, c: *k, d: *k, e: *k, f: *k}
  - {a: &l {properties: {$ref: "#/x-levels/1"}}, b: *l, c: *l, d: *l, e: *l, f: *l}
  - {a: &m {properties: {$ref: "#/x-levels/2"}}, b: *m, c: *m, d: *m, e: *m, f: *m}
  - {a: &n {properties: {$ref: "#/x-levels/3"}}, b: *n, c: *n, d: *n, e: *n, f: *n}
  - {a: &o {properties: {$ref: "#/x-levels/4"}}, b: *o, c: *o, d: *o, e: *o, f: *o}
  - {a: &p {properties: {$ref: "#/x-levels/5"}}, b: *p, c: *p, d: *p, e: *p, f: *p}
  - {a: &q {properties: {$ref: "#/x-levels/6"}}, b: *q, c: *q, d: *q, e: *q, f: *q}
  - {a: &r {properties: {$ref: "#/x-levels/7"}}, b: *r, c: *r, d: *r, e: *r, f: *r}
