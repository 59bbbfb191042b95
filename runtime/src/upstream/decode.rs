//! Reads a reply's bytes as what they are, which is not always what their label says.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use reqwest::header::{self, HeaderMap};

use super::charset;
use super::encode::Request;
use super::transport::Received;
use crate::error::Error;
use crate::filter::tree::{Document, Syntax, sniff};
use crate::filter::{Content, Reply};
use openapi2mcp_contract::Format;

/// How the binary formats start whose first bytes could pass for text.
const SIGNATURES: [&str; 7] = ["%PDF", "GIF87a", "GIF89a", "RIFF", "ID3", "OggS", "fLaC"];

pub(super) fn decode(received: Received, request: Request<'_>) -> Result<Reply<'_>, Error> {
    let Received {
        status,
        headers,
        bytes,
        is_unfinished,
        share: _,
    } = received;
    let content = content(&headers, bytes, status.is_success()).map_err(|cause| {
        Error::new(format!("The API answered {status}, but {cause}.")).with_status(status.as_u16())
    })?;
    Ok(Reply {
        status,
        headers,
        content,
        url: request.url,
        shapes: request.shapes,
        envelope: None,
        declared_headers: &[],
        is_unfinished,
    })
}

pub(crate) fn content(
    headers: &HeaderMap,
    bytes: Vec<u8>,
    is_success: bool,
) -> Result<Content, String> {
    let header = |name| {
        headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
            .to_ascii_lowercase()
    };
    if bytes.trim_ascii().is_empty() {
        return Ok(Content::Nothing);
    }
    // The client removes this header once it has undone the compression.
    if matches!(
        &*header(header::CONTENT_ENCODING),
        "br" | "zstd" | "compress" | "x-gzip" | "gzip" | "deflate"
    ) {
        return Err("its reply has a compression that cannot be undone".into());
    }
    let label = header(header::CONTENT_TYPE);
    let essence = label.split(';').next().unwrap_or_default().trim();
    let format = Format::of(essence);
    let Some(text) = as_text(&bytes, &label, format) else {
        let media_type = if essence.is_empty() {
            "application/octet-stream"
        } else {
            essence
        };
        return Ok(Content::Bytes {
            media_type: media_type.to_owned(),
            bytes,
        });
    };
    // Nearly every reply is UTF-8 already, and is not copied.
    let text = match text {
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            String::from_utf8(bytes).unwrap_or_default()
        }
        text => text.into_owned(),
    };
    let claims_json = matches!(format, Format::Json | Format::JsonLines);
    if !claims_json && !text.trim_start().starts_with(['{', '[']) {
        let syntax = syntax_of(&text, essence, format);
        return Ok(Content::Text(text, syntax));
    }
    let json = Document::read(text, Syntax::Json);
    match json.fault() {
        None if format == Format::JsonLines => Ok(Content::Json(json.into_lines())),
        None => Ok(Content::Json(json)),
        Some(fault) if claims_json && is_success => Err(format!("its reply {fault}")),
        Some(_) => {
            let text = json.into_source().into_owned();
            let syntax = syntax_of(&text, essence, format);
            Ok(Content::Text(text, syntax))
        }
    }
}

/// An export is often labelled as plain text, as bytes or as a spreadsheet, so its look counts too.
fn syntax_of(text: &str, essence: &str, format: Format) -> Option<Syntax> {
    match (sniff(text), format) {
        _ if essence.contains("csv") || essence.contains("tab-separated") => Some(Syntax::Csv),
        (_, Format::Form) => Some(Syntax::Form),
        _ if essence == "text/event-stream" => Some(Syntax::Events),
        _ if essence.contains("yaml") => Some(Syntax::Yaml),
        (Some(Syntax::Html), Format::Xml)
            if !essence.contains("html") && !text.contains("<html") =>
        {
            Some(Syntax::Xml)
        }
        (None | Some(Syntax::Xml), _) if essence == "text/html" && text.contains('<') => {
            Some(Syntax::Html)
        }
        (None, Format::Xml) if text.contains('<') => Some(Syntax::Xml),
        (syntax, _) => syntax,
    }
}

fn as_text<'b>(bytes: &'b [u8], label: &str, format: Format) -> Option<Cow<'b, str>> {
    let stated = match charset::in_media_type(label) {
        Some(name) => Encoding::for_label(name.as_bytes()),
        // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        None => charset::in_xml(bytes)
            .and_then(|name| Encoding::for_label_no_replacement(name.as_bytes()))
            .filter(|own| *own != UTF_8 && own.output_encoding() == *own),
    };
    let stated = stated.or(match bytes {
        [b'{' | b'[' | b'<', 0, _, 0, ..] => Some(UTF_16LE),
        [0, b'{' | b'[' | b'<', 0, ..] => Some(UTF_16BE),
        _ => None,
    });
    // A byte-order mark wins over the label.
    let (text, used, is_broken) = stated.unwrap_or(UTF_8).decode(bytes);
    match format {
        Format::Bytes | Format::Multipart => {
            // Lines with a few letters of an older charset are text all the same.
            let foreign = || bytes.iter().filter(|byte| !byte.is_ascii()).count();
            let is_older = is_broken && foreign() * 10 <= bytes.len() && bytes.contains(&b'\n');
            let text = if is_older {
                WINDOWS_1252.decode(bytes).0
            } else {
                text
            };
            let is_binary = (is_broken && !is_older)
                || text.contains(|c: char| c.is_control() && !c.is_whitespace() && c != '\u{1b}');
            let is_file = SIGNATURES.iter().any(|start| text.starts_with(start));
            (!is_binary && !is_file).then_some(text)
        }
        _ if is_broken && used == UTF_8 && text.contains('\0') => None,
        Format::Text | Format::Xml if is_broken && stated.is_none() => {
            Some(WINDOWS_1252.decode(bytes).0)
        }
        _ => Some(text),
    }
}
