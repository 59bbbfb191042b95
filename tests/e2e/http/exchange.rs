//! Each caller's verified token is traded for one of their own.

use openapi2mcp_tests::{Project, Reply, Request, assert_has, assert_lacks, json};

use super::SPEC;
use super::sign_in::{Issuer, serve_with_oauth};

/// The token endpoint is the API's `/token`.
fn library() -> Project {
    Project::new(SPEC)
        .curation(
            "credentials: {sso: {type: oauth, exchange: true, parameters: {audience: books}}}",
        )
        .env("LIBRARY_SSO_TOKEN_URL", "$API/token")
        .env("LIBRARY_SSO_CLIENT_ID", "kiosk")
        .env("LIBRARY_SSO_CLIENT_SECRET", "HUSH-client")
        .env("LIBRARY_SSO", "HUSH-of-the-server")
}

fn subject(request: &Request) -> Option<String> {
    let mut fields = request.form().into_iter();
    fields.find_map(|field| Some(field.strip_prefix("subject_token=")?.to_owned()))
}

#[test]
fn each_caller_reaches_the_api_with_their_own_token() {
    let project = library();
    let issuer = Issuer::publish(&project);
    let callers =
        ["ada", "bob", "refused", "echoed"].map(|name| issuer.signed(json!({"sub": name})));
    let known = callers.clone();
    project.api.handle(move |request| {
        let Some(subject) = subject(request) else {
            return json!({"title": request.header("authorization")}).into();
        };
        match known.iter().position(|own| *own == subject).unwrap() {
            2 => Reply::json(json!({"error": "invalid_grant"})).status(400),
            3 => json!({"access_token": subject}).into(),
            index => json!({"access_token": format!("HUSH-for-{index}")}).into(),
        }
    });
    let server = serve_with_oauth(&project);
    for _ in 0..2 {
        for (caller, words) in
            callers
                .iter()
                .zip(["[withheld]", "[withheld]", "invalid_grant", "own token"])
        {
            let text = server.get_book().token(caller).send().text();
            assert_has(&text, &[words]);
            assert_lacks(&text, &["HUSH", caller]);
        }
    }
    let sent = project.api.take_requests().into_iter();
    let (trades, calls): (Vec<_>, Vec<_>) = sent.partition(|request| request.path() == "/token");
    assert_eq!(trades.iter().flat_map(subject).collect::<Vec<_>>(), callers);
    assert_has(
        &trades[0].form().join("&"),
        &["grant-type:token-exchange", "audience=books"],
    );
    let shown = calls.iter().flat_map(|call| call.header("authorization"));
    assert_eq!(
        shown.collect::<Vec<_>>(),
        ["Bearer HUSH-for-0", "Bearer HUSH-for-1"].repeat(2)
    );
}

#[test]
fn with_no_verified_token_nothing_stands_in() {
    library()
        .serve()
        .call("get_book", json!({"isbn": "1"}))
        .assert_refused(&["--oauth-issuer"]);
    library()
        .flags(&["--http", "0"])
        .assert_refused(&["exchange", "--oauth-issuer"]);
}
