//! The inputs that a curation declares for a task or a prompt.

use openapi2mcp_contract::{Input, Place, Schema, Type};

use super::{Compiler, suggest};
use crate::curation::{InputSchema, InputTypes, Others, Required};
use crate::diagnostic::Origin;

impl Compiler<'_> {
    pub(super) fn local_input(
        &mut self,
        name: &str,
        given: &InputSchema,
        origin: &Origin,
    ) -> Input {
        self.check_argument_name(name, origin);
        let schema = self.input_schema(given, origin);
        Input {
            required: !given.optional
                && !matches!(given.required, Some(Required::Itself(false)))
                && schema.default.is_none(),
            default: schema.default.clone(),
            ..Input::new(Place::Local, name.to_owned(), schema)
        }
    }

    fn input_schema(&mut self, given: &InputSchema, origin: &Origin) -> Schema {
        let mut kinds: Vec<Type> = match &given.kind {
            None => Vec::new(),
            Some(InputTypes::One(kind)) => vec![(*kind).into()],
            Some(InputTypes::Several(kinds)) => kinds.iter().map(|&kind| kind.into()).collect(),
        };
        let nullable = given.nullable || kinds.contains(&Type::Null);
        kinds.retain(|&kind| kind != Type::Null);
        let kind = if kinds.len() == 1 { kinds.pop() } else { None };
        let implied = (given.items.as_ref().map(|_| Type::Array))
            .or((!given.properties.is_empty()).then_some(Type::Object));
        let required = match &given.required {
            Some(Required::Properties(names)) => names.clone(),
            Some(Required::Itself(_)) | None => Vec::new(),
        };
        let mut schema = Schema {
            kind: kind.or(implied.filter(|_| kinds.is_empty())),
            description: description(given),
            nullable,
            any_of: kinds.into_iter().map(Schema::of).collect(),
            items: given
                .items
                .as_ref()
                .map(|items| Box::new(self.input_schema(items, &origin.child("items")))),
            required: required.clone(),
            closed: matches!(given.additional_properties, Some(Others::Allowed(false))),
            ..Schema::default()
        };
        for (name, property) in &given.properties {
            schema.properties.insert(
                name.clone(),
                self.input_schema(property, &origin.child("properties").child(name)),
            );
        }
        for name in required
            .iter()
            .filter(|name| !given.properties.contains_key(*name))
        {
            self.diagnostics.error(
                &origin.child("required"),
                format!("`{name}` is no property"),
                suggest(name, given.properties.keys().map(String::as_str)),
            );
        }
        for (key, branches) in [("anyOf", &given.any_of), ("oneOf", &given.one_of)] {
            for (index, branch) in branches.iter().enumerate() {
                let branch = self.input_schema(branch, &origin.child(key).child(index));
                if branch.nullable && branch.kind.is_none() && branch.any_of.is_empty() {
                    schema.nullable = true;
                } else {
                    schema.any_of.push(branch);
                }
            }
        }
        if let Some(Others::Schema(values)) = &given.additional_properties {
            schema.additional_properties = Some(Box::new(
                self.input_schema(values, &origin.child("additionalProperties")),
            ));
        }
        if schema.any_of.is_empty() {
            self.narrow(&mut schema, &given.bounds, origin);
        } else {
            // Beside several types, each keyword is for its own. Hosts want `items` beside `array`.
            self.constrain(&mut schema, &given.bounds, origin);
            let mut branches = schema.any_of.iter_mut();
            if let Some(list) = branches.find(|branch| **branch == Schema::of(Type::Array)) {
                list.items = schema.items.take();
            }
        }
        if let Some(mut default) = given.default.clone() {
            self.check_value(&schema, &mut default, &origin.child("default"));
            schema.default = Some(Box::new(default));
        }
        schema
    }
}

fn description(given: &InputSchema) -> Option<String> {
    let examples: Vec<String> = given.examples.iter().map(ToString::to_string).collect();
    let examples = (!examples.is_empty()).then(|| format!("Such as {}.", examples.join(", ")));
    let said = given.description.clone().or_else(|| given.title.clone());
    said.into_iter()
        .chain(examples)
        .reduce(|said, examples| format!("{said} {examples}"))
}
