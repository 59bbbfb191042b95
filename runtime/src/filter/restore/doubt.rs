//! Why a write is refused, in words that tell the model the way out.

use openapi2mcp_contract::naming::{MARK, clip};

use crate::error::Error;

/// A `String` is the dotted path of a place in the body, unless it says otherwise.
#[derive(Debug)]
pub(super) enum Doubt {
    Item(String),
    Renamed(String),
    /// The text of a line.
    Line(String),
    /// The text of a document inside other text.
    Embedded(String),
    /// The line of a mark that stands for nothing.
    Mark(String),
    Broken(String),
    Columns(String),
    Form(String),
    /// A JSON pointer.
    Copied(String),
    /// A list or a text, and how many of its items or lines would be lost.
    Cut(String, usize),
    /// A list of which the read gave one page.
    Paged(String),
    /// The reply and the body have no fields that are plainly the same.
    Unmatched,
    OtherResource,
    Readable,
}

impl Doubt {
    /// The same doubt, about a document that lies at `path` in another.
    pub fn within(mut self, path: &[String]) -> Self {
        if let Self::Item(place)
        | Self::Renamed(place)
        | Self::Broken(place)
        | Self::Columns(place) = &mut self
        {
            let steps = path.iter().chain([&*place]).filter(|step| !step.is_empty());
            *place = steps.map(String::as_str).collect::<Vec<_>>().join(".");
        }
        self
    }
}

impl From<Doubt> for Error {
    fn from(doubt: Doubt) -> Self {
        let cause = match doubt {
            Doubt::Item(place) => format!(
                "Items of {} hold values that you cannot see, and it is not clear which of yours is which. \
                 Keep each item's id and name as you read them, and remove and add items in separate calls.",
                name(&place)
            ),
            Doubt::Renamed(place) => format!(
                "{} holds values that you cannot see, and they cannot follow it to another name. \
                 Keep its name, or remove it in a call of its own.",
                name(&place)
            ),
            Doubt::Line(line) => format!(
                "It is not clear which withheld value the line `{}` stands for. Do not copy such a line, \
                 and leave the lines around it in their order.",
                clip(line.trim(), 120)
            ),
            Doubt::Embedded(text) => format!(
                "`{}` is part of a document that has fields which you cannot see. Inside other text it \
                 can only be left exactly as you read it, or removed whole.",
                clip(text.trim(), 120)
            ),
            Doubt::Mark(line) => format!(
                "The mark {MARK} in `{}` stands for no value at that place, and must not be written. \
                 Leave a marked line or field exactly as you read it, remove it, or give a new value.",
                clip(line.trim(), 120)
            ),
            Doubt::Broken(place) => format!(
                "{} holds fields that you cannot see, and yours is malformed or has no place for them. \
                 Keep the form that you read.",
                name(&place)
            ),
            Doubt::Columns(place) => format!(
                "{} has columns that you cannot see. Keep the columns that you read, in their order, in every row.",
                name(&place)
            ),
            Doubt::Form(place) => format!(
                "The API gives {} in another form than it takes, so it cannot be kept. Give it in the call.",
                name(&place)
            ),
            Doubt::Copied(pointer) => format!(
                "`{pointer}` may hold a value that you cannot see, so it cannot be copied, moved or tested."
            ),
            Doubt::Cut(place, lost) => format!(
                "{} ends where a result was cut, so the {lost} items or lines after that would be lost. \
                 Read the rest with `read_more`, and send all of it.",
                name(&place)
            ),
            Doubt::Paged(place) => format!(
                "{} comes in pages, and what is on the later ones could be lost. Read them with \
                 `read_more` and send all of it, or use a tool that changes single items.",
                name(&place)
            ),
            Doubt::Unmatched => {
                "The stored resource has values to keep, but it is read in a form that \
                 cannot be matched with this body. Whoever runs this server can set `envelope` or \
                 `media_type` on the tool that reads it, or `keep: none` on this one."
                    .to_owned()
            }
            Doubt::OtherResource => {
                "The body has another `id` than the resource, whose withheld values \
                 must not go to another. Leave the `id` as it is."
                    .to_owned()
            }
            Doubt::Readable => {
                "After this change a withheld value could be read. Keep the names and \
                 settings around it as you read them, or give a new value for it."
                    .to_owned()
            }
        };
        Self::new(format!("Nothing was written. {cause}"))
    }
}

fn name(place: &str) -> String {
    match place {
        "" => "the body".to_owned(),
        place => format!("`{}`", clip(place, 200)),
    }
}
