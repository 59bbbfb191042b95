//! Why a file could not be read, and how to say so.

use super::Options;

#[derive(Clone, Copy, Debug)]
pub(super) enum Limit {
    Size,
    Values,
    Depth,
}

#[derive(Debug)]
pub(super) enum Cause {
    Unreadable(String),
    Unfetchable(String),
    Encoding,
    Html,
    Syntax {
        language: &'static str,
        detail: String,
    },
    /// Where YAML needs a plain space.
    NoBreakSpace,
    JsonComment,
    Limit(Limit),
}

#[derive(Debug)]
pub(super) struct Fault {
    pub cause: Cause,
    /// The byte of the text at which reading stopped.
    pub offset: Option<usize>,
}

impl From<Cause> for Fault {
    fn from(cause: Cause) -> Self {
        Self {
            cause,
            offset: None,
        }
    }
}

impl From<Limit> for Fault {
    fn from(limit: Limit) -> Self {
        Cause::Limit(limit).into()
    }
}

impl Fault {
    pub fn message(&self, file: &str, options: &Options) -> String {
        match &self.cause {
            Cause::Unreadable(why) => format!("cannot read {file}: {why}"),
            Cause::Unfetchable(why) => format!("cannot fetch {file}: {why}"),
            Cause::Encoding => format!("{file} is not text in UTF-8 or UTF-16"),
            Cause::Html => format!("{file} is an HTML page, not JSON or YAML"),
            Cause::Syntax { language, detail } => format!("invalid {language}: {detail}"),
            Cause::NoBreakSpace => {
                "invalid YAML: this is a no-break space (U+00A0), not a space".to_owned()
            }
            Cause::JsonComment => "invalid JSON: JSON has no comments".to_owned(),
            Cause::Limit(Limit::Size) => format!(
                "{file}, with its references and aliases expanded, is larger than the limit of {}",
                size(options.max_bytes)
            ),
            Cause::Limit(Limit::Values) => {
                format!(
                    "{file} holds more values than the size limit of {} allows",
                    size(options.max_bytes)
                )
            }
            Cause::Limit(Limit::Depth) => {
                format!(
                    "{file} is nested deeper than the limit of {} levels",
                    options.depth()
                )
            }
        }
    }

    pub fn help(&self) -> &'static str {
        match self.cause {
            Cause::Unreadable(_) => "check the path, and that the file may be read",
            Cause::Unfetchable(_) => "check the URL, or download the file and give its path",
            Cause::Encoding => "save the file as UTF-8, and unpack it first if it is compressed",
            Cause::Html => {
                "give the raw document; a documentation page usually links to it as openapi.json"
            }
            Cause::Syntax { .. } => "mend the syntax here or just before",
            Cause::NoBreakSpace => {
                "replace each with a plain space; text copied from a web page often has them"
            }
            Cause::JsonComment => "remove the comments",
            Cause::Limit(Limit::Size | Limit::Values) => {
                "if you trust the file, raise --max-spec-size"
            }
            Cause::Limit(Limit::Depth) => "if you trust the file, raise --max-spec-depth",
        }
    }
}

pub(crate) fn size(bytes: u64) -> String {
    openapi2mcp_contract::size::show_size(usize::try_from(bytes).unwrap_or(usize::MAX))
}
