//! One API: where it is, its credentials, its routes and its schemas.

use std::sync::{Arc, OnceLock};

use openapi2mcp_contract::{Contracts, Definitions, Operation, Tool};
use url::Url;

use super::credentials::{Credentials, Services, Variables, no_server};
use super::routes::Routes;
use super::transport::Transport;
use crate::caller::Caller;
use crate::context::Context;
use crate::error::Error;
use crate::filter::{Filter, Secrets};
use crate::settings::{Settings, parse_base_url};
use crate::state::Store;

pub(crate) struct Upstream {
    pub contracts: Arc<Contracts>,
    pub credentials: Credentials,
    pub transport: Arc<Transport>,
    /// Stands in place of the spec's servers.
    base_url: Option<Url>,
    read_only: bool,
    secrets: Arc<Secrets>,
    routes: OnceLock<Routes>,
}

impl Upstream {
    /// Adds the API's credentials to `secrets`. Fails with a message for whoever starts the server.
    pub fn new(
        contracts: Arc<Contracts>,
        settings: &Settings,
        variables: &Variables,
        secrets: &Arc<Secrets>,
        store: &Arc<Store>,
    ) -> Result<Self, String> {
        if let Some(url) = &settings.base_url {
            parse_base_url(url.as_str()).map_err(|problem| format!("--base-url: {problem}"))?;
        }
        let transport = Arc::new(Transport::new(&contracts.name, settings)?);
        let services = Services {
            transport: Arc::clone(&transport),
            store: Arc::clone(store),
            secrets: Arc::clone(secrets),
        };
        Ok(Self {
            credentials: Credentials::read(&contracts, variables, settings, services)?,
            transport,
            base_url: settings.base_url.clone(),
            read_only: settings.read_only,
            secrets: Arc::clone(secrets),
            routes: OnceLock::new(),
            contracts,
        })
    }

    pub fn base_url(&self, operation: &Operation) -> Result<Url, Error> {
        if let Some(url) = &self.base_url {
            return Ok(url.clone());
        }
        if let Some(server) = operation.server.as_ref().or(self.contracts.server.as_ref())
            && let Ok(url) = parse_base_url(server)
        {
            return Ok(url);
        }
        Err(no_server(&self.contracts.name))
    }

    /// Whether a caller may use one of this API's tools, by its name or by its route.
    pub fn admits(&self, tool: &Tool, caller: &Caller) -> bool {
        (tool.read_only || !self.read_only) && caller.may_use(tool)
    }

    pub fn definitions(&self) -> &Definitions {
        &self.contracts.definitions
    }

    /// The filter for a tool's replies, or without one for errors that arise before any is chosen.
    pub fn filter<'a>(&'a self, tool: Option<&'a Tool>, context: &'a Context) -> Filter<'a> {
        Filter::new(
            &self.contracts,
            tool,
            &self.secrets,
            &context.known,
            &context.trail,
        )
    }

    pub(super) fn routes(&self) -> &Routes {
        self.routes.get_or_init(|| Routes::new(&self.contracts))
    }
}
