//! Keeps path values, redirects and links from leading to an operation that is not exposed.

use openapi2mcp_contract::{Input, Method, Operation, Place, Tool, template};
use percent_encoding::percent_decode_str;
use url::Url;

use super::encode::{Request, override_query};
use super::routes::{Route, Template, readings};
use super::target::Upstream;
use crate::caller::Caller;
use crate::error::Error;
use crate::value;

pub(super) struct Guard<'a> {
    upstream: &'a Upstream,
    /// The tool that is being called.
    tool: &'a Tool,
    caller: &'a Caller,
}

/// Who chose a request's path.
#[derive(Clone, Copy)]
enum ChosenBy {
    Arguments,
    Api {
        /// The path is the one that the arguments made.
        same_path: bool,
        /// It has the operation's pinned values, and only such others as it would take.
        within_limits: bool,
    },
}

impl<'a> Guard<'a> {
    pub fn new(upstream: &'a Upstream, tool: &'a Tool, caller: &'a Caller) -> Self {
        Self {
            upstream,
            tool,
            caller,
        }
    }

    /// Refuses a path value that spells another operation. Gives the shapes of that operation's
    /// replies where the caller could call it anyway.
    pub fn check_path(
        &self,
        operation: &Operation,
        request: &Request<'_>,
    ) -> Result<Vec<&'a str>, Error> {
        if template::is_literal(&operation.path) {
            return Ok(Vec::new());
        }
        if let Some(shapes) = self.reach(operation, request, ChosenBy::Arguments) {
            return Ok(shapes);
        }
        let arguments = path_inputs(operation).filter(|input| input.is_argument());
        let names: Vec<&str> = arguments.map(|input| &*input.name).collect();
        Err(Error::argument(
            &names.join("` or `"),
            "would lead to another operation of the API",
        ))
    }

    /// The same request for a place that the API named, if that may be followed.
    pub fn redirect(
        &self,
        operation: &Operation,
        mut request: Request<'a>,
        url: Url,
    ) -> Option<Request<'a>> {
        // Credentials go to no other origin, and a URL brings none of its own.
        if url.origin() != request.url.origin() {
            return None;
        }
        if !url.username().is_empty() || url.password().is_some() {
            return None;
        }
        let chosen_by = ChosenBy::Api {
            same_path: url.path() == request.url.path(),
            within_limits: keeps_pins(operation, &request.url, &url)
                && self.takes_path(operation, &url),
        };
        request.url = url;
        request.url.set_fragment(None);
        override_query(&mut request.url, &request.pinned);
        let shapes = self.reach(operation, &request, chosen_by)?;
        request.shapes.extend(shapes);
        Some(request)
    }

    /// Whether the values in a path could be given as arguments, which a curation may have narrowed.
    fn takes_path(&self, operation: &Operation, url: &Url) -> bool {
        let mut arguments = path_inputs(operation).filter(|input| input.is_argument());
        arguments.all(|input| {
            let schema = input.schema.get();
            let is_listed = !schema.choices.is_empty() || schema.pattern.is_some();
            let is_bounded = schema.minimum.is_some() || schema.maximum.is_some();
            match segment_of(input, operation, url) {
                Some((segment, true)) if is_listed || is_bounded => {
                    let mut given = percent_decode_str(segment).decode_utf8_lossy().into();
                    value::check("", schema, &mut given, self.upstream.definitions()).is_ok()
                }
                _ => !is_listed,
            }
        })
    }

    /// The shapes of the other tools that a request lands on, or `None` if it may not go there.
    fn reach(
        &self,
        operation: &Operation,
        request: &Request<'_>,
        chosen_by: ChosenBy,
    ) -> Option<Vec<&'a str>> {
        let own = Template::of(operation);
        let method = Method::from(request.method.as_str());
        let base_url = self.upstream.base_url(operation).ok()?;
        if self.is_in_another_api(operation, &request.url, &base_url, chosen_by) {
            return None;
        }
        let mut shapes = Vec::new();
        for path in readings(&request.url, &base_url) {
            let could_be_own = match chosen_by {
                ChosenBy::Arguments => true,
                ChosenBy::Api {
                    same_path,
                    within_limits,
                } => {
                    method == operation.method && (same_path || (within_limits && own.fits(&path)))
                }
            };
            let routes = self.upstream.routes().best(&method, &path);
            for route in &routes {
                if could_be_own && (route.template == own || wins(operation, &own, route, &path)) {
                    continue;
                }
                let mut twins = routes.iter().filter(|twin| twin.template == route.template);
                let tool = twins.find_map(|twin| self.tool_at(twin, &request.url, chosen_by))?;
                for other in tool.operations() {
                    // Its shapes would be looked for in the wrong place.
                    if other.envelope != operation.envelope {
                        return None;
                    }
                    shapes.extend(other.shapes.iter().map(|shape| &**shape));
                }
            }
        }
        Some(shapes)
    }

    /// APIs may share an origin, as behind a gateway. One's credential must not reach another, nor
    /// another's reply come back under the wrong rules.
    fn is_in_another_api(
        &self,
        operation: &Operation,
        url: &Url,
        base: &Url,
        chosen_by: ChosenBy,
    ) -> bool {
        let stays = matches!(
            chosen_by,
            ChosenBy::Api {
                same_path: true,
                ..
            }
        );
        if stays || self.upstream.neighbours.is_empty() {
            return false;
        }
        let own = readings(url, base);
        let fits_own = own.iter().any(|path| Template::of(operation).fits(path));
        for other in &self.upstream.neighbours {
            if other.origin() != url.origin() || readings(url, other).is_empty() {
                continue;
            }
            // Where the spec itself puts the operation under the other's base, it belongs there.
            let mut start = base.clone();
            let literal = operation.path.split(['{', '?']).next().unwrap_or_default();
            start.set_path(&format!("{}{literal}", base.path()));
            if fits_own && !readings(&start, other).is_empty() {
                continue;
            }
            // Else a path is the API's whose base is the longest that holds it.
            let is_inside_other =
                !readings(base, other).is_empty() && readings(other, base).is_empty();
            if !is_inside_other || own.is_empty() || readings(url, other).len() > own.len() {
                return true;
            }
        }
        false
    }

    /// The tool of a route, if the caller could have made this very request with it.
    fn tool_at(&self, route: &Route, url: &Url, chosen_by: ChosenBy) -> Option<&'a Tool> {
        let tool = &self.upstream.contracts.tools[route.open_tool?];
        if !self.upstream.admits(tool, self.caller) {
            return None;
        }
        // A call does no more than its own tool's annotations say.
        if (self.tool.read_only && !tool.read_only) || (tool.destructive && !self.tool.destructive)
        {
            return None;
        }
        if matches!(chosen_by, ChosenBy::Arguments) && !has_query_of(tool, url) {
            return None;
        }
        if !tool.operations().all(|other| self.takes_path(other, url)) {
            return None;
        }
        Some(tool)
    }
}

