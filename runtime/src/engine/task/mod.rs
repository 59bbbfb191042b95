//! Tools that make more than one request. Each request still goes down the one call path.
//!
//! [`steps`] runs them in order. Each is first worked out as a [`plan`] of calls with their
//! [`arguments`], over the two [`views`] of earlier replies. [`send`] makes one call, and the
//! [`ledger`] remembers the writes. [`apis`] has a step's way to its API.

mod apis;
mod arguments;
mod dry_run;
mod ledger;
mod plan;
mod replies;
mod send;
mod steps;
mod views;

pub(super) use steps::steps;

use crate::error::Error;

fn failed(cause: &str, place: &str) -> Error {
    Error::new(format!(
        "An expression could not be worked out: {cause} in `{place}`."
    ))
}
