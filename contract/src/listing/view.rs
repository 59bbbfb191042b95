//! Writes one schema in the portable form, at a given level of detail.

use std::borrow::Cow;
use std::cell::Cell;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};

use super::fold::Property;
use crate::computed::is_expression;
use crate::naming::clip;
use crate::size::json_size;
use crate::{Definitions, Schema, Type};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Detail {
    /// Bytes of an argument's own description, and of those inside it.
    top_words: usize,
    inner_words: usize,
    choices: usize,
    /// Levels of objects that are written out.
    depth: usize,
    types: bool,
}

impl Detail {
    pub const TYPES_ONLY: Self = Self::new(0, 0, 0, 0);
    pub const NAMES_ONLY: Self = Self {
        types: false,
        ..Self::TYPES_ONLY
    };

    pub const fn new(top_words: usize, inner_words: usize, choices: usize, depth: usize) -> Self {
        Self {
            top_words,
            inner_words,
            choices,
            depth,
            types: true,
        }
    }
}

struct Context<'a> {
    definitions: &'a Definitions,
    detail: Detail,
    folded: Cell<bool>,
}

/// The shared schemas that are being written around a node, innermost first.
struct Trail<'a>(&'a Schema, Option<&'a Trail<'a>>);

#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    schema: &'a Schema,
    context: &'a Context<'a>,
    trail: Option<&'a Trail<'a>>,
    depth: usize,
    /// Counts lists and unions too, which can nest without any object between them.
    nesting: usize,
    nulls: Nulls,
}

/// Where a merge patch takes a null, besides where the schema does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nulls {
    Nowhere,
    /// For the value's members, at any depth.
    Inside,
    /// For the value itself too.
    Here,
}

impl View<'_> {
    const MAX_NESTING: usize = 32;

    /// The schema, and whether something was lost.
    pub fn render(
        property: &Property<'_>,
        definitions: &Definitions,
        detail: Detail,
    ) -> (Value, bool) {
        let context = Context {
            definitions,
            detail,
            folded: Cell::new(false),
        };
        (
            serde_json::to_value(context.view(property)).unwrap_or_default(),
            context.folded.get(),
        )
    }

    /// Its bytes, or some number past `limit`.
    pub fn size(
        property: &Property<'_>,
        definitions: &Definitions,
        detail: Detail,
        limit: usize,
    ) -> usize {
        let context = Context {
            definitions,
            detail,
            folded: Cell::new(false),
        };
        json_size(&context.view(property), limit)
    }
}

impl Context<'_> {
    fn view<'a>(&'a self, property: &Property<'a>) -> View<'a> {
        View {
            schema: property.schema,
            nulls: property.nulls,
            context: self,
            trail: None,
            depth: self.detail.depth,
            nesting: 0,
        }
    }
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Context {
            definitions,
            detail,
            folded,
        } = self.context;
        let mut map = serializer.serialize_map(None)?;
        if !detail.types {
            folded.set(true);
            return map.end();
        }
        let target = definitions.resolve(self.schema);
        let repeats = std::iter::successors(self.trail, |trail| trail.1)
            .any(|trail| std::ptr::eq(trail.0, target));
        let trail = Trail(target, self.trail);
        let rules = Rules {
            view: View {
                schema: target,
                trail: Some(&trail),
                ..*self
            },
            is_folded: repeats
                || self.nesting > Self::MAX_NESTING
                || (self.depth == 0 && self.has_structure(target)),
        };
        folded.set(folded.get() | rules.is_folded | rules.hides_choices());

        let says_something =
            rules.kind().is_some() || !target.choices.is_empty() || rules.lists_branches();
        if (self.nulls == Nulls::Here || self.references().any(|schema| schema.nullable))
            && says_something
            && *detail != Detail::TYPES_ONLY
        {
            map.serialize_entry("anyOf", &OrNull(&rules))?;
        } else {
            rules.write(&mut map)?;
        }
        if let Some(description) = rules.describe(
            self.references()
                .find_map(|schema| schema.description.as_deref()),
        ) {
            map.serialize_entry("description", &description)?;
        }
        if let Some(default) = self.references().find_map(|schema| schema.default.as_ref())
            && detail.top_words > 0
            && json_size(default, 200) <= 200
            && !is_expression(default)
        {
            map.serialize_entry("default", default)?;
        }
        map.end()
    }
}

impl<'a> View<'a> {
    /// The schema, and each one that its references lead to.
    fn references(&self) -> impl Iterator<Item = &'a Schema> + use<'a> {
        let definitions = self.context.definitions;
        std::iter::successors(Some(self.schema), |schema| {
            Some(definitions.get(schema.reference.as_ref()?))
        })
    }

    fn has_structure(&self, schema: &Schema) -> bool {
        !schema.properties.is_empty()
            || schema.any_of.len() > 4
            || schema.any_of.iter().any(|branch| {
                let branch = self.context.definitions.resolve(branch);
                !branch.properties.is_empty() || !branch.any_of.is_empty()
            })
    }

    fn child(&self, schema: &'a Schema, levels: usize) -> Self {
        Self {
            schema,
            depth: self.depth.saturating_sub(levels),
            nesting: self.nesting + 1,
            nulls: match self.nulls {
                Nulls::Nowhere => Nulls::Nowhere,
                Nulls::Inside | Nulls::Here => Nulls::Inside,
            },
            ..*self
        }
    }

    fn item(&self, schema: &'a Schema) -> Self {
        Self {
            nulls: Nulls::Nowhere,
            ..self.child(schema, 0)
        }
    }

    fn member(&self, schema: &'a Schema, levels: usize, is_required: bool) -> Self {
        let mut member = self.child(schema, levels);
        if member.nulls == Nulls::Inside
            && !is_required
            && schema.is_removable(self.context.definitions)
        {
            member.nulls = Nulls::Here;
        }
        member
    }
}

/// A node's rules, without its description and without null.
struct Rules<'a> {
    view: View<'a>,
    is_folded: bool,
}

impl Rules<'_> {
    fn kind(&self) -> Option<Type> {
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

    fn hides_choices(&self) -> bool {
        self.view.schema.choices.len() > self.view.context.detail.choices
    }

    /// A branch that only requires names has no portable form, and a union needs every branch.
    fn lists_branches(&self) -> bool {
        let mut branches = possible_branches(self.view.schema).peekable();
        !self.is_folded && branches.peek().is_some() && branches.all(has_portable_form)
    }

    fn branches(&self) -> impl Iterator<Item = View<'_>> {
        possible_branches(self.view.schema).map(|branch| self.view.child(branch, 0))
    }

    fn describe<'t>(&self, text: Option<&'t str>) -> Option<Cow<'t, str>> {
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

    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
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
        if self.is_folded {
            return Ok(());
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
            Some(values) => {
                map.serialize_entry("additionalProperties", &self.view.member(values, 0, false))
            }
            None if schema.closed => map.serialize_entry("additionalProperties", &false),
            None => Ok(()),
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

struct OrNull<'a>(&'a Rules<'a>);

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

/// At most `limit` bytes of `text`: whole sentences where they fill a third of that, else whole words.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    const ELLIPSIS: &str = "…";
    if text.len() <= limit {
        return text.into();
    }
    let start = clip(text, limit.saturating_sub(ELLIPSIS.len()));
    match start.rfind(". ").max(start.rfind(".\n")) {
        Some(end) if end >= limit / 3 => start[..=end].into(),
        _ if start.is_empty() => start.into(),
        _ => format!(
            "{}{ELLIPSIS}",
            start.rsplit_once(' ').map_or(start, |(words, _)| words)
        )
        .into(),
    }
}
