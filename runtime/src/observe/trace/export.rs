//! Sends spans by OTLP, in batches and from the SDK's own thread.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use opentelemetry_otlp::{Protocol, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::{OTelSdkError, OTelSdkResult};
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};

use super::config::Config;

/// How long a stopping server waits for the receiver. Hosts kill a server soon after that.
const PATIENCE: Duration = Duration::from_millis(1500);

pub(super) struct Export {
    pub provider: SdkTracerProvider,
    /// Sampled spans that the receiver has not taken. The SDK drops them in silence.
    pub undelivered: Arc<AtomicU64>,
}

impl Export {
    pub fn start(config: &Config) -> Result<Self, String> {
        // A blocking client cannot be built on a thread of an async runtime.
        let built = thread::scope(|scope| scope.spawn(|| exporter(config)).join());
        let undelivered = Arc::default();
        let exporter = Counting {
            exporter: built.map_err(|_| "the exporter could not start")??,
            undelivered: Arc::clone(&undelivered),
            is_failing: AtomicBool::new(false),
        };
        let mut resource = Resource::builder();
        if let Some(name) = &config.service_name {
            resource = resource.with_service_name(name.clone());
        }
        let provider = SdkTracerProvider::builder()
            .with_resource(resource.build())
            .with_batch_exporter(exporter)
            .build();
        Ok(Self {
            provider,
            undelivered,
        })
    }

    pub fn flush(&self) {
        // The SDK's own wait is five seconds, and cannot be set.
        let (provider, (flushed, done)) = (self.provider.clone(), mpsc::channel());
        let _ = thread::Builder::new().spawn(move || flushed.send(provider.force_flush()));
        let _ = done.recv_timeout(PATIENCE);
        let count = self.undelivered.load(Ordering::SeqCst);
        if count > 0 {
            tracing::warn!("{count} spans have not reached the receiver of traces");
        }
    }
}

impl Drop for Export {
    fn drop(&mut self) {
        // The SDK's thread sends what is left, and whoever drops a server does not wait for it.
        let _ = self.provider.shutdown_with_timeout(Duration::ZERO);
    }
}

#[allow(
    deprecated,
    reason = "ring, as for the client in upstream/transport.rs"
)]
fn exporter(config: &Config) -> Result<opentelemetry_otlp::SpanExporter, String> {
    // This fails only if the program has chosen a provider already.
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut client = reqwest::blocking::Client::builder()
        .timeout(config.timeout)
        // The headers hold the receiver's key, which is for no other host.
        .redirect(reqwest::redirect::Policy::none());
    if config.endpoint.scheme() == "http" {
        // A container may have no certificates to load.
        client = client.tls_certs_only([]);
    }
    let client = client
        .build()
        .map_err(|error| format!("there is no HTTP client for them ({error})"))?;
    opentelemetry_otlp::SpanExporter::builder()
        .with_http()
        .with_http_client(client)
        .with_protocol(Protocol::HttpBinary)
        .with_endpoint(config.endpoint.as_str())
        .with_timeout(config.timeout)
        .build()
        .map_err(|error| error.to_string())
}

/// Counts what is delivered, and says so once when the receiver starts to fail.
#[derive(Debug)]
struct Counting {
    exporter: opentelemetry_otlp::SpanExporter,
    undelivered: Arc<AtomicU64>,
    is_failing: AtomicBool,
}

impl SpanExporter for Counting {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let count = batch.len() as u64;
        let result = self.exporter.export(batch).await;
        let was_failing = self.is_failing.swap(result.is_err(), Ordering::SeqCst);
        match &result {
            Ok(()) => {
                self.undelivered.fetch_sub(count, Ordering::SeqCst);
            }
            Err(_) if was_failing => {}
            Err(OTelSdkError::InternalFailure(cause)) => {
                tracing::warn!("cannot send traces: {cause}");
            }
            Err(error) => tracing::warn!("cannot send traces: {error}"),
        }
        result
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.exporter.set_resource(resource);
    }
}
