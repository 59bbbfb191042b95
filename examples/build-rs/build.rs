//! Edit the shop's spec or this folder's curation, and the next build has the new tools.

fn main() {
    openapi2mcp_codegen::Builder::new("../shop/openapi.yaml")
        .curation("curation.yaml")
        // To expose more, build once with OPENAPI2MCP_LOCK=update and commit contracts.lock.
        .locked()
        .run();
}
