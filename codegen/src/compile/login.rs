//! A credential's `login`: the request that signs in, and what is read from its reply.

use openapi2mcp_contract::{Format, Login, Method, Place, sensitive, template};
use serde_json::{Value, json};
use url::Url;

use super::expressions::{Scope, bare};
use super::pins::{check_header, check_variable};
use super::request::operation_path;
use super::selector;
use super::suggest::suggest;
use crate::curation::{Curation, LoginRule};
use crate::diagnostic::{Diagnostics, Origin};
use crate::judge::body;
use crate::spec::model::{Api, Operation};

const JSON: &str = "application/json";

/// `None` on a mistake that leaves no request.
pub(super) fn build(
    rule: &LoginRule,
    origin: &Origin,
    api: &Api,
    curation: &Curation,
    diagnostics: &mut Diagnostics,
) -> Option<Login> {
    let mut login = match (&rule.operation, &rule.request) {
        (Some(wanted), None) => {
            let place = origin.child("operation");
            let index = selector::find(wanted, &place, &api.operations, diagnostics)?;
            of_operation(rule, &api.operations[index], api, origin, diagnostics)
        }
        (None, Some(route)) => of_route(rule, route, origin, diagnostics)?,
        _ => {
            diagnostics.error(
                origin,
                "a login is one request",
                "name the spec's `operation`, or give a `request` such as `POST /auth/token`",
            );
            return None;
        }
    };
    check_media_type(&login, origin, diagnostics);
    for (name, value) in &rule.arguments {
        let origin = origin.child("arguments").child(name);
        check_value(name, value, &origin, diagnostics);
    }
    for (name, value) in &rule.headers {
        let origin = origin.child("headers").child(name);
        check_header(name, &origin, diagnostics);
        check_value(name, value, &origin, diagnostics);
        login = login.argument(Place::Header, name.clone(), value.clone());
    }
    if let Some(basic) = &rule.basic {
        let basic = json!({"user": basic.user, "password": basic.password});
        check_value("", &basic, &origin.child("basic"), diagnostics);
        login = login.basic(basic);
    }
    for (key, given, checked) in [
        ("token", &rule.token, &mut login.token),
        ("expires_in", &rule.expires_in, &mut login.expires_in),
        ("error_when", &rule.error_when, &mut login.error_when),
    ] {
        if let Some(expression) = given {
            let mut scope = Scope::of_reply(Vec::new());
            let expression = scope.expression(expression, &origin.child(key), diagnostics);
            *checked = Some(expression.into());
        }
    }
    if let (None, Some(common)) = (&rule.error_when, &curation.error_when) {
        login = login.error_when(bare(common).to_owned());
    }
    Some(login)
}

