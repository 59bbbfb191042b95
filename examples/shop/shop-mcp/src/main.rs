//! An MCP server. This file is yours: openapi2mcp never overwrites it.

mod custom;
#[rustfmt::skip]
mod tools;

use std::process::ExitCode;

use openapi2mcp_runtime::Server;

fn main() -> ExitCode {
    server().main()
}

fn server() -> Server {
    custom::extend(Server::new(tools::contracts()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn starts_and_offers_tools() {
        // Listing sends no request. To test `client.call`, give the URL of a stand-in for the API,
        // and the variables that the tool needs.
        let flags = ["--base-url", "http://127.0.0.1:9"];
        let client = server().client(&flags, &[]).unwrap();
        assert!(!client.tools().is_empty());
    }
}
