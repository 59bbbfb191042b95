//! The curation file: what it exposes, how it shapes a tool, and the mistakes it is refused for.

use openapi2mcp_tests::{Project, Reply, assert_has, assert_lacks, json};

const LIBRARY: &str = "
    GET /books as listBooks: {tags: [books]}
    POST /books as addBook: {tags: [books], security: [{desk: []}]}
    GET /books/{isbn} as getBook:
      tags: [books]
      reply: {title: string, cost: integer, copies: [{barcode: string, donor: string}]}
    GET /books/{isbn}/loans as listLoans: {tags: [loans]}
    GET /staff/rota/today as getRota: {tags: [staff], security: [{manager: []}]}
    securitySchemes:
      desk: {type: http, scheme: bearer}
      manager: {type: apiKey, in: header, name: X-Manager}";

fn curated(text: &str) -> Project {
    Project::new(LIBRARY).curation(text)
}

#[test]
fn selectors_choose_the_tools() {
    let cases: [(&str, &[&str]); 10] = [
        (
            "include: [{tag: loans}, {operation: addBook}]",
            &["add_book", "list_loans"],
        ),
        ("include: [{tag: books, method: post}]", &["add_book"]),
        (
            "include: [{operation: 'list*'}]",
            &["list_books", "list_loans"],
        ),
        ("include: [{path: /books/*}]", &["get_book"]),
        ("include: [{path: /staff/**}]", &["get_rota"]),
        (
            "include: [{tag: books}]\nexclude: [{method: GET}]",
            &["add_book"],
        ),
        (
            "exclude: [{security: any}]",
            &["get_book", "list_books", "list_loans"],
        ),
        (
            "exclude: [{security: manager}, {tag: books}]",
            &["list_loans"],
        ),
        ("tools: {shelf: {operation: GET /books}}", &["shelf"]),
        (
            "include: [{tag: books}]\ntools: {shelf: {operation: listBooks}}",
            &["add_book", "get_book", "shelf"],
        ),
    ];
    for (curation, tools) in cases {
        assert_eq!(curated(curation).serve().tool_names(), tools, "{curation}");
    }
}

#[test]
fn what_is_not_listed_cannot_be_called() {
    let excluded = curated("exclude: [{method: post}]");
    let read_only = Project::new(LIBRARY).flags(&["--read-only"]);
    for project in [excluded, read_only] {
        let mut server = project.env("LIBRARY_DESK", "HUSH-desk-token").serve();
        assert_eq!(
            server.tool_names(),
            ["get_book", "get_rota", "list_books", "list_loans"]
        );
        server.call("add_book", json!({})).assert_rpc_error(-32602);
    }
}

#[test]
fn the_spec_can_hide_and_name_operations_and_the_curation_overrules_it() {
    let spec = "
        GET /a as retired: {deprecated: true}
        GET /b as internal: {x-internal: true}
        GET /c as optedOut: {x-mcp: false}
        GET /d as disabled: {x-speakeasy-mcp: {disabled: true}}
        GET /e as first: {x-mcp: {name: opening_hours, description: When the doors are open.}}
        GET /f as second: {x-speakeasy-mcp: {name: holidays}}";
    let mut server = Project::new(spec).serve();
    assert_eq!(server.tool_names(), ["holidays", "opening_hours"]);
    assert_has(
        &server.tool("opening_hours").to_string(),
        &["When the doors are open."],
    );
    let mut server = Project::new(spec)
        .curation("include: all\ntools: {old: {operation: retired}}")
        .serve();
    assert_eq!(server.tool_names(), ["holidays", "old", "opening_hours"]);
}

#[test]
fn a_tool_can_be_described_and_annotated() {
    let project = curated(
        "
        tools:
          check: {operation: addBook, title: Check a book, description: Only looks., read_only: true}
          replace: {operation: addBook, idempotent: true, destructive: true}",
    );
    let hints = project.serve().tool("replace")["annotations"].take();
    assert!(
        hints["idempotentHint"] == true && hints["destructiveHint"] == true,
        "{hints}"
    );
    let mut read_only = project.flags(&["--read-only"]).serve();
    assert_eq!(read_only.tool_names(), ["check"]);
    assert_has(
        &read_only.tool("check").to_string(),
        &["Check a book", "Only looks."],
    );
}

