//! What a task's conditions, questions and decoding must not let through.

use openapi2mcp_tests::{Era, Project, Reply, Value, assert_has, assert_lacks, json};

use crate::flows::{agree, task};

const READ: &str = "{id: loan, operation: getLoan, arguments: {id: a}}";

#[test]
fn a_scalar_reply_is_itself_beside_its_status() {
    for (test, no, yes) in [
        ("loan", json!(false), json!(true)),
        ("loan != 0", json!(0), json!(1)),
        ("loan is not none", Value::Null, json!(0)),
    ] {
        let step = format!("{{id: lent, operation: lend, when: loan._status == 200 and {test}}}");
        let mut server = task(&format!("steps: [{READ}, {step}]")).serve();
        for (reply, requests) in [(no, 1), (yes, 2)] {
            let call = server.reply(reply).call("run", json!({}));
            assert_eq!(call.lines().len(), requests, "{test}");
        }
    }
}

#[test]
fn what_is_decoded_passes_the_filter() {
    let mut server = task(&format!(
        r#"steps: [{READ}], output: {{
        a: "{{{{ loan.next_page_token | b64decode | fromjson }}}}",
        b: "{{{{ [loan.content] | map('b64decode') | first | regex_search('password=(.*)') }}}}"}}"#
    ))
    .serve();
    server.reply(json!({
        // {"password":"HUSH-1x9Zq","page":2}
        "next_page_token": "eyJwYXNzd29yZCI6IkhVU0gtMXg5WnEiLCJwYWdlIjoyfQ==",
        // A NUL, and password=HUSH-2y8Wp
        "content": "G1swbQAgcGFzc3dvcmQ9SFVTSC0yeThXcA==",
    }));
    let call = server.call("run", json!({}));
    assert_eq!(call.data()["a"]["page"], 2);
    assert_lacks(&call.text(), &["HUSH"]);
}

#[test]
fn a_part_of_a_transformed_secret_does_not_come_back() {
    for note in [
        "('u:' ~ (loan.password | b64decode)) | b64encode",
        "loan._headers['set-cookie'] | split(';') | first",
    ] {
        let step =
            format!(r#"{{id: lent, operation: lend, arguments: {{note: "{{{{ {note} }}}}"}}}}"#);
        let mut server = task(&format!("steps: [{READ}, {step}]")).serve();
        server.replies([
            Reply::json(json!({"password": "SFVTSC0xMjM0NQ=="}))
                .header("Set-Cookie", "sid=HUSH-12345; Path=/"),
            Reply::json(json!({"message": "no such HUSH-12345"})).status(400),
        ]);
        let call = server.call("run", json!({}));
        call.assert_fails(&["no such"]);
        assert_lacks(&call.text(), &["HUSH"]);
    }
}

#[test]
fn a_question_that_would_list_other_items_is_not_asked() {
    let chosen = "loans | selectattr('password', 'defined')";
    for (keys, listed) in [
        (format!(r#"for_each: "{chosen}""#), chosen),
        (format!(r#"for_each: "{chosen}""#), "loans"),
        ("for_each: loans, when: item.password".to_owned(), chosen),
    ] {
        let mut server = task(&format!(
            r#"steps: [{{id: loans, operation: listLoans}},
            {{id: ended, operation: endLoan, {keys}, arguments: {{id: '{{{{ item.id }}}}'}},
              confirm: "End {{{{ {listed} | map(attribute='id') | list }}}}?"}}]"#
        ))
        .serve_to(Era::Legacy, json!({"elicitation": {}}));
        server.reply(json!([{"id": "a", "password": "HUSH-12345"}, {"id": "b"}]));
        let (questions, response) = agree(&mut server, Era::Legacy);
        assert!(questions.is_empty());
        assert_has(&response.to_string(), &["would not show the items"]);
        assert_eq!(server.api.take_requests().len(), 1);
    }
}

#[test]
fn a_skipped_step_asks_for_a_later_write() {
    let project = task(&format!(
        "steps: [{READ}, {{id: tried, operation: preview, when: loan.old, confirm: Sure?}},
                 {{id: lent, operation: lend, when: loan.free}}]"
    ));
    for (is_free, asked) in [(true, 1), (false, 0)] {
        let mut server = project.serve_to(Era::Legacy, json!({"elicitation": {}}));
        server
            .api
            .handle(move |_| json!({"old": false, "free": is_free}).into());
        assert_eq!(agree(&mut server, Era::Legacy).0.len(), asked);
    }
}

#[test]
fn error_when_reads_an_apis_own_status() {
    for (reply, condition) in [
        ("{id: integer, _status: string}", "reply._status"),
        ("{id: integer}", "reply._status and reply._status != 'OK'"),
    ] {
        let mut server = Project::new(&format!("GET /loans as list: {{reply: {reply}}}"))
            .curation(&format!(
                "error_when: {condition}\ntools: {{run: {{operation: list}}}}"
            ))
            .serve();
        let call = server.reply(json!({"id": 1})).call("run", json!({}));
        assert_eq!(call.data(), json!({"id": 1}));
        let call = server
            .reply(json!({"_status": "ERR"}))
            .call("run", json!({}));
        call.assert_fails(&["ERR"]);
    }
}

#[test]
fn a_search_that_rereads_the_text_for_each_match_fails() {
    let output = r#"{found: "{{ loan | regex_findall('a.*z|a') }}"}"#;
    let mut server = task(&format!("steps: [{READ}], output: {output}")).serve();
    server.reply(Reply::new("text/plain", "a".repeat(90_000)));
    server.call("run", json!({})).assert_fails(&["output"]);
}

#[test]
fn a_limit_is_checked_first_whatever_reply_the_loop_waits_for() {
    let mut server = task(
        "input: {ids: {type: array, items: {type: string}}}, steps: [{id: lent, operation: lend},
         {id: ended, operation: endLoan, for_each: input.ids, max: 1, when: lent._status == 200,
          arguments: {id: '{{ item }}'}}]",
    )
    .serve();
    let call = server.call("run", json!({"ids": ["a", "b"]}));
    call.assert_refused(&["more than 1 items"]);
}

#[test]
fn an_input_that_was_not_given_has_no_json() {
    let mut server = task(
        "input: {v: {type: object, optional: true}}, steps: [{id: lent, operation: lend,
         arguments: {note: '{{ input.v | tojson }}', book: '[{{ input.v | tojson }}]'}}]",
    )
    .serve();
    let call = server.call("run", json!({}));
    assert_eq!(call.request().json(), json!({"book": "[null]"}));
}

#[test]
fn a_misspelt_name_or_span_in_quotes_is_refused() {
    for (expression, said) in [
        ("loan | map('uper')", "did you mean `upper`?"),
        (
            "loan | selectattr('a', 'defnied')",
            "did you mean `defined`?",
        ),
        ("now() | add_time('7 dys')", "`7 dys` is no span of time"),
    ] {
        task(&format!(
            r#"steps: [{READ}], output: {{a: "{{{{ {expression} }}}}"}}"#
        ))
        .assert_refused(&[said]);
    }
}
