//! The shop's server as a service in this process, behind a router that a test chooses.

#[path = "../../../examples/shop/shop-mcp/src/tools/mod.rs"]
#[rustfmt::skip]
mod tools;

use axum::Router;
use openapi2mcp_runtime::{HttpService, Server};
use openapi2mcp_tests::Project;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

use super::wire::Remote;

pub fn shop() -> Server {
    Server::new(tools::contracts())
}

/// A folder for keys and logs, and a stand-in for the shop's API.
pub fn project() -> Project {
    Project::new("GET /unused:")
}

pub struct Mounted {
    pub remote: Remote,
    pub service: HttpService,
    pub runtime: Runtime,
}

impl Mounted {
    /// `mount` must put the service where clients reach it at `endpoint`.
    pub fn start(
        server: Server,
        project: &Project,
        flags: &[&str],
        endpoint: &str,
        mount: impl FnOnce(HttpService) -> Router,
    ) -> Self {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let url = format!("http://{address}{endpoint}");
        let flags = [
            &["--base-url", &project.api.url, "--public-url", &url],
            flags,
        ]
        .concat();
        let service = server
            .http_service(&flags, &[("SHOP_TOKEN", "HUSH-shop-token")])
            .unwrap();
        runtime.spawn(axum::serve(listener, mount(service.clone())).into_future());
        let endpoint = endpoint.to_owned();
        Self {
            remote: Remote { address, endpoint },
            service,
            runtime,
        }
    }

    pub fn nested(server: Server, project: &Project, flags: &[&str]) -> Self {
        Self::start(server, project, flags, "/ai/mcp", |service| {
            Router::new().nest_service("/ai", service)
        })
    }
}
