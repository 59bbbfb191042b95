//! Locks of the first revision, the audit log on record, and runs that meet in one folder.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use openapi2mcp_tests::{
    Project, Value, assert_has, assert_lacks, binary, json, run, snapshot, workspace,
};

use crate::regenerate::edit;

const SPEC: &str = "
    GET /books/{isbn} as getBook: {reply: Book}
    GET /books/export as export:
    schemas:
      Book: {title: string, margin: {type: string, x-sensitive: true}, password: string}";

const CURATION: &str = "
    tools:
      get_book: {operation: getBook}
      first: {description: First., steps: [{id: book, operation: getBook, arguments: {isbn: '1'}}]}";

const RELEASED_CURATION: &str = "\
version: 1
name: shop
credentials:
  bearerAuth: {env: SHOP_TOKEN}
tools:
  order_status:
    operation: getOrder
    description: Get the status and the total of an order.
    result: {select: [id, status, total]}
";

/// As the first release wrote it, from that curation and the shop's spec.
const RELEASED_LOCK: &str = include_str!("lock_released.lock");

/// Leaves a lock as a generator wrote it that named no revision.
pub fn make_first_revision(project: &Project, name: &str) {
    let later = [
        "revision ",
        "avoids ",
        "takes ",
        "written-as ",
        "filtered-as",
        "keep-",
        "keeps ",
    ];
    let text = fs::read_to_string(project.path(name)).unwrap();
    let mut lines = Vec::from_iter(text.split_inclusive('\n'));
    lines.retain(|line| !later.iter().any(|start| line.starts_with(start)));
    fs::write(project.path(name), lines.concat()).unwrap();
}

fn generate(project: &Project) -> Command {
    let mut command = project.command("generate");
    command.args(["--out", "new/mcp", "--runtime", "registry"]);
    command
}

fn check(project: &Project) -> Command {
    let mut command = project.program(binary("openapi2mcp"));
    command.args(["check", "new/mcp", "--format", "json"]);
    command
}

fn drift(project: &Project) -> Value {
    run(&mut check(project)).assert_code(1).json()
}

#[test]
fn a_lock_of_the_first_revision_is_judged_on_what_it_knows() {
    let project = Project::new(SPEC).curation(CURATION);
    run(&mut generate(&project)).assert_code(0);
    make_first_revision(&project, "new/mcp/contracts.lock");
    let found = drift(&project);
    assert_eq!([&found["widened"], &found["breaking"]], [&json!([]); 2]);
    assert_has(&found["wording"].to_string(), &["records more facts"]);

    // Its name still withholds the one, and nothing does the other.
    edit(&project, "spec.json", "\"password\"", "\"secret\"");
    assert_eq!(drift(&project)["widened"], json!([]));
    edit(&project, "spec.json", "\"margin\"", "\"markup\"");
    let found = drift(&project);
    assert_has(
        &found["widened"].to_string(),
        &["margin", "no longer declared"],
    );
    assert_lacks(&found["wording"].to_string(), &["margin"]);
}

#[test]
fn a_released_lock_is_widened_only_by_what_the_model_did_not_get() {
    let spec = fs::read_to_string(workspace().join("examples/shop/openapi.yaml")).unwrap();
    let project = Project::with_spec("shop/openapi.yaml")
        .bytes("shop/openapi.yaml", spec)
        .file("old/curation.yaml", RELEASED_CURATION)
        .file("old/build.rs", "")
        .bytes("old/contracts.lock", RELEASED_LOCK);
    let drift = || {
        let mut command = project.program(binary("openapi2mcp"));
        run(command.args(["check", "old", "--format", "json"]))
            .assert_code(1)
            .json()
    };
    let found = drift();
    assert_eq!([&found["widened"], &found["breaking"]], [&json!([]); 2]);
    assert_has(&found["wording"].to_string(), &["added instructions"]);

    edit(&project, "old/curation.yaml", "total]", "total, items]");
    assert_has(&drift()["widened"].to_string(), &["items"]);
}

