//! Judges the fields of one record, list or row.

use std::borrow::Cow;

use openapi2mcp_contract::sensitive::{self, Kind};
use serde_json::Value;

use super::hide::Cutter;
use super::level::{Action, Ground, Level, Member, Ruling, steps_of};
use super::table::{Row, Table};
use super::{Above, Certainty, Place, Reading, Scrutiny, Walk, abridged};
use crate::filter::edit::Change;
use crate::filter::tree::{Document, Form, MAX_DEPTH, Node, Syntax};

/// How many fields are looked at together. A record with more is a map, whose fields say nothing
/// about each other.
const BATCH: usize = 512;

/// What the fields of a record call the values beside them.
#[derive(Default)]
struct Labels<'d> {
    /// Each with the position of its field.
    names: Vec<(usize, Cow<'d, str>)>,
    /// Pairs follow each other with nothing between them, so each value has the last name before it.
    is_sequence: bool,
    says_secret: bool,
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn fields(
        &mut self,
        reading: &mut Reading<'_>,
        parent: &Node,
        level: &mut Level<'a>,
        place: Place<'_>,
        row: Option<Row<'_>>,
    ) {
        if !self.descend(1) {
            return reading.mark_value(parent);
        }
        let document = reading.document;
        let mut fields = document.fields(parent);
        let (mut cutter, mut table, mut cells) = (Cutter::default(), Table::Unknown, 0);
        let mut members = std::mem::take(&mut level.members);
        let (mut stated, mut columns) = (None, None);
        loop {
            self.forget_if_full(level);
            members.clear();
            fields.take_each(BATCH, |node| members.push(Member::unnamed(node)));
            let mut likely = 0;
            for member in &mut members {
                self.name(document, member, row, &mut cells, level, likely);
                likely = member.slot.map_or(0, |slot| slot + 1);
            }
            if members.iter().any(|member| member.slot.is_some()) {
                stated = stated.or_else(|| stated_kind(document, &members, level));
                columns = columns.or_else(|| self.columns_among(reading, &members, level, place));
            }
            let labels = labels(document, &members, level);
            let place = Place {
                columns: columns.as_ref().or(place.columns),
                ..place
            };
            for (position, member) in members.iter().enumerate() {
                let node = &member.node;
                cutter.reach(reading, node);
                if let Some(row) = row
                    && row.drops(member)
                {
                    self.drop_cell(reading, member, row, level, place);
                    cutter.remove(reading, node);
                    continue;
                }
                if member.slot.is_none() && node.form == Form::List {
                    if table == Table::Unknown {
                        table = self.table(reading, parent, level, place);
                    }
                    self.row(reading, node, &table, level, place);
                } else if row.is_some_and(|row| row.is_header) {
                    self.item(reading, node, level, place);
                } else {
                    if member.slot.is_some() {
                        level.set_subject(stated);
                    }
                    let ruling = self.rule(reading, &members, position, &labels, level, place);
                    if self.apply(reading, member, ruling, level, place) {
                        cutter.remove(reading, node);
                        continue;
                    }
                }
                cutter.keep(node);
            }
            if members.len() < BATCH {
                break;
            }
        }
        level.members = members;
        self.depth -= 1;
    }

    /// Gives a field the slot of its own name, or of its column's.
    #[inline]
    fn name(
        &mut self,
        document: &Document<'_>,
        member: &mut Member,
        row: Option<Row<'_>>,
        cells: &mut usize,
        level: &mut Level<'a>,
        likely: usize,
    ) {
        let node = &member.node;
        if let (Syntax::Json, Some(name)) = (document.syntax, node.name)
            && level.spells(likely, &document.source().as_bytes()[name.range()])
        {
            member.slot = Some(likely);
            return;
        }
        let mut name = document.name(node);
        if let Some(row) = row
            && document.is_cell(node)
        {
            if let Some(own) = row.name(*cells) {
                (name, member.column) = (Some(own.into()), Some(*cells));
            }
            *cells += 1;
        } else if document.is_markup() && node.form == Form::List {
            // The `tr` of a table is an item, and no step of a path.
            name = None;
        }
        member.slot = name.map(|name| self.slot(level, &name, likely));
    }

    /// The verdict on a field, by its name and by what the fields beside it say.
    #[inline]
    fn rule(
        &self,
        reading: &Reading<'_>,
        members: &[Member],
        position: usize,
        labels: &Labels<'_>,
        level: &mut Level<'a>,
        place: Place<'_>,
    ) -> Ruling {
        let (document, member) = (reading.document, &members[position]);
        let mut ruling = match member.slot {
            Some(slot) => self.rule_on(reading, member, slot, level, place),
            None => Ruling::KEEP,
        };
        let is_value = match member.slot {
            Some(slot) => level.slots[slot].is_pair_value,
            None => document.is_markup() && document.is_content(&member.node),
        };
        let term = term_before(document, members, position);
        if is_value || term.is_some() {
            for label in labels.of(position, is_value).chain(term.as_deref()) {
                let paired = self.rule_on_pair(reading, member, label, level, place);
                // Allowing a name does not show what is hidden on other grounds.
                if paired.action > ruling.action
                    && !(paired.action == Action::Allow && ruling.hides())
                {
                    ruling = paired;
                }
            }
        }
        if let (Action::Keep, Scrutiny::Full, Some(slot), Form::Text(_)) = (
            ruling.action,
            reading.scrutiny,
            member.slot,
            member.node.form,
        ) && sensitive::is_card_field(&level.slots[slot].name, document.raw(member.node.inner))
        {
            ruling.action = Action::Withhold;
        }
        if ruling.hides()
            && ruling.ground != Ground::Rule
            && is_spared(reading, &member.node, ruling.ground)
        {
            return Ruling::KEEP;
        }
        ruling
    }

    /// Does to a field what was ruled. True if it is to be removed.
    #[inline]
    fn apply(
        &mut self,
        reading: &mut Reading<'_>,
        member: &Member,
        ruling: Ruling,
        level: &mut Level<'a>,
        place: Place<'_>,
    ) -> bool {
        let node = &member.node;
        let is_removed = ruling.action == Action::Withhold && reading.may_remove(member);
        if !is_removed && let (Some(slot), None) = (member.slot, member.column) {
            self.search_name(reading, node, slot, level);
        }
        if ruling.hides() {
            self.note_withheld(reading, member, ruling.action, level, place);
            if !is_removed {
                self.hide(reading, node, ruling.action);
            }
            return is_removed;
        }
        let mut place = place;
        if ruling.action == Action::Allow {
            place.scrutiny = Scrutiny::Rules;
        } else if member.slot.is_some() {
            place.scrutiny = reading.scrutiny;
        }
        match member.slot {
            Some(slot) if !is_root_element(reading, node, self.depth) => {
                self.enter(reading, member, slot, level, place);
            }
            _ => self.item(reading, node, level, place),
        }
        false
    }

    /// Walks a value that adds no step to a path.
    #[inline]
    fn item(
        &mut self,
        reading: &mut Reading<'_>,
        node: &Node,
        level: &mut Level<'a>,
        place: Place<'_>,
    ) {
        let mut items = level.take_items();
        self.node(reading, node, &mut items, place);
        level.items = Some(items);
    }

    /// Walks the value of a named field.
    #[inline]
    fn enter(
        &mut self,
        reading: &mut Reading<'_>,
        member: &Member,
        slot: usize,
        level: &mut Level<'a>,
        place: Place<'_>,
    ) {
        let node = &member.node;
        match node.form {
            Form::Boolean | Form::Null => return,
            Form::Number => return self.number(reading, node),
            _ => {}
        }
        let mut within = match level.slots[slot].within.take() {
            Some(within) => within,
            None => Box::new(self.level_within(reading, member, slot, level)),
        };
        let name = &*level.slots[slot].name;
        if name == "items" && within.listed_as.as_deref() != level.subject() {
            within.listed_as = level.subject().map(str::to_owned);
        }
        let name = abridged(name);
        let above = Above(&name, place.above);
        let place = Place {
            above: Some(&above),
            ..place
        };
        match self.named_row(reading, node, place) {
            Some(row) => self.fields(reading, node, &mut within, place, Some(row)),
            None => self.node(reading, node, &mut within, place),
        }
        self.remember_level(&mut level.slots[slot], within);
    }

    fn level_within(
        &self,
        reading: &Reading<'_>,
        member: &Member,
        slot: usize,
        level: &Level<'a>,
    ) -> Level<'a> {
        let mut holders = self
            .policy
            .shapes_within(&level.holders, &level.slots[slot].name);
        // A wrapper around a list has no field of its own, so the outer shapes stay in force.
        if holders.is_empty() && (reading.document.is_markup() || member.column.is_some()) {
            holders.clone_from(&level.holders);
        }
        Level::new(holders)
    }

    /// A name may be data too: the key of a map.
    #[inline]
    fn search_name(
        &mut self,
        reading: &mut Reading<'_>,
        node: &Node,
        slot: usize,
        level: &mut Level<'a>,
    ) {
        let (slot, document) = (&mut level.slots[slot], reading.document);
        if slot.is_clean == Some(true) || !matches!(document.syntax, Syntax::Json | Syntax::Form) {
            return;
        }
        let edits = self.search(&slot.name, Scrutiny::Full, &[]);
        slot.is_clean = Some(edits.is_empty());
        if let (false, Some(name)) = (edits.is_empty(), node.name) {
            let change = Change::Within(document.name_quoting(), Box::new(edits));
            reading.edits.push(name, change);
        }
    }

    pub(super) fn note_withheld(
        &mut self,
        reading: &Reading<'_>,
        member: &Member,
        action: Action,
        level: &mut Level<'a>,
        place: Place<'_>,
    ) {
        self.remember(reading.document, &member.node, place.name() == "errors");
        if action != Action::Withhold {
            return;
        }
        let Some(slot) = member.slot else {
            return self.report.add(&place.path());
        };
        let slot = &mut level.slots[slot];
        if std::mem::replace(&mut slot.is_reported, true) {
            return;
        }
        let mut path = place.path();
        match reading.document.syntax {
            Syntax::Form => path.extend(steps_of(&slot.name)),
            _ => path.push(&slot.name),
        }
        self.report.add(&path);
    }
}

