//! The prompts that a server offers.

use super::{Input, Text};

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
