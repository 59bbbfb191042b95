//! What a server tells a model of the API and of each reply: [`about`] and [`add`].

use std::collections::{BTreeMap, HashMap, HashSet};

use openapi2mcp_contract::guide::{OUTLINE_DEPTH, Outline};
use openapi2mcp_contract::listing::shorten;
use openapi2mcp_contract::naming::{clip, glob_matches};
use openapi2mcp_contract::{Contracts, Text, Tool, Type};
use serde_json::{Value, json};

use super::{paths, prose};
use crate::compiled::{ReplyField, ReplyObject, ReplyObjects, ToolDetails, fields_of};
use crate::spec::model::{Api, Operation};

/// The spec's words stand in quotes, since they are not the server's.
pub(super) fn about(api: &Api) -> Option<Text> {
    let title = prose::plain(clip(&api.title, 1000));
    if title.is_empty() {
        return None;
    }
    let mut about = format!("Tools for the API {}.", json!(shorten(&title, 80)));
    let mut paragraphs = clip(&api.description, 4000).split("\n\n").map(|paragraph| {
        let lines = paragraph.lines().filter(|line| !line.starts_with('#'));
        prose::plain(&Vec::from_iter(lines).join("\n"))
    });
    if let Some(first) = paragraphs.find(|text| !text.is_empty() && *text != title) {
        about += &format!(" Its spec says: {}", json!(shorten(&first, 200)));
    }
    Some(about.into())
}

/// The spec's operation behind each tool's last request.
pub(super) fn sources<'a>(
    tools: &[Tool],
    details: &HashMap<String, ToolDetails>,
    api: &'a Api,
) -> Vec<Option<&'a Operation>> {
    let by_route: HashMap<_, _> = api.operations.iter().map(|it| (it.route(), it)).collect();
    let source = |tool: &Tool| {
        if tool.steps().last().is_some_and(|step| step.api.is_some()) {
            return None;
        }
        let route = details.get(&*tool.name)?.operations.last()?;
        by_route.get(route).copied()
    };
    tools.iter().map(source).collect()
}

/// Says which objects each tool gives.
pub(super) fn name_replies(
    tools: &mut [Tool],
    sources: &[Option<&Operation>],
    details: &HashMap<String, ToolDetails>,
    api: &Api,
) {
    for (tool, source) in tools.iter_mut().zip(sources) {
        if let (Some(source), Some(details)) = (source, details.get(&*tool.name))
            && has_fields(tool, source)
        {
            tool.gives = details.returns.iter().cloned().map(Text::from).collect();
            let mut contents = source.success_contents();
            tool.gives_list = !tool.gives.is_empty()
                && contents.any(|it| api.resolve(&it.schema).0.kind == Some(Type::Array));
        }
    }
}

/// Outlines each object once. A tool with `output` or `select` gets outlines of its own.
pub(super) fn add(contracts: &mut Contracts, objects: &ReplyObjects) {
    let mut writer = Writer {
        objects,
        outlines: &mut contracts.outlines,
        pending: Vec::new(),
    };
    for tool in &mut contracts.tools {
        let own = format!("result of {}", tool.name);
        let declared = tool
            .gives
            .iter()
            .filter_map(|name| objects.get_key_value(&**name));
        let roots = Vec::from_iter(declared.map(|(name, _)| &**name));
        if let Some(Value::Object(members)) = tool.output() {
            let keys = members.keys().map(|key| (&**key, "any", None));
            let outline = Outline {
                fields: keys.collect(),
                also: Vec::new(),
            };
            writer.outlines.insert(own.clone().into(), text(&outline));
            tool.gives = vec![own.into()];
        } else if tool.select.is_empty() || roots.is_empty() {
            writer
                .pending
                .extend(roots.into_iter().map(|name| (name, 1)));
        } else {
            let paths = Vec::from_iter(tool.select.iter().map(|path| paths::from_root(path, tool)));
            let paths = Vec::from_iter(paths.iter().map(String::as_str));
            writer.add_selected(&own, &roots, &paths, 1);
            tool.gives = vec![own.into()];
        }
    }
    writer.add_pending();
}

