//! Sessions of the older protocol versions, at `/mcp` and at `/sse`.

use openapi2mcp_tests::{Era, Reply, Value, json};

use super::library;
use super::wire::{Answer, Outgoing, Served, eventually};

fn initialize(version: &str) -> Value {
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": version, "capabilities": {"elicitation": {}}, "clientInfo": client});
    json!({"id": 0, "method": "initialize", "params": params})
}

fn discard() -> Value {
    json!({"id": 1, "method": "tools/call", "params": {"name": "discard_book", "arguments": {"isbn": "1"}}})
}

fn accept(question: &Value) -> Value {
    let fields = question["params"]["requestedSchema"]["properties"]
        .as_object()
        .unwrap();
    let content: Value = fields.keys().map(|name| (name.clone(), true)).collect();
    json!({"id": question["id"], "result": {"action": "accept", "content": content}})
}

/// Opens a session, and gives what puts a request into it.
fn open(server: &Served, key: &str) -> impl Fn(Outgoing) -> Outgoing + use<> {
    let answer = server
        .post("/mcp", initialize(Era::Legacy.version()))
        .token(key)
        .send();
    let (id, key) = (answer.header("mcp-session-id").to_owned(), key.to_owned());
    let inside = move |request: Outgoing| request.header("Mcp-Session-Id", &id).token(&key);
    let initialized = server.post("/mcp", json!({"method": "notifications/initialized"}));
    assert_eq!(inside(initialized).send().status, 202);
    inside
}

#[test]
fn a_session_belongs_to_whoever_opened_it() {
    let library = library();
    let server = Served::start(&library.project, &["--sessions"]);
    let inside = open(&server, &library.north);
    let list = server.rpc(Era::Legacy, "tools/list", json!({}));
    let [stream, delete] = ["GET", "DELETE"].map(|method| server.request(method, "/mcp"));
    for request in [&list, &stream, &delete] {
        inside(request.clone())
            .token(&library.south)
            .send()
            .assert_refused(404, "no such session");
    }
    inside(list.clone()).send().result();
    assert_eq!(
        inside(stream).send().header("content-type"),
        "text/event-stream"
    );
    assert_eq!(inside(delete).send().status, 204);
    assert_eq!(inside(list).send().status, 404);
    server.get_book().token(&library.south).send().result();
}

