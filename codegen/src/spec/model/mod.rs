//! The API as the later stages see it, whichever version of OpenAPI described it.
//!
//! [`build`] reads it straight from the document, one operation at a time, so what is broken costs
//! only the operations that need it.

mod content;
mod encoding;
mod link;
mod operation;
mod parameter;
mod path;
mod postgrest;
mod reader;
mod schema;
mod security;
mod server;
#[cfg(test)]
mod tests;
mod upload;

use std::sync::Arc;

use indexmap::IndexMap;
use openapi2mcp_contract::{Endpoint, Method, Place, Schema, Style};

pub(crate) use self::path::variable_name;
use self::reader::Reader;
pub(crate) use self::schema::is_annotation;
use crate::diagnostic::{Diagnostics, Origin};
use crate::spec::load::{Document, Version};

pub(crate) fn build(document: Document, diagnostics: &mut Diagnostics) -> Api {
    let mut reader = Reader::new(&document);
    let schemes = reader.schemes();
    let mut operations = reader.operations();
    reader.check_base_path(&operations);
    let schemas = reader.shared_schemas(&mut operations);
    reader.report(diagnostics);
    let info = |key| document.root().get("info")?.text(key);
    let mut api = Api {
        title: info("title").unwrap_or_default().to_owned(),
        description: info("description").unwrap_or_default().to_owned(),
        version: info("version").map(str::to_owned),
        file: document.name(),
        has_untyped_files: document.version >= Version::OpenApi31,
        operations: Vec::new(),
        schemes,
        schemas,
    };
    for each in operations.iter_mut().flat_map(|each| &mut each.parameters) {
        parameter::span_segments(each, &api);
    }
    api.operations = operations;
    api
}

pub(crate) struct Api {
    pub title: String,
    pub description: String,
    /// The API's own, not that of OpenAPI.
    pub version: Option<String>,
    /// What diagnostics call the spec.
    pub file: Arc<str>,
    /// From OpenAPI 3.1 on, a part of a multipart body that has no type may be a file.
    pub has_untyped_files: bool,
    /// Every operation of the spec, in its order, the unusable ones too.
    pub operations: Vec<Operation>,
    pub schemes: IndexMap<String, Scheme>,
    /// What `Schema::reference` names: a component by its own name, anything else by a readable,
    /// unique one. Every reference resolves, and no chain of bare references is a loop.
    pub schemas: IndexMap<String, Schema>,
}

impl Api {
    /// The end of a chain of references, and the last name on the way.
    pub fn resolve<'a>(&'a self, mut schema: &'a Schema) -> (&'a Schema, Option<&'a str>) {
        let mut name = None;
        while let Some(reference) = &schema.reference
            && let Some((key, target)) = self.schemas.get_key_value(reference)
        {
            (schema, name) = (target, Some(&**key));
        }
        (schema, name)
    }

    pub fn is_read_only(&self, schema: &Schema) -> bool {
        schema.notes.read_only || self.resolve(schema).0.notes.read_only
    }
}

#[derive(Default)]
pub(crate) struct Operation {
    pub origin: Origin,
    /// In upper case.
    pub method: Method,
    /// With each value as `{name}`, whatever syntax the spec uses.
    pub path: String,
    /// The key in `paths`, where it is not `path`.
    pub key: Option<String>,
    /// It is from `x-ms-paths`. These come last.
    pub is_overload: bool,
    pub id: Option<String>,
    pub summary: String,
    pub description: String,
    /// Those two are the path's, which has other operations too.
    pub shares_text: bool,
    pub tags: Vec<String>,
    pub deprecated: bool,
    /// The extension that hides the operation, such as `x-internal`.
    pub hidden_by: Option<&'static str>,
    /// From `x-mcp` or `x-speakeasy-mcp`.
    pub tool_name: Option<String>,
    pub tool_description: Option<String>,
    /// The most specific server as an absolute URL, with its variables' defaults filled in.
    pub server: Option<String>,
    /// The alternatives in force, the root's if the operation has none. An empty one is anonymous.
    pub security: Vec<Vec<Requirement>>,
    /// Those of the path item too. Each `{name}` of the path has exactly one.
    pub parameters: Vec<Parameter>,
    pub body: Option<Body>,
    /// No member of the body is required, whatever its schema says.
    pub requires_no_member: bool,
    pub replies: Vec<Reply>,
    pub links: Vec<link::Link>,
    /// Why the operation cannot be called, such as a broken reference that its request needs.
    pub unsupported: Option<String>,
}

