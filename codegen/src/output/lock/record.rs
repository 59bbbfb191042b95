//! Contracts as facts: [`sections`] records all but the fields of replies.
//!
//! As in `emit`, no contract type is taken apart with `..`, so that no new field escapes the lock.

use openapi2mcp_contract::expression::OWN_REPLY;
use openapi2mcp_contract::sensitive::{Class, Kind, judge_name};
use openapi2mcp_contract::{
    Backing, Body, Contracts, Encoding, FieldRule, Input, Keep, Operation, Paging, PagingKind, Pin,
    Poll, Prompt, Resource, Source, Step, Target, Task, Text, Tool, Treatment, Work,
};
use serde_json::{Map, json};

use super::correction::{NEVER_SENT, left_to_the_api};
use super::credential::credential;
use super::vocabulary::{Fact, Key, Personal, Section, Title, Word};
use super::{Facts, Sections, schema};
use crate::compiled::Compiled;
use crate::output::mark::checksum;

pub(super) fn sections(compiled: &Compiled) -> Sections {
    // Shapes show in what becomes of each field. Unexposed routes are nothing that the model has.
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
        schema::record(facts, "value", shared, Map::new());
    }
    sections
}

fn tool(compiled: &Compiled, tool: &Tool) -> Facts {
    let Tool {
        name,
        alias,
        title,
        description,
        tags,
        read_only: _,
        destructive: _,
        is_only_marked: _,
        idempotent,
        listed,
        scopes,
        confirm,
        follow_redirects,
        paging: pages,
        keep: paired,
        select,
        headers,
        rules,
        // It only gives the types of what `select` and `output` name.
        result_schema: _,
        max_bytes,
        // These only tell of fields and tools that are on record.
        gives: _,
        gives_list: _,
        ids_from: _,
        audit: _,
        work,
    } = tool;
    let mut facts = Facts::default();
    facts.set(Fact::Description, description);
    facts.some(Fact::Alias, alias.as_ref());
    facts.some(Fact::Title, title.as_ref());
    facts.some(Fact::Tags, list(tags));
    facts.set(Fact::Effect, tool.effect().word());
    facts.flag(Fact::Idempotent, *idempotent);
    facts.flag(Fact::Listed, *listed);
    for scope in scopes {
        facts.flag(Fact::Scope.of(scope), true);
    }
    facts.some(Fact::Confirm, confirm.as_ref());
    facts.flag(Fact::FollowRedirects, *follow_redirects);
    facts.some(Fact::Paging, pages.as_deref().map(paging));
    facts.some(Fact::Keep, paired.as_deref().map(keep));
    facts.some(Fact::Select, list(select));
    for name in headers {
        facts.flag(Fact::ShowsHeader.of(name), true);
    }
    facts.some(Fact::ReplyHeaders, list(tool.declared_headers()));
    for each in rules {
        rule(&mut facts, each);
    }
    facts.some(Fact::MaxBytes, *max_bytes);
    facts.some(Fact::Api, compiled.contracts.label.as_ref());
    if let Some(details) = compiled.answering(tool).0.details.get(&**name) {
        for object in &details.returns {
            facts.flag(Fact::Returns.of(object), true);
        }
    }
    if let Some(details) = compiled.details.get(&**name) {
        facts.flag(Fact::AllowCredentials, details.allow_credentials.is_some());
    }
    match work {
        Work::Request(request) => operation(&mut facts, None, request),
        Work::Task(steps) => task(&mut facts, steps),
        Work::Custom(_) => {}
    }
    // The argument that picks a page is part of the `paging` fact.
    let paged_by = pages.as_ref().and_then(|pages| pages.argument.as_ref());
    for each in tool.inputs() {
        if Some(&each.name) != paged_by {
            input(&mut facts, each, is_needed(tool, each));
        }
    }
    facts
}

/// The API needs an id that the server repeats as much as one that the model gives.
fn is_needed(tool: &Tool, input: &Input) -> bool {
    if input.repeats.is_none() {
        return tool.requires(input);
    }
    let mut bodies = tool.operations().filter_map(|each| each.body.as_ref());
    input.required && bodies.any(|body| body.required)
}

