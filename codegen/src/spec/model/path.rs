//! Brings a path in a router's own syntax to OpenAPI's: [`read`].

use indexmap::IndexMap;
use openapi2mcp_contract::words;

/// Under `x-ms-paths`, these query keys only keep two entries apart.
const DUMMY_KEYS: [&str; 3] = ["_overload", "overload", "disambiguation_dummy"];

/// Rails ends every route with this, and answers without it.
const ANY_FORMAT: &str = "(.:format)";

#[derive(Debug, Default)]
pub(super) struct Path {
    /// With each value as `{name}`.
    pub template: String,
    /// What the router's syntax said of a value, by its name.
    pub rules: IndexMap<String, Rule>,
    /// The names in `{?a,b}`.
    pub query: Vec<String>,
}

#[derive(Debug, Default)]
pub(super) struct Rule {
    /// All that stood between the braces.
    pub written: Option<String>,
    pub pattern: Option<String>,
    pub slashes: bool,
}

impl Rule {
    /// For a value that a regular expression stands for.
    fn matching(expression: &str) -> Self {
        if matches!(expression, ".*" | ".+" | "*") {
            return Self {
                slashes: true,
                ..Self::default()
            };
        }
        Self {
            pattern: Some(format!("^({expression})$")),
            ..Self::default()
        }
    }
}

/// `declared` has the names of the operation's path parameters.
pub(super) fn read(written: &str, declared: &[&str]) -> Path {
    let mut path = Path::default();
    let is_expression = written.contains("(?P<") || written.contains("(?<");
    let mut rest = if is_expression {
        without_anchors(written)
    } else {
        written
    };
    // For each optional stretch that is open, how much is left at its closing bracket.
    let mut ends = Vec::new();
    while let Some(first) = rest.chars().next() {
        let taken = match first {
            '#' => {
                path.template += rest;
                break;
            }
            '{' => path.braced(rest, declared),
            '<' => path.angled(rest, declared),
            ':' | '*' => path.marked(rest, declared),
            '(' if rest.starts_with(ANY_FORMAT) => Some(ANY_FORMAT.len()),
            '(' if is_expression => path.named_group(rest),
            '\\' if is_expression && rest[1..].starts_with(['.', '-', '/']) => Some(1),
            '(' | '[' => path.optional(rest).map(|length| {
                ends.push(rest.len() - length + 1);
                1
            }),
            ')' | ']' => ends.pop_if(|end| *end == rest.len()).map(|_| 1),
            _ => None,
        };
        if taken.is_none() {
            path.template.push(first);
        }
        rest = &rest[taken.unwrap_or(first.len_utf8())..];
    }
    if path.template.starts_with(char::is_alphanumeric) {
        path.template.insert(0, '/');
    }
    path
}

/// Django's `^books/?$` as `books/`.
fn without_anchors(expression: &str) -> &str {
    let path = expression.strip_prefix("/^").unwrap_or(expression);
    let path = path.trim_start_matches('^').trim_end_matches('$');
    if path.ends_with("/?") {
        &path[..path.len() - 1]
    } else {
        path
    }
}

/// The `id` of what stands between braces, such as `id:\d+`.
pub(crate) fn variable_name(written: &str) -> &str {
    ruled(written).map_or(written, |(name, _)| name)
}

/// A key of `x-ms-paths` without what is never sent.
pub(super) fn without_dummy_keys(key: &str) -> String {
    let Some((path, query)) = key.split_once('?') else {
        return key.to_owned();
    };
    let pairs: Vec<&str> = query
        .split('&')
        .filter(|pair| !DUMMY_KEYS.contains(&pair.split('=').next().unwrap_or(pair)))
        .collect();
    if pairs.is_empty() {
        return path.to_owned();
    }
    format!("{path}?{}", pairs.join("&"))
}

/// Each reader gives the number of bytes that it took, or `None` if the text is not its syntax.
impl Path {
    fn push(&mut self, name: &str, rule: Rule) {
        self.template.extend(["{", name, "}"]);
        self.rules.insert(name.to_owned(), rule);
    }

