//! The lock, `check`, and generating into a crate that is already there.

use std::fs;

use openapi2mcp_tests::{Finished, Project, assert_has, assert_lacks, binary, json, run, snapshot};

const SPEC: &str = "
    GET /books/{isbn} as getBook: {tags: [books], summary: Get a book., query: {branch: string}, reply: Book}
    GET /members/{id} as getMember: {tags: [members], reply: Member}
    schemas:
      Book: {title: string, remark: string, sequel: Book, shelf: {row: integer}}
      Member: {id: string, card: {colour: string}, hobbies: {pet: string}}";

const CURATION: &str = "
    include: all
    fields: {withhold: [Book.remark]}
    tools:
      get_book: {operation: getBook, arguments: {branch: {value: main}}}
      get_member: {operation: getMember, result: {select: [id, card]}}";

fn generated() -> Project {
    let project = Project::new(SPEC).curation(CURATION);
    generate(&project, &[]).assert_code(0);
    project
}

fn generate(project: &Project, flags: &[&str]) -> Finished {
    run(project
        .command("generate")
        .args(["--out", "library-mcp"])
        .args(flags))
}

fn check(project: &Project, flags: &[&str]) -> Finished {
    run(project
        .program(binary("openapi2mcp"))
        .args(["check", "library-mcp"])
        .args(flags))
}

fn read(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap()
}

#[track_caller]
pub fn edit(project: &Project, name: &str, from: &str, to: &str) {
    let text = read(project, name);
    assert_has(&text, &[from]);
    fs::write(project.path(name), text.replace(from, to)).unwrap();
}

/// Puts a value at a path of keys, separated by spaces, in the spec.
fn set(project: &Project, path: &str, value: serde_json::Value) {
    let mut spec: serde_json::Value = read(project, "spec.json").parse().unwrap();
    *path.split(' ').fold(&mut spec, |node, key| &mut node[key]) = value;
    fs::write(project.path("spec.json"), spec.to_string()).unwrap();
}

#[track_caller]
fn assert_drift(project: &Project, kind: &str, words: &[&str]) {
    let drift = check(project, &["--format", "json"]).assert_code(1).json();
    assert_has(&drift[kind].to_string(), words);
    if kind != "widened" {
        assert_eq!(drift["widened"], json!([]));
    }
    assert_has(&generate(project, &[]).assert_code(0).stdout, words);
    check(project, &[]).assert_code(0);
}

#[test]
fn changes_to_the_spec_are_sorted() {
    let project = generated();
    let (text, done) = (
        json!({"type": "string"}),
        json!({"204": {"description": "Done."}}),
    );
    for (path, value, kind, words) in [
        (
            "components schemas Book properties cost",
            text.clone(),
            "widened",
            ["Book", "cost"],
        ),
        (
            "components schemas Book properties shelf properties bay",
            text.clone(),
            "widened",
            ["shelf", "bay"],
        ),
        (
            "components schemas Member properties card properties motto",
            text.clone(),
            "widened",
            ["card", "motto"],
        ),
        (
            "components schemas Book properties password",
            text,
            "wording",
            ["password", "withheld"],
        ),
        (
            "components schemas Book properties shelf properties",
            json!({"bay": {"type": "string"}}),
            "breaking",
            ["removed", "row"],
        ),
        (
            "paths /books/{isbn} delete",
            json!({"operationId": "burn", "responses": done}),
            "widened",
            ["burn", "DELETE"],
        ),
        (
            "paths /books/{isbn} delete deprecated",
            json!(true),
            "breaking",
            ["burn", "removed"],
        ),
        (
            "paths /books/{isbn} get summary",
            json!("Fetch a book."),
            "wording",
            ["get_book", "Fetch a book."],
        ),
        (
            "servers",
            json!([{"url": "https://elsewhere.example"}]),
            "widened",
            ["url", "elsewhere"],
        ),
    ] {
        set(&project, path, value);
        assert_drift(&project, kind, &words);
    }
}

#[test]
fn a_loosened_curation_widens_and_a_tightened_one_breaks() {
    let project = generated();
    for (from, to, kind, word) in [
        (
            "withhold: [Book.remark]",
            "mask: [Book.remark]",
            "widened",
            "remark",
        ),
        (
            "{value: main}",
            "{description: Where.}",
            "widened",
            "removed pin",
        ),
        ("[id, card]", "[id, card, hobbies.pet]", "widened", "pet"),
        (
            "operation: getBook,",
            "operation: getBook, read_only: false,",
            "breaking",
            "effect",
        ),
        ("[id, card, hobbies.pet]", "[id]", "breaking", "card"),
        (
            "{description: Where.}",
            "{description: Where., required: true}",
            "breaking",
            "branch",
        ),
    ] {
        edit(&project, "curation.yaml", from, to);
        assert_drift(&project, kind, &[word]);
    }
}

