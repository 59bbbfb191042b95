//! `read_more`: anything can be read to its end or searched, behind every guard of the first call.

use fastrand::Rng;
use openapi2mcp_tests::{Call, Project, Reply, Server, Value, assert_has, assert_lacks, json};

const CUT_MARK: &str = "[cut to fit]";
const LIBRARY: &str = "
    GET /logs/{id} as log: {query: {page: integer, level: {type: string, enum: [info]}}}
    GET /salaries as salaries:
    POST /reports as report: {query: {page: integer}}";

fn library(tools: &str) -> Project {
    Project::new(LIBRARY)
        .curation(&format!("tools: {{{tools}}}"))
        .env("LIBRARY_TOKEN", "HUSH-library-token")
}

fn plain() -> Project {
    library("log: {operation: log}, report: {operation: report}")
}

fn first(server: &mut Server) -> Call {
    server.call("log", json!({"id": "7"}))
}

/// The server's remarks, of a structured result or of text.
fn remarks(call: &Call) -> Value {
    let result = call.result();
    match result["content"][1]["text"].as_str() {
        Some(block) => block.parse().unwrap(),
        None => result["structuredContent"].clone(),
    }
}

fn more(server: &mut Server, call: &Call, mut arguments: Value) -> Call {
    arguments["cursor"] = remarks(call)["_next"].clone();
    server.call("read_more", arguments)
}

fn all_parts(server: &mut Server, max_bytes: usize) -> Vec<Call> {
    let mut parts = vec![first(server)];
    while let Some(last) = parts
        .last()
        .filter(|call| remarks(call)["_next"].is_string())
    {
        let next = more(server, last, json!({}));
        assert!(next.text().len() <= max_bytes && parts.len() < 500);
        parts.push(next);
    }
    parts
}

/// Each number that stands between `#` and `;`.
fn numbers(parts: &[Call]) -> Vec<usize> {
    let mut numbers = Vec::new();
    for part in parts {
        let text = part.result()["content"][0]["text"].as_str().unwrap();
        numbers.extend(
            text.split('#')
                .filter_map(|rest| rest.split_once(';')?.0.parse::<usize>().ok()),
        );
    }
    numbers
}

fn log(lines: usize) -> Vec<String> {
    let line = |n| match n {
        1490 => format!("#{n}; ERROR the disk is full, password=HUSH-in-the-log\n"),
        _ => format!("#{n}; copied a shelf of books to the branch in the east\n"),
    };
    (0..lines).map(line).collect()
}

fn log_in_every_form() -> [Reply; 4] {
    let events: Vec<_> = log(1500)
        .into_iter()
        .map(|line| json!({"event": line, "error": null}))
        .collect();
    let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
    [
        Reply::new("text/plain", log(1500).concat()),
        Reply::json(json!({"name": "run.log", "content": log(1500).concat(), "size": 1})),
        Reply::json(json!({"content": events})),
        Reply::new("application/x-ndjson", lines),
    ]
}

#[test]
fn a_log_in_any_form_is_read_to_its_end_and_its_error_is_found_in_two_calls() {
    let mut server = plain().serve();
    for reply in log_in_every_form() {
        let parts = all_parts(server.reply(reply), 40_000);
        assert_eq!(numbers(&parts), Vec::from_iter(0..1500));
        assert_eq!(parts[1].lines(), ["GET /logs/7"]);

        let found = more(&mut server, &parts[0], json!({"find": "error"}));
        assert!(remarks(&found)["_next"].is_null());
        assert_eq!(numbers(&[found]), [1490]);
        let end = more(&mut server, &parts[0], json!({"last": true}));
        assert!(remarks(&end)["_next"].is_null());
        assert_eq!(numbers(&[end]).last(), Some(&1499));
    }
}

#[test]
fn find_sees_only_what_the_filter_has_left() {
    let mut server = plain().serve();
    for reply in log_in_every_form() {
        let call = first(server.reply(reply));
        let found = more(&mut server, &call, json!({"find": "-in-the-log"}));
        assert_has(&found.text(), &["Nothing here holds"]);
    }
}

#[test]
fn many_matches_come_in_parts_too() {
    let mut server = plain().serve();
    let call = first(server.reply(json!(log(1400))));
    let mut parts = vec![more(&mut server, &call, json!({"find": "COPIED"}))];
    while remarks(parts.last().unwrap())["_next"].is_string() {
        parts.push(more(&mut server, parts.last().unwrap(), json!({})));
    }
    assert!(parts.len() > 1);
    assert_eq!(numbers(&parts), Vec::from_iter(0..1400));
}

