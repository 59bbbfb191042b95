//! From a spec and a curation to contracts.
//!
//! [`pipeline`] loads the inputs, and [`compile_api`] runs the stages in order. A stage takes what
//! earlier ones returned, reports into one collector and carries on, so one run shows every mistake.

mod arguments;
mod choices;
mod credentials;
mod envelope;
mod expressions;
mod fields;
mod hopeless;
mod input;
mod login;
mod loose;
mod names;
mod narrow;
mod noise;
mod others;
mod paths;
mod pins;
mod plan;
mod prompts;
mod prose;
mod replies;
mod request;
mod resources;
mod select;
mod selector;
mod sign_in;
mod suggest;
mod tool;
mod trim;

use std::path::PathBuf;

use openapi2mcp_contract::Contracts;

use crate::compiled::Compiled;
use crate::curation::{self, Curation, Include};
use crate::diagnostic::Diagnostics;
use crate::error::Error;
use crate::judge::request::RequestJudge;
use crate::spec::load::{self, Loader};
use crate::spec::model::{self, Api};

/// Schemas are walked by recursion, to whatever depth the limits allow.
const STACK_BYTES: usize = 256 << 20;

pub struct Inputs {
    pub spec: load::Source,
    pub curation: Option<PathBuf>,
    /// Wins over the curation's name.
    pub name: Option<String>,
    /// Used where neither gives one.
    pub fallback_name: String,
    pub options: load::Options,
}

pub struct Outcome {
    /// On failure, the warnings are among the diagnostics.
    pub compiled: Result<Compiled, Error>,
    /// Every local file that was read, or tried.
    pub files: Vec<PathBuf>,
}

pub fn compile(inputs: Inputs) -> Outcome {
    let thread = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(|| pipeline(inputs));
    thread
        .expect("the system can start a thread")
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn pipeline(inputs: Inputs) -> Outcome {
    let mut loader = Loader::new(inputs.options);
    let mut diagnostics = Diagnostics::default();
    let curation = match &inputs.curation {
        Some(path) => curation::load(path, &mut loader, &mut diagnostics),
        None => Curation::default(),
    };
    let Some(document) = loader.spec(&inputs.spec, &curation.overlay_files(), &mut diagnostics)
    else {
        return outcome(None, &loader, diagnostics);
    };
    let api = model::build(document, &mut diagnostics);
    let name = names::server_name(
        inputs.name,
        inputs.fallback_name,
        &curation,
        &mut diagnostics,
    );
    let compiled = compile_api(&name, &api, &curation, &mut loader, &mut diagnostics);
    outcome(Some(compiled), &loader, diagnostics)
}

fn compile_api(
    name: &str,
    api: &Api,
    curation: &Curation,
    loader: &mut Loader,
    diagnostics: &mut Diagnostics,
) -> Compiled {
    envelope::check(curation, diagnostics);
    let judge = RequestJudge::new(api, curation);
    let selection = select::operations(api, curation, &judge, diagnostics);
    let (mut plan, shared) =
        request::build(selection.plan, name, api, curation, &judge, diagnostics);
    let (mut definitions, replies) = (shared.definitions, shared.replies);
    loose::apply(&mut plan, &mut definitions);
    let tools = tool::build(
        plan,
        api,
        curation,
        &definitions,
        &replies.objects,
        diagnostics,
    );

    let mut contracts = Contracts {
        instructions: curation
            .instructions
            .as_ref()
            .map(|text| text.trim().to_owned().into()),
        headers: pins::headers(curation, diagnostics),
        rules: fields::common_rules(curation, api, &replies.objects, diagnostics),
        personal: curation.fields.personal.into(),
        resources: resources::build(curation, &tools.contracts, loader, diagnostics),
        prompts: prompts::build(curation, diagnostics),
        tools: tools.contracts,
        unexposed: selection.unexposed,
        definitions,
        ..Contracts::new(name.to_owned())
    };
    contracts.credentials = shared.credentials.finish(&contracts, diagnostics);
    contracts.shapes = replies.shapes(&contracts);

    // A path can be judged only once every field rule is known.
    paths::check_reads(&tools.reads, &contracts, &replies.objects, diagnostics);
    expressions::check_common_error_when(curation, &replies.objects, diagnostics);
    Compiled {
        contracts: trim::trim(contracts),
        title: api.title.clone(),
        skipped: selection.skipped,
        includes_nothing: matches!(&curation.include, Some(Include::Matching(all)) if all.is_empty()),
        warnings: Vec::new(),
        replies: replies.objects,
        login: crate::judge::login::find(api, &judge.schemes),
        details: tools.details,
    }
}

/// Gives the diagnostics their lines. Contracts that were built past an error are dropped.
fn outcome(compiled: Option<Compiled>, loader: &Loader, diagnostics: Diagnostics) -> Outcome {
    let has_errors = diagnostics.has_errors();
    let diagnostics = loader.locate(diagnostics);
    let compiled = match compiled {
        Some(compiled) if !has_errors => Ok(Compiled {
            warnings: diagnostics,
            ..compiled
        }),
        _ => Err(Error(diagnostics)),
    };
    Outcome {
        compiled,
        files: loader.files(),
    }
}
