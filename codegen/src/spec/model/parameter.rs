//! Reads an operation's parameters and fits them to its path: [`Reader::parameters`].

use indexmap::IndexMap;
use openapi2mcp_contract::schema::pattern;
use openapi2mcp_contract::template::{self, Part};
use openapi2mcp_contract::{Schema, Style, Type};

use super::path::{self, Path, Rule};
use super::reader::Reader;
use super::{Api, Location, Parameter};
use crate::spec::load::{Node, Version};

/// The parameters of a path item and an operation, each once.
pub(super) struct Declared<'d> {
    pub parameters: Vec<Declaration<'d>>,
    /// Why one of them could not be read.
    pub broken: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Declaration<'d> {
    pub name: &'d str,
    pub place: Place,
    pub node: Node<'d>,
    /// The reference that led here, which other operations may share.
    pub through: Option<&'d str>,
}

/// The value of `in`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Parameter(Location),
    Body,
    Form,
}

impl Place {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "path" => Self::Parameter(Location::Path),
            "query" => Self::Parameter(Location::Query),
            "querystring" => Self::Parameter(Location::QueryString),
            "header" => Self::Parameter(Location::Header),
            "cookie" => Self::Parameter(Location::Cookie),
            "body" => Self::Body,
            "formdata" => Self::Form,
            _ => return None,
        })
    }
}

