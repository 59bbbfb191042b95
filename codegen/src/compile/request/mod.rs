//! The second stage: each selected operation of the spec as a request's contract.

mod body;
mod defaults;
mod dialect;
mod example;
mod headers;
mod overwrite;
mod parameter;
mod parts;
mod route;
mod same_id;
mod schemas;

use indexmap::IndexSet;
use openapi2mcp_contract::words::has_other_script;
use openapi2mcp_contract::{Definitions, Effect, Format, Input, Operation, Schema, Source};

pub(super) use overwrite::{overwrites, resource_of};
pub(super) use route::{path as operation_path, unexposed_route};
pub(super) use schemas::inline;

use self::schemas::{RequestSchemas, Secrets};
use super::credentials::Credentials;
use super::plan::Plan;
use super::replies::{ReplyGraph, ReplyRoots};
use super::{envelope, expressions, names, prose};
use crate::curation::{Curation, EnvelopeRule, KeepRule, ToolRule};
use crate::diagnostic::Diagnostics;
use crate::judge;
use crate::judge::effect::Behaviour;
use crate::judge::request::RequestJudge;
use crate::spec::model::{self, Api};

/// An operation that has passed the guards.
pub(super) struct Selected<'a> {
    pub source: &'a model::Operation,
    pub options: Options<'a>,
}

/// What a named tool says about how its requests are built.
#[derive(Clone, Copy, Default)]
pub(super) struct Options<'a> {
    pub allows_credentials: bool,
    pub read_only: bool,
    pub media_type: Option<&'a str>,
    pub error_when: Option<&'a str>,
    pub envelope: Option<&'a EnvelopeRule>,
    pub keep: Option<KeepRule>,
}

impl<'a> Options<'a> {
    pub fn of(rule: &'a ToolRule) -> Self {
        Self {
            allows_credentials: rule.allow_credentials.is_some(),
            read_only: rule.read_only == Some(true),
            media_type: rule.media_type.as_deref(),
            error_when: rule.error_when.as_deref(),
            envelope: rule.envelope.as_ref(),
            keep: rule.keep,
        }
    }
}

pub(super) struct Request<'a> {
    pub source: &'a model::Operation,
    pub operation: Operation,
    pub replies: ReplyRoots,
    /// The secret inputs that were left out, each with the reason.
    pub dropped: Vec<(String, String)>,
    /// The GET of the same path, where the curation asks to `keep` from it.
    pub read: Option<Operation>,
    /// The names of the read-only properties in a body that overwrites.
    pub read_only: Vec<String>,
}

/// What the requests refer to by name.
pub(super) struct Shared<'a> {
    pub definitions: Definitions,
    pub credentials: Credentials<'a>,
    pub replies: ReplyGraph<'a>,
}

pub(super) fn build<'a>(
    plan: Plan<'a, Selected<'a>>,
    server_name: &'a str,
    api: &'a Api,
    curation: &'a Curation,
    judge: &'a RequestJudge<'a>,
    diagnostics: &mut Diagnostics,
) -> (Plan<'a, Request<'a>>, Shared<'a>) {
    let mut schemas = RequestSchemas::new(api, judge);
    let mut credentials = Credentials::new(server_name, api, curation, &judge.schemes, diagnostics);
    let mut replies = ReplyGraph::new(api);
    let conditions = headers::Conditions::new(api);
    let plan = plan.map(|Selected { source, options }| {
        let mut builder = RequestBuilder {
            api,
            judge,
            schemas: &mut schemas,
            credentials: &mut credentials,
            secrets: if options.allows_credentials {
                Secrets::Keep
            } else {
                Secrets::Drop
            },
        };
        let mut request = builder.build(source, options, replies.add(source), curation);
        request.operation.reply_headers = headers::of_reply(source, &conditions);
        if matches!(options.keep, Some(KeepRule::Withheld | KeepRule::All))
            && let Some(read) = overwrite::read_of(api, source)
        {
            let options = Options {
                envelope: options.envelope,
                ..Options::default()
            };
            request.read = Some(
                builder
                    .build(read, options, replies.add(read), curation)
                    .operation,
            );
        }
        request
    });
    (
        plan,
        Shared {
            definitions: schemas.definitions,
            credentials,
            replies,
        },
    )
}

/// Builds one request, and adds the shared schemas and credentials that it is the first to need.
struct RequestBuilder<'a, 's> {
    api: &'a Api,
    judge: &'a RequestJudge<'a>,
    schemas: &'s mut RequestSchemas<'a>,
    credentials: &'s mut Credentials<'a>,
    secrets: Secrets,
}

