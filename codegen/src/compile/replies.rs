//! The objects that replies declare, as a graph: a rule then follows its schema through references,
//! unions, maps and recursion, at a cost that follows the size of the spec.

use std::collections::{HashMap, HashSet};

use openapi2mcp_contract::sensitive::Class;
use openapi2mcp_contract::template::is_literal;
use openapi2mcp_contract::{Contracts, Member, Schema, Shape, Shapes, Target, Treatment, Type};

use super::choices;
use crate::compiled::{ReplyField, ReplyObject, ReplyObjects};
use crate::judge::kind::{self, has_structure};
use crate::judge::reply::judge_field;
use crate::spec::model::{Api, Operation};

pub(super) struct ReplyGraph<'a> {
    api: &'a Api,
    pub objects: ReplyObjects,
    /// What the first layer of the filter has to say, by an object's position.
    findings: HashMap<usize, Vec<Member>>,
    /// Shared schemas that have a name in `objects` and are still to be filled in.
    pending: Vec<(usize, &'a str, &'a Schema)>,
    /// By route, so that an operation that is used twice has the same objects.
    added: HashMap<String, ReplyRoots>,
}

/// The objects that one operation's replies may be.
#[derive(Clone, Default)]
pub(super) struct ReplyRoots {
    /// Those of a successful reply.
    pub successes: Vec<String>,
    /// Those of a reply of any status.
    pub all: Vec<String>,
    /// False where every successful reply is declared as an object.
    pub may_be_list: bool,
}

impl ReplyRoots {
    /// The objects that only a failure may be.
    pub fn failures(&self) -> Vec<String> {
        let others = self
            .all
            .iter()
            .filter(|name| !self.successes.contains(name));
        others.cloned().collect()
    }

    fn add(&mut self, object: String, is_success: bool) {
        if is_success && !self.successes.contains(&object) {
            self.successes.push(object.clone());
        }
        if !self.all.contains(&object) {
            self.all.push(object);
        }
    }
}

impl<'a> ReplyGraph<'a> {
    pub fn new(api: &'a Api) -> Self {
        Self {
            api,
            objects: ReplyObjects::new(),
            findings: HashMap::new(),
            pending: Vec::new(),
            added: HashMap::new(),
        }
    }

    /// Adds every object that an operation's replies lead to.
    pub fn add(&mut self, operation: &'a Operation) -> ReplyRoots {
        let route = operation.route();
        if let Some(roots) = self.added.get(&route) {
            return roots.clone();
        }
        let has_success = operation.replies.iter().any(|reply| reply.is_success());
        let mut roots = ReplyRoots::default();
        for reply in &operation.replies {
            let is_success = reply.is_success() || (!has_success && reply.status == "default");
            let untitled = if is_success {
                subject(&operation.path)
            } else {
                ""
            };
            for content in &reply.contents {
                let parent = content.schema.notes.title.as_deref().unwrap_or(untitled);
                if let Some(object) = self.object(
                    &content.schema,
                    &|| format!("{route} {}", reply.status),
                    parent,
                ) {
                    roots.add(object, is_success);
                }
            }
        }
        while let Some((index, name, schema)) = self.pending.pop() {
            self.fill(index, name, schema, name);
        }
        let mut kinds = operation
            .success_contents()
            .map(|content| self.api.resolve(&content.schema).0.kind);
        roots.may_be_list =
            roots.successes.is_empty() || kinds.any(|kind| kind != Some(Type::Object));
        self.added.insert(route, roots.clone());
        roots
    }

    /// The name of the object that a schema describes, if it describes one. `parent` is what the
    /// filter takes for the name of an object that has none.
    fn object(
        &mut self,
        schema: &'a Schema,
        name: &dyn Fn() -> String,
        parent: &str,
    ) -> Option<String> {
        if let Some(reference) = &schema.reference {
            return self.shared_object(reference);
        }
        if let Some(items) = &schema.items
            && schema.properties.is_empty()
            && schema.any_of.is_empty()
            && schema.prefix_items.is_empty()
        {
            return self.object(items, name, parent);
        }
        if !has_structure(schema) {
            return None;
        }
        let mut name = name();
        while self.objects.contains_key(&name) || self.api.schemas.contains_key(&name) {
            name.push('\'');
        }
        let (index, _) = self
            .objects
            .insert_full(name.clone(), ReplyObject::default());
        self.fill(index, &name, schema, parent);
        Some(name)
    }

    /// A shared schema is filled in later, so that a long chain of them takes no stack.
    fn shared_object(&mut self, reference: &str) -> Option<String> {
        let (name, shared) = self.api.schemas.get_key_value(reference)?;
        if !has_structure(shared) {
            return None;
        }
        if !self.objects.contains_key(name) {
            self.pending.push((self.objects.len(), name, shared));
            self.objects.insert(name.clone(), ReplyObject::default());
        }
        Some(name.clone())
    }

