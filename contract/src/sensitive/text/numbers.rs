//! Card numbers, IBANs and personal ids in prose. The entry points are [`Scan::number`] and
//! [`Scan::lettered_number`].

use std::ops::{Range, RangeInclusive};

use super::ids::{iban_length, id_length};
use super::{Scan, is_word, skip};
use crate::words::packed::{WordSet, words};

/// The first four digits that card networks issue, and the lengths that go with them.
const ISSUERS: [(RangeInclusive<u32>, &[usize]); 10] = [
    (4000..=4999, &[16, 19]), // Visa
    (5100..=5599, &[16]),     // Mastercard
    (2221..=2720, &[16]),     // Mastercard
    (3400..=3499, &[15]),     // American Express
    (3700..=3799, &[15]),     // American Express
    (3000..=3059, &[14]),     // Diners Club
    (3600..=3699, &[14]),     // Diners Club
    (3528..=3589, &[16]),     // JCB
    (6011..=6011, &[16]),     // Discover
    (6200..=6599, &[16, 19]), // UnionPay, Discover
];

/// How cards print their digits, longest first.
const GROUPINGS: [&[usize]; 4] = [&[4, 4, 4, 4, 3], &[4, 4, 4, 4], &[4, 6, 5], &[4, 6, 4]];

static NUMBERS: WordSet = WordSet::new("number no num nr");
static OTHER_THINGS: WordSet =
    WordSet::new("id order invoice tracking reference ref serial ticket transaction imei barcode");

impl Scan<'_> {
    /// Looks at a word that starts with a digit.
    pub(super) fn number(&mut self, word: Range<usize>) -> Option<usize> {
        let start = word.start;
        let digits = skip(self.bytes, start, |byte| byte.is_ascii_digit()) - start;
        let end = match digits {
            4 => GROUPINGS
                .iter()
                .filter_map(|groups| self.groups_end(start, groups))
                .find(|&end| is_card(&self.bytes[start..end])),
            14..=19
                if digits == word.len()
                    && is_card(&self.bytes[word.clone()])
                    && self.is_in_prose(&word) =>
            {
                Some(word.end)
            }
            _ => None,
        };
        if let Some(end) = end {
            return self.withhold(start..end);
        }
        if matches!(digits, 3 | 6 | 8 | 15 | 17 | 18)
            && let Some(end) = self.personal_id(start)
        {
            return Some(end);
        }
        self.numbered_token(start..start + digits)
    }

    /// Looks at a word that starts with a capital and goes on like an id.
    pub(super) fn lettered_number(&mut self, word: Range<usize>) -> Option<usize> {
        match iban_length(self.ahead(word.start, 48)) {
            Some(length) => self.withhold(word.start..word.start + length),
            None => self.personal_id(word.start),
        }
    }

    fn personal_id(&mut self, start: usize) -> Option<usize> {
        let id = start..start + id_length(self.ahead(start, 24))?;
        // An id without dots or dashes could be the number of anything.
        let is_unbroken = self.bytes[id.clone()].iter().all(u8::is_ascii_alphanumeric);
        if is_unbroken && !self.is_in_prose(&id) {
            return None;
        }
        self.withhold(id)
    }

    /// Where groups of digits of these lengths end, if the same space or dash stands between them.
    fn groups_end(&self, start: usize, groups: &[usize]) -> Option<usize> {
        let separator = self
            .byte(start + groups[0])
            .filter(|byte| b" -".contains(byte))?;
        let mut end = start + groups[0];
        for &length in &groups[1..] {
            let group = self.bytes.get(end + 1..end + 1 + length)?;
            if self.bytes[end] != separator || !group.iter().all(u8::is_ascii_digit) {
                return None;
            }
            end += 1 + length;
        }
        (!self.byte(end).is_some_and(is_word)).then_some(end)
    }

    /// One long id in ten passes the card check. So unbroken digits count only between words, and
    /// not alone, in a URL, in a fraction, in quotes or as the number of something else.
    fn is_in_prose(&self, digits: &Range<usize>) -> bool {
        let opens = self.byte_before(digits.start).is_none_or(|byte| {
            byte.is_ascii_whitespace() || !byte.is_ascii() || b"(:".contains(&byte)
        });
        let closes = match self.ahead(digits.end, 2) {
            // An item of a table in source code.
            [b',', b'\n'] if self.behind(digits.start, 2) == b"  " => false,
            [b'.' | b',', next] => !is_word(*next),
            [byte, ..] => !b"/@".contains(byte),
            [] => digits.start > 0,
        };
        let before = self
            .text
            .floor_char_boundary(digits.start.saturating_sub(32));
        let label = words(&self.text[before..digits.start])
            .filter(|&word| !NUMBERS.has(word))
            .last();
        opens && closes && !label.is_some_and(|label| OTHER_THINGS.has(label))
    }
}

pub fn is_card_number(text: &str) -> bool {
    (14..=19).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_digit())
        && is_card(text.as_bytes())
}

fn is_card(number: &[u8]) -> bool {
    let digits = || {
        number
            .iter()
            .filter(|byte| byte.is_ascii_digit())
            .map(|byte| u32::from(byte - b'0'))
    };
    let issuer = digits().take(4).fold(0, |value, digit| value * 10 + digit);
    let length = digits().count();
    let luhn = |(place, digit): (usize, u32)| {
        if place % 2 == 1 {
            digit * 2 % 10 + digit / 5
        } else {
            digit
        }
    };
    ISSUERS
        .iter()
        .any(|(issuers, lengths)| issuers.contains(&issuer) && lengths.contains(&length))
        && digits().rev().enumerate().map(luhn).sum::<u32>() % 10 == 0
}
