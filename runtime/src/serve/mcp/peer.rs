//! Talks back to the client during a call: progress, and the question before a confirmed tool.
//!
//! On 2026-07-28 the question is the call's result, and the client repeats the call with the
//! answer. Before that, the server sends a request of its own and waits.
//!
//! A hand-written tool may meet several questions. A repeat brings only the last one's answer, so
//! that question's state carries the earlier yeses.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use futures::FutureExt;
use futures::future::BoxFuture;
use ring::digest::{SHA256, digest};
use rmcp::model::{self, ElicitRequestParams, InputRequiredResult, InputResponses};
use rmcp::{ErrorData, RoleServer, ServiceError};
use serde_json::{Value, json};

use super::{Handler, Request};
use crate::caller::{Answer, Asker, Caller};
use crate::engine::{Engine, REMEDY};
use crate::error::Error;
use crate::state::Ticket;
use crate::sync::lock;

/// How long a question waits for its answer.
const PATIENCE: Duration = Duration::from_secs(600);
const QUESTION_KEY: &str = "confirm";
/// The form's one field.
const FIELD: &str = "confirm";

pub(super) struct Peer {
    pub caller: Caller,
    engine: Arc<Engine>,
    link: rmcp::Peer<RoleServer>,
    progress_token: Option<model::ProgressToken>,
    progress: AtomicU32,
    is_modern: bool,
    can_ask: bool,
    /// The answer that came with the request, and the state that says what it answers.
    answer: Mutex<Option<(Value, String)>>,
    question: Mutex<Option<Result<InputRequiredResult, ErrorData>>>,
    /// What every state of this call is sealed for: the subject of its first question.
    purpose: OnceLock<String>,
    yeses: Mutex<Yeses>,
}

/// Each is the digest of a question with its subject.
#[derive(Default)]
struct Yeses {
    unused: Vec<String>,
    used: Vec<String>,
}

impl Yeses {
    fn take(&mut self, asked: &str) -> bool {
        let Some(index) = self.unused.iter().position(|yes| yes == asked) else {
            return false;
        };
        self.used.push(self.unused.remove(index));
        true
    }
}

impl Peer {
    pub fn new(handler: &Handler, request: &Request) -> Result<Self, ErrorData> {
        let is_modern = request
            .protocol_version()
            .is_some_and(|version| super::is_modern(&version));
        let elicitation = request
            .client_capabilities()
            .and_then(|capabilities| capabilities.elicitation);
        // A client that names no mode has forms.
        let has_forms =
            elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none());
        Ok(Self {
            caller: handler.caller(request)?,
            engine: Arc::clone(&handler.engine),
            link: request.peer.clone(),
            progress_token: request.meta.get_progress_token(),
            progress: AtomicU32::new(0),
            can_ask: has_forms && (is_modern || handler.can_ask_legacy(request)),
            is_modern,
            answer: Mutex::default(),
            question: Mutex::default(),
            purpose: OnceLock::new(),
            yeses: Mutex::default(),
        })
    }

    pub fn with_answer(self, responses: Option<InputResponses>, state: Option<String>) -> Self {
        *lock(&self.answer) = responses
            .and_then(|mut responses| responses.remove(QUESTION_KEY))
            .zip(state);
        self
    }

    /// What must be returned in place of the call's result, if the call stopped to ask.
    pub fn question(&self) -> Option<Result<InputRequiredResult, ErrorData>> {
        lock(&self.question).take()
    }

    pub fn is_asking(&self) -> bool {
        matches!(*lock(&self.question), Some(Ok(_)))
    }

    async fn confirm_by_result(&self, question: &str, subject: &str) -> Result<Answer, Error> {
        let purpose = self.purpose.get_or_init(|| format!("confirm {subject}"));
        let asked = json!([subject, question]).to_string();
        let asked = STANDARD_NO_PAD.encode(digest(&SHA256, asked.as_bytes()));
        let (seal, store) = (self.engine.seal(), &self.engine.store);
        let given = lock(&self.answer).take();
        if let Some((answer, state)) = given {
            let Some((ticket, yeses)) =
                seal.open::<(Ticket, Vec<String>)>(&state, purpose, &self.caller)
            else {
                let message = "The requestState is not for this call, or is from a server with \
                    another state key; call again without it.";
                return Ok(self.stop(Err(ErrorData::invalid_params(message, None))));
            };
            match read_answer(&answer) {
                // A late answer is no fault of the client's, so the question is asked again.
                _ if ticket.has_expired() => {}
                Answer::Yes => {
                    self.redeem(&ticket).await?;
                    lock(&self.yeses).unused = yeses;
                }
                Answer::No => {
                    // So that no yes can follow. A no holds whatever comes of that.
                    let _ = store.redeem(&ticket).await;
                    return Ok(Answer::No);
                }
                other => return Ok(other),
            }
        }
        // What the question is about may have changed since it was asked.
        if lock(&self.yeses).take(&asked) {
            return Ok(Answer::Yes);
        }
        if !self.can_ask {
            let needed = model::ClientCapabilities::builder().enable_elicitation();
            let mut error = ErrorData::missing_required_client_capability(needed.build());
            error.message = format!(
                "This tool needs the person to confirm, and this client cannot ask them. {REMEDY}"
            )
            .into();
            return Ok(self.stop(Err(error)));
        }
        let ticket = store.issue(PATIENCE).await?;
        let mut yeses = lock(&self.yeses).used.clone();
        yeses.push(asked);
        let state = seal.close(&(ticket, yeses), purpose, &self.caller)?;
        let request = model::InputRequest::Elicitation(model::ElicitRequest::new(form(question)));
        let requests = [(QUESTION_KEY.to_owned(), request)].into();
        Ok(self.stop(Ok(InputRequiredResult::new(Some(requests), Some(state)))))
    }

    /// A second use is not asked about again, since the person might agree to the same write twice.
    async fn redeem(&self, ticket: &Ticket) -> Result<(), Error> {
        let store = &self.engine.store;
        if store.redeem(ticket).await? {
            return Ok(());
        }
        let otherwise = match store.shared {
            Some(_) => "the server's store has lost it",
            None => "it is from a replica with a --store that this one lacks",
        };
        Err(Error::new(format!(
            "This confirmation has been used already, or {otherwise}. \
             Check whether an earlier call took effect before you call again."
        )))
    }

    /// Ends the call with this in place of its result.
    fn stop(&self, outcome: Result<InputRequiredResult, ErrorData>) -> Answer {
        *lock(&self.question) = Some(outcome);
        Answer::Unavailable
    }
}

