//! Gathers the items of several pages, and resumes from `_cursor` with none lost or repeated.

use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexSet;
use reqwest::header::LINK;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::link::next_link;
use crate::engine::arguments;
use crate::error::Error;
use crate::filter::output::cut_notice_room;
use crate::filter::{Content, Filtered, Kept, Reply};
use crate::state::Seal;
use crate::upstream::{Request, Requester};
use crate::value::Arguments;
use openapi2mcp_contract::expression::Scope;
use openapi2mcp_contract::naming::{CURSOR, NEXT};
use openapi2mcp_contract::size::{MAX_RESULT_BYTES, json_size};
use openapi2mcp_contract::{Operation, Paging, PagingKind};

/// Pages in one call, for an API that sends empty ones without end.
const MAX_PAGES: usize = 100;
/// Room for the result's keys and a notice.
const FRAME: usize = 200;
/// Room for what a cursor holds beside the arguments and the page.
const CURSOR_FRAME: usize = 72;
/// Stands for a link that is no URL, so that the list ends with a notice and not in silence.
const BROKEN_LINK: &str = "unreadable";

/// A place in a list.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Position {
    /// A cursor, a link, a page number or an offset. Null is the start.
    page: Value,
    /// Items of that page that were returned already.
    skip: usize,
    /// For a counted page, a hash of the page before. For a link, the seal's witness of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    check: Option<u64>,
}

impl Position {
    /// Whether this is the start of a page after the first, which may not exist.
    fn is_later_page(&self) -> bool {
        !self.page.is_null() && self.skip == 0
    }
}

/// Pages through one tool's list.
#[derive(Clone, Copy)]
pub(crate) struct Pager<'r, 'a> {
    requester: &'r Requester<'a>,
    operation: &'a Operation,
    paging: &'a Paging,
    seal: &'a Seal,
}

impl<'r, 'a> Pager<'r, 'a> {
    pub fn new(
        requester: &'r Requester<'a>,
        operation: &'a Operation,
        paging: &'a Paging,
        seal: &'a Seal,
    ) -> Self {
        Self {
            requester,
            operation,
            paging,
            seal,
        }
    }

    /// Opens a `_cursor`, and puts back the arguments of the call that made it.
    pub fn resume(&self, cursor: Option<Value>, given: &mut Arguments) -> Result<Position, Error> {
        let sealed = match cursor {
            None | Some(Value::Null) => return Ok(Position::default()),
            Some(cursor) if cursor == "" => return Ok(Position::default()),
            Some(cursor) => cursor,
        };
        let Requester {
            tool,
            context,
            upstream,
            ..
        } = self.requester;
        let sealed = sealed.as_str().unwrap_or_default();
        let opened = self.seal.open(sealed, &self.purpose(), &context.caller);
        let Some((position, original)): Option<(Position, Arguments)> = opened else {
            let problem = format_args!(
                "is no {NEXT} of this tool; pass one unchanged, or start again without it"
            );
            return Err(Error::argument(CURSOR, problem));
        };
        arguments::check_call(tool, |_| false, given, upstream.definitions())?;
        for input in tool.arguments() {
            let default = input
                .default
                .as_deref()
                .or(input.schema.get().default.as_deref());
            if let Some(value) = given.get(&*input.name)
                && original.get(&*input.name).or(default) != Some(value)
            {
                let problem = format_args!("differs from the call that this {CURSOR} continues");
                return Err(Error::argument(&input.name, problem));
            }
        }
        *given = original;
        Ok(position)
    }

    pub async fn pages(
        self,
        arguments: Arguments,
        start: Position,
        fields: &[String],
    ) -> Result<Filtered, Error> {
        let mut list = List {
            pager: self,
            arguments,
            fields: paths_in_an_item(fields),
            items: Vec::new(),
            bytes: 0,
            withheld: IndexSet::new(),
            notices: IndexSet::new(),
        };
        let rest = list.gather(start).await?;

        let mut result = self
            .requester
            .filter
            .assembled(&json!({"items": list.items}))?;
        result.withheld = list.withheld.into_iter().collect();
        result.notices = list.notices.into_iter().collect();
        let Some(rest) = rest else { return Ok(result) };
        let caller = &self.requester.context.caller;
        let cursor = self
            .seal
            .close(&(rest, &list.arguments), &self.purpose(), caller)?;
        if has_room(&result, &cursor, self.size_limit()) {
            result.next = Some(cursor);
        } else {
            let notice = "There are more items, but no room for a cursor.";
            result.notices.push(notice.to_owned());
        }
        Ok(result)
    }

    fn size_limit(&self) -> usize {
        self.requester.tool.max_bytes.unwrap_or(MAX_RESULT_BYTES)
    }

    fn purpose(&self) -> String {
        format!("cursor {}", self.requester.tool.name)
    }
}

