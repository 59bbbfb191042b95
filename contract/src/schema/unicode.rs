//! Spells out classes such as `\p{L}`, which `regex_lite` lacks: [`expand`].

use std::ops::RangeInclusive;
use std::str::Chars;

use icu_properties::props::{GeneralCategory, GeneralCategoryGroup, Script};
use icu_properties::{CodePointMapData, CodePointSetData, PropertyParser};

/// ECMAScript's `WhiteSpace` and `LineTerminator`. In `regex_lite`, `\s` is ASCII only.
const SPACES: &str =
    r"\t-\r \xA0\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF}";
const NOT_SPACES: &str = concat!(
    r"\x00-\x08\x0E-\x1F!-\x9F\xA1-\x{167F}\x{1681}-\x{1FFF}\x{200B}-\x{2027}\x{202A}-\x{202E}",
    r"\x{2030}-\x{205E}\x{2060}-\x{2FFF}\x{3001}-\x{FEFE}\x{FF00}-\x{10FFFF}",
);

/// The pattern with each Unicode class as its ranges. An unknown class stays, and so does not
/// compile.
pub(super) fn expand(pattern: &str) -> String {
    let mut expanded = String::with_capacity(pattern.len());
    let mut open_brackets = 0_usize;
    let mut rest = pattern.chars();
    while let Some(character) = rest.next() {
        match character {
            '[' => open_brackets += 1,
            ']' => open_brackets = open_brackets.saturating_sub(1),
            '\\' => {
                match take_class(&mut rest) {
                    Some(members) if open_brackets > 0 => expanded += &members,
                    Some(members) => expanded.extend(["[", &members, "]"]),
                    None => expanded.extend(std::iter::once('\\').chain(rest.next())),
                }
                continue;
            }
            _ => {}
        }
        expanded.push(character);
    }
    expanded
}

/// Takes `s`, `p{name}`, `pL` or their negations off `rest`, and gives what belongs between brackets.
fn take_class(rest: &mut Chars<'_>) -> Option<String> {
    let text = rest.as_str();
    if text.starts_with(['s', 'S']) {
        let is_negated = rest.next() == Some('S');
        return Some(if is_negated { NOT_SPACES } else { SPACES }.to_owned());
    }
    let after_letter = text.strip_prefix(['p', 'P'])?;
    let (name, after) = match after_letter.strip_prefix('{') {
        Some(inside) => inside.split_once('}')?,
        None => after_letter.split_at_checked(1)?,
    };
    let mut members = String::new();
    for range in ranges(name, text.starts_with('P'))? {
        // Surrogates are no characters, so a range cannot start or end among them.
        let first = char::from_u32(*range.start()).unwrap_or('\u{e000}');
        let last = char::from_u32(*range.end()).unwrap_or('\u{d7ff}');
        if first <= last {
            members += &format!(r"\x{{{:X}}}-\x{{{:X}}}", u32::from(first), u32::from(last));
        }
    }
    *rest = after.chars();
    Some(members)
}

/// The code points of a general category, a script or a binary property.
fn ranges(name: &str, is_negated: bool) -> Option<Vec<RangeInclusive<u32>>> {
    let name = match name.split_once('=') {
        Some(("gc" | "General_Category" | "sc" | "Script", value)) => value,
        _ => name,
    };
    let runs: Vec<_> =
        if let Some(group) = PropertyParser::<GeneralCategoryGroup>::new().get_strict(name) {
            CodePointMapData::<GeneralCategory>::new()
                .iter_ranges_mapped(|category| group.contains(category))
                .collect()
        } else if let Some(script) = PropertyParser::<Script>::new().get_strict(name) {
            CodePointMapData::<Script>::new()
                .iter_ranges_mapped(|other| other == script)
                .collect()
        } else {
            let set = CodePointSetData::new_for_ecma262(name.as_bytes())?;
            return Some(if is_negated {
                set.iter_ranges_complemented().collect()
            } else {
                set.iter_ranges().collect()
            });
        };
    let wanted = runs.into_iter().filter(|run| run.value != is_negated);
    Some(wanted.map(|run| run.range).collect())
}

#[cfg(test)]
mod tests {
    use crate::schema::pattern::compile;

    #[test]
    fn a_space_is_what_ecmascript_calls_one() {
        let patterns = [r"^\s$", r"^[^\S]$", r"^\S$", r"^[^\s]$"].map(|own| compile(own).unwrap());
        for character in ('\0'..='\u{3100}').chain('\u{fe00}'..='\u{10010}') {
            let is_space =
                (character.is_whitespace() && character != '\u{85}') || character == '\u{feff}';
            let text = character.to_string();
            assert_eq!(
                patterns.each_ref().map(|regex| regex.is_match(&text)),
                [is_space, is_space, !is_space, !is_space],
                "{character:?}"
            );
        }
    }
}
