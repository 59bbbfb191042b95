//! `--destructive`, on every way to a tool.

use openapi2mcp_tests::{Call, Era, Project, Server, Value, assert_has, assert_lacks, json, run};

const SEARCH: [&str; 2] = ["--listing", "search"];

fn library(mode: &str) -> Project {
    let spec = "
        GET /books as listBooks:
        POST /books as addBook:
        POST /loans as lend:
        DELETE /books/{isbn} as delete_2:
        DELETE /maps/{id} as shred:
        PUT /members/{id} as saveMember:
          body:
            password!: string
            note: string
            door!: {knock!: {type: string, format: password}}
            last: string";
    let curation = r#"
        include: all
        tools:
          lend: {operation: lend, confirm: Lend?}
          save_member: {operation: saveMember, allow_credentials: A test.}
          shred: {operation: shred, confirm: Shred?}
          purge:
            description: Purge.
            steps:
              - {id: all, operation: listBooks}
              - {id: gone, operation: delete_2, arguments: {isbn: "1"}}"#;
    Project::new(spec)
        .curation(curation)
        .env("LIBRARY_MCP_DESTRUCTIVE", mode)
}

/// A listed name, its alias and a task.
fn deletions() -> [Value; 3] {
    [
        json!({"name": "delete_books_by_isbn", "arguments": {"isbn": "1"}}),
        json!({"name": "delete_2", "arguments": {"isbn": "1"}}),
        json!({"name": "purge", "arguments": {}}),
    ]
}

fn through(runner: &str, call: &Value) -> Value {
    json!({"name": runner, "arguments": call})
}

fn is_destructive(server: &mut Server, tool: &str) -> bool {
    server.tool(tool)["annotations"]["destructiveHint"] == true
}

/// The question that a call raises, and what follows the answer.
fn answer(project: &Project, era: Era, mut params: Value, action: &str) -> (String, Call) {
    let mut server = project.serve_to(era, json!({"elicitation": {"form": {}}}));
    let answer = json!({"action": action, "content": {"confirm": true}});
    let mut id = server.client.begin("tools/call", params.clone());
    let mut question = server.client.receive(|message| message.get("id").is_some());
    assert!(server.api.take_requests().is_empty());
    if era == Era::Modern {
        params["inputResponses"] = json!({"confirm": answer});
        params["requestState"] = question["result"]["requestState"].take();
        question = question["result"]["inputRequests"]["confirm"].take();
        id = server.client.begin("tools/call", params);
    } else {
        server
            .client
            .send(json!({"id": question["id"], "result": answer}));
    }
    let message = question["params"]["message"].as_str().unwrap();
    (message.to_owned(), server.finish(id))
}

#[test]
fn by_default_one_tool_runs_every_write() {
    let mut server = library("allow").flags(&SEARCH).serve();
    assert!(is_destructive(&mut server, "call_write_tool"));
    assert_lacks(
        &json!(server.client.tools()).to_string(),
        &["call_destructive_tool"],
    );
    let [call, ..] = deletions();
    assert!(
        server
            .call("call_destructive_tool", call.clone())
            .sent
            .is_empty()
    );
    assert_eq!(
        server.call("call_write_tool", call).lines(),
        ["DELETE /books/1"]
    );
}

#[test]
fn a_separate_deletion_is_no_mere_write() {
    let mut server = library("separate").flags(&SEARCH).serve();
    assert!(!is_destructive(&mut server, "call_write_tool"));
    assert!(is_destructive(&mut server, "call_destructive_tool"));
    for call in deletions() {
        for runner in ["call_read_tool", "call_write_tool"] {
            server
                .call(runner, call.clone())
                .assert_refused(&["call_destructive_tool"]);
        }
        let lines = server.call("call_destructive_tool", call).lines();
        assert_eq!(lines.last().unwrap(), "DELETE /books/1");
    }
    let added = server.call("call_write_tool", json!({"name": "add_book"}));
    assert_eq!(added.lines(), ["POST /books"]);
    let found = server
        .call("search_tools", json!({"query": "purge"}))
        .data();
    assert_eq!(found["tools"][0]["destructive"], true);
}

#[test]
fn an_apis_own_tool_keeps_the_name() {
    let mut server = Project::new("POST /a as callDestructiveTool:\nDELETE /b as wipe:")
        .flags(&["--listing", "search", "--destructive", "separate"])
        .serve();
    let wipe = json!({"name": "wipe"});
    assert_eq!(
        server.call("call_destructive_tool", json!({})).lines(),
        ["POST /a"]
    );
    server
        .call("call_write_tool", wipe.clone())
        .assert_refused(&["call_destructive_tool_2"]);
    assert_eq!(
        server.call("call_destructive_tool_2", wipe).lines(),
        ["DELETE /b"]
    );
}

