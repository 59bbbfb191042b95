//! From a file's bytes to its tree or its refusal.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

const HEAD: &str = "openapi: 3.0.3\n";

/// The first file as a spec, and its diagnostics as `location: message; help`. Files named
/// `overlay*` are applied to it.
fn load_with(options: Options, files: &[(&str, &[u8])]) -> (Option<Document>, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let overlays = files.iter().filter(|(name, _)| name.starts_with("overlay"));
    let overlays: Vec<_> = overlays
        .map(|(name, _)| (folder.path().join(name), Origin::default()))
        .collect();
    let (mut loader, mut diagnostics) = (Loader::new(options), Diagnostics::default());
    let document = loader.spec(
        &Source::File(folder.path().join(files[0].0)),
        &overlays,
        &mut diagnostics,
    );
    let prefix = format!("{}{}", folder.path().display(), std::path::MAIN_SEPARATOR);
    let line = |found: Diagnostic| {
        format!(
            "{}: {}; {}",
            found.location(),
            found.message(),
            found.help()
        )
        .replace(&prefix, "")
    };
    (
        document,
        loader.locate(diagnostics).into_iter().map(line).collect(),
    )
}

fn tree(content: impl AsRef<[u8]>) -> Value {
    let (document, diagnostics) = load_with(Options::default(), &[("spec", content.as_ref())]);
    assert_eq!(diagnostics, [""; 0]);
    document.unwrap().root().to_value()
}

#[track_caller]
fn assert_refused(content: impl AsRef<[u8]>, expected: &[&str]) {
    let (document, diagnostics) = load_with(Options::default(), &[("spec", content.as_ref())]);
    assert!(document.is_none());
    assert!(
        expected.iter().all(|part| diagnostics[0].contains(part)),
        "{diagnostics:?}"
    );
}

#[test]
fn every_encoding_reads_the_same() {
    for text in [
        "openapi: 3.1.0\r\ntitle: Größe 🦀\r\n",
        "{\"openapi\": \"3.1.0\",\r\n\"title\": \"Größe 🦀\"}",
    ] {
        for text in [text.to_owned(), format!("\u{feff}{text}")] {
            let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.into_bytes(), little, big] {
                assert_eq!(
                    tree(bytes),
                    json!({"openapi": "3.1.0", "title": "Größe 🦀"})
                );
            }
        }
    }
}

#[test]
fn yaml_scalars_keep_their_meaning_and_digits() {
    let list = "[on, no, 007, 2031-05-06, 1_000, .inf, e5, '1', !!str 2, ~, True, +3, .5, 0x1F, 2.50, 123456789012345678901234567890]";
    assert_eq!(
        tree(format!("{HEAD}a: {list}"))["a"].to_string(),
        r#"["on","no","007","2031-05-06","1_000",".inf","e5","1","2",null,true,3,0.5,31,2.50,123456789012345678901234567890]"#
    );
}

