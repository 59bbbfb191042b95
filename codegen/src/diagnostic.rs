//! Mistakes in the input: where each is, its cause and the next step.

use std::sync::Arc;

/// A node of an input file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    pub file: Arc<str>,
    pub pointer: String,
}