fn keep(keep: &Keep) -> String {
    // The readers' rules are facts of their own, and read-only properties are absent from the schema.
    let Keep {
        read,
        all,
        readers: _,
        read_only: _,
    } = keep;
    let kept = if *all { "all" } else { "withheld" };
    format!("{kept}, from {}", read.route())
}

/// In a task, a fact about a request names its step.
fn step_key(kind: Fact, step: Option<&str>) -> Key {
    match step {
        Some(id) => kind.of(id),
        None => kind.into(),
    }
}

fn operation(facts: &mut Facts, step: Option<&str>, operation: &Operation) {
    let Operation {
        method,
        path,
        writes,
        server,
        security,
        oauth_scope,
        inputs: _,
        body,
        others,
        accept,
        events,
        shapes: _,
        error_when,
        envelope,
        reply_headers: _,
    } = operation;
    facts.set(step_key(Fact::Request, step), format!("{method} {path}"));
    facts.flag(step_key(Fact::Writes, step), *writes);
    facts.some(step_key(Fact::Url, step), server.as_ref());
    if !security.is_empty() {
        facts.set(step_key(Fact::Credentials, step), alternatives(security));
    }
    facts.some(step_key(Fact::OAuthScope, step), oauth_scope.as_ref());
    facts.some(step_key(Fact::Accept, step), accept.as_ref());
    facts.flag(step_key(Fact::Events, step), *events);
    // As the curation has it, which is what a stored lock holds.
    let error_when = error_when
        .as_ref()
        .map(|when| when.replace(OWN_REPLY, "reply"));
    facts.some(step_key(Fact::ErrorWhen, step), error_when.as_ref());
    facts.some(step_key(Fact::Envelope, step), envelope.as_ref());
    if let Some(others) = others {
        let place = operation.place_of_others().word();
        let sending = Map::from_iter([("in".to_owned(), place.into())]);
        schema::record(facts, "(others)", &others.peek(), sending);
    }
    let Some(Body {
        media_type,
        format: _,
        required,
        schema,
    }) = body
    else {
        return;
    };
    let optional = if *required { "" } else { ", optional" };
    facts.set(
        step_key(Fact::Body, step),
        format!("{media_type}{optional}"),
    );
    // A step's body is no argument.
    if let (Some(whole), None) = (schema, step) {
        schema::record(facts, "(body)", &whole.peek(), Map::new());
    }
}

/// Such as `key and token or none`.
fn alternatives(security: &[Vec<Text>]) -> String {
    let mut alternatives = Vec::new();
    for names in security {
        if names.is_empty() {
            alternatives.push("none".to_owned());
        } else {
            alternatives.push(names.join(" and "));
        }
    }
    alternatives.join(" or ")
}

fn input(facts: &mut Facts, input: &Input, is_required: bool) {
    let Input {
        name: listed,
        alias,
        wire,
        place,
        schema,
        required: _,
        default,
        repeats,
        source: from,
        pins,
        style,
        explode,
        reserved,
        slashes,
        folder,
        // The body's media type says so.
        merges: _,
        media_type,
        encodings,
    } = input;
    let name = input.lasting_name();
    if let Some(from) = from {
        let value = match (&**from, &schema.peek().default) {
            (Source::Nothing, Some(default)) => left_to_the_api(default),
            _ => source(from),
        };
        return facts.set(Fact::Pin.of(format!("{} {wire}", place.word())), value);
    }
    for Pin {
        path,
        source: from,
        kind: _,
        is_default,
    } in pins
    {
        let kind = if *is_default {
            Fact::Default
        } else {
            Fact::Pin
        };
        facts.set(kind.of(format!("{name}.{}", path.join("."))), source(from));
    }
    facts.some(Fact::Default.of(name), default.as_ref());

    let mut sending = Map::new();
    sending.insert("in".into(), place.word().into());
    if alias.is_some() {
        sending.insert("listedAs".into(), json!(listed));
    }
    if let Some(wire) = repeats {
        sending.insert("repeats".into(), wire.as_str().into());
    }
    if **wire != *name {
        sending.insert("as".into(), wire.as_str().into());
    }
    if is_required {
        sending.insert("required".into(), true.into());
    }
    if let Some(style) = style {
        sending.insert("style".into(), style.word().into());
    }
    if let Some(explode) = explode {
        sending.insert("explode".into(), json!(explode));
    }
    if *reserved {
        sending.insert("reserved".into(), true.into());
    }
    if *slashes {
        sending.insert("slashes".into(), true.into());
    }
    if *folder {
        sending.insert("folder".into(), true.into());
    }
    if let Some(media_type) = media_type {
        sending.insert("mediaType".into(), json!(media_type));
    }
    for each in encodings {
        facts.set(
            Fact::Encoding.of(format!("{name}.{}", each.name)),
            encoding(each),
        );
    }
    schema::record(facts, name, &schema.peek(), sending);
}

