//! Schemas as hosts accept them: no references, one type for each node, and few bytes.
//!
//! [`input_schema`] folds what does not fit, and [`unfold`] shows it on request. Neither changes
//! what is validated.

mod fold;
mod output;
mod rules;
mod view;

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use super::{Definitions, Input, Method, Place, Schema, Tool, Type, Work};
use crate::naming::{self, CURSOR, FIELDS};
use crate::size::json_size;
use fold::Property;
pub use output::output_schema;
use view::Nulls;
pub use view::shorten;

/// Past this, Codex drops a schema's descriptions and then its structure. It counts what it adds.
pub const SCHEMA_BUDGET: usize = 5000;
/// Past so many tools, hosts run out of room and models choose badly.
pub const MAX_LISTED: usize = 64;
/// Leaves room in a result for what stands around an unfolded schema.
const UNFOLD_BUDGET: usize = 36_000;
/// Hosts allow 1,024 characters; the rest is kept for [`FOLDED_NOTE`].
pub const MAX_DESCRIPTION: usize = 960;
pub const FOLDED_NOTE: &str = " describe_tool shows the arguments in full.";

/// A schema in the form that is listed.
pub struct Listed {
    pub schema: Map<String, Value>,
    /// Something was shortened or left out.
    pub folded: bool,
}

/// A tool's arguments as one object schema of about [`SCHEMA_BUDGET`] bytes at most.
pub fn input_schema(tool: &Tool, definitions: &Definitions) -> Listed {
    arguments(tool, definitions, SCHEMA_BUDGET)
}

/// As [`input_schema`], within another number of bytes.
pub fn arguments(tool: &Tool, definitions: &Definitions, budget: usize) -> Listed {
    let mut schemas = Vec::new();
    for input in tool.arguments() {
        let schema = with_default(tool, input, definitions);
        let nulls = nulls(input, definitions);
        schemas.push((&*input.name, schema, tool.requires(input), nulls));
    }
    if tool.paging.is_some() {
        let cursor = described(Type::String, "The _next of an earlier result, to get more.");
        schemas.push((CURSOR, Cow::Owned(cursor), false, Nulls::Nowhere));
    }
    if tool.read_only {
        let mut fields = described(Type::Array, "Return only these dotted paths.");
        fields.items = Some(Box::new(Schema::of(Type::String)));
        schemas.push((FIELDS, Cow::Owned(fields), false, Nulls::Nowhere));
    }
    let properties = schemas
        .iter()
        .map(|(name, schema, required, nulls)| Property {
            name,
            schema,
            required: *required,
            nulls: *nulls,
        });
    let properties: Vec<_> = properties.collect();
    let Some((_, others)) = tool.others() else {
        return fold::object(&properties, definitions, budget);
    };
    let others = other_arguments(others, definitions);
    let room = budget.saturating_sub(json_size(&others, budget) + rules::NO_PROPERTIES);
    let mut listed = fold::object(&properties, definitions, room);
    listed.schema.extend(others);
    listed
}

/// Says that there may be more arguments, and of which type.
fn other_arguments(others: &Schema, definitions: &Definitions) -> Map<String, Value> {
    let patterned = others.pattern_properties.first().map(|(_, values)| values);
    let values = others.additional_properties.as_deref().or(patterned);
    let values = match values.and_then(|values| definitions.resolve(values).kind) {
        Some(Type::Array) => json!({"type": "array", "items": {}}),
        Some(Type::Object) => json!({"type": "object", "additionalProperties": true}),
        Some(kind) => json!({"type": kind}),
        None => json!(true),
    };
    Map::from_iter([("additionalProperties".to_owned(), values)])
}

fn nulls(input: &Input, definitions: &Definitions) -> Nulls {
    if input.is_removable(definitions) {
        Nulls::Here
    } else if input.merges {
        Nulls::Inside
    } else {
        Nulls::Nowhere
    }
}