/// The model sees the list under `items`, and may well start its paths there.
fn paths_in_an_item(fields: &[String]) -> Vec<String> {
    if fields.iter().any(|path| path == "items") {
        return Vec::new();
    }
    let unwrapped = fields.iter().filter_map(|path| path.strip_prefix("items."));
    fields
        .iter()
        .cloned()
        .chain(unwrapped.map(str::to_owned))
        .collect()
}

/// Whether a cursor fits beside the items as they are, or beside one that is cut to a useful size.
fn has_room(result: &Filtered, cursor: &str, limit: usize) -> bool {
    const REMARK_KEYS: usize = 40;
    const LEAST_ITEM: usize = 150;
    let remarks = json_size(&(&result.withheld, &result.notices, cursor), limit) + REMARK_KEYS;
    let Kept::Json(items) = result.kept() else {
        return false;
    };
    remarks
        + items
            .size(&items.root, limit)
            .min(LEAST_ITEM + cut_notice_room(limit))
        <= limit
}

struct List<'r, 'a> {
    pager: Pager<'r, 'a>,
    arguments: Arguments,
    fields: Vec<String>,
    items: Vec<Value>,
    bytes: usize,
    withheld: IndexSet<String>,
    notices: IndexSet<String>,
}

struct Page {
    /// As the model may see them.
    items: Vec<Value>,
    /// How many the API sent.
    count: usize,
    /// Of a counted page, which has nothing else to show that it repeats.
    hash: Option<u64>,
}

