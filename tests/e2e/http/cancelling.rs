//! What ends a call that has no session, and what does not.

use std::sync::{Arc, Barrier};

use openapi2mcp_tests::{Era, Project, Reply, assert_has, json};

use super::wire::{Answer, Outgoing, Served, eventually};
use super::{SPEC, library, open_library};

fn legacy_call(server: &Served) -> Outgoing {
    let params = json!({"name": "get_book", "arguments": {"isbn": "1"}});
    server.rpc(Era::Legacy, "tools/call", params)
}

fn cancellation(server: &Served, id: u32) -> Outgoing {
    let message = json!({"method": "notifications/cancelled", "params": {"requestId": id}});
    server.post("/mcp", message)
}

fn gauge(request: &Outgoing, name: &str) -> usize {
    let metrics = request.send().text();
    let mut lines = metrics.lines();
    let value = lines.find_map(|line| line.strip_prefix(name)).unwrap();
    value.trim().parse().unwrap()
}

#[test]
fn a_modern_client_cancels_by_hanging_up() {
    let project = open_library();
    project.api.script([Reply::silence()]);
    let server = Served::start(&project, &["--timeout", "10m"]);
    let waiting = server.get_book().begin();
    project.api.wait_for_requests(1);
    drop(waiting);
    project.api.wait_until_abandoned();
}

#[test]
fn a_legacy_client_cancels_its_own_call_by_a_notification() {
    let library = library();
    let api = &library.project.api;
    api.script([Reply::silence()]);
    let server = Served::start(&library.project, &["--timeout", "10m"]);
    let norths = legacy_call(&server).token(&library.north).begin();
    let souths = legacy_call(&server).token(&library.south).begin();
    api.wait_for_requests(2);
    for (id, key) in [
        (7, &library.guest),
        (8, &library.south),
        (7, &library.north),
    ] {
        assert_eq!(cancellation(&server, id).token(key).send().status, 202);
    }
    assert_has(&Answer::read(norths).text(), &["cancelled"]);
    api.wait_until_abandoned();
    let metrics = server.request("GET", "/metrics").token(&library.north);
    eventually(|| gauge(&metrics, "mcp_calls_in_flight") == 1);
    drop(souths);
}

#[test]
fn an_id_that_two_calls_of_one_caller_have_cancels_neither() {
    let project = open_library();
    let both = Arc::new(Barrier::new(3));
    let held = Arc::clone(&both);
    project.api.handle(move |_| {
        held.wait();
        held.wait();
        json!({"title": "Maps"}).into()
    });
    let server = Served::start(&project, &[]);
    let calls = [legacy_call(&server).begin(), legacy_call(&server).begin()];
    both.wait();
    assert_eq!(cancellation(&server, 7).send().status, 202);
    both.wait();
    for call in calls {
        assert_eq!(
            Answer::read(call).result()["structuredContent"]["title"],
            "Maps"
        );
    }
}

#[test]
fn a_legacy_clients_task_outlives_its_connection() {
    for meta in [json!({}), json!({"progressToken": 1})] {
        let project = Project::new(SPEC).curation(
            "
            tools:
              clear_shelf:
                description: Discard both books.
                steps:
                  - {id: first, operation: discardBook, arguments: {isbn: '1'}}
                  - {id: second, operation: discardBook, arguments: {isbn: '2'}}",
        );
        let gate = Arc::new(Barrier::new(2));
        let held = Arc::clone(&gate);
        project.api.handle(move |request| {
            if request.path() == "/books/1" {
                held.wait();
                held.wait();
            }
            Reply::empty(204)
        });
        let server = Served::start(&project, &[]);
        let params = json!({"name": "clear_shelf", "_meta": meta});
        let connection = server.rpc(Era::Legacy, "tools/call", params).begin();
        gate.wait();
        drop(connection);
        let metrics = server.request("GET", "/metrics");
        eventually(|| gauge(&metrics, "mcp_connections") == 1);
        gate.wait();
        eventually(|| gauge(&metrics, "mcp_calls_in_flight") == 0);
        let sent = project.api.take_requests();
        let lines: Vec<_> = sent.iter().map(|request| request.line()).collect();
        assert_eq!(lines, ["DELETE /books/1", "DELETE /books/2"]);
    }
}
