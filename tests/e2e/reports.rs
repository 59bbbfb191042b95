//! `inspect` and `init`: what they say is what a server does.

use std::fs;

use openapi2mcp_tests::{Project, Value, assert_has, assert_lacks, json, run, workspace};

const LIBRARY: &str = r#"
GET /members as listMembers:
  tags: [members]
  query: {cursor: string, branch: string}
  reply: {data: [Member], next_cursor: string}
GET /members/{id} as getMember:
  tags: [members]
  reply: Member
PATCH /members/{id} as updateMember:
  tags: [members]
  body: {nickname: string, password: string}
DELETE /books/{isbn} as deleteBook:
  tags: ["rare books: #1"]
POST /login as login:
  body: {username!: string, password!: string}
  reply: {access_token: string}
schemas:
  Member: {id: string, nickname: string, password_hash: string, sponsor: Member}
securitySchemes:
  staff: {type: http, scheme: bearer}
security: [{staff: []}]
"#;

fn entry(report: &Value, name: &str) -> Value {
    let mut tools = report["tools"].as_array().unwrap().iter();
    tools.find(|tool| tool["name"] == name).unwrap().clone()
}

fn report(project: &Project, format: &str) -> String {
    run(project.command("inspect").args(["--format", format]))
        .assert_code(0)
        .stdout
}

#[test]
fn json_gives_each_part_of_a_contract() {
    let project = Project::new(LIBRARY).curation(
        "include: all\ncredentials: {staff: {env: STAFF_TOKEN}}\n\
         tools: {list_members: {operation: listMembers, arguments: {branch: {value: east}}}}",
    );
    let report = project.inspect();
    let list = entry(&report, "list_members");
    assert_eq!(list["operations"], json!(["GET /members"]));
    assert_eq!(
        list["arguments"],
        json!([{"name": "cursor", "type": "string", "required": false, "in": "query"}])
    );
    let adds = json!([{"what": "header Authorization", "from": "STAFF_TOKEN"}, {"what": "query branch", "from": "\"east\""}]);
    assert_eq!(list["adds"], adds);
    assert_eq!(list["returns"]["fields"]["data"], "object[]");
    assert_eq!(list["withheld"][0]["path"], "data.password_hash");
    assert_eq!(
        entry(&report, "update_member")["dropped"][0]["name"],
        "password"
    );
    assert_eq!(report["skipped"][0]["operation"], "POST /login");
    assert_eq!(report["skipped"][0]["kind"], "credential");
}

#[test]
fn an_allow_rule_shows_though_the_spec_lacks_its_field() {
    let project = Project::new(LIBRARY).curation("fields: {allow: [door_password]}");
    assert_eq!(
        entry(&project.inspect(), "get_member")["allow"],
        json!(["door_password"])
    );
}

#[test]
fn sizes_are_those_of_the_listing() {
    let project = Project::new(LIBRARY);
    let listed = project.serve().tool("list_members");
    let size = &entry(&project.inspect(), "list_members")["size"];
    assert_eq!(
        size["input_schema"],
        listed["inputSchema"].to_string().len()
    );
    assert_eq!(size["description"], listed["description"].to_string().len());
}

#[test]
fn a_tool_that_cannot_fit_gets_a_warning() {
    let names: Vec<_> = (0..400).map(|n| format!("shelf_{n}: string")).collect();
    let project = Project::new(&format!(
        "GET /shelves as wide:\n  query: {{{}}}",
        names.join(", ")
    ));
    assert_eq!(project.inspect()["warnings"][0]["tool"], "wide");
    assert_has(
        &report(&project, "text"),
        &["warning: the arguments of `wide`"],
    );
}

#[test]
fn a_reply_with_countless_paths_is_cut_and_says_so() {
    let level = |n| {
        format!(
            "  Level{n}: {{api_key: string, left: Level{0}, right: Level{0}}}\n",
            n + 1
        )
    };
    let levels: String = (0..40).map(level).collect();
    let project = Project::new(&format!(
        "GET /tree as tree:\n  reply: Level0\nschemas:\n{levels}  Level40: string"
    ));
    let tree = entry(&project.inspect(), "tree");
    assert_eq!(tree["returns"]["partly_searched"], true);
    assert_eq!(tree["withheld"].as_array().unwrap().len(), 1);
    assert!(tree.to_string().len() < 50_000);
}

#[test]
fn text_shows_a_task_and_ends_with_the_summary() {
    let shop = |file| {
        workspace()
            .join("examples/shop")
            .join(file)
            .display()
            .to_string()
    };
    let project = Project::with_spec(&shop("openapi.yaml"))
        .source_flags(&["--curation", &shop("curation.yaml")]);
    let text = report(&project, "text");
    let (tools, summary) = text.split_once("\nTools ").unwrap();
    assert_has(
        tools,
        &[
            "order = GET /orders/{id}",
            "requires order.status == 'paid'",
            "only id, name, email",
            "masks",
        ],
    );
    assert_has(
        summary,
        &[
            "6 (5 read, 1 ",
            "credential",
            "SHOP_TOKEN, for the header Authorization",
        ],
    );
}

