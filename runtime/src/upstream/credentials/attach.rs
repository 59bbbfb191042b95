//! Puts a credential in its place on a request.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use openapi2mcp_contract::{Credential, CredentialKind, Place};
use percent_encoding::percent_decode_str;
use reqwest::header::COOKIE;
use secrecy::SecretString;

use crate::upstream::encode::style::{Pair, Problem};
use crate::upstream::encode::{Request, override_query, set_header};

pub(super) fn attach(
    credential: &Credential,
    secret: &str,
    request: &mut Request<'_>,
) -> Result<(), Problem> {
    let Some((place, name, prefix)) = credential.kind.placement() else {
        return Ok(());
    };
    let secret = &*decoded(credential, secret);
    // People often paste the leading word along with the token.
    let value = match secret.get(..prefix.len()) {
        Some(start) if start.eq_ignore_ascii_case(prefix) => secret.to_owned(),
        _ => format!("{prefix}{secret}"),
    };
    match place {
        Place::Header => set_header(&mut request.headers, name, &value),
        Place::Cookie if value.contains(';') => Err("must not hold a semicolon"),
        Place::Cookie => {
            let mut cookies = format!("{name}={value}");
            if let Some(others) = request.headers.get(COOKIE) {
                cookies += "; ";
                cookies += &String::from_utf8_lossy(others.as_bytes());
            }
            set_header(&mut request.headers, "cookie", &cookies)
        }
        _ => {
            override_query(&mut request.url, &[Pair::new(name, &value)]);
            Ok(())
        }
    }
}

/// A key that was handed out encoded would otherwise be encoded twice.
pub(super) fn decoded<'a>(credential: &Credential, secret: &'a str) -> Cow<'a, str> {
    if credential.encoded {
        return percent_decode_str(secret).decode_utf8_lossy();
    }
    secret.into()
}

/// Whether one credential goes by the same name on a request as another, or brings it along.
pub(super) fn stands_for(one: &CredentialKind, other: &CredentialKind) -> bool {
    match (one.placement(), other.placement()) {
        (_, Some((place, name, _))) if matches!(one, CredentialKind::Cookies { .. }) => {
            place == Place::Cookie || one.fills(place, name)
        }
        (Some((_, one, _)), Some((_, other, _))) => one.eq_ignore_ascii_case(other),
        (one, other) => one.is_none() && other.is_none(),
    }
}

/// The value of HTTP's Basic scheme (RFC 7617).
pub(super) fn basic(user: &str, password: &str) -> SecretString {
    BASE64_STANDARD.encode(format!("{user}:{password}")).into()
}
