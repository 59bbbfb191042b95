//! What the tools share: the expression that builds the [`contracts`], and the [`tables`] it reads.

use std::collections::BTreeMap;

use openapi2mcp_contract::{Backing, Contracts, Member, Prompt, Resource, Shape, Treatment};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::chain::{Chain, Expr};
use super::credential::credential;
use super::input;
use super::literal::{self, raw_json};
use super::module::Module;
use super::names::Names;

/// `apis` has the label and the module of each other API.
pub(super) fn contracts(contracts: &Contracts, apis: &[(&str, Ident)]) -> TokenStream {
    let Contracts {
        name,
        instructions,
        about,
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
        outlines,
        // `Contracts::api` sets these.
        apis: _,
        label: _,
        guests: _,
    } = contracts;
    let locals = &mut Names::of_locals();
    let mut chain = Chain::new(quote!(Contracts), name);
    if let Some(text) = instructions {
        let text = Expr::from(text).bind_if_long("instructions", locals);
        chain.call("instructions", text);
    }
    if let Some(text) = about {
        chain.call("about", Expr::from(text).bind_if_long("about", locals));
    }
    chain.each("server", server);
    for each in credentials {
        chain.call("credential", credential(each, locals));
    }
    for (name, source) in headers {
        let source = literal::source(source);
        chain.call("header", quote!(#name, #source));
    }
    chain.each("rule", rules.iter().map(literal::rule));
    if *personal != Treatment::default() {
        chain.call("personal", literal::treatment(*personal));
    }
    chain
        .call("tools", quote!(TOOLS))
        .each(
            "resource",
            resources.iter().map(|each| resource(each, locals)),
        )
        .each("prompt", prompts.iter().map(|each| prompt(each, locals)));
    if !unexposed.is_empty() {
        chain.call("unexposed", quote!(unexposed::ROUTES));
    }
    if definitions.iter().next().is_some() {
        chain.call("definitions", quote!(definitions::SCHEMAS));
    }
    if !shapes.is_empty() {
        chain.call("shapes", quote!(shapes::SHAPES));
    }
    if !outlines.is_empty() {
        chain.call("outlines", quote!(reply_outlines::OUTLINES));
    }
    for (label, module) in apis {
        chain.call("api", quote!(#label, #module::contracts()));
    }
    chain.into_body("contracts", locals)
}

/// A module for each table that has rows. Data compiles far faster than code does.
pub(super) fn tables(contracts: &Contracts) -> BTreeMap<String, Module> {
    let definitions = contracts.definitions.iter().map(|(name, schema)| {
        let schema = raw_json(schema);
        quote!((#name, #schema))
    });
    let outlines = contracts.outlines.keys().map(|name| {
        let json = raw_json(&contracts.outline(name));
        quote!((#name, #json))
    });
    let tables: [(_, _, _, Vec<_>); 4] = [
        (
            "reply_outlines",
            " The fields that replies declare. `describe_tool` shows those that come back.",
            quote!(OUTLINES: &[(&str, &str)]),
            outlines.collect(),
        ),
        (
            "definitions",
            " The schemas that arguments share, by name.",
            quote!(SCHEMAS: &[(&str, &str)]),
            definitions.collect(),
        ),
        (
            "shapes",
            " What the filter knows of the objects in replies.",
            quote!(SHAPES: &[(&str, &[Member])]),
            contracts.shapes.values().map(shape).collect(),
        ),
        (
            "unexposed",
            " Operations that are no tool. No value, link or redirect may lead to one.",
            quote!(ROUTES: &[&str]),
            contracts
                .unexposed
                .iter()
                .map(|route| quote!(#route))
                .collect(),
        ),
    ];
    let mut modules = BTreeMap::new();
    for (name, doc, head, rows) in tables {
        if !rows.is_empty() {
            let mut module = Module::new(doc);
            module.push(quote!(pub static #head = &[#(#rows),*];));
            modules.insert(name.to_owned(), module);
        }
    }
    modules
}

fn shape(Shape { name, members }: &Shape) -> TokenStream {
    let members = members.iter().map(|member| match member {
        Member::Sensitive(field, class, reason) => {
            let class = literal::class(*class);
            quote!(Member::sensitive(#field, #class, #reason))
        }
        Member::Harmless(field) => quote!(Member::harmless(#field)),
        Member::Holds(field, shape) => quote!(Member::holds(#field, #shape)),
        Member::Others(shape) => quote!(Member::others(#shape)),
        Member::Also(shape) => quote!(Member::also(#shape)),
    });
    quote!((#name, &[#(#members),*]))
}

fn resource(resource: &Resource, locals: &mut Names) -> Expr {
    let Resource {
        uri,
        name,
        description,
        backing,
    } = resource;
    let start = match backing {
        Backing::Tool(tool) => quote!(Resource::tool(#uri, #name, #tool)),
        Backing::File { media_type, text } => {
            quote!(Resource::file(#uri, #name, #media_type, #text))
        }
    };
    let mut chain = Chain::starting(quote!(Resource), start);
    chain.each("description", description);
    chain.bind(name, locals)
}

fn prompt(prompt: &Prompt, locals: &mut Names) -> Expr {
    let Prompt {
        name,
        description,
        inputs,
        text,
    } = prompt;
    let text = Expr::from(text).bind_if_long("text", locals);
    let mut chain = Chain::new(quote!(Prompt), Expr::list([name.into(), text]));
    chain.each("description", description);
    for each in inputs {
        chain.call("input", input::bind(each, locals));
    }
    chain.bind(name, locals)
}
