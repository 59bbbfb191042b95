//! Serving many callers over HTTP. One [`Endpoint`] answers every request, whether it came to the
//! listener that [`serve`] opens or to an [`HttpService`] in another program.

mod accept;
mod auth;
mod direct;
mod endpoint;
mod envelope;
mod legacy_sse;
mod limits;
mod listen;
mod options;
mod outliving;
mod reply;
mod running;
mod service;
mod site;
mod streamable;

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::runtime::Runtime;

pub(crate) use auth::NewKey;
pub(crate) use options::Options;
pub use service::HttpService;

use crate::engine::Engine;
use endpoint::Endpoint;

/// Serves until SIGTERM or Ctrl-C. Fails with a message for the person who starts the server.
pub(crate) fn serve(
    engine: &Arc<Engine>,
    address: SocketAddr,
    options: Options,
) -> Result<(), String> {
    auth::check_exposure(&options, Some(address))?;
    let runtime = Runtime::new().map_err(|error| format!("cannot start: {error}"))?;
    let served = runtime.block_on(start(Arc::clone(engine), address, options));
    runtime.block_on(engine.settle());
    // A name lookup may still block one of its threads.
    runtime.shutdown_background();
    served
}

async fn start(engine: Arc<Engine>, address: SocketAddr, options: Options) -> Result<(), String> {
    let cannot_listen = |error| format!("--http: cannot listen on {address}: {error}");
    let listener = listen::bind(address).map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    let tls = match (&options.tls_cert, &options.tls_key) {
        (Some(chain), Some(key)) => Some(listen::tls(chain, key)?),
        _ => None,
    };
    let scheme = options.scheme();
    let endpoint = Endpoint::new(engine, Some(address), options)?;
    let stop = listen::stop_signal().map_err(|error| format!("cannot handle signals: {error}"))?;
    tracing::info!("Listening on {scheme}://{address}/mcp");
    listen::run(Arc::new(endpoint), listener, tls, stop).await;
    Ok(())
}
