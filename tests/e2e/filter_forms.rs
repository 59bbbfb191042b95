//! The filter on the many ways in which replies spell a secret, and on what only looks like one.

use openapi2mcp_tests::{Project, Reply, assert_has, assert_lacks, json};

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
