//! Reads the operations of every path: [`Reader::operations`].

use super::parameter::{Declared, Place};
use super::reader::Reader;
use super::{Location, Operation, path, postgrest, server, upload};
use crate::diagnostic::Origin;
use crate::spec::load::Node;

const METHODS: [&str; 9] = [
    "get", "put", "post", "delete", "options", "head", "patch", "trace", "query",
];

const OVERLOADS: &str = "x-ms-paths";

/// A path item, and the one that its `$ref` names.
#[derive(Clone, Copy)]
struct PathItem<'d> {
    path: &'d str,
    own: Node<'d>,
    target: Node<'d>,
    /// The last reference on the way to the target.
    through: Option<&'d str>,
}

impl<'d> PathItem<'d> {
    fn get(self, key: &str) -> Option<Node<'d>> {
        self.own.get(key).or_else(|| self.target.get(key))
    }

    /// Each operation with its method and its origin. `origin` is the path item's.
    fn operations(self, origin: &Origin) -> Vec<(&'d str, Node<'d>, Origin)> {
        let inherited = self
            .target
            .members()
            .filter(|(key, _)| self.through.is_some() && !self.own.has(key));
        let mut operations = Vec::new();
        for (key, node) in self.own.members().chain(inherited) {
            if key == "additionalOperations" {
                operations.extend(
                    node.members()
                        .map(|(method, node)| (method, node, origin.child(key).child(method))),
                );
            } else if METHODS
                .iter()
                .any(|method| method.eq_ignore_ascii_case(key))
            {
                operations.push((key, node, origin.child(key)));
            }
        }
        operations
    }
}

impl<'d> Reader<'d> {
    pub(super) fn operations(&mut self) -> Vec<Operation> {
        let mut operations = Vec::new();
        self.add_operations("paths", &mut operations);
        // Azure's specs put there the operations that only a query tells apart.
        self.add_operations(OVERLOADS, &mut operations);
        self.reading = None;
        operations
    }

    fn add_operations(&mut self, key: &str, operations: &mut Vec<Operation>) {
        let root = self.document.root();
        let paths = root.file().child(key);
        for (path, own) in root.map(key).filter(|(path, _)| !path.starts_with("x-")) {
            self.reading = None;
            // The methods behind a broken reference are unknown, but those beside it still work.
            let (target, through) = self
                .follow(own)
                .map_or((own, None), |item| (item.node, item.through));
            let item = PathItem {
                path,
                own,
                target,
                through,
            };
            for (method, node, origin) in item.operations(&paths.child(path)) {
                let mut operation = Operation {
                    origin,
                    method: method.to_ascii_uppercase().as_str().into(),
                    path: path.to_owned(),
                    is_overload: key == OVERLOADS,
                    ..Operation::default()
                };
                self.reading = Some(operations.len());
                operation.unsupported = self.operation(&mut operation, node, item).err();
                operations.push(operation);
            }
        }
    }

    /// Fills in as much of an operation as can be read.
    fn operation(
        &mut self,
        operation: &mut Operation,
        node: Node<'d>,
        item: PathItem<'d>,
    ) -> Result<(), String> {
        let followed = self.follow(node)?;
        let (node, through) = (followed.node, followed.through.or(item.through));
        if !node.is_object() {
            let why = format!("{} {} is not an object", operation.method, item.path);
            self.warn(node, why.clone(), "describe the operation, or remove it");
            return Err(why);
        }
        describe(operation, node, item);
        let root = self.document.root();
        operation.server = server::url(self.document, node, item.get("servers"));
        operation.security =
            self.requirements(node.get("security").or_else(|| root.get("security")));
        let requirements = operation.security.iter().flatten();
        self.spend(
            requirements
                .map(|requirement| 64 * (1 + requirement.scopes.len()))
                .sum(),
        );
        operation.replies = self.replies(node, through);
        operation.links = self.links(node);

        let lists = item
            .get("parameters")
            .into_iter()
            .chain(node.get("parameters"));
        let Declared { parameters, broken } = self.declared(lists.flat_map(Node::items), through);
        let in_path = parameters
            .iter()
            .filter(|each| each.place == Place::Parameter(Location::Path));
        let names: Vec<&str> = in_path.map(|each| each.name).collect();
        let mut path = path::read(item.path, &names);
        if operation.is_overload {
            path.template = path::without_dummy_keys(&path.template);
        }
        operation.parameters = self.parameters(&parameters, &path, node);
        if path.template != operation.path {
            operation.key = Some(std::mem::replace(&mut operation.path, path.template));
        }
        operation.body = self.body(node, &parameters, through)?;
        upload::mend(operation);
        postgrest::mend(operation, &parameters);
        if !operation
            .method
            .as_str()
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
            || operation.method.as_str().is_empty()
        {
            return Err(format!("`{}` is not an HTTP method", operation.method));
        }
        broken.map_or(Ok(()), Err)
    }
}

const MCP_EXTENSIONS: [&str; 2] = ["x-mcp", "x-speakeasy-mcp"];

fn describe<'d>(operation: &mut Operation, node: Node<'d>, item: PathItem<'d>) {
    // The path item's text stands in only for an operation that has none at all.
    let has_text = node.has("summary") || node.has("description");
    let text = |key| {
        if has_text {
            node.get(key)
        } else {
            item.get(key)
        }
        .and_then(Node::as_text)
    };
    operation.summary = text("summary").unwrap_or_default().to_owned();
    operation.description = text("description").unwrap_or_default().to_owned();
    operation.shares_text = !has_text && item.operations(&operation.origin).len() > 1;
    operation.id = node
        .text("operationId")
        .filter(|id| !id.trim().is_empty())
        .map(str::to_owned);
    operation.tags = node
        .get("tags")
        .into_iter()
        .flat_map(Node::as_texts)
        .map(str::to_owned)
        .collect();
    operation.deprecated = node.flag("deprecated") == Some(true);
    operation.hidden_by = hidden_by(node, item);
    operation.tool_name = mcp_setting(node, "name");
    operation.tool_description = mcp_setting(node, "description");
}

/// The extension that keeps an operation from being a tool. Its own overrides its path's.
fn hidden_by<'d>(node: Node<'d>, item: PathItem<'d>) -> Option<&'static str> {
    let internal = node.get("x-internal").or(item.get("x-internal"));
    if internal.and_then(Node::as_flag) == Some(true) {
        return Some("x-internal");
    }
    MCP_EXTENSIONS
        .into_iter()
        .find(|key| node.get(key).or(item.get(key)).is_some_and(is_off))
}

fn is_off(settings: Node) -> bool {
    settings.as_flag().or(settings.flag("enabled")) == Some(false)
        || settings.flag("disabled") == Some(true)
}

fn mcp_setting(node: Node, key: &str) -> Option<String> {
    let setting = MCP_EXTENSIONS
        .into_iter()
        .find_map(|name| node.get(name)?.text(key));
    setting.map(str::to_owned)
}
