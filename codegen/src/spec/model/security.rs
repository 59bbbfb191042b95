//! Reads security schemes and the requirements that name them.

use indexmap::IndexMap;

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
                match kind(scheme.node) {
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
}

pub(super) fn requirements(security: Option<Node>) -> Vec<Vec<Requirement>> {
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

fn kind(node: Node) -> Option<SchemeKind> {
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
        "oauth2" | "openidconnect" => SchemeKind::OAuth {
            token_url: flow_url(node, "tokenUrl"),
            refresh_url: flow_url(node, "refreshUrl"),
        },
        "mutualtls" => SchemeKind::MutualTls,
        _ => return None,
    })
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
