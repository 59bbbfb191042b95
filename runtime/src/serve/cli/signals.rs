//! A signal must not end the process between a renewal's request and the storing of its answer,
//! since the issuer has spent the old refresh token by then.

use std::io;
use std::sync::Arc;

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
use crate::upstream::Upstream;

/// Makes the first signal wait for a renewal; a second does not. A server that can use no stored
/// login leaves signals as they are.
pub(super) fn settle_before_exit(engine: &Arc<Engine>, runtime: &Runtime) -> Result<(), String> {
    if !engine.tools.apis().iter().any(may_use_stored_login) {
        return Ok(());
    }
    let _entered = runtime.enter();
    let mut signals = Signals::new().map_err(|error| format!("cannot handle signals: {error}"))?;
    let engine = Arc::clone(engine);
    // A task of its own, since `call` blocks its thread while it asks a question.
    runtime.spawn(async move {
        let number = signals.next().await;
        tokio::select! {
            () = engine.settle() => {}
            _ = signals.next() => {}
        }
        // What a shell reports of a process that the signal has killed.
        std::process::exit(128 + number)
    });
    Ok(())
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
    hangup: Hangup,
    interrupt: Interrupt,
    terminate: Terminate,
}

impl Signals {
    #[cfg(unix)]
    fn new() -> io::Result<Self> {
        Ok(Self {
            hangup: signal(SignalKind::hangup())?,
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }

    #[cfg(windows)]
    fn new() -> io::Result<Self> {
        Ok(Self {
            hangup: windows::ctrl_close()?,
            interrupt: windows::ctrl_c()?,
            terminate: windows::ctrl_shutdown()?,
        })
    }

    /// The signal's number on Unix.
    async fn next(&mut self) -> i32 {
        tokio::select! {
            _ = self.hangup.recv() => 1,
            _ = self.interrupt.recv() => 2,
            _ = self.terminate.recv() => 15,
        }
    }
}
