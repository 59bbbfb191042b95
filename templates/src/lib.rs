//! The text files of a generated crate.
