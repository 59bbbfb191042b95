//! The tokens that issuers mark as theirs. `PREFIXES` is the main table, and
//! [`Scan::issued_token`] the entry point.

use std::ops::Range;

use self::Body::{Base64, Dotted, Hex, Letters, Words};
use super::encoded::is_base64;
use super::literal::is_random;
use super::{Scan, is_placeholder, is_word, skip, skip_back};

/// What a token is made of after its prefix.
#[derive(Clone, Copy, PartialEq)]
enum Body {
    Hex,
    /// Letters and digits.
    Letters,
    /// Also `_` and `-`.
    Words,
    /// Also `.` and `=`.
    Dotted,
    /// Also `+` and `/`.
    Base64,
}

impl Body {
    fn has(self, byte: u8) -> bool {
        match self {
            Hex => byte.is_ascii_hexdigit(),
            Letters => byte.is_ascii_alphanumeric(),
            Words => is_word(byte),
            Dotted => is_word(byte) || byte == b'.' || byte == b'=',
            Base64 => Dotted.has(byte) || is_base64(byte),
        }
    }
}

/// The prefixes of secret tokens, what follows them, and the least length of that.
#[rustfmt::skip]
const PREFIXES: &[(&[&str], Body, usize)] = &[
    // Clouds and hosting.
    (&["AKIA", "ASIA", "ABIA", "ACCA", "A3T"], Letters, 16),               // AWS
    (&["ABSK", "bedrock-api-key-"], Base64, 100),                          // Amazon Bedrock
    (&["AIza", "GOCSPX-"], Words, 24),                                     // Google
    (&["ya29."], Dotted, 30),                                              // Google
    (&["dop_v1_", "doo_v1_", "dor_v1_"], Letters, 40),                     // DigitalOcean
    (&["v1.0-"], Words, 160),                                              // Cloudflare
    (&["fo1_", "fm1a_", "fm1r_", "fm2_"], Base64, 43),                     // Fly.io
    (&["HRKU-"], Words, 36),                                               // Heroku
    (&["nfp_"], Letters, 36),                                              // Netlify
    (&["tk-us-"], Words, 48),                                              // Scalingo
    (&["sha256~"], Words, 43),                                             // OpenShift
    (&["tskey-"], Words, 30),                                              // Tailscale
    (&["pul-"], Hex, 40),                                                  // Pulumi
    (&["ico-"], Letters, 32),                                              // Infracost
    // Code, builds and packages.
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], Words, 20), // GitHub
    (&["glpat-", "glptt-", "glrt-", "gldt-", "glcbt-", "glffct-", "glft-", "glimt-", "glagent-",
       "gloas-", "glsoat-", "GR1348941"], Dotted, 20),                     // GitLab
    (&["ATATT", "ATCTT", "ATBB"], Dotted, 27),                             // Atlassian
    (&["sgp_"], Words, 40),                                                // Sourcegraph
    (&["CCIPAT_", "bkua_"], Words, 40),                                    // CircleCI, Buildkite
    (&["pat.", "sat."], Dotted, 68),                                       // Harness
    (&["API-"], Letters, 26),                                              // Octopus Deploy
    (&["AKCp", "cmVmd"], Letters, 59),                                     // Artifactory
    (&["npm_", "rubygems_", "CLOJARS_"], Letters, 27),                     // npm, RubyGems, Clojars
    (&["pypi-AgE", "dckr_pat_", "dckr_oat_"], Words, 27),                  // PyPI, Docker
    // Stores of secrets.
    (&["hvs.", "hvb.", "hvr."], Words, 24),                                // Vault
    (&["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."], Dotted, 40),               // Doppler
    (&["A3-"], Words, 36),                                                 // 1Password
    (&["ops_eyJ"], Base64, 100),                                           // 1Password
    (&["AGE-SECRET-KEY-"], Letters, 40),                                   // age
    // Data and monitoring.
    (&["dapi"], Hex, 32),                                                  // Databricks
    (&["4b1d"], Letters, 38),                                              // ClickHouse
    (&["pscale_tkn_", "pscale_oauth_", "pscale_pw_"], Dotted, 32),         // PlanetScale
    (&["sbp_", "sb_secret_"], Words, 30),                                  // Supabase
    (&["pnu_", "pnb_"], Letters, 36),                                      // Prefect
    (&["glsa_", "glc_", "eyJrIjoi"], Base64, 32),                          // Grafana
    (&["sntrys_", "sntryu_"], Base64, 40),                                 // Sentry
    (&["NRAK-", "NRII-"], Words, 27),                                      // New Relic
    (&["dt0c01.", "dt0s01.", "dt0s02."], Dotted, 80),                      // Dynatrace
    (&["phx_"], Letters, 40),                                              // PostHog
    // Models.
    (&["sk-"], Words, 32),                                                 // OpenAI, Anthropic
    (&["hf_", "api_org_"], Letters, 30),                                   // Hugging Face
    (&["pplx-", "gsk_", "xai-", "r8_"], Letters, 36),                      // Perplexity, Groq, xAI, Replicate
    (&["lsv2_", "pcsk_", "nvapi-"], Words, 40),                            // LangSmith, Pinecone, NVIDIA
    // Payments and shipping.
    (&["sk_live_", "sk_test_", "sk_prod_", "rk_live_", "rk_test_", "rk_prod_"], Words, 10), // Stripe
    (&["whsec_"], Base64, 10),                                             // Stripe, Svix
    (&["sq0atp-", "sq0csp-", "EAAA"], Words, 22),                          // Square
    (&["shpat_", "shpca_", "shppa_", "shpss_"], Letters, 32),              // Shopify
    (&["FLWSECK-", "FLWSECK_TEST-"], Words, 12),                           // Flutterwave
    (&["EZAK", "EZTK"], Letters, 54),                                      // EasyPost
    (&["shippo_live_", "shippo_test_"], Hex, 40),                          // Shippo
    (&["duffel_live_", "duffel_test_"], Dotted, 43),                       // Duffel
    (&["sm_aat_", "sm_pat_", "sm_sat_"], Letters, 16),                     // SettleMint
    // Messages and office work.
    (&["xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-"], Words, 10), // Slack
    (&["SG."], Dotted, 60),                                                // SendGrid
    (&["xkeysib-", "xsmtpsib-"], Words, 27),                               // Brevo
    (&["EAAB", "EAAC", "EAAG", "EAAM"], Letters, 90),                      // Meta
    (&["ntn_", "lin_api_", "rdme_"], Letters, 40),                         // Notion, Linear, ReadMe
    (&["PMAK-", "figd_"], Words, 27),                                      // Postman, Figma
    (&["pat-na1-", "pat-eu1-"], Words, 36),                                // HubSpot
    (&["p8e-"], Words, 32),                                                // Adobe
    (&["fio-u-"], Dotted, 64),                                             // Frame.io
    (&["s-s4t2ud-", "s-s4t2af-"], Hex, 64),                                // 42
];

