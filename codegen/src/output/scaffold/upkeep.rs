//! What a run needs of the user's own files, which it never overwrites: [`notes`].

use super::dependency::{CODEGEN, RUNTIME, Runtime};
use super::files::{builder_calls, has_builder, variables};
use super::{Destination, user_file};
use crate::compiled::Compiled;
use crate::output::lock::Lock;

const INCLUDE: &str = r#"mod tools { include!(concat!(env!("OUT_DIR"), "/tools/mod.rs")); }"#;

/// Each note names a file and the change to make in it.
pub(super) fn notes(destination: &Destination, compiled: &Compiled, lock: &Lock) -> Vec<String> {
    let read = |name| user_file(&destination.folder, name);
    let build_rs = destination.layout.build_rs;
    let mut notes = manifest_notes(destination);
    if let Some(main) = read("src/main.rs") {
        if build_rs && main.contains("mod tools;") {
            notes.push(format!(
                "src/main.rs: replace `mod tools;` with `{INCLUDE}`"
            ));
        } else if !build_rs && main.contains("/tools/mod.rs") {
            notes.push(
                "src/main.rs: replace the `tools` module with `#[rustfmt::skip] mod tools;`"
                    .to_owned(),
            );
        }
    }
    if let Some(script) = read("build.rs").filter(|_| build_rs) {
        let script: String = script.split_whitespace().collect();
        let lacks = |call: &String| {
            !script.contains(
                &call
                    .trim_end_matches(')')
                    .split_whitespace()
                    .collect::<String>(),
            )
        };
        let missing = builder_calls(&lock.provenance).into_iter().filter(lacks);
        notes.extend(
            missing.map(|call| format!("build.rs: the builder needs `{call}` to match this run")),
        );
    }
    if let Some(example) = read(".env.example") {
        let missing = variables(&compiled.contracts)
            .into_iter()
            .filter(|name| !example.contains(&format!("{name}=")));
        notes.extend(missing.map(|name| format!(".env.example: add `{name}=`")));
    }
    notes
}

fn manifest_notes(destination: &Destination) -> Vec<String> {
    let Some(manifest) = &destination.manifest else {
        return Vec::new();
    };
    let runtime = &destination.layout.runtime;
    let version = manifest.get("dependencies").and_then(|table| {
        let dependency = table.get(RUNTIME)?;
        dependency.get("version").unwrap_or(dependency).as_str()
    });
    let is_other_version = version
        .is_some_and(|version| version.trim_start_matches(['=', '^']) != env!("CARGO_PKG_VERSION"));
    let has_moved =
        is_other_version || Runtime::of(manifest, &destination.folder).as_ref() != Some(runtime);
    let mut notes = Vec::new();
    if has_moved {
        notes.push(format!(
            "Cargo.toml: under [dependencies], set `{}`",
            runtime.line(RUNTIME)
        ));
    }
    if destination.layout.build_rs && (has_moved || !has_builder(manifest)) {
        notes.push(format!(
            "Cargo.toml: under [build-dependencies], set `{}`",
            runtime.line(CODEGEN)
        ));
    }
    notes
}
