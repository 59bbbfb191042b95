//! `doctor` says `ok` only of what it has proven, and spends nothing.

use openapi2mcp_tests::{Project, Reply, Request, assert_has, json, run};

const BEARER: &str = "
    GET /up as up:
    GET /books as read:
    security: [{desk: []}]
    securitySchemes: {desk: {type: http, scheme: bearer}}";

const OAUTH: &str = "
    GET /books as read:
    security: [{sso: [], app: []}]
    securitySchemes:
      app: {type: apiKey, in: header, name: X-App}
      sso: {type: oauth2, flows: {clientCredentials: {tokenUrl: '$OTHER/token'}}}";

#[track_caller]
fn assert_report(project: &Project, code: i32, words: &[&str]) {
    let report = run(project.serve_command().arg("doctor")).assert_code(code);
    assert_has(&report.stdout, words);
}

fn ok() -> Reply {
    json!({}).into()
}

#[test]
fn a_read_that_is_open_to_everybody_proves_no_credential() {
    let moved: fn(&Request) -> Reply = |request| match request.path() {
        "/up" => Reply::redirect(301, "/up/"),
        "/up/" => ok(),
        _ => Reply::empty(401),
    };
    let versioned: fn(&Request) -> Reply = |request| match request.path() {
        _ if request.header("x-version").is_none() => Reply::empty(400),
        "/up" => ok(),
        _ => Reply::empty(401),
    };
    let parameter = "
        GET /up as up: {query: {api_key: string}}
        GET /books as read: {query: {api_key: string}}";
    for (spec, variable) in [(BEARER, "LIBRARY_DESK"), (parameter, "LIBRARY_API_KEY")] {
        for api in [moved, versioned] {
            let project = Project::new(spec)
                .curation("headers: {X-Version: '2'}")
                .env(variable, "HUSH-wrong");
            project.api.handle(api);
            assert_report(&project, 1, &[variable, "GET /books refused it"]);
        }
    }
}

#[test]
fn cookies_from_a_login_prove_no_password() {
    for (spec, password, code, words) in [
        ("GET /books:", "HUSH-right", 0, "GET /books accepted it"),
        ("GET /books:", "HUSH-wrong", 1, "led to the login page"),
        ("POST /notes:", "HUSH-wrong", 0, "unproven PASSWORD"),
    ] {
        let project = Project::new(spec).env("PASSWORD", password).curation(
            "credentials: {session: {type: cookies, login: \
             {request: POST /door, arguments: {password: {env: PASSWORD}}}}}",
        );
        project.api.handle(|request| match request.path() {
            "/door" if request.text().contains("right") => ok().header("Set-Cookie", "v=member"),
            "/door" => ok().header("Set-Cookie", "v=visitor"),
            "/login" => Reply::new("text/html", "<input type=password>"),
            _ if request.header("cookie") == Some("v=member") => ok(),
            _ => Reply::redirect(302, "/login"),
        });
        assert_report(&project, code, &[words]);
    }
}

#[test]
fn a_refresh_token_is_not_spent_even_to_try_another_credential() {
    let project = Project::new(OAUTH)
        .env("LIBRARY_APP", "HUSH-app")
        .env("LIBRARY_SSO_REFRESH_TOKEN", "HUSH-refresh");
    project.api.script([Reply::empty(401)]);
    let words = ["unproven LIBRARY_SSO_REFRESH_TOKEN", "unproven LIBRARY_APP"];
    assert_report(&project, 0, &words);
    assert!(project.other.take_requests().is_empty());
}

#[test]
fn a_refusal_of_two_credentials_names_both() {
    let project = Project::new(OAUTH)
        .env("LIBRARY_APP", "HUSH-app")
        .env("LIBRARY_SSO", "HUSH-token");
    project.api.script([Reply::empty(401)]);
    assert_report(&project, 1, &["it or LIBRARY_SSO", "it or LIBRARY_APP"]);
}

#[test]
fn an_exchange_needs_its_client() {
    let project = Project::new(OAUTH)
        .curation("credentials: {sso: {exchange: true}}")
        .env("LIBRARY_APP", "HUSH-app");
    assert_report(&project, 1, &["missing  LIBRARY_SSO_CLIENT_ID and"]);
    let project = project.env("LIBRARY_SSO_CLIENT_ID", "kiosk");
    assert_report(&project, 1, &["missing  LIBRARY_SSO_CLIENT_SECRET"]);
    let project = project.env("LIBRARY_SSO_CLIENT_SECRET", "HUSH-client");
    assert_report(&project, 0, &["unproven each caller's token"]);
}
