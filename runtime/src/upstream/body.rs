//! Gathers a response's body within a limit on its size, and undoes gzip.

use std::io::{self, Write};

use flate2::write::MultiGzDecoder;
use memchr::memmem;
use openapi2mcp_contract::Format;
use openapi2mcp_contract::naming::CUT_MARK;
use reqwest::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap};

use crate::filter::tree::{Document, Syntax};

/// The client's own decoder stops after the first member of gzip, and a log or an export may have many.
pub(super) enum Body {
    Plain(Capped),
    Gzip {
        decoder: Box<MultiGzDecoder<Capped>>,
        has_begun: bool,
    },
}

pub(super) struct Capped {
    bytes: Vec<u8>,
    max_bytes: usize,
}

impl Write for Capped {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + more.len() > self.max_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        // Doubling would take up to twice the limit.
        if self.bytes.capacity() - self.bytes.len() < more.len() {
            let room = self.max_bytes - self.bytes.len();
            self.bytes
                .reserve_exact(self.bytes.len().max(more.len()).min(room));
        }
        self.bytes.extend_from_slice(more);
        Ok(more.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Body {
    /// Removes the header of a compression that it undoes.
    pub fn new(headers: &mut HeaderMap, max_bytes: usize) -> Self {
        let capped = Capped {
            bytes: Vec::new(),
            max_bytes,
        };
        let encoding = headers
            .get(CONTENT_ENCODING)
            .map(|value| value.as_bytes().to_ascii_lowercase());
        if !matches!(encoding.as_deref(), Some(b"gzip" | b"x-gzip")) {
            return Self::Plain(capped);
        }
        headers.remove(CONTENT_ENCODING);
        Self::Gzip {
            decoder: Box::new(MultiGzDecoder::new(capped)),
            has_begun: false,
        }
    }

    /// Past the limit, the error's kind is `FileTooLarge`.
    pub fn add(&mut self, chunk: &[u8]) -> io::Result<()> {
        match self {
            Self::Plain(capped) => capped.write_all(chunk),
            Self::Gzip { decoder, has_begun } => {
                *has_begun |= !chunk.is_empty();
                decoder.write_all(chunk)
            }
        }
    }

    /// How much to add before looking at the size again. Gzip can grow a thousandfold.
    pub fn largest_piece(&self) -> usize {
        match self {
            Self::Plain(_) => 64 << 10,
            Self::Gzip { .. } => 1 << 10,
        }
    }

    /// Takes the room for a known length at once, since each step of growing leaves memory behind.
    pub fn expect(&mut self, length: Option<usize>) {
        if let (Self::Plain(Capped { bytes, .. }), Some(length)) = (self, length) {
            bytes.reserve_exact(length.saturating_sub(bytes.len()));
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Plain(capped) => capped.bytes.len(),
            Self::Gzip { decoder, .. } => decoder.get_ref().bytes.len(),
        }
    }

    pub fn finish(self) -> io::Result<Vec<u8>> {
        match self {
            Self::Plain(capped) => Ok(capped.bytes),
            Self::Gzip {
                has_begun: false, ..
            } => Ok(Vec::new()),
            Self::Gzip { decoder, .. } => Ok(decoder.finish()?.bytes),
        }
    }

    /// The whole events or lines of a stream that has not ended. `None` if it is no stream.
    pub fn so_far(self, headers: &HeaderMap) -> Option<Vec<u8>> {
        if headers.contains_key(CONTENT_LENGTH) {
            return None;
        }
        let mut bytes = match self {
            Self::Plain(capped) => capped.bytes,
            Self::Gzip { mut decoder, .. } => {
                decoder.flush().ok()?;
                std::mem::take(&mut decoder.get_mut().bytes)
            }
        };
        let label = headers
            .get(CONTENT_TYPE)?
            .to_str()
            .ok()?
            .to_ascii_lowercase();
        if label.starts_with("text/event-stream") {
            bytes.truncate(end_of_last(&bytes, "\n\n").max(end_of_last(&bytes, "\n\r\n")));
            return Some(bytes);
        }
        bytes.truncate(end_of_last(&bytes, "\n"));
        match Format::of(&label) {
            Format::JsonLines => Some(bytes),
            _ if bytes.trim_ascii().is_empty() => None,
            // A watch sends one value after another under the label of JSON.
            Format::Json => {
                let json = Document::read(str::from_utf8(&bytes).ok()?, Syntax::Json);
                json.fault().is_none().then_some(bytes)
            }
            // It may as well be a file that is slow to come.
            _ if label.starts_with("text/plain") => Some([&bytes, CUT_MARK.as_bytes()].concat()),
            _ => None,
        }
    }
}

fn end_of_last(bytes: &[u8], ending: &str) -> usize {
    memmem::rfind(bytes, ending.as_bytes()).map_or(0, |at| at + ending.len())
}
