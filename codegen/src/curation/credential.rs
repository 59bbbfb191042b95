//! The curation's `credentials`.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Header;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CredentialRule {
    /// Needed for a scheme that the spec forgot, which is then sent with every request.
    #[serde(rename = "type")]
    pub kind: Option<CredentialType>,
    /// Where an `api_key` goes; by default a header.
    #[serde(rename = "in")]
    pub place: Option<KeyPlace>,
    /// The header, query parameter or cookie of an `api_key`.
    pub name: Option<String>,
    /// The variable that holds it, or the stem of those that do.
    pub env: Option<String>,
    /// What goes before the value, such as "token ".
    pub prefix: Option<String>,
    /// Each HTTP caller gives their own in this header of the MCP request.
    pub from_header: Option<String>,
    /// The key is handed out percent-encoded already.
    pub encoded: bool,
    /// The API's own login, by which the server gets the token or the cookies.
    pub login: Option<LoginRule>,
    /// For `cookies`: a cookie that every request repeats in a header.
    pub csrf: Option<CsrfRule>,
    /// More fields for OAuth's token request, such as `audience`.
    pub parameters: IndexMap<String, Header>,
    /// Each HTTP caller's verified token is traded for one of the API (RFC 8693).
    pub exchange: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CredentialType {
    Bearer,
    Basic,
    ApiKey,
    Oauth,
    Cookies,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum KeyPlace {
    Header,
    Query,
    Cookie,
}

/// The request that signs in. Anywhere in its values, `{env: NAME}` stands for that variable.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LoginRule {
    /// An operation id, or a method and a path of the spec.
    pub operation: Option<String>,
    /// A method and a path that the spec lacks, such as `POST /auth/token`.
    pub request: Option<String>,
    /// The body's media type. By default that of the spec, or else JSON.
    pub media_type: Option<String>,
    /// The parameters and the members of the body, by the API's names.
    pub arguments: IndexMap<String, Value>,
    /// Headers for this request alone.
    pub headers: IndexMap<String, Value>,
    /// For a login that takes HTTP's Basic scheme.
    pub basic: Option<BasicRule>,
    /// An expression over `reply` that gives the token.
    pub token: Option<String>,
    /// An expression over `reply` that gives the token's life in seconds.
    pub expires_in: Option<String>,
    /// An expression over `reply` that marks a successful reply as a refusal.
    pub error_when: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct BasicRule {
    pub user: Value,
    pub password: Value,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CsrfRule {
    pub cookie: String,
    pub header: String,
    /// The path that sets the cookie, for a login that needs it already.
    pub from: Option<String>,
}