impl Labels<'_> {
    fn of(&self, position: usize, is_value: bool) -> impl Iterator<Item = &str> {
        let mut names = if is_value { &self.names[..] } else { &[] };
        if self.is_sequence && is_value {
            let after = names.partition_point(|(at, _)| *at < position).max(1);
            names = &names[after - 1..after];
        }
        let secret = (self.says_secret && is_value).then_some("secret");
        let others = names.iter().filter(move |(at, _)| *at != position);
        others.map(|(_, name)| &**name).chain(secret)
    }
}

#[inline]
fn labels<'d>(document: &'d Document<'_>, members: &[Member], level: &Level<'_>) -> Labels<'d> {
    let mut labels = Labels::default();
    let has_value = members.iter().any(|member| match member.slot {
        Some(slot) => level.slots[slot].is_pair_value,
        None => document.is_markup(),
    });
    if !has_value {
        return labels;
    }
    let mut first = None;
    for (position, member) in members.iter().enumerate() {
        let Some(index) = member.slot else { continue };
        let slot = &level.slots[index];
        if slot.may_mark {
            let said = match document.text(&member.node).trim() {
                "true" => Value::Bool(true),
                other => other.into(),
            };
            labels.says_secret |= sensitive::marks_a_secret(&slot.name, &said);
        }
        if slot.is_pair_name && (document.is_markup() || !member.node.has_fields()) {
            labels.is_sequence |= *first.get_or_insert(index) == index && !labels.names.is_empty();
            labels
                .names
                .push((position, label(document.text(&member.node))));
        }
    }
    // Each name of a form has its own index in it.
    labels.is_sequence |= document.syntax == Syntax::Form && labels.names.len() > 1;
    labels
}

