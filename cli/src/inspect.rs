//! `openapi2mcp inspect`: what is exposed, what is not, and why.

use std::io::{self, BufWriter, Write};

use openapi2mcp_codegen::{Error, ReportFormat};

use crate::source::{self, SourceArgs};
use crate::{Status, terminal};

const EXAMPLES: &str = "\
Examples:
  openapi2mcp inspect openapi.yaml --curation curation.yaml
  openapi2mcp inspect openapi.yaml --format html > report.html";

/// Show what is exposed, what is not, and why
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    source: SourceArgs,
    /// The form of the report, which goes to stdout
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For a terminal
    Text,
    /// For scripts
    Json,
    /// One self-contained page, for a review
    Html,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let format = match args.format {
        Format::Text => ReportFormat::Text,
        Format::Json => ReportFormat::Json,
        Format::Html => ReportFormat::Html,
    };
    let mut inputs = args.source.inputs();
    inputs.options.hash = Some(sha256);
    let compiled = source::compile(inputs)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let written = compiled.write_report(format, &mut out);
    terminal::delivered(written.and_then(|()| out.flush()))?;
    Ok(Status::Done)
}

fn sha256(bytes: &[u8]) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, bytes);
    let digits = digest.as_ref().iter().map(|byte| format!("{byte:02x}"));
    Vec::from_iter(digits).concat()
}
