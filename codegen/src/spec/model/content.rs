//! Reads request bodies and replies: [`Reader::body`] and [`Reader::replies`].

use indexmap::IndexMap;
use openapi2mcp_contract::{Schema, Style, Type};

use super::parameter::{Declaration, Place};
use super::reader::Reader;
use super::schema::examples;
use super::{Body, Content, Encoding, Reply, upload};
use crate::spec::load::Node;

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";
pub(super) const MULTIPART: &str = "multipart/form-data";

impl<'d> Reader<'d> {
    /// The operation's `requestBody`, or else what its Swagger 2.0 parameters put in the body.
    pub(super) fn body(
        &mut self,
        operation: Node<'d>,
        parameters: &[Declaration<'d>],
        through: Option<&'d str>,
    ) -> Result<Option<Body>, String> {
        if let Some(written) = operation.get("requestBody") {
            let body = self.follow(written)?;
            let contents = self.contents(body.node, body.through.or(through))?;
            let description = description(written, body.node);
            let required = body.node.flag("required") == Some(true);
            if contents.is_empty() {
                return Ok(None);
            }
            return Ok(Some(Body {
                examples: examples::of_members(body.node),
                required,
                description,
                contents,
            }));
        }
        let consumes = self.media_types(operation, "consumes");
        if let Some(body) = parameters
            .iter()
            .find(|parameter| parameter.place == Place::Body)
        {
            let schema = self.parameter_schema(body);
            return Ok(Some(Body {
                examples: IndexMap::new(),
                required: body.node.flag("required") == Some(true),
                description: description(body.node, body.node),
                contents: self.repeated(&consumes, schema, &IndexMap::new()),
            }));
        }
        let fields: Vec<_> = parameters
            .iter()
            .filter(|parameter| parameter.place == Place::Form)
            .collect();
        if fields.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.form(&fields, &consumes)))
    }

    /// A reply that cannot be read has no contents.
    pub(super) fn replies(&mut self, operation: Node<'d>, through: Option<&'d str>) -> Vec<Reply> {
        let mut replies = Vec::with_capacity(operation.map("responses").count());
        for (status, written) in operation
            .map("responses")
            .filter(|(status, _)| !status.starts_with("x-"))
        {
            let (node, through) = match self.follow(written) {
                Ok(reply) => (reply.node, reply.through.or(through)),
                Err(_) => (written, through),
            };
            let contents = match node.get("schema") {
                Some(schema) if !node.has("content") => {
                    let schema = self.schema(schema, through);
                    self.repeated(
                        &self.media_types(operation, "produces"),
                        schema,
                        &IndexMap::new(),
                    )
                }
                _ => self.contents(node, through).unwrap_or_default(),
            };
            let status = if status.eq_ignore_ascii_case("default") {
                "default".into()
            } else {
                status.to_ascii_uppercase()
            };
            let headers = node
                .map("headers")
                .map(|(name, _)| name.to_ascii_lowercase())
                .collect();
            replies.push(Reply {
                status,
                contents,
                headers,
            });
        }
        replies
    }

    fn contents(
        &mut self,
        holder: Node<'d>,
        through: Option<&'d str>,
    ) -> Result<Vec<Content>, String> {
        let Some(content) = holder.get("content") else {
            return Ok(Vec::new());
        };
        let by_media_type = self.follow(content)?.node;
        // A content is large, and most lists hold one.
        let mut contents = Vec::with_capacity(by_media_type.members().count());
        for (media_type, written) in by_media_type.members() {
            let media = self.follow(written)?;
            contents.push(Content {
                media_type: media_type.trim().to_owned(),
                schema: self.schema_at(media.node, media.through.or(through)),
                encodings: self.encodings(media_type, media.node),
                has_item_schema: media.node.has("itemSchema"),
            });
        }
        Ok(contents)
    }

    /// The schema of a media type object.
    pub(super) fn schema_at(&mut self, media: Node<'d>, through: Option<&'d str>) -> Schema {
        match (media.get("schema"), media.get("itemSchema")) {
            (Some(schema), _) => self.schema(schema, through),
            (None, Some(item)) => Schema {
                kind: Some(Type::Array),
                items: Some(Box::new(self.schema(item, through))),
                ..Schema::default()
            },
            (None, None) => self.empty_schema(),
        }
    }

    /// The body that Swagger 2.0's `formData` parameters make up.
    fn form(&mut self, fields: &[&Declaration<'d>], consumes: &[&str]) -> Body {
        let mut schema = Schema {
            kind: Some(Type::Object),
            ..Schema::default()
        };
        let mut encodings = IndexMap::new();
        let takes_parts = consumes.iter().any(|each| essence(each) == MULTIPART);
        for field in fields {
            let mut property = if takes_parts
                && upload::is_untyped_file(field.node, field.name, fields.len() == 1)
            {
                upload::file()
            } else {
                self.parameter_schema(field)
            };
            self.annotate_parameter(&mut property, field.node);
            if let Some((style, explode)) = self.collection_format(field.node, Style::Form)
                && !holds_files(&property)
            {
                encodings.insert(
                    field.name.to_owned(),
                    Encoding {
                        style: Some(style),
                        explode: Some(explode),
                        ..Encoding::default()
                    },
                );
            }
            if field.node.flag("required") == Some(true) {
                schema.required.push(field.name.to_owned());
            }
            schema.properties.insert(field.name.to_owned(), property);
        }
        let allowed: &[&str] = if schema.properties.values().any(holds_files) {
            &[MULTIPART]
        } else {
            &[FORM, MULTIPART]
        };
        let mut media_types: Vec<&str> = consumes
            .iter()
            .copied()
            .filter(|media_type| allowed.contains(&essence(media_type).as_str()))
            .collect();
        if media_types.is_empty() {
            media_types.push(allowed[0]);
        }
        Body {
            examples: IndexMap::new(),
            required: !schema.required.is_empty(),
            description: String::new(),
            contents: self.repeated(&media_types, schema, &encodings),
        }
    }

    /// Swagger 2.0's `consumes` or `produces`: the operation's, else the spec's, else JSON.
    fn media_types(&self, operation: Node<'d>, key: &str) -> Vec<&'d str> {
        let listed = operation.get(key).or_else(|| self.document.root().get(key));
        let media_types: Vec<_> = listed
            .into_iter()
            .flat_map(Node::as_texts)
            .map(str::trim)
            .collect();
        if media_types.is_empty() {
            vec![JSON]
        } else {
            media_types
        }
    }

    /// One content for each media type, all with the same schema.
    fn repeated(
        &mut self,
        media_types: &[&str],
        schema: Schema,
        encodings: &IndexMap<String, Encoding>,
    ) -> Vec<Content> {
        let copies = super::schema::weight(&schema).saturating_mul(media_types.len() - 1);
        let count = if self.spend(copies) {
            media_types.len()
        } else {
            1
        };
        media_types
            .iter()
            .zip(std::iter::repeat_n(schema, count))
            .map(|(&media_type, schema)| Content {
                media_type: media_type.to_owned(),
                schema,
                encodings: encodings.clone(),
                has_item_schema: false,
            })
            .collect()
    }
}

/// A description beside a reference replaces its target's.
fn description(written: Node, target: Node) -> String {
    written
        .text("description")
        .or_else(|| target.text("description"))
        .unwrap_or_default()
        .to_owned()
}

pub(super) fn holds_files(schema: &Schema) -> bool {
    schema.items.as_deref().unwrap_or(schema).format.as_deref() == Some("binary")
}

/// A media type without its parameters, in lower case.
pub(super) fn essence(media_type: &str) -> String {
    media_type
        .split(';')
        .next()
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase()
}
