//! Multipart bodies (RFC 7578 and 2046), built in memory so that they can be shown and sent again.

use serde_json::Value;

use super::body::{File, in_charset};
use super::style::{Pair, Problem, Spelling};
use super::{form, xml};
use crate::error::Error;
use crate::state;
use crate::value::plain;
use openapi2mcp_contract::{Definitions, Encoding, Format, Input, Place, Schema};

pub(super) struct Parts<'a> {
    /// Random, so that no content can end its part early.
    boundary: String,
    bytes: Vec<u8>,
    definitions: &'a Definitions,
}

/// What the spec says of a part.
#[derive(Clone, Copy)]
struct Part<'p> {
    /// The parts of a sequence have none.
    name: Option<&'p str>,
    schema: Option<&'p Schema>,
    /// It may be a range, or a list of them.
    media_type: Option<&'p str>,
}

impl<'a> Parts<'a> {
    pub fn new(definitions: &'a Definitions) -> Result<Self, Error> {
        Ok(Self {
            boundary: format!("{:032x}", u128::from_le_bytes(state::random()?)),
            bytes: Vec::new(),
            definitions,
        })
    }

    pub fn add_input(&mut self, input: &Input, value: &Value) -> Result<(), Problem> {
        let schema = input.schema.get();
        let is_styled = input.style.is_some() || input.explode.is_some();
        if is_styled && !self.holds_files(schema) {
            for pair in Spelling::of(input).pairs(value)? {
                self.write(Some(&pair.name()), None, None, pair.value().as_bytes())?;
            }
            return Ok(());
        }
        let part = Part {
            name: Some(&input.wire),
            schema: Some(schema),
            media_type: input.media_type.as_deref(),
        };
        self.add_named(part, value)
    }

    /// A body that is one argument: an object of named parts, or a sequence.
    pub fn add_whole(&mut self, whole: &Input, value: &Value) -> Result<(), Problem> {
        let body = whole.schema.get();
        for (name, member) in value.as_object().into_iter().flatten() {
            let schema = self.member_schema(body, name).cloned().unwrap_or_default();
            self.add_input(&form::member(whole, name, schema), member)?;
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            let encoding = [&index.to_string(), Encoding::OTHER_ITEMS]
                .iter()
                .find_map(|name| whole.encodings.iter().find(|own| own.name == *name));
            let part = Part {
                name: None,
                schema: body.prefix_items.get(index).or(body.items.as_deref()),
                media_type: encoding.and_then(|own| own.media_type.as_deref()),
            };
            self.add(part, item)?;
        }
        Ok(())
    }

