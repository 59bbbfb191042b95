//! What a template's literals are for, as far as its tokens tell.

use super::analysis::code_tokens;
use super::{Scope, filters, is_path, times};

/// Filters that give some of a list's items, as they are.
const CHOOSING: [&str; 10] = [
    "select",
    "selectattr",
    "reject",
    "rejectattr",
    "sort",
    "reverse",
    "unique",
    "list",
    "default",
    "d",
];
/// What may stand before and after a whole operand of a comparison.
const OPENING: [&str; 8] = ["and", "or", "not", "if", "elif", "else", "(", ","];
const CHANGING: [&str; 6] = ["|", "~", "+", "*", "%", "["];

/// Each dotted path that a template compares with a text, and that text.
pub fn comparisons(template: &str) -> Vec<(String, String)> {
    let tokens: Vec<&str> = code_tokens(template).collect();
    let mut found = Vec::new();
    for start in 0..tokens.len() {
        if start > 0 && !OPENING.contains(&tokens[start - 1]) {
            continue;
        }
        if let [literal, "==" | "!=", rest @ ..] = &tokens[start..]
            && let Some((path, after)) = leading_path(rest)
            && ends_operand(after)
        {
            found.extend(text(literal).map(|text| (path, text)));
        }
        let Some((path, rest)) = leading_path(&tokens[start..]) else {
            continue;
        };
        if let ["==" | "!=", values @ ..] | ["in", values @ ..] | ["not", "in", values @ ..] = rest
        {
            // `in` a text looks for a part of it.
            if rest[0].ends_with('=') || values.first().is_some_and(|first| text(first).is_none()) {
                found.extend(texts(values).into_iter().map(|text| (path.clone(), text)));
            }
        }
        for (filter, arguments) in choosing_filters(rest).0 {
            if let ("selectattr" | "rejectattr", [member, ",", test, ",", values @ ..]) =
                (filter, arguments)
                && let (Some(member), Some(test)) = (text(member), text(test))
                && matches!(&*test, "eq" | "equalto" | "==" | "ne" | "!=" | "in")
            {
                let path = format!("{path}.{member}");
                found.extend(texts(values).into_iter().map(|text| (path.clone(), text)));
            }
        }
    }
    found
}

/// The path of the list that a template takes some items of, if it does no more than that.
pub fn list_chosen_from(template: &str) -> Option<String> {
    let tokens: Vec<&str> = code_tokens(template).collect();
    let (path, rest) = leading_path(&tokens)?;
    choosing_filters(rest).1.is_empty().then_some(path)
}

/// Why each regular expression that is written out in a template does not compile.
pub fn pattern_faults(template: &str) -> Vec<String> {
    let tokens: Vec<&str> = code_tokens(template).collect();
    let mut faults = Vec::new();
    for window in tokens.windows(4) {
        if let [name, "(" | ",", pattern, ")" | ","] = window
            && (name.starts_with("regex_") || name.trim_matches(['"', '\'']) == "matching")
            && let Some(Err(fault)) = text(pattern).map(|pattern| filters::regex(&pattern))
        {
            faults.push(fault.to_string());
        }
    }
    faults
}

/// Each span of `add_time` that is written out in a template, and is none.
pub fn span_faults(template: &str) -> Vec<String> {
    let tokens: Vec<&str> = code_tokens(template).collect();
    let mut faults = Vec::new();
    for window in tokens.windows(4) {
        if let [name, "(" | ",", span, ")"] = window
            && name.trim_matches(['"', '\'']) == "add_time"
            && let Some(span) = text(span)
            && times::length(&span).is_none()
        {
            faults.push(span);
        }
    }
    faults
}

/// Each expression in a template that takes some items of the list at a path.
pub fn selections(template: &str) -> Vec<String> {
    let tokens: Vec<&str> = code_tokens(template).collect();
    let mut found = Vec::new();
    for start in 0..tokens.len() {
        let Some((mut expression, rest)) = leading_path(&tokens[start..]) else {
            continue;
        };
        let (filters, after) = choosing_filters(rest);
        if filters.is_empty() || tokens[..start].ends_with(&["|"]) {
            continue;
        }
        for token in &rest[..rest.len() - after.len()] {
            let follows_word = expression.ends_with(char::is_alphanumeric);
            if *token == "|" || expression.ends_with(['|', ',']) || (follows_word && is_path(token))
            {
                expression.push(' ');
            }
            expression += token;
        }
        found.push(expression);
    }
    found
}

type Tokens<'t> = &'t [&'t str];

fn leading_path(tokens: Tokens<'_>) -> Option<(String, Tokens<'_>)> {
    let (first, rest) = tokens.split_first()?;
    if !is_path(first) {
        return None;
    }
    let members = rest.iter().take_while(|token| token.starts_with('.'));
    let (path, rest) = tokens.split_at(1 + members.count());
    Some((path.concat(), rest))
}

/// The leading filters that only choose items, each with its arguments, and what follows them.
fn choosing_filters(mut tokens: Tokens<'_>) -> (Vec<(&str, Tokens<'_>)>, Tokens<'_>) {
    let mut filters = Vec::new();
    while let ["|", name, rest @ ..] = tokens
        && CHOOSING.contains(name)
    {
        let (arguments, after) = bracketed(rest).unwrap_or((&[], rest));
        filters.push((*name, arguments));
        tokens = after;
    }
    (filters, tokens)
}

/// What stands in the brackets that `tokens` start with, and what follows them.
fn bracketed(tokens: Tokens<'_>) -> Option<(Tokens<'_>, Tokens<'_>)> {
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        match *token {
            "(" | "[" => depth += 1,
            _ if depth == 0 => return None,
            ")" | "]" if depth == 1 => return Some((&tokens[1..index], &tokens[index + 1..])),
            ")" | "]" => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The text or the list of texts that `tokens` start with, if that is a whole operand.
fn texts(tokens: Tokens<'_>) -> Vec<String> {
    let (values, after) = bracketed(tokens).unwrap_or(tokens.split_at(tokens.len().min(1)));
    let values = values.iter().filter(|token| **token != ",");
    match values.map(|token| text(token)).collect() {
        Some(texts) if ends_operand(after) => texts,
        _ => Vec::new(),
    }
}

fn ends_operand(after: Tokens<'_>) -> bool {
    after.first().is_none_or(|next| !CHANGING.contains(next))
}

fn text(token: &str) -> Option<String> {
    if !token.starts_with(['"', '\'']) {
        return None;
    }
    let value = Scope::default().operand(token).ok()??;
    value.as_plain().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_operands_are_compared() {
        for (expression, compared) in [
            ("a.b == 'x' or 'y' != a.c", "a.b=x a.c=y"),
            ("not a.b in ['x', 'y']", "a.b=x a.b=y"),
            ("a.b not in ('x', 'y')", "a.b=x a.b=y"),
            ("a | list | rejectattr('b', 'eq', 'x') | length", "a.b=x"),
            ("a.b | upper == 'X' or a.b == 'X' | lower", ""),
            ("a.b in 'xyz' or 'x' ~ a.b == 'xy'", ""),
            ("a | map(attribute='c') | selectattr('b', 'eq', 'x')", ""),
        ] {
            let found = comparisons(&format!("{{{{ {expression} }}}}"));
            let found = found.iter().map(|(path, text)| format!("{path}={text}"));
            assert_eq!(Vec::from_iter(found).join(" "), compared, "{expression}");
        }
    }
}
