//! Plain values as Rust: text, JSON, durations and the variants of the contract's enums.

use std::fmt::Write;
use std::time::Duration;

use openapi2mcp_contract::sensitive::Class;
use openapi2mcp_contract::{
    Applies, FieldRule, Format, Method, PagingKind, Place, Source, Style, Target, Text, Treatment,
    Type,
};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use serde::Serialize;
use serde_json::Value;

pub(super) fn strings(texts: &[Text]) -> TokenStream {
    quote!(&[#(#texts),*])
}

/// Compact JSON as a string literal. What would end the string, or hide from a reader, is escaped
/// in the JSON itself.
pub(super) fn raw_json(value: &impl Serialize) -> Literal {
    let json = serde_json::to_string(value).expect("contracts have only strings as keys");
    if !json.contains('"') {
        return Literal::string(&json);
    }
    let mut text = String::with_capacity(json.len());
    for character in json.chars() {
        let is_hidden = !character.is_ascii() && character.escape_debug().len() > 1;
        if is_hidden || character.is_control() || (character == '#' && text.ends_with('"')) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(text, "\\u{unit:04x}");
            }
        } else {
            text.push(character);
        }
    }
    format!("r#\"{text}\"#")
        .parse()
        .expect("nothing in the text ends a raw string")
}

/// An expression of type `Value`.
pub(super) fn json(value: &Value) -> TokenStream {
    let text = raw_json(value);
    quote!(json(#text))
}

/// An expression that converts into a `Value`.
pub(super) fn template(value: &Value) -> TokenStream {
    match value {
        Value::String(text) => text.into_token_stream(),
        other => json(other),
    }
}

/// In the largest unit that loses nothing.
pub(super) fn duration(time: Duration) -> TokenStream {
    let seconds = Literal::u64_unsuffixed(time.as_secs());
    if time.subsec_nanos() == 0 {
        return quote!(Duration::from_secs(#seconds));
    }
    if let Ok(millis) = u64::try_from(time.as_millis())
        && Duration::from_millis(millis) == time
    {
        let millis = Literal::u64_unsuffixed(millis);
        return quote!(Duration::from_millis(#millis));
    }
    let nanos = Literal::u32_unsuffixed(time.subsec_nanos());
    quote!(Duration::new(#seconds, #nanos))
}

pub(super) fn source(source: &Source) -> TokenStream {
    match source {
        Source::Value(value) => {
            let value = json(value);
            quote!(Source::Value(#value))
        }
        Source::Variable(name) => quote!(Source::variable(#name)),
        Source::Claim(name) => quote!(Source::claim(#name)),
        Source::Credential(name) => quote!(Source::credential(#name)),
        Source::Nothing => quote!(Source::Nothing),
    }
}

pub(super) fn rule(rule: &FieldRule) -> TokenStream {
    let FieldRule {
        treatment: how,
        target,
    } = rule;
    let how = treatment(*how);
    match target {
        Target::Name(name) => quote!(FieldRule::name(#how, #name)),
        Target::Path(path) => quote!(FieldRule::path(#how, #path)),
        Target::Member { shape, name } => quote!(FieldRule::member(#how, #shape, #name)),
    }
}

pub(super) fn method(method: &Method) -> TokenStream {
    match method {
        Method::Get => quote!(Method::Get),
        Method::Head => quote!(Method::Head),
        Method::Options => quote!(Method::Options),
        Method::Query => quote!(Method::Query),
        Method::Post => quote!(Method::Post),
        Method::Put => quote!(Method::Put),
        Method::Patch => quote!(Method::Patch),
        Method::Delete => quote!(Method::Delete),
        Method::Other(name) => quote!(Method::from(#name)),
    }
}

pub(super) fn paging_kind(kind: PagingKind) -> TokenStream {
    match kind {
        PagingKind::Cursor => quote!(PagingKind::Cursor),
        PagingKind::Link => quote!(PagingKind::Link),
        PagingKind::Page { first } => {
            let first = Literal::u64_unsuffixed(first);
            quote!(PagingKind::Page { first: #first })
        }
        PagingKind::Offset { first } => {
            let first = Literal::u64_unsuffixed(first);
            quote!(PagingKind::Offset { first: #first })
        }
    }
}

/// A function that spells each variant of an enum. The match is exhaustive, so a variant that is
/// added or renamed stops this file from compiling.
macro_rules! spell {
    ($function:ident, $kind:ident: $($variant:ident)|+) => {
        pub(super) fn $function(value: $kind) -> TokenStream {
            match value {
                $($kind::$variant => quote!($kind::$variant),)+
            }
        }
    };
}

spell!(applies, Applies: WhereNamed | Always | WheneverSet);
spell!(class, Class: Secret | Regulated | Personal);
spell!(format, Format: Json | Form | Multipart | Xml | JsonLines | Text | Bytes);
spell!(place, Place: Path | Query | QueryString | Header | Cookie | Member | Body | Local);
spell!(style, Style: Simple | Label | Matrix | Form | SpaceDelimited | PipeDelimited
    | TabDelimited | DeepObject | Cookie);
spell!(treatment, Treatment: Allow | Mask | Withhold);
spell!(value_type, Type: Null | Boolean | Integer | Number | String | Array | Object);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn raw_json_hides_nothing_and_reads_back() {
        let value = serde_json::json!(["#fff", "a\"#b", "\u{202e}\u{ad}\u{e0041}\r", "é"]);
        let literal = raw_json(&value).to_string();
        assert!(literal.replace('é', "").is_ascii());
        let text = syn::parse_str::<syn::LitStr>(&literal).unwrap().value();
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), value);
    }

    #[test]
    fn a_duration_loses_nothing() {
        for (micros, code) in [
            (120_000_000, "Duration::from_secs(120)"),
            (1_500_000, "Duration::from_millis(1500)"),
            (1_000_500, "Duration::new(1,500000)"),
        ] {
            let tokens = duration(Duration::from_micros(micros));
            assert_eq!(tokens.to_string().replace(' ', ""), code);
        }
    }
}
