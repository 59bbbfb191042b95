//! What hosts cut, change or give up on, and where this server would meet that.

use std::env;
use std::path::Path;
use std::time::Duration;

use humantime::format_duration;
use ring::digest::{SHA256, digest};
use rmcp::model;

use super::host::Host;
use super::variables;
use crate::caller::Caller;
use crate::engine::Engine;
use openapi2mcp_contract::listing::SCHEMA_BUDGET;
use openapi2mcp_contract::size::json_size;
use openapi2mcp_contract::{Poll, Tool, naming};

const MAX_DESCRIPTION: usize = 1024;
const MAX_INSTRUCTIONS: usize = 2048;
const MAX_TOOLS: usize = 128;
/// Well within what a timer in JavaScript can hold.
const MAX_WAIT: Duration = Duration::from_secs(7 * 24 * 3600);

/// What `doctor` warns of, in a sentence or two each.
pub(in crate::serve::cli) fn warnings(engine: &Engine) -> Vec<String> {
    let mut warnings = of_values(&variables::with_settings(engine), None);
    warnings.extend(of_names(engine));
    warnings.extend(of_listing(engine));
    warnings.extend(of_time(engine));
    warnings
}

/// The values that would not reach the server through the entry of one host, or of any.
pub(super) fn of_values<'a>(
    names: impl IntoIterator<Item = &'a String>,
    only: Option<Host>,
) -> Vec<String> {
    let mut warnings = Vec::new();
    for name in names {
        let Ok(value) = env::var(name) else { continue };
        let is_path = name.ends_with("_FILE");
        if is_path && Path::new(&value).is_relative() {
            warnings.push(format!(
                "{name} is a relative path, and a host starts the server in another folder."
            ));
        }
        if Host::Gemini.mangles(&value) && only.is_none_or(|host| host == Host::Gemini) {
            let has_file_form = !is_path && !name.ends_with("_COMMAND") && !name.contains("MCP_");
            let remedy = match has_file_form {
                true => format!(" Put it in a file, and set {name}_FILE."),
                false => String::new(),
            };
            warnings.push(format!(
                "{name} holds a `$`, where Gemini CLI cuts it.{remedy}"
            ));
        }
        if Host::Opencode.mangles(&value) && only.is_none() {
            warnings.push(format!(
                "{name} holds a quote, a backslash or a line break, which breaks opencode's \
                 `{{env:{name}}}`. `config opencode` leaves it to be inherited."
            ));
        }
    }
    warnings
}

fn of_names(engine: &Engine) -> Option<String> {
    let name = &engine.contracts.name;
    if name.len() + longest_name(engine) <= Host::Gemini.room_for_names() {
        return None;
    }
    Some(format!(
        "With `{name}` before it, a tool's name passes 63 characters, where Gemini CLI cuts it. \
         `config gemini` calls the server `{}`.",
        server_name(engine, Host::Gemini)
    ))
}

fn of_listing(engine: &Engine) -> Vec<String> {
    let tools = listing(engine);
    let mut warnings = Vec::new();
    if tools.len() > MAX_TOOLS {
        warnings.push(format!(
            "{} tools are listed, and some hosts stop at {MAX_TOOLS}. Drop `--listing all`.",
            tools.len()
        ));
    }
    let (mut large, mut wordy) = (Vec::new(), Vec::new());
    for tool in &tools {
        if json_size(&*tool.input_schema, SCHEMA_BUDGET) > SCHEMA_BUDGET {
            large.push(&*tool.name);
        }
        let description = tool.description.as_deref().unwrap_or_default();
        if description.chars().count() > MAX_DESCRIPTION {
            wordy.push(&*tool.name);
        }
    }
    if !large.is_empty() {
        warnings.push(format!(
            "Codex drops parts of a schema over {SCHEMA_BUDGET} bytes: {}. Hide some arguments.",
            some_of(&large)
        ));
    }
    if !wordy.is_empty() {
        warnings.push(format!(
            "Some hosts cut or refuse a description over {MAX_DESCRIPTION} characters: {}.",
            some_of(&wordy)
        ));
    }
    let instructions = engine.contracts.instructions.as_deref();
    if instructions.is_some_and(|text| text.len() > MAX_INSTRUCTIONS) {
        warnings.push(format!(
            "Claude Code cuts `instructions` at {MAX_INSTRUCTIONS} bytes. Shorten them."
        ));
    }
    warnings
}

