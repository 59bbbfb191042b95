//! Operations that no call could make succeed: [`reason`].

use openapi2mcp_contract::{Schema, decimal};

use crate::judge;
use crate::spec::model::{Api, Location, Operation};

pub(super) fn reason(api: &Api, operation: &Operation) -> Option<String> {
    if is_websocket(operation) {
        return Some("it opens a WebSocket".to_owned());
    }
    if operation.path.contains("(?") {
        return Some("its path is a regular expression".to_owned());
    }
    for parameter in operation.parameters.iter().filter(|each| each.required) {
        let name = &parameter.name;
        if parameter.location == Location::Header && !is_token(name) {
            return Some(format!("HTTP allows no header named `{name}`"));
        }
        if admits_nothing(api.resolve(&parameter.schema).0) {
            return Some(format!("no value fits the required parameter `{name}`"));
        }
    }
    if !operation.body.as_ref()?.required {
        return None;
    }
    let sent = judge::body::choose(api, operation, None)?;
    let (body, _) = api.resolve(&sent.content.schema);
    if admits_nothing(body) {
        return Some("no value fits the required body".to_owned());
    }
    let (name, _) = body.properties.iter().find(|(name, member)| {
        body.required.contains(name)
            && !api.is_read_only(member)
            && has_reversed_bounds(api.resolve(member).0)
    })?;
    Some(format!("no value fits the required property `{name}`"))
}

fn is_websocket(operation: &Operation) -> bool {
    let replies = &operation.replies;
    replies.iter().any(|reply| reply.status == "101")
        && !replies.iter().any(|reply| reply.is_success())
}

/// RFC 9110, section 5.6.2.
fn is_token(name: &str) -> bool {
    name.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}

fn admits_nothing(schema: &Schema) -> bool {
    // An empty `enum` is such a rule.
    let has_false_rule = schema.is_nothing() || schema.all_of.iter().any(Schema::is_nothing);
    (has_false_rule && !schema.nullable) || has_reversed_bounds(schema)
}

fn has_reversed_bounds(schema: &Schema) -> bool {
    use openapi2mcp_contract::Type::{Array, Integer, Number, String};

    let is_reversed = |least: Option<u32>, most| least.zip(most).is_some_and(|(a, b)| a > b);
    if schema.nullable {
        return false;
    }
    match (schema.kind, &schema.minimum, &schema.maximum) {
        (Some(Integer | Number), Some(least), Some(most)) => decimal::compare(least, most).is_gt(),
        (Some(String), ..) => is_reversed(schema.min_length, schema.max_length),
        (Some(Array), ..) => is_reversed(schema.min_items, schema.max_items),
        _ => false,
    }
}
