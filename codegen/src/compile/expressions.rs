//! Checks the curation's expressions at generation: their syntax and their names.

use openapi2mcp_contract::Input;
use openapi2mcp_contract::expression::{
    is_path, paths_in, sole_expression, unknown_functions, whole_paths_in,
};
use serde_json::Value;

use super::fields::field_names;
use super::paths::{Exposure, ReplyPath, first_key};
use super::suggest::suggest;
use crate::compiled::ReplyObjects;
use crate::curation::Curation;
use crate::diagnostic::{Diagnostics, Origin};

/// What an expression can name at one place in a tool.
#[derive(Default)]
pub(super) struct Scope<'a> {
    /// The members of `input`.
    pub inputs: Option<&'a [Input]>,
    /// Each reply or other value, with the objects that it may be.
    pub values: Vec<(&'a str, Vec<String>)>,
    /// The task's steps. One that is not among the values has not run yet.
    pub steps: Vec<&'a str>,
    /// What the expressions so far have read from the values.
    pub reads: Vec<ReplyPath>,
}

impl Scope<'_> {
    /// Where only `reply` has a meaning.
    pub fn of_reply(objects: Vec<String>) -> Self {
        Self {
            values: vec![("reply", objects)],
            ..Self::default()
        }
    }

    /// Checks an expression, and gives it without braces.
    pub fn expression(
        &mut self,
        expression: &str,
        origin: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> String {
        let expression = bare(expression);
        if expression.contains("{{") {
            diagnostics.error(
                origin,
                "this is one expression, not a template",
                "write it without `{{ }}`",
            );
        } else {
            self.template(&braced(expression), Exposure::Internal, origin, diagnostics);
        }
        expression.to_owned()
    }

    /// Checks every string in a value as a template.
    pub fn templates(
        &mut self,
        value: &Value,
        exposure: Exposure,
        origin: &Origin,
        diagnostics: &mut Diagnostics,
    ) {
        match value {
            Value::String(text) => match self.unbraced(text) {
                Some(path) => diagnostics.error(
                    origin,
                    format!("without braces this is the text `{text}`"),
                    format!(
                        "write \"{{{{ {path} }}}}\" for the value, \
                         or \"{{{{ '{text}' }}}}\" for the text"
                    ),
                ),
                None => self.template(text, exposure, origin, diagnostics),
            },
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.templates(item, exposure, &origin.child(index), diagnostics);
                }
            }
            Value::Object(members) => {
                for (key, member) in members {
                    self.templates(member, exposure, &origin.child(key), diagnostics);
                }
            }
            _ => {}
        }
    }

    pub fn template(
        &mut self,
        template: &str,
        exposure: Exposure,
        origin: &Origin,
        diagnostics: &mut Diagnostics,
    ) {
        let paths = match whole_paths_in(template) {
            Ok(paths) => paths,
            Err(cause) => {
                let message = format!("this does not compile: {cause}");
                return diagnostics.error(origin, message, "write it in minijinja's syntax");
            }
        };
        for (usage, name) in unknown_functions(template) {
            diagnostics.error(
                origin,
                format!("there is no {usage} `{name}`"),
                "use one that is built into minijinja",
            );
        }
        for path in &paths {
            self.read(path, exposure, origin, diagnostics);
        }
    }

    fn read(
        &mut self,
        path: &str,
        exposure: Exposure,
        origin: &Origin,
        diagnostics: &mut Diagnostics,
    ) {
        let (root, rest) = path.split_once('.').unwrap_or((path, ""));
        if let Some((_, roots)) = self.values.iter().find(|(name, _)| *name == root) {
            self.reads.push(ReplyPath {
                roots: roots.clone(),
                path: rest.into(),
                exposure,
                origin: origin.clone(),
            });
        } else if root == "input"
            && let Some(inputs) = self.inputs
        {
            let member = first_key(rest);
            if !member.is_empty() && !self.has_input(member) {
                let help = suggest(member, inputs.iter().map(|input| &*input.name));
                diagnostics.error(origin, format!("there is no input `{member}`"), help);
            }
        } else if self.steps.contains(&root) {
            diagnostics.error(
                origin,
                format!("the step `{root}` has not run yet"),
                "an expression sees only `input` and earlier steps, and `confirm` comes before them",
            );
        } else {
            let mut known: Vec<&str> = self.values.iter().map(|(name, _)| *name).collect();
            if self.inputs.is_some() {
                known.push("input");
            }
            diagnostics.error(
                origin,
                format!("nothing here is named `{root}`"),
                suggest(root, known),
            );
        }
    }

    fn has_input(&self, name: &str) -> bool {
        self.inputs
            .unwrap_or_default()
            .iter()
            .any(|input| input.is_named(name))
    }

    /// The path that a text names if it was meant as an expression, as `input.id` or `${order.id}` is.
    fn unbraced<'t>(&self, text: &'t str) -> Option<&'t str> {
        let after_dollar = text
            .strip_prefix("${")
            .and_then(|rest| rest.strip_suffix('}'));
        let path = after_dollar.unwrap_or(text).trim();
        if !is_path(path) {
            return None;
        }
        let (root, rest) = path.split_once('.')?;
        let member = first_key(rest);
        let is_input = root == "input" && self.has_input(member);
        // `order.created` may well be the name of an event.
        let is_step = self.steps.contains(&root) && (after_dollar.is_some() || member == "id");
        if is_input || is_step {
            Some(path)
        } else {
            None
        }
    }
}

/// A condition may be written with or without its braces.
pub(super) fn bare(expression: &str) -> &str {
    sole_expression(expression).unwrap_or(expression)
}

fn braced(expression: &str) -> String {
    format!("{{{{ {expression} }}}}")
}

/// Each tool has other replies, so a field need only be in one of them. One that is in none would
/// let every failure through as a success.
pub(super) fn check_common_error_when(
    curation: &Curation,
    replies: &ReplyObjects,
    diagnostics: &mut Diagnostics,
) {
    let Some(expression) = &curation.error_when else {
        return;
    };
    let origin = curation.origin.child("error_when");
    let expression = Scope::of_reply(Vec::new()).expression(expression, &origin, diagnostics);
    if curation.envelope.is_some() || field_names(replies).next().is_none() {
        return;
    }
    for path in paths_in(&braced(&expression)).unwrap_or_default() {
        if let Some(field) = path.split('.').nth(1)
            && field_names(replies).all(|own| own != field)
        {
            diagnostics.warning(
                &origin,
                format!("no reply declares a field `{field}`"),
                suggest(field, field_names(replies)),
            );
        }
    }
}
