//! `_status` and `_headers`: what a reply says outside its body.

use openapi2mcp_tests::{Project, Reply, Value, assert_has, json, run};

const LIBRARY: &str = "
    GET /books as books:
      responses:
        200: {description: Done., headers: {X-Total-Count: {}, X-RateLimit-Limit: {}, X-Api-Key: {}, ETag: {}}}
    POST /exports as export:
    GET /notes/{id} as note:
    PUT /notes/{id} as save: {header: {If-Match: string}}";

fn headed(body: Value) -> Reply {
    Reply::json(body)
        .header("X-Total-Count", "4817")
        .header("X-RateLimit-Limit", "60")
        .header("X-Api-Key", "HUSH-in-a-header")
        .header("X-Shelf", "east")
        .header("ETag", "\"v2\"")
        .header("Location", "/jobs/77?access_token=HUSH-in-a-link")
}

#[test]
fn declared_headers_come_back_filtered_and_without_the_plumbing() {
    let project = Project::new(LIBRARY);
    let call = project
        .serve()
        .reply(headed(json!([1])))
        .call("books", json!({}));
    assert_eq!(call.remark("_headers"), &json!({"x-total-count": "4817"}));
    assert_eq!(call.withheld(), ["_headers.x-api-key"]);
    assert!(call.remark("_status").is_null());
    assert_has(
        &run(&mut project.command("inspect")).stdout,
        &["x-total-count"],
    );
}

#[test]
fn an_etag_comes_back_where_a_condition_takes_it_and_304_is_no_failure() {
    let mut server = Project::new(LIBRARY).serve();
    let call = server
        .reply(headed(json!({})))
        .call("note", json!({"id": "1"}));
    assert_eq!(call.remark("_headers"), &json!({"etag": "\"v2\""}));
    let call = server
        .reply(Reply::empty(304))
        .call("note", json!({"id": "1"}));
    assert_eq!(call.data(), json!({"status": 304}));
}

#[test]
fn work_that_is_not_done_has_its_status_and_its_place() {
    let mut server = Project::new(LIBRARY).serve();
    let call = server
        .reply(headed(json!({})).status(202))
        .call("export", json!({}));
    assert_eq!(call.remark("_status"), 202);
    assert_has(
        &call.remark("_headers")["location"].to_string(),
        &["/jobs/77"],
    );

    let part = Reply::new("application/pdf", "%PDF\0").header("Content-Range", "bytes 0-4/90");
    let call = server.reply(part.status(206)).call("books", json!({}));
    assert_has(&call.text(), &["206", "bytes 0-4/90"]);
}

#[test]
fn an_apis_own_status_keeps_its_key() {
    let reply = Reply::json(json!({"_status": "draft"})).status(207);
    let call = Project::new(LIBRARY)
        .serve()
        .reply(reply)
        .call("export", json!({}));
    assert_eq!(call.remark("_status"), "draft");
    assert_has(&call.remark("_notice").to_string(), &["207"]);
}

#[test]
fn under_select_only_the_curations_headers_come_back() {
    let tools = "tools: {books: {operation: books, result: {select: [id], headers: [X-Shelf]}}}";
    let mut server = Project::new(LIBRARY).curation(tools).serve();
    let call = server
        .reply(headed(json!({"id": 1})).status(201))
        .call("books", json!({}));
    assert_eq!(call.remark("_headers"), &json!({"x-shelf": "east"}));
}
