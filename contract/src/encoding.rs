//! How one part of a form or a multipart body is written.

use super::{Style, Text};

/// For a member of an input that is a whole form. A member that is an input says so itself.
#[derive(Clone, Debug, Default)]
pub struct Encoding {
    /// A member's name, an item's position, or [`Encoding::OTHER_ITEMS`].
    pub name: Text,
    pub style: Option<Style>,
    pub explode: Option<bool>,
    pub reserved: bool,
    pub media_type: Option<Text>,
}

impl Encoding {
    pub const OTHER_ITEMS: &str = "[]";

    #[inline(never)]
    pub fn new(name: impl Into<Text>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    setters! {
        some style: Style,
        some explode: bool,
        flag reserved,
        some media_type: Text,
    }
}
