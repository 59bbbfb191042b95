//! The way to an API: bind, encode, send, decode.
//!
//! An [`Upstream`] is one API, and a [`Requester`] makes one tool's requests to it. Steps, pages and
//! hand-written tools have no other way there.

mod apis;
mod bind;
mod body;
mod budget;
mod charset;
pub(crate) mod credentials;
pub(crate) mod decode;
mod encode;
mod envelope;
mod events;
mod guard;
pub(crate) mod others;
mod requester;
mod routes;
mod send;
mod target;
mod tls;
pub(crate) mod transport;

pub(crate) use apis::connect;
pub(crate) use encode::Request;
pub(crate) use requester::Requester;
pub(crate) use target::Upstream;
pub(crate) use tls::trust;
pub(crate) use transport::Fault;
#[cfg(feature = "http")]
pub(crate) use transport::Transport;
