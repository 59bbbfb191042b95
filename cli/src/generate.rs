//! `openapi2mcp generate`: writes or updates a server crate.

use std::path::{Path, PathBuf};

use openapi2mcp_codegen::{Choices, Destination, Error, Generated, Inputs, Runtime};

use crate::source::{self, SourceArgs};
use crate::{Status, check, terminal};

/// How many changes of one kind the summary shows.
const MAX_CHANGES: usize = 50;

const EXAMPLES: &str = "\
Examples:
  openapi2mcp generate openapi.yaml --curation curation.yaml --out shop-mcp
  openapi2mcp generate openapi.yaml --out shop-mcp --build-rs";

/// Write or update a server crate
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    source: SourceArgs,
    /// The crate's folder: new, empty, or generated earlier
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Generate the tools in a build.rs, so that every build follows the spec
    #[arg(long)]
    build_rs: bool,
    /// Where the crate gets its runtime: vendor, registry, git:URL, or path:DIR relative to the
    /// crate [default: as it does now, else vendor]
    #[arg(long, value_name = "SOURCE")]
    runtime: Option<Runtime>,
    /// Overwrite generated files that were edited by hand, or go on without the crate's curation
    #[arg(long)]
    force: bool,
}

pub fn run(
    Args {
        source,
        out,
        build_rs,
        runtime,
        force,
    }: Args,
) -> Result<Status, Error> {
    let destination = Destination::open(
        &out,
        Choices {
            runtime,
            build_rs,
            force,
        },
        &|| check::note_waiting(&out),
    )?;
    let inputs = Inputs {
        fallback_name: destination.default_name(),
        ..source.inputs()
    };
    let provenance = destination.provenance(&inputs)?;
    let compiled = source::for_server(source::compile(inputs)?)?;
    let generated = terminal::with_progress("Writing the crate", || {
        destination.generate(&compiled, provenance)
    })?;
    terminal::tell(&format!(
        "{}\n\n{}",
        compiled.summary().trim_end(),
        outcome(&out, &generated)
    ))?;
    for note in &generated.notes {
        terminal::note(note);
    }
    Ok(Status::Done)
}

fn outcome(
    folder: &Path,
    Generated {
        written,
        removed,
        changes,
        ..
    }: &Generated,
) -> String {
    let folder = folder.display();
    match changes {
        None => format!("Wrote {folder}. To see its tools, run `cargo run -- tools` there.\n"),
        Some(_) if written + removed == 0 => format!("{folder} is up to date.\n"),
        Some(changes) => format!(
            "{}Updated {folder}: {written} written, {removed} removed.\n",
            check::describe(changes, MAX_CHANGES)
        ),
    }
}
