//! The API's own login, which gives a token or a session in cookies.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use openapi2mcp_tests::{Project, Reply, Request, assert_has, assert_lacks, json, run};

const SPEC: &str = "
    GET /books as read:
    POST /notes as note:
    POST /sessions as signIn:
      security: []
      body: {email!: string, password!: string}
      reply: {access_token: string, expires_in: integer}
    security: [{desk: []}]
    securitySchemes: {desk: {type: http, scheme: bearer}}";

const ACCOUNT: &str = "{email: {env: LIBRARY_USER}, password: {env: LIBRARY_PASSWORD}}";

fn with_account(project: Project) -> Project {
    project
        .env("LIBRARY_USER", "ada@example.com")
        .env("LIBRARY_PASSWORD", "HUSH-word")
}

fn with_login(login: &str) -> Project {
    let curation = format!("credentials: {{desk: {{login: {{{login}}}}}}}");
    with_account(Project::new(SPEC).curation(&curation))
}

fn with_token() -> Project {
    with_login(&format!(
        "operation: signIn, arguments: {ACCOUNT}, token: reply.access_token, expires_in: reply.expires_in"
    ))
}

fn with_cookies() -> Project {
    let spec = "
        GET /books as read:
        GET /shelves as shelves:
        POST /notes as note:
        security: [{visit: []}]
        securitySchemes: {visit: {type: apiKey, in: cookie, name: visit}}";
    with_account(Project::new(spec).curation(&format!(
        "
        credentials:
          session:
            type: cookies
            login: {{request: POST /login, arguments: {ACCOUNT}}}
            csrf: {{cookie: guard, header: X-Guard}}"
    )))
}

fn token(name: &str, life: u32) -> Reply {
    json!({"access_token": format!("HUSH-{name}"), "expires_in": life}).into()
}

fn setting(reply: Reply, cookies: &[&str]) -> Reply {
    let set = |reply: Reply, cookie: &&str| reply.header("Set-Cookie", cookie);
    cookies.iter().fold(reply, set)
}

fn session(name: &str) -> Reply {
    setting(
        Reply::redirect(302, "/"),
        &[&format!("visit=HUSH-{name}; HttpOnly")],
    )
}

fn ok() -> Reply {
    json!({}).into()
}

#[test]
fn a_token_is_kept_until_it_runs_out_or_is_refused() {
    let mut server = with_token().serve();
    let echo = json!({"by": "ada@example.com", "note": "HUSH-word gave HUSH-one"});
    let call = server
        .replies([token("one", 0), echo.into()])
        .call("read", json!({}));
    assert_eq!(
        call.sent[0].json(),
        json!({"email": "ada@example.com", "password": "HUSH-word"})
    );
    assert_eq!(call.sent[0].header("authorization"), None);
    assert_eq!(call.data()["by"], "ada@example.com");

    let call = server
        .replies([token("two", 3600), ok()])
        .call("read", json!({}));
    assert_eq!(
        call.sent[1].header("authorization"),
        Some("Bearer HUSH-two")
    );
    assert_eq!(server.call("read", json!({})).lines(), ["GET /books"]);

    server.replies([Reply::empty(401), token("three", 3600), ok()]);
    let call = server.call("note", json!({}));
    assert_eq!(
        call.lines(),
        ["POST /notes", "POST /sessions", "POST /notes"]
    );
    assert_eq!(
        call.sent[2].header("authorization"),
        Some("Bearer HUSH-three")
    );
}

#[test]
fn a_login_may_nest_its_account_and_answer_in_a_header() {
    let mut server = with_login(
        "request: 'POST /realms/{realm}/tokens', token: \"reply._headers['x-token']\", \
         headers: {X-App: kiosk}, basic: {user: app, password: {env: APP_PIN}}, \
         arguments: {realm: north, auth: {who: [{name: {env: LIBRARY_USER}, pw: {env: LIBRARY_PASSWORD}}]}}",
    )
    .env("APP_PIN", "HUSH-pin")
    .serve();
    server.replies([Reply::empty(201).header("X-Token", "HUSH-one"), ok()]);
    let call = server.call("read", json!({}));
    let login = &call.sent[0];
    assert_eq!(login.line(), "POST /realms/north/tokens");
    let account = json!({"name": "ada@example.com", "pw": "HUSH-word"});
    assert_eq!(login.json(), json!({"auth": {"who": [account]}}));
    let basic = format!("Basic {}", BASE64_STANDARD.encode("app:HUSH-pin"));
    assert_eq!(login.header("authorization"), Some(&*basic));
    assert_eq!(login.header("x-app"), Some("kiosk"));
    assert_eq!(
        call.sent[1].header("authorization"),
        Some("Bearer HUSH-one")
    );
}

