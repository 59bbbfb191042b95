//! What one file refers to, and the names it gives to its own schemas: [`Links::of`].

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexSet;
use url::Url;

use super::tree::Json;

/// Keys that hold sample data, in which a `$ref` is not worth a file or a request.
const SAMPLES: [&str; 6] = [
    "example",
    "examples",
    "x-examples",
    "x-ms-examples",
    "x-codeSamples",
    "x-code-samples",
];
/// Keys that hold a map whose own keys are the author's names, not keywords.
const NAME_MAPS: [&str; 9] = [
    "properties",
    "schemas",
    "definitions",
    "$defs",
    "parameters",
    "requestBodies",
    "responses",
    "pathItems",
    "securitySchemes",
];

#[derive(Default)]
pub(super) struct Links {
    /// Other files, in the order of their first mention.
    pub files: IndexSet<Url>,
    /// The schemas of each name, each with the identity of the schema whose `$id` it is under.
    anchors: HashMap<Rc<str>, Vec<(Option<usize>, Json)>>,
    pub ids: HashMap<Url, Json>,
    /// The scope of each reference that has one, by the identity of the object that holds it.
    pub scopes: HashMap<usize, Rc<Scope>>,
}

/// A schema with an `$id` or definitions of its own.
pub(super) struct Scope {
    pub schema: Json,
    pub id: Option<Url>,
}

impl Links {
    pub fn of(root: &Json, url: &Url) -> Self {
        let mut links = Self::default();
        links.visit(root, url, None, Role::Root);
        links
    }

    /// An anchor belongs to the nearest `$id`. Specs also name one from outside, so any will do
    /// where the resource has none.
    pub fn anchor(&self, resource: &Json, name: &str) -> Option<&Json> {
        let namesakes = self.anchors.get(name)?;
        let under = |wanted| namesakes.iter().find(|(own, _)| *own == wanted);
        let found = under(Some(resource.identity())).or_else(|| under(None));
        Some(&found.or(namesakes.first())?.1)
    }

    fn visit(&mut self, json: &Json, url: &Url, outer: Option<&Rc<Scope>>, role: Role) {
        for item in json.items() {
            self.visit(item, url, outer, Role::Keywords);
        }
        let own = if role == Role::Names {
            None
        } else {
            self.scope(json, url, outer, role)
        };
        let scope = own.as_ref().or(outer);
        for (key, value) in json.members() {
            match (&**key, value) {
                ("$ref" | "$dynamicRef", Json::String(reference)) => {
                    self.mention(reference, url, scope);
                    self.scopes
                        .extend(scope.map(|scope| (json.identity(), scope.clone())));
                }
                ("$anchor" | "$dynamicAnchor", Json::String(name)) => {
                    let resource = scope.filter(|scope| scope.id.is_some());
                    let resource = resource.map(|scope| scope.schema.identity());
                    let namesakes = self.anchors.entry(name.clone()).or_default();
                    namesakes.push((resource, json.clone()));
                }
                (_, Json::Null | Json::Bool(_) | Json::Number(_) | Json::String(_)) => {}
                _ if role == Role::Names => self.visit(value, url, scope, Role::Keywords),
                ("discriminator", _) => {
                    let targets = value.get("mapping").into_iter().flat_map(Json::members);
                    for target in targets
                        .filter_map(|(_, target)| target.as_str())
                        .filter(|target| is_address(target))
                    {
                        self.mention(target, url, None);
                    }
                }
                (key, _) if role == Role::Keywords && SAMPLES.contains(&key) => {}
                (key, _) if NAME_MAPS.contains(&key) => self.visit(value, url, scope, Role::Names),
                _ => self.visit(value, url, scope, Role::Keywords),
            }
        }
    }

    fn scope(
        &mut self,
        json: &Json,
        url: &Url,
        outer: Option<&Rc<Scope>>,
        role: Role,
    ) -> Option<Rc<Scope>> {
        let outer_id = outer.and_then(|scope| scope.id.as_ref());
        let id = json
            .get("$id")
            .or_else(|| json.get("$self"))
            .and_then(Json::as_str);
        let id = id
            .map(|id| id.trim_end_matches('#'))
            .filter(|id| !id.is_empty() && !id.contains('#'));
        if let Some(id) = id.and_then(|id| outer_id.unwrap_or(url).join(id).ok()) {
            self.ids.entry(id.clone()).or_insert_with(|| json.clone());
            return Some(Rc::new(Scope {
                schema: json.clone(),
                id: Some(id),
            }));
        }
        let defines = json
            .get("$defs")
            .or_else(|| json.get("definitions"))
            .is_some();
        (defines && role != Role::Root && outer.is_none()).then(|| {
            Rc::new(Scope {
                schema: json.clone(),
                id: None,
            })
        })
    }

    fn mention(&mut self, reference: &str, url: &Url, scope: Option<&Rc<Scope>>) {
        let address = reference.trim().split('#').next().unwrap_or_default();
        let by_id = || scope?.id.as_ref()?.join(address).ok();
        if !address.is_empty() && !by_id().is_some_and(|id| self.ids.contains_key(&id)) {
            self.files.extend(url.join(address));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The top of a file, whose keys may be keywords or names.
    Root,
    Keywords,
    Names,
}

/// Whether a discriminator's mapping gives a reference, not the name of a component.
pub(crate) fn is_address(target: &str) -> bool {
    target.contains(['/', '#'])
        || [".json", ".yaml", ".yml"]
            .iter()
            .any(|ending| target.ends_with(ending))
}
