//! A write keeps what is hidden in a value that it gives in another form than it was read in.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use openapi2mcp_tests::{Call, Project, Value, json};

const SPEC: &str = "
    GET /files/{id} as read:
    PUT /files/{id} as save: {body: object}";

fn save(stored: Value, given: Value) -> Call {
    let mut server = Project::new(SPEC).serve();
    server.reply(json!({"content": stored}));
    server.call("save", json!({"id": "f", "body": {"content": given}}))
}

#[track_caller]
fn saved(stored: Value, given: Value) -> Value {
    let call = save(stored, given);
    call.data();
    call.sent[1].json()["content"].take()
}

fn parsed(text: &Value) -> Value {
    text.as_str().unwrap().parse().unwrap()
}

#[test]
fn a_record_is_saved_as_json_text() {
    let stored = json!({"retries": 3, "db": {"user": "app", "password": "HUSH-1"}});
    let given = json!({"db": {"user": "app"}, "retries": 5}).to_string();
    let expected = json!({"retries": 5, "db": stored["db"]});
    assert_eq!(parsed(&saved(stored.clone(), json!(given))), expected);

    let encoded = saved(stored.clone(), json!(BASE64_STANDARD.encode(&given)));
    let decoded = BASE64_STANDARD.decode(encoded.as_str().unwrap()).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&decoded).unwrap(), expected);
    assert_eq!(saved(stored, json!("a note")), "a note");
}

#[test]
fn json_text_is_saved_as_a_record() {
    let stored = json!(r#"{"retries": 3, "password": "HUSH-1"}"#);
    let expected = json!({"retries": 5, "password": "HUSH-1"});
    assert_eq!(saved(stored, json!({"retries": 5})), expected);
}

#[test]
fn a_text_is_saved_as_a_list_of_lines() {
    let stored = json!("n = 3\npassword = \"HUSH-2x9\"\nrun()");
    let given = json!(["n = 5\n", "password = \"[withheld]\"\n", "run()"]);
    let expected = json!(["n = 5\n", "password = \"HUSH-2x9\"\n", "run()"]);
    assert_eq!(saved(stored, given), expected);
}

#[test]
fn a_cut_list_is_not_saved_as_json_text() {
    let cells: Vec<_> = (0..3000)
        .map(|id| json!({"id": id, "source": "print(total)"}))
        .collect();
    let mut server = Project::new(SPEC).serve();
    server.reply(json!({"content": {"cells": cells}}));
    let first = server.call("read", json!({"id": "f"})).data();
    let body = json!({"content": first["content"].to_string()});
    let call = server.call("save", json!({"id": "f", "body": body}));
    call.assert_fails(&["read_more"]);
    assert_eq!(call.lines(), ["GET /files/f"]);
}

#[test]
fn an_only_member_goes_back_to_its_own_line() {
    let stored = "{\n  \"n\": 3,\n  \"db\": {\n    \"password\": \"HUSH-1\"\n  }\n}";
    let given = "{\n  \"n\": 5,\n  \"db\": {\n    \n  }\n}";
    assert_eq!(saved(json!(stored), json!(given)), stored.replace('3', "5"));
}
