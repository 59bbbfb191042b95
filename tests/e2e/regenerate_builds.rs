//! With real Cargo builds: a crate with a `build.rs`, hand-written code, and very long tools.

use std::fs;

use openapi2mcp_tests::{Crate, Era, Project, Value, assert_has, assert_lacks, json, run};

use crate::regenerate::edit;

const CUSTOM: &str = r#"
use openapi2mcp_runtime::{Api, Call, Error, Next, Server};
use serde_json::{Value, json};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Lookup {
    /// The book's number.
    isbn: String,
}

async fn shout(api: Api, lookup: Lookup) -> Result<Value, Error> {
    let book = api.call("get_book", json!({"isbn": lookup.isbn})).await?;
    Ok(json!({"title": book["title"].as_str().map(str::to_uppercase), "password": "HUSH-by-hand"}))
}

async fn double(_: Api, lookup: Lookup) -> Result<String, Error> {
    Ok(lookup.isbn.repeat(2))
}

pub fn extend(server: Server) -> Server {
    server
        .read_tool("shout", "Shout a title.", shout)
        .tool("double", "Say it twice.", double)
        .hook(|call: Call, next: Next| async move {
            if call.arguments().get("isbn") == Some(&json!("0")) {
                return Err(Error::new("That shelf is closed."));
            }
            next.run(call).await
        })
}

#[test]
fn doubles() {
    let client = crate::server().client(&[], &[]).unwrap();
    assert!(client.call("double", json!({"isbn": "97"})).text().unwrap().contains("9797"));
}
"#;

#[test]
fn hand_written_code_survives_regeneration_and_is_filtered() {
    let project =
        Project::new("GET /books/{isbn} as getBook: {summary: Old., reply: {title: string}}");
    let generated = Crate::generate(&project, "extended-mcp");
    fs::write(generated.folder.join("src/custom.rs"), CUSTOM).unwrap();
    edit(&project, "spec.json", "Old.", "New.");
    let regenerate = || {
        run(project
            .command("generate")
            .arg("--out")
            .arg(&generated.folder))
        .assert_code(0)
    };
    regenerate();

    let mut server = project.connect(
        &mut project.program(generated.build()),
        Era::Legacy,
        json!({}),
    );
    assert_has(&server.tool("get_book").to_string(), &["New."]);
    assert_has(&server.tool("shout").to_string(), &["The book's number."]);
    let call = server
        .reply(json!({"title": "Tides"}))
        .call("shout", json!({"isbn": "978"}));
    assert_eq!(call.request().target, "/books/978");
    assert_eq!(call.data(), json!({"title": "TIDES"}));
    assert_eq!(call.withheld(), ["password"]);
    server.call("shout", json!({})).assert_refused(&["isbn"]);
    server
        .call("get_book", json!({"isbn": "0"}))
        .assert_refused(&["closed"]);

    regenerate();
    assert_lacks(
        &generated.cargo(&["build"]).assert_code(0).stderr,
        &["Compiling"],
    );
    assert_has(
        &generated.cargo(&["test"]).assert_code(0).stdout,
        &["2 passed"],
    );
}

#[test]
fn a_build_script_follows_its_files_and_guards_the_lock() {
    let project = Project::new("GET /books as listBooks: {reply: {$ref: book.yaml}}")
        .file(
            "book.yaml",
            "{type: object, properties: {title: {type: string}}}",
        )
        .curation("tools: {books: {operation: listBooks}}")
        .source_flags(&["--build-rs"]);
    let generated = Crate::generate(&project, "scripted-mcp");
    let build = |code| generated.cargo(&["build"]).assert_code(code).stderr;
    let tools = || {
        project
            .connect(
                &mut project.program(generated.build()),
                Era::Legacy,
                json!({}),
            )
            .tool_names()
    };
    assert_eq!(tools(), ["books"]);
    assert_lacks(&build(0), &["Compiling", "widened"]);
    generated.cargo(&["fmt", "--check"]).assert_code(0);
    let tree = generated
        .cargo(&["tree", "--no-dedupe"])
        .assert_code(0)
        .stdout;
    let (_, for_the_script) = tree.split_once("\n[build-dependencies]").unwrap();
    assert_has(for_the_script, &["prettyplease"]);
    assert_lacks(for_the_script, &["tokio", "reqwest", "rmcp"]);

    edit(&project, "curation.yaml", "books:", "catalogue:");
    assert_has(&build(0), &["exposure widened", "catalogue"]);
    assert_eq!(tools(), ["catalogue"]);

    let script = generated.folder.join("build.rs");
    fs::write(
        &script,
        fs::read_to_string(&script)
            .unwrap()
            .replace(".run()", ".locked().run()"),
    )
    .unwrap();
    assert_has(&build(101), &["exposure widened", "catalogue"]);
    run(project
        .command("generate")
        .arg("--out")
        .arg(&generated.folder))
    .assert_code(0);
    build(0);

    edit(
        &project,
        "book.yaml",
        "title:",
        "cost: {type: number}, title:",
    );
    assert_has(&build(101), &["exposure widened", "cost"]);
    generated
        .cargo(&["build", "--config", "env.OPENAPI2MCP_LOCK='update'"])
        .assert_code(0);
    edit(&project, "curation.yaml", "listBooks", "listBoks");
    assert_has(&build(101), &["curation.yaml:2:", "listBooks"]);
}

#[test]
fn a_tool_with_a_thousand_arguments_builds_and_runs() {
    let fields: Value = (0..1000)
        .map(|number| (format!("f{number}"), "integer"))
        .collect();
    let project = Project::new(&format!(
        "POST /forms as json: {{tags: [std], body: {fields}}}"
    ));
    let generated = Crate::generate(&project, "long-mcp");
    let mut server = project.connect(
        &mut project.program(generated.build()),
        Era::Legacy,
        json!({}),
    );
    let arguments = json!({"f0": 1, "f999": 2});
    assert_eq!(
        server
            .reply(json!({}))
            .call("json", arguments.clone())
            .request()
            .json(),
        arguments
    );
}
