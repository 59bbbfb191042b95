//! What the tools share: the expression that builds the [`contracts`], and the [`tables`] it reads.

use std::collections::BTreeMap;

use openapi2mcp_contract::{
    Applies, Backing, Contracts, Credential, CredentialKind, Member, Prompt, Resource, Shape, Text,
    Treatment,
};
use proc_macro2::TokenStream;
use quote::quote;

use super::syntax::{Chain, Module, raw_json, variant};
use super::tool::{input, rule, source};

pub(super) fn contracts(contracts: &Contracts) -> TokenStream {
    let Contracts {
        name,
        instructions,
        server,
        credentials,
        headers,
        rules,
        personal,
        tools: _,
        resources,
        prompts,
        unexposed,
        definitions,
        shapes,
    } = contracts;
    let headers = headers.iter().map(|(name, from)| (name, source(from)));
    Chain::new("Contracts", quote!(new(#name)))
        .each("instructions", instructions)
        .each("server", server)
        .each("credential", credentials.iter().map(credential))
        .each("header", headers.map(|(name, from)| quote!(#name, #from)))
        .each("rule", rules.iter().map(rule))
        .each(
            "personal",
            (*personal != Treatment::default()).then(|| variant(personal)),
        )
        .each("tools", [quote!(TOOLS)])
        .each("resource", resources.iter().map(resource))
        .each("prompt", prompts.iter().map(prompt))
        .each(
            "unexposed",
            unexposed.first().map(|_| quote!(unexposed::ROUTES)),
        )
        .each(
            "definitions",
            definitions
                .iter()
                .next()
                .map(|_| quote!(definitions::SCHEMAS)),
        )
        .each(
            "shapes",
            shapes.keys().next().map(|_| quote!(shapes::SHAPES)),
        )
        .finish()
}

/// A module for each table that has rows. Data compiles far faster than code does.
pub(super) fn tables(contracts: &Contracts) -> BTreeMap<String, Module> {
    let mut modules = BTreeMap::new();
    let mut table = |name: &str, doc: &str, head: TokenStream, rows: Vec<TokenStream>| {
        if !rows.is_empty() {
            let mut module = Module::new(doc);
            module.push(quote!(pub static #head = &[#(#rows),*];));
            modules.insert(name.to_owned(), module);
        }
    };
    let schemas = contracts
        .definitions
        .iter()
        .map(|(name, schema)| (name, raw_json(schema)));
    table(
        "definitions",
        " The schemas that arguments share, by name.",
        quote!(SCHEMAS: &[(&str, &str)]),
        schemas
            .map(|(name, schema)| quote!((#name, #schema)))
            .collect(),
    );
    table(
        "shapes",
        " What the filter knows of the objects in replies.",
        quote!(SHAPES: &[(&str, &[Member])]),
        contracts.shapes.values().map(shape).collect(),
    );
    table(
        "unexposed",
        " Operations that are no tool. No value, link or redirect may lead to one.",
        quote!(ROUTES: &[&str]),
        contracts
            .unexposed
            .iter()
            .map(|route| quote!(#route))
            .collect(),
    );
    modules
}

fn shape(Shape { name, members }: &Shape) -> TokenStream {
    let members = members.iter().map(|member| match member {
        Member::Sensitive(field, class, reason) => {
            let class = variant(class);
            quote!(Member::sensitive(#field, #class, #reason))
        }
        Member::Harmless(field) => quote!(Member::harmless(#field)),
        Member::Holds(field, shape) => quote!(Member::holds(#field, #shape)),
        Member::Others(shape) => quote!(Member::others(#shape)),
        Member::Also(shape) => quote!(Member::also(#shape)),
    });
    quote!((#name, &[#(#members),*]))
}

fn credential(
    Credential {
        name,
        variable,
        kind,
        applies,
        caller_header,
    }: &Credential,
) -> TokenStream {
    let optional = |url: &Option<Text>| {
        url.as_ref()
            .map_or_else(|| quote!(None), |url| quote!(Some(#url)))
    };
    let kind = match kind {
        _ if *kind == CredentialKind::bearer() => quote!(bearer()),
        CredentialKind::Key {
            place,
            name,
            prefix,
        } => {
            let place = variant(place);
            quote!(key(#place, #name, #prefix))
        }
        CredentialKind::Basic => quote!(Basic),
        CredentialKind::OAuth {
            token_url,
            refresh_url,
        } => {
            let (token_url, refresh_url) = (optional(token_url), optional(refresh_url));
            quote!(oauth(#token_url, #refresh_url))
        }
        CredentialKind::Parameter => quote!(Parameter),
    };
    Chain::new(
        "Credential",
        quote!(new(#name, #variable, CredentialKind::#kind)),
    )
    .each(
        "applies",
        (*applies != Applies::WhereNamed).then(|| variant(applies)),
    )
    .each("caller_header", caller_header)
    .finish()
}

fn resource(
    Resource {
        uri,
        name,
        description,
        backing,
    }: &Resource,
) -> TokenStream {
    let constructor = match backing {
        Backing::Tool(tool) => quote!(tool(#uri, #name, #tool)),
        Backing::File { media_type, text } => quote!(file(#uri, #name, #media_type, #text)),
    };
    Chain::new("Resource", constructor)
        .each("description", description)
        .finish()
}

fn prompt(
    Prompt {
        name,
        description,
        inputs,
        text,
    }: &Prompt,
) -> TokenStream {
    Chain::new("Prompt", quote!(new(#name, #text)))
        .each("description", description)
        .each("input", inputs.iter().map(input))
        .finish()
}
