//! Mistakes in the input: where each is, its cause and the next step.
//!
//! Passes push into one [`Diagnostics`] and carry on. The loader, which holds the files' text,
//! turns what they found into [`Diagnostic`]s with lines and columns.

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

/// How many characters of a long line are shown on each side of the caret.
const EXCERPT_REACH: usize = 60;
/// Up to this column, a line is shown from its start.
const WHOLE_START: usize = 120;

/// A node of an input file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    pub file: Arc<str>,
    pub pointer: String,
}

impl Origin {
    /// The file as a whole.
    pub fn root(file: impl Into<Arc<str>>) -> Self {
        Self {
            file: file.into(),
            pointer: String::new(),
        }
    }

    /// The member or item `key` of this node.
    pub fn child(&self, key: impl Display) -> Self {
        let key = key.to_string().replace('~', "~0").replace('/', "~1");
        Self {
            file: self.file.clone(),
            pointer: format!("{}/{key}", self.pointer),
        }
    }
}

/// Collects the mistakes of one run.
#[derive(Debug, Default)]
pub(crate) struct Diagnostics {
    pub findings: Vec<Finding>,
}

/// A diagnostic whose line is not known yet.
#[derive(Debug)]
pub(crate) struct Finding {
    pub diagnostic: Diagnostic,
    /// The byte of the text that is at fault, where there is no node to point at.
    pub offset: Option<usize>,
    /// Empty if it is about the input as a whole.
    pub concerns: Vec<Concern>,
}

/// A part of the spec that a warning is about.
#[derive(Debug)]
pub(crate) enum Concern {
    /// By its position.
    Operation(usize),
    /// A shared schema, by its name.
    Schema(String),
}

impl Diagnostics {
    pub fn error(&mut self, origin: &Origin, message: impl Into<String>, help: impl Into<String>) {
        self.push(Severity::Error, origin, None, message.into(), help.into());
    }

    pub fn warning(
        &mut self,
        origin: &Origin,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.push(Severity::Warning, origin, None, message.into(), help.into());
    }

    /// An error in text that could not be parsed.
    pub fn error_at(
        &mut self,
        file: &Origin,
        offset: Option<usize>,
        message: String,
        help: String,
    ) {
        self.push(Severity::Error, file, offset, message, help);
    }

    /// Says what the latest warning is about.
    pub fn limit_last_to(&mut self, concerns: Vec<Concern>) {
        if let Some(last) = self.findings.last_mut() {
            last.concerns = concerns;
        }
    }

    pub fn has_errors(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.diagnostic.is_error())
    }

    fn push(
        &mut self,
        severity: Severity,
        origin: &Origin,
        offset: Option<usize>,
        message: String,
        help: String,
    ) {
        let diagnostic = Diagnostic {
            file: origin.file.to_string(),
            position: None,
            pointer: origin.pointer.clone(),
            severity,
            message,
            help,
            is_aside: false,
        };
        self.findings.push(Finding {
            diagnostic,
            offset,
            concerns: Vec::new(),
        });
    }
}

/// An error or a warning about a spec or a curation file.
///
/// It displays as the Rust compiler's diagnostics do, sorts by file and position, and serializes as
/// `{file, line, column, pointer, severity, message, help}`, less what is not known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Diagnostic {
    file: String,
    #[serde(flatten)]
    position: Option<Position>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pointer: String,
    severity: Severity,
    message: String,
    help: String,
    #[serde(skip)]
    is_aside: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Error,
    Warning,
}

