//! What a curation fixes or narrows holds for every way of spelling a value, and every path to it.

use openapi2mcp_tests::{Project, Reply, json};

const LIBRARY: &str = "
    GET /books as listBooks:
      query:
        count: {oneOf: [{type: integer}, {type: string}]}
        shelf: {type: string, nullable: true}
        genres: [string]
    POST /parcels as send:
      body:
        note: string
        address: {street!: string, speed: string}
        wrapping: {colour: string}
        labels: {type: object, additionalProperties: true, properties: {branch: {type: integer}}}
    GET /members/{name} as getMember:
    GET /members/purge as purge:
    GET /members/export as export: {query: {branch: string}}";

fn with_arguments(operation: &str, arguments: &str) -> Project {
    Project::new(LIBRARY).curation(&format!(
        "tools: {{tool: {{operation: {operation}, arguments: {{{arguments}}}}}}}"
    ))
}

#[test]
fn a_bound_holds_for_a_number_written_as_text() {
    let mut server = with_arguments("listBooks", "count: {maximum: 5}").serve();
    for count in [json!(9), json!("9"), json!("all")] {
        server
            .call("tool", json!({"count": count}))
            .assert_refused(&["count"]);
    }
    assert_eq!(
        server.call("tool", json!({"count": "5"})).lines(),
        ["GET /books?count=5"]
    );
}

#[test]
fn a_type_and_the_items_of_a_list_can_be_narrowed() {
    let rules = "count: {type: integer}, genres: {items: {maxLength: 3}}";
    let mut server = with_arguments("listBooks", rules).serve();
    let call = server.call("tool", json!({"count": "all", "genres": ["poetry"]}));
    call.assert_refused(&["count", "genres[0]"]);
    with_arguments("listBooks", "shelf: {type: boolean}").assert_refused(&["type boolean"]);
}

#[test]
fn a_null_sheds_neither_a_default_nor_a_requirement() {
    let mut server = with_arguments("listBooks", "shelf: {default: new}").serve();
    assert_eq!(
        server.call("tool", json!({"shelf": null})).lines(),
        ["GET /books?shelf=new"]
    );
    let mut server = with_arguments("listBooks", "shelf: {required: true}").serve();
    server
        .call("tool", json!({"shelf": null}))
        .assert_refused(&["shelf", "required"]);
}

#[test]
fn a_required_member_makes_an_optional_body_required() {
    let schema = json!({"properties": {"note": {"type": "string"}}});
    let body = json!({"content": {"application/json": {"schema": schema}}});
    let mut server = Project::new(&format!("POST /parcels as send: {{requestBody: {body}}}"))
        .curation("tools: {tool: {operation: send, arguments: {note: {required: true}}}}")
        .serve();
    assert_eq!(server.arguments("tool"), ["note!"]);
    server.call("tool", json!({})).assert_refused(&["note"]);
}

#[test]
fn a_path_that_would_pin_the_wrong_thing_is_an_error() {
    with_arguments("send", "labels.brnach: {value: 1}").assert_refused(&["brnach", "`branch`"]);
    with_arguments("send", "note.text: {value: a}").assert_refused(&["string", "`text`"]);
    let mut server = with_arguments("send", "labels.origin: {value: desk}").serve();
    let sent = server.call("tool", json!({})).request().json();
    assert_eq!(sent, json!({"labels": {"origin": "desk"}}));
}

#[test]
fn a_variable_inside_an_argument_takes_its_type() {
    let project = with_arguments("send", "labels.branch: {env: BRANCH}");
    let mut server = project.clone().env("BRANCH", "42").serve();
    let sent = server.call("tool", json!({})).request().json();
    assert_eq!(sent, json!({"labels": {"branch": 42}}));
    let mut server = project.env("BRANCH", "north").serve();
    server.call("tool", json!({})).assert_refused(&["BRANCH"]);
}

#[test]
fn a_default_makes_no_object_that_would_be_incomplete() {
    let rules = "address.speed: {default: slow}, wrapping.colour: {default: brown}";
    let mut server = with_arguments("send", rules).serve();
    let sent = server.call("tool", json!({})).request().json();
    assert_eq!(sent, json!({"wrapping": {"colour": "brown"}}));
    let call = server.call("tool", json!({"address": {"street": "Quay"}}));
    assert_eq!(
        call.request().json()["address"],
        json!({"street": "Quay", "speed": "slow"})
    );
}

#[test]
fn a_path_value_reaches_no_tool_that_is_guarded_more() {
    let curation = "
        include: all
        tools:
          purge: {operation: purge, destructive: true}
          export: {operation: export, arguments: {branch: {required: true, enum: [north]}}}";
    let mut server = Project::new(LIBRARY).curation(curation).serve();
    for name in ["purge", "export"] {
        server
            .call("get_member", json!({"name": name}))
            .assert_refused(&["another operation"]);
    }
}

#[test]
fn an_excluded_route_is_guarded_wherever_its_fixed_text_stands() {
    let mut server = Project::new(
        "
        GET /{branch}/{name} as read:
        GET /{branch}/{name}.csv as dump:
        GET /staff/{name} as staff:
        GET /{branch}/ledger as ledger:",
    )
    .curation("tools: {read: {operation: read}}")
    .serve();
    let mut read = |branch, name| server.call("read", json!({"branch": branch, "name": name}));
    for (branch, name) in [("north", "all.csv"), ("Staff", "ann"), ("north", "ledger")] {
        read(branch, name).assert_refused(&["another operation"]);
    }
    assert_eq!(read("ledger", "staff").request().target, "/ledger/staff");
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
