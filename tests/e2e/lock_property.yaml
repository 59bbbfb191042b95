# What lock_property.rs walks through. A change sets values by paths of keys, and null removes one.
# `is: wording` and `is: narrower` also hold `check` to saying no more than that.
# `given` is a change that is made and accepted first.

variables:
  LIBRARY_KEY: HUSH-key
  SECOND_KEY: HUSH-second
  BRANCH: "7"
  PASSWORD: HUSH-password

files:
  spec:
    openapi: 3.0.3
    info: {title: Library, version: "1"}
    servers: [{url: $API}]
    security: [{key: []}]
    paths:
      /books:
        get:
          operationId: listBooks
          parameters:
            - {name: after, in: query, schema: {type: string}}
            - {name: tags, in: query, schema: {type: array, items: {type: string}}}
            - {name: branch, in: query, schema: {type: string}}
            - {name: limit, in: query, schema: {type: integer, maximum: 50}}
          responses:
            "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}}
      /books/export:
        get: {operationId: exportBooks, responses: {"200": {description: Done.}}}
      /books/{id}:
        parameters: [{name: id, in: path, required: true, schema: {type: string}}]
        get:
          operationId: getBook
          responses:
            "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Book"}}}}
            "404": {description: No., content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}}
        put:
          operationId: saveBook
          requestBody:
            required: true
            content:
              application/json:
                schema: {type: object, properties: {title: {type: string}, remark: {type: string}, password: {type: string}}}
          responses: {"200": {description: Done.}}
      /members/{id}:
        get:
          operationId: getMember
          parameters: [{name: id, in: path, required: true, schema: {type: string}}]
          responses:
            "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Member"}}}}
      /jobs/last:
        get:
          operationId: getJob
          responses:
            "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
      /loans:
        post:
          operationId: createLoan
          parameters:
            - {name: shelves, in: query, schema: {type: array, items: {type: string}}}
            - {name: desk, in: query, schema: {type: string}}
          requestBody:
            required: true
            content:
              application/json:
                schema: {type: object, properties: {days: {type: integer}, branch: {type: integer}}}
          responses: {"200": {description: Done.}}
    components:
      securitySchemes:
        key: {type: apiKey, in: header, name: X-Key}
      schemas:
        Page:
          type: object
          properties:
            data: {type: array, items: {$ref: "#/components/schemas/Book"}}
            next: {type: string}
        Book:
          type: object
          properties:
            title: {type: string}
            remark: {type: string}
            email: {type: string}
            password: {type: string}
            margin: {type: string, x-sensitive: true}
            supplier: {$ref: "#/components/schemas/Supplier"}
        Supplier: {type: object, properties: {city: {type: string}, terms: {type: string, x-sensitive: true}}}
        Problem: {type: object, properties: {detail: {type: string, x-sensitive: true}}}
        Member: {type: object, properties: {state: {type: string}, fines: {type: string, x-sensitive: true}}}
        Job: {type: object, properties: {state: {type: string}}}

  curation:
    version: 1
    apis: {post: {spec: post.json, curation: post-curation.json}}
    credentials: {key: {env: LIBRARY_KEY}}
    tools:
      get_book: {operation: getBook}
      list_books:
        operation: listBooks
        arguments: {branch: {value: main}}
        paginate: {by: cursor, argument: after, next: reply.next, items: data}
      save_book: {operation: saveBook}
      lend:
        description: Lend a book.
        input: {member: {type: string}, days: {type: string}}
        steps:
          - id: member
            operation: getMember
            arguments: {id: "{{ input.member }}"}
            require: {that: "member.state == 'active'", else: Not active.}
          - id: job
            operation: getJob
            poll: {until: "job.state == 'done'", every: 1ms, timeout: 3s}
          - id: loan
            operation: createLoan
            arguments: {days: "{{ input.days }}", shelves: [a, b], branch: {env: BRANCH}}
        output: {member: "{{ member }}"}
      track:
        description: Track a parcel.
        steps:
          - {id: parcel, api: post, operation: getParcel}
          - {id: job, operation: getJob}
        output: {parcel: "{{ parcel }}"}
    resources: [{uri: "library://books/{id}", tool: get_book}]
    prompts: {greet: {text: Say hello.}}

  post:
    openapi: 3.0.3
    info: {title: Post, version: "1"}
    servers: [{url: $API/post}]
    paths:
      /parcel:
        get:
          operationId: getParcel
          responses:
            "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Parcel"}}}}
    components:
      schemas:
        Parcel: {type: object, properties: {state: {type: string}, locker: {type: string, x-sensitive: true}}}

  post-curation: {version: 1}

  overlay:
    overlay: 1.0.0
    info: {title: Less, version: "1"}
    actions: [{target: $.components.schemas.Supplier.properties.terms, remove: true}]

