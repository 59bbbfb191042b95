//! Text in base64, read and written again in the same manner.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::{Span, skip};

/// The shortest that can hold a name and a secret.
const SHORTEST: usize = 12;

const ENGINE: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The part of a string that is base64 of text: all of it, or the end of a `data:` URL.
pub(crate) fn text_in_base64(string: &str) -> Option<(Span, String)> {
    let mut span = Span::new(0, string.len());
    if string.starts_with("data:") {
        span.start = string.find(";base64,")? + ";base64,".len();
    }
    // Nearly every other string is known by its start.
    let start = start_of(string.as_bytes()[span.start..].first_chunk()?)?;
    if string.len() < 256 && !could_start_text(&start) {
        return None;
    }
    // Text that was cut off may end in half an escape.
    if let [.., b'%' | b'\\'] | [.., b'%', b'2' | b'3'] = string.as_bytes() {
        span.end = string.rfind(['%', '\\'])?;
    }
    let span = span.trimmed(string);
    Some((span, decode(&string[span.range()])?))
}

/// What the first letters stand for, in either alphabet.
#[inline]
fn start_of(letters: &[u8; SHORTEST]) -> Option<[u8; SHORTEST / 4 * 3]> {
    const NONE: u8 = u8::MAX;
    static SEXTETS: [u8; 256] = {
        let (mut sextets, mut letter) = ([NONE; 256], 0u8);
        while letter.is_ascii() {
            sextets[letter as usize] = match letter {
                b'A'..=b'Z' => letter - b'A',
                b'a'..=b'z' => letter - b'a' + 26,
                b'0'..=b'9' => letter - b'0' + 52,
                b'+' | b'-' => 62,
                b'/' | b'_' => 63,
                _ => NONE,
            };
            letter += 1;
        }
        sextets
    };
    let mut bits = 0u128;
    for &letter in letters {
        match SEXTETS[usize::from(letter)] {
            NONE => return None,
            sextet => bits = bits << 6 | u128::from(sextet),
        }
    }
    bits.to_be_bytes().last_chunk().copied()
}

/// The stretches of a text that are long enough to be base64 of a field.
pub(crate) fn base64_runs(text: &str) -> impl Iterator<Item = Span> {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte);
    let (bytes, mut at) = (text.as_bytes(), 0);
    let runs = std::iter::from_fn(move || {
        let start = skip(bytes, at, |byte| !is_letter(byte));
        at = skip(bytes, start, is_letter);
        (start < at).then_some(Span::new(start, at))
    });
    runs.filter(|run| run.len() >= SHORTEST)
}

pub(super) fn decode(encoded: &str) -> Option<String> {
    let bytes = bytes_of(encoded)?;
    if bytes.iter().any(|&byte| is_control(byte)) {
        return None;
    }
    match String::from_utf8(bytes) {
        Ok(text) => Some(text),
        // It was cut off within a character.
        Err(error) if error.utf8_error().error_len().is_none() => {
            Some(String::from_utf8_lossy(error.as_bytes()).into_owned())
        }
        // Lines in an older charset. Each byte is taken as one letter, which loses nothing.
        Err(error) if error.as_bytes().len() >= 32 && error.as_bytes().contains(&b'\n') => {
            Some(error.as_bytes().iter().copied().map(char::from).collect())
        }
        Err(_) => None,
    }
}

/// `text` with the charset, the alphabet, the padding and the lines of `model`.
pub(super) fn encode_like(model: &str, text: &str) -> String {
    let is_older = bytes_of(model).is_some_and(|bytes| str::from_utf8(&bytes).is_err());
    let older: Result<Vec<u8>, _> = text.chars().map(u8::try_from).collect();
    let mut encoded = match older {
        Ok(bytes) if is_older => ENGINE.encode(bytes),
        _ => ENGINE.encode(text),
    };
    if model.contains(['-', '_']) {
        encoded = encoded.replace('+', "-").replace('/', "_");
    }
    if !model
        .bytes()
        .filter(|byte| !byte.is_ascii_whitespace())
        .count()
        .is_multiple_of(4)
    {
        encoded.truncate(encoded.trim_end_matches('=').len());
    }
    let Some(width @ 1..) = model.find(['\r', '\n']) else {
        return encoded;
    };
    let after = model[width..].trim_ascii_start();
    let line_break = &model[width..model.len() - after.len()];
    let starts = (0..encoded.len()).step_by(width);
    let lines: Vec<&str> = starts
        .map(|start| &encoded[start..encoded.len().min(start + width)])
        .collect();
    lines.join(line_break)
}

fn bytes_of(encoded: &str) -> Option<Vec<u8>> {
    let mut packed = Vec::new();
    for line in encoded.lines() {
        let line = line.trim_ascii().as_bytes();
        if line
            .iter()
            .any(|&byte| !byte.is_ascii_alphanumeric() && !b"+/-_=".contains(&byte))
        {
            return None;
        }
        packed.extend(line.iter().copied().map(standard));
    }
    // What was cut off may end in half a byte, or half its padding.
    while packed.pop_if(|byte| *byte == b'=').is_some() {}
    if packed.len() % 4 == 1 {
        packed.pop();
    }
    ENGINE.decode(packed).ok()
}

fn standard(byte: u8) -> u8 {
    match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    }
}

fn could_start_text(bytes: &[u8]) -> bool {
    let is_utf8 = match str::from_utf8(bytes) {
        Ok(_) => true,
        Err(error) => error.error_len().is_none(),
    };
    is_utf8 && !bytes.iter().any(|&byte| is_control(byte))
}

fn is_control(byte: u8) -> bool {
    byte.is_ascii_control() && !byte.is_ascii_whitespace() && byte != 0x1B
}
