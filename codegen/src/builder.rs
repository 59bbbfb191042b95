//! The API for build scripts: [`Builder`].

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Serialize;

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
    spec: Spec,
    curation: Option<PathBuf>,
    name: Option<String>,
    out_dir: Option<PathBuf>,
    max_spec_size: u64,
    max_spec_depth: usize,
    locked: bool,
}

#[derive(Clone, Debug)]
enum Spec {
    File(PathBuf),
    /// A value's JSON, or why it has none.
    Value(Result<String, String>),
}

impl Builder {
    /// Starts from the spec in this file.
    pub fn new(spec: impl Into<PathBuf>) -> Self {
        Self::with_spec(Spec::File(spec.into()))
    }

    /// Starts from a spec in memory, such as an `openapiv3::OpenAPI` that the script has changed.
    ///
    /// References to files are relative to the working directory, and a mistake is placed by its
    /// JSON pointer. The builder cannot know which file the value came from, so the script must
    /// print `cargo::rerun-if-changed` for it.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let spec = serde_json::json!({
    ///     "openapi": "3.0.3",
    ///     "info": {"title": "Shop", "version": "1"},
    ///     "paths": {"/orders": {"get": {"operationId": "listOrders"}}},
    /// });
    /// openapi2mcp_codegen::Builder::from_value(&spec)
    /// #   .out_dir(folder.path())
    ///     .run();
    /// # assert!(std::fs::read_to_string(folder.path().join("tools/mod.rs"))?.contains("list_orders"));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn from_value<T: Serialize + ?Sized>(spec: &T) -> Self {
        let json = serde_json::to_string(spec).map_err(|error| error.to_string());
        Self::with_spec(Spec::Value(json))
    }

    fn with_spec(spec: Spec) -> Self {
        let Options {
            max_bytes: max_spec_size,
            max_depth: max_spec_depth,
            ..
        } = Options::default();
        Self {
            spec,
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
            spec: self.source()?,
            curation: self.curation.clone(),
            name: self.name.clone(),
            fallback_name: provenance.default_name.clone(),
            options,
        });
        for file in &outcome.files {
            watch(file);
        }
        let compiled = crate::with_tools(outcome.compiled?)?;
        report(&compiled.warnings);
        self.check_lock(&compiled, provenance)?;
        let folder = self.tools_folder()?;
        for (name, text) in &emit::modules(&compiled) {
            write_marked(&folder, name, text)?;
        }
        Ok(())
    }

    fn source(&self) -> Result<Source, Error> {
        match &self.spec {
            Spec::File(path) => Ok(Source::File(path.clone())),
            Spec::Value(Ok(json)) => Ok(Source::Value(json.clone())),
            Spec::Value(Err(why)) => Err(Error::at(
                "",
                format!("the spec cannot be written as JSON: {why}"),
                "give `from_value` an OpenAPI document whose keys are strings or numbers",
            )),
        }
    }

    fn tools_folder(&self) -> Result<PathBuf, Error> {
        if let Some(folder) = &self.out_dir {
            return Ok(folder.join("tools"));
        }
        let Some(folder) = env::var_os("OUT_DIR") else {
            let help = "call this from build.rs, or give `out_dir`";
            return Err(Error::at("", "OUT_DIR is not set", help));
        };
        Ok(Path::new(&folder).join("tools"))
    }

    fn provenance(&self) -> Provenance {
        Provenance {
            spec: match &self.spec {
                Spec::File(path) => with_slashes(path),
                Spec::Value(_) => "-".to_owned(),
            },
            curation: self.curation.as_deref().map(with_slashes),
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
            if self.locked {
                return Err(Error::at(
                    path,
                    "`locked` is set, but there is no lock",
                    help,
                ));
            }
            return Ok(());
        };
        // Cargo would run the script every time for a watched file that does not exist.
        watch(path);
        let widened = current.changes_since(&recorded, compiled).widened;
        let messages = widened
            .iter()
            .map(|change| format!("exposure widened: {change}"));
        if self.locked {
            return Error::gather(messages.map(|message| Error::at(path, message, &*help)));
        }
        warn(messages.map(|message| format!("{}: {message} ({help})", lock::FILE)));
        Ok(())
    }
}