fn read_answer(answer: &Value) -> Answer {
    match (answer["action"].as_str(), &answer["content"][FIELD]) {
        // A client may leave the field out, as one that was written for an empty form does.
        (Some("accept"), Value::Bool(true) | Value::Null) => Answer::Yes,
        (Some("accept"), Value::Bool(false)) | (Some("decline" | "cancel"), _) => Answer::No,
        _ => Answer::Malformed,
    }
}

/// Some hosts accept a form with no required field by themselves, with nobody asked.
fn form(question: &str) -> ElicitRequestParams {
    let requested_schema = model::ElicitationSchema::builder()
        .required_bool(FIELD)
        .build_unchecked();
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: question.to_owned(),
        requested_schema,
    }
}

impl Asker for Peer {
    fn waits(&self) -> bool {
        !self.is_modern
    }

    fn has_stopped(&self) -> bool {
        lock(&self.question).is_some()
    }

    fn progress(&self, message: String) -> BoxFuture<'_, ()> {
        async move {
            if let Some(token) = self.progress_token.clone() {
                let done = self.progress.fetch_add(1, Ordering::Relaxed) + 1;
                let report =
                    model::ProgressNotificationParam::new(token, done.into()).with_message(message);
                // A client that has gone away cancels the call by other means.
                let _ = self.link.notify_progress(report).await;
            }
        }
        .boxed()
    }

    fn confirm<'a>(&'a self, question: &'a str, subject: &'a str) -> BoxFuture<'a, Answer> {
        async move {
            if self.is_modern {
                let answer = self.confirm_by_result(question, subject).await;
                return answer.unwrap_or_else(|error| Answer::Void(error.message));
            }
            if !self.can_ask {
                return Answer::Unavailable;
            }
            match self
                .link
                .create_elicitation_with_timeout(form(question), Some(PATIENCE))
                .await
            {
                Ok(reply) => read_answer(&json!(reply)),
                Err(ServiceError::UnexpectedResponse) => Answer::Malformed,
                Err(ServiceError::Timeout { .. }) => {
                    Answer::Void("The question got no answer in ten minutes.".to_owned())
                }
                Err(_) => Answer::Unavailable,
            }
        }
        .boxed()
    }
}
