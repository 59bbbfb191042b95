//! XML bodies, shaped by the schemas' `xml` hints.

use std::fmt::Write;

use quick_xml::escape::escape;
use serde_json::Value;

use super::style::Problem;
use crate::upstream::charset::{self, Charset};
use crate::value::plain;
use openapi2mcp_contract::{Definitions, Schema, Xml};

/// `members` are the schemas of the root's children, where each is an argument of its own. `name`
/// is the root's, unless its schema gives one.
pub(super) fn document<'a>(
    name: &str,
    media_type: &str,
    value: &Value,
    schema: Option<&'a Schema>,
    members: Vec<(&'a str, &'a Schema)>,
    definitions: &'a Definitions,
) -> Result<String, Problem> {
    let charset = match charset::in_media_type(media_type) {
        Some(own) if Charset::named(own).is_some() => own,
        _ => "UTF-8",
    };
    let mut writer = Writer {
        text: format!(r#"<?xml version="1.0" encoding="{charset}"?>"#),
        definitions,
    };
    let mut root = writer.node(schema);
    root.members.splice(..0, members);
    // After a space comes the generator's mark for one variant of a shared schema.
    let shared = schema.and_then(|schema| schema.reference.as_deref()?.split(' ').next());
    let name = shared.unwrap_or(name);
    writer.element(name, value, &root)?;
    Ok(writer.text)
}

struct Writer<'a> {
    text: String,
    definitions: &'a Definitions,
}

#[derive(Default)]
struct Node<'a> {
    hints: Xml,
    members: Vec<(&'a str, &'a Schema)>,
    items: Option<&'a Schema>,
}

impl Node<'_> {
    fn name(&self, fallback: &str) -> Result<String, Problem> {
        let local = self.hints.name.as_deref().unwrap_or(fallback);
        let name = self
            .hints
            .prefix
            .as_ref()
            .map_or_else(|| local.to_owned(), |prefix| format!("{prefix}:{local}"));
        let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "_-.:".contains(c));
        if is_name {
            Ok(name)
        } else {
            Err("has a key that cannot be an XML name")
        }
    }

    fn namespace(&self) -> Option<String> {
        let prefix = self
            .hints
            .prefix
            .as_ref()
            .map_or(String::new(), |prefix| format!(":{prefix}"));
        self.hints
            .namespace
            .as_ref()
            .map(|uri| format!(" xmlns{prefix}=\"{}\"", escape(uri)))
    }
}

impl<'a> Writer<'a> {
    fn node(&self, schema: Option<&'a Schema>) -> Node<'a> {
        let Some(schema) = schema else {
            return Node::default();
        };
        let target = self.definitions.resolve(schema);
        let holders = [target].into_iter().chain(
            target
                .any_of
                .iter()
                .map(|branch| self.definitions.resolve(branch)),
        );
        Node {
            hints: schema
                .xml
                .as_deref()
                .or(target.xml.as_deref())
                .cloned()
                .unwrap_or_default(),
            members: holders
                .flat_map(|holder| &holder.properties)
                .map(|(name, member)| (&**name, member))
                .collect(),
            items: target.items.as_deref(),
        }
    }

    fn element(&mut self, fallback: &str, value: &Value, node: &Node<'a>) -> Result<(), Problem> {
        let name = node.name(fallback)?;
        let mut declared = Vec::from_iter(node.namespace());
        let mut children = Vec::new();
        for (key, member) in value
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, member)| !member.is_null())
        {
            let position = node.members.iter().position(|(name, _)| name == key);
            children.push((
                position.unwrap_or(usize::MAX),
                key,
                member,
                self.node(position.map(|at| node.members[at].1)),
            ));
        }
        // XML schemas usually fix the order of elements.
        children.sort_by_key(|&(position, ..)| position);
        let mut attributes = String::new();
        for (_, key, member, child) in children.iter().filter(|(.., child)| child.hints.attribute) {
            let namespace = child
                .namespace()
                .filter(|namespace| child.hints.prefix.is_some() && !declared.contains(namespace));
            declared.extend(namespace);
            let text = content(member)?
                .replace('\n', "&#10;")
                .replace('\t', "&#9;");
            let _ = write!(attributes, " {}=\"{text}\"", child.name(key)?);
        }
        let _ = write!(self.text, "<{name}{}{attributes}>", declared.concat());
        match value {
            Value::Object(_) => {
                let mut inner = children.iter().filter(|(.., child)| !child.hints.attribute);
                inner.try_for_each(|(_, key, member, child)| self.member(key, member, child))?;
            }
            Value::Array(items) => {
                self.items(node.hints.name.as_deref().unwrap_or(fallback), items, node)?
            }
            scalar => self.text += &content(scalar)?,
        }
        let _ = write!(self.text, "</{name}>");
        Ok(())
    }

    fn member(&mut self, key: &str, value: &Value, node: &Node<'a>) -> Result<(), Problem> {
        match value {
            _ if node.hints.text => content(value).map(|text| self.text += &text),
            Value::Array(items) if !node.hints.wrapped => self.items(key, items, node),
            _ => self.element(key, value, node),
        }
    }

    fn items(&mut self, fallback: &str, items: &[Value], list: &Node<'a>) -> Result<(), Problem> {
        let node = self.node(list.items);
        items
            .iter()
            .try_for_each(|item| self.element(fallback, item, &node))
    }
}

fn content(value: &Value) -> Result<String, Problem> {
    let text = plain(value);
    if text.contains(|c: char| c < ' ' && !matches!(c, '\t' | '\n' | '\r')) {
        return Err("holds a control character that XML cannot carry");
    }
    Ok(escape(&*text).replace('\r', "&#13;"))
}
