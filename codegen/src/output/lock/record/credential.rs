//! A credential as facts: where it goes, and how it is obtained.

use openapi2mcp_contract::{Applies, Credential, CredentialKind, Csrf, Login};

use super::source;
use crate::output::lock::Facts;
use crate::output::lock::vocabulary::{Fact, Word};

pub(super) fn credential(facts: &mut Facts, credential: &Credential) {
    let Credential {
        name,
        variable,
        alias,
        kind,
        applies,
        caller_header,
        encoded,
        login,
        exchange,
        parameters,
        endpoints,
        in_folder,
    } = credential;
    if alias.is_some() {
        facts.set(Fact::Variable.of(name), variable);
    }
    let variable = alias.as_ref().unwrap_or(variable);
    let from = match caller_header {
        Some(header) => format!("the caller's {header}"),
        None => format!("${variable}"),
    };
    let mut how = match kind {
        CredentialKind::Key {
            place,
            name,
            prefix,
        } => format!("{} {name}: {prefix}{from}", place.word()),
        CredentialKind::Basic => format!("basic, from {from}"),
        CredentialKind::OAuth {
            token_url,
            refresh_url,
        } => {
            let mut text = format!("OAuth, from {from}");
            for url in token_url.iter().chain(refresh_url) {
                text += &format!(", through {url}");
            }
            text
        }
        CredentialKind::Cookies { csrf } => session(csrf),
        CredentialKind::Parameter => format!("a parameter, from {from}"),
    };
    if *encoded {
        how += ", encoded already";
    }
    if *exchange {
        how += ", in exchange for the caller's token";
    }
    for (name, value) in parameters {
        how += &format!(", with {name} {}", source(value));
    }
    let when = match applies {
        Applies::WhereNamed => "",
        Applies::Always => ", on every request",
        Applies::WheneverSet => ", on every request if set",
    };
    facts.set(Fact::Credential.of(name), how + when);
    facts.some(Fact::Login.of(name), login.as_ref().map(describe));

    let mut issuer = Vec::new();
    for (endpoint, url) in endpoints {
        issuer.push(format!("{} {url}", endpoint.word()));
    }
    if *in_folder {
        issuer.push("relative to the server's folder".to_owned());
    }
    if !issuer.is_empty() {
        facts.set(Fact::Issuer.of(name), issuer.join(", "));
    }
}

fn session(csrf: &Option<Csrf>) -> String {
    let mut text = "cookies, from its login".to_owned();
    if let Some(Csrf {
        cookie,
        header,
        from,
    }) = csrf
    {
        text += &format!(", with {cookie} in {header}");
        if let Some(path) = from {
            text += &format!(", set by {path}");
        }
    }
    text
}

fn describe(login: &Login) -> String {
    let Login {
        method,
        path,
        server,
        media_type,
        arguments,
        basic,
        token,
        expires_in,
        error_when,
    } = login;
    let server = server.as_deref().unwrap_or_default();
    let mut parts = vec![format!("{method} {server}{path}")];
    parts.extend(
        media_type
            .iter()
            .map(|media_type| format!("as {media_type}")),
    );
    for (place, name, value) in arguments {
        parts.push(format!("{} {name} {value}", place.word()));
    }
    parts.extend(basic.iter().map(|basic| format!("basic {basic}")));
    parts.extend(token.iter().map(|token| format!("token {token}")));
    parts.extend(expires_in.iter().map(|time| format!("expires in {time}")));
    parts.extend(error_when.iter().map(|when| format!("error when {when}")));
    parts.join(", ")
}