/// The input's schema, with the default that applies if the model gives nothing.
fn with_default<'a>(tool: &Tool, input: &'a Input, definitions: &Definitions) -> Cow<'a, Schema> {
    let mut schema = input.schema.peek();
    // What a PATCH leaves out stays as it is, whatever a new resource would start with.
    let is_patch = matches!(&tool.work, Work::Request(it) if it.method == Method::Patch);
    if is_patch && input.place == Place::Member && input.default.is_none() {
        if schema.reference.is_some() && definitions.resolve(&schema).default.is_some() {
            let own = schema.into_owned();
            let mut shared = definitions.resolve(&own).clone();
            shared.nullable |= own.nullable;
            shared.description = own.description.or(shared.description);
            schema = Cow::Owned(shared);
        }
        if schema.default.is_some() {
            schema.to_mut().default = None;
        }
    }
    if input.default.is_some() && schema.default != input.default {
        schema.to_mut().default.clone_from(&input.default);
    }
    schema
}

fn described(kind: Type, description: &str) -> Schema {
    Schema {
        description: Some(description.to_owned()),
        ..Schema::of(kind)
    }
}

/// The schema at a dotted path of a tool's arguments, or of all of them. A step of the path may
/// also name one branch of a union.
///
/// # Errors
///
/// Says which step of the path leads nowhere.
pub fn unfold(tool: &Tool, definitions: &Definitions, path: &str) -> Result<Listed, String> {
    if path.is_empty() {
        return Ok(arguments(tool, definitions, UNFOLD_BUDGET));
    }
    let mut options: Vec<(Cow<'_, str>, &Schema)> = tool
        .arguments()
        .map(|input| (Cow::from(&*input.name), input.schema.get()))
        .collect();
    let mut merges = None;
    let mut rest = path;
    loop {
        // A name may hold dots itself, so the longest one that fits is the step.
        let steps =
            options
                .iter()
                .filter_map(|(name, schema)| match rest.strip_prefix(&**name)? {
                    "" => Some(("", *schema)),
                    after => Some((after.strip_prefix('.')?, *schema)),
                });
        let Some((after, schema)) = steps.min_by_key(|(after, _)| after.len()) else {
            let step = rest.split('.').next().unwrap_or(rest);
            let hint = naming::hint(naming::nearest(
                step,
                options.iter().map(|(name, _)| &**name),
            ));
            return Err(format!(
                "`{path}` leads nowhere: there is no `{step}`.{hint}"
            ));
        };
        let merges = merges.get_or_insert_with(|| {
            let mut merged = tool.arguments().filter(|input| input.merges);
            merged.any(|input| std::ptr::eq(input.schema.get(), schema))
        });
        *merges &= definitions.resolve(schema).items.is_none();
        if after.is_empty() {
            let nulls = if *merges {
                Nulls::Inside
            } else {
                Nulls::Nowhere
            };
            return Ok(fold::single(schema, nulls, definitions, UNFOLD_BUDGET));
        }
        (options, rest) = (steps_from(schema, definitions), after);
    }
}

fn steps_from<'a>(
    schema: &'a Schema,
    definitions: &'a Definitions,
) -> Vec<(Cow<'a, str>, &'a Schema)> {
    let schema = element(schema, definitions);
    let holders = [schema].into_iter().chain(
        schema
            .any_of
            .iter()
            .map(|branch| element(branch, definitions)),
    );
    let properties = holders
        .flat_map(|holder| &holder.properties)
        .map(|(name, child)| (Cow::from(name), child));
    properties.chain(branches(schema)).collect()
}

/// The branches of a union, each by its schema's name or else its position.
fn branches(schema: &Schema) -> impl Iterator<Item = (Cow<'_, str>, &Schema)> {
    schema
        .any_of
        .iter()
        .enumerate()
        .map(|(index, branch)| match &branch.reference {
            Some(name) => (Cow::from(name), branch),
            None => (Cow::from(index.to_string()), branch),
        })
}

/// What a schema describes once lists and maps, which add no step to a path, are looked through.
fn element<'a>(schema: &'a Schema, definitions: &'a Definitions) -> &'a Schema {
    const MAX_NESTING: usize = 8;
    let mut schema = definitions.resolve(schema);
    for _ in 1..MAX_NESTING {
        let inner = match (&schema.items, &schema.additional_properties) {
            (Some(items), _) => items,
            (None, Some(values)) if schema.properties.is_empty() => values,
            _ => break,
        };
        schema = definitions.resolve(inner);
    }
    schema
}