#[test]
fn a_new_field_that_select_leaves_out_is_no_drift() {
    let project = generated();
    set(
        &project,
        "components schemas Member properties hobbies properties sport",
        json!({"type": "string"}),
    );
    check(&project, &[]).assert_code(0);
}

#[test]
fn a_new_field_that_a_task_passes_on_from_an_earlier_step_widens() {
    for template in [
        "{{ book.shelf }}",
        "{{ book['shelf'] }}",
        "{% set book = book %}{{ book }}",
        "{% for book in [book] %}{{ book }}{% endfor %}",
        "{% with book = book %}{{ book }}{% endwith %}",
    ] {
        let project = Project::new(SPEC).curation(&format!(
            r#"
            tools:
              loan:
                description: Show a loan.
                steps:
                  - {{id: book, operation: getBook, arguments: {{isbn: "1"}}}}
                  - {{id: member, operation: getMember, arguments: {{id: "2"}}}}
                output: {{shelf: "{template}"}}"#
        ));
        generate(&project, &[]).assert_code(0);
        set(
            &project,
            "components schemas Book properties shelf properties bay",
            json!({"type": "string"}),
        );
        assert_drift(&project, "widened", &["bay"]);
    }
}

#[test]
fn a_second_run_touches_nothing() {
    let project = generated();
    let times = || {
        ["contracts.lock", "src/tools/books.rs"].map(|name| {
            project
                .path("library-mcp")
                .join(name)
                .metadata()
                .unwrap()
                .modified()
                .unwrap()
        })
    };
    let before = times();
    assert_has(
        &generate(&project, &[]).assert_code(0).stdout,
        &["up to date"],
    );
    assert_eq!(times(), before);
    assert_eq!(
        generate(&project, &["--quiet"])
            .assert_code(0)
            .said()
            .trim(),
        ""
    );
}

#[test]
fn the_users_files_stay_and_stale_ones_go() {
    let project = generated()
        .file("library-mcp/src/custom.rs", "// Mine.")
        .file("library-mcp/src/tools/mine.rs", "// Mine.");
    set(&project, "paths /members/{id} get tags", json!(["people"]));
    generate(&project, &["--force"]).assert_code(0);
    assert!(project.path("library-mcp/src/tools/people.rs").exists());
    assert!(!project.path("library-mcp/src/tools/members.rs").exists());
    for name in ["library-mcp/src/custom.rs", "library-mcp/src/tools/mine.rs"] {
        assert_has(&read(&project, name), &["// Mine."]);
    }
}

#[test]
fn a_vendor_folder_of_an_earlier_version_is_brought_up_to_date() {
    let project = generated();
    let current = snapshot(project.folder());
    // Earlier versions had no contract crate, and kept its files in the runtime.
    let vendor = project.path("library-mcp/vendor");
    let moved = vendor.join("openapi2mcp-runtime/src/contract");
    fs::rename(vendor.join("openapi2mcp-contract/src"), moved).unwrap();
    fs::remove_dir_all(vendor.join("openapi2mcp-contract")).unwrap();

    assert_lacks(
        &generate(&project, &[]).assert_code(0).stderr,
        &["Cargo.toml"],
    );
    assert!(snapshot(project.folder()) == current);
}

#[test]
fn a_hand_edit_is_kept_until_forced() {
    for (name, from) in [
        ("src/tools/books.rs", "Get a book."),
        ("contracts.lock", "Get a book."),
        ("vendor/openapi2mcp-runtime/src/lib.rs", "engine"),
    ] {
        let project = generated();
        let path = format!("library-mcp/{name}");
        edit(&project, &path, from, "By hand.");
        set(
            &project,
            "paths /members/{id} get summary",
            json!("Get a member."),
        );
        let before = snapshot(project.folder());
        generate(&project, &[]).assert_refused(&[name, "--force"]);
        assert!(snapshot(project.folder()) == before);
        generate(&project, &["--force"]).assert_code(0);
        assert_lacks(&read(&project, &path), &["By hand."]);
    }
}

