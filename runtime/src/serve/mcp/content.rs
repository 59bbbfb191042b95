//! A tool's output as MCP content.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{CallToolResult, ContentBlock, ProtocolVersion, ResourceContents};

use crate::filter::Output;
use crate::filter::output::Body;

pub(super) fn tool_result(
    output: Output,
    tool: &str,
    version: Option<ProtocolVersion>,
) -> CallToolResult {
    let is_error = output.is_error();
    let (block, remarks, data) = match output.body {
        Body::Data(data, text) => (ContentBlock::text(text), None, Some(data)),
        Body::Text(text, remarks) => (ContentBlock::text(text), remarks, None),
        Body::Bytes {
            media_type,
            bytes,
            remarks,
        } => (binary(&bytes, media_type, tool, version), remarks, None),
    };
    let mut blocks = vec![block];
    blocks.extend(remarks.map(ContentBlock::text));
    let mut result = if is_error {
        CallToolResult::error(blocks)
    } else {
        CallToolResult::success(blocks)
    };
    result.structured_content = data;
    result
}

fn binary(
    bytes: &[u8],
    media_type: String,
    tool: &str,
    version: Option<ProtocolVersion>,
) -> ContentBlock {
    let encoded = BASE64_STANDARD.encode(bytes);
    let has_audio = version != Some(ProtocolVersion::V_2024_11_05);
    match media_type.split('/').next() {
        Some("image") => ContentBlock::image(encoded, media_type),
        Some("audio") if has_audio => ContentBlock::audio(encoded, media_type),
        _ => ContentBlock::resource(
            ResourceContents::blob(encoded, format!("reply://{tool}")).with_mime_type(media_type),
        ),
    }
}
