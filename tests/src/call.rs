//! [`Call`], both ends of one tool call, with the assertions that tests make of it.

use serde_json::Value;

use crate::{Request, assert_has};

const REMARKS: [&str; 5] = ["_withheld", "_notice", "_next", "_status", "_headers"];

#[derive(Debug)]
pub struct Call {
    /// The whole JSON-RPC response.
    pub response: Value,
    /// What the API received during the call.
    pub sent: Vec<Request>,
}

impl Call {
    /// The result of a call that must have succeeded.
    #[track_caller]
    pub fn result(&self) -> &Value {
        let result = &self.response["result"];
        assert!(
            result["content"].is_array() && result["isError"] != true,
            "the call failed: {}",
            self.response
        );
        result
    }

    /// The structured result, less the server's remarks. The first text block must say the same.
    #[track_caller]
    pub fn data(&self) -> Value {
        let structured = &self.result()["structuredContent"];
        assert_eq!(self.result()["content"][0]["text"], structured.to_string());
        let mut data = structured
            .as_object()
            .expect("structuredContent is an object")
            .clone();
        data.retain(|key, _| !REMARKS.contains(&key.as_str()));
        data.into()
    }

    /// One of the server's remarks, such as `_next`; null if it made none.
    #[track_caller]
    pub fn remark(&self, key: &str) -> &Value {
        &self.result()["structuredContent"][key]
    }

    /// The paths in `_withheld`, sorted.
    #[track_caller]
    pub fn withheld(&self) -> Vec<&str> {
        let paths = self.remark("_withheld").as_array().into_iter().flatten();
        let mut paths: Vec<_> = paths.filter_map(Value::as_str).collect();
        paths.sort_unstable();
        paths
    }

    /// All text blocks, whether the call succeeded or not.
    pub fn text(&self) -> String {
        let blocks = self.response["result"]["content"]
            .as_array()
            .into_iter()
            .flatten();
        blocks.filter_map(|block| block["text"].as_str()).collect()
    }

    /// The only request of a call that must have succeeded.
    #[track_caller]
    pub fn request(&self) -> &Request {
        self.result();
        assert_eq!(self.sent.len(), 1, "wanted one request: {:?}", self.lines());
        &self.sent[0]
    }

    /// The method and target of each request.
    pub fn lines(&self) -> Vec<String> {
        self.sent.iter().map(Request::line).collect()
    }

    /// Asserts a tool error that holds `words`.
    #[track_caller]
    pub fn assert_fails(&self, words: &[&str]) -> &Self {
        assert_eq!(
            self.response["result"]["isError"],
            true,
            "wanted a tool error: {} after {:?}",
            self.response,
            self.lines()
        );
        assert_has(&self.text(), words);
        self
    }

    /// Asserts a tool error that holds `words` and came before any request.
    #[track_caller]
    pub fn assert_refused(&self, words: &[&str]) {
        self.assert_fails(words);
        assert!(
            self.sent.is_empty(),
            "a refused call sent {:?}",
            self.lines()
        );
    }

    /// Asserts a JSON-RPC error that came before any request.
    #[track_caller]
    pub fn assert_rpc_error(&self, code: i64) {
        assert_eq!(self.response["error"]["code"], code, "{}", self.response);
        assert!(
            self.sent.is_empty(),
            "a refused call sent {:?}",
            self.lines()
        );
    }
}
