//! Several APIs in one server: what they share, and what stays apart.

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
fn the_server_names_a_tool_or_a_task_of_another_api() {
    let mut server = project(
        "fine: {api: fines, operation: getRecord, result: {select: [shelf]}}
twice:
  api: fines
  description: Read twice.
  steps:
    - {id: a, operation: getRecord, arguments: {id: a}}
    - {id: b, api: library, operation: getRecord, arguments: {id: b}}",
    )
    .serve();
    assert_eq!(
        server.tool_names(),
        ["fine", "fines_save_record", "get_record", "twice"]
    );
    server.other.script([record()]);
    assert_eq!(
        server.call("fine", json!({"id": "x"})).data(),
        json!({"shelf": "north-17"})
    );
    assert_eq!(server.call("twice", json!({})).lines(), ["GET /records/b"]);
    let lines = Vec::from_iter(server.other.take_requests().iter().map(|sent| sent.line()));
    assert_eq!(lines, ["GET /records/x", "GET /records/a"]);
}

#[test]
fn a_step_has_the_credential_the_rules_and_the_schemas_of_its_api() {
    let project = project(
        r#"charge:
  description: Charge for a record.
  input: {cents: {type: string}}
  steps:
    - {id: ours, operation: getRecord, arguments: {id: a}}
    - {id: saved, api: fines, operation: saveRecord, arguments: {id: {env: FINE_ID}, sum: {cents: "{{ input.cents }}"}}}
    - {id: theirs, api: fines, operation: getRecord, arguments: {id: "{{ ours.id }}"}}"#,
    );
    let rules = "{version: 1, include: [], fields: {withhold: [Record.desk]}}";
    let mut server = project
        .file("fines/rules.yaml", rules)
        .env("FINE_ID", "f9")
        .serve();
    server.other.script([record()]);
    let call = server
        .reply(json!({"id": "r1"}))
        .call("charge", json!({"cents": "5"}));
    assert_eq!(call.data(), json!({"id": "r1", "shelf": "north-17"}));
    let sent = server.other.take_requests();
    assert_eq!(
        [sent[0].line(), sent[1].line()],
        ["PUT /records/f9", "GET /records/r1"]
    );
    assert_eq!(sent[0].json(), json!({"sum": {"cents": 5}}));
    assert_eq!(
        sent[0].header("authorization"),
        Some(&*format!("Bearer {THEIRS}"))
    );
}

#[test]
fn a_withheld_value_passes_to_another_api_only_under_allow() {
    task("{{ ours.shelf }}", "").assert_refused(&["does not pass to another API"]);
    // Only the reply shows that these hold something withheld.
    for note in [
        "{{ ours | string }}",
        "{{ ours.id }}",
        "{{ ours.id | upper }}",
    ] {
        let mut server = task(note, "").serve();
        let reply = json!({"id": OURS, "shelf": "north-17"});
        let call = server.reply(reply).call("both", json!({}));
        call.assert_fails(&["`note` would pass a withheld value"]);
        assert!(server.other.take_requests().is_empty());
    }

    let undeclared = "GET /records/{id} as getRecord:\nschemas: {}";
    let spec = fs::read(Project::new(undeclared).path("spec.json")).unwrap();
    for (more, passes) in [("", false), ("result: {allow: [password]}", true)] {
        let project = task("{{ ours.password }}", more).bytes("spec.json", &spec);
        let curation = fs::read_to_string(project.path("curation.yaml")).unwrap();
        let curation = curation.replace("Record.shelf", "shelf");
        let project = project
            .bytes("curation.yaml", curation)
            .flags(&["--base-url", "$API"]);
        if !passes {
            project.assert_refused(&["does not pass to another API"]);
            continue;
        }
        let mut server = project.serve();
        server
            .reply(json!({"password": "hunter-22"}))
            .call("both", json!({}))
            .result();
        assert_eq!(
            server.other.take_requests()[0].line(),
            "GET /records/b?note=hunter-22"
        );
    }
}

#[test]
fn a_withheld_value_still_passes_within_its_api() {
    let mut server = project(
        r#"both:
  description: Ask both.
  steps:
    - {id: ours, operation: getRecord, arguments: {id: a}}
    - {id: first, api: fines, operation: getRecord, arguments: {id: b}}
    - {id: second, api: fines, operation: getRecord, arguments: {id: c, note: "{{ ours.id }}.{{ first.desk }}"}}"#,
    )
    .serve();
    server.other.script([record()]);
    let call = server.reply(json!({"id": "r0"})).call("both", json!({}));
    assert_eq!(call.withheld(), ["desk"]);
    assert_eq!(
        server.other.take_requests()[1].line(),
        "GET /records/c?note=r0.east-42"
    );
}

#[test]
fn a_loop_carries_no_withheld_value_across() {
    for (list, api, passes) in [
        ("ours", "fines", false),
        ("theirs", "library", false),
        ("theirs", "fines", true),
    ] {
        let mut server = project(&format!(
            r#"each:
  description: Ask for each.
  steps:
    - {{id: ours, operation: getRecord, arguments: {{id: a}}}}
    - {{id: theirs, api: fines, operation: getRecord, arguments: {{id: b}}}}
    - {{id: all, api: {api}, operation: getRecord, for_each: "[{list}]", arguments: {{id: c, note: "{{{{ item.shelf }}}}{{{{ item.desk }}}}"}}}}"#
        ))
        .serve();
        server
            .other
            .script([json!({"shelf": "west-5", "desk": "east-42"})]);
        let call = server
            .reply(json!({"shelf": "north-17", "desk": "south-9"}))
            .call("each", json!({}));
        let sent = server.other.take_requests();
        if passes {
            assert_eq!(sent[1].line(), "GET /records/c?note=west-5east-42");
        } else {
            call.assert_fails(&["would pass a withheld value"]);
            assert_eq!((call.sent.len(), sent.len()), (1, 1));
        }
    }
}

#[test]
fn a_step_gathers_the_pages_of_another_api() {
    let project = project(
        r#"all:
  description: Look up every fine.
  steps:
    - {id: fines, api: fines, operation: listFines, paginate: {by: link, items: data}}
    - {id: records, operation: getRecord, for_each: fines, arguments: {id: "{{ item.shelf }}"}}"#,
    );
    let listing = r##"paths:
      /fines:
        get:
          operationId: listFines
          responses:
            "200":
              description: Fines.
              content:
                application/json:
                  schema:
                    type: object
                    properties: {data: {type: array, items: {$ref: "#/components/schemas/Record"}}}"##;
    let mut server = project
        .file("fines/spec.yaml", &FINES.replace("paths:", listing))
        .serve();
    server.other.script([
        Reply::json(json!({"data": [{"shelf": "a"}]}))
            .header("Link", "</fines?page=2>; rel=\"next\""),
        Reply::json(json!({"data": [{"shelf": "b"}]})),
    ]);
    let mut lines = server.call("all", json!({})).lines();
    lines.sort();
    assert_eq!(lines, ["GET /records/a", "GET /records/b"]);
}

#[test]
fn a_rule_of_a_task_may_name_another_apis_schema() {
    let mut server = task("x", "result: {withhold: [Sum.cents]}").serve();
    server.other.script([json!({"sum": {"cents": 5}})]);
    assert_eq!(server.call("both", json!({})).withheld(), ["sum.cents"]);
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
