//! `config` prints an entry that works as it is, and `doctor` warns of what a host would mangle.

use std::fs;
use std::process::Command;

use openapi2mcp_tests::{Era, Project, Server, assert_has, assert_lacks, binary, json, run};
use serde_json::Value;

const LIBRARY: &str = "
    GET /books as listBooks:
    POST /loans as lend:
    POST /fines as fine:
    DELETE /books as burn:
    security: [{staff: []}]
    securitySchemes: {staff: {type: http, scheme: bearer}}";

const TOOLS: &str = "
    tools:
      list_books: {operation: listBooks}
      lend: {operation: lend}
      fine: {operation: fine, confirm: 'Fine them?'}
      burn: {operation: burn}";

const SLOW: &str = "
    tools:
      wait:
        description: Wait for books.
        steps:
          - {id: some, operation: listBooks, poll: {until: some.ready, timeout: 4m}}
          - {id: more, operation: listBooks, poll: {until: more.ready, timeout: 20m}}";

fn library(curation: &str) -> Project {
    Project::new(LIBRARY)
        .curation(curation)
        .env("LIBRARY_STAFF", "HUSH-of-the-staff")
}

#[track_caller]
fn config(project: &Project, words: &str) -> String {
    let mut command = project.serve_command();
    let printed = run(command.arg("config").args(words.split(' '))).assert_code(0);
    assert_lacks(&printed.said(), &["HUSH"]);
    printed.stdout
}

#[track_caller]
fn entry(project: &Project, words: &str) -> Value {
    serde_json::from_str(&config(project, words)).unwrap()
}

/// Starts the server as opencode would, from another folder.
fn start(project: &Project, entry: &Value) -> Server {
    let words = entry["mcp"]["library"]["command"].as_array().unwrap();
    let mut words = words.iter().map(|word| word.as_str().unwrap());
    let mut command = project.program(words.next().unwrap());
    command.args(words).current_dir(std::env::temp_dir());
    project.connect(&mut command, Era::Legacy, json!({}))
}

#[test]
fn a_question_is_left_to_a_host_only_with_the_setting_that_makes_it_ask() {
    let project = library(TOOLS);
    let opencode = entry(&project, "opencode");
    let asks = json!({
        "library_burn": "ask", "library_call_destructive_tool": "ask", "library_fine": "ask",
    });
    assert_eq!(opencode["permission"], asks);
    let mut server = start(&project, &opencode);
    assert_eq!(server.call("fine", json!({})).lines(), ["POST /fines"]);

    let asks = ["burn", "call_destructive_tool", "fine"].map(|tool| format!("mcp_library_{tool}"));
    let gemini = entry(&project, "gemini");
    assert_eq!(gemini["tools"]["confirmationRequired"], json!(asks));
    for host in ["claude-code", "claude-desktop", "cursor", "vscode"] {
        let entry = config(&project, host);
        assert_has(&entry, &["--destructive", "separate"]);
        assert_lacks(&entry, &["--confirm"]);
    }
}

#[test]
fn for_codex_the_server_asks_before_a_destructive_tool() {
    let project = library(TOOLS);
    let codex = config(&project, "codex");
    let arguments = codex.lines().find_map(|line| line.strip_prefix("args = "));
    let arguments: Vec<String> = serde_json::from_str(arguments.unwrap()).unwrap();
    let mut command = project.program(binary("openapi2mcp"));
    let mut server = project.connect(command.args(arguments), Era::Legacy, json!({}));
    for tool in ["burn", "fine"] {
        server.call(tool, json!({})).assert_refused(&["cannot ask"]);
    }
    assert_eq!(server.call("lend", json!({})).lines(), ["POST /loans"]);

    let unattended = config(&project, "codex --destructive separate");
    assert_has(&unattended, &["tools.burn]\napproval_mode = \"prompt\""]);
    let remote = ["config", "codex", "--url", "http://127.0.0.1:1/mcp"];
    let said = run(project.serve_command().args(remote)).stderr;
    assert_has(&said, &["unasked", "--destructive confirm"]);
}

#[test]
fn a_tool_that_gets_a_question_after_the_entry_was_printed_keeps_it() {
    let project = library(TOOLS);
    let opencode = entry(&project, "opencode");
    let curation = fs::read_to_string(project.path("curation.yaml")).unwrap();
    let curation = curation.replace("operation: lend", "operation: lend, confirm: 'Lend it?'");
    let project = project.bytes("curation.yaml", curation);
    start(&project, &opencode)
        .call("lend", json!({}))
        .assert_refused(&["cannot ask"]);

    let flags = "--destructive confirm --confirm host --host-asks fine";
    let flags: Vec<_> = flags.split(' ').collect();
    let mut server = library(TOOLS)
        .flags(&flags)
        .serve_to(Era::Legacy, json!({}));
    server
        .call("burn", json!({}))
        .assert_refused(&["cannot ask"]);
}

