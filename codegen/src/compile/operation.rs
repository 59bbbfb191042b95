//! One operation of the spec as a request's contract.

use openapi2mcp_contract::Method;
use openapi2mcp_contract::{Format, Input, Operation, Place, Schema, Source, Type};
use serde_json::Value;

use super::{Compiler, Skip, names};
use crate::compiled::SkipKind;
use crate::judge::credential_use::credential_operation;
use crate::spec::model::{self, Location, Parameter};

/// The server sets these, or they would turn the request into another one.
const SERVER_HEADERS: &[&str] = &[
    "accept",
    "accept-encoding",
    "connection",
    "content-length",
    "content-type",
    "cookie",
    "expect",
    "host",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
    "x-original-url",
    "x-rewrite-url",
];

/// What a named tool may ask of its operations.
#[derive(Clone, Copy, Default)]
pub(super) struct Wishes<'a> {
    pub allows_credentials: bool,
    pub media_type: Option<&'a str>,
    pub error_when: Option<&'a str>,
}

pub(super) struct Built {
    pub operation: Operation,
    /// The objects of a successful reply.
    pub returns: Vec<String>,
    /// False where every successful reply is declared as an object.
    pub may_be_list: bool,
    /// The objects of a reply of any status.
    pub objects: Vec<String>,
    /// The secret inputs that were left out, each with the reason.
    pub dropped: Vec<(String, String)>,
}

impl Built {
    /// The objects that only a failure may be.
    pub fn failures(&self) -> Vec<String> {
        let others = self
            .objects
            .iter()
            .filter(|name| !self.returns.contains(name));
        others.cloned().collect()
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn operation(
        &mut self,
        source: &'a model::Operation,
        wishes: Wishes<'_>,
    ) -> Result<Built, Skip> {
        if !wishes.allows_credentials
            && let Some(reason) = credential_operation(self.api, source)
                .or_else(|| self.secret_in_body(source, wishes))
        {
            return Err((SkipKind::Credential, reason));
        }
        if let Some(reason) = &source.unsupported {
            return Err((SkipKind::Unsupported, reason.clone()));
        }
        let mut operation = Operation::new(source.method.clone(), template(source, |_| ""));
        operation.server = source.server.clone().map(Into::into);
        operation.accept = accept(source, wishes.media_type).map(Into::into);
        operation.error_when = wishes
            .error_when
            .or(self.curation.error_when.as_deref())
            .map(|text| super::expressions::bare(text).to_owned().into());
        self.secure(source, &mut operation);

        let mut dropped = Vec::new();
        for parameter in &source.parameters {
            operation
                .inputs
                .extend(self.parameter(source, parameter, wishes, &mut dropped));
        }
        self.body(source, wishes, &mut operation, &mut dropped);
        names::name_inputs(&mut operation.inputs);
        for input in &operation.inputs {
            dropped.extend(self.schemas.dropped(&input.name, input.schema.get()));
        }
        if source.method == Method::Put {
            self.warn_of_erasing(source, &dropped);
        }
        let (returns, objects) = self.replies.add(source);
        operation.shapes = objects.iter().cloned().map(Into::into).collect();
        let successes = source
            .replies
            .iter()
            .filter(|reply| reply.status.starts_with('2'));
        let mut kinds = successes
            .flat_map(|reply| &reply.contents)
            .map(|content| self.schemas.resolve(&content.schema).0.kind);
        Ok(Built {
            operation,
            may_be_list: returns.is_empty() || kinds.any(|kind| kind != Some(Type::Object)),
            returns,
            objects,
            dropped,
        })
    }

    /// A PUT replaces the whole resource, so an API may take a secret that is left out as cleared.
    fn warn_of_erasing(&mut self, source: &model::Operation, dropped: &[(String, String)]) {
        let names: Vec<_> = dropped.iter().map(|(name, _)| name.as_str()).collect();
        if !names.is_empty() {
            self.diagnostics.warning(
                &source.origin,
                format!(
                    "this PUT never sends `{}`, which the API may then erase",
                    names.join("`, `")
                ),
                "check that the API keeps what a PUT leaves out, or exclude the operation",
            );
        }
    }

    fn parameter(
        &mut self,
        source: &model::Operation,
        parameter: &Parameter,
        wishes: Wishes<'_>,
        dropped: &mut Vec<(String, String)>,
    ) -> Option<Input> {
        let Parameter { name, schema, .. } = parameter;
        let place = place(parameter.location);
        let is_servers = |header: &str| header.eq_ignore_ascii_case(name);
        if place == Place::Header
            && SERVER_HEADERS
                .iter()
                .copied()
                .chain(self.curation.headers.keys().map(String::as_str))
                .any(is_servers)
        {
            return None;
        }
        // Some frameworks let this turn a request into another operation.
        if place == Place::Query && name == "_method" && !parameter.required {
            return None;
        }
        let mut input = Input::new(
            place,
            name.clone(),
            self.schemas
                .convert(name, schema, wishes.allows_credentials),
        );
        input.required = parameter.required || place == Place::Path;
        input.style = Some(parameter.style).filter(|&style| style != place.usual_style());
        input.explode =
            Some(parameter.explode).filter(|&explode| explode != parameter.style.explodes());
        input.reserved = parameter.allow_reserved;
        input.slashes = parameter.slashes;
        input.media_type = parameter.media_type.clone().map(Into::into);

        let (resolved, _) = self.schemas.resolve(schema);
        if let ([only], true) = (&resolved.choices[..], input.required) {
            return Some(
                Input {
                    schema: Schema::default().into(),
                    ..input
                }
                .source(Source::Value(only.clone())),
            );
        }
        if self.is_credential(source, &input, schema, Some(parameter.location)) {
            return self.credential_input(source, input);
        }
        if !input.required
            && !wishes.allows_credentials
            && let Some(reason) = self.schemas.secret("", name, schema)
        {
            dropped.push((name.clone(), reason.to_owned()));
            return Some(unsent(input));
        }
        input.default = schema
            .default
            .clone()
            .or_else(|| resolved.default.clone())
            .filter(|default| input.required && is_sendable(default));
        Some(input)
    }
}

/// Specs write a null or empty default to say that there is none.
pub(super) fn is_sendable(default: &Value) -> bool {
    !default.is_null() && *default != ""
}

/// An input that is never sent. It stays in the contract so that nothing else can take its name.
pub(super) fn unsent(input: Input) -> Input {
    Input {
        schema: Schema::default().into(),
        required: false,
        default: None,
        ..input
    }
    .source(Source::Nothing)
}

pub(super) fn place(location: Location) -> Place {
    match location {
        Location::Path => Place::Path,
        Location::Query => Place::Query,
        Location::QueryString => Place::QueryString,
        Location::Header => Place::Header,
        Location::Cookie => Place::Cookie,
    }
}

/// The path without its fragment, and with each value as `{name}` after the mark for that name.
fn template(source: &model::Operation, mark: impl Fn(&str) -> &'static str) -> String {
    let is_declared = |name: &str| {
        source
            .parameters
            .iter()
            .any(|parameter| parameter.location == Location::Path && parameter.name == name)
    };
    let mut pieces = source.path.split('#').next().unwrap_or_default().split('{');
    let mut path = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}') {
            Some((name, literal)) => {
                let name = if is_declared(name) {
                    name
                } else {
                    name.trim_matches(['+', '*'])
                };
                path.extend(["{", mark(name), name, "}", literal]);
            }
            None => path.extend(["%7B", piece]),
        }
    }
    path
}

