//! JSON-RPC on standard input and output, one message on each line.
//!
//! `rmcp`'s own transport passes over a line that is not JSON in silence; this one answers it.

use std::io;
use std::sync::Arc;

use rmcp::model::{CallToolRequest, ClientJsonRpcMessage, JsonRpcRequest, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::io::{StdioReader, StdioWriter, stdio_pipes};
use rmcp::{RoleServer, ServiceExt};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;

use super::{Handler, NO_BATCHES};
use crate::engine::Engine;
use openapi2mcp_contract::size::show_size;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

/// Serves until the client closes standard input.
pub(crate) async fn serve(engine: Arc<Engine>) -> Result<(), String> {
    let (reader, writer) = stdio_pipes();
    let writer = Writer(Arc::new(Mutex::new(writer)));
    let (sender, messages) = mpsc::channel(16);
    // Dropping the set stops the reader, so a server that was dropped takes no more input.
    let mut reading = JoinSet::new();
    reading.spawn(read(
        BufReader::new(reader),
        engine.settings.max_message_size,
        sender,
        writer.clone(),
    ));
    match Handler::new(engine).serve(Lines { messages, writer }).await {
        Ok(service) => service
            .waiting()
            .await
            .map(drop)
            .map_err(|error| error.to_string()),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(_) => Err("the client did not open with a request that MCP allows".into()),
    }
}

async fn read(
    mut reader: BufReader<StdioReader>,
    limit: usize,
    messages: mpsc::Sender<ClientJsonRpcMessage>,
    writer: Writer,
) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        let mut bounded = (&mut reader).take((limit as u64).saturating_add(1));
        if bounded.read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        if line.len() > limit && !line.ends_with(b"\n") {
            let message = format!(
                "The message is over the limit of {} (--max-message-size).",
                show_size(limit)
            );
            writer
                .send(&refusal(leading_id(&line), INVALID_REQUEST, &message))
                .await?;
            while !line.is_empty() && !line.ends_with(b"\n") {
                line.clear();
                (&mut reader)
                    .take(1 << 16)
                    .read_until(b'\n', &mut line)
                    .await?;
            }
            continue;
        }
        let text = line
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&line)
            .trim_ascii();
        match parse(text) {
            Ok(message) => messages
                .send(message)
                .await
                .map_err(|_| io::ErrorKind::BrokenPipe)?,
            Err(_) if text.is_empty() => {}
            Err(_) => {
                if let Some(answer) = malformed(text) {
                    writer.send(&answer).await?;
                }
            }
        }
    }
}

/// Nearly every message is a call, which `rmcp` would try only after a dozen other kinds.
fn parse(text: &[u8]) -> serde_json::Result<ClientJsonRpcMessage> {
    serde_json::from_slice::<JsonRpcRequest<CallToolRequest>>(text)
        .map(|call| ClientJsonRpcMessage::request(call.request.into(), call.id))
        .or_else(|_| serde_json::from_slice(text))
}

/// The answer to a line that is no message. What looks like a notification or a response gets none.
fn malformed(text: &[u8]) -> Option<Value> {
    let Ok(value) = serde_json::from_slice::<Value>(text) else {
        return Some(refusal(
            Value::Null,
            PARSE_ERROR,
            "The line is not JSON, or is nested too deeply.",
        ));
    };
    if value.is_array() {
        return Some(refusal(Value::Null, INVALID_REQUEST, NO_BATCHES));
    }
    let is_notification = value["method"].is_string() && value.get("id").is_none();
    let is_response = value.get("result").or(value.get("error")).is_some();
    let id = Some(&value["id"])
        .filter(|id| id.is_string() || id.is_number())
        .cloned()
        .unwrap_or_default();
    (!is_notification && !is_response).then(|| {
        refusal(
            id,
            INVALID_REQUEST,
            "The message is not a JSON-RPC 2.0 request.",
        )
    })
}

/// The id of a message that was cut off, if it comes before the parameters.
fn leading_id(start: &[u8]) -> Value {
    let head = memchr::memmem::find(start, br#""params""#)
        .and_then(|end| std::str::from_utf8(&start[..end]).ok());
    let closed = head.map(|head| format!("{}}}", head.trim_end().trim_end_matches(',')));
    closed
        .and_then(|head| {
            serde_json::from_str::<Value>(&head)
                .ok()?
                .get("id")
                .cloned()
        })
        .unwrap_or_default()
}

fn refusal(id: Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

#[derive(Clone)]
struct Writer(Arc<Mutex<StdioWriter>>);

impl Writer {
    fn send<T: Serialize>(
        &self,
        message: &T,
    ) -> impl Future<Output = io::Result<()>> + Send + use<T> {
        let (writer, line) = (Arc::clone(&self.0), serde_json::to_vec(message));
        async move {
            let mut line = line?;
            line.push(b'\n');
            let mut writer = writer.lock().await;
            writer.write_all(&line).await?;
            writer.flush().await
        }
    }
}

struct Lines {
    messages: mpsc::Receiver<ClientJsonRpcMessage>,
    writer: Writer,
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.writer.send(&message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.messages.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
