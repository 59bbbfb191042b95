//! Credentials go from the environment to the API, and never to or from the model.

use base64::prelude::{BASE64_STANDARD, Engine};
use openapi2mcp_tests::{Project, Reply, Request, assert_has, assert_lacks, json};

fn secured(security: &str) -> Project {
    Project::new(&format!(
        "
        GET /books as read: {{security: {security}}}
        security: [{{desk: []}}]
        securitySchemes:
          desk: {{type: http, scheme: Bearer}}
          staffLogin: {{type: http, scheme: basic}}
          in-header: {{type: apiKey, in: header, name: X-Library-Key}}
          inQuery: {{type: apiKey, in: query, name: lk}}
          inCookie: {{type: apiKey, in: cookie, name: visit}}
          sso: {{type: openIdConnect, openIdConnectUrl: '$OTHER/openid'}}"
    ))
}

#[track_caller]
fn sent(project: Project) -> Request {
    project.serve().call("read", json!({})).request().clone()
}

#[test]
fn each_scheme_is_sent_in_its_place() {
    let project = secured("[{desk: [], in-header: [], inQuery: [], inCookie: []}]")
        .env("LIBRARY_DESK", "HUSH-bearer")
        .env("LIBRARY_IN_HEADER", "HUSH-header")
        .env("LIBRARY_IN_QUERY", "HUSH&query")
        .env("LIBRARY_IN_COOKIE", "HUSH-cookie");
    let request = sent(project);
    let headers =
        ["authorization", "x-library-key", "cookie"].map(|name| request.header(name).unwrap());
    assert_eq!(
        headers,
        ["Bearer HUSH-bearer", "HUSH-header", "visit=HUSH-cookie"]
    );
    assert_eq!(request.target, "/books?lk=HUSH%26query");
    assert_eq!(
        sent(secured("[{sso: []}]").env("LIBRARY_SSO", "HUSH-openid")).header("authorization"),
        Some("Bearer HUSH-openid")
    );
}

#[test]
fn basic_is_encoded_and_its_encoding_never_comes_back() {
    let encoded = BASE64_STANDARD.encode("clerk:HUSH:pässword");
    let project = secured("[{staffLogin: []}]")
        .env("LIBRARY_STAFF_LOGIN_USERNAME", "clerk")
        .env("LIBRARY_STAFF_LOGIN_PASSWORD", "HUSH:pässword");
    let call = project
        .serve()
        .reply(json!({"note": format!("you sent {encoded}")}))
        .call("read", json!({}));
    assert_eq!(
        call.request().header("authorization"),
        Some(format!("Basic {encoded}").as_str())
    );
    assert_eq!(call.data(), json!({"note": "you sent [withheld]"}));
}

#[test]
fn the_first_complete_alternative_is_used_and_the_empty_one_last() {
    let project = secured("[{}, {in-header: [], inQuery: []}, {desk: []}, {inCookie: []}]")
        .env("LIBRARY_IN_HEADER", "HUSH-half");
    assert_lacks(&format!("{:?}", sent(project.clone())), &["HUSH"]);
    let request = sent(
        project
            .env("LIBRARY_DESK", "HUSH-bearer")
            .env("LIBRARY_IN_COOKIE", "HUSH-cookie"),
    );
    assert_eq!(
        ["authorization", "x-library-key", "cookie"].map(|name| request.header(name)),
        [Some("Bearer HUSH-bearer"), None, None]
    );
}

#[test]
fn a_public_operation_gets_no_credential() {
    assert_eq!(
        sent(secured("[]").env("LIBRARY_DESK", "HUSH-bearer")).header("authorization"),
        None
    );
}

#[test]
fn a_missing_credential_names_its_variable_unless_anonymous() {
    let project = secured("[{desk: []}]");
    project
        .serve()
        .call("read", json!({}))
        .assert_refused(&["LIBRARY_DESK"]);
    project
        .clone()
        .env("LIBRARY_DESK", "")
        .serve()
        .call("read", json!({}))
        .assert_refused(&["LIBRARY_DESK"]);
    assert_eq!(
        sent(project.flags(&["--anonymous"])).header("authorization"),
        None
    );
}

#[test]
fn a_credential_can_be_a_file() {
    let project = secured("[{desk: []}]")
        .bytes("secrets/desk", "HUSH-from-file\r\n")
        .env("LIBRARY_DESK_FILE", "secrets/desk");
    assert_eq!(
        sent(project).header("authorization"),
        Some("Bearer HUSH-from-file")
    );
}

