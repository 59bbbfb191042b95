//! Tells from the API's replies when a session in cookies has ended.

use openapi2mcp_contract::words;
use url::Url;

use crate::upstream::encode::Request;
use crate::upstream::send::redirect_target;
use crate::upstream::transport::Received;

/// What a reply says of the session that its request carried.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Fine,
    /// Frameworks answer an ended session as they do a forbidden request.
    Refused,
    /// A redirect to a login page, before the API did anything.
    TurnedAway,
    /// The same after a write, which may have ended the session itself.
    Ended,
}

impl Standing {
    pub fn of(request: &Request<'_>, received: &Received) -> Self {
        // 419 and 440 are Laravel's and IIS's own words for it.
        if matches!(received.status.as_u16(), 401 | 403 | 419 | 440) {
            return Self::Refused;
        }
        let Some(target) = redirect_target(received, &request.url) else {
            return Self::Fine;
        };
        if !is_login_page(&target) {
            return Self::Fine;
        }
        let path = request.url.path();
        let leads_back = target.query_pairs().any(|(_, value)| value.contains(path));
        if leads_back || request.method.is_safe() {
            Self::TurnedAway
        } else {
            Self::Ended
        }
    }
}

pub(in crate::upstream) fn is_login_page(url: &Url) -> bool {
    let page = url.path().trim_end_matches('/').rsplit('/').next();
    let name = page.unwrap_or_default().split('.').next();
    let name: String = words::split(name.unwrap_or_default()).collect();
    matches!(&*name, "login" | "logon" | "signin")
}
