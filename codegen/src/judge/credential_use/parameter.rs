//! Tells the caller's own credential from other inputs. The entry point is
//! [`is_credential_parameter`].

use heck::{ToShoutySnakeCase, ToSnakeCase};
use openapi2mcp_contract::sensitive::vocabulary::PAGING;
use openapi2mcp_contract::sensitive::{Class, Kind, names_a_secret};
use openapi2mcp_contract::words::packed::WordSet;
use openapi2mcp_contract::{Input, Place, Schema, Type};

use super::property::{add_notes, visit};
use crate::judge::declared::{Field, judge_declared};
use crate::judge::kind;
use crate::judge::memo::to_english;
use crate::judge::wording::{any_in, split};
use crate::spec::model::{Api, Location, Operation};

/// The names that APIs give the caller's credential, without their separators.
const USUAL_NAMES: [&str; 19] = [
    "accesskey",
    "apptoken",
    "usertoken",
    "apikey",
    "apitoken",
    "apisecret",
    "accesstoken",
    "authtoken",
    "authkey",
    "oauthtoken",
    "bearertoken",
    "privatetoken",
    "sessiontoken",
    "appkey",
    "appsecret",
    "subscriptionkey",
    "authenticationtoken",
    "authorizationtoken",
    "authorization",
];

/// Phrases by which a description says that the value proves who calls.
const CALLER: [&str; 16] = [
    "access key",
    "service key",
    "authenticat",
    "api key",
    "api-key",
    "apikey",
    "api token",
    "access token",
    "auth token",
    "authorization token",
    "bearer",
    "oauth",
    "session token",
    "developer key",
    "license key",
    "subscription key",
];

/// Phrases by which it says that the value is the thing acted on.
const SUBJECT: [&str; 16] = [
    "to delete",
    "to revoke",
    "to update",
    "to retrieve",
    "to be ",
    "to check",
    "to validate",
    "to look",
    "filter",
    "invit",
    "verification",
    "confirm",
    "reset",
    "unsubscribe",
    "encrypt",
    "id of",
];

/// Whether a path holds the caller's key, as `/v6/{api_key}/latest` does and `/keys/{api_key}` does not.
pub(crate) fn is_credential_in_path(name: &str, path: &str) -> bool {
    let before = path
        .split(&format!("{{{name}}}"))
        .next()
        .unwrap_or_default();
    let step = before
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let names_resource = step.ends_with('s') || step.contains("key") || step.contains("token");
    USUAL_NAMES.contains(&&*name.to_snake_case().replace('_', "")) && !names_resource
}

/// Whether a query's `token`, of which the spec says nothing, takes the paging token of the reply.
pub(crate) fn is_paging_token(
    api: &Api,
    operation: &Operation,
    input: &Input,
    schema: &Schema,
) -> bool {
    static PLACES: WordSet = WordSet::new(PAGING);
    let is_bare = input.wire.eq_ignore_ascii_case("token") && schema.description.is_none();
    if !is_bare || input.place != Place::Query || input.required {
        return false;
    }
    let mut found = false;
    for content in operation.replies.iter().flat_map(|reply| &reply.contents) {
        visit(api, &content.schema, &mut |node| {
            for words in node.properties.keys().map(|name| split(name)) {
                found |=
                    any_in(&PLACES, &words) && words.last().is_some_and(|last| last == "token");
            }
        });
    }
    found
}

/// Whether a parameter, or a body member if it has no location, is the caller's credential.
pub(crate) fn is_credential_parameter(
    name: &str,
    schema: &Schema,
    location: Option<Location>,
) -> bool {
    if matches!(schema.kind, Some(Type::Array | Type::Object)) {
        return false;
    }
    let kind = kind::of_type(schema).unwrap_or_default();
    let mut field = Field {
        name,
        kind,
        enumerated: !schema.choices.is_empty(),
        ..Field::default()
    };
    add_notes(&mut field, schema);
    let description = to_english(field.description).to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| description.contains(phrase));

    let snake = to_english(name).to_snake_case();
    let joined = snake.trim_start_matches("x_").replace('_', "");
    let is_usual = USUAL_NAMES.contains(&joined.as_str());
    let ends_as_usual = USUAL_NAMES.iter().any(|usual| joined.ends_with(usual));
    let is_secret = judge_declared(&field).is_some_and(|found| found.class == Class::Secret);
    let is_bare = matches!(joined.as_str(), "token" | "key" | "auth");

    match location {
        Some(Location::Cookie) if matches!(&*joined, "session" | "sessionid" | "sid") => true,
        Some(Location::Header | Location::Cookie) if ends_as_usual => kind != Kind::Boolean,
        Some(Location::Header | Location::Cookie) => {
            // `X-Vendor-Key` is read as the variable `X_VENDOR_KEY` would be.
            let is_vendor_key =
                snake.starts_with("x_") && names_a_secret(&name.to_shouty_snake_case());
            (is_secret || is_vendor_key)
                && !snake.contains("encryption")
                && (says(&CALLER) || !says(&SUBJECT))
        }
        _ if !is_secret && !is_usual || kind == Kind::Boolean => false,
        // A path names the resource, unless the spec addresses the caller.
        Some(Location::Path) => {
            description.starts_with("your ") && (is_usual || says(&CALLER))
                || snake.starts_with("your_")
        }
        _ if says(&SUBJECT) && !description.starts_with("your ") => false,
        Some(_) => {
            is_secret
                && (ends_as_usual
                    || says(&CALLER)
                    || joined.ends_with("secret")
                    || is_bare && description.is_empty())
        }
        // In a body, `slack_api_key` is a setting for another service.
        None => is_secret && (is_usual || is_bare && (says(&CALLER) || description.is_empty())),
    }
}
