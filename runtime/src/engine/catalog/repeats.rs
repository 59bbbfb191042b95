//! Keeps a long listing from explaining a shared argument in tool after tool: [`abridge`].

use std::sync::Arc;

use foldhash::HashMap;
use rmcp::model::Tool;
use serde_json::Value;

use openapi2mcp_contract::naming::FIELDS;

/// How often a description is listed whole.
const IN_FULL: usize = 2;

/// Cuts an argument's description to its first sentence once it has been listed whole, and that of
/// the server's own `_fields` to nothing. Says whether anything was cut.
pub(super) fn abridge(tools: &mut [Tool]) -> bool {
    let mut listed: HashMap<String, usize> = HashMap::default();
    let mut is_repeat = |text: &str| {
        let times = match listed.get_mut(text) {
            Some(times) => times,
            None => listed.entry(text.to_owned()).or_default(),
        };
        *times += 1;
        *times > IN_FULL
    };
    let arguments = tools.iter_mut().filter_map(|tool| {
        Arc::make_mut(&mut tool.input_schema)
            .get_mut("properties")?
            .as_object_mut()
    });
    let mut is_cut = false;
    for (name, schema) in arguments.flatten() {
        let Some(schema) = schema.as_object_mut() else {
            continue;
        };
        let Some(Value::String(text)) = schema.get_mut("description") else {
            continue;
        };
        if name == FIELDS && is_repeat(text) {
            schema.shift_remove("description");
            is_cut = true;
        } else if let Some(end) = first_sentence_end(text)
            && is_repeat(text)
        {
            text.truncate(end);
            is_cut = true;
        }
    }
    is_cut
}

/// `None` if there is no second sentence, or if the text ends in a remark on the argument's form.
fn first_sentence_end(text: &str) -> Option<usize> {
    if text.ends_with(')') {
        return None;
    }
    let mut ends = memchr::memchr_iter(b'.', text.as_bytes()).map(|stop| stop + 1);
    ends.find(|&end| {
        let is_abbreviation = ["e.g.", "i.e."]
            .iter()
            .any(|short| text[..end].ends_with(short));
        matches!(text.as_bytes()[end..], [b' ', b'A'..=b'Z', ..]) && !is_abbreviation
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_repeats_are_cut_and_no_argument_is_lost() {
        let (owner, file) = ("An owner, e.g. Acme. Any case.", "A logo. Small. (folded)");
        let schema = |own: usize| {
            json!({"properties": {
                "owner": {"description": owner},
                "logo": {"description": file},
                "note": {"description": format!("A note. Number {own}.")},
                "_fields": {"type": "array", "description": "Paths."},
            }})
        };
        let tool = |own| Tool::new("tool", "A tool.", schema(own).as_object().unwrap().clone());
        let mut tools: Vec<_> = (0..3).map(tool).collect();
        assert!(!abridge(&mut tools[..2]));
        assert!(abridge(&mut tools));

        let mut cut = schema(2);
        cut["properties"]["owner"]["description"] = "An owner, e.g. Acme.".into();
        cut["properties"]["_fields"] = json!({"type": "array"});
        let listed: Vec<_> = tools.iter().map(|tool| json!(tool.input_schema)).collect();
        assert_eq!(listed, [schema(0), schema(1), cut]);
    }
}
