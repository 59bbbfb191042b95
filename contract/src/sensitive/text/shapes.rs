//! Secrets that are known by their look alone: tokens, private keys, hashes, passwords in URLs.
//! The entry points are [`Scan::word`] and [`Scan::url`].

use std::ops::Range;

use memchr::memmem;

use super::value::is_placeholder;
use super::{Scan, is_word, skip, skip_back};
use crate::sensitive::is_page_token;

/// The prefixes that issuers give their secret tokens, and the least length of what follows.
#[rustfmt::skip]
const PREFIXES: &[(&[&str], usize)] = &[
    (&["AKIA", "ASIA"], 16),                                         // AWS
    (&["AIza", "GOCSPX-"], 24),                                      // Google
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 20),  // GitHub
    (&["glpat-", "glptt-", "glrt-", "gldt-"], 20),                   // GitLab
    (&["xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-"], 10), // Slack
    (&["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], 10), // Stripe
    (&["sk-"], 32),                                                  // OpenAI, Anthropic
    (&["shpat_", "shpca_", "shppa_", "shpss_"], 32),                 // Shopify
    (&["sq0atp-", "sq0csp-"], 22),                                   // Square
    (&["dop_v1_", "doo_v1_", "dor_v1_"], 40),                        // DigitalOcean
    (&["npm_", "hf_", "pypi-AgE", "dckr_pat_"], 27),                 // Package hosts
    (&["glsa_", "glc_", "sntrys_", "NRAK-", "PMAK-", "ATATT", "lin_api_", "xkeysib-"], 27),
    (&["AGE-SECRET-KEY-"], 40),
];

/// The first words of tokens with dots in them (SendGrid, Google, Vault), as in [`PREFIXES`].
const DOTTED: [(&str, usize); 3] = [("SG", 60), ("ya29", 30), ("hvs", 24)];

/// URLs whose path is the secret.
const WEBHOOKS: [&str; 4] = [
    "hooks.slack.com/services/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    "api.telegram.org/bot",
];

/// The ids of password hashes in the `$id$...` format.
const HASHES: [&str; 14] = [
    "1$", "2a$", "2b$", "2x$", "2y$", "5$", "6$", "7$", "y$", "P$", "apr1$", "argon2", "scrypt$",
    "pbkdf2",
];

const SHORTEST_TOKEN: usize = 15;

impl Scan<'_> {
    /// Looks at a word that is more than small letters.
    pub(super) fn word(&mut self, mut word: Range<usize>) -> Option<usize> {
        // In escaped text a word may follow the `n` of a line break.
        if self.byte_before(word.start) == Some(b'\\') && b"nrt".contains(&self.bytes[word.start]) {
            word.start += 1;
        }
        match &self.bytes[word.clone()] {
            b"Bearer" | b"Basic" => self.authorization(word),
            _ if self.bytes[..word.start].ends_with(b"bearer ") => {
                self.authorization(word.start - 7..word.start - 1)
            }
            [b'0'..=b'9', _, _, ..] => self.number(word),
            [b'e', b'y', b'J', ..] => self.jwt(word),
            [.., b'-', b'-', b'B', b'E', b'G', b'I', b'N'] => self.private_key(word),
            [b'-', b'-', b'a'..=b'z', ..] => self.flag(word),
            letters if letters.len() >= SHORTEST_TOKEN => self.prefixed_token(word),
            _ => None,
        }
    }

    fn prefixed_token(&mut self, word: Range<usize>) -> Option<usize> {
        let letters = &self.bytes[word.clone()];
        let fits = |prefix: &str, least: usize| {
            let rest = letters.strip_prefix(prefix.as_bytes());
            rest.is_some_and(|rest| rest.len() >= least && looks_random(rest))
        };
        let known = starts_a_prefix(letters)
            && PREFIXES
                .iter()
                .any(|&(prefixes, least)| prefixes.iter().any(|prefix| fits(prefix, least)));
        if known { self.withhold(word) } else { None }
    }

    /// Looks at a `.`.
    pub(super) fn dotted_token(&mut self, dot: usize) -> Option<usize> {
        let &(first, least) = DOTTED
            .iter()
            .find(|(first, _)| self.bytes[..dot].ends_with(first.as_bytes()))?;
        let (start, end) = (dot - first.len(), self.dotted_end(dot));
        let is_token = end - dot > least && !self.byte_before(start).is_some_and(is_word);
        if is_token {
            self.withhold(start..end)
        } else {
            Some(end)
        }
    }

    /// A JSON Web Token has three parts or more. One part alone is often a page cursor.
    fn jwt(&mut self, header: Range<usize>) -> Option<usize> {
        if header.len() < 10 {
            return None;
        }
        let end = self.dotted_end(header.end);
        let dots = memchr::memchr_iter(b'.', &self.bytes[header.end..end]).count();
        if is_page_token(self.name_of(header.start), &self.text[header.start..end]) {
            Some(end)
        } else if dots >= 2 {
            self.withhold(header.start..end)
        } else {
            None
        }
    }

    /// The end of a run of words with dots between them. A full stop after it is left out.
    fn dotted_end(&self, from: usize) -> usize {
        let end = skip(self.bytes, from, |byte| is_word(byte) || byte == b'.');
        skip_back(self.bytes, end, end - from, |byte| byte == b'.')
    }

    /// The value after `Bearer` or `Basic`, unless it reads as the next word of a sentence.
    fn authorization(&mut self, scheme: Range<usize>) -> Option<usize> {
        let start = scheme.end + 1;
        if self.byte(scheme.end)? != b' ' {
            return None;
        }
        let end = skip(self.bytes, start, |byte| {
            is_word(byte) || b".~+/".contains(&byte)
        });
        let end = skip(
            self.bytes,
            skip_back(self.bytes, end, end - start, |byte| byte == b'.'),
            |byte| byte == b'=',
        );
        let value = &self.bytes[start..end];
        let is_credential = match &self.bytes[scheme] {
            b"Basic" => is_basic_credential(value),
            _ => value.len() >= 8 && looks_random(value),
        };
        if is_credential {
            self.withhold(start..end)
        } else {
            None
        }
    }

    /// A PEM or PGP block of a private key. One that was cut short runs to the end of the text.
    fn private_key(&mut self, begin: Range<usize>) -> Option<usize> {
        let label = self
            .ahead(begin.end, 40)
            .split(|&byte| byte == b'-')
            .next()?;
        memmem::find(label, b"PRIVATE KEY")?;
        let end = match memmem::find(&self.bytes[begin.end..], b"-END ") {
            Some(offset) => {
                let label = begin.end + offset + 1;
                let dashes = skip(self.bytes, label, |byte| {
                    byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' '
                });
                skip(self.bytes, dashes, |byte| byte == b'-')
            }
            None => self.bytes.len(),
        };
        let dashes = skip_back(self.bytes, begin.end - "BEGIN".len(), 5, |byte| {
            byte == b'-'
        });
        self.withhold(dashes..end)
    }

    /// Looks at what follows the `://` of a URL.
    pub(super) fn url(&mut self, start: usize) -> Option<usize> {
        let rest = &self.bytes[start..];
        if let Some(webhook) = WEBHOOKS
            .iter()
            .find(|webhook| rest.starts_with(webhook.as_bytes()))
        {
            let path = start + webhook.len();
            return self.withhold(
                path..skip(self.bytes, path, |byte| {
                    is_word(byte) || byte == b'/' || byte == b':'
                }),
            );
        }
        let end = skip(self.bytes, start, |byte| {
            byte > b' ' && !matches!(byte, b'/' | b'"' | b'<' | b'>' | b'\\')
        });
        let authority = &self.bytes[start..end];
        let at_sign = memchr::memrchr(b'@', authority)?;
        let Some(colon) = memchr::memchr(b':', &authority[..at_sign]) else {
            // A long user name with no password is a token.
            let user = &authority[..at_sign];
            let is_token =
                user.len() >= 24 && user.iter().copied().all(is_word) && looks_random(user);
            return if is_token {
                self.withhold(start..start + at_sign)
            } else {
                None
            };
        };
        let (user, password) = (&authority[..colon], &authority[colon + 1..at_sign]);
        // In `host:8080?to=a@b` the sign belongs to the query.
        let is_port = password
            .split(|byte| b"?#;,".contains(byte))
            .next()
            .is_some_and(|port| {
                port.len() < password.len()
                    && !port.is_empty()
                    && port.iter().all(u8::is_ascii_digit)
            });
        if is_port || user.contains(&b'?') || is_placeholder(password) {
            return None;
        }
        // The pass goes on from the user, which may be a token itself.
        self.withhold(start + colon + 1..start + at_sign);
        None
    }

    pub(super) fn password_hash(&mut self, dollar: usize) -> Option<usize> {
        HASHES
            .iter()
            .find(|id| self.bytes[dollar + 1..].starts_with(id.as_bytes()))?;
        let end = skip(self.bytes, dollar, |byte| {
            is_word(byte) || b"$./+=,".contains(&byte)
        });
        let hash = &self.bytes[dollar..end];
        let end = end - usize::from(hash.ends_with(b","));
        if hash.len() >= 30 {
            self.withhold(dollar..end)
        } else {
            None
        }
    }
}

