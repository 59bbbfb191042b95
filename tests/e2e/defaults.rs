//! A write sends no default that nobody chose.

use std::fs;

use openapi2mcp_tests::{Project, assert_has, assert_lacks, binary, json, run};

use crate::regenerate::edit;

const SPEC: &str = r#"
    POST /books as addBook: {body: Book}
    PATCH /books/{isbn} as editBook: {body: Book}
    POST /loans as lend: {query: {until!: {type: string, default: now()}}}
    GET /loans as listLoans: {query: {until!: {type: string, default: now()}}}
    schemas:
      State: {type: string, enum: [draft, lent], default: draft}
      Book:
        title: string
        kind!: {enum: [book]}
        state!: State
        copies!: {type: integer, default: 1}
        id!: {type: string, default: gen_random_uuid()}
        number!: {type: integer, default: "nextval('books_seq'::regclass)"}
        shelf: {row: integer, since!: {type: string, default: CURRENT_TIMESTAMP}}"#;

#[test]
fn a_patch_sends_and_shows_none_of_the_specs_defaults() {
    let mut server = Project::new(SPEC).serve();
    let call = server.call("edit_book", json!({"isbn": "1", "title": "New"}));
    assert_eq!(
        call.request().json(),
        json!({"title": "New", "kind": "book"})
    );
    let listed = &server.tool("edit_book")["inputSchema"];
    assert_eq!(listed["required"], json!(["isbn"]));
    assert_eq!(listed["properties"]["copies"], json!({"type": "integer"}));
    assert_eq!(
        listed["properties"]["state"],
        json!({"type": "string", "enum": ["draft", "lent"]})
    );
}

#[test]
fn a_patch_sends_the_curations_defaults_and_no_hidden_one() {
    let curation = "
        tools:
          edit: {operation: editBook, arguments: {copies: {default: 2}, state: {hide: true}}}
          retitle:
            description: Retitle.
            steps: [{id: book, operation: editBook, arguments: {isbn: '1', title: New}}]";
    let mut server = Project::new(SPEC).curation(curation).serve();
    let call = server.call("edit", json!({"isbn": "1"}));
    assert_eq!(call.request().json(), json!({"kind": "book", "copies": 2}));
    let call = server.call("retitle", json!({}));
    assert_eq!(
        call.request().json(),
        json!({"title": "New", "kind": "book"})
    );
}

#[test]
fn no_write_sends_or_shows_an_expression() {
    let mut server = Project::new(SPEC).serve();
    let call = server.call("add_book", json!({"shelf": {"row": 3}}));
    assert_eq!(
        call.request().json(),
        json!({"kind": "book", "state": "draft", "copies": 1, "shelf": {"row": 3}})
    );
    let listed = server.tool("add_book").to_string();
    assert_lacks(&listed, &["gen_random", "nextval", "CURRENT_", "required"]);
    server
        .call("lend", json!({}))
        .assert_refused(&["until", "required"]);
    let call = server.call("list_loans", json!({}));
    assert_eq!(call.request().query(), ["until=now()"]);
}

const LOCKED: &str = "
    include: all
    tools:
      hidden: {operation: editBook, arguments: {copies: {hide: true}, id: {hide: true}}}
      edit: {operation: editBook, arguments: {title: {default: Untitled}}}
      retitle:
        description: Retitle.
        steps: [{id: book, operation: editBook, arguments: {isbn: '1', title: New}}]";

fn widened(project: &Project) -> String {
    let mut check = project.program(binary("openapi2mcp"));
    let drift = run(check.args(["check", "crate", "--format", "json"]));
    drift.assert_code(1).json()["widened"].to_string()
}

#[test]
fn a_lock_that_has_such_defaults_sees_no_wider_exposure() {
    let project = Project::new(SPEC).curation(LOCKED);
    run(project.command("generate").args(["--out", "crate"])).assert_code(0);
    let lock = "crate/contracts.lock";
    crate::lock::make_first_revision(&project, lock);
    edit(&project, lock, "never sent, nor its default ", "");
    let number = r#""default":"nextval('books_seq'::regclass)""#;
    edit(&project, lock, number, r#""required":true"#);
    edit(
        &project,
        lock,
        r#""default":"CURRENT_TIMESTAMP""#,
        r#""required":true,"default":"CURRENT_TIMESTAMP""#,
    );
    for (tool, facts) in [
        ("add_book", r#"default id = "gen_random_uuid()""#),
        ("edit", "default copies = 1\ndefault state = \"draft\""),
        (
            "retitle",
            "default book.copies = 1\nplace book.copies = body copies",
        ),
    ] {
        let title = format!("[tool {tool}]\n");
        edit(&project, lock, &title, &format!("{title}{facts}\n"));
    }
    assert_eq!(widened(&project), "[]");

    // A default of the curation's may be a guard.
    let curation = fs::read_to_string(project.path("curation.yaml")).unwrap();
    let project = project.file(
        "curation.yaml",
        &curation.replace("title: {default: Untitled}", ""),
    );
    assert_has(&widened(&project), &["removed default title"]);
}