replies:
  /books/1:
    - headers: {X-Shelf: PlantedShelf}
      body: &book
        title: Tides
        remark: PlantedRemark
        email: ann@example.org
        password: PlantedPassword
        margin: PlantedMargin
        cost: PlantedCost
        message: PlantedMessage
        supplier: {city: Oslo, terms: PlantedTerms}
  /books/2: [{status: 404, body: {detail: PlantedDetail}}]
  /books/export: [{body: {all: PlantedExport}}]
  /books: [{body: {data: [*book], next: b, total: PlantedTotal}}, {body: {data: [{title: Dunes}]}}]
  /members/1: [{body: {state: active, fines: PlantedFines}}]
  /members/2: [{body: {state: PlantedState}}]
  /members/3: [{status: 404, body: {message: PlantedMissing}}]
  /jobs/last: [{body: {state: running}}, {body: {state: running}}, {body: {state: done}}]
  /post/parcel: [{body: {state: sent, locker: PlantedLocker}}]
  /session: [{body: {token: HUSH-session}}]

calls:
  - [get_book, {id: "1"}]
  - [get_book, {id: "2"}]
  - [get_book, {id: export}]
  - [get_book, {id: a/b}]
  - [list_books, {tags: [a, b]}]
  - [list_books, {limit: 90}]
  - [save_book, {id: "1", title: Dunes}]
  - [save_book, {id: "1", title: Dunes, colour: red}]
  - [lend, {member: "1", days: "14"}]
  - [lend, {member: "2", days: "14"}]
  - [lend, {member: "3", days: "14"}]
  - [track, {}]
  - [export_books, {}]
  - ["library://books/1"]

