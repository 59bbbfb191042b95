//! The curation's keywords that narrow an argument.

use std::cmp::Ordering;

use openapi2mcp_contract::{Definitions, Schema, Type, decimal, validate};
use serde_json::{Number, Value};

use super::request::inline;
use crate::curation::Bounds;
use crate::diagnostic::{Diagnostics, Origin};

/// Applies the keywords. One that would admit more than the spec does is an error.
pub(super) fn narrow(
    schema: &mut Schema,
    bounds: &Bounds,
    origin: &Origin,
    definitions: &Definitions,
    diagnostics: &mut Diagnostics,
) {
    for (key, kind) in constrain(schema, bounds, origin, definitions, diagnostics) {
        narrow_type(schema, kind, key, origin, definitions, diagnostics);
    }
}

/// Sets the keywords, and gives each with the type that it is for.
pub(super) fn constrain(
    schema: &mut Schema,
    bounds: &Bounds,
    origin: &Origin,
    definitions: &Definitions,
    diagnostics: &mut Diagnostics,
) -> Vec<(&'static str, Type)> {
    narrow_choices(
        schema,
        bounds,
        &origin.child("enum"),
        definitions,
        diagnostics,
    );
    let mut typed = narrow_limits(schema, bounds, origin, diagnostics);
    // The spec's own pattern and step go on holding beside the new ones.
    let mut displaced = Schema::default();
    if let Some(pattern) = &bounds.pattern {
        check_pattern(pattern, &origin.child("pattern"), diagnostics);
        displaced.pattern = schema.pattern.replace(pattern.clone());
        typed.push(("pattern", Type::String));
    }
    if let Some(step) = &bounds.multiple_of {
        displaced.multiple_of = schema.multiple_of.replace(step.clone());
        typed.push(("multipleOf", Type::Number));
    }
    if displaced != Schema::default() {
        schema.all_of.push(displaced);
    }
    schema.unique_items |= bounds.unique_items;
    if bounds.format.is_some() && !schema.is_file() {
        schema.format.clone_from(&bounds.format);
    }
    typed
}

/// A keyword for one type rules out the others, or `"9"` would get around `maximum: 5`.
pub(super) fn narrow_type(
    schema: &mut Schema,
    kind: Type,
    key: &str,
    origin: &Origin,
    definitions: &Definitions,
    diagnostics: &mut Diagnostics,
) {
    let was_union = !schema.any_of.is_empty();
    schema
        .any_of
        .retain(|branch| common_type(definitions.resolve(branch).kind, kind).is_some());
    let lost_every_branch = was_union && schema.any_of.is_empty();
    match common_type(schema.kind, kind) {
        Some(kind) if !lost_every_branch => schema.kind = Some(kind),
        _ => diagnostics.error(
            &origin.child(key),
            format!(
                "`{key}` is for a value of type {}, which this is not",
                kind.word()
            ),
            "use a keyword for the argument's type",
        ),
    }
}

/// Mends a value that the curation gives, or reports why it does not fit.
pub(super) fn check_value(
    schema: &Schema,
    value: &mut Value,
    origin: &Origin,
    definitions: &Definitions,
    diagnostics: &mut Diagnostics,
) {
    report_misfit(
        validate::check("the value", schema, value, definitions),
        origin,
        diagnostics,
    );
}

pub(super) fn report_misfit(
    checked: Result<(), (String, String)>,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    if let Err((path, rule)) = checked {
        diagnostics.error(
            origin,
            format!("{path} {rule}"),
            "change it to fit the argument's schema",
        );
    }
}

/// The type of the values that have both types, if there are any.
fn common_type(own: Option<Type>, wanted: Type) -> Option<Type> {
    match (own, wanted) {
        (Some(Type::Integer), Type::Number) | (Some(Type::Number), Type::Integer) => {
            Some(Type::Integer)
        }
        (Some(own), _) if own != wanted => None,
        _ => Some(wanted),
    }
}

fn check_pattern(pattern: &str, origin: &Origin, diagnostics: &mut Diagnostics) {
    if let Err(error) = regex_lite::Regex::new(pattern) {
        diagnostics.error(
            origin,
            format!("this pattern does not compile: {error}"),
            "correct it; lookaround is not supported",
        );
    }
}

