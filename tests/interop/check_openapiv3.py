"""A spec read with `openapiv3` and `serde_yaml` generates a server, and our reader agrees with them on real specs."""

from __future__ import annotations

import os
import shutil

from support import ROOT, SPECS, TARGET, run, spec


def check_example() -> None:
    """The example is outside the workspace. It shares the dependencies of the generated crates."""
    example = ROOT / "examples/openapiv3"
    shutil.copy(ROOT / "Cargo.lock", example)
    variables = {"CARGO_TARGET_DIR": str(TARGET / "generated/target"), "CARGO_PROFILE_DEV_DEBUG": "false"}
    tools = run("cargo", "run", "--", "tools", cwd=example, env={**os.environ, **variables})
    assert "list_books" in tools and "get_book" in tools and "delete_book" not in tools, tools
    print("example: ok")


def check_readers() -> None:
    variables = {"REAL_SPECS": os.pathsep.join(str(spec(name)) for name in SPECS)}
    test = ["other_readers::real_specs_are_read_alike", "--exact", "--ignored", "--nocapture"]
    output = run(
        "cargo", "test", "--workspace", "--test", "e2e", "--", *test, cwd=ROOT, env={**os.environ, **variables}
    )
    assert "1 passed" in output, output
    print(output.strip())


if __name__ == "__main__":
    check_example()
    check_readers()
