//! Flags that a program gives in its code. No variable stands in for them.

use clap::{ArgMatches, Args, Command, FromArgMatches};

#[cfg(feature = "http")]
use super::http::Options;
use crate::settings::Settings;

pub(crate) fn settings(flags: &[&str]) -> Result<Settings, String> {
    let matches = parse(command(), flags)?;
    Settings::from_arg_matches(&matches).map_err(describe)
}

/// A flag for the listener is refused, since it would promise a guard that a service cannot keep.
#[cfg(feature = "http")]
pub(crate) fn of_service(flags: &[&str]) -> Result<(Settings, Options), String> {
    let matches = parse(Options::augment_args(command()), flags)?;
    for id in Options::OF_LISTENER {
        if matches.value_source(id) == Some(clap::parser::ValueSource::CommandLine) {
            let flag = id.replace('_', "-");
            return Err(format!(
                "--{flag} is for a listener, and a service has none; set that in the program that mounts it"
            ));
        }
    }
    Ok((
        Settings::from_arg_matches(&matches).map_err(describe)?,
        Options::from_arg_matches(&matches).map_err(describe)?,
    ))
}

fn command() -> Command {
    Settings::augment_args(Command::new("server").no_binary_name(true))
}

fn parse(command: Command, flags: &[&str]) -> Result<ArgMatches, String> {
    command.try_get_matches_from(flags).map_err(describe)
}

fn describe(error: clap::Error) -> String {
    error.to_string()
}
