//! An API's credentials: which of them a request needs, how each is obtained, and how it is put on
//! the request.

mod attach;
mod authorize;
mod choose;
mod command;
mod cookies;
mod history;
mod login;
pub(crate) mod oauth;
mod renewal;
mod session;
mod sharing;
mod source;
mod trial;
mod variables;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use openapi2mcp_contract::naming::{self, MARK};
use openapi2mcp_contract::{Applies, Contracts, Credential, Source, Text, Tool, sensitive, words};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

pub(crate) use authorize::{RoundTrip, TokenRequest};
pub(crate) use renewal::Services;
pub(super) use session::is_login_page;
pub(crate) use variables::{Variables, placeholder};

use crate::caller::Caller;
use crate::context::Context;
use crate::error::Error;
use crate::settings::{Settings, parse_base_url};
use crate::value::plain;
use choose::lacks;
use history::History;
use oauth::OAuthClient;
use renewal::Renewer;
use sharing::Keeper;
use source::TokenSource;
use variables::{Reader, Variable};

pub(crate) struct Credentials {
    contracts: Arc<Contracts>,
    /// The name of the server, which may have other APIs too.
    server: String,
    schemes: Vec<Scheme>,
    /// The variables that pin arguments and headers, or that a login reads.
    variables: BTreeMap<String, Variable>,
    /// A request goes out even if a credential is missing.
    anonymous: bool,
    /// `--base-url`.
    moved_to: Option<Url>,
    /// `--state-key`.
    state_key: Option<SecretString>,
    services: Services,
    is_stopping: AtomicBool,
}

struct Scheme {
    credential: Arc<Credential>,
    source: TokenSource,
    /// For an OAuth scheme, whichever way is in use.
    client: Option<Arc<OAuthClient>>,
    renewer: Renewer,
    keeper: Keeper,
    history: History,
}

impl Credentials {
    pub fn read(
        contracts: &Arc<Contracts>,
        server: &str,
        variables: &Variables,
        settings: &Settings,
        services: Services,
    ) -> Result<Self, String> {
        let mut credentials = Self {
            contracts: Arc::clone(contracts),
            server: server.to_owned(),
            schemes: Vec::new(),
            variables: BTreeMap::new(),
            anonymous: settings.anonymous,
            moved_to: settings.base_url.clone(),
            state_key: settings.state_key.clone(),
            services: services.clone(),
            is_stopping: AtomicBool::new(false),
        };
        let mut reader = Reader::new(contracts, variables, &services.secrets);
        let base_url = credentials.base_url(None).ok();
        for credential in &contracts.credentials {
            let credential = Arc::new(variables.locate(credential));
            let may_log_in = credentials.read_login(&credential, &mut reader)?;
            let home = oauth::Home {
                base_url: base_url.clone(),
                login_command: login_command(server, contracts, &credential, settings),
            };
            let client = OAuthClient::read(&credential, home, &services, &mut reader)?;
            let client = client.map(Arc::new);
            let source = TokenSource::read(&credential, client.clone(), may_log_in, &mut reader)?;
            credentials.schemes.push(Scheme {
                history: History::new(&source),
                source,
                credential,
                client,
                renewer: Renewer::default(),
                keeper: Keeper::default(),
            });
        }
        for (target, name) in contracts.variables() {
            let is_secret = sensitive::names_a_secret(target) || sensitive::names_a_secret(name);
            credentials.read_variable(name, is_secret, &mut reader)?;
        }
        reader.finish();
        Ok(credentials)
    }

    /// Says whether the credential has a login, and all that it needs.
    fn read_login(
        &mut self,
        credential: &Credential,
        reader: &mut Reader<'_>,
    ) -> Result<bool, String> {
        let Some(login) = &credential.login else {
            return Ok(false);
        };
        let mut is_complete = true;
        for (target, name) in login.variables() {
            let is_secret = sensitive::names_a_secret(target)
                || sensitive::names_a_secret(name)
                || !is_an_account(target, name);
            self.read_variable(name, is_secret, reader)?;
            is_complete &= self.variables.contains_key(name);
        }
        Ok(is_complete)
    }

    fn read_variable(
        &mut self,
        name: &str,
        is_secret: bool,
        reader: &mut Reader<'_>,
    ) -> Result<(), String> {
        let known = match self.variables.remove(name) {
            Some(known) => Some(known),
            None => reader.get(name)?,
        };
        if let Some(mut variable) = known {
            if is_secret {
                reader.conceal(&mut variable);
            }
            self.variables.insert(name.to_owned(), variable);
        }
        Ok(())
    }

    pub fn variable(&self, name: &str) -> Result<String, Error> {
        match self.variables.get(name) {
            Some(variable) => Ok(variable.text()),
            None => Err(Error::new(format!(
                "The server lacks a value for this tool: set {name}."
            ))),
        }
    }

    /// Whether a credential has a value for this caller.
    pub fn is_set(&self, name: &str, caller: &Caller) -> bool {
        self.scheme(name)
            .is_some_and(|scheme| scheme.source.is_set(caller))
    }

    /// The value of a credential that the spec declares as a parameter.
    pub(super) fn parameter(
        &self,
        name: &str,
        context: &Context,
        is_required: bool,
    ) -> Result<Option<String>, Error> {
        if context.omits(name) {
            return Ok(None);
        }
        let (caller, secrets) = (&context.caller, &self.services.secrets);
        if let Some(scheme) = self.scheme(name)
            && let Some(value) = scheme.source.at_hand(caller, secrets)
        {
            let value = attach::decoded(&scheme.credential, value.expose_secret());
            return Ok(Some(value.into_owned()));
        }
        if !is_required || self.anonymous {
            return Ok(None);
        }
        if context.dry_run {
            return Ok(Some(MARK.to_owned()));
        }
        match self.scheme(name) {
            Some(Scheme { credential, .. }) if self.is_set(name, caller) => {
                let variable = &credential.variable;
                Err(lacks(&format!(
                    "{variable}, since a parameter takes no fetched token"
                )))
            }
            _ => Err(lacks(&self.to_set(name))),
        }
    }

