//! A write keeps what the model could not see, or is refused.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use openapi2mcp_tests::{Call, Project, Reply, Server, Value, assert_has, json};

pub const SETTINGS: &str = "
    GET /settings/{id} as read:
    PUT /settings/{name} as save: {body: object}
    PATCH /settings/{id} as change: {body: object}
    POST /import as import: {body: object}";

pub const FILES: &str = "
    GET /files/{id} as read:
    PUT /files/{id} as save: {body: {content: string}}";

/// The body of the write, which must follow one read.
#[track_caller]
pub fn written(call: &Call) -> Value {
    call.data();
    let [read, write] = &call.sent[..] else {
        panic!("not a read and a write: {:?}", call.lines());
    };
    assert_eq!((&*read.method, &read.target), ("GET", &write.target));
    write.json()
}

#[track_caller]
pub fn assert_unwritten(call: &Call, words: &[&str]) {
    call.assert_fails(words);
    assert!(call.sent.iter().all(|sent| sent.method == "GET"));
}

pub fn save(server: &mut Server, stored: Value, body: Value) -> Call {
    server
        .reply(stored)
        .call("save", json!({"name": "a", "body": body}))
}

pub fn save_file(server: &mut Server, stored: &str, content: &str) -> Call {
    server
        .reply(json!({"content": stored}))
        .call("save", json!({"id": "f", "content": content}))
}

#[test]
fn a_put_keeps_what_is_left_out_or_marked_and_takes_a_new_value() {
    let mut server = Project::new(SETTINGS).serve();
    let stored = json!({"host": "a", "password": "HUSH-1", "dsn": "postgres://app:HUSH-2x9@db/x", "note": "n"});
    for (body, expected) in [
        (
            json!({"host": "b"}),
            json!({"host": "b", "password": "HUSH-1", "dsn": stored["dsn"]}),
        ),
        (
            json!({"password": "[withheld]", "dsn": "postgres://app:[withheld]@db/x", "_withheld": ["password"]}),
            json!({"password": "HUSH-1", "dsn": stored["dsn"]}),
        ),
        (
            json!({"password": "new", "dsn": null}),
            json!({"password": "new", "dsn": null}),
        ),
    ] {
        assert_eq!(written(&save(&mut server, stored.clone(), body)), expected);
    }
    let moved = json!({"dsn": "postgres://app:[withheld]@elsewhere/x"});
    assert_unwritten(&save(&mut server, stored, moved), &["stands for no value"]);
}

#[test]
fn a_parent_that_was_seen_stays_removed_and_is_not_renamed() {
    let mut server = Project::new(SETTINGS).serve();
    let stored =
        json!({"db": {"user": "app", "password": "HUSH-1"}, "mail": {"password": "HUSH-2"}});
    let call = save(&mut server, stored.clone(), json!({"on": true}));
    assert_eq!(
        written(&call),
        json!({"on": true, "mail": {"password": "HUSH-2"}})
    );
    let call = save(
        &mut server,
        stored,
        json!({"database": {"user": "app"}, "mail": {}}),
    );
    assert_unwritten(&call, &["`db`", "another name"]);
}

#[test]
fn a_patch_keeps_only_inside_what_it_gives_and_spares_the_read_for_plain_values() {
    let mut server = Project::new(SETTINGS).serve();
    server.reply(json!({"db": {"port": 1, "password": "HUSH-1"}, "api_token": "HUSH-2"}));
    let call = server.call("change", json!({"id": "a", "body": {"db": {"port": 2}}}));
    assert_eq!(
        written(&call),
        json!({"db": {"port": 2, "password": "HUSH-1"}})
    );
    let call = server.call("change", json!({"id": "a", "body": {"title": "New"}}));
    assert_eq!(call.lines(), ["PATCH /settings/a"]);
}

#[test]
fn items_are_matched_by_what_they_are_or_not_at_all() {
    let mut server = Project::new(SETTINGS).serve();
    let stored = json!({"hooks": [
        {"id": 1, "url": "/a", "secret": "HUSH-1"}, {"id": 2, "url": "/b", "secret": "HUSH-2"}
    ]});
    let body = json!({"hooks": [{"id": 3, "url": "/a"}, {"url": "/c", "id": 2}]});
    assert_eq!(
        written(&save(&mut server, stored, body)),
        json!({"hooks": [{"id": 3, "url": "/a"}, {"url": "/c", "id": 2, "secret": "HUSH-2"}]})
    );
    let stored = json!({"hooks": [{"url": "/a", "secret": "HUSH-1"}]});
    let call = save(&mut server, stored, json!({"hooks": [{"url": "/b"}]}));
    assert_unwritten(&call, &["`hooks`", "separate calls"]);
}

