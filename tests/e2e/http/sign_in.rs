//! API keys, OAuth tokens, and what a caller's identity decides.

use std::fs;
use std::time::SystemTime;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use openapi2mcp_tests::{Era, Project, Reply, Value, assert_has, assert_lacks, json, run};
use rcgen::{KeyPair, SigningKey};

use super::wire::{Served, eventually};
use super::{SPEC, library, new_key, open_library};

#[test]
fn keys_are_stored_as_hashes_and_take_effect_without_a_restart() {
    let library = library();
    let (project, path) = (&library.project, library.project.path("keys.json"));
    let original = fs::read_to_string(&path).unwrap();
    assert_lacks(&original, &[&library.north[5..]]);
    run(project
        .command("serve")
        .args(["key", "north", "--api-keys", "keys.json"]))
    .assert_refused(&["has a key"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), original);

    let server = Served::start(project, &[]);
    let status = |key: &str| server.get_book().token(key).send().status;
    assert_eq!(
        server.get_book().send().header("www-authenticate"),
        r#"Bearer realm="mcp""#
    );
    assert_eq!(
        [status(&library.guest), status("mcpk_HUSH"), status("")],
        [200, 401, 401]
    );
    let doubled = server
        .get_book()
        .token(&library.guest)
        .header("authorization", "Bearer other");
    doubled.send().assert_refused(400, "once");
    let late = new_key(project, &["late"]);
    eventually(|| status(&late) == 200);
    fs::write(&path, &original).unwrap();
    eventually(|| status(&late) == 401);
    fs::write(
        &path,
        original.replace(r#""version": 1"#, r#""version": 2"#),
    )
    .unwrap();
    eventually(|| status(&library.guest) == 503);
    project
        .clone()
        .flags(&["--http", "0"])
        .assert_refused(&["keys.json", "version"]);
}

#[test]
fn scopes_hold_by_every_route() {
    let library = library();
    for listing in ["all", "search"] {
        let server = Served::start(&library.project, &["--listing", listing]);
        let call = |name, arguments| ("tools/call", json!({"name": name, "arguments": arguments}));
        for (method, params) in [
            ("tools/list", json!({})),
            ("resources/list", json!({})),
            ("resources/read", json!({"uri": "library://loans"})),
            call("list_loans", json!({})),
            call("search_tools", json!({"query": "loans"})),
            call("describe_tool", json!({"name": "list_loans"})),
            call(
                "call_read_tool",
                json!({"name": "list_loans", "arguments": {}}),
            ),
        ] {
            let mut answer = server
                .rpc(Era::Modern, method, params)
                .token(&library.guest)
                .send();
            let message = answer.message();
            if message["result"]["isError"] != true {
                assert_lacks(
                    &message["result"].to_string(),
                    &["list_loans", "library://loans"],
                );
            }
        }
        assert!(library.project.api.take_requests().is_empty());
        let read = server.rpc(
            Era::Modern,
            "resources/read",
            json!({"uri": "library://loans"}),
        );
        read.token(&library.south).send().result();
        assert_eq!(
            library.project.api.take_requests()[0].target,
            "/loans?branch=south"
        );
    }
}

#[test]
fn a_claim_comes_from_the_caller_alone() {
    let library = library();
    let homeless = new_key(&library.project, &["homeless", "--scope", "loans"]);
    let server = Served::start(&library.project, &[]);
    let posing =
        json!({"name": "list_loans", "_meta": {"branch": "south", "claims": {"branch": "south"}}});
    let posing = server
        .rpc(Era::Modern, "tools/call", posing)
        .header("branch", "south");
    posing.clone().token(&library.north).send().result();
    for refused in [
        posing.token(&homeless),
        server
            .call("list_loans", json!({"branch": "south"}))
            .token(&library.north),
    ] {
        assert_eq!(refused.send().message()["result"]["isError"], true);
    }
    let sent = library.project.api.take_requests();
    assert_eq!(
        sent.iter()
            .map(|request| &request.target)
            .collect::<Vec<_>>(),
        ["/loans?branch=north"]
    );
}

#[test]
fn only_the_callers_own_credential_reaches_the_api() {
    let from = |header| {
        Project::new(SPEC).curation(&format!(
            "credentials: {{reader: {{type: bearer, from_header: {header}}}}}"
        ))
    };
    from("authorization")
        .flags(&["--http", "0"])
        .assert_refused(&["from_header"]);
    let project = from("X-Library-Token");
    let key = new_key(&project, &["reader"]);
    project
        .api
        .script([json!({"title": "Lent to HUSH-reader-1"})]);
    let server = Served::start(&project, &["--api-keys", "keys.json"]);
    let call = server
        .get_book()
        .token(&key)
        .header("Cookie", "stray=1")
        .header("X-Stray", "1");
    assert_has(&call.send().text(), &["isError", "X-Library-Token"]);
    call.clone()
        .header("X-Library-Token", &key)
        .send()
        .assert_refused(400, "X-Library-Token");
    call.header("X-Library-Token", "HUSH-reader-1")
        .send()
        .result();
    let sent = project.api.take_requests();
    assert_eq!(
        (sent.len(), sent[0].header("authorization")),
        (1, Some("Bearer HUSH-reader-1"))
    );
    assert_lacks(
        &format!("{sent:?}"),
        &[&key, "stray", "mcp-", "x-library-token"],
    );
}

const AUDIENCE: &str = "https://mcp.example/mcp";

/// An issuer at the project's second stand-in, which publishes only its own key.
pub(super) struct Issuer {
    url: String,
    key: KeyPair,
}

impl Issuer {
    pub fn publish(project: &Project) -> Self {
        let (url, key) = (
            project.other.url.clone(),
            KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap(),
        );
        let metadata = json!({"issuer": url, "jwks_uri": format!("{url}/jwks")});
        let jwks = json!({"keys": [{"kty": "oct", "k": "AA"}, {"kty": "OKP", "crv": "Ed25519", "x": BASE64.encode(key.public_key_raw())}]});
        project.other.handle(move |request| match request.path() {
            "/.well-known/oauth-authorization-server" => metadata.clone().into(),
            "/jwks" => jwks.clone().into(),
            _ => Reply::empty(404),
        });
        Self { url, key }
    }

    /// A good token, but for `changes`, in which null removes a claim.
    fn token(&self, header: Value, changes: Value) -> String {
        let mut claims = json!({"iss": self.url, "aud": AUDIENCE, "sub": "clerk", "exp": now() + 600, "scope": "a loans", "branch": "north"});
        let all = claims.as_object_mut().unwrap();
        all.extend(changes.as_object().unwrap().clone());
        all.retain(|_, value| !value.is_null());
        let signed = [header, claims]
            .map(|part| BASE64.encode(part.to_string()))
            .join(".");
        format!(
            "{signed}.{}",
            BASE64.encode(self.key.sign(signed.as_bytes()).unwrap())
        )
    }

    pub fn signed(&self, changes: Value) -> String {
        self.token(json!({"alg": "EdDSA"}), changes)
    }
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

pub(super) fn serve_with_oauth(project: &Project) -> Served {
    Served::start(
        project,
        &[
            "--oauth-issuer",
            &project.other.url,
            "--public-url",
            AUDIENCE,
        ],
    )
}

#[test]
fn a_challenge_leads_to_the_issuer() {
    let project = open_library();
    let server = serve_with_oauth(&project);
    let path = "/.well-known/oauth-protected-resource/mcp";
    let challenge = format!(
        r#"Bearer realm="mcp", resource_metadata="https://mcp.example{path}", scope="loans""#
    );
    assert_eq!(
        server.get_book().send().header("www-authenticate"),
        challenge
    );
    let metadata = server.request("GET", path).send().message();
    assert_eq!(metadata["resource"], AUDIENCE);
    assert_eq!(
        metadata["authorization_servers"],
        json!([project.other.url])
    );
}

#[test]
fn the_sse_endpoint_is_a_resource_of_its_own() {
    let project = open_library().flags(&["--legacy-sse"]);
    let resource = "https://mcp.example/sse";
    let token = Issuer::publish(&project).signed(json!({"aud": resource}));
    let server = serve_with_oauth(&project);
    let (stream, path) = (
        server.request("GET", "/sse"),
        "/.well-known/oauth-protected-resource/sse",
    );
    assert_has(stream.send().header("www-authenticate"), &[path]);
    assert_eq!(
        server.request("GET", path).send().message()["resource"],
        resource
    );
    assert_eq!(stream.token(&token).send().status, 200);
}

#[test]
fn a_token_must_be_signed_current_and_for_this_server() {
    let library = library();
    let stranger = Issuer::publish(&library.project);
    let issuer = Issuer::publish(&library.project);
    let server = serve_with_oauth(&library.project);
    let call = |token: &str| server.call("list_loans", json!({})).token(token).send();
    for (token, fault) in [
        (issuer.signed(json!({"exp": now() - 1})), "expired"),
        (issuer.signed(json!({"exp": null})), "no expiry"),
        (issuer.signed(json!({"nbf": now() + 500})), "not valid yet"),
        (
            issuer.signed(json!({"aud": "https://mcp.example/mcp2"})),
            "another audience",
        ),
        (issuer.signed(json!({"aud": null})), "another audience"),
        (
            issuer.signed(json!({"iss": "https://other.example"})),
            "another issuer",
        ),
        (issuer.signed(json!({"sub": null})), "no subject"),
        (issuer.signed(json!({"cnf": {"jkt": "a"}})), "bound"),
        (issuer.token(json!({"alg": "none"}), json!({})), "algorithm"),
        (
            issuer.token(json!({"alg": "HS256"}), json!({})),
            "algorithm",
        ),
        (
            issuer.token(json!({"alg": "ES256"}), json!({})),
            "not signed",
        ),
        (
            issuer.token(json!({"alg": "EdDSA", "crit": ["b64"]}), json!({})),
            "extension",
        ),
        (
            issuer.token(json!({"alg": "EdDSA", "typ": "logout+jwt"}), json!({})),
            "typed",
        ),
        (
            issuer.token(json!({"alg": "EdDSA", "typ": "dpop+jwt"}), json!({})),
            "typed",
        ),
        (issuer.signed(json!({"events": {"logout": {}}})), "event"),
        (stranger.signed(json!({})), "not signed"),
        ("a.b".to_owned(), "no JWT"),
    ] {
        assert_has(
            call(&token)
                .assert_refused(401, fault)
                .header("www-authenticate"),
            &["invalid_token"],
        );
    }
    assert!(library.project.api.take_requests().is_empty());
    call(&issuer.signed(json!({}))).result();
    call(&issuer.signed(json!({"aud": ["other", AUDIENCE], "scope": null, "scp": ["loans"]})))
        .result();
    call(&library.south).result();
    for typ in ["JWT", "at+jwt", "application/AT+JWT"] {
        call(&issuer.token(json!({"alg": "EdDSA", "typ": typ}), json!({}))).result();
    }
}

#[test]
fn a_token_that_lacks_a_scope_is_told_which_to_ask_for() {
    let project = open_library().flags(&["--listing", "search", "--audit-log", "audit.jsonl"]);
    let token = Issuer::publish(&project).signed(json!({"scope": "other"}));
    let server = serve_with_oauth(&project);
    let trace = "0af7651916cd43dd8448eb211c80319c";
    let parent = format!("00-{trace}-0123456789abcdef-01");
    let read = json!({"uri": "library://loans", "_meta": {"traceparent": parent}});
    let through_search = server.call("call_read_tool", json!({"name": "list_loans"}));
    for request in [
        server
            .call("list_loans", json!({}))
            .header("traceparent", &parent),
        through_search.header("traceparent", &parent),
        server.rpc(Era::Legacy, "resources/read", read),
    ] {
        let answer = request.token(&token).send().assert_refused(403, "loans");
        let words = [
            r#"error="insufficient_scope""#,
            r#"scope="loans""#,
            "resource_metadata=",
        ];
        assert_has(answer.header("www-authenticate"), &words);
    }
    assert!(project.api.take_requests().is_empty());
    eventually(|| super::audit::lines(&project).len() == 3);
    for line in super::audit::lines(&project) {
        assert_eq!([&line["tool"], &line["outcome"]], ["list_loans", "refused"]);
        assert_eq!(line["trace_id"], trace);
    }
    let mut unknown = server.call("list_fines", json!({})).token(&token).send();
    assert_has(&unknown.text(), &["no tool named"]);
    server.get_book().token(&token).send().result();
}

#[test]
fn no_scope_is_asked_for_a_tool_that_the_server_leaves_out() {
    let project = open_library().flags(&["--read-only"]);
    let token = Issuer::publish(&project).signed(json!({"scope": "other"}));
    let server = serve_with_oauth(&project);
    let call = server.call("discard_book", json!({"isbn": "1"}));
    assert_has(&call.token(&token).send().text(), &["no tool named"]);
}

#[test]
fn the_issuers_keys_can_rotate() {
    let project = open_library();
    let old = Issuer::publish(&project).signed(json!({}));
    let server = serve_with_oauth(&project);
    let status = |token| server.get_book().token(token).send().status;
    assert_eq!(status(&old), 200);
    let new = Issuer::publish(&project).signed(json!({}));
    eventually(|| status(&new) == 200);
    let fetches = project
        .other
        .take_requests()
        .into_iter()
        .filter(|request| request.path() == "/jwks");
    assert_eq!((fetches.count(), status(&old)), (2, 401));
}

#[test]
fn an_issuer_that_is_down_admits_nobody() {
    let project = open_library();
    let token = Issuer::publish(&project).signed(json!({}));
    project.other.script([Reply::empty(500)]);
    serve_with_oauth(&project)
        .get_book()
        .token(&token)
        .send()
        .assert_refused(503, "cannot be checked");
}
