//! Serves the tools that `build.rs` generated. Try `cargo run -- tools` here.

mod tools {
    include!(concat!(env!("OUT_DIR"), "/tools/mod.rs"));
}

fn main() -> std::process::ExitCode {
    openapi2mcp_runtime::Server::new(tools::contracts()).main()
}
