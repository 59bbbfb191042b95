//! Whether and how often a step runs: `for_each`, `when`, `confirm`, `accept` and `read_only`.

use std::ops::RangeInclusive;

use openapi2mcp_contract::expression::{braced, comparisons, list_chosen_from};
use openapi2mcp_contract::{ForEach, Step};

use crate::compile::expressions::{Item, Scope};
use crate::compile::paths::Exposure;
use crate::curation::{StepRule, ToolRule};
use crate::diagnostic::{Diagnostics, Origin};

const DEFAULT_MAX: usize = 100;
/// A failure names every item that is done, and must still fit a result.
const MAX: RangeInclusive<usize> = 1..=1000;

/// Leaves the step's `item` in `scope`.
pub(super) fn apply(
    step: &mut Step,
    given: &StepRule,
    scope: &mut Scope<'_>,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    step.read_only = given.read_only == Some(true);
    step.operation.writes |= given.read_only == Some(false) && step.operation.is_read();
    step.accept.clone_from(&given.accept);
    // The question is asked once, so it has no `item`.
    if let Some(question) = &given.confirm {
        let origin = origin.child("confirm");
        scope.template(question, Exposure::Shown, &origin, diagnostics);
        step.confirm = Some(question.clone().into());
    }
    if let Some(list) = &given.for_each {
        step.for_each = Some(ForEach {
            list: for_each(list, scope, &origin.child("for_each"), diagnostics).into(),
            max: given.max.unwrap_or(DEFAULT_MAX),
        });
    }
    if let Some(when) = &given.when {
        let when = scope.expression(when, &origin.child("when"), diagnostics);
        step.when = Some(when.into());
    }
}

fn for_each(
    list: &str,
    scope: &mut Scope<'_>,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> String {
    let list = scope.expression(list, origin, diagnostics);
    let template = braced(&list);
    let source = list_chosen_from(&template);
    let mut members: Vec<String> = Vec::new();
    for (path, _) in comparisons(&template) {
        let is_of_item = source.as_ref().is_some_and(|list| path.starts_with(list));
        if is_of_item && !members.contains(&path) && scope.names_reply(&path) {
            scope.read(&path, Exposure::Internal, origin, diagnostics);
            members.push(path);
        }
    }
    if scope.steps.contains(&ForEach::ITEM) {
        diagnostics.error(
            origin,
            "`item` is the name of a step, so it cannot name this loop's item",
            "give that step another `id`",
        );
    }
    scope.item = Some(Item {
        is_from_replies: scope.is_from_replies(&template),
        source,
    });
    list
}

/// The rules between a step's keys, and between it and the `earlier` steps.
pub(super) fn check(
    step: &Step,
    given: &StepRule,
    earlier: &[Step],
    rule: &ToolRule,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    let writes = !step.is_read() && rule.read_only != Some(true);
    check_max(given, &origin.child("max"), diagnostics);
    check_accept(step, writes, &origin.child("accept"), diagnostics);
    check_repeats(step, writes, origin, diagnostics);
    if step.confirm.is_some() {
        check_question(earlier, rule, &origin.child("confirm"), diagnostics);
    }
    if given.read_only == Some(false) && rule.read_only == Some(true) {
        diagnostics.error(
            &origin.child("read_only"),
            "a read-only tool has no step that writes",
            "keep one of the two",
        );
    }
}

fn check_max(given: &StepRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    let Some(max) = given.max else { return };
    if given.for_each.is_none() {
        diagnostics.error(
            origin,
            "`max` belongs to a step with `for_each`",
            "remove it; the limit on pages is `paginate.max_items`",
        );
    } else if !MAX.contains(&max) {
        let help = "give a number from 1 to 1000";
        diagnostics.error(origin, "`max` is out of range", help);
    }
}

/// A task must not go on as if it knew what became of a write.
fn check_accept(step: &Step, writes: bool, origin: &Origin, diagnostics: &mut Diagnostics) {
    for (index, status) in step.accept.iter().enumerate() {
        let origin = origin.child(index);
        if !(200..600).contains(status) {
            let message = format!("{status} is no status of a reply");
            diagnostics.error(&origin, message, "give one such as 404");
        } else if writes && *status >= 500 {
            let message = format!("after {status} this write may or may not have taken effect");
            diagnostics.error(
                &origin,
                message,
                "remove it, so that the task stops and says so",
            );
        }
    }
}

/// No write is repeated.
fn check_repeats(step: &Step, writes: bool, origin: &Origin, diagnostics: &mut Diagnostics) {
    if step.poll.is_some() && writes {
        diagnostics.error(
            &origin.child("poll"),
            "a poll would repeat this write",
            "start the job in one step, and poll a read in the next; \
             if this step changes nothing, add `read_only: true` to it",
        );
    }
    if step.paging.is_some() && writes {
        diagnostics.error(
            &origin.child("paginate"),
            "turning pages would repeat this write",
            "if this step changes nothing, add `read_only: true` to it",
        );
    }
}

/// A client answers by repeating the call, with one answer.
fn check_question(
    earlier: &[Step],
    rule: &ToolRule,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    if rule.confirm.is_some() || earlier.iter().any(|step| step.confirm.is_some()) {
        diagnostics.error(
            origin,
            "this task has a question already",
            "ask once, for all that the task will do",
        );
    } else if let Some(write) = earlier.iter().find(|step| !step.is_read())
        && rule.read_only != Some(true)
    {
        diagnostics.error(
            origin,
            format!("this question comes after the write `{}`", write.id),
            "ask on that step; if it changes nothing, add `read_only: true` to it",
        );
    }
}
