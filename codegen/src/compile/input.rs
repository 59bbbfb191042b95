//! The inputs that a curation declares for a task or a prompt.

use openapi2mcp_runtime::contract::{Input, Place, Schema, Type};

use super::{Compiler, suggest};
use crate::curation::{InputSchema, InputType, Others};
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
            required: !given.optional && schema.default.is_none(),
            default: schema.default.clone(),
            ..Input::new(Place::Local, name.to_owned(), schema)
        }
    }

    fn input_schema(&mut self, given: &InputSchema, origin: &Origin) -> Schema {
        let kind = given.kind.map(|kind| match kind {
            InputType::String => Type::String,
            InputType::Integer => Type::Integer,
            InputType::Number => Type::Number,
            InputType::Boolean => Type::Boolean,
            InputType::Array => Type::Array,
            InputType::Object => Type::Object,
        });
        let mut schema = Schema {
            kind: kind
                .or(given.items.as_ref().map(|_| Type::Array))
                .or((!given.properties.is_empty()).then_some(Type::Object)),
            description: given.description.clone(),
            nullable: given.nullable,
            items: given
                .items
                .as_ref()
                .map(|items| Box::new(self.input_schema(items, &origin.child("items")))),
            required: given.required.clone(),
            closed: matches!(given.additional_properties, Some(Others::Allowed(false))),
            ..Schema::default()
        };
        for (name, property) in &given.properties {
            schema.properties.insert(
                name.clone(),
                self.input_schema(property, &origin.child("properties").child(name)),
            );
        }
        for name in given
            .required
            .iter()
            .filter(|name| !given.properties.contains_key(*name))
        {
            self.diagnostics.error(
                &origin.child("required"),
                format!("`{name}` is no property"),
                suggest(name, given.properties.keys().map(String::as_str)),
            );
        }
        for (index, branch) in given.any_of.iter().enumerate() {
            schema
                .any_of
                .push(self.input_schema(branch, &origin.child("anyOf").child(index)));
        }
        if let Some(Others::Schema(values)) = &given.additional_properties {
            schema.additional_properties = Some(Box::new(
                self.input_schema(values, &origin.child("additionalProperties")),
            ));
        }
        self.narrow(&mut schema, &given.bounds, origin);
        if let Some(mut default) = given.default.clone() {
            self.check_value(&schema, &mut default, &origin.child("default"));
            schema.default = Some(Box::new(default));
        }
        schema
    }
}
