//! A server's APIs. They share the secrets that are scrubbed and the memory for replies, and
//! nothing that is sent.

use std::collections::HashMap;
use std::sync::Arc;

use openapi2mcp_contract::{Contracts, Tool, naming};
use url::Url;

use super::budget::Budget;
use super::credentials::Variables;
use super::target::{Shared, Upstream};
use crate::filter::Secrets;
use crate::settings::{Settings, parse_base_url};
use crate::state::Store;

/// The main API first. Fails with a message for whoever starts the server.
pub(crate) fn connect(
    mut main: Contracts,
    settings: &Settings,
    variables: &Variables,
    secrets: &Arc<Secrets>,
    store: &Arc<Store>,
) -> Result<Vec<Upstream>, String> {
    let others = std::mem::take(&mut main.apis);
    let mut urls = api_urls(&settings.api_url, &others)?;
    let shared = Shared {
        server: main.name.to_string(),
        variables,
        secrets,
        store,
        budget: Arc::new(Budget::new(settings.reply_budget)),
    };
    let mut apis = vec![Upstream::new(Arc::new(main), settings, &shared)?];
    for contracts in others {
        let settings = Settings {
            base_url: urls.remove(contracts.label.as_deref().unwrap_or_default()),
            // It is a credential.
            client_cert: None,
            ..settings.clone()
        };
        apis.push(Upstream::new(Arc::new(contracts), &settings, &shared)?);
    }
    if apis.len() > 1 {
        introduce(&mut apis);
    }
    Ok(apis)
}

/// An error quotes no URL, which may hold a secret.
fn api_urls<'a>(given: &'a [String], apis: &[Contracts]) -> Result<HashMap<&'a str, Url>, String> {
    let labels: Vec<&str> = apis.iter().filter_map(|api| api.label.as_deref()).collect();
    let mut urls = HashMap::new();
    for text in given {
        if labels.is_empty() {
            return Err("--api-url: the curation has no `apis`; give --base-url".into());
        }
        let (label, url) = text.trim().split_once('=').unwrap_or_default();
        if !labels.contains(&label) {
            let hint = naming::hint(naming::nearest(label, labels.iter().copied()));
            let names = labels.join(", ");
            return Err(format!(
                "--api-url: give NAME=URL, with one of these names: {names}.{hint}"
            ));
        }
        let url = parse_base_url(url).map_err(|problem| format!("--api-url {label}: {problem}"))?;
        if urls.insert(label, url).is_some() {
            return Err(format!("--api-url: `{label}` is given twice; keep one"));
        }
    }
    Ok(urls)
}

/// Tells each API where the others are, since several may share an origin.
fn introduce(apis: &mut [Upstream]) {
    let mut bases = Vec::new();
    for (index, api) in apis.iter().enumerate() {
        let operations = api.contracts.callers().flat_map(Tool::own_operations);
        bases.extend(
            operations.filter_map(|operation| Some((index, api.base_url(operation).ok()?))),
        );
        bases.extend(api.usual_base_url().map(|url| (index, url)));
    }
    bases.sort();
    bases.dedup();
    for (index, api) in apis.iter_mut().enumerate() {
        let others = bases.iter().filter(|(owner, _)| *owner != index);
        api.neighbours = others.map(|(_, url)| url.clone()).collect();
    }
}
