//! This process's arguments, as a host must pass them.

use std::collections::BTreeSet;
use std::env;
use std::path::{self, Path};

use clap::ValueEnum;

use super::host::Host;
use super::variables::SPEC_HEADER;
use crate::engine::Engine;
use openapi2mcp_contract::naming;

/// Their values are words, even where a file has the same name.
const TAKE_A_WORD: [&str; 5] = [
    "--name",
    "--listing",
    "--confirm",
    "--destructive",
    "--host-asks",
];

pub(super) struct Arguments {
    /// With absolute paths, and without `config HOST`.
    pub words: Vec<String>,
    /// The variables that stand for flags which may hold a secret, and are left out.
    pub secrets: BTreeSet<String>,
    server: String,
}

impl Arguments {
    pub fn of_this_process(engine: &Engine) -> Result<Self, String> {
        let mut arguments = Self {
            words: Vec::new(),
            secrets: BTreeSet::new(),
            server: engine.contracts.name.to_string(),
        };
        let mut given = env::args_os()
            .skip(1)
            .map(|word| word.to_string_lossy().into_owned());
        let mut is_after_config = false;
        while let Some(word) = given.next() {
            let (flag, value) = match word.split_once('=') {
                Some((flag, value)) if flag.starts_with("--") => (flag, Some(value.to_owned())),
                _ => (&*word, None),
            };
            if let Some(variable) = secret_variable(flag, engine) {
                arguments.secrets.insert(variable);
                if value.is_none() {
                    given.next();
                }
            } else if TAKE_A_WORD.contains(&flag) {
                arguments.words.push(flag.to_owned());
                arguments.words.extend(value.or_else(|| given.next()));
            } else if let Some(value) = value {
                arguments.words.extend([flag.to_owned(), absolute(value)]);
            } else if word == "config" && !is_after_config {
                is_after_config = true;
            } else if word == "-" && engine.settings.is_served_from_spec && !arguments.is_at_log() {
                return Err(
                    "a host talks to the server on standard input, so the spec cannot \
                            come from there; give a file or a URL"
                        .into(),
                );
            } else if !is_after_config || Host::from_str(&word, false).is_err() {
                arguments.words.push(absolute(word));
            }
        }
        Ok(arguments)
    }

    /// Whether the person gave one of the server's flags, as such or as its variable.
    pub fn has(&self, flag: &str) -> bool {
        let variable = env::var_os(naming::setting(&self.server, flag));
        self.words.iter().any(|word| word == flag) || variable.is_some_and(|text| !text.is_empty())
    }

    fn is_at_log(&self) -> bool {
        self.words.last().is_some_and(|flag| flag == "--audit-log")
    }
}

/// The variable that takes the place of a flag, if the flag may hold a secret.
fn secret_variable(flag: &str, engine: &Engine) -> Option<String> {
    let settings = &engine.settings;
    let is_secret = match flag {
        "--spec-header" => return Some(SPEC_HEADER.to_owned()),
        "--state-key" | "--store" => true,
        "--base-url" => settings.base_url.iter().any(|url| url.query().is_some()),
        "--api-url" => settings.api_url.iter().any(|url| url.contains('?')),
        _ => false,
    };
    is_secret.then(|| naming::setting(&engine.contracts.name, flag))
}

/// A host starts the server in a folder of its own choice.
fn absolute(word: String) -> String {
    if !Path::new(&word).is_file() {
        return word;
    }
    match path::absolute(&word) {
        Ok(path) => path.to_string_lossy().into_owned(),
        Err(_) => word,
    }
}
