//! Steps, polls and pages as facts.

use openapi2mcp_contract::{ForEach, Input, Paging, PagingKind, Poll, Step, Task};

use super::input::{set_by_the_server, taken};
use super::request::operation;
use super::source;
use crate::output::lock::Facts;
use crate::output::lock::vocabulary::{AT_MOST, FAILING_IF, Fact, UNTIL, Word};

pub(super) fn task(facts: &mut Facts, task: &Task) {
    let Task {
        // They are the tool's arguments.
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
        let is_given = arguments.iter().any(|(name, _)| *name == input.name);
        let place = format!("{} {}", input.place.word(), input.wire);
        if input.default.is_some() || is_given {
            facts.set(Fact::Place.of(subject), &place);
        }
        if is_given || pages.as_ref().is_some_and(|pages| picks_page(pages, input)) {
            taken(facts, subject, input);
        } else if input.source.is_some() || input.default.is_some() {
            set_by_the_server(facts, subject, input);
        }
        if input.source.is_some() {
            facts.set(Fact::WrittenAs.of(subject), place);
        }
        facts.some(Fact::Default.of(subject), input.default.as_ref());
        facts.flag(Fact::Slashes.of(subject), input.slashes);
    }
    if let Some(ForEach { list, max }) = for_each {
        let text = format!("{list}{AT_MOST}{max}");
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
    let mut text = format!("every {every} for {timeout}{UNTIL}{until}");
    if let Some(fail) = fail {
        text += &format!("{FAILING_IF}{fail}");
    }
    text
}

pub(super) fn paging(paging: &Paging) -> String {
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
    text += &format!("{AT_MOST}{max_items}");
    for (label, part) in [("argument", argument), ("next", next), ("items", items)] {
        if let Some(part) = part {
            text += &format!(", {label} {part}");
        }
    }
    text
}

/// Whether the argument of `paging` is this input, or a path into it.
fn picks_page(paging: &Paging, input: &Input) -> bool {
    let rest = paging.argument.as_deref();
    let rest = rest.and_then(|argument| argument.strip_prefix(&*input.name));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
