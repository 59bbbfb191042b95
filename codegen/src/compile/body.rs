//! A request's body: which media type is sent, and whether it is one argument or several.

use std::collections::HashMap;

use openapi2mcp_contract::{Body, Format, Input, Operation, Place, Schema, Type, Xml};

use super::operation::{Wishes, is_sendable, unsent};
use super::{Compiler, prose};
use crate::spec::model::{self, Content};

impl Compiler<'_> {
    /// The content to send, with its format and the media type to declare.
    fn choose_content<'s>(
        &self,
        source: &'s model::Operation,
        wished: Option<&str>,
    ) -> Option<(&'s Content, Format, &'s str)> {
        const JSON: &str = "application/json";
        let judged = source.body.as_ref()?.contents.iter().map(|content| {
            let (schema, _) = self.schemas.resolve(&content.schema);
            let media_type = &*content.media_type;
            let is_data =
                schema.kind.is_some_and(|kind| kind != Type::String) || !schema.any_of.is_empty();
            match Format::of(media_type) {
                Format::Json | Format::JsonLines if is_binary(schema) => {
                    (content, Format::Bytes, media_type)
                }
                Format::Json if media_type.contains('*') => (content, Format::Json, JSON),
                Format::Bytes if is_data && media_type.contains('*') => {
                    (content, Format::Json, JSON)
                }
                Format::Bytes
                    if schema.kind == Some(Type::String)
                        && !is_binary(schema)
                        && media_type.contains('*') =>
                {
                    (content, Format::Text, "text/plain")
                }
                Format::Bytes if !schema.properties.is_empty() => {
                    (content, Format::Json, media_type)
                }
                Format::Text if media_type.contains('*') => (content, Format::Text, "text/plain"),
                Format::Multipart if media_type.contains('*') => {
                    (content, Format::Multipart, "multipart/form-data")
                }
                format => (content, format, media_type),
            }
        });
        judged.min_by_key(|(content, format, _)| {
            (
                Some(&*content.media_type) != wished,
                *format,
                content.media_type != JSON,
            )
        })
    }

    pub(super) fn is_common_member(&self, name: &str) -> bool {
        let common = self.common_members.get_or_init(|| {
            let operations = self.api.operations.iter();
            let bodies = operations.filter_map(|operation| self.choose_content(operation, None));
            let (mut total, mut counts) = (0, HashMap::<&str, usize>::new());
            for (content, ..) in bodies {
                total += 1;
                for member in self.schemas.resolve(&content.schema).0.properties.keys() {
                    *counts.entry(member).or_default() += 1;
                }
            }
            counts.retain(|_, count| *count * 2 >= total);
            counts.into_keys().collect()
        });
        common.contains(name)
    }

    /// Why the operation is a credential operation, if its body cannot do without a secret.
    pub(super) fn secret_in_body(
        &self,
        source: &model::Operation,
        wishes: Wishes<'_>,
    ) -> Option<String> {
        let (content, ..) = self.choose_content(source, wishes.media_type)?;
        let (schema, name) = self.schemas.resolve(&content.schema);
        let parent = name.unwrap_or_default();
        let needs = |name: &String| {
            let property = schema
                .properties
                .get(name)
                .filter(|property| !self.schemas.is_read_only(property))?;
            match self.schemas.secret(parent, name, property) {
                Some(_) if self.is_credential(source, &member(name), property, None) => None,
                Some(_) => Some(name.clone()),
                None => self
                    .schemas
                    .required_secret(name, property, 1)
                    .map(|path| format!("{name}.{path}")),
            }
        };
        let path = if has_members(schema) {
            schema.required.iter().find_map(needs)
        } else {
            self.schemas.required_secret(parent, schema, 0)
        };
        path.map(|path| format!("its body requires the secret `{path}`"))
    }

    pub(super) fn body(
        &mut self,
        source: &model::Operation,
        wishes: Wishes<'_>,
        operation: &mut Operation,
        dropped: &mut Vec<(String, String)>,
    ) {
        let Some(((content, format, media_type), declared)) = self
            .choose_content(source, wishes.media_type)
            .zip(source.body.as_ref())
        else {
            return;
        };
        let mut body = Body {
            required: declared.required,
            ..Body::new(format, media_type.to_owned())
        };
        let (schema, name) = self.schemas.resolve(&content.schema);
        let parent = name.unwrap_or_default();
        if format.has_members() && has_members(schema) {
            for (name, property) in &schema.properties {
                let input = Input {
                    required: schema.required.contains(name),
                    ..member(name)
                };
                if self.schemas.is_read_only(property) {
                    continue;
                } else if self.is_credential(source, &input, property, None)
                    && !wishes.allows_credentials
                {
                    operation
                        .inputs
                        .extend(self.credential_input(source, input));
                } else if let Some(reason) = self
                    .schemas
                    .secret(parent, name, property)
                    .filter(|_| !wishes.allows_credentials)
                {
                    dropped.push((name.clone(), reason.to_owned()));
                    operation.inputs.push(unsent(input));
                } else {
                    operation
                        .inputs
                        .push(self.member(input, property, content, format, wishes));
                }
            }
            let mut together =
                self.schemas
                    .convert(parent, &joint_rules(schema), wishes.allows_credentials);
            if format == Format::Xml {
                let hints = content
                    .schema
                    .xml
                    .as_deref()
                    .or(schema.xml.as_deref())
                    .cloned()
                    .unwrap_or_default();
                together.xml = Some(Box::new(Xml {
                    name: hints.name.clone().or(name.map(str::to_owned)),
                    ..hints
                }));
            }
            body.schema = (together != Schema::default()).then(|| together.into());
        } else {
            let mut whole = self.whole(parent, content, format, wishes);
            let described =
                Some(prose::plain(&declared.description)).filter(|text| !text.is_empty());
            whole.description = described.or(whole.description);
            let is_lone_part = format == Format::Multipart
                && self
                    .schemas
                    .definitions
                    .resolve(&whole)
                    .kind
                    .is_some_and(|kind| kind != Type::Object);
            let input = Input {
                required: declared.required,
                ..Input::new(Place::Body, "body", whole)
            };
            // A part needs a name, and where the spec gives none this is the usual one.
            operation.inputs.push(if is_lone_part {
                Input {
                    place: Place::Member,
                    ..input
                }
                .wire("file")
            } else {
                input
            });
        }
        operation.body = Some(body);
    }

    fn member(
        &mut self,
        mut input: Input,
        property: &Schema,
        content: &Content,
        format: Format,
        wishes: Wishes<'_>,
    ) -> Input {
        let mut schema = self
            .schemas
            .convert(&input.wire, property, wishes.allows_credentials);
        if format == Format::Multipart {
            self.mark_files(&mut schema);
        }
        let resolved = self.schemas.definitions.resolve(&schema);
        let only = Some(&resolved.choices)
            .filter(|choices| choices.len() == 1)
            .map(|choices| Box::new(choices[0].clone()));
        input.default = only
            .or_else(|| schema.default.clone())
            .or_else(|| resolved.default.clone())
            .filter(|default| input.required && is_sendable(default));
        if let Some(encoding) = content
            .encodings
            .get(&*input.wire)
            .filter(|_| matches!(format, Format::Form | Format::Multipart))
        {
            (input.style, input.explode, input.reserved) =
                (encoding.style, encoding.explode, encoding.allow_reserved);
            input.media_type = encoding
                .media_type
                .clone()
                .filter(|_| encoding.style.is_none() || format == Format::Multipart)
                .map(Into::into);
        }
        Input {
            schema: schema.into(),
            ..input
        }
    }

    fn whole(
        &mut self,
        parent: &str,
        content: &Content,
        format: Format,
        wishes: Wishes<'_>,
    ) -> Schema {
        let mut schema = self
            .schemas
            .convert(parent, &content.schema, wishes.allows_credentials);
        let resolved = self.schemas.definitions.resolve(&schema);
        let is_untyped = resolved.kind.is_none() && resolved.any_of.is_empty();
        let of = |kind| Schema {
            description: resolved.description.clone(),
            ..Schema::of(kind)
        };
        match format {
            Format::Bytes => {
                schema = Schema {
                    format: Some(Schema::FILE.into()),
                    ..of(Type::String)
                }
            }
            Format::Text | Format::Xml if is_untyped || is_binary(resolved) => {
                schema = of(Type::String)
            }
            Format::Form | Format::Multipart if is_untyped => schema = of(Type::Object),
            Format::JsonLines if resolved.kind == Some(Type::Object) => {
                schema = Schema {
                    items: Some(Box::new(schema.clone())),
                    ..of(Type::Array)
                }
            }
            Format::Multipart => {
                self.schemas.inline(&mut schema);
                schema
                    .any_of
                    .iter_mut()
                    .for_each(|branch| self.schemas.inline(branch));
                schema
                    .any_of
                    .iter_mut()
                    .flat_map(Schema::children_mut)
                    .for_each(|part| self.mark_files(part));
                schema.children_mut().for_each(|part| self.mark_files(part));
                self.mark_files(&mut schema);
            }
            _ => {}
        }
        schema
    }

    /// Only a part of a multipart body is a file. In JSON, `format: binary` is just a string.
    fn mark_files(&self, schema: &mut Schema) {
        let definitions = &self.schemas.definitions;
        let resolved = definitions.resolve(schema);
        let is_file = |schema: &Schema| {
            let schema = definitions.resolve(schema);
            is_binary(schema)
                || (!schema.any_of.is_empty()
                    && schema
                        .any_of
                        .iter()
                        .all(|branch| is_binary(definitions.resolve(branch))))
        };
        let file = |description| Schema {
            format: Some(Schema::FILE.into()),
            description,
            ..Schema::of(Type::String)
        };
        if is_file(resolved) {
            *schema = file(
                schema
                    .description
                    .clone()
                    .or_else(|| resolved.description.clone()),
            );
        } else if resolved.items.as_deref().is_some_and(is_file) {
            self.schemas.inline(schema);
            schema.items = Some(Box::new(file(None)));
        }
    }
}