impl Operation {
    /// Such as `GET /orders`, with the path as the spec writes it.
    pub fn route(&self) -> String {
        format!("{} {}", self.method, self.written_path())
    }

    pub fn written_path(&self) -> &str {
        self.key.as_deref().unwrap_or(&self.path)
    }

    /// What the request's body may be.
    pub fn body_contents(&self) -> impl Iterator<Item = &Content> {
        self.body.iter().flat_map(|body| &body.contents)
    }

    /// What a reply with a 2XX status may hold.
    pub fn success_contents(&self) -> impl Iterator<Item = &Content> {
        let successes = self.replies.iter().filter(|reply| reply.is_success());
        successes.flat_map(|reply| &reply.contents)
    }

    /// The name of each security scheme in any alternative.
    pub fn scheme_names(&self) -> impl Iterator<Item = &str> {
        let requirements = self.security.iter().flatten();
        requirements.map(|requirement| &*requirement.scheme)
    }
}

#[derive(Clone)]
pub(crate) struct Requirement {
    /// May name a scheme that the spec does not define.
    pub scheme: String,
    pub scopes: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Parameter {
    pub name: String,
    /// All that stands between its braces in the path, where that is more than its name.
    pub written: Option<String>,
    pub location: Location,
    pub required: bool,
    /// Its `description` is the parameter's, if that has one.
    pub schema: Schema,
    /// The defaults of the location are filled in.
    pub style: Style,
    pub explode: bool,
    pub allow_reserved: bool,
    /// A path value may span segments: `x-multi-segment`, `allowReserved`, `{+name}`, `{name+}`.
    pub slashes: bool,
    /// Set where the parameter has `content` in place of a style.
    pub media_type: Option<String>,
    /// Of a whole query string that is a form.
    pub encodings: IndexMap<String, Encoding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Location {
    Path,
    Query,
    /// The whole query string as one value (OpenAPI 3.2).
    QueryString,
    Header,
    Cookie,
}

impl From<Location> for Place {
    fn from(location: Location) -> Self {
        match location {
            Location::Path => Self::Path,
            Location::Query => Self::Query,
            Location::QueryString => Self::QueryString,
            Location::Header => Self::Header,
            Location::Cookie => Self::Cookie,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Body {
    /// What the body's own example gives for each member.
    pub examples: IndexMap<String, Box<str>>,
    pub required: bool,
    pub description: String,
    /// In the spec's order; never empty.
    pub contents: Vec<Content>,
}

#[derive(Clone)]
pub(crate) struct Content {
    pub media_type: String,
    pub schema: Schema,
    pub encodings: IndexMap<String, Encoding>,
    /// The list in `schema` is that of a sequential media type's `itemSchema`.
    pub has_item_schema: bool,
}

/// How one member of a form or a multipart body is written, as far as the spec says.
#[derive(Clone, Default)]
pub(crate) struct Encoding {
    pub media_type: Option<String>,
    pub style: Option<Style>,
    pub explode: Option<bool>,
    pub allow_reserved: bool,
}

#[derive(Clone)]
pub(crate) struct Reply {
    /// `200`, `4XX` or `default`.
    pub status: String,
    pub contents: Vec<Content>,
    /// The names of its headers, in lower case.
    pub headers: Vec<String>,
}

impl Reply {
    pub fn is_success(&self) -> bool {
        self.status.starts_with('2')
    }
}

pub(crate) struct Scheme {
    pub origin: Origin,
    pub kind: SchemeKind,
}

pub(crate) enum SchemeKind {
    /// An `Authorization` header with this word first, in the spec's spelling: `bearer`, `basic`.
    Http(String),
    ApiKey {
        location: Location,
        name: String,
    },
    /// OAuth 2 and OpenID Connect. The URLs are absolute, or relative to the API's server.
    OAuth {
        token_url: Option<String>,
        refresh_url: Option<String>,
        endpoints: Vec<(Endpoint, String)>,
        /// Some URL is relative to a server that ends in a slash, which its operations' URL drops.
        in_folder: bool,
    },
    MutualTls,
}
