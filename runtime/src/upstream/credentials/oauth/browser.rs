//! The authorization code flow with PKCE (RFC 7636), on loopback (RFC 8252).

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use ring::digest::{SHA256, digest};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use url::Url;

use super::OAuthClient;
use super::endpoints::Purpose;
use super::person::{Instruction, Visit, unguessable};
use super::request::{Form, Issued, is_code};
use crate::error::Error;
use crate::upstream::credentials::renewal::Failure;
use crate::upstream::encode::override_query;

const CALLBACK: &str = "/callback";
const PATIENCE: Duration = Duration::from_secs(600);
/// Other programs' cookies for 127.0.0.1 come along.
const MAX_HEAD: u64 = 256 << 10;

type Query = HashMap<String, String>;

impl OAuthClient {
    pub(super) async fn in_browser(
        &self,
        visit: &Visit<'_>,
        port: u16,
        token_url: &Url,
    ) -> Result<Issued, Failure> {
        let (endpoints, services) = (&self.endpoints, &self.services);
        let url = endpoints.url(Purpose::Authorization, visit.base_url, services);
        let mut url = url.await?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener
            .map_err(|error| Failure::trouble(format!("Port {port} cannot be used: {error}.")))?;
        let address = listener.local_addr().map_err(Error::from)?;
        let redirect_uri = format!("http://{address}{CALLBACK}");
        let (state, verifier) = (unguessable()?, unguessable()?);
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes()));
        // The URL is printed, and stays in the browser's history.
        let mut query = visit.fields.clone();
        for name in &visit.request.secret_parameters {
            query = query.with(name, "");
        }
        query = query
            .with("response_type", "code")
            .with("client_id", visit.client_id)
            .with("redirect_uri", &redirect_uri)
            .with("state", &state)
            .with("code_challenge", &challenge)
            .with("code_challenge_method", "S256");
        // OpenID Connect Core, 11: without it the request for a refresh token is ignored.
        let scope = query.get("scope").unwrap_or_default();
        if scope.split(' ').any(|own| own == "offline_access") && query.get("prompt").is_none() {
            query = query.with("prompt", "consent");
        }
        override_query(&mut url, &query.0);
        (visit.request.instruct)(Instruction {
            url: &url,
            user_code: None,
        });

        let Ok((answer, browser)) = timeout(PATIENCE, callback(&listener, &state)).await else {
            return Err(Failure::trouble("Nobody signed in within ten minutes."));
        };
        let issued = match (answer.get("code"), answer.get("error")) {
            (Some(code), None) => {
                let form = Form::grant("authorization_code")
                    .with("code", code)
                    .with("redirect_uri", &redirect_uri)
                    .with("code_verifier", &verifier)
                    .and(&visit.request.parameters);
                self.token(token_url, Some(visit.client_id), &form).await
            }
            (_, Some(code)) if is_code(code) => {
                Err(Failure::refusal(format!("The issuer refused ({code}).")))
            }
            _ => Err(Failure::refusal("The issuer sent no code.")),
        };
        let text = match issued {
            Ok(_) => "You are signed in. You can close this page.",
            Err(_) => "Signing in failed. The terminal says why.",
        };
        respond(browser, "200 OK", text).await;
        issued
    }
}

/// The first request that answers this very login. Browsers open connections that they never use,
/// so all are read at once.
async fn callback(listener: &TcpListener, state: &str) -> (Query, TcpStream) {
    let mut pending = FuturesUnordered::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => pending.push(read_answer(stream, state)),
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            },
            Some(read) = pending.next() => {
                if let Some(answer) = read {
                    return answer;
                }
            }
        }
    }
}

async fn read_answer(mut stream: TcpStream, state: &str) -> Option<(Query, TcpStream)> {
    let mut lines = BufReader::new((&mut stream).take(MAX_HEAD)).split(b'\n');
    let first = String::from_utf8(lines.next_segment().await.ok()??).ok()?;
    // To close with a part unread would reset the connection, and lose the page.
    while !lines.next_segment().await.ok()??.trim_ascii().is_empty() {}
    let target = first.split(' ').nth(1)?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let query: Query = url::form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect();
    if path == CALLBACK && query.get("state").is_some_and(|own| own == state) {
        return Some((query, stream));
    }
    respond(
        stream,
        "404 Not Found",
        "This is not the sign-in that is awaited.",
    )
    .await;
    None
}

async fn respond(mut stream: TcpStream, status: &str, text: &str) {
    let reply = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: {}\r\n\
         Cache-Control: no-store\r\nConnection: close\r\n\r\n{text}",
        text.len()
    );
    // The terminal tells the outcome too.
    let _ = stream.write_all(reply.as_bytes()).await;
}
