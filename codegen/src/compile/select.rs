//! Which operations the curation names, includes and excludes.

use std::collections::HashSet;

use openapi2mcp_contract::naming::glob_matches;

use super::{Compiler, names, route, suggest};
use crate::curation::{CredentialRule, Include, Selector};
use crate::diagnostic::Origin;
use crate::judge::credential_use::is_credential_parameter;
use crate::spec::model::Operation;

impl Compiler<'_> {
    /// The operations that are tools without being named. `None` is all of them.
    pub(super) fn included(&mut self) -> Option<HashSet<usize>> {
        match (&self.curation.include, &self.curation.tools) {
            (Some(Include::Some(selectors)), _) => Some(self.matching(selectors, "include")),
            (None, Some(_)) => Some(HashSet::new()),
            (Some(Include::All(_)), _) | (None, None) => None,
        }
    }

    /// A selector that matches nothing is an error, since a typo must not fail open.
    pub(super) fn matching(&mut self, selectors: &[Selector], section: &str) -> HashSet<usize> {
        let operations = &self.api.operations;
        let mut matched = HashSet::new();
        for (index, selector) in selectors.iter().enumerate() {
            let origin = self.origin.child(section).child(index);
            let keys = keys(selector);
            let fits = |&index: &usize| {
                keys.iter()
                    .all(|(key, pattern)| self.matches(key, pattern, &operations[index]))
            };
            let found: Vec<usize> = (0..operations.len()).filter(fits).collect();
            let idle: Vec<_> = keys
                .iter()
                .filter(|(key, pattern)| {
                    !operations
                        .iter()
                        .any(|operation| self.matches(key, pattern, operation))
                })
                .collect();
            for (key, pattern) in &idle {
                let known: Vec<String> = operations
                    .iter()
                    .flat_map(|operation| values(key, operation))
                    .collect();
                let help = suggest(pattern, known.iter().map(String::as_str));
                self.diagnostics.error(
                    &origin.child(key),
                    format!("`{key}: {pattern}` matches no operation"),
                    help,
                );
            }
            if keys.is_empty() {
                self.diagnostics.error(
                    &origin,
                    "this selector is empty",
                    "give it one of operation, tag, path, method and security",
                );
            } else if found.is_empty() && idle.is_empty() {
                self.diagnostics.error(
                    &origin,
                    "no operation matches every key of this selector",
                    "write alternatives as separate selectors",
                );
            }
            matched.extend(found);
        }
        matched
    }

    fn matches(&self, key: &str, pattern: &str, operation: &Operation) -> bool {
        match (key, pattern) {
            ("path", _) => path_matches(pattern, &operation.path),
            ("security", "any") => self.needs_credential(operation),
            ("security", _)
                if self
                    .common_schemes()
                    .any(|name| glob_matches(pattern, name)) =>
            {
                true
            }
            ("method", _) => glob_matches(&pattern.to_uppercase(), operation.method.as_str()),
            ("operation", _) if glob_matches(&upper_method(pattern), &route(operation)) => true,
            _ => values(key, operation)
                .iter()
                .any(|value| glob_matches(pattern, value)),
        }
    }

    fn common_schemes(&self) -> impl Iterator<Item = &str> {
        let is_common = |(name, rule): &(&String, &CredentialRule)| {
            rule.kind.is_some() && !self.knows_scheme(name)
        };
        self.curation
            .credentials
            .iter()
            .filter(is_common)
            .map(|(name, _)| &**name)
    }

    fn needs_credential(&self, operation: &Operation) -> bool {
        let by_scheme =
            !operation.security.is_empty() && operation.security.iter().all(|all| !all.is_empty());
        let mut required = operation
            .parameters
            .iter()
            .filter(|parameter| parameter.required);
        by_scheme
            || self.common_schemes().next().is_some()
            || required.any(|parameter| {
                is_credential_parameter(
                    &parameter.name,
                    &parameter.schema,
                    Some(parameter.location),
                )
            })
    }

    /// The one operation with this id or route.
    pub(super) fn find(&mut self, wanted: &str, origin: &Origin) -> Option<usize> {
        let operations = &self.api.operations;
        let as_route = upper_method(wanted);
        let is_it = |operation: &Operation| {
            operation.id.as_deref() == Some(wanted)
                || (wanted.contains(' ') && route(operation) == as_route)
        };
        let found: Vec<usize> = (0..operations.len())
            .filter(|&index| is_it(&operations[index]))
            .collect();
        let (message, help) = match found[..] {
            [only] => return Some(only),
            [] => {
                let mut known: Vec<String> = operations
                    .iter()
                    .filter_map(|operation| operation.id.clone())
                    .collect();
                known.extend(
                    operations
                        .iter()
                        .map(route)
                        .filter(|_| wanted.contains('/') && wanted.contains(' ')),
                );
                let same_words = known
                    .iter()
                    .find(|known| names::snake(known) == wanted)
                    .map(|known| format!("did you mean `{known}`?"));
                (
                    format!("the spec has no operation `{wanted}`"),
                    same_words.unwrap_or_else(|| suggest(wanted, known.iter().map(String::as_str))),
                )
            }
            [first, ..] => (
                format!("{} operations have the id `{wanted}`", found.len()),
                format!(
                    "name one by its route, such as `{}`",
                    route(&operations[first])
                ),
            ),
        };
        self.diagnostics.error(origin, message, help);
        None
    }
}

