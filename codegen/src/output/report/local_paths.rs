//! Keeps the author's folders out of a page that goes to other people: [`ShortNames`].

use std::collections::HashSet;
use std::path;

use serde_json::Value;

/// Each local file's path with its short name, the longest path first.
pub(super) struct ShortNames(Vec<(String, String)>);

impl ShortNames {
    /// A file goes by its own name. Of two with one name, the longer path also keeps a folder.
    pub fn of<'a>(files: impl IntoIterator<Item = &'a str>) -> Self {
        let mut files = Vec::from_iter(files.into_iter().filter(|file| !file.contains("://")));
        files.sort_by_key(|file| (file.len(), *file));
        files.dedup();
        let mut taken = HashSet::new();
        let mut names = Vec::new();
        for file in files {
            let starts = file.rmatch_indices(path::is_separator);
            let mut endings = starts.map(|(index, _)| &file[index + 1..]);
            let name = endings.find(|own| !taken.contains(own)).unwrap_or(file);
            taken.insert(name);
            names.push((file.to_owned(), name.to_owned()));
        }
        names.reverse();
        Self(names)
    }

    /// Shortens the paths in every string of a value.
    pub fn apply(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.shorten(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply(item)),
            Value::Object(members) => members.values_mut().for_each(|member| self.apply(member)),
            _ => {}
        }
    }

    fn shorten(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (file, name) in &self.0 {
            text = replace_whole(&text, file, name);
        }
        text
    }
}

/// Leaves a longer path that only ends in `file` as it is.
fn replace_whole(text: &str, file: &str, name: &str) -> String {
    let mut replaced = String::new();
    let mut done = 0;
    for (start, _) in text.match_indices(file) {
        let before = text[..start].chars().next_back();
        if before.is_some_and(|last| last.is_alphanumeric() || path::is_separator(last)) {
            continue;
        }
        replaced += &text[done..start];
        replaced += name;
        done = start + file.len();
    }
    replaced + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::ShortNames;

    #[test]
    fn a_file_keeps_the_folders_that_tell_it_apart() {
        let names = ShortNames::of([
            "/home/me/shop/openapi.yaml",
            "/home/me/shop/shipping/openapi.yaml",
            "../me/rules.yaml",
            "https://shop.test/v1/common.yaml",
        ]);
        for (text, short) in [
            ("/home/me/shop/openapi.yaml:3", "openapi.yaml:3"),
            (
                "in /home/me/shop/shipping/openapi.yaml",
                "in shipping/openapi.yaml",
            ),
            ("`../me/rules.yaml`", "`rules.yaml`"),
            ("../../me/rules.yaml", "../../me/rules.yaml"),
            (
                "https://shop.test/v1/common.yaml",
                "https://shop.test/v1/common.yaml",
            ),
        ] {
            assert_eq!(names.shorten(text), short);
        }
    }
}
