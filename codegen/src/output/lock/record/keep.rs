//! The read before a paired write as facts.

use std::collections::{BTreeSet, HashSet};

use openapi2mcp_contract::{Contracts, Keep, Member, Operation, Place, Source, Text};

use super::request::operation;
use super::{list, source};
use crate::output::lock::Facts;
use crate::output::lock::vocabulary::{Fact, Word};

pub(super) fn keep(facts: &mut Facts, contracts: &Contracts, keep: &Keep, write: &Operation) {
    let Keep {
        read,
        all,
        readers,
        read_only,
    } = keep;
    let kept = if *all { "all" } else { "withheld" };
    facts.set(Fact::Keep, format!("{kept}, from {}", read.route()));
    facts.some(Fact::KeepReads, how_it_reads(keep, write));
    facts.some(Fact::KeepOmits, list(read_only));
    // The fields of a resource that some tool shows whole are in the sections of its replies.
    let mut tools = contracts.tools.iter();
    let is_shown = tools.any(|tool| {
        readers.contains(&tool.name) && tool.select.is_empty() && tool.steps().is_empty()
    });
    if !is_shown {
        for name in sensitive_names(contracts, &read.shapes) {
            facts.flag(Fact::Keeps.of(name), true);
        }
    }
}

/// The facts of the read on one line, less those that are the write's too.
fn how_it_reads(keep: &Keep, write: &Operation) -> Option<String> {
    let (mut own, mut shared) = (Facts::default(), Facts::default());
    operation(&mut own, None, &keep.read);
    operation(&mut shared, None, write);
    for input in &keep.read.inputs {
        let subject = format!("{} {}", input.place.word(), input.wire);
        match input.source.as_deref() {
            Some(Source::Nothing) => {}
            Some(from) => own.set(Fact::Pin.of(&subject), source(from)),
            None => own.some(Fact::Default.of(&subject), input.default.as_ref()),
        }
        let is_named_in_the_route = input.place == Place::Path;
        if !is_named_in_the_route && keep.counterpart(input, write).is_some() {
            own.flag(Fact::Sends.of(&subject), true);
        }
    }
    let mut parts = Vec::new();
    for (key, value) in &own.0 {
        if !matches!(key.kind, Some(Fact::Request | Fact::About)) && shared.get(key) != Some(value)
        {
            parts.push(format!("{key} {value}").trim_end().to_owned());
        }
    }
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// The fields that are sensitive by their declaration, at any depth of these shapes.
fn sensitive_names<'a>(contracts: &'a Contracts, roots: &'a [Text]) -> BTreeSet<&'a str> {
    let mut pending = Vec::from_iter(roots);
    let (mut seen, mut names) = (HashSet::new(), BTreeSet::new());
    while let Some(name) = pending.pop() {
        if let Some(shape) = contracts.shapes.get(name)
            && seen.insert(name)
        {
            names.extend(shape.sensitive_names());
            for member in &shape.members {
                if let Member::Holds(_, held) | Member::Others(held) | Member::Also(held) = member {
                    pending.push(held);
                }
            }
        }
    }
    names
}
