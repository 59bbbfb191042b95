//! The `/mcp` endpoint without sessions, and the names and origins that it answers to.

use std::net::TcpStream;
use std::sync::Arc;

use openapi2mcp_tests::{Era, Project, assert_has, json};

use super::wire::{Answer, Served};
use super::{SPEC, open_library};

#[test]
fn a_short_call_is_plain_json_in_both_eras() {
    let project = open_library();
    project
        .api
        .script([json!({"title": "Maps", "password": "HUSH-1"})]);
    let server = Served::start(&project, &[]);
    for era in Era::BOTH {
        let params = json!({"name": "get_book", "arguments": {"isbn": "1"}});
        let mut answer = server.rpc(era, "tools/call", params).send();
        assert_eq!(answer.header("content-type"), "application/json");
        assert_eq!(
            answer.result()["structuredContent"],
            json!({"title": "Maps", "_withheld": ["password"]})
        );
    }
    assert_eq!(server.request("GET", "/mcp").send().status, 405);
    server
        .request("GET", "/sse")
        .send()
        .assert_refused(404, "/mcp");
}

/// Its tool reports progress once.
fn slow_library() -> Project {
    let project = Project::new(SPEC).curation(
        "
        tools:
          await_book:
            description: Wait for a book.
            steps:
              - id: book
                operation: getBook
                arguments: {isbn: '1'}
                poll: {until: book.title == 'Maps', every: 10ms, timeout: 1m}",
    );
    project
        .api
        .script([json!({"title": ""}), json!({"title": "Maps"})]);
    project
}

#[test]
fn a_client_that_names_no_stream_gets_plain_json() {
    for accept in [
        "application/json",
        "*/*",
        "application/*;q=0.5, text/event-stream;q=0",
    ] {
        let project = slow_library();
        let server = Served::start(&project, &[]);
        let params = json!({"name": "await_book", "_meta": {"progressToken": 1}});
        for era in Era::BOTH {
            let request = server.rpc(era, "tools/call", params.clone());
            let mut answer = request.header("Accept", accept).send();
            assert_eq!(answer.header("content-type"), "application/json");
            assert_has(&answer.result().to_string(), &["Maps"]);
        }
    }
}

#[test]
fn a_client_that_takes_no_json_is_refused() {
    let project = open_library();
    let server = Served::start(&project, &[]);
    for accept in [
        "text/html",
        "text/event-stream",
        "*/*, application/json;q=0",
    ] {
        let answer = server.get_book().header("Accept", accept).send();
        answer.assert_refused(406, "application/json");
    }
    assert!(project.api.take_requests().is_empty());
}