/// The route that no value may lead to. `{+name}` marks a value that may span segments.
pub(super) fn unexposed_route(source: &model::Operation) -> String {
    let spans = |name: &str| {
        source
            .parameters
            .iter()
            .any(|parameter| parameter.slashes && parameter.name == name)
    };
    format!(
        "{} {}",
        source.method,
        template(source, |name| if spans(name) { "+" } else { "" })
    )
}

/// The `Accept` header, unless plain JSON is on offer.
fn accept(source: &model::Operation, wished: Option<&str>) -> Option<String> {
    let successes = source
        .replies
        .iter()
        .filter(|reply| reply.status.starts_with('2'));
    let offered = successes
        .flat_map(|reply| &reply.contents)
        .map(|content| &*content.media_type);
    let offered: indexmap::IndexSet<&str> = offered
        .filter(|media_type| {
            media_type.contains('/') && media_type.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        })
        .collect();
    let is_for_body = |wished: &&str| {
        source
            .body
            .iter()
            .flat_map(|body| &body.contents)
            .any(|content| content.media_type == *wished)
    };
    if let Some(wished) = wished.filter(|wished| offered.contains(wished) && !is_for_body(wished)) {
        return Some(wished.to_owned());
    }
    if offered.is_empty()
        || offered.iter().any(|media_type| {
            matches!(
                media_type.split(';').next(),
                Some("application/json" | "*/*")
            )
        })
    {
        return None;
    }
    let best = offered
        .iter()
        .min_by_key(|media_type| Format::of(media_type))?;
    Some(format!("{best}, */*;q=0.5"))
}
