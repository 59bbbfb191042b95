//! Values that follow their name with no sign: `--name x`, `setName("x")`, `PASSWORD 'x'`.
//! The entry points are [`Scan::argument`] and [`Scan::flag`].

use std::ops::Range;

use memchr::memmem;

use super::assignment::{LONGEST_NAME, is_quote};
use super::label::Label;
use super::value::Place;
use super::{Scan, is_blank, is_word, skip, skip_back, starts_like};

impl Scan<'_> {
    /// Looks at a quote, for a literal that follows its name without a sign.
    pub(super) fn argument(&mut self, quote: usize) -> Option<usize> {
        let gap = skip_back(self.bytes, quote, 16, is_blank);
        let (end, joint) = match self.byte_before(gap)? {
            joint @ (b'(' | b',') => (gap - 1, joint),
            byte if gap < quote && is_word(byte) => (gap, b' '),
            _ => return None,
        };
        if self.bytes[quote] == b'\'' && starts_like(self.behind(end, 13), "identified by") {
            return self.value(Label::of("password")?, quote, Place::Code);
        }
        let name = self.name_before(end)?;
        // `define("DB_PASSWORD", "x")`, but not a list of names.
        if joint == b',' && !matches!(self.behind(name.start, 2), [b'(', b'"' | b'\'']) {
            return None;
        }
        let mut label = Label::of(&self.text[name.clone()])?;
        let method = label.name.rsplit('.').next()?;
        let is_sql = self.bytes[quote] == b'\'' && label.name.eq_ignore_ascii_case("password");
        let is_declaration = match joint {
            b'(' => method.starts_with("set") || method.starts_with("with"),
            b' ' => is_sql || self.behind(name.start, 8) == b"#define ",
            _ => false,
        };
        // `getSecret("db-1")` and `secret "db-1" not found` name a secret and do not show it.
        let is_lookup = match joint {
            b'(' => !method.eq_ignore_ascii_case("password"),
            b' ' => method == "secret" || method != "password" && !self.starts_line(name.start),
            _ => false,
        };
        if !is_declaration && is_lookup {
            return None;
        }
        label.is_certain &= is_declaration;
        self.value(label, quote, Place::Code)
    }

    /// Looks at a word such as `--password`, whose value follows a space.
    pub(super) fn flag(&mut self, word: Range<usize>) -> Option<usize> {
        // MySQL's clients take the password with no space: `-px8Kq`.
        if matches!(self.bytes[word.clone()], [b'-', b'p', _, _, ..])
            && memmem::find(self.behind(word.start, 80), b"mysql").is_some()
        {
            return self.value(Label::doubtful("password"), word.start + 2, Place::Flag);
        }
        if !matches!(self.ahead(word.end, 2), [b' ', next] if *next != b'-') {
            return None;
        }
        match &self.text[word.clone()] {
            "-u" | "--user" => self.user_and_password(word.end + 1),
            name if name.starts_with("--") => self.value(Label::of(name)?, word.end, Place::Flag),
            _ => None,
        }
    }

    /// Looks at a word after a space, for `password x8Kq` in a `.netrc` file or in a sentence.
    pub(super) fn unsigned_value(&mut self, word: Range<usize>) -> Option<usize> {
        let before = self.behind(word.start, 12);
        if before.ends_with(b"bearer ") {
            return self.authorization(word.start - 7..word.start - 1);
        }
        let names: [&[u8]; 3] = [b"assword ", b"assword is ", b"requirepass "];
        if !names.iter().any(|name| before.ends_with(name)) {
            return None;
        }
        let letters = &self.bytes[word.clone()];
        if !letters.iter().any(u8::is_ascii_lowercase) || !letters.iter().any(u8::is_ascii_digit) {
            return None;
        }
        self.value(Label::doubtful("password"), word.start, Place::Sentence)
    }

    /// curl's `-u user:password`. Docker's `-u 1000:1000` has a group there.
    fn user_and_password(&mut self, start: usize) -> Option<usize> {
        memmem::find(self.behind(start, 200), b"curl ")?;
        let ahead = self.ahead(start, LONGEST_NAME);
        let colon = skip(ahead, 0, |byte| byte != b':' && byte.is_ascii_graphic());
        if !matches!(ahead[colon..], [b':', next, ..] if next.is_ascii_graphic() && !is_quote(next))
        {
            return None;
        }
        self.value(Label::of("password")?, start + colon + 1, Place::Flag)
    }

    /// Looks at what follows `ENV`, where a Dockerfile may leave the sign out.
    pub(super) fn docker_variable(&mut self, space: usize) -> Option<usize> {
        let end = space + 1 + skip(self.ahead(space + 1, LONGEST_NAME), 0, is_word);
        if self.byte(space)? != b' ' || self.byte(end)? != b' ' {
            return None;
        }
        self.value(Label::of(&self.text[space + 1..end])?, end, Place::Flag)
    }
}
