//! The command line: exit codes, bad input, `inspect`, and a server's `tools` and `call`.

use openapi2mcp_tests::{Project, Reply, assert_has, assert_lacks, binary, json, run, snapshot};

const LIBRARY: &str = "
    GET /members/{id} as getMember:
      summary: Get a member.
      security: [{staff: []}]
      reply: {name: string, password_hash: string}
    POST /loans as lend: {body: {isbn!: string}}
    POST /signin as signIn: {summary: Sign in., body: {card!: string, password!: string}}
    GET /cards as listCards: {deprecated: true}
    GET /metrics as metrics: {x-internal: true}
    DELETE /members/{id} as expel:
    POST /fines as fine: {body: Undefined}
    securitySchemes: {staff: {type: http, scheme: bearer}}";

fn library() -> Project {
    Project::new(LIBRARY)
        .curation("exclude: [{method: delete}]")
        .env("LIBRARY_STAFF", "HUSH-staff-token")
}

/// Asserts that `generate` refuses, says `words` and leaves the folder as it was.
#[track_caller]
fn assert_generate_refuses(project: &Project, out: &str, words: &[&str]) {
    let before = snapshot(project.folder());
    run(project.command("generate").args(["--out", out])).assert_refused(words);
    assert_eq!(snapshot(project.folder()), before);
}

#[test]
fn every_command_refuses_bad_input_and_says_where() {
    let with_curation = |text| Project::new(LIBRARY).curation(text);
    let cases: [(Project, &[&str]); 9] = [
        (Project::with_spec("absent.yaml"), &["absent.yaml"]),
        (
            Project::with_spec("specs").file("specs/a.txt", "a"),
            &["specs"],
        ),
        (
            Project::with_spec("empty.yaml").bytes("empty.yaml", ""),
            &["empty.yaml"],
        ),
        (
            Project::with_spec("logo.png").bytes("logo.png", b"\x89PNG\r\n\x1a\n\0\0\xff"),
            &["logo.png"],
        ),
        (
            Project::from_yaml("services: {db: {image: postgres}}"),
            &["spec.yaml", "OpenAPI"],
        ),
        (
            Project::with_spec("a.json")
                .bytes("a.json", "{\n\"openapi\": \"3.0.3\",\n\"paths\": {]\n}"),
            &["a.json:3:"],
        ),
        (
            Project::new(LIBRARY).source_flags(&["--curation", "absent.yaml"]),
            &["absent.yaml"],
        ),
        (
            with_curation("name: library\ntools: a: b"),
            &["curation.yaml:3:"],
        ),
        (
            with_curation("tools:\n  lend:\n    operation: lnd"),
            &["curation.yaml:4:", "lnd", "lend"],
        ),
    ];
    for (project, words) in cases {
        project.assert_refused(words);
        run(&mut project.command("inspect")).assert_refused(words);
        assert_generate_refuses(&project, "new/library-mcp", words);
    }
}

#[test]
fn generate_will_not_write_over_something_else() {
    let project = library()
        .file("thesis/chapter.md", "Years of work.")
        .file("notes", "A file.");
    assert_generate_refuses(&project, "thesis", &["thesis"]);
    assert_generate_refuses(&project, "notes", &["notes"]);
    let project = project
        .file("tool/Cargo.toml", "[package]")
        .file("tool/src/main.rs", "fn main() {}");
    assert_generate_refuses(&project, "tool", &["tool"]);
}

#[test]
fn a_wrong_curation_leaves_an_existing_crate_as_it_was() {
    let project = library();
    run(project.command("generate").args(["--out", "library-mcp"])).assert_code(0);
    let project = project.file("curation.yaml", "version: 1\nexclude: [{tag: nowhere}]");
    assert_generate_refuses(&project, "library-mcp", &["curation.yaml:2:", "nowhere"]);
}

#[test]
fn generate_ends_with_the_variables_to_set_and_writes_no_secret() {
    let project = library();
    let done = run(project.command("generate").args(["--out", "library-mcp"])).assert_code(0);
    assert_has(&done.said(), &["LIBRARY_STAFF"]);
    for bytes in snapshot(&project.path("library-mcp"))
        .into_values()
        .flatten()
    {
        assert_lacks(&String::from_utf8_lossy(&bytes), &["HUSH-staff-token"]);
    }
}

#[test]
fn wrong_flags_exit_with_2() {
    for (flags, word) in [
        (["--timeout", "soon"], "--timeout"),
        (["--listing", "some"], "--listing"),
        (["--base-url", "not a url"], "--base-url"),
        (["--base-url", "file:///books"], "--base-url"),
        (["--max-reply-size", "huge"], "--max-reply-size"),
    ] {
        library().flags(&flags).assert_refused(&[word]);
    }
}

#[test]
fn with_no_tool_left_only_inspect_runs() {
    let project = Project::new("GET /cards as listCards: {deprecated: true}");
    project.assert_refused(&["tool"]);
    assert_generate_refuses(&project, "library-mcp", &["tool"]);
    assert_eq!(project.inspect()["skipped"][0]["kind"], "deprecated");
}

