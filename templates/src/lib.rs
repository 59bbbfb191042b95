//! The text files of a generated crate.

pub mod crate_files;
pub mod report;
pub mod starter;
