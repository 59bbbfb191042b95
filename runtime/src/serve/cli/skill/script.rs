//! The skill's one script. It starts this server as it was started now, and passes on no flag.

use std::ffi::OsStr;
use std::path::Path;

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command};

use crate::serve::cli::augment;
use crate::serve::cli::program::Program;
use crate::settings::Settings;

/// After `--`, no word of the agent's can be a flag such as `--yes`.
const ACTIONS: &str = r#"
action=${1-}
[ $# -gt 0 ] && shift
case $action in
tools) server tools ;;
call) server call --unattended -- "$@" ;;
preview) server call --unattended --dry-run -- "$@" ;;
esac
echo "usage: $0 tools | call TOOL [JSON] | preview TOOL [JSON]" >&2
exit 2
"#;

/// The server's command, and what it was given by flag or by variable.
pub(in crate::serve::cli) struct Given<'a> {
    pub command: &'a Command,
    pub matches: &'a ArgMatches,
    /// The subcommand that these belong to.
    pub subcommand: Option<&'a str>,
}

pub(super) struct Script {
    words: Vec<String>,
    /// The variables that stand for flags whose values may be secret.
    pub secrets: Vec<String>,
}

impl Script {
    pub fn new(program: &Program, given: &Given<'_>) -> Result<Self, String> {
        let mut script = Self {
            words: vec![program.command.clone()],
            secrets: Vec::new(),
        };
        script.words.extend_from_slice(&program.arguments);
        script.words.extend(given.subcommand.map(str::to_owned));
        let for_listening = listening_flags();
        for arg in given.command.get_arguments() {
            let id = arg.get_id().as_str();
            let is_given = matches!(
                given.matches.value_source(id),
                Some(ValueSource::CommandLine | ValueSource::EnvVariable)
            );
            if is_given && id != "confirm" && !for_listening.contains(arg.get_id()) {
                script.add(arg, given.matches)?;
            }
        }
        // A flag wins over the variable, which the agent's shell may have for a host's sake.
        script.words.push("--confirm=server".to_owned());
        Ok(script)
    }

    fn add(&mut self, arg: &Arg, matches: &ArgMatches) -> Result<(), String> {
        let id = arg.get_id().as_str();
        let flag = arg.get_long().map(|long| format!("--{long}"));
        if matches!(arg.get_action(), ArgAction::SetTrue) {
            if matches.get_flag(id) {
                self.words.extend(flag);
            }
            return Ok(());
        }
        let values = matches.get_raw(id).into_iter().flatten();
        let values = values.map(text).collect::<Result<Vec<_>, _>>()?;
        let kind = arg.get_value_names().and_then(<[_]>::first);
        let kind = kind.map_or("", |name| name.as_str());
        if kind == "SPEC"
            && values
                .iter()
                .any(|spec| spec == "-" || may_hold_secret(spec))
        {
            return Err(
                "a skill reads the spec at each call, and may hold no secret; \
                        save the spec as a file, and give that"
                    .into(),
            );
        }
        if matches!(kind, "SECRET" | "HEADER") || values.iter().any(|it| may_hold_secret(it)) {
            let Some(variable) = arg.get_env() else {
                let flag = flag.as_deref().unwrap_or(id);
                return Err(format!(
                    "{flag} may hold a secret, so a skill cannot have it"
                ));
            };
            self.secrets.push(text(variable)?);
            return Ok(());
        }
        for mut value in values {
            if matches!(kind, "FILE" | "PEM" | "SPEC") && value != "-" && !value.contains("://") {
                value = absolute(&value)?;
            }
            self.words.push(match &flag {
                Some(flag) => format!("{flag}={value}"),
                None => value,
            });
        }
        Ok(())
    }

    pub fn text(&self) -> String {
        let mut text = "#!/bin/sh\n# Written by the server's `skill` command.\n".to_owned();
        for variable in &self.secrets {
            text += &format!(": \"${{{variable}:?must be set}}\"\n");
        }
        let words: Vec<_> = self.words.iter().map(|word| quoted(word)).collect();
        let command = words.join(" \\\n        ");
        format!("{text}server() {{\n    exec {command} \"$@\" </dev/null\n}}\n{ACTIONS}")
    }
}

/// The flags of a server that listens, which mean nothing to one call.
fn listening_flags() -> Vec<clap::Id> {
    let settings = Settings::augment_args(Command::new("settings"));
    let all = augment(Command::new("all"));
    let mut ids: Vec<_> = all.get_arguments().map(Arg::get_id).cloned().collect();
    ids.retain(|id| {
        settings
            .get_arguments()
            .all(|setting| setting.get_id() != id)
    });
    ids
}

/// A URL with a login or a query.
fn may_hold_secret(value: &str) -> bool {
    value.contains("://") && value.contains(['@', '?'])
}

fn text(word: &OsStr) -> Result<String, String> {
    match word.to_str() {
        Some(text) => Ok(text.to_owned()),
        None => Err("a skill can hold only paths and flags that are UTF-8".into()),
    }
}

fn absolute(path: &str) -> Result<String, String> {
    let path = std::path::absolute(Path::new(path))
        .map_err(|error| format!("cannot find where {path} is: {error}"))?;
    text(path.as_os_str())
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
