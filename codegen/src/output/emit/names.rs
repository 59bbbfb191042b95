//! Rust identifiers for modules, functions and variables. [`Names::claim`] never gives the same one twice.

use std::collections::HashSet;

use openapi2mcp_contract::words::snake_case;
use proc_macro2::Ident;
use quote::format_ident;

const MAX_LENGTH: usize = 60;

/// The variable that holds the schema of the next input. Each input binds it anew.
pub(super) const SCHEMA: &str = "schema";
/// What generated code binds or calls inside any function.
const OWN: [&str; 5] = ["json", SCHEMA, "it", "start", "parts"];

pub(super) struct Names(HashSet<String>);

impl Names {
    /// Taken are our own files and imports, the crates that paths start with, and what Windows
    /// calls devices.
    pub fn of_modules() -> Self {
        let words = "definitions shapes unexposed tools json lib main std core str rustfmt clippy \
                     reply_outlines openapi2mcp_runtime con prn aux nul";
        let ports = (0..10).flat_map(|number| [format!("com{number}"), format!("lpt{number}")]);
        Self(words.split(' ').map(str::to_owned).chain(ports).collect())
    }

    pub fn of_functions() -> Self {
        Self(["json".to_owned()].into())
    }

    /// Taken are the names that generated code uses by itself, and those that clippy refuses.
    pub fn of_locals() -> Self {
        let mut names = Self(["foo", "baz", "quux"].map(str::to_owned).into());
        names.reserve_own();
        names
    }

    /// From here on, no name is one that generated code uses inside a function.
    pub fn reserve_own(&mut self) {
        self.0.extend(OWN.map(str::to_owned));
    }

    pub fn reserve(&mut self, name: &Ident) {
        self.0.insert(name.to_string());
    }

    /// Tries a word at the end before a number.
    pub fn claim_or_suffixed(&mut self, text: &str, suffix: &str) -> Ident {
        let stem = stem(text);
        if self.0.contains(&stem) {
            return self.claim(&format!("{stem} {suffix}"));
        }
        self.claim(text)
    }

    pub fn claim(&mut self, text: &str) -> Ident {
        let stem = stem(text);
        let (mut name, mut number) = (stem.clone(), 1);
        while !self.0.insert(name.clone()) {
            number += 1;
            name = format!("{}_{number}", stem.trim_end_matches('_'));
        }
        format_ident!("{name}")
    }
}

/// Any text as an identifier in snake case.
fn stem(text: &str) -> String {
    let mut stem = snake_case(text);
    stem.truncate(MAX_LENGTH);
    match stem.trim_end_matches('_') {
        "" => "unnamed".to_owned(),
        stem if stem.starts_with(|c: char| c.is_ascii_digit()) => format!("n{stem}"),
        stem if stem == "gen" || syn::parse_str::<Ident>(stem).is_err() => format!("{stem}_"),
        stem => stem.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_tags_become_distinct_modules() {
        let mut names = Names::of_modules();
        for (tag, module) in [
            ("Pet Store", "pet_store"),
            ("pet-store", "pet_store_2"),
            ("../mod", "mod_"),
            ("Self", "self_"),
            ("self", "self_2"),
            ("gen", "gen_"),
            ("2FA", "n2fa"),
            ("注文", "unnamed"),
            ("shapes", "shapes_2"),
            ("JSON", "json_2"),
            ("NUL", "nul_2"),
        ] {
            assert_eq!(names.claim(tag), module);
        }
    }
}
