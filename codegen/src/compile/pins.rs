//! Values that the curation fixes: headers for every request, and the sources of pinned arguments.

use openapi2mcp_contract::{Schema, Source, Text};
use serde_json::Value;

use crate::curation::{Curation, Header, Pinned};
use crate::diagnostic::{Diagnostics, Origin};
use crate::judge::credential_use::is_credential_parameter;
use crate::spec::model::Location;

pub(super) fn headers(curation: &Curation, diagnostics: &mut Diagnostics) -> Vec<(Text, Source)> {
    let mut headers = Vec::new();
    for (name, header) in &curation.headers {
        let origin = curation.origin.child("headers").child(name);
        check_header(name, &origin, diagnostics);
        let source = header_source(header, &origin, diagnostics);
        let is_credential =
            is_credential_parameter(name, &Schema::default(), Some(Location::Header));
        match source {
            Some(Source::Value(_)) if is_credential => diagnostics.error(
                &origin,
                format!("the credential in `{name}` would be written into the crate"),
                "give it as `{env: VARIABLE}`",
            ),
            Some(Source::Value(Value::String(text))) if text.contains(char::is_control) => {
                diagnostics.error(
                    &origin,
                    "a header cannot hold a line break",
                    "write its value on one line",
                );
            }
            Some(source) => headers.push((name.clone().into(), source)),
            None => diagnostics.error(
                &origin,
                format!("the header `{name}` has no value"),
                "give it text, or `{env: VARIABLE}`",
            ),
        }
    }
    headers
}

pub(super) fn header_source(
    header: &Header,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Option<Source> {
    match header {
        Header::Text(text) => Some(Source::Value(text.as_str().into())),
        Header::Number(number) => Some(Source::Value(number.as_str().into())),
        Header::Flag(flag) => Some(Source::Value(flag.to_string().into())),
        Header::Pinned(pinned) => source(pinned, origin, diagnostics),
    }
}

/// Where a pinned value comes from. `None` if nothing is pinned.
pub(super) fn source(
    pinned: &Pinned,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Option<Source> {
    let Pinned { value, env, claim } = pinned;
    if let Some(variable) = env {
        check_variable(variable, &origin.child("env"), diagnostics);
    }
    let sources = [
        claim.clone().map(Source::claim),
        env.clone().map(Source::variable),
        value.clone().map(Source::Value),
    ];
    let mut sources = sources.into_iter().flatten();
    let first = sources.next();
    if sources.next().is_some() {
        diagnostics.error(
            origin,
            "a pinned value has one source",
            "keep one of `value`, `env` and `claim`",
        );
    }
    first
}

/// The name is not quoted back, in case it is the secret itself.
pub(super) fn check_variable(name: &str, origin: &Origin, diagnostics: &mut Diagnostics) {
    let is_valid = name.starts_with(|c: char| !c.is_ascii_digit())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_valid {
        diagnostics.error(
            origin,
            "this is not the name of a variable",
            "write a name such as SHOP_TOKEN, with no `$` and not its value",
        );
    }
}

/// A header's name is a token (RFC 9110, 5.6.2).
pub(super) fn check_header(name: &str, origin: &Origin, diagnostics: &mut Diagnostics) {
    let is_token = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte));
    if name.is_empty() || !is_token {
        diagnostics.error(
            origin,
            format!("`{name}` is not the name of a header"),
            "use letters, digits and `-`",
        );
    }
}
