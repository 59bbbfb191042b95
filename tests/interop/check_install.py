"""Installs openapi2mcp from git and from its package archives, then deletes the source.

Both binaries must generate the same crates, and those must build and list their tools.
"""

import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = [
    "openapi2mcp",
    "openapi2mcp-codegen",
    "openapi2mcp-contract",
    "openapi2mcp-runtime",
    "openapi2mcp-templates",
]
# Every build shares this folder, so that third-party crates are compiled once.
TARGET = ROOT / "target" / "install-check"
ENVIRONMENT = {**os.environ, "CARGO_TARGET_DIR": str(TARGET), "CARGO_PROFILE_DEV_DEBUG": "false"}


def run(folder: Path, *command: str | Path) -> str:
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, check=True, stdout=subprocess.PIPE, text=True)
    return done.stdout


def commit_copy(source: Path) -> None:
    """Makes a repository of the working tree, so that uncommitted changes are checked too."""
    listed = run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    run(source, "git", "init", "--quiet")
    run(source, "git", "add", ".")
    identity = ["-c", "user.name=check", "-c", "user.email=check@example.com"]
    run(source, "git", *identity, "commit", "--quiet", "--message", "Copy")


def run_example(source: Path) -> None:
    """The build.rs example is outside the workspace, so nothing else builds it."""
    example = source / "examples" / "build-rs"
    shutil.copy(ROOT / "Cargo.lock", example)
    assert "order_status" in run(example, "cargo", "run", "--", "tools")


def install_from_git(source: Path, root: Path) -> None:
    flags = ["--debug", "--locked", "--root", str(root)]
    run(source.parent, "cargo", "install", *flags, "--git", source.as_uri(), "openapi2mcp")
    # Cargo keeps its own clone, which is source too.
    cache = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")) / "git"
    for clone in cache.glob(f"*/{source.name}-*"):
        shutil.rmtree(clone)


def install_from_archives(source: Path, root: Path) -> None:
    shutil.rmtree(TARGET / "package", ignore_errors=True)
    run(source, "cargo", "package", "--no-verify", *(f"--package={name}" for name in PACKAGES))
    unpacked = source.parent / "unpacked"
    for archive in (TARGET / "package").glob("*.crate"):
        with tarfile.open(archive) as files:
            files.extractall(unpacked, filter="data")
    folders = {folder.name.rsplit("-", 1)[0]: folder for folder in unpacked.iterdir()}
    # Archives hold one fixed time, which would pass an earlier run's build off as fresh.
    for file in unpacked.rglob("*"):
        file.touch()
    # The patches stand in for a registry that has the libraries.
    patches = [f"--config=patch.crates-io.{name}.path='{folders[name]}'" for name in PACKAGES[1:]]
    binary = folders["openapi2mcp"]
    shutil.copy(ROOT / "Cargo.lock", binary)
    run(binary, "cargo", "install", "--debug", "--root", root, "--path", ".", *patches)
    shutil.rmtree(unpacked)


def generate(root: Path) -> dict[Path, bytes]:
    for name, flags in [("plain-mcp", []), ("scripted-mcp", ["--build-rs"])]:
        sources = ["../shop/openapi.yaml", "--curation", "../shop/curation.yaml"]
        run(root, root / "bin" / "openapi2mcp", "generate", *sources, "--out", name, *flags)
    files = (file for file in root.glob("*-mcp/**/*") if file.is_file())
    return {file.relative_to(root): file.read_bytes() for file in files}


def main() -> None:
    # Cargo can take an earlier run's build of these for fresh, though their source has changed.
    run(ROOT, "cargo", "clean", *(f"--package={name}" for name in PACKAGES))
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        source, git, archives = home / f"source-{home.name}", home / "git", home / "archives"
        commit_copy(source)
        run_example(source)
        install_from_git(source, git)
        install_from_archives(source, archives)
        shutil.copytree(source / "examples" / "shop", home / "shop", ignore=shutil.ignore_patterns("*-mcp"))
        shutil.rmtree(source)

        first, second = generate(git), generate(archives)
        differing = [path for path in first | second if first.get(path) != second.get(path)]
        assert not differing, f"the two binaries generate different files: {differing}"
        for crate in [git / "plain-mcp", archives / "scripted-mcp"]:
            shutil.copy(ROOT / "Cargo.lock", crate)
            assert "get_order" in run(crate, "cargo", "run", "--", "tools")
    print("Both installations generate crates that build without the source.")


if __name__ == "__main__":
    main()
