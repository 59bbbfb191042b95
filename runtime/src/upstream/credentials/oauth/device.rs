//! The device flow (RFC 8628), for a machine with no browser.

use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep};
use url::Url;

use super::OAuthClient;
use super::endpoints::{Purpose, is_web};
use super::person::{Instruction, Visit};
use super::request::{Form, Issued};
use crate::upstream::credentials::renewal::{Cause, Failure};
use crate::value::plain;

/// The interval where the issuer names none, and what `slow_down` adds to it.
const STEP: Duration = Duration::from_secs(5);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(200);
const LONGEST: Duration = Duration::from_secs(1800);

impl OAuthClient {
    pub(super) async fn on_device(
        &self,
        visit: &Visit<'_>,
        token_url: &Url,
    ) -> Result<Issued, Failure> {
        let url = self
            .endpoints
            .url(Purpose::Device, visit.base_url, &self.services);
        let client_id = Some(visit.client_id);
        let fields = visit.fields.clone().with("client_id", visit.client_id);
        let party = "The device endpoint";
        let reply = self.post(&url.await?, party, client_id, &fields).await?;
        let (Some(device_code), Some(user_code), Some(page)) = (
            reply["device_code"].as_str(),
            reply["user_code"].as_str(),
            page(&reply),
        ) else {
            return Err(Failure::refusal(
                "The device endpoint's reply lacks its codes or its page.",
            ));
        };
        (visit.request.instruct)(Instruction {
            url: &page,
            user_code: Some(&user_code.replace(char::is_control, "")),
        });

        let form = Form::grant("urn:ietf:params:oauth:grant-type:device_code")
            .with("device_code", device_code)
            .and(&visit.request.parameters);
        let end = Instant::now() + seconds(&reply["expires_in"]).unwrap_or(LONGEST);
        let mut interval = seconds(&reply["interval"]).unwrap_or(STEP);
        while Instant::now() < end {
            sleep(interval.max(SHORTEST_INTERVAL)).await;
            let failure = match self.token(token_url, client_id, &form).await {
                Ok(issued) => return Ok(issued),
                Err(failure) => failure,
            };
            match (failure.code.as_deref(), failure.cause) {
                (Some("authorization_pending"), _) => {}
                (Some("slow_down"), _) | (_, Cause::Trouble(_)) => interval += STEP,
                _ => return Err(failure),
            }
        }
        Err(Failure::trouble(
            "The code ran out before anybody signed in.",
        ))
    }
}

/// The last of these is Google's spelling.
fn page(reply: &Value) -> Option<Url> {
    let keys = [
        "verification_uri_complete",
        "verification_uri",
        "verification_url",
    ];
    let written = keys.into_iter().find_map(|key| reply[key].as_str())?;
    Url::parse(written).ok().filter(is_web)
}

fn seconds(value: &Value) -> Option<Duration> {
    Some(Duration::from_secs(plain(value).parse().ok()?).min(LONGEST))
}