fn of_time(engine: &Engine) -> Option<String> {
    let anyone = Caller::default();
    let slow: Vec<_> = engine
        .tools
        .of(&anyone)
        .filter(|tool| time_of(tool, engine) > Poll::HOSTS_WAIT)
        .map(|tool| &*tool.name)
        .collect();
    if slow.is_empty() {
        return None;
    }
    Some(format!(
        "With its polls and --timeout, a call may take {}: {}. Codex and pydantic-ai cancel one \
         after {}, even one that has written. `config` sets a longer time where the host has one.",
        format_duration(longest_call(engine)),
        some_of(&slow),
        format_duration(Poll::HOSTS_WAIT),
    ))
}

/// How long a host has to wait for the slowest tool.
pub(super) fn longest_call(engine: &Engine) -> Duration {
    let anyone = Caller::default();
    let times = engine.tools.of(&anyone).map(|tool| time_of(tool, engine));
    times.max().unwrap_or_default()
}

/// All of its polls, and two slow requests: one before them and one at their end.
fn time_of(tool: &Tool, engine: &Engine) -> Duration {
    let mut time = engine.settings.timeout * 2;
    for step in tool.steps() {
        let Some(poll) = &step.poll else { continue };
        let items = step.for_each.as_ref().map_or(1, |each| each.max);
        let items = u32::try_from(items).unwrap_or(u32::MAX);
        time = time.saturating_add(poll.timeout.saturating_mul(items));
    }
    Duration::from_secs(time.min(MAX_WAIT).as_secs())
}

/// The server's name in an entry: short enough that the host cuts no tool's name.
pub(super) fn server_name(engine: &Engine, host: Host) -> String {
    // Gemini CLI takes an underscore for the end of the name, and `mcp` for its own prefix.
    let mut name = engine.contracts.name.replace('_', "-");
    if host == Host::Gemini && name == "mcp" {
        name += "-api";
    }
    let room = host.room_for_names().saturating_sub(longest_name(engine));
    if name.len() <= room {
        return name;
    }
    // Two servers whose names start alike must not end up with one.
    let hash = digest(&SHA256, name.as_bytes());
    let mark = format!("-{:02x}{:02x}", hash.as_ref()[0], hash.as_ref()[1]);
    let start = naming::clip(&name, room.saturating_sub(mark.len()));
    format!("{}{mark}", start.trim_end_matches('-'))
}

/// Of the names that an entry or the listing may have.
fn longest_name(engine: &Engine) -> usize {
    let anyone = Caller::default();
    let is_searched = engine.catalog.offers(naming::SEARCH_TOOLS, &anyone);
    let tools = engine.tools.of(&anyone);
    tools
        .filter(|tool| !is_searched || tool.listed || tool.asks())
        .map(|tool| tool.name.len())
        .fold(engine.catalog.destructive_runner().len(), usize::max)
}

fn listing(engine: &Engine) -> Vec<model::Tool> {
    let (mut tools, mut next) = (Vec::new(), Some(0));
    while let Some(start) = next {
        let (page, after) = engine.catalog.list(&Caller::default(), start);
        tools.extend(page);
        next = after;
    }
    tools
}

fn some_of(names: &[&str]) -> String {
    const SHOWN: usize = 3;
    match names.split_at_checked(SHOWN) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use openapi2mcp_contract::{Contracts, Work};

    use super::*;
    use crate::engine::Extensions;
    use crate::serve::flags;
    use crate::upstream::credentials::Variables;

    /// A curation cannot have such a description, so `serve` cannot show this.
    #[test]
    fn a_hand_written_tool_may_have_too_long_a_description() {
        let mut contracts = Contracts::new("desk");
        for (name, length) in [("brief", MAX_DESCRIPTION), ("wordy", MAX_DESCRIPTION + 1)] {
            let mut tool = Tool::new(name, "é".repeat(length));
            tool.work = Work::Custom(Vec::new());
            contracts.tools.push(tool);
        }
        let settings = flags::settings(&["--base-url", "http://127.0.0.1:1"]).unwrap();
        let variables = Variables::Given(Default::default());
        let engine = Engine::new(contracts, Extensions::default(), settings, &variables).unwrap();
        assert_eq!(
            of_listing(&engine),
            ["Some hosts cut or refuse a description over 1024 characters: wordy."]
        );
    }
}
