//! Refuses a body that ends where a result was cut, and so would erase the rest.

use foldhash::{HashMap, HashSet};

use super::recast::json_in;
use super::view::View;
use super::{Doubt, Fill};
use crate::filter::edit::Edits;
use crate::filter::fit::{self, Shown, Side};
use crate::filter::tree::{Document, Form, Node, Syntax, text_in_base64};

/// The model may have edited or removed this many of the last items or lines that it read.
const SLACK: usize = 3;
/// As many bytes of text.
const TEXT_SLACK: usize = 400;

/// A reply that is too large for one result, as the model read its first part.
pub(super) struct CutReply {
    read: Document<'static>,
    shown: Shown,
    max_bytes: usize,
}

impl CutReply {
    pub fn of(stored: &Document<'_>, edits: &Edits, max_bytes: usize) -> Option<Self> {
        let budget = fit::budget(max_bytes);
        if stored.source().len() <= budget {
            return None;
        }
        let mut read = Document::read(edits.apply(stored.source()), Syntax::Json);
        if stored.is_lines() {
            read = read.into_lines();
        }
        if read.size(&read.root, max_bytes) <= max_bytes {
            return None;
        }
        let shown = fit::shrink(&read, budget, "", Side::Start).shown;
        Some(Self {
            read,
            shown,
            max_bytes,
        })
    }

    /// `path` leads, by names and positions, to the stored value that `body` overwrites.
    pub fn check(
        &self,
        path: &[String],
        given: View<'_>,
        body: &Node,
        fill: Fill,
    ) -> Result<(), Doubt> {
        let (mut node, mut shown) = (self.read.root, &self.shown);
        for step in path {
            let Shown::Fields(fields) = shown else {
                return Ok(());
            };
            let mut fields = self.read.fields(&node).zip(fields);
            let field = match (node.form, step.parse()) {
                (Form::List, Ok(position)) => fields.nth(position),
                _ => fields.find(|(field, _)| self.read.name(field).as_deref() == Some(step)),
            };
            let Some(field) = field else { return Ok(()) };
            (node, shown) = field;
        }
        let cuts = Cuts {
            read: View::whole(&self.read),
            given,
            max_bytes: self.max_bytes,
        };
        cuts.node(&node, shown, body, &path.join("."), fill)
    }
}

/// For a read that has a next page. That page is not read, so nothing hidden in it could go back.
pub(super) fn check_page(
    old: View<'_>,
    stored: &Node,
    new: View<'_>,
    given: &Node,
) -> Result<(), Doubt> {
    let mut lists = vec![(*stored, *given)];
    for field in old.fields(stored) {
        let own = old
            .name(&field)
            .and_then(|name| new.document.field(given, &name));
        lists.extend(own.map(|own| (field, own)));
    }
    for (page, own) in lists
        .iter()
        .filter(|(page, own)| page.form == Form::List && own.form == Form::List)
    {
        let (shown, count) = (old.fields(page).count(), new.fields(own).count());
        if count > 0 && (old.hides_part_of(page) || count.abs_diff(shown) <= SLACK) {
            return Err(Doubt::Paged(
                old.name(page).unwrap_or_default().into_owned(),
            ));
        }
    }
    Ok(())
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
        for (field, shown) in fields.iter().zip(shown) {
            if *shown == Shown::Whole {
                continue;
            }
            let own = match self.read.name(field) {
                Some(name) => self.given.document.field(given, &name),
                // An item that was cut took up all the room, wherever it stands now.
                None => self.given.fields(given).max_by_key(|item| item.whole.len()),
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
        let last = read
            .iter()
            .rposition(|field| own.contains(&identity(self.read, field)));
        let end = match last {
            // Where items repeat or most were edited, only their number tells how far the list goes.
            Some(last) if own.len() == count && count < 2 * (last + 1) => last + 1,
            Some(last) if own.len() < count => count.min(last + 1),
            _ => count.min(read.len()),
        };
        let lost: usize = read[end..].iter().map(|field| field.whole.len()).sum();
        if count < read.len() && ends_at_cut(end, shown, SLACK, lost, self.max_bytes) {
            return Err(Doubt::Cut(path.to_owned(), read.len() - end));
        }
        Ok(())
    }
}

fn text(read: &str, shown: usize, given: &str, max_bytes: usize, path: &str) -> Result<(), Doubt> {
    if let Some((_, given)) = text_in_base64(given) {
        return match text_in_base64(read) {
            Some((_, decoded)) => text(
                &decoded,
                shown * decoded.len() / read.len(),
                &given,
                max_bytes,
                path,
            ),
            None => text(read, shown, &given, max_bytes, path),
        };
    }
    match end_in(read, given) {
        Some(end)
            if given.len() < read.len()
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

/// How far into `read` the last line of `given` reaches that both have.
fn end_in(read: &str, given: &str) -> Option<usize> {
    /// A shorter line may be anywhere by chance.
    const TELLING: usize = 6;
    let mut ends: HashMap<&str, Vec<usize>> = HashMap::default();
    for (end, line) in with_ends(read) {
        ends.entry(line).or_default().push(end);
    }
    let lines: Vec<_> = with_ends(given).collect();
    for &(own_end, line) in lines.iter().rev().filter(|(_, line)| line.len() >= TELLING) {
        if let Some(ends) = ends.get(line) {
            // Of equal lines, the last one of the text is that one, and another is the nearest.
            let is_last = read[ends[ends.len() - 1]..].trim().len() < TELLING && ends.len() < SLACK;
            return ends.iter().copied().min_by_key(|&end| {
                if is_last {
                    read.len() - end
                } else {
                    end.abs_diff(own_end)
                }
            });
        }
        // A very long line may have been cut in the middle.
        if line.len() > TEXT_SLACK && own_end + TEXT_SLACK >= given.len() {
            let tail = &line[line.ceil_char_boundary(line.len() - TEXT_SLACK)..];
            let ends = read.match_indices(tail).map(|(at, _)| at + tail.len());
            if let Some(end) = ends.min_by_key(|end| end.abs_diff(own_end)) {
                return Some(end);
            }
        }
    }
    None
}

/// Each line, without the white space at its end, and where the next one starts.
fn with_ends(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end, line.trim_end()))
    })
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
