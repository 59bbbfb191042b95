//! The API's security schemes, as the curation corrects them.

use indexmap::IndexMap;
use openapi2mcp_contract::{CredentialKind, Csrf, Input, Place};

use crate::curation::{CredentialRule, CredentialType, KeyPlace};
use crate::spec::model::{Api, Operation, SchemeKind};

pub(crate) struct Schemes<'a> {
    api: &'a Api,
    rules: &'a IndexMap<String, CredentialRule>,
    /// Those that the spec forgot and the curation adds. Every request carries them.
    pub common: Vec<&'a str>,
}

impl<'a> Schemes<'a> {
    pub fn new(api: &'a Api, rules: &'a IndexMap<String, CredentialRule>) -> Self {
        let mut common = Vec::new();
        for (name, rule) in rules {
            if rule.kind.is_some() && !is_in_spec(api, name) {
                common.push(name.as_str());
            }
        }
        Self { api, rules, common }
    }

    /// The schemes that an operation's requests may carry.
    pub fn of<'s>(&'s self, operation: &'s Operation) -> impl Iterator<Item = &'s str> {
        operation.scheme_names().chain(self.common.iter().copied())
    }

    pub fn secures(&self, operation: &Operation) -> bool {
        self.of(operation).next().is_some()
    }

    /// Whether one of the operation's schemes puts its value where this input goes.
    pub fn any_fills(&self, operation: &Operation, input: &Input) -> bool {
        self.of(operation).any(|scheme| self.fills(scheme, input))
    }

    /// Whether the scheme puts its value where this input goes.
    pub fn fills(&self, scheme: &str, input: &Input) -> bool {
        self.kind(scheme)
            .is_some_and(|kind| kind.fills(input.place, &input.wire))
    }

    /// `None` for mutual TLS, which needs no credential: `--client-cert` meets it.
    pub fn kind(&self, scheme: &str) -> Option<CredentialKind> {
        let rule = self.rules.get(scheme);
        let kind = match (rule.and_then(curated_kind), self.api.schemes.get(scheme)) {
            // Saying what the spec says already loses none of its URLs.
            (Some(CredentialKind::OAuth { .. }), Some(declared))
                if matches!(declared.kind, SchemeKind::OAuth { .. }) =>
            {
                declared_kind(&declared.kind)?
            }
            (Some(kind), _) => kind,
            (None, Some(declared)) => declared_kind(&declared.kind)?,
            (None, None) => CredentialKind::bearer(),
        };
        if let Some(rule) = rule
            && is_session(rule, &kind)
        {
            return Some(session(rule));
        }
        if let Some(rule) = rule
            && let Some(prefix) = &rule.prefix
            && let Some((place, name, _)) = kind.placement()
        {
            let mut prefix = prefix.clone();
            // YAML drops the space after an unquoted word.
            if prefix.ends_with(char::is_alphanumeric) {
                prefix.push(' ');
            }
            return Some(CredentialKind::key(place, name.to_owned(), prefix));
        }
        Some(kind)
    }
}

/// Whether the spec defines this scheme, or at least asks for it.
pub(crate) fn is_in_spec(api: &Api, scheme: &str) -> bool {
    let mut asked = api.operations.iter().flat_map(Operation::scheme_names);
    api.schemes.contains_key(scheme) || asked.any(|name| name == scheme)
}

fn declared_kind(kind: &SchemeKind) -> Option<CredentialKind> {
    Some(match kind {
        SchemeKind::MutualTls => return None,
        SchemeKind::Http(word) if word.eq_ignore_ascii_case("basic") => CredentialKind::Basic,
        SchemeKind::Http(word) if word.eq_ignore_ascii_case("bearer") => CredentialKind::bearer(),
        SchemeKind::Http(word) => {
            CredentialKind::key(Place::Header, "Authorization", format!("{word} "))
        }
        SchemeKind::ApiKey { location, name } => {
            CredentialKind::key((*location).into(), name.clone(), "")
        }
        SchemeKind::OAuth {
            token_url,
            refresh_url,
            ..
        } => CredentialKind::OAuth {
            token_url: token_url.clone().map(Into::into),
            refresh_url: refresh_url.clone().map(Into::into),
        },
    })
}

fn curated_kind(rule: &CredentialRule) -> Option<CredentialKind> {
    let place = match rule.place {
        None | Some(KeyPlace::Header) => Place::Header,
        Some(KeyPlace::Query) => Place::Query,
        Some(KeyPlace::Cookie) => Place::Cookie,
    };
    Some(match rule.kind? {
        CredentialType::Bearer => CredentialKind::bearer(),
        CredentialType::Basic => CredentialKind::Basic,
        CredentialType::Oauth => CredentialKind::oauth(None, None),
        CredentialType::Cookies => session(rule),
        CredentialType::ApiKey => {
            CredentialKind::key(place, rule.name.clone().unwrap_or_default(), "")
        }
    })
}

/// A login that gives no token sets the cookie that the spec asks for.
fn is_session(rule: &CredentialRule, kind: &CredentialKind) -> bool {
    match (kind, &rule.login) {
        (CredentialKind::Cookies { .. }, _) => true,
        (CredentialKind::Key { place, .. }, Some(login)) => {
            *place == Place::Cookie && login.token.is_none()
        }
        _ => false,
    }
}

fn session(rule: &CredentialRule) -> CredentialKind {
    let csrf = rule.csrf.as_ref().map(|csrf| Csrf {
        cookie: csrf.cookie.clone().into(),
        header: csrf.header.clone().into(),
        from: csrf.from.clone().map(Into::into),
    });
    CredentialKind::Cookies { csrf }
}
