//! Several APIs in one server: what they share, and what stays apart.

mod tasks;

use std::fs;

use openapi2mcp_tests::{Project, Reply, Value, assert_has, assert_lacks, binary, json, run};

const LIBRARY: &str = "
    GET /records/{id} as getRecord: {query: {note: string}, reply: Record}
    schemas:
      Record: {id: string, shelf: string, desk: string}
    security: [{auth: []}]
    securitySchemes: {auth: {type: http, scheme: bearer}}";

/// It has the library's names for a route, an operation, a schema and a scheme.
const FINES: &str = r##"
    openapi: 3.0.3
    info: {title: Fines, version: "1"}
    servers: [{url: $OTHER}]
    security: [{auth: []}]
    paths:
      /records/{id}:
        parameters: [{name: id, in: path, required: true, schema: {type: string}}]
        get:
          operationId: getRecord
          parameters: [{name: note, in: query, schema: {type: string}}]
          responses:
            "200":
              description: A fine.
              content: {application/json: {schema: {$ref: "#/components/schemas/Record"}}}
        put:
          operationId: saveRecord
          requestBody:
            required: true
            content: {application/json: {schema: {$ref: "#/components/schemas/Record"}}}
          responses: {"204": {description: Saved.}}
    components:
      securitySchemes: {auth: {type: http, scheme: bearer}}
      schemas:
        Record:
          type: object
          properties:
            shelf: {type: string}
            desk: {type: string}
            sum: {$ref: "#/components/schemas/Sum"}
        Sum: {type: object, properties: {cents: {type: integer}}}"##;

const OURS: &str = "token-of-the-library-1";
const THEIRS: &str = "token-of-the-fines-2";

/// The library withholds `shelf`, and the fines `desk`. `tools` are entries at the left margin.
fn project(tools: &str) -> Project {
    let tools: String = tools.lines().map(|line| format!("  {line}\n")).collect();
    let tools = if tools.is_empty() {
        tools
    } else {
        format!("tools:\n{tools}")
    };
    Project::new(LIBRARY)
        .file("fines/spec.yaml", FINES)
        .file(
            "fines/rules.yaml",
            "{version: 1, fields: {withhold: [Record.desk]}}",
        )
        .curation(&format!(
            "apis: {{fines: {{spec: fines/spec.yaml, curation: fines/rules.yaml}}}}\n\
             include: all\nfields: {{withhold: [Record.shelf]}}\n{tools}"
        ))
        .env("LIBRARY_AUTH", OURS)
        .env("LIBRARY_FINES_AUTH", THEIRS)
}

/// A task that reads from the library, and then from the fines with this `note`.
fn task(note: &str, more: &str) -> Project {
    project(&format!(
        r#"both:
  description: Ask both.
  {more}
  steps:
    - {{id: ours, operation: getRecord, arguments: {{id: a}}}}
    - {{id: theirs, api: fines, operation: getRecord, arguments: {{id: b, note: "{note}"}}}}"#
    ))
}

fn record() -> Value {
    json!({"id": "r1", "shelf": "north-17", "desk": "east-42"})
}

#[test]
fn each_tool_calls_its_own_api_under_its_own_rules() {
    let mut server = project("").serve();
    assert_eq!(
        server.tool_names(),
        ["fines_get_record", "fines_save_record", "get_record"]
    );
    server.other.script([record()]);
    let ours = server
        .reply(record())
        .call("get_record", json!({"id": "a"}));
    assert_eq!(
        ours.request().header("authorization"),
        Some(&*format!("Bearer {OURS}"))
    );
    assert_eq!(ours.withheld(), ["shelf"]);
    assert!(server.other.take_requests().is_empty());

    let theirs = server.call("fines_get_record", json!({"id": "a"}));
    assert_eq!(theirs.withheld(), ["desk"]);
    assert!(theirs.sent.is_empty());
    let sent = server.other.take_requests();
    assert_eq!(
        sent[0].header("authorization"),
        Some(&*format!("Bearer {THEIRS}"))
    );
}

