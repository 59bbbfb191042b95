//! What the user is told about each bad input in `tests/ui`, whose README says how to add one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use fastrand::Rng;
use openapi2mcp_tests::{Finished, binary, run, snapshot, workspace};
use tempfile::TempDir;

/// Set to 1, it has the test write the expected output in place of comparing it.
const UPDATE: &str = "UPDATE_UI";

fn root() -> PathBuf {
    workspace().join("tests/ui")
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn is_expected_output(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "stderr")
}

/// A new folder with all that `case` runs on.
fn stage(case: &Path) -> TempDir {
    let folder = TempDir::new().unwrap();
    let name = case.file_name().unwrap().to_str().unwrap();
    fs::copy(
        root().join("library.yaml"),
        folder.path().join("library.yaml"),
    )
    .unwrap();
    let setup = case.with_file_name("setup");
    if setup.exists() {
        for file in entries(&setup) {
            let text = fs::read_to_string(&file).unwrap().replace("$CASE", name);
            fs::write(folder.path().join(file.file_name().unwrap()), text).unwrap();
        }
    }
    if case.is_file() {
        fs::copy(case, folder.path().join(name)).unwrap();
        return folder;
    }
    for (path, content) in snapshot(case) {
        match content {
            Some(bytes) => fs::write(folder.path().join(path), bytes).unwrap(),
            None => fs::create_dir(folder.path().join(path)).unwrap(),
        }
    }
    folder
}

fn openapi2mcp(folder: &Path, arguments: &str) -> Finished {
    let mut command = Command::new(binary("openapi2mcp"));
    run(command
        .args(arguments.split(' '))
        .current_dir(folder)
        .env_clear())
}

/// What the case prints, after checking that the exit status agrees with it.
fn output(case: &Path) -> String {
    let folder = stage(case);
    let script = fs::read_to_string(folder.path().join("command")).unwrap();
    let mut lines = script.lines();
    let last = lines.next_back().unwrap();
    for line in lines {
        openapi2mcp(folder.path(), line).assert_code(0);
    }
    let Finished { code, stderr, .. } = openapi2mcp(folder.path(), last);
    let has_error = stderr.lines().any(|line| line.starts_with("error"));
    let status = if has_error { 2 } else { 0 };
    assert_eq!(code, Some(status), "{}:\n{stderr}", case.display());
    format!("{}\n", stderr.trim_end())
}

/// Why the case fails, if it does.
fn check(case: &Path) -> Result<(), String> {
    let (file, actual) = (case.with_extension("stderr"), output(case));
    if actual.trim().is_empty() {
        return Err(format!("{} gives no diagnostic", case.display()));
    }
    if env::var_os(UPDATE).is_some_and(|value| value == "1") {
        fs::write(file, actual).unwrap();
        return Ok(());
    }
    let expected = fs::read_to_string(&file).unwrap_or_default();
    if actual == expected {
        return Ok(());
    }
    Err(format!(
        "{}\n--- expected\n{expected}--- actual\n{actual}",
        file.display()
    ))
}

#[test]
fn each_bad_input_gets_its_diagnostic() {
    let topics = entries(&root()).into_iter().filter(|path| path.is_dir());
    let (outputs, cases): (Vec<_>, Vec<_>) = topics
        .flat_map(|topic| entries(&topic))
        .filter(|path| !path.ends_with("setup"))
        .partition(|path| is_expected_output(path));
    assert!(!cases.is_empty());
    let mut failures: Vec<_> = cases.iter().filter_map(|case| check(case).err()).collect();
    for output in outputs {
        if cases
            .iter()
            .all(|case| case.with_extension("stderr") != output)
        {
            failures.push(format!("{} has no input", output.display()));
        }
    }
    assert!(
        failures.is_empty(),
        "{}\n\nIf the new output is right, run this test with {UPDATE}=1.",
        failures.join("\n\n")
    );
}

#[test]
fn no_text_in_an_input_steers_the_terminal() {
    const PIECES: [&str; 12] = [
        "a",
        " ",
        "图",
        "📚",
        "e\u{301}",
        "\u{200d}",
        "\u{202e}",
        "\u{9b}",
        "\u{7f}",
        "\\u001b[2J",
        "\\n",
        "\\r",
    ];
    let mut rng = Rng::with_seed(1);
    let mut curation = "{\"version\": 1".to_owned();
    for number in 0..300 {
        let indent = " ".repeat(rng.usize(..70));
        let gap = rng.choice(["", "\t", "\n", "\r\n"]).unwrap();
        let key: String = (0..rng.usize(..150))
            .map(|_| rng.choice(PIECES).unwrap())
            .collect();
        curation += &format!(",{gap}{indent}\"{key}{number}\": 1");
    }
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("curation.json"), curation + "}").unwrap();
    let mut command = Command::new(binary("openapi2mcp"));
    command.arg("inspect").arg(root().join("library.yaml"));
    command
        .args(["--curation", "curation.json"])
        .current_dir(&folder);
    // With colour on, nothing strips an escape on the way out.
    let coloured = run(command.env_clear().env("CLICOLOR_FORCE", "1"))
        .assert_code(2)
        .stderr;
    assert_eq!(coloured.matches("unknown key").count(), 300);
    let mut parts = coloured.split('\u{1b}');
    let mut plain = parts.next().unwrap().to_owned();
    for part in parts {
        let after_codes = part.trim_start_matches(|c: char| matches!(c, '[' | ';' | '0'..='9'));
        plain += after_codes
            .strip_prefix('m')
            .expect("every escape is a colour");
    }
    for line in plain.split('\n') {
        assert!(
            !line.contains(|c: char| c.is_control() || c == '\u{202e}'),
            "{line:?}"
        );
        assert!(line.chars().count() < 700, "{line}");
    }
}
