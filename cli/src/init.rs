//! `openapi2mcp init`: a commented curation file to start from. It never overwrites.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use openapi2mcp_codegen::{Error, StarterFiles};

use crate::source::{self, SourceArgs};
use crate::{Status, terminal};

/// Write a commented curation file to start from
#[derive(clap::Args)]
#[command(after_help = "Example:\n  openapi2mcp init openapi.yaml --name shop")]
pub struct Args {
    #[command(flatten)]
    source: SourceArgs,
    /// The file to write; its JSON Schema is written beside it
    #[arg(long, value_name = "FILE", default_value = "curation.yaml")]
    out: PathBuf,
}

pub fn run(Args { source, out }: &Args) -> Result<Status, Error> {
    let compiled = source::compile(source.inputs())?;
    terminal::diagnostics(&compiled.warnings);
    let files = compiled.starter();
    if !create(out, &files.curation)? {
        let message = format!("{} exists, and `init` never overwrites", out.display());
        return Err(Error::at(out, message, "name another file with --out"));
    }
    let schema = out.with_file_name(StarterFiles::SCHEMA_NAME);
    let is_current = create(&schema, &files.schema)?
        || fs::read(&schema).is_ok_and(|old| old == files.schema.as_bytes());
    let note = if is_current {
        "is its schema, for editors"
    } else {
        "was left as it is, though it is not this version's schema"
    };
    let (out, schema, summary) = (out.display(), schema.display(), &files.summary);
    terminal::tell(&format!(
        "Wrote {out}. {schema} {note}.\n\n{summary}\n\
         Edit it, then add `--curation {out}` to `inspect`, `serve` or `generate`.\n"
    ))?;
    Ok(Status::Done)
}

/// Writes a new file, and its folder if need be. False if the name is taken.
fn create(path: &Path, text: &str) -> Result<bool, Error> {
    let failed = |error| Error::io("write", path, &error);
    let folder = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder).map_err(|error| Error::io("create the folder", folder, &error))?;
    let mut file = match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
        created => created.map_err(failed)?,
    };
    file.write_all(text.as_bytes()).map_err(failed)?;
    Ok(true)
}
