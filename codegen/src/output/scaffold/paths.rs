//! Locations as a crate records them: relative to it, and with nothing secret in them.

use std::fs;
use std::path::{Component, Path, PathBuf};

use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::sensitive::{Kind, judge_name};
use toml::{Table, Value};
use url::Url;

/// An absolute path without links or `..`, for something that need not exist yet.
pub(super) fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut resolved = PathBuf::new();
    for component in absolute.components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
        }
        resolved = fs::canonicalize(&resolved).unwrap_or(resolved);
    }
    resolved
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
    let mut clean = url.clone();
    let _ = (clean.set_username(""), clean.set_password(None));
    clean.set_query(None);
    if let Some(query) = url.query() {
        let kept: Vec<_> = query
            .split('&')
            .filter(|pair| !may_be_secret(pair))
            .collect();
        if !kept.is_empty() {
            clean.set_query(Some(&kept.join("&")));
        }
    }
    clean.into()
}

/// Judges one `name=value` of a query. It errs towards yes, since the lock is committed.
fn may_be_secret(pair: &str) -> bool {
    const HINTS: [&str; 6] = ["key", "token", "sig", "auth", "code", "credential"];
    let name = pair.split('=').next().unwrap_or(pair).to_lowercase();
    HINTS.iter().any(|hint| name.contains(hint)) || judge_name(&name, "", Kind::Text).is_some()
}

/// Whether the nearest workspace around `folder` already counts it among its members.
pub(super) fn is_workspace_member(folder: &Path) -> bool {
    let folder = resolve(folder);
    for root in folder.ancestors().skip(1) {
        if let Some(workspace) = workspace_table(root)
            && let Ok(inside) = folder.strip_prefix(root)
        {
            return listed(&workspace, "members").any(|member| covers(member, inside))
                && !listed(&workspace, "exclude").any(|path| inside.starts_with(path));
        }
    }
    false
}

fn workspace_table(root: &Path) -> Option<Value> {
    let text = fs::read_to_string(root.join("Cargo.toml")).ok()?;
    text.parse::<Table>().ok()?.remove("workspace")
}

fn listed<'a>(workspace: &'a Value, key: &str) -> impl Iterator<Item = &'a str> {
    let paths = workspace.get(key).and_then(Value::as_array);
    paths.into_iter().flatten().filter_map(Value::as_str)
}

/// Whether a pattern among a workspace's `members` names this path.
fn covers(member: &str, path: &Path) -> bool {
    let steps: Vec<_> = member
        .split('/')
        .filter(|step| !matches!(*step, "" | "."))
        .collect();
    steps.len() == path.iter().count()
        && steps
            .iter()
            .zip(path)
            .all(|(step, name)| glob_matches(step, &name.to_string_lossy()))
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
