//! A request's body, in the format that the contract chose.

use base64::Engine as _;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json::{Map, Value};

use super::style::{Pair, Problem, Spelling};
use super::{Values, check_keys, form, multipart, sequence, xml};
use crate::error::Error;
use crate::upstream::charset::{self, Charset};
use crate::value::{check_merged, plain};
use openapi2mcp_contract::{Body, Contracts, Format, Input, Operation, Place, Schema, Source};

/// The media type and the bytes, or nothing where no body is sent.
pub(super) fn encode(
    operation: &Operation,
    values: &Values<'_>,
    contracts: &Contracts,
) -> Result<Option<(String, Vec<u8>)>, Error> {
    let Some(body) = &operation.body else {
        return Ok(None);
    };
    let definitions = &contracts.definitions;
    let whole = values.iter().find(|(input, _)| input.place == Place::Body);
    let members: Vec<(&Input, &Value)> = values
        .iter()
        .filter(|(input, _)| input.place == Place::Member)
        .map(|(input, value)| (*input, value))
        .collect();
    let assembled;
    let value = match whole {
        Some((_, value)) => value,
        None if !is_sent(body, operation, &members) => return Ok(None),
        None => {
            assembled = assemble(body, operation, &members, contracts)?;
            &assembled
        }
    };
    let refuse = |problem| Error::argument(whole.map_or("body", |(input, _)| &input.name), problem);
    let schema = whole
        .map(|(input, _)| input.schema.get())
        .or(body.schema.as_ref().map(|schema| schema.get()));
    let text = match (body.format, value) {
        (Format::Json, _) => serde_json::to_string(value)?,
        (Format::JsonLines, Value::Array(items)) => sequence::json(items, &body.media_type),
        (Format::Text, Value::Array(events))
            if body.media_type.starts_with("text/event-stream") =>
        {
            sequence::events(events).map_err(refuse)?
        }
        (Format::Form, Value::Object(given)) => {
            let mut pairs = Vec::new();
            for (input, value) in &members {
                let own = Spelling::of(input)
                    .pairs(value)
                    .map_err(|problem| Error::argument(&input.name, problem))?;
                check_keys(input, &own, operation, &[], contracts)?;
                pairs.extend(own);
            }
            if let Some((input, _)) = whole {
                pairs.extend(form::pairs(input, given).map_err(refuse)?);
                check_keys(input, &pairs, operation, &[], contracts)?;
            }
            Pair::join(&pairs, "&")
        }
        (Format::Multipart, Value::Object(_) | Value::Array(_)) => {
            let mut parts = multipart::Parts::new(definitions)?;
            for (input, value) in &members {
                parts
                    .add_input(input, value)
                    .map_err(|problem| Error::argument(&input.name, problem))?;
            }
            if let Some((input, value)) = whole {
                parts.add_whole(input, value).map_err(refuse)?;
            }
            return Ok(Some(parts.finish(&body.media_type)));
        }
        (Format::Xml, Value::Object(_) | Value::Array(_)) => {
            let members = members
                .iter()
                .map(|(input, _)| (&*input.wire, input.schema.get()))
                .collect();
            xml::document(
                "root",
                &body.media_type,
                value,
                schema,
                members,
                definitions,
            )
            .map_err(refuse)?
        }
        _ if schema.is_some_and(Schema::is_file) => {
            let file = File::read(value).map_err(refuse)?;
            return Ok(Some((
                file.media_type(Some(&body.media_type)).to_owned(),
                file.bytes,
            )));
        }
        _ => plain(value).into_owned(),
    };
    let bytes = in_charset(text, body.format, &body.media_type).map_err(refuse)?;
    Ok(Some((body.media_type.to_string(), bytes)))
}

/// Text in the charset that its media type declares, or else XML's own declaration.
pub(super) fn in_charset(
    text: String,
    format: Format,
    media_type: &str,
) -> Result<Vec<u8>, Problem> {
    let charset = match charset::in_media_type(media_type) {
        None if format == Format::Xml => charset::in_xml(text.as_bytes()).and_then(Charset::named),
        _ => Charset::of(media_type),
    };
    match (charset, format) {
        (None, _) => Ok(text.into_bytes()),
        (Some(charset), Format::Json | Format::JsonLines) => charset.encode_json(&text),
        (Some(charset), Format::Form) => charset.encode_form(&text),
        (Some(charset), _) => charset.encode(&text),
    }
}

/// A value that the spec itself gives is no reason to send an optional body.
fn is_sent(body: &Body, operation: &Operation, members: &[(&Input, &Value)]) -> bool {
    let is_chosen = |(input, value): &(&Input, &Value)| {
        let is_given = matches!(input.source.as_deref(), Some(Source::Value(_)))
            || input.default.as_deref() == Some(value);
        !(input.required && is_given) && input.repeats.is_none()
    };
    let has_members = operation
        .inputs
        .iter()
        .all(|input| input.place != Place::Body);
    has_members && (body.required || members.iter().any(is_chosen))
}

fn assemble(
    body: &Body,
    operation: &Operation,
    members: &[(&Input, &Value)],
    contracts: &Contracts,
) -> Result<Value, Error> {
    let object: Map<_, _> = members
        .iter()
        .map(|(input, value)| (input.wire.to_string(), (*value).clone()))
        .collect();
    let mut needed = operation
        .inputs
        .iter()
        .filter(|input| input.place == Place::Member && input.required && input.is_argument());
    if let Some(missing) = needed.find(|input| !object.contains_key(&*input.wire)) {
        return Err(Error::argument(
            &missing.name,
            "is required once any part of the body is given",
        ));
    }
    let mut object = Value::from(object);
    if let Some(schema) = &body.schema {
        let merges = operation.is_merge_patch();
        check_merged(
            "body",
            schema.get(),
            merges,
            &mut object,
            &contracts.definitions,
        )?;
    }
    Ok(object)
}

/// An upload. Its content comes from the model, never from the server's disk.
pub(super) struct File<'v> {
    pub bytes: Vec<u8>,
    pub name: Option<&'v str>,
    media_type: Option<&'v str>,
}

impl<'v> File<'v> {
    pub fn read(value: &'v Value) -> Result<Self, Problem> {
        const BASE64: GeneralPurpose = GeneralPurpose::new(
            &STANDARD,
            GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
        );
        let content = value.get("content").unwrap_or(value).as_str();
        // Line breaks are usual in base64. Spaces are not, and show that this is prose.
        let bytes =
            content.and_then(|content| BASE64.decode(content.replace(['\r', '\n'], "")).ok());
        Ok(Self {
            bytes: bytes.ok_or("must be the file's content in base64")?,
            name: value["filename"].as_str().filter(|name| !name.is_empty()),
            media_type: value["media_type"].as_str(),
        })
    }

    /// Whether a value can only be meant as a file, where text or JSON could stand too.
    pub fn is_spelled_out(value: &Value) -> bool {
        const KEYS: [&str; 3] = ["content", "filename", "media_type"];
        let Some(members) = value.as_object() else {
            return false;
        };
        value["content"].is_string()
            && members.len() > 1
            && members.keys().all(|key| KEYS.contains(&&**key))
    }

    /// The declared type where it is one particular type, else the caller's.
    pub fn media_type(&self, declared: Option<&'v str>) -> &'v str {
        const ANY: &str = "application/octet-stream";
        let declared = declared.filter(|declared| !declared.contains(['*', ',']));
        declared.or(self.media_type).unwrap_or(ANY)
    }
}
