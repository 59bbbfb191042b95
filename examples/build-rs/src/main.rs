//! A server with no generated code in the repository. Try `cargo run -- tools` here.

mod tools {
    include!(concat!(env!("OUT_DIR"), "/tools/mod.rs"));
}

fn main() -> std::process::ExitCode {
    openapi2mcp_runtime::Server::new(tools::contracts()).main()
}