/// What stands in the middle of the tokens of Terraform and Authress.
const INFIXES: [&str; 3] = [".atlasv1.", ".acc_", ".acc-"];

impl Scan<'_> {
    /// Looks at the start of a word.
    #[inline]
    pub(super) fn issued_token(&mut self, start: usize) -> Option<usize> {
        if self.bytes.len() - start < 14 {
            return None;
        }
        if self.byte_before(start) == Some(b'.')
            && let Some(end) = self.dotted_token(start)
        {
            return Some(end);
        }
        self.prefixed_token(start)
    }

    /// The pass does not stop at small letters, so a prefix such as `hvs.` lies behind it.
    fn dotted_token(&mut self, word: usize) -> Option<usize> {
        let start = skip_back(self.bytes, word, 12, |byte| {
            byte.is_ascii_lowercase() || byte == b'.'
        });
        if let Some(end) = self.prefixed_token(start) {
            return Some(end);
        }
        let rest = &self.bytes[word - 1..];
        if INFIXES
            .iter()
            .any(|infix| rest.starts_with(infix.as_bytes()))
            && self.has_body(word, Base64, 45)
        {
            let start = skip_back(self.bytes, word, 60, |byte| is_word(byte) || byte == b'.');
            return self.withhold(start..self.token_end(word, Base64));
        }
        // Vault's older tokens have so short a prefix that they must not read as a name.
        let end = word + skip(self.ahead(word, 25), 0, is_word);
        let is_vault_token = self.bytes[start..word] == *b"s."
            && !self.byte_before(start).is_some_and(is_word)
            && end - word == 24
            && is_random(&self.text[word..end]);
        if is_vault_token {
            self.withhold(start..end)
        } else {
            None
        }
    }

    #[inline]
    fn prefixed_token(&mut self, start: usize) -> Option<usize> {
        let rest = &self.bytes[start..];
        let mut rows = rows_for(rest.first_chunk()?);
        while rows != 0 {
            let (prefixes, body, least) = PREFIXES[rows.trailing_zeros() as usize];
            rows &= rows - 1;
            if let Some(prefix) = prefixes
                .iter()
                .find(|prefix| rest.starts_with(prefix.as_bytes()))
                && self.has_body(start + prefix.len(), body, least)
                && !self.is_inside_base64(start, prefix)
            {
                return self.withhold(start..self.token_end(start + prefix.len(), body));
            }
        }
        None
    }

    /// Tells a token from words such as `sk-learn-tutorial`, and from `ghp_xxxx…`.
    fn has_body(&self, start: usize, body: Body, least: usize) -> bool {
        let length = skip(self.ahead(start, least + 24), 0, |byte| body.has(byte));
        let value = &self.text[start..start + length];
        let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
        let mut parts = value.split(|c: char| !c.is_ascii_alphanumeric());
        length >= least
            && !is_placeholder(value)
            && (is_random(value)
                || has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase)
                || parts.any(|part| part.len() >= least.min(16)))
    }

    /// A picture or a certificate holds every short run of letters somewhere.
    fn is_inside_base64(&self, start: usize, prefix: &str) -> bool {
        let before = self.behind(start, 32);
        prefix.bytes().all(is_base64)
            && before.len() == 32
            && matches!(before[31], b'+' | b'/' | b'\n')
            && before[..31].iter().copied().all(is_base64)
            && is_random(&self.text[start - 32..start - 1])
            && self.ahead(start, 44).iter().copied().all(is_base64)
    }

    /// A token runs to the end of its word at least. A full stop after it is left out.
    fn token_end(&self, from: usize, body: Body) -> usize {
        let end = skip(self.bytes, from, |byte| is_word(byte) || body.has(byte));
        skip_back(self.bytes, end, end - from, |byte| byte == b'.')
    }

    /// Looks at a long word, for the tokens of MaxMind and Airtable.
    pub(super) fn marked_token(&mut self, word: Range<usize>) -> Option<usize> {
        let letters = &self.bytes[word.clone()];
        if letters.len() == 40 && letters.ends_with(b"_mmk") {
            return self.withhold(word);
        }
        let is_airtable = letters.len() == 17
            && letters.starts_with(b"pat")
            && self.byte(word.end) == Some(b'.')
            && self.has_body(word.end + 1, Hex, 64);
        if is_airtable {
            self.withhold(word.start..self.token_end(word.end + 1, Hex))
        } else {
            None
        }
    }

    /// Looks at digits that may be the id of a Telegram bot or a Meta app, before its secret.
    pub(super) fn numbered_token(&mut self, id: Range<usize>) -> Option<usize> {
        let least = match (id.len(), self.ahead(id.end, 3)) {
            (8..=10, b":AA") => 34,
            (15 | 16, [b'|' | b'%', ..]) => 27,
            _ => return None,
        };
        if !self.has_body(id.end + 1, Words, least) {
            return None;
        }
        self.withhold(id.start..self.token_end(id.end + 1, Words))
    }

    /// Looks at a `~`. A client secret of Microsoft Entra has a digit and `Q~` near its start.
    pub(super) fn entra_secret(&mut self, tilde: usize) -> Option<usize> {
        let is_part = |byte| is_word(byte) || byte == b'.' || byte == b'~';
        let [.., b'0'..=b'9', b'Q'] = self.behind(tilde, 2) else {
            return None;
        };
        if skip(self.ahead(tilde + 1, 31), 0, is_part) < 31 {
            return None;
        }
        self.withhold(skip_back(self.bytes, tilde, 5, is_part)..skip(self.bytes, tilde, is_part))
    }
}

/// The rows of `PREFIXES` that a word with this start may fit, as bits. Most words fit none.
fn rows_for(start: &[u8; 3]) -> u128 {
    static ROWS: [[u128; 128]; 3] = {
        let (mut rows, mut row) = ([[0; 128]; 3], 0);
        while row < PREFIXES.len() {
            let mut at = 0;
            while at < PREFIXES[row].0.len() {
                let prefix = PREFIXES[row].0[at].as_bytes();
                rows[0][prefix[0] as usize] |= 1 << row;
                rows[1][prefix[1] as usize] |= 1 << row;
                rows[2][prefix[2] as usize] |= 1 << row;
                at += 1;
            }
            row += 1;
        }
        rows
    };
    let [first, second, third] = start.map(|byte| usize::from(byte & 0x7f));
    ROWS[0][first] & ROWS[1][second] & ROWS[2][third]
}
