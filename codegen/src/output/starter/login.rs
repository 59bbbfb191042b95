//! The sample for an API's own login.

use openapi2mcp_contract::naming;
use openapi2mcp_templates::starter::Login;

use super::scalar;
use crate::judge::login::{FoundLogin, Gives};

pub(super) fn sample(found: &FoundLogin, server_name: &str) -> Login {
    let pair = |name: &str, what: &str| {
        let variable = naming::variable(server_name, what);
        format!("{}: {{env: {variable}}}", scalar(name))
    };
    // The variable's name has a word of ours, so that a spec cannot choose a setting.
    let other = |name: &String| pair(name, &format!("login {name}"));
    let mut arguments = vec![pair(&found.user, "user"), pair(&found.password, "password")];
    arguments.extend(found.beside.iter().map(other));
    for name in found.within.iter().rev() {
        arguments = vec![format!("{}: {{{}}}", scalar(name), arguments.join(", "))];
    }
    arguments.extend(found.others.iter().map(other));
    let mut login = Login {
        scheme: scalar(found.scheme.as_deref().unwrap_or("session")),
        kind: None,
        operation: scalar(&found.operation),
        arguments,
        token: None,
        is_guess: false,
        expires_in: None,
    };
    match &found.gives {
        Gives::Cookies => login.kind = Some("cookies"),
        Gives::Token(token, life) => {
            login.kind = found.scheme.is_none().then_some("bearer");
            login.is_guess = token.is_none();
            login.token = Some(
                token
                    .as_deref()
                    .map_or("reply.token".to_owned(), expression),
            );
            login.expires_in = life.as_deref().map(expression);
        }
    }
    login
}

fn expression(path: &[String]) -> String {
    let mut text = "reply".to_owned();
    for name in path {
        if naming::is_argument_name(name) {
            text += &format!(".{name}");
        } else {
            text += &format!("[{}]", serde_json::Value::from(&**name));
        }
    }
    scalar(&text)
}
