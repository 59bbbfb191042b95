//! Where a server's variables come from.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use openapi2mcp_contract::{Contracts, Credential};
use secrecy::{ExposeSecret, SecretString};

use crate::filter::Secrets;
use crate::sync::lock;

pub(crate) enum Variables {
    Process,
    /// Only these, so that a test neither needs nor sees the environment.
    Given(HashMap<String, String>),
}

impl Variables {
    /// The credential under its alias, if only that is set.
    pub fn locate(&self, credential: &Credential) -> Credential {
        let aliased = credential.under_alias();
        if self.has_any_of(&aliased) && !self.has_any_of(credential) {
            return aliased;
        }
        credential.clone()
    }

    fn has_any_of(&self, credential: &Credential) -> bool {
        let names = credential.variables();
        names
            .iter()
            .any(|name| self.raw(name).is_some() || self.raw(&format!("{name}_FILE")).is_some())
    }

    pub fn raw(&self, name: &str) -> Option<String> {
        let value = match self {
            Self::Process => std::env::var(name).ok()?,
            Self::Given(given) => given.get(name)?.clone(),
        };
        let is_unfilled = value == placeholder(name) || value == format!("${{{name}}}");
        if value.is_empty() || is_unfilled {
            return None;
        }
        Some(value)
    }
}

/// What a host's entry holds where the person must put a value. Left so, it counts as unset.
pub(crate) fn placeholder(name: &str) -> String {
    format!("<the value of {name}>")
}

/// A value that is set. One from a file follows that file.
pub(super) struct Variable {
    last: Mutex<SecretString>,
    file: Option<PathBuf>,
    /// Told of each new value, if this is a secret.
    secrets: Option<Arc<Secrets>>,
}

impl Variable {
    /// A file that is missing or empty is in the middle of a rotation, so the last value stands.
    pub fn current(&self) -> SecretString {
        let mut last = lock(&self.last);
        if let Some(file) = &self.file
            && let Ok(text) = fs::read_to_string(file)
            && let Some(value) = trimmed(&text)
        {
            if let Some(secrets) = &self.secrets {
                secrets.add_obtained(&value);
            }
            *last = value;
        }
        last.clone()
    }

    pub fn is_secret(&self) -> bool {
        self.secrets.is_some()
    }

    pub fn text(&self) -> String {
        self.current().expose_secret().to_owned()
    }
}

fn trimmed(text: &str) -> Option<SecretString> {
    match text.trim_start_matches('\u{feff}').trim() {
        "" => None,
        text => Some(text.into()),
    }
}

/// Reads variables at the start, and notes which of them are secrets.
pub(super) struct Reader<'a> {
    variables: &'a Variables,
    secrets: &'a Arc<Secrets>,
    /// The names that mean one thing, and so are no credential's spare variable.
    taken: HashSet<String>,
    configured: Vec<SecretString>,
}

impl<'a> Reader<'a> {
    pub fn new(contracts: &Contracts, variables: &'a Variables, secrets: &'a Arc<Secrets>) -> Self {
        let mut taken = HashSet::new();
        for credential in &contracts.credentials {
            taken.extend(credential.variables());
            taken.extend(credential.under_alias().variables());
            taken.extend(credential.login_variables());
        }
        taken.extend(contracts.variables().map(|(_, name)| name.to_owned()));
        Self {
            variables,
            secrets,
            taken,
            configured: Vec::new(),
        }
    }

    /// The value of `name`, or the content of the file that `<name>_FILE` names. Empty is unset.
    pub fn get(&self, name: &str) -> Result<Option<Variable>, String> {
        let file_variable = format!("{name}_FILE");
        let (text, file) = match (self.variables.raw(name), self.variables.raw(&file_variable)) {
            (Some(_), Some(_)) => {
                return Err(format!(
                    "both {name} and {file_variable} are set; unset one"
                ));
            }
            (None, Some(path)) => {
                // The path is not shown: people put the secret itself here by mistake.
                let text = fs::read_to_string(&path).map_err(|error| {
                    format!("cannot read the file that {file_variable} names: {error}")
                })?;
                // A pipe can be read only once.
                let path = PathBuf::from(path);
                (text, path.is_file().then_some(path))
            }
            (value, None) => (value.unwrap_or_default(), None),
        };
        Ok(trimmed(&text).map(|value| Variable {
            last: Mutex::new(value),
            file,
            secrets: None,
        }))
    }

    /// One of a credential's several variables, such as `SHOP_CLIENT_ID`.
    pub fn part(&self, credential: &Credential, suffix: &str) -> Result<Option<Variable>, String> {
        match self.own_name(credential, suffix) {
            Some(name) => self.get(&name),
            None => Ok(None),
        }
    }

    pub fn secret(
        &mut self,
        credential: &Credential,
        suffix: &str,
    ) -> Result<Option<Variable>, String> {
        let mut variable = self.part(credential, suffix)?;
        if let Some(variable) = &mut variable {
            self.conceal(variable);
        }
        Ok(variable)
    }

    /// A server that is given its variables is kept from the user's folders too.
    pub fn sees_the_user(&self) -> bool {
        matches!(self.variables, Variables::Process)
    }

    /// A command has no `_FILE` form, so that whoever can write a file cannot run a program.
    pub fn command(&self, credential: &Credential) -> Option<String> {
        self.variables.raw(&self.own_name(credential, "_COMMAND")?)
    }

    fn own_name(&self, credential: &Credential, suffix: &str) -> Option<String> {
        let name = format!("{}{suffix}", credential.variable);
        let is_spare = credential.spare_variables().contains(&name) && !self.taken.contains(&name);
        (is_spare || credential.variables().contains(&name)).then_some(name)
    }

    /// Keeps this value, and each later one, out of every result.
    pub fn conceal(&mut self, variable: &mut Variable) {
        self.conceal_value(variable.current());
        variable.secrets = Some(Arc::clone(self.secrets));
    }

    pub fn conceal_value(&mut self, value: SecretString) {
        self.configured.push(value);
    }

    pub fn finish(self) {
        self.secrets.add_configured(self.configured);
    }
}
