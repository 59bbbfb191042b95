"""The GitHub workflows pass actionlint, and their scripts ShellCheck."""

from support import ROOT, conda, run


def main() -> None:
    workflows = sorted(ROOT.glob(".github/workflows/*.yml"))
    shellcheck = conda("shellcheck=0.11") / "shellcheck"
    run(conda("actionlint=1.7.12") / "actionlint", f"-shellcheck={shellcheck}", *workflows, cwd=ROOT)
    print(f"{len(workflows)} workflows: ok")


if __name__ == "__main__":
    main()
