//! One HTTP request, and the inputs that fill it.

use serde_json::Value;

use super::{Credential, Definitions, Encoding, LazySchema, Method, Source, Text, Type, WireName};

#[derive(Clone, Debug, Default)]
pub struct Operation {
    pub method: Method,
    /// A template relative to the base URL. It may end in a literal query.
    pub path: Text,
    /// It changes something, though its method promises not to.
    pub writes: bool,
    pub server: Option<Text>,
    /// Alternatives, each the names of credentials that are sent together.
    pub security: Vec<Vec<Text>>,
    /// What to ask for when an OAuth token is fetched, separated by spaces.
    pub oauth_scope: Option<Text>,
    pub inputs: Vec<Input>,
    pub body: Option<Body>,
    /// The schema of the object that undeclared arguments make up, if the request takes any.
    pub others: Option<LazySchema>,
    /// The `Accept` header, where JSON is not what the operation returns.
    pub accept: Option<Text>,
    /// An event stream comes back as a list of events.
    pub events: bool,
    /// The shapes that a reply of any status may have.
    pub shapes: Vec<Text>,
    /// The headers that are part of a reply, in lower case.
    pub reply_headers: Vec<Text>,
    /// An expression over `reply` that marks a reply as a failure, whatever its status.
    pub error_when: Option<Text>,
    /// The dotted path of the member of a reply that holds what the spec declares.
    pub envelope: Option<Text>,
}

impl Operation {
    #[inline(never)]
    pub fn new(method: impl Into<Method>, path: impl Into<Text>) -> Self {
        Self {
            method: method.into(),
            path: path.into(),
            ..Self::default()
        }
    }

    setters! {
        flag writes,
        some server: Text,
        some oauth_scope: Text,
        push input: Input => inputs,
        some body: Body,
        some others: LazySchema,
        some accept: Text,
        flag events,
        push returns: Text => shapes,
        push reply_header: Text => reply_headers,
        some error_when: Text,
        some envelope: Text,
    }

    /// Puts an input before others, since a request is written in their order.
    pub fn insert_input(mut self, index: usize, input: Input) -> Self {
        self.inputs.insert(index, input);
        self
    }

    #[inline(never)]
    pub fn secured_by(mut self, credentials: &[&'static str]) -> Self {
        self.security
            .push(credentials.iter().copied().map(Text::from).collect());
        self
    }

    /// Such as `GET /orders/{id}`.
    pub fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// Whether every request needs the caller to give this input.
    pub fn requires(&self, input: &Input) -> bool {
        let is_always_sent =
            input.place != Place::Member || self.body.as_ref().is_some_and(|body| body.required);
        input.required && input.default.is_none() && input.repeats.is_none() && is_always_sent
    }

    /// Where undeclared arguments go.
    pub fn place_of_others(&self) -> Place {
        match self.body {
            Some(_) => Place::Member,
            None => Place::Query,
        }
    }

    /// Whether the body follows RFC 7396, or a dialect of it such as Kubernetes' strategic one.
    pub fn is_merge_patch(&self) -> bool {
        self.body.as_ref().is_some_and(|body| {
            body.format == Format::Json
                && body.media_type.to_ascii_lowercase().contains("merge-patch")
        })
    }

    /// Whether one of its inputs is this credential.
    pub fn takes(&self, credential: &Credential) -> bool {
        self.inputs.iter().any(|input| {
            matches!(input.source.as_deref(), Some(Source::Credential(name)) if *name == credential.name)
        })
    }

    pub fn is_read(&self) -> bool {
        self.method.is_safe() && !self.writes
    }

    pub fn is_idempotent(&self) -> bool {
        self.is_read() || matches!(self.method, Method::Put | Method::Delete)
    }
}

/// One value of a request: an argument of the tool, unless it has a `source`.
#[derive(Clone, Debug)]
pub struct Input {
    /// The argument's name.
    pub name: Text,
    /// A name that works too, and is never listed.
    pub alias: Option<Text>,
    pub wire: WireName,
    pub place: Place,
    pub schema: LazySchema,
    /// For a member of an optional body: required once the body is sent.
    pub required: bool,
    /// Sent when the model gives nothing.
    pub default: Option<Box<Value>>,
    /// The path value that is sent here too, when the model gives nothing. It is not asked to.
    pub repeats: Option<WireName>,
    pub source: Option<Box<Source>>,
    pub pins: Vec<Pin>,
    /// `None` leaves it to the place.
    pub style: Option<Style>,
    pub explode: Option<bool>,
    /// Reserved characters that cannot end the value stay unescaped.
    pub reserved: bool,
    /// A path value may span segments.
    pub slashes: bool,
    /// A value that ends the path may be empty, or end in a slash.
    pub folder: bool,
    /// The value is part of a merge patch, where null removes a member.
    pub merges: bool,
    /// The value is written as this media type, in place of a style.
    pub media_type: Option<Text>,
    /// For a value that is a whole form or multipart body.
    pub encodings: Vec<Encoding>,
}

impl Input {
    #[inline(never)]
    pub fn new(place: Place, name: impl Into<Text>, schema: impl Into<LazySchema>) -> Self {
        let name = name.into();
        Self {
            wire: name.clone().into(),
            name,
            alias: None,
            place,
            schema: schema.into(),
            required: false,
            default: None,
            repeats: None,
            source: None,
            pins: Vec::new(),
            style: None,
            explode: None,
            reserved: false,
            slashes: false,
            merges: false,
            folder: false,
            media_type: None,
            encodings: Vec::new(),
        }
    }

