//! The rules for names that the generator and a server both follow.

use crate::words::snake_case;

pub const SEARCH_TOOLS: &str = "search_tools";
pub const DESCRIBE_TOOL: &str = "describe_tool";
pub const CALL_READ_TOOL: &str = "call_read_tool";
pub const CALL_WRITE_TOOL: &str = "call_write_tool";
pub const OWN_TOOLS: [&str; 4] = [SEARCH_TOOLS, DESCRIBE_TOOL, CALL_READ_TOOL, CALL_WRITE_TOOL];
/// One of the server's own tools too, but an API's tool may have the name.
pub const READ_MORE: &str = "read_more";
/// The same.
pub const CALL_DESTRUCTIVE_TOOL: &str = "call_destructive_tool";

pub const FIELDS: &str = "_fields";
pub const CURSOR: &str = "_cursor";
pub const WITHHELD: &str = "_withheld";
pub const NOTICE: &str = "_notice";
pub const NEXT: &str = "_next";
pub const OWN_ARGUMENTS: [&str; 2] = [FIELDS, CURSOR];
pub const OWN_KEYS: [&str; 3] = [WITHHELD, NOTICE, NEXT];
/// An API's own key of either name stays as it is.
pub const STATUS: &str = "_status";
pub const HEADERS: &str = "_headers";

/// Ends a name of the API that is also one of the server's own.
pub const API_SUFFIX: &str = "_api";
/// Stands in text for a value that was taken out.
pub const MARK: &str = "[withheld]";
/// Stands at each end of a text where some of it was left out.
pub const CUT_MARK: &str = "[cut to fit]";

pub const MAX_TOOL_NAME: usize = 48;
pub const MAX_ARGUMENT_NAME: usize = 64;

/// Whether a text stands for a whole value: the mark, perhaps with the end of a masked one.
pub fn is_mark(text: &str) -> bool {
    text.strip_prefix(MARK)
        .is_some_and(|end| end.chars().nth(4).is_none())
}

/// Whether every host accepts this as the name of a tool.
pub fn is_tool_name(name: &str) -> bool {
    name.len() <= MAX_TOOL_NAME
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name
            .bytes()
            .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'_'))
}

/// Whether every host accepts this as the name of an argument.
pub fn is_argument_name(name: &str) -> bool {
    name.len() <= MAX_ARGUMENT_NAME
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
}

/// The variable of a server for `what`: `shop` and `bearerAuth` give `SHOP_BEARER_AUTH`.
pub fn variable(server: &str, what: &str) -> String {
    snake_case(&format!("{server} {what}")).to_ascii_uppercase()
}

/// The variable that stands for one of a server's own flags.
pub fn setting(server: &str, flag: &str) -> String {
    variable(server, &format!("mcp {flag}"))
}

/// What every such variable starts with.
pub fn settings_prefix(server: &str) -> String {
    variable(server, "mcp") + "_"
}

/// A sentence to add to an error about an unknown name, or nothing.
pub fn hint(nearest: Option<&str>) -> String {
    match nearest {
        Some(name) => format!(" Did you mean `{name}`?"),
        None => String::new(),
    }
}

/// The candidate that a mistyped name most likely means.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const ALIKE: f64 = 0.5;
    let name = letters(name);
    let mut best = None;
    for candidate in candidates {
        let other = letters(candidate);
        let mut likeness = strsim::normalized_damerau_levenshtein(&name, &other);
        if name.len().min(other.len()) >= 2 && (other.contains(&name) || name.contains(&other)) {
            likeness = likeness.max(ALIKE);
        }
        if likeness >= ALIKE && best.is_none_or(|(most, _)| likeness > most) {
            best = Some((likeness, candidate));
        }
    }
    best.map(|(_, candidate)| candidate)
}

/// The first letters and digits of a name, in lower case.
fn letters(name: &str) -> String {
    name.chars()
        .filter(|c| c.is_alphanumeric())
        .take(128)
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether `name` is `declared` but for its case, its separators or one slip of the hand. `line2` is
/// no slip of `line1`.
pub fn is_slip_of(name: &str, declared: &str) -> bool {
    const SHORTEST: usize = 4;
    let [typed, meant] = [name, declared].map(|text| text.to_lowercase().replace(['_', '-'], ""));
    let slips = usize::from(meant.len() >= SHORTEST);
    name != declared
        && name
            .matches(|c: char| c.is_ascii_digit())
            .eq(declared.matches(|c: char| c.is_ascii_digit()))
        && strsim::damerau_levenshtein(&typed, &meant) <= slips
}

/// Whether `text` fits a pattern in which `*` stands for any run of characters.
pub fn glob_matches(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(mut between) = text
        .strip_prefix(head)
        .and_then(|text| text.strip_suffix(tail))
    else {
        return false;
    };
    for part in middle.split('*') {
        match between.split_once(part) {
            Some((_, after)) => between = after,
            None => return false,
        }
    }
    true
}

/// The longest start of `text` that takes at most `bytes`.
pub fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_whole_names() {
        assert!(glob_matches("*_internal", "cost_internal"));
        assert!(glob_matches("a*b*c", "a-b-b-c"));
        assert!(!glob_matches("a*a", "a"));
        assert!(!glob_matches("note", "notes"));
    }

    #[test]
    fn the_nearest_name_must_be_near() {
        assert_eq!(
            nearest("quantty", ["quality", "quantity"]),
            Some("quantity")
        );
        assert_eq!(nearest("orderId", ["id", "order_id"]), Some("order_id"));
        assert_eq!(nearest("zebra", ["limit", "offset"]), None);
    }

    #[test]
    fn variables_are_upper_snake_case() {
        assert_eq!(variable("my-shop", "X-Auth-Token"), "MY_SHOP_X_AUTH_TOKEN");
    }
}
