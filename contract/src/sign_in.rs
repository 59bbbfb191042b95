//! How a server gets a credential by asking for it: the API's own login, and an issuer's endpoints.

use serde_json::Value;

use super::{Method, Place, Text};

/// The request that signs in to an API, and where its reply holds the token.
///
/// Anywhere in its values, `{"env": NAME}` stands for that variable.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Login {
    pub method: Method,
    /// A template relative to the base URL, or a whole URL.
    pub path: Text,
    pub server: Option<Text>,
    /// `None` sends no body.
    pub media_type: Option<Text>,
    /// By their places and the API's names.
    pub arguments: Vec<(Place, Text, Value)>,
    /// The `user` and `password` of HTTP's Basic scheme.
    pub basic: Option<Value>,
    /// An expression over `reply`, as are the next two. A session in cookies has none.
    pub token: Option<Text>,
    /// The token's life in seconds.
    pub expires_in: Option<Text>,
    pub error_when: Option<Text>,
}

impl Login {
    pub fn new(method: impl Into<Method>, path: impl Into<Text>) -> Self {
        Self {
            method: method.into(),
            path: path.into(),
            ..Self::default()
        }
    }

    setters! {
        some server: Text,
        some media_type: Text,
        some basic: Value,
        some token: Text,
        some expires_in: Text,
        some error_when: Text,
    }

    pub fn argument(mut self, place: Place, name: impl Into<Text>, value: Value) -> Self {
        self.arguments.push((place, name.into(), value));
        self
    }

    /// Such as `POST /auth/token`.
    pub fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// Each name whose value is a variable, with that variable.
    pub fn variables(&self) -> Vec<(&str, &str)> {
        let mut found = Vec::new();
        for (_, name, value) in &self.arguments {
            collect_variables(name, value, &mut found);
        }
        if let Some(basic) = &self.basic {
            collect_variables("", basic, &mut found);
        }
        found
    }

    /// The variable that a value stands for, if it does.
    pub fn variable_in(value: &Value) -> Option<&str> {
        let members = value.as_object()?;
        if members.len() > 1 {
            return None;
        }
        members.get("env")?.as_str()
    }
}

fn collect_variables<'a>(name: &'a str, value: &'a Value, found: &mut Vec<(&'a str, &'a str)>) {
    if let Some(variable) = Login::variable_in(value) {
        found.push((name, variable));
    } else if let Value::Object(members) = value {
        for (name, member) in members {
            collect_variables(name, member, found);
        }
    } else if let Value::Array(items) = value {
        for item in items {
            collect_variables(name, item, found);
        }
    }
}

/// A cookie whose value every request repeats in a header.
#[derive(Clone, Debug, PartialEq)]
pub struct Csrf {
    pub cookie: Text,
    pub header: Text,
    /// The path that sets the cookie, for a login that needs it already.
    pub from: Option<Text>,
}

impl Csrf {
    pub fn new(cookie: impl Into<Text>, header: impl Into<Text>) -> Self {
        Self {
            cookie: cookie.into(),
            header: header.into(),
            from: None,
        }
    }

    setters!(some from: Text);
}

/// A URL of an OAuth issuer, besides the token URL that suits a server best.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    /// OpenID Connect's document, which names the others.
    Discovery,
    Authorization,
    Device,
    /// The token URL of one flow.
    CodeToken,
    DeviceToken,
    PasswordToken,
}

impl Endpoint {
    pub fn word(self) -> &'static str {
        match self {
            Self::Discovery => "discovery",
            Self::Authorization => "authorization",
            Self::Device => "device",
            Self::CodeToken => "code token",
            Self::DeviceToken => "device token",
            Self::PasswordToken => "password token",
        }
    }
}
