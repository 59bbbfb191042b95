//! `inspect`: what is exposed, what is not, and why.

use std::io::{self, BufWriter, Write};

use openapi2mcp_codegen::{Compiled, ReportFormat};

#[derive(clap::Args)]
pub struct Args {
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

pub fn run(args: Args, compiled: Compiled) -> io::Result<()> {
    let format = match args.format {
        Format::Text => ReportFormat::Text,
        Format::Json => ReportFormat::Json,
        Format::Html => ReportFormat::Html,
    };
    let mut out = BufWriter::new(io::stdout().lock());
    match compiled
        .write_report(format, &mut out)
        .and_then(|()| out.flush())
    {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
