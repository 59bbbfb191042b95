//! `confirm` in both eras: nothing is sent until the person has agreed to this very call.

use openapi2mcp_tests::{Call, Era, Project, Server, Value, assert_has, json};

fn library() -> Project {
    Project::new("DELETE /books/{isbn} as discard:\nDELETE /maps/{isbn} as shred:")
        .env("LIBRARY_TOKEN", "HUSH-library-token")
        .curation(
            r#"
        tools:
          discard: {operation: discard, confirm: "Discard {{ input.isbn }}?"}
          shred: {operation: shred, confirm: "Discard {{ input.isbn }}?"}"#,
        )
}

fn asking(project: &Project, era: Era) -> Server {
    project.serve_to(era, json!({"elicitation": {"form": {}}}))
}

fn discard(isbn: &str) -> Value {
    json!({"name": "discard", "arguments": {"isbn": isbn}})
}

/// What a host sends when the person takes `action`, with every box of the form ticked.
fn answer(question: &Value, action: &str) -> Value {
    assert_eq!(question["method"], "elicitation/create");
    assert_has(
        question["params"]["message"].as_str().unwrap(),
        &["Discard 978?"],
    );
    let boxes = question["params"]["requestedSchema"]["properties"]
        .as_object()
        .unwrap();
    match action {
        "accept" => {
            json!({"action": action, "content": boxes.keys().map(|name| (name, true)).collect::<Value>()})
        }
        _ => json!({"action": action}),
    }
}

/// Makes a first modern call, and gives the params of the second one, which carries the answer.
fn answered(server: &mut Server, mut params: Value, action: &str) -> Value {
    let first = server.request("tools/call", params.clone());
    let result = &first.response["result"];
    assert_eq!(result["resultType"], "input_required", "{}", first.response);
    assert!(first.sent.is_empty());
    let questions = result["inputRequests"].as_object().unwrap();
    params["inputResponses"] = questions
        .iter()
        .map(|(key, question)| (key, answer(question, action)))
        .collect();
    params["requestState"] = result["requestState"].clone();
    params
}

fn call_and_answer(project: &Project, era: Era, params: Value, action: &str) -> Call {
    let mut server = asking(project, era);
    if era == Era::Modern {
        let second = answered(&mut server, params, action);
        return server.request("tools/call", second);
    }
    let id = server.client.begin("tools/call", params);
    let question = server.client.receive(|_| true);
    assert!(server.api.take_requests().is_empty());
    server
        .client
        .send(json!({"id": question["id"], "result": answer(&question, action)}));
    server.finish(id)
}

#[test]
fn an_accepted_call_is_sent_once() {
    for era in Era::BOTH {
        assert_eq!(
            call_and_answer(&library(), era, discard("978"), "accept")
                .request()
                .line(),
            "DELETE /books/978"
        );
    }
}

#[test]
fn a_declined_or_dismissed_call_sends_nothing() {
    for era in Era::BOTH {
        for action in ["decline", "cancel"] {
            call_and_answer(&library(), era, discard("978"), action)
                .assert_refused(&["declined", "or by their host"]);
        }
    }
}

#[test]
fn search_mode_asks_too() {
    let project = library().flags(&["--listing", "search"]);
    let params = json!({"name": "call_write_tool", "arguments": discard("978")});
    for era in Era::BOTH {
        call_and_answer(&project, era, params.clone(), "decline").assert_refused(&[]);
        assert_eq!(
            call_and_answer(&project, era, params.clone(), "accept")
                .request()
                .target,
            "/books/978"
        );
    }
}

#[test]
fn a_client_that_cannot_ask_is_refused() {
    library()
        .serve()
        .request("tools/call", discard("978"))
        .assert_refused(&["confirm"]);
    library()
        .serve_to(Era::Modern, json!({}))
        .request("tools/call", discard("978"))
        .assert_rpc_error(-32021);
}

#[test]
fn a_client_that_fails_to_ask_is_refused() {
    let mut server = asking(&library(), Era::Legacy);
    let id = server.client.begin("tools/call", discard("978"));
    let question = server.client.receive(|_| true);
    server
        .client
        .send(json!({"id": question["id"], "error": {"code": -32603, "message": "No screen."}}));
    server.finish(id).assert_refused(&[]);
}

#[test]
fn an_older_clients_malformed_answer_is_no_refusal() {
    call_and_answer(&library(), Era::Legacy, discard("978"), "perhaps")
        .assert_refused(&["neither a yes nor a no"]);
}

