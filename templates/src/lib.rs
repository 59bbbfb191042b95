//! The text files of a generated crate.

pub mod report;
pub mod starter;
