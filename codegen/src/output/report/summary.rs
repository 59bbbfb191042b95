//! A server in a few lines. See [`Compiled::summary`].

use std::collections::BTreeMap;

use indexmap::IndexSet;
use openapi2mcp_contract::{Applies, Contracts, Credential, CredentialKind, Tool, naming};
use serde::Serialize;

use super::reply::withheld_everywhere;
use super::tool::placement;
use super::{count, one_line};
use crate::compiled::{Compiled, SkipKind};

/// Something that whoever runs the server has to set.
#[derive(PartialEq, Serialize)]
pub(crate) struct Variable {
    pub set: String,
    pub purpose: String,
}

impl Compiled {
    /// The tools, the skipped operations, the withheld fields and the variables to set, on lines
    /// that each end in a newline.
    pub fn summary(&self) -> String {
        let tools = tally(self.each_tool().map(|(_, tool)| tool.effect().word()));
        let skipped = tally(self.skipped.iter().map(|skipped| kind_word(skipped.kind)));
        let mut lines = vec![
            format!("Tools     {tools}"),
            format!("Skipped   {skipped}"),
            format!("Withheld  {}", withheld(self)),
        ];
        let servers = servers(self);
        if let Some(first) = servers.first() {
            let more = match servers.len() - 1 {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            lines.push(format!("Calls     {first}{more}"));
        }
        for (index, Variable { set, purpose }) in variables(self).into_iter().enumerate() {
            lines.push(format!(
                "{:10}{set}, for {purpose}",
                if index == 0 { "Set" } else { "" }
            ));
        }
        if self.contracts.name == crate::FALLBACK_NAME {
            lines.push(format!(
                "{:10}(--name NAME makes these start with NAME_)",
                ""
            ));
        }
        lines.iter().map(|line| one_line(line) + "\n").collect()
    }
}

/// Such as `3 (2 read, 1 write)`.
fn tally<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for word in words {
        *counts.entry(word).or_default() += 1;
    }
    let total: usize = counts.values().sum();
    let mut parts = Vec::from_iter(counts);
    parts.sort_by_key(|&(_, number)| std::cmp::Reverse(number));
    let parts: Vec<_> = parts
        .iter()
        .map(|(word, number)| format!("{number} {word}"))
        .collect();
    if total == 0 {
        "none".to_owned()
    } else {
        format!("{total} ({})", parts.join(", "))
    }
}

fn withheld(compiled: &Compiled) -> String {
    const NAMED: usize = 6;
    let fields = withheld_everywhere(compiled);
    let names = fields
        .keys()
        .take(NAMED)
        .copied()
        .collect::<Vec<_>>()
        .join(", ");
    match fields.len() {
        0 => "no declared field; replies are still filtered as they arrive".to_owned(),
        all @ ..=NAMED => format!("{}: {names}", count(all, "declared field")),
        all => format!("{all} declared fields: {names} and {} more", all - NAMED),
    }
}

/// Where requests and credentials go, unless a flag or a variable says otherwise.
pub(super) fn servers(compiled: &Compiled) -> IndexSet<&str> {
    compiled
        .each_api()
        .flat_map(|api| servers_of(&api.contracts))
        .collect()
}

fn servers_of(contracts: &Contracts) -> IndexSet<&str> {
    let mut servers = IndexSet::from_iter(contracts.server.as_deref());
    for operation in contracts.callers().flat_map(Tool::own_operations) {
        servers.extend(operation.server.as_deref());
    }
    for credential in &contracts.credentials {
        if let CredentialKind::OAuth {
            token_url,
            refresh_url,
        } = &credential.kind
        {
            servers.extend(token_url.as_deref());
            servers.extend(refresh_url.as_deref());
        }
        servers.extend(credential.endpoints.iter().map(|(_, url)| &**url));
        if let Some(login) = &credential.login {
            servers.extend(login.server.as_deref());
            if !login.path.starts_with('/') {
                servers.insert(&login.path);
            }
        }
    }
    servers
}

pub(crate) fn variables(compiled: &Compiled) -> Vec<Variable> {
    let server = &compiled.contracts.name;
    compiled
        .each_api()
        .flat_map(|api| variables_of(&api.contracts, server))
        .collect()
}

fn variables_of(contracts: &Contracts, server: &str) -> Vec<Variable> {
    let credentials = contracts.credentials.iter().map(|credential| {
        let place = placement(&credential.kind).unwrap_or_else(|| credential.name.to_string());
        let optional = match credential.applies {
            Applies::WheneverSet => " (optional)",
            Applies::WhereNamed if has_stand_in(contracts, credential) => {
                " (or use another of these)"
            }
            _ => "",
        };
        Variable {
            set: credential.to_set(),
            purpose: format!("the {place}{}{optional}", way(credential)),
        }
    });
    let pinned = contracts.variables().map(|(target, name)| Variable {
        set: name.into(),
        purpose: target.into(),
    });
    let mut operations = contracts.callers().flat_map(Tool::own_operations);
    let needs_url =
        contracts.server.is_none() && operations.any(|operation| operation.server.is_none());
    let mut all = Vec::new();
    if needs_url {
        all.push(Variable {
            set: match &contracts.label {
                Some(label) => format!(
                    "{} (or --api-url) to {label}=URL",
                    naming::setting(server, "api-url")
                ),
                None => naming::setting(server, "base-url") + " (or --base-url)",
            },
            purpose: "the API's address, which the spec does not give".to_owned(),
        });
    }
    for variable in credentials.chain(pinned) {
        if all.iter().all(|known| known.set != variable.set) {
            all.push(variable);
        }
    }
    all
}

/// How a credential's value is come by, where its variables do not say.
fn way(credential: &Credential) -> String {
    let mut text = String::new();
    if let Some(login) = &credential.login {
        text += &format!(", by signing in at {}", login.route());
    } else if credential.exchange {
        text += ", in exchange for each caller's token";
    } else if credential.has_browser_flow() && credential.caller_header.is_none() {
        text += ", which the server's `login` can fetch";
    }
    if let CredentialKind::Cookies { csrf: Some(csrf) } = &credential.kind {
        text += &format!(", with the cookie {} in {}", csrf.cookie, csrf.header);
    }
    if credential.encoded {
        text += ", encoded already";
    }
    for (name, _) in &credential.parameters {
        text += &format!(", with `{name}`");
    }
    text
}

/// Whether every operation that takes this credential takes another in its place.
fn has_stand_in(contracts: &Contracts, credential: &Credential) -> bool {
    let name = &credential.name;
    let mut is_taken = false;
    for operation in contracts.callers().flat_map(Tool::own_operations) {
        let alternatives = &operation.security;
        if !alternatives.iter().any(|names| names.contains(name)) {
            continue;
        }
        if alternatives
            .iter()
            .all(|names| names.is_empty() || names.contains(name))
        {
            return false;
        }
        is_taken = true;
    }
    is_taken
}

pub(super) fn kind_word(kind: SkipKind) -> &'static str {
    match kind {
        SkipKind::Credential => "credential",
        SkipKind::Excluded => "excluded",
        SkipKind::Deprecated => "deprecated",
        SkipKind::Internal => "internal",
        SkipKind::Unsupported => "unsupported",
    }
}
