//! What two locks may spell in different ways and still mean the same.

use std::collections::HashMap;

use openapi2mcp_contract::template::{self, Part};

use super::vocabulary::{Fact, Section, Title, Word};
use super::{Facts, Sections};
use crate::spec::model::variable_name;

/// For each tool of `new` that `old` has under another name, its title there.
pub(super) fn renamed_tools<'a>(
    old: &'a Sections,
    new: &'a Sections,
) -> Vec<(&'a Title, &'a Title)> {
    let mut earlier = HashMap::new();
    for (title, facts) in old {
        if title.kind == Some(Section::Tool) && !new.contains_key(title) {
            earlier.insert(lasting_name(title, facts), title);
        }
    }
    let mut pairs = Vec::new();
    for (title, facts) in new {
        if title.kind == Some(Section::Tool)
            && !old.contains_key(title)
            && let Some(before) = earlier.remove(&lasting_name(title, facts))
        {
            pairs.push((title, before));
        }
    }
    pairs
}

fn lasting_name<'a>(title: &'a Title, facts: &'a Facts) -> Option<&'a str> {
    facts.get(&Fact::Alias.into()).or(title.subject())
}

/// Whether the old name of a tool is one that no longer works.
pub(super) fn is_lost(old: &Title, new: &Title, facts: &Facts) -> bool {
    lasting_name(new, facts).is_none_or(|name| Section::Tool.of(name) != *old)
}

/// `GET a/{id:\d+}{?b}` and `GET /a/{id}` are one request.
pub(super) fn is_same_request(old: &str, new: &str) -> bool {
    without_names(old) == without_names(new)
}

fn without_names(request: &str) -> String {
    let (method, path) = request.split_once(' ').unwrap_or((request, ""));
    let mut plain = format!("{method} ");
    for part in template::parts(path.trim_start_matches('/')) {
        match part {
            Part::Text(text) => plain += text,
            Part::Unclosed => plain += "{",
            Part::Variable(query) if query.written.starts_with(['?', '&']) => {}
            Part::Variable(variable) => plain.extend(["{", variable_name(variable.written), "}"]),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_router_s_syntax_may_differ() {
        assert!(is_same_request(r"GET a/{id:\d+}{?b,c}", "GET /a/{id}"));
        for other in ["PUT /a/{id}", "GET /a/{key}", "GET /a/{id}/b", "GET /a/id"] {
            assert!(!is_same_request("GET /a/{id}", other), "{other}");
        }
    }
}
