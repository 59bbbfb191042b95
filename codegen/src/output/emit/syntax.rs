//! The pieces that generated code is made of: builder chains, literals and formatted modules.

use std::collections::BTreeSet;
use std::fmt::{Debug, Write};

use openapi2mcp_contract::Text;
use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use serde::Serialize;

/// A longer chain is split, since parsers recurse for each call and a debug build gives each one
/// its own stack space.
const MAX_CHAIN: usize = 48;

/// What generated code may name from the runtime's `contract` module.
const IMPORTS: &str = "Applies Body Contracts Credential CredentialKind FieldRule Format Input Member \
    Operation Paging PagingKind Pin Place Poll Prompt Resource Source Step Style Task Tool Treatment \
    Type json";

/// A constructor and the builder methods that follow it.
pub(super) struct Chain {
    kind: &'static str,
    start: TokenStream,
    calls: Vec<TokenStream>,
}

impl Chain {
    pub fn new(kind: &'static str, constructor: TokenStream) -> Self {
        let name = format_ident!("{kind}");
        Self {
            kind,
            start: quote!(#name::#constructor),
            calls: Vec::new(),
        }
    }

    /// One call for each of `arguments`, which is most often an `Option`.
    pub fn each<T: ToTokens>(
        mut self,
        method: &str,
        arguments: impl IntoIterator<Item = T>,
    ) -> Self {
        let method = format_ident!("{method}");
        self.calls.extend(
            arguments
                .into_iter()
                .map(|argument| quote!(.#method(#argument))),
        );
        self
    }

    pub fn flag(self, method: &str, is_set: bool) -> Self {
        self.each(method, is_set.then(TokenStream::new))
    }

    pub fn finish(self) -> TokenStream {
        let Self { kind, start, calls } = self;
        if calls.len() <= MAX_CHAIN {
            return quote!(#start #(#calls)*);
        }
        let kind = format_ident!("{kind}");
        let parts = calls
            .chunks(MAX_CHAIN)
            .map(|calls| quote!(|it| it #(#calls)*));
        quote!({
            let parts: &[fn(#kind) -> #kind] = &[#(#parts),*];
            parts.iter().fold(#start, |it, part| part(it))
        })
    }
}

/// `Place::Query`, for any enum whose `Debug` form is its Rust form.
pub(super) fn variant<T: Debug>(value: &T) -> TokenStream {
    let kind = std::any::type_name::<T>()
        .rsplit("::")
        .next()
        .unwrap_or_default();
    format!("{kind}::{value:?}")
        .parse()
        .expect("a derived Debug form is made of Rust tokens")
}

pub(super) fn strings(texts: &[Text]) -> TokenStream {
    quote!(&[#(#texts),*])
}

/// Compact JSON as a raw string. What would end the string, or hide from a reader, is escaped in
/// the JSON itself.
pub(super) fn raw_json(value: &impl Serialize) -> Literal {
    let json = serde_json::to_string(value).expect("contracts have only strings as keys");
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

/// One file. Each item is formatted as it comes, so a huge API is never one syntax tree.
pub(super) struct Module {
    head: String,
    names: BTreeSet<String>,
    items: String,
}

impl Module {
    pub fn new(doc: &str) -> Self {
        let head = if doc.is_empty() {
            String::new()
        } else {
            format(quote!(#![doc = #doc]))
        };
        Self {
            head,
            names: BTreeSet::new(),
            items: String::new(),
        }
    }

    pub fn declare<'a>(&mut self, modules: impl Iterator<Item = &'a String>) {
        let modules = modules.map(|name| format_ident!("{name}"));
        self.head += &format(quote!(#(mod #modules;)*));
    }

    pub fn push(&mut self, item: TokenStream) {
        self.note_names(item.clone());
        self.items.push('\n');
        self.items += &format(item);
    }

    pub fn finish(self) -> String {
        let used = IMPORTS.split(' ').filter(|name| self.names.contains(*name));
        let used: Vec<_> = used.map(|name| format_ident!("{name}")).collect();
        let mut imports = TokenStream::new();
        if !used.is_empty() {
            imports.extend(quote!(use openapi2mcp_runtime::contract::{#(#used),*};));
        }
        if self.names.contains("Class") {
            imports.extend(quote!(
                use openapi2mcp_runtime::contract::sensitive::Class;
            ));
        }
        let gap = if imports.is_empty() { "" } else { "\n" };
        format!("{}{gap}{}{}", self.head, format(imports), self.items)
    }

    /// Notes the identifiers that start a path, which are the ones that may need an import.
    fn note_names(&mut self, tokens: TokenStream) {
        let mut follows_path = false;
        let mut joins = false;
        for token in tokens {
            match &token {
                TokenTree::Group(group) => self.note_names(group.stream()),
                TokenTree::Ident(name) if !follows_path => {
                    self.names.insert(name.to_string());
                }
                _ => {}
            }
            let is_colon = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':');
            (follows_path, joins) = (joins && is_colon, is_colon);
        }
    }
}

fn format(tokens: TokenStream) -> String {
    prettyplease::unparse(&syn::parse2(tokens).expect("spec text is only ever inside a literal"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn raw_json_hides_nothing_and_reads_back() {
        let value = serde_json::json!(["#fff", "a\"#b", "\u{202e}\u{ad}\u{e0041}\r", "é"]);
        let literal = raw_json(&value).to_string();
        assert!(literal.replace('é', "").is_ascii());
        let text = syn::parse_str::<syn::LitStr>(&literal).unwrap().value();
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(&text).unwrap(),
            value
        );
    }
}
