//! What has been learnt about the records at one path, so that a field is judged once however
//! many items repeat it.

use foldhash::HashMap;
use openapi2mcp_contract::sensitive::{self, Kind};
use openapi2mcp_contract::{Field, Shape, Verdict};
use serde_json::Value;

use super::table::may_name_columns;
use super::{Place, Reading, Scrutiny, Walk};
use crate::filter::tree::{Node, Syntax};

/// Past this many at one level, the names are data and not worth remembering.
const MAX_SLOTS: usize = 1024;
/// The same, for all the levels of a reply.
const MAX_SLOTS_IN_ALL: usize = 16 * 1024;

#[derive(Default)]
pub(super) struct Level<'a> {
    pub holders: Vec<&'a Shape>,
    /// The `kind` that the verdicts were made for.
    subject: Option<String>,
    /// The `kind` of a list, for items that state none.
    pub listed_as: Option<String>,
    pub slots: Vec<Slot<'a>>,
    by_name: HashMap<String, usize>,
    /// The verdict on text under each name of a name/value pair.
    labels: HashMap<String, Ruling>,
    /// That of the fields with no name, which have the same path.
    pub items: Option<Box<Self>>,
    /// Kept between records to spare the allocation.
    pub members: Vec<Member>,
}

/// A field, and the slot of its name.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub node: Node,
    pub slot: Option<usize>,
    /// Its name is that of its column.
    pub column: Option<usize>,
}

pub(super) struct Slot<'a> {
    pub name: String,
    /// JSON writes the name as it is.
    is_plain: bool,
    pub is_pair_name: bool,
    pub is_pair_value: bool,
    /// It may say that the value beside it is a secret.
    pub may_mark: bool,
    pub may_name_columns: bool,
    /// The name itself holds no secret.
    pub is_clean: Option<bool>,
    pub is_reported: bool,
    pub within: Option<Box<Level<'a>>>,
    as_text: Option<Ruling>,
    as_other: Option<(Kind, Ruling)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Ruling {
    pub action: Action,
    pub ground: Ground,
}

/// Of two for one field, the later one here wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    Keep,
    Mask,
    Withhold,
    Allow,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ground {
    Rule,
    /// The spec, or the `kind` of the record.
    Context,
    Name,
}

impl Member {
    pub fn unnamed(node: Node) -> Self {
        Self {
            node,
            slot: None,
            column: None,
        }
    }
}

impl Ruling {
    pub const KEEP: Self = Self {
        action: Action::Keep,
        ground: Ground::Name,
    };

    pub fn hides(self) -> bool {
        matches!(self.action, Action::Mask | Action::Withhold)
    }

    /// The kind of value matters only to a verdict that hides, and never to a rule.
    fn is_for_any_kind(self) -> bool {
        !self.hides() || self.ground == Ground::Rule
    }
}

impl<'a> Level<'a> {
    pub fn new(holders: Vec<&'a Shape>) -> Self {
        Self {
            holders,
            ..Self::default()
        }
    }

    #[inline]
    pub fn take_items(&mut self) -> Box<Self> {
        let mut items = self
            .items
            .take()
            .unwrap_or_else(|| Box::new(Self::new(self.holders.clone())));
        if items.listed_as != self.listed_as {
            items.listed_as.clone_from(&self.listed_as);
        }
        items
    }

    /// Whether a name, as it stands between the quotes of JSON, is surely that of a slot.
    #[inline]
    pub fn spells(&self, slot: usize, raw: &[u8]) -> bool {
        self.slots
            .get(slot)
            .is_some_and(|slot| slot.is_plain && slot.name.as_bytes() == raw)
    }

    pub fn subject(&self) -> Option<&str> {
        self.subject.as_deref()
    }

    /// Takes the `kind` that a record states, and forgets the verdicts that were made for another.
    #[inline]
    pub fn set_subject(&mut self, stated: Option<&str>) {
        let subject = stated.or(self.listed_as.as_deref());
        if subject != self.subject.as_deref() {
            self.change_subject(subject.map(str::to_owned));
        }
    }

    fn change_subject(&mut self, subject: Option<String>) {
        self.subject = subject;
        for slot in &mut self.slots {
            (slot.as_text, slot.as_other) = (None, None);
        }
    }

    /// How many slots it and the levels below it have.
    pub fn size(&self) -> usize {
        let below = self.slots.iter().filter_map(|slot| slot.within.as_deref());
        self.slots.len()
            + below
                .chain(self.items.as_deref())
                .map(Self::size)
                .sum::<usize>()
    }
}

