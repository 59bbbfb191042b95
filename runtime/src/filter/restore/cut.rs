//! Refuses a body that ends where a result was cut, and so would erase the rest.

use foldhash::HashSet;

use super::recast::json_in;
use super::view::View;
use super::{Doubt, Fill, Write};
use crate::filter::edit::Edits;
use crate::filter::fit::{self, Shown, Side};
use crate::filter::tree::{Document, Form, Node, Syntax};

/// The model may have edited or removed this many of the last items or lines that it read.
const SLACK: usize = 3;
/// As many bytes of text.
const TEXT_SLACK: usize = 400;

/// `path` leads to the stored value that `body` overwrites.
pub(super) fn check(
    stored: &Document<'_>,
    edits: &Edits,
    path: &[String],
    given: View<'_>,
    body: &Node,
    write: &Write<'_>,
) -> Result<(), Doubt> {
    let budget = fit::budget(write.max_bytes);
    if stored.source().len() <= budget {
        return Ok(());
    }
    let mut read = Document::read(edits.apply(stored.source()), Syntax::Json);
    if stored.is_lines() {
        read = read.into_lines();
    }
    if read.size(&read.root, write.max_bytes) <= write.max_bytes {
        return Ok(());
    }
    let all = fit::shrink(&read, budget, "", Side::Start).shown;
    let (mut node, mut shown) = (read.root, &all);
    for name in path {
        let Shown::Fields(fields) = shown else {
            return Ok(());
        };
        let mut fields = read.fields(&node).zip(fields);
        let Some(field) = fields.find(|(field, _)| read.name(field).as_deref() == Some(name))
        else {
            return Ok(());
        };
        (node, shown) = field;
    }
    let cuts = Cuts {
        read: View::whole(&read),
        given,
        max_bytes: write.max_bytes,
    };
    cuts.node(&node, shown, body, "", write.fill)
}

/// For a resource that is one text.
pub(super) fn check_text(read: &str, given: &str, max_bytes: usize) -> Result<(), Doubt> {
    if read.len() <= max_bytes {
        return Ok(());
    }
    text(read, fit::budget(max_bytes), given, max_bytes, "")
}

struct Cuts<'c> {
    read: View<'c>,
    given: View<'c>,
    max_bytes: usize,
}

impl Cuts<'_> {
    fn node(
        &self,
        read: &Node,
        shown: &Shown,
        given: &Node,
        path: &str,
        fill: Fill,
    ) -> Result<(), Doubt> {
        let shown = match shown {
            Shown::Text(bytes) => {
                return text(
                    &self.read.text(read),
                    *bytes,
                    &self.given.text(given),
                    self.max_bytes,
                    path,
                );
            }
            Shown::Fields(shown) if read.form == given.form => shown,
            Shown::Fields(_) if matches!(given.form, Form::Text(_)) => {
                let Some(json) = json_in(&self.given.text(given), read.form) else {
                    return Ok(());
                };
                let inside = Cuts {
                    read: self.read,
                    given: View::whole(&json),
                    max_bytes: self.max_bytes,
                };
                return inside.node(read, shown, &json.root, path, Fill::Hidden);
            }
            _ => return Ok(()),
        };
        let fields: Vec<Node> = self.read.fields(read).collect();
        if fields.len() > shown.len() && (read.form == Form::List || fill == Fill::Hidden) {
            self.fields(&fields, shown.len(), given, path)?;
        }
        let fill = if fill == Fill::All && read.form == Form::Record {
            Fill::All
        } else {
            Fill::Hidden
        };
        for (at, (field, shown)) in fields.iter().zip(shown).enumerate() {
            if *shown == Shown::Whole {
                continue;
            }
            let own = match self.read.name(field) {
                Some(name) => self.given.document.field(given, &name),
                None => self.given.fields(given).nth(at),
            };
            if let Some(own) = own {
                self.node(
                    field,
                    shown,
                    &own,
                    &fit::path_of(self.read.document, path, field),
                    fill,
                )?;
            }
        }
        Ok(())
    }

    fn fields(&self, read: &[Node], shown: usize, given: &Node, path: &str) -> Result<(), Doubt> {
        let identity = |view: View<'_>, field: &Node| match view.name(field) {
            Some(name) => (name.into_owned(), 0),
            None => (String::new(), view.look(field)),
        };
        let own: Vec<_> = self
            .given
            .fields(given)
            .map(|field| identity(self.given, &field))
            .collect();
        let count = own.len();
        let own: HashSet<_> = own.into_iter().collect();
        let Some(last) = read
            .iter()
            .rposition(|field| own.contains(&identity(self.read, field)))
        else {
            return Ok(());
        };
        // Where items repeat, only their number tells how far the list goes.
        let has_repeats = own.len() < count;
        let end = if has_repeats {
            count.min(last + 1)
        } else {
            last + 1
        };
        let lost: usize = read[end..].iter().map(|field| field.whole.len()).sum();
        if count < read.len() && ends_at_cut(end, shown, SLACK, lost, self.max_bytes) {
            return Err(Doubt::Cut(path.to_owned(), read.len() - end));
        }
        Ok(())
    }
}

fn text(read: &str, shown: usize, given: &str, max_bytes: usize, path: &str) -> Result<(), Doubt> {
    if given.len() >= read.len() {
        return Ok(());
    }
    let mut lines = given
        .lines()
        .rev()
        .filter(|line| !line.trim().is_empty())
        .take(SLACK);
    // A line may occur many times, so it is looked for where the given text ends.
    let from = read.floor_char_boundary(given.len().saturating_sub(SLACK * TEXT_SLACK));
    let end = lines.find_map(|line| {
        let tail = &line[line.ceil_char_boundary(line.len().saturating_sub(TEXT_SLACK))..];
        let places = read[from..]
            .match_indices(tail)
            .map(|(at, _)| from + at + tail.len());
        places.min_by_key(|end| end.abs_diff(given.len()))
    });
    let has_end = read
        .trim_end()
        .lines()
        .next_back()
        .is_some_and(|last| given.trim_end().ends_with(last) && last.len() > 8);
    match end {
        Some(end)
            if !has_end
                && ends_at_cut(end, shown, TEXT_SLACK, read[end..].trim().len(), max_bytes) =>
        {
            Err(Doubt::Cut(
                path.to_owned(),
                read[end..].trim().lines().count(),
            ))
        }
        _ => Ok(()),
    }
}

/// Whether what ends at `end` ends where the first part did, or so early after it that a later part
/// must be missing. Removing a little from the very end is an edit.
fn ends_at_cut(
    end: usize,
    shown: usize,
    slack: usize,
    lost_bytes: usize,
    max_bytes: usize,
) -> bool {
    let is_after_first_part = end + slack >= shown;
    lost_bytes > 0 && is_after_first_part && (end <= shown + slack || lost_bytes > max_bytes / 8)
}
