//! Where lines go, without making a call wait for their reader and without losing one unsaid.
//!
//! A file on disk is written at once, so a line is there before its call's result goes out. A pipe
//! or a terminal can stall for ever, so a thread writes to it from a bounded queue.

use std::fmt::Display;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crate::sync::lock;

const MAX_QUEUED_BYTES: usize = 4 << 20;
/// How long a reader may take no line before the process ends without it.
const STALL: Duration = Duration::from_millis(500);

/// How a sink tells of the lines that it loses.
#[derive(Clone, Copy)]
pub(super) struct Notices {
    /// The line that stands in place of so many lost ones.
    pub gap: fn(u64) -> String,
    /// Gets the cause when lines start to be lost.
    pub alarm: fn(&dyn Display),
}

pub(super) struct Sink {
    shared: Arc<Shared>,
    /// `None` for a file on disk.
    queue: Option<Sender<Message>>,
}

struct Shared {
    stream: Mutex<Stream>,
    notices: Notices,
    queued_bytes: AtomicUsize,
    queued_lines: AtomicU64,
    /// Lines that found the queue full since the last one that did not.
    turned_away: AtomicU64,
    lost: AtomicU64,
    is_losing: AtomicBool,
}

enum Message {
    Line { line: Vec<u8>, lost_before: u64 },
    Flush(Sender<()>),
}

struct Stream {
    out: Box<dyn Write + Send>,
    /// The same file, if it may be read.
    tail: Option<File>,
    has_failed: bool,
    /// Lost lines that no line of the stream tells of yet.
    unsaid: u64,
}

impl Sink {
    pub fn file(path: &Path, notices: Notices) -> io::Result<Self> {
        let file = OpenOptions::new().create(true).append(true).open(path)?;
        if !file.metadata()?.is_file() {
            return Ok(Self::new(file, None, notices).queued());
        }
        Ok(Self::new(file, File::open(path).ok(), notices))
    }

    pub fn stderr(notices: Notices) -> Self {
        let sink = Self::new(io::stderr(), None, notices);
        if stderr_is_file().unwrap_or(false) {
            return sink;
        }
        sink.queued()
    }

    fn new(out: impl Write + Send + 'static, tail: Option<File>, notices: Notices) -> Self {
        let stream = Stream {
            out: Box::new(out),
            tail,
            has_failed: false,
            unsaid: 0,
        };
        let shared = Shared {
            stream: Mutex::new(stream),
            notices,
            queued_bytes: AtomicUsize::new(0),
            queued_lines: AtomicU64::new(0),
            turned_away: AtomicU64::new(0),
            lost: AtomicU64::new(0),
            is_losing: AtomicBool::new(false),
        };
        Self {
            shared: Arc::new(shared),
            queue: None,
        }
    }

    fn queued(mut self) -> Self {
        let (queue, messages) = mpsc::channel();
        let shared = Arc::clone(&self.shared);
        let started = thread::Builder::new().spawn(move || shared.drain(messages));
        if started.is_ok() {
            self.queue = Some(queue);
        }
        self
    }

    /// `line` ends in a line break.
    pub fn append(&self, line: Vec<u8>) {
        let shared = &*self.shared;
        let Some(queue) = &self.queue else {
            return shared.write(&line, 0);
        };
        if shared.queued_bytes.load(Ordering::SeqCst) >= MAX_QUEUED_BYTES {
            shared.turned_away.fetch_add(1, Ordering::SeqCst);
            return shared.lose(&"its reader does not keep up");
        }
        shared.queued_bytes.fetch_add(line.len(), Ordering::SeqCst);
        shared.queued_lines.fetch_add(1, Ordering::SeqCst);
        let lost_before = shared.turned_away.swap(0, Ordering::SeqCst);
        let _ = queue.send(Message::Line { line, lost_before });
    }

    pub fn lost(&self) -> u64 {
        self.shared.lost.load(Ordering::SeqCst)
    }

    /// Waits for as long as the reader takes lines, and gives the number that it has left.
    pub fn flush(&self) -> u64 {
        let Some(queue) = &self.queue else {
            self.shared.say_gap();
            return 0;
        };
        let (flushed, done) = mpsc::channel();
        let _ = queue.send(Message::Flush(flushed));
        loop {
            let before = self.shared.queued_lines.load(Ordering::SeqCst);
            if done.recv_timeout(STALL) != Err(RecvTimeoutError::Timeout) {
                return 0;
            }
            let left = self.shared.queued_lines.load(Ordering::SeqCst);
            if left >= before {
                return left;
            }
        }
    }
}

impl Shared {
    fn drain(&self, messages: Receiver<Message>) {
        for message in messages {
            match message {
                Message::Line { line, lost_before } => {
                    self.write(&line, lost_before);
                    self.queued_bytes.fetch_sub(line.len(), Ordering::SeqCst);
                    if self.queued_lines.fetch_sub(1, Ordering::SeqCst) == 1 {
                        self.say_gap();
                    }
                }
                Message::Flush(flushed) => {
                    self.say_gap();
                    let _ = flushed.send(());
                }
            }
        }
    }

