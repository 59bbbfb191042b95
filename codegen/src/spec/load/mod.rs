//! Reads specs and curation files. [`Loader::spec`] gives a spec with its overlays applied and
//! every file it refers to. Only the [`Loader`] reads from the disk or the network.

mod document;
mod fault;
mod json;
mod links;
mod overlay;
mod position;
mod spec;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod yaml;

use std::collections::HashMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use url::Url;

pub(crate) use self::document::{Document, Node, Version};
pub(crate) use self::fault::size;
use self::fault::{Cause, Fault, Limit};
pub(crate) use self::links::is_address;
use self::position::{Syntax, Text};
use self::text::Parsed;
use self::tree::Allowance;
pub(crate) use self::tree::Json;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin};

/// Where a spec is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A local file.
    File(PathBuf),
    /// An `http` or `https` URL.
    Url(Url),
    /// Standard input. References in it are relative to the working directory.
    Stdin,
    /// The JSON of a value in memory. References in it are relative to the working directory.
    Value(String),
}

/// A document that was downloaded.
#[derive(Debug)]
pub struct Fetched {
    /// Where it came from, after any redirects.
    pub url: Url,
    /// Its content, decompressed.
    pub bytes: Vec<u8>,
}

/// What a download may take and reach.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// The limit on its size, decompressed.
    pub max_bytes: u64,
    /// Whether a redirect to another origin is followed.
    pub may_leave_origin: bool,
}

/// Downloads a URL, or says why it cannot.
pub type Fetch = Box<dyn Fn(&Url, Bounds) -> Result<Fetched, String> + Send>;

/// Gives the SHA-256 of a file, in hexadecimal.
pub type Hash = fn(&[u8]) -> String;

/// What a spec may take and reach.
pub struct Options {
    /// Follows references to any URL, not only to the origin of a spec given by URL.
    pub allow_remote_refs: bool,
    /// The limit on a spec with its references and aliases expanded.
    pub max_bytes: u64,
    /// The limit on nesting.
    pub max_depth: usize,
    /// Without this, no URL can be read.
    pub fetch: Option<Fetch>,
    /// With this, the files that were read are on record for a report.
    pub hash: Option<Hash>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            allow_remote_refs: false,
            max_bytes: 256 << 20,
            max_depth: 200,
            fetch: None,
            hash: None,
        }
    }
}

impl Options {
    /// Later stages recurse once for each level, so no setting may outgrow their stack.
    pub const DEPTH_CEILING: usize = 2000;

    fn depth(&self) -> usize {
        self.max_depth.min(Self::DEPTH_CEILING)
    }

    fn allowance(&self) -> Allowance {
        Allowance {
            bytes: self.max_bytes,
            values: (self.max_bytes / 32).max(1 << 20),
            depth: self.depth(),
        }
    }
}

pub(crate) struct Loader {
    options: Options,
    texts: HashMap<Arc<str>, Text>,
    files: IndexSet<PathBuf>,
    hashes: IndexMap<String, Option<String>>,
}

