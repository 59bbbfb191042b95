//! Input that is built to exhaust memory or the stack. Each process here has 1 GiB.

use openapi2mcp_tests::{Project, Reply, assert_has, json, run};

const HEAD: &str = "openapi: 3.0.3\ninfo: {title: Library, version: '1'}\nservers: [{url: '$API'}]\npaths: {/books: {get: {operationId: read}}}\n";

fn library() -> Project {
    Project::from_yaml(HEAD).memory_capped()
}

#[test]
fn an_alias_bomb_is_refused_in_a_spec_and_in_a_curation() {
    let layer = |n: usize| {
        format!(
            "x-{}: &a{} [{}]\n",
            n + 1,
            n + 1,
            format!("*a{n}, ").repeat(10)
        )
    };
    let bomb = format!(
        "x-0: &a0 [shelf]\n{}",
        (0..12).map(layer).collect::<String>()
    );
    Project::from_yaml(&format!("{HEAD}{bomb}"))
        .memory_capped()
        .assert_refused(&["spec.yaml", "--max-spec-size"]);
    library().curation(&bomb).assert_refused(&["curation.yaml"]);
}

#[test]
fn aliases_of_one_long_string_count_toward_the_size() {
    let text = format!(
        "{HEAD}x-text: &text {}\nx-copies: [{}]",
        "a".repeat(1 << 20),
        "*text, ".repeat(2000)
    );
    Project::from_yaml(&text)
        .memory_capped()
        .assert_refused(&["--max-spec-size"]);
}

#[test]
fn deep_nesting_is_refused_in_json_and_yaml() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    for text in [
        format!(r#"{{"openapi": "3.0.3", "x-deep": {deep}}}"#),
        format!("{HEAD}x-deep: {deep}"),
        format!("{HEAD}x-deep:\n  {}a", "- ".repeat(100_000)),
    ] {
        Project::from_yaml(&text)
            .memory_capped()
            .assert_refused(&["spec.yaml", "--max-spec-depth"]);
    }
    library()
        .curation(&format!("include: {deep}"))
        .assert_refused(&["curation.yaml"]);
}

#[test]
fn the_limits_of_a_spec_can_be_moved() {
    let deep = Project::from_yaml(&format!(
        "{HEAD}x-deep: {}{}",
        "[".repeat(220),
        "]".repeat(220)
    ));
    deep.assert_refused(&["200"]);
    assert_eq!(
        deep.source_flags(&["--max-spec-depth", "240"])
            .serve()
            .tool_names(),
        ["read"]
    );
    library()
        .source_flags(&["--max-spec-size", "100"])
        .assert_refused(&["--max-spec-size"]);
    assert_eq!(
        library()
            .source_flags(&["--max-spec-size", "1MiB"])
            .serve()
            .tool_names(),
        ["read"]
    );
}

#[test]
fn a_spec_that_never_ends_is_refused() {
    let project = Project::with_spec("$API/spec.yaml")
        .source_flags(&["--max-spec-size", "1MiB"])
        .memory_capped();
    project
        .api
        .script([Reply::new("application/yaml", "# more\n".repeat(1000)).endless()]);
    project.assert_refused(&["--max-spec-size"]);
}

#[test]
fn a_reference_loop_costs_only_its_operations() {
    let project = Project::new(
        "
        GET /books as read:
        POST /a as schemaLoop: {body: Hen}
        POST /b as parameterLoop: {parameters: [{$ref: '#/paths/~1b/post/parameters/0'}]}
        POST /c as fileLoop: {body: {$ref: there.yaml}}
        schemas: {Hen: Egg, Egg: Hen}",
    )
    .file("there.yaml", "$ref: back.yaml")
    .file("back.yaml", "$ref: there.yaml")
    .memory_capped();
    assert_eq!(project.serve().tool_names(), ["read"]);
    assert_eq!(project.inspect()["skipped"].as_array().unwrap().len(), 3);
}

#[test]
fn a_schema_that_is_part_of_itself_does_not_hang_a_call() {
    let project = Project::new(
        "
        POST /a as add: {body: {all: All, any: Any}, reply: {all: All, any: Any}}
        GET /books as read:
        schemas: {All: {allOf: [All, {id: integer}]}, Any: {anyOf: [Any, integer]}}",
    )
    .memory_capped();
    let mut server = project.serve();
    let value = json!({"all": {"id": 1}, "any": 2});
    assert_eq!(
        server
            .reply(value.clone())
            .call("add", value.clone())
            .data(),
        value
    );
    server
        .call("add", json!({"any": [2]}))
        .assert_refused(&["any"]);
}

