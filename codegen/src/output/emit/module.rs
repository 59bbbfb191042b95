//! One formatted file of generated code, with the imports that its items need.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote};

/// What generated code may name from the runtime's `contract` module.
const IMPORTS: &str = "Applies Body Contracts Credential CredentialKind Csrf Encoding Endpoint FieldRule Format Input Keep Login Member \
    Method Operation Paging PagingKind Pin Place Poll Prompt Resource Source Step Style Task Tool Treatment \
    Type json";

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
        let mut text = self.head;
        if self.names.contains("Duration") {
            text += "\nuse std::time::Duration;\n";
        }
        let mut imports = TokenStream::new();
        if !used.is_empty() {
            imports.extend(quote!(use openapi2mcp_runtime::contract::{#(#used),*};));
        }
        if self.names.contains("Class") {
            imports.extend(quote!(
                use openapi2mcp_runtime::contract::sensitive::Class;
            ));
        }
        if !imports.is_empty() {
            text.push('\n');
            text += &format(imports);
        }
        text + &self.items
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
