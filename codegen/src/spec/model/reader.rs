//! The state of one reading of a document: its warnings, its budget and its shared schemas.

use std::collections::HashMap;

use super::schema::Schemas;
use crate::diagnostic::{Concern, Diagnostics};
use crate::spec::load::{self, Document, Json, Node};

/// A spec that makes a slip makes it everywhere, and the first few show how to mend it.
const MAX_SLIPS_OF_A_KIND: usize = 10;
/// The model outweighs the text of a small spec, so a low size limit does not apply to it.
const MIN_BUDGET: u64 = 64 << 20;

pub(super) struct Reader<'d> {
    pub document: &'d Document,
    pub schemas: Schemas<'d>,
    /// The position of the operation that is being read.
    pub reading: Option<usize>,
    /// The bytes that the model may still take; `None` once they have run out.
    budget: Option<u64>,
    warnings: Vec<Warning>,
    /// For each node and help, the warning that tells of it.
    warned: HashMap<(usize, &'static str), usize>,
    /// For each kind of slip, told by its help, how often it was made and the last one shown.
    slips: HashMap<&'static str, (usize, usize)>,
}

/// Its node is known by identity, since pointers are too costly to keep for every node.
struct Warning {
    node: usize,
    message: String,
    help: &'static str,
    concerns: Vec<Concern>,
}

/// The end of a chain of references.
pub(super) struct Followed<'d> {
    pub node: Node<'d>,
    /// The last reference of the chain, if there was one.
    pub through: Option<&'d str>,
}

impl<'d> Reader<'d> {
    pub fn new(document: &'d Document) -> Self {
        Self {
            document,
            schemas: Schemas::new(document),
            reading: None,
            budget: Some(document.max_bytes.max(MIN_BUDGET)),
            warnings: Vec::new(),
            warned: HashMap::new(),
            slips: HashMap::new(),
        }
    }

    pub fn warn(&mut self, node: Node, message: String, help: &'static str) {
        let next = self.warnings.len();
        let index = *self.warned.entry((node.identity(), help)).or_insert(next);
        if index == next {
            self.warnings.push(Warning {
                node: node.identity(),
                message,
                help,
                concerns: Vec::new(),
            });
        }
        let concern = match self.schemas.current() {
            Some(name) => Some(Concern::Schema(name.to_owned())),
            None => self.reading.map(Concern::Operation),
        };
        self.warnings[index].concerns.extend(concern);
    }

    /// Warns of a mistake that is read as meant.
    pub fn slip(&mut self, node: Node, message: impl Into<String>, help: &'static str) {
        let key = (node.identity(), help);
        if !self.warned.contains_key(&key) {
            let (count, last) = self.slips.entry(help).or_default();
            *count += 1;
            if *count <= MAX_SLIPS_OF_A_KIND {
                *last = self.warnings.len();
            } else {
                // The last one shown counts the rest.
                self.warned.insert(key, *last);
            }
        }
        self.warn(node, message.into(), help);
    }

    /// Takes `bytes` from the budget, and says whether they were there.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.budget = self
            .budget
            .and_then(|budget| budget.checked_sub(bytes as u64));
        self.budget.is_some()
    }

    /// Says whether `bytes` are left, before they are set aside. If not, the budget has run out.
    pub fn affords(&mut self, bytes: usize) -> bool {
        self.budget = self.budget.filter(|budget| *budget >= bytes as u64);
        self.budget.is_some()
    }

    /// Follows the references to a path item, a parameter, a body or the like, which each use copies.
    pub fn follow(&mut self, node: Node<'d>) -> Result<Followed<'d>, String> {
        let followed = self.chase(node)?;
        if !self.spend(0)
            || (followed.through.is_some() && !self.spend(copied_bytes(followed.node.json)))
        {
            return Err("the spec is too large".into());
        }
        Ok(followed)
    }

    /// Follows references to their end, with a warning at the one that is broken.
    pub fn chase(&mut self, start: Node<'d>) -> Result<Followed<'d>, String> {
        chase(self.document, start).map_err(|(node, why)| {
            let help = "mend the reference; an operation whose request needs it is skipped";
            self.warn(node.get("$ref").unwrap_or(node), why.clone(), help);
            why
        })
    }

    pub fn report(mut self, diagnostics: &mut Diagnostics) {
        let file = self.document.root().file();
        if self.budget.is_none() {
            let limit = load::size(self.document.max_bytes);
            let message = format!(
                "{}, with its references expanded, is larger than the limit of {limit}",
                file.file
            );
            return diagnostics.error(
                &file,
                message,
                "if you trust the file, raise --max-spec-size",
            );
        }
        for (count, last) in self
            .slips
            .into_values()
            .filter(|(count, _)| *count > MAX_SLIPS_OF_A_KIND)
        {
            self.warnings[last].message +=
                &format!(" (and {} more of this kind)", count - MAX_SLIPS_OF_A_KIND);
        }
        let origins = self
            .document
            .origins(self.warnings.iter().map(|warning| warning.node).collect());
        for warning in self.warnings {
            diagnostics.warning(
                origins.get(&warning.node).unwrap_or(&file),
                warning.message,
                warning.help,
            );
            diagnostics.limit_last_to(warning.concerns);
        }
    }
}

/// Follows references to their end, or gives the broken one and its fault.
pub(super) fn chase<'d>(
    document: &'d Document,
    start: Node<'d>,
) -> Result<Followed<'d>, (Node<'d>, String)> {
    let mut followed = Followed {
        node: start,
        through: None,
    };
    for _ in 0..document.max_depth {
        let Some(reference) = followed.node.reference() else {
            return Ok(followed);
        };
        let node = document
            .resolve(followed.node, reference)
            .map_err(|why| (followed.node, why))?;
        followed = Followed {
            node,
            through: Some(reference),
        };
    }
    let (reference, limit) = (start.reference().unwrap_or_default(), document.max_depth);
    Err((
        start,
        format!(
            "the reference `{reference}` leads into a loop, or through more than {limit} references"
        ),
    ))
}

/// About how much of a node the model copies. Schemas pay for themselves.
fn copied_bytes(json: &Json) -> usize {
    let is_copied = |key: &str| {
        !matches!(key, "schema" | "example" | "examples" | "headers" | "links")
            && !key.starts_with("x-")
    };
    match json {
        Json::String(text) => text.len(),
        Json::Array(items) => items.iter().map(|item| 32 + copied_bytes(item)).sum(),
        Json::Object(members) => members
            .iter()
            .map(|(key, value)| {
                32 + if is_copied(key) {
                    key.len() + copied_bytes(value)
                } else {
                    0
                }
            })
            .sum(),
        _ => 0,
    }
}
