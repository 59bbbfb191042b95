//! Fields in YAML, and in any text with `name: value` lines: [`Pass::lines`].
//!
//! The text is read into entries first, since what a value means may be said after it. Only the
//! values that are covered change.

use std::ops::Range;

use super::{Pass, kind_of_text};
use openapi2mcp_contract::Shape;
use openapi2mcp_contract::sensitive::{self, Kind};

/// Deeper entries count as text of the one above them.
const MAX_DEPTH: usize = 64;

/// The entries of one object, or of one item of a list.
type Mapping<'t> = Vec<Entry<'t>>;

struct Entry<'t> {
    name: &'t str,
    /// The value with all that is nested in it.
    value: Range<usize>,
    within: Vec<Mapping<'t>>,
}

impl<'a> Pass<'a> {
    pub(super) fn lines(&mut self, text: &str, shapes: &[&'a Shape]) -> String {
        let mut edits = Vec::new();
        for mapping in block(text, 0..text.len(), 0) {
            self.mapping(text, &mapping, None, &mut Vec::new(), shapes, &mut edits);
        }
        super::edited(text, edits).unwrap_or_default()
    }

    fn mapping<'t>(
        &mut self,
        text: &'t str,
        mapping: &Mapping<'t>,
        listed_as: Option<&'t str>,
        parents: &mut Vec<&'t str>,
        holders: &[&'a Shape],
        edits: &mut Vec<(Range<usize>, String)>,
    ) {
        let value = |entry: &Entry<'_>| text[entry.value.clone()].trim().trim_matches(['"', '\'']);
        let stated = mapping
            .iter()
            .find_map(|entry| sensitive::stated_kind(entry.name, value(entry)));
        let subject = stated.or(listed_as);
        let mut label = mapping
            .iter()
            .find(|entry| sensitive::is_pair_name(entry.name));
        for entry in mapping {
            // Pairs may also follow each other with nothing between them.
            label = Some(entry)
                .filter(|entry| sensitive::is_pair_name(entry.name))
                .or(label);
            let kind = match &entry.within[..] {
                [] => kind_of_text(value(entry)),
                _ if value(entry).starts_with(['|', '>']) => Kind::Text,
                [only]
                    if only.iter().all(|member| member.within.is_empty())
                        && !value(entry).starts_with(['-', '[']) =>
                {
                    Kind::Map
                }
                _ => Kind::Object,
            };
            let mut action = self.decide_within(subject, entry.name, kind, parents, holders);
            if let Some(label) = label.filter(|_| sensitive::is_pair_value(entry.name)) {
                action = action.max(self.decide(value(label), kind, parents, &[]));
            }
            if let Some(cover) = self.cover(action, parents, entry.name, value(entry)) {
                value(entry)
                    .lines()
                    .for_each(|line| self.known.add(line.trim()));
                entry
                    .within
                    .iter()
                    .flatten()
                    .for_each(|member| self.known.add(value(member)));
                edits.push((entry.value.clone(), format!(" {cover}")));
            } else if !entry.within.is_empty() {
                let holders = self.policy.shapes_within(holders, entry.name);
                let listed_as = subject.filter(|_| entry.name == "items");
                parents.push(entry.name);
                for inner in &entry.within {
                    self.mapping(text, inner, listed_as, parents, &holders, edits);
                }
                parents.pop();
            }
        }
    }
}

/// The mappings in the lines of `range`, which follow their indentation.
fn block(text: &str, range: Range<usize>, depth: usize) -> Vec<Mapping<'_>> {
    let mut mappings: Vec<Mapping<'_>> = Vec::new();
    let mut end = range.start;
    let mut lines = text[range].split_inclusive('\n').peekable();
    while let Some(line) = lines.next().filter(|_| depth < MAX_DEPTH) {
        end += line.len();
        let rest = line.trim_start_matches([' ', '-']);
        let (start, indent) = (end - rest.len(), line.len() - rest.len());
        if mappings.is_empty() || line[..indent].contains('-') {
            mappings.push(Vec::new());
        }
        let Some((name, offset)) = name_at(rest) else {
            let found = flow(text, start..end, depth);
            if !found.is_empty() {
                mappings.extend(found.into_iter().chain([Vec::new()]));
            }
            continue;
        };
        let line_end = end;
        while let Some(more) = lines.next_if(|next| continues(next, indent)) {
            end += more.len();
        }
        let start = start + offset;
        let value = start..start + text[start..end].trim_end().len();
        let within = if text[value.clone()].trim_start().starts_with(['{', '[']) {
            flow(text, value.clone(), depth + 1)
        } else {
            block(text, line_end..end, depth + 1)
        };
        if let Some(mapping) = mappings.last_mut() {
            mapping.push(Entry {
                name,
                value,
                within,
            });
        }
    }
    mappings.retain(|mapping| !mapping.is_empty());
    mappings
}

/// The mappings of `{a: 1}` or `[{a: 1}]`. Any other text has none.
fn flow(text: &str, range: Range<usize>, depth: usize) -> Vec<Mapping<'_>> {
    let inner = text[range.clone()].trim_start();
    let parts = || parts(text, range.end - inner.len() + 1..range.end).into_iter();
    let entry = |part: Range<usize>| {
        let rest = text[part.clone()].trim_start();
        let (name, offset) = name_at(rest)?;
        let value = part.end - rest.len() + offset..part.end;
        let within = flow(text, value.clone(), depth + 1);
        Some(Entry {
            name,
            value,
            within,
        })
    };
    match inner.bytes().next().filter(|_| depth < MAX_DEPTH) {
        Some(b'{') => vec![parts().filter_map(entry).collect()],
        Some(b'[') => parts()
            .flat_map(|part| flow(text, part, depth + 1))
            .collect(),
        _ => Vec::new(),
    }
}

/// What stands between commas, up to the closing bracket or to where the text is cut off.
fn parts(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut end) = (Vec::new(), range.start, range.end);
    let (mut open, mut quote, mut before) = (0usize, None, b' ');
    let mut bytes = range.clone().zip(text[range].bytes());
    while let Some((at, byte)) = bytes.next() {
        match (byte, quote) {
            (b'\\', Some(b'"')) => _ = bytes.next(),
            (_, Some(closing)) => quote = quote.filter(|_| byte != closing),
            // After a letter it is an apostrophe.
            (b'"' | b'\'', None) if !before.is_ascii_alphanumeric() => quote = Some(byte),
            (b'{' | b'[', None) => open += 1,
            (b'}' | b']', None) if open > 0 => open -= 1,
            (b'}' | b']', None) => {
                end = at;
                break;
            }
            (b',', None) if open == 0 => parts.push(std::mem::replace(&mut start, at + 1)..at),
            _ => {}
        }
        before = byte;
    }
    parts.push(start..end);
    parts
}

/// The name that `text` starts with, and where its value starts.
fn name_at(text: &str) -> Option<(&str, usize)> {
    let (key, value) = text.split_once(':')?;
    let name = key.trim_matches(['"', '\'']);
    let is_name = !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_-./".contains(c));
    let is_parted = name != key || value.is_empty() || value.starts_with(char::is_whitespace);
    (is_name && is_parted).then_some((name, key.len() + 1))
}

/// Whether a line belongs to the value of an entry at `indent`.
fn continues(line: &str, indent: usize) -> bool {
    let own = line.len() - line.trim_start_matches(' ').len();
    line.trim().is_empty() || own > indent || (own == indent && line[own..].starts_with("- "))
}