/// A value as the name of another.
#[inline]
fn label(text: Cow<'_, str>) -> Cow<'_, str> {
    match text {
        Cow::Borrowed(text) => abridged(text.trim()),
        Cow::Owned(text) => abridged(text.trim()).into_owned().into(),
    }
}

/// The name that the element before gives to this one, in a definition list or a property list.
#[inline]
fn term_before<'d>(
    document: &'d Document<'_>,
    members: &[Member],
    position: usize,
) -> Option<Cow<'d, str>> {
    if !document.is_markup() {
        return None;
    }
    let before = &members[position.checked_sub(1)?].node;
    match (
        &*document.name(before)?,
        &*document.name(&members[position].node)?,
    ) {
        ("dt", "dd") | ("key", "string" | "data" | "integer") => Some(label(document.text(before))),
        _ => None,
    }
}

fn stated_kind<'d>(
    document: &'d Document<'_>,
    members: &[Member],
    level: &Level<'_>,
) -> Option<&'d str> {
    const LONGEST: usize = 128;
    members.iter().find_map(|member| match member.node.form {
        Form::Text(_) if member.node.inner.len() <= LONGEST => sensitive::stated_kind(
            &level.slots[member.slot?].name,
            document.raw(member.node.inner),
        ),
        _ => None,
    })
}

/// The root of XML stands for the reply itself, so it adds no step to a path.
#[inline]
fn is_root_element(reading: &Reading<'_>, node: &Node, depth: usize) -> bool {
    let document = reading.document;
    document.is_markup() && depth == reading.depth + 1 && document.kind(node) == Kind::Object
}

/// Whether a value stays although its name alarms, since the text may be code or a template.
fn is_spared(reading: &Reading<'_>, node: &Node, ground: Ground) -> bool {
    match reading.certainty {
        Certainty::Certain => false,
        Certainty::Prose if ground == Ground::Name => true,
        certainty => is_harmless(reading.document, node, certainty <= Certainty::Possible),
    }
}

fn is_harmless(document: &Document<'_>, node: &Node, may_be_prose: bool) -> bool {
    let (mut open, mut opened) = (vec![*node], 0);
    while let Some(node) = open.pop() {
        if node.has_fields() {
            opened += 1;
            open.extend(document.fields(&node).take(BATCH + 1));
            if open.len() > BATCH || opened > MAX_DEPTH {
                return false;
            }
            continue;
        }
        let text = document.text(&node);
        let is_harmless = match node.form {
            // Only a string that was cut off is known to be a value.
            Form::Unread => !text.starts_with('"') && document.syntax == Syntax::Json,
            _ => {
                sensitive::is_placeholder(text.trim())
                    || (may_be_prose && sensitive::is_remark(&text))
            }
        };
        if !is_harmless {
            return false;
        }
    }
    true
}
