//! Gives a tool a name that says something, where its id does not: [`tool_names`].
//!
//! The name from the id stays as an alias, so no better name may be another tool's name from its id.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use openapi2mcp_contract::naming::MAX_TOOL_NAME;
use openapi2mcp_contract::template;
use openapi2mcp_contract::words::{has_other_script, snake_case, without_accents};
use regex_lite::Regex;

use super::{abridge, from_id, from_route, literal_name, literal_names, mark, marked, usable};
use crate::curation::Curation;
use crate::spec::model::Operation;

/// The words of a handler's name that do not say what it acts on.
const VAGUE_WORDS: &str = "get find list read fetch query search select load create add save insert \
    new update edit modify put post patch delete remove del all one by id ids page paged batch many \
    info detail details data handle handler index show";

pub(in crate::compile) struct ToolName {
    pub listed: String,
    pub alias: Option<String>,
}

impl ToolName {
    /// The tools of an API under `apis` start with its name.
    pub fn prefixed(self, curation: &Curation) -> Self {
        let Some(label) = &curation.label else {
            return self;
        };
        Self {
            listed: with_prefix(label, &self.listed),
            alias: self.alias.map(|alias| with_prefix(label, &alias)),
        }
    }

    /// A tool of the curation keeps whichever of the two names it has.
    pub fn beside(mut self, curation: &Curation) -> Self {
        if curation.names_tool(&self.listed) {
            self.listed = self.alias.take().unwrap_or(self.listed);
        }
        self.alias.take_if(|alias| curation.names_tool(alias));
        self
    }
}

fn with_prefix(label: &str, name: &str) -> String {
    let whole = usable(format!("{label}_{name}"));
    if whole.len() <= MAX_TOOL_NAME {
        return whole;
    }
    let short = abridge(name, MAX_TOOL_NAME - label.len() - "__0000".len());
    format!("{label}_{short}_{:04x}", mark(name))
}

/// A name for every operation, so that none depends on which others are selected, or on their order.
pub(in crate::compile) fn tool_names(operations: &[Operation]) -> Vec<ToolName> {
    // An operation under `x-ms-paths` takes no name from one under `paths`.
    let usual = operations.partition_point(|operation| !operation.is_overload);
    let literal = literal_names(&operations[..usual]);
    let mut taken: HashSet<String> = literal.iter().cloned().collect();
    let ids = Ids::new(operations);
    let mut candidates: Vec<(usize, Vec<String>)> = Vec::new();
    for (index, operation) in operations.iter().enumerate() {
        let mut names = ids.better_names(operation);
        if operation.is_overload && names.is_empty() {
            names.push(literal_name(operation));
        }
        // A name that is as good as any stays.
        let own = literal.get(index);
        if !names.is_empty() && names.first() != own {
            candidates.push((index, names));
        }
    }

    let mut better = HashMap::new();
    for rank in 0..3 {
        let mut rivals = HashMap::<String, usize>::new();
        for name in candidates.iter().filter_map(|(_, names)| names.get(rank)) {
            *rivals.entry(name.clone()).or_default() += 1;
        }
        candidates.retain(|(index, names)| {
            let Some(name) = names.get(rank) else {
                return true;
            };
            if name.len() > MAX_TOOL_NAME || rivals[name] > 1 || !taken.insert(name.clone()) {
                return true;
            }
            better.insert(*index, name.clone());
            false
        });
    }
    for (index, names) in candidates {
        // Its literal name is from the route too, and says more than a mark would.
        if index < usual && operations[index].id.is_none() {
            continue;
        }
        let name = marked(&names[0], operations[index].route(), &mut taken);
        better.insert(index, name);
    }

    let mut literal = literal.into_iter();
    (0..operations.len())
        .map(|index| match (better.remove(&index), literal.next()) {
            (Some(listed), alias) => ToolName { listed, alias },
            (None, literal) => ToolName {
                listed: literal.unwrap_or_default(),
                alias: None,
            },
        })
        .collect()
}

/// The ids of a spec, since a generator numbers those that would be the same.
struct Ids<'a> {
    /// How many operations have each handler.
    handlers: HashMap<&'a str, usize>,
    /// The handlers whose name some id has with no number.
    unnumbered: HashSet<&'a str>,
    /// The handlers that a second id has too, with a number or with none.
    twinned: HashSet<&'a str>,
}

