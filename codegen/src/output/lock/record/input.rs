//! One value of a request as facts: who gives it, its rules, and how it is written.

use openapi2mcp_contract::{Encoding, Input, Pin, Place, Source, Type};
use serde_json::{Map, Value, json};

use super::{schema, source};
use crate::output::lock::Facts;
use crate::output::lock::vocabulary::{Fact, NEEDED, WHOLE, Word, left_to_the_api};

/// An input of a tool or a prompt.
pub(super) fn input(facts: &mut Facts, input: &Input, is_required: bool) {
    let Input {
        name: listed,
        alias,
        wire,
        place,
        schema,
        required,
        default,
        repeats,
        source: from,
        pins,
        encodings,
        // `writing` has these.
        style: _,
        explode: _,
        reserved: _,
        slashes: _,
        folder: _,
        media_type: _,
        // The body's media type says so.
        merges: _,
    } = input;
    let name = input.lasting_name();
    if let Some(from) = from {
        let value = match (&**from, &schema.peek().default) {
            (Source::Nothing, Some(default)) => left_to_the_api(default),
            _ => source(from),
        };
        let subject = format!("{} {wire}", place.word());
        facts.set(Fact::Pin.of(&subject), value);
        return set_by_the_server(facts, &subject, input);
    }
    for each in pins {
        pin(facts, name, each);
    }
    facts.some(Fact::Default.of(name), default.as_ref());

    let mut rules = Map::new();
    rules.insert("in".into(), place.word().into());
    if alias.is_some() {
        rules.insert("listedAs".into(), json!(listed));
    }
    if let Some(wire) = repeats {
        rules.insert("repeats".into(), wire.as_str().into());
    }
    if **wire != *name {
        rules.insert("as".into(), wire.as_str().into());
    }
    if is_required {
        rules.insert("required".into(), true.into());
    } else if *required && default.is_none() {
        rules.insert(NEEDED.into(), true.into());
    }
    rules.extend(writing(input));
    for each in encodings {
        let key = Fact::Encoding.of(format!("{name}.{}", each.name));
        facts.set(key, encoding(each));
    }
    schema::record(facts, Fact::Argument, name, &schema.peek(), rules);
}

fn pin(facts: &mut Facts, argument: &str, pin: &Pin) {
    let Pin {
        path,
        source: from,
        kind,
        is_default,
    } = pin;
    let subject = format!("{argument}.{}", path.join("."));
    let fact = if *is_default {
        Fact::Default
    } else {
        Fact::Pin
    };
    facts.set(fact.of(&subject), source(from));
    if let Some(kind) = read_as(from, *kind) {
        facts.set(Fact::Takes.of(subject), json!({"type": kind}));
    }
}

/// An input that a step or paging fills. Its rules refuse and mend a value as an argument's do.
pub(super) fn taken(facts: &mut Facts, subject: &str, input: &Input) {
    let mut rules = Map::new();
    rules.insert("in".into(), input.place.word().into());
    if *input.wire != *input.lasting_name() {
        rules.insert("as".into(), input.wire.as_str().into());
    }
    rules.extend(writing(input));
    for each in &input.pins {
        let subject = format!("{subject}.{}", each.path.join("."));
        facts.set(Fact::Fills.of(subject), source(&each.source));
    }
    for each in &input.encodings {
        let key = Fact::WrittenAs.of(format!("{subject}.{}", each.name));
        facts.set(key, encoding(each));
    }
    schema::record(facts, Fact::Takes, subject, &input.schema.peek(), rules);
}

/// How a pin or a default is written, where that is not as plain text.
pub(super) fn set_by_the_server(facts: &mut Facts, subject: &str, input: &Input) {
    let mut rules = writing(input);
    match input.source.as_deref() {
        Some(Source::Nothing) => return,
        Some(from) => {
            if let Some(kind) = read_as(from, input.schema.peek().kind) {
                rules.insert("type".into(), json!(kind));
            }
        }
        None => {}
    }
    if !rules.is_empty() {
        facts.set(Fact::Takes.of(subject), Value::Object(rules));
    }
}

fn read_as(source: &Source, kind: Option<Type>) -> Option<Type> {
    match source {
        Source::Variable(_) | Source::Claim(_) if kind != Some(Type::String) => kind,
        _ => None,
    }
}

fn writing(input: &Input) -> Map<String, Value> {
    let mut rules = Map::new();
    if let Some(style) = input.style {
        rules.insert("style".into(), style.word().into());
    }
    if let Some(explode) = input.explode {
        rules.insert("explode".into(), explode.into());
    }
    for (keyword, is_set) in [
        ("reserved", input.reserved),
        ("slashes", input.slashes),
        ("folder", input.folder),
        (
            WHOLE,
            matches!(input.place, Place::Body | Place::QueryString),
        ),
    ] {
        if is_set {
            rules.insert(keyword.into(), true.into());
        }
    }
    if let Some(media_type) = &input.media_type {
        rules.insert("mediaType".into(), json!(media_type));
    }
    rules
}

/// Such as `form, not exploded`.
fn encoding(encoding: &Encoding) -> String {
    let Encoding {
        name: _,
        style,
        explode,
        reserved,
        media_type,
    } = encoding;
    let words = [
        media_type.as_deref(),
        style.map(|style| style.word()),
        explode.map(|explodes| if explodes { "exploded" } else { "not exploded" }),
        reserved.then_some("reserved"),
    ];
    let words = Vec::from_iter(words.into_iter().flatten());
    if words.is_empty() {
        return "by its type".to_owned();
    }
    words.join(", ")
}
