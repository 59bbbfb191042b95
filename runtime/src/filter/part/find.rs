//! Keeps only the items and lines of a filtered reply that hold some text, in any case.

use std::fmt::Write;

use openapi2mcp_contract::naming::CUT_MARK;
use serde_json::Value;

use crate::filter::tree::{Document, Form, Node, Syntax, text_in_base64};

/// A larger item is searched inside, and of a longer line only what is near a match is kept.
const LARGE: usize = 4000;
const NEAR: usize = 300;
/// The short values beside a match say whose it is, unless there are so many that they are data.
const SHORT: usize = 100;
const FEW_MEMBERS: usize = 32;

pub(crate) struct Finder {
    wanted: String,
    /// The items and lines that were kept.
    pub matches: usize,
}

impl Finder {
    pub fn new(wanted: &str) -> Self {
        Self {
            wanted: folded(wanted),
            matches: 0,
        }
    }

    pub fn in_json(&mut self, json: &Document<'_>) -> Document<'static> {
        let mut kept = String::new();
        if !self.narrow(json, &json.root, &mut kept) {
            kept += if json.root.form == Form::List {
                "[]"
            } else {
                "{}"
            };
        }
        Document::read(kept, Syntax::Json)
    }

    /// Each line that matches, after its number.
    pub fn in_text(&mut self, text: &str) -> String {
        let mut kept = String::new();
        for (number, line) in (1..).zip(text.lines()) {
            let mut end = 0;
            for (at, found) in folded(line).match_indices(&self.wanted) {
                if at + found.len() <= end {
                    continue;
                }
                let near = if line.len() > LARGE { NEAR } else { LARGE };
                let start = line.floor_char_boundary(at.saturating_sub(near));
                end = line.ceil_char_boundary(at + found.len() + near);
                let _ = writeln!(kept, "{number}: {}", super::lines::piece(line, start, end));
                self.matches += 1;
            }
        }
        kept + CUT_MARK
    }

    /// Whether a value in a node holds the text. Names count only for text like `"state":"failed"`,
    /// or `error` would find every item that has a field for one.
    pub fn is_in(&self, json: &Document<'_>, node: &Node) -> bool {
        if self.wanted.contains("\":") && json.size(node, LARGE) <= LARGE {
            let compact = json.value(node).to_string();
            if folded(&compact).contains(&self.wanted.replace("\": ", "\":")) {
                return true;
            }
        }
        if node.has_fields() {
            return json.fields(node).any(|field| self.is_in(json, &field));
        }
        self.is_in_text(&json.text(node))
    }

    pub fn is_in_text(&self, text: &str) -> bool {
        folded(text).contains(&self.wanted)
    }

    /// False, with nothing written, where nothing matches.
    fn narrow(&mut self, json: &Document<'_>, node: &Node, out: &mut String) -> bool {
        let (start, before) = (out.len(), self.matches);
        if node.has_fields() {
            self.narrow_fields(json, node, out);
        } else {
            let text = json.text(node);
            if text.len() > LARGE {
                // The filter has been through the text in base64 too.
                let text = text_in_base64(&text).map_or(text, |(_, decoded)| decoded.into());
                *out += &Value::from(self.in_text(&text)).to_string();
            } else if self.is_in_text(&text) {
                self.keep(json, node, out);
            }
        }
        if self.matches == before {
            out.truncate(start);
        }
        self.matches > before
    }

    fn narrow_fields(&mut self, json: &Document<'_>, parent: &Node, out: &mut String) {
        let is_list = parent.form == Form::List;
        let is_collection = is_list || json.fields(parent).nth(FEW_MEMBERS).is_some();
        out.push(if is_list { '[' } else { '{' });
        let start = out.len();
        for field in json.fields(parent) {
            let before = out.len();
            if before > start {
                out.push(',');
            }
            if let Some(name) = field.name {
                out.extend(["\"", json.raw(name), "\":"]);
            }
            if self.narrow_field(json, &field, is_collection, out) {
                continue;
            }
            if !is_collection && !field.has_fields() && field.value.len() <= SHORT {
                *out += json.raw(field.value);
            } else {
                out.truncate(before);
            }
        }
        out.push(if is_list { ']' } else { '}' });
    }

    fn narrow_field(
        &mut self,
        json: &Document<'_>,
        field: &Node,
        is_item: bool,
        out: &mut String,
    ) -> bool {
        if !is_item {
            return self.narrow(json, field, out);
        }
        // The keys of a collection are data.
        let is_named = json.name(field).is_some_and(|name| self.is_in_text(&name));
        if !is_named && json.size(field, LARGE) > LARGE {
            return self.narrow(json, field, out);
        }
        if !is_named && !self.is_in(json, field) {
            return false;
        }
        self.keep(json, field, out);
        true
    }

    fn keep(&mut self, json: &Document<'_>, node: &Node, out: &mut String) {
        *out += json.raw(node.value);
        self.matches += 1;
    }
}

/// In lower case wherever that moves no byte.
fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let lower = |own: char| match own.to_lowercase().next() {
        Some(lower) if lower.len_utf8() == own.len_utf8() => lower,
        _ => own,
    };
    text.chars().map(lower).collect()
}
