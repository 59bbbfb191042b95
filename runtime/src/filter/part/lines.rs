//! Takes as much of a text as fits, ending between lines, and marks each end that was cut.

use openapi2mcp_contract::naming::CUT_MARK;
use openapi2mcp_contract::size::json_size;

/// What the characters of a text take in a result.
#[derive(Clone, Copy)]
pub(in crate::filter) enum Written {
    Plain,
    InJson,
}

impl Written {
    fn size(self, character: char) -> usize {
        match self {
            Self::Plain => character.len_utf8(),
            Self::InJson => json_size(&character, usize::MAX) - 2,
        }
    }

    /// The bytes of the first `characters` that fit in `room`.
    fn fitting(self, characters: impl Iterator<Item = char>, room: usize) -> usize {
        let (mut size, mut bytes) = (0, 0);
        for character in characters {
            size += self.size(character);
            if size > room {
                break;
            }
            bytes += character.len_utf8();
        }
        bytes
    }
}

/// Where a piece ends that starts at `from` and takes at most `room` bytes with its marks.
pub(in crate::filter) fn piece_end(
    text: &str,
    from: usize,
    room: usize,
    written: Written,
) -> usize {
    let rest = &text[from..];
    let room = room.saturating_sub(if from > 0 { CUT_MARK.len() } else { 0 });
    if written.fitting(rest.chars(), room) == rest.len() {
        return text.len();
    }
    let most = written.fitting(rest.chars(), room.saturating_sub(CUT_MARK.len()));
    let line_start = rest[..most].rfind('\n').map_or(0, |end| end + 1);
    let line = rest[line_start..].split('\n').next().unwrap_or_default();
    if line_start > most / 2 || (line_start > 0 && line.len() < most) {
        return from + line_start;
    }
    // This line fits no part, so it ends after a sentence or at least a word.
    let after_sentence = rest[..most].rfind(". ").map(|at| at + 2);
    let after_word = rest[..most].rfind([' ', '\t', ',']).map(|at| at + 1);
    let mut ends = [after_sentence, after_word].into_iter().flatten();
    from + ends.find(|&end| end > most / 2).unwrap_or(most)
}

/// Where a piece starts that ends with the text.
pub(in crate::filter) fn last_piece_start(text: &str, room: usize, written: Written) -> usize {
    if written.fitting(text.chars().rev(), room) == text.len() {
        return 0;
    }
    let most = written.fitting(text.chars().rev(), room.saturating_sub(CUT_MARK.len()));
    let earliest = text.len() - most;
    match text[earliest..].find('\n') {
        Some(end) if end < most / 2 => earliest + end + 1,
        _ => earliest,
    }
}

pub(in crate::filter) fn piece(text: &str, from: usize, to: usize) -> String {
    let before = if from > 0 { CUT_MARK } else { "" };
    let after = if to < text.len() { CUT_MARK } else { "" };
    [before, &text[from..to], after].concat()
}

/// Such as `has lines 1 to 80 of 900`.
pub(in crate::filter) fn extent(text: &str, from: usize, to: usize) -> String {
    let is_between_lines = |at: usize| at == 0 || at == text.len() || text[..at].ends_with('\n');
    if from == to || !is_between_lines(from) || !is_between_lines(to) {
        return format!("has bytes {from} to {to} of {}", text.len());
    }
    let [before, last, total] = [from, to, text.len()].map(|at| text[..at].lines().count());
    format!("has lines {} to {last} of {total}", before + 1)
}
