//! A parameter of the spec as an input of a request.

use openapi2mcp_contract::{Input, Place, Schema, Source};

use super::{Request, RequestBuilder, defaults, parts, unsent};
use crate::curation::Curation;
use crate::judge::credential_use::is_paging_token;
use crate::spec::model::{Location, Parameter};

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

/// Whether the parameter is no input at all, since the server alone decides on it.
pub(super) fn is_reserved(parameter: &Parameter, curation: &Curation) -> bool {
    let name = &parameter.name;
    match parameter.location {
        Location::Header => {
            curation.sets_header(name)
                || SERVER_HEADERS
                    .iter()
                    .any(|own| own.eq_ignore_ascii_case(name))
        }
        // Some frameworks let this turn a request into another operation.
        Location::Query => name == "_method" && !parameter.required,
        _ => false,
    }
}

impl RequestBuilder<'_, '_> {
    pub(super) fn add_parameter(&mut self, request: &mut Request<'_>, parameter: &Parameter) {
        let Parameter {
            name,
            schema,
            location,
            ..
        } = parameter;
        let (resolved, _) = self.api.resolve(schema);
        let default = defaults::of_parameter(&request.operation, schema, resolved);
        let inputs = &mut request.operation.inputs;
        let mut input = as_input(parameter, self.schemas.convert(name, schema, self.secrets));
        if input.required
            && let [only] = &resolved.choices[..]
        {
            input.schema = Schema::default().into();
            inputs.push(input.source(Source::Value(only.clone())));
        } else if self
            .judge
            .is_credential_parameter(request.source, &input, schema, *location)
        {
            inputs.extend(self.credentials.supply(request.source, input));
        } else if input.required {
            input.default = default;
            inputs.push(input);
        } else if is_paging_token(self.api, request.source, &input, schema) {
            inputs.push(input);
        } else if let Some(reason) = self.dropped_secret("", name, schema) {
            request.dropped.push((name.clone(), reason.to_owned()));
            inputs.push(unsent(input));
        } else {
            inputs.push(input);
        }
    }
}

/// A style is stated only where it is not the usual one.
fn as_input(parameter: &Parameter, schema: Schema) -> Input {
    let place = Place::from(parameter.location);
    let mut input = Input::new(place, parameter.name.clone(), schema);
    if let Some(written) = &parameter.written {
        input.name = written.clone().into();
    }
    input.required = parameter.required || place == Place::Path;
    if parameter.style != place.usual_style() {
        input.style = Some(parameter.style);
    }
    if parameter.explode != parameter.style.explodes() {
        input.explode = Some(parameter.explode);
    }
    input.reserved = parameter.allow_reserved;
    input.slashes = parameter.slashes;
    input.media_type = parameter.media_type.clone().map(Into::into);
    if place == Place::QueryString {
        input.encodings = parts::encodings(&parameter.encodings);
    }
    input
}
