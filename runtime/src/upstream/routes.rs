//! Keeps path values, redirects and links from leading to an operation that is not exposed.

use std::collections::{BTreeSet, HashMap};

use percent_encoding::percent_decode_str;
use url::Url;

use super::Call;
use super::encode::Request;
use crate::Error;
use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::{Contracts, Input, Operation, Place, Schema, Source, Tool, Work};

/// Every operation of the API, by its [`Template::anchor`], so that a call looks at few of them.
pub(crate) struct Routes(HashMap<String, Vec<Route>>);

struct Route {
    method: String,
    template: Template,
    /// The tool that does just this operation, with no restriction that another way in would skip.
    open_tool: Option<usize>,
}

/// A path's segments in lower case, as some servers ignore case. `*` stands for a value, and `**`
/// for one that may span segments.
struct Template(Vec<String>);

/// One operation is the same route whether or not a tool lets its values span segments.
impl PartialEq for Template {
    fn eq(&self, other: &Self) -> bool {
        let same = |(own, other): (&String, &String)| {
            own == other || own.replace("**", "*") == other.replace("**", "*")
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(same)
    }
}

impl Routes {
    pub fn new(contracts: &Contracts) -> Self {
        let mut routes = HashMap::<_, Vec<_>>::new();
        let mut add = |method: &str, template: Template, open_tool| {
            let alike = routes.entry(template.anchor().to_owned()).or_default();
            alike.push(Route {
                method: method.to_owned(),
                template,
                open_tool,
            });
        };
        for (method, path) in contracts
            .unexposed
            .iter()
            .filter_map(|route| route.split_once(' '))
        {
            add(
                method,
                Template::new(path, |name| name.starts_with('+')),
                None,
            );
        }
        for (index, tool) in contracts.tools.iter().enumerate() {
            if let Work::Request(operation) = &tool.work {
                let open_tool = is_open(tool, operation).then_some(index);
                add(
                    operation.method.as_str(),
                    Template::of(operation),
                    open_tool,
                );
            }
        }
        Self(routes)
    }

    /// The routes that fit a path best, as a router would choose them.
    fn best<'r>(&'r self, method: &str, path: &[String]) -> Vec<&'r Route> {
        let anchors: BTreeSet<&str> = path.iter().map(String::as_str).chain([""]).collect();
        let fitting: Vec<&Route> = anchors
            .into_iter()
            .filter_map(|anchor| self.0.get(anchor))
            .flatten()
            .filter(|route| route.method == method && fits(&route.template.0, path))
            .collect();
        let is_beaten = |route: &Route| {
            fitting
                .iter()
                .any(|other| other.template.outranks(&route.template))
        };
        fitting
            .iter()
            .copied()
            .filter(|route| !is_beaten(route))
            .collect()
    }
}

fn is_open(tool: &Tool, operation: &Operation) -> bool {
    let is_pinned = |input: &Input| match input.source.as_deref() {
        Some(_) if input.place == Place::Path => true,
        Some(Source::Claim(_) | Source::Variable(_)) => true,
        // The one value that the spec allows restricts nothing, and comes with no schema.
        Some(Source::Value(_)) => !input.required || *input.schema.get() != Schema::default(),
        _ => !input.pins.is_empty(),
    };
    !operation.inputs.iter().any(is_pinned)
        && tool.select.is_empty()
        && tool.rules.is_empty()
        && tool.confirm.is_none()
}

/// Whether `url` has each query parameter that a call of the tool always sends.
fn has_query_of(tool: &Tool, url: &Url) -> bool {
    let mut always = tool
        .arguments()
        .filter(|input| input.place == Place::Query && (input.required || input.default.is_some()));
    always.all(|input| url.query_pairs().any(|(name, _)| name == *input.wire))
}

