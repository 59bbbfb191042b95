//! Reads the spec as an `openapiv3::OpenAPI`, changes it, and generates the tools from the result.

use std::error::Error;
use std::fs;

use openapiv3::{OpenAPI, ReferenceOr};

fn main() -> Result<(), Box<dyn Error>> {
    // The builder sees only the value, so it cannot watch this file for us.
    println!("cargo::rerun-if-changed=openapi.yaml");
    let mut spec: OpenAPI = serde_yaml::from_str(&fs::read_to_string("openapi.yaml")?)?;

    // This server deletes nothing, whatever the spec gains later.
    for item in spec.paths.paths.values_mut() {
        if let ReferenceOr::Item(item) = item {
            item.delete = None;
        }
    }

    openapi2mcp_codegen::Builder::from_value(&spec).run();
    Ok(())
}
