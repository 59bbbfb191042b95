//! Filters XML by cutting elements and attributes out of its text, so that the rest stays as sent.

use std::ops::Range;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use serde_json::{Map, Value};

use super::{Action, Pass, kind_of_text, masked};
use openapi2mcp_contract::Shape;
use openapi2mcp_contract::sensitive::{self, Kind};

const MAX_DEPTH: usize = 128;

/// An element or an attribute.
#[derive(Default)]
struct Node {
    /// Without its prefix.
    name: String,
    text: String,
    whole: Range<usize>,
    content: Range<usize>,
    is_attribute: bool,
    children: Vec<Node>,
}

/// The root elements, or `None` if the text is not well-formed.
fn parse(text: &str) -> Option<Vec<Node>> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().allow_dangling_amp = true;
    let mut open = vec![Node::default()];
    loop {
        let start = usize::try_from(reader.buffer_position()).ok()?;
        let event = reader.read_event().ok()?;
        let end = usize::try_from(reader.buffer_position()).ok()?;
        let raw = text.get(start..end)?;
        match event {
            Event::Start(tag) if open.len() < MAX_DEPTH => {
                open.push(element(&tag, text, start..end)?)
            }
            Event::Start(_) => return None,
            Event::Empty(tag) => open
                .last_mut()?
                .children
                .push(element(&tag, text, start..end)?),
            Event::End(_) => {
                let mut node = open.pop()?;
                (node.content.end, node.whole.end) = (start, end);
                open.last_mut()?.children.push(node);
            }
            Event::Text(_) | Event::GeneralRef(_) => {
                open.last_mut()?.text += &unescape(raw).unwrap_or(raw.into())
            }
            Event::CData(_) => {
                open.last_mut()?.text += raw.trim_start_matches("<![CDATA[").trim_end_matches("]]>")
            }
            Event::Eof => return (open.len() == 1).then(|| open.remove(0).children),
            _ => {}
        }
    }
}

fn element(tag: &BytesStart<'_>, text: &str, span: Range<usize>) -> Option<Node> {
    let local = |name: &str| name.rsplit(':').next().unwrap_or(name).to_owned();
    let source = text.get(span.clone())?;
    let name = source.get(1..1 + tag.name().as_ref().len())?;
    let mut children = Vec::new();
    let mut at = 1 + name.len();
    while let Some((key, rest)) = source[at..].split_once('=') {
        let quoted = rest.trim_start();
        let quote = quoted
            .chars()
            .next()
            .filter(|quote| matches!(quote, '"' | '\''))?;
        let (value, _) = quoted[1..].split_once(quote)?;
        let start = source.len() - quoted.len() + 1;
        let end = start + value.len();
        if !key.trim().starts_with("xmlns") {
            children.push(Node {
                name: local(key.trim()),
                text: unescape(value).unwrap_or(value.into()).into_owned(),
                whole: span.start + at..span.start + end + 1,
                content: span.start + start..span.start + end,
                is_attribute: true,
                children: Vec::new(),
            });
        }
        at = end + 1;
    }
    Some(Node {
        name: local(name),
        content: span.end..span.end,
        whole: span,
        children,
        ..Node::default()
    })
}

/// The root element's content, with repeated elements as lists.
pub(super) fn as_json(text: &str) -> Option<Value> {
    fn convert(node: &Node) -> Value {
        let mut members = Map::new();
        for child in &node.children {
            match members.get_mut(&child.name) {
                Some(Value::Array(items)) => items.push(convert(child)),
                Some(first) => *first = vec![first.take(), convert(child)].into(),
                None => drop(members.insert(child.name.clone(), convert(child))),
            }
        }
        let is_leaf =
            node.children.iter().all(|child| child.is_attribute) && !node.text.trim().is_empty();
        if is_leaf || members.is_empty() {
            node.text.trim().into()
        } else {
            members.into()
        }
    }
    parse(text)?
        .first()
        .filter(|root| !root.name.eq_ignore_ascii_case("html"))
        .map(convert)
}

