//! The keywords of one node of a listed schema.

use std::borrow::Cow;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::json;

use super::view::{View, shorten};
use crate::{Schema, Type};

pub(super) const NO_PROPERTIES: usize = r#","properties":{}"#.len();
const SOME_TYPE: usize = r#","type":"string""#.len();

/// A node's rules, without its description and without null.
pub(super) struct Rules<'a> {
    pub view: View<'a>,
    pub is_folded: bool,
}

impl Rules<'_> {
    pub fn kind(&self) -> Option<Type> {
        let View {
            schema, context, ..
        } = self.view;
        if schema.kind.is_some() || !self.is_folded {
            return schema.kind;
        }
        // A folded union is listed as the type that all its branches have.
        let mut kinds = schema
            .any_of
            .iter()
            .map(|branch| context.definitions.resolve(branch).kind);
        let first = kinds.next()?;
        if kinds.all(|kind| kind == first) {
            first
        } else {
            None
        }
    }

    pub fn hides_choices(&self) -> bool {
        self.view.schema.choices.len() > self.view.context.detail.choices
    }

    /// A branch that only requires names has no portable form, and a union needs every branch.
    pub fn lists_branches(&self) -> bool {
        let mut branches = possible_branches(self.view.schema).peekable();
        !self.is_folded && branches.peek().is_some() && branches.all(has_portable_form)
    }

    fn branches(&self) -> impl Iterator<Item = View<'_>> {
        let is_partial = self.view.is_partial || !self.view.schema.properties.is_empty();
        possible_branches(self.view.schema).map(move |branch| View {
            is_partial,
            ..self.view.child(branch, 0)
        })
    }

    pub fn describe<'t>(&self, text: Option<&'t str>) -> Option<Cow<'t, str>> {
        let View {
            schema,
            context,
            nesting,
            ..
        } = self.view;
        let limit = if nesting == 0 {
            context.detail.top_words
        } else {
            context.detail.inner_words
        };
        let text = text.unwrap_or_default();
        let mut words = Cow::from(text);
        if text.len() > limit {
            context.folded.set(true);
            words = shorten(text, limit);
        }
        let remark = if context.detail.top_words == 0 {
            None
        } else if self.is_folded {
            Some("(folded)".to_owned())
        } else if self.hides_choices() {
            Some(format!(
                "(one of {} values, such as {})",
                schema.choices.len(),
                schema.choices[0]
            ))
        } else if schema.is_file() {
            Some("(a file's content in base64)".to_owned())
        } else if schema.may_be_file() {
            Some("(any value; a file is {content: base64, filename})".to_owned())
        } else {
            None
        };
        match remark {
            Some(remark) => Some(format!("{words} {remark}").trim_start().to_owned().into()),
            None if words.is_empty() => None,
            None => Some(words),
        }
    }

    pub fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let View {
            schema, context, ..
        } = self.view;
        if schema.is_file() && self.view.depth > 0 {
            let text = json!({"type": "string"});
            let named = json!({"content": text, "filename": text, "media_type": text});
            let named = json!({"type": "object", "properties": named, "required": ["content"]});
            return map.serialize_entry("anyOf", &[text, named]);
        }
        if let Some(kind) = self.kind() {
            map.serialize_entry("type", &kind)?;
        }
        if !schema.choices.is_empty() && !self.hides_choices() {
            let choices = schema
                .choices
                .iter()
                .filter(|choice| !choice.is_null() || schema.kind.is_none());
            map.serialize_entry("enum", &choices.collect::<Vec<_>>())?;
        }
        if self.kind() == Some(Type::Array) {
            self.write_items(map)?;
        }
        context.added.set(context.added.get() + self.added_bytes());
        if self.is_folded {
            return self.write_open(map);
        }
        if context.detail.top_words > 0 {
            self.write_bounds(map)?;
        }
        self.write_members(map)?;
        if self.lists_branches() {
            map.serialize_entry("anyOf", &self.branches().collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn write_items<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let schema = self.view.schema;
        if self.is_folded {
            return map.serialize_entry("items", &json!({}));
        }
        let kinds = schema.prefix_items.iter().chain(schema.items.as_deref());
        let kinds: Vec<_> = kinds.map(|items| self.view.item(items)).collect();
        match &kinds[..] {
            [] => map.serialize_entry("items", &json!({})),
            [only] => map.serialize_entry("items", only),
            several => map.serialize_entry("items", &Pairs(&[("anyOf", several)])),
        }
    }

    fn write_bounds<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let View {
            schema, context, ..
        } = self.view;
        let says_nothing = [
            "int32",
            "int64",
            "float",
            "double",
            "string",
            Schema::FILE,
            Schema::FILE_OR_VALUE,
        ];
        if let Some(format) = schema.format.as_deref()
            && !says_nothing.contains(&format)
        {
            map.serialize_entry("format", format)?;
        }
        let numbers = [
            ("minimum", &schema.minimum),
            ("maximum", &schema.maximum),
            ("exclusiveMinimum", &schema.exclusive_minimum),
            ("exclusiveMaximum", &schema.exclusive_maximum),
            ("multipleOf", &schema.multiple_of),
        ];
        for (key, number) in numbers {
            if let Some(number) = number {
                map.serialize_entry(key, number)?;
            }
        }
        let counts = [
            ("minLength", schema.min_length),
            ("maxLength", schema.max_length),
            ("minItems", schema.min_items),
            ("maxItems", schema.max_items),
            ("minProperties", schema.min_properties),
            ("maxProperties", schema.max_properties),
        ];
        for (key, count) in counts {
            if let Some(count) = count {
                map.serialize_entry(key, &count)?;
            }
        }
        match &schema.pattern {
            Some(pattern) if pattern.len() > context.detail.top_words => context.folded.set(true),
            Some(pattern) => map.serialize_entry("pattern", pattern)?,
            None => {}
        }
        if schema.unique_items {
            map.serialize_entry("uniqueItems", &true)?;
        }
        Ok(())
    }

    fn write_members<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let schema = self.view.schema;
        if !schema.properties.is_empty() {
            let members = schema.properties.iter().map(|(name, property)| {
                // A required object costs no level until the last, so optional ones fold first.
                let is_required = schema.required.contains(name);
                let levels = usize::from(self.view.depth <= 1 || !is_required);
                (&**name, self.view.member(property, levels, is_required))
            });
            map.serialize_entry("properties", &Pairs(&members.collect::<Vec<_>>()))?;
        }
        let required: Vec<_> = schema
            .required
            .iter()
            .filter(|name| schema.properties.contains_key(*name))
            .collect();
        if !required.is_empty() {
            map.serialize_entry("required", &required)?;
        }
        let patterned = schema.pattern_properties.first().map(|(_, values)| values);
        match schema.additional_properties.as_deref().or(patterned) {
            Some(values) if *values == Schema::default() => {
                map.serialize_entry("additionalProperties", &true)
            }
            Some(values) => {
                map.serialize_entry("additionalProperties", &self.view.member(values, 0, false))
            }
            None if schema.closed => map.serialize_entry("additionalProperties", &false),
            None if self.names_every_member() => Ok(()),
            None => self.write_open(map),
        }
    }

    /// Some hosts close an object that does not say it is open, to all but the members it names.
    fn write_open<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        if self.kind() != Some(Type::Object) {
            return Ok(());
        }
        map.serialize_entry("additionalProperties", &true)
    }

    fn names_every_member(&self) -> bool {
        let View {
            schema, context, ..
        } = self.view;
        if schema.properties.is_empty() || self.view.is_partial {
            return false;
        }
        let parts = schema.any_of.iter().chain(&schema.all_of);
        let parts = parts.map(|part| context.definitions.resolve(part));
        let mut names = parts.flat_map(|part| part.properties.keys().chain(&part.required));
        names.all(|name| schema.properties.contains_key(name))
    }

    /// Codex gives each object `properties`, and each node with rules a `type`.
    fn added_bytes(&self) -> usize {
        let schema = self.view.schema;
        let lists_members = !self.is_folded && !schema.properties.is_empty();
        match self.kind() {
            Some(Type::Object) if !lists_members => NO_PROPERTIES,
            Some(_) => 0,
            None if self.lists_branches() || *schema == Schema::default() => 0,
            None if schema.additional_properties.is_some() || schema.closed => {
                SOME_TYPE + NO_PROPERTIES
            }
            None => SOME_TYPE,
        }
    }
}

/// Zod writes "may be absent" as a branch that admits nothing.
fn possible_branches(union: &Schema) -> impl Iterator<Item = &Schema> {
    union.any_of.iter().filter(|branch| !branch.is_nothing())
}

fn has_portable_form(branch: &Schema) -> bool {
    branch.reference.is_some()
        || branch.kind.is_some()
        || !branch.choices.is_empty()
        || !branch.any_of.is_empty()
}

impl Serialize for Rules<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.write(&mut map)?;
        map.end()
    }
}

pub(super) struct OrNull<'a>(pub &'a Rules<'a>);

impl Serialize for OrNull<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeSeq;
        let mut branches = serializer.serialize_seq(None)?;
        if self.0.kind().is_none() && self.0.lists_branches() {
            for branch in self.0.branches() {
                branches.serialize_element(&branch)?;
            }
        } else {
            branches.serialize_element(self.0)?;
        }
        branches.serialize_element(&Pairs(&[("type", Type::Null)]))?;
        branches.end()
    }
}

struct Pairs<'a, T>(&'a [(&'a str, T)]);

impl<T: Serialize> Serialize for Pairs<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}
