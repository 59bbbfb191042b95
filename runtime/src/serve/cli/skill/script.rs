//! The skill's one script. It starts this server as it was started now, and passes on no flag.

use crate::serve::cli::launch::Launch;

/// After `--`, no word of the agent's can be a flag such as `--yes`.
const ACTIONS: &str = r#"
action=${1-}
[ $# -gt 0 ] && shift
case $action in
tools) server tools ;;
call) server call --unattended -- "$@" ;;
preview) server call --unattended --dry-run -- "$@" ;;
esac
echo "usage: $0 tools | call TOOL [JSON] | preview TOOL [JSON]" >&2
exit 2
"#;

pub(super) fn text(launch: &Launch) -> String {
    let mut command = quoted(&launch.command);
    for word in &launch.arguments {
        command += if word.starts_with("--") {
            " \\\n        "
        } else {
            " "
        };
        command += &quoted(word);
    }
    format!(
        "#!/bin/sh\n# Written by the server's `skill` command.\n\
         server() {{\n    exec {command} \"$@\" </dev/null\n}}\n{ACTIONS}"
    )
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