#[test]
fn one_giant_line_is_read_whole_and_every_part_is_marked() {
    let line = "é\"x".repeat(40_000) + "needle" + &"y".repeat(9000);
    let mut server = plain().serve();
    let parts = all_parts(server.reply(json!({"content": line})), 40_000);
    let pieces: Vec<String> = parts
        .iter()
        .map(|part| part.data()["content"].as_str().unwrap().into())
        .collect();
    assert!(pieces[0].ends_with(CUT_MARK) && pieces.iter().all(|piece| piece.contains(CUT_MARK)));
    assert!(pieces.concat().replace(CUT_MARK, "") == line);
    let found = more(&mut server, &parts[0], json!({"find": "needle"})).text();
    assert!(found.contains("needle") && found.len() < 2000);
}

fn document(random: &mut Rng, depth: usize, count: &mut usize) -> Value {
    let kind = if depth == 0 { 0 } else { random.usize(..4) };
    let mut fields = |most| {
        Vec::from_iter((0..random.usize(..most)).map(|_| document(random, depth - 1, count)))
    };
    match kind {
        1 => fields(14).into(),
        2 | 3 => (fields(7).into_iter().enumerate())
            .map(|(n, field)| (format!("f{n}"), field))
            .collect(),
        _ => {
            let (start, most) = (*count, if random.u8(..8) == 0 { 200 } else { 4 });
            *count += random.usize(..most);
            (start..*count)
                .map(|n| format!("#{n}; a line\n"))
                .collect::<String>()
                .into()
        }
    }
}

#[test]
fn the_parts_of_random_replies_hold_everything_once() {
    let mut random = Rng::with_seed(14);
    for max_bytes in [900, 3000] {
        let mut server = library(&format!(
            "log: {{operation: log, result: {{max_bytes: {max_bytes}}}}}"
        ))
        .serve();
        for _ in 0..20 {
            let mut count = 0;
            let reply = document(&mut random, 3, &mut count);
            let mut read = numbers(&all_parts(server.reply(reply.clone()), max_bytes));
            read.sort_unstable();
            assert!(read == Vec::from_iter(0..count), "{reply}");
        }
    }
}

#[test]
fn a_reply_that_has_changed_says_so_and_goes_on_from_the_same_item() {
    let mut server = plain().serve();
    let call = first(server.reply(json!({"took": 1, "lines": log(1000)})));
    assert_lacks(&more(&mut server, &call, json!({})).text(), &["changed"]);
    server.reply(json!({"took": "x".repeat(300), "lines": log(1100)}));
    let rest = more(&mut server, &call, json!({}));
    assert_has(&rest.text(), &["has changed"]);
    assert_eq!(numbers(&[call, rest]), Vec::from_iter(0..1100));
}

#[test]
fn a_cursor_keeps_the_fields_and_works_on_a_replica_and_in_search_mode() {
    let project = plain().flags(&["--listing", "search"]);
    let rows: Vec<_> = log(1000)
        .into_iter()
        .map(|line| json!({"line": line, "host": "east"}))
        .collect();
    let arguments = json!({"name": "log", "arguments": {"id": "7", "_fields": ["line"]}});
    let call = project
        .serve()
        .reply(json!(rows))
        .call("call_read_tool", arguments);
    let mut replica = project.serve();
    assert_eq!(
        replica.tool("read_more")["annotations"]["readOnlyHint"],
        true
    );
    let rest = more(&mut replica, &call, json!({}));
    assert_lacks(&rest.text(), &["host"]);
    assert_eq!(numbers(&[call, rest]), Vec::from_iter(0..1000));
}

#[test]
fn a_cursor_passes_the_guards_of_the_server_that_opens_it() {
    let call = first(plain().serve().reply(json!(log(1000))));
    let open = |project: Project| more(&mut project.serve(), &call, json!({}));
    open(library("salaries: {operation: salaries}")).assert_refused(&["no tool named `log`"]);
    open(library(
        "log: {operation: log, arguments: {id: {enum: ['8']}}}",
    ))
    .assert_refused(&["`id`"]);
    open(plain().env("LIBRARY_TOKEN", "HUSH-another")).assert_refused(&["`cursor`"]);
    let mut server = plain().serve();
    server
        .call("read_more", json!({"cursor": "/salaries"}))
        .assert_refused(&["`cursor`"]);
}

