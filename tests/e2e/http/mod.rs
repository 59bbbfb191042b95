//! Serving over HTTP.

mod audit;
mod cancelling;
mod embedded;
mod exchange;
mod extending;
mod limits;
mod mounted;
mod protocol;
mod sessions;
mod sign_in;
mod store;
mod wire;

use openapi2mcp_tests::{Project, run};

/// A library of several branches, with a key for a clerk of two of them and one for a guest.
struct Library {
    project: Project,
    north: String,
    south: String,
    guest: String,
}

const SPEC: &str = "
    GET /books/{isbn} as getBook:
      reply: {title: string}
    GET /loans as listLoans:
      query: {branch!: string}
    DELETE /books/{isbn} as discardBook:";

const CURATION: &str = "
    tools:
      get_book: {operation: getBook}
      list_loans: {operation: listLoans, scopes: [loans], arguments: {branch: {claim: branch}}}
      discard_book: {operation: discardBook, scopes: [loans], confirm: Discard it?}
    resources:
      - {uri: 'library://loans', tool: list_loans}";

fn open_library() -> Project {
    Project::new(SPEC).curation(CURATION)
}

fn library() -> Library {
    let project = open_library().flags(&["--api-keys", "keys.json"]);
    Library {
        north: new_key(
            &project,
            &[
                "north",
                "--scope",
                "loans,metrics",
                "--claim",
                "branch=north",
            ],
        ),
        south: new_key(
            &project,
            &["south", "--scope", "loans", "--claim", "branch=south"],
        ),
        guest: new_key(&project, &["guest"]),
        project,
    }
}

fn new_key(project: &Project, arguments: &[&str]) -> String {
    let mut command = project.command("serve");
    command
        .args(["key", "--api-keys", "keys.json"])
        .args(arguments);
    run(&mut command).assert_code(0).stdout.trim().to_owned()
}
