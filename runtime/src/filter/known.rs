//! Particular values that must not appear in any text, found in one pass however many there are.

use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use foldhash::{HashMap, HashSet};
use percent_encoding::percent_decode_str;

/// A shorter withheld value is too likely to occur by chance. It is also the width of the index.
const LONG: usize = 8;
/// A credential shorter than this is replaced only where it is a whole string.
const SHORT: usize = 4;
/// The length of a card's code.
const SHORTEST_WORD: usize = 3;

#[derive(Default)]
pub(crate) struct Known {
    values: HashSet<Box<[u8]>>,
    /// The lengths of the values that start with these eight bytes.
    lengths: HashMap<u64, Vec<usize>>,
    /// The same starts, to pass over most positions without a look-up.
    starts: Sieve,
    short: Vec<String>,
    /// Short values that count only where they stand alone.
    words: Vec<String>,
    has_credentials: bool,
}

impl Known {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.short.is_empty() && self.words.is_empty()
    }

    /// A value that was withheld.
    pub fn add(&mut self, value: &str) {
        let Some(start) = value.as_bytes().first_chunk::<LONG>() else {
            return;
        };
        if value.chars().nth(LONG - 1).is_none() && !self.has_credentials
            || !self.values.insert(value.as_bytes().into())
        {
            return;
        }
        let start = u64::from_le_bytes(*start);
        let lengths = self.lengths.entry(start).or_default();
        if !lengths.contains(&value.len()) {
            lengths.push(value.len());
        }
        if self.lengths.len() > self.starts.capacity() {
            self.starts = Sieve::of(self.lengths.keys().copied());
        } else {
            self.starts.insert(start);
        }
    }

    /// A credential, in every form in which an API may echo it.
    pub fn add_credential(&mut self, secret: &str) {
        self.has_credentials = true;
        let bare = secret
            .split_once(' ')
            .map(|(_, rest)| rest.trim())
            .filter(|rest| rest.len() >= SHORT);
        for secret in [secret]
            .into_iter()
            .chain(bare)
            .filter(|secret| !secret.is_empty())
        {
            // A plain word such as `admin` is also a part of other words.
            let is_word =
                secret.len() >= SHORT && secret.bytes().all(|byte| byte.is_ascii_lowercase());
            if secret.len() < LONG {
                let list = if is_word {
                    &mut self.words
                } else {
                    &mut self.short
                };
                list.push(secret.to_owned());
            }
            self.add(secret);
            encodings(secret).iter().for_each(|form| self.add(form));
        }
    }

    /// A withheld value that was sent to the API, which may well quote it.
    pub fn add_sent(&mut self, value: &str) {
        if value.len() >= LONG {
            self.add_credential(value);
        } else if value.len() >= SHORTEST_WORD && !self.words.iter().any(|word| word == value) {
            self.words.push(value.to_owned());
        }
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        let mut found = Vec::new();
        self.find(&String::from_utf8_lossy(bytes), &mut found);
        !found.is_empty()
    }

    pub fn is_exactly(&self, text: &str) -> bool {
        (text.len() >= LONG && self.values.contains(text.as_bytes()))
            || self.words.iter().any(|word| word == text)
            || self
                .short
                .iter()
                .any(|short| short == text && text.len() >= SHORT)
    }

    pub fn find(&self, text: &str, found: &mut Vec<Range<usize>>) {
        self.find_plain(text, found);
        // Percent-encoding has too many spellings to list, so such a word is decoded instead.
        if text.contains('%') && !self.is_empty() {
            let mut start = 0;
            for word in text.split([' ', '\n', '&', '?', '"', '<', '>']) {
                let value = word.split_once('=').map_or(0, |(key, _)| key.len() + 1);
                let hides = |part: &str| {
                    let once = percent_decode_str(part).decode_utf8_lossy();
                    self.is_plain_in(&once)
                        || self.is_plain_in(&percent_decode_str(&once).decode_utf8_lossy())
                };
                if word.contains('%') && hides(word) {
                    found.push(
                        start + if hides(&word[value..]) { value } else { 0 }..start + word.len(),
                    );
                }
                start += word.len() + 1;
            }
        }
        if self.has_credentials && (text.contains("&#") || text.contains("\\u")) {
            self.find_escaped(text, found);
        }
    }

    /// Finds words that hold a value behind the numbered escapes of HTML or JSON.
    fn find_escaped(&self, text: &str, found: &mut Vec<Range<usize>>) {
        let mut start = 0;
        for word in text.split([' ', '\n', '"', '<', '>']) {
            if word.contains(['&', '\\']) {
                let html = quick_xml::escape::unescape(word).ok().map(String::from);
                let json = serde_json::from_str(&format!("\"{word}\"")).ok();
                let hides = html
                    .iter()
                    .chain(&json)
                    .any(|plain| self.is_plain_in(plain));
                found.extend(hides.then_some(start..start + word.len()));
            }
            start += word.len() + 1;
        }
    }

    fn is_plain_in(&self, text: &str) -> bool {
        let mut found = Vec::new();
        self.find_plain(text, &mut found);
        !found.is_empty()
    }

    fn find_plain(&self, text: &str, found: &mut Vec<Range<usize>>) {
        for short in self
            .short
            .iter()
            .filter(|short| short.len() >= SHORT || *short == text)
        {
            found.extend(
                text.match_indices(short)
                    .map(|(start, _)| start..start + short.len()),
            );
        }
        let joins = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
        for word in &self.words {
            let ranges = text
                .match_indices(word)
                .map(|(start, _)| start..start + word.len());
            found.extend(ranges.filter(|range| {
                !text[..range.start].ends_with(joins) && !text[range.end..].starts_with(joins)
            }));
        }
        if self.values.is_empty() {
            return;
        }
        let bytes = text.as_bytes();
        for (at, window) in bytes.array_windows::<LONG>().enumerate() {
            let start = u64::from_le_bytes(*window);
            if self.starts.may_hold(start) {
                let ranges = self
                    .lengths
                    .get(&start)
                    .into_iter()
                    .flatten()
                    .map(|length| at..at + length);
                found.extend(ranges.filter(|range| {
                    bytes
                        .get(range.clone())
                        .is_some_and(|value| self.values.contains(value))
                }));
            }
        }
    }
}