changes:
  # What replies declare.
  - {spec components schemas Book properties margin: null}
  - {spec components schemas Book properties margin x-sensitive: null}
  - {spec components schemas Book properties password: null, is: narrower}
  - {spec components schemas Book properties supplier: null}
  - {spec components schemas Book properties supplier: {type: object}}
  - {spec components schemas Book properties cost: {type: string, x-sensitive: true}, is: narrower}
  - {spec components schemas Book properties remark x-sensitive: true, is: narrower}
  - {spec components schemas Supplier properties terms: null}
  - {spec components schemas Problem properties detail: null}
  - {spec components schemas Member properties fines: null}
  - {spec components schemas Member properties fines x-sensitive: null}
  - {"spec paths /books/{id} get responses 200 content": null}
  - {"spec paths /books/{id} get responses 404": null}
  - {"spec paths /members/{id} get responses 200 content": null}
  - {"spec paths /books/{id} get responses 200 headers": {X-Shelf: {schema: {type: string}}}}
  - {post components schemas Parcel properties locker: null}
  - {post paths /parcel get responses 200 content: null}

  # What requests declare.
  - {spec paths /books/export: null}
  - {spec servers 0 url: $API/v2}
  - {spec security: null}
  - {spec components securitySchemes key in: query}
  - {"spec paths /books/{id} get parameters": [{name: admin, in: query, required: true, schema: {type: string, enum: ["yes"]}}]}
  - {spec paths /jobs/last get parameters: [{name: view, in: query, required: true, schema: {type: string, default: full}}]}
  - {spec paths /books get parameters 0 in: header}
  - {spec paths /books get parameters 1 explode: false, is: narrower}
  - {spec paths /books get parameters 3 schema maximum: 100}
  - {spec paths /loans post parameters 0 explode: false, is: narrower}
  - {spec paths /loans post requestBody content application/json schema properties days type: string}
  - {spec paths /loans post requestBody content application/json schema properties days maximum: 7, is: narrower}
  - {spec paths /loans post requestBody content application/json schema properties branch type: string}
  - {"spec paths /books/{id} put requestBody content application/json schema properties password": null}
  - {"spec paths /books/{id} get summary": Get a book., is: wording}

  # The server's keys.
  - {curation name: shelf}
  - {curation instructions: Be brief., is: wording}
  - {curation overlays: [overlay.json]}
  - {curation headers: {X-Branch: {env: BRANCH}}}
  - {curation error_when: reply.title == 'Tides'}
  - {curation envelope: supplier}
  - {curation include: [{operation: exportBooks}]}
  - {curation include: all, curation exclude: [{operation: exportBooks}]}
  - {curation fields withhold: [Book.remark], is: narrower}
  - {curation fields mask: [remark], is: narrower}
  - {curation fields mask: [margin]}
  - {curation fields allow: [Book.margin]}
  - {curation fields personal: withhold, is: narrower}
  - {curation credentials key env: SECOND_KEY}
  - {curation credentials key prefix: "token "}
  - {spec components securitySchemes key in: query, curation credentials key encoded: true}
  - {curation credentials key: {from_header: X-Own-Key}}
  - {curation credentials second: {type: api_key, in: query, name: key, env: SECOND_KEY}}
  - {curation credentials key: {login: {request: POST /session, arguments: {password: {env: PASSWORD}}, token: reply.token}}}
  - {curation credentials key: {login: {request: POST /session, basic: {user: ann, password: {env: PASSWORD}}, token: reply.token}}}
  - {curation credentials key: {type: cookies, csrf: {cookie: csrf, header: X-Csrf}, login: {request: POST /session, headers: {X-Password: {env: PASSWORD}}}}}
  - {curation credentials key: {login: {request: POST /session, arguments: {password: {env: PASSWORD}}, token: reply.token, expires_in: "600", error_when: reply.token}}}
  - {curation resources: []}
  - {curation prompts greet text: Say good day., is: wording}
  - {post-curation headers: {X-Sender: library}}
  - {post-curation fields allow: [locker]}

  # A tool's keys.
  - {curation tools get_book title: A book, curation tools get_book description: Get it., is: wording}
  - {curation tools get_book listed: true, is: wording}
  - {curation tools get_book scopes: [books], is: narrower}
  - {curation tools get_book follow_redirects: true}
  - {curation tools get_book error_when: reply.title == 'Tides'}
  - {curation tools get_book envelope: supplier}
  - {curation tools get_book arguments id slashes: true}
  - {curation tools get_book arguments id pattern: "^1$", is: narrower}
  - {curation tools get_book result select: [title], is: narrower}
  - {curation tools get_book result withhold: [supplier.city], is: narrower}
  - {curation tools get_book result mask: [margin]}
  - {curation tools get_book result allow: [margin]}
  - {curation tools get_book result headers: [X-Shelf]}
  - {curation tools list_books result max_bytes: 1000}
  - {curation tools list_books loose: true}
  - {curation tools list_books arguments limit loose: true}
  - {curation tools list_books arguments limit default: 5}
  - {curation tools list_books arguments limit required: true, is: narrower}
  - {curation tools list_books arguments tags hide: true, is: narrower}
  - {curation tools list_books arguments tags name: labels}
  - {curation tools list_books arguments tags value: [c], is: narrower}
  - {curation tools list_books arguments branch: {env: BRANCH}}
  - {curation tools list_books arguments branch: {claim: branch}}
  - {curation tools list_books arguments branch: null}
  - {curation tools list_books paginate: null}
  - {curation tools list_books paginate max_items: 1, is: narrower}
  - {curation tools list_books paginate: {by: link, items: data}}
  - {curation tools list_books paginate: {by: page, argument: limit, first: 0, items: data}}
  - {"spec paths /books/{id} put requestBody content application/x-www-form-urlencoded": {schema: {type: object, properties: {title: {type: string}}}}, curation tools save_book media_type: application/x-www-form-urlencoded}
  - {curation tools save_book keep: all}
  - {curation tools save_book keep: none}
  - {curation tools save_book confirm: "Save {{ input.id }}?", is: narrower}
  - {curation tools save_book destructive: false, curation tools save_book idempotent: false}
  - {curation tools save_book allow_credentials: It sets the password.}

  # A task's keys.
  - {curation tools lend input days: {type: string, enum: ["7"]}, is: narrower}
  - {curation tools lend output: null}
  - {curation tools lend output job: "{{ job }}"}
  - {curation tools lend steps 0 require: null}
  - {curation tools lend steps 0 require that: member.state != 'barred'}
  - {curation tools lend steps 0 require else: "{{ member }}"}
  - {curation tools lend steps 0 require else: "It is {{ member.state }}."}
  - {curation tools lend steps 0 accept: [404]}
  - {curation tools lend steps 0 slashes: [id]}
  - {curation tools lend steps 1 poll: null}
  - {curation tools lend steps 1 poll until: job.state == 'running'}
  - {curation tools lend steps 1 poll fail: job.state == 'running', is: narrower}
  - {curation tools lend steps 1 poll timeout: 4s}
  - {curation tools lend steps 2 arguments desk: front}
  - {curation tools lend steps 2 arguments desk: {env: BRANCH}}
  - {curation tools lend steps 2 when: input.days == '7'}
  - {curation tools lend steps 2 for_each: "[1, 2]", curation tools lend steps 2 max: 2}
  - {curation tools lend steps 2 confirm: "Lend to {{ input.member }}?", is: narrower}
  - {curation tools lend steps 2 read_only: true}
  - {curation tools track steps 1 operation: exportBooks, curation tools track output: null}

  # A guard that brings back what the tool otherwise keeps to itself.
  - given: {curation tools lend output: {done: true}, curation tools lend steps 0 require: null}
    curation tools lend steps 0 poll: {until: "member.state == 'active'", every: 1ms, timeout: 1s}
  - given: {curation tools lend output: {done: true}, curation tools lend steps 0 require: null}
    curation tools lend error_when: reply.state == 'PlantedState'
  - given: {curation tools lend output: {done: true}, curation tools lend steps 0 require: null}
    curation tools lend steps 2 confirm: "Lend, though {{ member.state }}?"
  - given: {curation tools get_book envelope: supplier}
    curation tools get_book error_when: reply.title == 'Tides'
  - given: {curation tools get_book result select: [title]}
    curation tools get_book error_when: reply.title == 'Tides'
  - {curation tools list_books error_when: reply.next == 'b'}
  - given: {curation tools lend steps 0 accept: [404], curation tools lend output: {done: true}}
    curation tools lend steps 0 accept: null

  # What the spec says of a value, and the server acts on.
  - given: {spec paths /books get parameters 3 schema: {type: string}}
    spec paths /books get parameters 3 schema format: int-or-string
  - given: {spec paths /loans post requestBody content application/json schema properties days type: string, curation tools lend input days type: integer, curation tools lend steps 2 arguments days: 14}
    spec paths /loans post requestBody content application/json schema properties days format: int-or-string
  - {spec paths /books get parameters 3 schema default: 5}
  - {"spec paths /books/{id} put requestBody content application/json schema additionalProperties": false, is: narrower}
  - {spec components schemas Book properties title type: integer}
  - {spec info description: Books to borrow., is: wording}