#[test]
fn a_very_long_chain_of_references_does_not_overflow_the_stack() {
    let chain: String = (0..5000)
        .map(|n| format!("  Link{n}: {{allOf: [{{next: Link{}}}]}}\n", n + 1))
        .collect();
    let project = Project::new(&format!(
        "POST /a as add: {{body: Link0, reply: Link0}}\nschemas:\n{chain}  Link5000: string"
    ));
    assert_has(
        &run(&mut project.memory_capped().command("inspect"))
            .assert_code(0)
            .stdout,
        &["POST /a"],
    );
}

#[test]
fn a_reply_that_never_ends_and_a_gzip_bomb_cost_one_call() {
    let mut server = library().serve();
    let endless = Reply::new("application/json", " ".repeat(1 << 16)).endless();
    let bomb = Reply::new("application/json", vec![b' '; 33 << 20]).gzipped();
    for reply in [endless, bomb] {
        let call = server.reply(reply).call("read", json!({}));
        assert_eq!(call.assert_fails(&["--max-reply-size"]).sent.len(), 1);
        assert_eq!(
            server
                .reply(json!({"id": 1}))
                .call("read", json!({}))
                .data(),
            json!({"id": 1})
        );
    }
}

#[test]
fn the_limit_of_a_reply_counts_bytes_after_decompression() {
    let mut server = library().flags(&["--max-reply-size", "1000"]).serve();
    let of_size = |size: usize| Reply::new("text/plain", "a".repeat(size)).gzipped();
    assert_eq!(
        server.reply(of_size(1000)).call("read", json!({})).text(),
        "a".repeat(1000)
    );
    server
        .reply(of_size(1001))
        .call("read", json!({}))
        .assert_fails(&["--max-reply-size"]);
}

#[test]
fn a_deeply_nested_reply_leaks_nothing_and_costs_one_call() {
    let mut server = library().serve();
    let nest = |open: &str, core: &str, close: &str| {
        format!("{}{core}{}", open.repeat(50_000), close.repeat(50_000))
    };
    let json = nest("[", r#"{"password": "HUSH-deep"}"#, "]");
    server
        .reply(Reply::new("application/json", json))
        .call("read", json!({}))
        .assert_fails(&[]);
    let xml = nest("<a>", "<password>HUSH-deep</password>", "</a>");
    assert!(
        server
            .reply(Reply::new("application/xml", xml))
            .call("read", json!({}))
            .text()
            .len()
            <= 40_000
    );
    assert_eq!(
        server
            .reply(json!({"id": 1}))
            .call("read", json!({}))
            .data(),
        json!({"id": 1})
    );
}

#[test]
fn a_message_past_the_default_limit_is_refused() {
    let mut server = library().serve();
    server.client.send_line(&vec![b'x'; 17 << 20]);
    assert_has(
        &server.client.receive(|_| true)["error"].to_string(),
        &["--max-message-size"],
    );
    assert_eq!(server.tool_names(), ["read"]);
}

#[test]
fn large_replies_share_a_budget_and_small_ones_do_not_wait() {
    let mut server = library().flags(&["--reply-budget", "1MiB"]).serve();
    let large = Reply::new("text/plain", "a line\n".repeat(100_000));
    // Its length is not known, so it takes all of the budget for as long as it is open.
    server.replies([
        large.clone().left_open(),
        large,
        Reply::json(json!({"id": 1})),
    ]);
    let call = json!({"name": "read", "arguments": {}});
    let open = server.client.begin("tools/call", call.clone());
    server.api.wait_for_requests(1);
    let waiting = server.client.begin("tools/call", call);
    server.api.wait_for_requests(2);
    assert_eq!(server.call("read", json!({})).data(), json!({"id": 1}));
    server
        .client
        .notify("notifications/cancelled", json!({"requestId": open}));
    assert_has(&server.finish(waiting).text(), &["a line"]);
}

#[test]
fn a_very_long_withheld_value_is_still_erased_elsewhere() {
    let value: String = (0..20_000).map(|line| format!("HUSH é {line}\n")).collect();
    let reply = json!({"private_key": value, "note": format!("was {value}, once")});
    let note = &library()
        .serve()
        .reply(reply)
        .call("read", json!({}))
        .data()["note"];
    assert_eq!(
        note.as_str().unwrap().replace("[withheld]", ""),
        "was \n, once"
    );
}
