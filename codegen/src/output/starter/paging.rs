//! Recognises how an operation pages, from its arguments and its reply. See [`recognise`].
//!
//! This is a guess, so it only ever becomes a comment for a person to confirm.

use openapi2mcp_contract::sensitive::Kind;
use openapi2mcp_contract::{Input, PagingKind, Tool, Verdict};

use super::{is_word, scalar};
use crate::compiled::{Compiled, ReplyNode};

// Names in lower case, with only their letters.
const CURSORS: &str = "cursor after pagetoken nexttoken nextpagetoken nextcursor startcursor marker \
    continuationtoken paginationtoken pagecursor pageafter startingafter page";
const NEXT_CURSORS: &str = "nextcursor nextpage nextpagetoken nexttoken nextmarker \
    endcursor continuationtoken cursor after marker";
const NEXT_LINKS: &str = "next nextlink nexturl nextpageurl nextpageuri";
const PAGES: &str = "page pagenumber pagenum pageno";
const OFFSETS: &str = "offset skip startat startindex pageoffset";
const ITEMS: &str = "data items results values value records";
const ASIDES: &str = "errors warnings links messages included";

pub(super) struct Guess<'a> {
    pub kind: PagingKind,
    /// The argument that picks a page, or the field that links to the next.
    pub argument: &'a str,
    next: Option<String>,
    pub items: Option<&'a str>,
}

pub(super) fn recognise<'a>(compiled: &'a Compiled, tool: &'a Tool) -> Option<Guess<'a>> {
    let (mut fields, _) = compiled.reply_fields(tool, 120);
    fields.retain(|field| {
        field.verdict == Verdict::Keep && field.path.iter().all(|step| is_word(step))
    });
    let items = items(&fields);
    let details = compiled.details.get(&*tool.name);
    // Paging needs to know where the list is.
    if items.is_none() && !details.is_some_and(|details| details.may_be_list) {
        return None;
    }
    let (kind, argument, next) = if let Some(input) = argument(tool, CURSORS)
        && let Some(list) = items
        && let Some(next) = next_cursor(&fields, list)
    {
        (PagingKind::Cursor, &*input.name, Some(next))
    } else if let Some(input) = argument(tool, PAGES) {
        let first = first_page(compiled, input);
        (PagingKind::Page { first }, &*input.name, None)
    } else if let Some(input) = argument(tool, OFFSETS) {
        (PagingKind::Offset { first: 0 }, &*input.name, None)
    } else {
        let link = text_beside(&fields, items?, NEXT_LINKS)?;
        (PagingKind::Link, *link.path.last()?, Some(expression(link)))
    };
    Some(Guess {
        kind,
        argument,
        next,
        items,
    })
}

fn argument<'a>(tool: &'a Tool, names: &str) -> Option<&'a Input> {
    tool.arguments().find(|input| is_among(&input.wire, names))
}

fn first_page(compiled: &Compiled, input: &Input) -> u64 {
    let schema = compiled.contracts.definitions.resolve(input.schema.get());
    match &schema.default {
        Some(default) if default.as_u64() == Some(0) => 0,
        _ => 1,
    }
}

/// An expression for the cursor: a field that holds it, or else the id of the last item.
fn next_cursor(fields: &[ReplyNode<'_>], list: &str) -> Option<String> {
    if let Some(field) = text_beside(fields, list, NEXT_CURSORS) {
        return Some(expression(field));
    }
    let has_more = fields.iter().any(|field| field.path == ["has_more"]);
    if has_more && fields.iter().any(|field| field.path == [list, "id"]) {
        return Some(format!("reply.{list}[-1].id if reply.has_more"));
    }
    None
}

/// A text field with one of these names, near the top of the reply and outside its list.
fn text_beside<'f, 'a>(
    fields: &'f [ReplyNode<'a>],
    list: &str,
    names: &str,
) -> Option<&'f ReplyNode<'a>> {
    fields.iter().find(|field| match field.path[..] {
        [top @ name] | [top, name] => {
            top != list && field.kind == Kind::Text && is_among(name, names)
        }
        _ => false,
    })
}

fn expression(field: &ReplyNode<'_>) -> String {
    format!("reply.{}", field.path.join("."))
}

/// The list in a reply that wraps one. With many fields around it, the reply is an item itself.
fn items<'a>(fields: &[ReplyNode<'a>]) -> Option<&'a str> {
    let top: Vec<_> = fields
        .iter()
        .filter(|field| field.path.len() == 1)
        .collect();
    let lists: Vec<_> = top
        .iter()
        .filter(|field| field.is_list && field.kind == Kind::Object)
        .map(|field| field.path[0])
        .filter(|name| !is_among(name, ASIDES))
        .collect();
    if let Some(list) = lists.iter().find(|name| is_among(name, ITEMS)) {
        return Some(list);
    }
    let is_item = top.len() > 8 || top.iter().any(|field| field.path == ["id"]);
    match lists[..] {
        [only] if !is_item => Some(only),
        _ => None,
    }
}

fn is_among(name: &str, names: &str) -> bool {
    let letters = name.replace(|c: char| !c.is_ascii_alphabetic(), "");
    names
        .split(' ')
        .any(|known| known.eq_ignore_ascii_case(&letters))
}

impl Guess<'_> {
    pub fn to_yaml(&self) -> String {
        let mut settings = vec![format!("by: {}", self.kind.word())];
        if self.kind != PagingKind::Link {
            settings.push(format!("argument: {}", scalar(self.argument)));
        }
        if let PagingKind::Page { first: 0 } = self.kind {
            settings.push("first: 0".to_owned());
        }
        if let Some(next) = &self.next {
            settings.push(format!("next: {}", scalar(next)));
        }
        if let Some(items) = self.items {
            settings.push(format!("items: {}", scalar(items)));
        }
        format!("{{{}, max_items: 100}}", settings.join(", "))
    }
}
