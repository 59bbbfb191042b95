//! Recognises how an operation pages, from its arguments and its reply. See [`recognise`].
//!
//! This is a guess, so it only ever becomes a comment for a person to confirm.

use openapi2mcp_contract::sensitive::Kind;
use openapi2mcp_contract::{Input, Tool, Verdict};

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
    pub by: &'static str,
    /// The argument that picks a page, or the field that links to the next.
    pub argument: &'a str,
    next: Option<String>,
    pub items: Option<&'a str>,
    first: Option<u64>,
}

pub(super) fn recognise<'a>(compiled: &'a Compiled, tool: &'a Tool) -> Option<Guess<'a>> {
    let (mut fields, _) = compiled.reply_fields(tool, 120);
    fields.retain(|field| {
        field.verdict == Verdict::Keep && field.path.iter().all(|step| is_word(step))
    });
    let items = items(&fields);
    // Paging needs to know where the list is.
    if items.is_none()
        && !compiled
            .details
            .get(&*tool.name)
            .is_some_and(|details| details.may_be_list)
    {
        return None;
    }
    let argument = |names| tool.arguments().find(|input| is_among(&input.wire, names));
    let field = |names| {
        let mut outside = fields
            .iter()
            .filter(|field| field.path.len() <= 2 && Some(field.path[0]) != items);
        outside.find(|field| {
            field.kind == Kind::Text && is_among(field.path[field.path.len() - 1], names)
        })
    };
    let guess = |by, input: &'a Input, next| Guess {
        by,
        argument: &input.name,
        next,
        items,
        first: None,
    };
    let expression = |field: &ReplyNode<'_>| format!("reply.{}", field.path.join("."));

    if let (Some(input), Some(list)) = (argument(CURSORS), items) {
        let has = |path: &[&str]| fields.iter().any(|field| field.path == path);
        let last_id = (has(&["has_more"]) && has(&[list, "id"]))
            .then(|| format!("reply.{list}[-1].id if reply.has_more"));
        if let Some(next) = field(NEXT_CURSORS).map(expression).or(last_id) {
            return Some(guess("cursor", input, Some(next)));
        }
    }
    if let Some(input) = argument(PAGES) {
        let schema = compiled.contracts.definitions.resolve(input.schema.get());
        let starts = schema.default.as_ref().and_then(|value| value.as_u64());
        return Some(Guess {
            first: starts.filter(|&first| first == 0),
            ..guess("page", input, None)
        });
    }
    if let Some(input) = argument(OFFSETS) {
        return Some(guess("offset", input, None));
    }
    let link = field(NEXT_LINKS).filter(|_| items.is_some())?;
    Some(Guess {
        by: "link",
        argument: link.path.last()?,
        next: Some(expression(link)),
        items,
        first: None,
    })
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
    let is_item = top.len() > 8 || top.iter().any(|field| field.path == ["id"]);
    let only = lists.first().filter(|_| lists.len() == 1 && !is_item);
    lists
        .iter()
        .find(|name| is_among(name, ITEMS))
        .or(only)
        .copied()
}

fn is_among(name: &str, names: &str) -> bool {
    let letters = name.replace(|c: char| !c.is_ascii_alphabetic(), "");
    names
        .split(' ')
        .any(|known| known.eq_ignore_ascii_case(&letters))
}

impl Guess<'_> {
    pub fn to_yaml(&self) -> String {
        let settings = [
            Some(format!("by: {}", self.by)),
            (self.by != "link").then(|| format!("argument: {}", scalar(self.argument))),
            self.first.map(|first| format!("first: {first}")),
            self.next
                .as_ref()
                .map(|next| format!("next: {}", scalar(next))),
            self.items.map(|items| format!("items: {}", scalar(items))),
        ];
        format!(
            "{{{}, max_items: 100}}",
            settings
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}
