//! One call of a step: its request, or its pages, or its poll.

use openapi2mcp_contract::expression::{Members, Operand};
use openapi2mcp_contract::naming::STATUS;
use openapi2mcp_contract::{Poll, Step};
use tokio::time::{Instant, sleep, timeout_at};

use super::plan::Call;
use super::steps::Run;
use super::views::Seen;
use crate::engine::pages;
use crate::error::Error;
use crate::filter::Filtered;

/// The most that the replies of one loop, or the items of one list, may hold together.
pub(super) const MAX_BYTES: usize = 64 << 20;

pub(super) struct Answered {
    pub seen: Seen,
    pub filtered: Filtered,
    /// Of the whole reply.
    pub bytes: usize,
    /// A poll ran out of time, and this is its last reply.
    pub is_waiting: bool,
}

impl<'a> Run<'_, 'a> {
    pub async fn send(&self, step: &'a Step, call: &Call) -> Result<Answered, Error> {
        match &step.poll {
            Some(poll) => self.poll(step, poll, call).await,
            None => self.request(step, call).await,
        }
    }

    async fn poll(&self, step: &'a Step, poll: &Poll, call: &Call) -> Result<Answered, Error> {
        let requester = self.requester(step);
        let started = Instant::now();
        let mut reply = self.request(step, call).await?;
        let mut views = call.views.clone();
        loop {
            views.set(&step.id, reply.seen.clone());
            if let Some(fail) = &poll.fail
                && views.holds(fail)?
            {
                let message = "The job failed.".to_owned();
                return Err(requester.filter.rejection(message, reply.filtered));
            }
            if views.holds(&poll.until)? {
                return Ok(reply);
            }
            let seconds = started.elapsed().as_secs();
            let progress = || format!("Waiting for {} ({seconds} s)", step.id);
            requester.context.progress(progress).await;
            let again = async {
                sleep(poll.every).await;
                self.request(step, call).await
            };
            match timeout_at(started + poll.timeout, again).await {
                Ok(newer) => reply = newer?,
                Err(_) => {
                    reply.is_waiting = true;
                    return Ok(reply);
                }
            }
        }
    }

    async fn request(&self, step: &'a Step, call: &Call) -> Result<Answered, Error> {
        let answered = self.exchange(step, call).await;
        if step.for_each.is_some() {
            // The other items may be waiting for this reply's part of the budget.
            self.requester(step).context.release_reply();
        }
        answered
    }

    async fn exchange(&self, step: &'a Step, call: &Call) -> Result<Answered, Error> {
        let requester = self.requester(step);
        let (body, head, bytes, mut filtered);
        if let Some(paging) = &step.paging {
            let list = pages::all(requester, step, paging, &call.arguments, MAX_BYTES).await?;
            (head, bytes, filtered) = (list.head, list.items.source().len(), list.filtered);
            body = list.items.into_operand();
        } else {
            let request = requester.request(&step.operation, call.arguments.clone())?;
            let reply = requester.exchange_in(step, request).await?;
            (body, head, bytes) = (reply.body(), reply.head(), reply.size());
            filtered = pages::sole_page(requester, reply)?;
        }
        let status = head.member(STATUS).unwrap_or_default();
        if let Some(Ok(accepted @ 300..)) = status.as_plain().map(str::parse::<u16>)
            && step.accept.contains(&accepted)
        {
            filtered.status = Some(accepted);
        }
        // Headers that nothing reads are not judged, and so not recorded as withheld.
        let shown_head: Operand = if self.reads_heads {
            requester.filter.shown_head(&head)?
        } else {
            Members::from([(STATUS.to_owned(), status)]).into()
        };
        let seen = Seen {
            whole: body.with_head(head),
            shown: filtered.body().with_head(shown_head),
        };
        Ok(Answered {
            seen,
            filtered,
            bytes,
            is_waiting: false,
        })
    }
}
