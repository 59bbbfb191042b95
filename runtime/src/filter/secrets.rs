//! The secrets that the server itself holds, whichever API they are for.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use secrecy::{ExposeSecret, SecretString};

use super::known::Known;
use crate::sync::lock;

/// Obtained tokens that are still searched for after they were replaced.
const REMEMBERED_TOKENS: usize = 64;

#[derive(Default)]
pub(crate) struct Secrets(Mutex<Held>);

#[derive(Default)]
struct Held {
    configured: Vec<SecretString>,
    obtained: VecDeque<SecretString>,
    known: Arc<Known>,
}

impl Secrets {
    pub fn add_configured(&self, secrets: Vec<SecretString>) {
        let mut held = lock(&self.0);
        held.configured.extend(secrets);
        held.index();
    }

    /// Called at each use, so that a token in use is never the one to be forgotten.
    pub fn add_obtained(&self, token: &SecretString) {
        let mut held = lock(&self.0);
        let is_same = |known: &SecretString| known.expose_secret() == token.expose_secret();
        if held.configured.iter().any(is_same) {
            return;
        }
        if let Some(index) = held.obtained.iter().position(is_same) {
            held.obtained.make_contiguous()[..=index].rotate_right(1);
            return;
        }
        held.obtained.push_front(token.clone());
        held.obtained.truncate(REMEMBERED_TOKENS);
        held.index();
    }

    /// Those that the server was started with.
    pub fn configured(&self) -> Vec<SecretString> {
        lock(&self.0).configured.clone()
    }

    pub(super) fn known(&self) -> Arc<Known> {
        Arc::clone(&lock(&self.0).known)
    }
}

impl Held {
    fn index(&mut self) {
        let mut known = Known::default();
        for secret in self.configured.iter().chain(&self.obtained) {
            known.add_credential(secret.expose_secret());
        }
        self.known = Arc::new(known);
    }
}
