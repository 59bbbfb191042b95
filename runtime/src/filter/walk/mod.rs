//! The one walk that judges a tree of any format, and says what it takes as [`Edits`].
//!
//! [`fields`] judges each field, [`table`] gives cells their names, and [`text`] searches what
//! remains, where it may find another document. [`broken`] decides on what could not be read.

mod broken;
mod fields;
mod hide;
mod level;
mod report;
mod table;
mod text;

use std::borrow::Cow;
use std::ops::Range;

use openapi2mcp_contract::naming::clip;
use openapi2mcp_contract::{Policy, Shape};

pub(super) use report::{MAX_PATHS, Report};

use super::edit::{Edit, Edits};
use super::known::{Known, unescaped};
use super::tree::{
    Document, Form, Health, MAX_DEPTH, Node, Quoting, Span, Syntax, base64_runs, text_in_base64,
};
use level::Level;
use table::Columns;

/// What a text is searched for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scrutiny {
    Full,
    /// The curation's rules, and known values.
    Rules,
    /// Only known values.
    Known,
}

/// How sure it is that a document's fields hold data, and not code, a template or a manual. The
/// curation's rules hold in every case.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Certainty {
    /// Lines that only look like fields. The search of the text judges their names.
    Prose,
    /// A placeholder or a sentence stays.
    Possible,
    /// A placeholder stays.
    Likely,
    Certain,
}

pub(super) struct Walk<'w, 'a> {
    policy: &'w Policy<'a>,
    /// The server's credentials.
    own: &'w Known,
    /// What this call has withheld so far, and the caller's own credentials.
    pub known: &'w mut Known,
    /// A value may be withheld after the text that quotes it, so `known` takes a second walk.
    pub erases_known: bool,
    /// Some text was written in a way that hides a known value from a search of the source.
    pub has_opaque_text: bool,
    pub report: Report,
    depth: usize,
    /// The bytes that documents inside strings may still take, one within the other.
    room: usize,
    /// How many verdicts are remembered.
    slots: usize,
    /// Kept between strings to spare the allocation.
    found: Vec<Range<usize>>,
}

/// The walk's work on one document.
struct Reading<'d> {
    document: &'d Document<'d>,
    certainty: Certainty,
    scrutiny: Scrutiny,
    /// Its text is searched by another reading, and this one only applies rules to fields.
    is_extra: bool,
    /// JSON or markup may stand in the middle of its lines, where no field reads it.
    has_loose_documents: bool,
    /// That of the walk at the root.
    depth: usize,
    edits: Edits,
    /// What the curation allows, which a search of the whole text must leave alone.
    allowed: Vec<Span>,
}

/// What surrounds a node.
#[derive(Clone, Copy)]
struct Place<'p> {
    above: Option<&'p Above<'p>>,
    scrutiny: Scrutiny,
    /// The names that a record further up gives to the cells of rows.
    columns: Option<&'p Columns>,
}

/// The names above a value, innermost first.
struct Above<'k>(&'k str, Option<&'k Above<'k>>);

impl<'w, 'a> Walk<'w, 'a> {
    pub fn new(policy: &'w Policy<'a>, own: &'w Known, known: &'w mut Known, size: usize) -> Self {
        Self {
            policy,
            own,
            known,
            erases_known: false,
            has_opaque_text: false,
            report: Report::default(),
            depth: 0,
            room: 2 * size + (1 << 20),
            slots: 0,
            found: Vec::new(),
        }
    }

