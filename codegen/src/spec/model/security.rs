//! Reads security schemes and the requirements that name them.

use indexmap::IndexMap;
use openapi2mcp_contract::Endpoint;

use super::parameter::Place;
use super::reader::Reader;
use super::{Location, Requirement, Scheme, SchemeKind};
use crate::spec::load::Node;

impl Reader<'_> {
    pub(super) fn schemes(&mut self) -> IndexMap<String, Scheme> {
        let root = self.document.root();
        let places = [
            (
                root.get("securityDefinitions"),
                root.file().child("securityDefinitions"),
            ),
            (
                root.get("components")
                    .and_then(|components| components.get("securitySchemes")),
                root.file().child("components").child("securitySchemes"),
            ),
        ];
        let mut schemes = IndexMap::new();
        for (map, origin) in places {
            let map = map.and_then(|map| self.follow(map).ok());
            for (name, node) in map.into_iter().flat_map(|map| map.node.members()) {
                let Ok(scheme) = self.follow(node) else {
                    continue;
                };
                match kind(scheme.node, root) {
                    Some(kind) => drop(schemes.insert(
                        name.to_owned(),
                        Scheme {
                            origin: origin.child(name),
                            kind,
                        },
                    )),
                    None if name.starts_with("x-") && !scheme.node.has("type") => {}
                    None => {
                        let message = format!(
                            "the security scheme `{name}` is incomplete or of an unknown type"
                        );
                        self.warn(
                            node,
                            message,
                            "mend it, or describe it under `credentials` in the curation",
                        );
                    }
                }
            }
        }
        schemes
    }

    /// The alternatives of a `security`, in which a scheme may go by a URI (OpenAPI 3.2).
    pub(super) fn requirements(&self, security: Option<Node>) -> Vec<Vec<Requirement>> {
        let mut alternatives = alternatives(security);
        for requirement in alternatives.iter_mut().flatten() {
            if requirement.scheme.contains(['#', '/'])
                && let Some(name) = self.scheme_at(&requirement.scheme)
            {
                requirement.scheme = name;
            }
        }
        alternatives
    }

    /// The name of the scheme that a URI leads to, unless that is itself a scheme's name.
    fn scheme_at(&self, uri: &str) -> Option<String> {
        let root = self.document.root();
        let schemes = root.get("components")?.get("securitySchemes")?;
        if schemes.has(uri) {
            return None;
        }
        let target = self.document.resolve(root, uri).ok()?;
        for (name, scheme) in schemes.members() {
            let referred = scheme
                .reference()
                .map(|to| self.document.resolve(scheme, to));
            let mut nodes = referred.into_iter().flatten().chain([scheme]);
            if nodes.any(|node| node.identity() == target.identity()) {
                return Some(name.to_owned());
            }
        }
        None
    }
}

fn alternatives(security: Option<Node>) -> Vec<Vec<Requirement>> {
    let single = security.filter(|node| node.members().next().is_some());
    security
        .into_iter()
        .flat_map(Node::items)
        .chain(single)
        .map(alternative)
        .collect()
}

fn alternative(node: Node) -> Vec<Requirement> {
    // A bare name must not read as the empty alternative, which needs no credential.
    if let Some(scheme) = node.json.as_str() {
        return vec![Requirement {
            scheme: scheme.to_owned(),
            scopes: Vec::new(),
        }];
    }
    node.members()
        .map(|(scheme, scopes)| Requirement {
            scheme: scheme.to_owned(),
            scopes: scopes.as_texts().map(str::to_owned).collect(),
        })
        .collect()
}

fn kind(node: Node, root: Node) -> Option<SchemeKind> {
    Some(match node.text("type")?.to_ascii_lowercase().as_str() {
        "http" => SchemeKind::Http(node.text("scheme")?.trim().to_owned()),
        word @ ("basic" | "bearer") => SchemeKind::Http(word.to_owned()),
        "apikey" => match Place::named(node.text("in")?)? {
            Place::Parameter(
                location @ (Location::Header | Location::Query | Location::Cookie),
            ) => SchemeKind::ApiKey {
                location,
                name: node.text("name")?.trim().to_owned(),
            },
            _ => return None,
        },
        "oauth2" | "openidconnect" => oauth(node, root),
        "mutualtls" => SchemeKind::MutualTls,
        _ => return None,
    })
}

fn oauth(scheme: Node, root: Node) -> SchemeKind {
    let code = flow(scheme, "authorizationCode", "accessCode");
    let device = flow(scheme, "deviceAuthorization", "deviceAuthorization");
    let password = flow(scheme, "password", "password");
    let mut endpoints = Vec::new();
    for (endpoint, holder, key) in [
        (Endpoint::Discovery, Some(scheme), "openIdConnectUrl"),
        (Endpoint::Discovery, Some(scheme), "oauth2MetadataUrl"),
        (Endpoint::Authorization, code, "authorizationUrl"),
        (Endpoint::CodeToken, code, "tokenUrl"),
        (Endpoint::Device, device, "deviceAuthorizationUrl"),
        (Endpoint::DeviceToken, device, "tokenUrl"),
        (Endpoint::PasswordToken, password, "tokenUrl"),
    ] {
        if let Some(url) = holder.and_then(|holder| holder.text(key))
            && !url.trim().is_empty()
        {
            endpoints.push((endpoint, url.trim().to_owned()));
        }
    }
    let token_url = flow_url(scheme, "tokenUrl");
    let refresh_url = flow_url(scheme, "refreshUrl");
    let others = endpoints.iter().map(|(_, url)| url);
    let mut urls = token_url.iter().chain(&refresh_url).chain(others);
    let server = root.list("servers").find_map(|server| server.text("url"));
    SchemeKind::OAuth {
        in_folder: server.is_some_and(|url| url.trim().ends_with('/'))
            && urls.any(|url| !url.starts_with('/') && !url.contains("://")),
        token_url,
        refresh_url,
        endpoints,
    }
}

/// A flow by its name in OpenAPI 3, or by that in Swagger 2.0.
fn flow<'d>(scheme: Node<'d>, name: &str, old_name: &str) -> Option<Node<'d>> {
    if scheme.text("flow") == Some(old_name) {
        return Some(scheme);
    }
    scheme.get("flows")?.get(name)
}

/// A URL of the flow that suits a server best. Swagger 2.0 has one flow, in the scheme itself.
fn flow_url(scheme: Node, key: &str) -> Option<String> {
    let names = [
        "clientCredentials",
        "authorizationCode",
        "password",
        "deviceAuthorization",
        "implicit",
    ];
    let flows = names
        .into_iter()
        .filter_map(|name| scheme.get("flows")?.get(name));
    flows
        .chain([scheme])
        .filter_map(|flow| flow.text(key))
        .map(str::trim)
        .find(|url| !url.is_empty())
        .map(str::to_owned)
}
