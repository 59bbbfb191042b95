//! Spells out classes such as `\p{L}`, which `regex_lite` lacks: [`expand`].

use std::ops::RangeInclusive;
use std::str::Chars;

use icu_properties::props::{GeneralCategory, GeneralCategoryGroup, Script};
use icu_properties::{CodePointMapData, CodePointSetData, PropertyParser};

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

/// Takes `p{name}`, `pL` or their negations off `rest`, and gives what belongs between brackets.
fn take_class(rest: &mut Chars<'_>) -> Option<String> {
    let text = rest.as_str();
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
