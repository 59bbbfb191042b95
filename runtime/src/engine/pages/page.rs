//! One page of a paged tool: its request, its items, and what it names as the next.

use openapi2mcp_contract::expression::{Operand, Outline, Scope, braced};
use openapi2mcp_contract::{Operation, Paging, PagingKind, Text};
use serde_json::Value;

use super::link::link;
use super::position::{Position, Trace, resolved};
use crate::error::Error;
use crate::filter::tree::{Document, Syntax};
use crate::filter::{Content, Filtered, Kept, Reply, digest};
use crate::upstream::{Request, Requester};
use crate::value::Arguments;

pub(super) struct Pager<'r, 'a> {
    pub requester: &'r Requester<'a>,
    pub operation: &'a Operation,
    pub paging: &'a Paging,
    pub arguments: &'r Arguments,
    /// What the curation keeps of each item.
    pub select: &'a [Text],
    /// What the model asked for of each item.
    pub fields: Vec<String>,
}

pub(super) struct Page {
    /// The items as the model may see them. `None` if the reply has no list.
    pub list: Option<Filtered>,
    pub next: Option<Value>,
    pub trace: Trace,
}

impl<'a> Pager<'_, 'a> {
    /// The request for a page, or `None` for a link that may not be followed.
    pub fn request(&self, page: &Value) -> Result<Option<Request<'a>>, Error> {
        let mut arguments = self.arguments.clone();
        let value = match self.paging.kind {
            PagingKind::Page { first } | PagingKind::Offset { first } => {
                page.as_u64().unwrap_or(first).into()
            }
            PagingKind::Cursor => page.clone(),
            PagingKind::Link => Value::Null,
        };
        if let Some(argument) = &self.paging.argument
            && !value.is_null()
        {
            put(&mut arguments, argument, value);
        }
        let request = self.requester.request(self.operation, arguments)?;
        let (PagingKind::Link, Some(link)) = (self.paging.kind, page.as_str()) else {
            return Ok(Some(request));
        };
        let Ok(url) = link.parse() else {
            return Ok(None);
        };
        Ok(self.requester.follow(self.operation, request, url))
    }

    pub fn read(&self, reply: Reply<'_>, at: &Position) -> Result<Page, Error> {
        self.read_seeing(reply, at, |_| {})
    }

    /// As `read`, and shows `see` the whole page as JSON.
    pub fn read_seeing(
        &self,
        mut reply: Reply<'_>,
        at: &Position,
        see: impl FnOnce(&Document<'_>),
    ) -> Result<Page, Error> {
        let (syntax, converted) = match &reply.content {
            Content::Text(text, Some(syntax)) => {
                (Some(*syntax), Document::read(&**text, *syntax).to_json())
            }
            _ => (None, None),
        };
        let body = match &reply.content {
            Content::Json(body) => Some(body),
            _ => converted.as_ref(),
        };
        // Before the filter, which could make two pages alike.
        let items = body.map_or(0, |body| self.digest_of_items(body));
        if let Some(body) = body {
            see(body);
        }
        let named = self.named_next(&mut reply, converted)?;
        let is_markup = syntax == Some(Syntax::Xml);

        let filtered = self.requester.filter.reply(reply)?.with_fields(syntax);
        let mut list = filtered.list_at(self.paging.items.as_deref(), is_markup)?;
        let count = match list.as_ref().map(Filtered::kept) {
            Some(Kept::Json(list)) => list.fields(&list.root).count() as u64,
            _ => 0,
        };
        if let Some(whole) = list {
            list = Some(whole.select(self.select)?.narrow(&self.fields));
        }
        let (first, step) = match self.paging.kind {
            PagingKind::Page { first } => (first, 1),
            PagingKind::Offset { first } => (first, count),
            PagingKind::Cursor | PagingKind::Link => {
                let trace = Trace::named(named.as_ref().unwrap_or(&Value::Null), items);
                return Ok(Page {
                    list,
                    next: named,
                    trace,
                });
            }
        };
        let next = at.page.as_u64().unwrap_or(first).saturating_add(step);
        Ok(Page {
            list,
            next: (count > 0).then(|| next.into()),
            trace: Trace::counted(items),
        })
    }

    fn digest_of_items(&self, body: &Document<'_>) -> u32 {
        let list = self.paging.items.as_deref().and_then(|path| body.at(path));
        digest(body.raw(list.unwrap_or(body.root).value))
    }

    /// The cursor or the link that a reply gives for the page after it.
    fn named_next(
        &self,
        reply: &mut Reply<'_>,
        converted: Option<Document<'static>>,
    ) -> Result<Option<Value>, Error> {
        let is_json = matches!(reply.content, Content::Json(_));
        let next = match (&self.paging.next, converted) {
            (None, _) => link(reply, "next").into(),
            (Some(next), Some(body)) => {
                evaluate(next, body.into_operand().with_head(reply.head()))?
            }
            (Some(next), None) if is_json || Outline::of(&braced(next)).reads_head => {
                reply.lend(|reply| evaluate(next, reply))?
            }
            (Some(_), None) => Value::Null,
        };
        Ok(match (self.paging.kind, next) {
            (_, Value::Null | Value::Bool(false)) => None,
            (_, Value::String(text)) if text.is_empty() => None,
            (PagingKind::Link, link) => Some(resolved(link.as_str(), reply)),
            (_, cursor) => Some(cursor),
        })
    }
}

fn evaluate(next: &str, reply: Operand) -> Result<Value, Error> {
    match Scope::with("reply", reply).value(next) {
        Ok(value) => Ok(value.unwrap_or_default()),
        Err(cause) => Err(Error::new(format!(
            "`paginate.next` could not be worked out: {cause}."
        ))),
    }
}

/// Sets the value at a dotted path, making the objects on its way.
fn put(members: &mut Arguments, path: &str, value: Value) {
    let Some((name, rest)) = path.split_once('.') else {
        members.insert(path.to_owned(), value);
        return;
    };
    let mut inner = match members.shift_remove(name) {
        Some(Value::Object(inner)) => inner,
        _ => Arguments::new(),
    };
    put(&mut inner, rest, value);
    members.insert(name.to_owned(), inner.into());
}