fn narrow_choices(
    mut schema: &mut Schema,
    bounds: &Bounds,
    origin: &Origin,
    definitions: &Definitions,
    diagnostics: &mut Diagnostics,
) {
    let mut choices = match (&bounds.choices, &bounds.only) {
        (Some(choices), _) => choices.clone(),
        (None, Some(only)) => vec![only.clone()],
        (None, None) => return,
    };
    // On a list the choices are those of its items.
    if schema.kind == Some(Type::Array) && !choices.iter().any(Value::is_array) {
        schema = schema.items.get_or_insert_default();
    }
    inline(schema, definitions);
    if choices.is_empty() {
        diagnostics.error(
            origin,
            "this `enum` allows nothing",
            "list at least one value",
        );
    }
    for choice in &mut choices {
        check_value(schema, choice, origin, definitions, diagnostics);
    }
    schema.nullable &= choices.contains(&Value::Null);
    schema.choices = choices;
}

fn narrow_limits(
    schema: &mut Schema,
    bounds: &Bounds,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Vec<(&'static str, Type)> {
    use Side::{Lower, Upper};
    let mut limits = Limits {
        origin,
        diagnostics,
        typed: Vec::new(),
    };
    limits.number("minimum", Lower, &mut schema.minimum, &bounds.minimum);
    limits.number("maximum", Upper, &mut schema.maximum, &bounds.maximum);
    limits.number(
        "exclusiveMinimum",
        Lower,
        &mut schema.exclusive_minimum,
        &bounds.exclusive_minimum,
    );
    limits.number(
        "exclusiveMaximum",
        Upper,
        &mut schema.exclusive_maximum,
        &bounds.exclusive_maximum,
    );
    limits.count(
        "minLength",
        Type::String,
        Lower,
        &mut schema.min_length,
        bounds.min_length,
    );
    limits.count(
        "maxLength",
        Type::String,
        Upper,
        &mut schema.max_length,
        bounds.max_length,
    );
    limits.count(
        "minItems",
        Type::Array,
        Lower,
        &mut schema.min_items,
        bounds.min_items,
    );
    limits.count(
        "maxItems",
        Type::Array,
        Upper,
        &mut schema.max_items,
        bounds.max_items,
    );
    limits.count(
        "minProperties",
        Type::Object,
        Lower,
        &mut schema.min_properties,
        bounds.min_properties,
    );
    limits.count(
        "maxProperties",
        Type::Object,
        Upper,
        &mut schema.max_properties,
        bounds.max_properties,
    );
    limits.typed
}

#[derive(Clone, Copy)]
enum Side {
    Lower,
    Upper,
}

impl Side {
    /// `change` is how the new limit compares with the old one.
    fn is_widened_by(self, change: Ordering) -> bool {
        match self {
            Self::Lower => change.is_lt(),
            Self::Upper => change.is_gt(),
        }
    }
}

/// Replaces the limits of one schema.
struct Limits<'a> {
    origin: &'a Origin,
    diagnostics: &'a mut Diagnostics,
    /// The keywords that were set, each with the type that it is for.
    typed: Vec<(&'static str, Type)>,
}

impl Limits<'_> {
    fn number(
        &mut self,
        key: &'static str,
        side: Side,
        limit: &mut Option<Number>,
        new: &Option<Number>,
    ) {
        let Some(new) = new else { return };
        self.typed.push((key, Type::Number));
        if let Some(old) = limit.replace(new.clone())
            && side.is_widened_by(decimal::compare(new, &old))
        {
            self.report_wider(key, &old);
        }
    }

    fn count(
        &mut self,
        key: &'static str,
        kind: Type,
        side: Side,
        limit: &mut Option<u32>,
        new: Option<u32>,
    ) {
        let Some(new) = new else { return };
        self.typed.push((key, kind));
        if let Some(old) = limit.replace(new)
            && side.is_widened_by(new.cmp(&old))
        {
            self.report_wider(key, &old.into());
        }
    }

    fn report_wider(&mut self, key: &str, old: &Number) {
        self.diagnostics.error(
            &self.origin.child(key),
            format!("this `{key}` is wider than the spec's, which is {old}"),
            "a curation only narrows; correct the spec with an overlay",
        );
    }
}
