//! The filter's three layers and the curation's field rules. The harness watches for `HUSH`.

use openapi2mcp_tests::{Call, Project, Reply, Server, assert_has, assert_lacks, json};

fn undeclared() -> Server {
    Project::new("GET /data as get:").serve()
}

fn get(server: &mut Server, reply: impl Into<Reply>) -> Call {
    server.reply(reply).call("get", json!({}))
}

#[test]
fn a_declared_field_is_judged_by_its_parent_description_and_markers() {
    let mut server = Project::new(
        "
        GET /data as get: {reply: {payout: BankAccount, room: Room, feed: Feed}}
        schemas:
          BankAccount: {number: string, currency: string}
          Room: {number: string}
          Feed:
            signer: {type: string, description: Secret key used to sign the requests.}
            one: {type: string, x-secret: true}
            two: {type: string, writeOnly: true}
            three: {type: string, format: password}
            PageToken: {type: string, format: password}",
    )
    .serve();
    let feed = json!({"signer": "HUSH-2", "one": "HUSH-3", "two": "HUSH-4", "three": "HUSH-5", "PageToken": "t2"});
    let call = get(
        &mut server,
        json!({"payout": {"number": "HUSH-1", "currency": "EUR"}, "room": {"number": "12"}, "feed": feed}),
    );
    assert_eq!(
        call.data(),
        json!({"payout": {"currency": "EUR"}, "room": {"number": "12"}, "feed": {"PageToken": "t2"}})
    );
    assert_eq!(
        call.withheld(),
        [
            "feed.one",
            "feed.signer",
            "feed.three",
            "feed.two",
            "payout.number"
        ]
    );
}

#[test]
fn a_rule_follows_its_schema_through_lists_unions_maps_and_recursion() {
    let mut server = Project::new(
        "
        GET /data as get: {reply: [Locker]}
        schemas:
          Locker: {allOf: [{dial: {type: string, x-sensitive: true}}, {near: {anyOf: [integer, Bank]}}]}
          Bank: {type: object, additionalProperties: [Locker]}",
    )
    .serve();
    let nest = |inner| json!([{"near": {"east": [{"near": 3}, {"near": {"west": [inner]}}]}}]);
    assert_eq!(
        get(&mut server, nest(json!({"dial": "HUSH", "row": 1}))).data(),
        json!({"result": nest(json!({"row": 1}))})
    );
}

#[test]
fn a_declared_error_is_filtered_by_its_own_schema() {
    let mut server = Project::new(
        "
        GET /data as get:
          responses: {4XX: {description: Refused., content: {application/json: {schema: {$ref: '#/components/schemas/Problem'}}}}}
        schemas: {Problem: {title: string, hint: {type: string, x-sensitive: true}}}",
    )
    .serve();
    get(
        &mut server,
        Reply::json(json!({"title": "Locked", "hint": "HUSH"})).status(423),
    )
    .assert_fails(&["Locked"]);
}

#[test]
fn an_undeclared_field_is_judged_by_its_name_and_parent() {
    let call = get(
        &mut undeclared(),
        json!({
            "smtpPassword": "HUSH-1",
            "feeds": [{"WEBHOOK_SECRET": "HUSH-2", "active": true}, {"WEBHOOK_SECRET": "HUSH-3"}],
            "recovery_codes": ["HUSH-4", "HUSH-5"],
            "member": {"passport-number": "HUSH-6", "card": {"cvv": 123, "brand": "visa"}},
            "api_key": {"id": 7, "value": "HUSH-7"},
        }),
    );
    assert_eq!(
        call.data(),
        json!({"feeds": [{"active": true}, {}], "member": {"card": {"brand": "visa"}}, "api_key": {"id": 7}})
    );
    assert_eq!(
        call.withheld(),
        [
            "api_key.value",
            "feeds.WEBHOOK_SECRET",
            "member.card.cvv",
            "member.passport-number",
            "recovery_codes",
            "smtpPassword"
        ]
    );
}

