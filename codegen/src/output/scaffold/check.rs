//! Compares a crate with the spec and the curation that its lock names.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use url::Url;

use super::hold::Hold;
use super::{disk, files, paths};
use crate::Error;
use crate::compile::Inputs;
use crate::compiled::Compiled;
use crate::output::emit;
use crate::output::lock::{self, Changes, Lock};
use crate::output::mark;
use crate::spec::load::{Options, Source};

pub struct Check {
    folder: PathBuf,
    lock: Lock,
    _hold: Option<Hold>,
}

#[derive(Serialize)]
pub struct Drift {
    /// Whether any list below has an entry.
    #[serde(rename = "drift")]
    pub is_found: bool,
    #[serde(flatten)]
    pub changes: Changes,
    /// Files of `src/tools/` that are not what `generate` would write, and what a killed run left.
    pub stale_files: Vec<String>,
}

impl Check {
    /// Calls `on_wait` if it has to wait for a `generate`.
    pub fn open(folder: &Path, on_wait: &dyn Fn()) -> Result<Self, Error> {
        let hold =
            Hold::to_read(folder, on_wait).map_err(|error| Error::io("read", folder, &error))?;
        let Some(lock) = Lock::read(folder)? else {
            return Err(Error::at(
                folder,
                format!("there is no {} here", lock::FILE),
                "give the folder that `openapi2mcp generate` wrote",
            ));
        };
        let folder = folder.to_owned();
        Ok(Self {
            folder,
            lock,
            _hold: hold,
        })
    }

    /// The inputs that the lock records, with `spec` in place of its spec if one is given.
    pub fn inputs(&self, spec: Option<Source>, usual: Options) -> Result<Inputs, Error> {
        let recorded = &self.lock.provenance;
        let spec = match (spec, Url::parse(&recorded.spec)) {
            (Some(spec), _) => spec,
            (_, Ok(url)) if matches!(url.scheme(), "http" | "https") => Source::Url(url),
            _ if recorded.spec == "-" => {
                let lock = self.folder.join(lock::FILE);
                return Err(Error::at(
                    lock,
                    "this crate's spec came from standard input, or from a value in its build.rs",
                    "say where it is now with --spec",
                ));
            }
            _ => Source::File(paths::from_here(&self.folder, &recorded.spec)),
        };
        Ok(Inputs {
            spec,
            curation: recorded
                .curation
                .as_ref()
                .map(|path| paths::from_here(&self.folder, path)),
            name: recorded.name.clone(),
            fallback_name: recorded.default_name.clone(),
            options: Options {
                allow_remote_refs: recorded.allow_remote_refs.unwrap_or_default(),
                max_bytes: recorded.max_spec_size.unwrap_or(usual.max_bytes),
                max_depth: recorded.max_spec_depth.unwrap_or(usual.max_depth),
                ..usual
            },
        })
    }

    pub fn compare(&self, compiled: &Compiled) -> Drift {
        let current = Lock::of(compiled, self.lock.provenance.clone());
        let changes = current.changes_since(&self.lock, compiled);
        let mut stale_files = self.stale_files(compiled);
        // No run is writing now, so one was killed, perhaps between two renames.
        if self.folder.join(disk::STAGING).exists() {
            stale_files.push(disk::STAGING.to_owned());
        }
        Drift {
            is_found: !changes.is_empty() || !stale_files.is_empty(),
            changes,
            stale_files,
        }
    }

    /// The command that brings the crate up to date, when run inside it.
    pub fn command(&self) -> String {
        files::command(&self.lock.provenance)
    }

    fn stale_files(&self, compiled: &Compiled) -> Vec<String> {
        let tools = self.folder.join("src/tools");
        if self.folder.join("build.rs").exists() && !tools.join("mod.rs").exists() {
            return Vec::new();
        }
        let mut stale = Vec::new();
        for (name, text) in emit::modules(compiled) {
            match (fs::read(tools.join(&name)), mark::marked(&name, &text)) {
                (Ok(old), Some(new)) if mark::same_text(&old, new.as_bytes()) => {}
                _ => stale.push(format!("src/tools/{name}")),
            }
        }
        stale
    }
}
