//! Which of an operation's bodies is sent, and in what format.

use openapi2mcp_contract::{Format, Schema, Type};

use crate::spec::model::{Api, Content, Operation};

const JSON: &str = "application/json";

pub(crate) struct SentBody<'a> {
    pub content: &'a Content,
    pub format: Format,
    /// What the request declares, which is never a range such as `*/*`.
    pub media_type: &'a str,
}

/// The body of the `preferred` media type, or else the one whose format is easiest to give.
pub(crate) fn choose<'a>(
    api: &Api,
    operation: &'a Operation,
    preferred: Option<&str>,
) -> Option<SentBody<'a>> {
    let bodies = operation
        .body_contents()
        .map(|content| as_sent(api, content));
    bodies.min_by_key(|body| {
        let declared = &*body.content.media_type;
        let is_list = api.resolve(&body.content.schema).0.kind == Some(Type::Array);
        (
            Some(declared) != preferred,
            body.format,
            declared != JSON,
            is_json_patch(declared) != is_list,
            // The other patches for an object have rules that are the API's own.
            !declared.starts_with("application/merge-patch+json"),
        )
    })
}

pub(crate) fn is_json_patch(media_type: &str) -> bool {
    media_type.starts_with("application/json-patch+json")
}

/// The schema corrects a media type that is vague or at odds with it.
fn as_sent<'a>(api: &Api, content: &'a Content) -> SentBody<'a> {
    let (schema, _) = api.resolve(&content.schema);
    let declared = &*content.media_type;
    let is_range = declared.contains('*');
    let is_data = schema.kind.is_some_and(|kind| kind != Type::String) || !schema.any_of.is_empty();
    let is_text = schema.kind == Some(Type::String) && !is_binary(schema);
    let (format, media_type) = match Format::of(declared) {
        Format::Json | Format::JsonLines if is_binary(schema) => (Format::Bytes, declared),
        Format::Json if is_range => (Format::Json, JSON),
        Format::Bytes if is_range && is_data => (Format::Json, JSON),
        Format::Bytes if is_range && is_text => (Format::Text, "text/plain"),
        Format::Bytes if !schema.properties.is_empty() => (Format::Json, declared),
        Format::Text if is_range => (Format::Text, "text/plain"),
        // OData's `$batch` fixes the boundary, and its caller writes the parts.
        Format::Multipart if is_text && declared.contains("boundary=") => (Format::Text, declared),
        Format::Multipart if is_range => (Format::Multipart, "multipart/form-data"),
        format => (format, declared),
    };
    SentBody {
        content,
        format,
        media_type,
    }
}

pub(crate) fn is_binary(schema: &Schema) -> bool {
    schema.format.as_deref() == Some("binary") && matches!(schema.kind, None | Some(Type::String))
}

/// Whether a body is an object whose properties say all that it can hold. A union of branches that
/// only require some of those properties does not count against that.
pub(crate) fn has_members(schema: &Schema) -> bool {
    let is_object = matches!(schema.kind, None | Some(Type::Object));
    let holds_nothing_else = schema.closed && schema.pattern_properties.is_empty();
    is_object
        && (!schema.properties.is_empty() || holds_nothing_else)
        && schema
            .any_of
            .iter()
            .all(|branch| adds_nothing(branch, schema))
}

fn adds_nothing(branch: &Schema, union: &Schema) -> bool {
    branch.reference.is_none()
        && branch.any_of.is_empty()
        && branch
            .properties
            .keys()
            .all(|name| union.properties.contains_key(name))
}
