//! Pairs each tool that overwrites a resource with the read of it: [`pair`].

use std::collections::HashMap;

use openapi2mcp_contract::{Keep, Method, Operation, Text, Tool, Work};

use crate::compile::request::{Request, overwrites, resource_of};
use crate::curation::{KeepRule, ToolRule};
use crate::diagnostic::{Diagnostics, Origin};

/// What is known of one request before the other tools are.
pub(super) struct Candidate {
    /// The curation's `keep`, and where it stands.
    rule: Option<(KeepRule, Origin)>,
    read: Option<Operation>,
    read_only: Vec<String>,
    erases: Option<Erasure>,
}

/// A PUT replaces the whole resource, so an API may take a secret that is left out as cleared.
pub(super) struct Erasure {
    names: String,
    origin: Origin,
}

impl Candidate {
    pub fn plain(request: &mut Request<'_>) -> Self {
        Self {
            rule: None,
            read: request.read.take(),
            read_only: std::mem::take(&mut request.read_only),
            erases: Erasure::of(request),
        }
    }

    pub fn curated(request: &mut Request<'_>, rule: &ToolRule, origin: &Origin) -> Self {
        Self {
            rule: rule.keep.map(|keep| (keep, origin.child("keep"))),
            ..Self::plain(request)
        }
    }
}

impl Erasure {
    pub fn of(request: &Request<'_>) -> Option<Self> {
        if request.source.method != Method::Put || request.dropped.is_empty() {
            return None;
        }
        let names: Vec<&str> = request.dropped.iter().map(|(name, _)| &**name).collect();
        Some(Self {
            names: names.join("`, `"),
            origin: request.source.origin.clone(),
        })
    }

    pub fn warn(&self, diagnostics: &mut Diagnostics) {
        diagnostics.warning(
            &self.origin,
            format!(
                "this PUT never sends `{}`, which the API may then erase",
                self.names
            ),
            "check that the API keeps what a PUT leaves out, or exclude the operation",
        );
    }
}

/// `candidates` are those of the tools at their positions.
pub(super) fn pair(
    tools: &mut [Tool],
    candidates: Vec<(usize, Candidate)>,
    diagnostics: &mut Diagnostics,
) {
    let mut readers: HashMap<String, Vec<(&Tool, &Operation)>> = HashMap::new();
    for tool in &*tools {
        for read in tool.own_operations() {
            if read.method == Method::Get && read.is_read() {
                readers
                    .entry(resource_of(&read.path))
                    .or_default()
                    .push((tool, read));
            }
        }
    }
    let mut pairs = Vec::new();
    for (position, mut candidate) in candidates {
        let Work::Request(write) = &tools[position].work else {
            continue;
        };
        let erases = candidate.erases.take();
        match (keep(write, candidate, &readers, diagnostics), erases) {
            (Some(keep), _) => pairs.push((position, keep)),
            (None, Some(erasure)) => erasure.warn(diagnostics),
            (None, None) => {}
        }
    }
    for (position, keep) in pairs {
        tools[position].keep = Some(Box::new(keep));
    }
}

fn keep(
    write: &Operation,
    candidate: Candidate,
    readers: &HashMap<String, Vec<(&Tool, &Operation)>>,
    diagnostics: &mut Diagnostics,
) -> Option<Keep> {
    let Candidate {
        rule,
        read,
        read_only,
        ..
    } = candidate;
    if matches!(rule, Some((KeepRule::None, _))) {
        return None;
    }
    let readers = readers
        .get(&resource_of(&write.path))
        .map_or(&[][..], Vec::as_slice);
    // A tool's own request comes first, since it has the curation's pins and its envelope.
    let reads = readers.iter().map(|&(_, read)| read).chain(&read);
    let mut keep = match (first_that_fits(write, reads), &rule) {
        (Ok(keep), _) => keep,
        (Err(problem), Some((_, origin))) => {
            diagnostics.error(origin, problem, "remove `keep`, or set it to `none`");
            return None;
        }
        (Err(_), None) => return None,
    };
    keep.all = matches!(rule, Some((KeepRule::All, _)));
    keep.readers = readers.iter().map(|(tool, _)| tool.name.clone()).collect();
    keep.readers.dedup();
    keep.read_only = read_only.into_iter().map(Text::from).collect();
    Some(keep)
}

fn first_that_fits<'r>(
    write: &Operation,
    reads: impl Iterator<Item = &'r Operation>,
) -> Result<Keep, String> {
    if !overwrites(write) {
        return Err("only a PUT or a PATCH with a body has something to keep".into());
    }
    let mut problem = format!("there is no `GET {}` to keep values from", write.path);
    for read in reads.filter(|read| read.is_read()) {
        let keep = Keep::new(read.clone());
        let Some(missing) = keep.missing_input(write) else {
            return Ok(keep);
        };
        problem = format!(
            "`{}` needs `{}`, which this write does not have",
            read.route(),
            missing.wire
        );
    }
    Err(problem)
}
