//! Replicas with a shared store sign in once between them.
//!
//! A sign-in that the [`Renewer`](super::renewal::Renewer) finds needed first looks into the
//! store's [`Record`] of its grant. Only if that has no token does it take the record's lock and run.

mod keeper;
mod record;
#[cfg(test)]
mod tests;
mod turn;

use std::sync::Arc;

use futures::FutureExt;
use serde_json::json;

pub(super) use keeper::Keeper;

use super::renewal::{Reach, SignIn, digest};
use super::{Credentials, Scheme};
use crate::error::Error;
use crate::state::{Entry, Shared, Token, TokenKey};
use keeper::Chain;
use record::Record;
use turn::Turn;

impl Credentials {
    pub fn shares_a_refresh_token(&self) -> bool {
        let mut names = self.schemes.iter().map(|own| &own.credential.name);
        self.services.store.shared.is_some() && names.any(|name| self.spends_refresh_token(name))
    }

    /// The same sign-in, made through the shared store if there is one.
    pub(super) fn share(&self, scheme: &Scheme, sign_in: SignIn) -> Result<SignIn, Error> {
        let services = &self.services;
        let Some(shared) = &services.store.shared else {
            return Ok(sign_in);
        };
        let SignIn { key, reach, run } = sign_in;
        let (realm, chain) = match &reach {
            Reach::Process => return Ok(SignIn { key, reach, run }),
            Reach::Replicas => (self.realm(scheme)?, None),
            Reach::Refresh(successor) => {
                let chain = scheme
                    .keeper
                    .keep(successor, || self.chain(shared, successor));
                (self.realm(scheme)?, Some(chain))
            }
        };
        let turn = Turn {
            entry: match &chain {
                Some(chain) => Arc::clone(&chain.entry),
                None => Arc::new(self.entry(shared, &key, &realm)),
            },
            chain,
            store: Arc::clone(&services.store),
            key: key.clone(),
            realm,
            deadline: services.deadline(),
        };
        let run = turn.sign_in(run).boxed();
        Ok(SignIn { key, reach, run })
    }

    /// Passes a session's new cookies on. No call waits for that: at worst a replica signs in again.
    pub(super) fn share_update(&self, scheme: &Scheme, key: &TokenKey, session: Token) {
        let Some(shared) = &self.services.store.shared else {
            return;
        };
        let Ok(realm) = self.realm(scheme) else {
            return;
        };
        let (entry, slot) = (self.entry(shared, key, &realm), record::slot(key, &realm));
        tokio::spawn(async move {
            let revise = |record: &mut Record| record.revise(&slot, &session);
            let _ = entry.update(revise).await;
        });
    }

    /// What a token is for. Servers of one name and password may still call different APIs.
    fn realm(&self, scheme: &Scheme) -> Result<String, Error> {
        let credential = &scheme.credential;
        let server = credential
            .login
            .as_ref()
            .and_then(|own| own.server.as_deref());
        let api = self.base_url(server).ok().map(String::from);
        let parameters = self.constants(&credential.parameters)?;
        Ok(digest([&*json!([api, parameters]).to_string()]))
    }

    fn entry(&self, shared: &Arc<Shared>, key: &TokenKey, realm: &str) -> Entry {
        let secrets = match &self.state_key {
            Some(key) => vec![key.clone()],
            None => self.services.secrets.configured(),
        };
        let subject = digest([&*key.credential, &key.grant, realm]);
        Entry::keyed(shared, &secrets, &subject)
    }

    /// Its name depends on the first refresh token alone, so that no difference between replicas
    /// lets two of them spend it. Nor does a change of another credential lock them out of it.
    fn chain(&self, shared: &Arc<Shared>, successor: &TokenKey) -> Chain {
        let entry = Entry::unique(shared, self.state_key.as_slice(), &successor.grant);
        Chain {
            entry: Arc::new(entry),
            key: successor.clone(),
            store: Arc::clone(&self.services.store),
            secrets: Arc::clone(&self.services.secrets),
        }
    }
}
