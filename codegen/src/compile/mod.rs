//! From a spec and a curation to contracts. [`pipeline`] reads as its stages do: load, model,
//! curate, check. Every stage reports into one collector and carries on.

mod arguments;
mod body;
mod credentials;
mod expressions;
mod fields;
mod input;
mod library;
mod names;
mod narrow;
mod operation;
mod paging;
mod pins;
mod prose;
mod replies;
mod schemas;
mod select;
mod task;
mod tool;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use openapi2mcp_contract::naming::nearest;
use openapi2mcp_contract::{Contracts, Text, Work};

use crate::compiled::{Compiled, SkipKind, Skipped, ToolDetails};
use crate::curation::{self, Curation};
use crate::diagnostic::{Diagnostics, Origin};
use crate::error::Error;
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
    let file = inputs
        .curation
        .as_ref()
        .and_then(|path| loader.read(path, &mut diagnostics));
    let (curation, origin) = file.map_or_else(Default::default, |(file, origin)| {
        (curation::read(file, &origin, &mut diagnostics), origin)
    });
    let folder = inputs
        .curation
        .as_deref()
        .and_then(Path::parent)
        .unwrap_or(Path::new(""));
    let overlays = curation
        .overlays
        .iter()
        .enumerate()
        .map(|(index, path)| (folder.join(path), origin.child("overlays").child(index)));
    let document = loader.spec(
        &inputs.spec,
        &overlays.collect::<Vec<_>>(),
        &mut diagnostics,
    );

    let compiled = document.map(|document| {
        let api = model::build(document, &mut diagnostics);
        let name = inputs
            .name
            .or_else(|| curation.name.clone())
            .unwrap_or(inputs.fallback_name);
        let mut compiler = Compiler::new(name, &api, &curation, &origin, &mut diagnostics);
        compiler.curate();
        compiler.library(folder, &mut loader);
        compiler.finish()
    });
    let has_errors = diagnostics.has_errors();
    let diagnostics = loader.locate(diagnostics);
    let compiled = match compiled.filter(|_| !has_errors) {
        Some(compiled) => Ok(Compiled {
            warnings: diagnostics,
            ..compiled
        }),
        None => Err(Error(diagnostics)),
    };
    Outcome {
        compiled,
        files: loader.files(),
    }
}

/// The contracts as they are being built. Each module beside this one adds the methods for one
/// part of them.
struct Compiler<'a> {
    api: &'a Api,
    curation: &'a Curation,
    /// The root of the curation file.
    origin: &'a Origin,
    diagnostics: &'a mut Diagnostics,
    contracts: Contracts,
    skipped: Vec<Skipped>,
    details: HashMap<String, ToolDetails>,
    schemas: schemas::RequestSchemas<'a>,
    replies: replies::ReplyGraph<'a>,
    /// Paths of the curation, to check once every field rule is known.
    paths: Vec<fields::PathUse>,
    /// Where each credential was declared.
    credential_origins: Vec<Origin>,
    /// The members that at least half of the API's request bodies have.
    common_members: OnceCell<HashSet<&'a str>>,
    /// The operations that an exclusion matches.
    excluded: HashSet<usize>,
    /// The operations that the curation's tools use, and whether one is a tool by itself.
    named: HashMap<usize, bool>,
}

impl<'a> Compiler<'a> {
    fn new(
        name: String,
        api: &'a Api,
        curation: &'a Curation,
        origin: &'a Origin,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let mut contracts = Contracts::new(name);
        contracts.instructions = curation
            .instructions
            .as_deref()
            .map(|text| text.trim().to_owned().into());
        Self {
            schemas: schemas::RequestSchemas::new(api, &curation.fields.allow),
            replies: replies::ReplyGraph::new(api),
            skipped: Vec::new(),
            details: HashMap::new(),
            paths: Vec::new(),
            credential_origins: Vec::new(),
            common_members: OnceCell::new(),
            excluded: HashSet::new(),
            named: HashMap::new(),
            api,
            curation,
            origin,
            diagnostics,
            contracts,
        }
    }

