//! The next step after a name that matches nothing.

use indexmap::IndexSet;
use openapi2mcp_contract::naming::nearest;

const MAX_SHOWN: usize = 12;

pub(super) fn suggest<'n>(name: &str, candidates: impl IntoIterator<Item = &'n str>) -> String {
    let candidates: IndexSet<&str> = candidates.into_iter().collect();
    if let Some(near) = nearest(name, candidates.iter().copied()) {
        return format!("did you mean `{near}`?");
    }
    if candidates.is_empty() {
        return "there is none to choose from, so remove it".into();
    }
    let mut shown: Vec<&str> = candidates.iter().copied().take(MAX_SHOWN).collect();
    if candidates.len() > MAX_SHOWN {
        shown.push("…");
    }
    format!("choose from {}", shown.join(", "))
}
