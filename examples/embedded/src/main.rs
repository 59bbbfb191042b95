//! The shop's API and its MCP server in one axum app.
//!
//! `shop-embedded 8080 --no-auth` serves both on that port, MCP at `/assistant/mcp`. What follows
//! the port are the MCP server's flags. `shop-embedded 8080 stdio` speaks MCP on stdio instead.

// Your own crate has this folder from `openapi2mcp generate`, or from its build script.
#[path = "../../shop/shop-mcp/src/tools/mod.rs"]
#[rustfmt::skip]
mod tools;

use std::error::Error;
use std::net::Ipv4Addr;
use std::time::Duration;

use openapi2mcp_runtime::Server;
use tokio::net::TcpListener;

const USAGE: &str = "usage: shop-embedded PORT (stdio | FLAG...)";

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (port, rest) = arguments.split_first().ok_or(USAGE)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.parse()?)).await?;
    let origin = format!("http://{}", listener.local_addr()?);

    let shop = shop_api::router(Duration::from_secs(1));
    let server = Server::new(tools::contracts());
    let variables = [("SHOP_TOKEN", shop_api::TOKEN)];

    if rest == ["stdio"] {
        tokio::spawn(axum::serve(listener, shop).into_future());
        server
            .serve_stdio(&["--base-url", &origin], &variables)
            .await?;
        return Ok(());
    }

    let public_url = format!("{origin}/assistant/mcp");
    let mut flags = vec!["--base-url", &origin, "--public-url", &public_url];
    flags.extend(rest.iter().map(String::as_str));
    let mcp = server.http_service(&flags, &variables)?;
    let app = shop
        .nest_service("/assistant", mcp.clone())
        // OAuth clients look for this at the root of the origin.
        .route_service("/.well-known/oauth-protected-resource/{*path}", mcp.clone());

    eprintln!("Listening on {public_url}");
    axum::serve(listener, app)
        .with_graceful_shutdown(async move {
            let _ = tokio::signal::ctrl_c().await;
            mcp.shutdown().await;
        })
        .await?;
    Ok(())
}
