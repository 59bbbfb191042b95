//! One page of a paged tool: its request, its items, and what it names as the next.

use openapi2mcp_contract::expression::Scope;
use openapi2mcp_contract::{Operation, Paging, PagingKind};
use serde_json::{Map, Value};

use super::link::link;
use super::position::{Position, Trace, resolved};
use crate::error::Error;
use crate::filter::tree::{Document, Form, Syntax};
use crate::filter::{Content, Filtered, Kept, Reply, digest};
use crate::upstream::{Request, Requester};
use crate::value::Arguments;

pub(super) struct Pager<'r, 'a> {
    pub requester: &'r Requester<'a>,
    pub operation: &'a Operation,
    pub paging: &'a Paging,
    pub arguments: &'r Arguments,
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
        let converted;
        let body = match &reply.content {
            Content::Json(body) => Some(body),
            Content::Text(text, Some(syntax)) => {
                converted = Document::read(&**text, *syntax).to_json();
                converted.as_ref()
            }
            _ => None,
        };
        let named = self.named_next(&reply, body)?;
        // Before the filter, which could make two pages alike.
        let items = body.map_or(0, |body| self.digest_of_items(body));
        let is_markup = matches!(reply.content, Content::Text(_, Some(Syntax::Xml)));

        let filtered = self.requester.filter.reply(reply)?;
        let mut list = filtered.list_at(self.paging.items.as_deref(), is_markup)?;
        let count = match list.as_ref().map(Filtered::kept) {
            Some(Kept::Json(list)) => list.fields(&list.root).count() as u64,
            _ => 0,
        };
        if let Some(whole) = list {
            list = Some(
                whole
                    .select(&self.requester.tool.select)?
                    .narrow(&self.fields),
            );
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
        reply: &Reply<'_>,
        body: Option<&Document<'_>>,
    ) -> Result<Option<Value>, Error> {
        let next = match (&self.paging.next, body) {
            (Some(expression), Some(body)) => {
                let next = Scope::with("reply", &self.read_by(expression, body)).value(expression);
                let next = next.map_err(|cause| {
                    Error::new(format!("`paginate.next` could not be worked out: {cause}."))
                })?;
                next.unwrap_or_default()
            }
            (Some(_), None) => Value::Null,
            (None, _) => link(reply, "next").into(),
        };
        Ok(match (self.paging.kind, next) {
            (_, Value::Null | Value::Bool(false)) => None,
            (_, Value::String(text)) if text.is_empty() => None,
            (PagingKind::Link, link) => Some(resolved(link.as_str(), reply)),
            (_, cursor) => Some(cursor),
        })
    }

    /// A reply without its list, which is nearly all of it, unless the expression names that.
    fn read_by(&self, expression: &str, body: &Document<'_>) -> Value {
        if body.root.form != Form::Record {
            return body.value(&body.root);
        }
        let mut members = Map::new();
        for member in body.fields(&body.root) {
            let name = body.name(&member).unwrap_or_default();
            if self.paging.items.as_deref() != Some(&name) || expression.contains(&*name) {
                members.insert(name.into_owned(), body.value(&member));
            }
        }
        members.into()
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
