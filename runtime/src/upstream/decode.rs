//! Reads a reply's bytes as what they are, which is not always what their label says.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use reqwest::header::{self, HeaderMap};
use serde_json::Value;

use super::encode::Request;
use super::transport::Received;
use crate::error::Error;
use crate::filter::{Content, Reply, Syntax};
use openapi2mcp_contract::Format;

/// How the binary formats start whose first bytes could pass for text.
const SIGNATURES: [&str; 7] = ["%PDF", "GIF87a", "GIF89a", "RIFF", "ID3", "OggS", "fLaC"];

pub(super) fn decode(received: Received, request: Request<'_>) -> Result<Reply<'_>, Error> {
    let Received {
        status,
        headers,
        bytes,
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
    })
}

fn content(headers: &HeaderMap, bytes: Vec<u8>, is_success: bool) -> Result<Content, String> {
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
    let start = text.trim_start();
    let claims_json = matches!(format, Format::Json | Format::JsonLines);
    if claims_json || start.starts_with(['{', '[']) {
        match json(start, format == Format::JsonLines) {
            Ok(value) => return Ok(Content::Json(value)),
            Err(cause) if claims_json && is_success => return Err(format!("its reply {cause}")),
            Err(_) => {}
        }
    }
    let syntax = match format {
        _ if essence.contains("csv") || essence.contains("tab-separated") => Syntax::Csv,
        Format::Form => Syntax::Form,
        _ if start.starts_with("<?xml") => Syntax::Xml,
        _ if start.starts_with('<') && essence != "text/html" => Syntax::Xml,
        _ if is_table(start) => Syntax::Csv,
        _ => Syntax::Lines,
    };
    Ok(Content::Text(text.into_owned(), syntax))
}

fn as_text<'b>(bytes: &'b [u8], label: &str, format: Format) -> Option<Cow<'b, str>> {
    let stated = label
        .split(';')
        .find_map(|part| part.trim().strip_prefix("charset="));
    let stated = stated.and_then(|name| Encoding::for_label(name.trim_matches('"').as_bytes()));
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

/// One value, or a list of them where several follow each other.
fn json(text: &str, is_lines: bool) -> Result<Value, String> {
    let mut values = openapi2mcp_contract::json::values(text)?;
    Ok(if values.len() == 1 && !is_lines {
        values.remove(0)
    } else {
        values.into()
    })
}

/// Whether a text starts with the names of columns and a row that has as many. An export is often
/// labelled as plain text, as bytes or as a spreadsheet.
fn is_table(text: &str) -> bool {
    let is_name = |cell: &str| {
        let name = cell.trim_matches('"');
        name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || " _-.".contains(c))
    };
    let mut lines = text.lines();
    let (Some(names), Some(row)) = (lines.next(), lines.next()) else {
        return false;
    };
    [',', ';', '\t'].into_iter().any(|delimiter| {
        names.split(delimiter).all(is_name)
            && (1..=row.matches(delimiter).count()).contains(&names.matches(delimiter).count())
    })
}
