//! Contracts as facts: [`sections`] records all but the fields of replies.
//!
//! As in `emit`, no contract type is taken apart with `..`, so that no new field escapes the lock.

use openapi2mcp_contract::sensitive::{Class, Kind, judge_name};
use openapi2mcp_contract::{
    Applies, Backing, Body, Contracts, Credential, CredentialKind, FieldRule, Input, Operation,
    Paging, PagingKind, Pin, Poll, Prompt, Resource, Source, Step, Target, Task, Text, Tool,
    Treatment, Work,
};
use serde_json::{Map, json};

use super::{Facts, Sections, schema};
use crate::compiled::Compiled;

pub(super) fn sections(compiled: &Compiled) -> Sections {
    // Shapes show in what becomes of each field. Unexposed routes are nothing that the model has.
    let Contracts {
        name,
        instructions,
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
    } = &compiled.contracts;
    let mut facts = Facts::default();
    facts.set("name", name);
    facts.some("instructions", instructions.as_ref());
    facts.some("url", server.as_ref());
    let personal = match personal {
        Treatment::Allow => "keep",
        other => treatment_word(*other),
    };
    facts.set("personal", personal);
    credentials
        .iter()
        .for_each(|each| credential(&mut facts, each));
    for (name, from) in headers {
        facts.set(format!("header {name}"), source(from));
    }
    rules.iter().for_each(|each| rule(&mut facts, each));

    let mut sections = Sections::from([("server".to_owned(), facts)]);
    sections.extend(
        tools
            .iter()
            .map(|each| (format!("tool {}", each.name), tool(compiled, each))),
    );
    sections.extend(resources.iter().map(resource));
    sections.extend(prompts.iter().map(prompt));
    for (name, shared) in definitions.iter() {
        let facts = sections.entry(format!("schema {name}")).or_default();
        schema::record(facts, "value", shared, Map::new());
    }
    sections
}

fn credential(
    facts: &mut Facts,
    Credential {
        name,
        variable,
        kind,
        applies,
        caller_header,
    }: &Credential,
) {
    let from = caller_header.as_ref().map_or_else(
        || format!("${variable}"),
        |header| format!("the caller's {header}"),
    );
    let how = match kind {
        CredentialKind::Key {
            place,
            name,
            prefix,
        } => format!("{} {name}: {prefix}{from}", place.word()),
        CredentialKind::Basic => format!("basic, from {from}"),
        CredentialKind::OAuth {
            token_url,
            refresh_url,
        } => {
            let urls = [token_url, refresh_url].into_iter().flatten();
            urls.fold(format!("OAuth, from {from}"), |text, url| {
                format!("{text}, through {url}")
            })
        }
        CredentialKind::Parameter => format!("a parameter, from {from}"),
    };
    let when = match applies {
        Applies::WhereNamed => "",
        Applies::Always => ", on every request",
        Applies::WheneverSet => ", on every request if set",
    };
    facts.set(format!("credential {name}"), how + when);
}

fn tool(compiled: &Compiled, tool: &Tool) -> Facts {
    let Tool {
        name,
        title,
        description,
        tags,
        read_only: _,
        destructive: _,
        idempotent,
        listed,
        scopes,
        confirm,
        follow_redirects,
        paging: pages,
        select,
        rules,
        max_bytes,
        work,
    } = tool;
    let mut facts = Facts::default();
    facts.set("description", description);
    facts.some("title", title.as_ref());
    facts.some("tags", list(tags));
    facts.set("effect", tool.effect().word());
    facts.flag("idempotent", *idempotent);
    facts.flag("listed", *listed);
    scopes
        .iter()
        .for_each(|scope| facts.flag(format!("scope {scope}"), true));
    facts.some("confirm", confirm.as_ref());
    facts.flag("follow-redirects", *follow_redirects);
    facts.some("paging", pages.as_deref().map(paging));
    facts.some("select", list(select));
    rules.iter().for_each(|each| rule(&mut facts, each));
    facts.some("max-bytes", max_bytes.map(|bytes| bytes.to_string()));
    if let Some(details) = compiled.details.get(&**name) {
        details
            .returns
            .iter()
            .for_each(|object| facts.flag(format!("returns {object}"), true));
        facts.flag("allow-credentials", details.allow_credentials.is_some());
    }
    match work {
        Work::Request(request) => operation(&mut facts, "", request),
        Work::Task(steps) => task(&mut facts, steps),
        Work::Custom(_) => {}
    }
    // The argument that picks a page is part of the `paging` fact.
    let paged_by = pages.as_ref().and_then(|pages| pages.argument.as_ref());
    for each in tool
        .inputs()
        .iter()
        .filter(|each| Some(&each.name) != paged_by)
    {
        input(&mut facts, each, tool.requires(each));
    }
    facts
}

