//! How a credential is obtained: its login, its issuer's endpoints, and the keys that go with them.

use openapi2mcp_contract::{Credential, CredentialKind, Place, Source, Text, sensitive};

use super::login;
use super::pins::{check_header, header_source};
use crate::curation::{CredentialRule, Curation};
use crate::diagnostic::{Diagnostics, Origin};
use crate::spec::model::{Api, SchemeKind};

/// The fields that the server sets in a request to an issuer.
const OWN_FIELDS: [&str; 15] = [
    "client_id",
    "client_secret",
    "code",
    "code_challenge",
    "code_challenge_method",
    "code_verifier",
    "device_code",
    "grant_type",
    "password",
    "redirect_uri",
    "refresh_token",
    "response_type",
    "state",
    "subject_token",
    "username",
];

/// Adds what the spec says of an OAuth scheme's issuer.
pub(super) fn add_issuer(credential: &mut Credential, api: &Api) {
    if let CredentialKind::OAuth { .. } = credential.kind
        && let Some(scheme) = api.schemes.get(&*credential.name)
        && let SchemeKind::OAuth {
            endpoints,
            in_folder,
            ..
        } = &scheme.kind
    {
        credential.in_folder = *in_folder;
        for (endpoint, url) in endpoints {
            credential.endpoints.push((*endpoint, url.clone().into()));
        }
    }
}

/// Checks a rule against its credential, and applies it.
pub(super) fn apply(
    rule: &CredentialRule,
    credential: &mut Credential,
    origin: &Origin,
    api: &Api,
    curation: &Curation,
    diagnostics: &mut Diagnostics,
) {
    let kind = &credential.kind;
    check_one_way(rule, origin, diagnostics);
    check_login(rule, kind, origin, diagnostics);
    check_csrf(rule, kind, origin, diagnostics);
    check_oauth_keys(rule, kind, origin, diagnostics);
    check_encoded(rule, kind, origin, diagnostics);

    if let Some(variable) = &rule.env {
        credential.variable = variable.clone().into();
        credential.alias = None;
    }
    credential.caller_header = rule.from_header.clone().map(Into::into);
    credential.encoded = rule.encoded;
    credential.exchange = rule.exchange;
    credential.parameters = parameters(rule, &origin.child("parameters"), diagnostics);
    if let Some(rule) = &rule.login {
        credential.login = login::build(rule, &origin.child("login"), api, curation, diagnostics);
    }
}

fn parameters(
    rule: &CredentialRule,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Vec<(Text, Source)> {
    let mut parameters = Vec::new();
    for (name, given) in &rule.parameters {
        let origin = origin.child(name);
        if OWN_FIELDS.contains(&name.as_str()) {
            diagnostics.error(
                &origin,
                format!("the server sets `{name}` itself"),
                "remove it; the credential's variables give the client and the user",
            );
            continue;
        }
        match header_source(given, &origin, diagnostics) {
            Some(Source::Value(_)) if sensitive::names_a_secret(name) => diagnostics.error(
                &origin,
                format!("the secret in `{name}` would be written into the crate"),
                "give it as `{env: VARIABLE}`",
            ),
            Some(source @ (Source::Value(_) | Source::Variable(_))) => {
                parameters.push((name.clone().into(), source));
            }
            _ => diagnostics.error(
                &origin,
                format!("`{name}` needs a value that is the same for every caller"),
                "give it text, or `{env: VARIABLE}`",
            ),
        }
    }
    parameters
}

/// A token comes from the caller, from an exchange or from a login.
fn check_one_way(rule: &CredentialRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    let ways = [
        rule.from_header.is_some(),
        rule.exchange,
        rule.login.is_some(),
    ];
    if ways.into_iter().filter(|is_given| *is_given).count() > 1 {
        diagnostics.error(
            origin,
            "a credential has one source",
            "keep one of `login`, `exchange` and `from_header`",
        );
    }
}

/// Cookies come only from a login, and any other login gives a token.
fn check_login(
    rule: &CredentialRule,
    kind: &CredentialKind,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    let is_session = matches!(kind, CredentialKind::Cookies { .. });
    let Some(login) = &rule.login else {
        if is_session {
            diagnostics.error(
                &origin.child("type"),
                "a session in cookies needs a `login`",
                "add one; for a cookie that you have already, use `type: api_key` with `in: cookie`",
            );
        }
        return;
    };
    let origin = origin.child("login");
    if *kind == CredentialKind::Basic {
        diagnostics.error(
            &origin,
            "HTTP's Basic scheme sends the password itself, and needs no login",
            "remove `login`, or add `type: bearer` if the API wants a token",
        );
    } else if is_session && login.token.is_some() {
        diagnostics.error(
            &origin.child("token"),
            "a session in cookies has no token",
            "remove `token`, or use `type: bearer`",
        );
    } else if !is_session && login.token.is_none() {
        diagnostics.error(
            &origin,
            "this login does not say where its reply holds the token",
            "add a line such as `token: reply.access_token`, or use `type: cookies`",
        );
    }
}

fn check_csrf(
    rule: &CredentialRule,
    kind: &CredentialKind,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    let Some(csrf) = &rule.csrf else {
        return;
    };
    let origin = origin.child("csrf");
    if !matches!(kind, CredentialKind::Cookies { .. }) {
        return diagnostics.error(
            &origin,
            "`csrf` belongs to a session in cookies",
            "add `type: cookies` and a `login`, or remove it",
        );
    }
    if csrf.cookie.is_empty() || csrf.header.is_empty() {
        return diagnostics.error(
            &origin,
            "`csrf` needs a `cookie` and a `header`",
            "write it as `{cookie: csrftoken, header: X-CSRFToken}`",
        );
    }
    check_header(&csrf.header, &origin.child("header"), diagnostics);
    if let Some(path) = &csrf.from
        && !path.starts_with('/')
    {
        diagnostics.error(
            &origin.child("from"),
            "this is not a path",
            "write the path that sets the cookie, such as /csrf",
        );
    }
}

fn check_oauth_keys(
    rule: &CredentialRule,
    kind: &CredentialKind,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    let key = if rule.exchange {
        "exchange"
    } else if !rule.parameters.is_empty() {
        "parameters"
    } else {
        return;
    };
    if rule.login.is_some() && !rule.exchange {
        diagnostics.error(
            &origin.child(key),
            "a login makes no OAuth request",
            "give these under the login's `arguments`",
        );
    } else if !matches!(kind, CredentialKind::OAuth { .. }) {
        diagnostics.error(
            &origin.child(key),
            format!("`{key}` belongs to an OAuth scheme"),
            "add `type: oauth`, with no `prefix`, or remove it",
        );
    }
}

/// Nothing else is encoded on its way.
fn check_encoded(
    rule: &CredentialRule,
    kind: &CredentialKind,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    if rule.encoded && !matches!(kind.placement(), Some((Place::Query, ..))) {
        diagnostics.error(
            &origin.child("encoded"),
            "`encoded` belongs to an API key in the query",
            "remove it: any other credential is sent as it is",
        );
    }
}
