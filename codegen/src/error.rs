//! Why a run could not finish.

use std::fmt::{self, Debug, Display};
use std::io;
use std::path::Path;

use crate::diagnostic::Diagnostic;

/// Every mistake that one run found.
pub struct Error(pub(crate) Vec<Diagnostic>);

impl Error {
    /// The errors, and the warnings that were found beside them.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    #[doc(hidden)]
    pub fn at(path: impl AsRef<Path>, message: impl Into<String>, help: impl Into<String>) -> Self {
        let file = path.as_ref().display().to_string();
        Self(vec![Diagnostic::in_file(file, message.into(), help.into())])
    }

    #[doc(hidden)]
    pub fn io(verb: &str, path: &Path, error: &io::Error) -> Self {
        let message = format!("cannot {verb} {}: {error}", path.display());
        Self::at(
            path,
            message,
            "check the path, its permissions and the free space",
        )
    }

    /// Fails with all of `errors`, if there are any.
    pub(crate) fn gather(errors: impl IntoIterator<Item = Self>) -> Result<(), Self> {
        let all: Vec<_> = errors.into_iter().flat_map(|error| error.0).collect();
        if all.is_empty() {
            Ok(())
        } else {
            Err(Self(all))
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|diagnostic| writeln!(f, "{diagnostic}"))
    }
}

/// The same as `Display`, since this is what `unwrap` and `main` show.
impl Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
