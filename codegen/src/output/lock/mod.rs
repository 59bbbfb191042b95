//! `contracts.lock`: what the model can do and see, as sorted sections of one fact to a line.
//!
//! [`Lock::of`] records contracts, and [`Lock::changes_since`] sorts the differences between two
//! records by what a reviewer must do about them.

mod changes;
mod judge;
mod provenance;
mod record;
mod replies;
mod schema;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::{fs, io};

pub use self::changes::Changes;
pub use self::provenance::Provenance;
use crate::Error;
use crate::compiled::Compiled;

pub(crate) const FILE: &str = "contracts.lock";
const VERSION: &str = "1";
const PREFACE: &str = "# What the model can do and see through this server. Commit this file, and review its changes.";

pub(crate) struct Lock {
    pub provenance: Provenance,
    sections: Sections,
}

/// By title, such as `tool get_order`.
type Sections = BTreeMap<String, Facts>;

/// Keys and values as the file spells them. A key's first word says what kind of fact it is.
#[derive(Default, PartialEq)]
struct Facts(BTreeMap<String, String>);

impl Facts {
    fn set(&mut self, key: impl AsRef<str>, value: impl AsRef<str>) {
        let mut key = escape(key.as_ref()).replace('=', "\\u003d");
        // No fact may hide another, however the spec names things.
        while self.0.contains_key(&key) {
            key.push('\'');
        }
        self.0.insert(key, escape(value.as_ref()));
    }

    fn some(&mut self, key: impl AsRef<str>, value: Option<impl AsRef<str>>) {
        if let Some(value) = value {
            self.set(key, value);
        }
    }

    fn flag(&mut self, key: impl AsRef<str>, is_set: bool) {
        self.some(key, is_set.then_some(""));
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }
}

impl Lock {
    pub fn of(compiled: &Compiled, provenance: Provenance) -> Self {
        let sections = record::sections(compiled)
            .into_iter()
            .chain(replies::sections(compiled));
        Self {
            provenance,
            sections: sections
                .map(|(title, facts)| (escape(&title), facts))
                .collect(),
        }
    }

    /// The lock of the crate in `folder`, if it has one.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let path = folder.join(FILE);
        match fs::read_to_string(&path) {
            Ok(text) => Self::parse(&text).map(Some).map_err(|(line, message)| {
                let help = "restore it from version control, or replace it with `openapi2mcp generate --force`";
                Error::at(format!("{}:{line}:1", path.display()), message, help)
            }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::io("read", &path, &error)),
        }
    }

    pub fn changes_since(&self, old: &Self) -> Changes {
        Changes::between(&old.sections, &self.sections)
    }

    pub fn text(&self) -> String {
        let source = self.provenance.facts();
        let mut sections: Vec<_> = self
            .sections
            .iter()
            .map(|(title, facts)| (&**title, facts))
            .collect();
        let order = ["server", "tool", "resource", "prompt", "schema", "reply"];
        sections.sort_by_key(|(title, _)| order.iter().position(|kind| *kind == first_word(title)));
        let mut text = format!("{PREFACE}\nversion = {VERSION}\n");
        for (title, facts) in [("source", &source)].into_iter().chain(sections) {
            let _ = writeln!(text, "\n[{title}]");
            for (key, value) in &facts.0 {
                let _ = writeln!(
                    text,
                    "{key}{}{value}",
                    if value.is_empty() { "" } else { " = " }
                );
            }
        }
        text
    }

    /// Fails with a line number and the cause.
    fn parse(text: &str) -> Result<Self, (usize, String)> {
        let mut lines = (1..)
            .zip(text.lines())
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let (number, first) = lines.next().unwrap_or((1, ""));
        match first.strip_prefix("version = ") {
            Some(VERSION) => {}
            Some(other) => {
                return Err((
                    number,
                    format!("the lock has version {other}, which needs a newer openapi2mcp"),
                ));
            }
            None => {
                return Err((
                    number,
                    "the lock does not start with its version".to_owned(),
                ));
            }
        }
        let mut sections = Sections::new();
        let mut current = None;
        for (number, line) in lines {
            if let Some(title) = line
                .strip_prefix('[')
                .and_then(|line| line.strip_suffix(']'))
            {
                current = Some(sections.entry(title.to_owned()).or_default());
            } else if let Some(facts) = current
                .as_mut()
                .filter(|_| line.starts_with(char::is_lowercase))
            {
                let (key, value) = line.split_once(" = ").unwrap_or((line, ""));
                facts.0.insert(key.to_owned(), value.to_owned());
            } else {
                return Err((
                    number,
                    "this line of the lock is neither a section nor a fact".to_owned(),
                ));
            }
        }
        let provenance = sections
            .remove("source")
            .as_ref()
            .and_then(Provenance::from_facts);
        let provenance = provenance.ok_or((
            number,
            "the lock has no readable [source] section".to_owned(),
        ))?;
        Ok(Self {
            provenance,
            sections,
        })
    }
}

/// Keeps text on one line, with nothing that a reviewer cannot see.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            ' '..='~' => escaped.push(character),
            '\n' => escaped.push_str("\\n"),
            _ if character.escape_debug().len() == 1 => escaped.push(character),
            // This is JSON's form, so that a value that is JSON stays JSON.
            _ => character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| {
                let _ = write!(escaped, "\\u{unit:04x}");
            }),
        }
    }
    if escaped.ends_with(' ') {
        escaped.replace_range(escaped.len() - 1.., "\\u0020");
    }
    escaped
}

fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or_default()
}
