//! Every format as one tree of fields with spans: a [`Document`] and its [`Node`]s.
//!
//! The tree is never held whole. A reader finds where the large nodes end, and reads a node's
//! fields when they are asked for, so a document takes little more memory than its text.

mod base64;
mod convert;
mod csv;
mod events;
mod form;
mod json;
mod lazy;
mod markup;
mod quoting;
mod sniff;
mod tags;
mod yaml;

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use openapi2mcp_contract::sensitive::Kind;

pub(crate) use base64::{base64_runs, text_in_base64};
pub(crate) use quoting::{Quoting, entity};
pub(crate) use sniff::sniff;

/// How deep a reply may nest, with all the documents inside it. Every walk is a recursion.
pub(crate) const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// One value, or several that follow each other.
    Json,
    Xml,
    Html,
    /// Also any other text with `name: value` lines.
    Yaml,
    Csv,
    Form,
    /// Server-sent events.
    Events,
}

/// A stretch of a text, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Node {
    /// An item of a list has none, nor has text between elements.
    pub name: Option<Span>,
    /// With its name, or its tags.
    pub whole: Span,
    /// With its quotes or brackets.
    pub value: Span,
    /// Without them.
    pub inner: Span,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Record,
    List,
    Text(Quoting),
    Number,
    Boolean,
    Null,
    /// All that follows the place where a document is broken.
    Unread,
}

/// How far a document could be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Health {
    Sound,
    /// Something is wrong with it, but all of it was read.
    Flawed,
    BrokenAt(usize),
    TooDeepAt(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Document<'t> {
    text: Cow<'t, str>,
    pub syntax: Syntax,
    pub health: Health,
    pub root: Node,
    /// Where a node ends, by its start, for those whose end is costly to find.
    ends: HashMap<usize, usize>,
    /// What stands between the cells of CSV.
    delimiter: u8,
    /// The root is a list of the YAML documents in one stream.
    has_parts: bool,
}

impl<'t> Document<'t> {
    /// Reads as far as the text goes as `syntax`.
    pub fn read(text: impl Into<Cow<'t, str>>, syntax: Syntax) -> Self {
        let text = text.into();
        let mut document = Self {
            root: Node::plain(Span::new(0, text.len()), Form::Record),
            text,
            syntax,
            health: Health::Sound,
            ends: HashMap::default(),
            delimiter: b',',
            has_parts: false,
        };
        match syntax {
            Syntax::Json => json::survey(&mut document),
            Syntax::Xml | Syntax::Html => markup::survey(&mut document),
            Syntax::Yaml => yaml::survey(&mut document),
            Syntax::Csv => csv::survey(&mut document),
            Syntax::Form | Syntax::Events => {}
        }
        document
    }

    pub fn source(&self) -> &str {
        &self.text
    }