#[test]
fn in_search_mode_the_host_asks_before_each_tool_that_can_reach_a_deletion() {
    let curation = TOOLS.replace(", confirm: 'Fine them?'", "");
    let searched = library(&curation).flags(&["--listing", "search"]);
    let separate = json!({"library_call_destructive_tool": "ask"});
    assert_eq!(entry(&searched, "opencode")["permission"], separate);
    let remote = entry(&searched, "opencode --url http://127.0.0.1:1/mcp");
    assert_eq!(remote["permission"]["library_call_write_tool"], "ask");
    let allowed = entry(&searched.flags(&["--destructive", "allow"]), "opencode");
    assert_eq!(allowed["permission"]["library_call_write_tool"], "ask");
}

#[test]
fn a_flag_that_was_given_stands() {
    for project in [
        library(TOOLS).flags(&["--confirm=server", "--destructive", "off"]),
        library(TOOLS)
            .env("LIBRARY_MCP_CONFIRM", "server")
            .env("LIBRARY_MCP_DESTRUCTIVE", "off"),
    ] {
        let project = project.file("off", "A file of the same name.");
        let opencode = entry(&project, "opencode");
        assert_eq!(opencode["permission"], Value::Null);
        let mut server = start(&project, &opencode);
        assert_eq!(server.tool_names(), ["fine", "lend", "list_books"]);
        server
            .call("fine", json!({}))
            .assert_refused(&["cannot ask"]);
    }
}

#[test]
fn the_host_waits_for_all_polls_of_the_slowest_tool() {
    let slow = library(SLOW);
    assert_has(&config(&slow, "codex"), &["tool_timeout_sec = 1500\n"]);
    let gemini = entry(&slow, "gemini");
    assert_eq!(gemini["mcpServers"]["library"]["timeout"], 1_500_000);
    let opencode = entry(&slow, "opencode");
    assert_eq!(opencode["mcp"]["library"]["timeout"], 1_500_000);

    assert_lacks(&config(&library(TOOLS), "codex"), &["tool_timeout_sec"]);
    let patient = library(TOOLS).flags(&["--timeout", "1m"]);
    assert_has(&config(&patient, "codex"), &["tool_timeout_sec = 300\n"]);
}

#[test]
fn an_entry_names_the_proxy_and_holds_no_secret() {
    let project = library(TOOLS)
        .env("https_proxy", "http://me:HUSH@127.0.0.1:1")
        .source_flags(&["--spec-header", "Authorization: HUSH"])
        .flags(&["--state-key=HUSH-of-thirty-two-characters-or-more"]);
    let variables = [
        "LIBRARY_STAFF",
        "LIBRARY_MCP_STATE_KEY",
        "OPENAPI2MCP_SPEC_HEADER",
        "https_proxy",
    ];
    for host in ["claude-code", "vscode", "gemini", "opencode", "codex"] {
        assert_has(&config(&project, host), &variables);
    }
    assert_lacks(&config(&project, "cursor"), &["NO_PROXY"]);
    let codex = config(&library(TOOLS), "codex");
    assert_has(&codex, &["HTTPS_PROXY", "NO_PROXY", "required = true"]);
}

#[test]
fn a_guard_from_a_variable_holds_where_the_host_lacks_that_variable() {
    let project = library(TOOLS);
    let guarded = project.clone().env("LIBRARY_MCP_READ_ONLY", "1");
    let mut server = start(&project, &entry(&guarded, "opencode"));
    assert_eq!(server.tool_names(), ["list_books"]);
}

#[test]
fn an_entry_does_not_start_without_the_variable_of_a_secret_flag() {
    const VARIABLE: &str = "LIBRARY_MCP_BASE_URL";
    let project = library(TOOLS);
    let url = format!("{}/trial?key=HUSH", project.api.url);
    let mut command = project.command("serve");
    let printed = run(command.args(["--base-url", &url, "config", "claude-desktop"]));
    assert_lacks(&printed.said(), &["HUSH"]);
    let entry = &printed.json()["mcpServers"]["library"];
    let call = |project: &Project| {
        let words = entry["args"].as_array().unwrap().iter();
        let mut command = project.program(binary("openapi2mcp"));
        command.args(words.map(|word| word.as_str().unwrap()));
        run(command.args(["call", "lend"]))
    };
    call(&project).assert_refused(&[VARIABLE, "must be set"]);
    for unfilled in ["", entry["env"][VARIABLE].as_str().unwrap()] {
        call(&project.clone().env(VARIABLE, unfilled)).assert_code(2);
    }
    assert!(project.api.take_requests().is_empty());
    call(&project.clone().env(VARIABLE, &url)).assert_code(0);
    assert_eq!(project.api.take_requests()[0].path(), "/trial/loans");
}