#[test]
fn a_specs_text_stays_text() {
    let project = Project::new(
        r#"
        info: {title: "</script><b>\e[31m\nexclude: all", version: "1"}
        GET /notes as notes:
          tags: ["a\"\n\u2028b"]
          reply: {"<!--\e[2J": string}
        "#,
    );
    assert_lacks(&report(&project, "text"), &["\x1b"]);
    assert_lacks(&report(&project, "html"), &["</script><b>", "<!--"]);
    assert_eq!(tool_names(&with_every_setting(&project)), ["notes"]);
}

#[test]
fn a_starter_only_reads_and_says_what_was_found() {
    let project = Project::new(LIBRARY);
    run(&mut project.command("init")).assert_code(0);
    let text = fs::read_to_string(project.path("curation.yaml")).unwrap();
    assert_has(
        &text,
        &[
            "$schema=curation.schema.json",
            "{tag: members}",
            "3 tools, 2 read-only",
            "POST /login",
            "_STAFF",
        ],
    );
    assert_has(
        &text,
        &[
            "password_hash: ",
            "by: cursor, argument: cursor, next: reply.next_cursor, items: data",
        ],
    );
    let schema = fs::read_to_string(project.path("curation.schema.json")).unwrap();
    assert_eq!(
        schema,
        fs::read_to_string(workspace().join("docs/curation.schema.json")).unwrap()
    );
    assert_has(&text, &["To add the 2 writes, write `include: all`"]);
    assert_lacks(&text, &["safe to expose"]);
    let curated = project.source_flags(&["--curation", "curation.yaml"]);
    assert_eq!(
        tool_names(&curated.inspect()),
        ["get_member", "list_members"]
    );
}

#[test]
fn a_starter_goes_by_effect_and_names_the_replies_that_it_cannot_judge() {
    let project = Project::new(
        "
        GET /books as listBooks: {reply: {title: string}}
        GET /books/{id}/delete as deleteBook:
        GET /log as getLog:
        GET /shelf as getShelf: {reply: {name: string, extra: {type: object}}}
        POST /books as addBook:",
    );
    let said = run(&mut project.command("init")).assert_code(0);
    assert_has(
        &(said.stdout + &said.stderr),
        &["3 (3 read)", "To add the 2 writes"],
    );
    let text = fs::read_to_string(project.path("curation.yaml")).unwrap();
    assert_has(
        &text,
        &["Undeclared: get_log\n", "Partly free-form: get_shelf\n"],
    );
    let curated = project.source_flags(&["--curation", "curation.yaml"]);
    assert_eq!(
        tool_names(&curated.inspect()),
        ["get_log", "get_shelf", "list_books"]
    );

    let writes = Project::new("POST /books as addBook:");
    run(&mut writes.command("init")).assert_code(0);
    let curated = writes.source_flags(&["--curation", "curation.yaml"]);
    curated.assert_refused(&["`include: all`"]);
}

#[test]
fn every_setting_of_a_starter_works() {
    let report = with_every_setting(&Project::new(LIBRARY));
    assert_eq!(
        tool_names(&report),
        ["get_member", "list_members", "update_member"]
    );
    assert_eq!(
        entry(&report, "list_members")["returns"]["select"],
        json!(["id", "nickname"])
    );
    let untagged = Project::new("GET /v1/books as books:\nGET /v1/books/{isbn} as book:");
    assert_eq!(
        tool_names(&with_every_setting(&untagged)),
        ["book", "books"]
    );
}

#[test]
fn init_never_overwrites() {
    let project = Project::new(LIBRARY)
        .file("curation.yaml", "mine")
        .file("curation.schema.json", "mine");
    run(&mut project.command("init")).assert_refused(&["curation.yaml exists", "--out"]);
    run(project.command("init").args(["--out", "other.yaml"])).assert_code(0);
    for file in ["curation.yaml", "curation.schema.json"] {
        assert_eq!(
            fs::read_to_string(project.path(file)).unwrap().trim(),
            "mine"
        );
    }
}

/// The report under a starter whose settings have all been turned on.
fn with_every_setting(project: &Project) -> Value {
    run(&mut project.command("init")).assert_code(0);
    let text = fs::read_to_string(project.path("curation.yaml")).unwrap();
    let lines = text.lines().map(|line| match line.strip_prefix('#') {
        Some(rest) if !rest.starts_with(' ') || rest.starts_with("  ") => rest,
        _ => line,
    });
    let project = project
        .clone()
        .bytes("curation.yaml", lines.collect::<Vec<_>>().join("\n"));
    project
        .source_flags(&["--curation", "curation.yaml"])
        .inspect()
}

fn tool_names(report: &Value) -> Vec<&str> {
    let tools = report["tools"].as_array().unwrap().iter();
    let mut names: Vec<_> = tools.filter_map(|tool| tool["name"].as_str()).collect();
    names.sort_unstable();
    names
}

#[test]
fn the_text_report_has_the_warnings_and_the_server() {
    let project = Project::new(&format!(
        "{LIBRARY}servers: [{{url: 'https://library.test/v1'}}]"
    ))
    .curation("fields: {withhold: [nicknmae]}\nerror_when: reply.okk == false");
    assert_has(
        &report(&project, "text"),
        &[
            "a field `nicknmae`",
            "a field `okk`",
            "https://library.test/v1",
        ],
    );
}
