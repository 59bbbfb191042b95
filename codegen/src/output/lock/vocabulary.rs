//! The lock's fixed words, as types. Each is spelled once, for both writing and reading.

use std::fmt::{self, Display, Write};

use openapi2mcp_contract::Verdict;
use openapi2mcp_contract::sensitive::Kind;
use serde_json::Value;

pub(super) const AT_MOST: &str = ", at most ";
pub(super) const UNTIL: &str = " until ";
pub(super) const FAILING_IF: &str = ", failing if ";
pub(super) const NEVER_SENT: &str = "never sent";
/// Among an argument's rules: it is the whole body or query, and no member of it.
pub(super) const WHOLE: &str = "whole";
/// Among an argument's rules: it is required once the optional body is sent.
pub(super) const NEEDED: &str = "neededInBody";

/// What is said of a hidden input that the API would require, if it had no default.
pub(super) fn left_to_the_api(default: &Value) -> String {
    format!("{NEVER_SENT}, nor its default {default}")
}

/// An enum whose variants the lock spells as one word each.
pub(super) trait Word: Copy {
    fn word(self) -> &'static str;

    /// `None` for a word that this version does not know.
    fn parse(word: &str) -> Option<Self>;

    /// Such as `tool get_order`.
    fn of(self, subject: impl Display) -> Label<Self> {
        Label::new(self, &format!("{} {subject}", self.word()))
    }
}

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(super) enum $name {
            $($variant,)+
        }

        impl Word for $name {
            fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }

            fn parse(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }
    };
}

words! {
    /// What a section is about, in the order of the file.
    Section {
        Source = "source",
        Server = "server",
        Api = "api",
        Tool = "tool",
        Resource = "resource",
        Prompt = "prompt",
        Schema = "schema",
        Reply = "reply",
    }
}

words! {
    /// What a line in a section says.
    Fact {
        About = "about",
        Accept = "accept",
        Accepts = "accepts",
        Alias = "alias",
        Allow = "allow",
        AllowCredentials = "allow-credentials",
        Api = "api",
        Argument = "argument",
        Audit = "audit",
        Avoids = "avoids",
        Body = "body",
        Calls = "calls",
        Confirm = "confirm",
        Credential = "credential",
        Credentials = "credentials",
        Default = "default",
        Description = "description",
        Effect = "effect",
        Encoding = "encoding",
        Envelope = "envelope",
        ErrorWhen = "error-when",
        Events = "events",
        Field = "field",
        Fills = "fills",
        FilteredAs = "filtered-as",
        FollowRedirects = "follow-redirects",
        ForEach = "for-each",
        Header = "header",
        Idempotent = "idempotent",
        Instructions = "instructions",
        Issuer = "issuer",
        Keep = "keep",
        KeepOmits = "keep-omits",
        KeepReads = "keep-reads",
        Keeps = "keeps",
        Listed = "listed",
        Login = "login",
        Mask = "mask",
        MaskSecret = "mask-secret",
        MaxBytes = "max-bytes",
        MayBe = "may-be",
        Name = "name",
        OAuthScope = "oauth-scope",
        Otherwise = "otherwise",
        Output = "output",
        Paging = "paging",
        Personal = "personal",
        Pin = "pin",
        Place = "place",
        Poll = "poll",
        ReadOnly = "read-only",
        ReplyHeaders = "reply-headers",
        Request = "request",
        Require = "require",
        Returns = "returns",
        Scope = "scope",
        Select = "select",
        Sends = "sends",
        ShowsHeader = "shows-header",
        Slashes = "slashes",
        Steps = "steps",
        Tags = "tags",
        Takes = "takes",
        Text = "text",
        Title = "title",
        Url = "url",
        Variable = "variable",
        When = "when",
        Withhold = "withhold",
        Writes = "writes",
        WrittenAs = "written-as",
    }
}

words! {
    /// How much of a field the model sees, from the least to the most.
    Exposure {
        Withheld = "withheld",
        Masked = "masked",
        Shown = "shown",
        Allowed = "allowed",
    }
}

impl From<Verdict<'_>> for Exposure {
    fn from(verdict: Verdict<'_>) -> Self {
        match verdict {
            Verdict::Withhold(_) => Self::Withheld,
            Verdict::Mask(_) => Self::Masked,
            Verdict::Keep => Self::Shown,
            Verdict::Allow => Self::Allowed,
        }
    }
}