#[test]
fn a_url_that_may_hold_a_secret_is_not_written_down() {
    let project = library(TOOLS);
    let spec = fs::read_to_string(project.path("spec.json")).unwrap();
    project.api.script([spec.parse::<Value>().unwrap()]);
    let home = &project.api.url;
    let write = |url: &str, words: &[&str]| {
        let mut command = project.program(binary("openapi2mcp"));
        run(command.args(["serve", url, "--name=library"]).args(words))
    };
    let token = format!("ghp_HUSH{}", "a1B2c3D4".repeat(4));
    for url in [
        format!("{home}/spec?format=json&sig=HUSH"),
        format!("{home}/spec?HUSH"),
        format!("{home}/{token}/spec"),
        home.replace("://", "://HUSH@"),
        home.replace("://", "://:HUSH@"),
    ] {
        for words in [&["config", "cursor"][..], &["skill"]] {
            let refused = write(&url, words).assert_refused(&["--spec-header"]);
            assert_lacks(&refused.said(), &["HUSH"]);
        }
        let mut remote = project.serve_command();
        let refused = run(remote.args(["config", "cursor", "--url", &url]));
        assert_lacks(&refused.assert_refused(&["--url"]).said(), &["HUSH"]);
    }
    assert!(!project.path(".agents").exists());
    let plain = format!("{home}/@city/spec@1?format=json");
    assert_has(&write(&plain, &["config", "cursor"]).stdout, &[&plain]);
}

#[test]
fn a_callers_own_credential_is_a_header_of_the_entry() {
    let project = library("credentials: {staff: {from_header: X-Staff}}");
    let url = "--url http://127.0.0.1:1/mcp";
    let headers =
        json!({"Authorization": "Bearer ${LIBRARY_MCP_KEY}", "X-Staff": "${LIBRARY_STAFF}"});
    let claude = entry(&project, &format!("claude-code {url}"));
    assert_eq!(claude["mcpServers"]["library"]["headers"], headers);
    let vscode = entry(&project, &format!("vscode {url}"));
    assert_eq!(vscode["inputs"][1]["id"], "LIBRARY_STAFF");
    let line = r#"env_http_headers."X-Staff" = "LIBRARY_STAFF""#;
    assert_has(&config(&project, &format!("codex {url}")), &[line]);
    let local = run(project.serve_command().args(["config", "codex"]));
    assert_has(&local.stderr, &["no X-Staff header"]);
}

#[test]
fn a_long_server_name_is_shortened_so_that_no_tools_name_is_cut() {
    let tool = "t".repeat(48);
    let project =
        Project::new(LIBRARY).curation(&format!("tools: {{{tool}: {{operation: burn}}}}"));
    let mut names = Vec::new();
    for name in ["city_library_north", "city_library_south"] {
        let mut command = project.program(binary("openapi2mcp"));
        command.args(["serve", "spec.json", "--curation", "curation.yaml"]);
        let entry = run(command.args(["--name", name, "config", "gemini"])).json();
        let (name, _) = entry["mcpServers"]
            .as_object()
            .unwrap()
            .iter()
            .next()
            .unwrap();
        let prefixed = format!("mcp_{name}_{tool}");
        assert!(prefixed.len() <= 63 && !name.contains('_'), "{name}");
        assert_eq!(entry["tools"]["confirmationRequired"], json!([prefixed]));
        names.push(name.clone());
    }
    assert_ne!(names[0], names[1]);
}

#[test]
fn a_spec_from_standard_input_has_no_entry() {
    let project = library(TOOLS);
    let mut command = Command::new(binary("openapi2mcp"));
    command.args(["serve", "-", "config", "codex"]);
    let spec = fs::File::open(project.path("spec.json")).unwrap();
    let output = command.stdin(spec).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["give a file"]);
}

/// The command of the entry that the generator prints from `place`, up to `serve`.
#[cfg(unix)]
fn command_from(project: &Project, place: &str) -> Vec<String> {
    let program = project.path(place);
    fs::create_dir_all(program.parent().unwrap()).unwrap();
    // A copy made here could still be open in a child of another test, and so refuse to run.
    run(Command::new("cp").arg(binary("openapi2mcp")).arg(&program)).assert_code(0);
    let mut command = project.program(program);
    command.args(["serve", "spec.json", "--name", "library"]);
    let entry = run(command.args(["config", "opencode"])).json();
    let words = entry["mcp"]["library"]["command"].as_array().unwrap();
    let words = words.iter().map(|word| word.as_str().unwrap().to_owned());
    words.take_while(|word| word != "serve").collect()
}