#[test]
fn a_value_goes_neither_where_it_could_be_read_nor_to_another_resource() {
    let mut server = Project::new(SETTINGS).serve();
    let stored = json!({"id": 1, "key": "db_password", "value": "HUSH-1"});
    let call = save(&mut server, stored.clone(), json!({"key": "greeting"}));
    assert_unwritten(&call, &["could be read"]);
    let call = save(&mut server, stored, json!({"id": 2, "key": "db_password"}));
    assert_unwritten(&call, &["another `id`"]);
}

#[test]
fn a_resource_that_only_one_side_wraps_is_found() {
    let mut server = Project::new(SETTINGS).serve();
    let record = json!({"host": "a", "password": "HUSH-1"});
    let call = save(
        &mut server,
        json!({"data": record, "token": "HUSH-2"}),
        json!({"host": "b"}),
    );
    assert_eq!(written(&call), json!({"host": "b", "password": "HUSH-1"}));
    let call = save(&mut server, record, json!({"mail": {"host": "b"}}));
    assert_eq!(
        written(&call),
        json!({"mail": {"host": "b", "password": "HUSH-1"}})
    );
}

#[test]
fn equal_marked_lines_are_told_apart_by_their_sections() {
    let mut server = Project::new(FILES).serve();
    let stored = "[a]\npassword=HUSH-1a\n[b]\npassword=HUSH-2b\n[c]\npassword=HUSH-3c\n";
    let call = save_file(
        &mut server,
        stored,
        "[c]\npassword=[withheld]\n[a]\nport=1\npassword=[withheld]\n",
    );
    assert_eq!(
        written(&call)["content"],
        "[c]\npassword=HUSH-3c\n[a]\nport=1\npassword=HUSH-1a\n"
    );
    let call = save_file(&mut server, stored, "[d]\npassword=[withheld]\n");
    assert_unwritten(&call, &["not clear which"]);
    let call = save_file(
        &mut server,
        "password=HUSH-1a\n",
        "password=[withheld]\npassword=[withheld]\n",
    );
    assert_unwritten(&call, &["Do not copy"]);
}

#[test]
fn json_inside_yaml_goes_back_whole_or_not_at_all() {
    let mut server = Project::new(FILES).serve();
    let stored = "size: 1\nlogin: '{\"user\":\"app\",\"port\":1,\"password\":\"HUSH-1\"}'\n";
    let read = server
        .reply(json!({"content": stored}))
        .call("read", json!({"id": "f"}))
        .data();
    let shown = read["content"].as_str().unwrap();
    let call = save_file(&mut server, stored, &shown.replace("size: 1", "size: 2"));
    assert_eq!(
        written(&call)["content"],
        stored.replace("size: 1", "size: 2")
    );
    let call = save_file(&mut server, stored, &shown.replace(":1", ":2"));
    assert_unwritten(&call, &["Nothing was written"]);
    assert_eq!(
        written(&save_file(&mut server, stored, "size: 1\n"))["content"],
        "size: 1\n"
    );
}

#[test]
fn a_file_may_be_read_as_text_and_saved_as_base64() {
    let mut server = Project::new(FILES).serve();
    let given = BASE64_STANDARD.encode("PASSWORD=[withheld]\nBATCH=200\n");
    let call = save_file(&mut server, "PASSWORD=HUSH-1a\nBATCH=100\n", &given);
    assert_eq!(
        written(&call)["content"],
        BASE64_STANDARD.encode("PASSWORD=HUSH-1a\nBATCH=200\n")
    );
}

#[test]
fn a_body_that_is_the_file_itself_is_kept_too() {
    let spec = "
        GET /raw as read:
        PUT /raw as save: {media: application/octet-stream, body: file}";
    let mut server = Project::new(spec).serve();
    for (media_type, stored, given, expected) in [
        (
            "text/plain",
            "token: HUSH-1a2b\nsize: 1\n",
            "token: [withheld]\nsize: 2\n",
            "token: HUSH-1a2b\nsize: 2\n",
        ),
        (
            "text/csv",
            "id,password,town\n1,HUSH-1,Oslo\n2,HUSH-2,Rome\n",
            "id,town\n2,Bern\n3,Riga\n",
            "id,password,town\n2,HUSH-2,Bern\n3,,Riga\n",
        ),
        (
            "application/json",
            r#"{"a": 1, "password": "HUSH-1"}"#,
            r#"{"a": 2, "b": 3}"#,
            r#"{"a": 2, "password": "HUSH-1", "b": 3}"#,
        ),
    ] {
        let arguments = json!({"body": BASE64_STANDARD.encode(given)});
        let call = server
            .reply(Reply::new(media_type, stored))
            .call("save", arguments);
        assert_eq!(call.sent[1].text(), expected);
    }
}

