//! `paginate`: every item exactly once, and a `_cursor` that travels but cannot be bent.

use fastrand::Rng;
use openapi2mcp_tests::{Project, Reply, Request, Server, Value, assert_has, json};

const BY_CURSOR: &str = "by: cursor, argument: from, next: reply.next, items: books";
const BY_LINK: &str = "by: link, items: books";
const BY_PAGE: &str = "by: page, argument: page, items: books";
const BY_OFFSET: &str = "by: offset, argument: skip, items: books";

const LIBRARY: &str = "
    GET /books as books: {query: {from: string, page: integer, skip: integer, branch: string, genre: string}}
    GET /maps as maps: {query: {from: string}}
    GET /salaries as salaries:";

fn library(tools: &str) -> Project {
    Project::new(LIBRARY)
        .curation(&format!("tools: {{{tools}}}"))
        .env("LIBRARY_TOKEN", "HUSH-library-token")
}

fn paged(paginate: &str) -> Project {
    library(&format!(
        "books: {{operation: books, paginate: {{{paginate}}}}}"
    ))
}

/// An API that serves `books` in pages of `size`, by whichever scheme the request uses.
fn shelf(books: Vec<Value>, size: usize) -> impl Fn(&Request) -> Reply {
    move |request| {
        let number = |name| {
            request
                .parameter(name)
                .map(|value| value.parse::<usize>().unwrap())
        };
        let start = number("from")
            .or(number("skip"))
            .or(number("page").map(|page| (page - 1) * size))
            .unwrap_or(0);
        let page: Vec<_> = books.iter().skip(start).take(size).collect();
        let next = Some(start + size).filter(|next| *next < books.len());
        let reply = Reply::json(json!({"books": page, "next": next.map(|next| next.to_string())}));
        match next {
            Some(next) => reply.header(
                "Link",
                &format!("</books?from=0>; rel=\"first\", </books?from={next}>; rel=\"next\""),
            ),
            None => reply,
        }
    }
}

fn numbered(count: usize) -> Vec<Value> {
    (0..count).map(|id| json!({"id": id})).collect()
}

/// Calls `tool` until it gives no `_next`, and gives the items of each call.
fn read_all(server: &mut Server, tool: &str) -> Vec<Vec<Value>> {
    let (mut calls, mut arguments) = (Vec::new(), json!({}));
    loop {
        let call = server.call(tool, arguments);
        assert!(call.text().len() <= 40_000 && calls.len() < 100);
        calls.push(call.data()["items"].as_array().unwrap().clone());
        match call.remark("_next") {
            Value::Null => return calls,
            next => arguments = json!({"_cursor": next}),
        }
    }
}

#[test]
fn each_kind_resumed_at_random_limits_gives_every_item_exactly_once() {
    let mut random = Rng::with_seed(6);
    let tools: Vec<_> = [BY_CURSOR, BY_LINK, BY_PAGE, BY_OFFSET]
        .into_iter()
        .flat_map(|kind| {
            [1, random.usize(2..6), random.usize(6..15), 1000].map(|limit| (kind, limit))
        })
        .collect();
    let tool = |(n, (kind, limit))| {
        format!("books_{n}: {{operation: books, paginate: {{{kind}, max_items: {limit}}}}}, ")
    };
    let mut server = library(
        &tools
            .iter()
            .copied()
            .enumerate()
            .map(tool)
            .collect::<String>(),
    )
    .serve();
    for (n, (kind, limit)) in tools.into_iter().enumerate() {
        for round in 0..5 {
            let (mut books, size) = (numbered(random.usize(..30)), random.usize(1..10));
            // In one round the items are so long that the size of a result is the limit.
            if round == 0 {
                for book in &mut books {
                    book["blurb"] = "long ".repeat(random.usize(..1500)).into();
                }
            }
            server.api.handle(shelf(books.clone(), size));
            let calls = read_all(&mut server, &format!("books_{n}"));
            let case = format!(
                "{kind}: {} books, {size} a page, {limit} a call",
                books.len()
            );
            assert!(calls.iter().all(|items| items.len() <= limit), "{case}");
            assert!(calls.concat() == books, "{case}");
        }
    }
}