    /// A whole reply that is a document.
    pub fn document(
        &mut self,
        document: &Document<'_>,
        shapes: &[&'a Shape],
        scrutiny: Scrutiny,
    ) -> Edits {
        let certainty = match (document.syntax, document.health) {
            (Syntax::Yaml, _) => Certainty::Likely,
            (Syntax::Html, _) => Certainty::Possible,
            (_, Health::Sound) => Certainty::Certain,
            _ => Certainty::Likely,
        };
        let mut reading = Reading::new(document, certainty, scrutiny);
        self.read(
            &mut reading,
            &mut Level::new(shapes.to_vec()),
            Place::top(scrutiny),
        );
        reading.edits
    }

    /// A whole reply that is text, in a known syntax or none.
    pub fn any_text(&mut self, text: &str, syntax: Option<Syntax>, shapes: &[&'a Shape]) -> Edits {
        match syntax {
            Some(syntax) => self.document(&Document::read(text, syntax), shapes, Scrutiny::Full),
            None => self.text(
                text,
                &mut Level::new(shapes.to_vec()),
                Place::top(Scrutiny::Full),
            ),
        }
    }

    /// The server's own words, which may quote something.
    pub fn message(&mut self, text: &str) -> Edits {
        self.search(text, Scrutiny::Full, &[])
    }

    fn read(&mut self, reading: &mut Reading<'_>, level: &mut Level<'a>, place: Place<'_>) {
        let document = reading.document;
        reading.depth = self.depth;
        self.node(reading, &document.root, level, place);
        // What no field holds: tags, comments and the lines of YAML that are no entry.
        let scrutiny = match document.syntax {
            _ if reading.is_extra => return,
            Syntax::Json => return,
            Syntax::Yaml => place.scrutiny,
            _ => Scrutiny::Known,
        };
        let found = self.search(document.source(), scrutiny, &reading.allowed);
        reading.edits.merge(found.list);
        if reading.has_loose_documents && self.mentions_a_rule(document.source()) {
            let found = self.documents_in(document.source(), level, place);
            reading.edits.merge(found);
        }
    }

    fn node(
        &mut self,
        reading: &mut Reading<'_>,
        node: &Node,
        level: &mut Level<'a>,
        place: Place<'_>,
    ) {
        match node.form {
            Form::Record | Form::List => self.fields(reading, node, level, place, None),
            Form::Text(quoting) => self.scalar(reading, node, quoting, level, place),
            Form::Number => self.number(reading, node),
            Form::Unread => self.unread(reading, node, level, place),
            Form::Boolean | Form::Null => {}
        }
    }

    /// Goes `levels` deeper, unless that passes the limit.
    fn descend(&mut self, levels: usize) -> bool {
        if self.depth + levels > MAX_DEPTH {
            return false;
        }
        self.depth += levels;
        true
    }
}

/// Whether any of the names is in a text, under any escapes or in base64.
fn mentions<'n>(text: &str, names: impl Iterator<Item = &'n str>) -> bool {
    let names: Vec<String> = names.map(str::to_lowercase).collect();
    !names.is_empty() && has_any(text, &names)
}

fn has_any(text: &str, names: &[String]) -> bool {
    let unescaped = unescaped(text);
    let unescaped = String::from_utf8_lossy(&unescaped);
    // Undoing `\n` would join a line to a name that starts with `n`, or swallow that letter.
    let spellings = if unescaped == text {
        &[text][..]
    } else {
        &[text, &unescaped]
    };
    for spelling in spellings {
        let lower = spelling.to_lowercase();
        if names.iter().any(|name| lower.contains(name)) {
            return true;
        }
    }
    // A line break may part two runs or lie within one, so only this spelling keeps them apart.
    let text = Quoting::Backslash.decode(text);
    base64_runs(&text)
        .filter_map(|run| text_in_base64(&text[run.range()]))
        .any(|(_, decoded)| has_any(&decoded, names))
}

/// A name as it is judged for each value under it. The middle of a very long one is left out,
/// since the cost would be its length times their number.
#[inline]
fn abridged(name: &str) -> Cow<'_, str> {
    const END: usize = 128;
    if name.len() <= 2 * END {
        return name.into();
    }
    let tail = &name[name.ceil_char_boundary(name.len() - END)..];
    [clip(name, END), tail].concat().into()
}

impl<'d> Reading<'d> {
    fn new(document: &'d Document<'d>, certainty: Certainty, scrutiny: Scrutiny) -> Self {
        Self {
            document,
            certainty,
            scrutiny,
            is_extra: false,
            has_loose_documents: document.syntax == Syntax::Yaml
                && document.health != Health::Sound,
            depth: 0,
            edits: Edits::default(),
            allowed: Vec::new(),
        }
    }

    fn mark(&mut self, span: Span) {
        self.edits.list.push(Edit::mark(span));
    }
}

impl<'p> Place<'p> {
    fn top(scrutiny: Scrutiny) -> Self {
        Self {
            above: None,
            scrutiny,
            columns: None,
        }
    }

    /// The name of the field that a value is in.
    fn name(self) -> &'p str {
        self.above.map_or("", |above| above.0)
    }

    /// The names from the root down.
    fn path(self) -> Vec<&'p str> {
        let above = std::iter::successors(self.above, |above| above.1);
        let mut names: Vec<_> = above.map(|above| above.0).collect();
        names.reverse();
        names
    }
}
