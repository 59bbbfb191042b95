//! Everything that needs Cargo: the workspace's own [`binary`] files, and a generated [`Crate`].

use std::env::{self, consts::EXE_SUFFIX};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, OnceLock};

use crate::{Finished, Project, run};

/// The root of the checkout.
pub fn workspace() -> &'static Path {
    // Asked at run time, since Cargo does not compile again for a checkout that was moved or copied.
    static PACKAGE: LazyLock<PathBuf> = LazyLock::new(|| match env::var_os("CARGO_MANIFEST_DIR") {
        Some(folder) => folder.into(),
        None => env!("CARGO_MANIFEST_DIR").into(),
    });
    PACKAGE.parent().unwrap()
}

/// The path of one of the workspace's binaries, which the first caller brings up to date.
pub fn binary(name: &str) -> PathBuf {
    static BUILD: OnceLock<Finished> = OnceLock::new();
    let build = BUILD.get_or_init(|| {
        // With a test in the selection Cargo picks the features of `cargo test --workspace`, so no
        // dependency is built again.
        let mut command = cargo(workspace(), profile_folder().parent().unwrap());
        command.args(["build", "--workspace", "--bins", "--test", "e2e"]);
        if let Some(profile) = profile_folder().file_name().filter(|name| *name != "debug") {
            command.arg("--profile").arg(profile);
        }
        run(&mut command)
    });
    assert_eq!(
        build.code,
        Some(0),
        "the binaries do not build:\n{}",
        build.stderr
    );
    profile_folder().join(format!("{name}{EXE_SUFFIX}"))
}

/// A generated crate in `target/generated`. All of them share one build of their dependencies.
pub struct Crate {
    pub folder: PathBuf,
    name: String,
}

impl Crate {
    /// Generates `project` afresh. No other test may use the same `name`.
    #[track_caller]
    pub fn generate(project: &Project, name: &str) -> Self {
        let folder = generated_folder().join(name);
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(generated_folder()).unwrap();
        run(project.command("generate").arg("--out").arg(&folder)).assert_code(0);
        // The workspace's versions are already on this machine, and known to work.
        fs::copy(workspace().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        Self {
            folder,
            name: name.to_owned(),
        }
    }

    /// Runs a Cargo command in the crate, while no other test does.
    #[track_caller]
    pub fn cargo(&self, arguments: &[&str]) -> Finished {
        let lock = File::create(generated_folder().join("build.lock")).unwrap();
        lock.lock().unwrap();
        let mut command = cargo(&self.folder, &generated_folder().join("target"));
        run(command
            .args(arguments)
            .env("CARGO_PROFILE_DEV_DEBUG", "false"))
    }

    /// Builds the crate and gives the path of its binary.
    #[track_caller]
    pub fn build(&self) -> PathBuf {
        self.cargo(&["build"]).assert_code(0);
        generated_folder().join(format!("target/debug/{}{EXE_SUFFIX}", self.name))
    }
}

/// `target/debug` or its like, wherever the target folder is.
fn profile_folder() -> PathBuf {
    env::current_exe()
        .unwrap()
        .ancestors()
        .nth(2)
        .expect("tests run from target/PROFILE/deps")
        .to_owned()
}

fn generated_folder() -> PathBuf {
    profile_folder().with_file_name("generated")
}

fn cargo(folder: &Path, target: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder).env("CARGO_TARGET_DIR", target);
    // Build scripts watch the variables that Cargo has set for this test, and would all run again.
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command
}
