//! A reply after the filter, and the ways to keep less of it.

use std::mem::take;

use openapi2mcp_contract::Text;
use openapi2mcp_contract::naming::{FIELDS, HEADERS};
use serde_json::{Map, Value};

use super::remarks::Remarks;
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
    /// Only one that says more than that all went well.
    pub status: Option<u16>,
    pub headers: Map<String, Value>,
    /// It is the start of a stream that had not ended in time.
    pub is_unfinished: bool,
    /// Why a list stops short. A notice says so too.
    pub failure: Option<Error>,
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
    /// For hand-written code. Bytes have no value.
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
            status: None,
            headers: Map::new(),
            is_unfinished: false,
            failure: None,
        }
    }

    pub fn kept(&self) -> &Kept {
        &self.kept
    }

    pub fn into_parts(self) -> (Kept, Vec<String>) {
        (self.kept, self.withheld)
    }

    pub(super) fn take_remarks(&mut self) -> Remarks {
        if self.is_unfinished {
            let notice = "The stream had not ended in time (--timeout); this is what had come.";
            self.notices.insert(0, notice.to_owned());
        }
        Remarks {
            status: self.status,
            headers: take(&mut self.headers),
            withheld: take(&mut self.withheld),
            notices: take(&mut self.notices),
            next: self.next.take(),
        }
    }

    /// Text of this syntax becomes JSON, if it has fields.
    pub fn with_fields(mut self, syntax: Option<Syntax>) -> Self {
        if let (Kept::Text(text), Some(syntax)) = (&self.kept, syntax)
            && let Some(json) = Document::read(&**text, syntax).to_json()
        {
            self.kept = Kept::Json(json);
        }
        self
    }

    /// Keeps only the list at a dotted path, or gives `None` if the reply lacks the path. XML cannot
    /// tell a list of one from a field, so from `is_markup` any value is a list.
    pub fn list_at(mut self, path: Option<&str>, is_markup: bool) -> Result<Option<Self>, Error> {
        let no_list =
            || Error::new("The reply has no list where the curation's `paginate` expects one.");
        let list = match (&self.kept, path) {
            (Kept::Status(_), _) => "[]".to_owned(),
            (Kept::Json(json), None) if json.root.form == Form::List => return Ok(Some(self)),
            (Kept::Json(json), _) if is_blank(json, &json.root) => "[]".to_owned(),
            (Kept::Json(json), Some(path)) if json.root.form == Form::Record => {
                match json.at(path) {
                    Some(list) if list.form == Form::List => json.raw(list.value).to_owned(),
                    Some(list) if is_blank(json, &list) => "[]".to_owned(),
                    Some(item) if is_markup => format!("[{}]", json.raw(item.value)),
                    Some(_) => return Err(no_list()),
                    None if ends_blank(json, path) => "[]".to_owned(),
                    None => return Ok(None),
                }
            }
            _ => return Err(no_list()),
        };
        self.kept = Kept::Json(Document::read(list, Syntax::Json));
        if let Some(path) = path {
            let within = |withheld: &String| {
                Some(withheld.strip_prefix(path)?.strip_prefix('.')?.to_owned())
            };
            self.withheld = self.withheld.iter().filter_map(within).collect();
        }
        Ok(Some(self))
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
            if is_hollow(&kept, &kept.root) && !is_hollow(json, &json.root) {
                let notice = "The reply has data, but none where the tool's `select` looks.";
                self.notices.push(notice.to_owned());
            }
            self.kept = Kept::Json(kept);
            self.withheld
                .retain(|path| paths.touch(path) || path.starts_with(HEADERS));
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

/// Null, `""` or `{}`, which is how many APIs write a list of nothing.
fn is_blank(json: &Document<'_>, node: &Node) -> bool {
    match node.form {
        Form::Null => true,
        Form::Text(_) => node.inner.is_empty(),
        Form::Record => json.fields(node).next().is_none(),
        _ => false,
    }
}

/// Whether something on the way to a dotted path is blank.
fn ends_blank(json: &Document<'_>, path: &str) -> bool {
    let mut holders = path
        .match_indices('.')
        .filter_map(|(end, _)| json.at(&path[..end]));
    holders.any(|holder| is_blank(json, &holder))
}

/// Whether a node holds nothing but records and lists. An empty list is an answer.
fn is_hollow(json: &Document<'_>, node: &Node) -> bool {
    let mut fields = json.fields(node).peekable();
    let is_filled_list = node.form == Form::List && fields.peek().is_some();
    (node.form == Form::Record || is_filled_list) && fields.all(|field| is_hollow(json, &field))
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
