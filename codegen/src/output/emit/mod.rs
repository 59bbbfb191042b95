//! Contracts to Rust. [`modules`] gives the files of a crate's `tools` module.
//!
//! Every contract type is taken apart without `..`, so a field that is added to one stops this
//! module from compiling until it is emitted too.

mod chain;
mod credential;
mod docs;
mod input;
mod literal;
mod module;
mod names;
mod operation;
mod server;
mod tool;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use openapi2mcp_contract::{Operation, Tool};
use proc_macro2::Ident;
use quote::quote;

#[cfg(feature = "scaffold")]
pub(crate) use self::docs::code;
use self::module::Module;
use self::names::Names;
use self::operation::Operations;
use crate::compiled::Compiled;

/// What goes into the module of one tag.
struct Group<'a> {
    name: Ident,
    tools: Vec<(&'a Tool, &'a Ident)>,
    /// Those that no earlier tool uses.
    operations: Vec<&'a Operation>,
}

/// The text of each file, by its path. `mod.rs` has no inner attribute, so `include!` takes it.
/// Each other API is a folder of the same form.
pub(crate) fn modules(compiled: &Compiled) -> BTreeMap<String, String> {
    let contracts = &compiled.contracts;
    let (mut module_names, mut function_names) = (Names::of_modules(), Names::of_functions());
    // Tools take their names first, so that no operation takes one from them.
    let tools = contracts.tools.iter();
    let tool_names: Vec<_> = tools.map(|tool| function_names.claim(&tool.name)).collect();
    // An operation is called from inside a function, where a variable could shadow it.
    function_names.reserve_own();
    let mut groups = IndexMap::new();
    let mut operations = Operations::default();
    let mut paths = Vec::new();
    for (tool, name) in contracts.tools.iter().zip(&tool_names) {
        let tag = tool.tags.first().map(|tag| &**tag);
        let group = groups.entry(tag).or_insert_with(|| Group {
            name: module_names.claim(tag.unwrap_or("untagged")),
            tools: Vec::new(),
            operations: Vec::new(),
        });
        group.tools.push((tool, name));
        for operation in tool.all_operations() {
            if operations.add(operation, &group.name, &mut function_names) {
                group.operations.push(operation);
            }
        }
        let module = &group.name;
        paths.push(quote!(#module::#name));
    }

    let mut modules = server::tables(contracts);
    for (tag, group) in groups {
        let mut module = Module::new(&docs::module(tag));
        for (tool, name) in group.tools {
            let docs = docs::tool(compiled, tool);
            let body = tool::body(tool, &group.name, &operations);
            module.push(quote! { #(#[doc = #docs])* pub fn #name() -> Tool { #body } });
        }
        for operation in group.operations {
            module.push(operations.definition(operation));
        }
        modules.insert(group.name.to_string(), module);
    }

    let mut root = Module::new("");
    let mut files = BTreeMap::new();
    let mut apis = Vec::new();
    for api in &compiled.apis {
        let label = api.contracts.label.as_deref().unwrap_or_default();
        let folder = module_names.claim_or_suffixed(label, "api");
        for (name, text) in self::modules(api) {
            files.insert(format!("{folder}/{name}"), text);
        }
        apis.push((label, folder));
    }
    let mut declared: BTreeSet<_> = modules.keys().cloned().collect();
    declared.extend(apis.iter().map(|(_, folder)| folder.to_string()));
    root.declare(declared.iter());
    let body = server::contracts(contracts, &apis);
    let doc = match contracts.label {
        Some(_) => " Everything that the server may do with this API alone.",
        None => " Everything that this server may do.",
    };
    root.push(quote! {
        #[doc = #doc]
        pub fn contracts() -> Contracts { #body }
    });
    root.push(quote! { static TOOLS: &[fn() -> Tool] = &[#(#paths),*]; });
    modules.insert("mod".to_owned(), root);
    for (name, module) in modules {
        files.insert(format!("{name}.rs"), module.finish());
    }
    files
}
