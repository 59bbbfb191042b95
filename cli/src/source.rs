//! The flags of every command that reads a spec, and compiling what they name.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{OsStringValueParser, RangedU64ValueParser, TypedValueParser};
use openapi2mcp_codegen::{Compiled, Error, FALLBACK_NAME, Inputs, Options, Source};
use openapi2mcp_contract::size::parse_size;

use crate::download::{Downloader, HeaderArgs};
use crate::terminal;

#[derive(clap::Args)]
pub struct SourceArgs {
    /// An OpenAPI or Swagger document: a file, a URL, or - for standard input
    #[arg(value_parser = parser())]
    spec: Source,
    /// The file that chooses and shapes the tools
    #[arg(long, value_name = "FILE")]
    curation: Option<PathBuf>,
    /// The server's name, which prefixes its variables [default: the curation's]
    #[arg(long)]
    name: Option<String>,
    /// Follow references to any URL
    #[arg(long)]
    allow_remote_refs: bool,
    /// The limit on the spec with its references expanded [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_spec_size: Option<usize>,
    /// The limit on the spec's nesting [default: 200]
    #[arg(long, value_name = "LEVELS", value_parser = depths())]
    max_spec_depth: Option<usize>,
    #[command(flatten)]
    headers: HeaderArgs,
}

impl SourceArgs {
    pub fn inputs(&self) -> Inputs {
        let mut options = Options {
            allow_remote_refs: self.allow_remote_refs,
            ..Options::default()
        };
        if let Some(bytes) = self.max_spec_size {
            options.max_bytes = bytes as u64;
        }
        if let Some(levels) = self.max_spec_depth {
            options.max_depth = levels;
        }
        let inputs = Inputs {
            spec: self.spec.clone(),
            curation: self.curation.clone(),
            name: self.name.clone(),
            fallback_name: FALLBACK_NAME.to_owned(),
            options,
        };
        with_downloads(inputs, &self.headers)
    }
}

fn depths() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=Options::DEPTH_CEILING as u64)
}

pub fn parser() -> impl TypedValueParser<Value = Source> {
    OsStringValueParser::new().try_map(|argument: OsString| match argument.to_str() {
        Some("-") => Ok(Source::Stdin),
        Some(url) if url.starts_with("http://") || url.starts_with("https://") => {
            url.parse().map(Source::Url)
        }
        _ => Ok(Source::File(argument.into())),
    })
}

/// Adds the means to download.
pub fn with_downloads(mut inputs: Inputs, headers: &HeaderArgs) -> Inputs {
    let downloader = match &inputs.spec {
        Source::Url(url) => Downloader::new(Some(url), headers),
        _ => Downloader::new(None, headers),
    };
    inputs.options.fetch = Some(Box::new(move |url, bounds| downloader.fetch(url, bounds)));
    inputs
}

/// Leaves the warnings to the caller.
pub fn compile(inputs: Inputs) -> Result<Compiled, Error> {
    terminal::with_progress("Reading the spec", || openapi2mcp_codegen::compile(inputs)).compiled
}

/// Shows the warnings, and requires a tool.
pub fn for_server(compiled: Compiled) -> Result<Compiled, Error> {
    terminal::diagnostics(&compiled.warnings);
    openapi2mcp_codegen::with_tools(compiled)
}
