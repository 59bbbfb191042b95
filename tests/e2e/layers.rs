//! Imports run one way. See `docs/architecture.md`.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;
use std::process::Command;

use openapi2mcp_tests::{run, workspace};
use proc_macro2::{TokenStream, TokenTree};
use syn::UseTree;

/// A module may name only those in later rows.
type Layers = &'static [&'static [&'static str]];

const RUNTIME: Layers = &[
    &["internal", "source"],
    &["api"],
    &["serve"],
    &["engine"],
    &["upstream"],
    &["context"],
    &["filter"],
    &["observe", "state"],
    &["caller", "value", "settings"],
    &["error", "sync"],
];

const CODEGEN: Layers = &[
    &["builder"],
    &["output"],
    &["compile"],
    &["compiled"],
    &["judge"],
    &["curation"],
    &["spec"],
    &["error"],
    &["diagnostic"],
];

#[test]
fn imports_run_one_way_in_the_runtime() {
    assert_layered("runtime/src", RUNTIME);
}

#[test]
fn imports_run_one_way_in_the_generator() {
    assert_layered("codegen/src", CODEGEN);
}

#[test]
fn the_contract_crate_needs_no_async_runtime() {
    let mut command = Command::new(env!("CARGO"));
    command
        .args(["tree", "--offline", "--package", "openapi2mcp-contract"])
        .args([
            "--all-features",
            "--edges",
            "normal,build",
            "--prefix",
            "none",
        ]);
    let tree = run(command.current_dir(workspace())).assert_code(0).stdout;
    assert!(tree.contains("\nserde "), "{tree}");
    assert!(!tree.contains("\ntokio"), "{tree}");
}

#[test]
fn every_way_to_name_a_module_counts() {
    let source = "
        use crate::{a::X, b::{self, Y as Z}, c::*};
        use super::sibling;
        pub(crate) fn f() -> impl Sized + use<> { println!(\"crate::text {}\", crate::d::g()); }
        mod inner { fn h(_: super::super::super::e::T) {} }";
    let module = ["own".to_owned(), "file".to_owned()];
    let paths = paths_in(source.parse().unwrap(), &module);
    let named: BTreeSet<&str> = paths.iter().map(|path| &*path[0]).collect();
    assert_eq!(named, ["a", "b", "c", "d", "e", "own"].into());
}

#[track_caller]
fn assert_layered(folder: &str, layers: Layers) {
    let root = workspace().join(folder);
    let row_of = |module: &str| layers.iter().position(|row| row.contains(&module));
    let exported = exports(&root.join("lib.rs"));
    let mut faults = BTreeSet::new();
    for (module, source) in modules(&root, &[]) {
        let Some(own_row) = row_of(&module[0]) else {
            faults.insert(format!("`{}` is in no layer", module[0]));
            continue;
        };
        for path in paths_in(source, &module) {
            let Some(first) = path.first() else { continue };
            let other = exported.get(first).unwrap_or(first);
            if *other != module[0] && row_of(other).is_some_and(|row| row <= own_row) {
                faults.insert(format!("{} names {}", module.join("::"), path.join("::")));
            }
        }
    }
    assert!(faults.is_empty(), "in {folder}: {faults:#?}");
}

/// Each module below the crate's root, by its path.
fn modules(folder: &Path, parent: &[String]) -> Vec<(Vec<String>, TokenStream)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mut module = parent.to_vec();
        if !matches!(name, "mod" | "lib") {
            module.push(name.to_owned());
        }
        if path.is_dir() {
            found.extend(modules(&path, &module));
        } else if !module.is_empty() && path.extension().is_some_and(|extension| extension == "rs")
        {
            found.push((module, fs::read_to_string(&path).unwrap().parse().unwrap()));
        }
    }
    found
}

/// The module that each of the root's re-exports comes from.
fn exports(lib: &Path) -> HashMap<String, String> {
    let mut exports = HashMap::new();
    for item in syn::parse_file(&fs::read_to_string(lib).unwrap())
        .unwrap()
        .items
    {
        let syn::Item::Use(import) = item else {
            continue;
        };
        for path in flatten(&import.tree) {
            if let [module, .., name] = &path[..] {
                exports.insert(name.clone(), module.clone());
            }
        }
    }
    exports
}

/// The paths into its own crate that `module` names, each from the root. Tokens are walked, and
/// not a syntax tree, so that a macro's arguments count.
fn paths_in(source: TokenStream, module: &[String]) -> Vec<Vec<String>> {
    let tokens: Vec<TokenTree> = source.into_iter().collect();
    let mut found = Vec::new();
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let mut taken = 1;
        match rest {
            [
                TokenTree::Ident(word),
                TokenTree::Ident(name),
                TokenTree::Group(body),
                ..,
            ] if word == "mod" => {
                found.extend(paths_in(
                    body.stream(),
                    &[module, &[name.to_string()]].concat(),
                ));
                taken = 3;
            }
            [TokenTree::Ident(word), after @ ..] if word == "use" => {
                let tree = after.iter().take_while(|token| !is_mark(token, ';'));
                if let Ok(parsed) = syn::parse2::<UseTree>(tree.clone().cloned().collect()) {
                    found.extend(
                        flatten(&parsed)
                            .iter()
                            .filter_map(|path| resolve(path, module)),
                    );
                    taken += tree.count();
                }
            }
            [TokenTree::Ident(_), ..] => {
                let path = leading_path(rest);
                taken = 3 * path.len() - 2;
                if path.len() > 1 {
                    found.extend(resolve(&path, module));
                }
            }
            [TokenTree::Group(group), ..] => found.extend(paths_in(group.stream(), module)),
            _ => {}
        }
        rest = &rest[taken..];
    }
    found
}

/// The names of the `a::b::c` that `tokens` start with.
fn leading_path(mut tokens: &[TokenTree]) -> Vec<String> {
    let mut path = Vec::new();
    while let [TokenTree::Ident(name), after @ ..] = tokens {
        path.push(name.to_string());
        match after {
            [first, second, rest @ ..] if is_mark(first, ':') && is_mark(second, ':') => {
                tokens = rest
            }
            _ => break,
        }
    }
    path
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(found) if found.as_char() == mark)
}

fn flatten(tree: &UseTree) -> Vec<Vec<String>> {
    match tree {
        UseTree::Path(path) => {
            let mut paths = flatten(&path.tree);
            for rest in &mut paths {
                rest.insert(0, path.ident.to_string());
            }
            paths
        }
        UseTree::Name(name) => vec![vec![name.ident.to_string()]],
        UseTree::Rename(rename) => vec![vec![rename.ident.to_string()]],
        UseTree::Glob(_) => vec![Vec::new()],
        UseTree::Group(group) => group.items.iter().flat_map(flatten).collect(),
    }
}

/// A path from the crate's root, if it starts with `crate` or `super`.
fn resolve(path: &[String], module: &[String]) -> Option<Vec<String>> {
    if path.first()? == "crate" {
        return Some(path[1..].to_vec());
    }
    match path.iter().take_while(|name| *name == "super").count() {
        0 => None,
        up => Some([&module[..module.len().checked_sub(up)?], &path[up..]].concat()),
    }
}
