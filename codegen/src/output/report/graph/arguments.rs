//! The graph of what the model may pass.

use std::collections::HashSet;

use indexmap::IndexSet;
use openapi2mcp_contract::{Definitions, Schema, Tool};

use super::{Field, Graph};
use crate::compiled::Compiled;
use crate::output::report::tool::type_word;

/// A schema goes by its address, which a shared one has only one of.
type Walk<'a> = super::Walk<*const Schema, (&'a Definitions, Place<'a>)>;

enum Place<'a> {
    Tool(&'a Tool),
    Value(&'a Schema),
}

pub(super) fn graph(compiled: &Compiled) -> Graph<'_> {
    let mut walk = Walk::new();
    let roots = compiled
        .each_tool()
        .map(|(api, tool)| walk.add((&api.contracts.definitions, Place::Tool(tool))))
        .collect();
    Graph {
        objects: walk.finish(read),
        roots,
    }
}

fn read<'a>(
    walk: &mut Walk<'a>,
    (definitions, place): (&'a Definitions, Place<'a>),
) -> Vec<Field<'a>> {
    let members = match place {
        Place::Tool(tool) => {
            let own = tool.arguments();
            let mut all = Vec::from_iter(own.map(|input| (&*input.name, input.schema.get())));
            if let Some((_, others)) = tool.others() {
                all.extend(members(others, definitions));
            }
            all
        }
        Place::Value(schema) => members(schema, definitions),
    };
    // The branches of a union often repeat a member.
    let mut fields = IndexSet::new();
    for (name, schema) in members {
        fields.insert(Field {
            name,
            kind: type_word(schema, definitions),
            holds: held(walk, schema, definitions),
            ..Field::default()
        });
    }
    fields.into_iter().collect()
}

fn held<'a>(
    walk: &mut Walk<'a>,
    schema: &'a Schema,
    definitions: &'a Definitions,
) -> Option<usize> {
    let schema = definitions.resolve(schema);
    if !walk.known.contains_key(&std::ptr::from_ref(schema))
        && members(schema, definitions).is_empty()
    {
        return None;
    }
    Some(walk.share(schema, (definitions, Place::Value(schema))))
}

/// The members that a value may have, through its references, items and unions.
fn members<'a>(schema: &'a Schema, definitions: &'a Definitions) -> Vec<(&'a str, &'a Schema)> {
    let mut members = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![schema];
    while let Some(schema) = pending.pop() {
        let schema = definitions.resolve(schema);
        if !seen.insert(std::ptr::from_ref(schema)) {
            continue;
        }
        members.extend(schema.properties.iter().map(|(name, own)| (&**name, own)));
        let patterned = schema.pattern_properties.iter().map(|(_, values)| values);
        let values = patterned.chain(schema.additional_properties.as_deref());
        members.extend(values.map(|values| ("*", values)));
        let branches = [&schema.any_of, &schema.all_of, &schema.prefix_items];
        pending.extend(branches.into_iter().flatten().rev());
        pending.extend(schema.items.as_deref());
    }
    members
}
