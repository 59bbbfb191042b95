//! Lists that come in pages. [`gather`] follows the curation's `paginate`, and [`linked`] a `Link`
//! header where there is none. [`all`] is for a step. Each request still goes down the one call path.

mod all;
mod gather;
mod link;
mod linked;
mod page;
mod position;

pub(super) use all::all;
pub(super) use gather::gather;
pub(super) use linked::{linked, sole_page};
pub(super) use position::Position;

use openapi2mcp_contract::naming::CURSOR;

use crate::error::Error;

const REPEATED_PAGE: &str = "The API repeated a page, so the list ends here.";
const REPEATED_CURSOR: &str = "The API repeated a cursor, so the list ends here.";
const UNFOLLOWED: &str = "The link to the next page cannot be followed, so the list ends here.";

fn unproven_link() -> Error {
    let problem = "leads to another path, which another replica follows only if it has a \
                   credential or --state-key";
    Error::argument(CURSOR, problem)
}

pub(super) fn has_next_link(reply: &crate::filter::Reply<'_>) -> bool {
    link::link(reply, "next").is_some()
}
