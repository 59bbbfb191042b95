//! As much of a JSON-RPC message as this layer needs before `rmcp` reads all of it.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub(super) struct Envelope {
    id: Option<Value>,
    method: Option<String>,
    params: Option<Params>,
}

#[derive(Deserialize)]
struct Params {
    #[serde(rename = "requestId")]
    request_id: Option<Value>,
}

impl Envelope {
    pub fn of(body: &[u8]) -> Option<Self> {
        serde_json::from_slice(body).ok()
    }

    pub fn is_greeting(&self) -> bool {
        self.method.as_deref() == Some("initialize")
    }

    pub fn is_answer(&self) -> bool {
        self.id.is_some() && self.method.is_none()
    }

    /// The id of a request that may run a tool.
    pub fn call(&self) -> Option<&Value> {
        match self.method.as_deref()? {
            "tools/call" | "resources/read" => self.id.as_ref(),
            _ => None,
        }
    }

    /// The id of the request that this notification cancels.
    pub fn cancelled(&self) -> Option<&Value> {
        match (&self.id, self.method.as_deref()) {
            (None, Some("notifications/cancelled")) => self.params.as_ref()?.request_id.as_ref(),
            _ => None,
        }
    }
}
