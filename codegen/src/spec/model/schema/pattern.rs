//! Brings ECMAScript patterns to the syntax that `regex_lite` compiles: [`Reader::pattern`].

use std::iter::Peekable;
use std::str::Chars;

use regex_lite::Regex;

use crate::spec::load::Node;
use crate::spec::model::reader::Reader;

/// Valid in the dialects that specs are written in, but beyond `regex_lite`.
const ADVANCED: [&str; 10] = [
    "(?=", "(?!", "(?<=", "(?<!", "(?>", r"\p", r"\P", r"\k<", r"\uD", r"\ud",
];

#[derive(Clone)]
pub(super) enum Outcome {
    Usable(String),
    Unsupported,
    Invalid(String),
}

impl<'d> Reader<'d> {
    /// The pattern to enforce, if there is one that can be.
    pub(super) fn pattern(&mut self, written: &'d str, node: Node<'d>) -> Option<String> {
        match self
            .schemas
            .patterns
            .entry(written)
            .or_insert_with(|| judge(written))
            .clone()
        {
            Outcome::Usable(pattern) => return Some(pattern),
            Outcome::Unsupported => {}
            Outcome::Invalid(why) => {
                self.slip(
                    node,
                    format!("this pattern is not enforced, since it does not compile: {why}"),
                    "mend the regular expression",
                );
            }
        }
        self.schemas.dropped_patterns += 1;
        None
    }
}

fn judge(written: &str) -> Outcome {
    // Java's intersection of classes would compile as something else.
    if written.contains("&&[") {
        return Outcome::Unsupported;
    }
    let pattern = match literal(written) {
        Some((_, flags)) if flags.contains('i') => return Outcome::Unsupported,
        Some((body, _)) => translate(body),
        None => translate(written),
    };
    match Regex::new(&pattern).map_err(|error| error.to_string()) {
        Ok(_) => Outcome::Usable(pattern),
        Err(why)
            if why.contains("size limit")
                || why.contains("backreference")
                || ADVANCED.iter().any(|feature| written.contains(feature)) =>
        {
            Outcome::Unsupported
        }
        Err(why) => Outcome::Invalid(why),
    }
}

/// The body and flags of a JavaScript literal such as `/^a+$/g`, as opposed to a path.
fn literal(written: &str) -> Option<(&str, &str)> {
    let (body, flags) = written.strip_prefix('/')?.rsplit_once('/')?;
    let is_regex = body.starts_with(['^', '[', '\\']) || body.ends_with('$');
    (is_regex && flags.chars().all(|flag| "gimsuy".contains(flag))).then_some((body, flags))
}

/// Escapes what only ECMAScript takes literally. The result is valid in both syntaxes.
fn translate(pattern: &str) -> String {
    let mut out = String::with_capacity(pattern.len());
    let mut rest = pattern.chars().peekable();
    while let Some(character) = rest.next() {
        match character {
            '\\' => _ = escape(&mut rest, &mut out, false),
            '[' => class(&mut rest, &mut out),
            '{' if !starts_count(rest.clone()) => out += r"\{",
            _ => out.push(character),
        }
    }
    out
}

fn starts_count(mut rest: Peekable<Chars>) -> bool {
    rest.peek().is_some_and(char::is_ascii_digit)
        && rest.find(|next| !matches!(next, '0'..='9' | ',' | ' ')) == Some('}')
}

/// Translates what follows a backslash, and says whether it stands for a set of characters.
fn escape(rest: &mut Peekable<Chars>, out: &mut String, in_class: bool) -> bool {
    let next = rest.next();
    match next {
        Some('0') if !rest.peek().is_some_and(char::is_ascii_digit) => *out += r"\x00",
        Some('b') if in_class => *out += r"\x08",
        Some('A') if !in_class => out.push('^'),
        Some('Z' | 'z') if !in_class => out.push('$'),
        Some(plain) if matches!(plain, '<' | '>') || !plain.is_ascii() => out.push(plain),
        Some(letter @ ('x' | 'u')) if rest.peek() == Some(&'{') => {
            out.extend(['\\', letter]);
            out.extend(rest.by_ref().take_while(|next| *next != '}'));
            out.push('}');
        }
        _ => out.extend(std::iter::once('\\').chain(next)),
    }
    matches!(next, Some('d' | 'D' | 'w' | 'W' | 's' | 'S'))
}

/// Translates what follows a `[`.
fn class(rest: &mut Peekable<Chars>, out: &mut String) {
    let is_negated = rest.next_if_eq(&'^').is_some();
    if is_negated && rest.next_if_eq(&']').is_some() {
        *out += r"[\s\S]";
        return;
    }
    *out += if is_negated { "[^" } else { "[" };
    // Whether the last member can start a range, and whether the next one ends a range.
    let (mut can_start, mut in_range) = (false, false);
    while let Some(character) = rest.next() {
        let mut is_set = false;
        match character {
            ']' => return out.push(']'),
            '\\' => is_set = escape(rest, out, true),
            '[' if rest.peek() == Some(&':')
                && rest
                    .clone()
                    .nth(1)
                    .is_some_and(|next| next.is_ascii_lowercase()) =>
            {
                out.push('[');
                out.extend(rest.by_ref().take_while(|next| *next != ']'));
                out.push(']');
                is_set = true;
            }
            '-' if can_start && ends_range(rest.clone()) => {
                *out += if rest.next_if_eq(&'-').is_some() {
                    r"-\x2D"
                } else {
                    "-"
                };
                (can_start, in_range) = (false, out.ends_with('-'));
                continue;
            }
            '-' if rest.peek() == Some(&']') && !out.ends_with('-') => out.push('-'),
            '-' | '[' => out.extend(['\\', character]),
            '&' | '~' if out.ends_with(character) => {
                *out += &format!(r"\x{:02X}", u32::from(character))
            }
            _ => out.push(character),
        }
        (can_start, in_range) = (!is_set && !in_range, false);
    }
}

fn ends_range(mut rest: Peekable<Chars>) -> bool {
    !matches!(
        (rest.next(), rest.next()),
        (Some(']'), _) | (Some('\\'), Some('d' | 'D' | 'w' | 'W' | 's' | 'S'))
    )
}
