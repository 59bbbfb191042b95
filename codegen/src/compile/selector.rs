//! Finds the operations that a curation means: by a selector, an id or a route.

use std::collections::HashSet;

use openapi2mcp_contract::Effect;
use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::words::snake_case;

use super::suggest::suggest;
use crate::curation::Selector;
use crate::diagnostic::{Diagnostics, Origin};
use crate::judge::credential_use::is_credential_parameter;
use crate::judge::effect::Behaviour;
use crate::judge::schemes::Schemes;
use crate::spec::model::{Api, Operation};

/// Which spellings of an operation's path a selector's `path` is held against.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Paths {
    Written,
    /// `/a` also stands for `/a{?x}`. That is safe only where a match takes an operation away.
    WrittenOrPlain,
}

/// The positions of the operations that any selector matches. One that matches nothing is an
/// error, since a typo must not fail open.
pub(super) fn matching(
    selectors: &[Selector],
    paths: Paths,
    origin: &Origin,
    api: &Api,
    schemes: &Schemes<'_>,
    diagnostics: &mut Diagnostics,
) -> HashSet<usize> {
    let mut matched = HashSet::new();
    for (index, selector) in selectors.iter().enumerate() {
        let conditions = conditions(selector, paths);
        let found = positions(&api.operations, |operation| {
            conditions
                .iter()
                .all(|condition| condition.holds(operation, schemes))
        });
        if found.is_empty() || conditions.is_empty() {
            report_useless(
                &conditions,
                &origin.child(index),
                &api.operations,
                schemes,
                diagnostics,
            );
        }
        matched.extend(found);
    }
    matched
}

/// The selectors of an `exclude` that match an operation, each as `{tag: admin}`.
pub(super) fn excluding(
    selectors: &[Selector],
    operation: &Operation,
    schemes: &Schemes<'_>,
) -> Vec<String> {
    let mut found = Vec::new();
    for selector in selectors {
        let conditions = conditions(selector, Paths::WrittenOrPlain);
        if conditions.iter().all(|own| own.holds(operation, schemes)) {
            let keys: Vec<_> = conditions
                .iter()
                .map(|own| format!("{}: {}", own.key.word(), own.pattern))
                .collect();
            found.push(format!("{{{}}}", keys.join(", ")));
        }
    }
    found
}

fn report_useless(
    conditions: &[Condition<'_>],
    origin: &Origin,
    operations: &[Operation],
    schemes: &Schemes<'_>,
    diagnostics: &mut Diagnostics,
) {
    if conditions.is_empty() {
        return diagnostics.error(
            origin,
            "this selector is empty",
            "give it one of operation, tag, path, method, security and read_only",
        );
    }
    let mut each_matches = true;
    for condition in conditions {
        if operations
            .iter()
            .any(|operation| condition.holds(operation, schemes))
        {
            continue;
        }
        each_matches = false;
        let Condition { key, pattern, .. } = condition;
        let known: Vec<String> = operations
            .iter()
            .flat_map(|operation| key.values(operation))
            .collect();
        diagnostics.error(
            &origin.child(key.word()),
            format!("`{}: {pattern}` matches no operation", key.word()),
            suggest(pattern, known.iter().map(String::as_str)),
        );
    }
    if each_matches {
        diagnostics.error(
            origin,
            "no operation matches every key of this selector",
            "write alternatives as separate selectors",
        );
    }
}

/// The position of the one operation with this id or route.
pub(super) fn find(
    wanted: &str,
    origin: &Origin,
    operations: &[Operation],
    diagnostics: &mut Diagnostics,
) -> Option<usize> {
    let as_route = upper_method(wanted);
    let mut found = positions(operations, |operation| {
        operation.id.as_deref() == Some(wanted)
            || (wanted.contains(' ') && operation.route() == as_route)
    });
    // An operation under `x-ms-paths` takes no id from one under `paths`.
    if found.iter().any(|&index| !operations[index].is_overload) {
        found.retain(|&index| !operations[index].is_overload);
    }
    match found[..] {
        [only] => return Some(only),
        [] => diagnostics.error(
            origin,
            format!("the spec has no operation `{wanted}`"),
            suggest_operation(wanted, operations),
        ),
        [first, ..] => diagnostics.error(
            origin,
            format!("{} operations have the id `{wanted}`", found.len()),
            format!(
                "name one by its route, such as `{}`",
                operations[first].route()
            ),
        ),
    }
    None
}

fn suggest_operation(wanted: &str, operations: &[Operation]) -> String {
    let mut known: Vec<String> = operations
        .iter()
        .filter_map(|operation| operation.id.clone())
        .collect();
    if wanted.contains('/') && wanted.contains(' ') {
        known.extend(operations.iter().map(Operation::route));
    }
    match known.iter().find(|known| snake_case(known) == wanted) {
        Some(same_words) => format!("did you mean `{same_words}`?"),
        None => suggest(wanted, known.iter().map(String::as_str)),
    }
}

fn positions(operations: &[Operation], is_wanted: impl Fn(&Operation) -> bool) -> Vec<usize> {
    (0..operations.len())
        .filter(|&index| is_wanted(&operations[index]))
        .collect()
}

/// One key of a selector, with its value.
struct Condition<'a> {
    key: Key,
    pattern: &'a str,
    paths: Paths,
}

