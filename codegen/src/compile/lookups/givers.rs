//! What a tool can look up: [`Giver::of`].

use openapi2mcp_contract::template::is_literal;
use openapi2mcp_contract::{Method, Tool};

use super::needs::Need;
use super::words::{self, Noun, VALUE};
use crate::compiled::{ReplyObject, ReplyObjects};

/// Bounds the work on one reply.
const MAX_OBJECTS: usize = 12;
/// An object with more fields is a thing itself, and no page of a list.
const PAGE_FIELDS: usize = 10;

/// How well a tool finds one thing among many.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FindsBy {
    Listing,
    Name,
    Search,
}

impl FindsBy {
    fn of(tool: &Tool, segments: &[&str]) -> Self {
        if segments.iter().any(|segment| words::says_search(segment))
            || tool
                .arguments()
                .any(|input| words::takes_terms(&input.name))
        {
            return Self::Search;
        }
        if tool
            .arguments()
            .any(|input| words::takes_a_name(&input.name))
        {
            return Self::Name;
        }
        Self::Listing
    }
}

pub(super) struct Giver {
    pub steps: Vec<String>,
    /// What its path is about, unless that ends in a value.
    pub subject: Noun,
    /// What its reply lists, or else is.
    pub things: Vec<Noun>,
    /// It gives one thing, by its reply or else by its path.
    pub is_single: bool,
    pub finds: FindsBy,
    /// The whole noun of each id that it cannot do without.
    pub requires: Vec<Vec<String>>,
}

impl Giver {
    pub fn of(tool: &Tool, needs: &[Need<'_>], objects: &ReplyObjects) -> Option<Self> {
        let operation = tool.operations().last()?;
        let segments = words::segments(&operation.path);
        let last = segments.last().copied().unwrap_or_default();
        // Many APIs search by POST.
        let only_looks =
            !tool.destructive && is_literal(last) && (words::says_search(last) || last == "list");
        if !(tool.read_only || only_looks)
            || matches!(operation.method, Method::Head | Method::Options)
        {
            return None;
        }
        let steps = words::steps(&segments);
        let roots = Vec::from_iter(tool.gives.iter().map(|name| &**name));
        let mut things = Vec::new();
        if !tool.gives_list {
            add_listed(&roots, objects, 2, &mut things);
        }
        let is_single = match roots.is_empty() {
            true => !words::names_several(last),
            false => things.is_empty() && !tool.gives_list,
        };
        if things.is_empty() {
            things.extend(
                forms(&roots, objects)
                    .iter()
                    .map(|(name, _)| Noun::of_schema(name)),
            );
        }
        things.retain(|noun| !noun.is_empty());
        things.truncate(MAX_OBJECTS);
        let identifying = needs.iter().filter(|need| need.is_required && need.is_id);
        Some(Self {
            subject: match steps.last() {
                Some(step) if step != VALUE => words::subject(&segments),
                _ => Noun::default(),
            },
            steps,
            things,
            is_single,
            finds: FindsBy::of(tool, &segments),
            requires: identifying
                .map(|need| need.nouns.iter().map(|noun| noun.whole.clone()).collect())
                .collect(),
        })
    }

    pub fn nouns(&self) -> impl Iterator<Item = &Noun> {
        let all = [&self.subject].into_iter().chain(&self.things);
        all.filter(|noun| !noun.is_empty())
    }
}

/// The objects of these names, and the branches of their unions.
fn forms<'a>(names: &[&'a str], objects: &'a ReplyObjects) -> Vec<(&'a str, &'a ReplyObject)> {
    let (mut names, mut forms) = (names.to_vec(), Vec::new());
    let mut next = 0;
    while next < names.len().min(MAX_OBJECTS) {
        if let Some(object) = objects.get(names[next]) {
            forms.push((names[next], object));
            names.extend(object.also.iter().take(MAX_OBJECTS).map(String::as_str));
        }
        next += 1;
    }
    forms
}

/// What a page such as `{total, items: [...]}` lists, by the field's name and the items' schema.
fn add_listed(names: &[&str], objects: &ReplyObjects, depth: usize, things: &mut Vec<Noun>) {
    for (_, object) in forms(names, objects) {
        if object.fields.len() > PAGE_FIELDS || object.fields.contains_key("id") {
            continue;
        }
        for (name, field) in &object.fields {
            let Some(held) = field.holds.as_deref() else {
                continue;
            };
            if things.len() >= MAX_OBJECTS || name == "errors" {
                continue;
            }
            if field.is_list {
                things.push(Noun::of_schema(name));
                let items = forms(&[held], objects).into_iter();
                things.extend(items.map(|(name, _)| Noun::of_schema(name)));
            } else if depth > 1 {
                let before = things.len();
                add_listed(&[held], objects, depth - 1, things);
                if things.len() > before {
                    things.push(Noun::of_schema(name));
                }
            }
        }
    }
}
