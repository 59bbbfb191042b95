//! The types of what a tool's `select` or `output` gives, as the spec declares them: [`schema`].
//!
//! Only the curation's own names appear, so the name of a withheld field never does.

use indexmap::IndexMap;
use openapi2mcp_contract::{LazySchema, Paging, Schema, Step, Type};
use serde_json::Value;

use super::Draft;
use crate::compile::apis::steps::Tables;
use crate::compile::paths::{below, first_key};
use crate::curation::ToolRule;
use crate::spec::model::Api;

/// Lists may hold themselves.
const MAX_LISTS: usize = 4;
/// Bounds the work on unions of unions, which may form loops.
const MAX_FORMS: usize = 256;

pub(super) fn schema(draft: &Draft, rule: &ToolRule, tables: &[Tables<'_>]) -> Option<LazySchema> {
    let tool = &draft.tool;
    let select: Vec<&str> = tool.select.iter().map(|path| &**path).collect();
    if select.is_empty() && !matches!(tool.output(), Some(Value::Object(_))) {
        return None;
    }
    let routes = &draft.details.operations;
    let mut steps = IndexMap::new();
    for ((given, step), route) in rule.steps.iter().zip(tool.steps()).zip(routes) {
        let api = Tables::of(given, tables).api;
        steps.insert(&*step.id, Declared::of_step(api, route, step));
    }
    let api = tables[0].api;
    let schema = match (tool.output(), steps.last()) {
        (Some(output), _) if select.is_empty() => of_template(output, &steps),
        (Some(output), _) => Declared::new(api, [&of_template(output, &steps)]).outline(&select),
        (None, Some((_, last))) => last.outline(&select),
        (None, None) => {
            Declared::of_reply(api, routes.first()?, tool.paging.as_deref()).outline(&select)
        }
    };
    Some(schema.into())
}

/// What a spec declares of one value.
#[derive(Clone)]
struct Declared<'a> {
    api: &'a Api,
    /// Each schema that it may have, with references and unions followed.
    forms: Vec<&'a Schema>,
    /// How many lists the server puts around it.
    lists: usize,
}

impl<'a> Declared<'a> {
    fn new(api: &'a Api, schemas: impl IntoIterator<Item = &'a Schema>) -> Self {
        let mut forms: Vec<_> = schemas.into_iter().collect();
        let mut next = 0;
        while next < forms.len().min(MAX_FORMS) {
            let (form, _) = api.resolve(forms[next]);
            forms[next] = form;
            forms.extend(form.any_of.iter().chain(&form.all_of));
            next += 1;
        }
        forms.truncate(MAX_FORMS);
        Self {
            api,
            forms,
            lists: 0,
        }
    }

    /// With `paging`, the list of every page's items.
    fn of_reply(api: &'a Api, route: &str, paging: Option<&Paging>) -> Self {
        let operation = api.operations.iter().find(|it| it.route() == route);
        let contents = operation.into_iter().flat_map(|it| it.success_contents());
        let reply = Self::new(api, contents.map(|content| &content.schema));
        let Some(paging) = paging else {
            return reply;
        };
        let list = reply.at(paging.items.as_deref().unwrap_or_default());
        Self {
            lists: 1,
            ..list.items()
        }
    }

    fn of_step(api: &'a Api, route: &str, step: &Step) -> Self {
        let mut value = Self::of_reply(api, route, step.paging.as_deref());
        value.lists += usize::from(step.for_each.is_some());
        value
    }

    fn items(&self) -> Self {
        if self.lists > 0 {
            return Self {
                lists: self.lists - 1,
                ..self.clone()
            };
        }
        Self::new(
            self.api,
            self.forms.iter().filter_map(|form| form.items.as_deref()),
        )
    }

    /// `*` is any member of a map.
    fn member(&self, name: &str) -> Self {
        let members = self.forms.iter().filter_map(|form| {
            form.properties
                .get(name)
                .or(form.additional_properties.as_deref())
        });
        Self::new(self.api, members)
    }

