//! The differences between two locks, sorted for a reviewer.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use openapi2mcp_contract::naming::clip;
use serde::Serialize;

use super::judge::{self, BREAKS, Context, Difference, HARMLESS, Impact, WIDENS};
use super::vocabulary::{Fact, FieldValue, Key, Section, Title, Word};
use super::{FILE, Facts, Lock, Sections, respelled, undeclared};
use crate::compiled::Compiled;

const MAX_VALUE: usize = 160;

/// A change that both widens and breaks is in both lists.
#[derive(Default, Serialize)]
pub struct Changes {
    pub widened: Vec<Change>,
    pub breaking: Vec<Change>,
    pub wording: Vec<Change>,
}

#[derive(Clone, Serialize)]
pub struct Change {
    /// A section of the lock, such as `tool get_order`.
    subject: String,
    change: String,
}

impl Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.subject, self.change)
    }
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.widened.is_empty() && self.breaking.is_empty() && self.wording.is_empty()
    }

    pub(super) fn between(lock: &Lock, new: &Sections, compiled: &Compiled) -> Self {
        let old = &lock.sections;
        let mut changes = Self::default();
        let mut titles: BTreeSet<_> = old.keys().chain(new.keys()).collect();
        let renamed = respelled::renamed_tools(old, new);
        for &(title, before) in &renamed {
            titles.remove(title);
            titles.remove(before);
            let is_lost = respelled::is_lost(before, title, &new[title]);
            let impact = if is_lost { BREAKS } else { HARMLESS };
            changes.push(impact, title, format!("was {before}"));
            changes.compare(title, Context::new(lock, &old[before], &new[title]));
        }
        let mut titles = Vec::from_iter(titles);
        // Tools come first, since a new one explains the new objects that follow.
        titles.sort_by_key(|title| matches!(title.kind, Some(Section::Schema | Section::Reply)));
        for title in titles {
            match (title.kind, old.get(title), new.get(title)) {
                (_, Some(old), Some(new)) => changes.compare(title, Context::new(lock, old, new)),
                // A shared part comes and goes with a fact that names it, which is reported.
                (Some(Section::Schema), ..) | (Some(Section::Reply), _, None) => {}
                (_, _, Some(new)) => changes.push(WIDENS, title, introduce(new)),
                (_, _, None) => changes.push(BREAKS, title, "removed".to_owned()),
            }
        }
        for ((title, field), (before, now)) in undeclared::exposed(old, &renamed, compiled) {
            // Its removal from the lock is this same change.
            let removal = describe(&Fact::Field.of(&field), Difference::Removed(""));
            let subject = title.to_string();
            changes
                .wording
                .retain(|other| other.subject != subject || other.change != removal);
            let (before, now) = (before.word(), now.word());
            let change = format!(
                "field {field} was {before} and is no longer declared, so it is {now} if the API sends it"
            );
            changes.push(WIDENS, &title, change);
        }
        changes
    }

    pub(super) fn note_revision(&mut self) {
        self.wording.push(Change {
            subject: FILE.to_owned(),
            change:
                "this generator records more facts, and compares them once they are in the lock"
                    .to_owned(),
        });
    }

    fn compare(&mut self, title: &Title, context: Context<'_>) {
        let Context { old, new, .. } = context;
        for key in old.0.keys().chain(new.0.keys()).collect::<BTreeSet<_>>() {
            let Some(difference) = Difference::between(old.get(key), new.get(key)) else {
                continue;
            };
            // An argument that comes or goes is one change, with its description.
            if key.kind == Some(Fact::About)
                && let Some(path) = key.subject()
            {
                let argument = Fact::Argument.of(path);
                if old.get(&argument).is_none() || new.get(&argument).is_none() {
                    continue;
                }
            }
            let impact = judge::fact(key, difference, context);
            self.push(impact, title, describe(key, difference));
        }
    }

    fn push(&mut self, impact: Impact, subject: &Title, change: String) {
        let change = Change {
            subject: subject.to_string(),
            change,
        };
        if impact.widens {
            self.widened.push(change.clone());
        }
        if impact.breaks {
            self.breaking.push(change);
        } else if !impact.widens {
            self.wording.push(change);
        }
    }
}

fn describe(key: &Key, difference: Difference<&str>) -> String {
    match difference {
        Difference::Added("") => format!("added {key}"),
        Difference::Added(value) => format!("added {key} = {}", shorten(value)),
        Difference::Removed(_) => format!("removed {key}"),
        Difference::Changed(old, new) => {
            let (old, new) = from_difference(old, new);
            format!("{key} was `{old}`, is now `{new}`")
        }
    }
}

/// A new section in one line: its requests, or the fields that it shows.
fn introduce(facts: &Facts) -> String {
    let mut parts = Vec::new();
    for (key, value) in &facts.0 {
        match key.kind {
            Some(Fact::Request) => parts.push(value.as_str()),
            Some(Fact::Field) if !FieldValue::is_withheld(value) => parts.extend(key.subject()),
            _ => {}
        }
    }
    if parts.is_empty() {
        return "new".to_owned();
    }
    format!("new, with {}", shorten(&parts.join(", ")))
}

/// Shortens two values so that the place where they part still shows.
fn from_difference(a: &str, b: &str) -> (String, String) {
    let common = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    if common < MAX_VALUE / 2 {
        return (shorten(a), shorten(b));
    }
    let start = a.floor_char_boundary(common - MAX_VALUE / 4);
    (
        format!("...{}", shorten(&a[start..])),
        format!("...{}", shorten(&b[start..])),
    )
}

fn shorten(text: &str) -> String {
    if text.len() > MAX_VALUE {
        format!("{}...", clip(text, MAX_VALUE))
    } else {
        text.to_owned()
    }
}
