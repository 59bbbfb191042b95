//! Connections: [`run`] accepts them, drops those that stall, and drains them at a signal.

use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{Sleep, sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::endpoint::{Endpoint, Request};
use super::reply::{Reason, Refusal};

/// How long a connection that is about to be closed may still bring a request.
const LINGER: Duration = Duration::from_secs(1);

pub(super) fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() {
        TcpSocket::new_v4()
    } else {
        TcpSocket::new_v6()
    }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    // With the usual backlog of 128, a burst of clients waits a second for retransmissions.
    socket.listen(4096)
}

#[allow(
    deprecated,
    reason = "ring, as for the client in upstream/transport.rs"
)]
pub(super) fn tls(chain: &Path, key: &Path) -> Result<TlsAcceptor, String> {
    let certificates = CertificateDer::pem_file_iter(chain)
        .and_then(Iterator::collect)
        .map_err(|error| format!("--tls-cert: cannot read {}: {error}", chain.display()))?;
    let key = PrivateKeyDer::from_pem_file(key).map_err(|_| {
        format!(
            "--tls-key: cannot read a PEM private key from {}",
            key.display()
        )
    })?;
    let config =
        ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
            .with_safe_default_protocol_versions()
            .and_then(|builder| {
                builder
                    .with_no_client_auth()
                    .with_single_cert(certificates, key)
            })
            .map_err(|error| format!("--tls-cert and --tls-key are no usable pair: {error}"))?;
    Ok(Arc::new(config).into())
}

/// Starts to listen for SIGTERM and Ctrl-C at once, and completes at the first.
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut terminate, mut interrupt) = {
        use tokio::signal::unix::{SignalKind, signal};
        (
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
        )
    };
    #[cfg(windows)]
    let (mut terminate, mut interrupt) = (
        tokio::signal::windows::ctrl_shutdown()?,
        tokio::signal::windows::ctrl_c()?,
    );
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

pub(super) async fn run(
    endpoint: Arc<Endpoint>,
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    stop: impl Future<Output = ()>,
) {
    let mut stopped = pin!(async {
        stop.await;
        endpoint.shutdown.announced.cancel();
        sleep(endpoint.options.shutdown_delay.unwrap_or_default()).await;
    });
    loop {
        tokio::select! {
            () = &mut stopped => break,
            accepted = listener.accept() => match accepted {
                Ok((stream, peer)) => start(&endpoint, tls.clone(), stream, peer.ip()),
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            },
        }
    }
    take_backlog(&endpoint, tls.as_ref(), listener);
    if timeout(endpoint.options.shutdown_timeout, drain(&endpoint))
        .await
        .is_err()
    {
        tracing::warn!(
            calls = endpoint.limits.calls.len(),
            "cancelling what --shutdown-timeout has left"
        );
        endpoint.shutdown.cut.cancel();
        endpoint.shutdown.done.cancel();
        // Cancelled calls still write their audit lines.
        let _ = timeout(LINGER, endpoint.limits.calls.wait()).await;
    }
}

/// Closing a listener resets the connections in its queue, whose clients may have sent a call.
fn take_backlog(endpoint: &Arc<Endpoint>, tls: Option<&TlsAcceptor>, listener: TcpListener) {
    let Ok(listener) = listener.into_std() else {
        return;
    };
    let queued: Vec<_> = std::iter::from_fn(|| listener.accept().ok()).collect();
    drop(listener);
    for (stream, peer) in queued {
        if let Ok(stream) = stream
            .set_nonblocking(true)
            .and_then(|()| TcpStream::from_std(stream))
        {
            start(endpoint, tls.cloned(), stream, peer.ip());
        }
    }
}

async fn drain(endpoint: &Endpoint) {
    let (calls, connections) = (&endpoint.limits.calls, &endpoint.connections);
    calls.close();
    connections.close();
    // A call in a session may wait for an answer that comes over another connection.
    calls.wait().await;
    let _ = timeout(LINGER, connections.wait()).await;
    endpoint.shutdown.closing.cancel();
    calls.wait().await;
    endpoint.shutdown.done.cancel();
    connections.wait().await;
}

fn start(endpoint: &Arc<Endpoint>, tls: Option<TlsAcceptor>, stream: TcpStream, peer: IpAddr) {
    /// A refusal needs a connection too, so there is room for some before they are just closed.
    const SPARE_CONNECTIONS: usize = 256;
    let (open, most) = (endpoint.connections.len(), endpoint.options.max_connections);
    if open >= most + SPARE_CONNECTIONS {
        return;
    }
    // Without this, each event of a stream waits for the client's delayed acknowledgement.
    let _ = stream.set_nodelay(true);
    let is_surplus = open >= most;
    let client_timeout = if is_surplus {
        LINGER
    } else {
        endpoint.options.client_timeout
    };
    let stream = WriteTimeout {
        stream,
        client_timeout,
        stalled: None,
    };
    let connection = Connection {
        endpoint: Arc::clone(endpoint),
        peer,
        is_surplus,
        client_timeout,
    };
    let cut = endpoint.shutdown.cut.child_token();
    endpoint
        .connections
        .spawn(cut.run_until_cancelled_owned(async move {
            match tls {
                None => connection.serve(stream).await,
                Some(tls) => {
                    if let Ok(Ok(stream)) =
                        timeout(client_timeout, Box::pin(tls.accept(stream))).await
                    {
                        Box::pin(connection.serve(stream)).await;
                    }
                }
            }
        }));
}

struct Connection {
    endpoint: Arc<Endpoint>,
    peer: IpAddr,
    is_surplus: bool,
    client_timeout: Duration,
}

impl Connection {
    async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin) {
        let endpoint = &self.endpoint;
        let service = service_fn(|request: hyper::Request<Incoming>| async {
            let mut response = if self.is_surplus {
                let most = endpoint.options.max_connections;
                let message = format!("{most} connections are open (--max-connections).");
                endpoint.refuse(Refusal::new(Reason::MaxConnections, message))
            } else {
                let route = endpoint.site.route(request.uri().path());
                endpoint
                    .answer(Request::new(request, route, Some(self.peer)))
                    .await
            };
            endpoint.metrics().count_reply(response.status().as_u16());
            if self.is_surplus || endpoint.shutdown.announced.is_cancelled() {
                response
                    .headers_mut()
                    .insert(CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response)
        });
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(self.client_timeout)
                .max_buf_size(64 << 10)
                .serve_connection(TokioIo::new(stream), service)
        );
        let closing = endpoint.shutdown.closing.child_token();
        if closing
            .run_until_cancelled(connection.as_mut())
            .await
            .is_none()
        {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
}

/// A stream whose writes fail once the client has read nothing for too long.
struct WriteTimeout {
    stream: TcpStream,
    client_timeout: Duration,
    stalled: Option<Pin<Box<Sleep>>>,
}

impl AsyncRead for WriteTimeout {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for WriteTimeout {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(context, bytes);
        if written.is_ready() {
            self.stalled = None;
            return written;
        }
        let client_timeout = self.client_timeout;
        let stalled = self
            .stalled
            .get_or_insert_with(|| Box::pin(sleep(client_timeout)));
        stalled
            .as_mut()
            .poll(context)
            .map(|()| Err(io::ErrorKind::TimedOut.into()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