    /// The OAuth schemes that a person could sign in to.
    pub fn oauth_clients(&self) -> impl Iterator<Item = &OAuthClient> {
        let own = self.schemes.iter().filter(|own| !own.credential.exchange);
        own.filter_map(|scheme| scheme.client.as_deref())
    }

    /// Whether what `login` stores would be used, or a variable stands before it.
    pub fn would_use_stored_login(&self, name: &str) -> bool {
        use oauth::Grant::{Client, Person};
        self.scheme(name)
            .is_some_and(|own| matches!(own.source, TokenSource::OAuth(_, Client | Person)))
    }

    /// Lets a renewal reach the file of tokens or the shared store before the process ends. Each of
    /// its steps has a deadline. No call sends anything from now on.
    pub async fn settle(&self) {
        self.is_stopping.store(true, Ordering::SeqCst);
        for scheme in &self.schemes {
            let client = scheme.client.as_deref();
            if scheme.keeper.is_at_work() || client.is_some_and(OAuthClient::has_stored_login) {
                scheme.renewer.settle().await;
                scheme.keeper.finish().await;
            }
        }
    }

    async fn halt_if_stopping(&self) {
        if self.is_stopping.load(Ordering::SeqCst) {
            std::future::pending().await
        }
    }

    /// The names of those `sources` whose values are secrets.
    pub fn secrets_among<'a>(&self, sources: &'a [(Text, Source)]) -> Vec<&'a str> {
        let secrets = sources.iter().filter(|(name, source)| match source {
            Source::Variable(own) => self.variables.get(&**own).is_some_and(Variable::is_secret),
            _ => sensitive::names_a_secret(name),
        });
        secrets.map(|(name, _)| &**name).collect()
    }

    /// Those of `sources` that are the same for every caller, as text.
    pub fn constants(&self, sources: &[(Text, Source)]) -> Result<Vec<(String, String)>, Error> {
        let mut values = Vec::new();
        for (name, source) in sources {
            let value = match source {
                Source::Value(value) => plain(value).into_owned(),
                Source::Variable(variable) => self.variable(variable)?,
                _ => continue,
            };
            values.push((name.to_string(), value));
        }
        Ok(values)
    }

    /// The server's own values that go with every request, and so with a login.
    fn always_at_hand(&self) -> Vec<(Arc<Credential>, SecretString)> {
        let (nobody, secrets) = (Caller::default(), &self.services.secrets);
        let mut found = Vec::new();
        for scheme in &self.schemes {
            if scheme.credential.applies == Applies::Always
                && let Some(secret) = scheme.source.at_hand(&nobody, secrets)
            {
                found.push((Arc::clone(&scheme.credential), secret));
            }
        }
        found
    }

    /// Where the API as a whole is, unless a request has its `own` server.
    fn base_url(&self, own: Option<&str>) -> Result<Url, Error> {
        if let Some(url) = &self.moved_to {
            return Ok(url.clone());
        }
        let operations = self.contracts.callers().flat_map(Tool::own_operations);
        let others = operations.filter_map(|operation| operation.server.as_deref());
        let usual = self.contracts.server.as_deref();
        let mut servers = own.into_iter().chain(usual).chain(others);
        match servers.find_map(|server| parse_base_url(server).ok()) {
            Some(url) => Ok(url),
            None => Err(self.no_server()),
        }
    }

    pub(super) fn no_server(&self) -> Error {
        Error::new(match &self.contracts.label {
            Some(label) => format!(
                "the spec of `{label}` names no usable server; give --api-url {label}=URL or set {}",
                naming::setting(&self.server, "api-url")
            ),
            None => format!(
                "the spec names no usable server; give --base-url or set {}",
                naming::setting(&self.server, "base-url")
            ),
        })
    }

    fn scheme(&self, name: &str) -> Option<&Scheme> {
        let mut schemes = self.schemes.iter();
        schemes.find(|scheme| scheme.credential.name == name)
    }
}

fn login_command(
    server: &str,
    api: &Contracts,
    credential: &Credential,
    settings: &Settings,
) -> String {
    let scheme = match &api.label {
        Some(label) => format!(" {label}.{}", credential.name),
        None => String::new(),
    };
    if settings.is_served_from_spec {
        return format!("`openapi2mcp serve SPEC login{scheme}` with this server's flags");
    }
    format!("`{server}-mcp login{scheme}`")
}

/// Whatever else a login sends counts as a secret. Replies may well show who is signed in.
/// The API's name for the value decides, unless it is as vague as `id`.
fn is_an_account(target: &str, variable: &str) -> bool {
    const ACCOUNTS: &str = "account client database db domain email login mail org organization \
        project realm site tenant user username usr workspace";
    let subjects = [target, variable].map(subject);
    let mut subjects = subjects.iter().flatten();
    let Some(first) = subjects.next() else {
        return false;
    };
    ACCOUNTS.split_whitespace().any(|word| word == first)
        && !subjects.any(|word| sensitive::names_a_secret(word))
}

/// What a name is about: `user` in `user_id`, and `secret` in `secret_id`.
fn subject(name: &str) -> Option<String> {
    const VAGUE: [&str; 5] = ["address", "id", "identifier", "identity", "name"];
    let telling = words::split(name).filter(|word| !VAGUE.contains(&word.as_str()));
    telling.last()
}
