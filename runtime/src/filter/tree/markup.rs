//! Reads XML and HTML, well-formed or not. An element's fields are its attributes, its elements
//! and the text between them.

use std::borrow::Cow;

use foldhash::HashMap;
use openapi2mcp_contract::sensitive::Kind;

use super::tags::{Token, attribute, is_among, token};
use super::{Document, Form, Health, MAX_DEPTH, Node, Quoting, Span, Syntax, kind_of_text, skip};

/// HTML elements that have no content.
const VOID: &str = "area base br col embed hr img input link meta source track wbr";
/// HTML elements whose content is not markup.
const RAW: &str = "script style";
/// HTML tags that only group a table's rows, and are passed over.
const GROUPS: &str = "thead tbody tfoot";
/// Pages close these out of order, and no rule names them.
const LAYOUT: &str = "a b body center div em font form html i li p span strong td th tr u";

struct Open {
    start: usize,
    name: Span,
    /// It holds only text so far, so that its end is the first end tag.
    is_leaf: bool,
}

struct Survey<'d> {
    text: &'d str,
    is_html: bool,
    open: Vec<Open>,
    ends: &'d mut HashMap<usize, usize>,
    /// Where an element of each name was first closed by another's end tag.
    cut_short: HashMap<&'d str, usize>,
    health: Health,
}

/// Notes where the content of each element ends, unless that is plain to see.
pub(super) fn survey(document: &mut Document<'_>) {
    let mut survey = Survey {
        text: &document.text,
        is_html: document.syntax == Syntax::Html,
        open: Vec::new(),
        ends: &mut document.ends,
        cut_short: HashMap::default(),
        health: Health::Sound,
    };
    survey.run();
    document.health = survey.health;
    let (read_to, length) = (document.read_to(), document.text.len());
    if read_to < length {
        // What was open at the break holds all the rest.
        for end in document.ends.values_mut().filter(|end| **end >= read_to) {
            *end = length;
        }
    }
}

impl<'d> Survey<'d> {
    fn run(&mut self) {
        let bytes = self.text.as_bytes();
        let mut at = 0;
        while at < bytes.len() && matches!(self.health, Health::Sound | Health::Flawed) {
            let (token, mut end) = token(bytes, at);
            match token {
                Token::Start { name, .. } | Token::End { name } if self.is(name, GROUPS) => {
                    self.branch();
                }
                Token::Start { name, is_empty } => {
                    end = self.start(Span::new(at, end), name, is_empty)
                }
                Token::End { name } => self.end(at, name),
                Token::CutOff => self.health = Health::BrokenAt(at),
                Token::Text if bytes[at] == b'<' => self.health = Health::Flawed,
                Token::Text | Token::Data(_) | Token::Comment(_) => {}
            }
            at = end;
        }
        self.close_from(0, bytes.len());
    }

    /// Gives the place where the next token starts.
    fn start(&mut self, tag: Span, name: Span, is_empty: bool) -> usize {
        self.close_sibling(tag.start, name);
        self.branch();
        if is_empty || self.is(name, VOID) {
            return tag.end;
        }
        if self.open.len() == MAX_DEPTH {
            self.health = Health::TooDeepAt(tag.start);
            return tag.end;
        }
        let is_raw = self.is(name, RAW);
        self.open.push(Open {
            start: tag.start,
            name,
            is_leaf: !is_raw,
        });
        if is_raw {
            return raw_text_end(self.text, tag.end, self.name(name));
        }
        tag.end
    }

    /// In HTML a cell, a row or an item ends the one before it.
    fn close_sibling(&mut self, at: usize, name: Span) {
        const ENDS: [(&str, &str); 6] = [
            ("td th", "td th"),
            ("tr", "td th tr"),
            ("dt dd", "dt dd"),
            ("li", "li"),
            ("option", "option"),
            ("p", "p"),
        ];
        let Some((_, ended)) = ENDS.into_iter().find(|(names, _)| self.is(name, names)) else {
            return;
        };
        let alike = self
            .open
            .iter()
            .rev()
            .take_while(|open| self.is(open.name, ended));
        self.close_from(self.open.len() - alike.count(), at);
    }

