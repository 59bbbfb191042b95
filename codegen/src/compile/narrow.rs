//! The curation's keywords that narrow an argument.

use std::cmp::Ordering;

use openapi2mcp_contract::decimal;
use openapi2mcp_contract::validate;
use openapi2mcp_contract::{Schema, Type};
use serde_json::Value;

use super::Compiler;
use crate::curation::Bounds;
use crate::diagnostic::Origin;

impl Compiler<'_> {
    /// Applies the keywords. One that would admit more than the spec does is an error.
    pub(super) fn narrow(&mut self, schema: &mut Schema, bounds: &Bounds, origin: &Origin) {
        for (key, kind) in self.constrain(schema, bounds, origin) {
            self.narrow_type(schema, kind, key, origin);
        }
    }

    /// Sets the keywords, and gives each with the type that it is for.
    pub(super) fn constrain(
        &mut self,
        schema: &mut Schema,
        bounds: &Bounds,
        origin: &Origin,
    ) -> Vec<(&'static str, Type)> {
        self.narrow_choices(schema, bounds, origin);
        let typed = self.narrow_bounds(schema, bounds, origin);
        if let Some(Err(error)) = bounds.pattern.as_deref().map(regex_lite::Regex::new) {
            self.diagnostics.error(
                &origin.child("pattern"),
                format!("this pattern does not compile: {error}"),
                "correct it; lookaround is not supported",
            );
        }
        let displaced = Schema {
            pattern: bounds
                .pattern
                .clone()
                .and_then(|pattern| schema.pattern.replace(pattern)),
            multiple_of: bounds
                .multiple_of
                .clone()
                .and_then(|step| schema.multiple_of.replace(step)),
            ..Schema::default()
        };
        schema
            .all_of
            .extend((displaced != Schema::default()).then_some(displaced));
        schema.unique_items |= bounds.unique_items;
        schema.format = bounds
            .format
            .clone()
            .filter(|_| !schema.is_file())
            .or(schema.format.take());
        typed
    }

    /// A keyword for one type rules out the others, or `"9"` would get around `maximum: 5`.
    pub(super) fn narrow_type(
        &mut self,
        schema: &mut Schema,
        kind: Type,
        key: &str,
        origin: &Origin,
    ) {
        let common = |own: Option<Type>| match (own, kind) {
            (Some(Type::Integer), Type::Number) | (Some(Type::Number), Type::Integer) => {
                Some(Type::Integer)
            }
            (own, _) => own.is_none_or(|own| own == kind).then_some(kind),
        };
        let (definitions, is_union) = (&self.schemas.definitions, !schema.any_of.is_empty());
        schema
            .any_of
            .retain(|branch| common(definitions.resolve(branch).kind).is_some());
        match common(schema.kind).filter(|_| !is_union || !schema.any_of.is_empty()) {
            Some(kind) => schema.kind = Some(kind),
            None => self.diagnostics.error(
                &origin.child(key),
                format!(
                    "`{key}` is for a value of type {}, which this is not",
                    kind.word()
                ),
                "use a keyword for the argument's type",
            ),
        }
    }

    fn narrow_choices(&mut self, schema: &mut Schema, bounds: &Bounds, origin: &Origin) {
        if let Some(mut choices) = bounds
            .choices
            .clone()
            .or_else(|| bounds.only.clone().map(|only| vec![only]))
        {
            // On a list the choices are those of its items.
            let is_for_items =
                schema.kind == Some(Type::Array) && !choices.iter().any(Value::is_array);
            let target = if is_for_items {
                &mut **schema.items.get_or_insert_default()
            } else {
                &mut *schema
            };
            self.schemas.inline(target);
            if choices.is_empty() {
                self.diagnostics.error(
                    &origin.child("enum"),
                    "this `enum` allows nothing",
                    "list at least one value",
                );
            }
            choices
                .iter_mut()
                .for_each(|choice| self.check_value(target, choice, &origin.child("enum")));
            target.nullable &= choices.contains(&Value::Null);
            target.choices = choices;
        }
    }

    fn narrow_bounds(
        &mut self,
        schema: &mut Schema,
        bounds: &Bounds,
        origin: &Origin,
    ) -> Vec<(&'static str, Type)> {
        let numbers = [
            (
                "minimum",
                &mut schema.minimum,
                &bounds.minimum,
                Ordering::Less,
            ),
            (
                "maximum",
                &mut schema.maximum,
                &bounds.maximum,
                Ordering::Greater,
            ),
            (
                "exclusiveMinimum",
                &mut schema.exclusive_minimum,
                &bounds.exclusive_minimum,
                Ordering::Less,
            ),
            (
                "exclusiveMaximum",
                &mut schema.exclusive_maximum,
                &bounds.exclusive_maximum,
                Ordering::Greater,
            ),
        ];
        let mut set = Vec::new();
        for (key, bound, new, wider) in numbers {
            let Some(new) = new else { continue };
            let widened = bound
                .replace(new.clone())
                .filter(|old| decimal::compare(new, old) == wider);
            set.push((key, Type::Number, widened.map(|old| old.to_string())));
        }
        let counts = [
            (
                "minLength",
                Type::String,
                &mut schema.min_length,
                bounds.min_length,
                Ordering::Less,
            ),
            (
                "maxLength",
                Type::String,
                &mut schema.max_length,
                bounds.max_length,
                Ordering::Greater,
            ),
            (
                "minItems",
                Type::Array,
                &mut schema.min_items,
                bounds.min_items,
                Ordering::Less,
            ),
            (
                "maxItems",
                Type::Array,
                &mut schema.max_items,
                bounds.max_items,
                Ordering::Greater,
            ),
            (
                "minProperties",
                Type::Object,
                &mut schema.min_properties,
                bounds.min_properties,
                Ordering::Less,
            ),
            (
                "maxProperties",
                Type::Object,
                &mut schema.max_properties,
                bounds.max_properties,
                Ordering::Greater,
            ),
        ];
        for (key, kind, bound, new, wider) in counts {
            let Some(new) = new else { continue };
            set.push((
                key,
                kind,
                bound
                    .replace(new)
                    .filter(|old| new.cmp(old) == wider)
                    .map(|old| old.to_string()),
            ));
        }
        set.extend(
            bounds
                .pattern
                .iter()
                .map(|_| ("pattern", Type::String, None)),
        );
        set.extend(
            bounds
                .multiple_of
                .iter()
                .map(|_| ("multipleOf", Type::Number, None)),
        );
        for (key, _, widened) in &set {
            if let Some(old) = widened {
                self.diagnostics.error(
                    &origin.child(key),
                    format!("this `{key}` is wider than the spec's, which is {old}"),
                    "a curation only narrows; correct the spec with an overlay",
                );
            }
        }
        set.into_iter().map(|(key, kind, _)| (key, kind)).collect()
    }

    /// Mends a value that the curation gives, or reports why it does not fit.
    pub(super) fn check_value(&mut self, schema: &Schema, value: &mut Value, origin: &Origin) {
        if let Err((path, rule)) =
            validate::check("the value", schema, value, &self.schemas.definitions)
        {
            self.diagnostics.error(
                origin,
                format!("{path} {rule}"),
                "change it to fit the argument's schema",
            );
        }
    }
}
