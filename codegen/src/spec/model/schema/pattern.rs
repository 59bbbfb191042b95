//! Decides which of a spec's patterns are enforced: [`Reader::enforced_pattern`].

use openapi2mcp_contract::schema::pattern::{self, Fault};

use crate::spec::load::Node;
use crate::spec::model::reader::Reader;

impl<'d> Reader<'d> {
    /// The pattern to enforce, if there is one that can be.
    pub(super) fn enforced_pattern(&mut self, written: &'d str, node: Node<'d>) -> Option<String> {
        let known = self.schemas.patterns.entry(written);
        match known.or_insert_with(|| read(written)).clone() {
            Ok(pattern) => return Some(pattern),
            Err(Fault::Unsupported) => {}
            Err(Fault::Invalid(why)) => self.slip(
                node,
                format!("this pattern is not enforced, since it does not compile: {why}"),
                "mend the regular expression",
            ),
        }
        None
    }
}

pub(super) fn read(written: &str) -> Result<String, Fault> {
    // The languages that APIs are written in disagree on these classes, and the API checks them.
    let escapes = written.replace(r"\\", "");
    if escapes.contains(r"\p") || escapes.contains(r"\P") {
        return Err(Fault::Unsupported);
    }
    pattern::read(written)
}
