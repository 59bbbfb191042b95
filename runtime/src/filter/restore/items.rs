//! Tells which item of a given list is which item of the stored one: [`pair`].

use std::hash::Hash;

use foldhash::HashMap;
use openapi2mcp_contract::naming::MARK;
use openapi2mcp_contract::sensitive::is_pair_name;
use openapi2mcp_contract::words::snake_case;

use super::texts::each_plain;
use super::view::View;
use crate::filter::tree::{Document, Node, Syntax, sniff};

/// What an item shows of itself.
#[derive(Default)]
pub(super) struct Item {
    pub look: u64,
    /// The single values in it that are shown whole, by their dotted paths.
    pub members: Vec<(String, String)>,
    /// Its lines that say something beside a mark.
    pub marked_lines: Vec<String>,
    pub has_mark: bool,
    /// It is a single value, from which nothing can be missing without a mark.
    pub is_plain: bool,
    /// Something in it has to go back.
    pub has_hidden: bool,
}

/// How well a member tells an item from others, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Id,
    Name,
    /// It may be shared or changed, so another value does not make another item.
    Hint,
}

impl Item {
    pub fn of(view: View<'_>, node: &Node) -> Self {
        // An item that is JSON text is known by what it holds.
        let text = if view.has_fields(node) {
            "".into()
        } else {
            view.text(node)
        };
        if sniff(&text) == Some(Syntax::Json) || text == "{}" {
            let document = Document::read(&*text, Syntax::Json);
            if document.root.has_fields() && document.fault().is_none() {
                let has_hidden = view.hides_part_of(node);
                return Self {
                    has_hidden,
                    ..Self::of_fields(View::whole(&document), &document.root)
                };
            }
        }
        Self::of_fields(view, node)
    }

    fn of_fields(view: View<'_>, node: &Node) -> Self {
        let mut item = Self {
            look: view.look(node),
            is_plain: !view.has_fields(node) && sniff(&view.document.text(node)).is_none(),
            has_hidden: view.hides_part_of(node),
            ..Self::default()
        };
        item.add_members(view, node, "");
        view.each_text(node, &mut |text| {
            each_plain(text, &mut |plain| item.add_marks(plain))
        });
        item
    }

    fn add_members(&mut self, view: View<'_>, record: &Node, above: &str) {
        const MAX_LEVELS: usize = 3;
        const MAX_MEMBERS: usize = 64;
        for field in view.fields(record) {
            let Some(name) = view.name(&field) else {
                continue;
            };
            let path = [above, &name].concat();
            if !view.has_fields(&field) {
                self.add_member(&path, &view.text(&field));
            } else if above.matches('.').count() + 1 < MAX_LEVELS
                && self.members.len() < MAX_MEMBERS
            {
                self.add_members(view, &field, &(path + "."));
            }
        }
    }

    pub fn add_member(&mut self, name: &str, value: &str) {
        if !value.contains(MARK) {
            self.members.push((name.to_owned(), value.to_owned()));
        }
    }

    fn add_marks(&mut self, text: &str) {
        if !text.contains(MARK) {
            return;
        }
        self.has_mark = true;
        let lines = text
            .lines()
            .filter(|line| line.contains(MARK) && !line.trim().starts_with(MARK));
        self.marked_lines.extend(lines.map(str::to_owned));
    }

    fn member(&self, name: &str) -> Option<&str> {
        let (_, value) = self.members.iter().find(|(own, _)| own == name)?;
        Some(value)
    }

    /// Whether both have a key of this kind, with different values.
    fn differs_in(&self, other: &Self, kind: Key) -> bool {
        self.members.iter().any(|(name, value)| {
            other.member(name).is_some_and(|theirs| theirs != value) && key_kind(name) == Some(kind)
        })
    }

    /// Whether half of what it shows, but for its name, is in `other` too.
    pub fn resembles(&self, other: &Self) -> bool {
        let (mut shown, mut same) = (0, 0);
        for (name, value) in &self.members {
            if key_kind(name) != Some(Key::Name) {
                shown += 1;
                same += usize::from(other.member(name) == Some(value));
            }
        }
        self.look == other.look || (same > 0 && same * 2 >= shown)
    }

    /// Whether `given` could be this item after an edit.
    fn may_have_become(&self, given: &Self) -> bool {
        if self.is_plain || given.is_plain {
            return given.has_mark;
        }
        if self.differs_in(given, Key::Id) {
            return false;
        }
        let shares_hint = |(name, value): &(String, String)| {
            given.member(name) == Some(value) && key_kind(name) == Some(Key::Hint)
        };
        !self.differs_in(given, Key::Name)
            || self.resembles(given)
            || self.members.iter().any(shares_hint)
    }
}

fn key_kind(name: &str) -> Option<Key> {
    const IDS: [&str; 4] = ["id", "uid", "uuid", "guid"];
    const HINTS: [&str; 12] = [
        "name", "key", "slug", "username", "user", "login", "email", "host", "url", "path",
        "title", "label",
    ];
    let words = snake_case(name);
    let last = words.rsplit('_').next().unwrap_or_default();
    if IDS.contains(&&*words) {
        return Some(Key::Id);
    }
    if !name.contains('.') && is_pair_name(name) {
        return Some(Key::Name);
    }
    (IDS.contains(&last) || HINTS.contains(&last)).then_some(Key::Hint)
}

