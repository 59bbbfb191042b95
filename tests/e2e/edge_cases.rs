//! Replies, routes and tasks at the edges of what the manual promises.

use openapi2mcp_tests::{Project, Reply, Server, assert_has, assert_lacks, json};

const SIGNED: &str = "eyJhbGciOiJIUzI1NiJ9.eyJwYWdlIjoyfQ.c2lnbmF0dXJl";

fn reader() -> Server {
    Project::new("GET /things as read:").serve()
}

fn text_of(server: &mut Server, media_type: &str, body: &str) -> String {
    let call = server
        .reply(Reply::new(media_type, body))
        .call("read", json!({}));
    call.result()["content"][0]["text"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn an_objects_kind_is_the_parent_of_its_fields() {
    let mut server = reader();
    let mixed = json!([
        {"kind": "ConfigMap", "data": {"mode": "fast"}},
        {"data": {"user": "HUSH-1"}, "kind": "Secret"},
        {"kind": "SecretList", "items": [{"type": "Opaque", "stringData": {"user": "HUSH-2"}}]},
        {"data": {"mode": "slow"}},
    ]);
    assert_eq!(
        server.reply(mixed).call("read", json!({})).data()["result"],
        json!([
            {"kind": "ConfigMap", "data": {"mode": "fast"}},
            {"kind": "Secret"},
            {"kind": "SecretList", "items": [{"type": "Opaque"}]},
            {"data": {"mode": "slow"}},
        ])
    );
}

#[test]
fn yaml_is_filtered_in_any_order_and_style() {
    let mut server = Project::new("GET /things as read:")
        .curation("fields: {withhold: [memo]}")
        .serve();
    for (sent, shown) in [
        (
            "data:\n  user: HUSH-1\nkind: Secret\n",
            "data: [withheld]\nkind: Secret\n",
        ),
        (
            "env:\n- value: '80'\n  name: PORT\n- value: HUSH-2\n  name: DB_PASSWORD\n",
            "env:\n- value: '80'\n  name: PORT\n- value: [withheld]\n  name: DB_PASSWORD\n",
        ),
        (
            "env:\n- value: HUSH-2\n  name: DB_PASSWORD\n- value: '80'\n  name: PORT\n",
            "env:\n- value: [withheld]\n  name: DB_PASSWORD\n- value: '80'\n  name: PORT\n",
        ),
        (
            "rows: [{id: 1, memo: 'HUSH, 3'}, {by: O'Hara, memo: HUSH-4}]\n",
            "rows: [{id: 1, memo: [withheld]}, {by: O'Hara, memo: [withheld]}]\n",
        ),
        (
            "- {value: HUSH-5, name: API_KEY}\n",
            "- {value: [withheld], name: API_KEY}\n",
        ),
        (
            "memo: |\r\n  HUSH-6\r\n\r\nid: é\r\n",
            "memo: [withheld]\r\n\r\nid: é\r\n",
        ),
    ] {
        assert_eq!(text_of(&mut server, "application/yaml", sent), shown);
    }
}

#[test]
fn a_table_is_filtered_whatever_its_label() {
    let mut server = reader();
    for label in ["text/plain", "application/vnd.ms-excel"] {
        assert_eq!(
            text_of(&mut server, label, "id,password\n1,HUSH-1\n"),
            "id\n1\n"
        );
    }
    let prose = "Sorry, no password\nAsk, then try again\n";
    assert_eq!(text_of(&mut server, "text/plain", prose), prose);
}

#[test]
fn a_signed_page_token_is_kept_but_no_other() {
    let mut server = reader();
    let paging = json!({"nextPageToken": SIGNED, "link": format!("/things?cursor={SIGNED}")});
    assert_eq!(
        server.reply(paging.clone()).call("read", json!({})).data(),
        paging
    );
    let xml = format!("<List><NextToken>{SIGNED}</NextToken></List>");
    assert_eq!(text_of(&mut server, "text/xml", &xml), xml);
    for other in [
        json!({"note": SIGNED}),
        json!({"page_access_token": SIGNED}),
    ] {
        assert_lacks(
            &server.reply(other).call("read", json!({})).text(),
            &[SIGNED],
        );
    }
}

#[test]
fn unusual_json_is_still_json() {
    let mut server = reader();
    let half_an_emoji = r#"{"a":"x\ud83d","b":"\ud83d\ude00"}"#;
    assert_eq!(
        text_of(&mut server, "application/json", half_an_emoji),
        "{\"a\":\"x\u{fffd}\",\"b\":\"😀\"}"
    );
    assert_eq!(
        text_of(&mut server, "application/json-seq", "\u{1e}1\n\u{1e}2\n"),
        r#"{"result":[1,2]}"#
    );
    server.reply(Reply::new("application/json", "[".repeat(100_000)));
    server.call("read", json!({})).assert_fails(&["256 levels"]);
}

#[test]
fn a_file_that_starts_like_text_is_still_a_file() {
    let call = reader()
        .reply(Reply::new("image/gif", "GIF89a"))
        .call("read", json!({}));
    assert_eq!(call.result()["content"][0]["type"], "image");
}

#[test]
fn remarks_on_text_have_their_usual_keys() {
    let long = format!("password: HUSH-1\n{}", "a line\n".repeat(9000));
    let call = reader()
        .reply(Reply::new("text/plain", long))
        .call("read", json!({}));
    assert!(call.text().len() <= 40_000);
    assert_has(
        &call.text(),
        &[r#"{"_withheld":["password"],"_notice":"The text is cut"#],
    );
}

#[test]
fn a_redirect_keeps_to_what_the_tool_could_ask_for() {
    let mut server = Project::new("GET /{branch}/reports/{kind} as report:")
        .curation("tools: {report: {operation: report, arguments: {branch: {value: north}, kind: {enum: [loans, stock]}}}}")
        .serve();
    for (target, requests) in [
        ("/north/reports/stock/", 2),
        ("/south/reports/stock", 1),
        ("/north/reports/pay", 1),
    ] {
        server.replies([Reply::redirect(302, target), Reply::json(json!({}))]);
        assert_eq!(
            server.call("report", json!({"kind": "loans"})).sent.len(),
            requests,
            "{target}"
        );
    }
}

#[test]
fn a_path_value_cannot_go_around_another_tools_pin() {
    Project::new(
        "GET /members/{name} as member:\nGET /members/all as all: {query: {branch: string}}",
    )
    .curation("include: all\ntools: {all: {operation: all, arguments: {branch: {value: north}}}}")
    .serve()
    .call("member", json!({"name": "all"}))
    .assert_refused(&["another operation"]);
}

#[test]
fn an_argument_cannot_change_the_query_in_a_path() {
    let mut server = Project::new("GET /api?do=list as list: {query: {do: string}}").serve();
    assert_eq!(
        server.call("list", json!({"do": "list"})).lines(),
        ["GET /api?do=list"]
    );
    server
        .call("list", json!({"do": "purge"}))
        .assert_refused(&["can only be `list`"]);
}

#[test]
fn the_mark_is_found_behind_an_escape() {
    Project::new("PUT /things as save: {body: {tags: [string]}}")
        .serve()
        .call("save", json!({"tags": r#"["\u005bwithheld]"]"#}))
        .assert_refused(&["must not be written back"]);
}

#[test]
fn a_page_that_adds_no_item_takes_no_room() {
    let mut server = Project::new("GET /things as read: {query: {page: integer}}")
        .curation("tools: {read: {operation: read, paginate: {by: page, argument: page}, result: {max_bytes: 1000}}}")
        .serve();
    let first = json!(vec!["x".repeat(100); 6]);
    let secrets: openapi2mcp_tests::Value = (0..9)
        .map(|n| (format!("service{n}_password"), "HUSH"))
        .collect();
    let call = server
        .replies([first.clone(), json!([secrets])])
        .call("read", json!({}));
    assert_eq!(call.data()["items"], first);
    assert!(call.remark("_next").is_string());
}

#[test]
fn a_link_to_the_first_page_repeats_no_item() {
    let call = Project::new("GET /things as read:")
        .curation("tools: {read: {operation: read, paginate: {by: link}}}")
        .serve()
        .reply(Reply::json(json!([1])).header("Link", "</things>; rel=next"))
        .call("read", json!({}));
    assert_eq!(call.data()["items"], json!([1]));
}

const EXPORTS: &str = "
    POST /exports as start:
    GET /exports/{id} as status: {header: {X-Upload-Token: string}}";

fn export(second_step: &str) -> Project {
    Project::new(EXPORTS).curation(&format!(
        "tools: {{export: {{description: Export., input: {{note: {{optional: true}}}}, steps: [{{id: job, operation: start}}, {{id: now, operation: status, {second_step}}}]}}}}"
    ))
}

#[test]
fn a_poll_that_runs_out_names_its_job() {
    let mut server = export(
        "arguments: {id: '{{ job.id }}'}, poll: {until: now.done, every: 1ms, timeout: 1ms}",
    )
    .serve();
    let call = server
        .replies([json!({"id": "job-7"}), json!({"done": false})])
        .call("export", json!({}));
    assert_has(call.remark("_notice").as_str().unwrap(), &["job-7"]);
}

#[test]
fn a_step_takes_a_credential_from_a_reply_but_not_from_the_model() {
    let mut server = export("arguments: {id: one, x_upload_token: '{{ job.secret }}'}").serve();
    let call = server
        .replies([
            json!({"secret": "HUSH-upload"}),
            json!({"saw": "HUSH-upload"}),
        ])
        .call("export", json!({}));
    assert_eq!(call.sent[1].header("x-upload-token"), Some("HUSH-upload"));
    assert_eq!(call.data(), json!({"saw": "[withheld]"}));
    export("arguments: {id: one, x_upload_token: '{{ input.note }}'}")
        .assert_refused(&["x_upload_token"]);
}

#[test]
fn a_spec_cannot_have_the_servers_own_settings_sent() {
    Project::new(
        "GET /things as read: {security: [{mcpStateKey: []}]}
securitySchemes: {mcpStateKey: {type: http, scheme: bearer}}",
    )
    .assert_refused(&["LIBRARY_MCP_STATE_KEY"]);
}
