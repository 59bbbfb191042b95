//! Reads what a spec's `links` say of where an operation's values come from: [`Reader::links`].

use percent_encoding::percent_decode_str;

use super::reader::{Reader, chase};
use crate::spec::load::Node;

/// Replies may share their links, so each operation takes only so many.
const MAX_LINKS: usize = 64;

/// A successful reply holds a parameter of another operation.
pub(crate) struct Link {
    /// That operation's id, or its route.
    pub target: String,
    pub parameter: String,
}

impl<'d> Reader<'d> {
    /// A link is only a hint, so a broken one is passed over.
    pub(super) fn links(&self, operation: Node<'d>) -> Vec<Link> {
        let mut links = Vec::new();
        for (status, reply) in operation.map("responses") {
            if !status.starts_with('2') {
                continue;
            }
            let Ok(reply) = chase(self.document, reply) else {
                continue;
            };
            for (_, link) in reply.node.map("links").take(MAX_LINKS) {
                if let Ok(link) = chase(self.document, link) {
                    links.extend(read(link.node).into_iter().flatten());
                }
                if links.len() >= MAX_LINKS {
                    return links;
                }
            }
        }
        links
    }
}

fn read(link: Node<'_>) -> Option<Vec<Link>> {
    let target = match link.text("operationId") {
        Some(id) => id.to_owned(),
        None => {
            let pointer = link.text("operationRef")?.strip_prefix("#/paths/")?;
            let (path, method) = pointer.rsplit_once('/')?;
            let path = percent_decode_str(path).decode_utf8_lossy();
            let path = path.replace("~1", "/").replace("~0", "~");
            format!("{} {path}", method.to_ascii_uppercase())
        }
    };
    let mut links = Vec::new();
    for (name, value) in link.map("parameters").take(MAX_LINKS) {
        if value
            .as_text()
            .is_some_and(|value| value.contains("$response."))
        {
            let placed = name.strip_prefix("path.").or(name.strip_prefix("query."));
            links.push(Link {
                target: target.clone(),
                parameter: placed.unwrap_or(name).to_owned(),
            });
        }
    }
    Some(links)
}
