//! Replies in an envelope that the spec leaves out.

use openapi2mcp_tests::{Project, Reply, assert_has, assert_lacks, json};

const SPEC: &str = "
    GET /members/{id} as getMember: {reply: Member}
    GET /members as listMembers: {query: {page: integer}, reply: [Member]}
    GET /wrapped as getWrapped: {reply: {data: Member}}
    schemas:
      Member: {id: string, motto: {type: string, x-sensitive: true}, home: {city: string, street: string}}";

const CURATION: &str = "
    envelope: data
    error_when: reply.code == 7
    tools:
      member: {operation: getMember, result: {withhold: [home.street]}}
      members: {operation: listMembers, paginate: {by: page, argument: page}, result: {select: [id]}}
      wrapped: {operation: getWrapped, result: {withhold: [data.home.street]}}
      city:
        description: Say where a member lives.
        steps: [{id: found, operation: getMember, arguments: {id: m1}}]
        output: {city: '{{ found.home.city }}'}";

fn member() -> serde_json::Value {
    json!({"id": "m1", "motto": "HUSH one", "home": {"city": "Oslo", "street": "HUSH two"}})
}

#[test]
fn rules_pages_and_steps_start_inside() {
    let mut server = Project::new(SPEC).curation(CURATION).serve();
    let shown = json!({"id": "m1", "home": {"city": "Oslo"}});
    server.reply(json!({"request_id": "r", "data": member()}));
    let call = server.call("member", json!({"id": "m1"}));
    assert_eq!(call.data(), shown);
    assert_eq!(call.withheld(), ["home.street", "motto"]);
    assert_eq!(
        server.call("city", json!({})).data(),
        json!({"city": "Oslo"})
    );
    // Here the spec declares the envelope as well.
    assert_eq!(server.call("wrapped", json!({})).data(), shown);

    server.replies([json!({"data": [member()]}), json!({"data": null})]);
    let call = server.call("members", json!({}));
    assert_eq!(call.data(), json!({"items": [{"id": "m1"}]}));

    let lines = format!("{0}\n{0}\n", json!({"data": member()}));
    server.reply(Reply::new("application/x-ndjson", lines));
    let call = server.call("member", json!({"id": "m1"}));
    assert_eq!(call.data(), json!({"result": [shown, shown]}));
}

#[test]
fn what_is_not_opened_is_whole_and_filtered() {
    let mut server = Project::new(SPEC).curation(CURATION).serve();
    let xml = "<r><why>Oslo</why><data><motto>HUSH one</motto><home><street>HUSH two</street></home></data></r>";
    for reply in [
        Reply::json(member()),
        Reply::json(json!({"why": "Oslo", "data": null})),
        Reply::json(json!([{"data": member()}])),
        Reply::json(json!({"code": 7, "data": member()})),
        Reply::json(json!({"data": member()})).status(409),
        Reply::json(member()).status(409),
        Reply::new("application/xml", xml),
        Reply::new(
            "application/yaml",
            "why: Oslo\ndata:\n  motto: HUSH one\n  home:\n    street: HUSH two\n",
        ),
    ] {
        let text = server
            .reply(reply)
            .call("member", json!({"id": "m1"}))
            .text();
        assert_has(&text, &["Oslo"]);
        assert_lacks(&text, &["HUSH"]);
    }
    server.reply(json!({"code": 7, "msg": "Locked.", "data": {}}));
    server
        .call("member", json!({"id": "m1"}))
        .assert_fails(&["Locked."]);
}

#[test]
fn a_tool_has_the_last_word() {
    let project = Project::new(SPEC).curation(
        "
        envelope: data
        tools:
          deep: {operation: getMember, envelope: response.body}
          bare: {operation: getWrapped, envelope: false}",
    );
    let report = project.inspect();
    assert_eq!(report["tools"][0]["envelope"], "response.body");
    assert_eq!(report["tools"][1].get("envelope"), None);
    let mut server = project.serve();
    let reply = json!({"data": {"id": "a"}, "response": {"body": {"id": "b"}}});
    server.reply(reply.clone());
    assert_eq!(
        server.call("deep", json!({"id": "b"})).data(),
        json!({"id": "b"})
    );
    assert_eq!(server.call("bare", json!({})).data(), reply);
}
