//! A shared store for tests, which can fail and restart. Nothing in it expires.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use futures::FutureExt;
use futures::future::{BoxFuture, ready};

use super::{Backend, Outage, Reading, Shared, Swap};
use crate::state::Store;
use crate::sync::lock;

#[derive(Clone, Default)]
pub(crate) struct Memory(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    values: HashMap<String, String>,
    restarts: u32,
    is_down: bool,
    /// The values of a standby that takes over after the next operation.
    standby: Option<HashMap<String, String>>,
}

impl Memory {
    /// The store of a new process of `server`.
    pub fn replica(&self, server: &str) -> Arc<Store> {
        Arc::new(Store::new(Some(Shared {
            backend: Box::new(self.clone()),
            server: server.to_owned(),
            address: String::new(),
        })))
    }

    pub fn snapshot(&self) -> HashMap<String, String> {
        lock(&self.0).values.clone()
    }

    pub fn stop(&self) {
        lock(&self.0).is_down = true;
    }

    pub fn restart(&self, values: HashMap<String, String>) {
        let mut contents = lock(&self.0);
        contents.restarts += 1;
        (contents.values, contents.is_down) = (values, false);
    }

    pub fn fail_over_soon(&self, values: HashMap<String, String>) {
        lock(&self.0).standby = Some(values);
    }

    fn answer<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&mut Contents) -> T,
    ) -> BoxFuture<'static, Result<T, Outage>> {
        let mut contents = lock(&self.0);
        if contents.is_down {
            let cause = "stopped".to_owned();
            return ready(Err(Outage { cause })).boxed();
        }
        let answer = operation(&mut contents);
        if let Some(values) = contents.standby.take() {
            (contents.values, contents.restarts) = (values, contents.restarts + 1);
        }
        ready(Ok(answer)).boxed()
    }
}

impl Backend for Memory {
    fn read<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Reading, Outage>> {
        self.answer(|contents| Reading {
            value: contents.values.get(name).cloned(),
            epoch: contents.restarts.to_string(),
        })
    }

    fn swap<'a>(&'a self, swap: Swap<'a>) -> BoxFuture<'a, Result<bool, Outage>> {
        self.answer(|Contents { values, .. }| {
            if values.get(swap.name).map(String::as_str) != swap.old {
                return false;
            }
            match swap.new {
                Some(new) => values.insert(swap.name.to_owned(), new.to_owned()),
                None => values.remove(swap.name),
            };
            true
        })
    }

    #[cfg(feature = "http")]
    fn spend<'a>(
        &'a self,
        _: &'a str,
        _: crate::state::Rate,
    ) -> BoxFuture<'a, Result<Option<std::time::Duration>, Outage>> {
        unimplemented!("the script that counts is tested in a real Valkey")
    }
}
