//! Values that the curation fixes: headers for every request, and the sources of pinned arguments.

use openapi2mcp_contract::{Schema, Source};
use serde_json::Value;

use super::Compiler;
use crate::curation::{Header, Pinned};
use crate::diagnostic::Origin;
use crate::judge::credential_use::is_credential_parameter;
use crate::spec::model::Location;

impl Compiler<'_> {
    pub(super) fn headers(&mut self) {
        for (name, header) in &self.curation.headers {
            let origin = self.origin.child("headers").child(name);
            self.check_header(name, &origin);
            let source = match header {
                Header::Text(text) => Some(Source::Value(text.as_str().into())),
                Header::Number(number) => Some(Source::Value(number.as_str().into())),
                Header::Flag(flag) => Some(Source::Value(flag.to_string().into())),
                Header::Pinned(pinned) => self.pinned(pinned, &origin),
            };
            match source {
                Some(Source::Value(_))
                    if is_credential_parameter(
                        name,
                        &Schema::default(),
                        Some(Location::Header),
                    ) =>
                {
                    self.diagnostics.error(
                        &origin,
                        format!("the credential in `{name}` would be written into the crate"),
                        "give it as `{env: VARIABLE}`",
                    );
                }
                Some(Source::Value(Value::String(text))) if text.contains(char::is_control) => {
                    self.diagnostics.error(
                        &origin,
                        "a header cannot hold a line break",
                        "write its value on one line",
                    );
                }
                Some(source) => self.contracts.headers.push((name.clone().into(), source)),
                None => self.diagnostics.error(
                    &origin,
                    format!("the header `{name}` has no value"),
                    "give it text, or `{env: VARIABLE}`",
                ),
            }
        }
    }

    pub(super) fn pinned(&mut self, pinned: &Pinned, origin: &Origin) -> Option<Source> {
        pinned
            .env
            .iter()
            .for_each(|variable| self.check_variable(variable, &origin.child("env")));
        let Pinned { value, env, claim } = pinned;
        let sources = [
            claim.clone().map(Source::claim),
            env.clone().map(Source::variable),
            value.clone().map(Source::Value),
        ];
        let mut sources = sources.into_iter().flatten();
        let first = sources.next();
        if sources.next().is_some() {
            self.diagnostics.error(
                origin,
                "a pinned value has one source",
                "keep one of `value`, `env` and `claim`",
            );
        }
        first
    }

    /// The name is not quoted back, in case it is the secret itself.
    pub(super) fn check_variable(&mut self, name: &str, origin: &Origin) {
        if !name.starts_with(|c: char| !c.is_ascii_digit())
            || !name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        {
            self.diagnostics.error(
                origin,
                "this is not the name of a variable",
                "write a name such as SHOP_TOKEN, with no `$` and not its value",
            );
        }
    }

    pub(super) fn check_header(&mut self, name: &str, origin: &Origin) {
        if name.is_empty()
            || !name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
        {
            self.diagnostics.error(
                origin,
                format!("`{name}` is not the name of a header"),
                "use letters, digits and `-`",
            );
        }
    }
}
