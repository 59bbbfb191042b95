//! The filter on the many ways in which replies spell a secret, and on what only looks like one.

use openapi2mcp_tests::{Project, Reply, Server, assert_has, assert_lacks, json};

/// The text of the result for this reply, from an operation that declares `reply`.
fn filtered(reply: &str, curation: &str, media_type: &str, body: &[u8]) -> String {
    Project::new(&format!(
        "GET /members as members: {{reply: Member}}\nschemas: {{Member: {reply}}}"
    ))
    .curation(curation)
    .serve()
    .reply(Reply::new(media_type, body))
    .call("members", json!({}))
    .text()
}

#[track_caller]
fn assert_filtered(media_type: &str, cases: &[&[u8]]) {
    for body in cases {
        let text = filtered("{name: string}", "", media_type, body);
        assert_lacks(&text, &["HUSH", "4242424242424242"]);
        assert_has(&text, &["Ada"]);
    }
}

#[test]
fn a_table_is_read_whatever_its_cells_and_its_title_hold() {
    assert_filtered(
        "text/csv",
        &[
            b"name,roles,password\nAda,a;b;c;d;e;f,HUSH",
            b"name,agent,ssn\nAda,\"M (a; b; c; d; e; f)\",HUSH",
            b"address\tssn\nAda, 1 High St, Flat 2, Leeds\tHUSH",
            b"Report, made today\nname,ssn\nAda,HUSH",
        ],
    );
    assert_filtered(
        "application/vnd.ms-excel",
        &[b"name,password\nAda Jos\xe9,HUSH"],
    );
}

#[test]
fn xml_lists_and_stray_ampersands_are_read() {
    assert_filtered(
        "application/xml",
        &[
            b"<r><n>Ada</n><recovery_codes><item>HUSH</item></recovery_codes></r>",
            b"<r><n>Ada & Co</n><card><number>HUSH</number></card></r>",
        ],
    );
}

#[test]
fn a_rule_follows_a_field_to_its_xml_name() {
    let reply = "{notes: {type: string, xml: {name: Remark}}, mark: {type: string, x-secret: true, xml: {name: M}}}";
    let body = b"<r><Remark>HUSH-1</Remark><M>HUSH-2</M><n>Ada</n></r>";
    let text = filtered(
        reply,
        "fields: {withhold: [Member.notes]}",
        "application/xml",
        body,
    );
    assert_has(&text, &["<r><n>Ada</n></r>"]);
}

#[test]
fn a_parent_a_sibling_or_the_value_shows_a_secret() {
    assert_filtered(
        "application/json",
        &[
            br#"{"n": "Ada", "tokens": {"access": "HUSH-1", "refresh": "HUSH-2"}}"#,
            br#"{"n": "Ada", "password": {"old": "HUSH-1", "new": "HUSH-2", "set": {}}}"#,
            br#"{"n": "Ada", "credit_card": "4242424242424242"}"#,
            br#"{"n": "Ada", "type": "card", "number": "4242424242424242"}"#,
            br#"{"n": "Ada", "routing_number": "1", "account_number": "HUSH"}"#,
            br#"{"name": "Ada", "value": "HUSH", "is_secret": true}"#,
            br#"{"Name": "Ada", "Type": "SecureString", "Value": "HUSH"}"#,
            br#"{"n": "Ada", "secret": "HUSH/12345", "url": "https://a.test/?k=HUSH%2F12345"}"#,
        ],
    );
    let wide: Vec<u8> =
        r#"{"n": "Ada", "password": "HUSH"}"#.bytes().flat_map(|byte| [byte, 0]).collect();
    assert_filtered("application/json", &[&wide]);
}

#[test]
fn a_marker_counts_on_an_object_a_map_and_any_name() {
    let reply = "{
        vault: {type: object, x-sensitive: true, properties: {a: string}},
        slots: {type: object, additionalProperties: {type: string, x-secret: true}},
        credentials: {type: object, additionalProperties: {type: string}},
        start_date: {type: string, x-sensitive: true},
        next_token: {type: string, x-sensitive: true}}";
    let hush = json!({"a": "HUSH"});
    let body = json!({"vault": hush, "slots": hush, "credentials": hush, "start_date": "HUSH", "next_token": "p2"});
    let text = filtered(reply, "", "application/json", body.to_string().as_bytes());
    assert_lacks(&text, &["HUSH"]);
    assert_has(&text, &["p2"]);
}

#[test]
fn what_only_looks_like_a_secret_stays() {
    let body = json!({
        "paging": {"next": {"token": "page-2"}},
        "note": "order 4000000000000002 has shipped",
        "buyer": {"has_password": true, "order_value": "12.50"},
        "password": "password",
        "password_changed_at": "today",
        "errors": {"password": ["is far too short"], "title": ["is far too short"]},
    });
    let text = filtered(
        "{name: string}",
        "",
        "application/json",
        body.to_string().as_bytes(),
    );
    assert_has(
        &text,
        &[
            "page-2",
            "12.50",
            "4000000000000002",
            "password_changed_at",
            "too short",
        ],
    );
}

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

const SIGNED: &str = "eyJhbGciOiJIUzI1NiJ9.eyJwYWdlIjoyfQ.c2lnbmF0dXJl";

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
