//! What a run needs of the user's own files, which it never overwrites: [`notes`].

use super::dependency::{CODEGEN, RUNTIME, Runtime};
use super::files::{builder_calls, has_builder, variables};
use super::{Destination, user_file};
use crate::compiled::Compiled;
use crate::output::lock::Lock;

const INCLUDE: &str = r#"mod tools { include!(concat!(env!("OUT_DIR"), "/tools/mod.rs")); }"#;

/// Each note names a file and the change to make in it.
pub(super) fn notes(destination: &Destination, compiled: &Compiled, lock: &Lock) -> Vec<String> {
    let folder = &destination.folder;
    let build_rs = destination.layout.build_rs;
    let mut notes = manifest_notes(destination);
    if let Some(main) = user_file(folder, "src/main.rs") {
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
    if build_rs && let Some(script) = user_file(folder, "build.rs") {
        let script = without_spaces(&script);
        for call in builder_calls(&lock.provenance) {
            // A formatter may put a comma before the closing parenthesis.
            if !script.contains(&without_spaces(call.trim_end_matches(')'))) {
                notes.push(format!(
                    "build.rs: the builder needs `{call}` to match this run"
                ));
            }
        }
    }
    if let Some(example) = user_file(folder, ".env.example") {
        for name in variables(compiled) {
            if !example.contains(&format!("{name}=")) {
                notes.push(format!(".env.example: add `{name}=`"));
            }
        }
    }
    notes
}

fn without_spaces(code: &str) -> String {
    code.split_whitespace().collect()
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