    /// Follows a dotted path through objects alone, as an expression does.
    fn at(&self, path: &str) -> Self {
        if path.is_empty() {
            return self.clone();
        }
        if self.lists > 0 {
            return Self::new(self.api, []);
        }
        let (name, rest) = self.split(path);
        self.member(name).at(rest)
    }

    /// A path's first step and the rest. A declared name may hold dots itself.
    fn split<'p>(&self, path: &'p str) -> (&'p str, &'p str) {
        let declared = self.forms.iter().flat_map(|form| form.properties.keys());
        let fitting = declared.filter(|name| *name == path || below(path, name).is_some());
        let length = fitting
            .map(String::len)
            .max()
            .unwrap_or(first_key(path).len());
        (&path[..length], path.get(length + 1..).unwrap_or_default())
    }

    fn types(&self) -> Vec<Type> {
        if self.lists > 0 {
            return vec![Type::Array];
        }
        let mut types = Vec::new();
        for form in &self.forms {
            let null = form.nullable.then_some(Type::Null);
            for kind in form.kind.into_iter().chain(null) {
                if !types.contains(&kind) {
                    types.push(kind);
                }
            }
        }
        types
    }

    /// The value once only `paths` are kept, or with none, its type alone.
    fn outline(&self, paths: &[&str]) -> Schema {
        self.outline_within(paths, MAX_LISTS)
    }

    fn outline_within(&self, paths: &[&str], lists: usize) -> Schema {
        let mut types = self.types();
        // `select` drops what has no fields, and takes an undeclared value to have some.
        if !paths.is_empty() {
            types.retain(|kind| matches!(kind, Type::Array | Type::Object | Type::Null));
            if types.iter().all(|kind| *kind == Type::Null) {
                types.insert(0, Type::Object);
            }
        }
        if types == [Type::Null] {
            return Schema::default();
        }
        let mut branches = Vec::new();
        for kind in types {
            let mut branch = Schema::of(kind);
            if kind == Type::Array && lists > 0 {
                branch.items = Some(Box::new(self.items().outline_within(paths, lists - 1)));
            }
            if kind == Type::Object {
                self.add_members(&mut branch, paths, lists);
            }
            branches.push(branch);
        }
        match branches.len() {
            1 => branches.remove(0),
            _ => Schema::union(branches),
        }
    }

    fn add_members(&self, object: &mut Schema, paths: &[&str], lists: usize) {
        let mut by_name = IndexMap::<&str, Vec<&str>>::new();
        for path in paths {
            let (name, rest) = self.split(path);
            by_name.entry(name).or_default().push(rest);
        }
        for (name, mut rests) in by_name {
            if rests.contains(&"") {
                rests.clear();
            }
            let member = self.member(name).outline_within(&rests, lists);
            if name == "*" {
                object.additional_properties = Some(Box::new(member));
            } else {
                object.properties.insert(name.to_owned(), member);
            }
        }
    }
}

/// An expression has a type only if it is a plain path into a step's value.
fn of_template(template: &Value, steps: &IndexMap<&str, Declared<'_>>) -> Schema {
    let mut schema = Schema::of(Type::of(template));
    match template {
        Value::Object(members) => {
            for (name, member) in members {
                schema
                    .properties
                    .insert(name.clone(), of_template(member, steps));
            }
        }
        Value::String(text) if text.trim_start().starts_with('{') => {
            return of_path(text.trim(), steps).unwrap_or_default();
        }
        _ => {}
    }
    schema
}

fn of_path(template: &str, steps: &IndexMap<&str, Declared<'_>>) -> Option<Schema> {
    let path = template.strip_prefix("{{")?.strip_suffix("}}")?.trim();
    if !path
        .chars()
        .all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'))
    {
        return None;
    }
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    Some(steps.get(step)?.at(rest).outline(&[]))
}
