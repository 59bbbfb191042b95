//! Whether what follows a secret's name is a literal that could be one, and not a variable, a call,
//! a type or a word of a sentence. The entry points are [`is_quoted_secret`] and [`is_bare_secret`].

use super::label::Label;
use super::placeholder::{SMALL_WORDS, is_identifier};
use super::{is_placeholder, is_remark, skip};
use crate::sensitive::Kind;
use crate::words::packed::{Word, WordSet, words};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    /// `letmein`: a weak password, or a word of a sentence.
    Word,
    /// `db_password`, `SecretStr`, `self.key`.
    Name,
    Number,
    /// `hunter2`, `x8Kq-41`: nothing that a person or a program would call something.
    Opaque,
}

/// What a value without quotes stands in, which decides how much it takes to be a secret.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setting {
    /// A query, a variable of the environment, a connection string: nothing but literals.
    Data,
    /// A line of YAML, or of code that looks like it.
    Yaml,
    /// A line of an INI file or of a log, or of code that looks like it.
    Config,
    /// Code or a sentence.
    Other,
}

/// The words of which variables and types that hold a secret are named.
static VARIABLES: WordSet = WordSet::new(
    "password passwd passphrase pass pw pwd secret token tok key apikey cred credential auth value val \
     arg args param input data text name self this new await result default other user config option \
     uint int float char byte varchar utf base sha md hash",
);

pub(super) fn look_of(value: &str) -> Look {
    let digits = value.trim_start_matches('-').trim_start_matches("0x");
    let is_hex_constant = value.starts_with("0x") && digits.len() <= 16;
    if is_hex_constant
        || digits
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b"._".contains(&byte))
    {
        return Look::Number;
    }
    if !value.is_ascii() && value.chars().all(char::is_alphabetic) {
        return Look::Word;
    }
    let mut parts = value.split(['_', '-', '.']);
    if !is_identifier(value) || parts.any(|part| part.len() >= 20 && words(part).count() < 3) {
        return Look::Opaque;
    }
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    // Names with dashes are in one case, or capitalised like a header's.
    let is_mixed = value.contains('-')
        && value.contains(|c: char| c.is_ascii_lowercase())
        && value
            .as_bytes()
            .windows(2)
            .any(|pair| pair.iter().all(u8::is_ascii_uppercase));
    if is_mixed || has_digit && !is_numbered_name(value) {
        Look::Opaque
    } else if words(value).count() == 1 && !has_digit && !value.contains(['_', '.']) {
        Look::Word
    } else {
        Look::Name
    }
}

/// `s3.secret`, `oauth2_token` and `uint32`, but not `hunter2` or `my_pass1`.
fn is_numbered_name(value: &str) -> bool {
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit());
    if stem.len() == value.len() {
        return value.contains(['_', '.']) || value.starts_with("Uint");
    }
    [
        "uint", "int", "float", "utf", "utf-", "base", "sha", "token", "arg",
    ]
    .iter()
    .any(|known| stem.eq_ignore_ascii_case(known))
}

/// Whether a machine made this up, as far as its look tells.
pub(super) fn is_random(value: &str) -> bool {
    let mut parts = value.split(|c: char| !c.is_ascii_alphanumeric());
    let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    // `how-to-reset-2024` is not.
    !is_identifier(value)
        && parts.any(|part| part.len() >= 4 && !is_number(part) && !is_identifier(part))
}

pub(super) fn is_quoted_secret(label: Label, value: &str) -> bool {
    if !could_be_secret(label, value) || is_remark(value) || has_format_mark(value) {
        return false;
    }
    if value.contains(' ') && is_plain_phrase(value) {
        return label.is_certain;
    }
    match look_of(value) {
        Look::Opaque => label.is_certain || !is_plain_phrase(value),
        Look::Number => is_secret_number(label, value, 4),
        Look::Word if is_long_word(value) => !repeats_name(label, value),
        Look::Word | Look::Name => label.is_certain && !repeats_name(label, value),
    }
}

pub(super) fn is_bare_secret(label: Label, value: &str, setting: Setting) -> bool {
    if !could_be_secret(label, value) || has_format_mark(value) {
        return false;
    }
    match (look_of(value), setting) {
        (Look::Number, Setting::Other) => is_secret_number(label, value, 6),
        (Look::Number, _) => is_secret_number(label, value, 4),
        (Look::Word, _) if value.chars().any(|c| c >= '\u{3000}') => false,
        (Look::Word | Look::Name, Setting::Data) => {
            label.is_certain || value.len() >= 6 && !VARIABLES.has_any(words(value))
        }
        (Look::Opaque, Setting::Data) => {
            let is_call = ["()", "(\"", "('", "[\"", "['"]
                .iter()
                .any(|mark| value.contains(mark));
            !(is_call && is_expression(value))
        }
        (Look::Opaque, Setting::Yaml) if label.is_certain => !is_expression(value),
        (Look::Opaque, _) => {
            let least = if label.is_certain || label.is_regulated {
                4
            } else {
                6
            };
            value.len() >= least && !is_expression(value) && !is_symbol(value)
        }
        (_, Setting::Other) => false,
        (Look::Word, _) if is_long_word(value) => !SMALL_WORDS.has(Word::new(value)),
        _ if !label.is_certain || value.len() < 4 || SMALL_WORDS.has(Word::new(value)) => false,
        // A type starts with a capital, and a member has a dot.
        (look, Setting::Yaml) => {
            let is_type = value.starts_with(char::is_uppercase)
                && !value.contains('_')
                && (look == Look::Name || VARIABLES.has_any(words(value)));
            !is_type && !value.contains('.')
        }
        (Look::Word, Setting::Config) => !VARIABLES.has(Word::new(value)),
        (Look::Name, Setting::Config) => value.contains('-'),
    }
}

