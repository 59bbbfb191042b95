//! Tokens that the server obtains or reads again, through cancelled calls and failing endpoints.

use std::fs;
use std::sync::{Mutex, mpsc};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use openapi2mcp_tests::{Project, Reply, Server, Value, assert_has, assert_lacks, json};

fn library(scheme: &str) -> Project {
    Project::new(&format!(
        "
        GET /books as read: {{security: [{{desk: [books]}}]}}
        GET /loans as loans: {{security: [{{desk: [loans]}}]}}
        securitySchemes: {{desk: {scheme}}}"
    ))
}

fn with_client() -> Project {
    library("{type: oauth2, flows: {clientCredentials: {tokenUrl: '$OTHER/token'}}}")
        .env("LIBRARY_DESK_CLIENT_ID", "kiosk")
        .env("LIBRARY_DESK_CLIENT_SECRET", "HUSH-client")
}

fn with_bearer() -> Project {
    library("{type: http, scheme: bearer}")
}

fn token(name: &str) -> Value {
    json!({"access_token": format!("HUSH-{name}"), "expires_in": 3600})
}

/// What the last request of a call that succeeds shows to the API.
#[track_caller]
fn authorization(server: &mut Server) -> String {
    let call = server.call("read", json!({}));
    call.result();
    let last = call.sent.last().unwrap();
    last.header("authorization").unwrap().to_owned()
}