#[test]
fn a_name_and_value_pair_is_a_field() {
    let settings = json!([{"key": "mail.password", "value": "HUSH-1"}, {"Name": "ApiKey", "Value": "HUSH-2"}, {"key": "theme", "value": "dark"}]);
    assert_eq!(
        get(&mut undeclared(), settings).data()["result"],
        json!([{"key": "mail.password"}, {"Name": "ApiKey"}, {"key": "theme", "value": "dark"}])
    );
}

#[test]
fn the_open_maps_of_a_secret_are_withheld() {
    let mut server = Project::new(
        "
        GET /deployment as get: {reply: {name: string, replicas: integer, mounted: Secret}}
        schemas: {Secret: {name: string, data: {type: object, additionalProperties: string}}}",
    )
    .serve();
    let reply = json!({"mounted": {"name": "mail", "data": {"relay.conf": "HUSH"}}});
    assert_eq!(get(&mut server, reply).data()["mounted"]["name"], "mail");
}

#[test]
fn look_alikes_are_kept() {
    let harmless = json!({
        "nextToken": "b2Zmc2V0PTIw", "sync_token": "s9", "token_count": 812, "token_type": "bearer",
        "password_required": false, "password_min_length": 12, "secret_id": "s-1", "api_key_expires_at": "2030-01-01",
        "sort_key": "title", "idempotency_key": "c1f0", "keywords": ["sea"], "authority": "loc", "passage": "It was night.",
        "isbn": "9780000000002", "barcode": "4012888888881881", "card_last4": "1881",
        "checksum": "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        "email": "reader@example.com", "phone": "+1 555 0100", "blurb": "The secret is that nobody knows the password.",
    });
    let call = get(&mut undeclared(), harmless.clone());
    assert_eq!(call.result()["structuredContent"], harmless);
}

#[test]
fn secrets_inside_text_become_the_mark() {
    let mut server = undeclared();
    // These two are put together here so that secret scanners leave this file alone.
    let token = ["ghp", &"HUSH0a1b2".repeat(4)].join("_");
    let pem = format!(
        "-----BEGIN {0}-----\nHUSHMIIEvQIBADANBg\n-----END {0}-----",
        "EC PRIVATE KEY"
    );
    for secret in [
        "amqp://kiosk:HUSH-in-url@queue.test/loans",
        "Server=db;User Id=kiosk;Password=HUSH-in-dsn;",
        "export MAIL_PASSWORD=HUSH-assigned",
        r#"{"access_token": "HUSH-nested"}"#,
        "5555-5555-5555-4444",
        &token,
        &pem,
    ] {
        let note = get(
            &mut server,
            json!({"note": format!("before {secret} after")}),
        )
        .data()["note"]
            .to_string();
        assert_has(&note, &["before", "[withheld]", "after"]);
        assert_lacks(&note, &["5555-5555"]);
    }
}

#[test]
fn a_withheld_value_is_withheld_wherever_else_it_appears() {
    let call = get(
        &mut undeclared(),
        json!({"log": "set to HUSH-repeated today", "password": "HUSH-repeated"}),
    );
    assert_eq!(call.data(), json!({"log": "set to [withheld] today"}));
}

#[test]
fn every_media_type_and_status_is_filtered() {
    let mut server = undeclared();
    for (media_type, body) in [
        (
            "text/html",
            r#"[{"title": "Tides", "client_secret": "HUSH"}]"#,
        ),
        (
            "application/x-ndjson",
            "{\"title\": \"Tides\"}\n{\"client_secret\": \"HUSH\"}",
        ),
        (
            "text/xml",
            "<feed apiKey='HUSH-1'><t>Tides</t><a:password><![CDATA[HUSH-2]]></a:password></feed>",
        ),
        ("text/csv", "\"api_key\",title\r\n\"HUSH,1\",Tides\r\n"),
        (
            "application/yaml",
            "title: Tides\nmail:\n  password: HUSH\n",
        ),
        (
            "application/x-www-form-urlencoded",
            "title=Tides&refresh_token=HUSH",
        ),
        (
            "application/octet-stream",
            "title = Tides\nclient_secret = HUSH\n",
        ),
        (
            "image/svg+xml",
            "<svg><title>Tides</title><password>HUSH</password></svg>",
        ),
    ] {
        for status in [200, 400, 500] {
            assert_has(
                &get(&mut server, Reply::new(media_type, body).status(status)).text(),
                &["Tides"],
            );
        }
    }
}

