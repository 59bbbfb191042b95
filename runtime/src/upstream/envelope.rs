//! Takes the declared reply out of the member that the curation's `envelope` names: [`open`].

use openapi2mcp_contract::Envelope;

use crate::filter::tree::{Document, Form, Node, Syntax};
use crate::filter::{Content, Reply};

/// A reply that has nothing there stays whole, since the rest of it may say why.
pub(super) fn open(reply: &mut Reply<'_>, is_page: bool) {
    let (Some(Envelope::Closed(path)), Content::Json(json)) = (reply.envelope, &reply.content)
    else {
        return;
    };
    let inside = if json.is_lines() {
        inside_each_line(json, path)
    } else {
        // Many servers write an empty page as null.
        inside(json, path, is_page)
    };
    if let Some(inside) = inside {
        reply.content = Content::Json(inside);
        reply.envelope = Some(Envelope::Opened(path));
    }
}

fn inside(json: &Document<'_>, path: &str, takes_null: bool) -> Option<Document<'static>> {
    let member = member(json, &json.root, path)?;
    if member.form == Form::Null && !takes_null {
        return None;
    }
    let text = json.raw(member.value).to_owned();
    Some(Document::read(text, Syntax::Json))
}

fn inside_each_line(json: &Document<'_>, path: &str) -> Option<Document<'static>> {
    let mut lines = String::new();
    for line in json.fields(&json.root) {
        lines.extend([json.raw(member(json, &line, path)?.value), "\n"]);
    }
    Some(Document::read(lines, Syntax::Json).into_lines())
}

/// A name may have dots of its own.
fn member(json: &Document<'_>, record: &Node, path: &str) -> Option<Node> {
    if let Some(member) = json.field(record, path) {
        return Some(member);
    }
    path.split('.')
        .try_fold(*record, |node, step| json.field(&node, step))
}
