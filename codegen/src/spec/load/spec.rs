//! Reads a spec, applies its overlays and gathers the files it refers to: [`Loader::spec`].

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::path::{self, Path, PathBuf};

use url::Url;

use super::document::{Document, File, Version};
use super::fault::{Cause, Fault};
use super::links::Links;
use super::tree::{Allowance, Json};
use super::{Bounds, Loader, Source, duplicates, origin_of, overlay, read_capped, unreadable};
use crate::diagnostic::{Diagnostics, Origin};

/// What each referenced file counts for besides its size, so that an endless chain of them ends.
const FILE_BYTES: u64 = 8192;

impl Loader {
    /// Each overlay comes with the node that named it.
    pub fn spec(
        &mut self,
        source: &Source,
        overlays: &[(PathBuf, Origin)],
        diagnostics: &mut Diagnostics,
    ) -> Option<Document> {
        let mut allowance = self.options.allowance();
        let origin = name(source);
        let (url, mut root) = match self.load(source, true, &mut allowance, diagnostics) {
            Ok(loaded) => loaded,
            Err(fault) => return self.refuse(&fault, &origin, &origin, diagnostics),
        };
        if !overlays.is_empty() && matches!(root, Json::Object(_)) {
            let mut value = root.to_value();
            for (path, from) in overlays {
                if let Some((overlay, origin)) = self.read_from(path, from, diagnostics) {
                    overlay::apply(&mut value, &overlay, &origin, &mut allowance, diagnostics);
                }
            }
            root = value.into();
        }
        let mut document = Document {
            version: version(&root, &origin, diagnostics)?,
            max_bytes: self.options.max_bytes,
            max_depth: self.options.depth(),
            files: Vec::new(),
            by_url: HashMap::from([(url.clone(), Ok(0))]),
            indexes: RefCell::default(),
        };
        document.files.push(file(origin, url, root));
        self.gather(&mut document, source, &mut allowance, diagnostics)?;
        Some(document)
    }

    /// Reads every file that the document refers to. One that cannot be read is only noted, since
    /// no operation may need it; going past a limit is an error.
    fn gather(
        &mut self,
        document: &mut Document,
        spec: &Source,
        allowance: &mut Allowance,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        let mut next = 0;
        while let Some(from) = document.files.get_mut(next) {
            next += 1;
            let is_local = from.url.scheme() == "file";
            for url in std::mem::take(&mut from.links.files) {
                let is_known = document.by_url.contains_key(&url)
                    || document
                        .files
                        .iter()
                        .any(|file| file.links.ids.contains_key(&url));
                if is_known || (url.scheme() == "file" && !is_local) {
                    continue;
                }
                let outcome = match self.admit(&url, spec, document) {
                    Ok(source) => self.add(&source, document, allowance, diagnostics)?,
                    Err(why) => Err(why),
                };
                document.by_url.insert(url, outcome);
            }
        }
        Some(())
    }

    /// Decides whether a reference may be followed.
    fn admit(&mut self, url: &Url, spec: &Source, document: &Document) -> Result<Source, String> {
        match url.scheme() {
            "file" => {
                let path = match url.to_file_path() {
                    Ok(path) if url.host().is_none() => path,
                    _ => return Err("it is not a local path".into()),
                };
                // A device or a pipe may never end.
                if path.exists() && !path.is_file() {
                    return Err("it is not a regular file".into());
                }
                let is_absolute = matches!(spec, Source::File(path) if path.is_absolute());
                Ok(Source::File(if is_absolute {
                    path
                } else {
                    shortened(path)
                }))
            }
            "http" | "https" if self.may_fetch(url, document) => Ok(Source::Url(url.clone())),
            "http" | "https" => Err("a remote reference needs --allow-remote-refs".into()),
            scheme => Err(format!("`{scheme}:` is neither a file nor HTTP")),
        }
    }

    fn may_fetch(&self, url: &Url, document: &Document) -> bool {
        self.options.allow_remote_refs
            || document
                .url()
                .is_some_and(|spec| spec.origin() == url.origin())
    }

    /// Adds a file to the document, and gives its place there or why it is unusable.
    fn add(
        &mut self,
        source: &Source,
        document: &mut Document,
        allowance: &mut Allowance,
        diagnostics: &mut Diagnostics,
    ) -> Option<Result<usize, String>> {
        let origin = name(source);
        let may_leave_origin = self.options.allow_remote_refs;
        let loaded = allowance
            .spend(FILE_BYTES)
            .map_err(Fault::from)
            .and_then(|()| self.load(source, may_leave_origin, allowance, diagnostics));
        Some(match loaded {
            Ok((url, _)) if url.scheme() != "file" && !self.may_fetch(&url, document) => {
                Err("it redirects to another origin, which needs --allow-remote-refs".into())
            }
            Ok((url, root)) => {
                document.files.push(file(origin, url, root));
                Ok(document.files.len() - 1)
            }
            Err(
                fault @ Fault {
                    cause: Cause::Limit(_),
                    ..
                },
            ) => return self.refuse(&fault, &origin, &origin, diagnostics),
            Err(fault) => Err(self.explain(&fault, &origin)),
        })
    }

