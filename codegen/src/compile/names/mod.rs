//! The names of servers, tools and arguments: valid for every host, distinct, and stable.

mod telling;
mod variable;

use std::collections::{HashMap, HashSet};

use openapi2mcp_contract::naming::{self, API_SUFFIX, MAX_ARGUMENT_NAME, MAX_TOOL_NAME};
use openapi2mcp_contract::words::{snake_case, with_plain_plurals, without_accents};
use openapi2mcp_contract::{Input, Place};

pub(super) use self::telling::{ToolName, tool_names};
pub(super) use self::variable::variable;
use crate::curation::Curation;
use crate::diagnostic::{Diagnostics, Origin};
use crate::spec::model::Operation;

/// The `given` name wins over the curation's, and that over the `fallback`.
pub(super) fn server_name(
    given: Option<String>,
    fallback: String,
    curation: &Curation,
    diagnostics: &mut Diagnostics,
) -> String {
    let name = given.or(curation.name.clone()).unwrap_or(fallback);
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if !is_plain {
        let origin = if curation.name.as_ref() == Some(&name) {
            curation.origin.child("name")
        } else {
            Origin::root("--name")
        };
        diagnostics.error(
            &origin,
            format!("`{name}` cannot name a server, since it prefixes its variables"),
            "use a letter, then letters, digits, `-` and `_`",
        );
    }
    name
}

pub(super) fn check_argument_name(name: &str, origin: &Origin, diagnostics: &mut Diagnostics) {
    if !naming::is_argument_name(name) || naming::OWN_ARGUMENTS.contains(&name) {
        diagnostics.error(
            origin,
            format!("`{name}` cannot name an argument"),
            "use up to 64 letters, digits and `_`, starting with a letter",
        );
    }
}

/// Each operation's name as the ASCII of its id spells it. Callers rely on these, so they never change.
fn literal_names(operations: &[Operation]) -> Vec<String> {
    let wanted: Vec<String> = operations.iter().map(literal_name).collect();
    let mut rivals = HashMap::<&str, Rivals>::new();
    for (name, operation) in wanted.iter().zip(operations) {
        rivals.entry(name).or_default().add(operation);
    }
    let mut taken = HashSet::new();
    let mut to_mark = Vec::new();
    for (index, (name, operation)) in wanted.iter().zip(operations).enumerate() {
        if name.len() <= MAX_TOOL_NAME && rivals[&**name].are_led_by(operation) {
            taken.insert(name.clone());
        } else {
            to_mark.push(index);
        }
    }
    // Rivals are all told apart by a mark, so that reordering the spec cannot swap two tools.
    let mut names = wanted.clone();
    for index in to_mark {
        let name = &wanted[index];
        let seed = match rivals[&**name].all {
            1 => name.clone(),
            _ => operations[index].route(),
        };
        names[index] = marked(name, seed, &mut taken);
    }
    names
}

/// How many operations want one name.
#[derive(Default)]
struct Rivals {
    all: usize,
    /// Those that are not deprecated.
    current: usize,
}

impl Rivals {
    fn add(&mut self, operation: &Operation) {
        self.all += 1;
        self.current += usize::from(!operation.deprecated);
    }

    fn are_led_by(&self, operation: &Operation) -> bool {
        self.all == 1 || (self.current == 1 && !operation.deprecated)
    }
}

/// Takes the first free name that ends in a mark made from `seed`.
fn marked(name: &str, mut seed: String, taken: &mut HashSet<String>) -> String {
    loop {
        let marked = format!("{}_{:04x}", abridge(name, MAX_TOOL_NAME - 5), mark(&seed));
        if taken.insert(marked.clone()) {
            return marked;
        }
        seed.push('+');
    }
}

fn literal_name(operation: &Operation) -> String {
    [&operation.tool_name, &operation.id]
        .into_iter()
        .flatten()
        .find_map(|id| from_id(operation, id))
        .unwrap_or_else(|| from_route(operation, operation.written_path()))
}

fn from_id(operation: &Operation, id: &str) -> Option<String> {
    let name = snake_case(&with_plain_plurals(id));
    if name.chars().next()?.is_ascii_lowercase() {
        return Some(usable(name));
    }
    Some(usable(snake_case(&format!("{} {name}", operation.method))))
}

fn from_route(operation: &Operation, path: &str) -> String {
    let words = format!("{} {}", operation.method, path.replace('{', " by "));
    usable(snake_case(&words))
}

fn usable(name: String) -> String {
    match name {
        name if naming::OWN_TOOLS.contains(&&*name) => name + API_SUFFIX,
        name if !name.starts_with(|c: char| c.is_ascii_lowercase()) => format!("call_{name}"),
        name => name,
    }
}

/// Drops words from the middle: a long id starts with its area and ends with what sets it apart.
fn abridge(name: &str, limit: usize) -> String {
    let mut words: Vec<&str> = name.split('_').collect();
    let mut length = name.len();
    while length > limit && words.len() > 2 {
        length -= words.remove(words.len() / 2).len() + 1;
    }
    naming::clip(&words.join("_"), limit).to_owned()
}

