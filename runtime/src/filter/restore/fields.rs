//! Matches the fields of a stored record or list with the given ones, and adds those left out.

use std::borrow::Cow;

use indexmap::IndexMap;
use openapi2mcp_contract::naming::MARK;

use super::Doubt;
use super::items::{self, Item};
use super::merge::{Fill, Merge};
use super::takes::Takes;
use crate::filter::tree::{Form, Node, Span, Syntax};

/// The fields that have one name. The items of a list have none.
#[derive(Default)]
struct Group {
    /// Positions among the stored fields.
    shown: Vec<usize>,
    removed: Vec<usize>,
    given: Vec<Node>,
}

/// What becomes of a stored field.
#[derive(Clone)]
enum Fate {
    Gone,
    Given(Node),
    /// With its text.
    Back(String),
}

impl Merge<'_> {
    pub(super) fn fields(
        &mut self,
        stored: &Node,
        given: &Node,
        takes: &Takes<'_>,
        fill: Fill,
    ) -> Result<(), Doubt> {
        let fields: Vec<Node> = self.stored.document.fields(stored).collect();
        let groups = self.groups(&fields, given);
        let mut fates = vec![Fate::Gone; fields.len()];
        for (name, group) in &groups {
            self.path.extend(name.clone());
            let within = match name {
                Some(name) => takes.member(name),
                None => Some(takes.item()),
            };
            // What the model gave is sent in any case, so what is inside it has a place.
            let inside = within.clone().unwrap_or_else(|| takes.anything());
            let is_list =
                stored.form == Form::List || group.shown.len() > 1 || group.given.len() > 1;
            match (&group.shown[..], &group.given[..]) {
                ([], _) if group.removed.is_empty() => {}
                ([], [_, ..]) => self.replaced(&fields, group, &inside, &mut fates)?,
                (&[at], [own]) if !is_list => {
                    let fill = if fill == Fill::All {
                        Fill::All
                    } else {
                        Fill::Hidden
                    };
                    self.join(&fields[at], own, &inside, fill)?;
                    fates[at] = Fate::Given(*own);
                }
                (&[at], []) if !is_list && within.is_some() && fill != Fill::Nothing => {
                    let is_hidden = name.as_deref().is_some_and(|name| takes.hides(name));
                    fates[at] = self.left_out(
                        &fields[at],
                        &groups,
                        &inside,
                        is_hidden || fill == Fill::All,
                    )?;
                }
                ([], _) => {}
                _ => self.list(&fields, group, &inside, &mut fates)?,
            }
            let is_replaced = group.shown.is_empty() && !group.given.is_empty();
            if within.is_some() && fill != Fill::Nothing && !is_replaced {
                for &at in &group.removed {
                    fates[at] = Fate::Back(self.stored.document.raw(fields[at].whole).to_owned());
                }
            }
            if name.is_some() {
                self.path.pop();
            }
        }
        if self.stored.document.is_markup() {
            return self.insert_markup(stored, &fields, fates, given);
        }
        self.insert_members(stored, &fields, fates, given);
        Ok(())
    }

    fn groups(&self, stored: &[Node], given: &Node) -> IndexMap<Option<String>, Group> {
        let mut groups: IndexMap<_, Group> = IndexMap::new();
        for (at, field) in stored.iter().enumerate() {
            if self.stored.is_removed(field) {
                let name = self.stored.document.name(field).map(Cow::into_owned);
                groups.entry(name).or_default().removed.push(at);
            } else {
                let name = self.stored.name(field).map(Cow::into_owned);
                groups.entry(name).or_default().shown.push(at);
            }
        }
        for field in self.given.fields(given) {
            let name = self.given.name(&field).map(Cow::into_owned);
            groups.entry(name).or_default().given.push(field);
        }
        groups
    }

    fn join(
        &mut self,
        stored: &Node,
        given: &Node,
        takes: &Takes<'_>,
        fill: Fill,
    ) -> Result<(), Doubt> {
        // A key may be a secret too.
        if let (Some(old), Some(new)) = (stored.name, given.name)
            && self.stored.name(stored) != self.stored.document.name(stored)
        {
            self.patches
                .push((new, self.stored.document.raw(old).to_owned()));
        }
        self.node(stored, given, takes, fill)
    }

    /// The model gave a field that was withheld: a new value, the mark for the old one, or some
    /// members of a record whose others it has never seen.
    fn replaced(
        &mut self,
        fields: &[Node],
        group: &Group,
        takes: &Takes<'_>,
        fates: &mut [Fate],
    ) -> Result<(), Doubt> {
        let (&[at], [given]) = (&group.removed[..], &group.given[..]) else {
            return Ok(());
        };
        fates[at] = Fate::Given(*given);
        if (fields[at].form, given.form) == (Form::Record, Form::Record) {
            return self.fields(&fields[at], given, takes, Fill::Hidden);
        }
        if !given.has_fields() && self.given.text(given) == MARK {
            self.put_value(&fields[at], given);
        }
        Ok(())
    }

    /// XML that is read as JSON has a record for a list of one item, and for a list's wrapper.
    pub(super) fn record_as_list(
        &mut self,
        stored: &Node,
        given: &Node,
        takes: &Takes<'_>,
    ) -> Result<(), Doubt> {
        let mut members = self.stored.document.fields(stored);
        if let (Some(only), None) = (members.next(), members.next())
            && self.stored.has_fields(&only)
            && !self.stored.is_removed(&only)
        {
            return self.node(&only, given, takes, Fill::Hidden);
        }
        let group = Group {
            shown: vec![0],
            removed: Vec::new(),
            given: self.given.fields(given).collect(),
        };
        self.list(&[*stored], &group, &takes.item(), &mut [Fate::Gone])
    }

    fn list(
        &mut self,
        fields: &[Node],
        group: &Group,
        takes: &Takes<'_>,
        fates: &mut [Fate],
    ) -> Result<(), Doubt> {
        let shown = group.shown.iter().map(|&at| &fields[at]);
        let has_hidden: Vec<bool> = shown
            .clone()
            .map(|item| self.has_hidden(item, takes))
            .collect();
        if !has_hidden.contains(&true) && group.removed.is_empty() && self.stored.is_json() {
            return Ok(());
        }
        let stored: Vec<Item> = shown
            .zip(has_hidden)
            .map(|(node, has_hidden)| Item {
                has_hidden,
                ..Item::of(self.stored, node)
            })
            .collect();
        let given: Vec<Item> = group
            .given
            .iter()
            .map(|node| Item::of(self.given, node))
            .collect();
        let pairs = items::pair(&stored, &given).ok_or_else(|| Doubt::Item(self.place()))?;
        for (&at, pair) in group.shown.iter().zip(pairs) {
            if let Some(other) = pair {
                self.join(&fields[at], &group.given[other], takes, Fill::Hidden)?;
                fates[at] = Fate::Given(group.given[other]);
            }
        }
        Ok(())
    }

    /// Whether a stored value holds something that the model could not see or give.
    fn has_hidden(&mut self, node: &Node, takes: &Takes<'_>) -> bool {
        if self.stored.hides_part_of(node) {
            return true;
        }
        for field in self.stored.fields(node) {
            let Some(name) = self.stored.name(&field) else {
                if field.has_fields() && self.has_hidden(&field, &takes.item()) {
                    return true;
                }
                continue;
            };
            let Some(within) = takes.member(&name) else {
                continue;
            };
            let is_hidden = takes.hides(&name) && field.form != Form::Null;
            self.path.push(name.into_owned());
            let found = is_hidden || self.is_unselected() || self.has_hidden(&field, &within);
            self.path.pop();
            if found {
                return true;
            }
        }
        false
    }

    fn is_unselected(&self) -> bool {
        self.selected
            .is_some_and(|paths| !paths.touch(&self.place()))
    }

    /// A member that the model left out goes back unless the model saw it, and so removed it.
    fn left_out(
        &mut self,
        stored: &Node,
        groups: &IndexMap<Option<String>, Group>,
        takes: &Takes<'_>,
        is_wanted: bool,
    ) -> Result<Fate, Doubt> {
        let is_unseen = self.stored.is_json() && self.stored.is_unseen(stored);
        if !is_wanted && !is_unseen && !self.is_unselected() {
            if self.has_hidden(stored, takes) && self.may_be_renamed(stored, groups) {
                return Err(Doubt::Renamed(self.place()));
            }
            return Ok(Fate::Gone);
        }
        if !takes.admits(stored.form) {
            return match stored.form {
                Form::Null => Ok(Fate::Gone),
                _ => Err(Doubt::Form(self.place())),
            };
        }
        self.readable.add(self.stored, stored, 1);
        let mut text = String::new();
        self.write_taken(stored, takes, &mut text);
        Ok(Fate::Back(text))
    }

    fn may_be_renamed(&self, stored: &Node, groups: &IndexMap<Option<String>, Group>) -> bool {
        let item = Item::of(self.stored, stored);
        let new = groups
            .values()
            .filter(|group| group.shown.is_empty() && group.removed.is_empty());
        new.flat_map(|group| &group.given)
            .any(|given| item.resembles(&Item::of(self.given, given)))
    }

    /// A stored field without the members inside it that the schema does not take.
    fn write_taken(&self, node: &Node, takes: &Takes<'_>, out: &mut String) {
        let document = self.stored.document;
        if !node.has_fields() || !takes.is_described() {
            *out += document.raw(node.whole);
            return;
        }
        *out += document.raw(Span::new(node.whole.start, node.inner.start));
        let start = out.len();
        for field in document.fields(node) {
            let within = match document.name(&field) {
                Some(name) => takes.member(&name),
                None => Some(takes.item()),
            };
            if let Some(within) = within {
                *out += if out.len() > start { "," } else { "" };
                self.write_taken(&field, &within, out);
            }
        }
        *out += document.raw(Span::new(node.inner.end, node.whole.end));
    }

    /// Each member goes after the one that it followed, with the separator that it had.
    fn insert_members(&mut self, stored: &Node, fields: &[Node], fates: Vec<Fate>, given: &Node) {
        let document = self.stored.document;
        let separator = |at: usize| match fields.get(at.max(1)) {
            Some(field) => document.raw(Span::new(
                fields[at.max(1) - 1].whole.end,
                field.whole.start,
            )),
            None if document.syntax == Syntax::Form => "&",
            None => ",",
        };
        let first = self.given.fields(given).next();
        let (mut after, mut leading) = (None, Vec::new());
        for (at, fate) in fates.into_iter().enumerate() {
            match (fate, after) {
                (Fate::Gone, _) => {}
                (Fate::Given(own), _) => after = Some(own.whole.end),
                (Fate::Back(text), Some(end)) => self.insert(end, [separator(at), &text].concat()),
                (Fate::Back(text), None) => leading.push(text),
            }
        }
        if leading.is_empty() {
            return;
        }
        let leading = leading.join(separator(0));
        match first {
            Some(first) => self.insert(first.whole.start, leading + separator(0)),
            None => {
                // The indentation of the first member may still be there.
                let space = document.raw(Span::new(stored.inner.start, fields[0].whole.start));
                let is_there = self.given.document.raw(given.inner).starts_with(space);
                self.insert(
                    given.inner.start + if is_there { space.len() } else { 0 },
                    leading,
                );
            }
        }
    }

    /// An element goes where the white space around it is still to be found.
    fn insert_markup(
        &mut self,
        stored: &Node,
        fields: &[Node],
        fates: Vec<Fate>,
        given: &Node,
    ) -> Result<(), Doubt> {
        let (old, new) = (self.stored.document, self.given.document);
        let mut in_tag = given.name.map_or(0, |name| name.end);
        let (mut in_content, mut before) = (given.inner.start, stored.inner.start);
        for (field, fate) in fields.iter().zip(fates) {
            let is_attribute = old.is_attribute(field);
            match fate {
                Fate::Gone => {}
                Fate::Given(own) if new.is_attribute(&own) => in_tag = own.whole.end,
                Fate::Given(own) => in_content = own.whole.end,
                Fate::Back(text) if is_attribute => {
                    self.insert(in_tag, format!(" {}", text.trim_start()))
                }
                // `<a/>` has no content to add to.
                Fate::Back(_) if given.name.is_some() && given.inner.end == given.whole.end => {
                    return Err(Doubt::Broken(self.place()));
                }
                Fate::Back(text) => {
                    let space = old.raw(Span::new(before, field.whole.start));
                    if space.trim().is_empty() && new.source()[in_content..].starts_with(space) {
                        in_content += space.len();
                    }
                    self.insert(in_content, text);
                }
            }
            if !is_attribute {
                before = field.whole.end;
            }
        }
        Ok(())
    }

    pub(super) fn insert(&mut self, at: usize, text: String) {
        self.patches.push((Span::new(at, at), text));
    }
}