#[test]
fn wrong_arguments_are_refused_before_anyone_is_asked() {
    for era in Era::BOTH {
        asking(&library(), era)
            .call("discard", json!({}))
            .assert_refused(&["isbn"]);
    }
}

#[test]
fn an_answer_counts_only_for_the_call_that_was_shown() {
    let mut server = asking(&library(), Era::Modern);
    let accepted = answered(&mut server, discard("978"), "accept");
    for (key, value) in [
        ("arguments", json!({"isbn": "979"})),
        ("name", json!("shred")),
        ("requestState", json!("made up")),
        ("requestState", Value::Null),
        ("inputResponses", json!({})),
    ] {
        let mut replayed = accepted.clone();
        replayed[key] = value;
        let call = server.request("tools/call", replayed);
        assert!(
            call.sent.is_empty(),
            "another {key} sent {:?}",
            call.lines()
        );
    }
    assert_eq!(
        server.request("tools/call", accepted).request().target,
        "/books/978"
    );
}

#[test]
fn of_racing_uses_one_is_sent() {
    let mut server = asking(&library(), Era::Modern);
    let accepted = answered(&mut server, discard("978"), "accept");
    let ids = [(); 8].map(|()| server.client.begin("tools/call", accepted.clone()));
    let sent = ids.map(|id| server.finish(id).sent.len());
    assert_eq!(sent.iter().sum::<usize>(), 1);
    let again = server.request("tools/call", accepted);
    again.assert_refused(&["used already"]);
}

#[test]
fn an_answer_may_arrive_at_another_replica_and_works_once_there() {
    let project = library();
    let accepted = answered(&mut asking(&project, Era::Modern), discard("978"), "accept");
    let mut other = asking(&project, Era::Modern);
    let first = other.request("tools/call", accepted.clone());
    assert_eq!(first.request().target, "/books/978");
    let again = other.request("tools/call", accepted);
    again.assert_refused(&["used already"]);
}

#[test]
fn no_yes_can_follow_a_no() {
    let mut server = asking(&library(), Era::Modern);
    let mut params = answered(&mut server, discard("978"), "decline");
    let declined = server.request("tools/call", params.clone());
    declined.assert_refused(&["declined"]);
    params["inputResponses"]["confirm"]["action"] = "accept".into();
    let accepted = server.request("tools/call", params);
    accepted.assert_refused(&["used already"]);
}

#[test]
fn the_answer_to_a_step_works_once() {
    let project = Project::new("DELETE /books/{isbn} as remove:").curation(
        r#"
        tools:
          discard:
            description: Discard a book.
            input: {isbn: {type: string}}
            steps:
              - {id: gone, operation: remove, arguments: {isbn: "{{ input.isbn }}"}, confirm: "Discard {{ input.isbn }}?"}"#,
    );
    let mut server = asking(&project, Era::Modern);
    let accepted = answered(&mut server, discard("978"), "accept");
    server.request("tools/call", accepted.clone()).request();
    let again = server.request("tools/call", accepted);
    again.assert_refused(&["used already"]);
}

#[test]
fn only_a_true_or_absent_field_agrees() {
    let mut server = asking(&library(), Era::Modern);
    for (content, word) in [
        (json!({"confirm": false}), "declined"),
        (json!({"confirm": "yes"}), "neither"),
    ] {
        let mut params = answered(&mut server, discard("978"), "accept");
        params["inputResponses"]["confirm"]["content"] = content;
        server.request("tools/call", params).assert_refused(&[word]);
    }
    let mut params = answered(&mut server, discard("978"), "accept");
    params["inputResponses"]["confirm"]["content"] = json!({});
    assert_eq!(
        server.request("tools/call", params).lines(),
        ["DELETE /books/978"]
    );
    let first = server.request("tools/call", discard("978")).response;
    let form = &first["result"]["inputRequests"]["confirm"]["params"]["requestedSchema"];
    assert_eq!(form["required"], json!(["confirm"]));
}

#[test]
fn the_host_may_be_trusted_to_ask() {
    let project = Project::new("POST /loans as lend:")
        .curation("tools: {lend: {operation: lend, confirm: Lend?}}");
    project
        .serve()
        .call("lend", json!({}))
        .assert_refused(&["--confirm host"]);
    let mut server = project.flags(&["--confirm", "host"]).serve();
    assert_eq!(server.tool("lend")["annotations"]["destructiveHint"], true);
    assert_eq!(server.call("lend", json!({})).lines(), ["POST /loans"]);
}
