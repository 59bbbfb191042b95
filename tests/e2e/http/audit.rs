//! The audit log and the metrics.

use openapi2mcp_tests::{Project, Reply, SECRET, Value, assert_has, assert_lacks, json};

use super::wire::{Served, eventually};
use super::{library, open_library};

const TRACE: &str = "0123456789abcdef0123456789abcdef";

pub fn lines(project: &Project) -> Vec<Value> {
    let log = std::fs::read_to_string(project.path("audit.jsonl")).unwrap();
    assert_lacks(&log, &[SECRET, "mcpk_"]);
    log.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn a_call_is_recorded_without_its_values() {
    let library = library();
    let project = &library.project;
    project.api.script([
        Reply::empty(503).header("Retry-After", "0"),
        json!({"title": "Maps", "password": "HUSH-1"}).into(),
    ]);
    let server = Served::start(project, &["--audit-log", "audit.jsonl"]);
    let parent = format!("00-{TRACE}-0123456789abcdef-01");
    server
        .get_book()
        .token(&library.north)
        .header("traceparent", &parent)
        .send()
        .result();
    assert_eq!(
        project.api.take_requests()[1].header("traceparent"),
        Some(&*parent)
    );
    let mut line = lines(project).remove(0);
    let varying = line.as_object_mut().unwrap();
    assert!(
        varying.remove("time").unwrap().is_string()
            && varying.remove("duration_ms").unwrap().is_number()
    );
    let request = |status| json!({"operation": "GET /books/{isbn}", "status": status});
    let expected = json!({
        "caller": "key:north", "tool": "get_book", "outcome": "ok", "request_id": 7, "trace_id": TRACE,
        "requests": [request(503), request(200)], "withheld": ["password"],
    });
    assert_eq!(line, expected);
}

#[test]
fn every_outcome_is_recorded_and_counted() {
    let library = library();
    let server = Served::start(
        &library.project,
        &["--audit-log", "audit.jsonl", "--listing", "search"],
    );
    let call = |tool, arguments, key| server.call(tool, arguments).token(key).send().text();
    call("list_loans", json!({}), &library.guest);
    call("made_up", json!({}), &library.guest);
    call(
        "call_read_tool",
        json!({"name": "get_book", "arguments": {}}),
        &library.guest,
    );
    call("discard_book", json!({"isbn": "1"}), &library.north);
    let seen: Value = lines(&library.project)
        .iter()
        .map(|line| json!([line["tool"], line["outcome"]]))
        .collect();
    assert_eq!(
        seen,
        json!([
            ["list_loans", "refused"],
            [null, "refused"],
            ["get_book", "error"],
            ["discard_book", "asked"]
        ])
    );

    let metrics = server.request("GET", "/metrics");
    assert_eq!(metrics.send().status, 401);
    metrics
        .clone()
        .token(&library.south)
        .send()
        .assert_refused(403, "`metrics`");
    let text = metrics.token(&library.north).send().text();
    assert_has(
        &text,
        &[
            r#"mcp_calls_total{tool="get_book",outcome="error"} 1"#,
            r#"mcp_refusals_total{reason="no_token"} 1"#,
            r#"{tool="get_book",le="+Inf"} 1"#,
        ],
    );
    assert_lacks(&text, &["made_up"]);
}

#[test]
fn stdio_is_audited_too_even_when_a_call_is_cancelled() {
    let project = open_library().flags(&["--audit-log", "audit.jsonl"]);
    let mut server = project.serve();
    server.reply(Reply::silence());
    let id = server.client.begin(
        "tools/call",
        json!({"name": "get_book", "arguments": {"isbn": "1"}}),
    );
    server.api.wait_for_requests(1);
    server
        .client
        .notify("notifications/cancelled", json!({"requestId": id}));
    eventually(|| !lines(&project).is_empty());
    let line = &lines(&project)[0];
    assert_eq!(
        json!([line["caller"], line["outcome"], line["request_id"]]),
        json!([null, "cancelled", id])
    );
    assert_eq!(
        line["requests"],
        json!([{"operation": "GET /books/{isbn}", "status": null}])
    );
}

#[test]
fn a_key_that_is_data_stays_out_of_the_log() {
    let project = open_library().flags(&["--audit-log", "audit.jsonl"]);
    let reply = json!({"readers": {"reader@example.com": {"password": "HUSH"}}});
    project
        .serve()
        .reply(reply)
        .call("get_book", json!({"isbn": "1"}));
    assert_eq!(
        lines(&project)[0]["withheld"],
        json!(["readers.*.password"])
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_hangup_and_a_shutdown_leave_a_call_on_record() {
    // The tests themselves may run under `nohup`.
    let start = |project: &Project, disposition: &str| {
        let serve = project.serve_command();
        let mut command = project.program("/usr/bin/env");
        command.arg(disposition).arg(serve.get_program());
        command.args(serve.get_args());
        command.args(["--http=127.0.0.1:0", "--shutdown-timeout=50ms"]);
        Served::spawn(command.arg("--audit-log=audit.jsonl"))
    };
    for (disposition, code) in [("--default-signal=HUP", 129), ("--ignore-signal=HUP", 0)] {
        let project = open_library();
        project.api.script([Reply::silence()]);
        let mut server = start(&project, disposition);
        let _call = server.get_book().begin();
        project.api.wait_for_requests(1);
        let kill = format!("kill -HUP {}", server.child.id());
        openapi2mcp_tests::run(std::process::Command::new("sh").args(["-c", &kill]));
        if code == 0 {
            let metrics = server.request("GET", "/metrics").send().text();
            assert_has(&metrics, &["mcp_audit_lines_lost_total 0"]);
            server.terminate();
        }
        assert_eq!(server.child.wait().unwrap().code(), Some(code));
        assert_eq!(lines(&project)[0]["outcome"], "cancelled");
    }
}

#[test]
fn several_tracestate_headers_are_passed_on_as_one() {
    let project = open_library();
    let server = Served::start(&project, &[]);
    let parent = format!("00-{TRACE}-0123456789abcdef-01");
    let call = server.get_book().header("traceparent", &parent);
    let call = call.header("tracestate", "a=1").header("TraceState", "b=2");
    call.send().result();
    let sent = project.api.take_requests().remove(0);
    assert_eq!(sent.header("tracestate"), Some("a=1,b=2"));
}
