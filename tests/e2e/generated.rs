//! A generated crate builds as it is, passes the linters, and is the same server as `serve`.

use std::fs;

use openapi2mcp_tests::{Crate, Era, Project, Server, Value, assert_has, json, run, snapshot};

/// Each feature of a spec, with names and text that would break careless code generation.
const SPEC: &str = r##"
    openapi: 3.1.0
    security: [{desk: []}]
    GET /books as listBooks:
      tags: [Books & Maps]
      summary: "Ends \"# and */ with {{ braces }}, a \\ and [a link].\n\n    indented();\n```\npanic!()\n```"
      query: {from: string, page: integer, skip: integer, branch: string, debug: boolean, 'filter[year]': integer, api_key: string}
      parameters: [{name: where, in: query, style: deepObject, schema: object}]
      reply: {books: [Book], next: string}
    GET /books/{isbn} as getBook: {tags: [Books & Maps], reply: Book, cookie: {font: string}}
    PUT /books/{isbn} as type: {tags: [mod], header: {X-Edition!: {type: string, enum: ['2']}}, body: Book}
    POST /items as self: {tags: ['2nd floor'], body: Item, security: [{sso: [write]}, {staff: []}, {visit: []}, {pass: []}, {portal: []}]}
    POST /scans as upload: {tags: [mod], media: multipart/form-data, body: {page!: file, dpi: {type: number, maximum: 1200.5}}}
    POST /records as record: {media: application/xml, body: {id: {type: integer, xml: {attribute: true}}, Self: string}}
    POST /fines as fine:
      media: application/x-www-form-urlencoded
      encoding: {lines: {style: deepObject, explode: true}}
      body: {lines: [{cents: {type: integer, maximum: 18446744073709551615}}]}
    GET /files/{path} as 查询: {tags: [档案], security: [], servers: [{url: '$API/archive'}]}
    GET /names as names: {tags: [json], query: {schema: string, it: string, json: string, fn: string, foo: string, operation: string, '2': string}}
    GET /books/secret as hidden:
    POST /login as login: {body: {user!: string, password!: string}}
    schemas:
      Book:
        title!: {type: string, pattern: '^\w+ ?"?', description: "A title\u202e, right to left."}
        state: {type: [string, 'null'], enum: [new, worn, null]}
        sequel: Book
        donor: {type: object, readOnly: true, properties: {name: string, ssn: string, email: string, remark: string}}
      Item: {type: object, properties: {medium: string}, discriminator: {propertyName: medium}}
      Film: {allOf: [Item, {minutes: {type: integer, exclusiveMinimum: 0, default: 90}}]}
    securitySchemes:
      desk: {type: http, scheme: bearer}
      staff: {type: http, scheme: basic}
      visit: {type: apiKey, in: cookie, name: visit}
      pass: {type: apiKey, in: header, name: X-Pass}
      portal: {type: apiKey, in: query, name: portal}
      sso:
        type: oauth2
        flows:
          clientCredentials: {tokenUrl: '$OTHER/token', scopes: {write: Write.}}
          authorizationCode: {authorizationUrl: authorize, tokenUrl: token}"##;

/// Each feature of a curation.
const CURATION: &str = r#"
    instructions: Help "readers".
    credentials:
      desk: {env: DESK_TOKEN}
      sso: {exchange: true, parameters: {audience: books}}
      portal: {encoded: true}
      visit:
        login: {request: POST /visits, arguments: {who: {name: {env: VISITOR}}}, basic: {user: a, password: {env: VISIT_PIN}}}
        csrf: {cookie: guard, header: X-Guard, from: /guard}
      pass: {login: {request: GET /pass, arguments: {for: {env: VISITOR}}, token: reply.pass, expires_in: reply.life}}
      union: {type: api_key, in: header, name: X-Union, env: UNION_KEY, prefix: "Key "}
    headers: {X-Client: kiosk, X-Council: {env: COUNCIL}}
    error_when: reply.failed
    include: all
    exclude: [{operation: hidden}]
    fields: {withhold: [remark], mask: [ssn], personal: withhold}
    tools:
      by_cursor:
        operation: listBooks
        title: Books
        arguments: {branch: {env: COUNCIL}, debug: {hide: true}, skip: {value: 0}, page: {name: leaf, default: 1, maximum: 9}}
        paginate: {by: cursor, argument: from, next: reply.next, items: books, max_items: 3}
        result: {select: [title, donor.name], max_bytes: 9000}
      by_link: {operation: listBooks, listed: true, paginate: {by: link, items: books}}
      by_page: {operation: listBooks, paginate: {by: page, argument: page, first: 0, items: books, max_items: 2}}
      by_offset: {operation: listBooks, paginate: {by: offset, argument: skip, items: books, max_items: 2}}
      file: {operation: "GET /files/{path}", follow_redirects: true, arguments: {path: {slashes: true}}}
      sign_in: {operation: login, allow_credentials: Kiosks sign in., confirm: "Sign in?"}
      get_book: {operation: getBook, result: {allow: [donor.email]}}
      retitle:
        description: Copy a title to another book.
        input: {isbn: {type: string}, get_books_by_isbn: {type: string, default: x}, to: {type: string, default: "979"}}
        steps:
          - id: book
            operation: getBook
            arguments: {isbn: "{{ input.isbn }}"}
            require: {that: book.title, else: It has no title.}
            poll: {until: book.state == 'new', fail: book.state == 'worn', every: 1s, timeout: 1m}
          - {id: saved, operation: type, arguments: {isbn: "{{ input.to }}", title: "{{ book.title }}"}}
        output: {title: "{{ book.title }}"}
    resources:
      - {uri: "library://books/{isbn}", tool: get_book}
      - {uri: "library://rules", file: rules.md}
    prompts:
      recommend: {description: Recommend a book., arguments: {member: Who it is for.}, text: "Help {{ member }}."}"#;