impl<'d> Reader<'d> {
    /// A later parameter replaces an earlier one of the same name and place.
    pub(super) fn declared(
        &mut self,
        nodes: impl Iterator<Item = Node<'d>>,
        through: Option<&'d str>,
    ) -> Declared<'d> {
        let mut parameters = IndexMap::new();
        let mut broken = None;
        for node in nodes {
            match self.declaration(node, through) {
                Ok(Some(declaration)) => {
                    let key = match declaration.place {
                        Place::Parameter(Location::Header) => declaration.name.to_ascii_lowercase(),
                        Place::Body => String::new(),
                        _ => declaration.name.to_owned(),
                    };
                    parameters.insert((declaration.place, key), declaration);
                }
                Ok(None) => {}
                Err(why) => broken = broken.or(Some(why)),
            }
        }
        Declared {
            parameters: parameters.into_values().collect(),
            broken,
        }
    }

    fn declaration(
        &mut self,
        node: Node<'d>,
        outer: Option<&'d str>,
    ) -> Result<Option<Declaration<'d>>, String> {
        let followed = self.follow(node)?;
        let (node, through) = (followed.node, followed.through.or(outer));
        let name = node.text("name").map(str::trim).unwrap_or_default();
        let place = node.text("in").and_then(Place::named);
        let may_be_nameless = matches!(
            place,
            Some(Place::Body | Place::Parameter(Location::QueryString))
        );
        if let Some(place) = place
            && (may_be_nameless || !name.is_empty())
        {
            return Ok(Some(Declaration {
                name,
                place,
                node,
                through,
            }));
        }
        let why = match name {
            "" => "a parameter has no name".to_owned(),
            _ => format!("the parameter `{name}` does not say where it goes"),
        };
        self.slip(
            node,
            why.clone(),
            "give it a `name`, and `in: path`, `query`, `header` or `cookie`",
        );
        if node.flag("required") == Some(true) && !name.is_empty() {
            Err(why)
        } else {
            Ok(None)
        }
    }

    /// The parameters outside the body, with exactly one for each variable of `path`.
    pub(super) fn parameters(
        &mut self,
        declared: &[Declaration<'d>],
        written: &Path,
        operation: Node<'d>,
    ) -> Vec<Parameter> {
        let path = &*written.template;
        let mut variables = variables(path);
        let mut parameters = Vec::with_capacity(declared.len());
        for declaration in declared {
            let Place::Parameter(location) = declaration.place else {
                continue;
            };
            let name = template::Variable {
                written: declaration.name,
            }
            .name();
            // A key such as `/search?q={q}` has a variable that a query parameter fills.
            if let Some(&variable) = variables.get(name)
                && (location == Location::Path
                    || (location == Location::Query && variable.in_query))
            {
                variables.shift_remove(name);
                let parameter = self.parameter(declaration, Location::Path);
                parameters.push(Parameter {
                    name: name.to_owned(),
                    slashes: parameter.slashes || variable.slashes,
                    ..parameter
                });
            } else if location == Location::Path && written.query.iter().any(|own| own == name) {
                parameters.push(self.parameter(declaration, Location::Query));
            } else if location == Location::Path {
                let message =
                    format!("the path parameter `{name}` is not in `{path}`, and is dropped");
                self.slip(
                    declaration.node,
                    message,
                    "add it to the path in braces, or remove it",
                );
            } else {
                parameters.push(self.parameter(declaration, location));
            }
        }
        for (name, variable) in variables {
            let message =
                format!("`{{{name}}}` in `{path}` is not declared, and is read as a string");
            self.slip(
                operation,
                message,
                "declare it as a parameter with `in: path`",
            );
            parameters.push(undeclared(name, variable.slashes));
        }
        for parameter in &mut parameters {
            if parameter.location == Location::Path {
                apply_rule(written.rules.get(&parameter.name), parameter);
            }
        }
        for name in &written.query {
            if parameters.iter().all(|known| known.name != *name) {
                parameters.push(Parameter {
                    location: Location::Query,
                    required: false,
                    style: Style::Form,
                    explode: true,
                    ..undeclared(name, false)
                });
            }
        }
        parameters
    }

    fn parameter(&mut self, declaration: &Declaration<'d>, location: Location) -> Parameter {
        let node = declaration.node;
        let mut encodings = Default::default();
        let (media_type, mut schema) = match node.map("content").next() {
            Some((media_type, content)) => {
                let content = self
                    .follow(content)
                    .map_or(content, |followed| followed.node);
                encodings = self.encodings(media_type, content);
                (
                    Some(media_type.to_owned()),
                    self.schema_at(content, declaration.through),
                )
            }
            None => (None, self.parameter_schema(declaration)),
        };
        self.annotate_parameter(&mut schema, node);
        let (style, explode) = self.style(node, location);
        let allow_reserved = node.flag("allowReserved") == Some(true);
        let is_path = location == Location::Path;
        let is_marked = ["x-multi-segment", "x-ms-skip-url-encoding"]
            .into_iter()
            .any(|key| node.flag(key) == Some(true));
        Parameter {
            name: declaration.name.to_owned(),
            written: None,
            location,
            required: is_path || node.flag("required") == Some(true),
            schema,
            style,
            explode,
            allow_reserved,
            slashes: is_path && (allow_reserved || is_marked),
            media_type,
            encodings,
        }
    }

    /// A Swagger 2.0 parameter is its own schema, and later versions are often written so too.
    pub(super) fn parameter_schema(&mut self, declaration: &Declaration<'d>) -> Schema {
        match declaration.node.get("schema") {
            Some(schema) => self.schema(schema, declaration.through),
            None => self.schema(declaration.node, None),
        }
    }

    fn style(&mut self, node: Node<'d>, location: Location) -> (Style, bool) {
        let is_named = matches!(
            location,
            Location::Query | Location::QueryString | Location::Cookie
        );
        let default = if is_named { Style::Form } else { Style::Simple };
        if let Some(format) = self.collection_format(node, default) {
            return format;
        }
        let mut chosen = default;
        if let Some(name) = node.text("style") {
            match style(name) {
                Some(style) if suits(style, location) => chosen = style,
                _ => self.slip(
                    node,
                    format!("the style `{name}` does not apply here, so the default is used"),
                    "choose a style that OpenAPI allows in this location",
                ),
            }
        }
        (chosen, node.flag("explode").unwrap_or(chosen.explodes()))
    }

    /// The style and `explode` of a Swagger 2.0 list. `commas` is the location's plain style.
    pub(super) fn collection_format(&self, node: Node, commas: Style) -> Option<(Style, bool)> {
        let is_list = self.document.version == Version::Swagger2
            && (node.text("type") == Some("array") || node.has("items"));
        Some(match node.text("collectionFormat") {
            Some("multi") => (commas, commas == Style::Form),
            Some("ssv") => (Style::SpaceDelimited, false),
            Some("tsv") => (Style::TabDelimited, false),
            Some("pipes") => (Style::PipeDelimited, false),
            None if !is_list => return None,
            _ => (commas, false),
        })
    }
}