/// `step` is empty, or a space and the step's id.
fn operation(facts: &mut Facts, step: &str, operation: &Operation) {
    let Operation {
        method,
        path,
        server,
        security,
        oauth_scope,
        inputs: _,
        body,
        accept,
        shapes: _,
        error_when,
    } = operation;
    facts.set(format!("request{step}"), format!("{method} {path}"));
    facts.some(format!("url{step}"), server.as_ref());
    let alternatives = security.iter().map(|names| {
        if names.is_empty() {
            "none".to_owned()
        } else {
            names.join(" and ")
        }
    });
    let alternatives = alternatives.reduce(|all, next| format!("{all} or {next}"));
    facts.some(format!("credentials{step}"), alternatives);
    facts.some(format!("oauth-scope{step}"), oauth_scope.as_ref());
    facts.some(format!("accept{step}"), accept.as_ref());
    facts.some(format!("error-when{step}"), error_when.as_ref());
    if let Some(Body {
        media_type,
        format: _,
        required,
        schema,
    }) = body
    {
        facts.set(
            format!("body{step}"),
            format!("{media_type}{}", if *required { "" } else { ", optional" }),
        );
        if let Some(whole) = schema.as_ref().filter(|_| step.is_empty()) {
            schema::record(facts, "(body)", &whole.peek(), Map::new());
        }
    }
}

fn input(facts: &mut Facts, input: &Input, is_required: bool) {
    let Input {
        name,
        wire,
        place,
        schema,
        required: _,
        default,
        source: from,
        pins,
        style,
        explode,
        reserved,
        slashes,
        media_type,
    } = input;
    if let Some(from) = from {
        return facts.set(format!("pin {} {wire}", place.word()), source(from));
    }
    for Pin {
        path,
        source: from,
        kind: _,
        is_default,
    } in pins
    {
        let kind = if *is_default { "default" } else { "pin" };
        facts.set(format!("{kind} {name}.{}", path.join(".")), source(from));
    }
    facts.some(
        format!("default {name}"),
        default.as_ref().map(|value| value.to_string()),
    );
    let sending = [
        ("in", Some(json!(place.word()))),
        ("as", (**wire != **name).then(|| json!(wire.as_str()))),
        ("required", is_required.then_some(json!(true))),
        ("style", style.map(|style| json!(style.word()))),
        ("explode", explode.map(|explode| json!(explode))),
        ("reserved", reserved.then_some(json!(true))),
        ("slashes", slashes.then_some(json!(true))),
        ("mediaType", media_type.as_ref().map(|name| json!(name))),
    ];
    let sending = sending
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value?)));
    schema::record(facts, name, &schema.peek(), sending.collect());
}