    setters! {
        some alias: Text,
        set wire: WireName,
        flag required,
        some default: Box<Value>,
        some repeats: WireName,
        some source: Box<Source>,
        push pin: Pin => pins,
        some style: Style,
        some explode: bool,
        flag reserved,
        flag slashes,
        flag merges,
        flag folder,
        some media_type: Text,
        push encoding: Encoding => encodings,
    }

    /// The same input, written as `encoding` says.
    pub fn encoded(self, encoding: &Encoding) -> Self {
        Self {
            style: encoding.style,
            explode: encoding.explode,
            reserved: encoding.reserved,
            media_type: encoding.media_type.clone(),
            ..self
        }
    }

    pub fn is_argument(&self) -> bool {
        self.source.is_none()
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.alias.as_deref() == Some(name)
    }

    /// The name that no better rule for names changes.
    pub fn lasting_name(&self) -> &str {
        self.alias.as_deref().unwrap_or(&self.name)
    }

    /// Whether a null for this input removes its member from the resource.
    pub fn is_removable(&self, definitions: &Definitions) -> bool {
        let is_optional_member = self.place == Place::Member && !self.required;
        self.merges && is_optional_member && self.schema.peek().is_removable(definitions)
    }
}

/// A value that the server sets inside an argument.
#[derive(Clone, Debug)]
pub struct Pin {
    /// The API's names from the argument down. [`Pin::EACH`] steps into every item of a list.
    pub path: Vec<Text>,
    pub source: Source,
    /// What a variable or a claim is read as.
    pub kind: Option<Type>,
    /// The model may give another value.
    pub is_default: bool,
}

impl Pin {
    pub const EACH: &str = "[]";

    #[inline(never)]
    pub fn new(path: &[&'static str], source: Source) -> Self {
        Self {
            path: path.iter().copied().map(Text::from).collect(),
            source,
            kind: None,
            is_default: false,
        }
    }

    setters!(some kind: Type, flag is_default);
}

/// Where an input goes. The order decides which of two with one name keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Path,
    Query,
    /// The whole query.
    QueryString,
    Header,
    Cookie,
    /// A member of the body.
    Member,
    /// The whole body.
    Body,
    /// Nowhere by itself: expressions or hand-written code read it.
    Local,
}

impl Place {
    pub fn word(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Query | Self::QueryString => "query",
            Self::Header => "header",
            Self::Cookie => "cookie",
            Self::Member | Self::Body => "body",
            Self::Local => "input",
        }
    }

    pub fn is_body(self) -> bool {
        matches!(self, Self::Member | Self::Body)
    }

    pub fn usual_style(self) -> Style {
        match self {
            Self::Path | Self::Header => Style::Simple,
            _ => Style::Form,
        }
    }
}

/// How a list or an object is written in a path, a query, a header, a cookie or a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    TabDelimited,
    DeepObject,
    /// As `Form`, with nothing percent-encoded.
    Cookie,
}

impl Style {
    pub fn word(self) -> &'static str {
        match self {
            Self::Simple => "simple",
            Self::Label => "label",
            Self::Matrix => "matrix",
            Self::Form => "form",
            Self::SpaceDelimited => "spaceDelimited",
            Self::PipeDelimited => "pipeDelimited",
            Self::TabDelimited => "tabDelimited",
            Self::DeepObject => "deepObject",
            Self::Cookie => "cookie",
        }
    }

    pub fn explodes(self) -> bool {
        matches!(self, Self::Form | Self::Cookie | Self::DeepObject)
    }
}

#[derive(Clone, Debug)]
pub struct Body {
    pub media_type: Text,
    pub format: Format,
    pub required: bool,
    /// What holds for the members together, and the root element of XML.
    pub schema: Option<LazySchema>,
}

/// In the order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Json,
    Form,
    Multipart,
    Xml,
    /// One JSON value on each line, or in each record of a JSON text sequence.
    JsonLines,
    Text,
    Bytes,
}

impl Body {
    #[inline(never)]
    pub fn new(format: Format, media_type: impl Into<Text>) -> Self {
        Self {
            media_type: media_type.into(),
            format,
            required: false,
            schema: None,
        }
    }

    setters!(flag required, some schema: LazySchema);
}

impl Format {
    /// Whether a body can be put together from named members.
    pub fn has_members(self) -> bool {
        matches!(self, Self::Json | Self::Form | Self::Multipart | Self::Xml)
    }

    /// The format that a media type names. Parameters and case do not matter.
    pub fn of(media_type: &str) -> Self {
        let essence = media_type.split(';').next().unwrap_or_default();
        let essence = essence.trim().to_ascii_lowercase();
        let (main, sub) = essence.split_once('/').unwrap_or(("", &essence));
        let is_xml = sub.rsplit(SUBTYPE_SEPARATORS).next() == Some("xml");
        match main {
            "multipart" => Self::Multipart,
            _ if sub == "x-www-form-urlencoded" => Self::Form,
            _ if has_word(sub, &["ndjson", "jsonl", "jsonlines"]) => Self::JsonLines,
            _ if sub.ends_with("json-seq") => Self::JsonLines,
            "image" | "audio" | "video" | "font" => Self::Bytes,
            _ if has_word(sub, &["json"]) && !is_xml => Self::Json,
            _ if is_xml => Self::Xml,
            "text" => Self::Text,
            _ if has_word(sub, &TEXT_SUBTYPES) => Self::Text,
            _ => Self::Bytes,
        }
    }
}

const TEXT_SUBTYPES: [&str; 7] = ["yaml", "csv", "graphql", "sql", "javascript", "toml", "jwt"];
const SUBTYPE_SEPARATORS: [char; 3] = ['+', '.', '-'];

fn has_word(subtype: &str, words: &[&str]) -> bool {
    subtype
        .split(SUBTYPE_SEPARATORS)
        .any(|word| words.contains(&word))
}
