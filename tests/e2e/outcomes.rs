//! A result tells what happened: to a write that failed, to a stream, to a `select`.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use openapi2mcp_tests::{Project, Reply, assert_has, assert_lacks, json};

const MAY_HAVE: &str = "may have taken effect";
const LIBRARY: &str = "
    POST /loans as lend:
    DELETE /loans as cancel:
    GET /loans as loans:
    GET /loans/{id} as loan:";

#[test]
fn a_failed_write_says_if_it_may_have_taken_effect() {
    let mut server = Project::new(LIBRARY).serve();
    let now = |status| Reply::empty(status).header("Retry-After", "0");
    let unreadable = Reply::new("text/html", "x")
        .header("Content-Encoding", "br")
        .status(502);
    let cases = [
        ("lend", vec![Reply::empty(504)], true),
        ("lend", vec![unreadable], true),
        (
            "lend",
            vec![Reply::redirect(303, "/loans/7"), Reply::empty(404)],
            true,
        ),
        ("cancel", vec![Reply::hang_up(), Reply::empty(404)], true),
        ("cancel", vec![now(502), Reply::empty(409)], true),
        ("cancel", vec![now(429), Reply::empty(404)], false),
        ("lend", vec![Reply::empty(422)], false),
        ("loans", vec![now(504)], false),
    ];
    for (tool, replies, may_have) in cases {
        let text = server
            .replies(replies)
            .call(tool, json!({}))
            .assert_fails(&[])
            .text();
        assert_eq!(text.contains(MAY_HAVE), may_have, "{tool}: {text}");
    }
}

#[test]
fn a_write_whose_reply_cannot_be_given_says_that_it_has_taken_effect() {
    let mut server = Project::new(LIBRARY)
        .flags(&["--max-reply-size", "2MiB"])
        .serve();
    for reply in [
        Reply::new("application/json", "{\"id\": "),
        Reply::new("application/pdf", "%PDF\0".repeat(300_000)),
        Reply::new("text/plain", "a".repeat(3 << 20)),
    ] {
        let call = server.reply(reply.status(201)).call("lend", json!({}));
        call.assert_fails(&["has taken effect", "POST /loans"]);
        assert_lacks(&call.text(), &[MAY_HAVE]);
        assert_lacks(&server.call("loans", json!({})).text(), &["taken effect"]);
    }
}

#[test]
fn a_poll_that_fails_still_names_its_job() {
    let poll = "{id: job, operation: loan, arguments: {id: '{{ started.id }}'}, poll: {until: job.done, every: 10ms}}";
    let task = format!(
        "tools: {{run: {{description: Lend., steps: [{{id: started, operation: lend}}, {poll}]}}}}"
    );
    let replies = [
        json!({"id": "job-42"}).into(),
        json!({"done": false}).into(),
        Reply::empty(403),
    ];
    let call = Project::new(LIBRARY)
        .curation(&task)
        .serve()
        .replies(replies)
        .call("run", json!({}));
    call.assert_fails(&["job-42", "403", "Already done"]);
}

#[test]
fn a_stream_that_has_not_ended_gives_its_whole_events_filtered() {
    let mut server = Project::new(LIBRARY).flags(&["--timeout", "1s"]).serve();
    let events = "data: {\"n\":1,\"password\":\"HUSH-1\"}\n\ndata: {\"n\":2}\n\ndata: {\"half";
    let lines = "{\"n\":1,\"password\":\"HUSH-1\"}\n{\"n\":2}\n{\"half";
    for (label, body) in [
        ("text/event-stream", events),
        ("application/x-ndjson", lines),
    ] {
        let call = server
            .reply(Reply::new(label, body).left_open())
            .call("loans", json!({}));
        call.request();
        assert_has(&call.text(), &["\"n\":1", "\"n\":2", "had not ended"]);
        assert_lacks(&call.text(), &["half"]);
    }
    server.reply(Reply::new("application/json", "[\n1,\n").left_open());
    server.call("loans", json!({})).assert_fails(&["--timeout"]);
}

#[test]
fn gzip_of_several_members_is_read_whole() {
    let mut body = Vec::new();
    for line in ["{\"id\":1}\n", "{\"id\":2}\n"] {
        let mut encoder = GzEncoder::new(&mut body, Compression::fast());
        encoder.write_all(line.as_bytes()).unwrap();
        encoder.finish().unwrap();
    }
    let gzip =
        |body: &[u8]| Reply::new("application/x-ndjson", body).header("Content-Encoding", "gzip");
    let mut server = Project::new(LIBRARY).serve();
    let call = server.reply(gzip(&body)).call("loans", json!({}));
    assert_eq!(call.data(), json!({"result": [{"id": 1}, {"id": 2}]}));
    server
        .reply(gzip(&body[..body.len() - 12]))
        .call("lend", json!({}))
        .assert_fails(&[MAY_HAVE]);
}

#[test]
fn a_select_that_finds_nothing_says_so() {
    let tools = "tools: {loans: {operation: loans, result: {select: [loans.id]}}}";
    let mut server = Project::new(LIBRARY).curation(tools).serve();
    for (reply, is_lost) in [
        (json!({"data": {"loans": [{"id": 1}]}}), true),
        (json!({"loans": [{"key": 1}]}), true),
        (json!({"loans": [], "total": 0}), false),
        (json!({"loans": [{}, {"id": null}]}), false),
    ] {
        let call = server.reply(reply).call("loans", json!({}));
        assert_eq!(call.text().contains("`select`"), is_lost, "{}", call.text());
    }
}
