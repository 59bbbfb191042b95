//! Trace context, and spans by OTLP. `tests/interop/check_traces.py` decodes them.

use openapi2mcp_tests::{Call, Project, Reply, Server, assert_has, assert_lacks, json};

const TRACE: &str = "0123456789abcdef0123456789abcdef";
const PARENT: &str = "00-0123456789abcdef0123456789abcdef-00f067aa0ba902b7-01";

fn library() -> Project {
    Project::new("GET /books/{isbn} as getBook:")
        .curation("tools: {get_book: {operation: getBook, follow_redirects: true}}")
}

/// The second origin stands in for the receiver.
fn traced() -> Project {
    library().env("OTEL_EXPORTER_OTLP_ENDPOINT", "$OTHER")
}

fn call(server: &mut Server, parent: &str) -> Call {
    let meta = json!({"traceparent": parent, "tracestate": "a=1, b=2"});
    let arguments = json!({"isbn": "planted"});
    let params = json!({"name": "get_book", "arguments": arguments, "_meta": meta});
    server.request("tools/call", params)
}

#[test]
fn the_context_reaches_the_api_only_whole_and_no_other_origin() {
    let project = library();
    let mut server = project.serve();
    let invalid = call(&mut server, &PARENT.replace(TRACE, &"0".repeat(32)));
    assert_eq!(invalid.request().header("traceparent"), None);
    assert_eq!(invalid.request().header("tracestate"), None);

    server.reply(Reply::redirect(302, &project.other.url));
    let valid = call(&mut server, PARENT);
    assert_eq!(valid.request().header("traceparent"), Some(PARENT));
    assert_eq!(valid.request().header("tracestate"), Some("a=1,b=2"));
    let foreign = project.other.take_requests().remove(0);
    assert_eq!(foreign.header("traceparent"), None);
    assert_eq!(foreign.header("tracestate"), None);
}

#[test]
fn spans_are_sent_by_the_end_and_hold_no_value() {
    let project = traced();
    let mut server = project.serve();
    server.reply(Reply::json(json!({"error": "planted"})).status(404));
    let called = call(&mut server, PARENT);
    let parent = called.sent[0].header("traceparent").unwrap();
    assert!(parent.contains(TRACE) && parent != PARENT);
    assert!(server.client.close().success());
    let batches = project.other.take_requests();
    assert_eq!(batches[0].line(), "POST /v1/traces");
    let bytes = Vec::from_iter(batches.into_iter().flat_map(|batch| batch.body));
    let spans = String::from_utf8_lossy(&bytes);
    let names = ["tools/call get_book", "GET /books/{isbn}", "library-mcp"];
    assert_has(&spans, &names);
    assert_lacks(&spans, &["planted"]);
}

#[test]
fn a_receiver_that_never_answers_stops_neither_calls_nor_the_exit() {
    let project = traced()
        .env("OTEL_BSP_SCHEDULE_DELAY", "1")
        .env("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000");
    project.other.script([Reply::silence()]);
    let mut server = project.serve();
    call(&mut server, PARENT).result();
    project.other.wait_for_requests(1);
    call(&mut server, PARENT).result();
    assert!(server.client.close().success());
    assert_has(&server.client.stderr(), &["4 spans have not reached"]);
}

#[test]
fn nothing_is_sent_where_traces_are_off_or_cannot_be_had() {
    for (variable, value, warnings) in [
        ("OTEL_SDK_DISABLED", "true", 0),
        ("OTEL_TRACES_EXPORTER", "none", 0),
        ("OTEL_TRACES_SAMPLER", "always_off", 0),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", 1),
    ] {
        let project = traced().env(variable, value);
        let mut server = project.serve();
        call(&mut server, PARENT).result();
        call(&mut server, PARENT).result();
        server.client.close();
        assert!(project.other.take_requests().is_empty(), "{variable}");
        let said = server.client.stderr();
        assert_eq!(said.lines().count(), warnings, "{said}");
        assert_eq!(said.matches("No traces are sent").count(), warnings);
    }
}
