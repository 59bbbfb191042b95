//! A server inside another program: `examples/embedded`, and other ways to mount the service.

use std::fs;

use axum::Router;
use openapi2mcp_runtime::HttpService;
use openapi2mcp_tests::{Client, Era, Project, Reply, Value, assert_has, binary, json};

use super::mounted::{Mounted, project, shop};
use super::new_key;
use super::wire::{Answer, Outgoing, Remote, Served, eventually};

fn example(project: &Project, flags: &[&str]) -> Served {
    Served::spawn(
        project
            .program(binary("shop-embedded"))
            .arg("0")
            .args(flags),
    )
}

fn get_order(remote: &Remote) -> Outgoing {
    remote.call("get_order", json!({"id": "A1001"}))
}

#[test]
fn the_example_serves_mcp_beside_its_own_routes_and_audits_it() {
    let project = project();
    let key = new_key(&project, &["ada"]);
    let app = example(
        &project,
        &["--api-keys=keys.json", "--audit-log=audit.jsonl"],
    );

    app.request("GET", "/orders")
        .send()
        .assert_refused(401, "Sign in first.");
    get_order(&app).send().assert_refused(401, "no_token");
    get_order(&app)
        .token("mcpk_wrong")
        .send()
        .assert_refused(401, "invalid_token");
    let order = get_order(&app).token(&key).send().result();
    assert_eq!(order["structuredContent"]["id"], "A1001");

    assert_eq!(app.request("GET", "/assistant/healthz").send().status, 200);
    let metrics = app.request("GET", "/assistant/metrics").token(&key);
    metrics.send().assert_refused(403, "insufficient_scope");
    app.request("GET", "/assistant/other")
        .send()
        .assert_refused(404, "/assistant/mcp");

    let log = fs::read_to_string(project.path("audit.jsonl")).unwrap();
    let line: Value = serde_json::from_str(&log).unwrap();
    assert_eq!(
        [&line["caller"], &line["tool"], &line["outcome"]],
        ["key:ada", "get_order", "ok"]
    );
}

#[test]
fn the_example_keeps_the_guards_of_a_listening_server() {
    let app = example(
        &project(),
        &["--no-auth", "--max-message-size=1KiB", "--rate-limit=2/h"],
    );
    let call = get_order(&app);
    call.clone()
        .header("Host", "other.example")
        .send()
        .assert_refused(403, "Host");
    call.clone()
        .header("Origin", "https://other.example")
        .send()
        .assert_refused(403, "Origin");
    call.clone()
        .body(&" ".repeat(2000))
        .send()
        .assert_refused(413, "--max-message-size");
    call.send().result();
    call.send().assert_refused(429, "--rate-limit");
    let metrics = app.request("GET", "/assistant/metrics").send().text();
    assert_has(&metrics, &["rate_limit", "429"]);
}

#[test]
fn the_example_leads_an_oauth_client_to_its_metadata() {
    let project = project();
    let app = example(&project, &["--oauth-issuer", &project.other.url]);
    let path = "/.well-known/oauth-protected-resource/assistant/mcp";
    let refused = get_order(&app).send();
    assert_has(
        refused.header("www-authenticate"),
        &[&format!("{}{path}", app.address)],
    );
    let metadata = app.request("GET", path).send().message();
    assert_eq!(
        metadata["resource"],
        format!("http://{}/assistant/mcp", app.address)
    );
}

#[test]
fn the_example_serves_stdio_on_its_own_runtime() {
    for era in Era::BOTH {
        let project = project();
        let mut command = project.program(binary("shop-embedded"));
        let mut client = Client::connect(command.args(["0", "stdio"]), era, json!({}));
        assert_eq!(
            client.call("get_order", json!({"id": "A1001"})).data()["id"],
            "A1001"
        );
        assert!(client.close().success());
    }
}

#[test]
fn a_router_may_take_off_the_prefix_the_whole_path_or_nothing() {
    type Mount = fn(HttpService) -> Router;
    let mounts: [(&str, Mount); 4] = [
        ("/mcp/mcp", |service| {
            Router::new().nest_service("/mcp", service)
        }),
        ("/tools", |service| {
            Router::new().nest_service("/tools", service)
        }),
        ("/a/tools", |service| {
            Router::new().route_service("/a/tools", service)
        }),
        ("/a/b/mcp", |service| {
            Router::new().fallback_service(service)
        }),
    ];
    let project = project();
    project.api.script([json!({"id": "A1001"})]);
    for (endpoint, mount) in mounts {
        let app = Mounted::start(shop(), &project, &["--no-auth"], endpoint, mount);
        let order = get_order(&app.remote).send().result();
        assert_eq!(order["structuredContent"]["id"], "A1001", "{endpoint}");
        let foreign = get_order(&app.remote).header("Host", "other.example");
        foreign.send().assert_refused(403, "Host");
    }
}

#[test]
fn a_call_in_flight_counts_until_its_client_hangs_up() {
    let project = project();
    project.api.script([Reply::silence(), json!({}).into()]);
    let app = Mounted::nested(shop(), &project, &["--no-auth", "--max-calls=1"]);
    let waiting = get_order(&app.remote).begin();
    project.api.wait_for_requests(1);
    get_order(&app.remote)
        .send()
        .assert_refused(503, "--max-calls");
    drop(waiting);
    eventually(|| get_order(&app.remote).send().status == 200);
}

#[test]
fn shutdown_ends_the_streams_of_a_nested_service() {
    let app = Mounted::nested(shop(), &project(), &["--no-auth", "--legacy-sse"]);
    let mut stream = Answer::read(app.remote.request("GET", "/ai/sse").begin());
    let messages = stream.event();
    assert!(
        messages.starts_with("/ai/messages?sessionId="),
        "{messages}"
    );
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client});
    let greeting = json!({"id": 1, "method": "initialize", "params": params});
    assert_eq!(app.remote.post(&messages, greeting).send().status, 202);
    assert_eq!(stream.result()["serverInfo"]["name"], "shop");

    app.runtime.block_on(app.service.shutdown());
    assert_eq!(stream.text(), "");
    assert_eq!(app.remote.request("GET", "/ai/healthz").send().status, 503);
}

#[test]
fn a_service_does_not_start_on_flags_that_leave_it_open_or_that_it_cannot_keep() {
    const URL: &str = "--public-url=http://localhost/mcp";
    let cases: [(&[&str], &str); 5] = [
        (&[URL], "--no-auth"),
        (&["--no-auth"], "--public-url"),
        (
            &[URL, "--no-auth", "--max-connections=9"],
            "--max-connections is for a listener",
        ),
        (&[URL, "--no-auth", "--http=0"], "--http is for a listener"),
        (&[URL, "--no-auth", "--read-onl"], "--read-onl"),
    ];
    for (flags, words) in cases {
        let error = shop().http_service(flags, &[]).unwrap_err();
        assert_has(&error.to_string(), &[words]);
    }
}