impl<'a> Ids<'a> {
    fn new(operations: &'a [Operation]) -> Self {
        let mut ids = Self {
            handlers: HashMap::new(),
            unnumbered: HashSet::new(),
            twinned: HashSet::new(),
        };
        for operation in operations {
            let Some(id) = operation.id.as_deref() else {
                continue;
            };
            match without_number(id) {
                Some(stem) => ids.twinned.insert(stem),
                None if ids.unnumbered.contains(id) => ids.twinned.insert(id),
                None => ids.unnumbered.insert(id),
            };
            let handler = decorated_handler(id, operation).or(without_number(id));
            *ids.handlers.entry(handler.unwrap_or(id)).or_default() += 1;
        }
        ids
    }

    /// The names that would say more than the literal one, best first.
    fn better_names(&self, operation: &Operation) -> Vec<String> {
        let Some(id) = operation.tool_name.as_deref().or(operation.id.as_deref()) else {
            let name = from_route(operation, &telling_path(operation));
            return if name == literal_name(operation) {
                Vec::new()
            } else {
                vec![name]
            };
        };
        if has_other_script(id) {
            if holds_whole_id(id) && decorated_handler(id, operation).is_none() {
                return Vec::new();
            }
            // Without a stray word, the literal name is from the route already.
            return match from_id(operation, id) {
                Some(_) => route_names(operation),
                None => Vec::new(),
            };
        }
        if operation.tool_name.is_none() && is_hash(id) {
            return route_names(operation);
        }
        if operation.tool_name.is_none()
            && let Some(handler) = self.made_up_from(id, operation)
        {
            let mut names = route_names(operation);
            if self.handlers.get(handler) == Some(&1)
                && let Some(name) = from_id(operation, &without_accents(handler))
                && name.contains('_')
                && !is_vague(&name)
            {
                names.insert(0, name);
            }
            return names;
        }
        if id.is_ascii() {
            return Vec::new();
        }
        let folded = from_id(operation, &without_accents(id));
        Vec::from_iter(folded.filter(|name| *name != literal_name(operation)))
    }

    /// The name of the handler that a generator made this id from, if one did.
    fn made_up_from<'i>(&self, id: &'i str, operation: &Operation) -> Option<&'i str> {
        if let Some(handler) = decorated_handler(id, operation) {
            return Some(handler);
        }
        let is_vague_id = |id| from_id(operation, id).is_some_and(|name| is_vague(&name));
        match without_number(id) {
            // `sha_256` is no second `sha`.
            Some(stem) if self.unnumbered.contains(stem) || is_vague_id(stem) => Some(stem),
            None if self.twinned.contains(id) && is_vague_id(id) => Some(id),
            _ => None,
        }
    }
}

/// The `delete` of `delete_2` or `delete2`.
fn without_number(id: &str) -> Option<&str> {
    let before = id.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = &id[before.len()..];
    if number.parse::<u8>().is_err() || number.starts_with('0') {
        return None;
    }
    match before.strip_suffix('_') {
        Some("") => None,
        Some(stem) => Some(stem),
        // In `oauth2` and `getV2` the digit is part of the name.
        None => is_vague(&snake_case(before)).then_some(before),
    }
}

/// swagger-php gives an operation with no id an MD5 sum, and gateways a UUID.
fn is_hash(id: &str) -> bool {
    id.len() >= 16 && id.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// Whether words of ASCII stand apart from the other script, as in `listUsers_用户列表`.
fn holds_whole_id(id: &str) -> bool {
    let mut stretches = id.split(|c: char| !c.is_ascii()).enumerate();
    stretches.any(|(index, stretch)| {
        let stands_apart = index == 0 || !stretch.starts_with(char::is_alphanumeric);
        let name = snake_case(stretch.trim_matches(|c: char| !c.is_alphabetic()));
        stands_apart && name.contains('_') && !is_vague(&name)
    })
}

/// In gRPC's `/v1/{name=shelves/*}`, only the rule says what is acted on.
fn telling_path(operation: &Operation) -> String {
    let written = operation.written_path();
    let has_segments = template::variables(written).any(|variable| variable.written.contains('='));
    let path = if has_segments {
        written
    } else {
        &operation.path
    };
    without_accents(path).to_string()
}

/// The `create` of Springfox's `createUsingPOST_6`, or of FastAPI's `create_carts__id__post`.
fn decorated_handler<'i>(id: &'i str, operation: &Operation) -> Option<&'i str> {
    let method = operation.method.as_str();
    let undecorated = id.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    if let Some(handler) = undecorated.strip_suffix(method) {
        return handler.strip_suffix("Using");
    }
    let with_path = id.strip_suffix(&format!("_{}", method.to_ascii_lowercase()))?;
    let path = operation.path.replace(|c: char| !c.is_alphanumeric(), "_");
    with_path
        .strip_suffix(&path)
        .filter(|name| !name.is_empty())
}

