//! Filters JSON in place. A field is judged once for each path, however many items repeat it.

use foldhash::HashMap;
use serde_json::{Map, Value};

use super::{Action, Pass, masked};
use crate::value::plain;
use openapi2mcp_contract::Shape;
use openapi2mcp_contract::naming::MARK;
use openapi2mcp_contract::sensitive::{self, Kind};

/// What has been learnt about the objects at one path.
#[derive(Default)]
struct Level<'a> {
    holders: Vec<&'a Shape>,
    /// The `kind` that the verdicts in `fields` were made for.
    subject: Option<String>,
    /// The `kind` of a list, for items that state none.
    listed_as: Option<String>,
    fields: HashMap<String, Slot<'a>>,
    /// The last verdict for each name of a name/value pair.
    pairs: HashMap<String, (Kind, Action)>,
}

#[derive(Default)]
struct Slot<'a> {
    verdict: Option<(Kind, Action)>,
    is_pair_value: bool,
    is_reported: bool,
    within: Option<Box<Level<'a>>>,
}

/// The keys above a value, innermost first.
struct Above<'k>(&'k str, Option<&'k Above<'k>>);

fn keys<'k>(above: Option<&'k Above<'k>>) -> Vec<&'k str> {
    let mut keys: Vec<_> = std::iter::successors(above, |above| above.1)
        .map(|above| above.0)
        .collect();
    keys.reverse();
    keys
}

impl<'a> Pass<'a> {
    pub(super) fn json(&mut self, value: &mut Value, holders: Vec<&'a Shape>) {
        self.walk(
            value,
            &mut Level {
                holders,
                ..Level::default()
            },
            None,
            !self.is_by_rule_alone,
        );
        // A value may be withheld only after the text that quotes it was passed.
        if !self.known.is_empty() {
            self.sweep(value, false);
        }
    }

