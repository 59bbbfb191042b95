//! Contracts to Rust. [`modules`] gives the files of a crate's `tools` module.
//!
//! Every contract type is taken apart without `..`, so a field that is added to one stops this
//! module from compiling until it is emitted too.

mod docs;
mod names;
mod server;
mod syntax;
mod tool;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use quote::quote;

#[cfg(feature = "scaffold")]
pub(crate) use self::docs::code;
use self::names::Names;
use self::syntax::Module;
use crate::compiled::Compiled;

/// The text of each file, by its name. `mod.rs` has no inner attribute, so `include!` takes it.
pub(crate) fn modules(compiled: &Compiled) -> BTreeMap<String, String> {
    let contracts = &compiled.contracts;
    let mut modules = server::tables(contracts);
    let (mut module_names, mut function_names) = (Names::of_modules(), Names::of_functions());
    let mut by_tag = IndexMap::new();
    let mut paths = Vec::new();
    for tool in &contracts.tools {
        let tag = tool.tags.first().map(|tag| &**tag);
        let (module_name, module) = by_tag.entry(tag).or_insert_with(|| {
            (
                module_names.claim(tag.unwrap_or("untagged")),
                Module::new(&docs::module(tag)),
            )
        });
        let name = function_names.claim(&tool.name);
        let (docs, body) = (docs::tool(compiled, tool), tool::tool(tool));
        module.push(quote! { #(#[doc = #docs])* pub fn #name() -> Tool { #body } });
        paths.push(quote!(#module_name::#name));
    }
    modules.extend(
        by_tag
            .into_values()
            .map(|(name, module)| (name.to_string(), module)),
    );

    let mut root = Module::new("");
    root.declare(modules.keys());
    let body = server::contracts(contracts);
    root.push(quote! {
        #[doc = " Everything that this server may do."]
        pub fn contracts() -> Contracts { #body }
    });
    root.push(quote! { static TOOLS: &[fn() -> Tool] = &[#(#paths),*]; });
    modules.insert("mod".to_owned(), root);
    modules
        .into_iter()
        .map(|(name, module)| (format!("{name}.rs"), module.finish()))
        .collect()
}