impl Loader {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            texts: HashMap::new(),
            files: IndexSet::new(),
            hashes: IndexMap::new(),
        }
    }

    /// Reads a JSON or YAML file. A key written twice is an error, since one would be lost.
    pub fn read(&mut self, path: &Path, diagnostics: &mut Diagnostics) -> Option<(Value, Origin)> {
        self.read_from(path, &origin_of(path), diagnostics)
    }

    /// Reads a text file that `from` names.
    pub fn text(
        &mut self,
        path: &Path,
        from: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> Option<String> {
        let bytes = self.open(path, self.options.max_bytes);
        if let Ok(bytes) = &bytes {
            self.record(&origin_of(path), Some(bytes));
        }
        match bytes.and_then(|bytes| text::decode(bytes).map_err(|_| Cause::Encoding.into())) {
            Ok(text) => Some(text.replace("\r\n", "\n")),
            Err(fault) => self.refuse(&fault, &origin_of(path), from, diagnostics),
        }
    }

    /// Every local file that was read or tried.
    pub fn files(&self) -> Vec<PathBuf> {
        self.files.iter().cloned().collect()
    }

    /// Each file or URL by its name in diagnostics, with its hash if it could be read.
    pub fn hashes(&self) -> &IndexMap<String, Option<String>> {
        &self.hashes
    }

    /// The text of a file that was parsed.
    pub fn content(&self, file: &str) -> Option<&str> {
        Some(&self.texts.get(file)?.content)
    }

    fn record(&mut self, file: &Origin, bytes: Option<&[u8]>) {
        if let Some(hash) = self.options.hash {
            self.hashes.insert(file.file.to_string(), bytes.map(hash));
        }
    }

    /// Gives each diagnostic its line and column, and sorts them.
    pub fn locate(&self, diagnostics: Diagnostics) -> Vec<Diagnostic> {
        let mut findings = diagnostics.findings;
        findings.sort_by(|a, b| a.diagnostic.file().cmp(b.diagnostic.file()));
        for group in findings.chunk_by_mut(|a, b| a.diagnostic.file() == b.diagnostic.file()) {
            if let Some(text) = self.texts.get(group[0].diagnostic.file()) {
                position::place(group, text, self.options.depth());
            }
        }
        let mut located: Vec<_> = findings
            .into_iter()
            .map(|finding| finding.diagnostic)
            .collect();
        located.sort();
        located.dedup();
        located
    }

    fn read_from(
        &mut self,
        path: &Path,
        from: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Value, Origin)> {
        let file = origin_of(path);
        let mut allowance = self.options.allowance();
        let parsed = match self
            .open(path, allowance.bytes)
            .and_then(|bytes| self.parse(&file, bytes, &mut allowance))
        {
            Ok(parsed) => parsed,
            Err(fault) => return self.refuse(&fault, &file, from, diagnostics),
        };
        for (origin, message) in duplicates(&parsed, &file) {
            diagnostics.error(&origin, message, "keep one of the two");
        }
        Some((parsed.root.to_value(), file))
    }

    fn open(&mut self, path: &Path, cap: u64) -> Result<Vec<u8>, Fault> {
        self.files.insert(path.to_owned());
        self.record(&origin_of(path), None);
        let file = fs::File::open(path).map_err(unreadable)?;
        let length = file.metadata().map_err(unreadable)?.len();
        if length > cap {
            return Err(Limit::Size.into());
        }
        read_capped(file, length, cap)
    }

    /// Parses a file's bytes, and keeps its text for diagnostics.
    fn parse(
        &mut self,
        file: &Origin,
        bytes: Vec<u8>,
        allowance: &mut Allowance,
    ) -> Result<Parsed, Fault> {
        allowance.spend(bytes.len() as u64)?;
        self.record(file, Some(&bytes));
        let (parsed, content) = match text::decode(bytes) {
            Ok(content) => (text::parse(&content, allowance), content),
            Err(start) => (
                Err(Fault {
                    cause: Cause::Encoding,
                    offset: Some(start.len()),
                }),
                start,
            ),
        };
        let syntax = match &parsed {
            Ok(parsed) if parsed.is_json => Syntax::Json,
            Ok(_) => Syntax::Yaml,
            Err(_) => Syntax::None,
        };
        self.texts
            .insert(file.file.clone(), Text { content, syntax });
        parsed
    }

    /// Reports a fault at its place in `file`, or else at the node that named the file.
    fn refuse<T>(
        &self,
        fault: &Fault,
        file: &Origin,
        from: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> Option<T> {
        let origin = if fault.offset.is_some() { file } else { from };
        diagnostics.error_at(
            origin,
            fault.offset,
            fault.message(&file.file, &self.options),
            fault.help().into(),
        );
        None
    }
}

fn origin_of(path: &Path) -> Origin {
    Origin::root(path.display().to_string())
}

fn read_capped(source: impl Read, expected: u64, cap: u64) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::with_capacity(usize::try_from(expected).unwrap_or_default());
    source
        .take(cap.saturating_add(1))
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    if bytes.len() as u64 > cap {
        Err(Limit::Size.into())
    } else {
        Ok(bytes)
    }
}

fn unreadable(error: io::Error) -> Fault {
    match error.kind() {
        io::ErrorKind::NotFound => Cause::Unreadable("no such file".into()).into(),
        _ => Cause::Unreadable(error.to_string()).into(),
    }
}

fn duplicates<'a>(
    parsed: &'a Parsed,
    file: &'a Origin,
) -> impl Iterator<Item = (Origin, String)> + 'a {
    parsed.duplicates.iter().map(|path| {
        let origin = path
            .iter()
            .rev()
            .fold(file.clone(), |origin, step| origin.child(step));
        (origin, format!("duplicate key `{}`", path[0]))
    })
}
