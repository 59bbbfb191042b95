//! A signal must not end the process between a renewal's request and the storing of its answer,
//! since the issuer has spent the old refresh token by then. Nor must it cost a call its record.

use std::io::{self, Write};
use std::sync::Arc;

use futures::future::OptionFuture;
use tokio::runtime::Runtime;
#[cfg(unix)]
use tokio::signal::unix::{
    Signal as Hangup, Signal as Interrupt, Signal as Terminate, SignalKind, signal,
};
#[cfg(windows)]
use tokio::signal::windows::{
    self, CtrlC as Interrupt, CtrlClose as Hangup, CtrlShutdown as Terminate,
};

use crate::engine::Engine;
use crate::observe::Log;
use crate::upstream::Upstream;

const HANGUP: i32 = 1;

/// Makes the first signal cancel the calls, and wait for their records and for a renewal; a second
/// does not wait. A server with nothing to wait for leaves signals as they are.
pub(super) fn settle_before_exit(
    engine: &Arc<Engine>,
    runtime: &Runtime,
    listens: bool,
) -> Result<(), String> {
    if !engine.observers.keep_records() && !engine.tools.apis().iter().any(may_use_stored_login) {
        return Ok(());
    }
    // Under `nohup` a process outlives a hangup. Where that is unknown, only a listener does.
    let heeds_hangup = is_hangup_ignored().map_or(!listens, |is_ignored| !is_ignored);
    // A listener drains its calls at the other signals.
    if listens && !heeds_hangup {
        return Ok(());
    }
    let _entered = runtime.enter();
    let mut signals =
        Signals::new(heeds_hangup).map_err(|error| format!("cannot handle signals: {error}"))?;
    let engine = Arc::clone(engine);
    runtime.spawn(async move {
        let mut number = signals.next().await;
        while listens && number != HANGUP {
            number = signals.next().await;
        }
        tokio::select! {
            () = stop(&engine) => {}
            _ = signals.next() => {}
        }
        // What a shell reports of a process that the signal has killed.
        std::process::exit(128 + number)
    });
    Ok(())
}

async fn stop(engine: &Arc<Engine>) {
    engine.observers.stop();
    tokio::join!(engine.settle(), engine.flush());
    let _ = tokio::task::spawn_blocking(|| Log.flush()).await;
}

/// Only Linux tells safe code which signals are ignored.
fn is_hangup_ignored() -> Option<bool> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
    ignored.map(|mask| mask & (1 << (HANGUP - 1)) != 0)
}

fn may_use_stored_login(api: &Upstream) -> bool {
    // A refresh token in the shared store is one too.
    if api.credentials.shares_a_refresh_token() {
        return true;
    }
    let mut clients = api.credentials.oauth_clients();
    clients.any(|client| {
        api.credentials
            .would_use_stored_login(&client.credential.name)
    })
}

struct Signals {
    hangup: Option<Hangup>,
    interrupt: Interrupt,
    terminate: Terminate,
}

impl Signals {
    #[cfg(unix)]
    fn new(heeds_hangup: bool) -> io::Result<Self> {
        Ok(Self {
            hangup: heeds_hangup
                .then(|| signal(SignalKind::hangup()))
                .transpose()?,
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }

    #[cfg(windows)]
    fn new(heeds_hangup: bool) -> io::Result<Self> {
        Ok(Self {
            hangup: heeds_hangup.then(windows::ctrl_close).transpose()?,
            interrupt: windows::ctrl_c()?,
            terminate: windows::ctrl_shutdown()?,
        })
    }

    /// The signal's number on Unix.
    async fn next(&mut self) -> i32 {
        let hangup = OptionFuture::from(self.hangup.as_mut().map(Hangup::recv));
        tokio::select! {
            Some(_) = hangup => HANGUP,
            _ = self.interrupt.recv() => 2,
            _ = self.terminate.recv() => 15,
        }
    }
}
