//! Chooses how much detail fits: shorter descriptions first, then long enums, then the deepest
//! objects of whichever argument is largest.

use serde_json::{Map, Value};

use super::view::{Detail, Nulls, View};
use super::{Listed, branches, element};
use crate::size::json_size;
use crate::{Definitions, Schema};

const ALL: usize = usize::MAX;
/// Deeper than this is folded even where it would fit, which bounds the recursion.
const DEEPEST: usize = 24;

/// Tried on all arguments together.
const WORDING: [Detail; 5] = [
    Detail::new(ALL, ALL, ALL, DEEPEST),
    Detail::new(400, 160, ALL, DEEPEST),
    Detail::new(200, 60, ALL, DEEPEST),
    Detail::new(120, 0, ALL, DEEPEST),
    Detail::new(120, 0, 20, DEEPEST),
];
/// Tried on one argument at a time.
const STRUCTURE: [Detail; 6] = [
    Detail::new(120, 0, 20, 6),
    Detail::new(120, 0, 20, 4),
    Detail::new(120, 0, 20, 3),
    Detail::new(120, 0, 12, 2),
    Detail::new(120, 0, 12, 1),
    Detail::new(120, 0, 12, 0),
];
/// For tools with so many arguments that even their outlines do not fit.
const LAST_RESORTS: [Detail; 4] = [
    Detail::new(60, 0, 8, 0),
    Detail::new(0, 0, 8, 0),
    Detail::TYPES_ONLY,
    Detail::NAMES_ONLY,
];

pub(super) struct Property<'a> {
    pub name: &'a str,
    pub schema: &'a Schema,
    pub required: bool,
    pub nulls: Nulls,
}

/// An object schema with these properties, none of which is ever dropped.
pub(super) fn object(
    properties: &[Property<'_>],
    definitions: &Definitions,
    budget: usize,
) -> Listed {
    let required: Vec<&str> = properties
        .iter()
        .filter(|property| property.required)
        .map(|property| property.name)
        .collect();
    let mut frame = r#"{"type":"object","properties":{}}"#.len();
    for property in properties {
        frame += property.name.len() + r#""":,"#.len();
    }
    if !required.is_empty() {
        frame += r#","required":"#.len() + json_size(&required, ALL);
    }
    let details = choose(properties, definitions, budget.saturating_sub(frame));

    let mut folded = false;
    let mut rendered = Map::with_capacity(properties.len());
    for (property, detail) in properties.iter().zip(details) {
        let (schema, lost) = View::render(property, definitions, detail);
        folded |= lost;
        rendered.insert(property.name.to_owned(), schema);
    }
    let mut schema = Map::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), rendered.into());
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    Listed { schema, folded }
}

/// One schema: whole if it fits, else its properties or branches, each folded by itself.
pub(super) fn single(
    schema: &Schema,
    nulls: Nulls,
    definitions: &Definitions,
    budget: usize,
) -> Listed {
    let inner = element(schema, definitions);
    let whole = [Property {
        name: "",
        schema,
        required: true,
        nulls,
    }];
    let fits = View::size(&whole[0], definitions, WORDING[0], budget) <= budget;
    if fits || (inner.properties.is_empty() && inner.any_of.is_empty()) {
        let detail = choose(&whole, definitions, budget)[0];
        let (schema, folded) = View::render(&whole[0], definitions, detail);
        let schema = if let Value::Object(schema) = schema {
            schema
        } else {
            Map::new()
        };
        return Listed { schema, folded };
    }
    let branches: Vec<_> = branches(inner).collect();
    let parts: Vec<(&str, &Schema)> = if inner.properties.is_empty() {
        branches
            .iter()
            .map(|(name, branch)| (&**name, *branch))
            .collect()
    } else {
        inner
            .properties
            .iter()
            .map(|(name, property)| (&**name, property))
            .collect()
    };
    let properties = parts.into_iter().map(|(name, schema)| Property {
        name,
        schema,
        required: inner.required.iter().any(|required| required == name),
        nulls,
    });
    let mut listed = object(&properties.collect::<Vec<_>>(), definitions, budget);
    if inner.properties.is_empty() {
        let named = listed.schema.shift_remove("properties").unwrap_or_default();
        listed.schema = Map::from_iter([("branches".to_owned(), named)]);
    }
    if definitions.resolve(schema).items.is_some() {
        let items = ("items".to_owned(), listed.schema.into());
        listed.schema = Map::from_iter([("type".to_owned(), "array".into()), items]);
    }
    listed
}

/// Each measurement stops at the budget, so the work does not follow the paths through a schema.
fn choose(properties: &[Property<'_>], definitions: &Definitions, budget: usize) -> Vec<Detail> {
    if let Some(detail) = first_that_fits(&WORDING, properties, definitions, budget) {
        return vec![detail; properties.len()];
    }
    let outline = &STRUCTURE[STRUCTURE.len() - 1..];
    if first_that_fits(outline, properties, definitions, budget).is_none() {
        let detail = first_that_fits(&LAST_RESORTS, properties, definitions, budget);
        return vec![detail.unwrap_or(Detail::NAMES_ONLY); properties.len()];
    }
    let mut levels = vec![0; properties.len()];
    let mut sizes: Vec<usize> = properties
        .iter()
        .map(|property| View::size(property, definitions, STRUCTURE[0], budget))
        .collect();
    while sizes.iter().sum::<usize>() > budget {
        let foldable = (0..properties.len()).filter(|&index| levels[index] + 1 < STRUCTURE.len());
        // A required argument counts for half, so that optional ones give way first.
        let largest =
            foldable.max_by_key(|&index| sizes[index] >> usize::from(properties[index].required));
        let Some(largest) = largest else {
            break;
        };
        levels[largest] += 1;
        let detail = STRUCTURE[levels[largest]];
        sizes[largest] = View::size(&properties[largest], definitions, detail, budget);
    }
    levels.into_iter().map(|level| STRUCTURE[level]).collect()
}

fn first_that_fits(
    details: &[Detail],
    properties: &[Property<'_>],
    definitions: &Definitions,
    budget: usize,
) -> Option<Detail> {
    details.iter().copied().find(|&detail| {
        let mut total = 0;
        properties.iter().all(|property| {
            total += View::size(property, definitions, detail, budget);
            total <= budget
        })
    })
}
