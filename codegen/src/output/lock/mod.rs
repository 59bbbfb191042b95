//! `contracts.lock`: what the model can do and see, as sorted sections of one fact to a line.
//!
//! [`Lock::of`] records contracts, and [`Lock::changes_since`] sorts the differences between two
//! records by what a reviewer must do about them. `record` writes the facts, `judge` reads them back
//! as typed values, and `undeclared` finds the hidden fields that nothing hides any longer.

mod changes;
mod judge;
mod provenance;
mod record;
mod respelled;
mod undeclared;
mod vocabulary;

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::path::Path;
use std::{fs, io};

pub use self::changes::Changes;
pub use self::provenance::Provenance;
use self::vocabulary::{Key, Section, Title, escape};
use crate::Error;
use crate::compiled::Compiled;

pub(crate) const FILE: &str = "contracts.lock";
const VERSION: &str = "1";
const PREFACE: &str = "# What the model can do and see through this server. Commit this file, and review its changes.";

pub(crate) struct Lock {
    pub provenance: Provenance,
    revision: Revision,
    sections: Sections,
}

/// How much a lock records. Contracts are compared with a lock only on what its revision knows.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Revision(u32);

impl Revision {
    /// That of a lock which names none.
    const FIRST: Self = Self(1);
    const CURRENT: Self = Self(2);
    /// It stands under `[source]`, where a generator that does not know it passes over it.
    const KEY: &str = "revision";
}

type Sections = BTreeMap<Title, Facts>;

/// The values are as the file spells them.
#[derive(Default, PartialEq)]
struct Facts(BTreeMap<Key, String>);

impl Facts {
    fn set(&mut self, key: impl Into<Key>, value: impl Display) {
        let mut key = key.into();
        key.escape_equals();
        // No fact may hide another, however the spec names things.
        while self.0.contains_key(&key) {
            key.add_prime();
        }
        self.0.insert(key, escape(&value.to_string()));
    }

    fn some(&mut self, key: impl Into<Key>, value: Option<impl Display>) {
        if let Some(value) = value {
            self.set(key, value);
        }
    }

    fn flag(&mut self, key: impl Into<Key>, is_set: bool) {
        if is_set {
            self.set(key, "");
        }
    }

    fn get(&self, key: &Key) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }
}

/// Why a lock cannot be read.
struct Malformed {
    line: usize,
    message: String,
}

impl Malformed {
    fn at(line: usize, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { line, message }
    }
}

fn sections(compiled: &Compiled, revision: Revision) -> Sections {
    let mut sections = Sections::new();
    for api in compiled.each_api() {
        let replies = record::replies::sections(api, revision);
        for (title, mut facts) in record::sections(api).into_iter().chain(replies) {
            if revision == Revision::FIRST {
                judge::upgrade::forget_later_facts(&mut facts);
            }
            sections.insert(title.within(api.contracts.label.as_deref()), facts);
        }
    }
    sections
}

impl Lock {
    pub fn of(compiled: &Compiled, provenance: Provenance) -> Self {
        Self {
            provenance,
            revision: Revision::CURRENT,
            sections: sections(compiled, Revision::CURRENT),
        }
    }

    /// The lock of the crate in `folder`, if it has one.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let path = folder.join(FILE);
        match fs::read_to_string(&path) {
            Ok(text) => Self::parse(&text).map(Some).map_err(|Malformed { line, message }| {
                let help = "use the openapi2mcp that wrote it, restore it from version control, or replace it with `openapi2mcp generate --force`";
                Error::at(format!("{}:{line}:1", path.display()), message, help)
            }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::io("read", &path, &error)),
        }
    }

    /// `compiled` is what this lock was made of.
    pub fn changes_since(&self, old: &Self, compiled: &Compiled) -> Changes {
        if old.revision >= self.revision {
            return Changes::between(old, &self.sections, compiled);
        }
        let comparable = sections(compiled, old.revision);
        let mut changes = Changes::between(old, &comparable, compiled);
        if comparable != self.sections {
            changes.note_revision();
        }
        changes
    }

    pub fn text(&self) -> String {
        let mut source = self.provenance.facts();
        source.set(Key::parse(Revision::KEY), self.revision.0);
        let source = (&Section::Source.into(), &source);
        let mut sections = Vec::from_iter(&self.sections);
        sections.push(source);
        sections.sort_by_key(|(title, _)| title.kind);
        let mut text = format!("{PREFACE}\nversion = {VERSION}\n");
        for (title, facts) in sections {
            let _ = writeln!(text, "\n[{title}]");
            for (key, value) in &facts.0 {
                let equals = if value.is_empty() { "" } else { " = " };
                let _ = writeln!(text, "{key}{equals}{value}");
            }
        }
        text
    }

    fn parse(text: &str) -> Result<Self, Malformed> {
        let mut lines = (1..)
            .zip(text.lines())
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let (start, first) = lines.next().unwrap_or((1, ""));
        let Some(version) = first.strip_prefix("version = ") else {
            return Err(Malformed::at(
                start,
                "the lock does not start with its version",
            ));
        };
        if version != VERSION {
            let message =
                format!("the lock has version {version}, which needs a newer openapi2mcp");
            return Err(Malformed::at(start, message));
        }
        let mut sections = Sections::new();
        let mut current = None;
        for (number, line) in lines {
            if let Some(rest) = line.strip_prefix('[')
                && let Some(title) = rest.strip_suffix(']')
            {
                current = Some(sections.entry(Title::parse(title)).or_default());
            } else if let Some(facts) = &mut current
                && line.starts_with(char::is_lowercase)
            {
                let (key, value) = line.split_once(" = ").unwrap_or((line, ""));
                facts.0.insert(Key::parse(key), value.to_owned());
            } else {
                let message = "this line of the lock is neither a section nor a fact";
                return Err(Malformed::at(number, message));
            }
        }
        let source = sections.remove(&Section::Source.into());
        let Some(provenance) = source.as_ref().and_then(Provenance::from_facts) else {
            return Err(Malformed::at(
                start,
                "the lock has no readable [source] section",
            ));
        };
        let revision = match source
            .as_ref()
            .and_then(|facts| facts.get(&Key::parse(Revision::KEY)))
        {
            None => Revision::FIRST,
            Some(number) => match number.parse() {
                Ok(number @ 1..) => Revision(number),
                _ => {
                    return Err(Malformed::at(
                        start,
                        "the lock has no readable [source] section",
                    ));
                }
            },
        };
        Ok(Self {
            provenance,
            revision,
            sections,
        })
    }
}
