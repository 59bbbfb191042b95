//! Checks the curation's expressions at generation: their syntax, their names and their paths.

use std::sync::LazyLock;

use openapi2mcp_contract::Input;
use openapi2mcp_contract::expression::{is_path, knows, paths_in, sole_expression};
use regex_lite::Regex;
use serde_json::Value;

use super::fields::PathUse;
use super::{Compiler, suggest};
use crate::diagnostic::Origin;

/// What an expression can name at one place in a tool.
#[derive(Clone, Default)]
pub(super) struct Names<'n> {
    pub tool: &'n str,
    /// The members of `input`.
    pub inputs: Option<&'n [Input]>,
    /// Each reply or other value, with the objects that it may be.
    pub replies: Vec<(&'n str, Vec<String>)>,
    /// Steps that have not run yet.
    pub later: Vec<&'n str>,
}

impl Names<'_> {
    /// The path that a text names if it was meant as an expression, as `input.id` or `${order.id}` is.
    fn unbraced<'t>(&self, text: &'t str) -> Option<&'t str> {
        let inner = text
            .strip_prefix("${")
            .and_then(|rest| rest.strip_suffix('}'));
        let path = inner.unwrap_or(text).trim();
        let (root, rest) = path.split_once('.').filter(|_| is_path(path))?;
        let member = rest.split('.').next()?;
        let inputs = self.inputs.unwrap_or_default();
        let is_input = root == "input" && inputs.iter().any(|input| input.name == member);
        // `order.created` may well be the name of an event.
        let is_step = self.later.contains(&root) && (inner.is_some() || member == "id");
        (is_input || is_step).then_some(path)
    }
}

/// A condition may be written with or without its braces.
pub(super) fn bare(expression: &str) -> &str {
    sole_expression(expression).unwrap_or(expression)
}

