//! Tools of several steps: values between steps, failures in the middle, polls and progress.

use openapi2mcp_tests::{Era, Project, Reply, Value, assert_has, assert_lacks, json, run};

const LIBRARY: &str = "
    GET /loans/{id} as getLoan:
      reply: {state: string, weeks: integer, books: [string], renewal_secret: string}
    POST /renewals as renew:
      body: {voucher!: string, weeks!: integer, books: [string], memo: string}
      reply: {id: string, due: string}
    POST /letters as write:
    DELETE /holds/{id} as release:
    POST /audits as startAudit:
    GET /audits/{id} as getAudit:";

const RENEW: &str = r#"
    tools:
      renew:
        description: Renew a loan.
        input:
          loan: {type: string}
          extra: {type: integer, default: 1}
          memo: {type: string, optional: true}
        steps:
          - id: loan
            operation: getLoan
            arguments: {id: "{{ input.loan }}"}
            require: {that: "loan.state == 'open'", else: The loan is closed.}
          - id: renewal
            operation: renew
            arguments:
              voucher: "{{ loan.renewal_secret }}"
              weeks: "{{ loan.weeks + input.extra }}"
              books: "{{ loan.books }}"
              memo: "{{ input.memo }}"
          - {id: letter, operation: write}
        output: {due: "{{ renewal.due }}", weeks: "{{ loan.weeks }}", summary: "Loan {{ input.loan }} is due {{ renewal.due }}."}"#;

fn renewing(curation: &str) -> Project {
    Project::new(LIBRARY).curation(curation)
}

fn open_loan() -> Reply {
    json!({"state": "open", "weeks": 3, "books": ["978"], "renewal_secret": "HUSH-voucher"}).into()
}

fn renewal() -> Reply {
    json!({"id": "n1", "due": "in May"}).into()
}

#[test]
fn steps_pass_typed_values_and_secrets_that_the_model_never_sees() {
    let mut server = renewing(RENEW).serve();
    assert_eq!(server.tool_names(), ["renew"]);
    assert_eq!(server.arguments("renew"), ["extra", "loan!", "memo"]);
    let call = server
        .replies([open_loan(), renewal()])
        .call("renew", json!({"loan": "L7"}));
    assert_eq!(
        call.lines(),
        ["GET /loans/L7", "POST /renewals", "POST /letters"]
    );
    assert_eq!(
        call.sent[1].json(),
        json!({"voucher": "HUSH-voucher", "weeks": 4, "books": ["978"]})
    );
    assert_eq!(
        call.data(),
        json!({"due": "in May", "weeks": 3, "summary": "Loan L7 is due in May."})
    );
    server
        .call("renew", json!({"loan": "L7", "extra": "many"}))
        .assert_refused(&["extra"]);
}

#[test]
fn a_requirement_that_does_not_hold_stops_the_task() {
    let mut server = renewing(RENEW).serve();
    for reply in [json!({"state": "returned"}), json!({})] {
        let call = server.reply(reply).call("renew", json!({"loan": "L7"}));
        assert_eq!(
            call.assert_fails(&["The loan is closed."]).lines(),
            ["GET /loans/L7"]
        );
    }
}

#[test]
fn a_failure_names_its_step_and_the_writes_done_and_repeats_none() {
    let mut server = renewing(RENEW).serve();
    let refusal = Reply::new("text/plain", "no paper for HUSH-voucher").status(503);
    let call = server
        .replies([open_loan(), renewal(), refusal])
        .call("renew", json!({"loan": "L7"}));
    assert_eq!(
        call.assert_fails(&["letter", "renewal", "503", "no paper"])
            .sent
            .len(),
        3
    );
}

#[test]
fn a_secret_from_one_step_stays_out_of_later_replies() {
    let mut server = renewing(RENEW).serve();
    let call = server
        .replies([open_loan(), json!({"due": "see HUSH-voucher"}).into()])
        .call("renew", json!({"loan": "L7"}));
    assert_eq!(call.data()["due"], "see [withheld]");
}

#[test]
fn arguments_and_replies_are_data_and_never_templates() {
    let mut server = renewing(RENEW).serve();
    let injected = "{{ loan.renewal_secret }}";
    let call = server
        .replies([open_loan(), json!({"due": injected}).into()])
        .call("renew", json!({"loan": "{% raw %}", "memo": injected}));
    assert_eq!(call.sent[0].target, "/loans/%7B%25%20raw%20%25%7D");
    assert_eq!(
        (&call.sent[1].json()["memo"], &call.data()["due"]),
        (&json!(injected), &json!(injected))
    );
}

