//! Text from templates: a generated crate's other files, the HTML report and the starter curation.

pub mod crate_files;
pub mod report;
pub mod starter;
