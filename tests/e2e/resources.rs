//! Resources, prompts and the completion of their arguments.

use openapi2mcp_tests::{Era, Project, Reply, Value, assert_has, json};

const LIBRARY: &str = "
    GET /shelves/{genre} as getShelf: {path: {genre: {type: string, enum: [poetry, politics, travel]}}}
    GET /members/{id} as getMember:
    DELETE /members/{id} as expel:";

const CURATION: &str = r#"
    include: all
    resources:
      - {uri: "library://shelves/{genre}", tool: get_shelf}
      - {uri: "library://members/{id}", tool: get_member}
      - {uri: "library://rules", file: texts/rules.md}
    prompts:
      recommend:
        description: Recommend a book.
        arguments: {member: Who it is for.}
        text: "Find a book for member {{ member }}.""#;

fn curated(curation: &str) -> Project {
    Project::new(LIBRARY)
        .file("texts/rules.md", "No {{ food }} inside.")
        .curation(curation)
}

fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a Value> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|entry| &entry[key])
        .collect()
}

#[test]
fn resources_and_prompts_are_declared_and_listed() {
    for era in Era::BOTH {
        let client = &mut curated(CURATION).serve_to(era, json!({})).client;
        for capability in ["resources", "prompts", "completions"] {
            assert!(
                client.greeting["capabilities"][capability].is_object(),
                "{}",
                client.greeting
            );
        }
        assert_eq!(
            each(
                &client.result("resources/list", json!({}))["resources"],
                "uri"
            ),
            ["library://rules"]
        );
        let templates = client.result("resources/templates/list", json!({}));
        assert_eq!(
            each(&templates["resourceTemplates"], "uriTemplate"),
            ["library://shelves/{genre}", "library://members/{id}"]
        );
        let prompt = client.result("prompts/list", json!({}))["prompts"][0].take();
        assert_has(
            &prompt.to_string(),
            &["recommend", "Recommend a book.", "member", "Who it is for."],
        );
    }
}

#[test]
fn a_resource_is_read_through_its_tool_or_from_its_file() {
    for era in Era::BOTH {
        let mut server = curated(CURATION).serve_to(era, json!({}));
        server.reply(json!({"name": "Reader", "password": "HUSH"}));
        let read = server.request("resources/read", json!({"uri": "library://members/no%207"}));
        assert_eq!(read.lines(), ["GET /members/no%207"]);
        assert_has(
            read.response["result"]["contents"][0]["text"]
                .as_str()
                .unwrap(),
            &["Reader"],
        );
        let rules = server
            .client
            .result("resources/read", json!({"uri": "library://rules"}));
        assert_eq!(rules["contents"][0]["text"], "No {{ food }} inside.\n");
    }
}

#[test]
fn a_resource_keeps_the_guards_of_its_tool() {
    let mut server = curated(CURATION).serve();
    for uri in [
        "library://shelves/cooking",
        "library://members/..",
        "library://members/%2E%2E",
        "library://texts/rules.md",
        "file:///spec.json",
    ] {
        let read = server.request("resources/read", json!({"uri": uri}));
        assert!(
            read.response["error"].is_object() && read.sent.is_empty(),
            "{uri}: {read:?}"
        );
    }
    server.reply(Reply::json(json!({"why": "moved away", "password": "HUSH"})).status(404));
    let read = server.request("resources/read", json!({"uri": "library://members/7"}));
    assert_has(&read.response["error"].to_string(), &["404"]);
}

#[test]
fn a_prompt_is_filled_with_its_arguments_as_data() {
    for era in Era::BOTH {
        let mut server = curated(CURATION).serve_to(era, json!({}));
        let prompt = server.client.result(
            "prompts/get",
            json!({"name": "recommend", "arguments": {"member": "<{{ 6 * 7 }}>"}}),
        );
        assert_eq!(
            prompt["messages"][0]["content"]["text"],
            "Find a book for member <{{ 6 * 7 }}>."
        );
        server
            .request("prompts/get", json!({"name": "recommend"}))
            .assert_rpc_error(-32602);
        server
            .request("prompts/get", json!({"name": "summarise"}))
            .assert_rpc_error(-32602);
    }
}

#[test]
fn an_enum_argument_is_completed() {
    let mut server = curated(CURATION).serve();
    let mut complete = |uri: &str, name: &str, value: &str| {
        let params = json!({"ref": {"type": "ref/resource", "uri": uri}, "argument": {"name": name, "value": value}});
        server.client.result("completion/complete", params)["completion"]["values"].take()
    };
    assert_eq!(
        complete("library://shelves/{genre}", "genre", "po"),
        json!(["poetry", "politics"])
    );
    assert_eq!(complete("library://members/{id}", "id", ""), json!([]));
}

#[test]
fn a_wrong_resource_or_prompt_is_refused_at_its_line() {
    let cases: [(&str, &str, &[&str]); 5] = [
        ("tool: get_shelf", "tool: get_shelv", &[":4:", "get_shelf"]),
        ("tool: get_member", "tool: expel", &[":5:", "read-only"]),
        ("members/{id}", "members/{number}", &[":5:", "number"]),
        ("texts/rules.md", "texts/absent.md", &[":6:", "absent.md"]),
        ("{{ member }}", "{{ membr }}", &[":11:", "membr", "member"]),
    ];
    for (right, wrong, words) in cases {
        curated(&CURATION.replace(right, wrong)).assert_refused(words);
    }
}

#[test]
fn a_prompt_argument_that_is_left_blank_is_not_given() {
    let prompts = "prompts: {ask: {arguments: {tone: {enum: [dry], optional: true}}, \
                   text: \"Be {{ tone | default('kind') }}.\"}}";
    let mut server = curated(prompts).serve();
    let params = json!({"name": "ask", "arguments": {"tone": ""}});
    assert_has(
        &server.client.result("prompts/get", params).to_string(),
        &["Be kind."],
    );
}

#[test]
fn a_uri_with_a_wrong_value_is_the_clients_mistake() {
    curated(CURATION)
        .serve()
        .request("resources/read", json!({"uri": "library://shelves/maps"}))
        .assert_rpc_error(-32602);
}