/// FNV-1a, folded. It is spelled out because a name must never change with a library's version.
fn mark(text: &str) -> u32 {
    let hash = text.bytes().fold(0x811c_9dc5_u32, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    });
    (hash >> 16) ^ (hash & 0xffff)
}

/// Gives each input its argument name. What the server sets comes last, so it takes no name away.
pub(super) fn name_inputs(inputs: &mut [Input]) {
    let spelled: Vec<_> = inputs.iter().map(|input| input.name.clone()).collect();
    let mut order: Vec<&mut Input> = inputs.iter_mut().collect();
    order.sort_by_key(|input| {
        (
            !input.is_argument(),
            input.place,
            !naming::is_argument_name(&input.name),
        )
    });
    let mut taken = HashMap::<String, Place>::new();
    for input in order {
        let mut name = argument_name(&input.name);
        if let Some(place) = taken.get(&name)
            && place.word() != input.place.word()
        {
            name = with_suffix(&name, input.place.word());
        }
        let mut free = name.clone();
        let mut number = 1;
        while taken.contains_key(&free) {
            number += 1;
            free = with_suffix(&name, &number.to_string());
        }
        taken.insert(free.clone(), input.place);
        input.name = free.into();
    }
    // The API's name says more where it has accents, or where a path wrote more than the name.
    for (input, spelled) in inputs.iter_mut().zip(spelled) {
        let name = argument_name(&without_accents(&input.wire));
        if name == argument_name(&spelled) {
            continue;
        }
        let choices = [name.clone(), with_suffix(&name, input.place.word())];
        if let Some(free) = choices.into_iter().find(|name| !taken.contains_key(name)) {
            taken.insert(free.clone(), input.place);
            input.alias = Some(std::mem::replace(&mut input.name, free.into()));
        }
    }
}

fn with_suffix(name: &str, suffix: &str) -> String {
    let stem = naming::clip(name, MAX_ARGUMENT_NAME - suffix.len() - 1);
    format!("{stem}_{suffix}")
}

fn argument_name(wire: &str) -> String {
    if naming::OWN_ARGUMENTS.contains(&wire) || naming::OWN_KEYS.contains(&wire) {
        return format!("{wire}{API_SUFFIX}");
    }
    if naming::is_argument_name(wire) {
        return wire.to_owned();
    }
    let name = snake_case(wire);
    let name = if name.starts_with(|c: char| c.is_ascii_lowercase()) {
        name
    } else {
        snake_case(&format!("arg {name}"))
    };
    abridge(&name, MAX_ARGUMENT_NAME)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn operation(path: &str, id: Option<&str>) -> Operation {
        Operation {
            method: "GET".into(),
            path: path.into(),
            id: id.map(Into::into),
            ..Operation::default()
        }
    }

    #[test]
    fn awkward_ids_get_plain_names() {
        let cases = [
            (Some("HTTPProxy.listAll"), "http_proxy_list_all"),
            (
                Some("floatingIPs_listURLsByID"),
                "floating_ips_list_urls_by_id",
            ),
            (Some("3dModels"), "get_3d_models"),
            (Some("searchTools"), "search_tools_api"),
            (Some("注文"), "get_carts_by_cart_id_lines"),
            (None, "get_carts_by_cart_id_lines"),
            (
                Some("teams/list-every-single-member-of-a-team-in-an-organization"),
                "teams_list_every_single_in_an_organization_",
            ),
        ];
        for (id, expected) in cases {
            let name = literal_names(&[operation("/carts/{cartId}/lines", id)]).remove(0);
            assert_eq!(
                if expected.ends_with('_') {
                    &name[..name.len() - 4]
                } else {
                    &name
                },
                expected
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_ids_give_valid_distinct_names_in_any_order(ids in prop::collection::vec(prop::option::of("[aA1_./é ]{0,4}|[ab_]{45,70}|\\PC{0,20}"), 1..30)) {
            let mut operations: Vec<_> = ids.iter().enumerate().map(|(n, id)| operation(&format!("/{n}"), id.as_deref())).collect();
            let names = literal_names(&operations);
            prop_assert!(names.iter().all(|name| naming::is_tool_name(name)), "{names:?}");
            prop_assert_eq!(names.iter().collect::<HashSet<_>>().len(), names.len());
            operations.reverse();
            prop_assert!(literal_names(&operations).iter().rev().eq(&names));
        }

        #[test]
        fn any_parameters_give_valid_distinct_arguments(
            wires in prop::collection::vec(("[a_2\\[é]{0,3}|a{60,70}|_fields", prop::sample::select(&[Place::Path, Place::Query, Place::Member])), 1..30),
        ) {
            let mut inputs: Vec<_> = wires.into_iter().map(|(wire, place)| Input::new(place, wire, "{}")).collect();
            name_inputs(&mut inputs);
            prop_assert!(inputs.iter().all(|input| naming::is_argument_name(&input.name) && input.name != naming::FIELDS));
            let all: Vec<_> = inputs.iter().flat_map(|input| input.alias.iter().chain([&input.name])).collect();
            prop_assert_eq!(all.iter().collect::<HashSet<_>>().len(), all.len());
        }
    }
}