/// The segment of `url` in which an input's value stands, and whether the value is all of it.
/// `None` where the segments cannot be counted.
fn segment_of<'u>(input: &Input, operation: &Operation, url: &'u Url) -> Option<(&'u str, bool)> {
    let slot = format!("{{{}}}", input.wire);
    let template = operation.path.split('?').next()?;
    let mut aligned = last_first(template).zip(last_first(url.path()));
    let (pattern, segment) = aligned
        .find(|(pattern, _)| pattern.contains(&slot))
        .filter(|_| operation.inputs.iter().all(|input| !input.slashes))?;
    Some((segment, pattern == slot))
}

fn last_first(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit('/').filter(|segment| !segment.is_empty())
}

fn path_inputs(operation: &Operation) -> impl Iterator<Item = &Input> {
    operation
        .inputs
        .iter()
        .filter(|input| input.place == Place::Path)
}

impl Template {
    fn new(path: &str, spans: impl Fn(&str) -> bool) -> Self {
        let segment = |text: &str| {
            let mut pieces = text.split('{');
            let mut pattern = pieces.next().unwrap_or_default().to_owned();
            for (name, literal) in pieces.map(|piece| piece.split_once('}').unwrap_or(("", piece)))
            {
                pattern.extend([if spans(name) { "**" } else { "*" }, literal]);
            }
            pattern.to_lowercase()
        };
        let path = path.split(['?', '#']).next().unwrap_or_default();
        Self(
            path.split('/')
                .filter(|text| !text.is_empty())
                .map(segment)
                .collect(),
        )
    }

    fn of(operation: &Operation) -> Self {
        Self::new(&operation.path, |name| {
            operation
                .inputs
                .iter()
                .any(|input| input.slashes && input.wire == name)
        })
    }

    /// A segment that every fitting path has, or `""` if each segment holds a value.
    fn anchor(&self) -> &str {
        let literal = self.0.iter().rfind(|segment| !segment.contains('*'));
        literal.map_or("", String::as_str)
    }

    fn literals(&self) -> impl Iterator<Item = usize> {
        self.0
            .iter()
            .map(|segment| segment.bytes().filter(|&byte| byte != b'*').count())
    }

    /// Whether a router prefers this template wherever both fit.
    fn outranks(&self, other: &Self) -> bool {
        let nowhere_vaguer = self.0.len() != other.0.len()
            || self
                .literals()
                .zip(other.literals())
                .all(|(own, other)| own >= other);
        nowhere_vaguer && self.literals().sum::<usize>() > other.literals().sum()
    }
}

fn fits(template: &[String], path: &[String]) -> bool {
    match (template.split_first(), path.split_first()) {
        (Some((pattern, rest)), Some(_)) if pattern.contains("**") => {
            (1..=path.len()).any(|taken| {
                fits(rest, &path[taken..]) && glob_matches(pattern, &path[..taken].join("/"))
            })
        }
        (Some((pattern, rest)), Some((segment, after))) => {
            glob_matches(pattern, segment) && fits(rest, after)
        }
        (pattern, segment) => pattern.is_none() && segment.is_none(),
    }
}

/// The segments below the base URL, as they stand and as a server that decodes first would see them.
fn readings(url: &Url, base: &Url) -> Vec<Vec<String>> {
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().to_lowercase();
    let split = |url: &Url| -> Vec<String> {
        url.path()
            .split('/')
            .filter(|text| !text.is_empty())
            .map(decode)
            .collect()
    };
    let (strict, base) = (split(url), split(base));
    let mut loose = Vec::new();
    for segment in strict.iter().flat_map(|segment| segment.split(['/', '\\'])) {
        match segment.split(';').next().unwrap_or_default() {
            "" | "." => {}
            ".." => drop(loose.pop()),
            segment => loose.push(segment.to_owned()),
        }
    }
    let mut readings: Vec<_> = [strict, loose]
        .iter()
        .filter_map(|path| Some(path.strip_prefix(&base[..])?.to_vec()))
        .collect();
    readings.dedup();
    readings
}

