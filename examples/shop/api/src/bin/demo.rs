//! The whole job in one command: generate the shop's server, start the API, call `get_order`
//! through the server, and show what it withheld.

use std::env;
use std::error::Error;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tokio::net::TcpListener;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const GENERATE: &str =
    "generate openapi.yaml --curation curation.yaml --out shop-mcp --runtime path:../../../runtime";
const ARGUMENTS: &str = r#"{"id": "A1001"}"#;

#[tokio::main]
async fn main() -> Result<()> {
    env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;

    let generator = build("openapi2mcp")?;
    println!("\n1. Generate the server in examples/shop\n\n$ openapi2mcp {GENERATE}");
    run(Command::new(generator)
        .args(GENERATE.split(' '))
        .stdout(Stdio::inherit()))?;
    let server = build("shop-mcp")?;

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, shop_api::router(Duration::ZERO)).into_future());
    println!("\n2. Start the shop API at {url}");

    println!(
        "\n3. Call it through the server\n\n$ shop-mcp --base-url {url} call get_order '{ARGUMENTS}'"
    );
    let printed = run(Command::new(server)
        .args(["--base-url", &url, "call", "get_order", ARGUMENTS])
        .env("SHOP_TOKEN", shop_api::TOKEN))?;
    show(&serde_json::from_slice(&printed)?)
}

fn show(result: &Value) -> Result<()> {
    println!("{result:#}\n\nThe API also sent these fields, which a model never sees:");
    let withheld = result["_withheld"]
        .as_array()
        .ok_or("nothing was withheld")?;
    for path in withheld.iter().filter_map(Value::as_str) {
        println!("  {path}");
    }
    Ok(())
}

/// Builds one of the workspace's binaries, which lands beside this one.
fn build(binary: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    // Selecting the whole workspace lets both binaries share one build of their dependencies.
    cargo.args(["build", "--workspace", "--bin", binary]);
    if !cfg!(debug_assertions) {
        cargo.arg("--release");
    }
    // Build scripts watch the variables that `cargo run` has set, and would all run again.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            cargo.env_remove(name);
        }
    }
    run(&mut cargo)?;
    Ok(env::current_exe()?.with_file_name(binary))
}

fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        let program = command.get_program().display();
        let said = String::from_utf8_lossy(&output.stdout);
        return Err(format!("{program} failed ({}) {said}", output.status).into());
    }
    Ok(output.stdout)
}
