//! The status and the headers of a reply that carry meaning.

use openapi2mcp_contract::naming::HEADERS;
use openapi2mcp_contract::size::json_size;
use reqwest::StatusCode;
use serde_json::{Map, Value};

use super::{Filter, Filtered, Kept, Reply};
use crate::error::Error;

/// Where the new resource is, or where and when to ask about work that is not done.
const LOCATIONS: [&str; 5] = [
    "location",
    "content-location",
    "operation-location",
    "azure-asyncoperation",
    "retry-after",
];
const LONGEST: usize = 2000;

/// Headers as the API sent them, by their names in lower case.
pub(crate) struct Head {
    status: StatusCode,
    headers: Map<String, Value>,
}

impl Head {
    /// About what it takes in a result.
    pub fn size(&self) -> usize {
        if self.headers.is_empty() {
            return 0;
        }
        HEADERS.len() + json_size(&self.headers, usize::MAX) + 4
    }
}

impl Filter<'_> {
    /// Takes from a reply the headers that may come back.
    pub fn head(&self, reply: &Reply<'_>) -> Head {
        let mut names = Vec::new();
        if !self.selects {
            match reply.status.as_u16() {
                201 | 202 => names.extend(LOCATIONS),
                206 => names.push("content-range"),
                _ => {}
            }
            names.extend(reply.declared_headers.iter().map(|name| &**name));
        }
        names.extend(self.headers.iter().map(|name| &**name));
        let mut headers = Map::new();
        for name in names {
            let values = reply.headers.get_all(name).iter();
            let values: Vec<_> = values
                .map(|value| String::from_utf8_lossy(value.as_bytes()))
                .collect();
            let value = values.join(", ");
            if !value.is_empty() && value.len() <= LONGEST {
                headers.insert(name.to_owned(), value.into());
            }
        }
        Head {
            status: reply.status,
            headers,
        }
    }

    /// Headers are judged as fields, after the body, whose secrets they may repeat.
    pub fn add_head(&self, head: Head, reply: &mut Filtered) -> Result<(), Error> {
        let Head {
            status,
            mut headers,
        } = head;
        match reply.kept() {
            Kept::Status(shown) if shown.get("location").is_some() => {
                headers.shift_remove("location");
            }
            Kept::Status(_) => {}
            _ if matches!(status.as_u16(), 202 | 206 | 207) => reply.status = Some(status.as_u16()),
            _ => {}
        }
        if headers.is_empty() {
            return Ok(());
        }
        let (kept, withheld) = self.value(&headers.into())?.into_parts();
        if let Some(Value::Object(headers)) = kept.value() {
            reply.headers = headers;
        }
        let withheld = withheld.iter().map(|name| format!("{HEADERS}.{name}"));
        reply.withheld.extend(withheld);
        Ok(())
    }
}
