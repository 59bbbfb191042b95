//! Writes one schema in the portable form, at a given level of detail.

use std::borrow::Cow;
use std::cell::Cell;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use super::fold::Property;
use super::rules::{OrNull, Rules};
use crate::computed::is_expression;
use crate::naming::clip;
use crate::size::json_size;
use crate::{Definitions, Schema};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Detail {
    /// Bytes of an argument's own description, and of those inside it.
    pub top_words: usize,
    pub inner_words: usize,
    pub choices: usize,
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

pub(super) struct Context<'a> {
    pub definitions: &'a Definitions,
    pub detail: Detail,
    pub folded: Cell<bool>,
    /// The bytes that a host adds to what has been written, before it measures that.
    pub added: Cell<usize>,
}

/// The shared schemas that are being written around a node, innermost first.
pub(super) struct Trail<'a>(&'a Schema, Option<&'a Trail<'a>>);

#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub schema: &'a Schema,
    pub context: &'a Context<'a>,
    pub trail: Option<&'a Trail<'a>>,
    pub depth: usize,
    /// Counts lists and unions too, which can nest without any object between them.
    pub nesting: usize,
    pub nulls: Nulls,
    /// A branch of a union, which has more members around it.
    pub is_partial: bool,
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
        let context = Context::new(definitions, detail);
        (
            serde_json::to_value(context.view(property)).unwrap_or_default(),
            context.folded.get(),
        )
    }

    /// Its bytes with those that a host adds, or some number past `limit`.
    pub fn size(
        property: &Property<'_>,
        definitions: &Definitions,
        detail: Detail,
        limit: usize,
    ) -> usize {
        let context = Context::new(definitions, detail);
        json_size(&context.view(property), limit) + context.added.get()
    }
}

impl<'a> Context<'a> {
    fn new(definitions: &'a Definitions, detail: Detail) -> Self {
        Self {
            definitions,
            detail,
            folded: Cell::new(false),
            added: Cell::new(0),
        }
    }

    fn view(&'a self, property: &Property<'a>) -> View<'a> {
        View {
            schema: property.schema,
            nulls: property.nulls,
            context: self,
            trail: None,
            depth: self.detail.depth,
            nesting: 0,
            is_partial: false,
        }
    }
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Context {
            definitions,
            detail,
            folded,
            ..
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

    pub fn child(&self, schema: &'a Schema, levels: usize) -> Self {
        Self {
            schema,
            depth: self.depth.saturating_sub(levels),
            nesting: self.nesting + 1,
            is_partial: false,
            nulls: match self.nulls {
                Nulls::Nowhere => Nulls::Nowhere,
                Nulls::Inside | Nulls::Here => Nulls::Inside,
            },
            ..*self
        }
    }

    pub fn item(&self, schema: &'a Schema) -> Self {
        Self {
            nulls: Nulls::Nowhere,
            ..self.child(schema, 0)
        }
    }

    pub fn member(&self, schema: &'a Schema, levels: usize, is_required: bool) -> Self {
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
