//! From a spec and a curation to contracts.
//!
//! [`pipeline`] loads the inputs, and [`compile_server`] runs the stages in order. A stage takes what
//! earlier ones returned, reports into one collector and carries on, so one run shows every mistake.

mod apis;
mod arguments;
mod choices;
mod credentials;
mod envelope;
mod expressions;
mod fields;
mod hopeless;
mod input;
mod login;
mod lookups;
mod loose;
mod names;
mod narrow;
mod noise;
mod others;
mod outlines;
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
mod sources;
mod suggest;
mod tool;
mod trim;

use std::path::PathBuf;

use openapi2mcp_contract::{Contracts, Text, Tool};

use self::apis::steps::{self, Tables};
use self::plan::Plan;
use self::request::{Request, Shared};
use self::tool::Tools;
use crate::compiled::{Compiled, Skipped};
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
    let mut main = Subject {
        name,
        api,
        curation,
    };
    let (others, findings): (Vec<_>, Vec<_>) = apis::load(&mut main, &mut loader, &mut diagnostics)
        .into_iter()
        .unzip();
    let compiled = compile_server(&main, &others, findings, &mut loader, &mut diagnostics);
    let compiled = Compiled {
        sources: sources::list(&main, &others, &loader),
        ..compiled
    };
    outcome(Some(compiled), &loader, diagnostics)
}

/// One API, as it was loaded.
struct Subject {
    /// Prefixes its variables.
    name: String,
    api: Api,
    curation: Curation,
}

/// What one API's requests leave for the last stages.
struct Prepared<'a> {
    subject: &'a Subject,
    judge: &'a RequestJudge<'a>,
    shared: Shared<'a>,
    skipped: Vec<Skipped>,
    unexposed: Vec<Text>,
}

/// `findings` has those of each other API so far.
fn compile_server(
    main: &Subject,
    others: &[Subject],
    findings: Vec<Diagnostics>,
    loader: &mut Loader,
    diagnostics: &mut Diagnostics,
) -> Compiled {
    let subjects = [main].into_iter().chain(others);
    let judges: Vec<_> = subjects
        .map(|each| RequestJudge::new(&each.api, &each.curation))
        .collect();
    let (mut plan, prepared) = prepare(main, None, &judges[0], diagnostics);
    let mut lenders = Vec::new();
    for ((other, judge), mut own) in others.iter().zip(&judges[1..]).zip(findings) {
        let (mut lender, prepared) = prepare(other, Some(&main.curation), judge, &mut own);
        diagnostics.findings.extend(own.findings);
        steps::lend(&mut lender, &other.curation, &mut plan);
        lenders.push((lender, prepared));
    }

    let mut tables = vec![prepared.tables()];
    tables.extend(lenders.iter().map(|(_, other)| other.tables()));
    let mut tools = tool::build(plan, &main.curation, &tables, diagnostics);
    steps::mark_crossings(&mut tools, &main.curation);
    let mut finished = Vec::new();
    for (plan, other) in lenders {
        let (subject, tables) = (other.subject, other.tables());
        let mut own = tool::build(plan, &subject.curation, &[tables], diagnostics);
        steps::add_guests(tables.label.unwrap_or_default(), &mut own, &mut tools);
        finished.push((finish(other, own, &[], loader, diagnostics), subject));
    }
    let others = finished.iter().flat_map(|(api, _)| &api.contracts.tools);
    let server = finish(
        prepared,
        tools,
        &Vec::from_iter(others),
        loader,
        diagnostics,
    );
    apis::join((server, main), finished, diagnostics)
}

/// The stages before tools. `host` is the server's curation, whose tasks may have steps here.
fn prepare<'a>(
    subject: &'a Subject,
    host: Option<&'a Curation>,
    judge: &'a RequestJudge<'a>,
    diagnostics: &mut Diagnostics,
) -> (Plan<'a, Request<'a>>, Prepared<'a>) {
    let Subject {
        name,
        api,
        curation,
    } = subject;
    envelope::check(curation, diagnostics);
    let selection = select::operations(api, curation, host, judge, diagnostics);
    let (mut plan, mut shared) =
        request::build(selection.plan, name, api, curation, judge, diagnostics);
    loose::apply(&mut plan, &mut shared.definitions);
    let prepared = Prepared {
        subject,
        judge,
        shared,
        skipped: selection.skipped,
        unexposed: selection.unexposed,
    };
    (plan, prepared)
}

impl Prepared<'_> {
    fn tables(&self) -> Tables<'_> {
        Tables {
            label: self.subject.curation.label.as_deref(),
            api: &self.subject.api,
            fields: &self.subject.curation.fields,
            definitions: &self.shared.definitions,
            replies: &self.shared.replies.objects,
        }
    }
}

/// The stages after tools. A resource may also name one of `other_tools`.
fn finish(
    prepared: Prepared<'_>,
    tools: Tools<'_>,
    other_tools: &[&Tool],
    loader: &mut Loader,
    diagnostics: &mut Diagnostics,
) -> Compiled {
    let Subject {
        name,
        api,
        curation,
    } = prepared.subject;
    let (shared, own) = (prepared.shared, tools.contracts.len() - tools.guests);
    let replies = shared.replies;
    let mut readable = Vec::from_iter(&tools.contracts[..own]);
    readable.extend(other_tools);
    let mut contracts = Contracts {
        instructions: curation
            .instructions
            .as_ref()
            .map(|text| text.trim().to_owned().into()),
        headers: pins::headers(curation, diagnostics),
        rules: fields::common_rules(curation, api, &replies.objects, diagnostics),
        personal: curation.fields.personal.into(),
        resources: resources::build(curation, &readable, loader, diagnostics),
        prompts: prompts::build(curation, diagnostics),
        tools: tools.contracts,
        unexposed: prepared.unexposed,
        definitions: shared.definitions,
        label: curation.label.clone().map(Into::into),
        ..Contracts::new(name.clone())
    };
    contracts.credentials = shared.credentials.finish(&contracts, diagnostics);
    contracts.shapes = replies.shapes(&contracts);

    // A path can be judged only once every field rule is known.
    paths::check_reads(&tools.reads, &contracts, &replies.objects, diagnostics);
    expressions::check_common_error_when(curation, &replies.objects, diagnostics);
    expressions::keep_own_members(&mut contracts, &replies.objects);
    let mut contracts = trim::trim(contracts);
    contracts.guests = contracts.tools.split_off(own);
    if contracts.instructions.is_none() {
        contracts.about = outlines::about(api);
    }
    let sources = outlines::sources(&contracts.tools, &tools.details, api);
    outlines::name_replies(&mut contracts.tools, &sources, &tools.details, api);
    lookups::add(&mut contracts, &sources, &replies.objects);
    outlines::add(&mut contracts, &replies.objects);
    Compiled {
        contracts,
        apis: Vec::new(),
        title: api.title.clone(),
        sources: Vec::new(),
        skipped: prepared.skipped,
        includes_nothing: matches!(&curation.include, Some(Include::Matching(all)) if all.is_empty()),
        warnings: Vec::new(),
        replies: replies.objects,
        login: crate::judge::login::find(api, &prepared.judge.schemes),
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
