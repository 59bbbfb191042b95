//! Compiled for the generator alone.

/// What a spec says of a schema that no server needs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notes {
    pub read_only: bool,
    pub write_only: bool,
    /// The extension that marks the value as sensitive, such as `x-ms-secret`.
    pub marker: Option<&'static str>,
    pub title: Option<Box<str>>,
    /// Every shared schema that was merged into this one, at any remove.
    pub inherits: Vec<String>,
}
