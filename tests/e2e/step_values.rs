//! The values that a task reads and passes on: missing ones, mistyped ones and secret ones.

use openapi2mcp_tests::{Project, Reply, Value, assert_has, assert_lacks, json};

const LIBRARY: &str = "
    GET /fines/1 as getFine:
    GET /loans/1 as getLoan: {reply: {books: [{title: string, password: string}]}}
    POST /waivers as waive:
      body:
        amount: number
        memo: {type: string, nullable: true}
        by: {clerk: {type: string, nullable: true}}
    GET /jobs/{id} as getJob:";

/// A task whose steps are `fine`, with `first` among its keys, and `waiver`, with these arguments.
fn task(first: &str, arguments: &str, rest: &str) -> Project {
    Project::new(LIBRARY).curation(&format!(
        "tools:\n  task:\n    description: Waive a fine.\n    \
         input: {{memo: {{type: [string, 'null'], optional: true}}}}\n    steps:\n    \
         - {{id: fine, operation: getFine, {first}}}\n    \
         - {{id: waiver, operation: waive, arguments: {{{arguments}}}}}\n    {rest}"
    ))
}

#[test]
fn a_requirement_holds_only_for_a_value_that_meets_it() {
    let mut server = task("require: {that: fine.total <= 100}", "", "").serve();
    for (total, requests) in [
        ("99.5", 2),
        (r#""99.50""#, 2),
        (r#""100.50""#, 1),
        ("100.00000000000000000001", 1),
        ("null", 1),
        (r#""a lot""#, 1),
    ] {
        let reply: Value = format!(r#"{{"total": {total}}}"#).parse().unwrap();
        assert_eq!(
            server.reply(reply).call("task", json!({})).sent.len(),
            requests,
            "{total}"
        );
    }
}

#[test]
fn a_value_that_a_reply_lacks_stops_the_task() {
    let mut server = task("", "amount: '{{ fine.total }}'", "").serve();
    let call = server.call("task", json!({}));
    assert_eq!(call.assert_fails(&["waiver", "fine.total"]).sent.len(), 1);

    let mut server = task("", "amount: '{{ fine.total if fine.total }}'", "").serve();
    assert_lacks(&server.call("task", json!({})).sent[1].text(), &["amount"]);
}

#[test]
fn an_input_that_is_not_given_is_left_out_and_a_null_is_sent() {
    let arguments = "memo: '{{ input.memo }}', by: {clerk: '{{ input.memo }}'}";
    let mut server = task("", arguments, "").serve();
    assert_eq!(
        server.call("task", json!({})).sent[1].json(),
        json!({"by": {}})
    );
    let call = server.call("task", json!({"memo": null}));
    assert_eq!(
        call.sent[1].json(),
        json!({"memo": null, "by": {"clerk": null}})
    );
}

#[test]
fn a_short_secret_that_was_passed_on_stays_out_of_an_error() {
    let arguments = "amount: '{{ fine.otp }}', memo: 'say {{ fine.password }}'";
    let refusal = Reply::new("text/plain", "neither 493817 nor tide42").status(400);
    let call = task("", arguments, "")
        .serve()
        .replies([
            json!({"otp": 493_817, "password": "tide42"}).into(),
            refusal,
        ])
        .call("task", json!({}));
    assert_lacks(
        &call.assert_fails(&["neither"]).text(),
        &["493817", "tide42"],
    );
}

#[test]
fn a_rule_applies_to_the_output() {
    let rest = "output: {aside: '{{ fine.a }}', all: '{{ fine }}'}\n    \
                result: {withhold: [aside, all.b]}";
    let call = task("", "", rest)
        .serve()
        .reply(json!({"a": 1, "b": 2}))
        .call("task", json!({}));
    assert_eq!(call.data(), json!({"all": {"a": 1}}));
    assert_eq!(call.withheld(), ["all.b", "aside"]);
}

#[test]
fn a_write_whose_reply_cannot_be_judged_counts_as_done() {
    let call = task("", "", "error_when: reply.n + 1 > 3")
        .serve()
        .replies([json!({"n": 0}), json!({"n": "many"})])
        .call("task", json!({}));
    call.assert_fails(&["Already done", "POST /waivers"]);
}

#[test]
fn slips_in_a_step_are_errors_at_generation() {
    for (arguments, rest, words) in [
        (
            "memo: input.memo",
            "",
            &["without braces", "{{ input.memo }}"],
        ),
        (
            "memo: '${fine.note}'",
            "",
            &["without braces", "{{ fine.note }}"],
        ),
        ("by: {clrek: a}", "", &["clrek", "`clerk`"]),
        (
            "",
            "confirm: '{{ fine.total }}?'",
            &["`fine`", "`confirm` comes before"],
        ),
        (
            "",
            "output: {total: 1}\n    result: {select: [totl]}",
            &["totl", "`total`"],
        ),
        ("", "select: [total]", &["`select`", "under `result`"]),
    ] {
        task("", arguments, rest).assert_refused(words);
    }
}

#[test]
fn a_path_is_checked_past_a_subscript() {
    for (path, word) in [
        ("books[0].titel", "`title`"),
        (r#"books[-1]["password"]"#, "withheld"),
    ] {
        Project::new(LIBRARY)
            .curation(&format!(
                "tools: {{task: {{description: A., steps: [{{id: loan, operation: getLoan}}], \
                 output: '{{{{ loan.{path} }}}}'}}}}"
            ))
            .assert_refused(&[word]);
    }
}

#[test]
fn a_poll_ends_on_time_and_keeps_the_id_under_select() {
    let curation = "
        tools:
          wait:
            description: Wait.
            result: {select: [rows]}
            steps:
              - {id: job, operation: getJob, arguments: {id: J7}, poll: {until: job.done, every: 1ms, timeout: 200ms}}";
    let call = Project::new(LIBRARY)
        .curation(curation)
        .flags(&["--timeout", "1h"])
        .serve()
        .replies([json!({"done": false}).into(), Reply::silence()])
        .call("wait", json!({}));
    assert_has(
        &call.remark("_notice").to_string(),
        &["J7", "had not finished"],
    );
}

#[test]
fn a_guarded_write_that_is_also_a_plain_tool_gets_a_warning() {
    let report = task("", "", "confirm: Waive it?\ninclude: all").inspect();
    assert_has(
        &report["warnings"].to_string(),
        &["`waive` makes the same write as `task`"],
    );
}

#[test]
fn a_missing_value_is_noticed_however_it_is_read() {
    for amount in [
        "fine.parts[-1].due",
        "fine['total-due']",
        "fine.total | int",
        "(fine.parts | first).due",
    ] {
        let mut server = task("", &format!(r#"amount: "{{{{ {amount} }}}}""#), "").serve();
        let call = server.reply(json!({"parts": []})).call("task", json!({}));
        assert_eq!(call.assert_fails(&["waiver"]).sent.len(), 1, "{amount}");
    }
}

#[test]
fn what_is_no_secret_comes_back_as_it_was_sent() {
    let arguments = r#"memo: "Waived for good.\n", amount: '{{ fine.pin_code }}',
        by: {clerk: "{{ 'Day desk' if fine.password == 'gold' else 'Night desk' }}"}"#;
    let echo =
        json!({"memo": "Waived for good.\n", "id": "w_2031", "on": "2031-01-15", "ring": "gold"});
    let call = task("", arguments, "")
        .serve()
        .replies([json!({"pin_code": 2031, "password": "gold"}), echo.clone()])
        .call("task", json!({}));
    assert_eq!(call.data(), echo);
}

#[test]
fn a_masked_value_keeps_its_tail_in_the_output() {
    let rest = "output: {card: '{{ fine.card }}'}\n    result: {mask: [card]}";
    let call = task("", "", rest)
        .serve()
        .reply(json!({"card": "LIB-0004242"}))
        .call("task", json!({}));
    assert_eq!(call.data(), json!({"card": "[withheld]4242"}));
}

#[test]
fn an_input_of_several_types_keeps_them_all() {
    let curation = "
        tools:
          task:
            description: A.
            input: {shelves: {type: [array, string], items: {type: integer}, minLength: 2}}
            steps: [{id: fine, operation: getFine}]";
    let mut server = Project::new(LIBRARY).curation(curation).serve();
    for (shelves, requests) in [
        (json!("ab"), 1),
        (json!([1]), 1),
        (json!("a"), 0),
        (json!(["a"]), 0),
    ] {
        assert_eq!(
            server.call("task", json!({"shelves": shelves})).sent.len(),
            requests,
            "{shelves}"
        );
    }
}
