//! What `doctor` must know before it tries a credential.

use openapi2mcp_contract::CredentialKind;

use super::Credentials;
use super::oauth::Grant;
use super::source::TokenSource;

impl Credentials {
    /// Whether signing in may replace a refresh token whose successor ends with the process.
    pub fn spends_refresh_token(&self, name: &str) -> bool {
        self.scheme(name)
            .is_some_and(|own| matches!(own.source, TokenSource::OAuth(_, Grant::Refresh(_))))
    }

    /// Whether a sign-in that succeeds shows that the credential is right. A visitor gets cookies
    /// too, and neither a command's token nor a stored one has been shown to anybody.
    pub fn is_proven_by_sign_in(&self, name: &str) -> bool {
        self.scheme(name).is_some_and(|own| match &own.source {
            TokenSource::Login => !matches!(own.credential.kind, CredentialKind::Cookies { .. }),
            TokenSource::OAuth(client, Grant::Client | Grant::Person) => !client.has_stored_login(),
            TokenSource::OAuth(..) => true,
            _ => false,
        })
    }

    /// The variables of an OAuth client that are not set.
    pub fn unset_of_client(&self, name: &str) -> Vec<String> {
        let client = self.scheme(name).and_then(|own| own.client.as_ref());
        client.map(|own| own.unset()).unwrap_or_default()
    }
}
