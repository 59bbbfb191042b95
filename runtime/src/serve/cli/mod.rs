//! A server's command line. Standard output carries only JSON-RPC or a subcommand's result.

mod doctor;
mod hosts;
mod launch;
mod login;
mod program;
mod signals;
mod skill;
mod store;
mod tools;
mod trial;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, Command, FromArgMatches, Subcommand};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub(crate) use tools::Terminal;

use crate::engine::{Engine, Extensions};
use crate::observe::{FlushLog, Log};
use crate::serve::mcp;
use crate::settings::Settings;
use crate::upstream::credentials::Variables;
use launch::Given;
use openapi2mcp_contract::{Contracts, naming};

#[derive(Args)]
struct Flags {
    #[command(flatten)]
    settings: Settings,
    /// Do not start unless these variables are set
    #[arg(
        long,
        value_name = "NAMES",
        global = true,
        value_delimiter = ',',
        help_heading = "Server"
    )]
    require_env: Vec<String>,
    #[cfg(feature = "http")]
    #[command(flatten)]
    http: crate::serve::http::Options,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the tools
    Tools(tools::ListCommand),
    /// Call one tool and print its result
    Call(tools::CallCommand),
    /// Print this server's entry for an MCP host's configuration file
    Config(hosts::Config),
    /// Write an Agent Skill, for agents that have a shell
    Skill(skill::SkillCommand),
    /// Check the variables, and whether the API answers and takes the credentials
    Doctor,
    /// Sign in to the API in a browser, and store the tokens
    Login(login::LoginCommand),
    /// Forget the tokens that `login` stored
    Logout(login::LogoutCommand),
    /// Make an API key for callers over HTTP, and print it
    #[cfg(feature = "http")]
    Key(crate::serve::http::NewKey),
}

/// How a command that could run ended.
enum Status {
    Done,
    Findings,
}

pub(crate) fn command(name: &str) -> Command {
    let examples = format!(
        "\
Examples:
  {name}-mcp                        serve over stdio
  {name}-mcp call TOOL '{{\"id\": 1}}'  try one tool
  {name}-mcp config claude-code     connect a host"
    );
    augment(Command::new(format!("{name}-mcp")).version(crate::VERSION))
        .about(format!("An MCP server for the {name} API"))
        .after_help(examples)
}

/// Adds a server's flags and subcommands to a command.
pub fn augment(command: Command) -> Command {
    Flags::augment_args(command).next_help_heading(None)
}

pub(crate) fn runtime() -> Result<tokio::runtime::Runtime, String> {
    // One client's calls mostly wait for the API, and one worker spares them every hand-over.
    // Unlike the current thread, a worker can pass them on while it filters a large reply.
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .thread_stack_size(8 << 20)
        .enable_all()
        .build()
        .map_err(|error| format!("cannot start: {error}"))
}

/// Does what the process's arguments ask. `command`, or its `serve`, has been through [`augment`].
pub(crate) fn run(contracts: Contracts, extensions: Extensions, command: Command) -> ExitCode {
    const SERVE: &str = "serve";
    let name = &contracts.name;
    let is_served_from_spec = command.find_subcommand(SERVE).is_some();
    let mut command = match command.find_subcommand(SERVE) {
        Some(_) => command.mut_subcommand(SERVE, |serve| with_variables(serve, name)),
        None => with_variables(command, name),
    };
    let matches = match command.try_get_matches_from_mut(std::env::args_os()) {
        Ok(matches) => matches,
        Err(error) => return usage(&error),
    };
    let given = Given {
        command: command.find_subcommand(SERVE).unwrap_or(&command),
        matches: match matches.subcommand() {
            Some((SERVE, serve)) => serve,
            _ => &matches,
        },
        subcommand: is_served_from_spec.then_some(SERVE),
    };
    let mut flags = match Flags::from_arg_matches(given.matches) {
        Ok(flags) => flags,
        Err(error) => return usage(&error),
    };
    flags.settings.is_served_from_spec = is_served_from_spec;
    start_logging();
    let _flush = FlushLog;
    match act(contracts, extensions, flags, &given) {
        Ok(Status::Done) => ExitCode::SUCCESS,
        Ok(Status::Findings) => ExitCode::from(1),
        Err(message) => {
            let _ = Log.write_all(format!("error: {message}\n").as_bytes());
            ExitCode::from(2)
        }
    }
}