impl<'a> List<'_, 'a> {
    /// Fills the list, and gives the place where it stopped if there may be more.
    async fn gather(&mut self, mut at: Position) -> Result<Option<Position>, Error> {
        let mut request = match self.request(&at.page)? {
            Some(request) if self.may_resume(&request, &at) => request,
            _ => {
                let problem = "leads to another path, which another replica follows only if it \
                               has a credential or --state-key";
                return Err(Error::argument(CURSOR, problem));
            }
        };
        // A link may lead back to the first page, which no link named.
        let mut seen = vec![Value::from(request.url.as_str())];
        let is_counted = self.pager.paging.kind.is_counted();
        for number in 1..=MAX_PAGES {
            self.pager
                .requester
                .context
                .progress(|| format!("Page {number}, {} items so far", self.items.len()))
                .await;
            let blame = |error: Error| {
                if number == 1 {
                    error
                } else {
                    error.reworded(|cause| format!("Page {number} failed. {cause}"))
                }
            };
            let reply = match self
                .pager
                .requester
                .exchange(self.pager.operation, request)
                .await
            {
                // Some APIs say so that the list has no such page.
                Err(error) if is_counted && error.status == Some(404) && at.is_later_page() => {
                    return Ok(None);
                }
                reply => reply.map_err(blame)?,
            };
            let named = self.named_next(&reply).map_err(blame)?;
            let (taken, reported) = (self.items.len(), self.withheld.len());
            let Page { items, count, hash } = self.page(reply).map_err(blame)?;
            if is_counted && count > 0 && at.check == hash {
                return Ok(self.end("The API repeated a page, so the list ends here."));
            }
            let next = match self.pager.paging.kind {
                PagingKind::Cursor | PagingKind::Link => named,
                _ if count == 0 => None,
                PagingKind::Page { first } => {
                    Some(at.page.as_u64().unwrap_or(first).saturating_add(1).into())
                }
                PagingKind::Offset { first } => Some(
                    at.page
                        .as_u64()
                        .unwrap_or(first)
                        .saturating_add(count as u64)
                        .into(),
                ),
            };
            if !self.take(items, &mut at, next.as_ref()) {
                // No room was kept for remarks on a page of which nothing comes back.
                if self.items.len() == taken {
                    self.withheld.truncate(reported);
                }
                return Ok(Some(at));
            }
            seen.push(at.page);
            let Some(page) = next else { return Ok(None) };
            if seen.contains(&page) {
                return Ok(self.end("The API repeated a cursor, so the list ends here."));
            }
            let Some(following) = self.request(&page)? else {
                return Ok(self
                    .end("The link to the next page cannot be followed, so the list ends here."));
            };
            let check = hash.or(self.witness(&page));
            (request, at) = (
                following,
                Position {
                    page,
                    skip: 0,
                    check,
                },
            );
            if self.items.len() >= self.pager.paging.max_items {
                break;
            }
        }
        Ok(Some(at))
    }

    /// A cursor that anyone could have sealed may choose a page, but only a path that this process was
    /// given by the API.
    fn may_resume(&self, request: &Request<'_>, at: &Position) -> bool {
        if self.pager.seal.is_secret || (at.check.is_some() && at.check == self.witness(&at.page)) {
            return true;
        }
        matches!(self.request(&Value::Null), Ok(Some(first)) if first.url.path() == request.url.path())
    }

    fn witness(&self, page: &Value) -> Option<u64> {
        let seal = self.pager.seal;
        if self.pager.paging.kind != PagingKind::Link || seal.is_secret {
            return None;
        }
        Some(seal.witness(page.as_str()?))
    }

    fn end(&mut self, notice: &str) -> Option<Position> {
        self.notices.insert(notice.to_owned());
        None
    }

    /// The request for a page, or `None` for a link that may not be followed.
    fn request(&self, page: &Value) -> Result<Option<Request<'a>>, Error> {
        let mut arguments = self.arguments.clone();
        let value = match self.pager.paging.kind {
            PagingKind::Page { first } | PagingKind::Offset { first } => {
                Some(page.as_u64().unwrap_or(first).into())
            }
            PagingKind::Cursor => Some(page.clone()).filter(|cursor| !cursor.is_null()),
            PagingKind::Link => None,
        };
        if let Some((argument, value)) = self.pager.paging.argument.as_deref().zip(value) {
            put(&mut arguments, argument, value);
        }
        let request = self
            .pager
            .requester
            .request(self.pager.operation, arguments)?;
        let (PagingKind::Link, Some(link)) = (self.pager.paging.kind, page.as_str()) else {
            return Ok(Some(request));
        };
        Ok(link.parse().ok().and_then(|url| {
            self.pager
                .requester
                .follow(self.pager.operation, request, url)
        }))
    }

    /// The cursor or the link that a reply gives for the page after it.
    fn named_next(&self, reply: &Reply<'_>) -> Result<Option<Value>, Error> {
        let next = match (&self.pager.paging.next, &reply.content) {
            (Some(expression), Content::Json(body)) => {
                Scope::with("reply", &body.value(&body.root))
                    .value(expression)
                    .map_err(|cause| {
                        Error::new(format!("`paginate.next` could not be worked out: {cause}."))
                    })?
                    .unwrap_or_default()
            }
            (Some(_), _) => Value::Null,
            (None, _) => reply
                .headers
                .get_all(LINK)
                .iter()
                .find_map(|links| next_link(links.to_str().ok()?))
                .into(),
        };
        Ok(match (self.pager.paging.kind, next) {
            (_, Value::Null | Value::Bool(false)) => None,
            (_, Value::String(text)) if text.is_empty() => None,
            (PagingKind::Link, link) => {
                let url = link.as_str().and_then(|link| reply.url.join(link).ok());
                Some(url.map_or_else(|| BROKEN_LINK.into(), |url| url.as_str().into()))
            }
            (_, cursor) => Some(cursor),
        })
    }

    fn page(&mut self, reply: Reply<'_>) -> Result<Page, Error> {
        // Before the filter, which could make two pages alike.
        let hash = self.pager.paging.kind.is_counted().then(|| {
            let mut hasher = DefaultHasher::new();
            if let Content::Json(body) = &reply.content {
                let list = self
                    .pager
                    .paging
                    .items
                    .as_deref()
                    .and_then(|path| body.at(path));
                body.raw(list.unwrap_or(body.root).value).hash(&mut hasher);
            }
            hasher.finish()
        });
        let list = self
            .pager
            .requester
            .filter
            .reply(reply)?
            .list_at(self.pager.paging.items.as_deref())?;
        let count = match list.kept() {
            Kept::Json(list) => list.fields(&list.root).count(),
            _ => 0,
        };
        let mut list = list
            .select(&self.pager.requester.tool.select)?
            .narrow(&self.fields);
        self.notices.extend(std::mem::take(&mut list.notices));
        let (kept, withheld) = list.into_parts();
        self.withheld
            .extend(withheld.iter().map(|path| format!("items.{path}")));
        let items = match kept.value() {
            Some(Value::Array(items)) => items,
            _ => Vec::new(),
        };
        Ok(Page { items, count, hash })
    }

    /// Adds items while there is room, moving `at` past each. False if some are left.
    fn take(&mut self, page: Vec<Value>, at: &mut Position, next: Option<&Value>) -> bool {
        let limit = self.pager.size_limit();
        let size = |value: &Value| json_size(value, limit);
        let state = json_size(&self.arguments, limit)
            + size(&at.page).max(next.map_or(0, size))
            + CURSOR_FRAME;
        // A cursor that cannot fit is left out, and needs no room.
        let cursor = Some(Seal::sealed_size(state))
            .filter(|&size| size < limit)
            .unwrap_or(0);
        let room = limit.saturating_sub(FRAME + cursor + json_size(&self.withheld, limit));
        for item in page.into_iter().skip(at.skip) {
            self.bytes += size(&item) + 1;
            // The first item is always taken, and cut to fit if it must be.
            if !self.items.is_empty()
                && (self.items.len() >= self.pager.paging.max_items || self.bytes > room)
            {
                return false;
            }
            self.items.push(item);
            at.skip += 1;
        }
        true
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
