//! Latin letters without their accents.

use std::borrow::Cow;

use icu_normalizer::DecomposingNormalizerBorrowed;

/// `ações` as `acoes`, and `Größe` as `Grosse`. Other scripts stay as they are.
pub fn without_accents(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    for letter in text.chars() {
        if let Some(spelled) = spelled_out(letter) {
            plain += spelled;
            continue;
        }
        match letter {
            '\u{300}'..='\u{36f}' if plain.ends_with(|last: char| last.is_ascii_alphabetic()) => {}
            // Accented letters, and the wide forms of ASCII.
            '\u{c0}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}' | '\u{ff01}'..='\u{ff5e}' => {
                let normalizer = DecomposingNormalizerBorrowed::new_nfkd();
                let parts = normalizer.normalize_iter([letter].into_iter());
                plain.extend(parts.filter(|part| !('\u{300}'..='\u{36f}').contains(part)));
            }
            _ => plain.push(letter),
        }
    }
    plain.into()
}

/// Whether a text has letters that [`without_accents`] cannot bring to ASCII.
pub fn has_other_script(text: &str) -> bool {
    without_accents(text).contains(|letter: char| letter.is_alphabetic() && !letter.is_ascii())
}

/// The letters that Unicode does not take apart.
fn spelled_out(letter: char) -> Option<&'static str> {
    Some(match letter {
        'ß' => "ss",
        'æ' => "ae",
        'Æ' => "Ae",
        'œ' => "oe",
        'Œ' => "Oe",
        'þ' => "th",
        'Þ' => "Th",
        'ø' => "o",
        'Ø' => "O",
        'đ' | 'ð' => "d",
        'Đ' | 'Ð' => "D",
        'ł' => "l",
        'Ł' => "L",
        'ı' => "i",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_latin_letters_are_folded() {
        for (text, plain) in [
            ("listarAções", "listarAcoes"),
            ("Größe", "Grosse"),
            ("Łódź", "Lodz"),
            ("người dùng", "nguoi dung"),
            ("cafe\u{301}", "cafe"),
            ("ＩＤ", "ID"),
            ("май 회원 が", "май 회원 が"),
        ] {
            assert_eq!(without_accents(text), plain);
        }
    }
}
