//! What `doctor` says of `--store`.

use super::doctor::{Row, State};
use crate::engine::Engine;

pub(super) async fn check(engine: &Engine) -> Vec<Row> {
    let Some(shared) = &engine.store.shared else {
        return Vec::new();
    };
    let store = format!("the store at {}", shared.address);
    let mut rows = vec![match shared.probe().await {
        Ok(()) => (State::Ok, format!("{store} answers, and takes writes")),
        Err(outage) => (
            State::Failed,
            format!("{store} is unavailable: {}", outage.cause),
        ),
    }];
    if engine.settings.state_key.is_none() {
        let what = "--state-key: without it the store's tokens are sealed only by the credentials";
        rows.push((State::Unset, what.to_owned()));
    }
    rows
}
