//! Where a server's variables come from.

use std::collections::HashMap;
use std::fs;

use openapi2mcp_contract::Credential;
use secrecy::SecretString;

pub(crate) enum Variables {
    Process,
    /// Only these, so that a test neither needs nor sees the environment.
    Given(HashMap<String, String>),
}

impl Variables {
    /// The value of `name`, or the content of the file that `<name>_FILE` names. Empty is unset.
    pub fn get(&self, name: &str) -> Result<Option<SecretString>, String> {
        let file_variable = format!("{name}_FILE");
        let text = match (self.raw(name), self.raw(&file_variable)) {
            (Some(_), Some(_)) => {
                return Err(format!(
                    "both {name} and {file_variable} are set; unset one"
                ));
            }
            (None, Some(path)) => {
                // The path is not shown: people put the secret itself here by mistake.
                fs::read_to_string(path).map_err(|error| {
                    format!("cannot read the file that {file_variable} names: {error}")
                })?
            }
            (value, None) => value.unwrap_or_default(),
        };
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            return Ok(None);
        }
        Ok(Some(text.into()))
    }

    /// One of a credential's several variables, such as `SHOP_CLIENT_ID`.
    pub fn part(
        &self,
        credential: &Credential,
        suffix: &str,
    ) -> Result<Option<SecretString>, String> {
        self.get(&format!("{}_{suffix}", credential.variable))
    }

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

    fn raw(&self, name: &str) -> Option<String> {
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
