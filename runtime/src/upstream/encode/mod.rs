//! Turns bound values into the bytes of a request. A value stays a value: it cannot leave its
//! place, add a header or override what the server sets.

mod body;
mod form;
mod multipart;
pub(super) mod sequence;
pub(crate) mod style;
mod xml;

use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use url::Url;

use crate::error::Error;
use openapi2mcp_contract::template::{self, Part};
use openapi2mcp_contract::{
    Contracts, CredentialKind, Format, Input, Method, Operation, Place, Source,
};
use style::{Pair, Problem, Spelling};

type Values<'v> = [(&'v Input, Value)];

#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub method: reqwest::Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Vec<u8>>,
    /// The query's pairs that the server sets, which a link or a redirect must not change.
    pub pinned: Vec<Pair>,
    /// The shapes that the reply may have.
    pub shapes: Vec<&'a str>,
}

pub(crate) fn request<'a>(
    operation: &'a Operation,
    values: &Values<'_>,
    mut url: Url,
    contracts: &Contracts,
) -> Result<Request<'a>, Error> {
    let target = fill_path(&operation.path, values)?;
    let (path, literal_query) = target.split_once('?').unwrap_or((&target, ""));
    url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));

    let mut query: Vec<Pair> = Pair::split(url.query().unwrap_or_default())
        .chain(Pair::split(literal_query))
        .collect();
    let mut pinned = query.clone();
    let mut headers = HeaderMap::new();
    let mut cookies = Vec::new();
    let accept = operation
        .accept
        .as_deref()
        .unwrap_or("application/json, */*;q=0.5");
    headers.insert(header::ACCEPT, HeaderValue::from_str(accept)?);
    for (input, value) in values.iter().filter(|(_, value)| !value.is_null()) {
        let refuse = |problem| Error::argument(&input.name, problem);
        match input.place {
            Place::Query | Place::QueryString | Place::Cookie => {
                let pairs = pairs_of(input, value).map_err(refuse)?;
                check_keys(input, &pairs, operation, &pinned, contracts)?;
                if input.place == Place::Cookie {
                    cookies.extend(pairs);
                    continue;
                }
                // A value in the path's own query may be what tells two operations apart.
                let mut fixed = Pair::split(literal_query).filter(|pair| !pair.value().is_empty());
                if let Some(fixed) = fixed.find(|pair| pair.name() == *input.wire) {
                    if pairs.iter().all(|pair| pair.value() == fixed.value()) {
                        continue;
                    }
                    return Err(Error::argument(
                        &input.name,
                        format_args!("can only be `{}`", fixed.value()),
                    ));
                }
                if !matches!(input.source.as_deref(), None | Some(Source::Nothing))
                    || !input.pins.is_empty()
                {
                    pinned.extend(pairs.iter().cloned());
                }
                query.extend(pairs);
            }
            Place::Header => {
                if let Some(text) = Spelling::of(input).header(value).map_err(refuse)? {
                    set_header(&mut headers, &input.wire, &text).map_err(refuse)?;
                }
            }
            Place::Path | Place::Member | Place::Body | Place::Local => {}
        }
    }
    set_query(&mut url, &query);
    if !cookies.is_empty() {
        set_header(&mut headers, "cookie", &Pair::join(&cookies, "; ")).map_err(Error::new)?;
    }

    let body = body::encode(operation, values, contracts)?;
    if let Some((media_type, _)) = &body {
        set_header(&mut headers, "content-type", media_type)
            .map_err(|problem| Error::argument("media_type", problem))?;
    } else if matches!(operation.method, Method::Post | Method::Put | Method::Patch) {
        headers.insert(header::CONTENT_LENGTH, 0.into());
    }
    Ok(Request {
        method: operation.method.as_str().parse()?,
        body: body.map(|(_, bytes)| bytes),
        shapes: operation.shapes.iter().map(|shape| &**shape).collect(),
        url,
        headers,
        pinned,
    })
}

fn pairs_of(input: &Input, value: &Value) -> Result<Vec<Pair>, Problem> {
    let is_form = input.media_type.as_deref().map(Format::of) == Some(Format::Form);
    match value {
        Value::Object(members) if is_form && input.place == Place::QueryString => {
            form::pairs(input, members)
        }
        _ => Spelling::of(input).pairs(value),
    }
}