fn task(
    facts: &mut Facts,
    Task {
        inputs: _,
        steps,
        output,
    }: &Task,
) {
    facts.set(
        "steps",
        steps
            .iter()
            .map(|step| &*step.id)
            .collect::<Vec<_>>()
            .join(", "),
    );
    facts.some("output", output.as_ref().map(|output| output.to_string()));
    for Step {
        id,
        operation: request,
        arguments,
        poll,
        require,
    } in steps
    {
        operation(facts, &format!(" {id}"), request);
        for (name, template) in arguments {
            facts.set(format!("sends {id}.{name}"), template.to_string());
        }
        for input in &request.inputs {
            facts.some(
                format!("pin {id}.{}", input.name),
                input.source.as_deref().map(source),
            );
            let default = input.default.as_ref().map(|value| value.to_string());
            let is_sent =
                default.is_some() || arguments.iter().any(|(name, _)| *name == input.name);
            let place = format!("{} {}", input.place.word(), input.wire);
            facts.some(
                format!("place {id}.{}", input.name),
                is_sent.then_some(place),
            );
            facts.some(format!("default {id}.{}", input.name), default);
            facts.flag(format!("slashes {id}.{}", input.name), input.slashes);
        }
        if let Some(Poll {
            until,
            fail,
            every,
            timeout,
        }) = poll
        {
            let fail = fail
                .as_ref()
                .map(|fail| format!(", failing if {fail}"))
                .unwrap_or_default();
            let [every, timeout] = [*every, *timeout].map(humantime::format_duration);
            facts.set(
                format!("poll {id}"),
                format!("every {every} for {timeout} until {until}{fail}"),
            );
        }
        if let Some((that, otherwise)) = require {
            facts.set(format!("require {id}"), that);
            facts.set(format!("otherwise {id}"), otherwise);
        }
    }
}

fn paging(
    Paging {
        kind,
        argument,
        next,
        items,
        max_items,
    }: &Paging,
) -> String {
    let parts = [("argument", argument), ("next", next), ("items", items)];
    let parts = parts
        .into_iter()
        .filter_map(|(label, text)| Some(format!(", {label} {}", text.as_ref()?)));
    let start = match kind {
        PagingKind::Page { first } | PagingKind::Offset { first } => format!(" from {first}"),
        PagingKind::Cursor | PagingKind::Link => String::new(),
    };
    let (by, parts) = (kind.word(), parts.collect::<String>());
    format!("by {by}{start}, at most {max_items}{parts}")
}

fn resource(
    Resource {
        uri,
        name,
        description,
        backing,
    }: &Resource,
) -> (String, Facts) {
    let mut facts = Facts::default();
    facts.set("title", name);
    facts.some("description", description.as_ref());
    match backing {
        Backing::Tool(tool) => facts.set("calls", tool),
        Backing::File { media_type, text } => {
            facts.set(
                "text",
                format!(
                    "{media_type}, checksum {}",
                    crate::output::mark::checksum([text.as_bytes()])
                ),
            );
        }
    }
    (format!("resource {uri}"), facts)
}

fn prompt(
    Prompt {
        name,
        description,
        inputs,
        text,
    }: &Prompt,
) -> (String, Facts) {
    let mut facts = Facts::default();
    facts.some("description", description.as_ref());
    facts.set("text", text);
    inputs
        .iter()
        .for_each(|each| input(&mut facts, each, each.required));
    (format!("prompt {name}"), facts)
}

fn rule(facts: &mut Facts, FieldRule { treatment, target }: &FieldRule) {
    let (Target::Name(name) | Target::Path(name) | Target::Member { name, .. }) = target;
    let is_secret = judge_name(name.rsplit('.').next().unwrap_or(name), "", Kind::Text)
        .is_some_and(|found| found.class != Class::Personal);
    // The filter would withhold such a field, so masking it shows more.
    let word = match treatment {
        Treatment::Mask if is_secret => "mask-secret",
        other => treatment_word(*other),
    };
    let target = match target {
        Target::Name(name) => format!("any {name}"),
        Target::Path(path) => format!("path {path}"),
        Target::Member { shape, name } => format!("{shape}.{name}"),
    };
    facts.flag(format!("{word} {target}"), true);
}

fn treatment_word(treatment: Treatment) -> &'static str {
    match treatment {
        Treatment::Allow => "allow",
        Treatment::Mask => "mask",
        Treatment::Withhold => "withhold",
    }
}

fn source(source: &Source) -> String {
    match source {
        Source::Value(value) => value.to_string(),
        Source::Variable(name) => format!("${name}"),
        Source::Claim(name) => format!("the caller's claim {name}"),
        Source::Credential(name) => format!("the credential {name}"),
        Source::Nothing => "never sent".to_owned(),
    }
}

/// A sorted JSON array, or nothing for no items.
fn list(items: &[Text]) -> Option<String> {
    let mut sorted: Vec<_> = items.iter().collect();
    sorted.sort();
    (!items.is_empty()).then(|| json!(sorted).to_string())
}
