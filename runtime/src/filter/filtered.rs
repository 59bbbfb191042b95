//! A reply after the filter, and the ways to keep less of it.

use openapi2mcp_contract::Text;
use openapi2mcp_contract::naming::FIELDS;
use serde_json::Value;

use super::select::Paths;
use super::tree::{Document, Form, Node, Syntax};
use crate::error::Error;

#[derive(Debug)]
pub(crate) struct Filtered {
    kept: Kept,
    /// The dotted paths that were removed.
    pub withheld: Vec<String>,
    pub notices: Vec<String>,
    pub next: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kept {
    /// Stands for a reply with no body.
    Status(Value),
    Json(Document<'static>),
    Text(String),
    Bytes {
        media_type: String,
        bytes: Vec<u8>,
    },
}

impl Kept {
    /// For expressions and hand-written code. Bytes have no value.
    pub fn value(&self) -> Option<Value> {
        match self {
            Self::Status(status) => Some(status.clone()),
            Self::Json(json) => Some(json.value(&json.root)),
            Self::Text(text) => Some(text.as_str().into()),
            Self::Bytes { .. } => None,
        }
    }
}

impl Filtered {
    pub(super) fn new(kept: Kept, withheld: Vec<String>) -> Self {
        Self {
            kept,
            withheld,
            notices: Vec::new(),
            next: None,
        }
    }

    pub fn kept(&self) -> &Kept {
        &self.kept
    }

    pub fn into_parts(self) -> (Kept, Vec<String>) {
        (self.kept, self.withheld)
    }

    /// Keeps only the list at a dotted path. A reply that lacks the path has an empty one.
    pub fn list_at(mut self, path: Option<&str>) -> Result<Self, Error> {
        let no_list =
            || Error::new("The reply has no list where the curation's `paginate` expects one.");
        let list = match (&self.kept, path) {
            (Kept::Status(_), _) => "[]",
            (Kept::Json(json), None) if json.root.form == Form::List => return Ok(self),
            (Kept::Json(json), None) if json.root.form == Form::Null => "[]",
            (Kept::Json(json), Some(path)) if json.root.form == Form::Record => match json.at(path)
            {
                Some(list) if list.form == Form::List => json.raw(list.value),
                Some(other) if other.form != Form::Null => return Err(no_list()),
                _ => {
                    if has_list_elsewhere(json, path) {
                        let notice = format!(
                            "The reply has a list, but none at `{path}`, where it is expected."
                        );
                        self.notices.push(notice);
                    }
                    "[]"
                }
            },
            _ => return Err(no_list()),
        };
        self.kept = Kept::Json(Document::read(list.to_owned(), Syntax::Json));
        if let Some(path) = path {
            let within = |withheld: &String| {
                Some(withheld.strip_prefix(path)?.strip_prefix('.')?.to_owned())
            };
            self.withheld = self.withheld.iter().filter_map(within).collect();
        }
        Ok(self)
    }

    /// Keeps only the curation's paths. What has no fields to choose from does not come back.
    pub fn select(mut self, paths: &[Text]) -> Result<Self, Error> {
        if paths.is_empty() || matches!(self.kept, Kept::Status(_)) {
            return Ok(self);
        }
        let paths = Paths::new(paths.iter().map(|path| &**path));
        if let Kept::Json(json) = &self.kept
            && let Some(kept) = paths.keep(json)
        {
            self.kept = Kept::Json(kept);
            self.withheld.retain(|path| paths.touch(path));
            return Ok(self);
        }
        Err(Error::new(
            "The request succeeded, but the reply has no fields to select from, so it is withheld.",
        ))
    }

    /// Keeps only the paths that the model asked for.
    pub fn narrow(mut self, asked: &[String]) -> Self {
        let Kept::Json(json) = &self.kept else {
            return self;
        };
        if asked.is_empty() || !json.root.has_fields() {
            return self;
        }
        let mut paths: Vec<&str> = asked.iter().map(String::as_str).collect();
        if json.root.form == Form::List {
            // The model sees a list under `result`, and may well start its paths there.
            if paths.contains(&"result") || !json.fields(&json.root).any(|item| item.has_fields()) {
                return self;
            }
            paths.extend(asked.iter().filter_map(|path| path.strip_prefix("result.")));
        }
        let paths = Paths::new(paths);
        let Some(kept) = paths.keep(json) else {
            return self;
        };
        if let (Some(before), Some(after)) = (first_names(json), first_names(&kept))
            && !before.is_empty()
            && after.is_empty()
        {
            let names = before.join(", ");
            self.notices
                .push(format!("{FIELDS} matched nothing. The reply has: {names}."));
        }
        self.kept = Kept::Json(kept);
        self.withheld.retain(|path| paths.touch(path));
        self
    }
}

fn has_list_elsewhere(json: &Document<'_>, path: &str) -> bool {
    let is_filled =
        |member: Node| member.form == Form::List && json.fields(&member).next().is_some();
    let first = path.split('.').next().unwrap_or(path);
    [path, first]
        .iter()
        .all(|key| json.field(&json.root, key).is_none())
        && json.fields(&json.root).any(is_filled)
}

/// Some names of the reply's fields, or of its first item's.
fn first_names(json: &Document<'_>) -> Option<Vec<String>> {
    let record = match json.root.form {
        Form::List => json.fields(&json.root).next()?,
        _ => json.root,
    };
    if record.form != Form::Record {
        return None;
    }
    let names = json
        .fields(&record)
        .take(40)
        .filter_map(|member| json.name(&member));
    Some(names.map(String::from).collect())
}
