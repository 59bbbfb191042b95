//! JSON Schema's patterns: [`read`] takes ECMAScript's syntax to the one that [`compile`] takes.

use std::iter::Peekable;
use std::str::Chars;

use regex_lite::Regex;

use super::unicode;

/// Valid in the dialects that schemas are written in, but beyond `regex_lite`.
const ADVANCED: [&str; 10] = [
    "(?=", "(?!", "(?<=", "(?<!", "(?>", r"\p", r"\P", r"\k<", r"\uD", r"\ud",
];

/// Why a pattern cannot be enforced.
#[derive(Clone, Debug)]
pub enum Fault {
    Unsupported,
    Invalid(String),
}

/// A pattern that compiles, and that means what the written one does in ECMAScript.
pub fn read(written: &str) -> Result<String, Fault> {
    // Java's intersection of classes would compile as something else.
    if written.contains("&&[") {
        return Err(Fault::Unsupported);
    }
    let pattern = match literal(written) {
        Some((_, flags)) if flags.contains('i') => return Err(Fault::Unsupported),
        Some((body, _)) => translate(body),
        None => translate(written),
    };
    let Err(error) = compile(&pattern) else {
        return Ok(pattern);
    };
    let why = error.to_string();
    if why.contains("size limit")
        || why.contains("backreference")
        || ADVANCED.iter().any(|feature| written.contains(feature))
    {
        return Err(Fault::Unsupported);
    }
    Err(Fault::Invalid(why))
}

/// Compiles the syntax of `regex_lite`, and Unicode classes such as `\p{L}`.
pub fn compile(pattern: &str) -> Result<Regex, regex_lite::Error> {
    Regex::new(&unicode::expand(pattern))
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
        Some(letter @ ('x' | 'u' | 'p' | 'P')) if rest.peek() == Some(&'{') => {
            out.extend(['\\', letter]);
            while let Some(inside) = rest.next_if(|next| *next != '}') {
                out.push(inside);
            }
            out.extend(rest.next());
        }
        Some(letter @ ('p' | 'P')) => out.extend(['\\', letter].into_iter().chain(rest.next())),
        _ => out.extend(std::iter::once('\\').chain(next)),
    }
    next.is_some_and(names_a_set)
}

fn names_a_set(escaped: char) -> bool {
    matches!(escaped, 'd' | 'D' | 'w' | 'W' | 's' | 'S' | 'p' | 'P')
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
    match (rest.next(), rest.next()) {
        (Some(']'), _) => false,
        (Some('\\'), Some(escaped)) => !names_a_set(escaped),
        _ => true,
    }
}