    /// RFC 6570's `{?a,b}`, `{/id}` and `{.format}`, and a variable with a rule.
    fn braced(&mut self, text: &str, declared: &[&str]) -> Option<usize> {
        let length = balanced(text, '{', '}')?;
        let inside = &text[1..length - 1];
        if declared.contains(&inside) && !inside.contains(['{', '/']) {
            self.template += &text[..length];
        } else if let Some(names) = inside.strip_prefix(['?', '&']) {
            let names = names.split(',').map(|name| name.trim_matches([' ', '*']));
            self.query
                .extend(names.filter(|name| !name.is_empty()).map(str::to_owned));
        } else if let Some(name) = inside.strip_prefix(['/', '.']) {
            self.template += &inside[..1];
            self.push(name, Rule::default());
        } else if let Some((name, rule)) = ruled(inside) {
            let written = Some(inside.to_owned());
            self.push(name, Rule { written, ..rule });
        } else if inside.contains('{') {
            return None;
        } else {
            self.template += &text[..length];
        }
        Some(length)
    }

    /// Django's `(?P<id>[0-9]+)`.
    fn named_group(&mut self, text: &str) -> Option<usize> {
        let length = balanced(text, '(', ')')?;
        let inside = &text[1..length - 1];
        let named = inside.strip_prefix("?P<").or(inside.strip_prefix("?<"))?;
        let (name, expression) = named.split_once('>')?;
        if !is_name(name) {
            return None;
        }
        self.push(name, Rule::matching(expression));
        Some(length)
    }

    /// The length of Slim's `[/{id}]` or Rails's `(/:id)`. The request always has such a stretch.
    fn optional(&self, text: &str) -> Option<usize> {
        if self.template.contains('?') {
            return None;
        }
        if text.starts_with("[/") || (text.starts_with("[{") && self.template.ends_with('/')) {
            return balanced(text, '[', ']');
        }
        if !starts_rails_group(text) {
            return None;
        }
        balanced(text, '(', ')')
    }

    /// Flask's and Django's `<id>` and `<int:id>`.
    fn angled(&mut self, text: &str, declared: &[&str]) -> Option<usize> {
        let (inside, _) = text[1..].split_once('>')?;
        let (converter, name) = inside.split_once(':').unwrap_or(("", inside));
        if !declared.contains(&name) && (converter.is_empty() || !is_name(name)) {
            return None;
        }
        let rule = Rule {
            slashes: converter == "path",
            ..Rule::default()
        };
        self.push(name, rule);
        Some(inside.len() + 2)
    }

    /// Express's `:id`, `:id?`, `:id*` and `:id(\d+)`, and Gin's `*rest`.
    fn marked(&mut self, text: &str, declared: &[&str]) -> Option<usize> {
        // In `/jobs/{id}:cancel` the colon starts a verb.
        if !self.template.ends_with(['/', '-', '.', '=']) {
            return None;
        }
        let after = &text[1..];
        let segment = after.split(['/', '?', '#']).next().unwrap_or(after);
        let word = after.split(|c| !is_in_word(c)).next().unwrap_or(after);
        let name = if declared.contains(&segment) {
            segment
        } else {
            word
        };
        let last_word = words::split(name).last().unwrap_or_default();
        let is_id = text.starts_with(':') && matches!(&*last_word, "id" | "uuid" | "guid");
        if !declared.contains(&name) && !is_id {
            return None;
        }
        let mut rule = Rule {
            slashes: text.starts_with('*'),
            ..Rule::default()
        };
        let mut rest = &after[name.len()..];
        if !starts_rails_group(rest)
            && let Some(length) = balanced(rest, '(', ')')
        {
            rule = Rule::matching(&rest[1..length - 1]);
            rest = &rest[length..];
        }
        if let Some(after) = rest.strip_prefix(['?', '*', '+'])
            && (after.is_empty() || after.starts_with('/'))
        {
            rule.slashes |= !rest.starts_with('?');
            rest = after;
        }
        self.push(name, rule);
        Some(text.len() - rest.len())
    }
}

