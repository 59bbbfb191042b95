//! Schemas that a framework writes for something else than they say, and that no request could follow.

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

/// A closed branch is meant to take the properties that stand beside its union. Those that some
/// branch declares are what tells the branches apart. Says whether a shared schema was copied.
pub(super) fn admit_common_properties(schema: &mut Schema, api: &Api) -> bool {
    let mut branches = schema.any_of.iter().map(|branch| api.resolve(branch).0);
    if !branches.any(|branch| branch.closed) {
        return false;
    }
    let mut common: Vec<&String> = schema.properties.keys().collect();
    for branch in &schema.any_of {
        let (branch, _) = api.resolve(branch);
        common.retain(|name| !branch.properties.contains_key(*name));
    }
    common.retain(|name| !api.is_read_only(&schema.properties[*name]));
    let mut has_copied = false;
    for branch in &mut schema.any_of {
        let (target, name) = api.resolve(branch);
        if !target.closed || common.is_empty() {
            continue;
        }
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
