//! The curation's `envelope`, for the API or for one tool.

use crate::curation::{Curation, EnvelopeRule};
use crate::diagnostic::{Diagnostics, Origin};

/// The member that holds a tool's declared replies. `own` is what the tool itself says.
pub(super) fn of<'a>(own: Option<&'a EnvelopeRule>, curation: &'a Curation) -> Option<&'a str> {
    match own {
        Some(EnvelopeRule::Member(path)) => Some(path),
        Some(EnvelopeRule::Flag(_)) => None,
        None => curation.envelope.as_deref(),
    }
}

pub(super) fn check(curation: &Curation, diagnostics: &mut Diagnostics) {
    if let Some(path) = &curation.envelope {
        check_path(path, &curation.origin, diagnostics);
    }
    for (name, rule) in curation.tools.iter().flatten() {
        let origin = curation.tool_origin(name);
        match &rule.envelope {
            Some(EnvelopeRule::Member(path)) => check_path(path, &origin, diagnostics),
            Some(EnvelopeRule::Flag(true)) => refuse(&origin, diagnostics),
            Some(EnvelopeRule::Flag(false)) | None => {}
        }
    }
}

fn check_path(path: &str, holder: &Origin, diagnostics: &mut Diagnostics) {
    if path.contains('*') || path.split('.').any(str::is_empty) {
        refuse(holder, diagnostics);
    }
}

fn refuse(holder: &Origin, diagnostics: &mut Diagnostics) {
    diagnostics.error(
        &holder.child("envelope"),
        "`envelope` names no member of a reply",
        "give a name such as `data`, or a dotted path such as `response.body`",
    );
}
