//! A token that a program prints, such as a cloud's command line.

use std::io::Read;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout_at};

use super::renewal::{Failure, expiring};
use crate::state::Token;

const MAX_OUTPUT: u64 = 64 << 10;
/// How long output is awaited once the command has ended. A daemon that it started keeps the pipe open.
const LINGER: Duration = Duration::from_millis(500);

#[cfg(not(windows))]
fn shell(line: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", line]);
    shell
}

/// `cmd` does not read the escapes of an ordinary argument, so quotes in the line must reach it bare.
#[cfg(windows)]
fn shell(line: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut shell = Command::new("cmd");
    shell.raw_arg(format!("/S /C \"{line}\""));
    shell
}

/// Neither the command nor what it says is ever shown, since either may hold a secret.
pub(super) async fn run(variable: &str, line: &str, deadline: Instant) -> Result<Token, Failure> {
    let failure = |what: &str| Failure::trouble(format!("The command in {variable} {what}."));
    // Standard input belongs to the MCP client.
    let started = shell(line)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn();
    let mut child = started.map_err(|error| failure(&format!("could not start: {error}")))?;
    let Ok(Some((output, status))) = timeout_at(deadline, finish(&mut child)).await else {
        let _ = child.kill();
        spawn_blocking(move || child.wait());
        return Err(failure("did not end; it must ask no question"));
    };
    if !status.success() {
        return Err(failure(&format!(
            "failed ({status}); run it yourself to see why"
        )));
    }
    let token = str::from_utf8(&output).unwrap_or_default().trim();
    if token.is_empty() || token.contains(char::is_control) || token.starts_with('{') {
        return Err(failure("must print the token alone, on one line"));
    }
    Ok(expiring(token.into(), &Value::Null))
}

async fn finish(child: &mut Child) -> Option<(Vec<u8>, ExitStatus)> {
    let stdout = child.stdout.take()?;
    let (sender, mut chunks) = unbounded_channel();
    // A runtime would wait for a thread of its own when it ends.
    thread::spawn(move || read(stdout, &sender));
    let status = loop {
        if let Some(status) = child.try_wait().ok()? {
            break status;
        }
        sleep(Duration::from_millis(5)).await;
    };
    let (mut output, end) = (Vec::new(), Instant::now() + LINGER);
    while let Ok(Some(chunk)) = timeout_at(end, chunks.recv()).await {
        output.extend(chunk);
    }
    // That is too much to be a token.
    if output.len() as u64 >= MAX_OUTPUT {
        output.clear();
    }
    Some((output, status))
}

fn read(stdout: ChildStdout, chunks: &UnboundedSender<Vec<u8>>) {
    let (mut stdout, mut buffer) = (stdout.take(MAX_OUTPUT), [0; 4096]);
    while let Ok(size @ 1..) = stdout.read(&mut buffer) {
        let _ = chunks.send(buffer[..size].to_vec());
    }
}
