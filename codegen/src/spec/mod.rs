//! Reads a spec: [`load`] gathers one document, and [`model`] gives it one form whatever its version.

pub(crate) mod load;
pub(crate) mod model;
