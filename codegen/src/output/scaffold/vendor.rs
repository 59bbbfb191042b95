//! `vendor/`: the source of our libraries, which each one embeds, as packages that stand alone.

use include_dir::{Dir, include_dir};
use openapi2mcp_contract::source as contract;
use openapi2mcp_runtime::source as runtime;
use toml::{Table, Value};

use super::dependency::{CODEGEN, CONTRACT, RUNTIME};
use crate::output::mark::checksum;

const OWN_MANIFEST: &str = include_str!("../../../Cargo.toml");
static OWN_SOURCE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src");

/// Features that only the generator's binary uses.
const GENERATOR_FEATURES: [&str; 2] = ["source", "scaffold"];
/// The rest is for a registry, or added by `cargo package`.
const KEPT_TABLES: [&str; 4] = ["package", "features", "dependencies", "target"];
const KEPT_PACKAGE_KEYS: [&str; 6] = [
    "name",
    "version",
    "description",
    "edition",
    "rust-version",
    "license",
];

/// Each file's path in the crate, and its content.
pub(super) fn files(with_codegen: bool) -> Vec<(String, Vec<u8>)> {
    let mut files = package(CONTRACT, contract::MANIFEST, &contract::SRC);
    files.extend(package(RUNTIME, runtime::MANIFEST, &runtime::SRC));
    if with_codegen {
        files.extend(package(CODEGEN, OWN_MANIFEST, &OWN_SOURCE));
    }
    files
}

/// Every folder that [`files`] may write in.
pub(super) fn folders() -> [String; 3] {
    [CONTRACT, RUNTIME, CODEGEN].map(folder)
}

/// Where a package is, relative to the crate.
pub(super) fn folder(package: &str) -> String {
    format!("vendor/{package}")
}

fn package(name: &str, manifest: &str, source: &Dir<'_>) -> Vec<(String, Vec<u8>)> {
    let root = folder(name);
    let mut files = Vec::new();
    let mut folders = vec![source];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            let path = file.path().to_string_lossy().replace('\\', "/");
            files.push((format!("{root}/src/{path}"), file.contents().to_vec()));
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
    let sum = checksum(parts.chain([text.as_bytes()]));
    manifest["package"]["version"] = format!("{}+{sum}", env!("CARGO_PKG_VERSION")).into();
    files.push((
        format!("{root}/Cargo.toml"),
        manifest.to_string().into_bytes(),
    ));
    files
}

/// The same manifest whether `text` is the one we wrote, or what `cargo package` made of it.
fn standalone(text: &str) -> Table {
    let mut manifest: Table = text.parse().expect("Cargo has read this manifest");
    manifest.retain(|key, _| KEPT_TABLES.contains(&key));
    if let Some(Value::Table(package)) = manifest.get_mut("package") {
        package.retain(|key, _| KEPT_PACKAGE_KEYS.contains(&key));
    }
    let unneeded = empty_generator_features(&mut manifest);
    if let Some(Value::Table(dependencies)) = manifest.get_mut("dependencies") {
        for name in &unneeded {
            dependencies.remove(name);
        }
        for (name, dependency) in dependencies.iter_mut() {
            normalise(name, dependency);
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

/// Gives the dependencies that only those features turned on.
fn empty_generator_features(manifest: &mut Table) -> Vec<String> {
    let Some(Value::Table(features)) = manifest.get_mut("features") else {
        return Vec::new();
    };
    let mut unneeded = Vec::new();
    for name in GENERATOR_FEATURES {
        if let Some(Value::Array(items)) = features.get_mut(name) {
            let items = std::mem::take(items);
            unneeded.extend(turned_on(&items).map(str::to_owned));
        }
    }
    for items in features.values().filter_map(Value::as_array) {
        unneeded.retain(|name| !turned_on(items).any(|needed| needed == name));
    }
    unneeded
}

/// The optional dependencies in a feature's list.
fn turned_on(items: &[Value]) -> impl Iterator<Item = &str> {
    items
        .iter()
        .filter_map(|item| item.as_str()?.strip_prefix("dep:"))
}

/// Points at the copy beside this one, and undoes the long form that `cargo package` writes.
fn normalise(name: &str, dependency: &mut Value) {
    let Value::Table(table) = dependency else {
        return;
    };
    if name == CONTRACT {
        table.remove("version");
        table.insert("path".to_owned(), format!("../{CONTRACT}").into());
    } else if table.len() == 1
        && let Some(version) = table.remove("version")
    {
        *dependency = version;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_package_finds_ours_beside_it() {
        for text in [contract::MANIFEST, runtime::MANIFEST, OWN_MANIFEST] {
            let manifest = standalone(text);
            for (name, dependency) in manifest["dependencies"].as_table().unwrap() {
                if name.starts_with("openapi2mcp") {
                    assert_eq!(dependency["path"].as_str(), Some("../openapi2mcp-contract"));
                    assert_eq!(dependency.get("version"), None);
                }
            }
        }
    }

    #[test]
    fn a_packaged_manifest_gives_the_same() {
        let written = r#"
            package = { name = "a" }
            features = { source = ["dep:b", "dep:c"], http = ["dep:c"] }
            [dependencies]
            openapi2mcp-contract = { version = "=1", path = "../contract" }
            b = { version = "1", optional = true }
            c = { version = "1", optional = true }
            d = "1""#;
        let packaged = written
            .replace(r#"name = "a""#, r#"name = "a", build = false"#)
            .replace(r#", path = "../contract""#, "")
            .replace(r#"d = "1""#, r#"d = { version = "1" }"#);
        let manifest = standalone(written);
        assert_eq!(manifest, standalone(&packaged));
        let names = Vec::from_iter(manifest["dependencies"].as_table().unwrap().keys());
        assert_eq!(names, ["c", "d", CONTRACT]);
    }
}