#[test]
fn pages_keep_the_arguments_report_progress_and_are_filtered_item_by_item() {
    let mut server = library(
        "books: {operation: books, result: {select: [id, owner]}, paginate: {by: cursor, argument: from, items: page.books, next: 'reply.page.books[-1].id if reply.more'}}",
    )
    .serve();
    assert_eq!(
        server.arguments("books"),
        ["branch", "genre", "page", "skip"]
    );
    server.replies([
        json!({"page": {"books": [{"id": "b1", "donor": "HUSH"}]}, "more": true}),
        json!({"page": {"books": [{"id": "b2", "owner": {"password": "HUSH"}}]}, "more": false}),
    ]);
    let call = server.request(
        "tools/call",
        json!({"name": "books", "arguments": {"genre": "sea"}, "_meta": {"progressToken": 1}}),
    );
    assert_eq!(
        call.sent
            .iter()
            .map(|request| request.query().join("&"))
            .collect::<Vec<_>>(),
        ["genre=sea", "from=b1&genre=sea"]
    );
    assert_eq!(
        call.data(),
        json!({"items": [{"id": "b1"}, {"id": "b2", "owner": {}}]})
    );
    assert!(
        server
            .client
            .inbox
            .iter()
            .any(|message| message["method"] == "notifications/progress")
    );
}

#[test]
fn pages_may_count_from_zero_and_end_at_an_empty_one() {
    let call = paged("by: page, argument: page, first: 0")
        .serve()
        .replies([json!([1]), json!([2]), json!([])])
        .call("books", json!({}));
    assert_eq!(
        call.lines()[1..],
        ["GET /books?page=1", "GET /books?page=2"]
    );
    assert_eq!(call.result()["structuredContent"], json!({"items": [1, 2]}));
}

#[test]
fn a_cursor_that_repeats_ends_the_list() {
    let pages = ["a", "b", "a"].map(|next| json!({"books": [next], "next": next}));
    let call = paged(BY_CURSOR)
        .serve()
        .replies(pages)
        .call("books", json!({}));
    assert_eq!(call.sent.len(), 3);
    assert!(call.remark("_next").is_null());
}

#[test]
fn a_link_that_cannot_be_followed_ends_the_list_with_a_notice() {
    let mut server = paged(BY_LINK).serve();
    for link in [
        format!("{}/books?page=2", server.other.url),
        "/salaries".to_owned(),
    ] {
        let page =
            Reply::json(json!({"books": [1]})).header("Link", &format!("<{link}>; rel=next"));
        let call = server.reply(page).call("books", json!({}));
        assert_eq!(
            (call.data(), call.lines()),
            (json!({"items": [1]}), vec!["GET /books".to_owned()])
        );
        assert!(
            call.remark("_notice").is_string() && call.remark("_next").is_null(),
            "{}",
            call.text()
        );
    }
    assert!(server.other.take_requests().is_empty());
}

fn two_lists() -> Project {
    let paginate = format!("paginate: {{{BY_CURSOR}, max_items: 2}}");
    let project = library(&format!(
        "books: {{operation: books, arguments: {{branch: {{value: east}}}}, {paginate}}}, maps: {{operation: maps, {paginate}}}"
    ));
    project.api.handle(shelf(numbered(4), 2));
    project
}