#[test]
fn every_credential_is_scrubbed_from_every_reply() {
    let mut server = project("").serve();
    let echo = json!({"id": format!("seen {OURS} and {THEIRS}")});
    server.other.script([echo.clone()]);
    server.reply(echo);
    for tool in ["get_record", "fines_get_record"] {
        let text = server.call(tool, json!({"id": "a"})).text();
        assert_has(&text, &["seen"]);
        assert_lacks(&text, &[OURS, THEIRS]);
    }
}

#[test]
fn a_write_to_another_api_keeps_what_its_reader_withholds() {
    let mut server = project("").serve();
    server.other.script([record()]);
    server
        .call("fines_save_record", json!({"id": "a", "shelf": "south"}))
        .result();
    let sent = server.other.take_requests();
    assert_eq!(sent[1].json(), json!({"shelf": "south", "desk": "east-42"}));
}

#[test]
fn another_apis_tools_are_searched_and_read_on() {
    let mut server = project("").flags(&["--listing", "search"]).serve();
    let found = server.call("search_tools", json!({"query": "save record"}));
    assert_eq!(found.data()["tools"][0]["name"], "fines_save_record");
    let rows: Value = (0..4000)
        .map(|n| json!({"shelf": format!("row {n}")}))
        .collect();
    server.other.script([rows]);
    let read = json!({"name": "fines_get_record", "arguments": {"id": "a"}});
    let first = server.call("call_read_tool", read);
    let end = server.call(
        "read_more",
        json!({"cursor": first.remark("_next"), "last": true}),
    );
    assert_has(&end.text(), &["row 3999"]);
    assert!(end.sent.is_empty());
}

#[test]
fn no_redirect_or_link_leads_to_another_api() {
    let mut server = project("").serve();
    let away = format!("{}/records/a", server.other.url);
    server
        .reply(Reply::redirect(307, &away))
        .call("get_record", json!({"id": "a"}))
        .assert_fails(&["307"]);
    assert!(server.other.take_requests().is_empty());

    // Behind one gateway, the origin does not tell the two apart.
    let mut server = project("")
        .flags(&["--api-url", "fines=$API/fines"])
        .serve();
    for (tool, own, away) in [
        ("get_record", "/records", "/fines/records/a"),
        ("get_record", "/records", "/x/..%2Ffines/records/a"),
        ("fines_get_record", "/fines/records", "/records/a"),
    ] {
        let call = server
            .reply(Reply::redirect(307, away))
            .call(tool, json!({"id": "a"}));
        assert_eq!(
            call.assert_fails(&["307"]).lines(),
            [format!("GET {own}/a")]
        );

        let linked = Reply::json(json!([1])).header("Link", &format!("<{away}>; rel=\"next\""));
        let call = server.reply(linked).call(tool, json!({"id": "a"}));
        assert!(call.remark("_next").is_null(), "{}", call.text());

        server.replies([
            Reply::redirect(307, &format!("{own}/b")),
            Reply::json(record()),
        ]);
        let call = server.call(tool, json!({"id": "a"}));
        assert_eq!(
            (call.data()["id"].as_str(), call.sent.len()),
            (Some("r1"), 2)
        );
    }
}

#[test]
fn each_api_is_moved_by_itself() {
    let moved = project("").flags(&["--base-url", "$OTHER/one"]);
    let mut server = moved.env("LIBRARY_MCP_API_URL", "fines=$API/two").serve();
    assert_eq!(
        server.call("fines_get_record", json!({"id": "a"})).lines(),
        ["GET /two/records/a"]
    );
    server.call("get_record", json!({"id": "a"})).result();
    assert_eq!(server.other.take_requests()[0].line(), "GET /one/records/a");

    for (value, words) in [
        ("fine=$API", "Did you mean `fines`?"),
        ("$API", "give NAME=URL"),
        ("fines=$API,fines=$API", "given twice"),
        ("fines=http://me:hunter-22@127.0.0.1", "not in the URL"),
    ] {
        let refusal = project("")
            .flags(&["--api-url", value])
            .assert_refused(&[words]);
        assert_lacks(&refusal.stderr, &["hunter-22"]);
    }
}

