//! A hand-written tool's inputs, from the JSON Schema that `schemars` derives for its arguments.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;

use openapi2mcp_contract::schema::read;
use openapi2mcp_contract::{Definitions, Input, Place};

/// Shared schemas are added to `definitions` under the tool's name.
pub(super) fn inputs<A: JsonSchema>(tool: &str, definitions: &mut Definitions) -> Vec<Input> {
    let derived = SchemaSettings::draft2020_12()
        .into_generator()
        .into_root_schema_for::<A>()
        .to_value();
    for (name, shared) in derived["$defs"].as_object().into_iter().flatten() {
        definitions.insert(
            format!("{tool}#/$defs/{name}"),
            read::from_json(shared, tool),
        );
    }
    let root = read::from_json(&derived, tool);
    // A recursive type refers to the root.
    definitions.insert(format!("{tool}#"), root.clone());
    root.properties
        .into_iter()
        .map(|(name, schema)| Input {
            required: root.required.contains(&name),
            ..Input::new(Place::Local, name, schema)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use openapi2mcp_contract::validate;
    use serde_json::json;

    use super::*;

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is read")]
    struct Member {
        #[schemars(regex(pattern = r"^\p{L}+$"))]
        name: String,
        sponsor: Option<Box<Member>>,
        loans: Option<BTreeMap<u32, Loan>>,
    }

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is read")]
    enum Loan {
        Open,
        Returned,
    }

    #[test]
    fn an_argument_is_checked_against_its_derived_schema() {
        let mut definitions = Definitions::default();
        let inputs = inputs::<Member>("enrol", &mut definitions);
        let required: Vec<bool> = inputs.iter().map(|input| input.required).collect();
        assert_eq!(required, [true, false, false]);
        for (name, mut value, is_valid) in [
            ("name", json!("Zoë"), true),
            ("name", json!("R2D2"), false),
            ("sponsor", json!(null), true),
            ("sponsor", json!({"name": "Ωμέγα"}), true),
            ("sponsor", json!({"name": "a b"}), false),
            ("loans", json!({"7": "Open"}), true),
            ("loans", json!({"7": "Lost"}), false),
            ("loans", json!({"seven": "Open"}), false),
        ] {
            let input = inputs.iter().find(|input| input.name == name).unwrap();
            let checked = validate::check(name, input.schema.get(), &mut value, &definitions);
            assert_eq!(checked.is_ok(), is_valid, "{value}: {checked:?}");
        }
    }
}