struct Writer<'a> {
    objects: &'a ReplyObjects,
    outlines: &'a mut BTreeMap<Text, Text>,
    /// Objects that come back whole, each with its level.
    pending: Vec<(&'a str, usize)>,
}

impl<'a> Writer<'a> {
    /// So that a field which `select` leaves out changes no generated file.
    fn add_selected(&mut self, own: &str, names: &[&str], paths: &[&str], depth: usize) {
        let mut outline = Outline::<String>::default();
        for (name, (field, holds)) in fields_of(self.objects, names) {
            let rests = Vec::from_iter(paths.iter().filter_map(|path| after(name, path)));
            if rests.is_empty() {
                continue;
            }
            let mut add = |held| outline.fields.push((name.to_owned(), type_of(field), held));
            if holds.is_empty() || depth == OUTLINE_DEPTH {
                add(None);
            } else if rests.contains(&"") {
                for held in holds {
                    add(Some(held.to_owned()));
                    self.pending.push((held, depth + 1));
                }
            } else {
                let inner = format!("{own}.{name}");
                self.add_selected(&inner, &holds, &rests, depth + 1);
                add(Some(inner));
            }
        }
        self.outlines.insert(own.to_owned().into(), text(&outline));
    }

    /// Shallow ones first, so that each is outlined for its highest place.
    fn add_pending(mut self) {
        let mut seen = HashSet::new();
        for level in 1..=OUTLINE_DEPTH {
            let here = self.pending.iter().filter(|(_, depth)| *depth == level);
            let mut names = Vec::from_iter(here.map(|(name, _)| *name));
            while let Some(name) = names.pop() {
                let Some(object) = self.objects.get(name) else {
                    continue;
                };
                if !seen.insert(name) {
                    continue;
                }
                names.extend(object.also.iter().map(String::as_str));
                let held = object.fields.values().flat_map(|field| &field.holds);
                let held = held.chain(&object.others);
                self.pending.extend(held.map(|name| (&**name, level + 1)));
                let outline = outline(object, level < OUTLINE_DEPTH);
                self.outlines.insert(name.to_owned().into(), outline);
            }
        }
    }
}

/// What is left of a dotted path past this field, if it leads through it.
fn after<'p>(field: &str, path: &'p str) -> Option<&'p str> {
    if path == field {
        return Some("");
    }
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    paths::below(path, field).or((field == "*" || glob_matches(step, field)).then_some(rest))
}

fn type_of(field: &ReplyField) -> String {
    [field.kind.word(), if field.is_list { "[]" } else { "" }].concat()
}

/// Whether the result is the reply's fields: not text, and not a loop's or a step's gathered list.
fn has_fields(tool: &Tool, source: &Operation) -> bool {
    let last = tool.steps().last();
    if tool.output().is_some()
        || last.is_some_and(|step| step.for_each.is_some() || step.paging.is_some())
    {
        return false;
    }
    let is_json = |media_type: &str| media_type.contains("json") || media_type == "*/*";
    match tool.operations().last().and_then(|it| it.accept.as_deref()) {
        _ if !tool.select.is_empty() || tool.paging.is_some() => true,
        Some(accept) => is_json(accept),
        None => {
            let mut contents = source.replies.iter().flat_map(|reply| &reply.contents);
            contents.any(|content| is_json(&content.media_type))
        }
    }
}

fn outline(object: &ReplyObject, leads_on: bool) -> Text {
    let types = Vec::from_iter(object.fields.values().map(type_of));
    let mut outline = Outline {
        fields: Vec::with_capacity(types.len()),
        also: object.also.iter().map(String::as_str).collect(),
    };
    for ((name, field), kind) in object.fields.iter().zip(&types) {
        let holds = if leads_on {
            field.holds.as_deref()
        } else {
            None
        };
        outline.fields.push((name, kind, holds));
    }
    if let Some(others) = &object.others {
        outline
            .fields
            .push(("*", "object", leads_on.then_some(others)));
    }
    text(&outline)
}

fn text(outline: &impl serde::Serialize) -> Text {
    let json = serde_json::to_string(outline);
    json.expect("lists of strings are JSON").into()
}
