//! Bytes to text to a tree: [`decode`] and [`parse`]. Content decides, never the file's extension.

use super::fault::{Cause, Fault};
use super::tree::{Allowance, Builder, Json};
use super::{json, yaml};

pub(super) struct Parsed {
    pub root: Json,
    pub is_json: bool,
    /// The path of each key that was written twice, innermost step first.
    pub duplicates: Vec<Vec<String>>,
}

/// Reads UTF-8 or UTF-16, with or without a byte-order mark. On failure, gives the text before the
/// first bad byte, if there is any to show.
pub(super) fn decode(mut bytes: Vec<u8>) -> Result<String, String> {
    match bytes.as_slice() {
        [0xFF, 0xFE, rest @ ..] => return utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => return utf16(rest, u16::from_be_bytes),
        // Without a mark the first character tells, since both JSON and YAML start with ASCII.
        [1..=0x7F, 0, ..] => return utf16(&bytes, u16::from_le_bytes),
        [0, 1..=0x7F, ..] => return utf16(&bytes, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, ..] => drop(bytes.drain(..3)),
        _ => {}
    }
    String::from_utf8(bytes).map_err(|error| {
        String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]).into_owned()
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, rest) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match character {
            Ok(character) => text.push(character),
            Err(_) => return Err(text),
        }
    }
    if rest.is_empty() { Ok(text) } else { Err(text) }
}

pub(super) fn parse(text: &str, allowance: &mut Allowance) -> Result<Parsed, Fault> {
    let start = text.trim_start();
    if is_html(start) {
        return Err(Cause::Html.into());
    }
    let first_token = start.strip_prefix(['{', '[']).unwrap_or(start).trim_start();
    if let Some(fault) = comment_at(text, text.len() - first_token.len()) {
        return Err(fault);
    }
    let mut attempt = |text: &str, is_json: bool| {
        let mut builder = Builder::new(*allowance);
        let root = if is_json {
            json::parse(text, &mut builder)
        } else {
            yaml::parse(text, &mut builder)
        }?;
        *allowance = builder.allowance;
        Ok(Parsed {
            root,
            is_json,
            duplicates: builder.duplicates,
        })
    };
    let Some(inside) = start.strip_prefix(['{', '[']) else {
        return attempt(text, false);
    };
    attempt(text, true).or_else(|fault: Fault| match &fault.cause {
        Cause::Syntax { .. } if !inside.trim_start().starts_with('"') => attempt(text, false),
        // YAML would read most broken JSON as something else, but this slip it reads as meant.
        Cause::Syntax { detail, .. } if detail == "trailing comma" => {
            attempt(text, false).map_err(|_| fault)
        }
        Cause::Syntax { detail, .. } if detail.contains("hex escape") => {
            attempt(&without_lone_surrogates(text), true)
        }
        Cause::Syntax { .. } => Err(fault
            .offset
            .and_then(|offset| comment_at(text, offset))
            .unwrap_or(fault)),
        _ => Err(fault),
    })
}

fn comment_at(text: &str, offset: usize) -> Option<Fault> {
    let rest = text.get(offset..)?;
    if !rest.starts_with("//") && !rest.starts_with("/*") {
        return None;
    }
    Some(Fault {
        cause: Cause::JsonComment,
        offset: Some(offset),
    })
}

fn is_html(start: &str) -> bool {
    let head = start[..start.floor_char_boundary(1024)].to_ascii_lowercase();
    let tags = [
        "<!doctype html",
        "<html",
        "<head",
        "<body",
        "<script",
        "<meta",
        "<title",
        "<div",
        "<h1",
    ];
    head.starts_with('<') && tags.iter().any(|tag| head.contains(tag))
}

/// Text that JavaScript cut in the middle of an emoji is valid JSON, but not Unicode. The
/// replacement is as long as the escape, so positions stay true.
fn without_lone_surrogates(json: &str) -> String {
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find('\\') {
        let (before, escape) = rest.split_at(start);
        let (kept, length) = match (surrogate(escape), escape.get(6..).and_then(surrogate)) {
            (Some(..0xDC00), Some(0xDC00..)) => (&escape[..12], 12),
            (Some(_), _) => ("\\uFFFD", 6),
            _ if escape.starts_with("\\\\") => ("\\\\", 2),
            _ => ("\\", 1),
        };
        mended.extend([before, kept]);
        rest = &escape[length..];
    }
    mended + rest
}

/// The surrogate whose escape `text` starts with.
fn surrogate(text: &str) -> Option<u16> {
    let unit = u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
    (0xD800..0xE000).contains(&unit).then_some(unit)
}
