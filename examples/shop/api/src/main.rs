//! Runs the shop API on loopback. The address goes to stdout, and a line for each request to stderr.

use std::net::Ipv4Addr;
use std::time::Duration;

use axum::extract::Request;
use axum::middleware::{self, Next};
use axum::response::Response;
use clap::Parser;
use tokio::net::TcpListener;

/// A small order API, kept in memory.
#[derive(Parser)]
struct Options {
    /// The port to listen on; 0 takes a free one.
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// How long a refund takes to settle.
    #[arg(long, default_value = "1s", value_parser = humantime::parse_duration)]
    refund_time: Duration,
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let options = Options::parse();
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).await?;
    println!("http://{}", listener.local_addr()?);
    let app = shop_api::router(options.refund_time).layer(middleware::from_fn(log));
    axum::serve(listener, app).await
}

async fn log(request: Request, next: Next) -> Response {
    eprintln!("{} {}", request.method(), request.uri());
    next.run(request).await
}
