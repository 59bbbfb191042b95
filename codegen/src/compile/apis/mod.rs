//! Several APIs in one server. Each goes through the stages by itself, under its own curation.
//!
//! [`load`] reads the others, and hands each the tools that call only it. A task that calls several
//! stays with the main API, and [`steps`] borrows its requests. [`join`] makes one server of all.

mod join;
mod load;
pub(super) mod steps;

pub(super) use join::join;
pub(super) use load::load;