words! {
    /// How much of contact data the model sees, from the least to the most.
    Personal {
        Withhold = "withhold",
        Mask = "mask",
        Keep = "keep",
    }
}

/// A word, and what it is said of. Labels sort as the file spells them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Label<W> {
    text: String,
    /// `None` for a word that this version does not know.
    pub kind: Option<W>,
}

pub(super) type Title = Label<Section>;
pub(super) type Key = Label<Fact>;

impl<W: Word> Label<W> {
    fn new(kind: W, text: &str) -> Self {
        Self {
            text: escape(text),
            kind: Some(kind),
        }
    }

    pub fn parse(text: &str) -> Self {
        let mut words = text.split(|c: char| !c.is_ascii_lowercase() && c != '-');
        Self {
            text: text.to_owned(),
            kind: words.next().and_then(W::parse),
        }
    }

    /// What follows the word.
    pub fn subject(&self) -> Option<&str> {
        Some(self.text.split_once(' ')?.1)
    }
}

impl Title {
    /// The title of a section about an API under `apis`, whose schemas may have any other's names.
    pub fn within(self, api: Option<&str>) -> Self {
        match (api, self.kind, self.subject()) {
            (Some(api), Some(Section::Server), _) => Section::Api.of(api),
            (Some(api), Some(kind @ (Section::Schema | Section::Reply)), Some(name)) => {
                kind.of(format!("{api}: {name}"))
            }
            _ => self,
        }
    }
}

impl Key {
    /// With no `=`, which would end it.
    pub fn escape_equals(&mut self) {
        self.text = self.text.replace('=', "\\u003d");
    }

    /// Tells it from another that is spelled the same.
    pub fn add_prime(&mut self) {
        self.text.push('\'');
    }
}

impl<W: Word> From<W> for Label<W> {
    fn from(kind: W) -> Self {
        Self::new(kind, kind.word())
    }
}

impl<W> Display for Label<W> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// The value of a [`Fact::Field`], such as `shown, list of Order` or `withheld or allowed, string`.
#[derive(Clone, Copy)]
pub(super) struct FieldValue<'a> {
    /// In a tool that has no rule for it, if that is less than `exposure`.
    pub usual: Exposure,
    /// In the tool that shows the most.
    pub exposure: Exposure,
    pub holds: &'a str,
}

impl<'a> FieldValue<'a> {
    pub fn parse(value: &'a str) -> Option<Self> {
        let (words, holds) = value.split_once(',').unwrap_or((value, ""));
        let (usual, word) = words.split_once(" or ").unwrap_or((words, words));
        Some(Self {
            usual: Exposure::parse(usual)?,
            exposure: Exposure::parse(word)?,
            holds: holds.strip_prefix(' ').unwrap_or(holds),
        })
    }

    /// The object that it holds, or the word for its kind.
    pub fn item(&self) -> &'a str {
        self.holds.strip_prefix("list of ").unwrap_or(self.holds)
    }

    pub fn kind(&self) -> Kind {
        let kinds = [
            Kind::Text,
            Kind::Number,
            Kind::Boolean,
            Kind::Map,
            Kind::Unknown,
        ];
        let named = kinds.into_iter().find(|kind| kind.word() == self.item());
        named.unwrap_or(Kind::Object)
    }

    pub fn is_withheld(value: &'a str) -> bool {
        Self::parse(value).is_some_and(|field| field.exposure == Exposure::Withheld)
    }
}

impl Display for FieldValue<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.usual != self.exposure {
            write!(formatter, "{} or ", self.usual.word())?;
        }
        write!(formatter, "{}, {}", self.exposure.word(), self.holds)
    }
}

/// Keeps text on one line, with nothing that a reviewer cannot see.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            ' '..='~' => escaped.push(character),
            '\n' => escaped.push_str("\\n"),
            _ if character.escape_debug().len() == 1 => escaped.push(character),
            // This is JSON's form, so that a value that is JSON stays JSON.
            _ => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    let _ = write!(escaped, "\\u{unit:04x}");
                }
            }
        }
    }
    if escaped.ends_with(' ') {
        escaped.replace_range(escaped.len() - 1.., "\\u0020");
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_reads_back_as_it_was_written() {
        for subject in ["id", "", " ", "a b", "\n", "名前"] {
            let key = Fact::MaskSecret.of(subject);
            assert!(Key::parse(&key.to_string()) == key, "{key}");
        }
        assert_eq!(Key::parse("unheard-of id").kind, None);
    }
}
