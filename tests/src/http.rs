//! HTTP/1.1 messages as bytes: the [`Request`] that arrived and the [`Reply`] to send.

use std::io::{self, BufRead, Read, Write};

use flate2::{Compression, write::GzEncoder};
use serde_json::Value;

/// A request as it came over the wire, with nothing decoded.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub(crate) fn read(stream: &mut impl BufRead) -> io::Result<Self> {
        let line = read_line(stream)?;
        let mut words = line.split(' ').map(str::to_owned);
        let (Some(method), Some(target)) = (words.next(), words.next()) else {
            return Err(io::ErrorKind::InvalidData.into());
        };
        let mut request = Self {
            method,
            target,
            headers: Vec::new(),
            body: Vec::new(),
        };
        while let Some((name, value)) = read_line(stream)?.split_once(':') {
            request
                .headers
                .push((name.to_ascii_lowercase(), value.trim().to_owned()));
        }
        let length = request
            .header("content-length")
            .and_then(|length| length.parse().ok());
        stream
            .take(length.unwrap_or(0))
            .read_to_end(&mut request.body)?;
        Ok(request)
    }

    /// The method and the target, as in `GET /books?page=2`.
    pub fn line(&self) -> String {
        format!("{} {}", self.method, self.target)
    }

    pub fn path(&self) -> &str {
        self.target
            .split_once('?')
            .map_or(&self.target, |(path, _)| path)
    }

    /// The value of a header, which must not come twice. `name` is in lower case.
    #[track_caller]
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut found = self.headers.iter().filter(|(key, _)| key == name);
        let value = found.next().map(|(_, value)| value.as_str());
        assert!(found.next().is_none(), "`{name}` was sent twice: {self:?}");
        value
    }

    /// The query as decoded `name=value` pairs, in order of name.
    pub fn query(&self) -> Vec<String> {
        pairs(
            self.target
                .split_once('?')
                .map_or("", |(_, query)| query)
                .as_bytes(),
        )
    }

    /// The decoded value of one query parameter.
    pub fn parameter(&self, name: &str) -> Option<String> {
        let prefix = format!("{name}=");
        self.query()
            .iter()
            .find_map(|pair| pair.strip_prefix(&prefix).map(str::to_owned))
    }

    /// A form body as decoded `name=value` pairs, in order of name.
    pub fn form(&self) -> Vec<String> {
        pairs(&self.body)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("not JSON: {}", self.text()))
    }
}

fn read_line(stream: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    stream.read_until(b'\n', &mut line)?;
    Ok(String::from_utf8_lossy(line.trim_ascii_end()).into_owned())
}

fn pairs(encoded: &[u8]) -> Vec<String> {
    let mut pairs: Vec<_> = url::form_urlencoded::parse(encoded).collect();
    // The sort is stable, so the values of one name keep their order.
    pairs.sort_by(|a, b| a.0.cmp(&b.0));
    pairs
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect()
}

/// What the stand-in API does about a request. A JSON value converts to a 200 reply.
#[derive(Clone, Debug)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    pub(crate) manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Manner {
    Whole,
    CutShort,
    Endless,
    LeftOpen,
    HangUp,
    Silence,
}

impl Reply {
    pub fn empty(status: u16) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: Vec::new(),
            manner: Manner::Whole,
        }
    }

    pub fn new(media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            body: body.into(),
            ..Self::empty(200)
        }
        .header("Content-Type", media_type)
    }

    pub fn json(body: Value) -> Self {
        Self::new("application/json", body.to_string())
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::empty(status).header("Location", location)
    }

    /// Closes the connection without a word.
    pub fn hang_up() -> Self {
        Self {
            manner: Manner::HangUp,
            ..Self::empty(200)
        }
    }

    /// Says nothing until the caller gives up; see [`crate::Api::wait_until_abandoned`].
    pub fn silence() -> Self {
        Self {
            manner: Manner::Silence,
            ..Self::empty(200)
        }
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Repeats the body for as long as the caller reads.
    pub fn endless(self) -> Self {
        Self {
            manner: Manner::Endless,
            ..self
        }
    }

    /// Sends the body, and then nothing until the caller gives up.
    pub fn left_open(self) -> Self {
        Self {
            manner: Manner::LeftOpen,
            ..self
        }
    }

    /// Announces the whole body and sends half of it.
    pub fn cut_short(self) -> Self {
        Self {
            manner: Manner::CutShort,
            ..self
        }
    }

    pub fn gzipped(self) -> Self {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder
            .write_all(&self.body)
            .expect("a Vec takes every write");
        let body = encoder.finish().expect("a Vec takes every write");
        Self { body, ..self }.header("Content-Encoding", "gzip")
    }

    pub(crate) fn write(&self, stream: &mut impl Write) -> io::Result<()> {
        let mut head = format!("HTTP/1.1 {} Scripted\r\nConnection: close\r\n", self.status);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        if !matches!(self.manner, Manner::Endless | Manner::LeftOpen) {
            head += &format!("Content-Length: {}\r\n", self.body.len());
        }
        stream.write_all((head + "\r\n").as_bytes())?;
        match self.manner {
            Manner::Endless => loop {
                stream.write_all(&self.body)?;
            },
            Manner::CutShort => stream.write_all(&self.body[..self.body.len() / 2])?,
            _ => stream.write_all(&self.body)?,
        }
        stream.flush()
    }
}

impl From<Value> for Reply {
    fn from(body: Value) -> Self {
        Self::json(body)
    }
}