fn fill_path(path: &str, values: &Values<'_>) -> Result<String, Error> {
    let mut filled = String::with_capacity(path.len() * 2);
    let mut parts = template::parts(path).peekable();
    while let Some(part) = parts.next() {
        match part {
            Part::Text(text) => filled += text,
            Part::Unclosed => filled.push('{'),
            Part::Variable(variable) => {
                let ends = match parts.peek() {
                    None => Ends::Path,
                    Some(Part::Text(after)) if after.starts_with('?') => Ends::Path,
                    Some(Part::Text(after)) if after.starts_with('/') => Ends::Segment,
                    Some(_) => Ends::Nothing,
                };
                let start = filled.len();
                push_value(&mut filled, variable.written, values, ends)?;
                // Inside an OData literal, a quote that is not doubled would end it.
                if filled[..start].ends_with('\'')
                    && matches!(parts.peek(), Some(Part::Text(after)) if after.starts_with('\''))
                {
                    let literal = filled.split_off(start);
                    filled += &literal.replace('\'', "%27").replace("%27", "%27%27");
                }
            }
        }
    }
    Ok(filled)
}

/// What a path value is the end of.
#[derive(Clone, Copy, PartialEq)]
enum Ends {
    Nothing,
    Segment,
    Path,
}

fn push_value(path: &mut String, name: &str, values: &Values<'_>, ends: Ends) -> Result<(), Error> {
    let bound = values
        .iter()
        .find(|(input, _)| input.place == Place::Path && input.wire == name);
    let (input, value) = bound.ok_or_else(|| Error::argument(name, "is required"))?;
    let text = Spelling::of(input)
        .path(value)
        .map_err(|problem| Error::argument(&input.name, problem))?;
    // Judged with the text around it, since `{a}{b}` or a label could also spell `..`.
    let start = path.rfind('/').map_or(0, |slash| slash + 1);
    path.push_str(&text);
    let is_folder = input.folder && ends == Ends::Path && path.ends_with('/');
    let is_last_open = ends == Ends::Nothing || is_folder;
    let mut whole_segments = path[start..].rsplit('/').skip(usize::from(is_last_open));
    if (text.is_empty() && !is_folder) || whole_segments.any(is_empty_or_dots) {
        return Err(Error::argument(
            &input.name,
            "must not be empty, `.` or `..`, nor hold such a segment",
        ));
    }
    Ok(())
}

fn is_empty_or_dots(segment: &str) -> bool {
    matches!(&*segment.replace("%2E", "."), "" | "." | "..")
}

/// A free-form object spells its own keys, which must not be those of anything else.
fn check_keys(
    input: &Input,
    pairs: &[Pair],
    operation: &Operation,
    pinned: &[Pair],
    contracts: &Contracts,
) -> Result<(), Error> {
    let declared = &contracts.definitions.resolve(input.schema.get()).properties;
    let credentials =
        contracts
            .credentials
            .iter()
            .filter_map(|credential| match &credential.kind {
                CredentialKind::Key { place, name, .. } if *place != Place::Header => Some(&**name),
                _ => None,
            });
    for key in pairs
        .iter()
        .map(Pair::name)
        .filter(|key| *key != *input.wire)
    {
        let is_key = |name: &str| {
            let start = key
                .get(..name.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(name));
            start && (key.len() == name.len() || key[name.len()..].starts_with('['))
        };
        let is_own = !input.wire.is_empty() && is_key(&input.wire);
        let is_shared =
            |other: &Input| other.is_argument() && (is_own || declared.contains_key(&*other.wire));
        let mut others = operation.inputs.iter().filter(|other| {
            !std::ptr::eq(*other, input)
                && !matches!(other.place, Place::Path | Place::Header | Place::Body)
                && !is_shared(other)
        });
        // Some frameworks let `_method` turn a request into another operation.
        let is_reserved = credentials.clone().chain(["_method"]).any(is_key)
            || pinned.iter().any(|pair| is_key(&pair.name()));
        if (is_reserved && !is_own) || others.any(|other| is_key(&other.wire)) {
            return Err(Error::argument(
                &input.name,
                format_args!("must not set `{key}`"),
            ));
        }
    }
    Ok(())
}

pub(crate) fn set_header(
    headers: &mut HeaderMap,
    name: &str,
    value: &str,
) -> Result<(), &'static str> {
    let name =
        HeaderName::try_from(name).map_err(|_| "is a header whose name HTTP does not allow")?;
    let value = HeaderValue::from_bytes(value.as_bytes())
        .map_err(|_| "must not hold a line break or a control character")?;
    headers.insert(name, value);
    Ok(())
}

/// Puts `pairs` into the query, in place of any with their names.
pub(crate) fn override_query(url: &mut Url, pairs: &[Pair]) {
    let mut query: Vec<Pair> = Pair::split(url.query().unwrap_or_default()).collect();
    for own in pairs {
        query.retain(|given| !given.name().eq_ignore_ascii_case(&own.name()));
    }
    query.extend_from_slice(pairs);
    set_query(url, &query);
}

fn set_query(url: &mut Url, pairs: &[Pair]) {
    match &*Pair::join(pairs, "&") {
        "" => url.set_query(None),
        query => url.set_query(Some(query)),
    }
}
