//! What a report says of its sources, rules and offers, and the graphs that the page searches.

use std::collections::BTreeSet;

use openapi2mcp_tests::{Project, Value, assert_has, assert_lacks, json, run};

const CLUB: &str = r"
GET /members/{id} as getMember: {reply: Member}
GET /teams/{id} as getTeam: {reply: {lead: Member, coach: Member}}
DELETE /admin/members/{id} as removeMember:
schemas:
  Member: {email: string, nickname: string, password_hash: string, sponsor: Member}
servers: [{url: 'https://club.test/v1'}]
";

fn report(project: &Project, format: &str) -> String {
    let done = run(project.command("inspect").args(["--format", format]));
    done.assert_code(0).stdout
}

fn page_data(project: &Project) -> Value {
    let page = report(project, "html");
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    rest.split_once("</script>").unwrap().0.parse().unwrap()
}

/// What becomes of the field at a dotted path of a tool's reply.
fn mark<'a>(page: &'a Value, tool: &str, path: &str) -> &'a str {
    let mut tools = page["tools"].as_array().unwrap().iter();
    let mut holds = &tools.find(|own| own["name"] == tool).unwrap()["reply_root"];
    let mut mark = None;
    for name in path.split('.') {
        let object = &page["reply_objects"][usize::try_from(holds.as_u64().unwrap()).unwrap()];
        let mut fields = object.as_array().unwrap().iter();
        let field = fields.find(|field| field["name"] == name).unwrap();
        (holds, mark) = (&field["holds"], field["mark"].as_str());
    }
    mark.unwrap_or("returned")
}

#[test]
fn a_shared_object_is_judged_by_its_tool_and_its_path() {
    let project = Project::new(CLUB).curation(
        "tools:
  plain: {operation: getTeam}
  ruled: {operation: getTeam, result: {withhold: [lead.sponsor.email], mask: [nickname]}}
  narrow: {operation: getTeam, result: {select: [lead.email, coach]}}",
    );
    let page = page_data(&project);
    for (tool, path, expected) in [
        ("plain", "lead.sponsor.email", "returned"),
        ("plain", "lead.nickname", "returned"),
        ("plain", "lead.sponsor.sponsor.password_hash", "withheld"),
        ("ruled", "lead.sponsor.email", "withheld"),
        ("ruled", "lead.sponsor.sponsor.email", "returned"),
        ("ruled", "coach.sponsor.email", "returned"),
        ("ruled", "coach.sponsor.sponsor.nickname", "masked"),
        ("narrow", "lead.email", "returned"),
        ("narrow", "lead.sponsor", "left-out"),
        ("narrow", "coach.sponsor.nickname", "returned"),
    ] {
        assert_eq!(mark(&page, tool, path), expected, "{tool}: {path}");
    }
}

#[test]
fn a_reply_with_countless_paths_is_whole_and_small_in_the_page() {
    let mut spec = "GET /tree as tree: {reply: Level0}\nschemas:\n".to_owned();
    for level in 0..40 {
        let next = level + 1;
        spec += &format!("  Level{level}: {{left: Level{next}, right: Level{next}}}\n");
    }
    let page = page_data(&Project::new(&(spec + "  Level40: {api_key: string}")));
    let path = "left.right.".repeat(20) + "api_key";
    assert_eq!(mark(&page, "tree", &path), "withheld");
    assert!(page.to_string().len() < 20_000);
}

#[test]
fn a_report_names_its_rules_servers_and_offers() {
    let project = Project::new(CLUB).bytes("rules.md", "abc").curation(
        "instructions: Be brief.
exclude: [{path: /admin/**}, {method: delete}]
tools: {get_member: {operation: getMember}}
resources: [{uri: 'club://rules', file: rules.md}]
prompts: {greet: {arguments: {name: Who.}, text: 'Greet {{ name }}.'}}",
    );
    let json = project.inspect();
    let skipped = json["skipped"].as_array().unwrap().iter();
    let rules: BTreeSet<_> = skipped.filter_map(|own| own["rule"].as_str()).collect();
    let expected = [
        "exclude: [{path: /admin/**}, {method: delete}]",
        "not under `tools`, and there is no `include`",
    ];
    assert_eq!(rules, expected.into());
    assert_eq!(
        json["tools"][0]["requests"],
        json!([{"method": "GET", "path": "/members/{id}", "server": "https://club.test/v1"}])
    );
    assert_eq!(json["resources"][0]["text"], "abc");
    assert_eq!(json["prompts"][0]["arguments"], json!(["name"]));
    assert_eq!(json["sources"][1]["role"], "curation");
    // The SHA-256 of `abc`, from FIPS 180.
    assert_eq!(
        json["sources"][2]["sha256"],
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    );
    assert_has(
        &report(&project, "text"),
        &[
            expected[0],
            "Be brief.",
            "club://rules",
            "Greet {{ name }}.",
        ],
    );
}

#[test]
fn the_page_has_none_of_the_authors_folders() {
    let files = Project::new(CLUB).file(
        "club.yaml",
        "openapi: 3.0.3
info: {title: Club, version: '1'}
paths:
  /a: {get: {operationId: a, responses: {'200': {$ref: 'gone.yaml#/reply'}}}}
  /b: {get: {operationId: b, parameters: [{$ref: 'gone.yaml#/parameter'}]}}",
    );
    let project = Project::with_spec(&files.path("club.yaml").display().to_string());
    let folder = files.folder().file_name().unwrap().to_str().unwrap();
    assert_has(&report(&project, "json"), &[folder]);
    let page = report(&project, "html");
    assert_has(&page, &["club.yaml", "gone.yaml"]);
    assert_lacks(&page, &[folder]);
}
