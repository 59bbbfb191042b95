//! Tools that make more than one request. Each request still goes down the one call path.

mod arguments;
mod steps;

pub(super) use steps::steps;
