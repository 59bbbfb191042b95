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
    fn lists_every_contract() {
        // Listing sends no request. To test calls, give the URL of a stand-in for the API.
        let flags = ["--base-url", "http://127.0.0.1:9"];
        let contracts = tools::contracts();
        let variables: Vec<_> = contracts.variables().map(|(_, name)| (name, "1")).collect();
        let client = server().client(&flags, &variables).unwrap();
        let listed = client.tools();
        for tool in &contracts.tools {
            assert!(listed.contains(&tool.name.to_string()), "{}", tool.name);
        }
    }
}
