//! Values that the server supplies. A contract names where they come from, never what they are.

use serde_json::Value;

use super::{Place, Text};

/// Where the value of an input comes from, when the model does not give it.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Value(Value),
    Variable(Text),
    /// A claim of the verified caller.
    Claim(Text),
    Credential(Text),
    /// The model never gives it, and only paging or an earlier step may set it.
    Nothing,
}

impl Source {
    pub fn variable(name: impl Into<Text>) -> Self {
        Self::Variable(name.into())
    }

    pub fn claim(name: impl Into<Text>) -> Self {
        Self::Claim(name.into())
    }

    pub fn credential(name: impl Into<Text>) -> Self {
        Self::Credential(name.into())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Credential {
    pub name: Text,
    /// The variable that holds it, or the stem of those that do.
    pub variable: Text,
    /// Is read in place of `variable` when nothing is set under that.
    pub alias: Option<Text>,
    pub kind: CredentialKind,
    pub applies: Applies,
    /// Each HTTP caller brings their own in this header, and no variable is read.
    pub caller_header: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CredentialKind {
    /// A bearer token or an API key.
    Key {
        place: Place,
        name: Text,
        prefix: Text,
    },
    Basic,
    /// A ready token, or what it takes to fetch one.
    OAuth {
        token_url: Option<Text>,
        refresh_url: Option<Text>,
    },
    /// The inputs that name it decide where it goes.
    Parameter,
}

/// Which requests carry a credential.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applies {
    WhereNamed,
    Always,
    WheneverSet,
}

impl Credential {
    pub fn new(name: impl Into<Text>, variable: impl Into<Text>, kind: CredentialKind) -> Self {
        let (name, variable) = (name.into(), variable.into());
        Self {
            name,
            variable,
            alias: None,
            kind,
            applies: Applies::WhereNamed,
            caller_header: None,
        }
    }

    setters!(set applies: Applies, some caller_header: Text);

    setters!(some alias: Text);

    /// The same credential, read from its alias if it has one.
    pub fn under_alias(&self) -> Self {
        let mut credential = self.clone();
        if let Some(alias) = credential.alias.take() {
            credential.variable = alias;
        }
        credential
    }

    /// Every variable that is read for it, without the `_FILE` forms.
    pub fn variables(&self) -> Vec<String> {
        let suffixes: &[&str] = match self.kind {
            _ if self.caller_header.is_some() => &[],
            CredentialKind::Key { .. } | CredentialKind::Parameter => &[""],
            CredentialKind::Basic => &["_USERNAME", "_PASSWORD"],
            CredentialKind::OAuth { .. } => &[
                "",
                "_CLIENT_ID",
                "_CLIENT_SECRET",
                "_REFRESH_TOKEN",
                "_TOKEN_URL",
            ],
        };
        suffixes
            .iter()
            .map(|suffix| format!("{}{suffix}", self.variable))
            .collect()
    }

    /// What a person has to supply, to follow the word "set".
    pub fn to_set(&self) -> String {
        let stem = &self.variable;
        match (&self.caller_header, &self.kind) {
            (Some(header), _) => format!("the {header} header of the MCP request"),
            (_, CredentialKind::Basic) => format!("{stem}_USERNAME and {stem}_PASSWORD"),
            (
                _,
                CredentialKind::OAuth {
                    token_url: Some(_), ..
                },
            ) => {
                format!(
                    "{stem} (or {stem}_CLIENT_ID and {stem}_CLIENT_SECRET, \
                     with {stem}_REFRESH_TOKEN to act for a user)"
                )
            }
            _ => stem.to_string(),
        }
    }
}

impl CredentialKind {
    /// The place, the name there, and the word that goes first.
    pub fn placement(&self) -> Option<(Place, &str, &str)> {
        match self {
            Self::Key {
                place,
                name,
                prefix,
            } => Some((*place, name, prefix)),
            Self::Basic => Some((Place::Header, "Authorization", "Basic ")),
            Self::OAuth { .. } => Some((Place::Header, "Authorization", "Bearer ")),
            Self::Parameter => None,
        }
    }

    pub fn bearer() -> Self {
        Self::key(Place::Header, "Authorization", "Bearer ")
    }

    pub fn key(place: Place, name: impl Into<Text>, prefix: impl Into<Text>) -> Self {
        Self::Key {
            place,
            name: name.into(),
            prefix: prefix.into(),
        }
    }

    pub fn oauth(token_url: Option<&'static str>, refresh_url: Option<&'static str>) -> Self {
        Self::OAuth {
            token_url: token_url.map(Text::from),
            refresh_url: refresh_url.map(Text::from),
        }
    }
}
