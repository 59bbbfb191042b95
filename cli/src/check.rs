//! `openapi2mcp check`: has the spec or the curation drifted from a crate?

use std::fmt::{Display, Write};
use std::path::{Path, PathBuf};

use anstyle::Style;
use openapi2mcp_codegen::{Changes, Check, Error, Options, Source};

use crate::download::HeaderArgs;
use crate::terminal::{self, BOLD, RED, YELLOW};
use crate::{Status, source};

const EXAMPLES: &str = "\
Examples:
  openapi2mcp check shop-mcp
  openapi2mcp check shop-mcp --spec next.yaml --format json

Exits with 1 if anything has drifted.";

/// Compare a crate with its spec and curation as they are now
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The generated crate
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Read this spec in place of the one that contracts.lock names
    #[arg(long, value_parser = source::parser())]
    spec: Option<Source>,
    #[command(flatten)]
    headers: HeaderArgs,
    /// How to print the changes
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(
    Args {
        dir,
        spec,
        headers,
        format,
    }: Args,
) -> Result<Status, Error> {
    let check = Check::open(&dir, &|| note_waiting(&dir))?;
    let inputs = source::with_downloads(check.inputs(spec, Options::default())?, &headers);
    let drift = check.compare(&source::compile(inputs)?);
    let dir = dir.display();
    terminal::print(&match format {
        Format::Json => format!("{:#}\n", serde_json::json!(drift)),
        Format::Text if drift.is_found => format!(
            "{}{}To accept this, run in {dir}:\n  {}\n",
            describe(&drift.changes, usize::MAX),
            list("Files to regenerate", BOLD, &drift.stale_files, usize::MAX),
            check.command(),
        ),
        Format::Text if terminal::is_quiet() => String::new(),
        Format::Text => format!("{dir} is up to date.\n"),
    })?;
    Ok(if drift.is_found {
        Status::Findings
    } else {
        Status::Done
    })
}

pub fn note_waiting(folder: &Path) {
    let folder = folder.display();
    terminal::note(&format!(
        "waiting for another run of openapi2mcp in {folder}"
    ));
}

/// The changes under their headings, at most `limit` of each kind.
pub fn describe(
    Changes {
        widened,
        breaking,
        wording,
    }: &Changes,
    limit: usize,
) -> String {
    list("Exposure widened", RED, widened, limit)
        + &list("Breaking for callers", YELLOW, breaking, limit)
        + &list("Wording and other harmless changes", BOLD, wording, limit)
}

fn list(heading: &str, style: Style, items: &[impl Display], limit: usize) -> String {
    if items.is_empty() {
        return String::new();
    }
    let mut text = format!("{style}{heading}{style:#} ({})\n", items.len());
    for item in items.iter().take(limit) {
        let _ = writeln!(text, "  {item}");
    }
    if items.len() > limit {
        let _ = writeln!(
            text,
            "  and {} more, in the diff of contracts.lock",
            items.len() - limit
        );
    }
    text + "\n"
}