    /// A fault in a referenced file, with its line but none of the file's text.
    fn explain(&self, fault: &Fault, origin: &Origin) -> String {
        let message = fault.message(&origin.file, &self.options);
        let Some((offset, text)) = fault.offset.zip(self.texts.get(&origin.file)) else {
            return message;
        };
        let line = 1 + text
            .content
            .bytes()
            .take(offset)
            .filter(|&byte| byte == b'\n')
            .count();
        format!("{}:{line}: {message}", origin.file)
    }

    /// A file's tree, and the URL that its references are relative to.
    fn load(
        &mut self,
        source: &Source,
        may_leave_origin: bool,
        allowance: &mut Allowance,
        diagnostics: &mut Diagnostics,
    ) -> Result<(Url, Json), Fault> {
        let (url, bytes) = match source {
            Source::File(path) => (file_url(path), self.open(path, allowance.bytes)?),
            Source::Stdin => (
                file_url(Path::new("-")),
                read_capped(io::stdin().lock(), 0, allowance.bytes)?,
            ),
            Source::Value(json) => (file_url(Path::new("-")), json.clone().into_bytes()),
            Source::Url(url) => {
                let fetch = self.options.fetch.as_ref();
                let fetch = fetch.ok_or_else(|| {
                    Cause::Unfetchable("only local files can be read here".into())
                })?;
                let bounds = Bounds {
                    max_bytes: allowance.bytes,
                    may_leave_origin,
                };
                let mut fetched = fetch(url, bounds).map_err(Cause::Unfetchable)?;
                if !matches!(fetched.url.scheme(), "http" | "https") {
                    return Err(Cause::Unfetchable("it is not served over HTTP".into()).into());
                }
                fetched.url.set_fragment(None);
                (Ok(fetched.url), fetched.bytes)
            }
        };
        let origin = name(source);
        let parsed = self.parse(&origin, bytes, allowance);
        if let Source::Value(_) = source {
            // Nobody has seen this text, so a pointer says more than its line would.
            self.texts.remove(&origin.file);
        }
        let parsed = parsed?;
        for (origin, message) in duplicates(&parsed, &origin) {
            diagnostics.warning(
                &origin,
                message,
                "keep one of the two; where they disagree, the later is used",
            );
        }
        Ok((url?, parsed.root))
    }
}

fn file(origin: Origin, url: Url, root: Json) -> File {
    File {
        name: origin.file,
        links: Links::of(&root, &url),
        url,
        root,
    }
}

/// What diagnostics call a source. A URL's user, password and query may be secrets.
fn name(source: &Source) -> Origin {
    match source {
        Source::File(path) => origin_of(path),
        Source::Url(url) => Origin::root(format!(
            "{}{}",
            url.origin().ascii_serialization(),
            url.path()
        )),
        Source::Stdin => Origin::root("<stdin>"),
        Source::Value(_) => Origin::root("<value>"),
    }
}

fn file_url(path: &Path) -> Result<Url, Fault> {
    let url = Url::from_file_path(path::absolute(path).map_err(unreadable)?).ok();
    // Parsing it again removes `..`, so that a file has one URL however it is reached.
    let url = url.and_then(|url| Url::parse(url.as_str()).ok());
    url.ok_or_else(|| Cause::Unreadable("its path has no URL".into()).into())
}

/// The path from the working directory, if it is below that.
fn shortened(path: PathBuf) -> PathBuf {
    let relative = std::env::current_dir()
        .ok()
        .and_then(|folder| Some(path.strip_prefix(folder).ok()?.to_owned()));
    relative.unwrap_or(path)
}

fn version(root: &Json, origin: &Origin, diagnostics: &mut Diagnostics) -> Option<Version> {
    let supported = "give a Swagger 2.0 or OpenAPI 3.0 to 3.2 document";
    let declared = ["openapi", "swagger", "swaggerVersion"]
        .into_iter()
        .find_map(|key| match root.get(key)? {
            Json::String(version) | Json::Number(version) => Some((key, version.trim())),
            _ => None,
        });
    let Some((key, version)) = declared else {
        diagnostics.error(
            origin,
            format!(
                "{} is not an OpenAPI document: {}",
                origin.file,
                instead(root)
            ),
            supported,
        );
        return None;
    };
    let mut numbers = version.split('.');
    match (numbers.next(), numbers.next()) {
        (Some("2"), _) => Some(Version::Swagger2),
        (Some("3"), None | Some("0")) => Some(Version::OpenApi30),
        (Some("3"), Some("1" | "2")) => Some(Version::OpenApi31),
        (Some("3"), _) => {
            let message = format!("OpenAPI {version} is unknown, and is read as 3.2");
            diagnostics.warning(
                &origin.child(key),
                message,
                "check the tools with `inspect`",
            );
            Some(Version::OpenApi31)
        }
        _ => {
            diagnostics.error(
                &origin.child(key),
                format!("OpenAPI version {version} is not supported"),
                supported,
            );
            None
        }
    }
}

/// What a file that is no spec seems to be.
fn instead(root: &Json) -> &'static str {
    let has = |key| root.get(key).is_some();
    match root {
        Json::Null => "it is empty",
        _ if has("asyncapi") => "it is an AsyncAPI document",
        _ if has("overlay") => {
            "it is an Overlay document, which belongs in the curation's `overlays`"
        }
        _ if has("item") && has("info") => "it is a Postman collection",
        _ => "it has no `openapi` or `swagger` version at its top",
    }
}
