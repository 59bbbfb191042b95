//! Why a call failed.

use std::fmt;

use indexmap::IndexSet;

/// A failed call, which the model sees as a tool error. Its message goes through the filter.
///
/// Any standard error converts into one, so `?` works in a hand-written tool. That conversion
/// rules out its being a [`std::error::Error`] itself.
#[derive(Debug)]
pub struct Error {
    pub(crate) message: String,
    pub(crate) status: Option<u16>,
    /// The API's reply, already filtered, as JSON.
    pub(crate) body: Option<String>,
    /// The message says which writes have taken effect.
    pub(crate) names_writes: bool,
}

impl Error {
    /// An error with this message for the model.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            status: None,
            body: None,
            names_writes: false,
        }
    }

    /// The HTTP status, if the failure is a reply of the API.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    pub(crate) fn argument(name: &str, problem: impl fmt::Display) -> Self {
        Self::new(format!("Argument `{name}` {problem}."))
    }

    pub(crate) fn with_status(self, status: u16) -> Self {
        Self {
            status: Some(status),
            ..self
        }
    }

    /// A call that fails after a write must not pass for one that did nothing.
    pub(crate) fn after_writes(self, routes: &[String]) -> Self {
        if routes.is_empty() || self.names_writes {
            return self;
        }
        let routes: IndexSet<&str> = routes.iter().map(String::as_str).collect();
        let routes = Vec::from_iter(routes).join(", ");
        self.reworded(|cause| {
            format!("{cause} This has taken effect, and is not to be repeated: {routes}.")
        })
    }

    pub(crate) fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self {
        Self {
            message: reword(&self.message),
            ..self
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(error.to_string())
    }
}
