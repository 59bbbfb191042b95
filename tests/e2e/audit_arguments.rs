//! `audit`: chosen arguments in the audit log.

use openapi2mcp_tests::{Project, SECRET, Value, assert_has, assert_lacks, json, run};

const SPEC: &str = "
    GET /books/{isbn} as getBook:
      query: {pageSize: integer, note: string, shelf: string}
    POST /readers as enrol:
      body: {name!: string, password: string, memo: string, more: {type: object}}";

const CURATION: &str = "
    fields: {allow: [password, api_token]}
    tools:
      get_book: {operation: getBook, audit: [isbn, pageSize, note], arguments: {note: {default: none}}}
      enrol: {operation: enrol, allow_credentials: It sets a first password., audit: [name, memo, more]}";

fn library() -> Project {
    let project = Project::new(SPEC).curation(CURATION);
    project.flags(&["--audit-log", "audit.jsonl"])
}

fn recorded(project: &Project) -> Vec<Value> {
    let log = std::fs::read_to_string(project.path("audit.jsonl")).unwrap();
    assert_lacks(&log, &[SECRET]);
    let lines = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.map(|mut line| line["arguments"].take()).collect()
}

#[test]
fn named_arguments_are_recorded_however_the_tool_is_called() {
    let project = library().flags(&["--listing", "search"]);
    let mut server = project.serve();
    server.reply(json!({"lines": vec!["x".repeat(100); 1000]}));
    let arguments = json!({"isbn": "1", "pageSize": 5, "shelf": "not named"});
    server.call("get_book", arguments.clone()).result();
    let through_search = json!({"name": "get_book", "arguments": arguments});
    let cut = server.call("call_read_tool", through_search);
    let cursor = json!({"cursor": cut.remark("_next")});
    server.call("read_more", cursor).result();
    let expected = json!({"isbn": "1", "pageSize": 5, "note": "none"});
    assert_eq!(recorded(&project), [0; 3].map(|_| expected.clone()));
}

#[test]
fn a_secret_inside_a_named_argument_is_not_recorded() {
    let project = library();
    let arguments = json!({
        "name": "Ada", "password": "HUSH-7f3k9q2m", "memo": "told her HUSH-7f3k9q2m",
        "more": {"room": 4, "api_token": "HUSH-a81x0z5w"},
    });
    let call = project.serve().call("enrol", arguments.clone());
    assert_eq!(call.request().json(), arguments);
    let expected = json!({"name": "Ada", "memo": "told her [withheld]", "more": {"room": 4}});
    assert_eq!(recorded(&project), [expected]);
}

#[test]
fn a_secret_with_a_harmless_name_is_erased_from_a_named_argument() {
    let spec = "
        POST /readers as enrol:
          body: {password: string, knock: {type: string, format: password}, memo: string}";
    let curation = "
        tools:
          enrol:
            operation: enrol
            allow_credentials: It sets a first password.
            arguments: {password: {name: word}}
            audit: [memo]";
    let project = Project::new(spec).curation(curation);
    let project = project.flags(&["--audit-log", "audit.jsonl"]);
    let arguments = json!({
        "word": "HUSH-7f3k9q2m", "knock": "HUSH-a81x0z5w", "memo": "HUSH-7f3k9q2m or HUSH-a81x0z5w",
    });
    project.serve().call("enrol", arguments).result();
    assert_eq!(
        recorded(&project),
        [json!({"memo": "[withheld] or [withheld]"})]
    );
}

#[test]
fn a_null_that_leaves_the_default_in_force_is_recorded_as_the_default() {
    let project = library();
    let arguments = json!({"isbn": "1", "note": null});
    let call = project.serve().call("get_book", arguments);
    assert_eq!(call.request().line(), "GET /books/1?note=none");
    assert_eq!(recorded(&project), [json!({"isbn": "1", "note": "none"})]);
}

#[test]
fn a_long_argument_is_cut_and_a_huge_one_only_measured() {
    let project = library();
    let arguments = json!({"name": "a ".repeat(1000), "memo": "b".repeat(100_000)});
    project.serve().call("enrol", arguments).result();
    let line = recorded(&project).remove(0);
    assert_eq!(line["name"]["_start"].as_str().unwrap().len(), 1024);
    assert_eq!(line["name"]["_bytes"], 2002);
    assert_eq!(line["memo"], json!({"_bytes": 100_002}));
}

#[test]
fn inspect_names_the_arguments() {
    let said = run(&mut library().command("inspect")).assert_code(0);
    assert_has(&said.stdout, &["isbn, pageSize, note"]);
}