/// One bit for each hash of a start. It has 64 bits or more for each, since a crowded sieve would
/// let ever more through and make a long reply cost more than its length.
#[derive(Default)]
struct Sieve(Vec<u64>);

impl Sieve {
    const LEAST_CAPACITY: usize = 64;

    fn of(starts: impl ExactSizeIterator<Item = u64>) -> Self {
        let capacity = starts.len().max(Self::LEAST_CAPACITY).next_power_of_two();
        let mut sieve = Self(vec![0; capacity]);
        starts.for_each(|start| sieve.insert(start));
        sieve
    }

    fn capacity(&self) -> usize {
        self.0.len()
    }

    fn insert(&mut self, start: u64) {
        let (word, bit) = self.slot(start);
        self.0[word] |= bit;
    }

    fn may_hold(&self, start: u64) -> bool {
        let (word, bit) = self.slot(start);
        self.0.get(word).is_some_and(|word| word & bit != 0)
    }

    fn slot(&self, start: u64) -> (usize, u64) {
        let width = (self.capacity() as u64 * 64).trailing_zeros();
        let hash = start.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - width);
        ((hash >> 6) as usize, 1 << (hash & 63))
    }
}

fn encodings(secret: &str) -> Vec<String> {
    let json = serde_json::Value::from(secret).to_string();
    let json = &json[1..json.len() - 1];
    let html = quick_xml::escape::escape(secret).into_owned();
    let hex: String = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
    let mut forms = vec![
        json.replace('/', "\\/"),
        json.to_owned(),
        html.replace("&apos;", "&#39;").replace('/', "&#x2F;"),
        html.replace("&apos;", "&#x27;"),
        html,
        url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
        secret.replace('+', " "),
        secret.trim_end_matches('=').to_owned(),
        hex.to_uppercase(),
        hex,
    ];
    // Inside longer base64 the secret starts at one of three offsets, and shares the characters
    // at its ends with its neighbours.
    for offset in 0..3 {
        let encoded =
            BASE64_STANDARD_NO_PAD.encode([&[0; 2][..offset], secret.as_bytes()].concat());
        let inner = &encoded[(offset * 8).div_ceil(6)..(offset + secret.len()) * 8 / 6];
        for form in [inner]
            .into_iter()
            .chain((offset == 0).then_some(&*encoded))
        {
            forms.extend([form.to_owned(), form.replace('+', "-").replace('/', "_")]);
        }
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
            "k3y\\/with+odd&parts".to_owned(),
            "<p>k3y/with+odd&amp;parts</p>".to_owned(),
            "<p>k3y/with&#43;odd&#x26;parts</p>".to_owned(),
            "k3y/with\\u002Bodd\\u0026parts".to_owned(),
            "k3y/with odd&parts".to_owned(),
        ];
        echoes.extend(
            ["", "a", "ab"].map(|before| BASE64_STANDARD.encode(format!("{before}{secret}:tail"))),
        );
        for echo in echoes {
            assert!(known.is_in(echo.as_bytes()), "{echo}");
        }
        assert!(!known.is_in(b"k3y/with%20other parts"));
    }

    #[test]
    fn a_credential_that_is_a_plain_word_counts_only_by_itself() {
        let mut known = Known::default();
        known.add_credential("admin");
        assert!(known.is_in(b"no user admin.") && !known.is_in(b"is_admin administrator"));
    }

    #[test]
    fn the_sieve_grows_and_loses_no_value() {
        let value = |number: u32| format!("{number:08}-secret");
        let mut known = Known::default();
        for number in 0..5_000 {
            known.add(&value(number));
            assert!(known.is_in(value(number).as_bytes()), "{number}");
        }
        assert!((0..5_000).all(|number| known.is_in(value(number).as_bytes())));
        let let_through = (0..10_000).filter(|&start| known.starts.may_hold(start));
        assert!(let_through.count() < 200);
    }

    #[test]
    fn a_short_withheld_value_is_not_searched_for() {
        let mut known = Known::default();
        known.add("1234567");
        known.add("12345678");
        assert!(!known.is_in(b"a 1234567 b") && known.is_in(b"a 12345678 b"));
    }
}
