//! Whole crates. [`Destination::open`] looks at a folder, [`Destination::generate`] writes or
//! updates the crate in it, and [`Check`] compares a crate with its spec.

mod check;
mod dependency;
mod disk;
mod files;
mod hold;
mod paths;
mod upkeep;
mod vendor;

use std::fs;
use std::path::{Path, PathBuf};

use toml::Table;

pub use self::check::{Check, Drift};
pub use self::dependency::Runtime;
use self::disk::Plan;
use self::files::Layout;
use self::hold::Hold;
use crate::compile::Inputs;
use crate::compiled::Compiled;
use crate::output::lock::{Changes, Lock, Provenance};
use crate::spec::load::Source;
use crate::{Error, default_name};

/// Names that Cargo refuses for a package or a binary, or that would shadow a dependency.
const RESERVED: &str = "build deps examples incremental test std core alloc self super crate serde \
    serde_json schemars openapi2mcp-contract openapi2mcp-runtime openapi2mcp-codegen";

/// What the person asked for. What they leave out stays as the crate has it.
pub struct Choices {
    pub runtime: Option<Runtime>,
    pub build_rs: bool,
    /// Overwrites generated files that were edited.
    pub force: bool,
}

/// A folder that is absent, empty, or holds a crate of ours. No other run uses it meanwhile.
pub struct Destination {
    folder: PathBuf,
    package: String,
    /// The crate's `Cargo.toml`, if it has one yet.
    manifest: Option<Table>,
    layout: Layout,
    force: bool,
    _hold: Hold,
}

pub struct Generated {
    pub written: usize,
    pub removed: usize,
    /// Since the earlier lock, if there was one.
    pub changes: Option<Changes>,
    /// What the person has to change in their own files.
    pub notes: Vec<String>,
}

impl Destination {
    /// Calls `on_wait` if it has to wait for another run.
    pub fn open(folder: &Path, choices: Choices, on_wait: &dyn Fn()) -> Result<Self, Error> {
        let hold = Hold::to_write(folder, on_wait);
        // It has the better words for a file that is in the way.
        disk::refuse_foreign(folder)?;
        let hold = hold.map_err(|error| Error::io("write in", folder, &error))?;
        let manifest = read_manifest(folder)?;
        let named = manifest
            .as_ref()
            .and_then(|manifest| manifest.get("package")?.get("name")?.as_str());
        let package = match named {
            Some(name) => name.to_owned(),
            None => package_name(folder),
        };
        let layout = Layout::choose(folder, manifest.as_ref(), &choices);
        Ok(Self {
            folder: folder.to_owned(),
            package,
            manifest,
            layout,
            force: choices.force,
            _hold: hold,
        })
    }

    /// The server's name, unless a flag or the curation gives one.
    pub fn default_name(&self) -> String {
        default_name(&self.package)
    }

    pub fn generate(
        &self,
        compiled: &Compiled,
        provenance: Provenance,
    ) -> Result<Generated, Error> {
        let earlier = match Lock::read(&self.folder) {
            Err(_) if self.force => None,
            earlier => earlier?,
        };
        if let Some(earlier) = &earlier
            && let Some(curation) = &earlier.provenance.curation
            && provenance.curation.is_none()
            && !self.force
        {
            let curation = self.folder.join(curation);
            return Err(Error::at(
                self.folder.join(crate::output::lock::FILE),
                "this crate is curated, and without its curation every operation would be a tool",
                format!(
                    "add `--curation {}`, or --force to drop it",
                    curation.display()
                ),
            ));
        }
        let lock = Lock::of(compiled, provenance);
        let files = files::all(self, compiled, &lock)?;
        let notes = upkeep::notes(self, compiled, &lock);
        let plan = Plan::new(&self.folder, files, self.force)?;
        let (written, removed) = plan.counts();
        plan.apply()?;
        let changes = earlier.map(|earlier| lock.changes_since(&earlier, compiled));
        Ok(Generated {
            written,
            removed,
            changes,
            notes,
        })
    }

    /// What the lock will say of `inputs`, if the crate can be made from them.
    pub fn provenance(&self, inputs: &Inputs) -> Result<Provenance, Error> {
        if self.layout.build_rs
            && (!matches!(inputs.spec, Source::File(_)) || inputs.options.allow_remote_refs)
        {
            let help = "save the spec and what it refers to as files, and give their path";
            return Err(Error::at(
                "",
                "a crate with a build.rs reads its spec from local files only",
                help,
            ));
        }
        let provenance = Provenance {
            spec: match &inputs.spec {
                Source::File(path) => paths::relative(path, &self.folder),
                Source::Url(url) => paths::without_secrets(url),
                Source::Stdin | Source::Value(_) => "-".to_owned(),
            },
            curation: inputs
                .curation
                .as_ref()
                .map(|path| paths::relative(path, &self.folder)),
            name: inputs.name.clone(),
            default_name: inputs.fallback_name.clone(),
            ..Provenance::default()
        };
        Ok(provenance.with_options(&inputs.options))
    }
}

fn read_manifest(folder: &Path) -> Result<Option<Table>, Error> {
    let path = folder.join("Cargo.toml");
    let Some(bytes) = disk::read(&path)? else {
        return Ok(None);
    };
    let text = String::from_utf8_lossy(&bytes);
    text.parse().map(Some).map_err(|error: toml::de::Error| {
        let before = error
            .span()
            .and_then(|span| text.get(..span.start))
            .unwrap_or_default();
        let place = format!("{}:{}", path.display(), before.split('\n').count());
        Error::at(
            place,
            format!("the manifest is not TOML: {}", error.message()),
            "mend it, or delete it to get a new one",
        )
    })
}

/// The folder's name, changed no more than Cargo requires.
fn package_name(folder: &Path) -> String {
    let folder = paths::resolve(folder);
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let words: Vec<_> = name
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    match words.join("-") {
        name if name.is_empty() => "server-mcp".to_owned(),
        name if !name.starts_with(|c: char| c.is_ascii_alphabetic()) => format!("mcp-{name}"),
        name if RESERVED.split(' ').any(|word| word == name) => format!("{name}-mcp"),
        name => name,
    }
}

/// The text of one of the user's files, if it is there.
fn user_file(folder: &Path, name: &str) -> Option<String> {
    fs::read_to_string(folder.join(name)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_folder_names_a_package() {
        for (folder, package) in [
            ("a/shop-mcp/", "shop-mcp"),
            ("My API.v2", "My-API-v2"),
            ("2fa", "mcp-2fa"),
            ("build", "build-mcp"),
            ("店", "server-mcp"),
        ] {
            assert_eq!(package_name(Path::new(folder)), package);
        }
    }
}
