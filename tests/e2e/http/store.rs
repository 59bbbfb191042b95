//! `--store`, as far as it can be tried with no Redis: bad URLs, and a store that does not work.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::thread;

use openapi2mcp_tests::{Project, assert_has, assert_lacks, json, run};

use super::open_library;
use super::wire::Served;

/// Takes connections, and never answers.
fn hanging() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("redis://:HUSH-pass@{}", listener.local_addr().unwrap());
    (listener, url)
}

#[test]
fn a_bad_url_is_refused_and_not_quoted() {
    for url in [
        "HUSH-pass",
        "http://:HUSH-pass@127.0.0.1",
        "redis://:HUSH/pass@127.0.0.1",
        "redis://HUSH:1/pass@127.0.0.1",
        "redis://HUSH:1#pass@127.0.0.1",
        "redis://HUSH:1?pass@127.0.0.1",
        "redis://:HUSH-pass@127.0.0.1/first",
        "redis:HUSH-pass",
    ] {
        let project = open_library().env("LIBRARY_MCP_STORE", url);
        let finished = run(project.serve_command().arg("tools"));
        let said = finished.assert_refused(&["--store", "redis://"]).said();
        assert_lacks(&said, &["HUSH"]);
    }
}

#[test]
fn only_what_needs_a_hanging_store_fails() {
    let (_listener, url) = hanging();
    let project = open_library().flags(&["--store", &url]);
    let limited = Served::start(&project, &["--rate-limit", "100/s"]);
    let refused = limited.get_book().send().assert_refused(503, "--store");
    assert_eq!(refused.header("retry-after"), "1");
    assert_eq!(limited.request("GET", "/healthz").send().status, 200);

    let server = Served::start(&project, &[]);
    let mut asked = server.call("discard_book", json!({"isbn": "1"})).send();
    assert_has(
        &asked.message().to_string(),
        &["Nothing was sent", "--store"],
    );
    assert!(project.api.take_requests().is_empty());
    server.get_book().send().result();
    assert_eq!(project.api.take_requests().len(), 1);
}

#[test]
fn no_refresh_token_is_spent_without_the_store() {
    let (_listener, url) = hanging();
    let project = Project::new(
        "
        GET /books as read:
        security: [{sso: []}]
        securitySchemes:
          sso: {type: oauth2, flows: {authorizationCode: {authorizationUrl: '$OTHER/ask', tokenUrl: '$OTHER/token'}}}",
    );
    let project = project.env("LIBRARY_SSO_REFRESH_TOKEN", "HUSH-refresh");
    let mut server = project.flags(&["--store", &url]).serve();
    server.call("read", json!({})).assert_refused(&["--store"]);
    assert!(server.other.take_requests().is_empty());
}

#[test]
fn the_password_is_not_shown_even_if_the_store_quotes_it() {
    let (listener, url) = hanging();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let mut buffer = [0; 4096];
        while let Ok(size @ 1..) = stream.read(&mut buffer) {
            for _ in buffer[..size].iter().filter(|byte| **byte == b'*') {
                let _ = stream.write_all(b"-ERR unknown command 'AUTH' 'HUSH-pass'\r\n");
            }
        }
    });
    let project = open_library().flags(&["--store", &url]);
    let said = run(project.serve_command().arg("doctor"))
        .assert_code(1)
        .said();
    assert_has(
        &said,
        &[
            &format!("failed   the store at redis://{address}"),
            "password",
        ],
    );
    assert_lacks(&said, &["HUSH"]);

    let entry = run(project.serve_command().args(["config", "claude-code"]));
    let entry = entry.assert_code(0).said();
    assert_has(&entry, &["LIBRARY_MCP_STORE"]);
    assert_lacks(&entry, &["HUSH"]);
}
