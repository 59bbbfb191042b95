//! Large APIs and large replies: search in place of a listing, and `_fields`.

use openapi2mcp_tests::{Project, assert_has, assert_lacks, json};

const SEARCH_MODE: [&str; 4] = [
    "call_read_tool",
    "call_write_tool",
    "describe_tool",
    "search_tools",
];

/// A library with `count` operations, of which all but three are about shelves.
fn library(count: usize) -> Project {
    let shelves: String = (3..count)
        .map(|n| format!("GET /shelves/{n} as getShelf{n}: {{summary: Get shelf {n}.}}\n"))
        .collect();
    Project::new(&format!(
        "{shelves}\
         GET /fines as listFines: {{summary: List unpaid fines., query: {{over: integer}}}}\n\
         POST /loans/{{id}}/renewals as renewLoan: {{summary: Renew a loan.}}\n\
         GET /salaries as listSalaries: {{summary: List staff salaries.}}"
    ))
}

#[test]
fn past_64_tools_the_listing_is_a_search_unless_all_are_asked_for() {
    assert_eq!(library(64).serve().tool_names().len(), 64);
    assert_eq!(library(65).serve().tool_names(), SEARCH_MODE);
    let mut all = library(200)
        .flags(&["--listing", "all"])
        .serve()
        .tool_names();
    // Repeated descriptions are cut from so long a listing, and this tool shows them.
    all.retain(|name| name != "describe_tool");
    assert_eq!(all.len(), 200);
    assert_eq!(
        library(3)
            .flags(&["--listing", "search"])
            .serve()
            .tool_names(),
        SEARCH_MODE
    );
}

#[test]
fn a_tool_marked_listed_stays_in_the_listing() {
    let mut server = library(100)
        .curation("include: all\ntools: {fines: {operation: listFines, listed: true}}")
        .serve();
    assert_eq!(
        server.tool_names(),
        [
            "call_read_tool",
            "call_write_tool",
            "describe_tool",
            "fines",
            "search_tools"
        ]
    );
    assert_eq!(server.call("fines", json!({})).request().target, "/fines");
}

#[test]
fn a_model_can_find_read_and_call_a_tool() {
    let mut server = library(200).serve();
    for (query, best) in [
        ("renewing loans", "renew_loan"),
        ("which fine is unpaid", "list_fines"),
        ("shelf 142", "get_shelf142"),
    ] {
        let found = server.call("search_tools", json!({"query": query}));
        assert_eq!(found.data()["tools"][0]["name"], best);
        assert!(found.text().len() < 8000);
    }
    assert_has(
        &server
            .call("describe_tool", json!({"name": "list_fines"}))
            .text(),
        &["over", "integer"],
    );
    assert_eq!(
        server
            .call(
                "call_read_tool",
                json!({"name": "list_fines", "arguments": {"over": 5}})
            )
            .request()
            .target,
        "/fines?over=5"
    );
    assert_eq!(
        server
            .call(
                "call_write_tool",
                json!({"name": "renew_loan", "arguments": {"id": "7"}})
            )
            .lines(),
        ["POST /loans/7/renewals"]
    );
}

#[test]
fn search_mode_keeps_every_guard() {
    let project = library(100).curation("exclude: [{operation: listSalaries}]");
    let mut server = project.serve();
    assert_lacks(
        &server
            .call("search_tools", json!({"query": "staff salaries"}))
            .text(),
        &["list_salaries"],
    );
    for tool in ["describe_tool", "call_read_tool", "call_write_tool"] {
        server
            .call(tool, json!({"name": "list_salaries"}))
            .assert_refused(&[]);
    }
    let renew = json!({"name": "renew_loan", "arguments": {"id": "7"}});
    server
        .call("call_read_tool", renew.clone())
        .assert_refused(&["call_write_tool"]);
    server
        .call(
            "call_read_tool",
            json!({"name": "list_fines", "arguments": {"over": "lots"}}),
        )
        .assert_refused(&["over"]);
    server.reply(json!({"owed": 3, "api_key": "HUSH"}));
    assert_eq!(
        server
            .call("call_read_tool", json!({"name": "list_fines"}))
            .data(),
        json!({"owed": 3})
    );

    let mut read_only = project.flags(&["--read-only"]).serve();
    assert_lacks(
        &read_only
            .call("search_tools", json!({"query": "renew a loan"}))
            .text(),
        &["renew_loan"],
    );
    assert!(read_only.call("call_write_tool", renew).sent.is_empty());
}

#[test]
fn fields_narrows_a_read_after_the_filter() {
    let mut server = library(3).serve();
    server.reply(json!({"count": 2, "fines": [{"owed": 3, "member": {"id": 1, "name": "Reader", "ssn": "HUSH"}}, {"owed": 4}]}));
    let call = server.call(
        "list_fines",
        json!({"_fields": ["count", "fines.member.id", "fines.member.ssn"]}),
    );
    assert_eq!(call.request().target, "/fines");
    assert_eq!(
        call.data(),
        json!({"count": 2, "fines": [{"member": {"id": 1}}, {}]})
    );
    server
        .call("renew_loan", json!({"id": "7", "_fields": ["count"]}))
        .assert_refused(&["_fields"]);
}
