//! Links that grant access: a password before the host, a webhook, a signature, an invitation.
//! The entry points are [`Scan::url`], [`Scan::link_step`] and [`Scan::link_parameter`].

use std::ops::Range;

use memchr::memmem;

use super::literal::is_random;
use super::{Scan, is_placeholder, is_word, skip, skip_back, starts_like};
use crate::words::packed::{WordSet, words};

/// The end of a host's name, and the start of the paths there whose rest is a secret.
const WEBHOOKS: [(&str, &str); 13] = [
    ("hooks.slack.com", "/services/"),
    ("hooks.slack.com", "/workflows/"),
    ("hooks.slack.com", "/triggers/"),
    ("hooks.slack.com", "/commands/"),
    ("discord.com", "/api/webhooks/"),
    ("discordapp.com", "/api/webhooks/"),
    ("api.telegram.org", "/bot"),
    (".webhook.office.com", "/webhookb2/"),
    ("outlook.office.com", "/webhook/"),
    ("hooks.zapier.com", "/hooks/catch/"),
    ("maker.ifttt.com", "/use/"),
    ("open.feishu.cn", "/open-apis/bot/v2/hook/"),
    ("open.larksuite.com", "/open-apis/bot/v2/hook/"),
];

/// Parameters that are secrets in any URL, though not as the names of fields.
const SIGNATURES: [&str; 11] = [
    "sig",
    "signature",
    "x-amz-signature",
    "x-goog-signature",
    "oauth_signature",
    "q-signature",
    "x-oss-signature",
    "hmac",
    "auth",
    "oobcode",
    "rlkey",
];

/// Parameters that are secrets in a link that grants access.
static PROOFS: WordSet = WordSet::new("code key t k hash ticket nonce invite invitation token");

/// Words by which a link says that it grants access.
static GRANTS: WordSet = WordSet::new(
    "reset resetpassword recover recovery magic magiclink passwordless invite invitation accept join \
     verify confirm confirmation activate activation unlock login signin callback webhook hook",
);

/// Parameters that show a link to be to a page of a list.
static PAGING: WordSet = WordSet::new("page limit offset cursor maxresult");

/// How far a link is followed from one of its parts.
const REACH: usize = 200;