    pub fn into_source(self) -> Cow<'t, str> {
        self.text
    }

    #[inline]
    pub fn raw(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// The members of a record or the items of a list, in order.
    pub fn fields(&self, parent: &Node) -> Fields<'_> {
        let at = match (self.is_markup(), parent.name) {
            _ if !parent.has_fields() => parent.whole.end,
            // Attributes come first.
            (true, Some(name)) => name.end,
            _ => parent.inner.start,
        };
        Fields {
            document: self,
            parent: *parent,
            at,
        }
    }

    /// The last field of this name, which is the one that most readers take.
    pub fn field(&self, parent: &Node, name: &str) -> Option<Node> {
        let named = |field: &Node| self.name(field).is_some_and(|own| own == name);
        self.fields(parent).filter(named).last()
    }

    /// The field at a dotted path from the root. A name may have dots of its own.
    pub fn at(&self, path: &str) -> Option<Node> {
        let by_steps = || {
            path.split('.')
                .try_fold(self.root, |node, step| self.field(&node, step))
        };
        self.field(&self.root, path).or_else(by_steps)
    }

    /// The entries that the later lines of a YAML scalar may have.
    #[inline]
    pub fn lines_in(&self, scalar: &Node) -> Option<Node> {
        if self.syntax != Syntax::Yaml || scalar.form != Form::Text(Quoting::Plain) {
            return None;
        }
        let start = scalar.value.start + self.raw(scalar.value).find('\n')? + 1;
        Some(Node::plain(
            Span::new(start, scalar.value.end),
            Form::Record,
        ))
    }

    /// Whether the unread rest of JSON follows its last whole value, and is inside none.
    pub fn is_outside(&self, rest: &Node) -> bool {
        self.fields(&self.root).last().as_ref() == Some(rest)
    }

    /// The unread rest with the end that it lacks, if it is one string or one tag.
    pub fn completed(&self, rest: &Node) -> Option<String> {
        let rest = self.raw(rest.value);
        match self.syntax {
            Syntax::Json => json::completed(rest),
            _ => tags::completed(rest),
        }
    }

    #[inline]
    pub fn name(&self, node: &Node) -> Option<Cow<'_, str>> {
        let name = self.raw(node.name?);
        Some(match self.syntax {
            Syntax::Xml | Syntax::Html => name.rsplit(':').next().unwrap_or(name).into(),
            _ => self.name_quoting().decode(name),
        })
    }

    pub fn name_quoting(&self) -> Quoting {
        match self.syntax {
            Syntax::Json | Syntax::Yaml => Quoting::Backslash,
            Syntax::Form => Quoting::Percent,
            _ => Quoting::Plain,
        }
    }

    /// What a scalar says. For an element, that is its first text.
    pub fn text(&self, node: &Node) -> Cow<'_, str> {
        match node.form {
            Form::Text(quoting) => quoting.decode(self.raw(node.inner)),
            Form::Number | Form::Boolean | Form::Unread => self.raw(node.inner).into(),
            Form::Record if self.is_markup() => markup::first_text(self, node),
            Form::Record | Form::List | Form::Null => "".into(),
        }
    }

    /// A list has the kind of its items, and text wins among mixed ones.
    pub fn kind(&self, node: &Node) -> Kind {
        match node.form {
            Form::Null | Form::Unread => Kind::Unknown,
            Form::Boolean => Kind::Boolean,
            Form::Number => Kind::Number,
            Form::Text(_) if self.syntax == Syntax::Json => Kind::Text,
            Form::Text(_) => kind_of_text(&self.text(node)),
            Form::Record if self.is_markup() => markup::kind(self, node),
            Form::Record => {
                let mut members = self.fields(node).peekable();
                if members.peek().is_some() && members.all(|member| !member.has_fields()) {
                    Kind::Map
                } else {
                    Kind::Object
                }
            }
            Form::List => self.kind_of_items(node, 0),
        }
    }

    fn kind_of_items(&self, list: &Node, depth: usize) -> Kind {
        /// Nothing limits the depth of YAML before it is walked.
        const DEEPEST: usize = 8;
        if depth == DEEPEST {
            return Kind::Text;
        }
        let mut first = Kind::Unknown;
        for item in self.fields(list) {
            let kind = match item.form {
                Form::Record => Kind::Object,
                Form::List if first != Kind::Unknown => continue,
                Form::List => self.kind_of_items(&item, depth + 1),
                _ => self.kind(&item),
            };
            if kind == Kind::Text {
                return kind;
            }
            if first == Kind::Unknown {
                first = kind;
            }
        }
        first
    }

    pub fn is_markup(&self) -> bool {
        matches!(self.syntax, Syntax::Xml | Syntax::Html)
    }

    /// Whether a field of a row holds one of its values, and is no attribute or comment.
    pub fn is_cell(&self, field: &Node) -> bool {
        match field.name {
            Some(name) => self.is_markup() && tags::is_among(self.raw(name), "td th"),
            None => !self.is_markup() && field.form != Form::Unread,
        }
    }

    /// Whether a field is an attribute, which stands before its element's content.
    pub fn is_attribute(&self, field: &Node) -> bool {
        self.is_markup() && field.name.is_some() && !self.raw(field.whole).starts_with('<')
    }

    fn read_to(&self) -> usize {
        match self.health {
            Health::Sound | Health::Flawed => self.text.len(),
            Health::BrokenAt(at) | Health::TooDeepAt(at) => at,
        }
    }
}