/// A name with digits inside, or a number with a type: `Pkcs8KeyDer`, `x25519_key`, `22u16`.
fn is_symbol(value: &str) -> bool {
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit());
    if let Some(number) = stem.strip_suffix(['u', 'i', 'f']) {
        let bits = &value[stem.len()..];
        return ["8", "16", "32", "64", "128"].contains(&bits) && look_of(number) == Look::Number;
    }
    stem == value
        && value
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && words(value)
            .last()
            .is_some_and(|head| SYMBOL_HEADS.has(head))
}

static SYMBOL_HEADS: WordSet = WordSet::new("key keypair der pem bytes ref");

/// Few words of a language are this long, so it is taken for a secret under any name.
fn is_long_word(word: &str) -> bool {
    word.is_ascii() && word.len() >= 12
}

fn could_be_secret(label: Label, value: &str) -> bool {
    value.len() >= 3
        && value.contains(char::is_alphanumeric)
        && (!label.is_regulated || value.contains(|c: char| c.is_ascii_digit()))
        && !is_placeholder(value)
        && !is_address(value)
}

/// A URL or a media type says where or what a secret is. The pass finds any secret inside it.
fn is_address(value: &str) -> bool {
    let is_url = ["http://", "https://", "urn:", "application/"]
        .iter()
        .any(|scheme| value.starts_with(scheme));
    is_url && !is_random(value)
}

/// Error codes and counts are numbers under such names too: `ERROR_BAD_PASSWORD = 86`.
fn is_secret_number(label: Label, value: &str, least: usize) -> bool {
    if !value.bytes().all(|byte| byte.is_ascii_digit()) {
        return label.is_regulated;
    }
    let is_code = words(label.name).last().is_some_and(|head| CODES.has(head));
    if is_code || label.is_regulated || !label.name.is_ascii() {
        return label.admits(Kind::Number);
    }
    value.len() >= 12 || value.len() >= least && label.is_certain
}

static CODES: WordSet = WordSet::new("pin otp totp code passcode");

/// A constant that holds a name: `ACCESS_TOKEN = "access_token"`, `secret = "APP_SECRET"`.
fn repeats_name(label: Label, value: &str) -> bool {
    let is_variable = value.contains('_') && !value.contains(char::is_lowercase);
    let is_within =
        words(value).all(|word| word == Word::new("x") || words(label.name).any(|own| own == word));
    // `password: "password"` is a weak password.
    let is_same =
        words(value).eq(words(label.name)) && (value != label.name || words(value).count() > 1);
    is_variable && Label::of(value).is_some() || is_same || is_within && words(value).count() > 1
}

/// Words with nothing but spaces and light punctuation between them.
pub(super) fn is_plain_phrase(value: &str) -> bool {
    value
        .split([
            ' ', ',', ':', '/', '(', ')', '[', ']', '<', '>', '|', '`', '\'',
        ])
        .all(|word| word.len() <= 1 || matches!(look_of(word), Look::Word | Look::Name))
}

/// A text that a program completes: `Bearer {token}`, `%s:%s`, `${prefix}_key`.
fn has_format_mark(value: &str) -> bool {
    let has_braces = value.split('{').skip(1).any(|rest| {
        rest.split_once('}').is_some_and(|(inside, _)| {
            inside.is_empty() || is_expression(inside) || is_identifier(inside)
        })
    });
    let is_filled = has_braces
        || value.contains("%s")
        || value.starts_with("$(")
        || value.starts_with("${")
        || value.starts_with("{{");
    is_filled
        && !value
            .split(['{', '}', '%'])
            .any(|part| part.len() >= 6 && is_random(part))
}

/// Whether the value starts as code does: `getpass()`, `env["KEY"]`, `&self.key`, `Option<String>`.
fn is_expression(value: &str) -> bool {
    let rest = value.trim_start_matches([
        '&', '*', '!', '$', '@', '%', ':', '\\', '+', '-', '.', '#', '?', '~',
    ]);
    let end = skip(rest.as_bytes(), 0, |byte| {
        byte.is_ascii_alphanumeric() || b"_.".contains(&byte)
    });
    let (name, after) = rest.split_at(end);
    let is_name = name.len() <= 3 || is_identifier(name) || is_symbol(name);
    match after.as_bytes() {
        [b'(' | b'[' | b'<' | b'{' | b'`' | b'|', ..]
        | [b':', b':', ..]
        | [b'-', b'>', ..]
        | [b'!', b'(' | b'[', ..]
        | [b'?', b'.', ..] => is_name,
        // Names with nothing but operators around them.
        _ => {
            let mut names = rest.split(|c: char| c.is_ascii_punctuation() && c != '_' && c != '-');
            let is_decorated = rest.len() < value.len()
                || after.starts_with([
                    ',', ';', ')', ']', '}', ':', '/', '=', '?', '+', '\\', '>', '"', '\'', '*',
                ]);
            is_decorated
                && names.all(|name| {
                    name.len() <= 1
                        || is_symbol(name)
                        || matches!(look_of(name), Look::Word | Look::Name)
                })
        }
    }
}
