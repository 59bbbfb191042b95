//! `login` and `logout`, and the file of tokens. The other origin is the issuer.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Mutex;

use openapi2mcp_tests::{Project, Reply, Value, assert_has, assert_lacks, json, run, snapshot};
use url::Url;

fn library() -> Project {
    let project = Project::new(
        "
        GET /books as read: {security: [{sso: [books.read]}]}
        POST /notes as note: {security: [{sso: [notes.write]}]}
        securitySchemes:
          sso:
            type: oauth2
            flows:
              authorizationCode: {authorizationUrl: '$OTHER/authorize?realm=town', tokenUrl: '$OTHER/token'}
              deviceAuthorization: {deviceAuthorizationUrl: '$OTHER/device', tokenUrl: '$OTHER/token'}",
    );
    let home = project.path("home").display().to_string();
    project
        .env("HOME", &home)
        .env("LIBRARY_SSO_CLIENT_ID", "kiosk")
}

fn tokens(n: u32) -> Value {
    json!({"access_token": format!("HUSH-access-{n}"), "refresh_token": format!("HUSH-refresh-{n}"), "expires_in": 3600})
}

fn refusal(code: &str) -> Reply {
    Reply::json(json!({"error": code})).status(400)
}

fn device_codes() -> Reply {
    json!({"device_code": "HUSH-device", "user_code": "ABCD-1234", "verification_uri": "https://sso.example/enter", "interval": 0}).into()
}

/// Signs in, and gives the file of tokens.
fn log_in(project: &Project) -> PathBuf {
    let pending = refusal("authorization_pending");
    project
        .other
        .script([device_codes(), pending, tokens(1).into()]);
    let done = run(project.serve_command().args(["login", "--device"])).assert_code(0);
    assert_has(&done.stderr, &["ABCD-1234", "https://sso.example/enter"]);
    assert_eq!(project.other.take_requests().len(), 3);
    done.stdout.trim().split_once(" are in ").unwrap().1.into()
}

/// What a browser would get from the redirect URI.
fn visit(redirect_uri: &str, query: &str) -> String {
    let url = Url::parse(redirect_uri).unwrap();
    let mut stream = TcpStream::connect(url.authority()).unwrap();
    write!(
        stream,
        "GET {}?{query} HTTP/1.1\r\nHost: here\r\n\r\n",
        url.path()
    )
    .unwrap();
    let mut page = String::new();
    stream.read_to_string(&mut page).unwrap();
    page
}

#[test]
fn only_the_awaited_answer_completes_a_login_in_the_browser() {
    let project = library()
        .curation("credentials: {sso: {parameters: {audience: books, api_secret: {env: EXTRA}}}}")
        .env("EXTRA", "HUSH-extra")
        .flags(&["--read-only"]);
    project.other.script([tokens(1)]);
    let mut command = project.serve_command();
    command
        .arg("login")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut login = command.spawn().unwrap();
    let mut lines = BufReader::new(login.stderr.take().unwrap()).lines();
    let page = lines
        .find_map(|line| Url::parse(&line.unwrap()).ok())
        .unwrap();
    let asked: HashMap<_, _> = page.query_pairs().into_owned().collect();
    assert_eq!(
        ["realm", "client_id", "scope", "code_challenge_method"].map(|key| &*asked[key]),
        ["town", "kiosk", "books.read", "S256"]
    );

    assert_eq!(asked["audience"], "books");
    assert_lacks(page.as_str(), &["HUSH"]);

    let (back, state) = (&asked["redirect_uri"], &asked["state"]);
    let _idle = TcpStream::connect(Url::parse(back).unwrap().authority()).unwrap();
    assert_has(&visit(back, "code=HUSH-other&state=guess"), &["404"]);
    assert_has(
        &visit(back, &format!("code=HUSH-code&state={state}")),
        &["You are signed in"],
    );
    let done = login.wait_with_output().unwrap();
    assert!(done.status.success());
    assert_lacks(&String::from_utf8_lossy(&done.stdout), &["HUSH"]);
    let sent = project.other.take_requests();
    assert_eq!(sent.len(), 1);
    assert_has(
        &sent[0].text(),
        &["code=HUSH-code", "code_verifier=", "client_id=kiosk"],
    );
    assert_has(&sent[0].text(), &["api_secret=HUSH-extra"]);

    let call = project
        .serve()
        .reply(json!({"seen": "HUSH-refresh-1"}))
        .call("read", json!({}));
    assert_eq!(
        call.request().header("authorization"),
        Some("Bearer HUSH-access-1")
    );
}

#[test]
fn a_running_server_follows_login_and_logout() {
    let project = library();
    let mut server = project.clone().env("LIBRARY_SSO_CLIENT_ID", "").serve();
    server
        .call("read", json!({}))
        .assert_refused(&["openapi2mcp serve SPEC login"]);
    let file = log_in(&project);
    assert!(file.starts_with(project.path("home/.local/state/openapi2mcp")));
    #[cfg(unix)]
    for (path, mode) in [(&*file, 0o600), (file.parent().unwrap(), 0o700)] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(
            fs::metadata(path).unwrap().permissions().mode() & 0o777,
            mode
        );
    }
    server.call("read", json!({})).result();

    let logout = || {
        run(project.serve_command().arg("logout"))
            .assert_code(0)
            .stdout
    };
    assert_has(&logout(), &["forgotten"]);
    assert_has(&logout(), &["Nobody"]);
    assert!(
        snapshot(&project.path("home"))
            .values()
            .flatten()
            .all(Vec::is_empty)
    );
    server.call("read", json!({})).assert_refused(&["login"]);
}