#[test]
fn progress_comes_as_a_stream() {
    let project = slow_library();
    let server = Served::start(&project, &[]);
    let params = json!({"name": "await_book", "_meta": {"progressToken": 1}});
    let mut answer = server.rpc(Era::Modern, "tools/call", params).send();
    assert_eq!(answer.message()["method"], "notifications/progress");
    assert_has(&answer.text(), &[r#""result""#, "Maps"]);
}

#[test]
fn headers_must_agree_with_the_body() {
    let project = open_library();
    let server = Served::start(&project, &[]);
    for (name, value) in [
        ("Mcp-Name", "list_loans"),
        ("Mcp-Method", "tools/list"),
        ("MCP-Protocol-Version", "2025-11-25"),
    ] {
        server
            .get_book()
            .header(name, value)
            .send()
            .assert_refused(400, "-32020");
    }
    server
        .get_book()
        .body("{")
        .send()
        .assert_refused(400, "-32700");
    assert!(project.api.take_requests().is_empty());
}

#[test]
fn a_batch_is_refused_in_plain_words() {
    let project = open_library();
    let server = Served::start(&project, &[]);
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_book", "arguments": {"isbn": "1"}}});
    let batch = server.post("/mcp", json!({})).body(&format!(" [{call}]"));
    let mut answer = batch.send();
    assert_eq!(answer.status, 400);
    let error = answer.message()["error"].take();
    assert_eq!(error["code"], -32600);
    assert_has(&error.to_string(), &["no batches"]);
    assert!(project.api.take_requests().is_empty());
}

#[test]
fn the_public_urls_path_is_served_beside_the_usual_one() {
    let project = open_library();
    let public = ["--public-url", "https://mcp.example/tools/library"];
    let server = Served::start(&project, &public);
    let ping = json!({"id": 1, "method": "ping"});
    for path in ["/tools/library", "/tools/library/", "/mcp"] {
        assert_eq!(server.post(path, ping.clone()).send().result(), json!({}));
    }
    assert_eq!(server.request("GET", "/tools/healthz").send().status, 200);
    for path in ["/", "/tools", "/tools/libraryx"] {
        let refused = server.post(path, ping.clone()).send();
        refused.assert_refused(404, "/tools/library");
    }
}

#[test]
fn hosts_and_origins_are_checked_on_every_route() {
    let flags = [
        "--legacy-sse",
        "--public-url",
        "https://mcp.example/mcp",
        "--allow-host",
        "inner.example",
        "--allow-origin",
        "https://app.example",
    ];
    let server = Served::start(&open_library(), &flags);
    let list = server.rpc(Era::Modern, "tools/list", json!({}));
    for request in [
        list.clone(),
        server.request("GET", "/sse"),
        server.request("GET", "/metrics"),
    ] {
        let with = |name, value| request.clone().header(name, value).send();
        for host in [
            "other.example",
            "localhost.other.example",
            "other.example@localhost",
            "",
        ] {
            with("Host", host).assert_refused(403, "--allow-host");
        }
        for origin in [
            "https://other.example",
            "https://app.example:8443",
            "http://localhost:1",
            "null",
        ] {
            with("Origin", origin).assert_refused(403, "--allow-origin");
        }
        for host in [
            "MCP.example",
            "inner.example:8080",
            "localhost:1",
            "[::1]:1",
        ] {
            assert_eq!(with("Host", host).status, 200, "{host}");
        }
    }
    let preflight = server
        .request("OPTIONS", "/mcp")
        .header("Access-Control-Request-Headers", "mcp-name");
    let preflight = preflight.header("Origin", "https://app.example").send();
    assert_eq!(preflight.header("access-control-allow-headers"), "mcp-name");
    let answer = list.header("Origin", "https://app.example").send();
    assert_eq!(
        answer.header("access-control-allow-origin"),
        "https://app.example"
    );
    assert_eq!(
        server
            .request("GET", "/healthz")
            .header("Host", "probe")
            .send()
            .status,
        200
    );
}

#[test]
#[allow(deprecated, reason = "the server has ring alone too")]
fn tls_is_served_from_a_certificate_and_its_key() {
    let own = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let project = open_library()
        .bytes("cert.pem", own.cert.pem())
        .bytes("key.pem", own.signing_key.serialize_pem())
        .bytes(
            "other.pem",
            rcgen::KeyPair::generate().unwrap().serialize_pem(),
        );
    let server = Served::start(
        &project,
        &["--tls-cert", "cert.pem", "--tls-key", "key.pem"],
    );
    let mut roots = rustls::RootCertStore::empty();
    roots.add(own.cert.der().clone()).unwrap();
    let config = rustls::ClientConfig::builder()
        .with_root_certificates(roots)
        .with_no_client_auth();
    let client = rustls::ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap());
    let mut stream = rustls::StreamOwned::new(
        client.unwrap(),
        TcpStream::connect(&server.address).unwrap(),
    );
    std::io::Write::write_all(&mut stream, server.get_book().text().as_bytes()).unwrap();
    Answer::read(stream).result();
    let mismatched = project.flags(&[
        "--http",
        "0",
        "--tls-cert",
        "cert.pem",
        "--tls-key",
        "other.pem",
    ]);
    mismatched.assert_refused(&["no usable pair"]);
}

#[test]
fn unsafe_or_mistyped_settings_do_not_start() {
    let cases: [(&[&str], &str); 8] = [
        (&["--http", "0.0.0.0:0"], "--no-auth"),
        (
            &["--http", "0", "--no-auth", "--api-keys", "keys.json"],
            "contradicts",
        ),
        (&["--http", "0", "--api-keys", "keys.json"], "`key` command"),
        (
            &["--http", "0", "--oauth-issuer", "http://issuer.example"],
            "https://",
        ),
        (
            &["--http", "0.0.0.0:0", "--oauth-issuer", "$OTHER"],
            "--public-url",
        ),
        (&["--http", "0", "--allow-origin", "*"], "one origin"),
        (&["--http", "0", "--rate-limit", "0/s"], "20/s"),
        (
            &["--http", "0", "--audit-log", "missing/audit.jsonl"],
            "--audit-log",
        ),
    ];
    for (flags, words) in cases {
        open_library().flags(flags).assert_refused(&[words]);
    }
}