#[test]
fn a_write_is_never_repeated() {
    let call = plain()
        .serve()
        .reply(json!(log(1000)))
        .call("report", json!({}));
    assert!(call.remark("_notice").is_string() && call.remark("_next").is_null());

    let paged = "report: {operation: report, paginate: {by: page, argument: page, max_items: 1}}";
    let mut server = library(&format!("log: {{operation: log}}, {paged}")).serve();
    let call = server.reply(json!([1])).call("report", json!({}));
    more(&mut server, &call, json!({})).assert_refused(&["not repeated", "_cursor"]);

    let listed = library("report: {operation: report}")
        .serve()
        .client
        .tools();
    assert_eq!(listed.len(), 1);
}

#[test]
fn an_apis_own_read_more_keeps_its_name() {
    let mut server = Project::new("GET /more as readMore:").serve();
    let call = server.reply(json!(log(1000))).call("read_more", json!({}));
    assert_has(&call.text(), &["read_more_result"]);
    let rest = server.call("read_more_result", json!({"cursor": call.remark("_next")}));
    assert_eq!(numbers(&[call, rest]), Vec::from_iter(0..1000));
}

/// Three pages of `size` lines, each with a link to the next.
fn linked(server: &Server, size: usize) {
    server.api.handle(move |request| {
        let page: usize = request
            .parameter("page")
            .map_or(0, |page| page.parse().unwrap());
        let reply = Reply::json(json!(log(3 * size)[page * size..][..size]));
        match page {
            2 => reply,
            _ => reply.header(
                "Link",
                &format!("</logs/7?page={}>; rel=\"next\"", page + 1),
            ),
        }
    });
}

#[test]
fn pages_are_read_searched_and_ended_with_or_without_paginate() {
    let paged = "log: {operation: log, paginate: {by: link, max_items: 400}}";
    for project in [plain(), library(paged)] {
        let mut server = project.serve();
        linked(&server, 700);
        let parts = all_parts(&mut server, 40_000);
        assert_eq!(numbers(&parts), Vec::from_iter(0..2100));
        let found = more(&mut server, &parts[0], json!({"find": "error"}));
        assert_eq!(numbers(&[found]), [1490]);
        let end = more(&mut server, &parts[0], json!({"last": true}));
        assert_eq!(numbers(&[end]).last(), Some(&2099));
    }
}

#[test]
fn a_paged_item_that_fits_no_result_is_read_whole_or_passed_over() {
    let mut server = library("log: {operation: log, paginate: {by: link}}").serve();
    server.reply(json!([{"text": log(1000).concat()}, {"text": "#1000;"}]));
    let parts = all_parts(&mut server, 40_000);
    assert_eq!(numbers(&parts), Vec::from_iter(0..=1000));
    let by_item = server.call("log", json!({"_cursor": parts[0].remark("_next")}));
    assert_eq!(by_item.data(), json!({"items": [{"text": "#1000;"}]}));
}

#[test]
fn a_link_leads_to_no_other_operation_or_origin_and_not_in_a_circle() {
    let mut server = plain().serve();
    for link in [
        "/salaries".to_owned(),
        format!("{}/logs/7", server.other.url),
        "/logs/7".to_owned(),
    ] {
        let call = first(
            server.reply(Reply::json(json!([1])).header("Link", &format!("<{link}>; rel=next"))),
        );
        assert!(call.remark("_next").is_null());
        assert_has(&call.text(), &["the list ends here"]);
    }
}

#[test]
fn with_no_secret_a_replica_follows_only_a_link_that_arguments_could_make() {
    let project = Project::new(LIBRARY);
    for (query, is_followed) in [("page=2", true), ("level=debug", false), ("as=root", false)] {
        let mut server = project.serve();
        let link = format!("</logs/7?{query}>; rel=next");
        let call = first(server.reply(Reply::json(json!([1])).header("Link", &link)));
        assert_eq!(more(&mut server, &call, json!({})).sent.len(), 1);
        let on_replica = more(&mut project.serve(), &call, json!({}));
        assert_eq!(on_replica.sent.len(), usize::from(is_followed), "{query}");
    }
}