    fn write(&self, line: &[u8], lost_before: u64) {
        let mut stream = lock(&self.stream);
        stream.unsaid += lost_before;
        let written = stream.say_gap(self.notices);
        match written.and_then(|()| stream.write_line(line)) {
            // A reader that is only slow would otherwise raise the alarm at every line.
            Ok(()) if self.queued_lines.load(Ordering::SeqCst) > 1 => {}
            Ok(()) => self.is_losing.store(false, Ordering::SeqCst),
            Err(error) => {
                stream.unsaid += 1;
                self.lose(&error);
            }
        }
    }

    /// Tells of lost lines that no later one has followed.
    fn say_gap(&self) {
        let mut stream = lock(&self.stream);
        stream.unsaid += self.turned_away.swap(0, Ordering::SeqCst);
        let _ = stream.say_gap(self.notices);
    }

    fn lose(&self, cause: &dyn Display) {
        self.lost.fetch_add(1, Ordering::SeqCst);
        if !self.is_losing.swap(true, Ordering::SeqCst) {
            (self.notices.alarm)(cause);
        }
    }
}

impl Stream {
    fn say_gap(&mut self, notices: Notices) -> io::Result<()> {
        if self.unsaid > 0 {
            self.write_line((notices.gap)(self.unsaid).as_bytes())?;
            self.unsaid = 0;
        }
        Ok(())
    }

    fn write_line(&mut self, line: &[u8]) -> io::Result<()> {
        // The file itself knows best: another process may have cut a line, or emptied it.
        let is_cut = match &mut self.tail {
            Some(file) => ends_in_cut_line(file),
            None => self.has_failed,
        };
        self.has_failed = true;
        if is_cut {
            self.out.write_all(b"\n")?;
        }
        // One write for each line, so that processes can share a file.
        self.out.write_all(line)?;
        self.has_failed = false;
        Ok(())
    }
}

fn ends_in_cut_line(file: &mut File) -> bool {
    let Some(end) = open_end(file) else {
        return false;
    };
    // A line that another process is writing just now grows.
    thread::sleep(Duration::from_millis(1));
    open_end(file) == Some(end)
}

/// The place of a file's last byte, unless that is a line break.
fn open_end(file: &mut File) -> Option<u64> {
    let mut last = [0];
    let place = file.seek(SeekFrom::End(-1)).ok()?;
    file.read_exact(&mut last).ok()?;
    (last != *b"\n").then_some(place)
}

fn stderr_is_file() -> io::Result<bool> {
    #[cfg(unix)]
    let copy = std::os::fd::AsFd::as_fd(&io::stderr()).try_clone_to_owned()?;
    #[cfg(windows)]
    let copy = std::os::windows::io::AsHandle::as_handle(&io::stderr()).try_clone_to_owned()?;
    Ok(File::from(copy).metadata()?.is_file())
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    const NOTICES: Notices = Notices {
        gap: |count| format!("lost {count}\n"),
        alarm: |_| {},
    };

    #[test]
    fn every_line_for_a_stalled_reader_is_written_or_counted_in_its_place() {
        const LINES: u64 = 6000;
        let (reader, writer) = io::pipe().unwrap();
        let sink = Sink::new(writer, None, NOTICES).queued();
        for number in 0..LINES {
            sink.append(format!("{number:01000}\n").into_bytes());
        }
        let lost = sink.lost();
        assert!(lost > 0 && sink.flush() > 0);
        drop(sink);
        let (mut next, mut said) = (0, 0);
        for line in BufReader::new(reader).lines().map(Result::unwrap) {
            if let Some(count) = line.strip_prefix("lost ") {
                let count: u64 = count.parse().unwrap();
                (next, said) = (next + count, said + count);
            } else {
                assert_eq!(line.parse(), Ok(next));
                next += 1;
            }
        }
        assert_eq!((next, said), (LINES, lost));
    }

    /// Takes so many more bytes.
    #[derive(Clone, Default)]
    struct Disk(Arc<Mutex<(Vec<u8>, usize)>>);

    impl Write for Disk {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            let (held, room) = &mut *lock(&self.0);
            let taken = bytes.len().min(*room);
            held.extend(&bytes[..taken]);
            *room -= taken;
            Ok(taken)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_full_disk_costs_only_the_lines_that_met_it() {
        let disk = Disk::default();
        let sink = Sink::new(disk.clone(), None, NOTICES);
        lock(&disk.0).1 = 6;
        for line in ["one\n", "two\n", "three\n"] {
            sink.append(line.into());
        }
        lock(&disk.0).1 = 100;
        sink.append("four\n".into());
        assert_eq!(lock(&disk.0).0, b"one\ntw\nlost 2\nfour\n");
        assert_eq!(sink.lost(), 2);
    }
}
