//! A read with no `paginate`: one page for each call, and a cursor where a `Link` header names the next.

use openapi2mcp_contract::{Operation, Place};
use serde_json::Value;
use url::Url;

use super::link::link;
use super::position::{Trace, resolved};
use super::{REPEATED_CURSOR, UNFOLLOWED, unproven_link};
use crate::engine::cursor::{Cursor, Cursors};
use crate::error::Error;
use crate::filter::{Filtered, Finder, Kept, Reply, View};
use crate::upstream::{Request, Requester};
use crate::value;

/// The pages that one call passes over on its way to a match or to the end.
const MAX_PASSED: usize = 20;

/// Leaves `cursor` at the page that it gives.
pub(in crate::engine) async fn linked<'a>(
    requester: &Requester<'a>,
    operation: &'a Operation,
    cursors: &Cursors<'_>,
    cursor: &mut Cursor,
) -> Result<Filtered, Error> {
    let first = requester.request(operation, cursor.arguments.clone())?;
    let follow =
        |link: &Value| requester.follow(operation, first.clone(), link.as_str()?.parse().ok()?);
    let mut request = first.clone();
    if !cursor.position.page.is_null() {
        request = follow(&cursor.position.page).ok_or_else(unproven_link)?;
        if !cursor.position.is_vouched_for(cursors.seal)
            && !could_be_asked(requester, operation, &first, &request.url)
        {
            return Err(unproven_link());
        }
    }
    let mut passed = 0;
    loop {
        let reply = requester.listen(operation, request).await?;
        let next = onward_link(&reply, &cursor.view);
        let page = requester.filter.whole_reply(reply)?;
        let mut page = page.select(&requester.tool.select)?.narrow(&cursor.fields);
        let Some(next) = next else { return Ok(page) };
        let trace = Trace::named(&next, 0);
        if cursor.position.has_seen_cursor(trace) || next == first.url.as_str() {
            page.notices.push(REPEATED_CURSOR.to_owned());
            return Ok(page);
        }
        let Some(following) = follow(&next) else {
            page.notices.push(UNFOLLOWED.to_owned());
            return Ok(page);
        };
        let position = cursor.position.then(next, trace).witnessed(cursors.seal);
        if passed == MAX_PASSED || is_wanted(&page, &cursor.view) {
            cursors.lead_on(&mut page, cursor, position)?;
            return Ok(page);
        }
        (request, cursor.position, cursor.view.digest) = (following, position, None);
        passed += 1;
    }
}

/// Filters a reply whose next page no cursor can ask for, and says so if it has one.
pub(in crate::engine) fn sole_page(
    requester: &Requester<'_>,
    reply: Reply<'_>,
) -> Result<Filtered, Error> {
    let has_next = link(&reply, "next").is_some();
    let mut page = requester.filter.whole_reply(reply)?;
    if has_next {
        page.notices
            .push("This is one page of a longer list.".to_owned());
    }
    Ok(page)
}

fn onward_link(reply: &Reply<'_>, view: &View) -> Option<Value> {
    let mut onward = link(reply, "next")?;
    if view.last
        && view.find.is_none()
        && let Some(last) = link(reply, "last")
    {
        onward = last;
    }
    Some(resolved(Some(&onward), reply))
}

/// Whether a page that is not the last one has what is asked for.
fn is_wanted(page: &Filtered, view: &View) -> bool {
    let Some(wanted) = &view.find else {
        return !view.last;
    };
    let finder = Finder::new(wanted);
    match page.kept() {
        _ if view.start.is_some() => true,
        Kept::Json(json) => finder.is_in(json, &json.root),
        Kept::Text(text) => finder.is_in_text(text),
        Kept::Status(_) | Kept::Bytes { .. } => false,
    }
}

/// Whether the tool's own arguments could have made a link, so that forging it gains nothing.
fn could_be_asked(
    requester: &Requester<'_>,
    operation: &Operation,
    first: &Request<'_>,
    link: &Url,
) -> bool {
    let takes = |name: &str, given: &str| {
        operation.inputs.iter().any(|input| {
            let is_argument =
                input.is_argument() && input.place == Place::Query && input.wire == *name;
            let definitions = requester.upstream.definitions();
            is_argument
                && value::check(name, input.schema.get(), &mut given.into(), definitions).is_ok()
        })
    };
    let has = |url: &Url, name: &str| url.query_pairs().any(|(own, _)| own == name);
    link.path() == first.url.path()
        && first.url.query_pairs().all(|(name, _)| has(link, &name))
        && link
            .query_pairs()
            .all(|pair| first.url.query_pairs().any(|own| own == pair) || takes(&pair.0, &pair.1))
}
