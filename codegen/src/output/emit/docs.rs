//! Doc comments. Text from a spec appears only inside [`code`] spans, where it cannot become a
//! doctest, a link, a list or anything else that rustdoc or clippy would act on.

use openapi2mcp_contract::naming::clip;
use openapi2mcp_contract::{Definitions, Input, Operation, Place, Tool, Verdict};

use crate::compiled::Compiled;

const MAX_SPAN: usize = 160;
const MAX_ITEMS: usize = 40;
/// How many fields of a reply are looked at.
const MAX_FIELDS: usize = 500;

pub(super) fn module(tag: Option<&str>) -> String {
    match tag {
        Some(tag) => format!(" The tools tagged {}, and their operations.", code(tag)),
        None => " The tools with no tag, and their operations.".to_owned(),
    }
}

pub(super) fn operation(operation: &Operation) -> String {
    format!(" The operation {}.", code(&operation.route()))
}

/// The lines that tell a tool's requests, its arguments and what it withholds.
pub(super) fn tool(compiled: &Compiled, tool: &Tool) -> Vec<String> {
    let routes: Vec<_> = tool
        .operations()
        .map(|operation| code(&operation.route()))
        .collect();
    let mut lines = match &routes[..] {
        [route] => vec![format!(" Sends {route}.")],
        _ => section("Runs these steps", routes)
            .into_iter()
            .skip(1)
            .collect(),
    };
    let arguments = tool
        .arguments()
        .map(|input| argument(tool, input, &compiled.contracts.definitions));
    lines.extend(section("Arguments", arguments.collect()));
    let pinned = tool.inputs().iter().filter(|input| !input.is_argument());
    lines.extend(section(
        "Decided by the server",
        pinned.map(|input| code(&input.wire)).collect(),
    ));
    lines.extend(section(
        "Returns only",
        tool.select.iter().map(|path| code(path)).collect(),
    ));

    let (api, part) = compiled.answering(tool);
    let (fields, is_cut) = api.reply_fields(part, MAX_FIELDS);
    let hidden = fields
        .iter()
        .filter(|field| field.is_selected)
        .filter_map(|field| {
            let (how, reason) = match field.verdict {
                Verdict::Withhold(reason) => ("", reason),
                Verdict::Mask(reason) => (" (masked)", reason),
                Verdict::Keep | Verdict::Allow => return None,
            };
            let reason = reason.replace(
                |c: char| !c.is_ascii_alphanumeric() && !" ,'-".contains(c),
                "",
            );
            Some(format!("{}{how}: {reason}", code(&field.path.join("."))))
        });
    let title = if is_cut {
        format!("Withholds, among the first {MAX_FIELDS} fields")
    } else {
        "Withholds".to_owned()
    };
    lines.extend(section(&title, hidden.collect()));
    lines
}

fn argument(tool: &Tool, input: &Input, definitions: &Definitions) -> String {
    let kind = definitions
        .resolve(input.schema.get())
        .kind
        .map_or("value", |kind| kind.word());
    let need = if tool.requires(input) {
        "required"
    } else {
        "optional"
    };
    let place = match input.place {
        Place::Local => String::new(),
        place => format!(", in the {}", place.word()),
    };
    format!("{}: {need} {kind}{place}", code(&input.name))
}

/// A titled list after a blank line, or nothing for no items.
fn section(title: &str, mut items: Vec<String>) -> Vec<String> {
    if items.is_empty() {
        return Vec::new();
    }
    if items.len() > MAX_ITEMS {
        let more = items.split_off(MAX_ITEMS).len();
        items.push(format!("and {more} more"));
    }
    let mut lines = vec![String::new(), format!(" {title}:")];
    lines.extend(items.iter().map(|item| format!(" - {item}")));
    lines
}

pub(crate) fn code(text: &str) -> String {
    let is_unsafe =
        |c: char| c == '`' || c.is_control() || (!c.is_ascii() && c.escape_debug().len() > 1);
    match clip(text, MAX_SPAN).trim().replace(is_unsafe, "?") {
        text if text.is_empty() => "`\"\"`".to_owned(),
        text => format!("`{text}`"),
    }
}
