//! Brings names, paths and sentences to words that compare. See [`words`] and [`stem`].

/// The words of a name in any case style, or of a sentence, in lower case.
pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[rest.find(char::is_alphanumeric)?..];
        let (word, after) = rest.split_at(word_length(rest));
        rest = after.strip_prefix("'s").unwrap_or(after);
        Some(word.to_lowercase())
    })
}

fn word_length(text: &str) -> usize {
    // Scripts from here on are written without spaces, so each character is a word.
    const UNSPACED: char = '\u{2e80}';
    let ends_between = |(last, (at, next)): &(char, (usize, char))| {
        // In `APIKey` the last capital starts a word, but `URLs` and `OAuth` are one word each.
        let small = text[*at..].chars().skip(1).take_while(|c| c.is_lowercase());
        let follows_acronym = *at > 1 && small.take(2).count() == 2;
        !next.is_alphanumeric()
            || *last.max(next) >= UNSPACED
            || next.is_uppercase() && (!last.is_uppercase() || follows_acronym)
    };
    let mut pairs = text.chars().zip(text.char_indices().skip(1));
    pairs
        .find(ends_between)
        .map_or(text.len(), |(_, (at, _))| at)
}

/// What the forms of an English word share: `starred` and `stars` both give `star`.
pub(super) fn stem(word: &str) -> String {
    if !word.is_ascii() {
        return word.to_owned();
    }
    let mut stem = if is_plural(word) {
        &word[..word.len() - 1]
    } else {
        word
    };
    let is_root = |root: &&str| root.len() >= 3 && root.contains(['a', 'e', 'i', 'o', 'u', 'y']);
    for ending in ["ing", "ed", "e"] {
        stem = stem.strip_suffix(ending).filter(is_root).unwrap_or(stem);
    }
    match stem.as_bytes() {
        [_, _, .., b'y'] => format!("{}i", &stem[..stem.len() - 1]),
        [_, _, .., a, b] if a == b && a.is_ascii_alphabetic() => stem[..stem.len() - 1].to_owned(),
        _ => stem.to_owned(),
    }
}

pub(super) fn is_plural(word: &str) -> bool {
    matches!(word.as_bytes(), [_, .., before, b's'] if !matches!(before, b's' | b'u'))
}

/// Whether one stem is the other with an ending, as `deploy` and `deployment` are.
pub(super) fn are_kin(one: &str, other: &str) -> bool {
    const ENDINGS: [&str; 19] = [
        "", "ion", "ation", "at", "ator", "cation", "ment", "er", "or", "al", "anc", "enc", "ant",
        "iti", "abl", "abiliti", "iv", "ership", "ship",
    ];
    let shared = one
        .bytes()
        .zip(other.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    let ends_well = |word: &str, at| word.get(at..).is_some_and(|end| ENDINGS.contains(&end));
    let plain = |word: &str| word.replace('y', "i");
    (4..=shared).any(|at| ends_well(one, at) && ends_well(other, at))
        || shared >= 4 && one.contains('y') && are_kin(&plain(one), other)
        || shared >= 4 && other.contains('y') && are_kin(one, &plain(other))
}
