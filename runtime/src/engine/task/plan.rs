//! The calls of one step, all worked out and checked before the first is sent.

use std::sync::Arc;

use openapi2mcp_contract::expression::{List, Operand, Outline, braced, selections};
use openapi2mcp_contract::{ForEach, Step};

use super::failed;
use super::steps::Run;
use super::views::{Seen, Views};
use crate::error::Error;
use crate::value::Arguments;

/// The longest list that `when` chooses from.
const MAX_LENGTH: usize = 100_000;

pub(super) struct Plan {
    pub calls: Vec<Call>,
    /// How many items there are, with those that are skipped.
    pub length: usize,
}

/// A step, or a step for one item.
pub(super) struct Call {
    /// The item's place in its list, from 0.
    pub position: usize,
    pub views: Views,
    pub arguments: Arguments,
    /// As [`Run::subject`] gives it, for a loop or a poll.
    pub subject: String,
}

impl Call {
    pub fn item_name(&self) -> String {
        format!("item {}{}", self.position + 1, self.subject)
    }

    /// What an error or a notice calls it.
    pub fn name(&self, step: &Step) -> String {
        match step.for_each {
            Some(_) => format!("Step `{}` for {}", step.id, self.item_name()),
            None => format!("Step `{}`{}", step.id, self.subject),
        }
    }
}

impl Run<'_, '_> {
    /// Refuses, before any request, a loop over `input` that is past its limit.
    pub fn check_limit(&self, step: &Step) -> Result<(), Error> {
        let Some(each) = &step.for_each else {
            return Ok(());
        };
        if self.needs_reply(step, &braced(&each.list)) {
            return Ok(());
        }
        let mut when = step.when.as_deref();
        if when.is_some_and(|when| self.needs_reply(step, &braced(when))) {
            if when.is_some_and(names_item) {
                return Ok(());
            }
            // All items run or none, and which is not known yet.
            when = None;
        }
        if !self.is_skipped(step, when)? {
            self.chosen(step, each, when)?;
        }
        Ok(())
    }

    /// `None` if the step is skipped. `when` is the step's own, unless that cannot be known.
    pub fn plan(&self, step: &Step, when: Option<&str>) -> Result<Option<Plan>, Error> {
        if self.is_skipped(step, when)? {
            return Ok(None);
        }
        let Some(each) = &step.for_each else {
            let calls = vec![self.call(step, 0, self.views.clone())?];
            return Ok(Some(Plan { calls, length: 1 }));
        };
        let (chosen, length) = self.chosen(step, each, when)?;
        let mut calls = Vec::new();
        for (position, views) in chosen {
            let call = self.call(step, position, views);
            calls.push(call.map_err(|error| about_item(position, error))?);
        }
        Ok(Some(Plan { calls, length }))
    }

    /// A `when` that does not name `item` is for the whole loop, whose list may not even exist.
    fn is_skipped(&self, step: &Step, when: Option<&str>) -> Result<bool, Error> {
        if step.for_each.is_some() && when.is_some_and(names_item) {
            return Ok(false);
        }
        Ok(!runs(step, when, &self.views)?)
    }

    fn call(&self, step: &Step, position: usize, views: Views) -> Result<Call, Error> {
        let arguments = self.arguments(step, &views)?;
        let mut subject = String::new();
        if step.for_each.is_some() || step.poll.is_some() {
            subject = self.subject(step, &views, &arguments);
        }
        Ok(Call {
            position,
            views,
            arguments,
            subject,
        })
    }

    /// Refuses a question that sees other items than the task does, in its own lists or in a loop's.
    pub fn check_question(&self, template: &str) -> Result<(), Error> {
        let mut lists = selections(template);
        let asked = &Outline::of(template).names;
        for step in &self.task.steps {
            let Some(each) = &step.for_each else { continue };
            let mut shared = Outline::of(&braced(&each.list)).names.intersection(asked);
            if shared.any(|name| self.task.steps.iter().any(|step| step.id == **name)) {
                lists.push(each.list.to_string());
            }
        }
        for list in lists {
            let Some(whole) = self.views.whole.operand(&list).ok().and_then(as_list) else {
                continue;
            };
            if self.shown_list(&list).map_or(0, |shown| shown.length()) != whole.length() {
                return Err(Error::new(format!(
                    "The question to confirm would not show the items of `{list}`, which depend on \
                     a withheld value, so nothing was changed. The curation must choose them by \
                     another field, or `allow` that one."
                )));
            }
        }
        Ok(())
    }

    fn shown_list(&self, list: &str) -> Option<Arc<dyn List>> {
        let shown = self
            .apis
            .screened(&self.views.shown, |shown| shown.operand(list));
        shown.ok().and_then(as_list)
    }

    /// The items that run, each with its position, and the length of their list.
    fn chosen(
        &self,
        step: &Step,
        each: &ForEach,
        when: Option<&str>,
    ) -> Result<(Vec<(usize, Views)>, usize), Error> {
        self.check_sources(step, &braced(&each.list), &self.views)?;
        let whole = self.views.whole.operand(&each.list);
        let Some(whole) = as_list(whole.map_err(|cause| failed(&cause, &each.list))?) else {
            return Err(Error::new(format!("`{}` is no list.", each.list)));
        };
        let length = whole.length();
        if length > MAX_LENGTH {
            return Err(too_many(each));
        }
        // Where the filter changes which items there are, none of them is known to be harmless.
        let shown = self.shown_list(&each.list);
        let shown = shown.filter(|shown| shown.length() == length);
        let mut chosen = Vec::new();
        for position in 0..length {
            let shown = shown.as_ref().and_then(|shown| shown.item(position));
            let item = Seen {
                whole: whole.item(position).unwrap_or_default(),
                shown: shown.unwrap_or_default(),
            };
            let mut views = self.views.clone();
            views.set(ForEach::ITEM, item);
            if runs(step, when, &views).map_err(|error| about_item(position, error))? {
                chosen.push((position, views));
            }
            if chosen.len() > each.max {
                return Err(too_many(each));
            }
        }
        Ok((chosen, length))
    }
}

fn names_item(when: &str) -> bool {
    Outline::of(&braced(when)).names.contains(ForEach::ITEM)
}

/// Before a write or a question, a comparison that has no answer is an error.
fn runs(step: &Step, when: Option<&str>, views: &Views) -> Result<bool, Error> {
    match when {
        None => Ok(true),
        Some(when) if step.is_read() && step.confirm.is_none() => views.holds(when),
        Some(when) => views.requires(when),
    }
}

/// An input that was not given and a step that was skipped have no items.
fn as_list(value: Option<Operand>) -> Option<Arc<dyn List>> {
    match value.unwrap_or_default().body() {
        Operand::List(list) => Some(Arc::clone(list)),
        Operand::Null => Some(Arc::new(Vec::<Operand>::new())),
        _ => None,
    }
}

fn too_many(each: &ForEach) -> Error {
    Error::new(format!(
        "It has more than {} items (`max`), so none of them was run.",
        each.max
    ))
}

pub(super) fn about_item(position: usize, error: Error) -> Error {
    let number = position + 1;
    error.reworded(|cause| format!("No item was run, because of item {number}: {cause}"))
}
