//! The parts of a form or a multipart body: how each is written, and which are files.

use indexmap::IndexMap;
use openapi2mcp_contract::{Definitions, Encoding, Format, Schema, Style, Type};

use super::inline;
use crate::judge::body::is_binary;
use crate::spec::model::{self, is_annotation};

pub(super) fn encodings(declared: &IndexMap<String, model::Encoding>) -> Vec<Encoding> {
    let all = declared.iter().map(|(name, own)| encoding(name, own));
    all.collect()
}

/// A style, `explode` or `allowReserved` wins over a media type, which stays only to label a file.
pub(super) fn encoding(name: &str, declared: &model::Encoding) -> Encoding {
    let mut encoding = Encoding {
        style: declared.style,
        explode: declared.explode,
        reserved: declared.allow_reserved,
        media_type: declared.media_type.clone().map(Into::into),
        ..Encoding::new(name.to_owned())
    };
    if declared.allow_reserved && declared.explode.is_none() {
        encoding.style.get_or_insert(Style::Form);
    }
    encoding
}

/// Only a part of a multipart body is a file. In JSON, `format: binary` is just a string.
pub(super) struct Files<'a> {
    pub encodings: &'a IndexMap<String, model::Encoding>,
    pub definitions: &'a Definitions,
    /// A part that has no type may be a file, even with no media type.
    pub are_untyped: bool,
}

impl Files<'_> {
    /// Marks the files in the schema of a whole body.
    pub fn mark_all(&self, body: &mut Schema) {
        inline(body, self.definitions);
        for branch in &mut body.any_of {
            inline(branch, self.definitions);
            self.mark_parts(branch);
        }
        self.mark_parts(body);
        self.mark_if(body, false);
    }

    fn mark_parts(&self, body: &mut Schema) {
        for (name, part) in &mut body.properties {
            self.mark(name, part);
        }
        for (index, part) in body.prefix_items.iter_mut().enumerate() {
            self.mark(&index.to_string(), part);
        }
        if let Some(part) = &mut body.items {
            self.mark(Encoding::OTHER_ITEMS, part);
        }
        for part in body.children_mut() {
            self.mark_if(part, false);
        }
    }

    /// Marks a part that is a file or a list of them.
    pub fn mark(&self, name: &str, part: &mut Schema) {
        let encoding = self.encodings.get(name).cloned().unwrap_or_default();
        let format = encoding.media_type.as_deref().map(Format::of);
        self.mark_if(part, format == Some(Format::Bytes));
        let may_be_file = match format {
            Some(format) => format != Format::Json,
            None => self.are_untyped && encoding.style.is_none() && encoding.explode.is_none(),
        };
        if may_be_file {
            self.allow_file(part);
        }
    }

    /// Specs leave out the type of text and of JSON too, so the value decides.
    fn allow_file(&self, part: &mut Schema) {
        let resolved = self.definitions.resolve(part);
        let untyped = resolved.items.as_deref().unwrap_or(resolved);
        if !is_annotation(self.definitions.resolve(untyped)) {
            return;
        }
        inline(part, self.definitions);
        let untyped = match &mut part.items {
            Some(items) => &mut **items,
            None => part,
        };
        inline(untyped, self.definitions);
        untyped.format = Some(Schema::FILE_OR_VALUE.into());
    }

    fn mark_if(&self, part: &mut Schema, is_untyped_a_file: bool) {
        let resolved = self.definitions.resolve(part);
        if self.is_file(resolved, is_untyped_a_file) {
            let description = part.description.as_ref().or(resolved.description.as_ref());
            *part = file(description.cloned());
        } else if let Some(items) = &resolved.items
            && self.is_file(items, is_untyped_a_file)
        {
            inline(part, self.definitions);
            part.items = Some(Box::new(file(None)));
        }
    }

    fn is_file(&self, schema: &Schema, is_untyped_a_file: bool) -> bool {
        let schema = self.definitions.resolve(schema);
        let mut branches = schema
            .any_of
            .iter()
            .map(|branch| self.definitions.resolve(branch));
        is_binary(schema)
            || (is_untyped_a_file && is_annotation(schema))
            || (!schema.any_of.is_empty() && branches.all(is_binary))
    }
}

pub(super) fn file(description: Option<String>) -> Schema {
    Schema {
        format: Some(Schema::FILE.into()),
        description,
        ..Schema::of(Type::String)
    }
}
