//! The cookies of one session (RFC 6265). They go to one API, so no domain is kept.

use std::time::{Duration, SystemTime};

use openapi2mcp_contract::Csrf;
use percent_encoding::percent_decode_str;
use reqwest::header::{COOKIE, HeaderMap, SET_COOKIE};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use crate::filter::Secrets;
use crate::upstream::encode::style::Problem;
use crate::upstream::encode::{Request, set_header};

const MAX_COOKIES: usize = 32;
/// A shorter value is a setting such as `dark`, which replies may well hold.
const SHORTEST_SECRET: usize = 8;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Jar(Vec<Cookie>);

#[derive(Deserialize, Serialize)]
struct Cookie {
    name: String,
    value: String,
    path: String,
    expires: Option<SystemTime>,
}

impl Jar {
    /// A session is kept as one token.
    pub fn from_token(value: &SecretString) -> Self {
        serde_json::from_str(value.expose_secret()).unwrap_or_default()
    }

    pub fn to_token(&self) -> SecretString {
        serde_json::to_string(self).unwrap_or_default().into()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|cookie| cookie.name == name)
    }

    /// Takes in what a reply sets or removes, and says whether it set any.
    pub fn update(&mut self, headers: &HeaderMap, secrets: &Secrets) -> bool {
        let mut is_set = false;
        for line in headers.get_all(SET_COOKIE) {
            let Some(cookie) = Cookie::parse(&String::from_utf8_lossy(line.as_bytes())) else {
                continue;
            };
            self.0
                .retain(|old| old.name != cookie.name || old.path != cookie.path);
            if cookie.is_live() {
                cookie.conceal(secrets);
                self.0.push(cookie);
                is_set = true;
            }
        }
        self.0.retain(Cookie::is_live);
        self.0.truncate(MAX_COOKIES);
        is_set
    }

    pub fn attach(
        &self,
        csrf: Option<&Csrf>,
        request: &mut Request<'_>,
        secrets: &Secrets,
    ) -> Result<(), Problem> {
        let mut pairs = Vec::new();
        for cookie in &self.0 {
            if cookie.is_live() && cookie.covers(request.url.path()) {
                cookie.conceal(secrets);
                pairs.push(format!("{}={}", cookie.name, cookie.value));
            }
        }
        if let Some(given) = request.headers.remove(COOKIE) {
            for pair in String::from_utf8_lossy(given.as_bytes()).split("; ") {
                if !self.has(pair.split('=').next().unwrap_or_default()) {
                    pairs.push(pair.to_owned());
                }
            }
        }
        if !pairs.is_empty() {
            set_header(&mut request.headers, "cookie", &pairs.join("; "))?;
        }
        if let Some(csrf) = csrf
            && let Some(cookie) = self.0.iter().rfind(|cookie| cookie.name == csrf.cookie)
        {
            // Scripts in a browser read the cookie decoded, and frameworks expect it so.
            let value = percent_decode_str(cookie.bare_value()).decode_utf8_lossy();
            set_header(&mut request.headers, &csrf.header, &value)?;
            // Over HTTPS, Django also wants to know where a write comes from.
            if !request.method.is_safe() && !request.headers.contains_key("origin") {
                let origin = request.url.origin().ascii_serialization();
                set_header(&mut request.headers, "origin", &origin)?;
            }
        }
        Ok(())
    }
}

impl Cookie {
    fn parse(line: &str) -> Option<Self> {
        let mut parts = line.split(';');
        let (name, value) = parts.next()?.split_once('=')?;
        if name.trim().is_empty() {
            return None;
        }
        let (mut path, mut expires, mut max_age) = ("/", None, None);
        for (key, text) in parts.filter_map(|part| part.split_once('=')) {
            let text = text.trim();
            match &*key.trim().to_ascii_lowercase() {
                "path" if text.starts_with('/') => path = text,
                "expires" => expires = parse_date(text),
                "max-age" => max_age = text.parse::<i64>().ok(),
                _ => {}
            }
        }
        if let Some(seconds) = max_age {
            let life = Duration::from_secs(seconds.try_into().unwrap_or(0));
            expires = SystemTime::now().checked_add(life);
        }
        Some(Self {
            name: name.trim().to_owned(),
            value: value.trim().to_owned(),
            path: path.to_owned(),
            expires,
        })
    }

    fn is_live(&self) -> bool {
        self.expires.is_none_or(|end| end > SystemTime::now())
    }

    fn covers(&self, path: &str) -> bool {
        path.strip_prefix(&self.path).is_some_and(|rest| {
            rest.is_empty() || rest.starts_with('/') || self.path.ends_with('/')
        })
    }

    fn bare_value(&self) -> &str {
        self.value.trim_matches('"')
    }

    fn conceal(&self, secrets: &Secrets) {
        if self.bare_value().len() >= SHORTEST_SECRET {
            secrets.add_obtained(&self.bare_value().into());
        }
    }
}

/// Many servers still write `01-Jan-1970`.
fn parse_date(text: &str) -> Option<SystemTime> {
    let date = httpdate::parse_http_date(text);
    date.or_else(|_| httpdate::parse_http_date(&text.replace('-', " ")))
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_ends_by_its_age_before_its_date() {
        for (attributes, is_live) in [
            ("", true),
            ("; Max-Age=0", false),
            ("; max-age=-1", false),
            ("; Max-Age=9223372036854775807", true),
            ("; Expires=Thu, 01 Jan 1970 00:00:00 GMT", false),
            ("; expires=Thu, 01-Jan-1970 00:00:01 GMT", false),
            ("; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT", true),
            ("; Expires=soon; HttpOnly", true),
        ] {
            let cookie = Cookie::parse(&format!("visit=a=b{attributes}")).unwrap();
            assert_eq!(
                (&*cookie.value, cookie.is_live()),
                ("a=b", is_live),
                "{attributes}"
            );
        }
    }

    #[test]
    fn a_path_covers_whole_segments() {
        let cookie = Cookie::parse("visit=1; Path=/api").unwrap();
        let covered = ["/api", "/api/books", "/apiary", "/"].map(|path| cookie.covers(path));
        assert_eq!(covered, [true, true, false, false]);
    }
}
