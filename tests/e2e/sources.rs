//! Where a spec comes from (files, a URL, standard input) and how it was saved.

use std::fs::File;

use openapi2mcp_tests::{Project, Reply, Value, assert_has, assert_lacks, json, run};

/// A spec whose `lend` takes the body at `reference`, beside an operation that needs nothing.
fn spec_with_body(reference: &str) -> String {
    let body =
        json!({"required": true, "content": {"application/json": {"schema": {"$ref": reference}}}});
    json!({
        "openapi": "3.0.3",
        "info": {"title": "Library", "version": "1"},
        "servers": [{"url": "../v1"}],
        "paths": {"/loans": {"get": {"operationId": "list"}, "post": {"operationId": "lend", "requestBody": body}}},
    })
    .to_string()
}

const LOAN: &str = "{type: object, properties: {weeks: {type: integer}}}";

fn tool_names(report: &Value) -> Vec<&str> {
    report["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].as_str().unwrap())
        .collect()
}

#[test]
fn a_reference_is_relative_to_the_file_that_holds_it() {
    let mut server = Project::with_spec("api/root.json")
        .file("api/root.json", &spec_with_body("parts/loan%20form.yaml#/Loan"))
        .file("api/parts/loan form.yaml", "
            Loan: {type: object, properties: {weeks: {$ref: '#/Weeks'}, member: {$ref: ../../shared/member.json}}}
            Weeks: {type: integer, maximum: 6}")
        .file("shared/member.json", r#"{"type": "object", "properties": {"last": {"$ref": "../api/parts/loan%20form.yaml#/Loan"}}}"#)
        .flags(&["--base-url", "$API"])
        .serve();
    let loan = json!({"weeks": 6, "member": {"last": {"weeks": 2}}});
    assert_eq!(server.call("lend", loan.clone()).request().json(), loan);
    server
        .call("lend", json!({"member": {"last": {"weeks": 7}}}))
        .assert_refused(&["weeks", "6"]);
}

#[test]
fn a_spec_comes_from_standard_input() {
    let project = Project::with_spec("-")
        .file("piped", &spec_with_body("loan.yaml"))
        .file("loan.yaml", LOAN);
    let piped = File::open(project.path("piped")).unwrap();
    let report = run(project
        .command("inspect")
        .args(["--format", "json"])
        .stdin(piped))
    .assert_code(0)
    .json();
    assert_eq!(tool_names(&report), ["list", "lend"]);
}

/// A project whose spec is at a URL of the API, with `/docs/loan.yaml` on both origins.
fn published(reference: impl Fn(&Project) -> String) -> Project {
    let project = Project::with_spec("$API/docs/openapi.json");
    let spec = spec_with_body(&reference(&project));
    project.other.script([Reply::new("text/plain", LOAN)]);
    project.api.handle(move |request| match request.path() {
        "/docs/openapi.json" => Reply::new("application/json", spec.clone()).gzipped(),
        "/docs/loan.yaml" => Reply::new("application/yaml", LOAN),
        _ => json!({}).into(),
    });
    project
}

#[test]
fn a_spec_at_a_url_resolves_references_and_its_server_against_it() {
    let mut server = published(|_| "loan.yaml".into()).serve();
    let call = server.call("lend", json!({"weeks": 2}));
    assert_eq!(
        call.lines(),
        [
            "GET /docs/openapi.json",
            "GET /docs/loan.yaml",
            "POST /v1/loans"
        ]
    );
}

#[test]
fn a_url_that_has_no_spec_is_reported_with_its_status() {
    let project = Project::with_spec("$API/openapi.json");
    project.api.script([Reply::empty(404)]);
    project.assert_refused(&["/openapi.json", "404"]);
}

#[test]
fn a_reference_to_another_origin_needs_the_flag() {
    let elsewhere = |project: &Project| format!("{}/docs/loan.yaml", project.other.url);
    let local = Project::with_spec("spec.json");
    let spec = spec_with_body(&elsewhere(&local));
    local.other.script([Reply::new("text/plain", LOAN)]);
    for project in [published(elsewhere), local.file("spec.json", &spec)] {
        assert_has(
            &run(&mut project.command("inspect")).said(),
            &["--allow-remote-refs"],
        );
        assert!(project.other.take_requests().is_empty());
        assert_eq!(
            tool_names(&project.source_flags(&["--allow-remote-refs"]).inspect()),
            ["list", "lend"]
        );
    }
}

#[test]
fn a_redirect_does_not_take_a_reference_to_another_origin() {
    let project = Project::with_spec("$API/openapi.json");
    let moved = Reply::redirect(302, &format!("{}/loan.yaml", project.other.url));
    project.api.script([
        Reply::new("application/json", spec_with_body("loan.yaml")),
        moved,
    ]);
    let said = run(&mut project.command("inspect")).said();
    assert_has(&said, &["--allow-remote-refs"]);
    assert_eq!(project.api.take_requests().len(), 2);
    assert!(project.other.take_requests().is_empty());
}

#[test]
fn a_remote_document_never_reads_a_local_file() {
    let project = published(|project| format!("file://{}", project.path("private.yaml").display()))
        .file(
            "private.yaml",
            "{type: object, properties: {diary_entry: {type: string}}}",
        )
        .source_flags(&["--allow-remote-refs"]);
    let said = run(&mut project.command("inspect")).said();
    assert_has(&said, &["private.yaml"]);
    assert_lacks(&said, &["diary_entry"]);
}

/// The same text in each way that an editor may save it.
fn saved(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        text.replace('\n', "\r\n").into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
    ]
}

#[test]
fn encodings_line_ends_and_extensions_make_no_difference() {
    let yaml = "openapi: 3.0.3\ninfo: {title: Bücher, version: '1'}\npaths:\n  /a:\n    get:\n      operationId: a\n      description: |\n        Größe 📚\n        zwei\n";
    let json = "{\"openapi\": \"3.0.3\", \"info\": {\"title\": \"Bücher\", \"version\": \"1\"},\n\t\"paths\": {\"/a\": {\"get\": {\"operationId\": \"a\", \"description\": \"Größe 📚\\nzwei\\n\"}}}}";
    let curation = "version: 1\ntools:\n  size:\n    operation: a\n    title: Maße\n";
    let mut listings = Vec::new();
    for (name, text) in [("spec.json", yaml), ("SPEC.YML", json)] {
        for (spec, curation) in saved(text).into_iter().zip(saved(curation)) {
            let project = Project::with_spec(name)
                .bytes(name, spec)
                .bytes("curation.txt", curation);
            let project = project
                .source_flags(&["--curation", "curation.txt"])
                .flags(&["--base-url", "$API"]);
            listings.push(project.serve().tool("size"));
        }
    }
    assert_has(&listings[0].to_string(), &["Größe 📚", "Maße"]);
    assert!(
        listings.iter().all(|listing| *listing == listings[0]),
        "{listings:#?}"
    );
}

#[test]
fn a_mistake_has_the_same_place_in_every_encoding() {
    for curation in saved("version: 1\n# Größe\nincldue: all\n") {
        let project = Project::new("GET /books:")
            .bytes("c.yaml", curation)
            .source_flags(&["--curation", "c.yaml"]);
        project.assert_refused(&["c.yaml:3:1", "include"]);
    }
}

#[test]
fn a_spec_header_stays_on_its_origin_and_off_the_record() {
    let other = openapi2mcp_tests::Api::start();
    other.handle(|_| Reply::new("application/yaml", LOAN));
    let project = Project::with_spec("$API/spec.json");
    let elsewhere = format!("{}/loan.yaml", other.url);
    project.api.handle(move |request| match request.path() {
        _ if request.header("x-token") != Some("HUSH") => Reply::empty(401),
        "/spec.json" => Reply::redirect(302, "/moved.json"),
        "/moved.json" => Reply::new("application/json", spec_with_body("loan.yaml")),
        _ => Reply::redirect(302, &elsewhere),
    });
    let refused = run(&mut project.command("inspect")).assert_code(2);
    assert_has(&refused.stderr, &["401", "--spec-header"]);
    let refused = run(project.command("inspect").args(["--spec-header", "HUSH"])).assert_code(2);
    assert_has(&refused.stderr, &["'Name: value'"]);

    let flags = [
        "--spec-header",
        "X-Token: HUSH",
        "--allow-remote-refs",
        "--out",
        "crate",
    ];
    run(project.command("generate").args(flags)).assert_code(0);
    let lock = std::fs::read_to_string(project.path("crate/contracts.lock")).unwrap();
    assert_has(&lock, &["argument weeks"]);
    assert_lacks(&lock, &["HUSH", "X-Token"]);

    let mut check = project.program(openapi2mcp_tests::binary("openapi2mcp"));
    check.env("OPENAPI2MCP_SPEC_HEADER", "X-Team: books\nX-Token: HUSH\n");
    run(check.args(["check", "crate"])).assert_code(0);
    let strangers = other.take_requests();
    assert_eq!(strangers.len(), 2);
    assert!(
        strangers
            .iter()
            .all(|request| request.header("x-token").is_none())
    );
}