fn member(name: &str) -> Input {
    Input::new(Place::Member, name.to_owned(), Schema::default())
}

fn is_binary(schema: &Schema) -> bool {
    schema.format.as_deref() == Some("binary") && matches!(schema.kind, None | Some(Type::String))
}

/// Whether a body is an object whose properties say all that it can hold. A union of branches that
/// only require some of those properties does not count against that.
fn has_members(schema: &Schema) -> bool {
    let adds_nothing = |branch: &Schema| {
        branch.reference.is_none()
            && branch.any_of.is_empty()
            && branch
                .properties
                .keys()
                .all(|name| schema.properties.contains_key(name))
    };
    matches!(schema.kind, None | Some(Type::Object))
        && (!schema.properties.is_empty()
            || (schema.closed && schema.pattern_properties.is_empty()))
        && schema.any_of.iter().all(adds_nothing)
}

/// The rules that hold for the members together, which no single argument can carry.
fn joint_rules(schema: &Schema) -> Schema {
    Schema {
        any_of: schema.any_of.clone(),
        all_of: schema.all_of.clone(),
        not: schema.not.clone(),
        dependent_required: schema.dependent_required.clone(),
        min_properties: schema.min_properties,
        max_properties: schema.max_properties,
        ..Schema::default()
    }
}