#[derive(Clone, Copy)]
enum Key {
    Operation,
    Tag,
    Path,
    Method,
    Security,
    ReadOnly,
}

fn conditions(selector: &Selector, paths: Paths) -> Vec<Condition<'_>> {
    let Selector {
        operation,
        tag,
        path,
        method,
        security,
        read_only,
    } = selector;
    let keys = [
        (Key::Operation, operation),
        (Key::Tag, tag),
        (Key::Path, path),
        (Key::Method, method),
        (Key::Security, security),
    ];
    let mut conditions = Vec::new();
    for (key, pattern) in keys {
        if let Some(pattern) = pattern {
            conditions.push(Condition {
                key,
                pattern,
                paths,
            });
        }
    }
    if let Some(only_reads) = read_only {
        conditions.push(Condition {
            paths,
            key: Key::ReadOnly,
            pattern: if *only_reads { "true" } else { "false" },
        });
    }
    conditions
}

impl Condition<'_> {
    fn holds(&self, operation: &Operation, schemes: &Schemes<'_>) -> bool {
        let pattern = self.pattern;
        match self.key {
            Key::Path => {
                path_matches(pattern, operation.written_path())
                    || (self.paths == Paths::WrittenOrPlain
                        && path_matches(pattern, &operation.path))
            }
            Key::Method => glob_matches(&pattern.to_uppercase(), operation.method.as_str()),
            Key::Security if pattern == "any" => needs_credential(operation, schemes),
            Key::Security => schemes
                .of(operation)
                .any(|name| glob_matches(pattern, name)),
            Key::Operation if glob_matches(&upper_method(pattern), &operation.route()) => true,
            Key::Operation | Key::Tag | Key::ReadOnly => {
                let values = self.key.values(operation);
                values.iter().any(|value| glob_matches(pattern, value))
            }
        }
    }
}

impl Key {
    fn word(self) -> &'static str {
        match self {
            Self::Operation => "operation",
            Self::Tag => "tag",
            Self::Path => "path",
            Self::Method => "method",
            Self::Security => "security",
            Self::ReadOnly => "read_only",
        }
    }

    /// What a selector could write under this key to match the operation.
    fn values(self, operation: &Operation) -> Vec<String> {
        match self {
            Self::ReadOnly => vec![(Behaviour::of(operation).effect == Effect::Read).to_string()],
            Self::Operation => vec![operation.id.clone().unwrap_or_else(|| operation.route())],
            Self::Tag => operation.tags.clone(),
            Self::Path => vec![operation.written_path().to_owned()],
            Self::Method => vec![operation.method.as_str().to_lowercase()],
            Self::Security => operation.scheme_names().map(str::to_owned).collect(),
        }
    }
}

fn needs_credential(operation: &Operation, schemes: &Schemes<'_>) -> bool {
    let allows_anonymous =
        operation.security.is_empty() || operation.security.iter().any(Vec::is_empty);
    if !allows_anonymous || !schemes.common.is_empty() {
        return true;
    }
    operation.parameters.iter().any(|parameter| {
        parameter.required
            && is_credential_parameter(&parameter.name, &parameter.schema, Some(parameter.location))
    })
}

fn upper_method(route: &str) -> String {
    match route.split_once(' ') {
        Some((method, path)) => format!("{} {}", method.to_uppercase(), path.trim()),
        None => route.to_owned(),
    }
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
