//! A command that starts this program, and still will once a cache is emptied.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;
use url::Url;

use crate::VERSION;

/// The generator's name as a wheel, as an npm package and as a program.
const PACKAGE: &str = "openapi2mcp";

pub(super) struct Program {
    pub command: String,
    /// Those that come before the program's own.
    pub arguments: Vec<String>,
    pub note: Option<String>,
}

impl Program {
    pub fn find(is_generator: bool) -> Result<Self, String> {
        let path = env::current_exe()
            .map_err(|error| format!("cannot find this program's path: {error}"))?;
        if is_generator && let Some(folder) = folder_in(&path, |name| name == "_npx") {
            return Ok(through_npx(folder));
        }
        if is_generator && let Some(folder) = folder_in(&path, is_cache_of_uv) {
            return Ok(through_uvx(folder));
        }
        Ok(Self {
            command: path.to_string_lossy().into_owned(),
            arguments: Vec::new(),
            note: note_on(&path).map(str::to_owned),
        })
    }
}

fn note_on(path: &Path) -> Option<&'static str> {
    if path.iter().any(|step| step == "target") {
        return Some(
            "This program is in a build folder; `cargo install --path .` gives it a lasting place.",
        );
    }
    let caches = [".cache", "Caches", "_npx", "dlx"];
    if path.starts_with(env::temp_dir())
        || caches.iter().any(|name| path.iter().any(|s| s == *name))
    {
        return Some("This program is in a temporary place; install it, and run this again.");
    }
    None
}

/// The folder above `path` that is directly inside one with such a name.
fn folder_in(path: &Path, is_cache: fn(&str) -> bool) -> Option<&Path> {
    path.ancestors().find(|folder| {
        let name = folder.parent().and_then(Path::file_name);
        name.is_some_and(|name| is_cache(&name.to_string_lossy()))
    })
}

fn is_cache_of_uv(name: &str) -> bool {
    let version = name
        .strip_prefix("archive-v")
        .or_else(|| name.strip_prefix("environments-v"));
    version.is_some_and(|version| version.parse::<u32>().is_ok())
}

fn through_uvx(environment: &Path) -> Program {
    // uv says where it is, and a desktop host's PATH seldom does.
    let beside_uv = env::var_os("UV")
        .map(|uv| PathBuf::from(uv).with_file_name(format!("uvx{}", env::consts::EXE_SUFFIX)));
    let command = match beside_uv {
        Some(path) if path.is_file() => path.to_string_lossy().into_owned(),
        _ => "uvx".to_owned(),
    };
    match origin_of_wheel(environment) {
        Some(origin) => Program {
            command,
            note: Some(keep(&origin)),
            arguments: vec!["--from".into(), origin, PACKAGE.into()],
        },
        None => Program {
            command,
            arguments: vec![format!("{PACKAGE}@{VERSION}")],
            note: Some(from_registry("uvx")),
        },
    }
}

/// The file, URL or commit that a wheel came from, as PEP 610 records it. An index leaves no record.
fn origin_of_wheel(environment: &Path) -> Option<String> {
    let mut libraries = vec![environment.join("Lib")];
    if let Ok(pythons) = fs::read_dir(environment.join("lib")) {
        libraries.extend(pythons.flatten().map(|python| python.path()));
    }
    let file = format!("site-packages/{PACKAGE}-{VERSION}.dist-info/direct_url.json");
    let record = libraries
        .iter()
        .find_map(|library| read_json(&library.join(&file)))?;
    let url = Url::parse(record["url"].as_str()?).ok()?;
    let mut origin = match (record["vcs_info"]["commit_id"].as_str(), url.to_file_path()) {
        (Some(commit), _) => format!("git+{url}@{commit}"),
        (None, Ok(path)) if url.scheme() == "file" => path.to_string_lossy().into_owned(),
        (None, _) => url.into(),
    };
    if let Some(folder) = record["subdirectory"].as_str() {
        origin += &format!("#subdirectory={folder}");
    }
    Some(origin)
}

/// npx records what it was asked for as the dependencies of its folder.
fn through_npx(folder: &Path) -> Program {
    let manifest = read_json(&folder.join("package.json")).unwrap_or_default();
    let (mut packages, mut origins) = (Vec::new(), Vec::new());
    for (name, source) in manifest["dependencies"].as_object().into_iter().flatten() {
        if !name.starts_with(PACKAGE) {
            continue;
        }
        let source = source.as_str().unwrap_or_default();
        let origin = match source.strip_prefix("file:") {
            Some(file) => {
                let file = folder.join(file);
                let file = fs::canonicalize(&file).unwrap_or(file);
                file.to_string_lossy().into_owned()
            }
            None if source.contains(':') => source.to_owned(),
            None => {
                packages.push(format!("{name}@{VERSION}"));
                continue;
            }
        };
        packages.push(origin.clone());
        origins.push(origin);
    }
    let mut arguments = vec!["-y".to_owned()];
    let note = if origins.is_empty() {
        arguments.push(format!("{PACKAGE}@{VERSION}"));
        from_registry("npx")
    } else {
        for package in packages {
            arguments.extend(["--package".to_owned(), package]);
        }
        arguments.push(PACKAGE.to_owned());
        keep(&origins.join(" and "))
    };
    Program {
        command: "npx".to_owned(),
        arguments,
        note: Some(note),
    }
}

fn keep(origin: &str) -> String {
    format!("The command installs this program from {origin}, which has to stay there.")
}

/// Another index may have another's package under this name.
fn from_registry(runner: &str) -> String {
    format!(
        "The command has {runner} fetch {PACKAGE} {VERSION} from its default registry. \
         If you gave it another, add that flag to the command."
    )
}

fn read_json(path: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
