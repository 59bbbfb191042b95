//! What a body's schema takes at one place.

use openapi2mcp_contract::{Definitions, Schema, Text, Type};

use crate::filter::tree::Form;

/// How many branches of unions are looked at for one place.
const MAX_BRANCHES: usize = 64;

#[derive(Clone)]
pub(crate) struct Takes<'a> {
    /// The place's schema and its branches. With none, anything is taken.
    schemas: Vec<&'a Schema>,
    definitions: &'a Definitions,
    /// The names of properties that the spec marks as read-only.
    read_only: &'a [Text],
}

impl<'a> Takes<'a> {
    pub fn new(schema: &'a Schema, definitions: &'a Definitions, read_only: &'a [Text]) -> Self {
        let schemas = Vec::new();
        Self {
            schemas,
            definitions,
            read_only,
        }
        .with(vec![schema])
    }

    fn with(&self, mut pending: Vec<&'a Schema>) -> Self {
        let mut schemas = Vec::new();
        while schemas.len() < MAX_BRANCHES
            && let Some(schema) = pending.pop()
        {
            let schema = self.definitions.resolve(schema);
            pending.extend(schema.any_of.iter().chain(&schema.all_of));
            schemas.push(schema);
        }
        Self { schemas, ..*self }
    }

    /// Inside a string, whose documents no schema describes.
    pub(super) fn anything(&self) -> Self {
        Self {
            schemas: Vec::new(),
            read_only: &[],
            ..*self
        }
    }

    pub(super) fn is_described(&self) -> bool {
        !self.schemas.is_empty()
    }

    pub(super) fn item(&self) -> Self {
        self.with(
            self.schemas
                .iter()
                .filter_map(|schema| schema.items.as_deref())
                .collect(),
        )
    }

    /// `None` if a member of this name has no place here.
    pub(super) fn member(&self, name: &str) -> Option<Self> {
        let declared = self.declared(name);
        if !declared.is_empty() || self.hides(name) {
            return Some(self.with(declared));
        }
        if self.is_read_only(name) || self.schemas.iter().any(|schema| schema.closed) {
            return None;
        }
        let others = self
            .schemas
            .iter()
            .filter_map(|schema| schema.additional_properties.as_deref());
        Some(self.with(others.collect()))
    }

    /// A free-form object declares nothing, so a read-only name from elsewhere says nothing there.
    fn is_read_only(&self, name: &str) -> bool {
        self.read_only.iter().any(|own| own == name)
            && self
                .schemas
                .iter()
                .any(|schema| !schema.properties.is_empty())
    }

    fn declared(&self, name: &str) -> Vec<&'a Schema> {
        let mut found = Vec::new();
        for (own, property) in self.schemas.iter().flat_map(|schema| &schema.properties) {
            if property.wire_name.as_deref().unwrap_or(own) == name {
                found.push(property);
            }
        }
        found
    }

    pub(super) fn declares(&self, name: &str) -> bool {
        self.hides(name) || !self.declared(name).is_empty()
    }

    /// Whether the API takes this member, but the model may not give it.
    pub(super) fn hides(&self, name: &str) -> bool {
        let mut hidden = self.schemas.iter().flat_map(|schema| &schema.forbidden);
        hidden.any(|own| own == name)
    }

    /// Whether a value of this form can stand here. Replies spell numbers as text often enough
    /// that all single values count as one form.
    pub(super) fn admits(&self, form: Form) -> bool {
        let mut kinds = self
            .schemas
            .iter()
            .filter_map(|schema| schema.kind)
            .peekable();
        if kinds.peek().is_none() {
            return true;
        }
        match form {
            Form::Record => kinds.any(|kind| kind == Type::Object),
            Form::List => kinds.any(|kind| kind == Type::Array),
            Form::Null => self
                .schemas
                .iter()
                .any(|schema| schema.nullable || schema.kind == Some(Type::Null)),
            _ => kinds.any(|kind| !matches!(kind, Type::Object | Type::Array)),
        }
    }
}
