//! A server inside another program, which keeps its own arguments, async runtime, logging, signals
//! and panic hook.

use std::fmt;
use std::sync::Arc;

use super::Server;
use crate::engine::Engine;
#[cfg(feature = "http")]
use crate::serve::http::HttpService;
use crate::serve::{flags, mcp};
use crate::settings::Settings;
use crate::upstream::credentials::Variables;

impl Server {
    /// Serves MCP on standard input and output, until the client closes the input or the future is
    /// dropped. It needs a Tokio runtime with I/O and time.
    ///
    /// `flags` are those of the command line. The server sees only the `variables` that are given
    /// here, not the environment.
    ///
    /// ```no_run
    /// # async fn run(server: openapi2mcp_runtime::Server) -> Result<(), Box<dyn std::error::Error>> {
    /// let token = std::env::var("SHOP_TOKEN")?;
    /// server.serve_stdio(&["--read-only"], &[("SHOP_TOKEN", &token)]).await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Whatever stops the server from starting, and a client that does not speak MCP.
    pub async fn serve_stdio(
        self,
        flags: &[&str],
        variables: &[(&str, &str)],
    ) -> Result<(), ServeError> {
        let settings = flags::settings(flags).map_err(ServeError)?;
        let engine = self.ready_engine(settings, variables)?;
        let served = mcp::stdio::serve(Arc::clone(&engine)).await;
        engine.flush().await;
        served.map_err(ServeError)
    }

    /// The HTTP endpoint as a `tower` service, to mount in your own router.
    ///
    /// `flags` and `variables` are as for [`serve_stdio`](Self::serve_stdio). A service cannot know
    /// who reaches it, so it needs `--public-url`, and either a sign-in or `--no-auth`.
    ///
    /// ```no_run
    /// # fn run(server: openapi2mcp_runtime::Server, token: &str) -> Result<(), openapi2mcp_runtime::ServeError> {
    /// let flags = ["--public-url=https://example.com/assistant/mcp", "--api-keys=keys.json"];
    /// let service = server.http_service(&flags, &[("SHOP_TOKEN", token)])?;
    /// // With axum: `router.nest_service("/assistant", service)`.
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Whatever stops the server from starting, and a flag for a listener, such as `--tls-cert`.
    #[cfg(feature = "http")]
    pub fn http_service(
        self,
        flags: &[&str],
        variables: &[(&str, &str)],
    ) -> Result<HttpService, ServeError> {
        let (settings, options) = flags::of_service(flags).map_err(ServeError)?;
        let engine = self.ready_engine(settings, variables)?;
        HttpService::new(engine, options).map_err(ServeError)
    }

    fn ready_engine(
        self,
        settings: Settings,
        variables: &[(&str, &str)],
    ) -> Result<Arc<Engine>, ServeError> {
        let engine = self.engine(settings, variables).map_err(ServeError)?;
        engine.tools.check_ready().map_err(ServeError)?;
        Ok(engine)
    }

    pub(super) fn engine(
        self,
        settings: Settings,
        variables: &[(&str, &str)],
    ) -> Result<Arc<Engine>, String> {
        let given = variables
            .iter()
            .map(|&(name, value)| (name.into(), value.into()));
        let variables = Variables::Given(given.collect());
        let (contracts, extensions) = self.into_parts();
        Engine::new(contracts, extensions, settings, &variables).map(Arc::new)
    }
}

/// Why an embedded server could not start or go on. Its message is for whoever runs the program.
#[derive(Debug)]
pub struct ServeError(String);

impl fmt::Display for ServeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for ServeError {}
