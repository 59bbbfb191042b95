//! The API for build scripts: [`Builder`].

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::compile::{Inputs, compile};
use crate::compiled::Compiled;
use crate::diagnostic::one_line;
use crate::output::emit;
use crate::output::lock::{self, Lock, Provenance};
use crate::output::mark;
use crate::spec::load::{Options, Source};
use crate::{Diagnostic, Error, default_name};

/// Set to `update`, it has the build write the lock.
const LOCK_VARIABLE: &str = "OPENAPI2MCP_LOCK";
const MAX_WARNINGS: usize = 20;

/// Compiles a spec and a curation file into `$OUT_DIR/tools/`.
///
/// Paths are relative to the working directory, which for a build script is its package. Nothing is
/// read from the network. See the [crate's documentation](crate) for an example.
#[derive(Clone, Debug)]
#[must_use = "nothing is generated until `run` is called"]
pub struct Builder {
    spec: PathBuf,
    curation: Option<PathBuf>,
    name: Option<String>,
    out_dir: Option<PathBuf>,
    max_spec_size: u64,
    max_spec_depth: usize,
    locked: bool,
}

impl Builder {
    /// Starts from the spec in this file.
    pub fn new(spec: impl Into<PathBuf>) -> Self {
        let Options {
            max_bytes: max_spec_size,
            max_depth: max_spec_depth,
            ..
        } = Options::default();
        Self {
            spec: spec.into(),
            curation: None,
            name: None,
            out_dir: None,
            max_spec_size,
            max_spec_depth,
            locked: false,
        }
    }

    /// The curation file.
    pub fn curation(self, path: impl Into<PathBuf>) -> Self {
        Self {
            curation: Some(path.into()),
            ..self
        }
    }