impl<'a> RequestBuilder<'a, '_> {
    fn build(
        &mut self,
        source: &'a model::Operation,
        options: Options<'_>,
        replies: ReplyRoots,
        curation: &Curation,
    ) -> Request<'a> {
        let mut operation = Operation::new(source.method.clone(), route::path(source));
        let is_read = options.read_only || Behaviour::of(source).effect == Effect::Read;
        operation.writes = source.method.is_safe() && !is_read;
        operation.server = source.server.clone().map(Into::into);
        operation.accept = accept(source, options.media_type).map(Into::into);
        operation.events = declares_events(self.api, source);
        operation.shapes = replies.all.iter().cloned().map(Into::into).collect();
        if let Some(condition) = options.error_when.or(curation.error_when.as_deref()) {
            operation.error_when = Some(expressions::bare(condition).to_owned().into());
        }
        if let Some(member) = envelope::of(options.envelope, curation) {
            operation.envelope = Some(member.to_owned().into());
        }
        self.credentials.secure(source, &mut operation);

        let mut request = Request {
            source,
            operation,
            replies,
            dropped: Vec::new(),
            read: None,
            read_only: Vec::new(),
        };
        for parameter in &source.parameters {
            if !parameter::is_reserved(parameter, curation) {
                self.add_parameter(&mut request, parameter);
            }
        }
        if let Some(declared) = &source.body
            && let Some(sent) = judge::body::choose(self.api, source, options.media_type)
        {
            self.add_body(&mut request, declared, &sent);
            if overwrites(&request.operation) {
                request.read_only = overwrite::read_only_names(self.api, &sent.content.schema);
            }
            if options.keep == Some(KeepRule::All) {
                overwrite::make_members_optional(&mut request.operation, &self.schemas.definitions);
            }
        }
        names::name_inputs(&mut request.operation.inputs);
        same_id::link(&mut request.operation, &self.schemas.definitions);
        for input in &mut request.operation.inputs {
            show_real_name(input, &self.schemas.definitions);
            request
                .dropped
                .extend(self.schemas.dropped(&input.name, input.schema.get()));
        }
        request
    }

    /// Why an input is left out of this request, if it is.
    fn dropped_secret(&self, parent: &str, name: &str, schema: &Schema) -> Option<&'static str> {
        match self.secrets {
            Secrets::Keep => None,
            Secrets::Drop => self.judge.secret(parent, name, schema),
        }
    }
}

/// A name in another script has no spelling that hosts accept, so the description gives it.
fn show_real_name(input: &mut Input, definitions: &Definitions) {
    if !input.is_argument() || !has_other_script(&input.wire) {
        return;
    }
    let schema = input.schema.get_mut();
    let shared = &definitions.resolve(schema).description;
    let description = schema.description.as_ref().or(shared.as_ref());
    let description = description.map_or("", String::as_str);
    schema.description = Some(prose::with_name(&input.wire, description));
}

/// An input that is never sent. It stays in the contract so that nothing else can take its name.
pub(super) fn unsent(input: Input) -> Input {
    Input {
        schema: Schema::default().into(),
        required: false,
        default: None,
        source: Some(Box::new(Source::Nothing)),
        ..input
    }
}

/// The `Accept` header, unless plain JSON is on offer.
fn accept(source: &model::Operation, preferred: Option<&str>) -> Option<String> {
    let offered: IndexSet<&str> = source
        .success_contents()
        .map(|content| &*content.media_type)
        .filter(|media_type| fits_header(media_type))
        .collect();
    // A media type that the body has too was meant for the body.
    if let Some(preferred) = preferred
        && offered.contains(preferred)
        && source
            .body_contents()
            .all(|body| body.media_type != preferred)
    {
        return Some(preferred.to_owned());
    }
    if offered.iter().any(|media_type| admits_json(media_type)) {
        return None;
    }
    let best = offered
        .iter()
        .min_by_key(|media_type| Format::of(media_type))?;
    Some(format!("{best}, */*;q=0.5"))
}

/// Whether an event stream is declared event by event. Before `itemSchema`, and often with it, a
/// spec describes only what is in `data`.
fn declares_events(api: &Api, source: &model::Operation) -> bool {
    const FIELDS: [&str; 4] = ["event", "data", "id", "retry"];
    source.success_contents().any(|content| {
        let Some(event) = &content.schema.items else {
            return false;
        };
        let mut names = api.resolve(event).0.properties.keys();
        content.has_item_schema
            && content.media_type.starts_with("text/event-stream")
            && names.all(|name| FIELDS.contains(&&**name))
    })
}

fn fits_header(media_type: &str) -> bool {
    media_type.contains('/') && media_type.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

fn admits_json(media_type: &str) -> bool {
    matches!(
        media_type.split(';').next(),
        Some("application/json" | "*/*")
    )
}
