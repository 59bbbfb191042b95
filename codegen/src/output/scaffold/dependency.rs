//! Where a crate gets openapi2mcp's own libraries: [`Runtime`].

use std::path::Path;
use std::str::FromStr;

use toml::{Table, Value};
use url::Url;

pub(super) const RUNTIME: &str = "openapi2mcp-runtime";
pub(super) const CODEGEN: &str = "openapi2mcp-codegen";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Runtime {
    Vendor,
    Registry,
    Git(String),
    /// The runtime's folder, relative to the crate. The generator's is `codegen` beside it.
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
        let text = |key| {
            dependency
                .get(key)
                .and_then(Value::as_str)
                .map(str::to_owned)
        };
        Some(match (text("path"), text("git")) {
            (Some(path), _) if path.trim_start_matches("./").starts_with("vendor/") => Self::Vendor,
            (Some(path), _) => Self::Path(path),
            (_, Some(url)) => Self::Git(url),
            _ if dependency.get("workspace").is_some() && folder.join("vendor").exists() => {
                Self::Vendor
            }
            _ => Self::Registry,
        })
    }

    /// The manifest's line for one of the two packages.
    pub(super) fn line(&self, package: &str) -> String {
        let (key, value) = match self {
            Self::Vendor => ("path", format!("vendor/{package}")),
            Self::Registry => ("version", format!("={}", env!("CARGO_PKG_VERSION"))),
            Self::Git(url) => ("git", url.clone()),
            Self::Path(folder) if package == RUNTIME => ("path", folder.clone()),
            Self::Path(folder) => (
                "path",
                Path::new(folder)
                    .with_file_name("codegen")
                    .display()
                    .to_string(),
            ),
        };
        format!("{package} = {{ {key} = {} }}", Value::from(value))
    }
}