#[test]
fn the_apis_headers_go_with_a_login_on_its_origin_alone() {
    for (url, tenant) in [("/tokens", Some("HUSH-north")), ("$OTHER/tokens", None)] {
        let project = with_account(Project::new(SPEC).curation(&format!(
            "
            headers: {{X-Key: {{env: TENANT_KEY}}}}
            credentials:
              desk:
                login:
                  request: POST {url}
                  media_type: application/x-www-form-urlencoded
                  arguments: {ACCOUNT}
                  token: reply"
        )))
        .env("TENANT_KEY", "HUSH-north");
        for api in [&project.api, &project.other] {
            api.script([Reply::new("text/plain", "HUSH-one\n")]);
        }
        let call = project.serve().call("read", json!({}));
        let mut sent = project.other.take_requests();
        sent.extend(call.sent);
        assert_eq!(sent[0].text(), "email=ada%40example.com&password=HUSH-word");
        assert_eq!(sent[0].header("x-key"), tenant);
        assert_eq!(sent[1].header("authorization"), Some("Bearer HUSH-one"));
    }
}

#[test]
fn a_refused_login_is_explained_and_not_repeated() {
    let form = Reply::new("text/html", "<input type='password' value='HUSH-word'>");
    for (project, reply, words) in [
        (
            with_token(),
            Reply::json(json!({"error": "HUSH-word"})).status(400),
            "400",
        ),
        (
            with_token(),
            json!({"failure": "HUSH-word"}).into(),
            "The reply has `failure`",
        ),
        (with_token(), Reply::redirect(307, "/elsewhere"), "307"),
        (with_cookies(), ok(), "set no cookie"),
        (
            with_cookies(),
            setting(form, &["guard=HUSH-guard"]),
            "login form again",
        ),
        (
            with_cookies(),
            setting(Reply::redirect(302, "/login?error"), &["visit=1"]),
            "login form again",
        ),
    ] {
        let mut server = project.serve();
        let call = server.reply(reply).call("read", json!({}));
        assert_eq!(
            call.assert_fails(&[words, "LIBRARY_PASSWORD"]).sent.len(),
            1
        );
        server
            .call("note", json!({}))
            .assert_refused(&[words, "waits"]);
    }
}

#[test]
fn without_the_account_a_ready_token_serves_and_a_dry_run_signs_nobody_in() {
    let unset = with_token().env("LIBRARY_PASSWORD", "");
    let call = unset.serve().call("read", json!({}));
    call.assert_refused(&["LIBRARY_USER and LIBRARY_PASSWORD"]);
    let call = unset
        .env("LIBRARY_DESK", "HUSH-ready")
        .serve()
        .call("read", json!({}));
    assert_eq!(
        call.request().header("authorization"),
        Some("Bearer HUSH-ready")
    );

    let project = with_cookies();
    let shown = run(project.serve_command().args(["call", "note", "--dry-run"])).assert_code(0);
    assert_has(
        &shown.stdout,
        &["cookie: [withheld]", "x-guard: [withheld]"],
    );
    assert!(project.api.take_requests().is_empty());
}

#[test]
fn a_guarded_login_gets_its_cookie_first_and_the_session_follows_the_api() {
    let mut server = with_cookies().serve();
    server.replies([
        Reply::empty(403),
        setting(ok(), &["guard=HUSH-first"]),
        setting(
            session("one"),
            &["guard=HUSH%3Dsecond", "theme=dark", "staff=1; Path=/admin"],
        ),
        setting(
            json!({"seen": "HUSH-one, HUSH-two, HUSH=second", "theme": "dark"}).into(),
            &["visit=HUSH-two", "theme=; Max-Age=0"],
        ),
        ok(),
    ]);
    let guards = |request: &Request| {
        ["cookie", "x-guard"].map(|name| request.header(name).map(str::to_owned))
    };
    let call = server.call("note", json!({}));
    assert_eq!(
        call.lines(),
        ["POST /login", "GET /login", "POST /login", "POST /notes"]
    );
    assert_lacks(&format!("{:?}", call.sent[1]), &["HUSH"]);
    assert_eq!(
        guards(&call.sent[2]).map(Option::unwrap),
        ["guard=HUSH-first", "HUSH-first"]
    );
    assert_eq!(
        guards(&call.sent[3]).map(Option::unwrap),
        [
            "visit=HUSH-one; guard=HUSH%3Dsecond; theme=dark",
            "HUSH=second"
        ]
    );
    assert_eq!(call.sent[3].header("origin"), Some(&*server.api.url));
    assert_eq!(call.data()["theme"], "dark");
    let call = server.call("read", json!({}));
    assert_eq!(
        call.request().header("cookie"),
        Some("guard=HUSH%3Dsecond; visit=HUSH-two")
    );
}

