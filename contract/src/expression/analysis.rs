//! What a template reads and calls, found without running it.

use std::collections::BTreeSet;
use std::fmt;

use super::syntax::{pieces, tokens};
use super::{ENVIRONMENT, Scope, is_path, ordering};

/// How an expression calls a function: after `|`, or after `is`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Filter,
    Test,
}

impl fmt::Display for Usage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Filter => "filter",
            Self::Test => "test",
        })
    }
}

/// Whether a template says itself what happens if a value is missing.
pub fn has_fallback(template: &str) -> bool {
    const WORDS: [&str; 6] = ["if", "or", "default", "d", "defined", "undefined"];
    code_tokens(template).any(|token| WORDS.contains(&token))
}

/// The dotted paths that a template reads, each up to its first subscript, or why the template
/// does not compile.
pub fn paths_in(template: &str) -> Result<BTreeSet<String>, String> {
    let source = ordering::in_template(template);
    let compiled = ENVIRONMENT
        .template_from_str(&source)
        .map_err(|error| error.detail().unwrap_or("bad syntax").to_owned())?;
    let mut paths = BTreeSet::from_iter(compiled.undeclared_variables(true));
    for (builtin, _) in ENVIRONMENT.globals() {
        paths.remove(builtin);
    }
    Ok(paths)
}

/// As [`paths_in`], but `a.items[0]["sku"]` reads `a.items.sku`.
pub fn whole_paths_in(template: &str) -> Result<BTreeSet<String>, String> {
    let paths = paths_in(template)?;
    let mut plain = String::with_capacity(template.len());
    for piece in pieces(template) {
        if piece.is_code {
            plain += &without_subscripts(piece.text);
        } else {
            plain += piece.text;
        }
    }
    // In `a in[1]` the brackets were no subscript.
    Ok(paths_in(&plain).unwrap_or(paths))
}

/// Every name in a template's code, with the members that follow it. Unlike [`paths_in`] it keeps
/// what the template binds itself, so it does not miss the second `a` of `{% set a = a %}`.
pub fn paths_mentioned(template: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut tokens = code_tokens(template).peekable();
    while let Some(token) = tokens.next() {
        if !is_path(token) {
            continue;
        }
        let mut path = token.to_owned();
        while let Some(member) = tokens.next_if(|next| next.strip_prefix('.').is_some_and(is_path))
        {
            path += member;
        }
        paths.push(path);
    }
    paths
}

/// The filters and tests that do not exist. minijinja looks one up only when it runs.
pub fn unknown_functions(template: &str) -> Vec<(Usage, &str)> {
    let tokens: Vec<&str> = code_tokens(template).collect();
    let mut unknown = Vec::new();
    for start in 0..tokens.len() {
        let (usage, name) = match tokens[start..] {
            ["|", name, ..] => (Usage::Filter, name),
            ["is", "not", name, ..] | ["is", name, ..] => (Usage::Test, name),
            _ => continue,
        };
        if is_path(name) && !knows(&usage.to_string(), name) {
            unknown.push((usage, name));
        }
    }
    unknown
}

/// Whether `name` is a filter or a test that expressions know.
pub fn knows(usage: &str, name: &str) -> bool {
    Scope::default().holds(&format!("{name:?} is {usage}")) == Ok(true)
}

/// The tokens of every block of code, less white space.
fn code_tokens(template: &str) -> impl Iterator<Item = &str> {
    pieces(template)
        .filter(|piece| piece.is_code)
        .flat_map(|piece| tokens(piece.text))
        .filter(|token| !token.trim().is_empty())
}

fn without_subscripts(code: &str) -> String {
    let tokens: Vec<&str> = tokens(code).collect();
    let mut rest = &tokens[..];
    let mut plain = String::with_capacity(code.len());
    loop {
        let follows_name = plain.ends_with(|c: char| c.is_alphanumeric() || c == '_');
        rest = match rest {
            ["[", index, "]", after @ ..] | ["[", "-", index, "]", after @ ..]
                if follows_name && index.bytes().all(|byte| byte.is_ascii_digit()) =>
            {
                after
            }
            ["[", key, "]", after @ ..] if follows_name && let Some(name) = quoted_name(key) => {
                plain.extend([".", name]);
                after
            }
            [token, after @ ..] => {
                plain += token;
                after
            }
            [] => return plain,
        };
    }
}

/// What a string holds, if that could also be written after a dot.
fn quoted_name(token: &str) -> Option<&str> {
    let name = token.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?;
    if !name.is_ascii() || name.contains('.') || !is_path(name) {
        return None;
    }
    Some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_calls_functions() {
        let template =
            "a | b {# {{ a | c }} #} {{ '| d' | upper | uper if a is not od else a is odd }}";
        assert_eq!(
            unknown_functions(template),
            [(Usage::Filter, "uper"), (Usage::Test, "od")]
        );
    }

    #[test]
    fn a_name_is_mentioned_even_where_it_is_bound() {
        let template = "b {% set a = a.c[0].d %}{{ 'e' ~ a.f.g }}";
        assert_eq!(paths_mentioned(template), ["set", "a", "a.c", "a.f.g"]);
    }

    #[test]
    fn a_whole_path_goes_through_subscripts() {
        for (template, path) in [
            (r#"{{ a.items[0][-1]["sku"]['id'] }}"#, "a.items.sku.id"),
            ("{{ a.b['c-d'].e }}", "a.b"),
            ("{{ a.b in[1] }}", "a.b"),
        ] {
            assert_eq!(Vec::from_iter(whole_paths_in(template).unwrap()), [path]);
        }
    }
}
