//! What the model may pass, what the server adds, which requests follow and what may come back.
//!
//! The generator builds these values, generated code spells them out through the builder methods,
//! and the engine executes them. The modules hold the rules that both sides must apply alike.
//!
//! This crate shares one exact version with the generator and the runtime, and is no stable API.

/// Builder methods named after their fields: `flag` sets a boolean, `set` a value, `some` an
/// optional one, and `push` adds to a list.
///
/// A large API calls the builders thousands of times, once at the start. Inlining them would only
/// slow its build.
macro_rules! setters {
    ($($kind:ident $name:ident $(: $type:ty)? $(=> $list:ident)?),* $(,)?) => {
        $(setters!(@$kind $name $(: $type)? $(=> $list)?);)*
    };
    (@flag $name:ident) => {
        #[inline(never)]
        pub fn $name(mut self) -> Self {
            self.$name = true;
            self
        }
    };
    (@set $name:ident: $type:ty) => {
        #[inline(never)]
        pub fn $name(mut self, value: impl Into<$type>) -> Self {
            self.$name = value.into();
            self
        }
    };
    (@some $name:ident: $type:ty) => {
        #[inline(never)]
        pub fn $name(mut self, value: impl Into<$type>) -> Self {
            self.$name = Some(value.into());
            self
        }
    };
    (@push $name:ident: $type:ty => $list:ident) => {
        #[inline(never)]
        pub fn $name(mut self, value: impl Into<$type>) -> Self {
            self.$list.push(value.into());
            self
        }
    };
}

mod apis;
mod credential;
mod encoding;
mod envelope;
mod fields;
mod keep;
mod method;
mod operation;
mod prompt;
mod resource;
mod sign_in;
mod task;
mod tool;
mod wire_name;

pub mod computed;
pub mod decimal;
pub mod expression;
pub mod guide;
pub mod listing;
pub mod naming;
pub mod schema;
pub mod sensitive;
pub mod size;
#[cfg(feature = "source")]
pub mod source;
pub mod template;
pub mod validate;
pub mod words;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use credential::{Applies, Credential, CredentialKind, Source};
pub use encoding::Encoding;
pub use envelope::Envelope;
pub use fields::{Field, FieldRule, Member, Policy, Shape, Shapes, Target, Treatment, Verdict};
pub use keep::Keep;
pub use method::Method;
pub use operation::{Body, Format, Input, Operation, Pin, Place, Style};
pub use prompt::Prompt;
pub use resource::{Backing, Resource};
pub use schema::{Definitions, LazySchema, Schema, Type, Xml};
pub use sign_in::{Csrf, Endpoint, Login};
pub use task::{ForEach, Paging, PagingKind, Poll, Step, Task};
pub use tool::{Effect, Tool, Work};
pub use wire_name::WireName;

/// Borrowed in generated code, owned when contracts are compiled on the spot.
pub type Text = Cow<'static, str>;

/// Everything that one server does.
#[derive(Debug, Default)]
pub struct Contracts {
    /// Prefixes the variables that the server reads.
    pub name: Text,
    pub instructions: Option<Text>,
    /// What the API is, for a server that has no `instructions`.
    pub about: Option<Text>,
    /// The base URL of each operation that has none of its own.
    pub server: Option<Text>,
    pub credentials: Vec<Credential>,
    /// Sent with every request.
    pub headers: Vec<(Text, Source)>,
    pub rules: Vec<FieldRule>,
    /// What becomes of contact data.
    pub personal: Treatment,
    pub tools: Vec<Tool>,
    pub resources: Vec<Resource>,
    pub prompts: Vec<Prompt>,
    /// Operations that are no tool, as `GET /path`. No value, link or redirect may lead to one.
    pub unexposed: Vec<Text>,
    pub definitions: Definitions,
    pub shapes: Shapes,
    /// Each [`guide::Outline`] as JSON, which only `describe_tool` reads.
    pub outlines: Named<Text>,
    /// The server's other APIs. Their resources, prompts and instructions are among the server's.
    pub apis: Vec<Contracts>,
    /// For one of those, its key under `apis`.
    pub label: Option<Text>,
    /// For one of those, the parts of the server's tasks that call it.
    pub guests: Vec<Tool>,
}

impl Contracts {
    pub fn new(name: impl Into<Text>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    setters! {
        some instructions: Text,
        some about: Text,
        some server: Text,
        push credential: Credential => credentials,
        push rule: FieldRule => rules,
        set personal: Treatment,
        push resource: Resource => resources,
        push prompt: Prompt => prompts,
    }

    pub fn header(mut self, name: impl Into<Text>, source: Source) -> Self {
        self.headers.push((name.into(), source));
        self
    }

    pub fn tools(mut self, tools: &[fn() -> Tool]) -> Self {
        self.tools.extend(tools.iter().map(|tool| tool()));
        self
    }

    pub fn unexposed(mut self, routes: &[&'static str]) -> Self {
        self.unexposed
            .extend(routes.iter().copied().map(Text::from));
        self
    }

    pub fn definitions(mut self, definitions: &[(&'static str, &'static str)]) -> Self {
        for &(name, schema) in definitions {
            self.definitions.insert(name, schema);
        }
        self
    }

    pub fn shapes(mut self, shapes: &[(&'static str, &[Member])]) -> Self {
        let shapes = shapes
            .iter()
            .map(|&(name, members)| Shape::new(name, members.to_vec()));
        self.shapes
            .extend(shapes.map(|shape| (shape.name.clone(), shape)));
        self
    }

    /// Each header, input or field of a token request that a variable pins, with that variable.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut pinned = Vec::new();
        for (name, source) in &self.headers {
            pinned.push((&**name, source));
        }
        for (name, source) in self.credentials.iter().flat_map(|own| &own.parameters) {
            pinned.push((&**name, source));
        }
        for input in self.callers().flat_map(Tool::all_inputs) {
            if let Some(source) = &input.source {
                pinned.push((input.wire.as_str(), source));
            }
            for pin in &input.pins {
                if let Some(name) = pin.path.last() {
                    pinned.push((name, &pin.source));
                }
            }
        }
        pinned
            .into_iter()
            .filter_map(|(target, source)| match source {
                Source::Variable(name) => Some((target, &**name)),
                _ => None,
            })
    }

    /// The field rules in force for every tool.
    pub fn common_policy(&self) -> Policy<'_> {
        Policy::new(&self.shapes, self.rules.iter(), self.personal)
    }

    /// The rules by which any of these tools hides a field.
    pub fn policy_of_all<'a>(&'a self, tools: &[&'a Tool]) -> Policy<'a> {
        if let [only] = tools {
            return self.policy(only);
        }
        let own = tools.iter().flat_map(|tool| &tool.rules);
        let hiding = own.filter(|rule| rule.treatment != Treatment::Allow);
        Policy::new(&self.shapes, self.rules.iter().chain(hiding), self.personal)
    }

    /// The field rules in force for one tool.
    pub fn policy<'a>(&'a self, tool: &'a Tool) -> Policy<'a> {
        Policy::new(
            &self.shapes,
            self.rules.iter().chain(&tool.rules),
            self.personal,
        )
    }
}

/// A JSON literal of generated code.
///
/// # Panics
///
/// If the text is not JSON, which only a hand edit of a generated file can cause.
pub fn json(text: &'static str) -> serde_json::Value {
    serde_json::from_str(text).expect("generated code holds valid JSON")
}

type Named<T> = BTreeMap<Text, T>;