fn is_vague(name: &str) -> bool {
    name.split('_')
        .all(|word| VAGUE_WORDS.split(' ').any(|vague| vague == word))
}

/// From the path without what every path starts with, and from all of it.
fn route_names(operation: &Operation) -> Vec<String> {
    static ROOT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(/(api|rest|v[\d.]+))+/").expect("the pattern is valid"));
    let path = telling_path(operation);
    let short = ROOT.replace(&path, "/");
    vec![from_route(operation, &short), from_route(operation, &path)]
}

#[cfg(test)]
mod tests {
    use openapi2mcp_contract::naming;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn operation(method: &str, path: &str, id: Option<&str>) -> Operation {
        Operation {
            method: method.into(),
            path: path.into(),
            id: id.map(Into::into),
            ..Operation::default()
        }
    }

    fn listed(operations: &[Operation]) -> Vec<String> {
        let names = tool_names(operations);
        names.into_iter().map(|name| name.listed).collect()
    }

    #[test]
    fn made_up_ids_give_way() {
        let cases = [
            ("/api/v1/recipes", "create", "post_recipes"),
            ("/api/v1/reviews", "create_1", "post_reviews"),
            ("/v1/tags", "saveUsingPOST_6", "post_v1_tags"),
            ("/v2/tags", "saveUsingPOST_7", "post_v2_tags"),
            ("/pans", "findAllUsingPOST", "post_pans"),
            ("/menus", "publishMenuUsingPOST_2", "publish_menu"),
            ("/a/{a_id}", "bake_cake_a__a_id__post", "bake_cake"),
            ("/b/", "root_b__post", "post_b"),
            ("/c", "addCook", "add_cook"),
            ("/d", "addCook_1", "post_d"),
            ("/e", "sha_1", "sha_1"),
            ("/f", "save", "save"),
            ("/h", "update1", "post_h"),
            ("/i", "index", "post_i"),
            ("/j", "index", "post_j"),
            ("/k", "3f2a9c0d4b5e6f708192a3b4c5d6e7f8", "post_k"),
            ("/l", "getV2", "get_v2"),
            ("/m", "listUsers_用户列表", "list_users"),
            ("/n", "获取userName", "post_n"),
            ("/g", "listarAções", "listar_acoes"),
            ("/members/{n}", "按ID查询会员", "post_members_by_n"),
        ];
        let operations = cases.map(|(path, id, _)| operation("POST", path, Some(id)));
        assert_eq!(listed(&operations), cases.map(|(_, _, name)| name));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn every_literal_name_still_leads_to_its_own_operation(
            routes in prop::collection::btree_map(
                "(/api|/v[12])?(/[abé注]|/\\{a\\}|/c{50}){1,2}",
                prop::option::of("(get|getA|get_[ab]|[aé注]{1,2}|\\PC{0,9})(UsingGET)?(_[12])?|get_a_[ab]_get"),
                1..30,
            ),
        ) {
            let mut operations: Vec<_> = routes.iter().map(|(path, id)| operation("GET", path, id.as_deref())).collect();
            let names = tool_names(&operations);
            let all: Vec<_> = names.iter().flat_map(|name| name.alias.iter().chain([&name.listed])).collect();
            prop_assert!(all.iter().all(|name| naming::is_tool_name(name)), "{all:?}");
            prop_assert_eq!(all.iter().collect::<HashSet<_>>().len(), all.len());
            for (name, literal) in names.iter().zip(literal_names(&operations)) {
                prop_assert_eq!(name.alias.as_ref().unwrap_or(&name.listed), &literal);
            }
            operations.reverse();
            prop_assert!(listed(&operations).iter().rev().eq(names.iter().map(|name| &name.listed)));
        }
    }
}
