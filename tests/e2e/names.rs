//! Names that say something, and the literal ones that work beside them.

use std::fs;

use openapi2mcp_runtime::contract::{Contracts, Input, Operation, Place, Tool};
use openapi2mcp_runtime::{Api, Call, Error, Next, Server};
use openapi2mcp_tests::{Project, Value, assert_has, binary, json, run};

use crate::regenerate::edit;

const SPEC: &str = "
    DELETE /api/books/{id} as delete:
    DELETE /api/reviews/{id} as delete_1:
    GET /rates as listarAções: {query: {código: string, 城市: string}}
    GET /members/{n} as 按ID查询会员: {summary: One member.}";

#[test]
fn better_names_are_listed_and_literal_ones_work() {
    let mut server = Project::new(SPEC).serve();
    let listed = [
        "delete_books_by_id",
        "delete_reviews_by_id",
        "get_members_by_n",
        "listar_acoes",
    ];
    assert_eq!(server.tool_names(), listed);
    assert_has(
        &server.tool("listar_acoes").to_string(),
        &["codigo", "城市"],
    );
    assert_eq!(
        server.tool(listed[2])["description"],
        "按ID查询会员: One member."
    );
    for tool in ["delete_1", "delete_reviews_by_id"] {
        let call = server.call(tool, json!({"id": "1"}));
        assert_eq!(call.lines(), ["DELETE /api/reviews/1"]);
    }
    for name in ["codigo", "c_digo"] {
        let call = server.call("listar_a_es", json!({name: "x"}));
        assert_eq!(call.request().query(), ["código=x"]);
    }
    let both = json!({"codigo": "x", "c_digo": "y"});
    server
        .call("listar_acoes", both)
        .assert_refused(&["also given"]);
}