fn shaped() -> Project {
    Project::new(
        "
        POST /branches/{branch}/loans as lend:
          query: {w: integer, trace: boolean, extra: object}
          header: {X-Source: string}
          body: {isbn: string, pickup: {type: string, enum: [desk, locker, van]}, terms: {waiver: boolean, memo: string}}",
    )
    .curation(
        "
        headers: {X-Edition: '2026', X-Council: {env: COUNCIL}}
        tools:
          lend:
            operation: lend
            arguments:
              branch: {env: BRANCH}
              w: {name: weeks, description: How long to lend it., default: 3, maximum: 6}
              trace: {hide: true}
              x_source: {value: kiosk}
              isbn: {required: true, pattern: '^97'}
              pickup: {enum: [desk, locker]}
              terms.waiver: {value: false}",
    )
    .env("COUNCIL", "county-9")
}

#[test]
fn arguments_are_renamed_narrowed_pinned_and_hidden() {
    let mut server = shaped().env("BRANCH", "east").serve();
    assert_eq!(
        server.arguments("lend"),
        ["extra", "isbn!", "pickup", "terms", "weeks"]
    );
    let listed = server.tool("lend").to_string();
    assert_has(&listed, &["How long to lend it."]);
    assert_lacks(
        &listed,
        &[
            "trace", "kiosk", "x_source", "waiver", "east", "BRANCH", "van",
        ],
    );
    let call = server.call("lend", json!({"isbn": "978", "terms": {"memo": "gift"}}));
    let request = call.request();
    assert_eq!(request.target, "/branches/east/loans?w=3");
    assert_eq!(
        ["x-source", "x-edition", "x-council"].map(|name| request.header(name).unwrap()),
        ["kiosk", "2026", "county-9"]
    );
    assert_eq!(
        request.json(),
        json!({"isbn": "978", "terms": {"memo": "gift", "waiver": false}})
    );
}

#[test]
fn nothing_the_model_passes_undoes_the_curation() {
    let mut server = shaped().env("BRANCH", "east").serve();
    for (name, value) in [
        ("branch", json!("west")),
        ("trace", json!(true)),
        ("w", json!(9)),
        ("weeks", json!(7)),
        ("pickup", json!("van")),
        ("terms", json!({"waiver": true})),
        ("extra", json!({"trace": true})),
        ("extra", json!({"w": 52})),
    ] {
        server
            .call("lend", json!({"isbn": "978", name: value}))
            .assert_refused(&[]);
    }
}

#[test]
fn a_pinned_variable_that_is_not_set_is_named() {
    shaped()
        .serve()
        .call("lend", json!({"isbn": "978"}))
        .assert_refused(&["BRANCH"]);
}

#[test]
fn a_path_value_cannot_steer_a_call_to_an_operation_that_is_not_exposed() {
    let mut server = Project::new(
        "
        GET /members/{id} as member:
        GET /members/debtors as debtors:
        GET /files/{path} as file: {parameters: [{name: path, in: path, x-multi-segment: true, schema: string}]}
        GET /files/{path}/audit as audit:",
    )
    .curation("exclude: [{operation: debtors}, {operation: audit}]")
    .serve();
    server
        .call("member", json!({"id": "debtors"}))
        .assert_refused(&[]);
    server
        .call("file", json!({"path": "map/audit"}))
        .assert_refused(&[]);
    assert_eq!(
        server
            .call("member", json!({"id": "debtor"}))
            .request()
            .target,
        "/members/debtor"
    );
}

#[test]
fn error_when_turns_a_200_into_a_failure() {
    let mut server = curated(
        "
        error_when: reply.outcome == 'refused'
        tools:
          books: {operation: listBooks}
          loans: {operation: listLoans, error_when: reply.errors}",
    )
    .serve();
    server
        .reply(json!({"outcome": "refused", "why": "closed today", "password": "HUSH-echo"}))
        .call("books", json!({}))
        .assert_fails(&["closed today"]);
    assert_eq!(
        server.reply(json!([1])).call("books", json!({})).data(),
        json!({"result": [1]})
    );
    server
        .reply(json!({"errors": ["overdue"]}))
        .call("loans", json!({"isbn": "978"}))
        .assert_fails(&["overdue"]);
    server
        .reply(json!({"errors": []}))
        .call("loans", json!({"isbn": "978"}))
        .result();
}

const SELECT: &str =
    "tools: {book: {operation: getBook, result: {select: [title, copies.barcode]}}}";