#[test]
fn numbers_keep_every_digit_between_steps() {
    let curation = RENEW.replace("loan.weeks + input.extra", "loan.weeks");
    let loan = Reply::new(
        "application/json",
        r#"{"state": "open", "weeks": 36028797018963969, "books": [], "renewal_secret": "HUSH-voucher"}"#,
    );
    let call = renewing(&curation)
        .serve()
        .replies([loan, renewal()])
        .call("renew", json!({"loan": "L7"}));
    assert_has(&call.sent[1].text(), &[r#""weeks":36028797018963969"#]);
    assert_eq!(call.data()["weeks"].to_string(), "36028797018963969");
}

#[test]
fn annotations_follow_the_steps_and_the_output_defaults_to_the_last_reply() {
    let mut server = renewing(
        "
        tools:
          look: {description: Look., steps: [{id: loan, operation: getLoan, arguments: {id: L7}}]}
          drop: {description: Drop., steps: [{id: loan, operation: getLoan, arguments: {id: L7}}, {id: hold, operation: release, arguments: {id: H1}}]}",
    )
    .serve();
    assert_eq!(server.tool("look")["annotations"]["readOnlyHint"], true);
    let drop = server.tool("drop")["annotations"].take();
    assert!(
        drop["readOnlyHint"] == false && drop["destructiveHint"] == true,
        "{drop}"
    );
    assert_eq!(
        server.reply(open_loan()).call("look", json!({})).data(),
        json!({"state": "open", "weeks": 3, "books": ["978"]})
    );
}

#[test]
fn a_wrong_task_is_refused_at_its_line() {
    let cases: [(&str, &str, &[&str]); 8] = [
        (
            "{{ input.loan }}\"}",
            "{{ input.lone }}\"}",
            &[":12:", "lone"],
        ),
        (
            "{{ input.loan }}\"}",
            "{{ renewal.id }}\"}",
            &[":12:", "renewal"],
        ),
        ("loan.state == 'open'", "loan.state ==", &[":13:"]),
        (
            "loan.state == 'open'",
            "loan.staet == 'open'",
            &[":13:", "staet", "state"],
        ),
        ("memo: \"{{", "meme: \"{{", &[":20:", "meme", "memo"]),
        ("operation: write", "operation: release", &[":21:", "id"]),
        ("id: letter", "id: loan", &[":21:", "loan"]),
        (
            "\"{{ renewal.due }}\"",
            "\"{{ loan.renewal_secret | upper }}\"",
            &[":22:", "renewal_secret", "allow"],
        ),
    ];
    for (right, wrong, words) in cases {
        renewing(&RENEW.replacen(right, wrong, 1)).assert_refused(words);
    }
}

#[test]
fn an_expression_is_bounded_in_work() {
    let endless = "{% for a in range(9999) %}{% for b in range(9999) %}{% for c in range(9999) %}{% endfor %}{% endfor %}{% endfor %}";
    let project = renewing(&RENEW.replacen("{{ input.loan }}", endless, 1)).memory_capped();
    let done = run(project
        .serve_command()
        .args(["call", "renew", r#"{"loan": "L7"}"#]));
    assert!(matches!(done.code, Some(1 | 2)), "{done:?}");
    assert!(project.api.take_requests().is_empty());
}

#[test]
fn inspect_shows_the_steps() {
    let project = renewing(RENEW);
    assert_eq!(
        project.inspect()["tools"][0]["operations"],
        json!(["GET /loans/{id}", "POST /renewals", "POST /letters"])
    );
    assert_has(
        &run(&mut project.command("inspect")).stdout,
        &["renewal", "letter"],
    );
}

fn auditing(timeout: &str) -> Project {
    renewing(&format!(
        r#"
        tools:
          audit:
            description: Count the stock.
            steps:
              - {{id: started, operation: startAudit}}
              - id: audit
                operation: getAudit
                arguments: {{id: "{{{{ started.id }}}}"}}
                poll: {{until: audit.phase == 'counted', fail: audit.phase == 'lost', every: 100ms, timeout: {timeout}}}"#
    ))
}

fn phase(phase: &str) -> Value {
    json!({"id": "a1", "phase": phase, "api_key": "HUSH-audit-key"})
}

#[test]
fn a_poll_repeats_its_read_and_reports_rising_progress() {
    for era in Era::BOTH {
        let mut server = auditing("1m").serve_to(era, json!({}));
        server.replies(["queued", "counting", "counting", "counted"].map(phase));
        let call = server.request(
            "tools/call",
            json!({"name": "audit", "_meta": {"progressToken": "stock"}}),
        );
        assert_eq!(
            call.lines(),
            [
                "POST /audits",
                "GET /audits/a1",
                "GET /audits/a1",
                "GET /audits/a1"
            ]
        );
        assert_eq!(call.data(), json!({"id": "a1", "phase": "counted"}));
        let reports = &server.client.inbox;
        assert!(
            reports
                .iter()
                .all(|report| report["method"] == "notifications/progress"
                    && report["params"]["progressToken"] == "stock")
        );
        let progress: Vec<_> = reports
            .iter()
            .map(|report| report["params"]["progress"].as_f64().unwrap())
            .collect();
        assert!(
            progress.len() >= 2 && progress.is_sorted_by(|a, b| a < b),
            "{progress:?}"
        );
    }
}

#[test]
fn progress_is_sent_only_to_a_client_that_asked() {
    let mut server = auditing("1m").serve();
    server
        .replies(["queued", "counting", "counted"].map(phase))
        .call("audit", json!({}))
        .result();
    assert!(server.client.inbox.is_empty());
}

#[test]
fn a_poll_fails_when_its_job_does() {
    let call = auditing("1m")
        .serve()
        .replies(["queued", "lost"].map(phase))
        .call("audit", json!({}));
    assert_eq!(call.assert_fails(&["audit", "started"]).sent.len(), 2);
}

#[test]
fn a_poll_that_runs_out_gives_its_last_reply_and_a_notice() {
    let call = auditing("500ms")
        .serve()
        .reply(phase("counting"))
        .call("audit", json!({}));
    assert_eq!(call.data(), json!({"id": "a1", "phase": "counting"}));
    assert!(call.remark("_notice").is_string());
}

#[test]
fn cancelling_stops_the_step_in_flight_and_those_after_it() {
    let mut server = renewing(RENEW).flags(&["--timeout", "1h"]).serve();
    server.replies([open_loan(), Reply::silence()]);
    let id = server.client.begin(
        "tools/call",
        json!({"name": "renew", "arguments": {"loan": "L7"}}),
    );
    server.api.wait_for_requests(2);
    server
        .client
        .notify("notifications/cancelled", json!({"requestId": id}));
    server.api.wait_until_abandoned();
    server.client.close();
    assert_lacks(&format!("{:?}", server.api.take_requests()), &["/letters"]);
}

#[test]
fn a_step_has_its_own_slashes_whatever_a_tool_of_its_operation_has() {
    let curation = r#"
    tools:
      read: {operation: getPage, arguments: {path: {slashes: true}}}
      read_both:
        description: Read a page as one name and as a path.
        input: {path: {type: string}}
        steps:
          - {id: name, operation: getPage, arguments: {path: "{{ input.path }}"}}
          - {id: page, operation: getPage, arguments: {path: "{{ input.path }}"}, slashes: [path]}"#;
    let mut server = Project::new("GET /wiki/{path} as getPage:")
        .curation(curation)
        .serve();
    let call = server.call("read_both", json!({"path": "a/b"}));
    let targets: Vec<_> = call.sent.iter().map(|sent| &sent.target).collect();
    assert_eq!(targets, ["/wiki/a%2Fb", "/wiki/a/b"]);
}

const EXPORTS: &str = "
    POST /exports as start:
    GET /exports/{id} as status: {header: {X-Upload-Token: string}}";

fn export(second_step: &str) -> Project {
    Project::new(EXPORTS).curation(&format!(
        "tools: {{export: {{description: Export., input: {{note: {{optional: true}}}}, steps: [{{id: job, operation: start}}, {{id: now, operation: status, {second_step}}}]}}}}"
    ))
}

#[test]
fn a_poll_that_runs_out_names_its_job() {
    let mut server = export(
        "arguments: {id: '{{ job.id }}'}, poll: {until: now.done, every: 1ms, timeout: 1ms}",
    )
    .serve();
    let call = server
        .replies([json!({"id": "job-7"}), json!({"done": false})])
        .call("export", json!({}));
    assert_has(call.remark("_notice").as_str().unwrap(), &["job-7"]);
}

#[test]
fn a_step_takes_a_credential_from_a_reply_but_not_from_the_model() {
    let mut server = export("arguments: {id: one, x_upload_token: '{{ job.secret }}'}").serve();
    let call = server
        .replies([
            json!({"secret": "HUSH-upload"}),
            json!({"saw": "HUSH-upload"}),
        ])
        .call("export", json!({}));
    assert_eq!(call.sent[1].header("x-upload-token"), Some("HUSH-upload"));
    assert_eq!(call.data(), json!({"saw": "[withheld]"}));
    export("arguments: {id: one, x_upload_token: '{{ input.note }}'}")
        .assert_refused(&["x_upload_token"]);
}
