//! Decides what is too sensitive for a model to see.
//!
//! [`judge_name`] judges a field by its name, and [`secrets_in`] finds values inside text. Both
//! read names with the rules in [`vocabulary`], as the generator does for a field that a spec
//! describes.

pub mod name;
mod phrase;
#[cfg(test)]
mod tests;
mod text;
pub mod vocabulary;

pub use name::{
    is_card_field, is_page_token, is_pair_name, is_pair_value, judge_name, marks_a_secret,
    stated_kind,
};
pub use phrase::Phrase;
pub use text::{is_placeholder, is_remark, secrets_in};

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
