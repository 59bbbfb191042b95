//! The inputs that a curation declares for a task or a prompt.

use openapi2mcp_contract::{Definitions, Input, Place, Schema, Type};

use super::suggest::suggest;
use super::{names, narrow};
use crate::curation::{InputSchema, InputTypes, Others, Required};
use crate::diagnostic::{Diagnostics, Origin};

pub(super) fn local_input(
    name: &str,
    given: &InputSchema,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Input {
    names::check_argument_name(name, origin, diagnostics);
    let schema = schema(given, origin, diagnostics);
    let is_optional = given.optional || matches!(given.required, Some(Required::Itself(false)));
    Input {
        required: !is_optional && schema.default.is_none(),
        default: schema.default.clone(),
        ..Input::new(Place::Local, name.to_owned(), schema)
    }
}

fn schema(given: &InputSchema, origin: &Origin, diagnostics: &mut Diagnostics) -> Schema {
    let mut schema = typed(given);
    schema.description = description(given);
    add_children(&mut schema, given, origin, diagnostics);
    add_branches(&mut schema, given, origin, diagnostics);
    if let Some(Required::Properties(names)) = &given.required {
        check_required(names, given, &origin.child("required"), diagnostics);
        schema.required.clone_from(names);
    }
    // A curation's own schema cannot refer to a shared one.
    let definitions = &Definitions::default();
    if schema.any_of.is_empty() {
        narrow::narrow(&mut schema, &given.bounds, origin, definitions, diagnostics);
    } else {
        // Beside several types, each keyword is for its own. Hosts want `items` beside `array`.
        narrow::constrain(&mut schema, &given.bounds, origin, definitions, diagnostics);
        let mut branches = schema.any_of.iter_mut();
        if let Some(list) = branches.find(|branch| **branch == Schema::of(Type::Array)) {
            list.items = schema.items.take();
        }
    }
    if let Some(mut default) = given.default.clone() {
        narrow::check_value(
            &schema,
            &mut default,
            &origin.child("default"),
            definitions,
            diagnostics,
        );
        schema.default = Some(Box::new(default));
    }
    schema
}

/// A schema of the given types, or else of the type that the other keywords imply.
fn typed(given: &InputSchema) -> Schema {
    let mut kinds: Vec<Type> = match &given.kind {
        None => Vec::new(),
        Some(InputTypes::One(kind)) => vec![(*kind).into()],
        Some(InputTypes::Several(kinds)) => kinds.iter().map(|&kind| kind.into()).collect(),
    };
    let mut schema = Schema {
        nullable: given.nullable || kinds.contains(&Type::Null),
        ..Schema::default()
    };
    kinds.retain(|&kind| kind != Type::Null);
    match kinds[..] {
        [] if given.items.is_some() => schema.kind = Some(Type::Array),
        [] if !given.properties.is_empty() => schema.kind = Some(Type::Object),
        [only] => schema.kind = Some(only),
        _ => schema.any_of = kinds.into_iter().map(Schema::of).collect(),
    }
    schema
}

fn add_children(
    parent: &mut Schema,
    given: &InputSchema,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    if let Some(items) = &given.items {
        parent.items = Some(Box::new(schema(items, &origin.child("items"), diagnostics)));
    }
    for (name, property) in &given.properties {
        let origin = origin.child("properties").child(name);
        parent
            .properties
            .insert(name.clone(), schema(property, &origin, diagnostics));
    }
    match &given.additional_properties {
        Some(Others::Allowed(is_allowed)) => parent.closed = !is_allowed,
        Some(Others::Schema(values)) => {
            let origin = origin.child("additionalProperties");
            parent.additional_properties = Some(Box::new(schema(values, &origin, diagnostics)));
        }
        None => {}
    }
}

fn add_branches(
    union: &mut Schema,
    given: &InputSchema,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    for (key, branches) in [("anyOf", &given.any_of), ("oneOf", &given.one_of)] {
        for (index, branch) in branches.iter().enumerate() {
            let branch = schema(branch, &origin.child(key).child(index), diagnostics);
            if branch.nullable && branch.kind.is_none() && branch.any_of.is_empty() {
                union.nullable = true;
            } else {
                union.any_of.push(branch);
            }
        }
    }
}

fn check_required(
    names: &[String],
    given: &InputSchema,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    for name in names {
        if !given.properties.contains_key(name) {
            let help = suggest(name, given.properties.keys().map(String::as_str));
            diagnostics.error(origin, format!("`{name}` is no property"), help);
        }
    }
}

fn description(given: &InputSchema) -> Option<String> {
    let text = given.description.as_ref().or(given.title.as_ref());
    if given.examples.is_empty() {
        return text.cloned();
    }
    let examples: Vec<String> = given.examples.iter().map(ToString::to_string).collect();
    let examples = format!("Such as {}.", examples.join(", "));
    match text {
        Some(text) => Some(format!("{text} {examples}")),
        None => Some(examples),
    }
}
