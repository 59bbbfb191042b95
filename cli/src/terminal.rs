//! Results go to stdout and all else to stderr. Colour shows only on a terminal, without `NO_COLOR`.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use openapi2mcp_codegen::{Diagnostic, Error};

use crate::render::render;

pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const BOLD: Style = Style::new().bold();

const MAX_WARNINGS: usize = 10;
const TICK: Duration = Duration::from_millis(500);

static QUIET: AtomicBool = AtomicBool::new(false);

pub fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

pub fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

/// Prints a result.
pub fn print(text: &str) -> Result<(), Error> {
    let mut stdout = anstream::stdout().lock();
    let written = stdout.write_all(text.as_bytes());
    delivered(written.and_then(|()| stdout.flush()))
}

/// How a write to stdout went. A reader that has left, as `head` does, is no failure.
pub fn delivered(written: io::Result<()>) -> Result<(), Error> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::at(
            "",
            format!("cannot write the output: {error}"),
            "check where it is redirected",
        )),
        _ => Ok(()),
    }
}

/// Prints what was done, unless `--quiet` is given.
pub fn tell(text: &str) -> Result<(), Error> {
    if is_quiet() { Ok(()) } else { print(text) }
}

/// Something that the person has to act on, so `--quiet` does not hide it.
pub fn note(text: &str) {
    let _ = writeln!(anstream::stderr(), "{YELLOW}note{YELLOW:#}: {text}");
}

/// Shows the first warnings, and then every error. Warnings about other files would bury errors.
pub fn diagnostics(all: &[Diagnostic]) {
    let (errors, mut warnings): (Vec<_>, Vec<_>) = all.iter().partition(|each| each.is_error());
    if !errors.is_empty() {
        warnings.retain(|warning| errors.iter().any(|error| error.file() == warning.file()));
    }
    if !is_quiet() {
        for warning in warnings.iter().take(MAX_WARNINGS) {
            show(warning);
        }
        if warnings.len() > MAX_WARNINGS {
            note(&format!(
                "these are {MAX_WARNINGS} of {} warnings; `openapi2mcp inspect --format json` lists them all",
                warnings.len()
            ));
        }
    }
    for error in errors {
        show(error);
    }
}

fn show(diagnostic: &Diagnostic) {
    let _ = writeln!(anstream::stderr(), "{}\n", render(diagnostic));
}

/// Does `work`. If it takes a while, a terminal shows what is going on and for how long.
pub fn with_progress<T>(doing: &str, work: impl FnOnce() -> T) -> T {
    if is_quiet() || !io::stderr().is_terminal() {
        return work();
    }
    let (running, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let (start, mut line) = (Instant::now(), String::new());
            while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                line = format!("{doing}... {}s", start.elapsed().as_secs());
                let _ = write!(io::stderr(), "\r{line}");
            }
            let _ = write!(io::stderr(), "\r{}\r", " ".repeat(line.len()));
        });
        let _running = running;
        work()
    })
}