/// Rules most words out by their first two bytes.
fn starts_a_prefix(word: &[u8]) -> bool {
    static SECOND_BYTES: [u128; 128] = {
        let (mut table, mut row) = ([0; 128], 0);
        while row < PREFIXES.len() {
            let mut at = 0;
            while at < PREFIXES[row].0.len() {
                let prefix = PREFIXES[row].0[at].as_bytes();
                table[prefix[0] as usize] |= 1 << prefix[1];
                at += 1;
            }
            row += 1;
        }
        table
    };
    SECOND_BYTES[usize::from(word[0])] >> word[1] & 1 == 1
}

/// Tells a token from words such as `sk-learn-tutorial` or `ASIA_PACIFIC_REGION`.
fn looks_random(value: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().skip(1).any(test);
    let longest_part = value
        .split(|byte| !byte.is_ascii_alphanumeric())
        .map(<[u8]>::len)
        .max();
    has(u8::is_ascii_digit)
        || has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase)
        || longest_part >= Some(16)
}

/// Whether this is `user:password` in base64.
fn is_basic_credential(value: &[u8]) -> bool {
    const ALPHABET: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (mut bits, mut count, mut has_colon) = (0usize, 0, false);
    for letter in value.iter().take_while(|&&letter| letter != b'=') {
        let Some(digit) = memchr::memchr(*letter, ALPHABET) else {
            return false;
        };
        (bits, count) = ((bits << 6 | digit) & 0xffff, count + 6);
        if count >= 8 {
            count -= 8;
            let byte = (bits >> count) as u8;
            if byte.is_ascii_control() {
                return false;
            }
            has_colon |= byte == b':';
        }
    }
    has_colon && value.len() >= 8
}
