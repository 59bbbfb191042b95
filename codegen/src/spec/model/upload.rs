//! Finds the uploads that Spring's generators describe as something else: [`mend`].

use indexmap::IndexMap;
use openapi2mcp_contract::{Format, Schema, Type, words};

use super::content::{MULTIPART, holds_files};
use super::{Body, Content, Location, Operation};
use crate::spec::load::Node;

const FILE_WORDS: [&str; 9] = [
    "file",
    "upload",
    "attachment",
    "image",
    "img",
    "photo",
    "picture",
    "avatar",
    "logo",
];

/// Springfox writes `ref` for any class that it does not know, so the rest must say it is a file.
pub(super) fn is_untyped_file(field: Node, name: &str, is_alone: bool) -> bool {
    let is_named_so = words::split(name)
        .last()
        .is_some_and(|word| FILE_WORDS.contains(&words::singular(&word)));
    field.text("type") == Some("ref") && (is_alone || is_named_so)
}

pub(super) fn file() -> Schema {
    Schema {
        format: Some("binary".into()),
        ..Schema::of(Type::String)
    }
}

pub(super) fn mend(operation: &mut Operation) {
    if operation.method.is_safe() {
        return;
    }
    let replies_with_anything = operation
        .success_contents()
        .all(|content| content.media_type == "*/*");
    match &mut operation.body {
        None => move_files_from_query(operation),
        // Where a handler does not say what it consumes and produces, springdoc writes JSON and `*/*`.
        Some(body) if replies_with_anything => {
            if let [only] = &mut body.contents[..]
                && Format::of(&only.media_type) == Format::Json
                && !only.schema.properties.is_empty()
                && only.schema.properties.values().all(holds_files)
            {
                only.media_type = MULTIPART.to_owned();
            }
        }
        Some(_) => {}
    }
}

/// Springfox 3 puts every `@RequestParam` in the query, which cannot hold a file.
fn move_files_from_query(operation: &mut Operation) {
    let files = operation.parameters.extract_if(.., |parameter| {
        parameter.location == Location::Query && holds_files(&parameter.schema)
    });
    let mut schema = Schema::of(Type::Object);
    for file in files {
        if file.required {
            schema.required.push(file.name.clone());
        }
        schema.properties.insert(file.name, file.schema);
    }
    if schema.properties.is_empty() {
        return;
    }
    operation.body = Some(Body {
        examples: Default::default(),
        required: !schema.required.is_empty(),
        description: String::new(),
        contents: vec![Content {
            has_item_schema: false,
            media_type: MULTIPART.to_owned(),
            schema,
            encodings: IndexMap::new(),
        }],
    });
}
