//! The variable of a credential whose name is not all ASCII: [`variable`].

use openapi2mcp_contract::naming;
use openapi2mcp_contract::words::{has_other_script, without_accents};

use super::mark;

/// A name in another script leaves no word of its own, so a mark made from it tells it apart.
pub(in crate::compile) fn variable(server: &str, credential: &str) -> String {
    let stem = naming::variable(server, &without_accents(credential));
    if has_other_script(credential) {
        return format!("{stem}_KEY_{:04X}", mark(credential));
    }
    stem
}
