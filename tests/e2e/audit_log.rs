//! The audit log when the server is stopped, or its lines cannot be written.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::thread;

use openapi2mcp_tests::{Era, Project, Reply, Value, assert_has, json, run};

fn lending() -> Project {
    let project = Project::new("{POST /loans as lend: {}, GET /slow as wait: {}}").curation(
        "tools: {lend_and_wait: {description: Lend., steps: [{id: a, operation: lend}, {id: b, operation: wait}]}}",
    );
    project.api.script([json!({}).into(), Reply::silence()]);
    project.flags(&["--audit-log", "audit.jsonl"])
}

fn signal(name: &str, process: u32) {
    run(Command::new("sh").args(["-c", &format!("kill -{name} {process}")])).assert_code(0);
}

#[track_caller]
fn assert_write_is_on_record(project: &Project) {
    let log = fs::read_to_string(project.path("audit.jsonl")).unwrap();
    let line: Value = serde_json::from_str(&log).unwrap();
    assert_eq!(line["outcome"], "cancelled");
    let requests = json!([
        {"operation": "POST /loans", "status": 200},
        {"operation": "GET /slow", "status": null},
    ]);
    assert_eq!(line["requests"], requests);
}

#[test]
fn a_call_that_has_written_is_on_record_however_stdio_is_stopped() {
    for (name, code) in [("TERM", 143), ("INT", 130), ("", 0)] {
        let project = lending();
        let mut client = project.serve().client;
        client.begin("tools/call", json!({"name": "lend_and_wait"}));
        project.api.wait_for_requests(2);
        let status = if name.is_empty() {
            client.close()
        } else {
            signal(name, client.process_id());
            client.wait()
        };
        assert_eq!(status.code(), Some(code));
        assert_write_is_on_record(&project);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_hangup_cancels_a_call_unless_it_is_ignored() {
    // The tests themselves may run under `nohup`.
    for (disposition, code) in [("--default-signal=HUP", 129), ("--ignore-signal=HUP", 0)] {
        let project = lending();
        let serve = project.serve_command();
        let mut command = project.program("/usr/bin/env");
        command.arg(disposition).arg(serve.get_program());
        command.args(serve.get_args());
        let mut client = project.connect(&mut command, Era::Legacy, json!({})).client;
        client.begin("tools/call", json!({"name": "lend_and_wait"}));
        project.api.wait_for_requests(2);
        signal("HUP", client.process_id());
        let status = if code == 0 {
            client.close()
        } else {
            client.wait()
        };
        assert_eq!(status.code(), Some(code));
        assert_write_is_on_record(&project);
    }
}

#[test]
fn a_tool_that_the_caller_lacks_is_refused_through_search_too() {
    let project = Project::new("{POST /loans as lend: {}, GET /a as read: {}}");
    let project = project.flags(&["--listing=search", "--read-only", "--audit-log=audit.jsonl"]);
    let call = json!({"name": "lend"});
    project.serve().call("call_read_tool", call);
    let log = fs::read_to_string(project.path("audit.jsonl")).unwrap();
    let line: Value = serde_json::from_str(&log).unwrap();
    assert_eq!([&line["tool"], &line["outcome"]], ["lend", "refused"]);
}

#[test]
fn a_call_from_a_terminal_is_on_record_when_it_is_interrupted() {
    let project = lending();
    let mut command = project.serve_command();
    let mut call = command.args(["call", "lend_and_wait"]).spawn().unwrap();
    project.api.wait_for_requests(2);
    signal("INT", call.id());
    assert_eq!(call.wait().unwrap().code(), Some(130));
    assert_write_is_on_record(&project);
}

#[test]
fn a_line_that_another_process_has_cut_does_not_spoil_the_next() {
    let project = Project::new("GET /a as read:").flags(&["--audit-log", "audit.jsonl"]);
    let mut server = project.serve();
    fs::write(project.path("audit.jsonl"), r#"{"time":"20"#).unwrap();
    server.call("read", json!({})).result();
    let log = fs::read_to_string(project.path("audit.jsonl")).unwrap();
    let (cut, whole) = log.split_once('\n').unwrap();
    assert_eq!(cut, r#"{"time":"20"#);
    let line: Value = serde_json::from_str(whole).unwrap();
    assert_eq!(line["tool"], "read");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported_once_and_its_lines_are_counted() {
    let project = Project::new("GET /a as read:").flags(&["--audit-log", "/dev/full"]);
    let mut server = project.serve();
    for _ in 0..3 {
        server.call("read", json!({})).result();
    }
    server.client.close();
    let said = server.client.stderr();
    assert_eq!(said.matches("cannot write the audit log").count(), 1);
    assert_has(&said, &["has lost 3 lines"]);
}

/// Their lines are several times what a pipe holds.
const CALLS: usize = 1500;

/// A server that has answered every call, and whose standard error nobody has read.
fn unread(project: &Project) -> Child {
    let mut command = project.serve_command();
    command.args(["--audit-log", "-"]).env("RUST_LOG", "debug");
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.stderr(Stdio::piped()).spawn().unwrap();
    let stdin = server.stdin.as_mut().unwrap();
    let mut answers = BufReader::new(server.stdout.as_mut().unwrap()).lines();
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
    let call = json!({"name": "describe_tool", "arguments": {"name": "read"}});
    let requests = [("initialize", &hello)].into_iter();
    for (id, (method, params)) in requests.chain([("tools/call", &call); CALLS]).enumerate() {
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        stdin.write_all(format!("{request}\n").as_bytes()).unwrap();
        assert_has(&answers.next().unwrap().unwrap(), &["result"]);
    }
    server
}

#[test]
fn a_late_reader_of_standard_error_stops_no_call_and_gets_every_line() {
    let mut server = unread(&Project::new("GET /a as read:"));
    let lines = BufReader::new(server.stderr.take().unwrap()).lines();
    let reader = thread::spawn(|| {
        let lines = lines.map(Result::unwrap);
        let records = lines.filter(|line| serde_json::from_str::<Value>(line).is_ok());
        records.count()
    });
    assert!(server.wait().unwrap().success());
    assert_eq!(reader.join().unwrap(), CALLS);
}

#[test]
fn a_server_ends_although_standard_error_is_never_read() {
    let mut server = unread(&Project::new("GET /a as read:"));
    assert!(server.wait().unwrap().success());
}
