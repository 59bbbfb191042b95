//! Compiled for the generator alone.

/// What a spec says of a schema that no server needs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notes {
    pub read_only: bool,
    pub write_only: bool,
    pub marker: Option<Marker>,
    pub title: Option<Box<str>>,
    /// A short scalar, as text.
    pub example: Option<Box<str>>,
    /// Every shared schema that was merged into this one, at any remove.
    pub inherits: Vec<String>,
}

/// How a spec marks a value as sensitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// `x-sensitive`, `x-secret` or `x-ms-secret`.
    Secret,
    /// `x-pii`.
    Regulated,
    /// `pii` under `x-twilio`.
    Personal,
    /// `writeOnly` or `format: password`, which specs also put on much that is no secret.
    Hint,
}
