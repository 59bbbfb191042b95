//! The keys that a request takes beside those that the spec declares.

use openapi2mcp_contract::{Input, Operation, Place, Schema, Type, naming};

use super::arguments::find;
use super::paths::first_key;

/// The rules for a body's other members, where its schema says outright that there may be some.
pub(super) fn declared(body: &Schema, inputs: &[Input]) -> Option<Schema> {
    if body.additional_properties.is_none() && body.pattern_properties.is_empty() {
        return None;
    }
    let left_out = body
        .properties
        .keys()
        .filter(|name| inputs.iter().all(|input| input.wire != name.as_str()));
    Some(Schema {
        additional_properties: body.additional_properties.clone(),
        closed: body.additional_properties.is_none(),
        pattern_properties: body.pattern_properties.clone(),
        property_names: body.property_names.clone(),
        forbidden: left_out.cloned().collect(),
        ..Schema::of(Type::Object)
    })
}

/// Lets a request take any other key, unless one argument is its whole body or query already.
pub(super) fn admit_any(operation: &mut Operation) {
    let is_whole = |input: &Input| matches!(input.place, Place::Body | Place::QueryString);
    if operation.others.is_none() && !operation.inputs.iter().any(is_whole) {
        operation.others = Some(Schema::of(Type::Object).into());
    }
}

/// Makes an input of a key that the curation names, if the request takes it. A key so near a
/// declared name is left to be reported, since it would pin the wrong one.
pub(super) fn declare(operation: &mut Operation, key: &str) {
    let (Some(others), None) = (&operation.others, find(&operation.inputs, key)) else {
        return;
    };
    let (others, name) = (others.get(), first_key(key));
    let is_slip = operation
        .inputs
        .iter()
        .any(|input| naming::is_slip_of(name, &input.name));
    if is_slip || others.closed || !naming::is_argument_name(name) {
        return;
    }
    let schema = others.additional_properties.as_deref().cloned();
    let place = operation.place_of_others();
    let mut input = Input::new(place, name.to_owned(), schema.unwrap_or_default());
    input.merges = operation.is_merge_patch();
    operation.inputs.push(input);
}
