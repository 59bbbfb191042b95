//! Tasks whose steps call more than one API.

use std::fs;

use openapi2mcp_tests::{Project, Reply, json};

use super::{FINES, OURS, THEIRS, project, record, task};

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
