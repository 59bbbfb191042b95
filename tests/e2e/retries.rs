//! Timeouts, retries and redirects: a read is tried again, a write never, and neither strays.

use openapi2mcp_tests::{Project, Reply, json};

fn library() -> Project {
    Project::new(
        "
        GET /books as read:
        PUT /books as replace: {body: {title: string}}
        POST /books as add: {body: {title: string}}
        PATCH /books as edit:
        GET /payroll as payroll: {x-internal: true}",
    )
    .env("LIBRARY_TOKEN", "HUSH-library-token")
}

fn busy(status: u16) -> Reply {
    Reply::empty(status).header("Retry-After", "0")
}

#[test]
fn an_idempotent_request_is_tried_again_with_the_same_bytes() {
    let mut server = library().serve();
    let cut = Reply::json(json!({"id": 123_456})).cut_short();
    for failure in [
        busy(429),
        busy(502),
        busy(503),
        busy(504),
        Reply::hang_up(),
        cut,
    ] {
        let call = server
            .replies([failure, json!({"id": 1}).into()])
            .call("replace", json!({"title": "Tides"}));
        assert_eq!(call.data(), json!({"id": 1}));
        assert_eq!(
            call.sent
                .iter()
                .map(|request| request.text())
                .collect::<Vec<_>>(),
            [r#"{"title":"Tides"}"#; 2]
        );
    }
}

#[test]
fn three_tries_are_the_most_and_other_failures_get_one() {
    let mut server = library().serve();
    for (status, tries) in [(503, 3), (500, 1), (404, 1)] {
        let call = server.reply(busy(status)).call("read", json!({}));
        assert_eq!(call.assert_fails(&[&status.to_string()]).sent.len(), tries);
    }
}

#[test]
fn a_wait_past_the_timeout_is_reported_and_not_slept() {
    let mut server = library().serve();
    let call = server
        .reply(Reply::empty(503).header("Retry-After", "7200"))
        .call("read", json!({}));
    assert_eq!(call.assert_fails(&["7200"]).sent.len(), 1);
    let call = server
        .reply(Reply::empty(429).header("Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT"))
        .call("read", json!({}));
    assert_eq!(call.assert_fails(&["429"]).sent.len(), 1);
}

#[test]
fn a_write_is_sent_once_and_a_lost_answer_is_admitted() {
    let mut server = library().serve();
    for tool in ["add", "edit"] {
        assert_eq!(
            server
                .reply(busy(429))
                .call(tool, json!({}))
                .assert_fails(&["429"])
                .sent
                .len(),
            1
        );
        for lost in [
            Reply::hang_up(),
            Reply::json(json!({"id": 123_456})).cut_short(),
        ] {
            assert_eq!(
                server
                    .reply(lost)
                    .call(tool, json!({}))
                    .assert_fails(&["may have"])
                    .sent
                    .len(),
                1
            );
        }
    }
}

#[test]
fn an_api_that_never_answers_times_out() {
    let mut server = library().flags(&["--timeout", "300ms"]).serve();
    server.reply(Reply::silence());
    server.call("read", json!({})).assert_fails(&["timed out"]);
    server
        .call("add", json!({}))
        .assert_fails(&["timed out", "may have"]);
}

#[test]
fn a_redirect_within_the_origin_is_followed_with_the_credential() {
    let mut server = library().serve();
    let absolute = Reply::redirect(308, &format!("{}/v3/books?all=1", server.api.url));
    let call = server
        .replies([
            Reply::redirect(302, "v2/books"),
            absolute,
            json!({"id": 1}).into(),
        ])
        .call("read", json!({}));
    assert_eq!(call.data(), json!({"id": 1}));
    assert_eq!(
        call.lines(),
        ["GET /books", "GET /v2/books", "GET /v3/books?all=1"]
    );
    assert_eq!(
        call.sent[2].header("authorization"),
        Some("Bearer HUSH-library-token")
    );
}

#[test]
fn see_other_after_a_write_is_a_read() {
    let mut server = library().serve();
    let call = server
        .replies([Reply::redirect(303, "/books/1"), json!({"id": 1}).into()])
        .call("add", json!({"title": "Tides"}));
    assert_eq!(call.lines(), ["POST /books", "GET /books/1"]);
    assert!(call.sent[1].body.is_empty());
}

#[test]
fn a_redirect_never_reaches_another_origin_or_a_hidden_operation() {
    let mut server = library().serve();
    let elsewhere = format!("{}/books", server.other.url);
    for location in [
        &elsewhere,
        elsewhere.trim_start_matches("http:"),
        "/payroll",
        "/books/../payroll?x=1",
        "/p%61yroll",
    ] {
        let call = server
            .reply(Reply::redirect(307, location))
            .call("read", json!({}));
        assert_eq!(
            call.assert_fails(&["307"]).lines(),
            ["GET /books"],
            "{location}"
        );
    }
    assert!(server.other.take_requests().is_empty());
}

#[test]
fn a_redirect_loop_ends() {
    let call = library()
        .serve()
        .reply(Reply::redirect(302, "/books"))
        .call("read", json!({}));
    assert!(call.assert_fails(&["redirect"]).sent.len() <= 21);
}

#[test]
fn follow_redirects_goes_elsewhere_without_any_credential() {
    let mut server = library()
        .curation(
            "
            credentials: {desk: {type: api_key, in: header, name: X-Desk, env: DESK_KEY}}
            headers: {X-Account: {env: ACCOUNT}}
            tools: {download: {operation: read, follow_redirects: true}}",
        )
        .env("DESK_KEY", "HUSH-desk-key")
        .env("ACCOUNT", "HUSH-account")
        .serve();
    server.other.script([json!({"id": 1})]);
    let moved = Reply::redirect(302, &format!("{}/file?signed=1", server.other.url));
    let call = server.reply(moved).call("download", json!({}));
    assert_eq!(
        (call.data(), call.request().header("x-desk")),
        (json!({"id": 1}), Some("HUSH-desk-key"))
    );
    let followed = server.other.take_requests().remove(0);
    assert_eq!(followed.target, "/file?signed=1");
    assert!(!format!("{followed:?}").contains("HUSH"), "{followed:?}");
}