    /// Makes each operation a tool, a step or skipped.
    fn curate(&mut self) {
        let (api, curation) = (self.api, self.curation);
        self.check_server_name();
        self.common_credentials();
        self.headers();
        self.common_error_when();
        self.excluded = self.matching(&curation.exclude, "exclude");
        let included = self.included();
        for (name, rule) in curation.tools.iter().flatten() {
            self.named_tool(name, rule, &self.origin.child("tools").child(name));
        }
        for (index, name) in names::tool_names(&api.operations).into_iter().enumerate() {
            let operation = &api.operations[index];
            let named = self.named.get(&index).copied();
            if named == Some(true) {
                continue;
            }
            let is_included = included
                .as_ref()
                .is_none_or(|included| included.contains(&index));
            if let Err((kind, reason)) = self.plain_tool(index, name, is_included) {
                self.contracts
                    .unexposed
                    .push(operation::unexposed_route(operation).into());
                self.skipped.extend(named.is_none().then(|| Skipped {
                    operation: route(operation),
                    kind,
                    reason,
                }));
            }
        }
    }

    fn check_server_name(&mut self) {
        let name = &self.contracts.name;
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if !is_plain {
            let origin = if self.curation.name.as_deref() == Some(name) {
                self.origin.child("name")
            } else {
                Origin::root("--name")
            };
            let message = format!("`{name}` cannot name a server, since it prefixes its variables");
            self.diagnostics.error(
                &origin,
                message,
                "use a letter, then letters, digits, `-` and `_`",
            );
        }
    }

    fn finish(mut self) -> Compiled {
        self.finish_credentials();
        self.finish_fields();
        self.check_common_error_when();
        self.share_server();
        self.contracts.definitions = self.schemas.into_definitions(&self.contracts.tools);
        Compiled {
            contracts: self.contracts,
            title: self.api.title.clone(),
            skipped: self.skipped,
            warnings: Vec::new(),
            replies: self.replies.objects,
            details: self.details,
        }
    }

    /// States the usual server once, if every operation has a server at all.
    fn share_server(&mut self) {
        let mut operations: Vec<_> = (self.contracts.tools.iter_mut())
            .flat_map(|tool| match &mut tool.work {
                Work::Request(operation) => vec![&mut **operation],
                Work::Task(task) => task
                    .steps
                    .iter_mut()
                    .map(|step| &mut step.operation)
                    .collect(),
                Work::Custom(_) => Vec::new(),
            })
            .collect();
        let servers: Option<Vec<&Text>> = operations
            .iter()
            .map(|operation| operation.server.as_ref())
            .collect();
        let mut servers = servers.unwrap_or_default();
        servers.sort_unstable();
        let usual = servers
            .chunk_by(|a, b| a == b)
            .max_by_key(|same| same.len())
            .map(|same| same[0].clone());
        operations
            .iter_mut()
            .filter(|operation| operation.server == usual)
            .for_each(|operation| operation.server = None);
        self.contracts.server = usual;
    }
}

type Skip = (SkipKind, String);

/// Such as `GET /orders`, with the path as the spec writes it.
fn route(operation: &model::Operation) -> String {
    format!("{} {}", operation.method, operation.path)
}

/// The next step after a name that matches nothing.
fn suggest<'n>(name: &str, candidates: impl IntoIterator<Item = &'n str>) -> String {
    const SHOWN: usize = 12;
    let candidates: indexmap::IndexSet<&str> = candidates.into_iter().collect();
    let some: Vec<&str> = candidates.iter().copied().take(SHOWN).collect();
    match nearest(name, candidates.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if some.is_empty() => "there is none to choose from, so remove it".into(),
        None => format!(
            "choose from {}{}",
            some.join(", "),
            if candidates.len() > SHOWN {
                ", …"
            } else {
                ""
            }
        ),
    }
}
