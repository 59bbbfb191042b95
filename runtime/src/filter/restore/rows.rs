//! Puts cells, and whole columns, back into the rows of CSV.

use openapi2mcp_contract::naming::MARK;

use super::Doubt;
use super::items::{self, Item};
use super::merge::{Fill, Merge};
use super::takes::Takes;
use super::view::View;
use crate::filter::tree::{Node, Span};

impl Merge<'_> {
    pub(super) fn rows(&mut self, takes: &Takes<'_>) -> Result<(), Doubt> {
        let (old, new) = (self.stored.document, self.given.document);
        let stored: Vec<Node> = old.fields(&old.root).collect();
        let given: Vec<Node> = new.fields(&new.root).collect();
        // The first row that lost a cell is the header. A title may stand above it.
        let lost_cells = |row: &Node| old.fields(row).any(|cell| self.stored.is_removed(&cell));
        let dropping = stored.iter().position(lost_cells);
        let header = dropping.unwrap_or(0);
        let (Some(old_names), Some(new_names)) = (stored.get(header), given.get(header)) else {
            return Ok(());
        };
        let (old_texts, new_texts) = (texts(self.stored, old_names), texts(self.given, new_names));
        let has_same_columns = new_texts.starts_with(&old_texts);
        if dropping.is_some() && !has_same_columns {
            return Err(Doubt::Columns(String::new()));
        }
        let old_items: Vec<Item> = stored
            .iter()
            .map(|row| item(self.stored, row, &old_texts))
            .collect();
        let new_items: Vec<Item> = given
            .iter()
            .map(|row| item(self.given, row, &new_texts))
            .collect();
        let pairs = items::pair(&old_items[header + 1..], &new_items[header + 1..]);
        let pairs = pairs.ok_or(Doubt::Item(String::new()))?;

        let mut origins = vec![None; given.len()];
        origins[header] = Some(old_names);
        for (row, pair) in stored[header + 1..].iter().zip(pairs) {
            if let Some(other) = pair {
                origins[header + 1 + other] = Some(row);
            }
        }
        for (row, origin) in given.iter().zip(origins).skip(header) {
            match origin {
                Some(origin) if has_same_columns => self.cells(origin, row, takes, true)?,
                None if dropping.is_some() => self.cells(old_names, row, takes, false)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// A new row takes only the shape of `stored`, with an empty cell in each column that is hidden.
    fn cells(
        &mut self,
        stored: &Node,
        given: &Node,
        takes: &Takes<'_>,
        is_own: bool,
    ) -> Result<(), Doubt> {
        let old = self.stored.document;
        let cells: Vec<Node> = old.fields(stored).collect();
        let delimiter = match &cells[..] {
            [first, second, ..] => old.raw(Span::new(first.whole.end, second.whole.start)),
            _ => "",
        };
        let mut own = self.given.fields(given);
        let mut after = None;
        for cell in &cells {
            if self.stored.is_removed(cell) {
                let text = if is_own { old.raw(cell.whole) } else { "" };
                match after {
                    Some(end) => self.insert(end, [delimiter, text].concat()),
                    None => self.insert(given.whole.start, [text, delimiter].concat()),
                }
                continue;
            }
            let own = own.next().ok_or(Doubt::Columns(String::new()))?;
            if is_own {
                self.node(cell, &own, takes, Fill::Hidden)?;
            }
            after = Some(own.whole.end);
        }
        Ok(())
    }
}

fn texts(view: View<'_>, row: &Node) -> Vec<String> {
    view.fields(row)
        .map(|cell| view.text(&cell).into_owned())
        .collect()
}

/// A row as a record under the names of its columns.
fn item(view: View<'_>, row: &Node, names: &[String]) -> Item {
    let mut item = Item {
        has_hidden: view.hides_part_of(row),
        ..Item::default()
    };
    let cells = texts(view, row);
    for (name, cell) in names.iter().zip(&cells) {
        item.add_member(name.trim(), cell);
        item.has_mark |= cell.contains(MARK);
    }
    item.look = std::hash::BuildHasher::hash_one(&foldhash::fast::FixedState::default(), &cells);
    item
}
