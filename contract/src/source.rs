//! This crate's own source, which the generator copies into a crate's `vendor/`.

use include_dir::{Dir, include_dir};

pub const MANIFEST: &str = include_str!("../Cargo.toml");
pub static SRC: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src");
