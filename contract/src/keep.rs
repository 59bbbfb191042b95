//! What a write keeps of the resource that it overwrites.

use crate::words::snake_case;
use crate::{Input, Operation, Place, Text, template};

/// Pairs a tool's write with the read of the same resource.
#[derive(Clone, Debug)]
pub struct Keep {
    pub read: Operation,
    /// Every member that is not given goes back, and not only those that the model could not see.
    pub all: bool,
    /// The tools that show the resource. Their rules say what the model could not see.
    pub readers: Vec<Text>,
    /// The names of properties inside the body that the spec marks as read-only.
    pub read_only: Vec<Text>,
}

impl Keep {
    #[inline(never)]
    pub fn new(read: Operation) -> Self {
        Self {
            read,
            all: false,
            readers: Vec::new(),
            read_only: Vec::new(),
        }
    }

    setters! {
        flag all,
        push reader: Text => readers,
        push read_only: Text => read_only,
    }

    /// The input of `write` whose value `input` of the read takes, so that both name one resource.
    pub fn counterpart<'w>(&self, input: &Input, write: &'w Operation) -> Option<&'w Input> {
        let find = |place, wire: &str| {
            let mut inputs = write.inputs.iter();
            inputs.find(|own| own.place == place && *own.wire == *wire)
        };
        match input.place {
            // The two paths may name their variables differently.
            Place::Path => {
                let mut both =
                    template::variables(&self.read.path).zip(template::variables(&write.path));
                let (_, own) = both.find(|(read, _)| read.name() == &*input.wire)?;
                find(Place::Path, own.name())
            }
            Place::Header if is_about_one_request(&input.wire) => None,
            Place::Query if let Some(own) = find(Place::Query, &input.wire) => Some(own),
            // Git hosts read from a `ref`, and write to a `branch`.
            Place::Query if *input.wire == *"ref" => find(Place::Member, "branch"),
            Place::Query if input.required || names_a_resource(&input.wire) => {
                find(Place::Member, &input.wire)
            }
            place => find(place, &input.wire),
        }
    }

    /// An input that the read cannot do without, and for which the write has no value.
    pub fn missing_input(&self, write: &Operation) -> Option<&Input> {
        self.read.inputs.iter().find(|input| {
            input.is_argument()
                && self.read.requires(input)
                && self.counterpart(input, write).is_none()
        })
    }
}

fn is_about_one_request(header: &str) -> bool {
    let header = header.to_ascii_lowercase();
    ["if-", "content-", "range", "prefer", "idempotency"]
        .iter()
        .any(|start| header.starts_with(start))
}

fn names_a_resource(parameter: &str) -> bool {
    let words = snake_case(parameter);
    matches!(
        words.rsplit('_').next(),
        Some("id" | "uuid" | "name" | "key")
    )
}