#[test]
fn stored_tokens_serve_only_their_api_and_client() {
    let project = library();
    log_in(&project);
    for stranger in [
        project.clone().flags(&["--base-url", "$OTHER"]),
        project.clone().env("LIBRARY_SSO_CLIENT_ID", "another"),
    ] {
        stranger
            .serve()
            .call("read", json!({}))
            .assert_refused(&["login"]);
    }
    assert!(project.other.take_requests().is_empty());
}

#[test]
fn servers_that_renew_at_once_use_each_refresh_token_once() {
    let project = library();
    log_in(&project);
    let latest = Mutex::new(1);
    project.other.handle(move |request| {
        let mut latest = latest.lock().unwrap();
        if !request
            .form()
            .contains(&format!("refresh_token=HUSH-refresh-{latest}"))
        {
            return refusal("invalid_grant");
        }
        *latest += 1;
        tokens(*latest).into()
    });
    let mut servers = [(); 3].map(|()| project.serve());
    for round in 1..=4 {
        let good = format!("Bearer HUSH-access-{round}");
        project
            .api
            .handle(move |request| match request.header("authorization") {
                Some(shown) if shown == good => json!({}).into(),
                _ => Reply::empty(401),
            });
        let ids =
            (servers.each_mut()).map(|own| own.client.begin("tools/call", json!({"name": "read"})));
        for (server, id) in servers.iter_mut().zip(ids) {
            server.finish(id).result();
        }
    }
    assert_eq!(project.other.take_requests().len(), 3);
}

#[cfg(unix)]
#[test]
fn a_signal_waits_for_a_renewal_and_lets_nothing_else_be_sent() {
    use std::process::Command;
    use std::sync::mpsc;

    let opening = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params":
            {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "note"}}),
    ];
    for (words, signal, code) in [
        (&[][..], "TERM", 143),
        (&[], "HUP", 129),
        (&["call", "note"], "INT", 130),
    ] {
        let project = library();
        let file = log_in(&project);
        let (release, held) = mpsc::channel::<()>();
        let held = Mutex::new(held);
        project.other.handle(move |_| {
            let _ = held.lock().unwrap().recv();
            tokens(2).into()
        });
        project.api.script([Reply::empty(401)]);
        let serve = project.serve_command();
        let mut command = project.program("/usr/bin/env");
        // The tests themselves may run under `nohup`, which the server heeds on Linux.
        if cfg!(target_os = "linux") {
            command.arg("--default-signal=HUP");
        }
        command.arg(serve.get_program()).args(serve.get_args());
        command
            .args(words)
            .stdin(Stdio::piped())
            .stdout(Stdio::null());
        let mut server = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = server.stdin.take().unwrap();
        for message in &opening {
            writeln!(stdin, "{message}").unwrap();
        }
        project.other.wait_for_requests(1);
        let kill = format!("kill -{signal} {}", server.id());
        run(Command::new("sh").args(["-c", &kill])).assert_code(0);
        let mut lines = BufReader::new(server.stderr.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains("Waiting for a renewal")));
        drop(release);
        assert_eq!(server.wait().unwrap().code(), Some(code));
        assert!(fs::read_to_string(file).unwrap().contains("HUSH-refresh-2"));
        assert_eq!(project.api.take_requests().len(), 1);
    }
}

#[test]
fn a_file_of_version_1_opens_and_any_other_says_what_to_do() {
    let project = library();
    let file = log_in(&project);
    let first = json!({
        "version": 1, "api": project.api.url, "login": "a", "client_id": "kiosk",
        "token_url": format!("{}/renew", project.other.url),
        "access_token": "HUSH-old", "expires_at": 1, "refresh_token": "HUSH-refresh-0",
    });
    fs::write(&file, first.to_string()).unwrap();
    project
        .other
        .script([refusal("invalid_grant"), tokens(1).into()]);
    project
        .serve()
        .call("read", json!({}))
        .assert_refused(&["invalid_grant", "login"]);
    project.serve().call("read", json!({})).result();
    assert_eq!(project.other.take_requests()[1].line(), "POST /renew");

    for (content, words) in [
        (r#"{"version": 2}"#, "upgrade"),
        ("HUSH {", "not a file of tokens"),
    ] {
        fs::write(&file, content).unwrap();
        project
            .serve()
            .call("read", json!({}))
            .assert_refused(&[words, "login"]);
        assert_eq!(fs::read_to_string(&file).unwrap(), content);
    }
}

#[test]
fn a_login_that_cannot_work_says_why_and_stores_nothing() {
    let login = |project: &Project| run(project.serve_command().args(["login", "--device"]));
    login(&Project::new("GET /books:")).assert_refused(&["no OAuth scheme"]);
    login(&library().env("LIBRARY_SSO_CLIENT_ID", "")).assert_refused(&["LIBRARY_SSO_CLIENT_ID"]);
    let elsewhere = library().env("LIBRARY_SSO_AUTHORIZATION_URL", "file:///page");
    run(elsewhere.serve_command().arg("login")).assert_refused(&["LIBRARY_SSO_AUTHORIZATION_URL"]);
    let project = library();
    project
        .other
        .script([device_codes(), refusal("access_denied")]);
    login(&project).assert_refused(&["access_denied"]);
    project
        .serve()
        .call("read", json!({}))
        .assert_refused(&["login"]);
}
