//! Tools that make more than one request. Each request still goes down the one call path.

mod link;
mod pages;
mod steps;

pub(super) use pages::Pager;
pub(super) use steps::steps;
