//! Keeps only some paths of JSON. Lists add no step to a path, and `*` is any key.

use foldhash::HashMap;
use serde_json::{Map, Value};

use super::tree::{Document, Form, Node, Syntax};

/// Dotted paths as a tree, so that a key is looked up once however many there are.
#[derive(Default)]
pub(super) struct Paths<'p> {
    steps: HashMap<&'p str, Self>,
    /// A path ends here.
    is_whole: bool,
}

impl<'p> Paths<'p> {
    /// No reply is deeper, and each step is a level of recursion.
    const MAX_STEPS: usize = super::tree::MAX_DEPTH;

    pub fn new(paths: impl IntoIterator<Item = &'p str>) -> Self {
        let mut root = Self::default();
        for path in paths {
            let mut at = &mut root;
            for step in path.splitn(Self::MAX_STEPS, '.') {
                at = at.steps.entry(step).or_default();
            }
            at.is_whole = true;
        }
        root
    }

    /// What the paths name, or `None` if the value has no fields at all.
    pub fn keep(&self, json: &Document<'_>) -> Option<Document<'static>> {
        let mut kept = String::new();
        if !write(json, &json.root, &[self], &mut kept) {
            return None;
        }
        Some(Document::read(kept, Syntax::Json))
    }

    /// Whether a dotted path leads to something that is kept, or into it.
    pub fn touch(&self, path: &str) -> bool {
        let mut at = vec![self];
        for step in path.split('.') {
            at = after(&at, step);
            if at.iter().any(|paths| paths.is_whole) {
                return true;
            }
        }
        !at.is_empty()
    }
}

/// Where each of `paths` leads through a key, which may have dots of its own.
fn after<'t, 'p>(paths: &[&'t Paths<'p>], key: &str) -> Vec<&'t Paths<'p>> {
    let mut deeper = Vec::new();
    for &paths in paths {
        deeper.extend(
            key.split('.')
                .try_fold(paths, |at, step| at.steps.get(step)),
        );
        if key != "*" {
            deeper.extend(paths.steps.get("*"));
        }
    }
    deeper
}

/// False, with nothing written, where the value has no fields.
fn write(json: &Document<'_>, node: &Node, paths: &[&Paths<'_>], out: &mut String) -> bool {
    let (open, close) = match node.form {
        Form::Record => ('{', '}'),
        Form::List => ('[', ']'),
        Form::Null => {
            *out += "null";
            return true;
        }
        _ => return false,
    };
    out.push(open);
    let start = out.len();
    for field in json.fields(node) {
        let before = out.len();
        if before > start {
            out.push(',');
        }
        if !write_field(json, &field, paths, out) {
            out.truncate(before);
        }
    }
    out.push(close);
    true
}

fn write_field(json: &Document<'_>, field: &Node, paths: &[&Paths<'_>], out: &mut String) -> bool {
    let (Some(name), Some(span)) = (json.name(field), field.name) else {
        return write(json, field, paths, out);
    };
    let deeper = after(paths, &name);
    if deeper.is_empty() {
        return false;
    }
    out.extend(["\"", json.raw(span), "\":"]);
    if deeper.iter().any(|paths| paths.is_whole) {
        *out += json.raw(field.value);
        return true;
    }
    write(json, field, &deeper, out)
}

/// All that is shown of an error under `select`.
pub(super) fn code_and_message(json: &Document<'_>) -> Option<Value> {
    const CODES: [&str; 3] = ["code", "error_code", "Code"];
    const MESSAGES: [&str; 6] = [
        "message",
        "error_description",
        "Message",
        "detail",
        "title",
        "error",
    ];
    let body = &json.root;
    let first_error = json
        .field(body, "errors")
        .and_then(|errors| json.fields(&errors).next());
    let holders = [
        Some(*body),
        json.field(body, "error"),
        first_error,
        json.field(body, "Error"),
    ];
    let mut summary = Map::new();
    for (name, keys) in [("code", &CODES[..]), ("message", &MESSAGES[..])] {
        let candidates = keys
            .iter()
            .flat_map(|key| holders.iter().flatten().map(move |holder| (holder, key)));
        let mut values = candidates.filter_map(|(holder, key)| json.field(holder, key));
        if let Some(value) = values.find(|value| matches!(value.form, Form::Text(_) | Form::Number))
        {
            summary.insert(name.to_owned(), json.value(&value));
        }
    }
    (!summary.is_empty()).then(|| summary.into())
}
