//! Arguments that the spec does not declare, where a request takes them.

use openapi2mcp_contract::naming::{self, OWN_ARGUMENTS, OWN_KEYS};
use openapi2mcp_contract::{Contracts, CredentialKind, Input, Operation, Schema};
use serde_json::Value;
use url::Url;

use crate::error::Error;
use crate::value::Arguments;

/// Takes out the arguments that are no input's.
pub(crate) fn take(operation: &Operation, arguments: &mut Arguments) -> Arguments {
    if operation.others.is_none() {
        return Arguments::new();
    }
    let (declared, others) = std::mem::take(arguments)
        .into_iter()
        .partition(|(name, _)| operation.inputs.iter().any(|input| input.name == **name));
    *arguments = declared;
    others
}

/// An input for each, unless an API could take its name for that of something else.
pub(super) fn inputs(
    operation: &Operation,
    others: Arguments,
    base_url: &Url,
    contracts: &Contracts,
) -> Result<Vec<(Input, Value)>, Error> {
    let Some(schema) = &operation.others else {
        return Ok(Vec::new());
    };
    let schema = schema.get();
    let taken = taken_names(operation, schema, base_url, contracts);
    let values = schema
        .additional_properties
        .as_deref()
        .cloned()
        .unwrap_or_default();
    let mut inputs = Vec::with_capacity(others.len());
    for (name, value) in others {
        let is_own = OWN_KEYS.contains(&&*name) || OWN_ARGUMENTS.contains(&&*name);
        // Some frameworks let `_method` turn a request into another operation.
        let is_method = name.trim().starts_with(['_', '.']) && could_mean(&name, "_method");
        if is_own || is_method || name.is_empty() || taken.iter().any(|own| could_mean(&name, own))
        {
            return Err(Error::argument(
                naming::clip(&name, 100),
                "cannot be set through this tool",
            ));
        }
        inputs.push((
            Input::new(operation.place_of_others(), name, values.clone()),
            value,
        ));
    }
    Ok(inputs)
}

fn taken_names(
    operation: &Operation,
    others: &Schema,
    base_url: &Url,
    contracts: &Contracts,
) -> Vec<String> {
    let mut names = others.forbidden.clone();
    names.extend(operation.inputs.iter().map(|input| input.wire.to_string()));
    for credential in &contracts.credentials {
        if let CredentialKind::Key { name, .. } = &credential.kind {
            names.push(name.to_string());
        }
    }
    let (_, literal_query) = operation.path.split_once('?').unwrap_or_default();
    let fixed = url::form_urlencoded::parse(literal_query.as_bytes()).chain(base_url.query_pairs());
    names.extend(fixed.map(|(name, _)| name.into_owned()));
    names
}

/// Frameworks differ on case and separators, and read `a[b]` or `a.b` as a way into `a`.
fn could_mean(given: &str, taken: &str) -> bool {
    let taken = letters(taken);
    let mut start = String::new();
    given.split(['[', '.', '\0']).any(|step| {
        start += &letters(step);
        start == taken
    })
}

fn letters(name: &str) -> String {
    let letters = name.chars().filter(|own| own.is_alphanumeric());
    // By way of upper case, since Go also takes a long s for an s.
    letters
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .collect()
}