    /// Where the branches of a union differ, the one that has a file counts.
    fn member_schema<'s>(&self, body: &'s Schema, name: &str) -> Option<&'s Schema> {
        let own = body.properties.get(name);
        let branches = body
            .any_of
            .iter()
            .filter_map(|branch| self.member_schema(branch, name));
        let others = body.additional_properties.as_deref();
        let schemas = own.or(others).into_iter().chain(branches);
        schemas.min_by_key(|schema| !self.holds_files(schema))
    }

    fn holds_files(&self, schema: &Schema) -> bool {
        let schema = self.definitions.resolve(schema);
        schema.is_file() || schema.items.as_deref().is_some_and(Schema::is_file)
    }

    /// A list is one part for each item, unless it is declared as JSON.
    fn add_named(&mut self, part: Part<'_>, value: &Value) -> Result<(), Problem> {
        let has_files = part.schema.is_some_and(|schema| self.holds_files(schema));
        match value {
            Value::Null => Ok(()),
            Value::Array(items) if has_files || part.format() != Some(Format::Json) => {
                let list = part.schema.map(|schema| self.definitions.resolve(schema));
                let schema = list.and_then(|list| list.items.as_deref()).or(part.schema);
                items
                    .iter()
                    .try_for_each(|item| self.add_named(Part { schema, ..part }, item))
            }
            _ => self.add(part, value),
        }
    }

    fn add(&mut self, part: Part<'_>, value: &Value) -> Result<(), Problem> {
        if let Some(schema) = part.schema
            && (self.holds_files(schema) || (schema.may_be_file() && File::is_spelled_out(value)))
        {
            let file = File::read(value)?;
            let media_type = file.media_type(part.media_type);
            return self.write(
                part.name,
                file.name.or(part.name),
                Some(media_type),
                &file.bytes,
            );
        }
        let mut media_type = part.particular_media_type();
        let text = match (value, media_type, part.format()) {
            (Value::Object(_) | Value::Array(_), Some(own), Some(Format::Xml)) => {
                let name = part.name.unwrap_or("root");
                xml::document(name, own, value, part.schema, Vec::new(), self.definitions)?
            }
            (Value::Object(members), _, Some(Format::Form)) => {
                let whole = Input::new(Place::Body, "", Schema::default());
                Pair::join(&form::pairs(&whole, members)?, "&")
            }
            (Value::Object(_) | Value::Array(_), ..) => {
                media_type.get_or_insert("application/json");
                value.to_string()
            }
            _ => plain(value).into_owned(),
        };
        let content = match media_type {
            Some(own) => in_charset(text, Format::of(own), own)?,
            None => text.into_bytes(),
        };
        self.write(part.name, None, media_type, &content)
    }

    fn write(
        &mut self,
        name: Option<&str>,
        filename: Option<&str>,
        media_type: Option<&str>,
        content: &[u8],
    ) -> Result<(), Problem> {
        if media_type.is_some_and(|media_type| media_type.contains(char::is_control)) {
            return Err("must not have a media type with a control character");
        }
        let mut head = format!("--{}", self.boundary);
        match name {
            Some(name) => head.extend([
                "\r\nContent-Disposition: form-data; name=\"",
                &quote(name),
                "\"",
            ]),
            None if filename.is_some() => head += "\r\nContent-Disposition: attachment",
            None => {}
        }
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

impl<'p> Part<'p> {
    /// The first of the declared media types that is no range.
    fn particular_media_type(self) -> Option<&'p str> {
        let mut listed = self.media_type?.split(',').map(str::trim);
        listed.find(|own| !own.contains('*'))
    }

    fn format(self) -> Option<Format> {
        self.particular_media_type().map(Format::of)
    }
}

/// As browsers do it, and the backslash too, which some parsers read as an escape.
fn quote(text: &str) -> String {
    text.replace('"', "%22")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace('\\', "%5C")
}

#[cfg(test)]
mod tests {
    use openapi2mcp_contract::Style;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    const TEXT: &str = "[a\"\r\n%2B,&<é-]{1,6}";

    /// Each part's head and content.
    fn written(whole: &Input, value: &Value) -> Vec<(String, String)> {
        let definitions = Definitions::default();
        let mut parts = Parts::new(&definitions).unwrap();
        parts.add_whole(whole, value).unwrap();
        let delimiter = format!("\r\n--{}", parts.boundary);
        let body = String::from_utf8(parts.finish("multipart/mixed").1).unwrap();
        let body = format!("\r\n{body}");
        let parts = body
            .split(&delimiter)
            .filter_map(|part| part.split_once("\r\n\r\n"));
        parts
            .map(|(head, content)| (head.trim().to_owned(), content.to_owned()))
            .collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_member_is_one_part_with_its_text_unchanged(name in TEXT, text in TEXT, is_styled: bool) {
            let mut whole = Input::new(Place::Body, "body", "{}");
            if is_styled {
                whole = whole.encoding(Encoding::new(name.clone()).style(Style::Form));
            }
            let head = format!("Content-Disposition: form-data; name=\"{}\"", quote(&name));
            prop_assert!(!quote(&name).contains(['"', '\r', '\n']));
            prop_assert_eq!(written(&whole, &json!({name: text})), [(head, text)]);
        }

        #[test]
        fn a_sequence_has_its_items_in_order(first in TEXT, rest in prop::collection::vec(TEXT, 0..3)) {
            let whole = Input::new(Place::Body, "body", "{}")
                .encoding(Encoding::new("0").media_type("application/x-www-form-urlencoded"))
                .encoding(Encoding::new(Encoding::OTHER_ITEMS).media_type("text/*, text/csv"));
            let items = [json!({"a": first})].into_iter().chain(rest.iter().map(|text| json!(text)));
            let parts = written(&whole, &items.collect());
            let form = url::form_urlencoded::parse(parts[0].1.as_bytes()).into_owned();
            prop_assert_eq!(Vec::from_iter(form), [("a".to_owned(), first)]);
            let rest = rest.into_iter().map(|text| ("Content-Type: text/csv".to_owned(), text));
            prop_assert_eq!(&parts[1..], Vec::from_iter(rest));
        }
    }
}