#[test]
fn a_login_on_the_specs_cookie_brings_the_header_that_the_spec_asks_for() {
    let spec = "
        POST /notes as note: {security: [{visit: [], guard: []}]}
        securitySchemes:
          visit: {type: apiKey, in: cookie, name: visit}
          guard: {type: apiKey, in: header, name: X-Guard}";
    let mut server = with_account(Project::new(spec).curation(&format!(
        "
        credentials:
          visit:
            login: {{request: POST /login, arguments: {ACCOUNT}}}
            csrf: {{cookie: guard, header: X-Guard, from: /guard}}"
    )))
    .serve();
    server.replies([setting(ok(), &["guard=HUSH-guard"]), session("one"), ok()]);
    let call = server.call("note", json!({}));
    assert_eq!(call.lines(), ["GET /guard", "POST /login", "POST /notes"]);
    assert_eq!(call.sent[2].header("x-guard"), Some("HUSH-guard"));
}

#[test]
fn an_ended_session_is_begun_again_but_no_write_is_repeated_in_doubt() {
    let mut server = with_cookies().serve();
    server
        .replies([session("one"), ok()])
        .call("read", json!({}))
        .result();
    for end in [
        Reply::empty(403),
        Reply::redirect(302, "/accounts/login/?next=/notes"),
    ] {
        let call = server
            .replies([end, session("two"), ok()])
            .call("note", json!({}));
        assert_eq!(call.lines(), ["POST /notes", "POST /login", "POST /notes"]);
    }
    let call = server
        .reply(Reply::redirect(302, "/login"))
        .call("note", json!({}));
    assert_eq!(
        call.assert_fails(&["may have taken effect"]).lines(),
        ["POST /notes"]
    );
    let call = server
        .replies([session("three"), ok()])
        .call("read", json!({}));
    assert_eq!(call.lines(), ["POST /login", "GET /books"]);
}

#[test]
fn a_refusal_that_a_new_session_does_not_mend_causes_no_more_logins() {
    let logins = |works_once: bool| {
        let mut server = with_cookies().serve();
        server.api.handle(|request| match request.path() {
            "/login" => session("one"),
            "/shelves" => ok(),
            _ => Reply::empty(403),
        });
        let mut lines = Vec::new();
        if works_once {
            lines = server.call("shelves", json!({})).lines();
        }
        for tool in ["read", "read", "note", "note", "read"] {
            lines.extend(server.call(tool, json!({})).assert_fails(&["403"]).lines());
        }
        lines.iter().filter(|line| *line == "POST /login").count()
    };
    assert_eq!([logins(false), logins(true)], [2, 3]);
}

#[test]
fn writes_that_lead_to_the_login_page_do_not_try_a_password_each() {
    let mut server = with_cookies().serve();
    server.api.handle(|request| match request.path() {
        "/login" => session("visitor"),
        _ => Reply::redirect(302, "/login"),
    });
    let mut logins = 0;
    for round in 0..5 {
        let call = server.call("note", json!({}));
        let said = call.assert_fails(&["login page"]).text();
        assert_eq!(said.matches("may have taken effect").count(), 1);
        assert_eq!(said.contains("LIBRARY_PASSWORD"), round > 0);
        logins += call.sent.len() - 1;
    }
    assert_eq!(logins, 2);
}

#[test]
fn an_operation_that_refuses_every_token_costs_one_more_login() {
    let mut server = with_token().serve();
    server.api.handle(|request| match request.path() {
        "/sessions" => token("one", 3600),
        _ => Reply::empty(401),
    });
    let sent = [(); 3].map(|()| server.call("read", json!({})).sent.len());
    assert_eq!(sent, [4, 1, 1]);
    server.replies([Reply::empty(401), token("two", 3600), ok()]);
    server.call("note", json!({})).result();
}

