//! The objects that replies declare, as a graph: a rule then follows its schema through references,
//! unions, maps and recursion, at a cost that follows the size of the spec.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use openapi2mcp_contract::sensitive::{Class, Kind, judge_name};
use openapi2mcp_contract::{Member, Schema, Shape, Shapes, Type};

use crate::compiled::{ReplyField, ReplyObject};
use crate::judge::credential_use::judge_property;
use crate::spec::model::{Api, Operation};

pub(super) struct ReplyGraph<'a> {
    api: &'a Api,
    pub objects: IndexMap<String, ReplyObject>,
    /// What the first layer of the filter has to say, by an object's position.
    findings: HashMap<usize, Vec<Member>>,
    /// Shared schemas that have a name in `objects` and are still to be filled in.
    pending: Vec<(usize, &'a str, &'a Schema)>,
    /// By route: each reply's object, and whether that reply is a success.
    added: HashMap<String, Vec<(bool, String)>>,
}

impl<'a> ReplyGraph<'a> {
    pub fn new(api: &'a Api) -> Self {
        Self {
            api,
            objects: IndexMap::new(),
            findings: HashMap::new(),
            pending: Vec::new(),
            added: HashMap::new(),
        }
    }

    /// The objects of an operation's successful replies, and those of all its replies.
    pub fn add(&mut self, operation: &'a Operation) -> (Vec<String>, Vec<String>) {
        let route = super::route(operation);
        if !self.added.contains_key(&route) {
            let roots = self.roots(operation);
            self.added.insert(route.clone(), roots);
        }
        let roots = &self.added[&route];
        let names = |all: bool| {
            let names = roots
                .iter()
                .filter(|(is_success, _)| all || *is_success)
                .map(|(_, name)| name.clone());
            names
                .collect::<indexmap::IndexSet<_>>()
                .into_iter()
                .collect()
        };
        (names(false), names(true))
    }

