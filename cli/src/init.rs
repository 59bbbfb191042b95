//! `init`: a commented curation file to start from. It never overwrites.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use openapi2mcp_codegen::{Compiled, StarterFiles};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write; its JSON Schema is written beside it
    #[arg(long, value_name = "FILE", default_value = "curation.yaml")]
    out: PathBuf,
}

/// Gives what to tell the user, on lines that each end in a newline.
pub fn run(args: Args, compiled: Compiled) -> io::Result<String> {
    let files = compiled.starter();
    let out = args.out.display();
    if !create(&args.out, &files.curation)? {
        let message =
            format!("{out} exists, and `init` never overwrites: name another file with --out");
        return Err(io::Error::new(ErrorKind::AlreadyExists, message));
    }
    let schema = args.out.with_file_name(StarterFiles::SCHEMA_NAME);
    let is_current = create(&schema, &files.schema)?
        || fs::read(&schema).is_ok_and(|old| old == files.schema.as_bytes());
    let note = if is_current {
        "is its schema, for editors"
    } else {
        "was left as it is, though it is not this version's schema"
    };
    let (schema, summary) = (schema.display(), compiled.summary());
    Ok(format!(
        "Wrote {out}. {schema} {note}.\n\n{summary}\nEdit it, then add `--curation {out}` to `inspect`, `serve` or `generate`.\n"
    ))
}

/// Writes a new file, and its folder if need be. False if the name is taken.
fn create(path: &Path, text: &str) -> io::Result<bool> {
    let placed = |error: io::Error| {
        io::Error::new(
            error.kind(),
            format!("cannot write {}: {error}", path.display()),
        )
    };
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .map_err(placed)?;
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        file => file
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map(|()| true)
            .map_err(placed),
    }
}
