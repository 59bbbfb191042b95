//! What a server offers beside its tools: resources and prompts.

use super::{Input, Text};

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

/// A message template that the person picks in their host.
#[derive(Clone, Debug, Default)]
pub struct Prompt {
    pub name: Text,
    pub description: Option<Text>,
    pub inputs: Vec<Input>,
    pub text: Text,
}

impl Prompt {
    pub fn new(name: impl Into<Text>, text: impl Into<Text>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            ..Self::default()
        }
    }

    setters!(some description: Text, push input: Input => inputs);
}
