//! What a template reads and calls, found without running it.

use std::collections::BTreeSet;
use std::fmt;

use super::program::{Cache, Program};
use super::syntax::{pieces, tokens};
use super::{ENVIRONMENT, Scope, is_path};
use crate::naming::{HEADERS, STATUS};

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

/// What a running task must know of a template, worked out once.
pub struct Outline {
    /// As [`paths_in`] gives them.
    pub paths: BTreeSet<String>,
    /// The first names of [`paths_mentioned`].
    pub names: BTreeSet<String>,
    /// The expression of each `{{ }}`.
    pub parts: Vec<&'static str>,
    /// It says itself what happens if a value is missing.
    pub has_fallback: bool,
    /// It asks a reply for `_status` or `_headers`.
    pub reads_head: bool,
}

impl Outline {
    pub fn of(template: &str) -> &'static Self {
        static OUTLINES: Cache<Outline> = Cache::new();
        OUTLINES.get(template, |template| {
            let mut names = BTreeSet::new();
            for path in paths_mentioned(template) {
                names.extend(path.split('.').next().map(str::to_owned));
            }
            let code = pieces(template).filter(|piece| piece.is_code);
            let mut parts: Vec<&str> = code.map(|piece| piece.text.trim()).collect();
            parts.retain(|part| Program::of_expression(part).is_ok());
            Self {
                paths: paths_in(template).unwrap_or_default(),
                names,
                parts,
                has_fallback: has_fallback(template),
                reads_head: reads_head(template),
            }
        })
    }
}

/// The template that is nothing but this expression.
pub fn braced(expression: &str) -> String {
    format!("{{{{ {expression} }}}}")
}

/// What each `{{ }}` and `{% %}` of a template holds, in order.
pub fn code_in(template: &str) -> Vec<&str> {
    let code = pieces(template).filter(|piece| piece.is_code);
    code.map(|piece| piece.text.trim()).collect()
}

/// A step may be named `d` or `default`, so those count only where they are called.
fn has_fallback(template: &str) -> bool {
    let tokens: Vec<&str> = code_tokens(template).collect();
    (0..tokens.len()).any(|start| {
        matches!(
            tokens[start..],
            ["if" | "or", ..]
                | ["|" | "filter", "default" | "d", ..]
                | ["default", "=", ..]
                | ["is" | "not", "defined" | "undefined", ..]
        )
    })
}

pub(super) fn reads_head(template: &str) -> bool {
    let tokens: Vec<&str> = code_tokens(template).collect();
    tokens.iter().enumerate().any(|(index, token)| {
        let mut names = token.split(['.', '"', '\'']);
        let before = &tokens[..index];
        let before = before.strip_suffix(&["["]).unwrap_or(before);
        names.any(|name| name == STATUS || name == HEADERS)
            && !before.ends_with(&["|", "body", ")"])
    })
}

/// What [`reading_own_members`] writes for `reply`.
pub const OWN_REPLY: &str = "(reply | body)";

/// The expression, with these members of `reply` taken from its body alone.
pub fn reading_own_members(expression: &str, members: &[&str]) -> String {
    let tokens: Vec<&str> = tokens(expression).collect();
    let mut rewritten = String::new();
    for (index, token) in tokens.iter().enumerate() {
        let member = match tokens[index..] {
            ["reply", "[", key, ..] => quoted_name(key),
            ["reply", member, ..] => member.strip_prefix('.'),
            _ => None,
        };
        let is_own = member.is_some_and(|member| members.contains(&member));
        rewritten += if is_own { OWN_REPLY } else { token };
    }
    rewritten
}

/// The dotted paths that a template reads, each up to its first subscript, or why the template
/// does not compile.
pub fn paths_in(template: &str) -> Result<BTreeSet<String>, String> {
    let compiled = ENVIRONMENT
        .template_from_str(template)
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
            ["map", "(", name, ")" | ",", ..] if let Some(name) = quoted_name(name) => {
                (Usage::Filter, name)
            }
            ["select" | "reject", "(", name, ")" | ",", ..]
            | [
                "selectattr" | "rejectattr",
                "(",
                _,
                ",",
                name,
                ")" | ",",
                ..,
            ] if let Some(name) = quoted_name(name) => (Usage::Test, name),
            ["is", "not", name, ..] | ["is", name, ..] => (Usage::Test, name),
            _ => continue,
        };
        if is_path(name) && !knows(&usage.to_string(), name) {
            unknown.push((usage, name));
        }
    }
    unknown
}

/// Whether one chain has both `<` and `==`, or their kin. Few mean by `a > 0 == true` what it
/// says, which is `a > 0 and 0 == true`.
pub fn mixes_comparisons(template: &str) -> bool {
    // For each open bracket, whether its current chain orders, and whether it equates.
    let (mut outer, mut chain) = (Vec::new(), (false, false));
    let mut previous = "";
    for piece in pieces(template) {
        if !piece.is_code {
            chain = (false, false);
            continue;
        }
        for token in tokens(piece.text).filter(|token| !token.trim().is_empty()) {
            match token {
                "<" | "<=" | ">" | ">=" => chain.0 = true,
                "==" | "!=" => chain.1 = true,
                "in" if previous != "is" => chain.1 = true,
                "(" | "[" | "{" => outer.push(std::mem::take(&mut chain)),
                ")" | "]" | "}" => chain = outer.pop().unwrap_or_default(),
                "and" | "or" | "if" | "else" | "," | ":" => chain = (false, false),
                _ => {}
            }
            if chain == (true, true) {
                return true;
            }
            previous = token;
        }
    }
    false
}

/// The filters or the tests that a misspelt one may mean. minijinja has no list of its own.
pub fn known_functions(usage: Usage) -> impl Iterator<Item = &'static str> {
    let names = match usage {
        Usage::Filter => {
            "abs add_time attr b64decode b64encode batch body bool capitalize chain count default \
             dictsort escape first float format fromjson groupby indent int items join last \
             length lines list lower map max merge min regex_findall regex_replace regex_search \
             reject rejectattr replace reverse rfc3339 round select selectattr slice sort split \
             string sum timestamp title tojson trim unique upper urlencode zip"
        }
        Usage::Test => {
            "boolean defined divisibleby endingwith eq equalto even false float ge gt in integer \
             iterable le lower lt mapping matching ne none number odd sequence startingwith \
             string true undefined upper"
        }
    };
    names.split(' ')
}

/// Whether `name` is a filter or a test that expressions know.
pub fn knows(usage: &str, name: &str) -> bool {
    Scope::default().holds(&format!("{name:?} is {usage}")) == Ok(true)
}

/// The tokens of every block of code, less white space.
pub(super) fn code_tokens(template: &str) -> impl Iterator<Item = &str> {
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
    fn every_function_that_is_suggested_exists() {
        for usage in [Usage::Filter, Usage::Test] {
            for name in known_functions(usage) {
                assert!(knows(&usage.to_string(), name), "{name}");
            }
        }
    }

    #[test]
    fn only_one_chain_mixes_comparisons() {
        assert!(mixes_comparisons("{{ a[0] > f(1, 2) == true }}"));
        for template in [
            "{{ (a > 0) == true and 1 < a <= 2 or a in b }}",
            "{{ a > 0 }} == {{ a == 0 }}",
            "{% for a in b if a > 0 %}{% endfor %}",
        ] {
            assert!(!mixes_comparisons(template), "{template}");
        }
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