impl<'a> Walk<'_, 'a> {
    /// The slot of a name. Items mostly repeat their names in order, so `likely` is tried first.
    #[inline]
    pub(super) fn slot(&mut self, level: &mut Level<'a>, name: &str, likely: usize) -> usize {
        if level
            .slots
            .get(likely)
            .is_some_and(|slot| slot.name == name)
        {
            return likely;
        }
        if let Some(&index) = level.by_name.get(name) {
            return index;
        }
        self.slots += 1;
        level.by_name.insert(name.to_owned(), level.slots.len());
        level.slots.push(Slot {
            name: name.to_owned(),
            is_plain: !name.contains('\\'),
            is_pair_name: sensitive::is_pair_name(name),
            is_pair_value: sensitive::is_pair_value(name),
            may_mark: name.eq_ignore_ascii_case("type")
                || sensitive::marks_a_secret(name, &Value::Bool(true)),
            may_name_columns: may_name_columns(name),
            is_clean: None,
            is_reported: false,
            within: None,
            as_text: None,
            as_other: None,
        });
        level.slots.len() - 1
    }

    pub(super) fn forget_if_full(&mut self, level: &mut Level<'a>) {
        if level.slots.len() > MAX_SLOTS {
            self.forget(level);
        }
        if level.labels.len() > MAX_SLOTS {
            level.labels.clear();
        }
    }

    pub(super) fn forget(&mut self, level: &mut Level<'a>) {
        self.slots -= level.size();
        level.items = None;
        level.slots.clear();
        level.by_name.clear();
    }

    /// Keeps a level for the next item, while there is room.
    #[inline]
    pub(super) fn remember_level(&mut self, slot: &mut Slot<'a>, mut within: Box<Level<'a>>) {
        if self.slots > MAX_SLOTS_IN_ALL {
            self.forget(&mut within);
        } else {
            slot.within = Some(within);
        }
    }

    /// The verdict on a field by its own name.
    #[inline]
    pub(super) fn rule_on(
        &self,
        reading: &Reading<'_>,
        member: &Member,
        slot: usize,
        level: &mut Level<'a>,
        place: Place<'_>,
    ) -> Ruling {
        let as_text = match level.slots[slot].as_text {
            Some(ruling) => ruling,
            None => {
                let ruling = self.judge_slot(reading, slot, Kind::Text, level, place);
                *level.slots[slot].as_text.insert(ruling)
            }
        };
        if as_text.is_for_any_kind() {
            return as_text;
        }
        let kind = kind_of(reading, member);
        let ruling = match level.slots[slot].as_other {
            _ if kind == Kind::Text => return as_text,
            Some((judged, ruling)) if judged == kind => ruling,
            _ => self.judge_slot(reading, slot, kind, level, place),
        };
        level.slots[slot].as_other = Some((kind, ruling));
        ruling
    }

    /// The verdict on the value of a name/value pair.
    pub(super) fn rule_on_pair(
        &self,
        reading: &Reading<'_>,
        member: &Member,
        label: &str,
        level: &mut Level<'a>,
        place: Place<'_>,
    ) -> Ruling {
        // A page writes the declared fields themselves as pairs.
        let holders = if reading.document.is_markup() {
            &level.holders[..]
        } else {
            &[]
        };
        let as_text = match level.labels.get(label) {
            Some(&ruling) => ruling,
            None => {
                let ruling =
                    self.judge(reading.scrutiny, label, Kind::Text, &place.path(), holders);
                level.labels.insert(label.to_owned(), ruling);
                ruling
            }
        };
        if as_text.is_for_any_kind() {
            return as_text;
        }
        self.judge(
            reading.scrutiny,
            label,
            kind_of(reading, member),
            &place.path(),
            holders,
        )
    }

    fn judge_slot(
        &self,
        reading: &Reading<'_>,
        slot: usize,
        kind: Kind,
        level: &Level<'a>,
        place: Place<'_>,
    ) -> Ruling {
        let (mut parents, mut holders) = (place.path(), level.holders.clone());
        let name = &*level.slots[slot].name;
        if reading.document.syntax != Syntax::Form {
            return self.judge_within(reading.scrutiny, name, kind, &parents, level);
        }
        // A form spells a whole path in one name, and any step of it may be what is hidden.
        let steps = steps_of(name);
        let mut ruling = Ruling::KEEP;
        for (index, step) in steps.iter().enumerate() {
            let kind = if index + 1 < steps.len() {
                Kind::Object
            } else {
                kind
            };
            ruling = self.judge(reading.scrutiny, step, kind, &parents, &holders);
            if ruling.hides() {
                break;
            }
            holders = self.policy.shapes_within(&holders, step);
            parents.push(step);
        }
        ruling
    }

    /// A record that states its own kind has that for a parent too.
    fn judge_within(
        &self,
        scrutiny: Scrutiny,
        name: &str,
        kind: Kind,
        parents: &[&str],
        level: &Level<'a>,
    ) -> Ruling {
        let ruling = self.judge(scrutiny, name, kind, parents, &level.holders);
        match level.subject() {
            Some(subject) if ruling.action == Action::Keep => Ruling {
                ground: Ground::Context,
                ..self.judge(scrutiny, name, kind, &[subject], &level.holders)
            },
            _ => ruling,
        }
    }

    pub(super) fn judge(
        &self,
        scrutiny: Scrutiny,
        name: &str,
        kind: Kind,
        parents: &[&str],
        holders: &[&Shape],
    ) -> Ruling {
        let field = Field {
            name,
            kind,
            parents,
            holders,
        };
        let (verdict, ground) = match (scrutiny, self.policy.ruled(&field)) {
            (Scrutiny::Known, _) | (Scrutiny::Rules, None) => return Ruling::KEEP,
            (_, Some(verdict)) => (verdict, Ground::Rule),
            _ if holders
                .iter()
                .any(|shape| shape.sensitive_names().any(|own| own == name)) =>
            {
                (self.policy.decide(&field), Ground::Context)
            }
            _ => (self.policy.decide(&field), Ground::Name),
        };
        let action = match verdict {
            Verdict::Keep => Action::Keep,
            Verdict::Allow => Action::Allow,
            Verdict::Mask(_) => Action::Mask,
            Verdict::Withhold(_) => Action::Withhold,
        };
        Ruling { action, ground }
    }
}

fn kind_of(reading: &Reading<'_>, member: &Member) -> Kind {
    match reading.document.kind(&member.node) {
        // Some APIs wrap each cell, as in `{"v": 1}`.
        Kind::Map if member.column.is_some() => Kind::Text,
        kind => kind,
    }
}

/// The names in a form's `user[cards][0][number]`.
pub(super) fn steps_of(name: &str) -> Vec<&str> {
    let steps = name.split(['[', ']']);
    steps
        .filter(|step| !step.is_empty() && step.parse::<u32>().is_err())
        .collect()
}
