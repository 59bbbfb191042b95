//! A step's arguments, worked out from `input`, `item` and earlier replies.

use openapi2mcp_contract::expression::{Operand, Outline, Scope, braced, sole_expression};
use openapi2mcp_contract::naming::clip;
use openapi2mcp_contract::{ForEach, Place, Step};
use serde_json::Value;

use super::apis::Apis;
use super::failed;
use super::steps::Run;
use super::views::Views;
use crate::engine::arguments;
use crate::error::Error;
use crate::filter::Filter;
use crate::value::{Arguments, plain};

impl Run<'_, '_> {
    pub fn arguments(&self, step: &Step, views: &Views) -> Result<Arguments, Error> {
        let requester = self.requester(step);
        let mut views = views.clone();
        // What differs between the views counts as a secret, and the time must not.
        Scope::stop_clocks([&mut views.whole, &mut views.shown]);
        let mut arguments = Arguments::new();
        for (name, template) in &step.arguments {
            for text in texts(template) {
                self.check_sources(step, text, &views)?;
                self.apis.check_passes(step, name, text, &views)?;
                note_secrets(self.apis, &requester.filter, text, &views);
            }
            let filled = views.whole.fill(template);
            let value = filled.map_err(|cause| failed(&cause, name))?;
            arguments.extend(value.map(|value| (name.to_string(), value)));
        }
        let operation = &step.operation;
        arguments::check(
            &operation.inputs,
            |input| operation.requires(input),
            &mut arguments,
            requester.upstream.definitions(),
        )?;
        Ok(arguments)
    }

    /// Whether a template of this step needs a reply, by itself or through its `item`.
    pub fn needs_reply(&self, step: &Step, template: &str) -> bool {
        let names = &Outline::of(template).names;
        names.iter().any(|name| self.is_from_reply(step, name))
    }

    fn is_from_reply(&self, step: &Step, name: &str) -> bool {
        let steps = &self.task.steps;
        match &step.for_each {
            Some(each) if name == ForEach::ITEM => {
                let names = &Outline::of(&braced(&each.list)).names;
                steps.iter().any(|step| names.contains(&*step.id))
            }
            _ => steps.iter().any(|step| step.id == name),
        }
    }

    /// Refuses to go on without a value that a reply was to give, since a request without its
    /// amount or its filter means something else.
    pub fn check_sources(&self, step: &Step, template: &str, views: &Views) -> Result<(), Error> {
        let outline = Outline::of(template);
        if outline.has_fallback || !self.needs_reply(step, template) {
            return Ok(());
        }
        let paths = outline.paths.iter().map(String::as_str);
        let earlier = paths.filter(|path| self.is_from_reply(step, first_name(path)));
        for expression in earlier.chain(sole_expression(template)) {
            if let Ok(None) = views.whole.operand(expression) {
                let message = format!("The earlier reply has no `{expression}`.");
                return Err(Error::new(message));
            }
        }
        Ok(())
    }

    /// What a call is about, such as ` (id: "A7")`: the item of a loop, or the job of a poll, whose
    /// status need not repeat its id. Under `select`, only the values in its path.
    pub fn subject(&self, step: &Step, views: &Views, sent: &Arguments) -> String {
        let requester = self.requester(step);
        let mut named = Vec::new();
        for (name, template) in &step.arguments {
            let mut inputs = step.operation.inputs.iter();
            let is_in_path = inputs.any(|input| input.name == *name && input.place == Place::Path);
            if !is_in_path && !requester.tool.select.is_empty() {
                continue;
            }
            let mut outlines = texts(template).into_iter().map(Outline::of);
            let varies = outlines.any(|outline| outline.names.contains(ForEach::ITEM));
            if step.for_each.is_some() && !varies {
                continue;
            }
            let shown = self
                .apis
                .screened(&views.shown, |shown| shown.fill_operand(template));
            let Ok(Some(shown)) = shown else {
                continue;
            };
            // Filtered replies may give another value, and a wrong name is worse than none.
            if let (Some(text), Some(sent)) = (shown.as_plain(), sent.get(&**name))
                && text == plain(sent)
            {
                named.push(format!(" ({name}: {})", shown.to_json_text()));
            }
        }
        let longest = if step.poll.is_some() { 200 } else { 100 };
        clip(&requester.filter.message(named.concat()), longest).to_owned()
    }
}

fn first_name(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}

/// Tells the filter what a template makes of withheld values, and which of them it quotes.
fn note_secrets(apis: &Apis<'_, '_>, filter: &Filter<'_>, template: &str, views: &Views) {
    let outline = Outline::of(template);
    if outline.names.iter().all(|name| name == "input") {
        return;
    }
    let sent = filled(&views.whole, template);
    let shown = apis.screened(&views.shown, |shown| filled(shown, template));
    if sent == shown {
        return;
    }
    filter.derived(&sent, &shown);
    let open = views.shown.recoded(template);
    let mut hidden = views.whole.recoded(template);
    hidden.retain(|text| !open.contains(text));
    let prose = apis.screened(&views.prose(), |prose| filled(prose, template));
    let input = filled(&views.shown, "{{ input }}");
    let harmless = format!(
        "{template} {input} {} {}",
        texts(&prose).join(" "),
        open.join(" ")
    );
    for text in &hidden {
        filter.derived(&text.as_str().into(), &Value::Null);
        filter.sent_in_parts(text, &harmless);
    }
    for text in texts(&sent) {
        filter.sent_in_parts(text, &harmless);
    }
    let Value::String(text) = &sent else { return };
    // The API may undo an encoding, and quote what was inside.
    let encodes = outline.names.contains("b64encode") || outline.names.contains("urlencode");
    let paths = outline.paths.iter().map(String::as_str);
    for expression in paths.chain(outline.parts.iter().copied()) {
        let Ok(Some(whole)) = views.whole.operand(expression) else {
            continue;
        };
        if (encodes && whole.as_plain().is_some()) || quotes(text, &whole) {
            let shown = views.shown.value(expression).ok().flatten();
            filter.derived(&whole.to_json(), &shown.unwrap_or_default());
        }
    }
}

fn filled(scope: &Scope, template: &str) -> Value {
    let filled = scope.fill(&template.into());
    filled.ok().flatten().unwrap_or_default()
}

fn quotes(text: &str, value: &Operand) -> bool {
    match value.as_plain() {
        Some(plain) => text.contains(plain),
        None => text.contains(['{', '[']) && text.contains(&value.to_json_text()),
    }
}

/// Every string in a JSON value.
pub(super) fn texts(template: &Value) -> Vec<&str> {
    match template {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(members) => members.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