    /// The server's name, which prefixes its variables. The default is the curation's, or else the
    /// package's without `-mcp`.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self {
            name: Some(name.into()),
            ..self
        }
    }

    /// Fails the build, where it would warn, if the server exposes more than the package's
    /// `contracts.lock` records. `OPENAPI2MCP_LOCK=update cargo build` writes that file.
    pub fn locked(self) -> Self {
        Self {
            locked: true,
            ..self
        }
    }

    /// Writes `tools/` into this folder in place of `$OUT_DIR`.
    pub fn out_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            out_dir: Some(folder.into()),
            ..self
        }
    }

    /// The limit on the spec with its references expanded. The default is 256 MiB.
    pub fn max_spec_size(self, bytes: u64) -> Self {
        Self {
            max_spec_size: bytes,
            ..self
        }
    }

    /// The limit on the spec's nesting. The default is 200 levels, and the most is 2,000.
    pub fn max_spec_depth(self, levels: usize) -> Self {
        Self {
            max_spec_depth: levels,
            ..self
        }
    }

    /// Generates the code. Mistakes in the input become Cargo errors, which fail the build.
    pub fn run(self) {
        if let Err(error) = self.try_run() {
            report(error.diagnostics());
        }
    }

    /// As [`run`](Self::run), but hands the errors back.
    ///
    /// ```
    /// use openapi2mcp_codegen::Builder;
    ///
    /// let error = Builder::new("missing.yaml").try_run().unwrap_err();
    /// assert_eq!(error.diagnostics()[0].location(), "missing.yaml");
    /// ```
    ///
    /// # Errors
    ///
    /// If the input has mistakes or leaves no tool, a file cannot be written, or
    /// [`locked`](Self::locked) forbids a change.
    pub fn try_run(self) -> Result<(), Error> {
        let options = Options {
            max_bytes: self.max_spec_size,
            max_depth: self.max_spec_depth,
            ..Options::default()
        };
        let provenance = self.provenance().with_options(&options);
        let outcome = compile(Inputs {
            spec: Source::File(self.spec.clone()),
            curation: self.curation.clone(),
            name: self.name.clone(),
            fallback_name: provenance.default_name.clone(),
            options,
        });
        outcome.files.iter().for_each(|file| watch(file));
        let compiled = crate::with_tools(outcome.compiled?)?;
        report(&compiled.warnings);
        self.check_lock(&compiled, provenance)?;
        let folder = self
            .out_dir
            .or_else(|| env::var_os("OUT_DIR").map(PathBuf::from));
        let folder = folder.ok_or_else(|| {
            Error::at(
                "",
                "OUT_DIR is not set",
                "call this from build.rs, or give `out_dir`",
            )
        })?;
        let folder = folder.join("tools");
        fs::create_dir_all(&folder).map_err(|error| Error::io("create", &folder, &error))?;
        emit::modules(&compiled)
            .iter()
            .try_for_each(|(name, text)| write_marked(&folder, name, text))
    }

    fn provenance(&self) -> Provenance {
        let text = |path: &PathBuf| {
            path.display()
                .to_string()
                .replace(std::path::MAIN_SEPARATOR, "/")
        };
        Provenance {
            spec: text(&self.spec),
            curation: self.curation.as_ref().map(text),
            name: self.name.clone(),
            default_name: default_name(&env::var("CARGO_PKG_NAME").unwrap_or_default()),
            ..Provenance::default()
        }
    }

    fn check_lock(&self, compiled: &Compiled, provenance: Provenance) -> Result<(), Error> {
        println!("cargo::rerun-if-env-changed={LOCK_VARIABLE}");
        let (package, path) = (Path::new(""), Path::new(lock::FILE));
        let current = Lock::of(compiled, provenance);
        if env::var_os(LOCK_VARIABLE).is_some_and(|value| value == "update") {
            write_marked(package, lock::FILE, &current.text())?;
        }
        let help = format!("to accept this, build once with {LOCK_VARIABLE}=update");
        let Some(recorded) = Lock::read(package)? else {
            return Error::gather(
                self.locked
                    .then(|| Error::at(path, "`locked` is set, but there is no lock", help)),
            );
        };
        // Cargo would run the script every time for a watched file that does not exist.
        watch(path);
        let widened = current.changes_since(&recorded).widened;
        let messages = widened
            .iter()
            .map(|change| format!("exposure widened: {change}"));
        if self.locked {
            return Error::gather(messages.map(|message| Error::at(path, message, &*help)));
        }
        tell(
            "warning",
            messages
                .map(|message| format!("{}: {message} ({help})", lock::FILE))
                .collect(),
        );
        Ok(())
    }
}

/// Leaves a file that is already right untouched, so that Cargo has nothing to compile.
fn write_marked(folder: &Path, name: &str, text: &str) -> Result<(), Error> {
    let (path, text) = (
        folder.join(name),
        mark::marked(name, text).unwrap_or_else(|| text.to_owned()),
    );
    if fs::read(&path).is_ok_and(|old| mark::same_text(&old, text.as_bytes())) {
        return Ok(());
    }
    fs::write(&path, text).map_err(|error| Error::io("write", &path, &error))
}

fn watch(file: &Path) {
    println!(
        "cargo::rerun-if-changed={}",
        one_line(&file.display().to_string())
    );
}

fn report(diagnostics: &[Diagnostic]) {
    let lines = |errors: bool| {
        let chosen = diagnostics.iter().filter(|each| each.is_error() == errors);
        chosen.map(cargo_line).collect()
    };
    tell("warning", lines(false));
    tell("error", lines(true));
}

fn cargo_line(diagnostic: &Diagnostic) -> String {
    let said = format!("{} ({})", diagnostic.message(), diagnostic.help());
    match diagnostic.location() {
        location if location.is_empty() => said,
        location => format!("{location}: {said}"),
    }
}

fn tell(level: &str, mut lines: Vec<String>) {
    if level == "warning" && lines.len() > MAX_WARNINGS {
        let more = lines.split_off(MAX_WARNINGS).len();
        lines.push(format!(
            "and {more} more, which `openapi2mcp inspect` and `openapi2mcp check` list"
        ));
    }
    for line in lines {
        println!("cargo::{level}={}", one_line(&line));
    }
}
