//! Rust identifiers for tags and tools. [`Names::claim`] never gives the same one twice.

use std::collections::HashSet;

use heck::ToSnakeCase;
use proc_macro2::Ident;
use quote::format_ident;

const MAX_LENGTH: usize = 60;

pub(super) struct Names(HashSet<String>);

impl Names {
    /// Taken are our own files, the crates that paths start with, and what Windows calls devices.
    pub fn of_modules() -> Self {
        let words = "definitions shapes unexposed tools lib main std core str rustfmt clippy \
                     openapi2mcp_runtime con prn aux nul";
        let ports = (0..10).flat_map(|number| [format!("com{number}"), format!("lpt{number}")]);
        Self(words.split(' ').map(str::to_owned).chain(ports).collect())
    }

    pub fn of_functions() -> Self {
        Self(["json".to_owned()].into())
    }

    pub fn claim(&mut self, text: &str) -> Ident {
        let mut stem = text
            .replace(|c: char| !c.is_ascii_alphanumeric(), " ")
            .to_snake_case();
        stem.truncate(MAX_LENGTH);
        let stem = match stem.trim_end_matches('_') {
            "" => "unnamed".to_owned(),
            stem if stem.starts_with(|c: char| c.is_ascii_digit()) => format!("n{stem}"),
            stem if stem == "gen" || syn::parse_str::<Ident>(stem).is_err() => {
                format!("{stem}_api")
            }
            stem => stem.to_owned(),
        };
        let (mut name, mut number) = (stem.clone(), 1);
        while !self.0.insert(name.clone()) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        format_ident!("{name}")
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
            ("../mod", "mod_api"),
            ("Self", "self_api"),
            ("gen", "gen_api"),
            ("2FA", "n2fa"),
            ("注文", "unnamed"),
            ("shapes", "shapes_2"),
            ("NUL", "nul_2"),
        ] {
            assert_eq!(names.claim(tag), module);
        }
    }
}