    fn end(&mut self, at: usize, name: Span) {
        let name = self.name(name);
        let matching = |open: &Open| self.name(open.name).eq_ignore_ascii_case(name);
        let Some(position) = self.open.iter().rposition(matching) else {
            self.branch();
            self.health = match self.cut_short.get(name) {
                // It went on past where it seemed to end, so nothing after that place is certain.
                Some(&end) if !is_among(name, LAYOUT) => Health::BrokenAt(end),
                _ => Health::Flawed,
            };
            return;
        };
        self.close_from(position + 1, at);
        if let Some(open) = self.open.pop()
            && !open.is_leaf
        {
            self.ends.insert(open.start, at);
        }
    }

    /// Ends elements that have no end tag of their own.
    fn close_from(&mut self, position: usize, at: usize) {
        for open in self.open.drain(position..) {
            self.ends.insert(open.start, at);
            self.cut_short
                .entry(&self.text[open.name.range()])
                .or_insert(at);
            if self.health == Health::Sound {
                self.health = Health::Flawed;
            }
        }
    }

    fn branch(&mut self) {
        if let Some(parent) = self.open.last_mut() {
            parent.is_leaf = false;
        }
    }

    fn name(&self, name: Span) -> &'d str {
        &self.text[name.range()]
    }

    fn is(&self, name: Span, html_names: &str) -> bool {
        self.is_html && is_among(self.name(name), html_names)
    }
}

fn raw_text_end(text: &str, from: usize, name: &str) -> usize {
    for length in memchr::memmem::find_iter(&text.as_bytes()[from..], "</") {
        if let (Token::End { name: own }, _) = token(text.as_bytes(), from + length)
            && text[own.range()].eq_ignore_ascii_case(name)
        {
            return from + length;
        }
    }
    text.len()
}

pub(super) fn next(document: &Document<'_>, parent: &Node, at: &mut usize) -> Option<Node> {
    if *at < parent.inner.start {
        if let Some(attribute) = next_attribute(document, at) {
            return Some(attribute);
        }
        *at = parent.inner.start;
    }
    let bytes = document.text.as_bytes();
    let is_raw = parent.name.is_some_and(|name| is_html(document, name, RAW));
    while *at < parent.inner.end {
        let start = *at;
        if is_raw || start >= document.read_to() {
            *at = parent.inner.end;
            let form = if is_raw {
                Form::Text(Quoting::Plain)
            } else {
                Form::Unread
            };
            return Some(Node::plain(Span::new(start, *at), form));
        }
        let (token, end) = token(bytes, start);
        *at = end;
        let node = match token {
            Token::Start { name, .. } if is_html(document, name, GROUPS) => continue,
            Token::Start { name, is_empty } => {
                element(document, Span::new(start, end), name, is_empty)
            }
            Token::Data(inner) | Token::Comment(inner) => Node {
                inner,
                ..Node::plain(Span::new(start, end), Form::Text(quoting_of(token)))
            },
            Token::Text => {
                let limit = parent.inner.end.min(document.read_to());
                *at = text_end(bytes, end, limit);
                let span = Span::new(start, *at).trimmed(&document.text);
                if span.is_empty() {
                    continue;
                }
                Node::plain(span, Form::Text(Quoting::Entities))
            }
            Token::End { .. } | Token::CutOff => continue,
        };
        *at = node.whole.end.max(*at);
        return Some(node);
    }
    None
}

fn quoting_of(token: Token) -> Quoting {
    match token {
        Token::Data(_) => Quoting::CData,
        _ => Quoting::Plain,
    }
}

fn next_attribute(document: &Document<'_>, at: &mut usize) -> Option<Node> {
    loop {
        let start = *at;
        let found = attribute(document.text.as_bytes(), at)?;
        if document.raw(found.name).starts_with("xmlns") {
            continue;
        }
        let form = Form::Text(Quoting::Entities);
        let value = match found.is_quoted {
            true => Node::enclosed(found.value, form),
            false => Node::plain(found.value, form),
        };
        return Some(value.named(found.name, start));
    }
}

