//! The ids that a tool takes: [`of`].

use openapi2mcp_contract::template::{is_literal, variables};
use openapi2mcp_contract::{Definitions, Place, Schema, Tool, Type, Work};

use super::words::{self, Noun};

/// Bounds the work on one tool.
const MAX_NEEDS: usize = 6;

pub(super) struct Need<'a> {
    /// The API's name for it.
    pub argument: &'a str,
    /// What it identifies, by its own name and by its place in the path.
    pub nouns: Vec<Noun>,
    /// For a value in the path, the steps before it.
    pub collection: Option<Vec<String>>,
    /// Its place or its name says that it is an id.
    pub is_id: bool,
    pub is_required: bool,
}

/// Those of the path first, in its order.
pub(super) fn of<'a>(tool: &'a Tool, definitions: &'a Definitions) -> Vec<Need<'a>> {
    let segments = match &tool.work {
        Work::Request(operation) => words::segments(&operation.path),
        Work::Task(_) | Work::Custom(_) => Vec::new(),
    };
    let mut needs = Vec::new();
    for (index, segment) in segments.iter().enumerate() {
        for variable in variables(segment) {
            let mut arguments = tool.arguments();
            let input = arguments.find(|it| it.place == Place::Path && it.wire == variable.written);
            let Some(input) = input else { continue };
            if needs.len() < MAX_NEEDS && may_be_id(input.schema.get(), definitions) {
                let before = &segments[..index];
                let mut nouns = vec![Noun::of_argument(&input.name)];
                // In `/repos/{owner}/{repo}`, only the last value names a repo.
                if nouns[0].is_empty()
                    || segments.get(index + 1).is_none_or(|next| is_literal(next))
                {
                    nouns.push(words::subject(before));
                }
                needs.push(Need {
                    argument: input.wire.as_str(),
                    nouns,
                    collection: Some(words::steps(before)),
                    is_id: true,
                    is_required: true,
                });
            }
        }
    }
    let mut others = Vec::new();
    for input in tool.arguments() {
        if !matches!(input.place, Place::Path | Place::Header | Place::Cookie) {
            let schema = definitions.resolve(input.schema.get());
            others.push((input.wire.as_str(), schema, tool.requires(input)));
        }
    }
    // A body that is one object, such as `data`, has the real arguments.
    if let [(_, only, _)] = others[..] {
        for (name, member) in &only.properties {
            others.push((
                name,
                definitions.resolve(member),
                only.required.contains(name),
            ));
        }
    }
    others.sort_by_key(|(_, _, is_required)| !is_required);
    for (name, schema, is_required) in others {
        let is_id = words::is_id(name) || schema.properties.contains_key("id");
        // A read's optional ids only narrow it. A bare `customer` is an id if something lists those.
        let is_needed = match is_required {
            true => is_id || (may_be_id(schema, definitions) && !matches!(name, "page" | "type")),
            false => is_id && !tool.read_only && needs.len() < 2,
        };
        if !is_needed || needs.len() == MAX_NEEDS {
            continue;
        }
        let mut noun = Noun::of_argument(name);
        if noun.is_empty() && is_id && is_required {
            noun = words::subject(&segments);
        }
        needs.push(Need {
            argument: name,
            nouns: vec![noun],
            collection: None,
            is_id,
            is_required,
        });
    }
    for need in &mut needs {
        need.nouns.retain(|noun| !noun.is_empty());
        need.nouns.dedup();
    }
    needs
}

fn may_be_id(schema: &Schema, definitions: &Definitions) -> bool {
    let schema = definitions.resolve(schema);
    let schema = definitions.resolve(schema.items.as_deref().unwrap_or(schema));
    let is_date = schema
        .format
        .as_deref()
        .is_some_and(|format| format.starts_with("date"));
    schema.choices.is_empty()
        && !is_date
        && !matches!(schema.kind, Some(Type::Boolean | Type::Object))
}