/// Prints a mistake in the arguments, or the help that they ask for.
fn usage(error: &clap::Error) -> ExitCode {
    let _ = error.print();
    if error.use_stderr() {
        ExitCode::from(2)
    } else {
        ExitCode::SUCCESS
    }
}

fn act(
    contracts: Contracts,
    extensions: Extensions,
    flags: Flags,
    given: &Given<'_>,
) -> Result<Status, String> {
    let mut required = flags.require_env.iter();
    if let Some(name) = required.find(|name| Variables::Process.raw(name).is_none()) {
        return Err(format!("{name} must be set (--require-env)"));
    }
    let engine = Arc::new(Engine::new(
        contracts,
        extensions,
        flags.settings,
        &Variables::Process,
    )?);
    let runtime = runtime()?;
    // A server that listens drains its calls at a signal, and settles after that.
    #[cfg(feature = "http")]
    let listens = flags.action.is_none() && flags.http.http.is_some();
    #[cfg(not(feature = "http"))]
    let listens = false;
    signals::settle_before_exit(&engine, &runtime, listens)?;
    let status = match flags.action {
        Some(Action::Tools(list)) => list.run(&engine),
        Some(Action::Call(call)) => runtime.block_on(call.run(&engine)),
        #[cfg(feature = "http")]
        Some(Action::Config(config)) if flags.http.http.is_some() && config.url.is_none() => Err(
            "a host starts a server over stdio; for one that listens, give `config --url URL`"
                .into(),
        ),
        Some(Action::Config(config)) => config.run(&engine, given),
        Some(Action::Skill(skill)) => skill.run(&engine, given),
        Some(Action::Doctor) => runtime.block_on(doctor::run(&engine)),
        Some(Action::Login(login)) => runtime.block_on(login.run(&engine)),
        Some(Action::Logout(logout)) => runtime.block_on(logout.run(&engine)),
        #[cfg(feature = "http")]
        Some(Action::Key(key)) => key
            .run()
            .and_then(|key| print(key + "\n"))
            .map(|()| Status::Done),
        #[cfg(feature = "http")]
        None if let Some(address) = flags.http.http => engine
            .tools
            .check_ready()
            .and_then(|()| crate::serve::http::serve(&engine, address, flags.http))
            .map(|()| Status::Done),
        None => engine
            .tools
            .check_ready()
            .and_then(|()| runtime.block_on(mcp::stdio::serve(Arc::clone(&engine))))
            .map(|()| Status::Done),
    };
    runtime.block_on(engine.settle());
    // A read of standard input may still block, and freeing the contracts would only cost time.
    runtime.shutdown_background();
    engine.observers.flush();
    std::mem::forget(engine);
    status
}

/// Lets `<NAME>_MCP_<FLAG>` stand for each of the server's own flags.
fn with_variables(command: Command, name: &str) -> Command {
    let own = augment(Command::new("own"));
    let command = match command.find_subcommand("key") {
        Some(_) => command.mut_subcommand("key", |key| with_variables(key, name)),
        None => command,
    };
    command.mut_args(|arg| {
        let is_own = own.get_arguments().any(|own| own.get_id() == arg.get_id());
        let variable = match arg.get_long() {
            Some(long) if is_own => naming::setting(name, long),
            _ => return arg,
        };
        // Hosts pass an empty string for a setting that was left blank.
        if std::env::var_os(&variable).is_some_and(|value| value.is_empty()) {
            return arg;
        }
        let arg = arg.env(variable).hide_env_values(true);
        if matches!(arg.get_action(), ArgAction::SetTrue) {
            arg.value_parser(BoolishValueParser::new())
        } else {
            arg
        }
    })
}

/// Only this crate logs, since its dependencies would log URLs and messages unfiltered.
fn start_logging() {
    let asked = std::env::var("RUST_LOG")
        .ok()
        .and_then(|level| level.rsplit('=').next()?.parse().ok());
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), asked.unwrap_or(Level::INFO));
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(|| Log)
        .with_target(false)
        .log_internal_errors(false);
    let _ = tracing_subscriber::registry()
        .with(lines)
        .with(own)
        .try_init();
    // A panic's own message may quote a value that the filter has not seen.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "panic")
    }));
}

/// Writes a result. A reader that has closed the pipe has simply seen enough.
fn print(bytes: impl AsRef<[u8]>) -> Result<(), String> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(bytes.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the result: {error}"))
        }
        _ => Ok(()),
    }
}
