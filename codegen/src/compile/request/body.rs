//! A request's body as inputs: one for each member, or one for the whole.

use openapi2mcp_contract::{Body, Format, Input, Method, Place, Schema, Type, Xml};

use super::parts::{self, Files, file};
use super::{Request, RequestBuilder, Secrets, defaults, dialect, unsent};
use crate::compile::{others, prose};
use crate::judge::body::{SentBody, has_members, is_binary, is_json_patch};
use crate::spec::model;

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
            if let Some(others) = others::declared(schema, &request.operation.inputs) {
                let mut others = self.schemas.convert(parent, &others, self.secrets);
                if sent.format == Format::Multipart {
                    self.files(sent).mark_all(&mut others);
                }
                request.operation.others = Some(others.into());
            }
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
            let input = whole_input(whole, declared, sent, &self.files(sent));
            request.operation.inputs.push(input);
        }
        request.operation.body = Some(body);
        if request.operation.is_merge_patch() {
            for input in &mut request.operation.inputs {
                input.merges = matches!(input.place, Place::Member | Place::Body);
            }
        }
    }

    fn files<'f>(&'f self, sent: &SentBody<'f>) -> Files<'f> {
        Files {
            encodings: &sent.content.encodings,
            definitions: &self.schemas.definitions,
            are_untyped: self.api.has_untyped_files,
        }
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
                let mut property = property.clone();
                if let Some(body) = &request.source.body
                    && property.notes.example.is_none()
                {
                    property.notes.example = body.examples.get(name).cloned();
                }
                let converted = self.schemas.convert(name, &property, self.secrets);
                inputs.push(member_input(
                    input,
                    converted,
                    &request.source.method,
                    sent,
                    &self.files(sent),
                ));
            }
        }
    }
}

fn member_input(
    mut input: Input,
    mut schema: Schema,
    method: &Method,
    sent: &SentBody<'_>,
    files: &Files<'_>,
) -> Input {
    if sent.format == Format::Multipart {
        files.mark(&input.wire, &mut schema);
    }
    let resolved = files.definitions.resolve(&schema);
    defaults::settle_member(&mut input, method, &schema, resolved);
    if let Some(computed) = defaults::computed_default(&schema, resolved) {
        schema.default = Some(computed);
    }
    if matches!(sent.format, Format::Form | Format::Multipart)
        && let Some(encoding) = sent.content.encodings.get(&*input.wire)
    {
        let encoding = parts::encoding(&input.wire, encoding);
        input = input.encoded(&encoding);
    }
    input.schema = schema.into();
    input
}

fn whole_input(
    schema: Schema,
    declared: &model::Body,
    sent: &SentBody<'_>,
    files: &Files<'_>,
) -> Input {
    let format = sent.format;
    let mut schema = fit_to_format(schema, format, files);
    let description = prose::plain(&declared.description);
    if !description.is_empty() {
        schema.description = Some(description);
    }
    let kind = files.definitions.resolve(&schema).kind;
    let mut input = Input::new(Place::Body, "body", schema);
    input.required = declared.required;
    if matches!(format, Format::Form | Format::Multipart) {
        input.encodings = parts::encodings(&sent.content.encodings);
    }
    // Only `form-data` names its parts. Any other multipart body is a list of them.
    let is_sequence =
        kind == Some(Type::Array) && !sent.media_type.to_lowercase().contains("form-data");
    if format == Format::Multipart && !is_sequence && kind.is_some_and(|kind| kind != Type::Object)
    {
        // A part needs a name, and where the spec gives none this is the usual one.
        input.place = Place::Member;
        return input.wire("file");
    }
    input
}

/// The schema of what the model gives for a whole body of this format.
fn fit_to_format(mut schema: Schema, format: Format, files: &Files<'_>) -> Schema {
    let resolved = files.definitions.resolve(&schema);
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
            files.mark_all(&mut schema);
            schema
        }
        _ => schema,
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