fn of_operation(
    rule: &LoginRule,
    source: &Operation,
    api: &Api,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Login {
    let mut login = Login::new(source.method.clone(), operation_path(source));
    login.server = source.server.clone().map(Into::into);
    let mut inputs = Vec::new();
    for parameter in &source.parameters {
        let place = Place::from(parameter.location);
        // A header may be the curation's, or stand for `basic`.
        let is_required = parameter.required && place != Place::Header;
        inputs.push((&*parameter.name, place, is_required));
    }
    let mut takes_any_member = rule.media_type.is_some() && source.body.is_none();
    if let Some(sent) = body::choose(api, source, rule.media_type.as_deref()) {
        login.media_type = Some(sent.media_type.to_owned().into());
        let (schema, _) = api.resolve(&sent.content.schema);
        takes_any_member = schema.properties.is_empty();
        for (name, property) in &schema.properties {
            let is_required = schema.required.contains(name) && !api.is_read_only(property);
            inputs.push((name, Place::Member, is_required));
        }
    }
    if let Some(media_type) = &rule.media_type {
        login.media_type = Some(media_type.clone().into());
    }

    let section = origin.child("arguments");
    for (name, value) in &rule.arguments {
        let place = match inputs.iter().find(|(own, ..)| own == name) {
            Some((_, place, _)) => *place,
            None if takes_any_member => Place::Member,
            None => {
                diagnostics.error(
                    &section.child(name),
                    format!("`{}` has no argument `{name}`", source.route()),
                    suggest(name, inputs.iter().map(|(own, ..)| *own)),
                );
                continue;
            }
        };
        login = login.argument(place, name.clone(), value.clone());
    }
    for (name, _, is_required) in inputs {
        if is_required && !rule.arguments.contains_key(name) {
            diagnostics.error(
                &section,
                format!("`{}` requires the argument `{name}`", source.route()),
                "add it to the login's `arguments`",
            );
        }
    }
    login
}

fn of_route(
    rule: &LoginRule,
    route: &str,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Option<Login> {
    let Some((method, path)) = parse_route(route) else {
        diagnostics.error(
            &origin.child("request"),
            "this is not a method and a path",
            "write it as `POST /auth/token`, or with a whole URL that holds no password",
        );
        return None;
    };
    let mut in_path = Vec::new();
    for part in template::parts(path) {
        if let template::Part::Variable(variable) = part {
            in_path.push(variable.written);
        }
    }
    for name in &in_path {
        if !rule.arguments.contains_key(*name) {
            diagnostics.error(
                &origin.child("request"),
                format!("nothing fills `{{{name}}}`"),
                "add it to the login's `arguments`",
            );
        }
    }
    let mut login = Login::new(method, path.to_owned());
    for (name, value) in &rule.arguments {
        let place = if in_path.contains(&name.as_str()) {
            Place::Path
        } else if login.method == Method::Get {
            Place::Query
        } else {
            login.media_type = Some(JSON.into());
            Place::Member
        };
        login = login.argument(place, name.clone(), value.clone());
    }
    if let Some(media_type) = &rule.media_type {
        login.media_type = Some(media_type.clone().into());
    }
    Some(login)
}

fn parse_route(route: &str) -> Option<(Method, &str)> {
    let (method, path) = route.trim().split_once(' ')?;
    let (method, path) = (Method::from(&*method.to_ascii_uppercase()), path.trim());
    if matches!(method, Method::Other(_)) {
        return None;
    }
    if !path.starts_with('/') {
        let url = Url::parse(path).ok()?;
        let has_login = !url.username().is_empty() || url.password().is_some();
        if has_login || !matches!(url.scheme(), "http" | "https") {
            return None;
        }
    }
    Some((method, path))
}

fn check_media_type(login: &Login, origin: &Origin, diagnostics: &mut Diagnostics) {
    if let Some(media_type) = &login.media_type
        && !matches!(
            Format::of(media_type),
            Format::Json | Format::Form | Format::Multipart
        )
    {
        diagnostics.error(
            &origin.child("media_type"),
            format!("a login cannot be sent as `{media_type}`"),
            "set `media_type` to application/json, application/x-www-form-urlencoded \
             or multipart/form-data",
        );
    }
}

/// No value is quoted back, in case it is the secret itself.
fn check_value(name: &str, value: &Value, origin: &Origin, diagnostics: &mut Diagnostics) {
    if let Some(variable) = Login::variable_in(value) {
        return check_variable(variable, &origin.child("env"), diagnostics);
    }
    match value {
        Value::Object(members) if members.len() == 1 && members.contains_key("claim") => {
            diagnostics.error(
                origin,
                "a login is shared by all callers, so it cannot read a claim",
                "to act as each caller, use `exchange` or `from_header`",
            );
        }
        Value::Object(members) => {
            for (name, member) in members {
                check_value(name, member, &origin.child(name), diagnostics);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                check_value(name, item, &origin.child(index), diagnostics);
            }
        }
        Value::String(text) if text.starts_with('$') || text.contains("{{") => diagnostics.error(
            origin,
            "a login's text is sent as it stands, with nothing filled in",
            "for a variable, write `{env: VARIABLE}`",
        ),
        Value::String(_) | Value::Number(_) if *value != "" && sensitive::names_a_secret(name) => {
            diagnostics.error(
                origin,
                format!("the secret in `{name}` would be written into the crate"),
                "give it as `{env: VARIABLE}`",
            );
        }
        _ => {}
    }
}
