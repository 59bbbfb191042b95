//! The differences between two locks, sorted for a reviewer.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use openapi2mcp_contract::naming::clip;
use serde::Serialize;

use super::judge::{self, BREAKS, Effect, WIDENS};
use super::{Facts, Sections, first_word};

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

    pub(super) fn between(old: &Sections, new: &Sections) -> Self {
        let mut changes = Self::default();
        // Tools come first, since a new one explains the new objects that follow.
        let mut titles: Vec<_> = old
            .keys()
            .chain(new.keys())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        titles.sort_by_key(|title| matches!(first_word(title), "schema" | "reply"));
        for title in titles {
            match (first_word(title), old.get(title), new.get(title)) {
                (_, Some(old), Some(new)) => changes.compare(title, old, new),
                // A shared part comes and goes with a fact that names it, which is reported.
                ("schema", ..) | ("reply", _, None) => {}
                (_, _, Some(new)) => changes.push(WIDENS, title, introduce(new)),
                (_, _, None) => changes.push(BREAKS, title, "removed".to_owned()),
            }
        }
        changes
    }

    fn compare(&mut self, title: &str, old: &Facts, new: &Facts) {
        for key in old.0.keys().chain(new.0.keys()).collect::<BTreeSet<_>>() {
            let (was, is) = (old.get(key), new.get(key));
            let change = match (was, is) {
                _ if was == is => continue,
                (Some(was), Some(is)) => {
                    let (was, is) = from_difference(was, is);
                    format!("{key} was `{was}`, is now `{is}`")
                }
                (None, Some("")) => format!("added {key}"),
                (None, Some(is)) => format!("added {key} = {}", shorten(is)),
                (_, None) => format!("removed {key}"),
            };
            let is_new_argument = |path| {
                old.get(&format!("argument {path}")).is_none()
                    || new.get(&format!("argument {path}")).is_none()
            };
            if !key.strip_prefix("about ").is_some_and(is_new_argument) {
                self.push(judge::fact(first_word(key), was, is), title, change);
            }
        }
    }

    fn push(&mut self, effect: Effect, subject: &str, change: String) {
        let change = Change {
            subject: subject.to_owned(),
            change,
        };
        let lists = [
            (effect.widens, &mut self.widened),
            (effect.breaks, &mut self.breaking),
            (!effect.widens && !effect.breaks, &mut self.wording),
        ];
        for (_, list) in lists.into_iter().filter(|(applies, _)| *applies) {
            list.push(change.clone());
        }
    }
}

/// A new section in one line: its requests, or the fields that it shows.
fn introduce(facts: &Facts) -> String {
    let parts = facts
        .0
        .iter()
        .filter_map(|(key, value)| match first_word(key) {
            "request" => Some(&**value),
            "field" if !value.starts_with("withheld") => key.strip_prefix("field "),
            _ => None,
        });
    match parts.collect::<Vec<_>>().join(", ") {
        parts if parts.is_empty() => "new".to_owned(),
        parts => format!("new, with {}", shorten(&parts)),
    }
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