impl Scan<'_> {
    /// Looks at what follows the `://` of a URL.
    pub(super) fn url(&mut self, start: usize) -> Option<usize> {
        let host_end = skip(self.bytes, start, |byte| is_word(byte) || byte == b'.');
        if self.byte(host_end)? == b'/' {
            return self.webhook(start..host_end);
        }
        let end = skip(self.bytes, host_end, |byte| {
            byte > b' ' && !matches!(byte, b'/' | b'"' | b'<' | b'>' | b'\\')
        });
        let authority = &self.bytes[start..end];
        let at_sign = memchr::memrchr(b'@', authority)?;
        let Some(colon) = memchr::memchr(b':', &authority[..at_sign]) else {
            // A long user name with no password is a token.
            let user = &authority[..at_sign];
            let is_token = user.len() >= 24
                && user.iter().copied().all(is_word)
                && is_random(&self.text[start..start + at_sign]);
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
        if is_port
            || user.contains(&b'?')
            || is_stand_in(&self.text[start + colon + 1..start + at_sign])
        {
            return None;
        }
        // The pass goes on from the user, which may be a token itself.
        self.withhold(start + colon + 1..start + at_sign);
        None
    }

    fn webhook(&mut self, host: Range<usize>) -> Option<usize> {
        let (name, path) = (&self.bytes[host.clone()], &self.bytes[host.end..]);
        let (_, route) = WEBHOOKS.iter().find(|(known, route)| {
            name.ends_with(known.as_bytes()) && path.starts_with(route.as_bytes())
        })?;
        let start = host.end + route.len();
        self.withhold(
            start..skip(self.bytes, start, |byte| {
                is_word(byte) || b"/:@".contains(&byte)
            }),
        )
    }

    /// Looks at a long word that may be a step of a path, as in `/reset-password/x8Kq…`.
    pub(super) fn link_step(&mut self, word: Range<usize>) -> Option<usize> {
        if self.byte_before(word.start)? != b'/' {
            return None;
        }
        let (_, path) = self.link_before(word.start - 1)?.split_once('/')?;
        let mut steps = path.rsplit('/');
        let last = steps.next()?;
        // A user's id may stand between: `/reset/MTc/x8Kq…`.
        let step = if last.len() <= 8 && !last.bytes().all(|byte| byte.is_ascii_lowercase()) {
            steps.next()?
        } else {
            last
        };
        let value = &self.text[word.clone()];
        // `/invitations/{id}` and `/webhooks/{id}` are records of an API.
        let is_record = step.ends_with('s') && (is_id(value) || value.contains('_'));
        if is_record || is_random(step) || !GRANTS.has_any(words(step)) || !is_random(value) {
            return None;
        }
        self.withhold(word.start..self.dotted_end(word.end))
    }

    /// Whether a parameter that is no secret by its name is one in this link.
    pub(super) fn link_parameter(&self, name: Range<usize>) -> bool {
        let word = &self.text[name.clone()];
        if SIGNATURES
            .iter()
            .any(|known| word.eq_ignore_ascii_case(known))
        {
            return true;
        }
        let length = skip(self.ahead(name.end + 1, 40), 0, |byte| {
            byte.is_ascii_alphanumeric()
        });
        if word == "key" && length >= 20 {
            return is_random(&self.text[name.end + 1..][..length]);
        }
        let value = self.ahead(name.end + 1, 12);
        value.len() == 12
            && value
                .iter()
                .all(|&byte| is_word(byte) || b".%/".contains(&byte))
            && words(word).last().is_some_and(|head| PROOFS.has(head))
            && !PAGING.has_any(words(word))
            && self.grants_access(name.start)
    }

    /// Whether the parameter at `name` is in a link to another page of a list.
    pub(super) fn is_page_link(&self, name: usize) -> bool {
        let Some(before) = self.link_before(name) else {
            return false;
        };
        let ahead = self.ahead(name, REACH);
        let (rest, after) = ahead.split_at(skip(ahead, 0, is_link));
        let start = skip_back(self.bytes, name - before.len() - "://".len(), 8, is_word);
        let label = self.name_of(start).as_bytes();
        let is_labelled = ["next", "prev"].iter().any(|way| starts_like(label, way))
            || after.starts_with(b">; rel=");
        let mut parameters = before
            .split(['?', '&'])
            .skip(1)
            .chain(self.text[name..name + rest.len()].split('&'));
        let has_paging = parameters.any(|parameter| {
            parameter
                .split_once('=')
                .is_some_and(|(name, _)| PAGING.has_any(words(name)))
        });
        (is_labelled || has_paging) && !self.grants_access(name)
    }

    fn grants_access(&self, at: usize) -> bool {
        let path = self.link_before(at).and_then(|link| link.split_once('/'));
        path.is_some_and(|(_, path)| GRANTS.has_any(words(path)))
    }

    /// The link that `at` is in, from its host up to there.
    fn link_before(&self, at: usize) -> Option<&str> {
        let start = skip_back(self.bytes, at, REACH, is_link);
        let host = start + memmem::rfind(&self.bytes[start..at], b"://")? + "://".len();
        self.text.get(host..at)
    }
}

/// Whether the value is a link with no secret in it but a `token`, which may be a place in a list.
pub fn is_link_with_token(value: &str) -> bool {
    if !value.contains("token=") || !value.bytes().all(is_link) {
        return false;
    }
    let mut found = Vec::new();
    let mut scan = Scan::new(value, &mut found);
    scan.run();
    let [token] = &scan.found[..] else {
        return false;
    };
    matches!(scan.behind(token.start, 7), b"?token=" | b"&token=")
        && !scan.grants_access(token.start)
}

fn is_link(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"\"'<>".contains(&byte)
}

/// A number, a UUID or an object id.
fn is_id(value: &str) -> bool {
    value.len() <= 36
        && value
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// Manuals show a URL's form as `user:password@host`.
fn is_stand_in(password: &str) -> bool {
    is_placeholder(password)
        || ["password", "passwd", "pass", "pwd", "pw", "token"]
            .iter()
            .any(|word| password.trim_matches(['[', ']']).eq_ignore_ascii_case(word))
}
