//! Schemas that a framework writes for something else than they say, and that no request could follow.

use std::collections::{HashSet, VecDeque};

use indexmap::IndexSet;
use openapi2mcp_contract::{Schema, Type};

use crate::spec::model::Api;

/// Java's generators write `Map<String, Object>` as a map of objects.
pub(super) fn open_map_of_anything(schema: &mut Schema) {
    let Some(values) = &mut schema.additional_properties else {
        return;
    };
    let any_object = Schema {
        description: values.description.clone(),
        nullable: values.nullable,
        notes: values.notes.clone(),
        ..Schema::of(Type::Object)
    };
    if **values == any_object {
        values.kind = None;
    }
}

/// To Kubernetes, `8080` is a port's number and `"8080"` its name.
pub(super) fn split_int_or_string(schema: &mut Schema) {
    if schema.format.as_deref() == Some(Schema::INT_OR_STRING)
        && schema.kind == Some(Type::String)
        && schema.choices.is_empty()
        && schema.any_of.is_empty()
    {
        schema.kind = None;
        schema.any_of = vec![Schema::of(Type::Integer), Schema::of(Type::String)];
    }
}

/// A closed branch is meant to take the properties that stand beside its union, those of another
/// union too. Says whether a shared schema was copied.
pub(super) fn admit_common_properties(schema: &mut Schema, api: &Api) -> bool {
    // Of several unions that must hold, all but the first are in `all_of`.
    let further = schema.all_of.iter().flat_map(|rule| &rule.any_of);
    let branches = reachable(schema.any_of.iter().chain(further), api);
    if !branches.iter().any(|branch| branch.closed) {
        return false;
    }
    let mut names = IndexSet::new();
    for holder in [&*schema].into_iter().chain(branches) {
        for (name, property) in &holder.properties {
            if !api.is_read_only(property) {
                names.insert(name.clone());
            }
        }
    }
    let mut has_copied = admit(&names, &mut schema.any_of, api);
    for rule in &mut schema.all_of {
        has_copied |= admit(&names, &mut rule.any_of, api);
    }
    has_copied
}

/// The names that some branch declares are what tells the branches apart, and stay where they are.
/// A branch that is a union gets the others to hand on.
fn admit(names: &IndexSet<String>, union: &mut [Schema], api: &Api) -> bool {
    let mut common: Vec<&String> = names.iter().collect();
    for branch in reachable(&*union, api) {
        common.retain(|name| !branch.properties.contains_key(*name));
    }
    // A union with a branch that only denies was read from a condition, and means what it says.
    let is_condition = union
        .iter()
        .any(|branch| branch.not.is_some() && branch.properties.is_empty());
    if common.is_empty() || is_condition {
        return false;
    }
    let mut has_copied = false;
    for branch in union {
        if !reachable([&*branch], api).iter().any(|inner| inner.closed) {
            continue;
        }
        let (target, name) = api.resolve(branch);
        has_copied |= name.is_some();
        let mut open = target.clone();
        open.when = branch.when.take();
        // Their rules are beside the union.
        let names = common.iter().map(|&name| (name.clone(), Schema::default()));
        open.properties.extend(names);
        *branch = open;
    }
    has_copied
}

/// These branches and those of the unions among them, with references followed once each.
fn reachable<'a>(branches: impl IntoIterator<Item = &'a Schema>, api: &'a Api) -> Vec<&'a Schema> {
    let mut pending: VecDeque<&Schema> = branches.into_iter().collect();
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while let Some(branch) = pending.pop_front() {
        let (target, name) = api.resolve(branch);
        if name.is_none() || seen.insert(name) {
            pending.extend(&target.any_of);
            found.push(target);
        }
    }
    found
}

/// A JSON Patch is a list, though Kubernetes declares one object for every type of patch.
pub(super) fn json_patch() -> Schema {
    let text = Schema::of(Type::String);
    let verbs = ["add", "remove", "replace", "move", "copy", "test"];
    let verb = Schema {
        choices: verbs.map(Into::into).into(),
        ..text.clone()
    };
    let members = [
        ("op", verb),
        ("path", text.clone()),
        ("from", text),
        ("value", Schema::default()),
    ];
    let step = Schema {
        properties: members.map(|(name, rules)| (name.to_owned(), rules)).into(),
        required: vec!["op".to_owned(), "path".to_owned()],
        ..Schema::of(Type::Object)
    };
    Schema {
        items: Some(Box::new(step)),
        ..Schema::of(Type::Array)
    }
}
