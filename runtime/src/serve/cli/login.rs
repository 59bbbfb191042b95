//! `login` and `logout`: a person signs in to the API's issuer, for every server of theirs.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};

use clap::Args;

use super::{Status, print};
use crate::caller::Caller;
use crate::engine::Engine;
use crate::upstream::Upstream;
use crate::upstream::credentials::oauth::{Flow, Instruction, LoginRequest, OAuthClient};
use openapi2mcp_contract::{Applies, Credential, Endpoint};

#[derive(Args)]
pub(super) struct LoginCommand {
    /// The OAuth scheme, if there are several; API.SCHEME for one of `apis`
    scheme: Option<String>,
    /// Enter a code in a browser on any other machine
    #[arg(long)]
    device: bool,
    /// The port of the redirect URI, http://127.0.0.1:PORT/callback [default: any]
    #[arg(long, conflicts_with = "device")]
    port: Option<u16>,
    /// Ask for these scopes, in place of those that the tools need
    #[arg(long = "scope", value_name = "SCOPE", value_delimiter = ',')]
    scopes: Option<Vec<String>>,
    /// Only print the page to open
    #[arg(long)]
    no_browser: bool,
}

#[derive(Args)]
pub(super) struct LogoutCommand {
    /// The OAuth scheme [default: all]
    scheme: Option<String>,
}

impl LoginCommand {
    pub async fn run(self, engine: &Engine) -> Result<Status, String> {
        let Scheme { api, client, .. } = only(schemes(engine, self.scheme.as_deref())?)?;
        let credentials = &api.credentials;
        let credential = &client.credential;
        let has_only_device = credential.url_of(Endpoint::Device).is_some()
            && credential.url_of(Endpoint::Authorization).is_none()
            && self.port.is_none();
        let flow = if self.device || has_only_device {
            Flow::Device
        } else {
            let port = self.port.unwrap_or(0);
            Flow::Browser { port }
        };
        let opens_browser = !self.no_browser && io::stderr().is_terminal();
        let parameters = credentials.constants(&credential.parameters);
        let request = LoginRequest {
            flow,
            scopes: self.scopes,
            needed_scopes: needed_scopes(api, credential),
            parameters: parameters.map_err(|error| error.message)?,
            secret_parameters: credentials.secrets_among(&credential.parameters),
            instruct: &|instruction| instruct(&instruction, opens_browser),
        };
        let (path, is_renewable) = client.log_in(&request).await?;

        let mut report = format!("Signed in. The tokens are in {}\n", path.display());
        if !is_renewable {
            report +=
                "The issuer gave no refresh token, so sign in again when this one runs out.\n";
        }
        if !credentials.would_use_stored_login(&credential.name) {
            let stem = &credential.variable;
            report +=
                &format!("They are not used while {stem}, or another way to sign in, is set.\n");
        }
        print(report).map(|()| Status::Done)
    }
}

impl LogoutCommand {
    pub async fn run(self, engine: &Engine) -> Result<Status, String> {
        let mut was_signed_in = false;
        for Scheme { client, .. } in schemes(engine, self.scheme.as_deref())? {
            was_signed_in |= client.log_out().await?;
        }
        print(if was_signed_in {
            "The stored tokens are forgotten.\n"
        } else {
            "Nobody was signed in.\n"
        })?;
        Ok(Status::Done)
    }
}

#[derive(Clone)]
struct Scheme<'a> {
    /// Such as `oauth`, or `billing.oauth` in an API under `apis`.
    name: String,
    api: &'a Upstream,
    client: &'a OAuthClient,
}

/// Never none.
fn schemes<'a>(engine: &'a Engine, wanted: Option<&str>) -> Result<Vec<Scheme<'a>>, String> {
    let mut all = Vec::new();
    for api in engine.tools.apis() {
        for client in api.credentials.oauth_clients() {
            let name = match &api.contracts.label {
                Some(label) => format!("{label}.{}", client.credential.name),
                None => client.credential.name.to_string(),
            };
            all.push(Scheme { name, api, client });
        }
    }
    if all.is_empty() {
        return Err(
            "this server has no OAuth scheme that a person signs in to; \
                    `doctor` names the variables to set"
                .to_owned(),
        );
    }
    let Some(wanted) = wanted else {
        return Ok(all);
    };
    match all.iter().find(|scheme| scheme.name == wanted) {
        Some(scheme) => Ok(vec![scheme.clone()]),
        None => Err(format!(
            "there is no OAuth scheme `{wanted}`; name one of {}",
            names(&all)
        )),
    }
}

fn only(mut schemes: Vec<Scheme<'_>>) -> Result<Scheme<'_>, String> {
    if schemes.iter().any(|own| own.client.has_browser_flow()) {
        schemes.retain(|own| own.client.has_browser_flow());
    }
    match &schemes[..] {
        [only] => Ok(only.clone()),
        _ => Err(format!("name one of the schemes {}", names(&schemes))),
    }
}

fn names(schemes: &[Scheme<'_>]) -> String {
    let names = schemes.iter().map(|own| format!("`{}`", own.name));
    names.collect::<Vec<_>>().join(", ")
}

/// Under `--read-only`, those of the tools that only read.
fn needed_scopes(api: &Upstream, credential: &Credential) -> Vec<String> {
    let local = Caller::default();
    let mut scopes = BTreeSet::new();
    let tools = api
        .contracts
        .callers()
        .filter(|tool| api.admits(tool, &local));
    for operation in tools.flat_map(|tool| tool.own_operations()) {
        let mut named = operation.security.iter().flatten();
        if let Some(scope) = &operation.oauth_scope
            && (credential.applies == Applies::Always || named.any(|own| *own == credential.name))
        {
            scopes.extend(scope.split(' ').map(str::to_owned));
        }
    }
    scopes.into_iter().collect()
}

fn instruct(Instruction { url, user_code }: &Instruction<'_>, opens_browser: bool) {
    let mut stderr = io::stderr();
    if let Some(code) = user_code {
        let _ = writeln!(
            stderr,
            "To sign in with the code {code}, open this page:\n{url}"
        );
        return;
    }
    let _ = writeln!(stderr, "To sign in, open this page on this machine:\n{url}");
    if opens_browser {
        // The person can still open it by hand.
        let _ = open::that_detached(url.as_str());
    }
}
