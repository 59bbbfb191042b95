//! The resources that a server offers.

use super::Text;

/// Something that the client may read by its URI.
#[derive(Clone, Debug)]
pub struct Resource {
    /// A template where it holds `{argument}`.
    pub uri: Text,
    pub name: Text,
    pub description: Option<Text>,
    pub backing: Backing,
}

#[derive(Clone, Debug)]
pub enum Backing {
    Tool(Text),
    File { media_type: Text, text: Text },
}

impl Resource {
    pub fn tool(uri: impl Into<Text>, name: impl Into<Text>, tool: impl Into<Text>) -> Self {
        Self::new(uri.into(), name.into(), Backing::Tool(tool.into()))
    }

    pub fn file(
        uri: impl Into<Text>,
        name: impl Into<Text>,
        media_type: impl Into<Text>,
        text: impl Into<Text>,
    ) -> Self {
        let backing = Backing::File {
            media_type: media_type.into(),
            text: text.into(),
        };
        Self::new(uri.into(), name.into(), backing)
    }

    fn new(uri: Text, name: Text, backing: Backing) -> Self {
        Self {
            uri,
            name,
            description: None,
            backing,
        }
    }

    setters!(some description: Text);
}
