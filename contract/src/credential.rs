//! Values that the server supplies. A contract names where they come from, never what they are.

use serde_json::Value;

use super::{Csrf, Endpoint, Login, Place, Text};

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
    /// The value is percent-encoded already.
    pub encoded: bool,
    /// The API's own login, which gives the value.
    pub login: Option<Login>,
    /// Each HTTP caller's verified token is traded for one of their own.
    pub exchange: bool,
    /// More fields for a request to the issuer.
    pub parameters: Vec<(Text, Source)>,
    pub endpoints: Vec<(Endpoint, Text)>,
    /// The spec's server ends in a slash, so the issuer's relative URLs start inside it.
    pub in_folder: bool,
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
    /// Whatever cookies a login sets.
    Cookies {
        csrf: Option<Csrf>,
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
            encoded: false,
            login: None,
            exchange: false,
            parameters: Vec::new(),
            endpoints: Vec::new(),
            in_folder: false,
        }
    }

    setters! {
        some alias: Text,
        set applies: Applies,
        some caller_header: Text,
        flag encoded,
        some login: Login,
        flag exchange,
        flag in_folder,
    }

    /// The same credential, read from its alias if it has one.
    pub fn under_alias(&self) -> Self {
        let mut credential = self.clone();
        if let Some(alias) = credential.alias.take() {
            credential.variable = alias;
        }
        credential
    }

    pub fn parameter(mut self, name: impl Into<Text>, source: Source) -> Self {
        self.parameters.push((name.into(), source));
        self
    }

    pub fn endpoint(mut self, endpoint: Endpoint, url: impl Into<Text>) -> Self {
        self.endpoints.push((endpoint, url.into()));
        self
    }

    pub fn url_of(&self, endpoint: Endpoint) -> Option<&str> {
        let (_, url) = self.endpoints.iter().find(|(own, _)| *own == endpoint)?;
        Some(url)
    }

    /// Whether the spec names a way for a person to sign in with a browser.
    pub fn has_browser_flow(&self) -> bool {
        let starts = [
            Endpoint::Authorization,
            Endpoint::Device,
            Endpoint::Discovery,
        ];
        starts.into_iter().any(|start| self.url_of(start).is_some())
    }

    /// The variables that belong to it alone, without the `_FILE` forms.
    pub fn variables(&self) -> Vec<String> {
        self.with_suffixes(match self.kind {
            _ if self.caller_header.is_some() => &[],
            CredentialKind::Cookies { .. } => &[],
            CredentialKind::Key { .. } | CredentialKind::Parameter => &[""],
            CredentialKind::Basic => &["_USERNAME", "_PASSWORD"],
            CredentialKind::OAuth { .. } => &[
                "",
                "_CLIENT_ID",
                "_CLIENT_SECRET",
                "_REFRESH_TOKEN",
                "_TOKEN_URL",
            ],
        })
    }

    /// The variables of rarer ways. One that another credential or a pin has is theirs.
    pub fn spare_variables(&self) -> Vec<String> {
        self.with_suffixes(match self.kind {
            _ if self.caller_header.is_some() => &[],
            CredentialKind::Key { .. } => &["_COMMAND"],
            CredentialKind::OAuth { .. } => &[
                "_COMMAND",
                "_USERNAME",
                "_PASSWORD",
                "_ISSUER",
                "_AUTHORIZATION_URL",
                "_DEVICE_URL",
            ],
            _ => &[],
        })
    }

    /// The variables that its login reads.
    pub fn login_variables(&self) -> Vec<String> {
        let variables = self.login.iter().flat_map(Login::variables);
        variables.map(|(_, name)| name.to_owned()).collect()
    }

    fn with_suffixes(&self, suffixes: &[&str]) -> Vec<String> {
        let stem = &self.variable;
        suffixes.iter().map(|end| format!("{stem}{end}")).collect()
    }

    /// What a person has to supply, to follow the word "set".
    pub fn to_set(&self) -> String {
        let stem = &self.variable;
        if let Some(header) = &self.caller_header {
            return format!("the {header} header of the MCP request");
        }
        if self.exchange {
            return format!("{stem}_CLIENT_ID and {stem}_CLIENT_SECRET");
        }
        if self.login.is_some() {
            return match &self.login_variables()[..] {
                [] => "nothing".to_owned(),
                variables => variables.join(" and "),
            };
        }
        match &self.kind {
            CredentialKind::Basic => format!("{stem}_USERNAME and {stem}_PASSWORD"),
            CredentialKind::OAuth { .. } if self.url_of(Endpoint::PasswordToken).is_some() => {
                format!("{stem} (or {stem}_USERNAME and {stem}_PASSWORD)")
            }
            CredentialKind::OAuth {
                token_url: Some(_), ..
            } => format!(
                "{stem} (or {stem}_CLIENT_ID and {stem}_CLIENT_SECRET, \
                 with {stem}_REFRESH_TOKEN to act for a user)"
            ),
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
            Self::Cookies { .. } => Some((Place::Header, "Cookie", "")),
            Self::Parameter => None,
        }
    }

    /// Whether it puts a value under this name.
    pub fn fills(&self, place: Place, name: &str) -> bool {
        if let Self::Cookies { csrf: Some(csrf) } = self
            && ((place == Place::Header && csrf.header.eq_ignore_ascii_case(name))
                || (place == Place::Cookie && csrf.cookie == name))
        {
            return true;
        }
        self.placement()
            .is_some_and(|(own, own_name, _)| own == place && own_name.eq_ignore_ascii_case(name))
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
