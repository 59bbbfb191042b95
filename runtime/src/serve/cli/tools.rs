//! `tools` and `call`: the server from a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use clap::Args;
use futures::FutureExt;
use futures::future::BoxFuture;
use rmcp::model::RequestId;
use serde_json::json;

use super::{Status, print};
use crate::caller::{Answer, Asker, Caller};
use crate::context::Context;
use crate::engine::Engine;
use crate::filter::Output;
use crate::filter::output::Body;
use crate::observe::Outcome;
use crate::value::Arguments;
use openapi2mcp_contract::listing::shorten;

#[derive(Args)]
pub(super) struct ListCommand {
    /// Print the listing as a host gets it
    #[arg(long)]
    json: bool,
}

impl ListCommand {
    pub fn run(self, engine: &Engine) -> Result<Status, String> {
        let caller = Caller::default();
        if self.json {
            let (mut tools, mut start) = (Vec::new(), Some(0));
            while let Some((page, next)) = start.map(|start| engine.catalog.list(&caller, start)) {
                tools.extend(page);
                start = next;
            }
            return print(format!("{:#}\n", json!({"tools": tools}))).map(|()| Status::Done);
        }
        let width = engine
            .tools
            .of(&caller)
            .map(|tool| tool.name.len())
            .max()
            .unwrap_or_default();
        let lines = engine.tools.of(&caller).map(|tool| {
            let summary = shorten(tool.summary(), 100);
            format!(
                "{:width$}  {}  {summary}\n",
                tool.name,
                if tool.read_only { "read " } else { "write" }
            )
        });
        print(lines.collect::<String>()).map(|()| Status::Done)
    }
}

#[derive(Args)]
pub(super) struct CallCommand {
    /// The tool's name
    tool: String,
    /// Its arguments, as a JSON object
    #[arg(default_value = "{}", value_name = "JSON")]
    arguments: String,
    /// Show the requests that need no reply, with credentials hidden, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// Agree to the tool's confirmation without being asked
    #[arg(long)]
    yes: bool,
    /// Ask nobody, and so refuse a tool that needs a confirmation
    #[arg(long, conflicts_with = "yes")]
    unattended: bool,
}

impl CallCommand {
    pub async fn run(self, engine: &Arc<Engine>) -> Result<Status, String> {
        engine.tools.check_ready()?;
        let arguments = serde_json::from_str(&self.arguments).map_err(|error| {
            let example = r#"'{"name": "value"}'"#;
            format!("the arguments are no JSON object ({error}); write them as {example}")
        })?;
        let mut context = Context {
            dry_run: self.dry_run,
            ..Context::default()
        };
        if !self.unattended {
            context.client = Some(Arc::new(Terminal { agrees: self.yes }));
        }
        let context = Arc::new(context);
        let output = if self.dry_run {
            engine.call(&self.tool, arguments, &context).await
        } else {
            observed_call(engine, &self.tool, arguments, &context).await
        };
        let output =
            output.ok_or_else(|| engine.tools.unknown(&self.tool, &context.caller).message)?;
        if let Some(request) = context.trail().unsent.take() {
            return print(request).map(|()| Status::Done);
        }
        let status = if output.is_error() {
            Status::Findings
        } else {
            Status::Done
        };
        match output.body {
            Body::Data(data, _) => print(format!("{data:#}\n"))?,
            Body::Text(text, remarks) => {
                print(text.trim_end().to_owned() + "\n")?;
                remarks.inspect(|remarks| note(remarks));
            }
            Body::Bytes {
                media_type, bytes, ..
            } if io::stdout().is_terminal() => {
                note(&format!(
                    "{} bytes of {media_type}; redirect the output to keep them.",
                    bytes.len()
                ));
            }
            Body::Bytes { bytes, remarks, .. } => {
                print(bytes)?;
                remarks.inspect(|remarks| note(remarks));
            }
        }
        Ok(status)
    }
}

/// As [`Engine::call`], and on record like a client's call.
async fn observed_call(
    engine: &Arc<Engine>,
    tool: &str,
    arguments: Arguments,
    context: &Arc<Context>,
) -> Option<Output> {
    let request_id = RequestId::String("call".into());
    let observation = engine.observe("tools/call", tool, &arguments, context, &request_id);
    let call = engine.call(tool, arguments, context).map(Some);
    let Some(output) = observation.unless_stopped(call).await else {
        observation.end(Outcome::Cancelled);
        // The signal's handler ends the process.
        return std::future::pending().await;
    };
    observation.end(match &output {
        Some(output) if output.is_error() => Outcome::Error,
        Some(_) => Outcome::Ok,
        None => Outcome::Refused,
    });
    output
}

fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// The person at the keyboard, in a client's place.
pub(crate) struct Terminal {
    pub agrees: bool,
}

impl Asker for Terminal {
    fn waits(&self) -> bool {
        !self.agrees
    }

    fn progress(&self, message: String) -> BoxFuture<'_, ()> {
        if io::stderr().is_terminal() {
            note(&message);
        }
        async {}.boxed()
    }

    fn confirm<'a>(&'a self, question: &'a str, _: &'a str) -> BoxFuture<'a, Answer> {
        let answer = if self.agrees {
            Answer::Yes
        } else if io::stdin().is_terminal() {
            note(&format!("{question} [y/N]"));
            return typed_answer().boxed();
        } else {
            note(&format!("{question} Pass --yes to agree."));
            Answer::Unavailable
        };
        async move { answer }.boxed()
    }
}

/// Waits on a thread of its own, so that a signal can cancel the call.
async fn typed_answer() -> Answer {
    match tokio::task::spawn_blocking(|| io::stdin().lines().next()).await {
        Ok(Some(Ok(line))) if matches!(&*line.trim().to_lowercase(), "y" | "yes") => Answer::Yes,
        _ => Answer::No,
    }
}
