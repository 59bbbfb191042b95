//! Finds the server of an operation: [`url`].

use openapi2mcp_contract::template::{self, Part};
use url::Url;

use super::Operation;
use super::reader::Reader;
use crate::spec::load::{Document, Node, Version};

impl Reader<'_> {
    /// Springfox writes its context path both as the base and into each path.
    pub(super) fn check_base_path(&mut self, operations: &[Operation]) {
        let root = self.document.root();
        let server = root.list("servers").find_map(|server| server.get("url"));
        let Some(node) = root.get("basePath").or(server) else {
            return;
        };
        let written = node.as_text().unwrap_or_default();
        let base = match written.split_once("//") {
            Some((_, address)) => address.split_once('/').unwrap_or_default().1,
            None => written,
        };
        let base = base.trim_matches('/');
        let start = format!("/{base}/");
        let mut paths = operations.iter().map(|each| format!("{}/", each.path));
        if !base.is_empty() && !operations.is_empty() && paths.all(|path| path.starts_with(&start))
        {
            self.warn(
                node,
                format!("every path repeats the base path, so requests go to /{base}/{base}/..."),
                "if the API has it only once, give --base-url without it",
            );
        }
    }
}

/// The first usable entry of the most specific `servers`, with no slash at its end.
pub(super) fn url(document: &Document, operation: Node, of_path: Option<Node>) -> Option<String> {
    let lists = [
        operation.get("servers"),
        of_path,
        document.root().get("servers"),
    ];
    match lists
        .into_iter()
        .flatten()
        .find(|list| list.items().next().is_some())
    {
        Some(list) => list
            .items()
            .find_map(|server| absolute(&filled(server)?, document.url())),
        None if document.version == Version::Swagger2 => {
            absolute(&from_host(document, operation), document.url())
        }
        // OpenAPI's default server is `/`.
        None => absolute("/", document.url()),
    }
}

/// A server's URL with the defaults of its variables.
fn filled(server: Node) -> Option<String> {
    let template = server.text("url").or_else(|| server.as_text())?;
    let mut url = String::new();
    for part in template::parts(template.trim()) {
        url += match part {
            Part::Text(text) => text,
            Part::Variable(variable) => {
                let declared = server.get("variables")?.get(variable.written)?;
                declared
                    .text("default")
                    .or_else(|| declared.list("enum").find_map(Node::as_text))?
            }
            Part::Unclosed => return None,
        };
    }
    Some(url)
}

/// Swagger 2.0's `schemes`, `host` and `basePath`. What is left out is the spec's own.
fn from_host(document: &Document, operation: Node) -> String {
    let root = document.root();
    let path = root
        .text("basePath")
        .unwrap_or_default()
        .trim_start_matches('/');
    let Some(host) = root
        .text("host")
        .map(|host| host.trim().trim_end_matches('/'))
        .filter(|host| !host.is_empty())
    else {
        return format!("/{path}");
    };
    let listed = operation.get("schemes").or_else(|| root.get("schemes"));
    let offers = |scheme: &&str| {
        listed
            .into_iter()
            .flat_map(Node::as_texts)
            .any(|name| name.eq_ignore_ascii_case(scheme))
    };
    match ["https", "http"].into_iter().find(offers) {
        _ if host.contains("://") => format!("{host}/{path}"),
        Some(scheme) => format!("{scheme}://{host}/{path}"),
        None => format!("//{host}/{path}"),
    }
}

fn absolute(written: &str, spec: Option<&Url>) -> Option<String> {
    if written.contains(['{', '}']) {
        return None;
    }
    let mut url = match spec {
        Some(spec) => spec.join(if written.is_empty() { "/" } else { written }),
        None if written.starts_with("//") => Url::parse(&format!("https:{written}")),
        None => Url::parse(written),
    }
    .ok()?;
    // A login that fetched the spec must not end up in generated code.
    url.set_username("").ok()?;
    url.set_password(None).ok()?;
    url.set_fragment(None);
    if !matches!(url.scheme(), "http" | "https") {
        return None;
    }
    Some(url.as_str().trim_end_matches('/').to_owned())
}