#[cfg(unix)]
#[test]
fn from_a_cache_the_entry_installs_the_program_as_it_was_installed() {
    let version = env!("CARGO_PKG_VERSION");
    let pinned = format!("openapi2mcp@{version}");

    let place = "uv/archive-v0/Ab3/bin/openapi2mcp";
    let project = Project::new(LIBRARY);
    assert_eq!(command_from(&project, place), ["uvx", &pinned]);
    let mut command = project.program(project.path(place));
    command.args(["serve", "spec.json", "config", "codex"]);
    let codex = run(command.env("UV_INDEX", "http://127.0.0.1:1"));
    assert_has(&codex.stdout, &["UV_INDEX"]);
    let record = format!(
        "uv/archive-v0/Ab3/lib/python3.11/site-packages/openapi2mcp-{version}.dist-info/direct_url.json"
    );
    let project = project.file(&record, r#"{"url": "file:///my%20wheels/o.whl"}"#);
    let expected = ["uvx", "--from", "/my wheels/o.whl", "openapi2mcp"];
    assert_eq!(command_from(&project, place), expected);

    let place = "_npx/1f/node_modules/openapi2mcp-linux-x64/bin/openapi2mcp";
    let manifest = "_npx/1f/package.json";
    let project = project.file(manifest, r#"{"dependencies": {"openapi2mcp": "^0.1.0"}}"#);
    assert_eq!(command_from(&project, place), ["npx", "-y", &pinned]);
    let from_file = r#"{"dependencies": {"openapi2mcp": "file:../../o.tgz"}}"#;
    let project = project.file(manifest, from_file).file("o.tgz", "");
    let archive = fs::canonicalize(project.path("o.tgz")).unwrap();
    let archive = archive.to_str().unwrap();
    let expected = ["npx", "-y", "--package", archive, "openapi2mcp"];
    assert_eq!(command_from(&project, place), expected);

    let signed = r#"{"dependencies": {"openapi2mcp": "https://127.0.0.1/o.tgz?sig=HUSH"}}"#;
    let project = project.file(manifest, signed);
    let mut command = project.program(project.path(place));
    let refused = run(command.args(["serve", "spec.json", "config", "codex"]));
    assert_lacks(&refused.assert_refused(&["install it"]).said(), &["HUSH"]);
}

#[track_caller]
fn warnings(project: &Project) -> String {
    let report = run(project.serve_command().arg("doctor")).assert_code(0);
    assert_lacks(&report.said(), &["HUSH"]);
    let lines = report.stdout.lines();
    lines.filter(|line| line.starts_with("warning")).collect()
}

#[test]
fn doctor_warns_of_values_that_a_host_would_change() {
    assert_eq!(warnings(&library(TOOLS)), "");
    let dollar = library(TOOLS).env("LIBRARY_STAFF", "HUSH$HUSH");
    assert_has(&warnings(&dollar), &["Gemini CLI", "LIBRARY_STAFF_FILE"]);

    let quote = library(TOOLS).env("LIBRARY_STAFF", "HUSH\"HUSH");
    assert_has(&warnings(&quote), &["opencode", "LIBRARY_STAFF"]);
    assert_lacks(&config(&quote, "opencode"), &["LIBRARY_STAFF"]);

    let relative = Project::new(LIBRARY)
        .file("token", "HUSH-in-a-file")
        .env("LIBRARY_STAFF_FILE", "token");
    assert_has(&warnings(&relative), &["LIBRARY_STAFF_FILE is a relative"]);
}

#[test]
fn doctor_warns_of_a_name_that_a_host_would_cut() {
    let doctor = |length: usize| {
        let tools = format!("tools: {{{}: {{operation: burn}}}}", "t".repeat(length));
        let project = Project::new(LIBRARY).curation(&tools);
        let mut command = project.program(binary("openapi2mcp"));
        command.args(["serve", "spec.json", "--curation", "curation.yaml"]);
        run(command.args(["--name", "city_library", "doctor"])).stdout
    };
    // With `mcp_city-library_`, 46 characters make 63.
    assert_lacks(&doctor(46), &["warning"]);
    assert_has(&doctor(47), &["passes 63", "calls the server `city-l-"]);
}

#[test]
fn doctor_warns_of_long_calls_and_large_listings() {
    assert_has(&warnings(&library(SLOW)), &["may take 25m: wait."]);
    let instructions = format!("instructions: {}", "Be kind. ".repeat(300));
    assert_has(&warnings(&library(&instructions)), &["`instructions`"]);

    let many: String = (0..130).map(|n| format!("GET /shelf{n}:\n")).collect();
    assert_eq!(warnings(&Project::new(&many)), "");
    let listed = Project::new(&many).flags(&["--listing", "all"]);
    assert_has(&warnings(&listed), &["132 tools are listed"]);

    let path: String = (0..300).map(|n| format!("/{{shelf_number_{n}}}")).collect();
    let wide = Project::new(&format!("? GET {path} as wide\n:"));
    assert_has(&warnings(&wide), &["over 5000 bytes: wide."]);
}
