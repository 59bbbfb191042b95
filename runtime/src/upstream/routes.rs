//! Which operation of an API a path belongs to.

use std::collections::{BTreeSet, HashMap};

use percent_encoding::percent_decode_str;
use url::Url;

use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::template::{self, Part, Variable};
use openapi2mcp_contract::{
    Contracts, Input, Method, Operation, Place, Schema, Source, Tool, Work,
};

/// Every operation of the API, by its [`Template::anchor`], so that a call looks at few of them.
pub(super) struct Routes(HashMap<String, Vec<Route>>);

pub(super) struct Route {
    method: Method,
    pub template: Template,
    /// The tool that does just this operation, with no restriction that another way in would skip.
    pub open_tool: Option<usize>,
}

/// A path's segments in lower case, as some servers ignore case. `*` stands for a value, and `**`
/// for one that may span segments.
pub(super) struct Template(Vec<String>);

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
        let mut add = |method: Method, template: Template, open_tool| {
            let alike = routes.entry(template.anchor().to_owned()).or_default();
            alike.push(Route {
                method,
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
                Method::from(method),
                Template::new(path, |variable| variable.takes_slashes()),
                None,
            );
        }
        for (index, tool) in contracts.tools.iter().enumerate() {
            if let Work::Request(operation) = &tool.work {
                let open_tool = is_open(tool, operation).then_some(index);
                add(operation.method.clone(), Template::of(operation), open_tool);
            }
        }
        Self(routes)
    }

    /// The routes that fit a path best, as a router would choose them.
    pub fn best<'r>(&'r self, method: &Method, path: &[String]) -> Vec<&'r Route> {
        let anchors: BTreeSet<&str> = path.iter().map(String::as_str).chain([""]).collect();
        let fitting: Vec<&Route> = anchors
            .into_iter()
            .filter_map(|anchor| self.0.get(anchor))
            .flatten()
            .filter(|route| route.method == *method && route.template.fits(path))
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
        && !tool.asks()
}

impl Template {
    fn new(path: &str, spans: impl Fn(Variable<'_>) -> bool) -> Self {
        let path = path.split(['?', '#']).next().unwrap_or_default();
        let segments = path.split('/').filter(|segment| !segment.is_empty());
        Self(
            segments
                .map(|segment| pattern_of(segment, &spans))
                .collect(),
        )
    }

    pub fn of(operation: &Operation) -> Self {
        Self::new(&operation.path, |variable| {
            operation
                .inputs
                .iter()
                .any(|input| input.slashes && input.wire == variable.written)
        })
    }

    pub fn fits(&self, path: &[String]) -> bool {
        fits(&self.0, path)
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
    pub fn outranks(&self, other: &Self) -> bool {
        let nowhere_vaguer = self.0.len() != other.0.len()
            || self
                .literals()
                .zip(other.literals())
                .all(|(own, other)| own >= other);
        nowhere_vaguer && self.literals().sum::<usize>() > other.literals().sum()
    }
}

fn pattern_of(segment: &str, spans: impl Fn(Variable<'_>) -> bool) -> String {
    let mut pattern = String::new();
    for part in template::parts(segment) {
        pattern += match part {
            Part::Text(text) => text,
            Part::Variable(variable) if spans(variable) => "**",
            Part::Variable(_) | Part::Unclosed => "*",
        };
    }
    pattern.to_lowercase()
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
pub(super) fn readings(url: &Url, base: &Url) -> Vec<Vec<String>> {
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
