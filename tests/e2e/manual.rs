//! The manual is true: its curations load, its commands run and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use openapi2mcp_tests::{Api, Project, binary, run, workspace};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(workspace().join("docs")).unwrap();
    let paths = docs.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([workspace().join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks<'t>(page: &'t str, language: &str) -> Vec<&'t str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

/// A folder with the shop's spec, as the manual's examples assume.
fn shop() -> Project {
    let copy = |project: Project, name: &&str| {
        let source = workspace().join("examples/shop").join(name);
        project.bytes(name, fs::read(source).unwrap())
    };
    let empty = Project::new("GET /unused:");
    [
        "openapi.yaml",
        "refund-policy.md",
        "shipping/openapi.yaml",
        "shipping/curation.yaml",
    ]
    .iter()
    .fold(empty, copy)
}

fn openapi2mcp(project: &Project, arguments: &str) {
    let mut command = Command::new(binary("openapi2mcp"));
    run(command
        .args(arguments.split(' '))
        .current_dir(project.folder()))
    .assert_code(0);
}

#[test]
fn every_curation_loads() {
    let mut loaded = 0;
    for (path, page) in pages() {
        for block in blocks(&page, "yaml") {
            let is_overlay = block.starts_with("overlay:");
            let text = match block.contains("version: 1\n") {
                _ if is_overlay => "version: 1\noverlays: [overlay.yaml]".to_owned(),
                true => block.to_owned(),
                false => format!("version: 1\n{block}"),
            };
            println!("{}:\n{block}", path.display());
            let project = shop()
                .file("curation.yaml", &text)
                .file("overlay.yaml", block);
            openapi2mcp(&project, "inspect openapi.yaml --curation curation.yaml");
            loaded += 1;
        }
    }
    assert!(loaded >= 8, "only {loaded} curations were found");
}

#[cfg(unix)]
#[test]
fn every_command_runs() {
    let mut ran = 0;
    for (path, page) in pages() {
        let script = blocks(&page, "sh").concat().replace("\\\n", " ");
        let project = shop();
        if !script.contains("openapi2mcp init") {
            let curation = fs::read(workspace().join("examples/shop/curation.yaml")).unwrap();
            fs::write(project.path("curation.yaml"), curation).unwrap();
            openapi2mcp(
                &project,
                "generate openapi.yaml --curation curation.yaml --out shop-mcp",
            );
        }
        for line in script.lines() {
            let line = line.replace("cargo run -- ", "shop-mcp ");
            if line.starts_with("openapi2mcp ") || line.starts_with("shop-mcp ") {
                println!("{}: {line}", path.display());
                run_line(&line, project.folder(), &project.api);
                ran += 1;
            }
        }
    }
    assert!(ran >= 10, "only {ran} commands were found");
}

fn run_line(line: &str, folder: &Path, api: &Api) {
    let line = line.split(" #").next().unwrap();
    // A listening server would never end, so only its flags are checked.
    let suffix = if line.contains("--http") {
        " --help"
    } else {
        ""
    };
    let programs =
        ["openapi2mcp", "shop-mcp"].map(|name| binary(name).parent().unwrap().to_owned());
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", &format!("{line}{suffix}")])
        .current_dir(folder)
        .stdin(Stdio::null())
        .env_clear()
        .env("PATH", std::env::join_paths(programs).unwrap())
        .env("SHOP_TOKEN", "a-token-for-the-manual")
        .env("SHOP_MCP_BASE_URL", &api.url);
    // The built `shop-mcp` has the second API, whichever curation the page has written.
    let curation = fs::read_to_string(folder.join("curation.yaml")).unwrap_or_default();
    if line.starts_with("shop-mcp ") || curation.contains("\napis:") {
        shell
            .env("SHOP_SHIPPING_KEY", "a-key-for-the-manual")
            .env("SHOP_MCP_API_URL", format!("shipping={}/shipping", api.url));
    }
    run(&mut shell).assert_code(0);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (path, page) in pages() {
        let targets = page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            let is_anchor = |line: &str| {
                let title = line.trim_start_matches('#').trim().to_lowercase();
                line.starts_with('#')
                    && title.replace(' ', "-").replace(['.', ',', '`', ':'], "") == anchor
            };
            let has_anchor = || fs::read_to_string(&file).unwrap().lines().any(is_anchor);
            assert!(
                file.exists() && (anchor.is_empty() || has_anchor()),
                "{}: {target}",
                path.display()
            );
        }
    }
}