#[test]
fn a_cancelled_call_loses_no_rotated_refresh_token() {
    let mut server = with_client()
        .env("LIBRARY_DESK_REFRESH_TOKEN", "HUSH-refresh-1")
        .serve();
    let (release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    server.other.handle(move |_| {
        let _ = held.lock().unwrap().recv();
        json!({"access_token": "HUSH-one", "refresh_token": "HUSH-refresh-2"}).into()
    });
    let id = server.client.begin("tools/call", json!({"name": "read"}));
    server.other.wait_for_requests(1);
    server
        .client
        .notify("notifications/cancelled", json!({"requestId": id}));
    server.request("ping", json!({}));
    drop(release);
    assert_eq!(authorization(&mut server), "Bearer HUSH-one");
    assert_eq!(server.other.take_requests().len(), 1);

    server.replies([Reply::empty(401), json!({}).into()]);
    authorization(&mut server);
    let renewal = server.other.take_requests().remove(0);
    assert_has(&renewal.text(), &["refresh_token=HUSH-refresh-2"]);
}

#[test]
fn waiting_calls_share_a_refusal_and_honour_retry_after() {
    let mut server = with_client().serve();
    server
        .other
        .script([Reply::empty(429).header("Retry-After", "600")]);
    let ids: Vec<_> = (0..40)
        .map(|_| server.client.begin("tools/call", json!({"name": "read"})))
        .collect();
    for id in ids {
        server.finish(id).assert_refused(&["429", "waits"]);
    }
    assert_eq!(server.other.take_requests().len(), 1);
}

#[test]
fn one_hiccup_costs_one_call() {
    let mut server = with_client().serve();
    server
        .other
        .script([Reply::empty(503), token("one").into()]);
    server.call("read", json!({})).assert_refused(&["503"]);
    assert_eq!(authorization(&mut server), "Bearer HUSH-one");
}

#[test]
fn a_refused_scope_leaves_the_others_alone() {
    let mut server = with_client().serve();
    let refusal = Reply::json(json!({"error": "invalid_scope"})).status(400);
    server.other.script([refusal, token("one").into()]);
    for _ in 0..2 {
        server
            .call("loans", json!({}))
            .assert_refused(&["invalid_scope"]);
        assert_eq!(authorization(&mut server), "Bearer HUSH-one");
    }
    assert_eq!(server.other.take_requests().len(), 2);
}

#[test]
fn a_wrong_password_is_tried_once_and_a_mended_one_at_once() {
    let project = library("{type: oauth2, flows: {password: {tokenUrl: '$OTHER/token'}}}")
        .curation("credentials: {desk: {parameters: {audience: books, realm: {env: REALM}}}}")
        .bytes("password", "HUSH-wrong")
        .env("REALM", "town")
        .env("LIBRARY_DESK_CLIENT_ID", "kiosk")
        .env("LIBRARY_DESK_CLIENT_SECRET", "HUSH-client")
        .env("LIBRARY_DESK_USERNAME", "ada")
        .env("LIBRARY_DESK_PASSWORD_FILE", "password");
    let mut server = project.serve();
    server
        .other
        .script([Reply::empty(401), token("one").into()]);
    for tool in ["read", "loans", "read"] {
        let call = server.call(tool, json!({}));
        call.assert_refused(&["401", "LIBRARY_DESK_PASSWORD", "waits"]);
    }
    assert_eq!(server.other.take_requests().len(), 1);

    fs::write(project.path("password"), "HUSH-right").unwrap();
    assert_eq!(authorization(&mut server), "Bearer HUSH-one");
    assert_eq!(
        server.other.take_requests()[0].text(),
        "grant_type=password&username=ada&password=HUSH-right&scope=books&audience=books&realm=town"
    );
}

#[test]
fn an_issuer_is_found_by_discovery() {
    let project = library("{type: openIdConnect, openIdConnectUrl: '$OTHER/about'}")
        .env("LIBRARY_DESK_CLIENT_ID", "kiosk")
        .env("LIBRARY_DESK_CLIENT_SECRET", "HUSH-client");
    let metadata = json!({"token_endpoint": format!("{}/grant", project.other.url)});
    project.other.script([metadata, token("one")]);
    assert_eq!(authorization(&mut project.serve()), "Bearer HUSH-one");
    let lines: Vec<_> = project
        .other
        .take_requests()
        .iter()
        .map(|own| own.line())
        .collect();
    assert_eq!(lines, ["GET /about", "POST /grant"]);
}

#[test]
fn a_relative_token_url_is_resolved_against_the_server_as_written() {
    for (server, path) in [("v1/", "/v1/oauth/token"), ("v1", "/oauth/token")] {
        let project = Project::from_yaml(&format!(
            "
            openapi: 3.2.0
            info: {{title: Library, version: '1'}}
            servers: [{{url: '$API/{server}'}}]
            security: [{{'#/components/securitySchemes/desk': []}}]
            paths: {{/books: {{get: {{operationId: read}}}}}}
            components:
              securitySchemes:
                desk: {{type: oauth2, flows: {{clientCredentials: {{tokenUrl: oauth/token}}}}}}"
        ))
        .env("LIBRARY_DESK_CLIENT_ID", "kiosk")
        .env("LIBRARY_DESK_CLIENT_SECRET", "HUSH-client");
        project.api.script([token("one"), json!({})]);
        let lines = project.serve().call("read", json!({})).lines();
        assert_eq!(lines, [&format!("POST {path}"), "GET /v1/books"]);
    }
}

#[test]
fn a_rotated_file_is_followed_and_its_old_values_stay_hidden() {
    let project = with_bearer()
        .bytes("token", "HUSH-one")
        .env("LIBRARY_DESK_FILE", "token");
    let mut server = project.serve();
    server.reply(json!({"seen": "HUSH-one, HUSH-two"}));
    for (written, sent) in [("HUSH-two\n", "two"), ("", "two"), ("HUSH-six", "six")] {
        fs::write(project.path("token"), written).unwrap();
        assert_eq!(authorization(&mut server), format!("Bearer HUSH-{sent}"));
    }
    fs::remove_file(project.path("token")).unwrap();
    assert_eq!(authorization(&mut server), "Bearer HUSH-six");
}

#[test]
fn a_rotated_password_is_hidden_in_its_encoding_too() {
    let project = library("{type: http, scheme: basic}")
        .bytes("password", "HUSH-one")
        .env("LIBRARY_DESK_USERNAME", "ada")
        .env("LIBRARY_DESK_PASSWORD_FILE", "password");
    let mut server = project.serve();
    fs::write(project.path("password"), "HUSH-two").unwrap();
    let encoded = BASE64_STANDARD.encode("ada:HUSH-two");
    let call = server
        .reply(json!({"seen": encoded}))
        .call("read", json!({}));
    assert_has(call.request().header("authorization").unwrap(), &[&encoded]);
    assert_lacks(&call.text(), &[&encoded]);
}

#[cfg(unix)]
#[test]
fn a_commands_token_is_kept_until_a_401() {
    let project = with_bearer()
        .bytes("token", "HUSH-one\n")
        .env("LIBRARY_DESK_COMMAND", "echo HUSH-noise >&2; cat token");
    let mut server = project.serve();
    server.reply(json!({"seen": "HUSH-one"}));
    assert_eq!(authorization(&mut server), "Bearer HUSH-one");
    let claims = BASE64_URL_SAFE_NO_PAD.encode(r#"{"exp": 9000000000}"#);
    let jwt = format!("HUSH.{claims}.c2ln");
    fs::write(project.path("token"), &jwt).unwrap();
    assert_eq!(authorization(&mut server), "Bearer HUSH-one");
    server.replies([Reply::empty(401), json!({}).into()]);
    assert_eq!(authorization(&mut server), format!("Bearer {jwt}"));
}

#[cfg(unix)]
#[test]
fn a_command_may_leave_a_daemon_behind() {
    // It lives as long as the project's folder.
    let command = "while [ -e alive ]; do sleep 1; done & echo HUSH-one";
    let project = with_bearer()
        .bytes("alive", "")
        .env("LIBRARY_DESK_COMMAND", command);
    assert_eq!(authorization(&mut project.serve()), "Bearer HUSH-one");
}

#[cfg(unix)]
#[test]
fn a_command_that_gives_no_token_is_named_and_never_quoted() {
    for (command, words) in [
        ("echo HUSH-one; exit 3", "status: 3"),
        ("true", "the token alone"),
        ("echo HUSH-one; echo HUSH-two", "the token alone"),
        ("read answer", "failed"),
    ] {
        let mut server = with_bearer().env("LIBRARY_DESK_COMMAND", command).serve();
        let call = server.call("read", json!({}));
        call.assert_refused(&["LIBRARY_DESK_COMMAND", words]);
    }
}

#[test]
fn only_the_environment_gives_a_command() {
    let from_file = with_bearer()
        .bytes("line", "echo HUSH-one")
        .env("LIBRARY_DESK_COMMAND_FILE", "line");
    from_file
        .serve()
        .call("read", json!({}))
        .assert_refused(&["lacks"]);

    // A spec cannot have another scheme's secret run, by the names that it gives them.
    let project = Project::new(
        "
        GET /books as read: {security: [{desk: []}, {deskCommand: []}]}
        securitySchemes: {desk: {type: http, scheme: bearer}, deskCommand: {type: apiKey, in: query, name: k}}",
    )
    .env("LIBRARY_DESK_COMMAND", "HUSH-key");
    assert_eq!(
        project.serve().call("read", json!({})).lines(),
        ["GET /books?k=HUSH-key"]
    );
}

#[test]
fn a_key_that_is_handed_out_encoded_is_not_encoded_again() {
    let mut server = library("{type: apiKey, in: query, name: key}")
        .curation("credentials: {desk: {encoded: true}}")
        .env("LIBRARY_DESK", "HUSH%2Bk%3D")
        .serve();
    let call = server
        .reply(json!({"seen": "HUSH+k="}))
        .call("read", json!({}));
    assert_eq!(call.request().target, "/books?key=HUSH%2Bk%3D");
}

#[test]
fn one_operations_token_parameter_leaves_the_others_their_token() {
    let mut server = Project::new("GET /books as read:\nGET /old as old: {query: {token: string}}")
        .env("LIBRARY_TOKEN", "HUSH-one")
        .serve();
    assert_eq!(authorization(&mut server), "Bearer HUSH-one");
    let call = server.call("old", json!({}));
    let request = call.request();
    assert_eq!(
        (&*request.target, request.header("authorization")),
        ("/old?token=HUSH-one", None)
    );
}