impl Diagnostic {
    /// Whether this stops the run. A warning does not.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub fn help(&self) -> &str {
        &self.help
    }

    /// `file:line:column`, or `file#/json/pointer` where there is no line.
    pub fn location(&self) -> String {
        match &self.position {
            Some(Position { line, column, .. }) => format!("{}:{line}:{column}", self.file),
            None if self.pointer.is_empty() => self.file.clone(),
            None => format!("{}#{}", self.file, self.pointer),
        }
    }

    /// The file that it is about; empty if there is none.
    pub fn file(&self) -> &str {
        &self.file
    }

    #[doc(hidden)]
    pub fn position(&self) -> Option<&Position> {
        self.position.as_ref()
    }

    /// An error about a file as a whole.
    pub(crate) fn in_file(file: String, message: String, help: String) -> Self {
        Self {
            file,
            position: None,
            pointer: String::new(),
            severity: Severity::Error,
            message,
            help,
            is_aside: false,
        }
    }

    /// Whether it is only about operations that the server does not expose.
    #[doc(hidden)]
    pub fn is_aside(&self) -> bool {
        self.is_aside
    }

    pub(crate) fn is_inside(&self, node: &Origin) -> bool {
        let rest = self.pointer.strip_prefix(&node.pointer);
        *self.file == *node.file && rest.is_some_and(|rest| rest.starts_with('/'))
    }

    pub(crate) fn set_aside(&mut self) {
        self.is_aside = true;
    }

    pub(crate) fn pointer(&self) -> &str {
        &self.pointer
    }

    pub(crate) fn place(&mut self, position: Position) {
        self.position = Some(position);
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_error() { "error" } else { "warning" };
        write!(f, "{severity}: {}", one_line(&self.message))?;
        let gutter = match &self.position {
            Some(position) => " ".repeat(position.line.to_string().len()),
            None => " ".to_owned(),
        };
        if !self.file.is_empty() {
            write!(f, "\n{gutter}--> {}", one_line(&self.location()))?;
        }
        if let Some(Position {
            line,
            excerpt,
            caret,
            ..
        }) = &self.position
        {
            let indent = " ".repeat(*caret);
            write!(f, "\n{gutter} |\n{line} | {excerpt}\n{gutter} | {indent}^")?;
        }
        if !self.help.is_empty() {
            write!(f, "\nhelp: {}", one_line(&self.help))?;
        }
        Ok(())
    }
}

/// A place in a file, with the text around it. Lines and columns count from one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    /// The line, or the part of a long one that is near the place. It is safe to print.
    #[serde(skip)]
    pub excerpt: String,
    /// How many characters of the excerpt come before the place.
    #[serde(skip)]
    caret: usize,
}

impl Position {
    /// `before` and `after` are the file's text on each side of the place.
    pub(crate) fn new(line: usize, column: usize, before: &str, after: &str) -> Self {
        let reach = if column <= WHOLE_START {
            WHOLE_START
        } else {
            EXCERPT_REACH
        };
        let left = clip(before.chars().rev(), reach);
        let right = clip(after.chars(), EXCERPT_REACH);
        let excerpt: String = left.iter().rev().chain(&right).collect();
        Self {
            line,
            column,
            excerpt: one_line(&excerpt),
            caret: left.len(),
        }
    }

    /// Whether the excerpt lacks the start of its line.
    pub fn is_clipped_at_start(&self) -> bool {
        self.caret + 1 != self.column
    }

    /// The bytes of the excerpt's character at the place. There are none at the end of a line.
    pub fn caret_bytes(&self) -> Range<usize> {
        match self.excerpt.char_indices().nth(self.caret) {
            Some((start, character)) => start..start + character.len_utf8(),
            None => self.excerpt.len()..self.excerpt.len(),
        }
    }
}

/// The characters up to the end of the line, cut short because a minified file is one line.
fn clip(characters: impl Iterator<Item = char>, reach: usize) -> Vec<char> {
    let line = characters.take_while(|character| !matches!(character, '\n' | '\r'));
    let mut kept: Vec<char> = line.take(reach + 1).collect();
    if kept.len() > reach {
        kept.truncate(reach);
        kept.extend(['.'; 3]);
    }
    kept
}

/// A spec's text on one line, unable to steer a terminal, reorder what is shown, end a comment or
/// start a line that Cargo would obey.
pub fn one_line(text: &str) -> String {
    text.replace(is_unprintable, " ")
}

pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warning(origin: &Origin) -> Diagnostic {
        let mut diagnostics = Diagnostics::default();
        diagnostics.warning(origin, "too \x1b[1msmall", "raise it");
        assert!(!diagnostics.has_errors());
        diagnostics.findings.remove(0).diagnostic
    }

    #[test]
    fn shows_the_line_with_a_caret() {
        let mut diagnostic = warning(&Origin::root("a.yaml"));
        diagnostic.place(Position::new(12, 7, "a: 1\nsize: ", "0\r\nb: 2"));
        assert_eq!(
            diagnostic.to_string(),
            "warning: too  [1msmall\n  --> a.yaml:12:7\n   |\n12 | size: 0\n   |       ^\nhelp: raise it"
        );
    }

    #[test]
    fn clips_a_minified_line() {
        let long = "é".repeat(10_000);
        let position = Position::new(1, 10_001, &long, &long);
        assert_eq!(position.excerpt.chars().count(), 2 * (EXCERPT_REACH + 3));
        assert_eq!(position.caret, EXCERPT_REACH + 3);
    }

    #[test]
    fn falls_back_to_the_pointer() {
        let origin = Origin::root("a.json").child("/a~b").child(0);
        assert_eq!(warning(&origin).location(), "a.json#/~1a~0b/0");
    }
}
