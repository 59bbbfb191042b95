//! Keys beside the declared ones, and the rules that `loose` leaves to the API.

use openapi2mcp_tests::{Project, json};

#[test]
fn a_body_takes_the_other_keys_that_its_schema_allows() {
    let mut server = Project::new(
        "
        POST /members as add:
          query: {branch_id: string}
          body:
            type: object
            properties: {email: string, role: string, id: {type: string, readOnly: true}}
            additionalProperties: {type: string, maxLength: 4}
        POST /loans as lend: {body: {isbn: string}}",
    )
    .curation(
        "
        include: all
        tools:
          add: {operation: add, arguments: {branch_id: {value: b1}, role: {hide: true}, source: {value: mcp}}}",
    )
    .serve();
    assert_eq!(
        server.tool("add")["inputSchema"]["additionalProperties"],
        json!({"type": "string"})
    );
    let call = server.call(
        "add",
        json!({"email": "a", "plan": "gold", "seats": 2, "none": null}),
    );
    assert_eq!(
        call.request().json(),
        json!({"email": "a", "source": "mcp", "plan": "gold", "seats": "2"})
    );
    server
        .call("add", json!({"plan": "silver"}))
        .assert_refused(&["`plan`", "4"]);
    server
        .call("add", json!({"emial": "a"}))
        .assert_refused(&["`email`"]);
    for name in [
        "role",
        "Role",
        "role[0]",
        "branchId",
        "branch.id",
        "source",
        "ID",
        "_method",
        "_next",
        "",
    ] {
        server.call("add", json!({name: "x"})).assert_refused(&[]);
    }
    server
        .call("lend", json!({"plan": "gold"}))
        .assert_refused(&["no argument `plan`"]);
}

const SPEC: &str = "
    POST /loans as lend:
      body: {state!: {enum: [open]}, weeks!: {type: integer, maximum: 4}, desk: integer, code: string, member: Member}
    GET /loans as list: {query: {order: {enum: [asc]}, limit: {type: integer, maximum: 5}, desk: integer}}
    schemas:
      Member:
        type: object
        additionalProperties: false
        properties: {name: {type: string, maxLength: 1}, branch: integer, password: string, sponsor: Member}";

#[test]
fn a_loose_argument_loses_the_specs_rules_and_no_others() {
    let project = Project::new(SPEC).curation(
        "
        tools:
          lend:
            operation: lend
            arguments:
              weeks: {loose: true, maximum: 9, required: false}
              code: {loose: true, type: integer}
              member.name: {loose: true}
          strict: {operation: lend}",
    );
    assert_eq!(
        project.inspect()["tools"][0]["loose"],
        json!(["weeks", "code", "member.name"])
    );
    let mut server = project.serve();
    let good = json!({"state": "open", "weeks": 9, "code": 7, "member": {"name": "Ada"}});
    assert_eq!(server.call("lend", good.clone()).request().json(), good);
    server
        .call("strict", good)
        .assert_refused(&["weeks", "member.name"]);
    assert_eq!(
        server.call("lend", json!({})).request().json(),
        json!({"state": "open"})
    );
    for bad in [
        json!({"weeks": 10}),
        json!({"weeks": "many"}),
        json!({"member": {"age": 3}}),
        json!({"note": "x"}),
    ] {
        server.call("lend", bad).assert_refused(&[]);
    }
}

#[test]
fn a_loose_tool_keeps_its_pins_and_its_secrets_out() {
    let mut server = Project::new(SPEC)
        .curation(
            "
            tools:
              lend: {operation: lend, loose: true, arguments: {desk: {env: DESK}, member.branch: {env: DESK}}}
              list: {operation: list, loose: true, arguments: {desk: {env: DESK}, limit: {maximum: 50}}}
              newest:
                description: List the newest loans.
                loose: true
                steps: [{id: loans, operation: list, arguments: {order: desc, since: today}}]",
        )
        .env("DESK", "3")
        .serve();
    let sponsor = json!({"name": "Grace", "age": 80});
    let call = server.call(
        "lend",
        json!({"state": "late", "weeks": "many", "note": "x", "member": {"sponsor": sponsor}}),
    );
    assert_eq!(
        call.request().json(),
        json!({"state": "late", "weeks": "many", "desk": 3, "note": "x", "member": {"sponsor": sponsor, "branch": 3}})
    );
    for bad in [
        json!({"branch": 4}),
        json!({"sponsor": {"password": "x"}}),
        json!("text"),
    ] {
        server
            .call("lend", json!({"weeks": 1, "member": bad}))
            .assert_refused(&["member"]);
    }

    let call = server.call(
        "list",
        json!({"order": "desc", "limit": 50, "since": "a&b"}),
    );
    assert_eq!(
        call.request().target,
        "/loans?order=desc&limit=50&desk=3&since=a%26b"
    );
    for bad in [
        json!({"limit": 51}),
        json!({"Desk": 4}),
        json!({"more": {"desk": 4}}),
        json!({"order": {"desk": 4}}),
    ] {
        server.call("list", bad).assert_refused(&[]);
    }
    assert_eq!(
        server.call("newest", json!({})).request().target,
        "/loans?order=desc&since=today"
    );
}