fn starts_rails_group(text: &str) -> bool {
    text.starts_with("(/") || text.starts_with("(.:")
}

/// `id:[0-9]+`, `id:int`, `id?`, `*rest`, `rest...` and `parent=projects/*`.
fn ruled(inside: &str) -> Option<(&str, Rule)> {
    let bare = match inside.strip_suffix("...") {
        Some(name) if is_name(name) => name,
        _ => inside.trim_start_matches('*'),
    };
    let (name, rest) = bare.split_at(bare.find([':', '=', '?']).unwrap_or(bare.len()));
    let name = name.trim();
    if !is_name(name) || name == inside {
        return None;
    }
    let mut rule = Rule {
        slashes: bare != inside,
        ..Rule::default()
    };
    if let Some(segments) = rest.strip_prefix('=')
        && segments.contains('*')
    {
        rule.slashes = segments.contains('/') || segments == "**";
        if segments.contains('/') {
            let segments: Vec<String> = segments.split('/').map(segment_pattern).collect();
            rule.pattern = Some(format!("^{}$", segments.join("/")));
        }
    } else if let Some(constraint) = rest.strip_prefix(':').map(str::trim) {
        rule.slashes |= matches!(constraint, "path" | ".+" | ".*");
        // `int` and `min(1)` name a router's own checks.
        let is_named = constraint.starts_with(char::is_alphabetic)
            && (!constraint.contains(['|', '[', '\\']) || constraint.contains("regex("));
        if !is_named && !matches!(constraint, "" | ".+" | ".*" | "*") {
            rule.pattern = Some(format!("^(?:{constraint})$"));
        }
    }
    Some((name, rule))
}

fn segment_pattern(segment: &str) -> String {
    match segment {
        "*" => "[^/]+".to_owned(),
        "**" => ".+".to_owned(),
        literal => regex_lite::escape(literal),
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| is_in_word(c) || c == '-' || c == '.')
}

/// The length of the bracketed text that `text` starts with.
fn balanced(text: &str, open: char, close: char) -> Option<usize> {
    /// Keeps the work linear in a path of nothing but opening brackets.
    const REACH: usize = 1000;
    let mut depth = 1;
    for (at, letter) in text.strip_prefix(open)?.char_indices().take(REACH) {
        if letter == open {
            depth += 1;
        } else if letter == close {
            depth -= 1;
        }
        if depth == 0 {
            return Some(at + 2);
        }
    }
    None
}

