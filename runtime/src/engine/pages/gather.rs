//! Gathers the items of several pages, and resumes with none lost or repeated.

use indexmap::IndexSet;
use openapi2mcp_contract::naming::{NEXT, clip};
use openapi2mcp_contract::size::json_size;
use openapi2mcp_contract::{Operation, Paging, PagingKind};
use reqwest::StatusCode;
use serde_json::Value;

use super::page::{Page, Pager};
use super::{Position, REPEATED_CURSOR, REPEATED_PAGE, UNFOLLOWED, unproven_link};
use crate::engine::cursor::{Cursor, Cursors};
use crate::error::Error;
use crate::filter::{Filtered, Finder, Head, Kept};
use crate::state::Seal;
use crate::upstream::{Request, Requester};

/// Pages in one call, for an API that sends empty ones without end.
const MAX_PAGES: usize = 100;
/// Room for the result's keys and a notice.
const FRAME: usize = 200;
/// Room for what a position gains with the next page, beside its name.
const NEXT_FRAME: usize = 56;

/// Leaves `cursor` at the result's first item, from where the same result can be had again.
pub(in crate::engine) async fn gather<'a>(
    requester: &Requester<'a>,
    operation: &'a Operation,
    paging: &'a Paging,
    cursors: &Cursors<'_>,
    cursor: &mut Cursor,
) -> Result<Filtered, Error> {
    let mut list = List {
        pager: Pager {
            requester,
            operation,
            paging,
            arguments: &cursor.arguments,
            select: &requester.tool.select,
            fields: paths_in_an_item(&cursor.fields),
        },
        cursors,
        cursor,
        finder: cursor.view.find.as_deref().map(Finder::new),
        items: Items::default(),
        head: None,
        failure: None,
        notices: IndexSet::new(),
    };
    let rest = match list.fill(cursor.position.clone()).await? {
        End::NotModified(reply) => return Ok(*reply),
        End::Before(rest) => Some(rest),
        End::OfList => None,
    };
    let List {
        items,
        head,
        failure,
        notices,
        ..
    } = list;
    let mut result = requester
        .filter
        .assembled(format!(r#"{{"items":[{}]}}"#, items.json))?;
    result.withheld = items.withheld.into_iter().collect();
    result.notices = notices.into_iter().collect();
    result.failure = failure;
    if let Some(head) = head {
        requester.filter.add_head(head, &mut result)?;
    }
    if let Some(rest) = rest {
        cursors.lead_on(&mut result, cursor, rest)?;
    }
    if let Some(first) = items.first {
        cursor.position = first;
    }
    Ok(result)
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

struct List<'r, 'a> {
    pager: Pager<'r, 'a>,
    cursors: &'r Cursors<'r>,
    cursor: &'r Cursor,
    finder: Option<Finder>,
    items: Items,
    /// Of the first page that was read.
    head: Option<Head>,
    failure: Option<Error>,
    notices: IndexSet<String>,
}

#[derive(Default)]
struct Items {
    /// With commas between them.
    json: String,
    count: usize,
    /// As a result writes them.
    bytes: usize,
    first: Option<Position>,
    withheld: IndexSet<String>,
}

enum End {
    OfList,
    /// There may be more.
    Before(Position),
    NotModified(Box<Filtered>),
}

impl<'a> List<'_, 'a> {
    async fn fill(&mut self, mut at: Position) -> Result<End, Error> {
        let Pager {
            requester,
            operation,
            paging,
            ..
        } = self.pager;
        let first = self
            .pager
            .request(&Value::Null)?
            .ok_or_else(unproven_link)?
            .url;
        let mut request = self.pager.request(&at.page)?.ok_or_else(unproven_link)?;
        // A cursor that anyone could have sealed may choose a page, but no other path.
        if request.url.path() != first.path() && !at.is_vouched_for(self.cursors.seal) {
            return Err(unproven_link());
        }
        for number in 1..=MAX_PAGES {
            let progress = || format!("Page {number}, {} items so far", self.items.count);
            requester.context.progress(progress).await;
            let page = match requester.exchange(operation, request).await {
                Ok(reply) if reply.status == StatusCode::NOT_MODIFIED && number == 1 => {
                    return Ok(End::NotModified(
                        requester.filter.whole_reply(reply)?.into(),
                    ));
                }
                Ok(reply) => {
                    self.head
                        .get_or_insert_with(|| requester.filter.head(&reply));
                    self.pager.read(reply, &at)
                }
                // Some APIs say so that the list has no such page.
                Err(error)
                    if paging.kind.is_counted()
                        && error.status == Some(404)
                        && at.is_later_page() =>
                {
                    return Ok(End::OfList);
                }
                Err(error) => Err(error),
            };
            let Page { list, next, trace } = match page {
                Ok(page) => page,
                Err(error) => return self.fail(number, error, at),
            };
            if next.is_some() && at.has_seen_page(trace) {
                return Ok(self.end(REPEATED_PAGE));
            }
            if list.is_none() && next.is_none() {
                return Ok(self.end_without_list(number));
            }
            if let Some(list) = list
                && !self.take(list, &mut at, next.as_ref())
            {
                return Ok(End::Before(at));
            }
            let Some(next) = next else {
                return Ok(End::OfList);
            };
            // A link may lead back to the first page, which no link named.
            if at.has_seen_cursor(trace) || next == first.as_str() {
                return Ok(self.end(REPEATED_CURSOR));
            }
            let Some(following) = self.following(&next)? else {
                return Ok(self.end(UNFOLLOWED));
            };
            (request, at) = (following, at.then(next, trace));
            if paging.kind == PagingKind::Link {
                at = at.witnessed(self.cursors.seal);
            }
            if self.items.count >= paging.max_items && !self.cursor.view.last {
                break;
            }
        }
        Ok(End::Before(at))
    }

    fn following(&self, next: &Value) -> Result<Option<Request<'a>>, Error> {
        match self.pager.request(next) {
            // The API's own cursor cannot be sent, which must not cost the items so far.
            Err(_) if self.items.count > 0 => Ok(None),
            request => request,
        }
    }

    fn end(&mut self, notice: &str) -> End {
        self.notices.insert(notice.to_owned());
        End::OfList
    }

    fn end_without_list(&mut self, number: usize) -> End {
        let path = self.pager.paging.items.as_deref().unwrap_or_default();
        self.end(&format!(
            "Page {number} should have a list, but has none at `{path}`, so items may be missing."
        ))
    }

    /// What was gathered still comes back, with a cursor for the page that failed.
    fn fail(&mut self, number: usize, error: Error, at: Position) -> Result<End, Error> {
        if number == 1 {
            return Err(error);
        }
        let error = error.reworded(|cause| format!("Page {number} failed. {cause}"));
        if self.items.count == 0 {
            return Err(error);
        }
        let cause = self.pager.requester.filter.message(error.message.clone());
        self.failure = Some(error);
        let notice = format!(
            "The list is not whole. {} {NEXT} tries again.",
            clip(&cause, 300)
        );
        self.notices.insert(notice);
        Ok(End::Before(at))
    }

    /// Adds items while there is room, moving `at` past each. False if some are left.
    fn take(&mut self, mut list: Filtered, at: &mut Position, next: Option<&Value>) -> bool {
        self.notices.extend(std::mem::take(&mut list.notices));
        let (Kept::Json(page), withheld) = list.into_parts() else {
            return true;
        };
        let withheld: Vec<String> = withheld
            .iter()
            .map(|path| format!("items.{path}"))
            .collect();
        let (room, wants_last) = (self.room(at, next, &withheld), self.cursor.view.last);
        let mut is_first_of_page = true;
        for item in page.fields(&page.root).skip(at.skip) {
            if self
                .finder
                .as_ref()
                .is_some_and(|finder| !finder.is_in(&page, &item))
            {
                at.skip += 1;
                continue;
            }
            if wants_last && is_first_of_page {
                self.items = Items::default();
            }
            let items = &mut self.items;
            let bytes = items.bytes + page.size(&item, room) + 1;
            // The first item is always taken, and cut to fit if it must be.
            let is_full = items.count >= self.pager.paging.max_items || bytes > room;
            if is_full && items.count > 0 && !wants_last {
                return false;
            }
            if is_first_of_page {
                items.withheld.extend(withheld.iter().cloned());
                is_first_of_page = false;
            }
            items.first.get_or_insert_with(|| at.clone());
            items
                .json
                .extend([if items.count > 0 { "," } else { "" }, page.raw(item.value)]);
            (items.count, items.bytes) = (items.count + 1, bytes);
            at.skip += 1;
        }
        true
    }

    /// The bytes that the remarks leave for items.
    fn room(&self, at: &Position, next: Option<&Value>, withheld: &[String]) -> usize {
        let limit = self.cursors.max_bytes;
        let longer_name = json_size(&next, limit).saturating_sub(json_size(&at.page, limit));
        let state = json_size(&self.cursor.at(at.thinned(limit)), limit) + longer_name + NEXT_FRAME;
        let cursor = match Seal::sealed_size(state) {
            size if size < limit => size,
            // A cursor that cannot fit is left out, and needs no room.
            _ => 0,
        };
        let mut all = self.items.withheld.clone();
        all.extend(withheld.iter().cloned());
        let head = self.head.as_ref().map_or(0, Head::size);
        limit.saturating_sub(FRAME + cursor + head + json_size(&all, limit).min(limit / 4))
    }
}
