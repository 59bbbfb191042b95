//! Checks the curation's expressions at generation: their syntax and their names.

use openapi2mcp_contract::expression::{
    braced, comparisons, is_path, known_functions, mixes_comparisons, paths_in, paths_mentioned,
    pattern_faults, reading_own_members, sole_expression, span_faults, unknown_functions,
    whole_paths_in,
};
use openapi2mcp_contract::naming::{HEADERS, STATUS, nearest};
use openapi2mcp_contract::{Contracts, ForEach, Input, Operation, Schema, Work};
use serde_json::Value;

use super::choices;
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
    /// The paged steps, each with the path of its list in a reply.
    pub lists: Vec<(&'a str, String)>,
    /// Inside a loop.
    pub item: Option<Item>,
    /// What the expressions so far have read from the values.
    pub reads: Vec<ReplyPath>,
}

/// What is known of a loop's items.
pub(super) struct Item {
    /// The path of the list that they are chosen from.
    pub source: Option<String>,
    pub is_from_replies: bool,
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
            let help = match nearest(name, known_functions(usage)) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "use one of minijinja's own, or of those in the manual on tasks".to_owned(),
            };
            diagnostics.error(origin, format!("there is no {usage} `{name}`"), help);
        }
        if mixes_comparisons(template) {
            let help = "say which comes first, as in `(a > b) == c`";
            diagnostics.error(origin, "this chains comparisons of two kinds", help);
        }
        for fault in pattern_faults(template) {
            let message = format!("a regular expression does not compile: {fault}");
            diagnostics.error(origin, message, "write it in the syntax of Rust's `regex`");
        }
        for span in span_faults(template) {
            let help = "write one such as `90m`, `7d` or `-1d 12h`";
            diagnostics.error(origin, format!("`{span}` is no span of time"), help);
        }
        for path in &paths {
            self.read(path, exposure, origin, diagnostics);
        }
        let mut seen = Vec::new();
        for comparison in comparisons(template) {
            // A name that the template binds itself is not among its paths.
            let root = first_key(&comparison.0);
            if paths.iter().any(|path| first_key(path) == root) && !seen.contains(&comparison) {
                self.compare(&comparison.0, &comparison.1, origin, diagnostics);
                seen.push(comparison);
            }
        }
    }

    /// Such a value may be a secret, since neither the model nor the curation holds it.
    pub fn is_from_replies(&self, template: &str) -> bool {
        let is_item_given = self.item.as_ref().is_some_and(|item| !item.is_from_replies);
        let is_given = paths_mentioned(template).iter().any(|path| {
            first_key(path) == "input" || (first_key(path) == ForEach::ITEM && is_item_given)
        });
        !is_given && paths_in(template).is_ok_and(|paths| !paths.is_empty())
    }

    pub fn names_reply(&self, path: &str) -> bool {
        self.values.iter().any(|(name, _)| *name == first_key(path))
    }

    /// A path from `item`, as one from the list that it is chosen from.
    fn through_item(&self, path: &str) -> Option<String> {
        let source = self.item.as_ref()?.source.as_ref()?;
        let (root, rest) = path.split_once('.')?;
        (root == ForEach::ITEM).then(|| format!("{source}.{rest}"))
    }

    /// `None` unless the path leads into a reply's body.
    fn reply_path(&self, path: &str, exposure: Exposure, origin: &Origin) -> Option<ReplyPath> {
        let (root, rest) = path.split_once('.').unwrap_or((path, ""));
        let (_, roots) = self.values.iter().find(|(name, _)| *name == root)?;
        if is_of_head(rest) {
            return None;
        }
        let path = match self.lists.iter().find(|(name, _)| *name == root) {
            Some((_, items)) if rest.is_empty() => items.clone(),
            Some((_, items)) => format!("{items}.{rest}"),
            None => rest.to_owned(),
        };
        Some(ReplyPath {
            roots: roots.clone(),
            path,
            exposure,
            compared: None,
            origin: origin.clone(),
        })
    }

    /// The schema at a path from `input`. A list stands for its items.
    fn input_schema(&self, path: &str) -> Option<&Schema> {
        let mut names = path.strip_prefix("input.")?.split('.');
        let first = names.next()?;
        let input = self.inputs?.iter().find(|input| input.is_named(first))?;
        let mut schema = input.schema.get();
        loop {
            schema = schema.items.as_deref().unwrap_or(schema);
            let Some(name) = names.next() else {
                return Some(schema);
            };
            schema = schema.properties.get(name)?;
        }
    }

    fn compare(&mut self, path: &str, text: &str, origin: &Origin, diagnostics: &mut Diagnostics) {
        let path = self.through_item(path).unwrap_or_else(|| path.to_owned());
        if let Some(mut read) = self.reply_path(&path, Exposure::Internal, origin) {
            read.compared = Some(text.to_owned());
            self.reads.push(read);
        } else if let Some(schema) = self.input_schema(&path) {
            choices::check(
                &path,
                text,
                &choices::of_schema(schema),
                origin,
                diagnostics,
            );
        }
    }

    fn read_item(
        &mut self,
        path: &str,
        exposure: Exposure,
        origin: &Origin,
        diagnostics: &mut Diagnostics,
    ) {
        let Some(path) = self.through_item(path) else {
            return;
        };
        self.reads.extend(self.reply_path(&path, exposure, origin));
        if let Some((parent, name)) = path.rsplit_once('.')
            && let Some(schema) = self.input_schema(parent)
            && !schema.properties.is_empty()
            && !schema.properties.contains_key(name)
        {
            let help = suggest(name, schema.properties.keys().map(String::as_str));
            diagnostics.error(origin, format!("`{parent}` has no `{name}`"), help);
        }
    }

    pub fn read(
        &mut self,
        path: &str,
        exposure: Exposure,
        origin: &Origin,
        diagnostics: &mut Diagnostics,
    ) {
        let (root, rest) = path.split_once('.').unwrap_or((path, ""));
        if self.names_reply(root) {
            self.reads.extend(self.reply_path(path, exposure, origin));
            check_header_name(rest, origin, diagnostics);
        } else if root == ForEach::ITEM && self.item.is_some() {
            self.read_item(path, exposure, origin, diagnostics);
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
                "an expression sees only `input` and earlier steps, and a tool's `confirm` comes before them",
            );
        } else if root == ForEach::ITEM && !self.steps.is_empty() {
            diagnostics.error(
                origin,
                "there is no `item` here",
                "only `arguments`, `when` and `poll` have one, on a step with `for_each`",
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
        let is_item = root == ForEach::ITEM && self.item.is_some();
        if is_input || is_step || is_item {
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

/// Whether a path from a reply leads to its status or its headers.
fn is_of_head(path: &str) -> bool {
    [STATUS, HEADERS].contains(&first_key(path))
}

fn check_header_name(path: &str, origin: &Origin, diagnostics: &mut Diagnostics) {
    if let Some((HEADERS, name)) = path.split_once('.')
        && name.contains(|c: char| c.is_ascii_uppercase())
    {
        let help = format!("write `{}`", name.to_ascii_lowercase());
        diagnostics.error(origin, "the names in `_headers` are in lower case", help);
    }
}

/// Where an API has a `_status` or `_headers` of its own, `error_when` means that one, even in a
/// reply that lacks it.
pub(super) fn keep_own_members(contracts: &mut Contracts, replies: &ReplyObjects) {
    let mut declared = vec![STATUS, HEADERS];
    declared.retain(|name| field_names(replies).any(|field| field == *name));
    for tool in &mut contracts.tools {
        match &mut tool.work {
            Work::Request(operation) => read_own_members(operation, &declared),
            Work::Task(task) => {
                for step in task.steps.iter_mut().filter(|step| step.api.is_none()) {
                    read_own_members(&mut step.operation, &declared);
                }
            }
            _ => {}
        }
    }
}

fn read_own_members(operation: &mut Operation, declared: &[&str]) {
    let Some(condition) = &mut operation.error_when else {
        return;
    };
    let mut own = declared.to_vec();
    // HTTP's status is a number, so one that is compared with a word is the API's.
    let mut compared = comparisons(&braced(condition)).into_iter();
    if compared.any(|(path, text)| {
        path.strip_prefix("reply.") == Some(STATUS) && text.parse::<u16>().is_err()
    }) {
        own.push(STATUS);
    }
    *condition = reading_own_members(condition, &own).into();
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
            && !is_of_head(field)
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
