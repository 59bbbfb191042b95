//! Steps that loop, turn pages, are skipped, accept a status or ask first.

use openapi2mcp_tests::{Era, Project, Reply, Server, Value, assert_has, assert_lacks, json, run};

const LIBRARY: &str = "
    GET /loans as listLoans:
      query: {page: integer, after: string}
    GET /loans/{id} as getLoan:
    DELETE /loans/{id} as endLoan:
    POST /loans as lend:
      body: {book: string, note: string, password: string}
    POST /loans/preview as preview:";

/// A library with one task, `run`, that has these further keys.
pub fn task(keys: &str) -> Project {
    let curation = format!("tools: {{run: {{description: A task., {keys}}}}}");
    Project::new(LIBRARY).curation(&curation.replace('\n', " "))
}

const END_ALL: &str = "input: {ids: {type: array, items: {type: string}}}, steps: [
    {id: lent, operation: lend},
    {id: ended, operation: endLoan, for_each: input.ids, max: 3, when: item != 'kept',
     arguments: {id: '{{ item }}'}}]";

#[test]
fn a_loop_reads_every_page_and_keeps_its_order() {
    let mut server = task(
        r#"steps: [
        {id: loans, operation: listLoans, paginate: {by: page, argument: page, items: data}},
        {id: late, operation: getLoan, for_each: loans, when: item.late, accept: [404],
         arguments: {id: '{{ item.id }}'}}],
        output: {statuses: "{{ late | map(attribute='_status') | list }}", late: '{{ late }}'}"#,
    )
    .serve();
    server.api.handle(|request| match &*request.target {
        "/loans?page=1" => json!({"data": [{"id": "a", "late": true}, {"id": "b"}]}).into(),
        "/loans?page=2" => json!({"data": [{"id": "c", "late": true}]}).into(),
        "/loans/a" => json!({"book": "Emma", "api_key": "HUSH-a1b2c3"}).into(),
        "/loans/c" => Reply::new("text/plain", "gone").status(404),
        _ => json!({"data": []}).into(),
    });
    assert_eq!(
        server.call("run", json!({})).data(),
        json!({"statuses": [200, null, 404], "late": [{"book": "Emma"}, null, "gone"]})
    );
}

#[test]
fn a_loop_past_its_limit_or_with_a_bad_item_sends_nothing() {
    let mut server = task(END_ALL).serve();
    let call = server.call("run", json!({"ids": ["a", "b", "c", "d"]}));
    call.assert_refused(&["more than 3 items"]);
    let call = server.call("run", json!({"ids": ["a", ".."]}));
    call.assert_fails(&["No item was run", "item 2", "`lent` (POST /loans)"]);
    assert_eq!(call.lines(), ["POST /loans"]);
    let call = server.call("run", json!({"ids": ["a", "kept", "b", "c"]}));
    assert_eq!(call.data(), json!({"result": [{}, null, {}, {}]}));
}

#[test]
fn a_list_that_is_not_whole_fails_the_task() {
    let mut server = task(
        "steps: [{id: loans, operation: listLoans,
                  paginate: {by: cursor, argument: after, next: reply._headers.next, max_items: 2}},
                 {id: lent, operation: lend}]",
    )
    .serve();
    let page = |id: &str| Reply::json(json!([id])).header("Next", id);
    let call = server
        .replies([page("a"), page("b"), page("c")])
        .call("run", json!({}));
    call.assert_fails(&["does not end within 2 items"]);
    assert_eq!(
        call.lines(),
        ["GET /loans", "GET /loans?after=a", "GET /loans?after=b"]
    );
    let call = server
        .replies([page("a"), Reply::empty(400)])
        .call("run", json!({}));
    call.assert_fails(&["Page 2 failed", "No earlier step changed anything"]);
}

#[test]
fn an_accepted_refusal_and_a_rehearsal_are_no_writes() {
    let mut server = task(
        "steps: [{id: tried, operation: preview, read_only: true},
                 {id: lent, operation: lend, accept: [409]},
                 {id: loan, operation: getLoan, when: lent._status == 409, arguments: {id: a}}]",
    )
    .serve();
    let replies = [Reply::empty(200), Reply::empty(409), Reply::empty(400)];
    let call = server.replies(replies).call("run", json!({}));
    call.assert_fails(&["No earlier step changed anything"]);
    let call = server.reply(json!({"id": 1})).call("run", json!({}));
    assert_eq!(call.data(), json!({}));
    assert_has(&call.text(), &["`loan` was skipped"]);
}

