//! Reads a curation so that one run finds every mistake: each is reported, taken out, and the
//! rest is read on.

use std::path::Path;

use openapi2mcp_contract::naming::nearest;
use serde_json::{Map, Value};
use serde_path_to_error::Segment;

use super::Curation;
use crate::diagnostic::{Diagnostics, Origin};
use crate::spec::load::Loader;

const VERSION: u64 = 1;
/// The keys that take any JSON, null included.
const FREE_KEYS: [&str; 3] = ["value", "default", "const"];
/// The keys that are easily written a level too high.
const RESULT_KEYS: [&str; 5] = ["select", "withhold", "mask", "allow", "max_bytes"];

pub(crate) fn json_schema() -> Value {
    schemars::schema_for!(Curation).to_value()
}

/// A file that cannot be read is reported, and stands for an empty curation.
pub(crate) fn load(path: &Path, loader: &mut Loader, diagnostics: &mut Diagnostics) -> Curation {
    let Some((file, origin)) = loader.read(path, diagnostics) else {
        return Curation::default();
    };
    let curation = read(file, &origin, diagnostics);
    Curation {
        origin,
        folder: path.parent().unwrap_or(Path::new("")).to_owned(),
        ..curation
    }
}

fn read(mut file: Value, origin: &Origin, diagnostics: &mut Diagnostics) -> Curation {
    let Some(sections) = file.as_object_mut() else {
        diagnostics.error(
            origin,
            "this is not a curation file",
            "start it with `version: 1`, or run `openapi2mcp init`",
        );
        return Curation::default();
    };
    // A section whose entries are all commented out is harmless, unless it is an allow-list.
    sections.retain(|key, section| !section.is_null() || matches!(&**key, "include" | "tools"));
    check_version(&file["version"], &origin.child("version"), diagnostics);
    let schema = json_schema();
    let mut keys = KeyCheck {
        root: &schema,
        diagnostics,
    };
    keys.check(&mut file, &schema, origin);
    deserialize(file, origin, diagnostics)
}

fn check_version(version: &Value, origin: &Origin, diagnostics: &mut Diagnostics) {
    match version.as_u64() {
        Some(VERSION) => {}
        Some(version) if version > VERSION => diagnostics.error(
            origin,
            format!("version {version} is newer than this program"),
            "update openapi2mcp, or write `version: 1`",
        ),
        _ => diagnostics.error(
            origin,
            "the curation states no version",
            "start the file with `version: 1`",
        ),
    }
}

/// serde stops at the first bad value, so that one is taken out and the file is read again.
fn deserialize(mut file: Value, origin: &Origin, diagnostics: &mut Diagnostics) -> Curation {
    loop {
        let error = match serde_path_to_error::deserialize(&file) {
            Ok(curation) => return curation,
            Err(error) => error,
        };
        let mut steps = Vec::new();
        let mut place = origin.clone();
        for segment in error.path() {
            let step = match segment {
                Segment::Seq { index } => index.to_string(),
                Segment::Map { key } => key.clone(),
                Segment::Enum { .. } | Segment::Unknown => break,
            };
            place = place.child(&step);
            steps.push(step);
        }
        diagnostics.error(
            &place,
            format!("`{}`: {}", error.path(), error.inner()),
            "correct the value; the file's JSON Schema describes each key",
        );
        if remove(&mut file, &steps).is_none() {
            return Curation::default();
        }
    }
}

fn remove(value: &mut Value, steps: &[String]) -> Option<Value> {
    match (value, steps) {
        (Value::Object(members), [key]) => members.shift_remove(key),
        (Value::Object(members), [key, rest @ ..]) => remove(members.get_mut(key)?, rest),
        (Value::Array(items), [index]) => match index.parse() {
            Ok(index) if index < items.len() => Some(items.remove(index)),
            _ => None,
        },
        (Value::Array(items), [index, rest @ ..]) => {
            remove(items.get_mut(index.parse::<usize>().ok()?)?, rest)
        }
        _ => None,
    }
}

/// Finds unknown and empty keys, which serde would stop at or pass over.
struct KeyCheck<'a> {
    root: &'a Value,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> KeyCheck<'a> {
    fn check(&mut self, value: &mut Value, schema: &'a Value, origin: &Origin) {
        match value {
            Value::Array(items) => {
                let Some(schema) = self.part(schema, "items") else {
                    return;
                };
                for (index, item) in items.iter_mut().enumerate() {
                    self.check(item, schema, &origin.child(index));
                }
            }
            Value::Object(members) => {
                if let Some(known) = self.part(schema, "properties").and_then(Value::as_object) {
                    *members = std::mem::take(members)
                        .into_iter()
                        .filter_map(|(key, member)| self.member(key, member, known, origin))
                        .collect();
                } else if let Some(schema) = self.part(schema, "additionalProperties") {
                    for (key, member) in members {
                        self.check(member, schema, &origin.child(key));
                    }
                }
            }
            _ => {}
        }
    }

    fn member(
        &mut self,
        key: String,
        mut member: Value,
        known: &'a Map<String, Value>,
        origin: &Origin,
    ) -> Option<(String, Value)> {
        let place = origin.child(&key);
        let (name, schema) = match known.get_key_value(&key) {
            Some(found) => found,
            // Reading on under the likely name spares the errors that its absence would cause.
            None => known.get_key_value(self.report_unknown(&key, known, &place)?)?,
        };
        if member.is_null() && !FREE_KEYS.contains(&&**name) {
            self.diagnostics.error(
                &place,
                format!("`{key}` has no value"),
                "give it one, or remove the key",
            );
            return None;
        }
        self.check(&mut member, schema, &place);
        Some((name.clone(), member))
    }

    /// Gives the key that was likely meant.
    fn report_unknown(
        &mut self,
        key: &str,
        known: &'a Map<String, Value>,
        origin: &Origin,
    ) -> Option<&'a str> {
        let message = format!("unknown key `{key}`");
        if known.contains_key("result") && RESULT_KEYS.contains(&key) {
            let help = format!("put it under `result`, as in `result: {{{key}: ...}}`");
            self.diagnostics.error(origin, message, help);
            return None;
        }
        let names: Vec<&str> = known.keys().map(String::as_str).collect();
        let near = nearest(key, names.iter().copied());
        let help = match near {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("the keys here are {}", names.join(", ")),
        };
        self.diagnostics.error(origin, message, help);
        near
    }

    /// A keyword of a schema, or of whichever of its alternatives has it.
    fn part(&self, schema: &'a Value, keyword: &str) -> Option<&'a Value> {
        if let Some(own) = schema.get(keyword) {
            return Some(own);
        }
        let mut alternatives = schema["anyOf"].as_array().into_iter().flatten();
        if let Some(found) = alternatives.find_map(|alternative| self.part(alternative, keyword)) {
            return Some(found);
        }
        let pointer = schema["$ref"].as_str()?.trim_start_matches('#');
        self.part(self.root.pointer(pointer)?, keyword)
    }
}
