//! One HTTP request, and the inputs that fill it.

/// How a list or an object is written in a path, a query, a header, a cookie or a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    TabDelimited,
    DeepObject,
    /// As `Form`, with nothing percent-encoded.
    Cookie,
}