#[test]
fn a_withheld_value_passes_by_no_filter_into_what_is_shown() {
    const SECRET: &str = "HUSH-k3y-of-the-library";
    let shown = r#"{{ loan | tojson | b64encode | b64decode | reverse | reverse | lower }}
        {{ loan.config | fromjson | tojson | regex_replace('-', '') }} {{ loan._headers | urlencode }}"#;
    let project = task(&format!(
        r#"steps: [{{id: loan, operation: getLoan, arguments: {{id: a}}}},
        {{id: lent, operation: lend, for_each: "[loan.api_key, loan._headers['set-cookie']]",
          confirm: "{shown}", arguments: {{note: "a {{{{ item | reverse }}}} b", book: "{{{{ item | b64encode }}}}"}}}}],
        output: {{all: "{shown}", lent: "{{{{ lent }}}}"}}"#
    ));
    for status in [200, 400] {
        let mut server = project.serve_to(Era::Legacy, json!({"elicitation": {}}));
        server.api.handle(move |request| {
            if request.method == "POST" {
                let note = request.json()["note"].as_str().unwrap().to_owned();
                return Reply::json(json!({"said": note.split(' ').nth(1)})).status(status);
            }
            let config = json!({"db_pass": "HUSH-in-the-config"}).to_string();
            Reply::json(json!({"api_key": SECRET, "config": config}))
                .header("Set-Cookie", "s=HUSH-cookie")
                .header("X-Auth-Token", "HUSH-header-77")
        });
        let (questions, response) = agree(&mut server, Era::Legacy);
        let all = format!("{questions:?} {response}").to_lowercase();
        assert_has(&all, &["config", "said"]);
        assert_lacks(&all, &["hush", "hsuh", "sfvtsc"]);
        let sent = server.api.take_requests();
        assert_has(&sent[2].text(), &["HSUH"]);
    }
}

/// Calls `run`, and agrees to every question. Gives those, and the last response.
pub fn agree(server: &mut Server, era: Era) -> (Vec<Value>, Value) {
    let yes = json!({"action": "accept", "content": {"confirm": true}});
    let mut params = json!({"name": "run", "arguments": {}});
    let mut questions = Vec::new();
    server.client.begin("tools/call", params.clone());
    loop {
        let message = server.client.receive(|_| true);
        let result = &message["result"];
        if era == Era::Legacy && message["method"] == "elicitation/create" {
            questions.push(message["params"]["message"].clone());
            server
                .client
                .send(json!({"id": message["id"], "result": yes}));
        } else if result["resultType"] == "input_required" {
            questions.push(result["inputRequests"]["confirm"]["params"]["message"].clone());
            params["inputResponses"] = json!({"confirm": yes});
            params["requestState"] = result["requestState"].clone();
            server.client.begin("tools/call", params.clone());
        } else {
            return (questions, message);
        }
    }
}

#[test]
fn a_question_that_has_changed_is_asked_again() {
    let project = task(
        r#"steps: [{id: loans, operation: listLoans},
        {id: ended, operation: endLoan, for_each: loans, arguments: {id: '{{ item }}'},
         confirm: "End {{ loans | join(' and ') }}?"}]"#,
    );
    for era in Era::BOTH {
        let mut server = project.serve_to(era, json!({"elicitation": {"form": {}}}));
        server.replies([json!(["a"]), json!(["a", "b"])]);
        assert_eq!(agree(&mut server, era).0, ["End a?", "End a and b?"]);
        let sent = server.api.take_requests();
        let lines = Vec::from_iter(sent.iter().map(|request| request.line()));
        assert_eq!(lines[3..], ["DELETE /loans/a", "DELETE /loans/b"]);
    }
}

#[test]
fn a_misspelt_value_of_a_replys_enum_is_refused() {
    let spec = "GET /loans as listLoans: {reply: {data: [{state: {enum: [open, closed]}}]}}";
    for keys in [
        r#"for_each: "loans.data | selectattr('state', 'eq', 'clsoed')""#,
        r#"for_each: loans.data, when: "item.state in ['open', 'clsoed']""#,
    ] {
        let steps = format!(
            "[{{id: loans, operation: listLoans}}, {{id: each, operation: listLoans, {keys}}}]"
        );
        Project::new(spec)
            .curation(&format!(
                "tools: {{run: {{description: A task., steps: {steps}}}}}"
            ))
            .assert_refused(&["`state` is never `clsoed`", "did you mean `closed`?"]);
    }
}

#[test]
fn a_question_that_keeps_changing_stops_the_task() {
    let mut server = task(
        "steps: [{id: loans, operation: listLoans}, {id: lent, operation: lend, confirm: '{{ loans }}?'}]",
    )
    .serve_to(Era::Legacy, json!({"elicitation": {}}));
    server.replies((0..9).map(|number| json!([number])));
    let (questions, response) = agree(&mut server, Era::Legacy);
    assert_eq!(questions.len(), 3);
    assert_has(&response.to_string(), &["keeps changing"]);
    assert_lacks(&format!("{:?}", server.api.take_requests()), &["POST"]);
}