/// Such as `form, not exploded`.
fn encoding(encoding: &Encoding) -> String {
    let Encoding {
        name: _,
        style,
        explode,
        reserved,
        media_type,
    } = encoding;
    let words = [
        media_type.as_deref(),
        style.map(|style| style.word()),
        explode.map(|explodes| if explodes { "exploded" } else { "not exploded" }),
        reserved.then_some("reserved"),
    ];
    let words = Vec::from_iter(words.into_iter().flatten());
    if words.is_empty() {
        return "by its type".to_owned();
    }
    words.join(", ")
}

fn task(facts: &mut Facts, task: &Task) {
    let Task {
        inputs: _,
        steps,
        output,
    } = task;
    let ids: Vec<_> = steps.iter().map(|step| &*step.id).collect();
    facts.set(Fact::Steps, ids.join(", "));
    facts.some(Fact::Output, output.as_ref());
    for each in steps {
        step(facts, each);
    }
}

fn step(facts: &mut Facts, step: &Step) {
    let Step {
        id,
        api,
        operation: request,
        arguments,
        for_each,
        when,
        confirm,
        paging: pages,
        accept,
        read_only,
        poll: wait,
        require,
    } = step;
    facts.some(Fact::Api.of(id), api.as_ref());
    operation(facts, Some(id), request);
    for (name, template) in arguments {
        let input = request.inputs.iter().find(|input| input.name == *name);
        let name = input.map_or(&**name, Input::lasting_name);
        facts.set(Fact::Sends.of(format!("{id}.{name}")), template);
    }
    for input in &request.inputs {
        let subject = &format!("{id}.{}", input.lasting_name());
        facts.some(Fact::Pin.of(subject), input.source.as_deref().map(source));
        if input.default.is_some() || arguments.iter().any(|(name, _)| *name == input.name) {
            let place = format!("{} {}", input.place.word(), input.wire);
            facts.set(Fact::Place.of(subject), place);
        }
        facts.some(Fact::Default.of(subject), input.default.as_ref());
        facts.flag(Fact::Slashes.of(subject), input.slashes);
    }
    if let Some(each) = for_each {
        let text = format!("{}, at most {}", each.list, each.max);
        facts.set(Fact::ForEach.of(id), text);
    }
    facts.some(Fact::When.of(id), when.as_ref());
    facts.some(Fact::Confirm.of(id), confirm.as_ref());
    facts.some(Fact::Paging.of(id), pages.as_deref().map(paging));
    for status in accept {
        facts.flag(Fact::Accepts.of(format!("{id}.{status}")), true);
    }
    facts.flag(Fact::ReadOnly.of(id), *read_only);
    facts.some(Fact::Poll.of(id), wait.as_ref().map(poll));
    if let Some((that, otherwise)) = require {
        facts.set(Fact::Require.of(id), that);
        facts.set(Fact::Otherwise.of(id), otherwise);
    }
}

fn poll(poll: &Poll) -> String {
    let Poll {
        until,
        fail,
        every,
        timeout,
    } = poll;
    let [every, timeout] = [*every, *timeout].map(humantime::format_duration);
    let mut text = format!("every {every} for {timeout} until {until}");
    if let Some(fail) = fail {
        text += &format!(", failing if {fail}");
    }
    text
}

fn paging(paging: &Paging) -> String {
    let Paging {
        kind,
        argument,
        next,
        items,
        max_items,
    } = paging;
    let mut text = format!("by {}", kind.word());
    if let PagingKind::Page { first } | PagingKind::Offset { first } = kind {
        text += &format!(" from {first}");
    }
    text += &format!(", at most {max_items}");
    for (label, part) in [("argument", argument), ("next", next), ("items", items)] {
        if let Some(part) = part {
            text += &format!(", {label} {part}");
        }
    }
    text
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

pub(super) fn source(source: &Source) -> String {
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
