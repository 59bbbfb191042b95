"""Every JavaScript file passes Biome, and each that ships passes TypeScript's strict checks of its JSDoc types.

With `--write`, Biome first formats the files and mends what it safely can.
"""

from __future__ import annotations

import sys

from support import ROOT, node_environment, npm_programs, run


def main() -> None:
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", "*.js", "*.cjs", "*.mjs", cwd=ROOT)
    files = listed.splitlines()
    options = {"cwd": ROOT, "env": node_environment()}
    biome = npm_programs("@biomejs/biome@2.6.11") / "biome"
    run(biome, "check", "--error-on-warnings", "--colors=off", *sys.argv[1:], *files, **options)

    tsc = npm_programs("typescript@7.1.2") / "tsc"
    types = npm_programs("@types/node@24.19.3").parent / "@types"
    checks = ["--allowJs", "--checkJs", "--strict", "--noEmit", "--skipLibCheck"]
    platform = ["--target", "es2024", "--module", "preserve", "--lib", "es2024,dom", "--types", "node"]
    # The desk's scripts are fixtures, whose packages are installed only where they run.
    if typed := [file for file in files if not file.startswith("tests/interop/desk/")]:
        run(tsc, *checks, *platform, "--typeRoots", types, *typed, **options)
    print(f"{len(files)} files: ok")


if __name__ == "__main__":
    main()