/// Whether a router prefers the operation's own template. An empty value leaves a path that the
/// template no longer fits.
fn wins(operation: &Operation, own: &Template, other: &Route, path: &[String]) -> bool {
    let may_be_empty = path_inputs(operation).any(|input| input.folder);
    own.outranks(&other.template) && (!may_be_empty || own.fits(path))
}

/// Whether each value that the server set in the path of `from` is also in that of `to`.
fn keeps_pins(operation: &Operation, from: &Url, to: &Url) -> bool {
    let mut pinned = path_inputs(operation).filter(|input| !input.is_argument());
    pinned.all(|input| {
        let segment = segment_of(input, operation, from);
        segment.is_some() && segment == segment_of(input, operation, to)
    })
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
    if operation.inputs.iter().any(|input| input.slashes) {
        return None;
    }
    let path = operation.path.split('?').next()?;
    for (pattern, segment) in last_first(path).zip(last_first(url.path())) {
        if template::variables(pattern).any(|variable| input.wire == variable.written) {
            return Some((segment, template::parts(pattern).count() == 1));
        }
    }
    None
}

fn last_first(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit('/').filter(|segment| !segment.is_empty())
}

fn path_inputs(operation: &Operation) -> impl Iterator<Item = &Input> {
    let inputs = operation.inputs.iter();
    inputs.filter(|input| input.place == Place::Path)
}