#[test]
fn of_a_logins_variables_only_an_account_is_shown() {
    for (argument, variable, is_shown) in [
        ("secret_id", "LIBRARY_SECRET_ID", false),
        ("sessionId", "LIBRARY_SESSION_ID", false),
        ("key", "LIBRARY_LOGIN", false),
        ("id", "LIBRARY_PIN_ID", false),
        ("user", "LIBRARY_SECRET_ID", false),
        ("user_id", "WHO", true),
        ("identity", "LIBRARY_USER_NAME", true),
    ] {
        let mut server = with_login(&format!(
            "request: POST /door, token: reply.access_token, arguments: {{{argument}: {{env: {variable}}}}}"
        ))
        .env(variable, "quince-orchard")
        .serve();
        server.replies([
            token("one", 60),
            json!({"note": "by quince-orchard"}).into(),
        ]);
        let said = server.call("read", json!({})).data().to_string();
        assert_eq!(said.contains("quince"), is_shown, "{argument}");
    }
}

#[test]
fn a_login_is_no_tool_and_is_on_record() {
    let project = Project::new("GET /books as read:\nPOST /door as knock: {body: {who: string}}")
        .curation(
            "
        credentials:
          desk:
            type: bearer
            login: {operation: knock, arguments: {who: {env: WHO}}, token: reply.stamp}",
        );
    assert_eq!(project.serve().tool_names(), ["read"]);
    run(project.command("generate").args(["--out", "library-mcp"])).assert_code(0);
    let lock = fs::read_to_string(project.path("library-mcp/contracts.lock")).unwrap();
    assert_has(
        &lock,
        &[
            "login desk",
            "/door",
            r#"who {"env":"WHO"}"#,
            "token reply.stamp",
        ],
    );
}

#[test]
fn init_writes_a_login_that_works_and_reports_name_it() {
    let project = with_account(Project::new(SPEC));
    run(project.command("init").args(["--out", "curation.yaml"])).assert_code(0);
    let starter = fs::read_to_string(project.path("curation.yaml")).unwrap();
    let sample = starter.lines().skip_while(|line| *line != "#credentials:");
    let sample: Vec<_> = sample.map_while(|line| line.strip_prefix('#')).collect();
    let project = project.curation(&sample.join("\n"));
    project.api.script([token("one", 3600), ok()]);
    let call = project.serve().call("read", json!({}));
    assert_eq!(
        call.sent[1].header("authorization"),
        Some("Bearer HUSH-one")
    );
    assert_has(
        &project.inspect()["variables"].to_string(),
        &["LIBRARY_USER and LIBRARY_PASSWORD", "POST /sessions"],
    );
}

#[test]
fn init_gives_a_nested_account_all_that_it_requires() {
    let project = Project::new(
        "
        GET /books as read:
        POST /login as signIn:
          body: {user!: {identity!: string, secret!: string, otp!: string}}",
    );
    run(project.command("init").args(["--out", "curation.yaml"])).assert_code(0);
    let starter = fs::read_to_string(project.path("curation.yaml")).unwrap();
    assert_has(&starter, &["PASSWORD}, otp: {env: LIBRARY_LOGIN_OTP}}"]);
}

#[test]
fn doctor_tells_a_wrong_credential_from_a_missing_one() {
    let doctor = |project: Project, code: i32| {
        project
            .api
            .handle(|request| match request.header("authorization") {
                _ if request.text().contains("HUSH-word") => token("good", 3600),
                Some("Bearer HUSH-good") => ok(),
                Some("Bearer HUSH-weak") => Reply::empty(403),
                _ => Reply::empty(401),
            });
        let report = run(project.serve_command().arg("doctor")).assert_code(code);
        assert!(
            project
                .api
                .take_requests()
                .iter()
                .all(|sent| sent.path() != "/notes")
        );
        report.stdout
    };
    let ready = |token| Project::new(SPEC).env("LIBRARY_DESK", token);
    assert_has(&doctor(ready(""), 1), &["missing  LIBRARY_DESK"]);
    assert_has(
        &doctor(ready("HUSH-bad"), 1),
        &["failed   LIBRARY_DESK", "401"],
    );
    assert_has(
        &doctor(ready("HUSH-weak"), 0),
        &["unproven LIBRARY_DESK", "403"],
    );
    assert_has(&doctor(ready("HUSH-good"), 0), &["GET /books accepted it"]);
    assert_has(
        &doctor(with_token(), 0),
        &["signed in, and GET /books accepted it"],
    );
    let wrong = with_token().env("LIBRARY_PASSWORD", "HUSH-typo");
    assert_has(
        &doctor(wrong, 1),
        &["signing in failed", "POST /sessions answered 401"],
    );

    // An API that answers everybody proves nothing.
    let open = ready("HUSH-bad");
    let report = run(open.serve_command().arg("doctor")).assert_code(0);
    assert_has(&report.stdout, &["unproven LIBRARY_DESK"]);
}
