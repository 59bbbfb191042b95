//! The name that the API knows a value by.

use std::fmt;
use std::ops::Deref;

use crate::Text;

/// It may hold any character, so it is a type apart from the name that the model uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WireName(Text);

impl WireName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<T: Into<Text>> From<T> for WireName {
    fn from(name: T) -> Self {
        Self(name.into())
    }
}

impl Deref for WireName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<str> for WireName {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for WireName {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for WireName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
