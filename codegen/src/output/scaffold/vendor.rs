//! `vendor/`: the source of our libraries, which each one embeds, as packages that stand alone.

use include_dir::{Dir, include_dir};
use openapi2mcp_contract::source as contract;
use openapi2mcp_runtime::source as runtime;
use toml::{Table, Value};

use super::dependency::{CODEGEN, RUNTIME};
use crate::output::mark::checksum;

const CONTRACT: &str = "openapi2mcp-contract";

static OWN_SOURCE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src");

/// Features that only the generator's binary uses, and the dependencies that only they need.
const GENERATOR_FEATURES: [&str; 2] = ["source", "scaffold"];
const GENERATOR_DEPENDENCIES: [&str; 4] = ["include_dir", RUNTIME, "openapi2mcp-templates", "toml"];

/// Each file's path in the crate, and its content.
pub(super) fn files(with_codegen: bool) -> Vec<(String, Vec<u8>)> {
    let mut files = package(CONTRACT, contract::MANIFEST, &contract::SRC);
    files.extend(package(RUNTIME, runtime::MANIFEST, &runtime::SRC));
    if with_codegen {
        files.extend(package(
            CODEGEN,
            include_str!("../../../Cargo.toml"),
            &OWN_SOURCE,
        ));
    }
    files
}

fn package(name: &str, manifest: &str, source: &Dir<'_>) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    let mut folders = vec![source];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            let path = file.path().to_string_lossy().replace('\\', "/");
            files.push((
                format!("vendor/{name}/src/{path}"),
                file.contents().to_vec(),
            ));
        }
    }
    files.sort();
    let mut manifest = standalone(manifest);
    // Cargo tells packages in a shared target folder apart by version, and judges them fresh by
    // time. With the content in the version, equal source is built once and other source anew.
    let text = manifest.to_string();
    let parts = files
        .iter()
        .flat_map(|(path, content)| [path.as_bytes(), content]);
    let version = format!(
        "{}+{}",
        env!("CARGO_PKG_VERSION"),
        checksum(parts.chain([text.as_bytes()]))
    );
    manifest["package"]["version"] = version.into();
    files.push((
        format!("vendor/{name}/Cargo.toml"),
        manifest.to_string().into_bytes(),
    ));
    files
}

/// The same manifest whether `text` is the one we wrote, or what `cargo package` made of it.
fn standalone(text: &str) -> Table {
    let mut manifest: Table = text.parse().expect("Cargo has read this manifest");
    manifest.retain(|key, _| ["package", "features", "dependencies", "target"].contains(&key));
    if let Some(Value::Table(package)) = manifest.get_mut("package") {
        package.retain(|key, _| {
            [
                "name",
                "version",
                "description",
                "edition",
                "rust-version",
                "license",
            ]
            .contains(&key)
        });
    }
    if let Some(Value::Table(features)) = manifest.get_mut("features") {
        for (_, feature) in features
            .iter_mut()
            .filter(|(name, _)| GENERATOR_FEATURES.contains(&name.as_str()))
        {
            *feature = Value::Array(Vec::new());
        }
    }
    if let Some(Value::Table(dependencies)) = manifest.get_mut("dependencies") {
        dependencies.retain(|name, _| !GENERATOR_DEPENDENCIES.contains(&name));
        for (name, dependency) in dependencies.iter_mut() {
            match dependency {
                Value::Table(table) if name == CONTRACT => {
                    table.remove("version");
                    table.insert("path".to_owned(), format!("../{CONTRACT}").into());
                }
                Value::Table(table) if table.len() == 1 && table.contains_key("version") => {
                    *dependency = table["version"].clone()
                }
                _ => {}
            }
        }
    }
    // The tests need dependencies that are left out, and a newer compiler's warnings are not the user's.
    manifest.extend(toml::toml! {
        [lib]
        test = false
        doctest = false
        bench = false

        [lints.rust]
        unsafe_code = "forbid"
        warnings = "allow"
    });
    manifest
}
