//! The curation's field rules, and the check of every path that it reads from a reply.

use std::collections::HashSet;

use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::sensitive::Kind;
use openapi2mcp_contract::{Field, FieldRule, Schema, Target, Tool, Treatment, Verdict, Work};

use super::{Compiler, suggest};
use crate::compiled::fields_of;
use crate::curation::Personal;
use crate::diagnostic::Origin;

/// A dotted path into a reply, as the curation wrote it.
pub(super) struct PathUse {
    pub tool: String,
    /// The objects that the reply may be.
    pub roots: Vec<String>,
    pub path: String,
    /// Its value reaches the model, so it must not be withheld.
    pub is_shown: bool,
    pub origin: Origin,
}

impl Compiler<'_> {
    /// Runs last, since a rule applies to the replies of all tools.
    pub(super) fn finish_fields(&mut self) {
        let fields = &self.curation.fields;
        self.contracts.personal = match fields.personal {
            Personal::Keep => Treatment::Allow,
            Personal::Mask => Treatment::Mask,
            Personal::Withhold => Treatment::Withhold,
        };
        self.contracts.rules = self.rules(
            [&fields.withhold, &fields.mask, &fields.allow],
            &self.origin.child("fields"),
            None,
        );
        for (name, rule) in self.curation.tools.iter().flatten() {
            let Some(index) = self
                .contracts
                .tools
                .iter()
                .position(|tool| tool.name == *name)
            else {
                continue;
            };
            let lists = [&rule.result.withhold, &rule.result.mask, &rule.result.allow];
            self.contracts.tools[index].rules = self.rules(
                lists,
                &self.origin.child("tools").child(name).child("result"),
                Some(index),
            );
        }

        let rules = self
            .contracts
            .rules
            .iter()
            .chain(self.contracts.tools.iter().flat_map(|tool| &tool.rules));
        let ruled = rules.filter_map(|rule| {
            if let Target::Member { shape, .. } = &rule.target {
                Some(shape.to_string())
            } else {
                None
            }
        });
        self.contracts.shapes = self.replies.shapes(
            &ruled.collect::<HashSet<_>>(),
            self.contracts.personal != Treatment::Allow,
        );
        for tool in &mut self.contracts.tools {
            let prune = |shapes: &mut Vec<_>| {
                shapes.retain(|name| self.contracts.shapes.contains_key(name))
            };
            match &mut tool.work {
                Work::Request(operation) => prune(&mut operation.shapes),
                Work::Task(task) => task
                    .steps
                    .iter_mut()
                    .for_each(|step| prune(&mut step.operation.shapes)),
                Work::Custom(_) => {}
            }
        }
        for used in std::mem::take(&mut self.paths) {
            if let Err((message, help)) = self.check_path(&used) {
                self.diagnostics.error(&used.origin, message, help);
            }
        }
    }

    fn rules(
        &mut self,
        lists: [&Vec<String>; 3],
        origin: &Origin,
        tool: Option<usize>,
    ) -> Vec<FieldRule> {
        let mut rules = Vec::new();
        let kinds = [
            ("withhold", Treatment::Withhold),
            ("mask", Treatment::Mask),
            ("allow", Treatment::Allow),
        ];
        for ((key, treatment), list) in kinds.into_iter().zip(lists) {
            for (index, text) in list.iter().enumerate() {
                let targets = self.targets(text, &origin.child(key).child(index), tool);
                rules.extend(
                    targets
                        .into_iter()
                        .map(|target| FieldRule { treatment, target }),
                );
            }
        }
        rules
    }

    fn targets(&mut self, text: &str, origin: &Origin, tool: Option<usize>) -> Vec<Target> {
        let declared = || {
            self.replies
                .objects
                .values()
                .flat_map(|object| object.fields.keys())
                .map(String::as_str)
        };
        let is_declared =
            declared().any(|name| glob_matches(&text.to_lowercase(), &name.to_lowercase()));
        if !text.contains('.') || is_declared {
            if !is_declared {
                let help = format!(
                    "it still applies to fields that the spec leaves out; otherwise {}",
                    suggest(text, declared())
                );
                self.diagnostics.warning(
                    origin,
                    format!("no reply declares a field `{text}`"),
                    help,
                );
            }
            return vec![Target::Name(text.to_owned().into())];
        }
        match (self.members(text), tool) {
            (Ok(members), _) => members,
            (Err(_), Some(index)) => self.path_targets(text, index, origin),
            (Err(help), None) => {
                self.diagnostics.error(
                    origin,
                    format!("`{text}` matches no property of a schema"),
                    help,
                );
                Vec::new()
            }
        }
    }

    /// A paged tool's path may start at an item, at the reply, or at the result's `items`. Each
    /// reading that the spec allows is taken, so that none fails open.
    fn path_targets(&mut self, text: &str, index: usize, origin: &Origin) -> Vec<Target> {
        let tool = &self.contracts.tools[index];
        let lists = tool
            .paging
            .iter()
            .flat_map(|_| ["items"])
            .chain(tool.items_path());
        let inner = lists.filter_map(|list| text.strip_prefix(list)?.strip_prefix('.'));
        let readings = [text].into_iter().chain(inner).map(|path| PathUse {
            tool: tool.name.to_string(),
            roots: self.reply_roots(tool),
            path: tool
                .items_path()
                .map_or_else(|| path.to_owned(), |items| format!("{items}.{path}")),
            is_shown: false,
            origin: origin.clone(),
        });
        let in_output = |path: &str| {
            let key = path.split('.').next().unwrap_or(path);
            tool.output()
                .is_some_and(|output| output.get(key).is_some())
        };
        let (fitting, others): (Vec<_>, Vec<_>) =
            readings.partition(|used| in_output(&used.path) || self.check_path(used).is_ok());
        if fitting.is_empty() {
            self.paths.extend(others.into_iter().take(1));
        }
        fitting
            .into_iter()
            .map(|used| Target::Path(used.path.into()))
            .collect()
    }

    fn reply_roots(&self, tool: &Tool) -> Vec<String> {
        tool.operations()
            .flat_map(|operation| &operation.shapes)
            .map(ToString::to_string)
            .collect()
    }

    /// The objects that `Schema.property` applies to, those that inherit from the schema included.
    fn members(&self, text: &str) -> Result<Vec<Target>, String> {
        let schemas = &self.api.schemas;
        let mut help = None;
        // The name of a schema may hold dots too, so each dot is tried.
        for (pattern, path) in text
            .rmatch_indices('.')
            .map(|(dot, _)| (&text[..dot], &text[dot + 1..]))
        {
            let (inner, name) = path
                .rsplit_once('.')
                .map_or((String::new(), path), |(inner, name)| {
                    (format!(".{inner}"), name)
                });
            let mut matched = HashSet::new();
            for (schema_name, schema) in schemas
                .iter()
                .filter(|(name, _)| glob_matches(pattern, name))
            {
                let mut steps = inner.split('.').skip(1);
                let holder = steps.try_fold(schema, |schema, step| {
                    schema
                        .properties
                        .get(step)
                        .filter(|inner| inner.reference.is_none())
                });
                let names = holder
                    .map(|holder| self.property_names(holder, 0))
                    .unwrap_or_default();
                if names.iter().any(|own| glob_matches(name, own)) {
                    matched.insert(schema_name);
                }
                help.get_or_insert_with(|| match holder {
                    Some(_) => suggest(name, names),
                    None => "name the schema that holds the property itself".into(),
                });
            }
            if !matched.is_empty() {
                let heirs = self.replies.objects.iter().filter(|(own, object)| {
                    matched.contains(own)
                        || object.inherits.iter().any(|base| matched.contains(base))
                });
                let mut targets = Vec::new();
                for shape in heirs.map(|(own, _)| format!("{own}{inner}")) {
                    let aliases = self
                        .replies
                        .objects
                        .get(&shape)
                        .map_or(&[][..], |object| &object.aliases);
                    let aliases = aliases
                        .iter()
                        .filter(|(field, _)| glob_matches(name, field));
                    for name in [name].into_iter().chain(aliases.map(|(_, alias)| &**alias)) {
                        targets.push(Target::Member {
                            shape: shape.clone().into(),
                            name: name.to_owned().into(),
                        });
                    }
                }
                return Ok(targets);
            }
        }
        let schema = text.rsplit_once('.').map_or(text, |(schema, _)| schema);
        Err(help.unwrap_or_else(|| {
            format!(
                "no operation uses a schema `{schema}`; {}",
                suggest(schema, schemas.keys().map(String::as_str))
            )
        }))
    }

    fn property_names<'s>(&'s self, schema: &'s Schema, depth: usize) -> Vec<&'s str> {
        let (schema, _) = self.schemas.resolve(schema);
        let inner = schema
            .any_of
            .iter()
            .chain(&schema.all_of)
            .chain(schema.items.as_deref())
            .filter(|_| depth < 2);
        schema
            .properties
            .keys()
            .map(String::as_str)
            .chain(inner.flat_map(|inner| self.property_names(inner, depth + 1)))
            .collect()
    }

    /// A path is checked as far as the spec declares the reply.
    fn check_path(&self, used: &PathUse) -> Result<(), (String, String)> {
        let Some(tool) = self
            .contracts
            .tools
            .iter()
            .find(|tool| tool.name == used.tool)
        else {
            return Ok(());
        };
        let policy = self.contracts.policy(tool);
        let mut objects: Vec<&str> = used.roots.iter().map(String::as_str).collect();
        let mut parents = Vec::new();
        let mut rest = &*used.path;
        while !rest.is_empty() {
            let fields = fields_of(&self.replies.objects, &objects);
            let starts = |name: &&str| {
                rest.strip_prefix(name)
                    .is_some_and(|after| after.is_empty() || after.starts_with('.'))
            };
            let name = fields
                .keys()
                .copied()
                .filter(starts)
                .max_by_key(|name| name.len())
                .unwrap_or_else(|| rest.split('.').next().unwrap_or(rest));
            let found = fields
                .iter()
                .find(|(own, _)| glob_matches(name, own))
                .map(|(_, found)| found)
                .or(fields.get("*"));
            if found.is_none() && !fields.is_empty() {
                let per_item = tool.items_path().filter(|items| parents == [*items]);
                let place =
                    per_item.map_or_else(String::new, |items| format!(" in an item of `{items}`"));
                return Err((
                    format!(
                        "the spec declares no field `{name}`{place}, which `{}` needs",
                        used.path
                    ),
                    format!(
                        "{} (an overlay can add what the spec leaves out)",
                        suggest(name, fields.keys().copied())
                    ),
                ));
            }
            rest = rest[name.len()..].trim_start_matches('.');
            let kind = found.map_or(
                if rest.is_empty() {
                    Kind::Text
                } else {
                    Kind::Object
                },
                |(field, _)| field.kind,
            );
            let holders = policy.shapes(objects.iter().copied());
            if let (Verdict::Withhold(reason), true) = (
                policy.decide(&Field {
                    name,
                    kind,
                    parents: &parents,
                    holders: &holders,
                }),
                used.is_shown,
            ) {
                return Err((
                    format!("`{}` is withheld: {reason}", used.path),
                    format!("leave it out, or add `{name}` to `allow` if the model may see it"),
                ));
            }
            if name.contains('*') {
                break;
            }
            objects = found.map(|(_, holds)| holds.clone()).unwrap_or_default();
            parents.push(name);
        }
        Ok(())
    }
}
