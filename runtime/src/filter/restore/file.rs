//! The way back for a resource that is one text.

use std::sync::Mutex;

use openapi2mcp_contract::Shape;
use serde_json::Value;

use super::merge::restore_text;
use super::texts::Words;
use super::{BodyKind, Doubt, Fill, Write, cut, stray_mark, without_marks};
use crate::error::Error;
use crate::filter::Filter;
use crate::filter::tree::{Syntax, sniff, text_in_base64};

impl<'a> Filter<'a> {
    /// The resource is a text, which the body is, or has in a member.
    pub(super) fn restore_file(
        &self,
        stored: &str,
        syntax: Option<Syntax>,
        shapes: &[&'a Shape],
        mut given: Value,
        write: Write<'_>,
    ) -> Result<Value, Error> {
        let walked = self.walk(stored, |walk| walk.any_text(stored, syntax, shapes));
        let could_lose = match write.fill {
            Fill::Nothing => false,
            Fill::Hidden => !walked.edits.is_empty(),
            Fill::All => true,
        };
        let is_record = write.body == BodyKind::Fields && !given.is_string();
        let text = match file_in(&mut given) {
            Some(text) if !is_record || could_be_file(text) => text,
            // The resource has fields in a syntax from which none can be taken.
            _ if could_lose => return Err(Doubt::Unmatched.into()),
            _ => return without_marks(given, stored),
        };
        let shown = walked.shown.as_deref().unwrap_or(stored);
        cut::check_text(shown, text, write.max_bytes)?;
        let mut readable = Words::default();
        readable.add_text(text, 1);
        let restored = restore_text(
            stored,
            &walked.edits,
            syntax,
            text,
            &write.takes,
            &mut readable,
        )?;
        if restored != *text {
            self.remember_marked(stored, &walked.edits);
            let decoded = text_in_base64(&restored).map(|(_, decoded)| decoded);
            let later = decoded.as_deref().unwrap_or(&restored);
            let known = Mutex::new(write.known_later);
            let walked = self
                .with_known(&known)
                .walk(later, |walk| walk.any_text(later, syntax, shapes));
            let (mut hidden, mut read) = (Words::default(), Words::default());
            hidden.add_text(stored, 1);
            hidden.add_text(shown, -1);
            read.add_text(walked.shown.as_deref().unwrap_or(later), 1);
            if read.exceed(&readable, &hidden) {
                return Err(Doubt::Readable.into());
            }
        }
        *text = restored;
        without_marks(given, stored)
    }
}

/// The body if it is text, or else its member that has a mark, or else its longest.
fn file_in(body: &mut Value) -> Option<&mut String> {
    match body {
        Value::String(text) => Some(text),
        Value::Object(members) => {
            let texts = members.values_mut().filter_map(file_in);
            texts.max_by_key(|text| (stray_mark(text, "").is_some(), text.len()))
        }
        _ => None,
    }
}

fn could_be_file(text: &str) -> bool {
    text.contains('\n')
        || sniff(text).is_some()
        || text_in_base64(text).is_some()
        || stray_mark(text, "").is_some()
}
