//! From a spec's text to the model.

mod operations;
mod schemas;

use std::fs;

use serde_json::{Value, json};

use super::*;
use crate::spec::load::{Loader, Options, Source};

/// The model of the first file, and its diagnostics as `line: message`.
fn read_files(files: &[(&str, &str)]) -> (Api, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let (mut loader, mut diagnostics) = (Loader::new(Options::default()), Diagnostics::default());
    let document = loader.spec(
        &Source::File(folder.path().join(files[0].0)),
        &[],
        &mut diagnostics,
    );
    let Some(document) = document else {
        panic!("{}", loader.locate(diagnostics)[0])
    };
    let api = build(document, &mut diagnostics);
    let line = |found| {
        format!(
            "{}: {}",
            json!(found)["line"],
            crate::diagnostic::Diagnostic::message(found)
        )
    };
    let located = loader.locate(diagnostics);
    (api, located.iter().map(line).collect())
}

fn read(spec: &str) -> (Api, Vec<String>) {
    read_files(&[("spec.yaml", spec)])
}

/// A spec whose one request body is the schema `S` of `schemas`, which start on line 5. `@Name` is
/// short for a reference to one of them.
fn with_schemas(version: &str, schemas: &str) -> (Api, Vec<String>) {
    let body = "{content: {application/json: {schema: @S}}}";
    let spec = format!(
        "openapi: {version}\npaths: {{/a: {{post: {{requestBody: {body}}}}}}}\ncomponents:\n schemas:\n  {}",
        schemas.replace('\n', "\n  ")
    );
    let short = regex_lite::Regex::new(r"@(\w+)").unwrap();
    read(&short.replace_all(&spec, "{$$ref: '#/components/schemas/$1'}"))
}

fn body(operation: &Operation) -> Value {
    json!(operation.body.as_ref().unwrap().contents[0].schema)
}

#[track_caller]
fn assert_warned(warnings: &[String], expected: &[&str]) {
    let matches = warnings.len() == expected.len()
        && expected
            .iter()
            .all(|part| warnings.iter().any(|warning| warning.contains(part)));
    assert!(matches, "{warnings:#?}");
}
