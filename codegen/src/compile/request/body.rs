//! A request's body as inputs: one for each member, or one for the whole.

use openapi2mcp_contract::{Body, Definitions, Format, Input, Place, Schema, Type, Xml};

use super::{Request, RequestBuilder, Secrets, dialect, inline, is_sendable, unsent};
use crate::compile::prose;
use crate::judge::body::{SentBody, has_members, is_binary, is_json_patch};
use crate::spec::model::{self, Encoding};

impl RequestBuilder<'_, '_> {
    pub(super) fn add_body(
        &mut self,
        request: &mut Request<'_>,
        declared: &model::Body,
        sent: &SentBody<'_>,
    ) {
        let mut body = Body::new(sent.format, sent.media_type.to_owned());
        body.required = declared.required;
        let (schema, name) = self.api.resolve(&sent.content.schema);
        let parent = name.unwrap_or_default();
        if sent.format.has_members() && has_members(schema) {
            self.add_members(request, parent, schema, sent);
            let mut together = self
                .schemas
                .convert(parent, &joint_rules(schema), self.secrets);
            if sent.format == Format::Xml {
                together.xml = Some(Box::new(xml_root(&sent.content.schema, schema, name)));
            }
            if together != Schema::default() {
                body.schema = Some(together.into());
            }
        } else {
            let whole = if is_json_patch(sent.media_type) && schema.kind == Some(Type::Object) {
                dialect::json_patch()
            } else {
                self.schemas
                    .convert(parent, &sent.content.schema, self.secrets)
            };
            let input = whole_input(whole, declared, sent.format, &self.schemas.definitions);
            request.operation.inputs.push(input);
        }
        request.operation.body = Some(body);
    }

    fn add_members(
        &mut self,
        request: &mut Request<'_>,
        parent: &str,
        schema: &Schema,
        sent: &SentBody<'_>,
    ) {
        let inputs = &mut request.operation.inputs;
        for (name, property) in &schema.properties {
            if self.api.is_read_only(property) {
                continue;
            }
            let mut input = Input::new(Place::Member, name.clone(), Schema::default());
            input.required = schema.required.contains(name) && !request.source.requires_no_member;
            if self.secrets == Secrets::Drop
                && self
                    .judge
                    .is_credential_member(request.source, name, property)
            {
                inputs.extend(self.credentials.supply(request.source, input));
            } else if let Some(reason) = self.dropped_secret(parent, name, property) {
                request.dropped.push((name.clone(), reason.to_owned()));
                inputs.push(unsent(input));
            } else {
                let converted = self.schemas.convert(name, property, self.secrets);
                inputs.push(member_input(
                    input,
                    converted,
                    sent,
                    &self.schemas.definitions,
                ));
            }
        }
    }
}

fn member_input(
    mut input: Input,
    mut schema: Schema,
    sent: &SentBody<'_>,
    definitions: &Definitions,
) -> Input {
    if sent.format == Format::Multipart {
        mark_files(&mut schema, definitions);
    }
    let resolved = definitions.resolve(&schema);
    let default = match &resolved.choices[..] {
        [only] => Some(only),
        _ => schema.default.as_deref().or(resolved.default.as_deref()),
    };
    if input.required
        && let Some(default) = default
        && is_sendable(default)
    {
        input.default = Some(Box::new(default.clone()));
    }
    if matches!(sent.format, Format::Form | Format::Multipart)
        && let Some(encoding) = sent.content.encodings.get(&*input.wire)
    {
        set_encoding(&mut input, encoding, sent.format);
    }
    input.schema = schema.into();
    input
}

fn set_encoding(input: &mut Input, encoding: &Encoding, format: Format) {
    input.style = encoding.style;
    input.explode = encoding.explode;
    input.reserved = encoding.allow_reserved;
    // In a form, a style wins over a media type.
    if encoding.style.is_none() || format == Format::Multipart {
        input.media_type = encoding.media_type.clone().map(Into::into);
    }
}

fn whole_input(
    schema: Schema,
    declared: &model::Body,
    format: Format,
    definitions: &Definitions,
) -> Input {
    let mut schema = fit_to_format(schema, format, definitions);
    let description = prose::plain(&declared.description);
    if !description.is_empty() {
        schema.description = Some(description);
    }
    let kind = definitions.resolve(&schema).kind;
    let mut input = Input::new(Place::Body, "body", schema);
    input.required = declared.required;
    if format == Format::Multipart && kind.is_some_and(|kind| kind != Type::Object) {
        // A part needs a name, and where the spec gives none this is the usual one.
        input.place = Place::Member;
        return input.wire("file");
    }
    input
}

/// The schema of what the model gives for a whole body of this format.
fn fit_to_format(mut schema: Schema, format: Format, definitions: &Definitions) -> Schema {
    let resolved = definitions.resolve(&schema);
    let is_untyped = resolved.kind.is_none() && resolved.any_of.is_empty();
    let description = resolved.description.clone();
    match format {
        Format::Bytes => file(description),
        Format::Text | Format::Xml if is_untyped || is_binary(resolved) => Schema {
            description,
            ..Schema::of(Type::String)
        },
        Format::Form | Format::Multipart if is_untyped => Schema {
            description,
            ..Schema::of(Type::Object)
        },
        Format::JsonLines if resolved.kind == Some(Type::Object) => Schema {
            description,
            items: Some(Box::new(schema)),
            ..Schema::of(Type::Array)
        },
        Format::Multipart => {
            inline(&mut schema, definitions);
            for branch in &mut schema.any_of {
                inline(branch, definitions);
                for part in branch.children_mut() {
                    mark_files(part, definitions);
                }
            }
            for part in schema.children_mut() {
                mark_files(part, definitions);
            }
            mark_files(&mut schema, definitions);
            schema
        }
        _ => schema,
    }
}

/// Only a part of a multipart body is a file. In JSON, `format: binary` is just a string.
fn mark_files(schema: &mut Schema, definitions: &Definitions) {
    let resolved = definitions.resolve(schema);
    if is_file(resolved, definitions) {
        let description = schema
            .description
            .as_ref()
            .or(resolved.description.as_ref());
        *schema = file(description.cloned());
    } else if let Some(items) = &resolved.items
        && is_file(items, definitions)
    {
        inline(schema, definitions);
        schema.items = Some(Box::new(file(None)));
    }
}

fn is_file(schema: &Schema, definitions: &Definitions) -> bool {
    let schema = definitions.resolve(schema);
    let mut branches = schema
        .any_of
        .iter()
        .map(|branch| definitions.resolve(branch));
    is_binary(schema) || (!schema.any_of.is_empty() && branches.all(is_binary))
}

fn file(description: Option<String>) -> Schema {
    Schema {
        format: Some(Schema::FILE.into()),
        description,
        ..Schema::of(Type::String)
    }
}

/// The root element is named by a hint, or else after the shared schema.
fn xml_root(written: &Schema, resolved: &Schema, shared_name: Option<&str>) -> Xml {
    let hints = written.xml.as_deref().or(resolved.xml.as_deref());
    let mut root = hints.cloned().unwrap_or_default();
    if root.name.is_none() {
        root.name = shared_name.map(str::to_owned);
    }
    root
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
