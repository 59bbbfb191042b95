//! `openapi2mcp serve`: the server that `generate` would write, with nothing to compile.

use openapi2mcp_codegen::Error;
use openapi2mcp_runtime::{Server, internal};

use crate::Status;
use crate::source::{self, SourceArgs};

const EXAMPLES: &str = r#"Examples:
  openapi2mcp serve openapi.yaml --curation curation.yaml
  openapi2mcp serve openapi.yaml --name shop --http 3000
  openapi2mcp serve openapi.yaml --name shop call get_order '{"id": "A1001"}'"#;

/// Run the server now, with nothing to compile
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let mut compiled = source::compile(args.source.inputs())?;
    compiled.warnings.retain(|warning| !warning.is_aside());
    let compiled = source::for_server(compiled)?;
    // The server reads its flags itself, now that its name says which variables stand for them.
    let server = Server::new(compiled.into_contracts());
    Ok(Status::Served(internal::run(server, crate::command())))
}