#[test]
fn the_curation_renames_prefixes_and_adds_credentials() {
    let project = secured("[{in-header: []}]")
        .curation(
            "
            credentials:
              in-header: {env: CATALOG_KEY, prefix: 'Key '}
              union: {type: api_key, in: query, name: consortium, env: UNION_KEY}",
        )
        .env("CATALOG_KEY", "HUSH-catalog")
        .env("UNION_KEY", "HUSH-union");
    let call = project
        .serve()
        .reply(json!({"note": "HUSH-catalog expires soon"}))
        .call("read", json!({}));
    assert_eq!(
        (
            call.request().header("x-library-key"),
            call.request().query()
        ),
        (
            Some("Key HUSH-catalog"),
            vec!["consortium=HUSH-union".into()]
        )
    );
    assert_eq!(call.data()["note"], "[withheld] expires soon");
}

#[test]
fn a_spec_without_schemes_takes_an_optional_token() {
    let project = Project::new("GET /books as read:");
    assert_eq!(sent(project.clone()).header("authorization"), None);
    assert_eq!(
        sent(project.env("LIBRARY_TOKEN", "HUSH-token")).header("authorization"),
        Some("Bearer HUSH-token")
    );
}

#[test]
fn a_parameter_that_is_a_credential_is_no_argument() {
    let project = Project::new(
        "GET /books as read: {header: {X-Auth-Token!: string}, query: {access_token: string, continuation_token: string, sort_key: string}}",
    );
    project
        .serve()
        .call("read", json!({}))
        .assert_refused(&["LIBRARY_X_AUTH_TOKEN"]);
    let mut server = project
        .env("LIBRARY_X_AUTH_TOKEN", "HUSH-parameter")
        .serve();
    assert_eq!(server.arguments("read"), ["continuation_token", "sort_key"]);
    assert_eq!(
        server
            .call("read", json!({}))
            .request()
            .header("x-auth-token"),
        Some("HUSH-parameter")
    );
    server
        .call("read", json!({"access_token": "mine"}))
        .assert_refused(&["access_token"]);
}

#[test]
fn a_parameter_that_the_scheme_covers_is_left_out() {
    let mut server = Project::new(
        "
        POST /notes.add as note:
          media: application/x-www-form-urlencoded
          body: {token!: {type: string, description: Your access token.}, memo!: string}
        security: [{desk: []}]
        securitySchemes: {desk: {type: http, scheme: bearer}}",
    )
    .env("LIBRARY_DESK", "HUSH-bearer")
    .serve();
    assert_eq!(server.arguments("note"), ["memo!"]);
    assert_eq!(
        server
            .call("note", json!({"memo": "damp"}))
            .request()
            .text(),
        "memo=damp"
    );
}

#[test]
fn with_no_scheme_only_a_member_of_most_bodies_is_the_callers_credential() {
    let project = Project::new(
        "
        POST /notes as note: {body: {api_key!: string, memo!: string}}
        POST /loans as lend: {body: {api_key!: string, book!: string}}
        POST /imports as import: {body: {access_token!: string, shelf!: string}}",
    );
    let mut server = project.env("LIBRARY_API_KEY", "HUSH-key").serve();
    assert_eq!(server.tool_names(), ["lend", "note"]);
    let call = server.call("note", json!({"memo": "damp"}));
    assert_eq!(
        call.request().text(),
        r#"{"api_key":"HUSH-key","memo":"damp"}"#
    );
}

#[test]
fn two_sources_may_not_share_a_variable() {
    Project::new(
        "
        GET /books: {security: [{deskKey: []}, {desk_key: []}]}
        securitySchemes: {deskKey: {type: http, scheme: bearer}, desk_key: {type: apiKey, in: query, name: k}}",
    )
    .assert_refused(&["LIBRARY_DESK_KEY"]);
}

#[test]
fn a_key_named_after_an_oauth_client_is_that_clients_secret() {
    let mut server = Project::new(
        "
        GET /books as list: {security: [{desk: []}, {deskClientSecret: []}]}
        securitySchemes: {desk: {type: oauth2, flows: {}}, deskClientSecret: {type: apiKey, in: query, name: k}}",
    )
    .env("LIBRARY_DESK_CLIENT_SECRET", "HUSH-client")
    .serve();
    let call = server.call("list", json!({}));
    assert_eq!(call.request().target, "/books?k=HUSH-client");
}

