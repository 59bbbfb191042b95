//! The variables that a host has to pass on to the server.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;

use super::host::Host;
use crate::engine::Engine;
use crate::upstream::Upstream;
use crate::upstream::credentials::Variables;
use openapi2mcp_contract::{CredentialKind, naming};

const SPEC_HEADER: &str = "OPENAPI2MCP_SPEC_HEADER";
const PROXIES: [&str; 8] = [
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "https_proxy",
    "http_proxy",
    "all_proxy",
    "no_proxy",
];
/// Where certificates and stored logins are, and where uvx finds this program.
const PLACES: [&str; 7] = [
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "XDG_STATE_HOME",
    "UV_INDEX",
    "UV_INDEX_URL",
    "UV_DEFAULT_INDEX",
    "UV_FIND_LINKS",
];

/// The server's own: credentials and pins.
pub(super) fn own(engine: &Engine) -> BTreeSet<String> {
    engine.tools.apis().iter().flat_map(variables_of).collect()
}

/// The same, and the flags that are given as variables.
pub(super) fn with_settings(engine: &Engine) -> BTreeSet<String> {
    let mut names = own(engine);
    let flags = naming::settings_prefix(&engine.contracts.name);
    names.extend(those_set().filter(|name| name.starts_with(&flags)));
    if engine.settings.is_served_from_spec && env::var_os(SPEC_HEADER).is_some() {
        names.insert(SPEC_HEADER.to_owned());
    }
    names
}

/// Those of the machine, which many programs read.
pub(super) fn common(host: Host, command: &str) -> BTreeSet<String> {
    let is_through_uv = Path::new(command).file_stem() == Some("uvx".as_ref());
    let mut names = BTreeSet::new();
    for name in those_set() {
        if name.starts_with("UV_") && !is_through_uv {
            continue;
        }
        let is_needed = PLACES.contains(&&*name) || name.starts_with("OTEL_");
        if PROXIES.contains(&&*name) || (is_needed && !host.passes_its_environment()) {
            names.insert(name);
        }
    }
    // Codex skips one that is unset, so its entry can hold on another network too.
    if host == Host::Codex {
        names.extend(PROXIES.map(str::to_owned));
    }
    names
}

fn those_set() -> impl Iterator<Item = String> {
    env::vars_os().filter_map(|(name, _)| name.into_string().ok())
}

fn variables_of(api: &Upstream) -> BTreeSet<String> {
    let mut variables: BTreeSet<String> = api
        .contracts
        .variables()
        .map(|(_, name)| name.to_owned())
        .collect();
    let context = crate::context::Context::default();
    let credentials = &api.contracts.credentials;
    let any_is_set = credentials
        .iter()
        .any(|credential| api.credentials.is_set(&credential.name, &context.caller));
    for credential in credentials {
        let credential = Variables::Process.locate(credential);
        let mut names = credential.login_variables();
        let usual = match credential.kind {
            _ if credential.login.is_some() => names.len(),
            CredentialKind::Basic => 2,
            _ => 1,
        };
        names.extend(credential.variables());
        names.extend(credential.spare_variables());
        let names = names.into_iter().enumerate();
        // Some hosts refuse an entry that names an unset variable, so what is in use decides.
        variables.extend(
            names
                .filter(|(index, name)| {
                    if any_is_set {
                        is_in_use(name)
                    } else {
                        *index < usual
                    }
                })
                .map(|(_, name)| {
                    let file = format!("{name}_FILE");
                    if env::var_os(&file).is_some() {
                        file
                    } else {
                        name
                    }
                }),
        );
    }
    variables
}

fn is_in_use(name: &str) -> bool {
    env::var_os(name)
        .or_else(|| env::var_os(format!("{name}_FILE")))
        .is_some()
}