    /// Describes the object at `index`, whose name is `own`.
    fn fill(&mut self, index: usize, own: &str, schema: &'a Schema, parent: &str) {
        let mut object = ReplyObject {
            inherits: schema.notes.inherits.clone(),
            ..ReplyObject::default()
        };
        for (name, property) in &schema.properties {
            let (kind, is_list) = kind::in_reply(self.api, property);
            if let Some(finding) = judge_field(self.api, schema, parent, name, kind) {
                self.findings.entry(index).or_default().push(finding);
            }
            if let Some(xml) = &property.xml
                && let Some(alias) = &xml.name
                && alias != name
            {
                object.aliases.push((name.clone(), alias.clone()));
            }
            let holds = self.object(property, &|| format!("{own}.{name}"), name);
            object.fields.insert(
                name.clone(),
                ReplyField {
                    kind,
                    is_list,
                    holds,
                    choices: choices::of_schema(self.api.resolve(property).0),
                },
            );
        }

        let patterned = schema.pattern_properties.iter().map(|(_, values)| values);
        let mut map_values = schema
            .additional_properties
            .as_deref()
            .into_iter()
            .chain(patterned);
        if let Some(values) = map_values.next() {
            object.others = self.object(values, &|| format!("{own}.*"), parent);
        }
        // An object has one kind of other field, so each further kind is a branch of its own.
        for (number, values) in map_values.enumerate() {
            let others = self.object(values, &|| format!("{own}.*"), parent);
            let branch = format!("{own}|*{number}");
            object.also.push(branch.clone());
            self.objects.insert(
                branch,
                ReplyObject {
                    others,
                    ..ReplyObject::default()
                },
            );
        }

        let branches = [&schema.any_of, &schema.all_of, &schema.prefix_items]
            .into_iter()
            .flatten();
        for (number, branch) in branches.chain(schema.items.as_deref()).enumerate() {
            object
                .also
                .extend(self.object(branch, &|| format!("{own}|{number}"), parent));
        }
        if let Some(reference) = &schema.reference {
            object.also.extend(self.shared_object(reference));
        }
        self.objects[index] = object;
    }

    /// The part of the graph that leads to a finding, or to an object that a rule names.
    pub fn shapes(&self, contracts: &Contracts) -> Shapes {
        let mut findings = self.findings.clone();
        if contracts.personal == Treatment::Allow {
            findings.retain(|_, members| {
                members
                    .retain(|member| !matches!(member, Member::Sensitive(_, Class::Personal, _)));
                !members.is_empty()
            });
        }
        let mut wanted: Vec<usize> = findings.keys().copied().collect();
        let tool_rules = contracts.tools.iter().flat_map(|tool| &tool.rules);
        for rule in contracts.rules.iter().chain(tool_rules) {
            if let Target::Member { shape, .. } = &rule.target {
                wanted.extend(self.objects.get_index_of(&**shape));
            }
        }
        let needed = self.leading_to(wanted);
        let mut shapes = Shapes::new();
        for (index, (name, object)) in self.objects.iter().enumerate() {
            if needed.contains(&**name) {
                let members = members(object, findings.remove(&index).unwrap_or_default(), &needed);
                shapes.insert(name.clone().into(), Shape::new(name.clone(), members));
            }
        }
        shapes
    }

    /// The names of the objects at these positions, and of all that hold one of them at any depth.
    fn leading_to(&self, mut pending: Vec<usize>) -> HashSet<&str> {
        let mut holders = vec![Vec::new(); self.objects.len()];
        for (index, object) in self.objects.values().enumerate() {
            let in_fields = object
                .fields
                .values()
                .filter_map(|field| field.holds.as_ref());
            for name in in_fields.chain(&object.others).chain(&object.also) {
                if let Some(held) = self.objects.get_index_of(name) {
                    holders[held].push(index);
                }
            }
        }
        let mut names = HashSet::new();
        while let Some(index) = pending.pop() {
            if let Some((name, _)) = self.objects.get_index(index)
                && names.insert(&**name)
            {
                pending.extend(&holders[index]);
            }
        }
        names
    }
}

/// What a path is about: its last segment that holds no value.
fn subject(path: &str) -> &str {
    let mut segments = path.rsplit('/');
    segments
        .find(|segment| !segment.is_empty() && is_literal(segment))
        .unwrap_or_default()
}

/// An object's findings, and its links to the objects that are `needed`.
fn members(object: &ReplyObject, findings: Vec<Member>, needed: &HashSet<&str>) -> Vec<Member> {
    let mut members = findings;
    for (name, field) in &object.fields {
        if let Some(held) = &field.holds
            && needed.contains(&**held)
        {
            members.push(Member::Holds(name.clone().into(), held.clone().into()));
        }
    }
    for (field, alias) in &object.aliases {
        let renamed: Vec<_> = members
            .iter()
            .filter_map(|member| renamed(member, field, alias))
            .collect();
        members.extend(renamed);
    }
    if let Some(held) = &object.others
        && needed.contains(&**held)
    {
        members.push(Member::Others(held.clone().into()));
    }
    for branch in &object.also {
        if needed.contains(&**branch) {
            members.push(Member::Also(branch.clone().into()));
        }
    }
    members
}

/// What a member says of `field`, said of its other name.
fn renamed(member: &Member, field: &str, alias: &str) -> Option<Member> {
    let mut member = member.clone();
    match &mut member {
        Member::Sensitive(name, ..) | Member::Holds(name, _) if name == field => {
            *name = alias.to_owned().into()
        }
        _ => return None,
    }
    Some(member)
}
