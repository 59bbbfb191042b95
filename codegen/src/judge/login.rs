//! Finds the operation by which a name and a password sign in: [`find`].

use openapi2mcp_contract::words::{self, snake_case};
use openapi2mcp_contract::{Method, Place, Schema, Type};

use super::body;
use super::schemes::Schemes;
use crate::spec::model::{Api, Operation};

const SIGN_IN: &str = "login logon signin authenticate authentication auth session token jwt";
/// They take a name and a password too.
const OTHER_DEEDS: &str = "register registration signup up reset forgot change update refresh \
    verify confirm logout out revoke invite invitation setup";
const PASSWORDS: &str = "password passwd pass pwd passphrase user_password secret";
const USERS: &str =
    "username user_name user email login identifier identity account user_id login_id name";
/// In the order of preference.
const TOKENS: &str = "access_token auth_token token jwt access session_token id_token key";
/// How far inside a body or a reply a member is looked for.
const REACH: usize = 3;

/// What a curation's `login` would say.
#[cfg_attr(
    not(feature = "scaffold"),
    expect(dead_code, reason = "only the starter reads it")
)]
pub(crate) struct FoundLogin {
    /// Its id, else its route.
    pub operation: String,
    /// The scheme of the spec that it serves.
    pub scheme: Option<String>,
    /// The members that lead to the object with the next two.
    pub within: Vec<String>,
    pub user: String,
    pub password: String,
    /// What else that object requires, if it is not the body itself.
    pub beside: Vec<String>,
    /// What else the request requires.
    pub others: Vec<String>,
    pub gives: Gives,
}

#[cfg_attr(
    not(feature = "scaffold"),
    expect(dead_code, reason = "only the starter reads it")
)]
pub(crate) enum Gives {
    /// The members that lead to it, and to its life in seconds. `None` if the spec does not say.
    Token(Option<Vec<String>>, Option<Vec<String>>),
    Cookies,
}

pub(crate) fn find(api: &Api, schemes: &Schemes<'_>) -> Option<FoundLogin> {
    let operations = api
        .operations
        .iter()
        .filter(|operation| signs_in(operation));
    let found = operations.filter_map(|operation| describe(operation, api, schemes));
    found.min_by_key(|found| !matches!(found.gives, Gives::Token(Some(_), _)))
}

fn signs_in(operation: &Operation) -> bool {
    if operation.method != Method::Post || operation.deprecated {
        return false;
    }
    let last = operation.path.trim_end_matches('/').rsplit('/').next();
    let id = operation.id.as_deref().unwrap_or_default();
    let name = snake_case(&format!("{} {id}", last.unwrap_or_default()));
    let name = name.replace("sign_in", "signin").replace("log_in", "login");
    let mut words = name.split('_').map(words::singular);
    words.clone().any(|word| is_in(SIGN_IN, word)) && !words.any(|word| is_in(OTHER_DEEDS, word))
}

fn describe(operation: &Operation, api: &Api, schemes: &Schemes<'_>) -> Option<FoundLogin> {
    let sent = body::choose(api, operation, None)?;
    let mut within = path_to(api, &sent.content.schema, PASSWORDS, REACH)?;
    let password = within.pop()?;
    let root = api.resolve(&sent.content.schema).0;
    let mut holder = root;
    for name in &within {
        holder = api.resolve(holder.properties.get(name)?).0;
    }
    let user = member(holder, USERS)?.to_owned();
    // These two describe a key that is to be made.
    if snake_case(&user) == "name" && snake_case(&password) == "secret" {
        return None;
    }

    let mut others = Vec::new();
    for parameter in &operation.parameters {
        if parameter.required && Place::from(parameter.location) != Place::Header {
            others.push(parameter.name.clone());
        }
    }
    let mut beside = required_but(api, holder, &[&user, &password]);
    match within.first() {
        Some(outermost) => others.extend(required_but(api, root, &[outermost])),
        None => others.append(&mut beside),
    }

    let replies = || operation.success_contents().map(|content| &content.schema);
    let token = replies().find_map(|reply| path_to(api, reply, TOKENS, REACH));
    let life = replies().find_map(|reply| path_to(api, reply, "expires_in", REACH));
    let cookie = most_used(api, schemes, |place, _| place == Place::Cookie);
    let header = most_used(api, schemes, |_, prefix| prefix == "Bearer ")
        .or_else(|| most_used(api, schemes, |_, prefix| prefix != "Basic "));
    let (scheme, gives) = match (token, cookie) {
        (None, Some(cookie)) => (Some(cookie), Gives::Cookies),
        (None, None) if header.is_none() => (None, Gives::Cookies),
        (token, _) => (header, Gives::Token(token, life)),
    };
    Some(FoundLogin {
        operation: operation.id.clone().unwrap_or_else(|| operation.route()),
        scheme,
        within,
        user,
        password,
        beside,
        others,
        gives,
    })
}

fn required_but(api: &Api, object: &Schema, given: &[&String]) -> Vec<String> {
    let mut names = Vec::new();
    for (name, property) in &object.properties {
        if object.required.contains(name) && !given.contains(&name) && !api.is_read_only(property) {
            names.push(name.clone());
        }
    }
    names
}

/// The scheme that most operations name, among those whose place and leading word fit.
fn most_used(api: &Api, schemes: &Schemes<'_>, fits: fn(Place, &str) -> bool) -> Option<String> {
    let mut best = None;
    for name in api.schemes.keys() {
        let Some(kind) = schemes.kind(name) else {
            continue;
        };
        if !kind
            .placement()
            .is_some_and(|(place, _, prefix)| fits(place, prefix))
        {
            continue;
        }
        let names = api.operations.iter().flat_map(Operation::scheme_names);
        let uses = names.filter(|own| own == name).count();
        if uses > best.map_or(0, |(most, _)| most) {
            best = Some((uses, name));
        }
    }
    best.map(|(_, name)| name.clone())
}

/// The members that lead to a plain value with one of these names.
fn path_to(api: &Api, schema: &Schema, names: &str, reach: usize) -> Option<Vec<String>> {
    if reach == 0 {
        return None;
    }
    let (schema, _) = api.resolve(schema);
    if let Some(name) = member(schema, names)
        && api.resolve(schema.properties.get(name)?).0.kind != Some(Type::Object)
    {
        return Some(vec![name.to_owned()]);
    }
    // The bound keeps the search short in a hostile spec.
    schema
        .properties
        .iter()
        .take(32)
        .find_map(|(name, property)| {
            let mut path = path_to(api, property, names, reach - 1)?;
            path.insert(0, name.clone());
            Some(path)
        })
}

fn member<'a>(schema: &'a Schema, names: &str) -> Option<&'a str> {
    names.split_whitespace().find_map(|wanted| {
        let mut own = schema.properties.keys();
        own.find(|name| snake_case(name) == wanted)
            .map(|name| &**name)
    })
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|own| own == word)
}