fn with_slashes(path: &Path) -> String {
    path.display()
        .to_string()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// Leaves a file that is already right untouched, so that Cargo has nothing to compile.
fn write_marked(folder: &Path, name: &str, text: &str) -> Result<(), Error> {
    let path = folder.join(name);
    let text = mark::marked(name, text).unwrap_or_else(|| text.to_owned());
    if fs::read(&path).is_ok_and(|old| mark::same_text(&old, text.as_bytes())) {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(folder);
    fs::create_dir_all(folder).map_err(|error| Error::io("create", folder, &error))?;
    fs::write(&path, text).map_err(|error| Error::io("write", &path, &error))
}

fn watch(file: &Path) {
    println!(
        "cargo::rerun-if-changed={}",
        one_line(&file.display().to_string())
    );
}

fn report(diagnostics: &[Diagnostic]) {
    let (errors, warnings): (Vec<_>, Vec<_>) = diagnostics.iter().partition(|each| each.is_error());
    warn(warnings.into_iter().map(cargo_line));
    for error in errors {
        println!("cargo::error={}", one_line(&cargo_line(error)));
    }
}

fn cargo_line(diagnostic: &Diagnostic) -> String {
    let said = format!("{} ({})", diagnostic.message(), diagnostic.help());
    match diagnostic.location() {
        location if location.is_empty() => said,
        location => format!("{location}: {said}"),
    }
}

fn warn(mut lines: impl Iterator<Item = String>) {
    for line in lines.by_ref().take(MAX_WARNINGS) {
        println!("cargo::warning={}", one_line(&line));
    }
    let more = lines.count();
    if more > 0 {
        println!(
            "cargo::warning=and {more} more, which `openapi2mcp inspect` and `openapi2mcp check` list"
        );
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde_json::json;

    use super::{Builder, Inputs, Options, Source, compile, fs};

    #[test]
    fn every_api_is_watched_and_written() {
        let folder = tempfile::tempdir().unwrap();
        let spec = "{openapi: 3.1.0, info: {title: A, version: '1'}, paths: {/a: {get: {operationId: read}}}}";
        let files = [
            (
                "main.yaml",
                "{version: 1, name: a, apis: {b: {spec: b.yaml, curation: own.yaml}}}",
            ),
            ("a.yaml", spec),
            ("own.yaml", "version: 1"),
            ("b.yaml", spec),
        ];
        let paths = files.map(|(name, text)| {
            let path = folder.path().join(name);
            fs::write(&path, text).unwrap();
            path
        });
        let outcome = compile(Inputs {
            spec: Source::File(paths[1].clone()),
            curation: Some(paths[0].clone()),
            name: None,
            fallback_name: String::new(),
            options: Options::default(),
        });
        assert_eq!(outcome.files, paths);
        let builder = Builder::new(&paths[1]).curation(&paths[0]);
        builder.out_dir(folder.path()).try_run().unwrap();
        let module = fs::read_to_string(folder.path().join("tools/b/mod.rs")).unwrap();
        assert!(module.contains("b_read"), "{module}");
    }

    #[test]
    fn a_mistake_in_a_value_is_placed_by_its_pointer() {
        let error = Builder::from_value(&json!({"openapi": "4.0"}))
            .try_run()
            .unwrap_err();
        assert_eq!(error.diagnostics()[0].location(), "<value>#/openapi");
    }

    #[test]
    fn a_value_is_held_to_the_limits() {
        let builder = Builder::from_value(&json!({"openapi": "3.0.3", "x-deep": [[[[]]]]}));
        for limited in [builder.clone().max_spec_depth(3), builder.max_spec_size(10)] {
            let error = limited.try_run().unwrap_err();
            assert!(error.to_string().contains("the limit of"), "{error}");
        }
    }

    #[test]
    fn a_value_that_json_cannot_hold_is_an_error() {
        let error = Builder::from_value(&BTreeMap::from([((1, 2), 3)]))
            .try_run()
            .unwrap_err();
        assert!(
            error.to_string().contains("cannot be written as JSON"),
            "{error}"
        );
    }
}
