//! The `openapi2mcp` command: its subcommands, and the exit status of each outcome.

mod check;
mod download;
mod generate;
mod init;
mod inspect;
mod render;
mod serve;
mod source;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;
use openapi2mcp_codegen::Error;
use openapi2mcp_runtime::internal;

/// Reading a spec is mostly small allocations, which this makes cheaper than the system's does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  openapi2mcp inspect openapi.yaml
  openapi2mcp init openapi.yaml --out curation.yaml
  openapi2mcp serve openapi.yaml --curation curation.yaml
  openapi2mcp generate openapi.yaml --curation curation.yaml --out shop-mcp
  openapi2mcp check shop-mcp

Exit status: 0 done, 1 findings (drift, a failed call), 2 could not run.";

/// Turns an OpenAPI spec into a safe, small and fast MCP server.
#[derive(Parser)]
#[command(name = "openapi2mcp", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print only errors and what was asked for
    #[arg(short, long, global = true)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    Generate(generate::Args),
    Serve(serve::Args),
    Inspect(inspect::Args),
    Init(init::Args),
    Check(check::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(openapi2mcp completions bash)")]
    Completions {
        shell: Shell,
    },
}

/// How a command that could run has ended.
enum Status {
    Done,
    Findings,
    /// A server ran, and chose by the same rules.
    Served(ExitCode),
}

fn main() -> ExitCode {
    // Clap itself exits with 2 on bad usage.
    let cli = Cli::from_arg_matches(&command().get_matches()).unwrap_or_else(|error| error.exit());
    terminal::set_quiet(cli.quiet);
    match run(cli.command) {
        Ok(Status::Done) => ExitCode::SUCCESS,
        Ok(Status::Findings) => ExitCode::from(1),
        Ok(Status::Served(code)) => code,
        Err(error) => {
            terminal::diagnostics(error.diagnostics());
            ExitCode::from(2)
        }
    }
}

fn command() -> clap::Command {
    Cli::command().mut_subcommand("serve", internal::augment)
}

fn run(chosen: Command) -> Result<Status, Error> {
    match chosen {
        Command::Generate(args) => generate::run(args),
        Command::Serve(args) => serve::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Init(args) => init::run(&args),
        Command::Check(args) => check::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command(), "openapi2mcp", &mut script);
            terminal::print(&String::from_utf8_lossy(&script)).map(|()| Status::Done)
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_flags_are_consistent() {
        super::command().debug_assert();
    }
}
