//! Stands in for `spans.rs` without the feature `otlp`. No value of these types can exist.

use std::convert::Infallible;

use reqwest::{Method, StatusCode};
use url::Url;

use super::config::Config;
use super::{Outgoing, Parent};
use crate::observe::record::{Outcome, Subject};

pub(in crate::observe) enum Tracer {}

/// No empty enum, or the code that follows a new span would count as unreachable.
pub(super) struct Span(Infallible);

impl Tracer {
    pub(super) fn start(_: &Config) -> Result<Self, String> {
        Err("this server was built without the runtime's Cargo feature `otlp`".to_owned())
    }

    pub fn flush(&self) {
        match *self {}
    }

    pub(super) fn call(&self, _: &Subject<'_>, _: Option<&Parent>) -> Span {
        match *self {}
    }
}

impl Span {
    pub fn step(&self, _: &str) -> Span {
        match self.0 {}
    }

    pub fn enter<T>(&self, _: impl FnOnce() -> T) -> T {
        match self.0 {}
    }

    pub fn request(&self, _: &Method, _: &Url, _: &Outgoing<'_>) -> Span {
        match self.0 {}
    }

    pub fn as_parent(&self) -> Parent {
        match self.0 {}
    }

    pub fn end_call(&self, _: Outcome) {
        match self.0 {}
    }

    pub fn end_request(&self, _: Option<StatusCode>, _: Option<&'static str>) {
        match self.0 {}
    }

    pub fn end(&self, _: Option<&str>) {
        match self.0 {}
    }
}
