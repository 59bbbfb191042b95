//! Contracts as facts: [`sections`] records all but the fields of replies.
//!
//! As in `emit`, no contract type is taken apart with `..`, so that no new field escapes the lock.
//! A field that is left out as `_` says where else it shows.

mod credential;
mod input;
mod keep;
pub(super) mod replies;
mod request;
mod schema;
mod task;
mod tool;

use openapi2mcp_contract::sensitive::{Class, Kind, judge_name};
use openapi2mcp_contract::{
    Backing, Contracts, FieldRule, Prompt, Resource, Source, Target, Text, Treatment,
};
use serde_json::{Map, json};

use self::credential::credential;
use self::input::input;
use self::tool::tool;
use super::vocabulary::{Fact, NEVER_SENT, Personal, Section, Title, Word};
use super::{Facts, Sections};
use crate::compiled::Compiled;
use crate::output::mark::checksum;

pub(super) fn sections(compiled: &Compiled) -> Sections {
    // Shapes show in what becomes of each field. An unexposed route is a fact of each tool that avoids it.
    let Contracts {
        name,
        instructions,
        about,
        server,
        credentials,
        headers,
        rules,
        personal,
        tools,
        resources,
        prompts,
        unexposed: _,
        definitions,
        shapes: _,
        // They name fields that are on record.
        outlines: _,
        // Each API is recorded by itself, and a guest with the task that it is part of.
        apis: _,
        label: _,
        guests: _,
    } = &compiled.contracts;
    let mut facts = Facts::default();
    facts.set(Fact::Name, name);
    facts.some(Fact::Instructions, instructions.as_ref().or(about.as_ref()));
    facts.some(Fact::Url, server.as_ref());
    let personal = match personal {
        Treatment::Allow => Personal::Keep,
        Treatment::Mask => Personal::Mask,
        Treatment::Withhold => Personal::Withhold,
    };
    facts.set(Fact::Personal, personal.word());
    for each in credentials {
        credential(&mut facts, each);
    }
    for (name, from) in headers {
        facts.set(Fact::Header.of(name), source(from));
    }
    for each in rules {
        rule(&mut facts, each);
    }

    let mut sections = Sections::from([(Section::Server.into(), facts)]);
    for each in tools {
        sections.insert(Section::Tool.of(&each.name), tool(compiled, each));
    }
    sections.extend(resources.iter().map(resource));
    sections.extend(prompts.iter().map(prompt));
    for (name, shared) in definitions.iter() {
        let facts = sections.entry(Section::Schema.of(name)).or_default();
        schema::record(facts, Fact::Argument, "value", shared, Map::new());
    }
    sections
}

fn resource(resource: &Resource) -> (Title, Facts) {
    let Resource {
        uri,
        name,
        description,
        backing,
    } = resource;
    let mut facts = Facts::default();
    facts.set(Fact::Title, name);
    facts.some(Fact::Description, description.as_ref());
    match backing {
        Backing::Tool(tool) => facts.set(Fact::Calls, tool),
        Backing::File { media_type, text } => {
            let sum = checksum([text.as_bytes()]);
            facts.set(Fact::Text, format!("{media_type}, checksum {sum}"));
        }
    }
    (Section::Resource.of(uri), facts)
}

fn prompt(prompt: &Prompt) -> (Title, Facts) {
    let Prompt {
        name,
        description,
        inputs,
        text,
    } = prompt;
    let mut facts = Facts::default();
    facts.some(Fact::Description, description.as_ref());
    facts.set(Fact::Text, text);
    for each in inputs {
        input(&mut facts, each, each.required);
    }
    (Section::Prompt.of(name), facts)
}

fn rule(facts: &mut Facts, FieldRule { treatment, target }: &FieldRule) {
    let (Target::Name(name) | Target::Path(name) | Target::Member { name, .. }) = target;
    let is_secret = judge_name(name.rsplit('.').next().unwrap_or(name), "", Kind::Text)
        .is_some_and(|found| found.class != Class::Personal);
    let kind = match treatment {
        Treatment::Allow => Fact::Allow,
        // The filter would withhold such a field, so masking it shows more.
        Treatment::Mask if is_secret => Fact::MaskSecret,
        Treatment::Mask => Fact::Mask,
        Treatment::Withhold => Fact::Withhold,
    };
    let target = match target {
        Target::Name(name) => format!("any {name}"),
        Target::Path(path) => format!("path {path}"),
        Target::Member { shape, name } => format!("{shape}.{name}"),
    };
    facts.flag(kind.of(target), true);
}

fn source(source: &Source) -> String {
    match source {
        Source::Value(value) => value.to_string(),
        Source::Variable(name) => format!("${name}"),
        Source::Claim(name) => format!("the caller's claim {name}"),
        Source::Credential(name) => format!("the credential {name}"),
        Source::Nothing => NEVER_SENT.to_owned(),
    }
}

/// A sorted JSON array, or nothing for no items.
fn list(items: &[Text]) -> Option<String> {
    if items.is_empty() {
        return None;
    }
    let mut sorted = Vec::from_iter(items);
    sorted.sort();
    Some(json!(sorted).to_string())
}
