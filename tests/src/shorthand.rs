//! A short way to write a spec in a test; [`expand`] turns it into OpenAPI.
//!
//! ```yaml
//! PUT /books/{isbn} as saveBook:    # `as ...` is the operationId, and may be left out
//!   query: {notify: boolean}        # also `path`, `header` and `cookie`
//!   body: {title!: string, tags: [string]}   # `!` is required; `media` and `encoding` go with it
//!   reply: Book                     # a capital letter refers to `schemas`
//! schemas:                          # these two go under `components`
//!   Book: {title: string, pages: {type: integer, minimum: 1}}
//! securitySchemes: {}
//! ```
//!
//! A map is a list of properties unless it has one of [`KEYWORDS`]. Any other key is plain OpenAPI.

use serde_json::{Map, Value, json};

const KEYWORDS: [&str; 7] = ["type", "$ref", "const", "enum", "allOf", "anyOf", "oneOf"];

pub(crate) fn expand(short: &str) -> Value {
    let short: Map<String, Value> =
        serde_saphyr::from_str(&dedent(short)).expect("the fixture is YAML");
    let mut spec = json!({
        "openapi": "3.0.3",
        "info": {"title": "Library", "version": "1"},
        "servers": [{"url": "$API"}],
        "paths": {},
    });
    for (key, value) in short {
        match key.split(' ').collect::<Vec<_>>()[..] {
            [method, path] => {
                spec["paths"][path][method.to_lowercase()] = operation(path, None, value)
            }
            [method, path, "as", id] => {
                spec["paths"][path][method.to_lowercase()] = operation(path, Some(id), value)
            }
            ["schemas"] => {
                spec["components"]["schemas"] = entries(value)
                    .map(|(name, short)| (name, schema(short)))
                    .collect()
            }
            ["securitySchemes"] => spec["components"]["securitySchemes"] = value,
            _ => spec[&key] = value,
        }
    }
    spec
}

/// Removes the indentation that a Rust string literal gives to every line.
pub(crate) fn dedent(text: &str) -> String {
    let text = text.trim_start_matches('\n').trim_end();
    let indent = &text[..text.len() - text.trim_start_matches(' ').len()];
    text.lines()
        .flat_map(|line| [line.strip_prefix(indent).unwrap_or(line), "\n"])
        .collect()
}

fn operation(path: &str, id: Option<&str>, short: Value) -> Value {
    let mut short: Map<_, _> = entries(short).collect();
    let mut take = |key: &str| short.shift_remove(key);
    let mut full = json!({"parameters": parameters(path, &mut take), "responses": {"200": {"description": "Done."}}});
    if let Some(id) = id {
        full["operationId"] = id.into();
    }
    if let Some(body) = take("body") {
        let media = take("media").unwrap_or("application/json".into());
        let content =
            json!({"schema": schema(body), "encoding": take("encoding").unwrap_or(json!({}))});
        full["requestBody"] =
            json!({"required": true, "content": {media.as_str().unwrap(): content}});
    }
    if let Some(reply) = take("reply") {
        full["responses"]["200"]["content"] =
            json!({"application/json": {"schema": schema(reply)}});
    }
    full.as_object_mut().unwrap().extend(short);
    full
}

fn parameters(path: &str, take: &mut impl FnMut(&str) -> Option<Value>) -> Vec<Value> {
    let mut all: Vec<Value> =
        take("parameters").map_or(Vec::new(), |list| serde_json::from_value(list).unwrap());
    for place in ["path", "query", "header", "cookie"] {
        for (name, short) in entries(take(place).unwrap_or_default()) {
            let required = name.ends_with('!');
            all.push(json!({"name": name.trim_end_matches('!'), "in": place, "required": required, "schema": short}));
        }
    }
    for (name, _) in path.split('{').filter_map(|rest| rest.split_once('}')) {
        if !all
            .iter()
            .any(|known| known["in"] == "path" && known["name"] == name)
        {
            all.push(json!({"name": name, "in": "path", "schema": "string"}));
        }
    }
    for parameter in &mut all {
        if parameter["in"] == "path" {
            parameter["required"] = true.into();
        }
        if let Some(short) = parameter.get_mut("schema") {
            *short = schema(short.take());
        }
    }
    all
}

fn schema(short: Value) -> Value {
    match short {
        Value::String(name) if name == "file" => json!({"type": "string", "format": "binary"}),
        Value::String(name) if name.starts_with(char::is_uppercase) => {
            json!({"$ref": format!("#/components/schemas/{name}")})
        }
        Value::String(name) => json!({"type": name}),
        Value::Array(mut item) => json!({"type": "array", "items": schema(item.remove(0))}),
        Value::Object(map) if KEYWORDS.iter().any(|key| map.contains_key(*key)) => map
            .into_iter()
            .map(|(key, value)| (key.clone(), keyword(&key, value)))
            .collect(),
        Value::Object(map) => object(map),
        other => other,
    }
}

/// Expands the schemas inside a keyword's value.
fn keyword(key: &str, value: Value) -> Value {
    match (key, value) {
        ("items" | "additionalProperties", short) => schema(short),
        ("allOf" | "anyOf" | "oneOf", Value::Array(members)) => {
            members.into_iter().map(schema).collect()
        }
        ("properties", properties) => entries(properties)
            .map(|(name, short)| (name, schema(short)))
            .collect(),
        (_, value) => value,
    }
}

fn object(properties: Map<String, Value>) -> Value {
    let mut full = json!({"type": "object", "properties": {}});
    let required: Vec<_> = properties
        .keys()
        .filter_map(|name| name.strip_suffix('!'))
        .collect();
    if !required.is_empty() {
        full["required"] = required.into();
    }
    for (name, short) in properties {
        full["properties"][name.trim_end_matches('!')] = schema(short);
    }
    full
}

fn entries(map: Value) -> impl Iterator<Item = (String, Value)> {
    match map {
        Value::Object(map) => map.into_iter(),
        _ => Map::new().into_iter(),
    }
}
