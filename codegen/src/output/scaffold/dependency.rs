//! Where a crate gets openapi2mcp's own libraries: [`Runtime`].

use std::path::Path;
use std::str::FromStr;

use toml::{Table, Value};
use url::Url;

use super::vendor;

pub(super) const CONTRACT: &str = "openapi2mcp-contract";
pub(super) const RUNTIME: &str = "openapi2mcp-runtime";
pub(super) const CODEGEN: &str = "openapi2mcp-codegen";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Runtime {
    Vendor,
    Registry,
    Git(String),
    /// The runtime's folder, relative to the crate. Our other libraries are beside it.
    Path(String),
}

impl FromStr for Runtime {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once(':') {
            None if text == "vendor" => Ok(Self::Vendor),
            None if text == "registry" => Ok(Self::Registry),
            Some(("path", folder)) if !folder.is_empty() => Ok(Self::Path(folder.to_owned())),
            Some(("git", url)) => match Url::parse(url) {
                Ok(parsed) if parsed.password().is_none() => Ok(Self::Git(url.to_owned())),
                Ok(_) => Err("the URL holds a password, which would be written to Cargo.toml"),
                Err(_) => {
                    Err("`git:` must be followed by a whole URL, such as https://host/repository")
                }
            },
            _ => Err("expected vendor, registry, git:URL or path:DIR"),
        }
    }
}

impl Runtime {
    /// What the manifest of the crate in `folder` depends on today.
    pub(super) fn of(manifest: &Table, folder: &Path) -> Option<Self> {
        let dependency = manifest.get("dependencies")?.get(RUNTIME)?;
        let path = dependency.get("path").and_then(Value::as_str);
        let git = dependency.get("git").and_then(Value::as_str);
        Some(match (path, git) {
            (Some(path), _) if path.trim_start_matches("./").starts_with("vendor/") => Self::Vendor,
            (Some(path), _) => Self::Path(path.to_owned()),
            (_, Some(url)) => Self::Git(url.to_owned()),
            _ if dependency.get("workspace").is_some() && folder.join("vendor").exists() => {
                Self::Vendor
            }
            _ => Self::Registry,
        })
    }

    /// The manifest's line for one of the two packages.
    pub(super) fn line(&self, package: &str) -> String {
        let (key, value) = match self {
            Self::Vendor => ("path", vendor::folder(package)),
            Self::Registry => ("version", format!("={}", env!("CARGO_PKG_VERSION"))),
            Self::Git(url) => ("git", url.clone()),
            Self::Path(folder) if package == RUNTIME => ("path", folder.clone()),
            Self::Path(folder) => ("path", codegen_beside(Path::new(folder))),
        };
        format!("{package} = {{ {key} = {} }}", Value::from(value))
    }
}

/// The generator's folder, in a checkout or in another crate's `vendor/`.
fn codegen_beside(runtime: &Path) -> String {
    let name = if runtime.ends_with(RUNTIME) {
        CODEGEN
    } else {
        "codegen"
    };
    runtime.with_file_name(name).display().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generator_is_beside_the_runtime() {
        for (runtime, codegen) in [
            ("../runtime", "../codegen"),
            (
                "../a/vendor/openapi2mcp-runtime/",
                "../a/vendor/openapi2mcp-codegen",
            ),
        ] {
            assert_eq!(
                Path::new(&codegen_beside(Path::new(runtime))),
                Path::new(codegen)
            );
        }
    }
}