fn first_cursor(project: &Project) -> String {
    project
        .serve()
        .call("books", json!({}))
        .remark("_next")
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn an_altered_cursor_is_refused() {
    let project = two_lists();
    let (cursor, mut server) = (first_cursor(&project), project.serve());
    let mut altered = vec![
        cursor[1..].to_owned(),
        cursor[..cursor.len() / 2].to_owned(),
        "/salaries".to_owned(),
    ];
    for (index, old) in cursor.char_indices().step_by(3) {
        altered.push(format!(
            "{}{}{}",
            &cursor[..index],
            if old == 'A' { 'Q' } else { 'A' },
            &cursor[index + 1..]
        ));
    }
    for cursor in altered {
        server
            .call("books", json!({"_cursor": cursor}))
            .assert_refused(&["_cursor"]);
    }
    server
        .call("maps", json!({"_cursor": cursor}))
        .assert_refused(&["_cursor"]);
    assert_eq!(
        server
            .call("books", json!({"_cursor": cursor}))
            .request()
            .query(),
        ["branch=east", "from=2"]
    );
}

#[test]
fn a_cursor_works_on_a_replica_and_on_no_other_server() {
    let resume =
        |project: Project, cursor: &str| project.serve().call("books", json!({"_cursor": cursor}));
    let rest = json!({"items": [{"id": 2}, {"id": 3}]});
    let project = two_lists();
    let stranger = project.clone().env("LIBRARY_TOKEN", "HUSH-another-token");

    let derived = first_cursor(&project);
    assert_eq!(resume(project.clone(), &derived).data(), rest);
    resume(stranger.clone(), &derived).assert_refused(&["_cursor"]);

    let key = "HUSH-a-key-that-all-the-replicas-share";
    let keyed = first_cursor(&project.clone().flags(&["--state-key", key]));
    assert_eq!(
        resume(stranger.env("LIBRARY_MCP_STATE_KEY", key), &keyed).data(),
        rest
    );
    resume(project, &keyed).assert_refused(&["_cursor"]);
}

#[test]
fn a_page_that_fails_is_not_passed_off_as_the_end() {
    let call = paged(BY_PAGE)
        .serve()
        .replies([json!({"books": [1]}).into(), Reply::empty(500)])
        .call("books", json!({}));
    assert_has(&call.text(), &["500"]);
}

#[test]
fn a_wrong_paginate_is_refused() {
    paged("by: cursor, argument: form, next: reply.next").assert_refused(&[
        "curation.yaml:2:",
        "form",
        "from",
    ]);
    paged("by: cursor, argument: from").assert_refused(&["curation.yaml:2:", "next"]);
    paged("by: chapter").assert_refused(&["curation.yaml:2:", "chapter"]);
}

#[test]
fn a_missing_page_after_the_first_ends_a_counted_list() {
    let mut server = paged(BY_PAGE).serve();
    let pages = [json!({"books": numbered(2)}).into(), Reply::empty(404)];
    assert_eq!(read_all(server.replies(pages), "books"), [numbered(2)]);
    server
        .reply(Reply::empty(404))
        .call("books", json!({}))
        .assert_fails(&["404"]);
}

#[test]
fn a_page_that_repeats_ends_the_list_across_calls_too() {
    for max_items in [2, 100] {
        let mut server = paged(&format!("{BY_PAGE}, max_items: {max_items}")).serve();
        server.reply(json!({"books": numbered(2)}));
        assert_eq!(read_all(&mut server, "books").concat(), numbered(2));
    }
}

#[test]
fn a_cursor_too_long_for_the_result_gives_way_to_the_items() {
    let tool = format!("paginate: {{{BY_CURSOR}, max_items: 1}}, result: {{max_bytes: 500}}");
    let call = library(&format!("books: {{operation: books, {tool}}}"))
        .serve()
        .reply(json!({"books": numbered(1), "next": "c".repeat(300)}))
        .call("books", json!({}));
    assert!(call.text().len() <= 500);
    assert_eq!(call.data()["items"], json!(numbered(1)));
    assert_has(&call.remark("_notice").to_string(), &["more items"]);
}

#[test]
fn a_list_in_another_place_gets_a_notice() {
    let call = paged(BY_CURSOR)
        .serve()
        .reply(json!({"maps": [1]}))
        .call("books", json!({}));
    assert_has(&call.remark("_notice").to_string(), &["none at `books`"]);
}

#[test]
fn the_page_argument_keeps_its_default_and_its_type() {
    let call = Project::new("POST /search as find: {body: {from!: {type: string, default: '*'}}}")
        .curation(&format!(
            "tools: {{find: {{operation: find, paginate: {{{BY_CURSOR}}}}}}}"
        ))
        .serve()
        .replies([json!({"books": [1], "next": 7}), json!({"books": [2]})])
        .call("find", json!({}));
    let bodies: Vec<_> = call.sent.iter().map(Request::json).collect();
    assert_eq!(bodies, [json!({"from": "*"}), json!({"from": "7"})]);
}

#[test]
fn a_page_may_be_picked_inside_an_argument() {
    let paginate = "{by: cursor, argument: page.after, next: reply.next, items: books}";
    let mut server =
        Project::new("POST /search as find: {body: {page: {after: string, size: integer}}}")
            .curation(&format!(
                "tools: {{find: {{operation: find, paginate: {paginate}}}}}"
            ))
            .serve();
    let call = server
        .replies([json!({"books": [1], "next": "b"}), json!({"books": [2]})])
        .call("find", json!({"page": {"size": 1}}));
    assert_eq!(
        call.sent[1].json(),
        json!({"page": {"size": 1, "after": "b"}})
    );
    server
        .call("find", json!({"page": {"after": "z"}}))
        .assert_refused(&["page.after"]);
}

#[test]
fn a_rule_may_start_at_an_item_the_reply_or_the_result() {
    let result = "result: {withhold: [a.x, books.b, items.c]}";
    let call = library(&format!(
        "books: {{operation: books, paginate: {{{BY_CURSOR}}}, {result}}}"
    ))
    .serve()
    .reply(json!({"books": [{"a": {"x": 1}, "b": 2, "c": 3}]}))
    .call("books", json!({}));
    assert_eq!(call.data()["items"], json!([{"a": {}}]));
}

#[test]
fn a_server_with_no_secret_resumes_a_link_to_another_path_that_it_saw_itself() {
    let curation =
        format!("tools: {{books: {{operation: books, paginate: {{{BY_LINK}, max_items: 1}}}}}}");
    let project = Project::new(LIBRARY).curation(&curation);
    let first = Reply::json(json!({"books": [1]})).header("Link", "</pages/2>; rel=next");
    let mut server = project.serve();
    server.replies([first, json!({"books": [2]}).into()]);
    let resumed = json!({"_cursor": server.call("books", json!({})).remark("_next")});
    project
        .serve()
        .call("books", resumed.clone())
        .assert_refused(&["--state-key"]);
    assert_eq!(server.call("books", resumed).lines(), ["GET /pages/2"]);
}

#[test]
fn a_result_of_any_size_has_its_item_and_says_that_there_are_more() {
    for max_bytes in (270..900).step_by(70) {
        let tool =
            format!("paginate: {{{BY_PAGE}, max_items: 1}}, result: {{max_bytes: {max_bytes}}}");
        let call = library(&format!("books: {{operation: books, {tool}}}"))
            .serve()
            .reply(json!({"books": [{"id": 1, "blurb": "b".repeat(500)}]}))
            .call("books", json!({}));
        assert!(call.text().len() <= max_bytes, "{max_bytes}");
        assert_eq!(call.data()["items"][0]["id"], 1, "{}", call.text());
        assert!(call.remark("_next").is_string() || call.text().contains("more items"));
    }
}

#[test]
fn pages_that_differ_only_in_what_is_withheld_are_no_repeat() {
    let page = |password| json!({"books": [{"password": password}]});
    let mut server = paged(BY_PAGE).serve();
    server.replies([page("HUSH-a"), page("HUSH-b"), json!({"books": []})]);
    assert_eq!(read_all(&mut server, "books").concat().len(), 2);
}

#[test]
fn a_page_that_adds_no_item_takes_no_room() {
    let mut server = Project::new("GET /things as read: {query: {page: integer}}")
        .curation("tools: {read: {operation: read, paginate: {by: page, argument: page}, result: {max_bytes: 1000}}}")
        .serve();
    let first = json!(vec!["x".repeat(100); 6]);
    let secrets: Value = (0..9)
        .map(|n| (format!("service{n}_password"), "HUSH"))
        .collect();
    let call = server
        .replies([first.clone(), json!([secrets])])
        .call("read", json!({}));
    assert_eq!(call.data()["items"], first);
    assert!(call.remark("_next").is_string());
}

#[test]
fn a_link_to_the_first_page_repeats_no_item() {
    let call = Project::new("GET /things as read:")
        .curation("tools: {read: {operation: read, paginate: {by: link}}}")
        .serve()
        .reply(Reply::json(json!([1])).header("Link", "</things>; rel=next"))
        .call("read", json!({}));
    assert_eq!(call.data()["items"], json!([1]));
}
