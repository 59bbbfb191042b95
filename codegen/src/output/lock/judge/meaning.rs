//! A fact's value as a type. [`Meaning::of`] names every kind of fact, so a new one must be given one.

use openapi2mcp_contract::Effect;
use openapi2mcp_contract::expression::{code_in, paths_mentioned};
use serde_json::Value;

use crate::output::lock::vocabulary::{
    AT_MOST, FAILING_IF, Fact, FieldValue, NEVER_SENT, Personal, UNTIL, Word,
};

pub(super) enum Meaning<'a> {
    /// Prose, or a hint. No request and no result depends on it.
    Wording,
    /// One more name for the same thing.
    Alias,
    /// How a request is written or a reply is read, with the same values either way.
    Form,
    /// It exposes when it goes or changes.
    Guard,
    /// A guard that turns a reply into an error, which shows the reply.
    Refusal,
    /// It exposes when it comes or changes.
    Capability,
    /// With it or without it, something else is sent or more comes back.
    Decisive,
    /// From the mildest to the gravest.
    Effect(usize),
    Personal(Personal),
    Field(FieldValue<'a>),
    /// A rule that masks. It shows a part of what would else be withheld.
    Mask,
    /// The rules of a value that the model gives.
    Argument(Value),
    /// The rules of a value that the server gives.
    Taken(Value),
    /// A value that the server sets, or keeps from being sent.
    Pin {
        is_sent: bool,
    },
    /// The only paths that come back.
    Selection(Vec<Value>),
    Headers(Vec<Value>),
    /// What the model is told when a task stops.
    Message(Template<'a>),
    /// What the person is asked.
    Question(Template<'a>),
    Poll {
        until: &'a str,
        fail: Option<&'a str>,
    },
    Loop(Bounded<'a>),
    Paging(Bounded<'a>),
}

impl<'a> Meaning<'a> {
    /// `None` for a value that no generator of this version writes.
    pub fn of(kind: Fact, value: &'a str) -> Option<Self> {
        use Fact::*;

        Some(match kind {
            About | Description | Instructions | Listed | Tags | Text | Title => Self::Wording,
            Alias | Variable => Self::Alias,
            Accept | Body | Encoding | Events | FilteredAs | KeepOmits | Name | WrittenAs => {
                Self::Form
            }
            ErrorWhen => Self::Refusal,
            Avoids | Keep | Keeps | Require | Scope | Withhold | Writes => Self::Guard,
            // What is outside an envelope does not come back.
            Envelope => Self::Guard,
            Allow | AllowCredentials | Calls | Credential | Credentials | Fills
            | FollowRedirects | Idempotent | Issuer | MayBe | OAuthScope | Place | ReadOnly
            | Request | Returns | ShowsHeader | Slashes | Steps => Self::Capability,
            Api | Default | Header | KeepReads | MaskSecret | MaxBytes | Output | Sends | Url => {
                Self::Decisive
            }
            // A status that is not accepted is an error, which shows its reply.
            Accepts => Self::Decisive,
            // Without it, the server acts as whoever the variable's token belongs to.
            Login => Self::Decisive,
            // The log gains a value, or loses the record of one.
            Audit => Self::Decisive,
            // It may skip a write, but also a question or a requirement.
            When => Self::Decisive,
            Effect => Self::Effect(gravity(value)?),
            Personal => Self::Personal(self::Personal::parse(value)?),
            Field => Self::Field(FieldValue::parse(value)?),
            Mask => Self::Mask,
            Argument => Self::Argument(rules(value)?),
            Takes => Self::Taken(rules(value)?),
            Pin => Self::Pin {
                is_sent: !value.starts_with(NEVER_SENT),
            },
            Select => Self::Selection(serde_json::from_str(value).ok()?),
            ReplyHeaders => Self::Headers(serde_json::from_str(value).ok()?),
            Otherwise => Self::Message(Template::new(value)),
            Confirm => Self::Question(Template::new(value)),
            Poll => poll(value)?,
            ForEach => Self::Loop(Bounded::new(value.rsplit_once(AT_MOST)?)?),
            Paging => Self::Paging(Bounded::new(value.split_once(AT_MOST)?)?),
        })
    }
}

fn gravity(word: &str) -> Option<usize> {
    let effects = [Effect::Read, Effect::Write, Effect::Destructive];
    effects.iter().position(|effect| effect.word() == word)
}

pub(super) fn rules(value: &str) -> Option<Value> {
    value.parse().ok().filter(Value::is_object)
}

fn poll(value: &str) -> Option<Meaning<'_>> {
    let (_, conditions) = value.split_once(UNTIL)?;
    let (until, fail) = match conditions.split_once(FAILING_IF) {
        Some((until, fail)) => (until, Some(fail)),
        None => (conditions, None),
    };
    Some(Meaning::Poll { until, fail })
}

/// A template, less its prose.
pub(super) struct Template<'a> {
    code: Vec<&'a str>,
    /// It has `{% %}`, so what a piece prints depends on where it stands.
    has_statements: bool,
}

impl<'a> Template<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            code: code_in(text),
            has_statements: text.contains("{%"),
        }
    }

    pub fn is_prose(&self) -> bool {
        self.code.is_empty()
    }

    /// Whether it may print something that `other` does not.
    pub fn says_more_than(&self, other: &Self) -> bool {
        self.beyond(other).next().is_some()
    }

    /// Whether any of that is more than the call's own arguments.
    pub fn reads_more_than(&self, other: &Self) -> bool {
        let mut paths = self
            .beyond(other)
            .flat_map(|code| paths_mentioned(&format!("{{{{ {code} }}}}")));
        paths.any(|path| path.split('.').next() != Some("input"))
    }

    fn beyond(&self, other: &Self) -> impl Iterator<Item = &'a str> {
        let is_rearranged =
            (self.has_statements || other.has_statements) && self.code != other.code;
        let code = self.code.iter().copied();
        code.filter(move |code| is_rearranged || !other.code.contains(code))
    }
}

/// Something that is repeated up to a limit.
pub(super) struct Bounded<'a> {
    /// What is said before the limit, and after it.
    pub what: [&'a str; 2],
    pub most: u64,
}

impl<'a> Bounded<'a> {
    fn new((before, rest): (&'a str, &'a str)) -> Option<Self> {
        let (most, after) = rest.split_once(',').unwrap_or((rest, ""));
        Some(Self {
            what: [before, after],
            most: most.parse().ok()?,
        })
    }
}