fn text_end(bytes: &[u8], mut at: usize, limit: usize) -> usize {
    while at < limit
        && let (Token::Text, end) = token(bytes, at)
    {
        at = end;
    }
    at
}

fn element(document: &Document<'_>, tag: Span, name: Span, is_empty: bool) -> Node {
    let bytes = document.text.as_bytes();
    let noted = document.ends.get(&tag.start).copied();
    let (mut content, mut end) = (Span::new(tag.end, tag.end), tag.end);
    if !is_empty && !is_html(document, name, VOID) {
        content.end = noted.unwrap_or_else(|| first_end_tag(bytes, tag.end));
        end = content.end;
        if end < bytes.len()
            && let (Token::End { name: own }, after) = token(bytes, end)
            && document.raw(own).eq_ignore_ascii_case(document.raw(name))
        {
            end = after;
        }
    }
    let mut node = Node {
        name: Some(name),
        whole: Span::new(tag.start, end),
        ..Node::plain(content, Form::Record)
    };
    if is_among(document.raw(name), "tr") {
        node.form = Form::List;
    } else if noted.is_none() && next_attribute(document, &mut { name.end }).is_none() {
        as_text(bytes, &mut node);
    }
    node
}

fn first_end_tag(bytes: &[u8], mut at: usize) -> usize {
    while at < bytes.len() {
        match token(bytes, at) {
            (Token::End { .. }, _) => break,
            (_, end) => at = end,
        }
    }
    at
}

/// Makes a scalar of an element that holds one piece of text.
fn as_text(bytes: &[u8], element: &mut Node) {
    let content = element.value;
    if !bytes[content.range()].contains(&b'<') {
        element.form = Form::Text(Quoting::Entities);
        return;
    }
    let is_blank = |byte: u8| byte.is_ascii_whitespace();
    if let (Token::Data(inner), end) = token(bytes, skip(bytes, content.start, is_blank))
        && skip(bytes, end, is_blank) >= content.end
    {
        (element.inner, element.form) = (inner, Form::Text(Quoting::CData));
    }
}

fn is_html(document: &Document<'_>, name: Span, names: &str) -> bool {
    document.syntax == Syntax::Html && is_among(document.raw(name), names)
}

impl Document<'_> {
    /// Whether a field is text between tags, and no comment.
    pub fn is_content(&self, field: &Node) -> bool {
        field.name.is_none() && matches!(field.form, Form::Text(Quoting::Entities | Quoting::CData))
    }
}

pub(super) fn first_text<'d>(document: &'d Document<'_>, element: &Node) -> Cow<'d, str> {
    for field in document.fields(element) {
        if document.is_content(&field) || (field.name.is_some() && !document.is_attribute(&field)) {
            let text = document.text(&field);
            if !text.trim().is_empty() {
                return text;
            }
        }
    }
    "".into()
}

pub(super) fn kind(document: &Document<'_>, element: &Node) -> Kind {
    const ITEM_NAMES: &str = "item member string element entry";
    let own = document.name(element).unwrap_or_default().to_lowercase();
    let (mut first, mut count, mut is_list) = (None, 0, true);
    for field in document.fields(element) {
        if document.is_content(&field) {
            return kind_of_text(&document.text(&field));
        }
        let Some(name) = document.name(&field) else {
            continue;
        };
        count += 1;
        is_list &= !field.has_fields() && !document.is_attribute(&field);
        is_list &= *first.get_or_insert_with(|| name.clone()) == name;
    }
    // A page wraps a value in tags that say only how it looks.
    if document.is_cell(element) || own == "dd" {
        return Kind::Text;
    }
    // This is how XML writes a list of scalars: `<codes><item>1</item></codes>`.
    let item = first.unwrap_or_default().to_lowercase();
    if is_list && (count > 1 || is_among(&item, ITEM_NAMES) || own.ends_with(&(item + "s"))) {
        return Kind::Text;
    }
    Kind::Object
}