#[test]
fn select_lets_out_only_what_it_names() {
    let mut server = curated(SELECT).serve();
    let tool = server.tool("book");
    assert_has(&tool["outputSchema"].to_string(), &["title", "barcode"]);
    assert_lacks(&tool.to_string(), &["cost", "donor"]);
    let mut book = |reply| {
        server
            .reply(reply)
            .call("book", json!({"isbn": "978"}))
            .data()
    };
    let full = json!({"title": "Tides", "cost": 9, "new": "HUSH", "copies": [{"barcode": "b1", "donor": "HUSH"}, {"donor": "HUSH"}]});
    assert_eq!(
        book(full),
        json!({"title": "Tides", "copies": [{"barcode": "b1"}, {}]})
    );
    assert_eq!(
        book(json!({"title": null, "copies": {"barcode": 5, "donor": "HUSH"}})),
        json!({"title": null, "copies": {"barcode": 5}})
    );
    assert_eq!(
        book(json!({"title": "Tides", "copies": "given by HUSH"}))["title"],
        "Tides"
    );
}

#[test]
fn select_fails_closed_on_errors_and_on_replies_without_fields() {
    let mut server = curated(SELECT).serve();
    let error = Reply::json(json!({"code": "E17", "message": "Not in stock.", "donor": "HUSH"}))
        .status(409);
    server
        .reply(error)
        .call("book", json!({"isbn": "978"}))
        .assert_fails(&["409", "E17", "Not in stock."]);
    for reply in [
        Reply::new("text/plain", "Given by HUSH."),
        Reply::new("text/html", "<b>HUSH</b>").status(500),
        Reply::new("image/png", *b"\x89PNG\0"),
    ] {
        server
            .reply(reply)
            .call("book", json!({"isbn": "978"}))
            .assert_fails(&[]);
    }
}

#[test]
fn max_bytes_lowers_the_size_of_a_result() {
    let mut server =
        curated("tools: {books: {operation: listBooks, result: {max_bytes: 1000}}}").serve();
    let call = server
        .reply(json!(vec!["A History of Shelving"; 200]))
        .call("books", json!({}));
    assert!(
        call.text().len() <= 1000 && call.remark("_notice").is_string(),
        "{}",
        call.text()
    );
}

#[test]
fn a_mistake_is_refused_with_its_line_and_the_nearest_name() {
    let cases: [(&str, &[&str]); 13] = [
        ("tols: {}", &["tols", "tools"]),
        ("exclude: [{tags: staff}]", &["tags", "tag"]),
        ("exclude: [{tag: staf}]", &["staff"]),
        ("exclude: [{path: /staff/*}]", &["/staff/*"]),
        ("exclude: [{security: manger}]", &["manager"]),
        ("credentials: {dsk: {env: KEY}}", &["dsk", "desk"]),
        ("error_when: reply.ok ==", &[]),
        ("tools: {Get-Book: {operation: getBook}}", &["Get-Book"]),
        (
            "tools: {a: {operation: getBook, arguments: {isnb: {name: code}}}}",
            &["isnb", "isbn"],
        ),
        (
            "tools: {a: {operation: getBook, arguments: {isbn: {hide: true}}}}",
            &["isbn", "value"],
        ),
        (
            "tools: {a: {operation: getBook, result: {selct: [title]}}}",
            &["selct", "select"],
        ),
        (
            "tools: {a: {operation: getBook, result: {select: [copies.barcod]}}}",
            &["barcode"],
        ),
        (
            "tools: {a: {operation: getRota}}\nexclude: [{tag: staff}]",
            &["getRota", "exclude"],
        ),
    ];
    for (curation, words) in cases {
        assert_has(
            &curated(curation).assert_refused(words).stderr,
            &["curation.yaml:2:"],
        );
    }
}

#[test]
fn a_repeated_key_and_an_unknown_version_are_mistakes() {
    curated("exclude: [{tag: staff}]\nexclude: [{tag: loans}]")
        .assert_refused(&["curation.yaml:3:", "exclude"]);
    curated("")
        .file("curation.yaml", "version: 7")
        .assert_refused(&["curation.yaml:1:", "version"]);
}

#[test]
fn one_run_reports_every_mistake() {
    curated(
        "
        instrutions: Be brief.
        exclude: [{tag: lons}]
        tools:
          a: {operation: getBok}
          b: {operation: listBooks, descripton: Books.}",
    )
    .assert_refused(&[
        "curation.yaml:2:",
        "curation.yaml:3:",
        "curation.yaml:5:",
        "curation.yaml:6:",
        "instructions",
        "loans",
        "getBook",
        "description",
    ]);
}