#[test]
fn the_schema_and_the_curation_say_what_goes_back() {
    let spec = "
        GET /pets/{id} as read: {reply: Pet}
        PUT /pets/{id} as save: {body: Pet}
        schemas:
          Pet:
            name!: string
            chip!: {type: string, pattern: '^[0-9]+$'}
            iban!: string
            vet: {name: string, since: {type: string, readOnly: true}}
            tier: string
            born: {type: string, readOnly: true}";
    let stored = json!({
        "name": "Rex", "chip": "123456789", "iban": "HUSH-1", "vet": {"name": "Lee", "since": "May"},
        "tier": "gold", "born": "June", "api_token": "HUSH-2"
    });
    let curation = "
        tools:
          read: {operation: read, result: {mask: [chip]}}
          save: {operation: save, arguments: {tier: {hide: true}}}
          rename: {operation: save, keep: all}
          replace: {operation: save, keep: none}";
    let mut server = Project::new(spec).curation(curation).serve();
    server.reply(stored);
    let kept = json!({"name": "Max", "chip": "123456789", "iban": "HUSH-1", "tier": "gold"});
    let call = server.call(
        "save",
        json!({"id": "p", "name": "Max", "chip": "[withheld]6789"}),
    );
    assert_eq!(written(&call), kept);

    let mut all = kept;
    all["vet"] = json!({"name": "Lee"});
    assert_eq!(
        written(&server.call("rename", json!({"id": "p", "name": "Max"}))),
        all
    );

    let arguments = json!({"id": "p", "name": "Max", "chip": "[withheld]6789", "iban": "x"});
    server
        .call("replace", arguments)
        .assert_refused(&["chip", "[withheld]"]);
}

#[test]
fn what_select_leaves_out_was_not_seen_either() {
    let curation = "include: all\ntools: {read: {operation: read, result: {select: [host, note]}}}";
    let mut server = Project::new(SETTINGS).curation(curation).serve();
    let call = save(
        &mut server,
        json!({"host": "a", "note": "n", "port": 25}),
        json!({"host": "b"}),
    );
    assert_eq!(written(&call), json!({"host": "b", "port": 25}));
}

#[test]
fn the_read_names_the_same_resource_and_its_etag_guards_the_write() {
    let spec = "
        GET /files/{id} as read: {query: {ref: string, lines: integer, tenant!: string}}
        PUT /files/{id} as save:
          query: {tenant!: string}
          header: {If-Match: string}
          body: {content: string, branch: string}";
    let mut server = Project::new(spec).serve();
    server.reply(Reply::json(json!({"content": "a\n"})).header("ETag", "\"v7\""));
    let mut arguments = json!({"id": "f", "tenant": "t", "branch": "dev", "content": "b\n"});
    let call = server.call("save", arguments.clone());
    assert_eq!(call.lines()[0], "GET /files/f?ref=dev&tenant=t");
    assert_eq!(call.sent[1].header("if-match"), Some("\"v7\""));
    arguments["if_match"] = "\"v6\"".into();
    assert_eq!(
        server.call("save", arguments).sent[1].header("if-match"),
        Some("\"v6\"")
    );
}

#[test]
fn only_a_read_that_finds_nothing_lets_the_write_go_on() {
    let mut server = Project::new(SETTINGS).serve();
    let arguments = json!({"name": "a", "body": {"host": "b"}});
    for status in [403, 404, 405] {
        let call = server
            .replies([Reply::empty(status), Reply::empty(204)])
            .call("save", arguments.clone());
        assert_eq!(written(&call), json!({"host": "b"}));
    }
    assert_unwritten(
        &server.reply(Reply::empty(500)).call("save", arguments),
        &["Nothing was written", "500"],
    );
    let marked = json!({"name": "a", "body": {"password": "[withheld]"}});
    assert_unwritten(
        &server.reply(Reply::empty(404)).call("save", marked),
        &["[withheld]"],
    );
}

