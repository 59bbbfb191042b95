//! What a server tells a model of the API and of each reply: [`about`] and [`add`].

use std::collections::{HashMap, HashSet, VecDeque};

use openapi2mcp_contract::guide::{OUTLINE_DEPTH, Outline};
use openapi2mcp_contract::listing::shorten;
use openapi2mcp_contract::naming::clip;
use openapi2mcp_contract::{Contracts, Text, Tool, Type};
use serde_json::{Value, json};

use super::prose;
use crate::compiled::{ReplyObject, ReplyObjects, ToolDetails};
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

/// Says which objects each tool gives, and outlines each object once.
pub(super) fn add(
    contracts: &mut Contracts,
    sources: &[Option<&Operation>],
    details: &HashMap<String, ToolDetails>,
    api: &Api,
    objects: &ReplyObjects,
) {
    let mut pending = VecDeque::new();
    for (tool, source) in contracts.tools.iter_mut().zip(sources) {
        if let Some(output) = tool.output() {
            if let Value::Object(members) = output {
                let name = Text::from(format!("the output of {}", tool.name));
                let outline = Outline {
                    fields: Vec::from_iter(members.keys().map(|key| (&**key, "any", None))),
                    also: Vec::new(),
                };
                contracts.outlines.insert(name.clone(), text(&outline));
                tool.gives.push(name);
            }
        } else if let (Some(source), Some(details)) = (source, details.get(&*tool.name))
            && has_fields(tool, source)
        {
            tool.gives = details.returns.iter().cloned().map(Text::from).collect();
            let mut contents = source.success_contents();
            tool.gives_list = !tool.gives.is_empty()
                && contents.any(|it| api.resolve(&it.schema).0.kind == Some(Type::Array));
            pending.extend(details.returns.iter().map(|name| (&**name, 1)));
        }
    }
    let mut seen = HashSet::new();
    while let Some((name, depth)) = pending.pop_front() {
        let Some(object) = objects.get(name) else {
            continue;
        };
        if !seen.insert(name) {
            continue;
        }
        for branch in &object.also {
            pending.push_front((branch, depth));
        }
        if depth < OUTLINE_DEPTH {
            let held = object.fields.values().flat_map(|field| &field.holds);
            pending.extend(held.chain(&object.others).map(|name| (&**name, depth + 1)));
        }
        let outline = outline(object, depth < OUTLINE_DEPTH);
        contracts.outlines.insert(name.to_owned().into(), outline);
    }
}

/// Whether the result is the reply's fields: not text, and not a loop's or a step's gathered list.
fn has_fields(tool: &Tool, source: &Operation) -> bool {
    let last = tool.steps().last();
    if last.is_some_and(|step| step.for_each.is_some() || step.paging.is_some()) {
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
    let types = Vec::from_iter(
        object
            .fields
            .values()
            .map(|field| [field.kind.word(), if field.is_list { "[]" } else { "" }].concat()),
    );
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

fn text(outline: &Outline<&str>) -> Text {
    let json = serde_json::to_string(outline);
    json.expect("lists of strings are JSON").into()
}
