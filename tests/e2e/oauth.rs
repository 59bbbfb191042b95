//! OAuth 2 tokens: fetched once, kept, and renewed. The other origin is the token endpoint.

use base64::prelude::{BASE64_STANDARD, Engine};
use openapi2mcp_tests::{Project, Reply, Request, Value, assert_has, json};

fn library() -> Project {
    Project::new(
        "
        GET /books as read:
        security: [{sso: [books.read]}]
        securitySchemes:
          sso: {type: oauth2, flows: {clientCredentials: {tokenUrl: '$OTHER/token', scopes: {books.read: Read books.}}}}",
    )
}

fn with_client() -> Project {
    library()
        .env("LIBRARY_SSO_CLIENT_ID", "kiosk")
        .env("LIBRARY_SSO_CLIENT_SECRET", "HUSH-client-secret")
}

fn token(n: u32, lifetime: u32) -> Value {
    json!({"access_token": format!("HUSH-access-{n}"), "token_type": "Bearer", "expires_in": lifetime})
}

fn bearers(requests: &[Request]) -> Vec<&str> {
    requests
        .iter()
        .map(|request| request.header("authorization").unwrap())
        .collect()
}

#[test]
fn many_calls_at_once_fetch_one_token() {
    let mut server = with_client().serve();
    server.other.script([token(1, 3600), token(2, 3600)]);
    server.reply(json!({"seen": "HUSH-access-1"}));
    let ids: Vec<_> = (0..24)
        .map(|_| server.client.begin("tools/call", json!({"name": "read"})))
        .collect();
    let sent: Vec<_> = ids
        .into_iter()
        .flat_map(|id| server.finish(id).sent)
        .collect();
    assert_eq!(bearers(&sent), ["Bearer HUSH-access-1"; 24]);
    let fetched = server.other.take_requests();
    assert_eq!(fetched.len(), 1);
    assert_eq!(fetched[0].line(), "POST /token");
    let form = fetched[0].form().join("&");
    assert_has(
        &form,
        &["grant_type=client_credentials", "scope=books.read"],
    );
    let basic = format!(
        "Basic {}",
        BASE64_STANDARD.encode("kiosk:HUSH-client-secret")
    );
    assert!(
        fetched[0].header("authorization") == Some(&basic)
            || form.contains("client_secret=HUSH-client-secret")
    );
}

#[test]
fn a_token_that_has_run_out_is_renewed_before_it_is_sent() {
    let mut server = with_client().serve();
    server
        .other
        .script([token(1, 0), token(2, 3600), token(3, 3600)]);
    server.call("read", json!({})).result();
    for _ in 0..2 {
        assert_eq!(
            bearers(&server.call("read", json!({})).sent),
            ["Bearer HUSH-access-2"]
        );
    }
}

#[test]
fn a_401_renews_the_token_once() {
    let mut server = with_client().serve();
    server.other.script((1..=3).map(|n| token(n, 3600)));
    let call = server
        .replies([Reply::empty(401), json!({"id": 1}).into()])
        .call("read", json!({}));
    assert_eq!(call.data(), json!({"id": 1}));
    assert_eq!(
        bearers(&call.sent),
        ["Bearer HUSH-access-1", "Bearer HUSH-access-2"]
    );
    let call = server
        .reply(Reply::new("text/plain", "HUSH-access-2 and HUSH-access-3 are void").status(401))
        .call("read", json!({}));
    assert_eq!(call.assert_fails(&["401"]).sent.len(), 2);
}

#[test]
fn a_refresh_token_is_used_and_its_successor_kept() {
    let project = with_client()
        .env("LIBRARY_SSO_REFRESH_TOKEN", "HUSH-refresh-1")
        .env("LIBRARY_SSO_TOKEN_URL", "$OTHER/renew");
    let mut rotated = token(1, 3600);
    rotated["refresh_token"] = "HUSH-refresh-2".into();
    project.other.script([rotated, token(2, 3600)]);
    project
        .serve()
        .replies([Reply::empty(401), json!({}).into()])
        .call("read", json!({}))
        .result();
    let fetched = project.other.take_requests();
    assert_eq!(
        fetched.iter().map(Request::path).collect::<Vec<_>>(),
        ["/renew"; 2]
    );
    assert_has(
        &fetched[0].text(),
        &["grant_type=refresh_token", "refresh_token=HUSH-refresh-1"],
    );
    assert_has(&fetched[1].text(), &["refresh_token=HUSH-refresh-2"]);
}

#[test]
fn a_ready_token_needs_no_token_endpoint() {
    let project = library().env("LIBRARY_SSO", "HUSH-ready");
    assert_eq!(
        bearers(&project.serve().call("read", json!({})).sent),
        ["Bearer HUSH-ready"]
    );
    assert!(project.other.take_requests().is_empty());
}

#[test]
fn a_refusal_by_the_token_endpoint_fails_the_call_and_is_not_repeated_at_once() {
    let mut server = with_client().serve();
    let refusal =
        json!({"error": "invalid_client", "error_description": "HUSH-client-secret is wrong"});
    server.other.script([Reply::json(refusal).status(401)]);
    // The secret goes once in the header, and once in the form.
    for requests in [2, 0] {
        server
            .call("read", json!({}))
            .assert_refused(&["invalid_client", "LIBRARY_SSO_CLIENT_SECRET"]);
        assert_eq!(server.other.take_requests().len(), requests);
    }
}
