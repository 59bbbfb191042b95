//! The formats and check digits of personal ids and IBANs: [`id_length`] and [`iban_length`].

use super::is_word;

type Check = fn(&[u8]) -> bool;

/// In a format, `9` is a digit, `A` a capital, and `X` either.
const FORMATS: [(&str, Check); 11] = [
    ("999-99-9999", is_us_ssn),
    ("999.999.999-99", is_brazilian_cpf),
    ("999-999-999 99", is_russian_snils),
    ("999.9999.9999.99", is_swiss_ahv),
    ("999999-9999999", is_korean_rrn),
    ("99999999999999999X", is_chinese_id),
    ("999999999999999", is_french_nir),
    ("99999999A", is_spanish_dni),
    ("A9999999A", is_spanish_dni),
    ("AAAA999999AAAAAAX9", is_mexican_curp),
    ("AAAAAA99A99A999A", is_italian_tax_code),
];

/// The length of the personal id that the text starts with.
pub(super) fn id_length(text: &[u8]) -> Option<usize> {
    let (format, _) = FORMATS
        .iter()
        .find(|(format, check)| has_format(text, format) && check(&text[..format.len()]))?;
    Some(format.len())
}

fn has_format(text: &[u8], format: &str) -> bool {
    text.len() >= format.len()
        && !text.get(format.len()).copied().is_some_and(is_word)
        && format.bytes().zip(text).all(|(wanted, byte)| match wanted {
            b'9' => byte.is_ascii_digit(),
            b'A' => byte.is_ascii_uppercase(),
            b'X' => byte.is_ascii_digit() || byte.is_ascii_uppercase(),
            _ => *byte == wanted,
        })
}

/// The length of the IBAN that the text starts with, unbroken or in groups of four (ISO 13616).
pub(super) fn iban_length(text: &[u8]) -> Option<usize> {
    let [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', ..] = text else {
        return None;
    };
    let (length, _) = IBAN_LENGTHS.iter().find(|(_, countries)| {
        countries
            .split(' ')
            .any(|code| text.starts_with(code.as_bytes()))
    })?;
    let is_grouped = text.get(4) == Some(&b' ');
    let end = length + if is_grouped { (length - 1) / 4 } else { 0 };
    let iban = text.get(..end)?;
    let mut remainder = 0;
    for &byte in iban[4..].iter().chain(&iban[..4]) {
        remainder = match byte {
            b'0'..=b'9' => remainder * 10 + u32::from(byte - b'0'),
            b'A'..=b'Z' => remainder * 100 + u32::from(byte - b'A') + 10,
            b' ' if is_grouped => remainder,
            _ => return None,
        } % 97;
    }
    (remainder == 1 && !text.get(end).copied().is_some_and(is_word)).then_some(end)
}

const IBAN_LENGTHS: [(usize, &str); 17] = [
    (15, "NO"),
    (16, "BE"),
    (18, "DK FI FO GL NL"),
    (19, "MK SI"),
    (20, "AT BA EE KZ LT LU XK"),
    (21, "CH HR LI LV"),
    (22, "BG BH CR DE GB GE IE ME RS VA"),
    (23, "AE GI IL IQ"),
    (24, "AD CZ ES MD PK RO SA SE SK TN VG"),
    (25, "PT"),
    (26, "IS TR"),
    (27, "FR GR IT MC MR SM"),
    (28, "AL AZ BY CY DO GT HU LB PL SV"),
    (29, "BR EG PS QA UA"),
    (30, "JO KW MU"),
    (31, "MT"),
    (33, "RU"),
];

fn digits(id: &[u8]) -> impl Iterator<Item = u64> {
    id.iter()
        .filter(|byte| byte.is_ascii_digit())
        .map(|byte| u64::from(byte - b'0'))
}

fn number(id: &[u8]) -> u64 {
    digits(id).fold(0, |value, digit| value * 10 + digit)
}

fn weighted(id: &[u8], weights: impl IntoIterator<Item = u64>) -> u64 {
    digits(id)
        .zip(weights)
        .map(|(digit, weight)| digit * weight)
        .sum()
}

fn is_month_and_day(date: &[u8]) -> bool {
    (1..=12).contains(&number(&date[..2])) && (1..=31).contains(&number(&date[2..4]))
}

fn is_us_ssn(id: &[u8]) -> bool {
    let (area, group, serial) = (&id[..3], &id[4..6], &id[7..]);
    !matches!(area, b"000" | b"666") && group != b"00" && serial != b"0000"
}

fn is_brazilian_cpf(id: &[u8]) -> bool {
    let check = |first: u64| weighted(id, (2..=first).rev()) * 10 % 11 % 10;
    number(id) != 0 && check(10) * 10 + check(11) == number(&id[12..])
}

fn is_russian_snils(id: &[u8]) -> bool {
    number(id) != 0 && weighted(id, (1..=9).rev()) % 101 % 100 == number(&id[12..])
}

fn is_swiss_ahv(id: &[u8]) -> bool {
    id.starts_with(b"756") && weighted(id, [1, 3].into_iter().cycle()).is_multiple_of(10)
}

fn is_korean_rrn(id: &[u8]) -> bool {
    let sum = weighted(id, (2..=9).chain(2..=5));
    is_month_and_day(&id[2..]) && (11 - sum % 11) % 10 == number(&id[13..])
}

fn is_chinese_id(id: &[u8]) -> bool {
    let sum = weighted(id, (1..=17).rev().map(|place| (1 << place) % 11));
    matches!(&id[6..8], b"19" | b"20")
        && is_month_and_day(&id[10..])
        && b"10X98765432"[sum as usize % 11] == id[17]
}

fn is_french_nir(id: &[u8]) -> bool {
    matches!(id[0], b'1' | b'2')
        && (1..=12).contains(&number(&id[3..5]))
        && 97 - number(&id[..13]) % 97 == number(&id[13..])
}

/// A foreigner's number starts with X, Y or Z, which count as 0, 1 and 2.
fn is_spanish_dni(id: &[u8]) -> bool {
    let first = match id[0] {
        b'X'..=b'Z' => u64::from(id[0] - b'X') * 10_000_000,
        b'0'..=b'9' => 0,
        _ => return false,
    };
    b"TRWAGMYFPDXBNJZSQVHLCKE"[(first + number(id)) as usize % 23] == id[8]
}

fn is_mexican_curp(id: &[u8]) -> bool {
    is_month_and_day(&id[6..]) && matches!(id[10], b'H' | b'M' | b'X')
}

/// The ninth place is the month of birth. A woman's day of birth has 40 added.
fn is_italian_tax_code(id: &[u8]) -> bool {
    b"ABCDEHLMPRST".contains(&id[8]) && (1..=31).contains(&(number(&id[9..11]) % 40))
}
