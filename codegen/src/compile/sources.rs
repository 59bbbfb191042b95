//! The files that a server was made from, by which a report says what it is about.

use super::Subject;
use crate::compiled::{SourceFile, SourceRole};
use crate::spec::load::Loader;

/// Each API's spec and curation, and then every other file. Empty unless the loader hashes.
pub(super) fn list(main: &Subject, others: &[Subject], loader: &Loader) -> Vec<SourceFile> {
    let mut sources = Vec::new();
    for Subject { api, curation, .. } in [main].into_iter().chain(others) {
        let files = [
            (&api.file, SourceRole::Spec),
            (&curation.origin.file, SourceRole::Curation),
        ];
        for (file, role) in files {
            let Some(sha256) = loader.hashes().get(&**file) else {
                continue;
            };
            let mut source = SourceFile::new(role, file, sha256.clone());
            source.api.clone_from(&curation.label);
            match role {
                SourceRole::Spec => source.version.clone_from(&api.version),
                _ => source.text = loader.content(file).map(str::to_owned),
            }
            sources.push(source);
        }
    }
    let named = sources.len();
    for (file, sha256) in loader.hashes() {
        if sources[..named].iter().all(|source| source.file != *file) {
            sources.push(SourceFile::new(SourceRole::Other, file, sha256.clone()));
        }
    }
    sources
}