#[test]
fn an_echo_of_a_credential_is_withheld_in_any_form_and_at_any_log_level() {
    let mut server = secured("[{inQuery: []}]")
        .env("LIBRARY_IN_QUERY", "HUSH+k/y=<1>")
        .env("RUST_LOG", "trace")
        .serve();
    for reply in [
        Reply::json(json!({"link": "/books?lk=HUSH%2Bk%2Fy%3D%3C1%3E", "kept": 1})),
        Reply::json(json!({"link": "/books?lk=HUSH%2bk%2fy%3d%3c1%3e", "kept": 1})),
        Reply::json(json!({"HUSH+k/y=<1>": 5, "kept": 1})),
        Reply::new(
            "application/json",
            r#"{"note": "H\u0055SH+k\/y=\u003c1>", "kept": 1}"#,
        ),
        Reply::new("text/html", "<i>HUSH+k/y=&lt;1&gt; was not kept</i>").status(401),
        Reply::empty(201).header("Location", "/kept?lk=HUSH%2Bk%2Fy%3D%3C1%3E"),
    ] {
        assert_has(
            &server.reply(reply).call("read", json!({})).text(),
            &["kept"],
        );
    }
    let encoded = BASE64_STANDARD.encode("HUSH+k/y=<1>");
    assert_lacks(
        &server
            .reply(json!({"seen": encoded}))
            .call("read", json!({}))
            .text(),
        &[&encoded],
    );
    server
        .reply(Reply::hang_up())
        .call("read", json!({}))
        .assert_fails(&[]);
}

const ACCOUNTS: &str = "
    POST /auth/signin as signIn: {summary: Sign in to an account.}
    POST /tokens/refresh as refreshToken: {summary: Get a new access token.}
    POST /apps/{id}/secret/rotate as rotateSecret: {summary: Rotate the client secret., reply: {id: string, client_secret: string}}
    GET /kiosks/{id}/credentials as getKioskCredentials: {summary: Reveal the credentials of a kiosk.}
    POST /members as enrol: {summary: Enrol a member., body: {name!: string, password!: string}}
    GET /keywords as listKeywords: {summary: List subject keywords.}
    POST /reading-sessions as bookReadingSession: {summary: Book a reading session.}
    GET /authorities as listAuthorities: {summary: List name authority records.}
    PUT /members/{id} as saveMember: {summary: Replace a member., body: {name: string, password: string}}";

#[test]
fn operations_that_handle_credentials_are_no_tools_and_look_alikes_are() {
    let project = Project::new(ACCOUNTS);
    let mut server = project.serve();
    assert_eq!(
        server.tool_names(),
        [
            "book_reading_session",
            "list_authorities",
            "list_keywords",
            "save_member"
        ]
    );
    server
        .call("rotate_secret", json!({"id": "1"}))
        .assert_rpc_error(-32602);
    assert_eq!(server.arguments("save_member"), ["id!", "name"]);
    server
        .call("save_member", json!({"id": "1", "password": "guess"}))
        .assert_refused(&["password"]);
    assert_has(&project.inspect()["warnings"].to_string(), &["password"]);
}

#[test]
fn only_a_stated_reason_brings_one_back_and_its_secret_is_still_withheld() {
    let curated =
        |tool: &str| Project::new(ACCOUNTS).curation(&format!("tools: {{rotate: {tool}}}"));
    curated("{operation: rotateSecret}").assert_refused(&["rotateSecret", "allow_credentials"]);
    curated("{description: Sign in., steps: [{id: a, operation: signIn}]}")
        .assert_refused(&["signIn", "allow_credentials"]);
    let mut server = curated(
        "{operation: rotateSecret, allow_credentials: On-call staff rotate leaked secrets.}",
    )
    .serve();
    let call = server
        .reply(json!({"id": "1", "client_secret": "HUSH-fresh"}))
        .call("rotate", json!({"id": "1"}));
    assert_eq!(call.data(), json!({"id": "1"}));
}

#[test]
fn a_key_in_a_path_a_password_and_a_session_cookie_are_no_arguments() {
    let mut server = Project::new(
        "GET /v6/{api_key}/rates as rates: {query: {password!: string, _method: string}, cookie: {session_id: string}}\n\
         GET /keys/{api_key}/usage as usage:\n\
         POST /auth/refresh as renew:",
    )
    .env("LIBRARY_API_KEY", "HUSH-key")
    .env("LIBRARY_PASSWORD", "HUSH-word")
    .serve();
    assert_eq!(server.tool_names(), ["rates", "usage"]);
    assert_eq!(server.arguments("usage"), ["api_key!"]);
    assert!(server.arguments("rates").is_empty());
    assert_eq!(
        server.call("rates", json!({})).lines(),
        ["GET /v6/HUSH-key/rates?password=HUSH-word"]
    );
}

#[test]
fn a_spec_cannot_have_the_servers_own_settings_sent() {
    Project::new(
        "GET /things as read: {security: [{mcpStateKey: []}]}
securitySchemes: {mcpStateKey: {type: http, scheme: bearer}}",
    )
    .assert_refused(&["LIBRARY_MCP_STATE_KEY"]);
}