pub(super) fn style(name: &str) -> Option<Style> {
    Some(match name {
        "simple" => Style::Simple,
        "label" => Style::Label,
        "matrix" => Style::Matrix,
        "form" => Style::Form,
        "spaceDelimited" => Style::SpaceDelimited,
        "pipeDelimited" => Style::PipeDelimited,
        "deepObject" => Style::DeepObject,
        "cookie" => Style::Cookie,
        _ => return None,
    })
}

pub(super) fn suits(style: Style, location: Location) -> bool {
    match location {
        Location::Path => matches!(style, Style::Simple | Style::Label | Style::Matrix),
        Location::Header => style == Style::Simple,
        Location::Cookie => matches!(style, Style::Form | Style::Cookie),
        Location::Query | Location::QueryString => {
            matches!(
                style,
                Style::Form | Style::SpaceDelimited | Style::PipeDelimited | Style::DeepObject
            )
        }
    }
}

#[derive(Clone, Copy)]
struct Variable {
    slashes: bool,
    in_query: bool,
}

/// The variables of a path's key. Its fragment is never sent.
fn variables(path: &str) -> IndexMap<&str, Variable> {
    let sent = path.split('#').next().unwrap_or_default();
    let mut variables = IndexMap::new();
    let mut in_query = false;
    for part in template::parts(sent) {
        match part {
            Part::Text(text) => in_query |= text.contains('?'),
            Part::Variable(variable) => {
                variables.entry(variable.name()).or_insert(Variable {
                    slashes: variable.takes_slashes(),
                    in_query,
                });
            }
            Part::Unclosed => {}
        }
    }
    variables
}

/// Adds what the path's own syntax says of a path value.
fn apply_rule(rule: Option<&Rule>, parameter: &mut Parameter) {
    let schema = &mut parameter.schema;
    if let Some(rule) = rule {
        parameter.written.clone_from(&rule.written);
        parameter.slashes |= rule.slashes;
        if schema.kind == Some(Type::String)
            && schema.pattern.is_none()
            && let Some(written) = &rule.pattern
        {
            schema.pattern = pattern::read(written).ok();
        }
    }
}

/// Lets a path value span segments if its pattern needs that.
pub(super) fn span_segments(parameter: &mut Parameter, api: &Api) {
    if parameter.location != Location::Path || parameter.slashes {
        return;
    }
    let (target, _) = api.resolve(&parameter.schema);
    let Some(pattern) = &target.pattern else {
        return;
    };
    if !path::spans_segments(pattern) {
        return;
    }
    let mut schema = target.clone();
    // The pattern must hold for all of the value, or any path could stand before it.
    if !pattern.starts_with('^') || !pattern.ends_with('$') || pattern.contains('|') {
        schema.pattern = Some(format!("^(?:{pattern})$"));
    }
    let own = &mut parameter.schema;
    schema.description = own.description.take().or(schema.description);
    schema.default = own.default.take().or(schema.default);
    schema.notes.marker = own.notes.marker.or(schema.notes.marker);
    parameter.schema = schema;
    parameter.slashes = true;
}

fn undeclared(name: &str, slashes: bool) -> Parameter {
    Parameter {
        name: name.to_owned(),
        written: None,
        location: Location::Path,
        required: true,
        schema: Schema {
            kind: Some(Type::String),
            ..Schema::default()
        },
        style: Style::Simple,
        explode: false,
        allow_reserved: false,
        slashes,
        media_type: None,
        encodings: Default::default(),
    }
}