impl Node {
    fn kind(&self) -> Kind {
        let mut elements = self.children.iter().filter(|child| !child.is_attribute);
        match elements.next() {
            None if self.text.trim().is_empty() && !self.children.is_empty() => Kind::Object,
            None => kind_of_text(&self.text),
            Some(_) if !self.text.trim().is_empty() => Kind::Text,
            Some(_) => Kind::Object,
        }
    }

    /// Whether this is how XML writes a list of scalars: `<codes><item>1</item></codes>`.
    fn is_list(&self) -> bool {
        const ITEM_NAMES: [&str; 5] = ["item", "member", "string", "element", "entry"];
        let Some(first) = self.children.first() else {
            return false;
        };
        let (own, item) = (self.name.to_lowercase(), first.name.to_lowercase());
        let is_item = |child: &Node| {
            !child.is_attribute && child.children.is_empty() && child.name == first.name
        };
        self.children.iter().all(is_item)
            && (self.children.len() > 1
                || ITEM_NAMES.contains(&&*item)
                || own.ends_with(&(item + "s")))
    }

    /// The name that this node gives to a value beside or inside it.
    fn label(&self) -> Option<&str> {
        self.children
            .iter()
            .find(|child| sensitive::is_pair_name(&child.name))
            .map(|child| child.text.trim())
    }
}

impl<'a> Pass<'a> {
    pub(super) fn xml(&mut self, text: &str, shapes: &[&'a Shape]) -> Option<String> {
        let mut edits = Vec::new();
        for root in parse(text)? {
            // The root stands for the reply itself, so it adds no step to a path.
            if root.kind() == Kind::Object {
                self.xml_children(&root, &mut Vec::new(), shapes, &mut edits);
            } else {
                self.xml_node(&root, None, &mut Vec::new(), shapes, &mut edits);
            }
        }
        super::edited(text, edits)
    }

    fn xml_children<'n>(
        &mut self,
        node: &'n Node,
        parents: &mut Vec<&'n str>,
        holders: &[&'a Shape],
        edits: &mut Vec<(Range<usize>, String)>,
    ) {
        let label = node.label();
        for child in &node.children {
            self.xml_node(
                child,
                label.filter(|_| sensitive::is_pair_value(&child.name)),
                parents,
                holders,
                edits,
            );
        }
    }

    fn xml_node<'n>(
        &mut self,
        node: &'n Node,
        label: Option<&str>,
        parents: &mut Vec<&'n str>,
        holders: &[&'a Shape],
        edits: &mut Vec<(Range<usize>, String)>,
    ) {
        let kind = node.kind();
        let label = label.or(node.label().filter(|_| kind != Kind::Object));
        let own_kind = if node.is_list() { Kind::Text } else { kind };
        let action = self.decide(&node.name, own_kind, parents, holders);
        match label.map_or(action, |label| {
            action.max(self.decide(label, kind, parents, &[]))
        }) {
            Action::Withhold => {
                self.remember_xml(node);
                self.report(parents, &node.name);
                edits.push((node.whole.clone(), String::new()));
            }
            Action::Mask => {
                self.remember_xml(node);
                edits.push((
                    node.content.clone(),
                    quick_xml::escape::escape(masked(node.text.trim())).into_owned(),
                ));
            }
            Action::Keep | Action::Allow => {
                // A wrapper around a list has no field of its own, so the outer shapes stay in force.
                let mut within = self.policy.shapes_within(holders, &node.name);
                if within.is_empty() {
                    within = holders.to_vec();
                }
                parents.push(&node.name);
                self.xml_children(node, parents, &within, edits);
                parents.pop();
                // Character references could hide a secret from the search of the raw text.
                let mut text = node.text.clone();
                self.search(&mut text, !sensitive::is_page_token(&node.name, &node.text));
                if text != node.text && node.children.iter().all(|child| child.is_attribute) {
                    edits.push((
                        node.content.clone(),
                        quick_xml::escape::escape(text).into_owned(),
                    ));
                }
            }
        }
    }

    fn remember_xml(&mut self, node: &Node) {
        self.known.add(node.text.trim());
        let values = node
            .children
            .iter()
            .filter(|child| !sensitive::is_pair_name(&child.name));
        values.for_each(|child| self.remember_xml(child));
    }
}
