//! Every page of a step's list. Later steps act on it, so it is whole or it is an error.

use indexmap::IndexSet;
use openapi2mcp_contract::expression::Operand;
use openapi2mcp_contract::{Paging, Step};
use serde_json::Value;

use super::page::{Page, Pager};
use super::{Position, REPEATED_CURSOR, REPEATED_PAGE};
use crate::error::Error;
use crate::filter::tree::{Document, Form, Syntax};
use crate::filter::{Filtered, Kept};
use crate::upstream::Requester;
use crate::value::Arguments;

/// For an API that sends empty pages without end.
const MAX_EMPTY_PAGES: usize = 100;

pub(in crate::engine) struct WholeList {
    /// As the API sent them.
    pub items: Document<'static>,
    pub filtered: Filtered,
    /// Of the first page.
    pub head: Operand,
}

/// The items so far, each as JSON with commas between them.
#[derive(Default)]
struct Items {
    whole: String,
    shown: String,
    count: usize,
    withheld: IndexSet<String>,
    notices: IndexSet<String>,
    head: Option<Operand>,
}

pub(in crate::engine) async fn all<'a>(
    requester: &Requester<'a>,
    step: &'a Step,
    paging: &'a Paging,
    arguments: &Arguments,
    max_bytes: usize,
) -> Result<WholeList, Error> {
    let pager = Pager {
        requester,
        operation: &step.operation,
        paging,
        arguments,
        select: &[],
        fields: Vec::new(),
    };
    let mut items = Items::default();
    let notice = items.gather(&pager, step, max_bytes).await?;
    items.notices.extend(notice.map(str::to_owned));
    let mut filtered = requester.filter.assembled(format!("[{}]", items.shown))?;
    filtered.withheld = items.withheld.into_iter().collect();
    filtered.notices = items.notices.into_iter().collect();
    Ok(WholeList {
        items: Document::read(format!("[{}]", items.whole), Syntax::Json),
        filtered,
        head: items.head.unwrap_or_default(),
    })
}

impl Items {
    /// Gives a notice if the list ends because the API goes round in a circle.
    async fn gather<'a>(
        &mut self,
        pager: &Pager<'_, 'a>,
        step: &'a Step,
        max_bytes: usize,
    ) -> Result<Option<&'static str>, Error> {
        let (requester, paging) = (pager.requester, pager.paging);
        let mut at = Position::default();
        let mut first = None;
        for number in 1..=paging.max_items.saturating_add(MAX_EMPTY_PAGES) {
            let progress = || format!("Page {number} of {}, {} items so far", step.id, self.count);
            requester.context.progress(progress).await;
            let Some(request) = pager.request(&at.page)? else {
                return Err(Error::new("The link to the next page cannot be followed."));
            };
            let first = first.get_or_insert_with(|| Value::from(request.url.as_str()));
            let reply = match requester.exchange_in(step, request).await {
                Ok(reply) => reply,
                // Some APIs say so that the list has no such page.
                Err(error) if error.status == Some(404) && is_past_the_end(paging, &at) => {
                    return Ok(None);
                }
                Err(error) => return Err(on_page(number, error)),
            };
            self.head.get_or_insert_with(|| reply.head());
            let status = reply.status;
            if !status.is_success() {
                if number == 1 || (status == 404 && is_past_the_end(paging, &at)) {
                    return Ok(None);
                }
                let message = format!("The API answered {status}.");
                return Err(on_page(number, requester.filter.failure(message, reply)));
            }
            let mut whole = String::new();
            let page = pager.read_seeing(reply, &at, |body| whole = items_in(body, paging));
            let Page { list, next, trace } = page.map_err(|error| on_page(number, error))?;
            if next.is_some() && at.has_seen_page(trace) {
                return Ok(Some(REPEATED_PAGE));
            }
            match list {
                Some(list) => self.add(&whole, list),
                None if next.is_some() => {}
                None => {
                    let path = paging.items.as_deref().unwrap_or_default();
                    let message = format!("Page {number} has no list at `{path}`.");
                    return Err(Error::new(message));
                }
            }
            if self.count > paging.max_items {
                break;
            }
            if self.whole.len() > max_bytes {
                let most = max_bytes >> 20;
                return Err(Error::new(format!("The list is larger than {most} MiB.")));
            }
            let Some(next) = next else { return Ok(None) };
            if at.has_seen_cursor(trace) || next == *first {
                return Ok(Some(REPEATED_CURSOR));
            }
            at = at.then(next, trace);
        }
        Err(Error::new(format!(
            "The list does not end within {} items (`max_items`).",
            paging.max_items
        )))
    }

    fn add(&mut self, whole: &str, mut list: Filtered) {
        self.notices.extend(std::mem::take(&mut list.notices));
        let (Kept::Json(page), withheld) = list.into_parts() else {
            return;
        };
        let before = self.count;
        for item in page.fields(&page.root) {
            append(&mut self.shown, page.raw(item.value));
            self.count += 1;
        }
        if self.count > before {
            append(&mut self.whole, whole);
        }
        self.withheld.extend(withheld);
    }
}

fn is_past_the_end(paging: &Paging, at: &Position) -> bool {
    paging.kind.is_counted() && at.is_later_page()
}

fn on_page(number: usize, error: Error) -> Error {
    if number == 1 {
        return error;
    }
    error.reworded(|cause| format!("Page {number} failed. {cause}"))
}

fn items_in(body: &Document<'_>, paging: &Paging) -> String {
    let list = match &paging.items {
        Some(path) => body.at(path),
        None => Some(body.root),
    };
    let mut items = String::new();
    match list {
        Some(list) if list.form == Form::List => {
            for item in body.fields(&list) {
                append(&mut items, body.raw(item.value));
            }
        }
        // XML cannot tell a list of one from a field.
        Some(only) => items += body.raw(only.value),
        None => {}
    }
    items
}

fn append(items: &mut String, more: &str) {
    if !items.is_empty() && !more.is_empty() {
        items.push(',');
    }
    *items += more;
}
