//! Reads a curation so that one run finds every mistake: each is reported, taken out, and the
//! rest is read on.

use openapi2mcp_contract::naming::nearest;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::Curation;
use crate::diagnostic::{Diagnostics, Origin};

const VERSION: u32 = 1;
/// The keys that take any JSON, null included.
const FREE_KEYS: [&str; 3] = ["value", "default", "const"];
/// The keys that are easily written a level too high.
const RESULT_KEYS: [&str; 5] = ["select", "withhold", "mask", "allow", "max_bytes"];

pub(crate) fn json_schema() -> Value {
    schemars::schema_for!(Curation).to_value()
}

pub(crate) fn read(mut file: Value, origin: &Origin, diagnostics: &mut Diagnostics) -> Curation {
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
    match sections.get("version").and_then(Value::as_u64) {
        Some(version) if version == u64::from(VERSION) => {}
        Some(version) if version > 0 => {
            diagnostics.error(
                &origin.child("version"),
                format!("version {version} is newer than this program"),
                "update openapi2mcp, or write `version: 1`",
            );
        }
        _ => diagnostics.error(
            &origin.child("version"),
            "the curation states no version",
            "start the file with `version: 1`",
        ),
    }
    let schema = json_schema();
    Keys {
        root: &schema,
        diagnostics,
    }
    .check(&mut file, &schema, origin);
    loop {
        let error = match serde_path_to_error::deserialize(&file) {
            Ok(curation) => return curation,
            Err(error) => error,
        };
        let steps: Vec<String> = (error.path().iter())
            .map_while(|segment| match segment {
                Segment::Seq { index } => Some(index.to_string()),
                Segment::Map { key } => Some(key.clone()),
                Segment::Enum { .. } | Segment::Unknown => None,
            })
            .collect();
        let place = steps
            .iter()
            .fold(origin.clone(), |place, step| place.child(step));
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
        (Value::Array(items), [index]) => index
            .parse()
            .ok()
            .filter(|&index| index < items.len())
            .map(|index| items.remove(index)),
        (Value::Array(items), [index, rest @ ..]) => {
            remove(items.get_mut(index.parse::<usize>().ok()?)?, rest)
        }
        _ => None,
    }
}

/// Finds unknown and empty keys, which serde would stop at or pass over.
struct Keys<'a> {
    root: &'a Value,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Keys<'a> {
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
                    members
                        .iter_mut()
                        .for_each(|(key, member)| self.check(member, schema, &origin.child(key)));
                }
            }
            _ => {}
        }
    }

    fn member(
        &mut self,
        key: String,
        mut member: Value,
        known: &'a serde_json::Map<String, Value>,
        origin: &Origin,
    ) -> Option<(String, Value)> {
        let place = origin.child(&key);
        let names = || known.keys().map(String::as_str);
        let meant = known.get_key_value(&key).or_else(|| {
            let near = nearest(&key, names());
            if known.contains_key("result") && RESULT_KEYS.contains(&&*key) {
                let help = format!("put it under `result`, as in `result: {{{key}: ...}}`");
                self.diagnostics
                    .error(&place, format!("unknown key `{key}`"), help);
                return None;
            }
            let help = near.map_or_else(
                || {
                    format!(
                        "the keys here are {}",
                        names().collect::<Vec<_>>().join(", ")
                    )
                },
                |near| format!("did you mean `{near}`?"),
            );
            self.diagnostics
                .error(&place, format!("unknown key `{key}`"), help);
            // Reading on under the likely name spares the errors that its absence would cause.
            known.get_key_value(near?)
        });
        let (name, schema) = meant?;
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

    /// A keyword of a schema, or of whichever of its alternatives has it.
    fn part(&self, schema: &'a Value, keyword: &str) -> Option<&'a Value> {
        let referenced = schema["$ref"]
            .as_str()
            .and_then(|reference| self.root.pointer(reference.trim_start_matches('#')));
        let mut alternatives = schema["anyOf"]
            .as_array()
            .into_iter()
            .flatten()
            .chain(referenced);
        schema
            .get(keyword)
            .or_else(|| alternatives.find_map(|alternative| self.part(alternative, keyword)))
    }
}