/// Whether a pattern describes a stretch of a path: each value that fits it holds a slash, and
/// a fixed word stands beside one, as in `shelves/[^/]+`. A CIDR block or a date has no such word.
pub(super) fn spans_segments(pattern: &str) -> bool {
    /// What is known of a group so far.
    struct Group {
        earlier_branches: bool,
        this_branch: bool,
    }
    const EMPTY: Group = Group {
        earlier_branches: true,
        this_branch: false,
    };
    let pattern = pattern.replace("(?:", "(");
    let (mut group, mut outer) = (EMPTY, Vec::new());
    let (mut is_in_class, mut is_after_word, mut has_word) = (false, false, false);
    let mut rest = pattern.chars();
    while let Some(letter) = rest.next() {
        let mut holds_slash = false;
        match letter {
            '\\' if !is_in_class && rest.as_str().starts_with(':') => return false,
            '\\' => holds_slash = rest.next() == Some('/') && !is_in_class,
            ']' => is_in_class = false,
            _ if is_in_class => {}
            '[' => is_in_class = true,
            // An ARN or a URL has slashes too, but is one opaque value.
            ':' => return false,
            '/' => holds_slash = true,
            '(' => outer.push(std::mem::replace(&mut group, EMPTY)),
            ')' => {
                holds_slash = group.earlier_branches && group.this_branch;
                group = outer.pop().unwrap_or(EMPTY);
            }
            '|' => group.earlier_branches &= std::mem::take(&mut group.this_branch),
            _ => {}
        }
        if holds_slash && letter != ')' {
            has_word |= is_after_word || rest.as_str().starts_with(char::is_alphabetic);
        }
        is_after_word =
            !is_in_class && (letter.is_alphabetic() || (is_after_word && letter == ')'));
        let is_optional = rest.as_str().starts_with(['?', '*']) || rest.as_str().starts_with("{0");
        group.this_branch |= holds_slash && !is_optional;
    }
    has_word && group.earlier_branches && group.this_branch
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn each_router_gives_the_same_template() {
        let digits = Some("^(?:[0-9]{3})$");
        for (written, pattern, slashes) in [
            ("/a/{id}/b", None, false),
            ("a/{id}/b", None, false),
            ("/a/:id/b", None, false),
            ("/a/:id?/b", None, false),
            (r"/a/:id(\d+)/b", Some(r"^(\d+)$"), false),
            ("/a/<int:id>/b", None, false),
            ("/a/<path:id>/b", None, true),
            ("/a{/id}/b{?x,y*}", None, false),
            ("/a/{id:[0-9]{3}}/b", digits, false),
            ("/a/{id : [0-9]{3}}/b", digits, false),
            ("/a/{id:.+}/b", None, true),
            ("/a/{id:int:min(1)}/b", None, false),
            ("/a/{id?}/b", None, false),
            ("/a/{id:path}/b", None, true),
            ("/a/{**id}/b", None, true),
            ("/a/*id/b", None, true),
            ("/a/:id*/b", None, true),
            ("/a/:id+/b", None, true),
            ("/a/:id(.*)/b", None, true),
            ("/a/{id...}/b", None, true),
            ("/a/:id/b(.:format)", None, false),
            ("/a(/:id(/b))(.:format)", None, false),
            ("/a[/{id:[0-9]{3}}[/b]]", digits, false),
            (r"^a/(?P<id>\d{4})/b$", Some(r"^(\d{4})$"), false),
            ("/a/(?P<id>.+)/b", None, true),
            ("/a/{id=*}/b", None, false),
            ("/a/{id=x/*/y/**}/b", Some("^x/[^/]+/y/.+$"), true),
        ] {
            let mut path = read(written, &["id"]);
            assert_eq!(path.template, "/a/{id}/b", "{written}");
            let rule = path.rules.swap_remove("id").unwrap_or_default();
            let found = (rule.pattern.as_deref(), rule.slashes);
            assert_eq!(found, (pattern, slashes), "{written}");
        }
    }

    #[test]
    fn what_only_looks_like_a_variable_stays() {
        for written in [
            "/jobs/{id}:id",
            "/jobs/:search",
            "/jobs/:void/:valid",
            "/a({id})?b[{id}]=c[/]",
            "/a/*",
            "/a/<b>",
            "/{+id}/{id+}",
            "/a{b{id}",
            "/#X-Target=:id",
        ] {
            assert_eq!(read(written, &["id"]).template, written);
        }
    }

    #[test]
    fn only_a_slash_that_must_be_there_spans_segments() {
        for pattern in [
            "^shelves/[^/]+$",
            r"(a|b)\/.+",
            "^(a/b|c/d)$",
            "(?:a/)+b",
            "a/[^/:]+",
        ] {
            assert!(spans_segments(pattern), "{pattern}");
        }
        for pattern in [
            "[^/]+",
            "[a-z/]+",
            "a/?",
            "(a/)?b",
            "a/b|c",
            "arn:.*/.+",
            r"^[0-9a-f.:]+/\d+$",
            r"\d\/\d",
        ] {
            assert!(!spans_segments(pattern), "{pattern}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_is_read_and_each_rule_has_its_variable(written in "/(id|[é/{}()<>:*?=.,#|\\[\\\\]){0,12}") {
            let path = read(&written, &["id", "é"]);
            for name in path.rules.keys() {
                let variable = format!("{{{name}}}");
                prop_assert!(path.template.contains(&variable));
            }
            prop_assert!(!spans_segments(&written.replace('/', "")));
        }
    }
}
