//! The endpoint as a `tower` service, for a program that has a listener of its own.

use std::convert::Infallible;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::future::BoxFuture;
use http_body_util::combinators::BoxBody;
use hyper::body::{Body, Bytes};
use hyper::header::{HOST, HeaderValue};
use hyper::http::request::Parts;

use super::endpoint::{Endpoint, Request};
use super::site::Route;
use super::{Options, auth};
use crate::engine::Engine;

/// A server's HTTP endpoint as a `tower` service, from
/// [`Server::http_service`](crate::Server::http_service).
///
/// It answers `/mcp`, `/healthz` and the other routes of `--http`, behind the same guards. Clones
/// share their limits and sessions. Callers who do not sign in are told apart by a [`SocketAddr`]
/// in the request's extensions; without one they share one allowance.
#[derive(Clone)]
pub struct HttpService(Arc<Endpoint>);

impl HttpService {
    pub(crate) fn new(engine: Arc<Engine>, options: Options) -> Result<Self, String> {
        auth::check_exposure(&options, None)?;
        Ok(Self(Arc::new(Endpoint::new(engine, None, options)?)))
    }

    /// Makes `/healthz` fail, waits for the calls in flight, and then ends the open streams, for
    /// which a graceful shutdown would otherwise wait forever.
    pub async fn shutdown(&self) {
        let Endpoint {
            shutdown, limits, ..
        } = &*self.0;
        shutdown.announced.cancel();
        limits.calls.close();
        limits.calls.wait().await;
        shutdown.done.cancel();
        self.0.engine.flush().await;
    }

    fn route(&self, path: &str) -> Route {
        match path {
            // A router has taken the whole of the endpoint's path off.
            "/" => Route::Mcp,
            _ => self.0.site.route(path),
        }
    }
}

impl<B> tower_service::Service<hyper::Request<B>> for HttpService
where
    B: Body<Data = Bytes> + Send + 'static,
{
    type Response = hyper::Response<BoxBody<Bytes, Infallible>>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    /// Always ready: a request past a limit gets a reply that says so.
    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: hyper::Request<B>) -> Self::Future {
        let peer = request.extensions().get().map(SocketAddr::ip);
        let route = self.route(request.uri().path());
        let mut request = Request::new(request, route, peer);
        fill_in_host(&mut request.parts);
        let endpoint = Arc::clone(&self.0);
        Box::pin(async move {
            let response = endpoint.answer(request).await;
            endpoint.metrics().count_reply(response.status().as_u16());
            Ok(response)
        })
    }
}

/// HTTP/2 names the host in the request's target, and sends no header for it.
fn fill_in_host(request: &mut Parts) {
    if let Some(authority) = request.uri.authority()
        && let Ok(host) = HeaderValue::from_str(authority.as_str())
    {
        request.headers.entry(HOST).or_insert(host);
    }
}

impl fmt::Debug for HttpService {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("HttpService")
            .finish_non_exhaustive()
    }
}
