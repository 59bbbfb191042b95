//! From a tree to JSON, and back.

use std::borrow::Cow;

use indexmap::IndexMap;
use openapi2mcp_contract::naming::MARK;
use openapi2mcp_contract::size::json_size;
use serde_json::{Map, Value};

use super::{Document, Form, Health, MAX_DEPTH, Node, Quoting, Span, Syntax};

impl Document<'static> {
    pub fn of_value(value: &Value) -> Self {
        Self::read(value.to_string(), Syntax::Json)
    }
}

impl Document<'_> {
    /// Makes the root a list even of one value, as JSON lines are.
    pub fn into_lines(mut self) -> Self {
        self.root = Node::plain(Span::new(0, self.text.len()), Form::List);
        self
    }

    /// Whether the root is a list of values that follow each other with no brackets.
    pub fn is_lines(&self) -> bool {
        self.root.form == Form::List && self.root.inner == self.root.value
    }

    /// The values of JSON lines, with commas between them.
    pub fn joined_lines(&self) -> String {
        let mut joined = String::new();
        for line in self.fields(&self.root) {
            joined.extend([
                if joined.is_empty() { "" } else { "," },
                self.raw(line.value),
            ]);
        }
        joined
    }

    /// What is wrong with JSON, in words that follow "the reply".
    pub fn fault(&self) -> Option<String> {
        match self.health {
            Health::Sound | Health::Flawed => None,
            Health::TooDeepAt(_) => Some(format!(
                "is JSON nested past the limit of {MAX_DEPTH} levels"
            )),
            Health::BrokenAt(at) => {
                let before = &self.text[..at];
                let line = before.matches('\n').count() + 1;
                let column = before
                    .rsplit('\n')
                    .next()
                    .unwrap_or_default()
                    .chars()
                    .count()
                    + 1;
                Some(format!(
                    "is not valid JSON: it breaks off at line {line} column {column}"
                ))
            }
        }
    }

    /// A node of JSON. A `Value` takes some twenty times its text, so this is for small ones.
    pub fn value(&self, node: &Node) -> Value {
        match node.form {
            Form::Record => {
                let mut members = Map::new();
                for member in self.fields(node) {
                    self.add_member(&mut members, &member, self.value(&member));
                }
                members.into()
            }
            Form::List => self.fields(node).map(|item| self.value(&item)).collect(),
            Form::Text(_) => self.text(node).into(),
            Form::Number => self
                .raw(node.value)
                .parse()
                .map(Value::Number)
                .unwrap_or_default(),
            Form::Boolean => (self.raw(node.value) == "true").into(),
            Form::Null | Form::Unread => Value::Null,
        }
    }

    pub fn add_member(&self, members: &mut Map<String, Value>, member: &Node, value: Value) {
        let mut name = self.name(member).unwrap_or_default().into_owned();
        // Two keys that were secrets read alike now.
        while name.contains(MARK) && members.contains_key(&name) {
            name += &format!("_{}", members.len());
        }
        members.insert(name, value);
    }

    /// The bytes of a node as compact JSON, or some number past `limit`: measuring stops there.
    pub fn size(&self, node: &Node, limit: usize) -> usize {
        match node.form {
            Form::Record | Form::List => {
                let mut size = 1;
                for field in self.fields(node) {
                    size += self.name_size(&field, limit);
                    size += self.size(&field, limit.saturating_sub(size)) + 1;
                    if size > limit {
                        break;
                    }
                }
                size.max(2)
            }
            Form::Text(_) => self.text_size(node.inner, limit),
            // `serde_json` writes an exponent with its sign.
            Form::Number if self.raw(node.value).contains(['e', 'E']) => node.value.len() + 1,
            _ => node.value.len(),
        }
    }

    /// The bytes of a member's name and its colon.
    pub fn name_size(&self, field: &Node, limit: usize) -> usize {
        match field.name {
            Some(name) => self.text_size(name, limit) + 1,
            None => 0,
        }
    }

    fn text_size(&self, span: Span, limit: usize) -> usize {
        /// `\u0041` is the longest way to write one byte.
        const LONGEST: usize = 6;
        if span.len() / LONGEST > limit {
            return span.len() / LONGEST;
        }
        json_size(&Quoting::Backslash.decode(self.raw(span)), limit)
    }

    /// The fields of XML, CSV or a form as JSON, if they can be read so.
    pub fn to_json(&self) -> Option<Document<'static>> {
        let json = match self.syntax {
            _ if self.health != Health::Sound => return None,
            Syntax::Xml => {
                let root = self.fields(&self.root).find(|field| field.name.is_some())?;
                self.element_as_json(&root)
            }
            Syntax::Form => self.element_as_json(&self.root),
            Syntax::Csv => self.rows_as_json()?,
            Syntax::Json | Syntax::Html | Syntax::Yaml | Syntax::Events => return None,
        };
        Some(Document::read(json, Syntax::Json))
    }

    /// Repeated names make a list.
    fn element_as_json(&self, element: &Node) -> String {
        let mut members: IndexMap<Cow<'_, str>, (usize, String)> = IndexMap::new();
        let (mut text, mut has_elements) = (String::new(), false);
        for field in self.fields(element) {
            if let Some(name) = self.name(&field) {
                has_elements |= !self.is_attribute(&field);
                let (count, values) = members.entry(name).or_default();
                values.extend([
                    if *count > 0 { "," } else { "" },
                    &self.element_as_json(&field),
                ]);
                *count += 1;
            } else if self.is_content(&field) {
                text += &self.text(&field);
            }
        }
        if !element.has_fields() {
            text += &self.text(element);
        }
        if members.is_empty() || (!has_elements && !text.trim().is_empty()) {
            return quoted(text.trim());
        }
        let members = members
            .into_iter()
            .map(|(name, (count, values))| match count {
                1 => format!("{}:{values}", quoted(&name)),
                _ => format!("{}:[{values}]", quoted(&name)),
            });
        format!("{{{}}}", members.collect::<Vec<_>>().join(","))
    }

    fn rows_as_json(&self) -> Option<String> {
        let mut rows = self.fields(&self.root);
        let names = self
            .fields(&rows.next()?)
            .map(|cell| quoted(&self.text(&cell)));
        let names: Vec<String> = names.collect();
        let mut json = String::from("[");
        for row in rows {
            json += if json.len() > 1 { ",{" } else { "{" };
            for (index, (name, cell)) in names.iter().zip(self.fields(&row)).enumerate() {
                let comma = if index > 0 { "," } else { "" };
                json.extend([comma, name, ":", &quoted(&self.text(&cell))]);
            }
            json.push('}');
        }
        Some(json + "]")
    }
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}