fn library() -> Project {
    Project::new(SPEC)
        .curation(CURATION)
        .file("rules.md", "Say \"#please\"#.\r\n")
        .env("DESK_TOKEN", "HUSH-desk-token")
        .env("UNION_KEY", "HUSH-union-key")
        .env("COUNCIL", "county-9")
        .env("LIBRARY_STAFF_USERNAME", "clerk")
        .env("LIBRARY_STAFF_PASSWORD", "HUSH-staff-password")
}

/// Everything that a host and the API can see of a server in one visit.
fn observe(mut server: Server) -> Vec<Value> {
    let donor = json!({"name": "Donor", "ssn": "HUSH-00-4321", "email": "donor@example.com", "remark": "HUSH"});
    let book = json!({"title": "Tides", "state": "new", "donor": donor});
    server.reply(json!({"books": [book, book], "title": "Tides", "state": "new", "donor": donor}));
    let mut seen = vec![
        server.client.greeting["capabilities"].clone(),
        server.client.greeting["instructions"].clone(),
    ];
    for (method, params) in [
        ("tools/list", json!({})),
        ("resources/list", json!({})),
        ("resources/templates/list", json!({})),
        ("resources/read", json!({"uri": "library://rules"})),
        ("prompts/list", json!({})),
        (
            "prompts/get",
            json!({"name": "recommend", "arguments": {"member": "7"}}),
        ),
    ] {
        seen.push(server.client.result(method, params));
    }
    for (tool, arguments) in [
        (
            "by_cursor",
            json!({"filter_year": 1999, "where": {"a": [1]}}),
        ),
        ("by_link", json!({})),
        ("describe_tool", json!({"name": "get_book"})),
        ("describe_tool", json!({"name": "by_cursor"})),
        ("get_book", json!({"isbn": "978", "font": "serif"})),
        (
            "type",
            json!({"isbn": "978", "title": "Tides", "state": null, "sequel": {"title": "Ebb"}}),
        ),
        ("self", json!({"body": {"medium": "Film", "minutes": 5}})),
        ("record", json!({"id": 1, "Self": "<"})),
        ("fine", json!({"lines": [{"cents": u64::MAX}]})),
        (
            "names",
            json!({"schema": "a", "it": "b", "json": "c", "fn": "d", "operation": "e"}),
        ),
        ("file", json!({"path": "a/b"})),
        ("retitle", json!({"isbn": "978"})),
    ] {
        let call = server.call(tool, arguments);
        seen.push(json!([call.result(), format!("{:?}", call.sent)]));
    }
    for (tool, arguments) in [
        ("get_book", json!({"isbn": "secret"})),
        ("upload", json!({"page": "eA==", "dpi": 1201})),
        ("sign_in", json!({})),
    ] {
        seen.push(server.call(tool, arguments).assert_fails(&[]).text().into());
    }
    seen
}

#[test]
fn a_crate_that_uses_every_feature_is_clean_and_behaves_as_serve_does() {
    let project = library();
    let served = observe(project.serve());
    let generated = Crate::generate(&project, "every-feature-mcp");
    generated.cargo(&["fmt", "--check"]).assert_code(0);
    let binary = generated.build();
    run(project
        .program(&binary)
        .args(["--store", "redis://127.0.0.1:1"]))
    .assert_refused(&[
        "--features store",
        r#"store = ["openapi2mcp-runtime/store"]"#,
    ]);
    let built = observe(project.connect(&mut project.program(binary), Era::Legacy, json!({})));
    for (built, served) in built.iter().zip(&served) {
        assert_eq!(built, served);
    }
    generated
        .cargo(&["clippy", "--all-targets", "--", "--deny", "warnings"])
        .assert_code(0);
}

#[test]
fn equal_input_gives_equal_bytes() {
    let project = library();
    let [first, second] = ["one/library-mcp", "two/library-mcp"].map(|out| {
        run(project.command("generate").args(["--out", out])).assert_code(0);
        snapshot(&project.path(out))
    });
    assert!(first == second);
}

#[test]
fn an_operation_that_tools_share_is_written_once() {
    let project = library();
    run(project.command("generate").args(["--out", "library-mcp"])).assert_code(0);
    let files = fs::read_dir(project.path("library-mcp/src/tools")).unwrap();
    let code: String = files
        .map(|file| fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    for route in [
        r#"Method::Get, "/books")"#,
        r#"Method::Get, "/books/{isbn}")"#,
    ] {
        assert_eq!(code.matches(route).count(), 1, "{route}");
    }
    assert_has(
        &code,
        &["let isbn = Input::new(", "Duration::from_secs(60)"],
    );
}