#[test]
fn an_error_that_quotes_a_kept_value_does_not_show_it() {
    let mut server = Project::new(FILES).serve();
    let stored = json!({"content": "PASSWORD=HUSH-1a2b3c\nBATCH=1\n"});
    let refusal = Reply::json(json!({"detail": "cannot use HUSH-1a2b3c"})).status(422);
    let arguments = json!({"id": "f", "content": "PASSWORD=[withheld]\nBATCH=x\n"});
    let call = server
        .replies([Reply::json(stored), refusal])
        .call("save", arguments);
    call.assert_fails(&["cannot use [withheld]"]);
}

#[test]
fn a_json_patch_keeps_inside_its_values_and_copies_no_secret() {
    let spec = "
        GET /settings as read:
        PATCH /settings as change: {media: application/json-patch+json, body: [object]}";
    let mut server = Project::new(spec).serve();
    server.reply(json!({"db": {"port": 1, "password": "HUSH-1"}, "note": ""}));
    let call = server.call(
        "change",
        json!({"body": [{"op": "replace", "path": "/db", "value": {"port": 2}}]}),
    );
    assert_eq!(
        written(&call)[0]["value"],
        json!({"port": 2, "password": "HUSH-1"})
    );
    for verb in ["copy", "move"] {
        let patch = json!([{"op": verb, "from": "/db/password", "path": "/note"}]);
        assert_unwritten(
            &server.call("change", json!({"body": patch})),
            &["/db/password"],
        );
    }
}

#[test]
fn what_was_cut_is_not_written_even_without_its_mark() {
    let mut server = Project::new(SETTINGS).serve();
    let rows: Vec<String> = (0..9000).map(|row| format!("row {row}")).collect();
    for stored in [json!({"rows": rows}), json!({"rows": rows.join("\n")})] {
        let read = server
            .reply(stored.clone())
            .call("read", json!({"id": "a"}))
            .data();
        assert_unwritten(
            &save(&mut server, stored.clone(), read.clone()),
            &["read_more"],
        );
        let tidied = serde_json::from_str(&read.to_string().replace("[cut to fit]", "")).unwrap();
        assert_unwritten(&save(&mut server, stored, tidied), &["was cut"]);
    }
    for edited in [json!({"rows": rows[..8990]}), json!({"rows": rows[..2]})] {
        assert_eq!(
            written(&save(&mut server, json!({"rows": rows}), edited.clone())),
            edited
        );
    }
}

#[test]
fn a_write_with_no_read_refuses_what_was_filtered() {
    let project = Project::new(SETTINGS);
    let mut server = project.serve();
    for (body, word) in [
        (
            json!({"rows": [{"host": "a", "_withheld": ["api_token"]}]}),
            "api_token",
        ),
        (
            json!({"host": "a", "_notice": "The reply is cut."}),
            "_notice",
        ),
        (
            json!({"file": BASE64_STANDARD.encode("password = [withheld]\n")}),
            "[withheld]",
        ),
    ] {
        server
            .call("import", json!({"body": body}))
            .assert_refused(&[word]);
    }
    let own = json!({"_status": "draft", "_next": "/page/2"});
    assert_eq!(
        server.call("import", json!({"body": own})).request().json(),
        own
    );
}

#[test]
fn search_mode_keeps_too() {
    let mut server = Project::new(SETTINGS)
        .flags(&["--listing", "search"])
        .serve();
    server.reply(json!({"host": "a", "password": "HUSH-1"}));
    let arguments = json!({"name": "save", "arguments": {"name": "a", "body": {"host": "b"}}});
    assert_eq!(
        written(&server.call("call_write_tool", arguments))["password"],
        "HUSH-1"
    );
}

#[test]
fn inspect_says_what_each_write_keeps() {
    let curation = "tools: {save: {operation: save, keep: withheld}, change: {operation: change}}";
    let project = Project::new(SETTINGS).curation(curation);
    let report = project.inspect();
    assert_has(
        &report["tools"][0]["keeps"].to_string(),
        &["from GET /settings/{id}"],
    );
    assert_has(&report["tools"][1]["keeps"].to_string(), &["nothing"]);
    let call = save(
        &mut project.serve(),
        json!({"password": "HUSH-1"}),
        json!({}),
    );
    assert_eq!(written(&call), json!({"password": "HUSH-1"}));
}
