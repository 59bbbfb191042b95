//! Decides what is too sensitive for a model to see.
//!
//! [`judge_declared`] judges a field that a spec describes, [`judge_name`] one that is known only
//! by its name, and [`secrets_in`] finds values inside text. All three read names with the rules
//! in `vocabulary.rs`.

mod declared;
mod description;
mod name;
#[cfg(test)]
mod tests;
mod text;
mod vocabulary;
mod words;

pub use declared::judge_declared;
pub use name::{
    is_card_field, is_page_token, is_pair_name, is_pair_value, judge_name, marks_a_secret,
    stated_kind,
};
pub use text::secrets_in;
pub use words::{Word, WordSet, words};

/// Why a value is sensitive, which decides the policy that applies to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// It grants access: a password, a key, a token.
    Secret,
    /// A full card or bank account number, a card's code, a person's government id.
    Regulated,
    /// It names, locates or reaches a person.
    Personal,
}

/// A decision that a field is sensitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Finding {
    pub class: Class,
    /// What the value is, such as "a password".
    pub reason: &'static str,
}

/// The shape of a field's value. A list has the kind of its items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    Text,
    Number,
    Boolean,
    /// Never a secret itself: its name is the parent of its members.
    Object,
    /// An open map of scalars. A finding on it covers every member.
    Map,
    #[default]
    Unknown,
}

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Text => "string",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Object => "object",
            Self::Map => "map",
            Self::Unknown => "any",
        }
    }
}

/// Whether text under this name is a secret, with nothing but the name to go by.
pub fn names_a_secret(name: &str) -> bool {
    judge_name(name, "", Kind::Text).is_some_and(|found| found.class == Class::Secret)
}

/// What a spec says of one property.
#[derive(Clone, Copy, Debug, Default)]
pub struct Field<'a> {
    pub name: &'a str,
    /// The schema's name, else the key that holds the object. May be dotted, or empty.
    pub parent: &'a str,
    pub kind: Kind,
    pub description: &'a str,
    pub format: &'a str,
    /// `writeOnly`, or the extension that marks the value, such as `x-ms-secret`.
    pub marker: Option<&'a str>,
    /// The spec lists the allowed values.
    pub enumerated: bool,
}
