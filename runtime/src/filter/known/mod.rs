//! Particular values that must not appear in any text, found in one pass however many there are.

mod unescape;
mod values;

use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use openapi2mcp_contract::sensitive;

pub(super) use unescape::unescaped;
use unescape::{Unescaped, has_escape};
use values::{Extent, Values};

/// A shorter value is too likely to occur by chance, inside another or at all.
const LONG: usize = 8;
/// A credential shorter than this is replaced only where it is a whole string.
const SHORT: usize = 4;
/// The length of a card's code.
const SHORTEST_SENT: usize = 3;
/// A longer value is looked for in pieces, since the search takes memory by the longest one.
const PIECE: usize = 16 << 10;
/// More letters than this are no word.
const LONGEST_WORD: usize = 14;

#[derive(Default)]
pub(crate) struct Known {
    /// Found inside other text too.
    anywhere: Values,
    /// Found where they stand alone.
    whole: Values,
    /// Credentials of a letter or three.
    tiny: Vec<String>,
}

impl Known {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.anywhere.is_empty() && self.whole.is_empty() && self.tiny.is_empty()
    }

    /// The value of a field that was withheld. One that anybody might write is not looked for.
    pub fn add(&mut self, value: &str) {
        if value.chars().nth(LONG - 1).is_none() || is_plain_word(value) {
            return;
        }
        if value.len() > PIECE {
            return self.add_in_pieces(value);
        }
        if !sensitive::is_placeholder(value) {
            add_plain_and_unescaped(&mut self.whole, value);
        }
    }

    /// The last piece overlaps the one before, so that none is short enough to occur by chance.
    fn add_in_pieces(&mut self, value: &str) {
        for start in (0..value.len()).step_by(PIECE) {
            let start = start.min(value.len() - PIECE);
            let piece = value.floor_char_boundary(start)..value.ceil_char_boundary(start + PIECE);
            add_plain_and_unescaped(&mut self.anywhere, &value[piece]);
        }
    }

    /// A credential, in every form in which an API may echo it.
    pub fn add_credential(&mut self, secret: &str) {
        if let Some((_, bare)) = secret.split_once(' ')
            && bare.trim().len() >= SHORT
        {
            self.add_echoes(bare.trim());
        }
        match secret.len() {
            0 => {}
            1..SHORT => self.tiny.push(secret.to_owned()),
            _ => self.add_echoes(secret),
        }
    }

    fn add_echoes(&mut self, secret: &str) {
        // A word such as `admin` is also a part of other words.
        if secret.len() < LONG && secret.bytes().all(|byte| byte.is_ascii_lowercase()) {
            self.whole.insert(secret.as_bytes());
        } else {
            add_plain_and_unescaped(&mut self.anywhere, secret);
        }
        for form in encodings(secret).iter().filter(|form| form.len() >= LONG) {
            add_plain_and_unescaped(&mut self.anywhere, form);
        }
    }

    /// A withheld value that was sent to the API, which may well quote it.
    pub fn add_sent(&mut self, value: &str) {
        if value.len() > PIECE {
            self.add_in_pieces(value);
        } else if value.len() >= LONG {
            self.add_credential(value);
        } else if value.len() >= SHORTEST_SENT {
            self.whole.insert(value.as_bytes());
        }
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        let mut found = Vec::new();
        self.find_in(bytes, &mut found);
        !found.is_empty()
    }

    /// Pushes the places of the values in `text`, under any mix of escapes and line breaks.
    #[inline]
    pub fn find(&self, text: &str, found: &mut Vec<Range<usize>>) {
        if self.tiny.iter().any(|tiny| tiny == text) {
            found.push(0..text.len());
        }
        if text.len() < self.anywhere.shortest().min(self.whole.shortest()) {
            return;
        }
        let before = found.len();
        self.find_in(text.as_bytes(), found);
        for range in &mut found[before..] {
            *range = text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
        }
    }

    fn find_in(&self, bytes: &[u8], found: &mut Vec<Range<usize>>) {
        let mut note = |range| found.push(range);
        self.anywhere.find(bytes, Extent::Anywhere, None, &mut note);
        self.whole.find(bytes, Extent::Whole, None, &mut note);
        if !has_escape(bytes) {
            return;
        }
        let overlap = self.anywhere.longest().max(self.whole.longest());
        Unescaped::in_windows(bytes, overlap, |window| {
            let mut note = |range| found.push(window.place_of(range));
            self.anywhere
                .find(window.bytes(), Extent::Anywhere, Some(window), &mut note);
            self.whole
                .find(window.bytes(), Extent::Whole, Some(window), &mut note);
        });
    }
}

fn add_plain_and_unescaped(values: &mut Values, value: &str) {
    values.insert(value.as_bytes());
    if has_escape(value.as_bytes()) {
        let unescaped = unescaped(value);
        if unescaped.len() >= SHORT {
            values.insert(&unescaped);
        }
    }
}