fn keys(selector: &Selector) -> Vec<(&'static str, &str)> {
    let Selector {
        operation,
        tag,
        path,
        method,
        security,
    } = selector;
    let keys = [
        ("operation", operation),
        ("tag", tag),
        ("path", path),
        ("method", method),
        ("security", security),
    ];
    keys.into_iter()
        .filter_map(|(key, pattern)| Some((key, pattern.as_deref()?)))
        .collect()
}

fn values(key: &str, operation: &Operation) -> Vec<String> {
    match key {
        "operation" => vec![operation.id.clone().unwrap_or_else(|| route(operation))],
        "tag" => operation.tags.clone(),
        "path" => vec![operation.path.clone()],
        "method" => vec![operation.method.as_str().to_lowercase()],
        _ => operation
            .security
            .iter()
            .flatten()
            .map(|requirement| requirement.scheme.clone())
            .collect(),
    }
}

fn upper_method(route: &str) -> String {
    route.split_once(' ').map_or_else(
        || route.to_owned(),
        |(method, path)| format!("{} {}", method.to_uppercase(), path.trim()),
    )
}

fn path_matches(pattern: &str, path: &str) -> bool {
    fn fits(pattern: &[&str], path: &[&str]) -> bool {
        match (pattern.split_first(), path.split_first()) {
            (Some((&"**", rest)), _) => {
                (0..=path.len()).any(|skipped| fits(rest, &path[skipped..]))
            }
            (Some((step, rest)), Some(_)) if step.contains("**") => (1..=path.len()).any(|taken| {
                glob_matches(step, &path[..taken].join("/")) && fits(rest, &path[taken..])
            }),
            (Some((step, rest)), Some((segment, after))) => {
                glob_matches(step, segment) && fits(rest, after)
            }
            (step, segment) => step.is_none() && segment.is_none(),
        }
    }
    fn segments(text: &str) -> Vec<&str> {
        text.split('/')
            .filter(|segment| !segment.is_empty())
            .collect()
    }
    let bare = path.split(['?', '#']).next().unwrap_or(path);
    [path, bare]
        .iter()
        .any(|path| fits(&segments(pattern), &segments(path)))
}

#[cfg(test)]
mod tests {
    use super::path_matches;

    #[test]
    fn one_star_is_a_segment_and_two_are_any_number() {
        assert!(
            path_matches("/staff/**", "/staff") && path_matches("/staff/**", "/staff/{id}/pay/")
        );
        assert!(
            path_matches("/staff/*", "/staff/{id}") && !path_matches("/staff/*", "/staff/{id}/pay")
        );
        assert!(
            path_matches("**/pay", "/staff/{id}/pay") && !path_matches("/staff/**", "/staffing")
        );
    }
}