#[test]
fn inspect_accounts_for_every_operation() {
    let report = library().inspect();
    let tools: Vec<_> = report["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| (&tool["name"], &tool["operations"]))
        .collect();
    assert_eq!(
        json!(tools),
        json!([
            ["get_member", ["GET /members/{id}"]],
            ["lend", ["POST /loans"]]
        ])
    );
    let skipped = report["skipped"].as_array().unwrap();
    assert_eq!(skipped.len(), 5);
    for (operation, kind) in [
        ("POST /signin", "credential"),
        ("GET /cards", "deprecated"),
        ("GET /metrics", "internal"),
        ("DELETE /members/{id}", "excluded"),
        ("POST /fines", "unsupported"),
    ] {
        let entry = skipped
            .iter()
            .find(|entry| entry["operation"] == operation)
            .expect(operation);
        assert_eq!(entry["kind"], kind);
        assert_ne!(entry["reason"].as_str().unwrap(), "");
    }
    assert!(report["warnings"].is_array());
}

#[test]
fn inspect_as_text_shows_what_goes_in_what_is_added_and_what_is_withheld() {
    let shown = run(&mut library().command("inspect")).assert_code(0).stdout;
    assert_has(
        &shown,
        &[
            "get_member",
            "GET /members/{id}",
            "isbn",
            "LIBRARY_STAFF",
            "password_hash",
            "POST /signin",
        ],
    );
    assert_lacks(&shown, &["\x1b["]);
}

#[test]
fn tools_prints_the_listing() {
    let listed = run(library().serve_command().arg("tools"))
        .assert_code(0)
        .stdout;
    assert_has(&listed, &["get_member", "Get a member.", "lend"]);
    assert_lacks(&listed, &["sign_in", "expel"]);
}

#[test]
fn call_prints_the_filtered_result_and_exits_with_1_on_failure() {
    let project = library();
    let call = |arguments| {
        run(project
            .serve_command()
            .args(["call", "get_member", arguments]))
    };
    project
        .api
        .script([json!({"name": "Reader", "password_hash": "HUSH-hash"})]);
    assert_eq!(
        call(r#"{"id": "7"}"#).assert_code(0).json(),
        json!({"name": "Reader", "_withheld": ["password_hash"]})
    );
    project
        .api
        .script([Reply::json(json!({"detail": "left town"})).status(410)]);
    assert_has(
        &call(r#"{"id": "7"}"#).assert_code(1).said(),
        &["410", "left town"],
    );
    call("{id: 7").assert_refused(&["JSON"]);
    assert_eq!(project.api.take_requests().len(), 2);
}

#[test]
fn a_dry_run_shows_the_request_and_sends_nothing() {
    let project = library();
    let shown =
        run(project
            .serve_command()
            .args(["call", "get_member", r#"{"id": "7"}"#, "--dry-run"]))
        .assert_code(0);
    assert_has(&shown.stdout, &["GET", "/members/7"]);
    assert!(project.api.take_requests().is_empty());
}

#[test]
fn a_flag_is_also_a_variable_and_the_flag_wins() {
    let project = library().env("LIBRARY_MCP_BASE_URL", "$API/from-variable");
    let target = |project: Project| {
        project
            .serve()
            .call("lend", json!({"isbn": "978"}))
            .request()
            .target
            .clone()
    };
    assert_eq!(target(project.clone()), "/from-variable/loans");
    assert_eq!(
        target(project.flags(&["--base-url", "$API/from-flag"])),
        "/from-flag/loans"
    );
    assert_eq!(
        library()
            .env("LIBRARY_MCP_READ_ONLY", "true")
            .serve()
            .tool_names(),
        ["get_member"]
    );
}

#[test]
fn the_name_comes_from_the_user_and_never_from_the_spec() {
    let project = Project::new(LIBRARY).file("named.yaml", "version: 1\nname: branch");
    for (flags, variable) in [
        (&[][..], "OPENAPI2MCP_STAFF"),
        (&["--curation", "named.yaml"], "BRANCH_STAFF"),
        (
            &["--curation", "named.yaml", "--name", "city-hall"],
            "CITY_HALL_STAFF",
        ),
    ] {
        let mut command = project.program(binary("openapi2mcp"));
        command.args(["serve", "spec.json"]).args(flags).args([
            "call",
            "get_member",
            r#"{"id": "7"}"#,
        ]);
        assert_has(&run(&mut command).assert_code(1).said(), &[variable]);
    }
    let done = run(project.program(binary("openapi2mcp")).args([
        "generate",
        "spec.json",
        "--out",
        "annex-mcp",
    ]));
    assert_has(&done.assert_code(0).said(), &["ANNEX_STAFF"]);
}

#[test]
fn a_secret_in_the_base_url_is_never_printed() {
    let project = Project::new(LIBRARY);
    let serve = |url: &str, words: &[&str]| {
        run(project
            .command("serve")
            .args(["--base-url", url])
            .args(words))
    };
    let refused = serve("http://clerk:HUSH@127.0.0.1:1", &["tools"]).assert_code(2);
    assert_lacks(&refused.stderr, &["HUSH"]);
    let entry = serve("http://127.0.0.1:1/?key=HUSH", &["config", "cursor"]).assert_code(0);
    assert_lacks(&entry.stdout, &["HUSH"]);
    assert_has(&entry.stdout, &["LIBRARY_MCP_BASE_URL"]);
}

#[test]
fn a_placeholder_from_a_hosts_entry_is_no_credential() {
    let project = Project::new(LIBRARY).env("LIBRARY_STAFF", "<the value of LIBRARY_STAFF>");
    let report = run(project.serve_command().arg("doctor")).assert_code(1);
    assert_has(&report.stdout, &["missing  LIBRARY_STAFF"]);
}