#[test]
fn doctor_and_config_know_every_api() {
    let project = project("");
    let doctor = run(project
        .serve_command()
        .env_remove("LIBRARY_FINES_AUTH")
        .arg("doctor"));
    assert_has(
        &doctor.assert_code(1).stdout,
        &["missing  fines: LIBRARY_FINES_AUTH"],
    );
    let config = run(project.serve_command().args(["config", "claude-code"]));
    assert_has(
        &config.assert_code(0).stdout,
        &["LIBRARY_AUTH", "LIBRARY_FINES_AUTH"],
    );
}

#[test]
fn another_api_obtains_its_own_token_and_names_its_own_login() {
    let oauth = "{type: oauth2, flows: {clientCredentials: {tokenUrl: '$OTHER/token', scopes: {}}, \
                 authorizationCode: {authorizationUrl: '$OTHER/in', tokenUrl: '$OTHER/token', scopes: {}}}}";
    let project = project("")
        .file(
            "fines/spec.yaml",
            &FINES.replace("{type: http, scheme: bearer}", oauth),
        )
        .env("LIBRARY_FINES_AUTH", "");
    run(project.serve_command().args(["login", "auth"])).assert_refused(&["`fines.auth`"]);

    let mut server = project
        .env("LIBRARY_FINES_AUTH_CLIENT_ID", "desk")
        .env("LIBRARY_FINES_AUTH_CLIENT_SECRET", "secret-of-the-desk")
        .serve();
    server.other.script([
        json!({"access_token": THEIRS, "token_type": "bearer"}),
        record(),
    ]);
    server.call("fines_get_record", json!({"id": "a"})).result();
    let sent = server.other.take_requests();
    assert_eq!(
        sent[1].header("authorization"),
        Some(&*format!("Bearer {THEIRS}"))
    );
    let ours = server
        .reply(json!({"id": THEIRS}))
        .call("get_record", json!({"id": "a"}));
    assert_eq!(
        ours.request().header("authorization"),
        Some(&*format!("Bearer {OURS}"))
    );
    assert_lacks(&ours.text(), &[THEIRS]);
}

#[test]
fn its_curation_brings_resources_prompts_and_instructions() {
    let rules = "
        version: 1
        instructions: Sums are in cents.
        tools: {fine: {operation: getRecord}}
        resources: [{uri: 'fines://{id}', tool: fine}]
        prompts: {remind: {text: Write a reminder.}}";
    let project = project("").file("fines/rules.yaml", rules);
    let mut server = project.serve();
    assert_eq!(server.tool_names(), ["fines_fine", "get_record"]);
    server.request("resources/read", json!({"uri": "fines://a"}));
    assert_eq!(server.other.take_requests()[0].line(), "GET /records/a");
    let prompts = server.request("prompts/list", json!({})).response;
    assert_eq!(prompts["result"]["prompts"][0]["name"], "fines_remind");
    run(project.command("generate").args(["--out", "crate"])).assert_code(0);
    let lock = fs::read_to_string(project.path("crate/contracts.lock")).unwrap();
    assert_has(&lock, &["`fines_`: Sums are in cents."]);
}

#[test]
fn one_report_and_one_lock_hold_every_api() {
    let project = task("x", "");
    let report = project.inspect();
    let both = &report["tools"][0];
    assert_eq!(
        both["operations"],
        json!(["GET /records/{id}", "fines: GET /records/{id}"])
    );
    assert_eq!(both["withheld"][0]["path"], "desk");
    assert_has(
        &report["variables"].to_string(),
        &["LIBRARY_AUTH", "LIBRARY_FINES_AUTH"],
    );

    run(project.command("generate").args(["--out", "crate"])).assert_code(0);
    assert!(project.path("crate/src/tools/fines/mod.rs").exists());
    let check = || {
        run(project
            .program(binary("openapi2mcp"))
            .args(["check", "crate"]))
    };
    check().assert_code(0);
    fs::write(project.path("fines/rules.yaml"), "version: 1").unwrap();
    assert_has(
        &check().assert_code(1).stdout,
        &[
            "Exposure widened",
            "reply fines: Record: field desk",
            "api fines: removed withhold",
        ],
    );

    fs::write(project.path("curation.yaml"), "version: 1").unwrap();
    run(project.command("generate").args(["--out", "crate"])).assert_code(0);
    assert!(!project.path("crate/src/tools/fines/mod.rs").exists());
}