fn is_plain_word(value: &str) -> bool {
    let rest = || value.chars().skip(1);
    value.chars().all(char::is_alphabetic)
        && rest().count() < LONGEST_WORD
        && (rest().all(char::is_lowercase) || value.chars().all(char::is_uppercase))
}

/// The forms that no undoing of escapes turns back into the secret.
fn encodings(secret: &str) -> Vec<String> {
    let hex: String = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
    let mut forms = vec![
        secret.replace('+', " "),
        secret.replace(' ', "+"),
        secret.trim_end_matches('=').to_owned(),
        hex.to_uppercase(),
        hex,
    ];
    // Inside longer base64 the secret starts at one of three offsets, and shares the characters
    // at its ends with its neighbours.
    let mut in_base64 = vec![BASE64_STANDARD_NO_PAD.encode(secret)];
    for offset in 0..3 {
        let encoded =
            BASE64_STANDARD_NO_PAD.encode([&[0; 2][..offset], secret.as_bytes()].concat());
        in_base64
            .push(encoded[(offset * 8).div_ceil(6)..(offset + secret.len()) * 8 / 6].to_owned());
    }
    for form in in_base64 {
        forms.extend([form.replace('+', "-").replace('/', "_"), form]);
    }
    forms
}

#[cfg(test)]
mod tests {
    use base64::prelude::BASE64_STANDARD;

    use super::*;

    #[test]
    fn a_credential_is_found_however_it_is_echoed() {
        let secret = "k3y/with+odd&parts";
        let mut known = Known::default();
        known.add_credential(&format!("Token {secret}"));
        let mut echoes = vec![
            format!("bad key {secret}!"),
            "?next=k3y/with%2bodd%26parts".to_owned(),
            "?next=%3Fk%3Dk3y%252Fwith%252Bodd%2526parts".to_owned(),
            "k3y\\\\\\/with+odd&parts".to_owned(),
            "<p>k3y&sol;with+odd&amp;amp;parts</p>".to_owned(),
            "<p>&nbsp;k3y/with&#43;odd&#x26;parts</p>".to_owned(),
            "k3y/with\\u002Bodd\\\\u0026parts".to_owned(),
            "k3y%5C/wi\r\n   th&amp;#43;o\\ndd%26%2338;parts".to_owned(),
            "k3y/with odd&parts".to_owned(),
        ];
        for before in ["", "a", "ab"] {
            let mut encoded = BASE64_STANDARD.encode(format!("{before}{secret}:tail"));
            echoes.push(encoded.clone());
            encoded.insert(12, '\n');
            echoes.push(encoded);
        }
        for echo in echoes {
            assert!(known.is_in(echo.as_bytes()), "{echo}");
        }
        assert!(!known.is_in(b"k3y/with%20other parts"));
    }

    #[test]
    fn an_escaped_credential_is_found_at_its_place_anywhere_in_a_long_text() {
        let mut known = Known::default();
        known.add_credential("k3y/with+parts");
        for before in (16_360..16_400).chain([0, 100_000]) {
            let text = format!("{}k3y%2Fwith%2Bparts and more", "é".repeat(before / 2));
            let mut found = Vec::new();
            known.find(&text, &mut found);
            assert_eq!(&text[found[0].clone()], "k3y%2Fwith%2Bparts");
        }
    }

    #[test]
    fn a_credential_that_is_a_plain_word_counts_only_by_itself() {
        let mut known = Known::default();
        known.add_credential("admin");
        assert!(known.is_in(b"no user admin.") && !known.is_in(b"is_admin administrator"));
    }

    #[test]
    fn a_value_is_found_at_any_place_whatever_signs_it_starts_with() {
        let values = [
            "k3yWithParts",
            "tok-81726354",
            "$2a$81726354",
            "ключ8172",
            "8172635.x",
        ];
        for (value, before) in values
            .iter()
            .flat_map(|value| (0..140).map(move |n| (value, n)))
        {
            let mut known = Known::default();
            known.add(value);
            for after in ["", " and more"] {
                let (text, mut found) =
                    (format!("{} {value}{after}", "a".repeat(before)), Vec::new());
                known.find(&text, &mut found);
                let place = before + 1..before + 1 + value.len();
                assert_eq!(found, std::slice::from_ref(&place), "{text}");
            }
        }
    }

    #[test]
    fn no_value_is_lost_among_many() {
        let value = |number: u32| format!("{number:08}-secret");
        let mut known = Known::default();
        (0..5_000).for_each(|number| known.add(&value(number)));
        assert!((0..5_000).all(|number| known.is_in(value(number).as_bytes())));
        assert!(!known.is_in(value(5_000).as_bytes()));
    }

    #[test]
    fn a_withheld_value_counts_only_whole_and_never_as_a_word_or_a_placeholder() {
        let mut known = Known::default();
        for value in ["1234567", "81726354", "Confirmation", "00000000"] {
            known.add(value);
        }
        assert!(!known.is_in(b"1234567 x817263541 Confirmation 00000000"));
        for text in ["a 81726354 b", "a%2081726354", "a\\n81726354"] {
            assert!(known.is_in(text.as_bytes()), "{text}");
        }
    }
}