fn members(curation: &str) -> Project {
    Project::new(
        "
        GET /data as get: {reply: {remark: string, member: Member}}
        schemas: {Member: {name: string, remark: string, email: string, tax_id: string, ssn: string, shelf_private: string}}",
    )
    .curation(curation)
}

#[test]
fn field_rules_name_a_schema_a_bare_name_or_a_glob() {
    let mut server = members("fields: {withhold: [Member.remark, '*_private'], mask: [ssn, Member.name], allow: [Member.tax_id]}").serve();
    let member = json!({"name": "Reader", "remark": "HUSH", "tax_id": "T-100", "ssn": "HUSH-00-4321", "shelf_private": "HUSH"});
    assert_eq!(
        get(
            &mut server,
            json!({"remark": "kept", "new_private": "HUSH", "member": member})
        )
        .data(),
        json!({"remark": "kept", "member": {"name": "[withheld]", "tax_id": "T-100", "ssn": "[withheld]4321"}})
    );
}

#[test]
fn withhold_beats_mask_and_mask_beats_allow() {
    let mut server = members("fields: {withhold: [Member.remark], mask: [Member.remark, Member.ssn], allow: [Member.remark, Member.ssn]}").serve();
    let call = get(
        &mut server,
        json!({"member": {"remark": "HUSH-remark", "ssn": "HUSH-00-4321"}}),
    );
    assert_eq!(call.data(), json!({"member": {"ssn": "[withheld]4321"}}));
}

#[test]
fn a_rule_on_one_tool_leaves_the_others_alone() {
    let mut server = members("tools: {get: {operation: get}, audit: {operation: get, result: {allow: [member.ssn], withhold: [remark]}}}").serve();
    let reply = json!({"remark": "late", "member": {"ssn": "000-00-4321"}});
    assert_eq!(
        get(&mut server, reply).data(),
        json!({"remark": "late", "member": {}})
    );
    assert_eq!(
        server.call("audit", json!({})).data(),
        json!({"member": {"ssn": "000-00-4321"}})
    );
}

#[test]
fn contact_data_is_masked_or_withheld_on_request() {
    let reply =
        json!({"member": {"email": "HUSH@example.com"}, "mobile_phone": "HUSH 555 0100", "id": 7});
    let filtered = |personal| {
        get(
            &mut members(&format!("fields: {{personal: {personal}}}")).serve(),
            reply.clone(),
        )
        .data()
    };
    assert_eq!(filtered("withhold"), json!({"member": {}, "id": 7}));
    assert_eq!(
        filtered("mask"),
        json!({"member": {"email": "[withheld].com"}, "mobile_phone": "[withheld]0100", "id": 7})
    );
}

#[test]
fn a_misspelt_rule_does_not_fail_open() {
    members("fields: {mask: [Member.emial]}").assert_refused(&[
        "curation.yaml:2:",
        "Member.emial",
        "email",
    ]);
    members("fields: {withhold: [Membr.email]}").assert_refused(&["Membr", "Member"]);
    assert_has(
        &members("fields: {withhold: [nickname]}").inspect()["warnings"].to_string(),
        &["nickname"],
    );
}

#[test]
fn select_reveals_no_secret_without_allow() {
    let select = |paths: &str| {
        members(&format!(
            "tools: {{get: {{operation: get, result: {{select: {paths}}}}}}}"
        ))
    };
    select("[member.ssn]").assert_refused(&["member.ssn", "allow"]);
    let call = get(
        &mut select("[member]").serve(),
        json!({"member": {"name": "Reader", "ssn": "HUSH"}}),
    );
    assert_eq!(call.data(), json!({"member": {"name": "Reader"}}));
}