#[test]
fn a_full_server_still_takes_an_answer_and_a_broken_stream_resumes() {
    let library = library();
    let server = Served::start(&library.project, &["--sessions", "--max-calls", "1"]);
    let inside = open(&server, &library.north);
    // The greeting holds the only slot until the server has dealt with it.
    let metrics = server.request("GET", "/metrics").token(&library.north);
    eventually(|| metrics.send().text().contains("mcp_calls_in_flight 0"));
    let mut call = inside(server.post("/mcp", discard())).send();
    let question = call.message();
    assert_eq!(question["method"], "elicitation/create");
    let resume = server
        .request("GET", "/mcp")
        .header("Last-Event-ID", &call.event_id);
    drop(call);
    server
        .get_book()
        .token(&library.south)
        .send()
        .assert_refused(503, "--max-calls");
    assert_eq!(
        inside(server.post("/mcp", accept(&question))).send().status,
        202
    );
    eventually(|| metrics.send().text().contains(r#"outcome="ok"} 1"#));
    inside(resume).send().result();
    assert_eq!(
        library.project.api.take_requests()[0].line(),
        "DELETE /books/1"
    );
}

#[test]
fn a_client_that_reads_only_json_has_a_session_and_is_not_asked() {
    let library = library();
    let server = Served::start(&library.project, &["--sessions"]);
    let inside = open(&server, &library.north);
    let request = server.post("/mcp", discard());
    let mut answer = inside(request.header("Accept", "application/json")).send();
    assert_eq!(answer.header("content-type"), "application/json");
    assert_eq!(answer.message()["result"]["isError"], true);
    assert!(library.project.api.take_requests().is_empty());
}

#[test]
fn sessions_are_capped_and_expire() {
    let library = library();
    let another = |server: &Served| {
        server
            .post("/mcp", initialize("2025-06-18"))
            .token(&library.south)
            .send()
    };
    let server = Served::start(
        &library.project,
        &["--sessions", "--legacy-sse", "--max-sessions", "1"],
    );
    let inside = open(&server, &library.north);
    assert_eq!(
        another(&server)
            .assert_refused(503, "--max-sessions")
            .header("retry-after"),
        "1"
    );
    server
        .request("GET", "/sse")
        .token(&library.south)
        .send()
        .assert_refused(503, "--max-sessions");
    inside(server.request("DELETE", "/mcp")).send();
    assert_eq!(another(&server).status, 200);

    let server = Served::start(
        &library.project,
        &[
            "--sessions",
            "--max-sessions",
            "1",
            "--session-timeout",
            "200ms",
        ],
    );
    assert_eq!(another(&server).status, 200);
    eventually(|| another(&server).status == 200);
}

fn open_sse(server: &Served, key: &str) -> (Answer, String) {
    let mut stream = server.request("GET", "/sse").token(key).send();
    let endpoint = stream.event();
    server
        .post(&endpoint, initialize("2024-11-05"))
        .token(key)
        .send();
    assert_eq!(stream.result()["protocolVersion"], "2024-11-05");
    server
        .post(&endpoint, json!({"method": "notifications/initialized"}))
        .token(key)
        .send();
    (stream, endpoint)
}

#[test]
fn the_sse_transport_has_the_same_guards() {
    let library = library();
    let server = Served::start(&library.project, &["--legacy-sse", "--timeout", "10m"]);
    assert_eq!(server.request("GET", "/sse").send().status, 401);
    let (mut stream, endpoint) = open_sse(&server, &library.north);
    let loans = server.post(
        &endpoint,
        json!({"id": 1, "method": "tools/call", "params": {"name": "list_loans"}}),
    );
    assert_eq!(loans.send().status, 401);
    assert_eq!(loans.clone().token(&library.south).send().status, 404);
    let loans = loans.token(&library.north);
    assert_eq!(loans.clone().body("[").send().status, 400);
    assert_eq!(
        loans
            .clone()
            .header("Content-Type", "text/plain")
            .send()
            .status,
        415
    );
    assert_eq!(loans.send().status, 202);
    stream.result();
    let api = &library.project.api;
    assert_eq!(api.take_requests()[0].target, "/loans?branch=north");

    api.script([Reply::silence()]);
    loans.send();
    api.wait_for_requests(1);
    drop(stream);
    api.wait_until_abandoned();
    assert_eq!(loans.send().status, 404);
}

#[cfg(unix)]
#[test]
fn open_streams_do_not_hold_up_a_shutdown() {
    let library = library();
    let mut server = Served::start(
        &library.project,
        &["--sessions", "--legacy-sse", "--shutdown-timeout", "10m"],
    );
    let _streams = (
        open_sse(&server, &library.north),
        open(&server, &library.north)(server.request("GET", "/mcp")).send(),
    );
    server.terminate();
    eventually(|| {
        server
            .child
            .try_wait()
            .unwrap()
            .is_some_and(|status| status.success())
    });
}

#[test]
fn deleting_a_session_passes_a_full_server_and_cancels_its_call() {
    let library = library();
    library.project.api.script([Reply::silence()]);
    let flags = [
        "--sessions",
        "--timeout",
        "1h",
        "--max-calls-per-caller",
        "3",
    ];
    let server = Served::start(&library.project, &flags);
    let inside = open(&server, &library.north);
    let _calls = [1, 2, 3].map(|id| {
        let params = json!({"name": "get_book", "arguments": {"isbn": "1"}});
        let call = json!({"id": id, "method": "tools/call", "params": params});
        let mut answer = None;
        // The greeting may hold its place a moment longer.
        eventually(|| {
            answer
                .insert(inside(server.post("/mcp", call.clone())).send())
                .status
                == 200
        });
        answer
    });
    library.project.api.wait_for_requests(3);
    assert_eq!(inside(server.request("DELETE", "/mcp")).send().status, 204);
    library.project.api.wait_until_abandoned();
}
