//! Multipart bodies (RFC 7578), built in memory so that they can be shown and sent again.

use serde_json::Value;

use super::body::File;
use super::style::{Problem, Spelling};
use crate::error::Error;
use crate::state;
use crate::value::plain;
use openapi2mcp_contract::{Definitions, Format, Input, Schema};

pub(super) struct Form {
    /// Random, so that no content can end its part early.
    boundary: String,
    bytes: Vec<u8>,
}

impl Form {
    pub fn new() -> Result<Self, Error> {
        Ok(Self {
            boundary: format!("{:032x}", u128::from_le_bytes(state::random()?)),
            bytes: Vec::new(),
        })
    }

    pub fn add_input(
        &mut self,
        input: &Input,
        value: &Value,
        definitions: &Definitions,
    ) -> Result<(), Problem> {
        let schema = input.schema.get();
        if holds_files(schema, definitions) || (input.style.is_none() && input.explode.is_none()) {
            return self.add(
                &input.wire,
                value,
                holds_files(schema, definitions),
                input.media_type.as_deref(),
            );
        }
        let pairs = Spelling::of(input).pairs(value)?;
        pairs
            .iter()
            .try_for_each(|pair| self.part(&pair.name(), None, None, pair.value().as_bytes()))
    }

    /// A member of a body that is one free argument.
    pub fn add_member(
        &mut self,
        name: &str,
        value: &Value,
        body: Option<&Schema>,
        definitions: &Definitions,
    ) -> Result<(), Problem> {
        let holders = body
            .into_iter()
            .flat_map(|body| [body].into_iter().chain(&body.any_of));
        let mut schemas = holders.filter_map(|holder| {
            holder
                .properties
                .get(name)
                .or(holder.additional_properties.as_deref())
        });
        self.add(
            name,
            value,
            schemas.any(|schema| holds_files(schema, definitions)),
            None,
        )
    }

    fn add(
        &mut self,
        name: &str,
        value: &Value,
        is_file: bool,
        media_type: Option<&str>,
    ) -> Result<(), Problem> {
        let is_json = media_type.is_some_and(|media_type| Format::of(media_type) == Format::Json);
        let media_type_or_none = media_type.filter(|media_type| !media_type.contains(['*', ',']));
        match value {
            Value::Null => Ok(()),
            Value::Array(items) if is_file || !is_json => items
                .iter()
                .try_for_each(|item| self.add(name, item, is_file, media_type)),
            _ if is_file => {
                let file = File::read(value)?;
                self.part(
                    name,
                    Some(file.name.unwrap_or(name)),
                    Some(file.media_type(media_type)),
                    &file.bytes,
                )
            }
            Value::Object(_) => self.part(
                name,
                None,
                media_type_or_none.or(Some("application/json")),
                plain(value).as_bytes(),
            ),
            _ => self.part(name, None, media_type_or_none, plain(value).as_bytes()),
        }
    }

    fn part(
        &mut self,
        name: &str,
        filename: Option<&str>,
        media_type: Option<&str>,
        content: &[u8],
    ) -> Result<(), Problem> {
        if media_type.is_some_and(|media_type| media_type.contains(char::is_control)) {
            return Err("must not have a media type with a control character");
        }
        let mut head = format!(
            "--{}\r\nContent-Disposition: form-data; name=\"{}\"",
            self.boundary,
            quote(name)
        );
        head.extend(filename.map(|filename| format!("; filename=\"{}\"", quote(filename))));
        head.extend(media_type.map(|media_type| format!("\r\nContent-Type: {media_type}")));
        self.bytes
            .extend([head.as_bytes(), b"\r\n\r\n", content, b"\r\n"].concat());
        Ok(())
    }

    pub fn finish(mut self, media_type: &str) -> (String, Vec<u8>) {
        self.bytes
            .extend(format!("--{}--\r\n", self.boundary).bytes());
        let essence = media_type.split(';').next().unwrap_or(media_type);
        (format!("{essence}; boundary={}", self.boundary), self.bytes)
    }
}

fn holds_files(schema: &Schema, definitions: &Definitions) -> bool {
    let schema = definitions.resolve(schema);
    schema.is_file() || schema.items.as_deref().is_some_and(Schema::is_file)
}

/// As browsers do it, and the backslash too, which some parsers read as an escape.
fn quote(text: &str) -> String {
    text.replace('"', "%22")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace('\\', "%5C")
}