impl<'a> Call<'a> {
    /// Refuses a path value that spells another operation. Gives the shapes of that operation's
    /// replies where the caller could call it anyway.
    pub(crate) fn check_route(
        &self,
        operation: &Operation,
        request: &Request<'_>,
    ) -> Result<Vec<&'a str>, Error> {
        if !operation.path.contains('{') {
            return Ok(Vec::new());
        }
        self.reach(
            operation,
            request,
            |_| true,
            |tool| has_query_of(tool, &request.url),
        )
        .ok_or_else(|| {
            let names = path_inputs(operation).filter(|input| input.is_argument());
            let names: Vec<&str> = names.map(|input| &*input.name).collect();
            Error::argument(
                &names.join("` or `"),
                "would lead to another operation of the API",
            )
        })
    }

    /// The same request for a place that the API named, if that may be followed.
    pub(crate) fn redirected(
        &self,
        operation: &Operation,
        mut request: Request<'a>,
        url: Url,
    ) -> Option<Request<'a>> {
        let is_plain = url.username().is_empty() && url.password().is_none();
        let same_origin = is_plain && url.origin() == request.url.origin();
        let same_path = url.path() == request.url.path();
        let keeps_pins = path_inputs(operation)
            .filter(|input| !input.is_argument())
            .all(|input| {
                let pinned = segment_of(input, operation, &request.url);
                pinned.is_some() && pinned == segment_of(input, operation, &url)
            });
        let keeps_limits = keeps_pins && self.takes_path(operation, &url);
        request.url = url;
        request.url.set_fragment(None);
        super::encode::override_query(&mut request.url, &request.pinned);
        let own = Template::of(operation);
        let is_own = |path: &[String]| {
            request.method.as_str() == operation.method.as_str()
                && (same_path || (keeps_limits && fits(&own.0, path)))
        };
        let shapes = self
            .reach(operation, &request, is_own, |_| true)
            .filter(|_| same_origin)?;
        request.shapes.extend(shapes);
        Some(request)
    }

    /// Whether the values in a path could be given as arguments, which a curation may have narrowed.
    fn takes_path(&self, operation: &Operation, url: &Url) -> bool {
        let definitions = &self.engine.contracts.definitions;
        path_inputs(operation)
            .filter(|input| input.is_argument())
            .all(|input| {
                let schema = input.schema.get();
                let is_listed = !schema.choices.is_empty() || schema.pattern.is_some();
                let is_bounded = schema.minimum.is_some() || schema.maximum.is_some();
                match segment_of(input, operation, url) {
                    Some((segment, true)) if is_listed || is_bounded => {
                        let mut value = percent_decode_str(segment).decode_utf8_lossy().into();
                        openapi2mcp_contract::validate::check("", schema, &mut value, definitions)
                            .is_ok()
                    }
                    _ => !is_listed,
                }
            })
    }

    /// The shapes of the other tools that a request lands on, or `None` if it may not go there.
    /// `is_own` says whether the calling tool could have made a path itself.
    fn reach(
        &self,
        operation: &Operation,
        request: &Request<'_>,
        is_own: impl Fn(&[String]) -> bool,
        may_land_on: impl Fn(&Tool) -> bool,
    ) -> Option<Vec<&'a str>> {
        let engine: &'a _ = self.engine;
        let own = Template::of(operation);
        let mut shapes = Vec::new();
        for path in readings(&request.url, &engine.base_url(operation).ok()?) {
            let routes = engine.routes().best(request.method.as_str(), &path);
            let own_fits = is_own(&path);
            for route in &routes {
                if own_fits && (route.template == own || own.outranks(&route.template)) {
                    continue;
                }
                let mut twins = routes.iter().filter(|twin| twin.template == route.template);
                let is_admitted = |tool: &&Tool| {
                    engine.admits(tool, &self.context.caller)
                        && (tool.read_only || !self.tool.read_only)
                        && (self.tool.destructive || !tool.destructive)
                        && may_land_on(tool)
                        && tool
                            .operations()
                            .all(|other| self.takes_path(other, &request.url))
                };
                let tool = twins.find_map(|twin| {
                    Some(&engine.contracts.tools[twin.open_tool?]).filter(is_admitted)
                })?;
                shapes.extend(
                    tool.operations()
                        .flat_map(|other| &other.shapes)
                        .map(|shape| &**shape),
                );
            }
        }
        Some(shapes)
    }
}