#[test]
fn what_a_first_revision_neither_sent_nor_showed_is_not_wording() {
    let project = Project::new(
        "
        GET /books/{isbn} as getBook: {reply: Book}
        PUT /books/{isbn} as saveBook: {body: Book}
        schemas:
          Book: {title: string, password: string}",
    );
    run(&mut generate(&project)).assert_code(0);
    let lock = "new/mcp/contracts.lock";
    make_first_revision(&project, lock);
    edit(&project, lock, "\nkeep = ", "\n# ");
    let found = drift(&project);
    assert_eq!(found["widened"], json!([]));
    assert_has(&found["breaking"].to_string(), &["added keep"]);

    let headers = r#""200": {"headers": {"X-Shelf": {"schema": {"type": "string"}}},"#;
    edit(&project, "spec.json", r#""200": {"#, headers);
    assert_has(&drift(&project)["widened"].to_string(), &["x-shelf"]);
}

#[test]
fn a_fact_of_a_later_generator_counts_as_widened() {
    let project = Project::new(SPEC).curation(CURATION);
    run(&mut generate(&project)).assert_code(0);
    edit(
        &project,
        "new/mcp/contracts.lock",
        "[tool first]\n",
        "[tool first]\nunheard-of = 1\n",
    );
    assert_has(&drift(&project)["widened"].to_string(), &["unheard-of"]);
}

#[test]
fn an_argument_that_joins_or_leaves_the_audit_log_is_widened() {
    let project = Project::new(SPEC).curation(CURATION);
    let (plain, logged) = (
        "{operation: getBook}",
        "{operation: getBook, audit: [isbn]}",
    );
    run(&mut generate(&project)).assert_code(0);
    make_first_revision(&project, "new/mcp/contracts.lock");
    for (from, to, change) in [
        (plain, logged, "added audit isbn"),
        (logged, plain, "removed audit isbn"),
    ] {
        edit(&project, "curation.yaml", from, to);
        assert_eq!(
            drift(&project)["widened"],
            json!([{"subject": "tool get_book", "change": change}])
        );
        run(generate(&project).arg("--force")).assert_code(0);
    }
}

/// A `generate` that has its folder, and waits for the rest of its spec.
fn unfinished(project: &Project) -> Child {
    let mut command = project.program(binary("openapi2mcp"));
    command.args(["generate", "-", "--out", "new/mcp", "--runtime", "registry"]);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    // No pipe holds as much, so this returns only once the run is reading.
    let blanks = vec![b' '; 2 << 20];
    child.stdin.as_mut().unwrap().write_all(&blanks).unwrap();
    child
}

#[track_caller]
fn waiting(mut command: Command) -> Child {
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut line = String::new();
    BufReader::new(child.stderr.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    assert_has(&line, &["waiting for another run", "new/mcp"]);
    child
}

#[track_caller]
fn assert_succeeds(child: Child) {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn runs_take_turns_and_a_killed_one_holds_nobody_up() {
    let project = Project::new(SPEC);
    run(&mut generate(&project)).assert_code(0);
    let whole = snapshot(project.folder());
    let mut first = unfinished(&project);
    let others = [waiting(generate(&project)), waiting(check(&project))];
    first.kill().unwrap();
    first.wait().unwrap();
    others.into_iter().for_each(assert_succeeds);
    assert!(snapshot(project.folder()) == whole);
}

#[test]
fn a_first_run_that_fails_leaves_no_folder_and_does_not_stop_the_next() {
    let project = Project::new(SPEC);
    assert!(!unfinished(&project).wait().unwrap().success());
    assert!(!project.path("new").exists());

    let mut first = unfinished(&project);
    let second = waiting(generate(&project));
    assert!(!first.wait().unwrap().success());
    assert_succeeds(second);
    run(&mut check(&project)).assert_code(0);
}

#[test]
fn check_sees_that_a_run_was_killed_while_it_wrote() {
    let project = Project::new(SPEC);
    run(&mut generate(&project)).assert_code(0);
    let project = project.file("new/mcp/.openapi2mcp-staging/0", "Half a fi");
    assert_eq!(
        drift(&project)["stale_files"],
        json!([".openapi2mcp-staging"])
    );
    run(&mut generate(&project)).assert_code(0);
    run(&mut check(&project)).assert_code(0);
}