/// For each stored item, the position of the given item that it is. `None` if that is in doubt for
/// an item with something hidden.
pub(super) fn pair(stored: &[Item], given: &[Item]) -> Option<Vec<Option<usize>>> {
    let mut pairs = Pairs {
        stored,
        given,
        found: vec![None; stored.len()],
        is_taken: vec![false; given.len()],
    };
    pairs.by_look()?;
    for (kind, name) in key_names(stored) {
        pairs.by(kind, |item| Vec::from_iter(item.member(name)));
    }
    pairs.by(Key::Hint, |item| {
        item.marked_lines.iter().map(String::as_str).collect()
    });
    // A list of one that is still a list of one, under the same keys, was edited.
    if let ([old], [new]) = (stored, given)
        && !(old.is_plain || new.is_plain)
        && ![Key::Id, Key::Name, Key::Hint]
            .into_iter()
            .any(|kind| old.differs_in(new, kind))
    {
        pairs.join(0, 0);
    }
    pairs.is_sure().then_some(pairs.found)
}

/// The members that may tell items apart, best first.
fn key_names(items: &[Item]) -> Vec<(Key, &str)> {
    const MOST: usize = 16;
    let mut kinds: HashMap<&str, Option<Key>> = HashMap::default();
    for (name, _) in items.iter().flat_map(|item| &item.members) {
        kinds.entry(name).or_insert_with(|| key_kind(name));
    }
    let mut keys: Vec<_> = kinds
        .into_iter()
        .filter_map(|(name, kind)| Some((kind?, name)))
        .collect();
    keys.sort_unstable();
    keys.truncate(MOST);
    keys
}

struct Pairs<'i> {
    stored: &'i [Item],
    given: &'i [Item],
    found: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'i> Pairs<'i> {
    /// Items that look alike keep their order. If some of them are gone, nobody can say which.
    fn by_look(&mut self) -> Option<()> {
        let given = positions(self.given, |item| vec![item.look]);
        for (look, stored) in positions(self.stored, |item| vec![item.look]) {
            let Some(given) = given.get(&look) else {
                continue;
            };
            let has_hidden = stored.iter().any(|&at| self.stored[at].has_hidden);
            if has_hidden && given.len() < stored.len() {
                // The others may have been edited, which leaves the order to go by.
                if self.stored.len() != self.given.len()
                    || !given.iter().all(|at| stored.contains(at))
                {
                    return None;
                }
                given.iter().for_each(|&at| self.join(at, at));
                continue;
            }
            for (&stored, &given) in stored.iter().zip(given) {
                self.join(stored, given);
            }
        }
        Some(())
    }

    /// Joins the items that alone, in each list, have the same trait, unless a better key differs.
    fn by(&mut self, kind: Key, traits: impl Fn(&'i Item) -> Vec<&'i str>) {
        let (stored, given) = (
            positions(self.stored, &traits),
            positions(self.given, &traits),
        );
        for (at, item) in self.stored.iter().enumerate() {
            for own in traits(item) {
                if let ([_], Some(&[other])) = (&stored[own][..], given.get(own).map(Vec::as_slice))
                    && self.found[at].is_none()
                    && !self.is_taken[other]
                    && !item.differs_in(&self.given[other], Key::Id)
                    && (kind < Key::Hint || !item.differs_in(&self.given[other], Key::Name))
                {
                    self.join(at, other);
                }
            }
        }
    }

    fn join(&mut self, stored: usize, given: usize) {
        self.found[stored] = Some(given);
        self.is_taken[given] = true;
    }

    /// Whether each item with something hidden was found, or was plainly removed.
    fn is_sure(&self) -> bool {
        /// Past this many comparisons a list counts as rewritten.
        const MOST: usize = 1_000_000;
        let stored = self.stored.iter().zip(&self.found);
        let lost: Vec<_> = stored
            .filter(|(item, found)| item.has_hidden && found.is_none())
            .collect();
        let new: Vec<_> = self
            .given
            .iter()
            .zip(&self.is_taken)
            .filter(|(_, taken)| !**taken)
            .collect();
        lost.len() * new.len() <= MOST
            && lost
                .iter()
                .all(|(lost, _)| new.iter().all(|(new, _)| !lost.may_have_become(new)))
    }
}

fn positions<'i, K: Eq + Hash>(
    items: &'i [Item],
    keys: impl Fn(&'i Item) -> Vec<K>,
) -> HashMap<K, Vec<usize>> {
    let mut positions: HashMap<K, Vec<usize>> = HashMap::default();
    for (at, item) in items.iter().enumerate() {
        for key in keys(item) {
            let holders = positions.entry(key).or_default();
            if holders.last() != Some(&at) {
                holders.push(at);
            }
        }
    }
    positions
}
