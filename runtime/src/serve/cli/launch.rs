//! The command that starts this server again as it was started now, from any folder and with no
//! secret in it. `config` and `skill` write it down.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command};
use openapi2mcp_contract::{naming, sensitive};
use url::Url;

use super::augment;
use super::program::Program;
use crate::engine::Engine;
use crate::settings::Settings;

const REQUIRE_ENV: &str = "require_env";
/// What a URL's query may name. Anything else may be a key or a signature.
const PLAIN_PARAMETERS: [&str; 8] = [
    "api-version",
    "format",
    "group",
    "lang",
    "raw",
    "ref",
    "v",
    "version",
];

/// The server's command, and what it was given by flag or by variable.
pub(super) struct Given<'a> {
    pub command: &'a Command,
    pub matches: &'a ArgMatches,
    /// The subcommand that these belong to.
    pub subcommand: Option<&'a str>,
}

impl Given<'_> {
    pub fn has(&self, id: &str) -> bool {
        matches!(
            self.matches.value_source(id),
            Some(ValueSource::CommandLine | ValueSource::EnvVariable)
        )
    }
}

pub(super) struct Launch {
    pub command: String,
    pub arguments: Vec<String>,
    /// The command does not start without these. They stand for the flags that may hold a secret.
    pub variables: BTreeSet<String>,
    /// On where the program is.
    pub note: Option<String>,
}

impl Launch {
    /// A setting from a variable becomes a flag, so that no guard is lost where that is unset.
    /// `without` has the ids of the flags that the caller sets itself.
    pub fn new(engine: &Engine, given: &Given<'_>, without: &[&str]) -> Result<Self, String> {
        let program = Program::find(engine.settings.is_served_from_spec)?;
        let mut origins = program.arguments.iter().filter(|word| word.contains("://"));
        if origins.any(|url| may_hold_secret(url)) {
            return Err(
                "this program came from a URL that may hold a secret; install it, or \
                        run it from a downloaded file"
                    .into(),
            );
        }
        let mut launch = Self {
            command: program.command,
            arguments: program.arguments,
            variables: BTreeSet::new(),
            note: program.note,
        };
        launch.arguments.extend(given.subcommand.map(str::to_owned));
        let for_listening = listening_flags();
        for arg in given.command.get_arguments() {
            let id = arg.get_id().as_str();
            if given.has(id) && !without.contains(&id) && !for_listening.contains(arg.get_id()) {
                launch.add(arg, given.matches, &engine.contracts.name)?;
            }
        }
        // Otherwise an unset `--base-url` would send the calls to the spec's own server.
        if !launch.variables.is_empty() {
            let names = Vec::from_iter(launch.variables.iter().cloned());
            launch.add_flag("require-env", names.join(","));
        }
        Ok(launch)
    }

    pub fn add_flag(&mut self, long: &str, value: String) {
        if value.starts_with('-') {
            self.arguments.push(format!("--{long}={value}"));
        } else {
            self.arguments.extend([format!("--{long}"), value]);
        }
    }

    fn add(&mut self, arg: &Arg, matches: &ArgMatches, server: &str) -> Result<(), String> {
        let id = arg.get_id().as_str();
        if matches!(arg.get_action(), ArgAction::SetTrue) {
            let long = arg.get_long().filter(|_| matches.get_flag(id));
            self.arguments.extend(long.map(|long| format!("--{long}")));
            return Ok(());
        }
        let values = matches.get_raw(id).into_iter().flatten();
        let values = values.filter(|value| !value.is_empty()).map(text);
        let values = values.collect::<Result<Vec<_>, _>>()?;
        if id == REQUIRE_ENV {
            self.variables.extend(values);
            return Ok(());
        }
        let Some(long) = arg.get_long() else {
            for value in values {
                self.arguments.push(spec(value)?);
            }
            return Ok(());
        };
        if !values.iter().all(|value| is_plain(arg, value)) {
            self.variables.insert(match arg.get_env() {
                Some(variable) => text(variable)?,
                None => naming::setting(server, long),
            });
            return Ok(());
        }
        for mut value in values {
            let is_stderr = id == "audit_log" && value == "-";
            if matches!(kind(arg), "FILE" | "PEM") && !is_stderr {
                value = absolute(&value)?;
            }
            self.add_flag(long, value);
        }
        Ok(())
    }
}

fn kind(arg: &Arg) -> &str {
    let name = arg.get_value_names().and_then(<[_]>::first);
    name.map_or("", |name| name.as_str())
}

/// Whether a value may be written down. One of a kind that is not known here may not.
fn is_plain(arg: &Arg, value: &str) -> bool {
    let is_plain_url = |url: &str| url.starts_with("http") && !may_hold_secret(url);
    match kind(arg) {
        "FILE" | "PEM" | "NAME" | "TOOLS" | "TIME" | "SIZE" | "LEVELS" => true,
        "URL" => is_plain_url(value),
        "NAME=URL" => value
            .split_once('=')
            .is_some_and(|(_, url)| is_plain_url(url)),
        _ => !arg.get_possible_values().is_empty(),
    }
}

/// Whether a URL has a login, a parameter that is not known to be plain, or a token of a known form.
pub(super) fn may_hold_secret(text: &str) -> bool {
    let Ok(url) = Url::parse(text) else {
        return true;
    };
    // Over SSH the user is only a name, such as `git`.
    let has_user = !url.username().is_empty() && !url.scheme().ends_with("ssh");
    let mut parameters = url.query_pairs();
    let mut tokens = Vec::new();
    sensitive::secrets_in(text, &mut tokens);
    has_user
        || url.password().is_some()
        || parameters.any(|(name, _)| !PLAIN_PARAMETERS.contains(&&*name))
        || !tokens.is_empty()
}

/// No variable can stand for the spec, since the server's name is known only once it has been read.
fn spec(source: String) -> Result<String, String> {
    if source == "-" {
        return Err(
            "the server reads the spec at each start, so that cannot come from \
                    standard input; give a file or a URL"
                .into(),
        );
    }
    if !source.starts_with("http://") && !source.starts_with("https://") {
        return absolute(&source);
    }
    if may_hold_secret(&source) {
        return Err(
            "the spec's URL may hold a secret, so it is not written down; save the \
                    spec as a file and give that, or send the token with --spec-header"
                .into(),
        );
    }
    Ok(source)
}

/// The flags of a server that listens, which mean nothing over stdio or to one call.
fn listening_flags() -> Vec<clap::Id> {
    let settings = Settings::augment_args(Command::new("settings"));
    let is_setting = |id: &clap::Id| settings.get_arguments().any(|own| own.get_id() == id);
    let all = augment(Command::new("all"));
    let ids = all.get_arguments().map(Arg::get_id).cloned();
    ids.filter(|id| id != REQUIRE_ENV && !is_setting(id))
        .collect()
}

fn text(word: &OsStr) -> Result<String, String> {
    match word.to_str() {
        Some(text) => Ok(text.to_owned()),
        None => Err("only paths and flags that are UTF-8 can be written down".into()),
    }
}

fn absolute(path: &str) -> Result<String, String> {
    let path = std::path::absolute(path)
        .map_err(|error| format!("cannot find where {path} is: {error}"))?;
    text(path.as_os_str())
}
