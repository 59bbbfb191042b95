//! A reply after the filter, and the ways to keep less of it.

use serde_json::{Map, Value};

use crate::error::Error;
use openapi2mcp_contract::Text;
use openapi2mcp_contract::naming::FIELDS;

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
    Json(Value),
    Text(String),
    Bytes {
        media_type: String,
        bytes: Vec<u8>,
    },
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
        if let (Kept::Json(Value::Object(members)), Some(path)) = (&self.kept, path)
            && !members.contains_key(path)
            && !members.contains_key(path.split('.').next().unwrap_or(path))
            && members.values().any(|member| member.get(0).is_some())
        {
            let notice =
                format!("The reply has a list, but none at `{path}`, where it is expected.");
            self.notices.push(notice);
        }
        let list = match (self.kept, path) {
            (Kept::Status(_), _) => Some(Value::Null),
            (Kept::Json(list), None) => Some(list),
            (Kept::Json(Value::Object(mut members)), Some(path)) => {
                Some(members.shift_remove(path).unwrap_or_else(|| {
                    let taken = |mut value: Value, step| value.get_mut(step).map(Value::take);
                    path.split('.')
                        .try_fold(members.into(), taken)
                        .unwrap_or_default()
                }))
            }
            _ => None,
        };
        self.kept = Kept::Json(match list {
            Some(Value::Null) => Value::Array(Vec::new()),
            Some(list @ Value::Array(_)) => list,
            _ => {
                return Err(Error::new(
                    "The reply has no list where the curation's `paginate` expects one.",
                ));
            }
        });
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
        let paths: Vec<&str> = paths.iter().map(|path| &**path).collect();
        let is_readable = match &mut self.kept {
            _ if paths.is_empty() => return Ok(self),
            Kept::Status(_) => true,
            Kept::Json(value) => keep(value, &paths),
            Kept::Text(_) | Kept::Bytes { .. } => false,
        };
        self.report_only(&paths);
        is_readable.then_some(self).ok_or_else(|| {
            Error::new(
                "The request succeeded, but the reply has no fields to select from, \
                 so it is withheld.",
            )
        })
    }

    /// Keeps only the paths that the model asked for.
    pub fn narrow(mut self, paths: &[String]) -> Self {
        let Kept::Json(value @ (Value::Object(_) | Value::Array(_))) = &mut self.kept else {
            return self;
        };
        let has_fields = |item: &Value| item.is_object() || item.is_array();
        let is_plain_list = value
            .as_array()
            .is_some_and(|items| !items.iter().any(has_fields));
        if paths.is_empty() || is_plain_list {
            return self;
        }
        // The model sees a list under `result`, and may well start its paths there.
        let is_list = value.is_array();
        if is_list && paths.iter().any(|path| path == "result") {
            return self;
        }
        let unwrapped = paths
            .iter()
            .filter_map(|path| path.strip_prefix("result.").filter(|_| is_list));
        let paths: Vec<&str> = paths.iter().map(String::as_str).chain(unwrapped).collect();
        let first = |value: &Value| {
            value
                .get(0)
                .unwrap_or(value)
                .as_object()
                .map(|members| members.keys().take(40).cloned().collect::<Vec<_>>())
        };
        let before = first(value).unwrap_or_default();
        keep(value, &paths);
        if !before.is_empty() && first(value).is_some_and(|keys| keys.is_empty()) {
            self.notices.push(format!(
                "{FIELDS} matched nothing. The reply has: {}.",
                before.join(", ")
            ));
        }
        self.report_only(&paths);
        self
    }

    fn report_only(&mut self, paths: &[&str]) {
        self.withheld.retain(|withheld| {
            paths.iter().any(|path| {
                path.split('.')
                    .zip(withheld.split('.'))
                    .all(|(step, key)| step == "*" || step == key)
            })
        });
    }
}

/// Removes what no path names; lists add no step, and `*` is any key. False where the value has
/// no fields at all.
fn keep(value: &mut Value, paths: &[&str]) -> bool {
    match value {
        Value::Object(members) => members.retain(|key, member| {
            let rests = paths
                .iter()
                .filter_map(|path| path.strip_prefix(key).or_else(|| path.strip_prefix('*')));
            let deeper: Vec<&str> = rests
                .clone()
                .filter_map(|rest| rest.strip_prefix('.'))
                .collect();
            rests.clone().any(str::is_empty) || (!deeper.is_empty() && keep(member, &deeper))
        }),
        Value::Array(items) => items.retain_mut(|item| keep(item, paths)),
        other => return other.is_null(),
    }
    true
}

/// All that is shown of an error under `select`.
pub(super) fn code_and_message(body: &Value) -> Option<Value> {
    let holders = [body, &body["error"], &body["errors"][0], &body["Error"]];
    let first = |keys: &[&str]| {
        let mut candidates = keys
            .iter()
            .flat_map(|key| holders.iter().map(move |holder| &holder[key]));
        candidates
            .find(|value| value.is_string() || value.is_number())
            .cloned()
    };
    let code = first(&["code", "error_code", "Code"]).map(|code| ("code".to_owned(), code));
    let message = first(&[
        "message",
        "error_description",
        "Message",
        "detail",
        "title",
        "error",
    ]);
    let summary: Map<_, _> = code
        .into_iter()
        .chain(message.map(|message| ("message".to_owned(), message)))
        .collect();
    (!summary.is_empty()).then(|| summary.into())
}
