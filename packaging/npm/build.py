"""Makes the npm packages from the wheels, so that both hold the same programs.

Each wheel gives one platform's package. `openapi2mcp` has the launcher, and those as optional dependencies.
"""

import argparse
import io
import json
import re
import tarfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CRATE = tomllib.loads((ROOT / "cli/Cargo.toml").read_text(encoding="utf-8"))["package"]

# A wheel's platform tag, and Node's names for the same system and processor.
PLATFORMS = {
    r"(many)?linux.*_x86_64": ("linux", "x64"),
    r"(many)?linux.*_aarch64": ("linux", "arm64"),
    r"macosx.*_x86_64": ("darwin", "x64"),
    r"macosx.*_arm64": ("darwin", "arm64"),
    r"win_amd64": ("win32", "x64"),
}


def pack(out: Path, fields: dict[str, Any], program_name: str, program: bytes) -> None:
    """Writes the archive itself, so that the program is executable whichever system packs it."""
    manifest = {key: CRATE[key] for key in ["name", "version", "description", "license"]} | fields
    files = {
        "package.json": json.dumps(manifest, indent=2).encode(),
        "LICENSE": (ROOT / "LICENSE").read_bytes(),
        program_name: program,
    }
    path = out / f"{manifest['name']}-{manifest['version']}.tgz"
    with tarfile.open(path, "w:gz", compresslevel=4) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size, entry.mode = len(content), 0o755 if name == program_name else 0o644
            archive.addfile(entry, io.BytesIO(content))
    print(path)


def platform_of(wheel: Path) -> tuple[str, str]:
    tag = wheel.stem.rsplit("-", 1)[-1]
    for pattern, platform in PLATFORMS.items():
        if re.fullmatch(pattern, tag):
            return platform
    raise SystemExit(f"{wheel.name} is for no platform in PLATFORMS")


def pack_platform(out: Path, wheel: Path, common: dict[str, Any]) -> str:
    """Gives the package's name."""
    system, cpu = platform_of(wheel)
    name = f"openapi2mcp-{system}-{cpu}"
    fields = common | {"name": name, "os": [system], "cpu": [cpu], "preferUnplugged": True}
    if system == "linux":
        fields["libc"] = ["glibc"]
    with zipfile.ZipFile(wheel) as files:
        [program] = [file for file in files.namelist() if re.search(r"\.data/scripts/[^/]+$", file)]
        pack(out, fields, Path(program).name, files.read(program))
    return name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder for the archives")
    parser.add_argument("--repository", help="the source's URL, which npm's provenance needs")
    parser.add_argument("wheels", type=Path, nargs="+")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    common = {"repository": {"type": "git", "url": given.repository}} if given.repository else {}
    platforms = [pack_platform(given.out, wheel, common) for wheel in given.wheels]
    launcher = {
        "bin": {"openapi2mcp": "launcher.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": dict.fromkeys(sorted(platforms), CRATE["version"]),
    }
    pack(given.out, common | launcher, "launcher.js", (HERE / "launcher.js").read_bytes())


if __name__ == "__main__":
    main()