pub(crate) struct Fields<'d> {
    document: &'d Document<'d>,
    parent: Node,
    at: usize,
}

impl Fields<'_> {
    /// As `take(count).for_each(each)` does, and faster for JSON.
    #[inline]
    pub fn take_each(&mut self, count: usize, each: impl FnMut(Node)) {
        let document = self.document;
        match (document.syntax, document.health) {
            (Syntax::Json, Health::Sound) if self.parent.has_fields() => {
                json::each_sound(document, &self.parent, &mut self.at, count, each);
            }
            _ => self.take(count).for_each(each),
        }
    }
}

impl Iterator for Fields<'_> {
    type Item = Node;

    #[inline]
    fn next(&mut self) -> Option<Node> {
        let (document, parent, at) = (self.document, &self.parent, &mut self.at);
        if !parent.has_fields() {
            return None;
        }
        match document.syntax {
            Syntax::Json => json::next(document, parent, at),
            Syntax::Xml | Syntax::Html => markup::next(document, parent, at),
            Syntax::Yaml => yaml::next(document, parent, at),
            Syntax::Csv => csv::next(document, parent, at),
            Syntax::Form => form::next(document, at),
            Syntax::Events => events::next(document, at),
        }
    }
}

impl Node {
    /// A node with no name and nothing around its value.
    fn plain(span: Span, form: Form) -> Self {
        Self {
            name: None,
            whole: span,
            value: span,
            inner: span,
            form,
        }
    }

    /// A node with one byte on each side of its value.
    fn enclosed(span: Span, form: Form) -> Self {
        Self {
            inner: Span::new(span.start + 1, span.end - 1),
            ..Self::plain(span, form)
        }
    }

    /// A node with one byte before its value, and nothing that ends it.
    fn unclosed(span: Span, form: Form) -> Self {
        Self {
            inner: Span::new(span.start + 1, span.end),
            ..Self::plain(span, form)
        }
    }

    fn named(self, name: Span, start: usize) -> Self {
        Self {
            name: Some(name),
            whole: Span::new(start, self.whole.end),
            ..self
        }
    }

    pub fn has_fields(&self) -> bool {
        matches!(self.form, Form::Record | Form::List)
    }
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// Without the white space at its ends.
    pub fn trimmed(self, text: &str) -> Self {
        let from_start = text[self.range()].trim_ascii_start();
        let start = self.end - from_start.len();
        Self::new(start, start + from_start.trim_ascii_end().len())
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self::new(range.start, range.end)
    }
}

/// The kind that a value in untyped text would have in JSON.
fn kind_of_text(text: &str) -> Kind {
    match text.trim() {
        "true" | "false" => Kind::Boolean,
        digits if digits.len() < 4 && digits.parse::<u16>().is_ok() => Kind::Number,
        _ => Kind::Text,
    }
}

/// The end of the run of bytes from `from` that pass the test.
#[inline]
fn skip(bytes: &[u8], from: usize, test: impl Fn(u8) -> bool) -> usize {
    let mut at = from;
    while at < bytes.len() && test(bytes[at]) {
        at += 1;
    }
    at
}

/// Where the line that holds `from` ends, before its line feed.
fn line_end(bytes: &[u8], from: usize) -> usize {
    match memchr::memchr(b'\n', &bytes[from..]) {
        Some(length) => from + length,
        None => bytes.len(),
    }
}