    fn walk(
        &mut self,
        value: &mut Value,
        level: &mut Level<'a>,
        above: Option<&Above<'_>>,
        by_look: bool,
    ) {
        match value {
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.walk(item, level, above, by_look)),
            Value::Object(members) => self.object(members, level, above),
            Value::String(text) => {
                if by_look && text.starts_with(['{', '[']) {
                    self.embedded(text, above);
                }
                let is_marker = above.is_some_and(|above| sensitive::is_page_token(above.0, text));
                self.search(text, by_look && !is_marker);
            }
            Value::Number(number) if self.own.is_exactly(number.as_str()) => *value = MARK.into(),
            _ => {}
        }
    }

    fn object(
        &mut self,
        members: &mut Map<String, Value>,
        level: &mut Level<'a>,
        above: Option<&Above<'_>>,
    ) {
        /// Past this, the keys are data and not worth remembering.
        const MAX_SLOTS: usize = 4096;
        let mut has_secret_key = false;
        let mut labels = None;
        if level.fields.len() > MAX_SLOTS || level.pairs.len() > MAX_SLOTS {
            level.fields.clear();
            level.pairs.clear();
        }
        let stated = members
            .iter()
            .find_map(|(key, value)| sensitive::stated_kind(key, value.as_str()?));
        let subject = stated.or(level.listed_as.as_deref());
        if subject != level.subject.as_deref() {
            level.subject = subject.map(str::to_owned);
            level.fields.clear();
        }
        if members.keys().any(|key| sensitive::is_pair_value(key)) {
            let label = |(key, value): (&String, &Value)| match value {
                _ if sensitive::marks_a_secret(key, value) => Some("secret".to_owned()),
                Value::String(label) if sensitive::is_pair_name(key) => Some(label.clone()),
                _ => None,
            };
            labels = Some(members.iter().filter_map(label).collect::<Vec<_>>());
        }
        members.retain(|key, value| {
            let slot = match level.fields.get_mut(key) {
                Some(slot) => slot,
                None => {
                    has_secret_key |= self.key_is_secret(key);
                    let slot = Slot {
                        is_pair_value: sensitive::is_pair_value(key),
                        ..Slot::default()
                    };
                    level.fields.entry(key.clone()).or_insert(slot)
                }
            };
            let kind = kind_of(value);
            let remembered = slot.verdict.filter(|(judged, _)| *judged == kind);
            let subject = level.subject.as_deref();
            let judge = |name: &str, holders: &[&Shape]| {
                (
                    kind,
                    self.decide_within(subject, name, kind, &keys(above), holders),
                )
            };
            let mut action = slot
                .verdict
                .insert(remembered.unwrap_or_else(|| judge(key, &level.holders)))
                .1;
            for label in labels.iter().flatten().filter(|_| slot.is_pair_value) {
                let remembered = level
                    .pairs
                    .get(label)
                    .copied()
                    .filter(|(judged, _)| *judged == kind);
                let verdict = remembered.unwrap_or_else(|| {
                    *level
                        .pairs
                        .entry(label.clone())
                        .insert_entry(judge(label, &[]))
                        .get()
                });
                action = if verdict.1 == Action::Allow && action != Action::Keep {
                    action
                } else {
                    action.max(verdict.1)
                };
            }
            if action == Action::Keep
                && value
                    .as_str()
                    .is_some_and(|text| sensitive::is_card_field(key, text))
            {
                action = Action::Withhold;
            }
            match action {
                Action::Withhold => {
                    // Under `errors`, a field holds a complaint that others may share.
                    if !above.is_some_and(|above| above.0 == "errors" && is_sentence(value)) {
                        self.remember(value);
                    }
                    if !std::mem::replace(&mut slot.is_reported, true) {
                        self.report(&keys(above), key);
                    }
                }
                Action::Mask => self.mask(value),
                Action::Keep | Action::Allow if value.is_array() || value.is_object() => {
                    let holders = || self.policy.shapes_within(&level.holders, key);
                    let within = slot.within.get_or_insert_with(|| {
                        Box::new(Level {
                            holders: holders(),
                            listed_as: level.subject.clone().filter(|_| key == "items"),
                            ..Level::default()
                        })
                    });
                    self.walk(
                        value,
                        within,
                        Some(&Above(key, above)),
                        action == Action::Keep,
                    );
                }
                Action::Keep | Action::Allow => self.walk(
                    value,
                    &mut Level::default(),
                    Some(&Above(key, above)),
                    action == Action::Keep,
                ),
            }
            action != Action::Withhold
        });
        if has_secret_key {
            // Forgotten, so that the next object with this key is cleaned too.
            level.fields.clear();
            self.rekey(members, |pass, key| pass.search(key, true));
        }
    }

    fn key_is_secret(&mut self, key: &str) -> bool {
        sensitive::secrets_in(key, &mut self.found);
        self.own.find(key, &mut self.found);
        self.found.drain(..).next().is_some()
    }

    fn rekey(&mut self, members: &mut Map<String, Value>, clean: impl Fn(&mut Self, &mut String)) {
        for (mut key, value) in std::mem::take(members) {
            clean(self, &mut key);
            while members.contains_key(&key) {
                key += &format!("_{}", members.len());
            }
            members.insert(key, value);
        }
    }

    /// JSON inside a string has fields too. Its text changes only if one is withheld.
    fn embedded(&mut self, text: &mut String, above: Option<&Above<'_>>) {
        if let Ok(mut inner) = serde_json::from_str::<Value>(text) {
            let before = inner.clone();
            self.walk(&mut inner, &mut Level::default(), above, true);
            if inner != before {
                *text = inner.to_string();
            }
        }
    }

    fn mask(&mut self, value: &mut Value) {
        // A task's `output` may pass on what is masked already.
        if value.as_str().is_some_and(|text| masked(text) == text) {
            return;
        }
        self.remember(value);
        match value {
            Value::Null => {}
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask(item)),
            Value::Object(_) => *value = MARK.into(),
            scalar => {
                let mut text = plain(scalar).into_owned();
                self.search(&mut text, false);
                *scalar = if text.ends_with(MARK) {
                    MARK.into()
                } else {
                    masked(&text).into()
                };
            }
        }
    }

    fn remember(&mut self, value: &Value) {
        match value {
            // A sample password of "password" would take that word out of every name.
            Value::String(text) if text.eq_ignore_ascii_case("password") => {}
            Value::String(text) => self.known.add(text),
            Value::Number(number) => self.known.add(number.as_str()),
            Value::Array(items) => items.iter().for_each(|item| self.remember(item)),
            Value::Object(members) => members.values().for_each(|member| self.remember(member)),
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// Replaces the values that this call has withheld and, if asked, the server's credentials.
    pub(super) fn sweep(&mut self, value: &mut Value, credentials_too: bool) {
        match value {
            Value::String(text) => {
                if credentials_too {
                    self.search(text, false);
                }
                self.replace_known(text);
            }
            Value::Number(number) if self.known.is_exactly(number.as_str()) => *value = MARK.into(),
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.sweep(item, credentials_too)),
            Value::Object(members) => {
                members
                    .values_mut()
                    .for_each(|member| self.sweep(member, credentials_too));
                members
                    .keys()
                    .for_each(|key| self.known.find(key, &mut self.found));
                if self.found.drain(..).next().is_some() {
                    self.rekey(members, Self::replace_known);
                }
            }
            _ => {}
        }
    }
}

/// A list has the kind of its items, and text wins among mixed ones.
fn kind_of(value: &Value) -> Kind {
    match value {
        Value::Null => Kind::Unknown,
        Value::Bool(_) => Kind::Boolean,
        Value::Number(_) => Kind::Number,
        Value::String(_) => Kind::Text,
        Value::Object(members) if !members.is_empty() && members.values().all(is_scalar) => {
            Kind::Map
        }
        Value::Object(_) => Kind::Object,
        Value::Array(items) => {
            let telling = items
                .iter()
                .find(|item| item.is_string())
                .or_else(|| items.iter().find(|item| !item.is_null()));
            match telling {
                Some(Value::Object(_)) => Kind::Object,
                telling => telling.map_or(Kind::Unknown, kind_of),
            }
        }
    }
}

fn is_scalar(value: &Value) -> bool {
    !value.is_array() && !value.is_object()
}

fn is_sentence(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(is_sentence),
        other => other.as_str().is_some_and(|text| text.contains(' ')),
    }
}
