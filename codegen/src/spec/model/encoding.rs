//! Reads how the parts of a form or a multipart body are written: [`Reader::encodings`].

use indexmap::IndexMap;
use openapi2mcp_contract::{self as contract, Style};

use super::content::{MULTIPART, essence};
use super::reader::Reader;
use super::{Encoding, Location, parameter};
use crate::spec::load::{Node, Version};

impl<'d> Reader<'d> {
    /// By a member's name, or as the contract names an item.
    pub(super) fn encodings(
        &mut self,
        media_type: &str,
        media: Node<'d>,
    ) -> IndexMap<String, Encoding> {
        let mut encodings = IndexMap::new();
        for (name, node) in media.map("encoding") {
            encodings.insert(name.to_owned(), encoding(node));
        }
        let media_type = essence(media_type);
        if !media_type.starts_with("multipart/") {
            return encodings;
        }
        for (index, node) in media.list("prefixEncoding").enumerate() {
            encodings.insert(index.to_string(), encoding(node));
        }
        if let Some(node) = media.get("itemEncoding") {
            encodings.insert(contract::Encoding::OTHER_ITEMS.to_owned(), encoding(node));
        }
        let has_styles = media_type == MULTIPART && self.document.version >= Version::OpenApi31;
        for encoding in encodings.values_mut() {
            // Nothing in a part is percent-encoded.
            encoding.allow_reserved = false;
            // A 3.0 spec that says only `deepObject`, as Stripe's does, has no other way to mean it.
            let is_deep =
                encoding.style == Some(Style::DeepObject) && encoding.media_type.is_none();
            if !has_styles && !is_deep {
                (encoding.style, encoding.explode) = (None, None);
            }
        }
        self.add_content_types(&mut encodings, media);
        encodings
    }

    /// From OpenAPI 3.1 on, a part's media type may be in its schema.
    fn add_content_types(&mut self, encodings: &mut IndexMap<String, Encoding>, media: Node<'d>) {
        let Some(Ok(schema)) = media.get("schema").map(|schema| self.chase(schema)) else {
            return;
        };
        for (name, property) in schema.node.map("properties") {
            let part = property.get("items").unwrap_or(property);
            if let Some(media_type) = part.text("contentMediaType") {
                let encoding = encodings.entry(name.to_owned()).or_default();
                encoding
                    .media_type
                    .get_or_insert_with(|| media_type.to_owned());
            }
        }
    }
}

fn encoding(node: Node) -> Encoding {
    Encoding {
        media_type: node.text("contentType").map(str::to_owned),
        style: node
            .text("style")
            .and_then(parameter::style)
            .filter(|style| parameter::suits(*style, Location::Query)),
        explode: node.flag("explode"),
        allow_reserved: node.flag("allowReserved") == Some(true),
    }
}