#[test]
fn json_numbers_keep_their_digits() {
    let list = "[-7,0.10,123456789012345678901234567890]";
    assert_eq!(
        tree(format!(r#"{{"openapi": "3.0.0", "a": {list}}}"#))["a"].to_string(),
        list
    );
}

#[test]
fn half_an_emoji_is_replaced() {
    let spec = tree(r#"{"openapi": "3.0.0", "a": "\ud83e \udd80 \ud83e\udd80 \\ud83e\n"}"#);
    assert_eq!(spec["a"], "\u{fffd} \u{fffd} 🦀 \\ud83e\n");
}

#[test]
fn own_keys_win_over_merged_ones() {
    let spec = tree(format!(
        "{HEAD}a: &a {{x: 1, y: 1}}\nb: &b {{y: 2, z: 2}}\nc: {{x: 3, <<: [*a, *b], 404: null}}\n---\n"
    ));
    assert_eq!(spec["c"], json!({"x": 3, "y": 1, "z": 2, "404": null}));
}

#[test]
fn flow_yaml_and_trailing_commas_are_read() {
    assert_eq!(tree("{openapi: 3.0.0, a: [1]}")["a"], json!([1]));
    assert_eq!(tree(r#"{"openapi": "3.0.0", "a": [1,],}"#)["a"], json!([1]));
}

#[test]
fn a_duplicate_key_is_a_warning_in_a_spec() {
    let yaml =
        format!("{HEAD}paths:\n  /a: {{get: 1}}\n  /a: {{put: 2}}\nlist:\n- 0\n- {{k: 1, k: 2}}\n");
    let (document, diagnostics) = load_with(Options::default(), &[("spec", yaml.as_bytes())]);
    let spec = document.unwrap().root().to_value();
    assert_eq!(
        (&spec["paths"]["/a"], &spec["list"][1]),
        (&json!({"get": 1, "put": 2}), &json!({"k": 2}))
    );
    assert!(
        diagnostics[0].starts_with("spec:4:3: duplicate key `/a`"),
        "{diagnostics:?}"
    );
    assert!(
        diagnostics[1].starts_with("spec:7:10: duplicate key `k`"),
        "{diagnostics:?}"
    );
}

#[test]
fn other_files_refuse_duplicates_and_locate_any_pointer() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(
        &file,
        "{\"é\\\"\": [1, {\"a/b\": true}],\n \"k\": 1, \"k\": 2}",
    )
    .unwrap();
    let (mut loader, mut diagnostics) = (Loader::new(Options::default()), Diagnostics::default());
    let (_, origin) = loader.read(file.path(), &mut diagnostics).unwrap();
    assert!(diagnostics.has_errors());
    for _ in 0..2 {
        diagnostics.warning(
            &origin.child("é\"").child(1).child("a/b").child("absent"),
            "odd",
            "",
        );
    }
    let places: Vec<_> = loader
        .locate(diagnostics)
        .iter()
        .map(|found| found.location().replace(&*origin.file, ""))
        .collect();
    assert_eq!(places, [":1:14", ":2:10"]);
}

#[test]
fn a_missing_file_is_reported_where_it_was_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("absent.md");
    let (mut loader, mut diagnostics) = (Loader::new(Options::default()), Diagnostics::default());
    assert_eq!(
        loader.text(
            &path,
            &Origin::root("curation").child("file"),
            &mut diagnostics
        ),
        None
    );
    let found = &loader.locate(diagnostics)[0];
    assert_eq!(found.location(), "curation#/file");
    assert!(found.message().ends_with("absent.md: no such file"));
    assert_eq!(loader.files(), [path]);
}

#[test]
fn what_is_not_a_spec_is_refused() {
    assert_refused("", &["empty"]);
    assert_refused("\n<!-- app -->\n<HTML lang=en>", &["HTML"]);
    assert_refused("asyncapi: 3.0.0", &["AsyncAPI"]);
    assert_refused("[1]", &["not an OpenAPI document"]);
    assert_refused(
        "a: 1\nswagger: '1.2'",
        &["spec:2:1", "1.2 is not supported"],
    );
    assert_refused(b"a: 1\nb: caf\xe9", &["spec:2:7", "UTF-8"]);
}

#[test]
fn syntax_errors_have_a_line() {
    assert_refused("a: é\nb: [1\nc: }\n", &["spec:3:", "invalid YAML"]);
    assert_refused("{\"a\": 1\n \"b\": 2}", &["spec:2:2", "invalid JSON"]);
    assert_refused("a: 1\n---\nb: 2", &["spec:3:", "more than one document"]);
    assert_refused("a: &a [*a]", &["spec:1:", "invalid YAML"]);
}

#[test]
fn an_alias_bomb_is_refused() {
    let levels =
        (1..40).map(|level| format!("k{level}: &k{level} [*k{0}, *k{0}, *k{0}]\n", level - 1));
    assert_refused(
        format!("{HEAD}k0: &k0 x\n{}", levels.collect::<String>()),
        &["256 MiB", "--max-spec-size"],
    );
}

#[test]
fn deep_nesting_is_refused() {
    let chain = (1..300).map(|level| format!("k{level}: &k{level} [*k{}]\n", level - 1));
    let aliased = format!("k0: &k0 x\n{}", chain.collect::<String>());
    for text in [
        "{\"a\":".repeat(100_000),
        format!("a: {}", "[".repeat(100_000)),
        "- ".repeat(100_000),
        aliased,
    ] {
        assert_refused(text, &["200 levels", "--max-spec-depth"]);
    }
}

#[test]
fn referenced_files_count_towards_the_size() {
    let (spec, large) = (format!("{HEAD}a: {{$ref: large}}"), "x".repeat(30_000));
    let files = [("spec", spec.as_bytes()), ("large", large.as_bytes())];
    let (document, diagnostics) = load_with(
        Options {
            max_bytes: 20_000,
            ..Options::default()
        },
        &files,
    );
    assert!(
        document.is_none() && diagnostics[0].contains("20000 bytes"),
        "{diagnostics:?}"
    );
    assert!(
        load_with(
            Options {
                max_bytes: 50_000,
                ..Options::default()
            },
            &files
        )
        .0
        .is_some()
    );
}

fn overlaid(actions: &str) -> (Value, Vec<String>) {
    let spec = format!("{HEAD}a: {{x: 1, list: [1]}}\nb: [{{n: 1}}, {{n: 2}}, {{n: 1}}]\nc: {{}}");
    let overlay = format!("overlay: 1.1.0\nactions:\n{actions}");
    let (document, diagnostics) = load_with(
        Options::default(),
        &[("spec", spec.as_bytes()), ("overlay", overlay.as_bytes())],
    );
    (document.unwrap().root().to_value(), diagnostics)
}

#[test]
fn overlays_update_remove_and_copy_in_order() {
    let (spec, diagnostics) = overlaid(
        "- {target: $.a, update: {x: 2, list: [2]}}
- {target: '$.b[?@.n == 1]', remove: true}
- {target: $.b, update: {n: 3}}
- {target: $.c, copy: $.a}",
    );
    assert_eq!(diagnostics, [""; 0]);
    assert_eq!(
        (&spec["b"], &spec["c"]),
        (
            &json!([{"n": 2}, {"n": 3}]),
            &json!({"x": 2, "list": [1, 2]})
        )
    );
}

#[test]
fn every_mistake_of_an_overlay_is_reported() {
    let (_, diagnostics) = overlaid(
        "- {target: $.z, remove: true}\n- {target: 'a[', remove: true}\n- {target: $.a}\n- {target: $.a, update: 1}",
    );
    let expected = [
        ("overlay:3:4", "matches nothing"),
        ("overlay:4:4", "not a JSONPath"),
        ("overlay:5:4", "does nothing"),
        ("overlay:6:17", "an object"),
    ];
    assert_eq!(diagnostics.len(), expected.len());
    for (found, (place, cause)) in diagnostics.iter().zip(expected) {
        assert!(found.starts_with(place) && found.contains(cause), "{found}");
    }
}

/// Follows `reference` in a spec that a stand-in for the network serves. Gives the URLs asked for too.
fn follow_remote(reference: &str, allow_remote_refs: bool) -> (Result<Value, String>, Vec<String>) {
    let (log, asked) = std::sync::mpsc::channel();
    let spec = format!("{HEAD}a: {{$ref: '{reference}'}}\nb: {{example: {{$ref: sample}}}}");
    let fetch: Fetch = Box::new(move |url, _| {
        log.send(url.to_string()).unwrap();
        let bytes = if url.path() == "/spec" {
            spec.clone().into_bytes()
        } else {
            b"found".to_vec()
        };
        let url = if url.path() == "/moved" {
            "https://other.test/part".parse().unwrap()
        } else {
            url.clone()
        };
        Ok(Fetched { url, bytes })
    });
    let mut loader = Loader::new(Options {
        allow_remote_refs,
        fetch: Some(fetch),
        ..Options::default()
    });
    let document = loader
        .spec(
            &Source::Url("https://api.test/spec".parse().unwrap()),
            &[],
            &mut Diagnostics::default(),
        )
        .unwrap();
    assert!(loader.files().is_empty());
    let target = document
        .resolve(document.root().get("a").unwrap(), reference)
        .map(Node::to_value);
    (target, asked.try_iter().skip(1).collect())
}

#[test]
fn remote_references_stay_on_the_specs_origin() {
    assert_eq!(
        follow_remote("part", false),
        (Ok(json!("found")), vec!["https://api.test/part".into()])
    );
    let (target, asked) = follow_remote("https://other.test/part", false);
    assert!(target.unwrap_err().contains("--allow-remote-refs") && asked.is_empty());
    assert!(
        follow_remote("moved", false)
            .0
            .unwrap_err()
            .contains("redirects")
    );
    assert_eq!(
        follow_remote("https://other.test/part", true).0,
        Ok(json!("found"))
    );
}

#[test]
fn a_remote_document_reads_no_local_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (target, _) = follow_remote(Url::from_file_path(file.path()).unwrap().as_str(), true);
    assert!(target.unwrap_err().contains("may not read a local file"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_loads_or_is_refused(text in r#"(openapi: 3\n)?([-:,\[\]{}"'&*!|>#?\\ \n\t]|a|é|1|<<|\$ref){0,40}"#) {
        let (document, diagnostics) = load_with(Options::default(), &[("spec", text.as_bytes())]);
        prop_assert!(document.is_some() || !diagnostics.is_empty());
    }
}
