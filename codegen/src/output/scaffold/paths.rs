//! Locations as a crate records them: relative to it, and with nothing secret in them.

use std::fs;
use std::path::{Component, Path, PathBuf};

use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::sensitive::{Kind, judge_name};
use toml::Table;
use url::Url;

/// An absolute path without links or `..`, for something that need not exist yet.
pub(super) fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    absolute
        .components()
        .fold(PathBuf::new(), |mut resolved, component| {
            if component == Component::ParentDir {
                resolved.pop();
            } else {
                resolved.push(component);
            }
            fs::canonicalize(&resolved).unwrap_or(resolved)
        })
}

/// The way from the folder `base` to `file`. A file that is a link stays one, so that it can be
/// pointed at the next version of a spec.
pub(super) fn relative(file: &Path, base: &Path) -> String {
    let folder = resolve(&file.with_file_name("."));
    let (file, base) = (
        folder.join(file.file_name().unwrap_or_default()),
        resolve(base),
    );
    let common = file
        .components()
        .zip(base.components())
        .take_while(|(a, b)| a == b)
        .count();
    if common == 0 {
        return file.display().to_string();
    }
    let up = base.components().skip(common).map(|_| "..".into());
    up.chain(file.iter().skip(common).map(|step| step.to_string_lossy()))
        .collect::<Vec<_>>()
        .join("/")
}

/// `path`, which is relative to the crate in `folder`, as short as it can be said from here.
pub(super) fn from_here(folder: &Path, path: &str) -> PathBuf {
    relative(&resolve(folder).join(path), Path::new(".")).into()
}

pub(super) fn without_secrets(url: &Url) -> String {
    let is_secret = |name: &str| {
        let name = name.to_lowercase();
        ["key", "token", "sig", "auth", "code", "credential"]
            .iter()
            .any(|word| name.contains(word))
            || judge_name(&name, "", Kind::Text).is_some()
    };
    let mut clean = url.clone();
    let _ = (clean.set_username(""), clean.set_password(None));
    let pairs = url.query().into_iter().flat_map(|query| query.split('&'));
    let kept: Vec<_> = pairs
        .filter(|pair| !is_secret(pair.split('=').next().unwrap_or(pair)))
        .collect();
    clean.set_query((!kept.is_empty()).then(|| kept.join("&")).as_deref());
    clean.into()
}

/// Whether the nearest workspace around `folder` already counts it among its members.
pub(super) fn is_workspace_member(folder: &Path) -> bool {
    let folder = resolve(folder);
    let nearest = folder.ancestors().skip(1).find_map(|root| {
        let mut manifest: Table = fs::read_to_string(root.join("Cargo.toml"))
            .ok()?
            .parse()
            .ok()?;
        Some((
            folder.strip_prefix(root).ok()?,
            manifest.remove("workspace")?,
        ))
    });
    let Some((inside, workspace)) = nearest else {
        return false;
    };
    let paths = |key| {
        workspace
            .get(key)
            .and_then(|list| list.as_array())
            .into_iter()
            .flatten()
            .filter_map(|path| path.as_str())
    };
    let covers = |member: &str| {
        let steps: Vec<_> = member
            .split('/')
            .filter(|step| !matches!(*step, "" | "."))
            .collect();
        steps.len() == inside.iter().count()
            && steps
                .iter()
                .zip(inside)
                .all(|(step, name)| glob_matches(step, &name.to_string_lossy()))
    };
    paths("members").any(covers) && !paths("exclude").any(|path| inside.starts_with(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_relative_to_a_crate_that_does_not_exist_yet() {
        assert_eq!(
            relative(Path::new("spec.yaml"), Path::new("new/../out/shop")),
            "../../spec.yaml"
        );
    }

    #[test]
    fn a_url_loses_its_credentials() {
        let url = "https://me:pw@example.com/spec?format=json&api_key=1&X-Amz-Signature=2"
            .parse()
            .unwrap();
        assert_eq!(
            without_secrets(&url),
            "https://example.com/spec?format=json"
        );
    }
}