#[test]
fn a_condition_without_the_item_skips_a_loop_that_has_no_list() {
    let mut server = task(
        "steps: [{id: loans, operation: listLoans, accept: [404]},
                 {id: ended, operation: endLoan, when: loans._status == 200, for_each: loans.data,
                  confirm: Sure?, arguments: {id: '{{ item }}'}}],
         output: {ended: '{{ ended }}'}",
    )
    .serve();
    let call = server.reply(Reply::empty(404)).call("run", json!({}));
    assert_eq!(call.data(), json!({"ended": null}));
    let call = server.reply(json!({})).call("run", json!({}));
    call.assert_fails(&["The earlier reply has no `loans.data`"]);
}

#[test]
fn the_time_is_no_secret() {
    let mut server = task(
        r#"steps: [{id: lent, operation: lend, arguments: {note: "{{ now() | add_time('14d') }}"}}]"#,
    )
    .serve();
    server.api.handle(|request| request.json().into());
    let call = server.call("run", json!({}));
    assert_eq!(call.data(), call.request().json());
}

#[test]
fn what_the_model_gives_cannot_stand_in_for_a_secret() {
    for step in [
        "for_each: input.words, arguments: {password: '{{ item }}'}",
        "arguments: {password: '{% set input = input %}{{ loan.id }}{{ input.words[0] }}'}",
    ] {
        let keys = format!(
            "input: {{words: {{type: array, items: {{type: string}}}}}}, steps: [
            {{id: loan, operation: getLoan, arguments: {{id: a}}}}, {{id: lent, operation: lend, {step}}}]"
        );
        task(&keys).assert_refused(&["leaves it out as a secret"]);
    }
}

#[test]
fn a_step_named_item_or_now_keeps_its_name() {
    let mut server = task(
        "steps: [{id: item, operation: getLoan, arguments: {id: a}},
                 {id: now, operation: getLoan, arguments: {id: '{{ item.id }}'}}],
         output: {id: '{{ now.id }}'}",
    )
    .serve();
    let call = server.reply(json!({"id": "b"})).call("run", json!({}));
    assert_eq!(call.lines(), ["GET /loans/a", "GET /loans/b"]);
    assert_eq!(call.data(), json!({"id": "b"}));
}

#[test]
fn a_dry_run_shows_all_that_needs_no_reply() {
    let project = task(
        "input: {ids: {type: array, items: {type: string}}}, steps: [
        {id: loan, operation: getLoan, arguments: {id: a}},
        {id: ended, operation: endLoan, for_each: input.ids, when: loan.late, arguments: {id: '{{ item }}'}},
        {id: lent, operation: lend, arguments: {book: '{{ loan.book }}', note: '{{ input.ids[0] }}'}}]",
    );
    let arguments = ["call", "run", r#"{"ids": ["x", "y"]}"#, "--dry-run"];
    let shown = run(project.serve_command().args(arguments)).assert_code(0);
    assert!(shown.stdout.starts_with("GET "), "{}", shown.stdout);
    let outline = "POST /loans\n  book: \"{{ loan.book }}\"\n  note: \"x\"\n";
    let parts = ["# Only if loan.late", "/loans/x", "/loans/y", outline];
    assert_has(&shown.stdout, &parts);
    assert!(project.api.take_requests().is_empty());
}

#[test]
fn a_large_reply_is_read_in_place() {
    let mut server = task(
        "error_when: reply.error, steps: [{id: loans, operation: listLoans}],
         output: {count: '{{ loans.data | length }}', last: '{{ loans.data[-1] }}'}",
    )
    .memory_capped()
    .serve();
    // As a `Value`, each of these takes some hundred times its text.
    let body = format!(r#"{{"data":[{}7]}}"#, "[[1]],".repeat(1_500_000));
    server.reply(Reply::new("application/json", body));
    let call = server.call("run", json!({}));
    assert_eq!(call.data(), json!({"count": 1_500_001, "last": 7}));
}

#[test]
fn every_key_is_on_record() {
    let project = task(
        "steps: [{id: loans, operation: listLoans, paginate: {by: link}},
                 {id: tried, operation: preview, read_only: true},
                 {id: ended, operation: endLoan, for_each: loans, max: 7, when: item.late,
                  accept: [404], confirm: Sure?, arguments: {id: '{{ item.id }}'}}]",
    );
    let listed = run(&mut project.command("inspect")).assert_code(0);
    let words = ["loans, up to 7", "item.late", "Sure?", "404", "by link"];
    assert_has(&listed.stdout, &words);
    run(project.command("generate").args(["--out", "crate"])).assert_code(0);
    let lock = std::fs::read_to_string(project.path("crate/contracts.lock")).unwrap();
    let facts = [
        "for-each ended",
        "when ended",
        "confirm ended",
        "accepts ended.404",
    ];
    assert_has(&lock, &facts);
    assert_has(&lock, &["paging loans", "read-only tried"]);
}