#[test]
fn the_next_run_finishes_an_interrupted_one() {
    let project = generated();
    let old = ["contracts.lock", "src/tools/mod.rs"]
        .map(|name| format!("library-mcp/{name}"))
        .map(|name| (read(&project, &name), name));
    set(
        &project,
        "paths /shelves get",
        json!({"operationId": "listShelves", "responses": {}}),
    );
    generate(&project, &[]).assert_code(0);
    let whole = snapshot(project.folder());

    let project = old
        .iter()
        .fold(project, |project, (text, name)| project.bytes(name, text));
    let project = project.file("library-mcp/.openapi2mcp-staging/0", "Half a fi");
    assert_has(
        &generate(&project, &[]).assert_code(0).stdout,
        &["list_shelves"],
    );
    assert!(snapshot(project.folder()) == whole);
}

#[test]
fn a_change_that_a_users_file_needs_is_named() {
    let project = generated();
    let said = generate(&project, &["--runtime", "git:https://example.com/tool.git"])
        .assert_code(0)
        .stderr;
    let line = r#"{ git = "https://example.com/tool.git" }"#;
    assert_has(&said, &["Cargo.toml", line]);
    assert!(
        project.path("library-mcp/vendor").exists(),
        "the manifest still needs it"
    );

    edit(
        &project,
        "library-mcp/Cargo.toml",
        r#"{ path = "vendor/openapi2mcp-runtime" }"#,
        line,
    );
    assert_lacks(
        &generate(&project, &[]).assert_code(0).stderr,
        &["Cargo.toml"],
    );
    assert!(!project.path("library-mcp/vendor").exists());
    assert_has(
        &generate(&project, &["--build-rs"]).assert_code(0).stderr,
        &["src/main.rs", "[build-dependencies]"],
    );
}

#[test]
fn a_crate_joins_only_a_workspace_that_lists_it() {
    for (members, stands_alone) in [("'*-mcp'", false), ("'other'", true)] {
        let project =
            Project::new(SPEC).file("Cargo.toml", &format!("[workspace]\nmembers = [{members}]"));
        generate(&project, &["--runtime", "registry"]).assert_code(0);
        assert_eq!(
            read(&project, "library-mcp/Cargo.toml").contains("[workspace]"),
            stands_alone
        );
        assert!(!project.path("library-mcp/vendor").exists());
    }
}

#[test]
fn check_says_why_it_cannot_run() {
    check(&Project::new(SPEC), &[]).assert_refused(&["contracts.lock"]);
    let project = generated();
    fs::rename(project.path("spec.json"), project.path("moved.json")).unwrap();
    check(&project, &[]).assert_refused(&["spec.json"]);
    check(&project, &["--spec", "moved.json"]).assert_code(0);
    edit(
        &project,
        "library-mcp/contracts.lock",
        "[server]",
        "<<<<<<< HEAD",
    );
    check(&project, &[]).assert_refused(&["contracts.lock:", "--force"]);
    edit(
        &project,
        "library-mcp/contracts.lock",
        "version = 1",
        "version = 9",
    );
    check(&project, &[]).assert_refused(&["newer"]);
}

#[test]
fn a_curation_is_not_dropped_by_forgetting_it() {
    let project = generated();
    let before = snapshot(&project.path("library-mcp"));
    let bare = || {
        let mut command = project.program(binary("openapi2mcp"));
        command.args(["generate", "spec.json", "--out", "library-mcp"]);
        command
    };
    assert_has(
        &run(&mut bare()).assert_code(2).stderr,
        &["--curation", "--force"],
    );
    assert!(snapshot(&project.path("library-mcp")) == before);
    run(bare().arg("--force")).assert_code(0);
}

#[test]
fn what_widens_without_a_new_argument_or_field_is_seen() {
    let project = Project::new(
        "GET /files/{name} as getFile:\nPOST /search as search: {reply: {total: integer}}",
    )
    .curation(
        "
        headers: {}
        fields: {}
        tools:
          search: {operation: search, idempotent: true}
          read: {description: Read., steps: [{id: file, operation: getFile, arguments: {name: a}}]}",
    );
    generate(&project, &[]).assert_code(0);
    for (from, to, word) in [
        ("{name: a}", "{name: a}, slashes: [name]", "slashes"),
        ("headers: {}", "headers: {X-Key: {env: ADMIN_KEY}}", "X-Key"),
        ("fields: {}", "fields: {mask: [password]}", "password"),
        (
            "idempotent: true",
            "idempotent: true, read_only: true",
            "effect",
        ),
    ] {
        edit(&project, "curation.yaml", from, to);
        assert_drift(&project, "widened", &[word]);
    }
    let schema = json!({"type": "object", "properties": {"trace": {"type": "string"}}});
    let failure =
        json!({"description": "No.", "content": {"application/json": {"schema": schema}}});
    set(&project, "paths /search post responses 400", failure);
    assert_drift(&project, "widened", &["trace"]);
}
