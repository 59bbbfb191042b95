//! `skill`: an Agent Skill, for agents that have a shell in place of an MCP client.

mod guide;
mod script;

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::launch::{Given, Launch};
use super::{Status, print};
use crate::engine::Engine;
use crate::settings::Confirm;

/// The format's limit.
const MAX_NAME: usize = 64;

#[derive(Args)]
pub(super) struct SkillCommand {
    /// The folder of skills to write into; Claude Code reads .claude/skills
    #[arg(long, value_name = "DIR", default_value = ".agents/skills")]
    out: PathBuf,
    /// Replace files that differ
    #[arg(long)]
    force: bool,
}

struct File {
    path: PathBuf,
    text: String,
    is_program: bool,
}

impl SkillCommand {
    pub fn run(self, engine: &Engine, given: &Given<'_>) -> Result<Status, String> {
        if engine.settings.confirm == Confirm::Host {
            return Err("a skill has no host to ask the person; leave out `--confirm host`".into());
        }
        let name = skill_name(&engine.contracts.name);
        let folder = self.out.join(&name);
        let script_path = format!("scripts/{name}");
        let mut launch = Launch::new(engine, given, &["confirm"])?;
        // A flag wins over the variable, which the agent's shell may have for a host's sake.
        launch.add_flag("confirm", "server".to_owned());
        let files = [
            File {
                path: folder.join(&script_path),
                text: script::text(&launch),
                is_program: true,
            },
            File {
                path: folder.join("SKILL.md"),
                text: guide::text(engine, &name, &script_path),
                is_program: false,
            },
        ];
        if !self.force
            && let Some(file) = files.iter().find(|file| file.would_replace_another())
        {
            return Err(format!(
                "{} exists and differs, so nothing was written; replace it with --force, or choose another --out",
                file.path.display()
            ));
        }
        for file in &files {
            file.write()
                .map_err(|error| format!("cannot write {}: {error}", file.path.display()))?;
        }
        if let Some(note) = launch.note {
            let _ = writeln!(io::stderr(), "{note}");
        }
        for variable in &launch.variables {
            let note =
                format!("The skill holds no secret, so set {variable} where the agent runs.");
            let _ = writeln!(io::stderr(), "{note}");
        }
        print(format!("Wrote the skill to {}.\n", folder.display())).map(|()| Status::Done)
    }
}

impl File {
    fn would_replace_another(&self) -> bool {
        let exists = self.path.symlink_metadata().is_ok();
        exists && !fs::read(&self.path).is_ok_and(|bytes| bytes == self.text.as_bytes())
    }

    /// A link in its place is replaced, and what it leads to stays as it is.
    fn write(&self) -> io::Result<()> {
        fs::create_dir_all(self.path.parent().unwrap_or(Path::new(".")))?;
        if self.path.symlink_metadata().is_ok() {
            fs::remove_file(&self.path)?;
        }
        let mut options = OpenOptions::new();
        if self.is_program {
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
        }
        let mut file = options.write(true).create_new(true).open(&self.path)?;
        file.write_all(self.text.as_bytes())
    }
}

/// Lower-case letters and digits, with single hyphens between them.
fn skill_name(server: &str) -> String {
    let words = server.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let mut name = words.join("-").to_ascii_lowercase();
    name.truncate(MAX_NAME);
    name.trim_end_matches('-').to_owned()
}