    fn roots(&mut self, operation: &'a Operation) -> Vec<(bool, String)> {
        let has_success = operation
            .replies
            .iter()
            .any(|reply| reply.status.starts_with('2'));
        let subject = operation
            .path
            .rsplit('/')
            .find(|segment| !segment.is_empty() && !segment.contains('{'))
            .unwrap_or_default();
        let mut roots = Vec::new();
        for reply in &operation.replies {
            let is_success =
                reply.status.starts_with('2') || (!has_success && reply.status == "default");
            for content in &reply.contents {
                let name = || format!("{} {}", super::route(operation), reply.status);
                let parent = content
                    .schema
                    .notes
                    .title
                    .as_deref()
                    .unwrap_or(if is_success { subject } else { "" });
                roots.extend(
                    self.object(&content.schema, &name, parent)
                        .map(|name| (is_success, name)),
                );
            }
        }
        while let Some((index, name, schema)) = self.pending.pop() {
            self.fill(index, schema, name);
        }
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
            let (name, shared) = self.api.schemas.get_key_value(reference)?;
            if !has_structure(shared) {
                return None;
            }
            if !self.objects.contains_key(name) {
                self.pending.push((self.objects.len(), name, shared));
                self.objects.insert(name.clone(), ReplyObject::default());
            }
            return Some(name.clone());
        }
        match &schema.items {
            Some(items)
                if schema.properties.is_empty()
                    && schema.any_of.is_empty()
                    && schema.prefix_items.is_empty() =>
            {
                self.object(items, name, parent)
            }
            _ if has_structure(schema) => {
                let mut name = name();
                while self.objects.contains_key(&name) || self.api.schemas.contains_key(&name) {
                    name.push('\'');
                }
                let (index, _) = self
                    .objects
                    .insert_full(name.clone(), ReplyObject::default());
                self.fill(index, schema, parent);
                Some(name)
            }
            _ => None,
        }
    }

    fn fill(&mut self, index: usize, schema: &'a Schema, parent: &str) {
        let own = self
            .objects
            .get_index(index)
            .map(|(name, _)| name.clone())
            .unwrap_or_default();
        let mut object = ReplyObject {
            inherits: schema.notes.inherits.clone(),
            ..ReplyObject::default()
        };
        for (name, property) in &schema.properties {
            let (kind, is_list) = self.kind(property);
            if let Some(finding) = self.judge(schema, parent, name, property, kind) {
                self.findings.entry(index).or_default().push(finding);
            }
            let alias = property.xml.as_ref().and_then(|xml| xml.name.clone());
            object.aliases.extend(
                alias
                    .filter(|alias| alias != name)
                    .map(|alias| (name.clone(), alias)),
            );
            let holds = self.object(property, &|| format!("{own}.{name}"), name);
            object.fields.insert(
                name.clone(),
                ReplyField {
                    kind,
                    is_list,
                    holds,
                },
            );
        }
        let mut values = schema
            .additional_properties
            .as_deref()
            .into_iter()
            .chain(schema.pattern_properties.iter().map(|(_, values)| values));
        object.others = values
            .next()
            .and_then(|values| self.object(values, &|| format!("{own}.*"), parent));
        for (number, values) in values.enumerate() {
            // An object has one kind of other field, so each further kind is a branch of its own.
            let others = self.object(values, &|| format!("{own}.*"), parent);
            object.also.push(format!("{own}|*{number}"));
            self.objects.insert(
                format!("{own}|*{number}"),
                ReplyObject {
                    others,
                    ..ReplyObject::default()
                },
            );
        }
        let branches = [&schema.any_of, &schema.all_of, &schema.prefix_items]
            .into_iter()
            .flatten()
            .chain(schema.items.as_deref());
        for (number, branch) in branches.enumerate() {
            object
                .also
                .extend(self.object(branch, &|| format!("{own}|{number}"), parent));
        }
        if schema.reference.is_some() {
            object
                .also
                .extend(self.object(schema, &String::new, parent));
        }
        self.objects[index] = object;
    }

    fn judge(
        &self,
        holder: &Schema,
        parent: &str,
        name: &str,
        property: &Schema,
        kind: Kind,
    ) -> Option<Member> {
        let declares = |base: &&String| {
            self.api
                .schemas
                .get(*base)
                .is_some_and(|base| base.properties.contains_key(name))
        };
        let mut parents = [parent].into_iter().chain(
            holder
                .notes
                .inherits
                .iter()
                .filter(declares)
                .map(String::as_str),
        );
        if let Some(finding) =
            parents.find_map(|parent| judge_property(self.api, parent, name, property))
        {
            return Some(Member::Sensitive(
                name.to_owned().into(),
                finding.class,
                finding.reason.into(),
            ));
        }
        // A declared object of scalars looks like an open map at run time.
        let alarms = judge_name(
            name,
            "",
            if kind == Kind::Object {
                Kind::Map
            } else {
                kind
            },
        );
        alarms
            .filter(|finding| finding.class != Class::Personal)
            .map(|_| Member::Harmless(name.to_owned().into()))
    }

    /// The kind of a value or of a list's items, and whether it is a list.
    fn kind(&self, mut schema: &'a Schema) -> (Kind, bool) {
        const MAX_STEPS: usize = 12;
        let mut is_list = false;
        for _ in 0..MAX_STEPS {
            is_list |= schema.kind == Some(Type::Array);
            let referenced = schema
                .reference
                .as_ref()
                .and_then(|name| self.api.schemas.get(name));
            match referenced
                .or(schema.items.as_deref())
                .or(schema.any_of.first().filter(|_| schema.kind.is_none()))
            {
                Some(inner) => schema = inner,
                None => break,
            }
        }
        let kind = match schema.kind {
            Some(Type::String) => Kind::Text,
            Some(Type::Integer | Type::Number) => Kind::Number,
            Some(Type::Boolean) => Kind::Boolean,
            Some(Type::Object) if has_structure(schema) => Kind::Object,
            Some(Type::Object) => Kind::Map,
            Some(Type::Array | Type::Null) | None => Kind::Unknown,
        };
        (kind, is_list)
    }

    /// The part of the graph that leads to a finding, or to an object that a rule names.
    pub fn shapes(&mut self, ruled: &HashSet<String>, with_personal: bool) -> Shapes {
        for members in self.findings.values_mut() {
            members.retain(|member| {
                with_personal || !matches!(member, Member::Sensitive(_, Class::Personal, _))
            });
        }
        let mut holders = vec![Vec::new(); self.objects.len()];
        for (index, object) in self.objects.values().enumerate() {
            let held = object
                .fields
                .values()
                .filter_map(|field| field.holds.as_ref())
                .chain(&object.others)
                .chain(&object.also);
            held.filter_map(|name| self.objects.get_index_of(name))
                .for_each(|held| holders[held].push(index));
        }
        let mut pending: Vec<usize> = self
            .findings
            .iter()
            .filter(|(_, members)| !members.is_empty())
            .map(|(&index, _)| index)
            .collect();
        pending.extend(
            ruled
                .iter()
                .filter_map(|name| self.objects.get_index_of(name)),
        );
        let mut is_needed = vec![false; self.objects.len()];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_needed[index], true) {
                pending.extend(&holders[index]);
            }
        }
        let needed = |name: &String| {
            self.objects
                .get_index_of(name)
                .filter(|&index| is_needed[index])
                .map(|_| name.clone().into())
        };
        let mut shapes = Shapes::new();
        for (index, (name, object)) in self
            .objects
            .iter()
            .enumerate()
            .filter(|&(index, _)| is_needed[index])
        {
            let mut members = self.findings.remove(&index).unwrap_or_default();
            let held = object
                .fields
                .iter()
                .filter_map(|(name, field)| Some((name, needed(field.holds.as_ref()?)?)));
            members.extend(held.map(|(name, shape)| Member::Holds(name.clone().into(), shape)));
            for (field, alias) in &object.aliases {
                let renamed: Vec<_> = members
                    .iter()
                    .filter_map(|member| renamed(member, field, alias))
                    .collect();
                members.extend(renamed);
            }
            members.extend(object.others.iter().filter_map(needed).map(Member::Others));
            members.extend(object.also.iter().filter_map(needed).map(Member::Also));
            shapes.insert(name.clone().into(), Shape::new(name.clone(), members));
        }
        shapes
    }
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

/// Whether a value may hold named fields, at any depth.
fn has_structure(schema: &Schema) -> bool {
    schema.reference.is_some()
        || !schema.properties.is_empty()
        || schema.children().any(has_structure)
}
