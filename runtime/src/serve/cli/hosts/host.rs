//! The hosts that `config` knows, and what is known of each.

use std::fmt;
use std::time::Duration;

use clap::ValueEnum;
use humantime::format_duration;

use crate::upstream::credentials::placeholder;

/// No host with a file of its own is known to cancel a call sooner.
pub(super) const SHORTEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Host {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
    Opencode,
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Opencode => "opencode",
        })
    }
}

impl Host {
    pub fn file(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "claude_desktop_config.json",
            Self::ClaudeCode => ".mcp.json",
            Self::Cursor => ".cursor/mcp.json",
            Self::Vscode => ".vscode/mcp.json",
            Self::Codex => "~/.codex/config.toml",
            Self::Gemini => ".gemini/settings.json",
            Self::Opencode => "opencode.json",
        }
    }

    /// How the file asks for a variable's value.
    pub fn reference(self, variable: &str) -> String {
        match self {
            Self::ClaudeDesktop | Self::Codex => placeholder(variable),
            Self::ClaudeCode => format!("${{{variable}}}"),
            Self::Cursor => format!("${{env:{variable}}}"),
            Self::Vscode => format!("${{input:{variable}}}"),
            Self::Gemini => format!("${variable}"),
            Self::Opencode => format!("{{env:{variable}}}"),
        }
    }

    /// The same for a variable of the machine, which nobody types in and which may be unset.
    pub fn common_reference(self, variable: &str) -> String {
        match self {
            Self::ClaudeCode => format!("${{{variable}:-}}"),
            Self::Vscode => format!("${{env:{variable}}}"),
            _ => self.reference(variable),
        }
    }

    /// Whether a value would not arrive as it is through a [`reference`](Self::reference).
    pub fn mangles(self, value: &str) -> bool {
        match self {
            // It looks for variables in the value as well.
            Self::Gemini => value.contains('$'),
            // It pastes the value into the file's text, and then reads that as JSON.
            Self::Opencode => value.contains(['"', '\\']) || value.contains(char::is_control),
            _ => false,
        }
    }

    /// Whether a server inherits the host's variables, secrets aside.
    pub fn passes_its_environment(self) -> bool {
        !matches!(self, Self::ClaudeDesktop | Self::Cursor | Self::Codex)
    }

    /// Whether it cannot show a server's question, but has a setting that makes it ask its own.
    pub fn takes_the_question(self) -> bool {
        matches!(self, Self::Gemini | Self::Opencode)
    }

    /// Whether it shows a server's question, and has a mode that ignores its own setting to ask.
    pub fn may_skip_approvals(self) -> bool {
        self == Self::Codex
    }

    /// How many characters the server's name and a tool's may have together.
    pub fn room_for_names(self) -> usize {
        match self {
            Self::Gemini => 63 - "mcp__".len(),
            Self::Opencode => 64 - "_".len(),
            _ => 64 - "mcp____".len(),
        }
    }

    /// What to say where a call may take this long, and the file has no key for that.
    pub fn note_on_time(self, longest_call: Duration) -> Option<String> {
        if longest_call <= SHORTEST_WAIT || !matches!(self, Self::ClaudeDesktop | Self::Cursor) {
            return None;
        }
        Some(format!(
            "A call may take {}. {self} has no setting for that, and may give up after a minute.",
            format_duration(longest_call)
        ))
    }
}
