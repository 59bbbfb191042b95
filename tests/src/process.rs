//! Running a command to its end with [`run`], and seeing what it did to a folder with [`snapshot`].

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{SECRET, assert_has, assert_lacks};

#[derive(Debug)]
pub struct Finished {
    /// `None` if a signal ended the process.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `command`, which must not panic or print a secret.
#[track_caller]
pub fn run(command: &mut Command) -> Finished {
    let output = command.output().expect("the command starts");
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_lacks(&stdout, &[SECRET]);
    assert_lacks(&stderr, &[SECRET, "panicked"]);
    Finished {
        code: output.status.code(),
        stdout,
        stderr,
    }
}

impl Finished {
    #[track_caller]
    pub fn assert_code(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that the command could not run, and said `words` on stderr alone.
    #[track_caller]
    pub fn assert_refused(self, words: &[&str]) -> Self {
        let refused = self.assert_code(2);
        assert_has(&refused.stderr, words);
        assert_eq!(refused.stdout, "");
        refused
    }

    /// Both streams, for words that may be on either.
    pub fn said(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("stdout is not JSON: {}", self.said()))
    }
}

/// Everything under `folder` by relative path: a file with its bytes, a folder with `None`.
pub fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut found = BTreeMap::new();
    let mut pending = vec![folder.to_owned()];
    while let Some(next) = pending.pop() {
        for entry in fs::read_dir(next).unwrap() {
            let path = entry.unwrap().path();
            let bytes = (!path.is_dir()).then(|| fs::read(&path).unwrap());
            found.insert(path.strip_prefix(folder).unwrap().to_owned(), bytes);
            pending.extend(path.is_dir().then_some(path));
        }
    }
    found
}
