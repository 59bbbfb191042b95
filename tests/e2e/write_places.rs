//! A paired write finds the place of each hidden value, however the API wraps, pages or patches it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use openapi2mcp_tests::{Project, Reply, Value, json};

use crate::writes::{FILES, SETTINGS, assert_unwritten, save, save_file, written};

const PATCHES: &str = "
    GET /settings as read:
    PATCH /settings as change: {media: application/json-patch+json, body: [object]}";

#[test]
fn the_record_is_found_inside_wrappers_that_share_its_names() {
    let spec = "
        GET /hook as read:
        PUT /hook as save: {body: {name: string, status: string, password: string}}";
    let mut server = Project::new(spec).serve();
    let hook = json!({"name": "a", "status": "on", "password": "HUSH-1"});
    let given = json!({"name": "b", "status": "on"});
    for stored in [
        json!({"status": "success", "data": hook}),
        json!({"data": hook, "meta": {"status": "fresh"}}),
        json!({"data": {"id": "1", "attributes": hook}}),
    ] {
        assert_eq!(
            written(&server.reply(stored).call("save", given.clone()))["password"],
            "HUSH-1"
        );
    }
    let owned = json!({"name": "a", "owner": hook});
    assert_eq!(
        written(&server.reply(owned).call("save", given.clone())),
        given
    );
    let call = server
        .reply(json!({"old": hook, "new": hook}))
        .call("save", given.clone());
    assert_unwritten(&call, &["envelope"]);
    let yaml = Reply::new("application/yaml", "name: a\npassword: HUSH-1a2b\n");
    assert_unwritten(&server.reply(yaml).call("save", given), &["media_type"]);
}

#[test]
fn members_given_for_a_withheld_object_join_the_stored_ones() {
    let mut server = Project::new(SETTINGS).serve();
    let stored = json!({"kind": "Secret", "data": {"a": "HUSH-1"}});
    let call = save(
        &mut server,
        stored,
        json!({"kind": "Secret", "data": {"b": "new"}}),
    );
    assert_eq!(written(&call)["data"], json!({"a": "HUSH-1", "b": "new"}));
}

#[test]
fn an_item_is_known_by_a_nested_name_and_never_by_a_hint_alone() {
    let mut server = Project::new(SETTINGS).serve();
    let item = |name: &str, spec: Value| json!({"metadata": {"name": name}, "spec": spec});
    let stored = json!({"items": [item("a", json!({"password": "HUSH-1"})), item("b", json!({"password": "HUSH-2"}))]});
    let call = save(
        &mut server,
        stored,
        json!({"items": [item("b", json!({"size": 2}))]}),
    );
    assert_eq!(
        written(&call)["items"],
        json!([item("b", json!({"password": "HUSH-2", "size": 2}))])
    );

    let stored = json!({"dbs": [{"name": "prod", "user": "app", "port": 1, "password": "HUSH-1"}]});
    let call = save(
        &mut server,
        stored,
        json!({"dbs": [{"name": "test", "user": "app", "port": 2}]}),
    );
    assert_unwritten(&call, &["`dbs`"]);

    let stored = json!({"rooms": [{"channel": "a", "api_token": "HUSH-1"}]});
    let call = save(&mut server, stored, json!({"rooms": [{"channel": "b"}]}));
    assert_eq!(
        written(&call)["rooms"],
        json!([{"channel": "b", "api_token": "HUSH-1"}])
    );
}

#[test]
fn a_marked_line_does_not_move_to_another_section() {
    let mut server = Project::new(FILES).serve();
    let call = save_file(
        &mut server,
        "[prod]\npassword=HUSH-1a\n[dev]\n",
        "[prod]\n[dev]\npassword=[withheld]\n",
    );
    assert_unwritten(&call, &["not clear which"]);
}

#[test]
fn a_required_member_that_was_withheld_need_not_be_given() {
    let spec = "
        GET /job as read:
        PUT /job as save: {body: {env: [{name!: string, value!: string}]}}";
    let stored = json!({"env": [{"name": "DB_PASSWORD", "value": "HUSH-1"}]});
    let mut server = Project::new(spec).serve();
    let call = server
        .reply(stored.clone())
        .call("save", json!({"env": [{"name": "DB_PASSWORD"}]}));
    assert_eq!(written(&call), stored);
    server
        .call("save", json!({"env": [{"name": "PORT"}]}))
        .assert_refused(&["value", "required"]);
}

#[test]
fn a_json_patch_is_judged_by_what_it_leaves_behind() {
    let mut server = Project::new(PATCHES).serve();
    server.reply(json!({"data": {"env": [{"name": "DB_PASSWORD", "value": "HUSH-1"}], "size": 1}}));
    for patch in [
        json!([{"op": "copy", "from": "/env/0/value", "path": "/note"}]),
        json!([{"op": "move", "from": "/env/0/name", "path": "/note"}]),
        json!([{"op": "replace", "path": "/env/0/name", "value": "GREETING"}]),
        json!([{"op": "add", "path": "/env/0", "value": {}}, {"op": "replace", "path": "/env/1/name", "value": "A"}]),
    ] {
        assert_unwritten(
            &server.call("change", json!({"body": patch})),
            &["Nothing was written"],
        );
    }
    let harmless = json!([{"op": "test", "path": "/size", "value": 1}, {"op": "add", "path": "/env/-", "value": {}}]);
    assert_eq!(
        written(&server.call("change", json!({"body": harmless}))),
        harmless
    );
}

#[test]
fn a_cut_list_or_text_is_known_after_any_edit() {
    let mut server = Project::new(SETTINGS).serve();
    let stored =
        json!({"rows": Value::from_iter((0..5000).map(|id| json!({"id": id, "on": false})))});
    let read = server
        .reply(stored.clone())
        .call("read", json!({"id": "a"}))
        .data();
    let edited = serde_json::from_str(&read.to_string().replace("false", "true")).unwrap();
    assert_unwritten(&save(&mut server, stored, edited), &["was cut"]);

    let mut server = Project::new(FILES).serve();
    let stored: String = (0..9000)
        .map(|line| format!("this is line {line}\n"))
        .collect();
    let read = server
        .reply(json!({"content": stored}))
        .call("read", json!({"id": "f"}))
        .data();
    let start = read["content"]
        .as_str()
        .unwrap()
        .replace("[cut to fit]", "");
    for given in [
        BASE64_STANDARD.encode(&start),
        start.replace('\n', "\r\n"),
        start + &"one more line\n".repeat(9),
    ] {
        assert_unwritten(&save_file(&mut server, &stored, &given), &["was cut"]);
    }
    let shorter = stored
        .replace("this is line 8999\n", "")
        .replace("this is line 7\n", "");
    assert_eq!(
        written(&save_file(&mut server, &stored, &shorter))["content"],
        shorter
    );
}

#[test]
fn a_first_page_is_not_saved_as_the_whole_list() {
    let mut server =
        Project::new("{GET /tags as read: {}, PUT /tags as save: {body: [string]}}").serve();
    server.reply(Reply::json(json!(["a", "b"])).header("Link", "</tags?page=2>; rel=\"next\""));
    assert_unwritten(
        &server.call("save", json!({"body": ["a", "b", "c"]})),
        &["in pages"],
    );
}