#[test]
fn a_curation_may_use_the_literal_names_and_keeps_its_own() {
    let curation = "
        include: all
        resources: [{uri: 'shop://members/{n}', tool: id}, {uri: 'shop://rates/{c_digo}', tool: rates}]
        tools:
          rates: {operation: listarAções, arguments: {c_digo: {maxLength: 2}}}
          delete_reviews_by_id:
            description: Not the API's.
            steps: [{id: found, operation: listarAções, arguments: {c_digo: a}}]";
    let mut server = Project::new(SPEC).curation(curation).serve();
    let call = server.call("rates", json!({"codigo": "abc"}));
    call.assert_refused(&["at most 2"]);
    let call = server.call("delete_reviews_by_id", json!({}));
    assert_eq!(call.request().query(), ["código=a"]);
    assert!(server.tool_names().contains(&"delete_1".to_owned()));
    let call = server.request("resources/read", json!({"uri": "shop://rates/b"}));
    assert_eq!(call.sent[0].query(), ["código=b"]);
    let call = server.request("resources/read", json!({"uri": "shop://members/7"}));
    assert_eq!(call.sent[0].line(), "GET /members/7");
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Nothing {}

#[test]
fn hand_written_code_keeps_its_names_and_its_guards() {
    let mut contracts = Contracts::new("shop");
    for (name, alias) in [("list_rates", "list_1"), ("list_books", "list_2")] {
        let code = Input::new(Place::Query, "codigo", "{}").alias("c_digo");
        let request = Operation::new("GET", "/").input(code);
        contracts
            .tools
            .push(Tool::new(name, "").alias(alias).request(request));
    }
    let own = |api: Api, _: Nothing| async move { api.call("list_2", json!({"x": 1})).await };
    let guard = |call: Call, next: Next| async move {
        if call.tool() == "list_1" && call.arguments().contains_key("c_digo") {
            assert!(call.is_tool("list_rates"));
            return Err(Error::new("Guarded."));
        }
        next.run(call).await
    };
    let server = Server::new(contracts)
        .tool("list_books", "Own.", own)
        .hook(guard);
    let client = server
        .client(&["--base-url", "http://127.0.0.1:9"], &[])
        .unwrap();
    assert_eq!(client.tools(), ["list_rates", "list_2", "list_books"]);
    let error = |tool, arguments| client.call(tool, arguments).data().unwrap()["error"].to_string();
    assert_has(&error("list_rates", json!({"codigo": 1})), &["Guarded."]);
    assert_has(&error("list_books", json!({})), &["no argument `x`"]);
}

fn secured(schemes: &str) -> Project {
    Project::new(&format!(
        "
        GET /cart as cart: {{security: [{{会员令牌: []}}]}}
        GET /sales as sales: {{security: [{{商户密钥: []}}]}}
        securitySchemes: {{会员令牌: {{type: http, scheme: bearer}}, {schemes}}}"
    ))
}

#[test]
fn schemes_in_another_script_have_variables_of_their_own() {
    let project = secured("商户密钥: {type: apiKey, in: header, name: X-Merchant}");
    let report = project.inspect();
    let variable = |tool: usize| report["tools"][tool]["adds"][0]["from"].as_str().unwrap();
    let project = project
        .env(variable(0), "member")
        .env(variable(1), "merchant");
    let mut server = project.serve();
    let call = server.call("cart", json!({}));
    assert_eq!(
        call.request().header("authorization"),
        Some("Bearer member")
    );
    let call = server.call("sales", json!({}));
    assert_eq!(call.request().header("x-merchant"), Some("merchant"));
}

#[test]
fn the_literal_variable_is_read_unless_two_kinds_would_share_it() {
    let alike = secured("商户密钥: {type: http, scheme: bearer}");
    let call = alike.env("LIBRARY", "both").serve().call("cart", json!({}));
    assert_eq!(call.request().header("authorization"), Some("Bearer both"));
    let unlike = secured("商户密钥: {type: apiKey, in: header, name: X-Merchant}");
    let call = unlike.env("LIBRARY", "one").serve().call("cart", json!({}));
    call.assert_refused(&["LIBRARY_KEY_"]);
}

#[test]
fn an_id_is_asked_for_once() {
    let mut server = Project::new(
        "
        PUT /books/{id} as save: {body: {id!: integer, title: string}}
        POST /members/{memberId}/loans as lend: {body: {member_id!: string, id: string}}
        PATCH /users/{id} as edit: {body: {id: string, name: string}}
        POST /shelves/{id}/books as shelve: {body: {id!: string}}
        POST /shelves/{shelfId}/move as relocate: {body: {shelfId!: string}}
        PUT /tags/{name} as rename: {body: {name!: string}}",
    )
    .serve();
    assert_eq!(server.arguments("save"), ["id!", "title"]);
    let call = server.call("save", json!({"id": "7", "title": "Emma"}));
    assert_eq!(call.request().json(), json!({"id": 7, "title": "Emma"}));
    let call = server.call("save", json!({"id": "7", "id_body": 8}));
    assert_eq!(call.request().json(), json!({"id": 8}));
    let call = server.call("lend", json!({"memberId": "m", "id": "l"}));
    assert_eq!(call.request().json(), json!({"member_id": "m", "id": "l"}));
    let call = server.call("edit", json!({"id": "me", "name": "Ann"}));
    assert_eq!(call.request().json(), json!({"name": "Ann"}));
    for tool in ["shelve", "relocate", "rename"] {
        assert_eq!(server.arguments(tool).len(), 2, "{tool}");
    }
}

/// The tools and the server of a lock from a generator that had only literal names.
const LITERAL_LOCK: &str = r#"
[server]
credential 令牌 = header Authorization: Bearer $LIBRARY
name = library
personal = keep
url = http://library.test

[tool update_1]
argument c_digo = {"in":"query","as":"código","type":"string"}
argument id = {"in":"body","required":true,"type":"string"}
argument id_d = {"in":"path","as":"id:\\d","required":true,"slashes":true,"type":"string"}
argument more = {"in":"body","type":"object"}
argument more.* = {"type":"object"}
argument port = {"in":"body","type":"string","format":"int-or-string"}
body = application/json
credentials = 令牌
description = PUT /books/{id:\d+}
effect = destructive
idempotent
request = PUT /books/{id:\d}
"#;

#[test]
fn better_names_widen_no_lock() {
    let project = Project::new(
        r"
        servers: [{url: 'http://library.test'}]
        security: [{令牌: []}]
        securitySchemes: {令牌: {type: http, scheme: bearer}}
        PUT /books/{id:\d+} as update_1:
          query: {código: string}
          body:
            id!: string
            port: {type: string, format: int-or-string}
            more: {type: object, additionalProperties: {type: object}}",
    );
    edit(&project, "spec.json", r#""id:\\d+""#, r#""id""#);
    run(project.command("generate").args(["--out", "mcp"])).assert_code(0);
    crate::lock::make_first_revision(&project, "mcp/contracts.lock");
    let path = project.path("mcp/contracts.lock");
    let lock = fs::read_to_string(&path).unwrap();
    let (source, _) = lock.split_once("\n[server]").unwrap();
    fs::write(&path, format!("{source}{LITERAL_LOCK}")).unwrap();
    let mut check = project.program(binary("openapi2mcp"));
    let checked = run(check.args(["check", "mcp", "--format", "json"]));
    let changes: Value = checked.stdout.parse().unwrap();
    assert_eq!(changes["widened"], json!([]), "{lock}");
    assert_has(&changes["wording"].to_string(), &["was tool update_1"]);
}