#[test]
fn what_is_off_cannot_be_reached() {
    let project = library("off").flags(&SEARCH);
    let mut server = project.serve();
    assert!(!is_destructive(&mut server, "call_write_tool"));
    for call in deletions() {
        server
            .request("tools/call", call.clone())
            .assert_rpc_error(-32602);
        server
            .call("call_write_tool", call.clone())
            .assert_refused(&["no tool"]);
        let (name, arguments) = (
            call["name"].as_str().unwrap(),
            call["arguments"].to_string(),
        );
        run(project
            .serve_command()
            .args(["call", name, &arguments, "--yes"]))
        .assert_refused(&["no tool"]);
    }
    let found = server.call("search_tools", json!({"query": "delete books"}));
    assert_lacks(&found.text(), &["delete_books", "purge"]);
    assert!(project.api.take_requests().is_empty());
    Project::new("DELETE /b as wipe:")
        .flags(&["--destructive", "off"])
        .assert_refused(&["--destructive off leaves no tool"]);
}

#[test]
fn the_person_is_asked_on_every_way() {
    let project = library("confirm").flags(&SEARCH);
    for call in deletions() {
        for era in Era::BOTH {
            for params in [call.clone(), through("call_write_tool", &call)] {
                let (_, declined) = answer(&project, era, params.clone(), "decline");
                declined.assert_refused(&["declined"]);
                let (_, accepted) = answer(&project, era, params, "accept");
                assert_eq!(accepted.lines().last().unwrap(), "DELETE /books/1");
            }
        }
    }
    let command = ["call", "delete_2", r#"{"isbn": "1"}"#];
    run(project.serve_command().args(command)).assert_code(1);
    assert!(project.api.take_requests().is_empty());
    run(project.serve_command().args(command).arg("--yes")).assert_code(0);
    assert_eq!(project.api.take_requests().len(), 1);
    assert_eq!(
        project.serve().call("add_book", json!({})).lines(),
        ["POST /books"]
    );
}

#[test]
fn the_question_shows_the_call_and_no_secret() {
    let project = library("confirm");
    let arguments = json!({
        "id": "7", "password": "correct-horse", "note": "long ".repeat(900),
        "door": {"knock": "three-times"}, "last": "a\nb",
    });
    let params = json!({"name": "save_member", "arguments": arguments});
    let (question, call) = answer(&project, Era::Modern, params, "accept");
    assert_has(
        &question,
        &["save_member", r#""id":"7""#, r#""last":"a\nb""#, "password"],
    );
    assert_lacks(&question, &["correct-horse", "three-times"]);
    assert!(question.len() < 600, "{question}");
    assert_eq!(call.request().json()["door"], arguments["door"]);

    let params = json!({"name": "shred", "arguments": {"id": "7"}});
    let (question, call) = answer(&project, Era::Legacy, params, "accept");
    assert_eq!(
        (&*question, &*call.request().line()),
        ("Shred?", "DELETE /maps/7")
    );
}

#[test]
fn a_client_that_cannot_ask_is_told_the_remedy() {
    for era in Era::BOTH {
        let mut server = library("confirm").serve_to(era, json!({}));
        let call = server.call("purge", json!({}));
        assert!(call.sent.is_empty());
        assert_has(
            &call.response.to_string(),
            &["--confirm host", "--sessions"],
        );
    }
}

#[test]
fn a_hosts_approval_of_a_write_stands_for_no_question() {
    for mode in ["allow", "separate", "confirm", "off"] {
        let mut server = library(mode)
            .flags(&SEARCH)
            .flags(&["--confirm", "host"])
            .serve();
        let lend = json!({"name": "lend"});
        server
            .call("call_write_tool", lend.clone())
            .assert_refused(&["call_destructive_tool"]);
        assert_eq!(
            server.call("call_destructive_tool", lend).lines(),
            ["POST /loans"]
        );
        let shred = json!({"name": "shred", "arguments": {"id": "7"}});
        for call in [shred, json!({"name": "purge"})] {
            assert!(server.call("call_write_tool", call.clone()).sent.is_empty());
            let sent = server.call("call_destructive_tool", call).sent;
            assert_eq!(sent.is_empty(), mode == "off");
        }
    }
}