impl Compiler<'_> {
    /// Each tool has other replies, so only the syntax and the name `reply` are checked.
    pub(super) fn common_error_when(&mut self) {
        if let Some(expression) = &self.curation.error_when {
            let names = Names {
                replies: vec![("reply", Vec::new())],
                ..Names::default()
            };
            self.expression(expression, &names, &self.origin.child("error_when"));
        }
    }

    /// A field that no reply has would let every failure through as a success.
    pub(super) fn check_common_error_when(&mut self) {
        let Some(expression) = &self.curation.error_when else {
            return;
        };
        let objects = self.replies.objects.values();
        let declared = || objects.clone().flat_map(|object| object.fields.keys());
        for path in paths_in(&format!("{{{{ {} }}}}", bare(expression))).unwrap_or_default() {
            let field = path
                .split('.')
                .nth(1)
                .filter(|field| declared().all(|own| own != field));
            if let Some(field) = field.filter(|_| declared().next().is_some()) {
                self.diagnostics.warning(
                    &self.origin.child("error_when"),
                    format!("no reply declares a field `{field}`"),
                    suggest(field, declared().map(String::as_str)),
                );
            }
        }
    }

    /// Checks an expression, and gives it without braces.
    pub(super) fn expression(
        &mut self,
        expression: &str,
        names: &Names<'_>,
        origin: &Origin,
    ) -> String {
        let expression = bare(expression);
        if expression.contains("{{") {
            self.diagnostics.error(
                origin,
                "this is one expression, not a template",
                "write it without `{{ }}`",
            );
        } else {
            self.template(&format!("{{{{ {expression} }}}}"), names, false, origin);
        }
        expression.to_owned()
    }

    pub(super) fn templates(
        &mut self,
        value: &Value,
        names: &Names<'_>,
        is_shown: bool,
        origin: &Origin,
    ) {
        match value {
            Value::String(text) => match names.unbraced(text) {
                Some(path) => self.diagnostics.error(
                    origin,
                    format!("without braces this is the text `{text}`"),
                    format!(
                        "write \"{{{{ {path} }}}}\" for the value, \
                             or \"{{{{ '{text}' }}}}\" for the text"
                    ),
                ),
                None => self.template(text, names, is_shown, origin),
            },
            Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| {
                self.templates(item, names, is_shown, &origin.child(index))
            }),
            Value::Object(members) => members.iter().for_each(|(key, member)| {
                self.templates(member, names, is_shown, &origin.child(key))
            }),
            _ => {}
        }
    }

    /// `is_shown` says that the text reaches the model or the person.
    pub(super) fn template(
        &mut self,
        template: &str,
        names: &Names<'_>,
        is_shown: bool,
        origin: &Origin,
    ) {
        let paths = match paths_in(template).and_then(|_| paths_in(&without_subscripts(template))) {
            Ok(paths) => paths,
            Err(cause) => {
                return self.diagnostics.error(
                    origin,
                    format!("this does not compile: {cause}"),
                    "write it in minijinja's syntax",
                );
            }
        };
        for (usage, name) in unknown_functions(template) {
            self.diagnostics.error(
                origin,
                format!("there is no {usage} `{name}`"),
                "use one that is built into minijinja",
            );
        }
        for path in &paths {
            let (root, rest) = path.split_once('.').unwrap_or((path, ""));
            let member = rest.split('.').next().unwrap_or_default();
            match (
                names.replies.iter().find(|(name, _)| *name == root),
                names.inputs.filter(|_| root == "input"),
            ) {
                (Some((_, roots)), _) => {
                    self.paths.push(PathUse {
                        tool: names.tool.into(),
                        roots: roots.clone(),
                        path: rest.into(),
                        is_shown,
                        origin: origin.clone(),
                    });
                }
                (_, Some(inputs))
                    if member.is_empty() || inputs.iter().any(|input| input.name == member) => {}
                (_, Some(inputs)) => self.diagnostics.error(
                    origin,
                    format!("there is no input `{member}`"),
                    suggest(member, inputs.iter().map(|input| &*input.name)),
                ),
                _ if names.later.contains(&root) => {
                    self.diagnostics.error(
                        origin,
                        format!("the step `{root}` has not run yet"),
                        "an expression sees only `input` and earlier steps, and `confirm` comes before them",
                    );
                }
                _ => {
                    let known = names
                        .replies
                        .iter()
                        .map(|(name, _)| *name)
                        .chain(names.inputs.map(|_| "input"));
                    self.diagnostics.error(
                        origin,
                        format!("nothing here is named `{root}`"),
                        suggest(root, known),
                    );
                }
            }
        }
    }
}

/// `a.items[0]["sku"]` as `a.items.sku`, since minijinja follows a path only up to a subscript.
fn without_subscripts(template: &str) -> String {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"(\w)(?:\[-?\d+\])+", r#"(\w)\[["']([A-Za-z_]\w*)["']\]"#]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [index, key] = &*PATTERNS;
    let mut text = template.to_owned();
    loop {
        let simpler = key
            .replace_all(&index.replace_all(&text, "$1"), "$1.$2")
            .into_owned();
        if simpler == text || paths_in(&simpler).is_err() {
            return text;
        }
        text = simpler;
    }
}

/// minijinja looks a filter or a test up only when it runs, which would be too late.
fn unknown_functions(template: &str) -> Vec<(&'static str, String)> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"(?s)\{\{.*?\}\}|\{%.*?%\}",
            r#""(?:\\.|[^"])*"|'(?:\\.|[^'])*'"#,
            r"(\||\bis\s+(?:not\s)?)\s*([A-Za-z_]\w*)",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [blocks, strings, uses] = &*PATTERNS;
    let code: String = blocks
        .find_iter(template)
        .map(|block| strings.replace_all(block.as_str(), "0"))
        .collect();
    let used = uses.captures_iter(&code).map(|found| {
        (
            if &found[1] == "|" { "filter" } else { "test" },
            found[2].to_owned(),
        )
    });
    used.filter(|(usage, name)| !knows(usage, name)).collect()
}
