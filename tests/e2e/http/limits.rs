//! Limits, and stopping.

use std::io::{Read, Write};
use std::net::TcpStream;

use openapi2mcp_tests::{PATIENCE, Reply};

use super::wire::{Answer, Served, eventually};
use super::{library, open_library};

#[test]
fn each_caller_has_a_rate_of_their_own() {
    let library = library();
    let server = Served::start(&library.project, &["--rate-limit", "2/h"]);
    let call = |key| server.get_book().token(key).send();
    call(&library.north).result();
    call(&library.north).result();
    let refused = call(&library.north).assert_refused(429, "--rate-limit");
    assert!((1700..=1800).contains(&refused.header("retry-after").parse::<u32>().unwrap()));
    call(&library.south).result();
    assert_eq!(library.project.api.take_requests().len(), 3);
}

#[test]
fn calls_in_flight_are_capped() {
    let library = library();
    let api = &library.project.api;
    api.script([Reply::silence(), Reply::silence(), Reply::empty(204)]);
    let server = Served::start(
        &library.project,
        &[
            "--max-calls",
            "2",
            "--max-calls-per-caller",
            "1",
            "--timeout",
            "10m",
        ],
    );
    let call = |key| server.get_book().token(key);
    let first = call(&library.north).begin();
    api.wait_for_requests(1);
    call(&library.north)
        .send()
        .assert_refused(429, "--max-calls-per-caller");
    let _second = call(&library.south).begin();
    api.wait_for_requests(2);
    assert_eq!(
        call(&library.guest)
            .send()
            .assert_refused(503, "--max-calls")
            .header("retry-after"),
        "1"
    );
    drop(first);
    eventually(|| call(&library.north).send().status == 200);
}

#[test]
fn slow_and_large_requests_are_cut_off() {
    let server = Served::start(
        &open_library(),
        &["--client-timeout", "1s", "--max-message-size", "1KiB"],
    );
    let mut unfinished = TcpStream::connect(&server.address).unwrap();
    unfinished.set_read_timeout(Some(PATIENCE)).unwrap();
    unfinished.write_all(b"POST /mcp HT").unwrap();
    let announcing = |length| {
        server
            .get_book()
            .body("")
            .header("Content-Length", length)
            .send()
    };
    announcing("1025").assert_refused(413, "1 KiB");
    announcing("1024").assert_refused(408, "--client-timeout");
    unfinished.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn connections_are_capped() {
    let server = Served::start(&open_library(), &["--max-connections", "1"]);
    let idle = TcpStream::connect(&server.address).unwrap();
    assert_eq!(
        server
            .get_book()
            .send()
            .assert_refused(503, "--max-connections")
            .header("retry-after"),
        "1"
    );
    drop(idle);
    eventually(|| server.get_book().send().status == 200);
}

#[cfg(unix)]
#[test]
fn sigterm_lets_calls_finish() {
    let project = open_library();
    let (release, released) = std::sync::mpsc::channel();
    let released = std::sync::Mutex::new(released);
    project
        .api
        .handle(move |_| released.lock().unwrap().recv().unwrap());
    let mut server = Served::start(&project, &[]);
    let call = server.get_book().begin();
    project.api.wait_for_requests(1);
    server.terminate();
    eventually(|| TcpStream::connect(&server.address).is_err());
    release.send(Reply::empty(204)).unwrap();
    Answer::read(call).result();
    assert!(server.child.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn a_delayed_shutdown_fails_health_checks_and_goes_on_serving() {
    let project = open_library();
    let server = Served::start(&project, &["--shutdown-delay", "10m"]);
    server.terminate();
    eventually(|| server.request("GET", "/healthz").send().status == 503);
    server.get_book().send().result();
}

#[cfg(unix)]
#[test]
fn a_call_that_outlasts_the_shutdown_is_cancelled_and_audited() {
    let project = open_library();
    project.api.script([Reply::silence()]);
    let mut server = Served::start(
        &project,
        &["--shutdown-timeout", "50ms", "--audit-log", "audit.jsonl"],
    );
    let _call = server.get_book().begin();
    project.api.wait_for_requests(1);
    server.terminate();
    server.child.wait().unwrap();
    assert_eq!(super::audit::lines(&project)[0]["outcome"], "cancelled");
}
