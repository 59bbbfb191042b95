//! Tools that make more than one request. Each request still goes down the one call path.

mod pages;
mod steps;

pub(crate) use pages::{pages, resume};
pub(crate) use steps::steps;
