//! One API: where it is, its credentials, its routes and its schemas.

use std::sync::{Arc, OnceLock};

use openapi2mcp_contract::{Contracts, Definitions, Operation, Tool};
use url::Url;

use super::budget::Budget;
use super::credentials::{Credentials, Services, Variables};
use super::routes::Routes;
use super::transport::Transport;
use crate::caller::Caller;
use crate::context::Context;
use crate::error::Error;
use crate::filter::{Filter, Secrets};
use crate::settings::{Destructive, Settings, parse_base_url};
use crate::state::Store;

pub(crate) struct Upstream {
    pub contracts: Arc<Contracts>,
    pub credentials: Credentials,
    pub transport: Arc<Transport>,
    /// The base URLs of the server's other APIs.
    pub(super) neighbours: Vec<Url>,
    /// Stands in place of the spec's servers.
    base_url: Option<Url>,
    pub read_only: bool,
    destructive: Destructive,
    secrets: Arc<Secrets>,
    routes: OnceLock<Routes>,
}

/// What all of a server's APIs start from.
pub(super) struct Shared<'a> {
    pub server: String,
    pub variables: &'a Variables,
    pub secrets: &'a Arc<Secrets>,
    pub store: &'a Arc<Store>,
    pub budget: Arc<Budget>,
}

impl Upstream {
    /// Adds the API's credentials to `secrets`. Fails with a message for whoever starts the server.
    pub(super) fn new(
        contracts: Arc<Contracts>,
        settings: &Settings,
        shared: &Shared<'_>,
    ) -> Result<Self, String> {
        let Shared {
            server,
            variables,
            secrets,
            store,
            budget,
        } = shared;
        if let Some(url) = &settings.base_url {
            parse_base_url(url.as_str()).map_err(|problem| format!("--base-url: {problem}"))?;
        }
        let transport = Arc::new(Transport::new(server, settings, Arc::clone(budget))?);
        let services = Services {
            transport: Arc::clone(&transport),
            store: Arc::clone(store),
            secrets: Arc::clone(secrets),
        };
        Ok(Self {
            credentials: Credentials::read(&contracts, server, variables, settings, services)?,
            transport,
            neighbours: Vec::new(),
            base_url: settings.base_url.clone(),
            read_only: settings.read_only,
            destructive: settings.destructive,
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
        Err(self.credentials.no_server())
    }

    /// Where an operation with no server of its own would go.
    pub(super) fn usual_base_url(&self) -> Option<Url> {
        self.base_url(&Operation::default()).ok()
    }

    /// Whether a caller may use one of this API's tools, by its name or by its route.
    pub fn admits(&self, tool: &Tool, caller: &Caller) -> bool {
        if self.destructive == Destructive::Off && tool.destructive && !tool.is_only_marked {
            return false;
        }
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
