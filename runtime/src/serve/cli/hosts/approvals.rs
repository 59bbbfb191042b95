//! Before which tools a host is to ask, and the server's flags that go with that.

use std::collections::BTreeSet;

use super::host::Host;
use crate::caller::Caller;
use crate::engine::Engine;
use crate::serve::cli::launch::Given;
use crate::settings::{Confirm, Destructive};
use openapi2mcp_contract::naming::{CALL_WRITE_TOOL, SEARCH_TOOLS};

#[derive(Default)]
pub(super) struct Approvals {
    /// Tools by their own names, the server's own among them.
    pub ask_before: BTreeSet<String>,
    pub flags: Vec<String>,
    /// The host's approval stands for questions that the server would ask.
    pub replaces_questions: bool,
    /// The server's questions stand for approvals that the host might skip.
    pub adds_questions: bool,
}

impl Approvals {
    /// The entry starts the server, so it can add flags. Those that the person gave stand.
    pub fn over_stdio(host: Host, engine: &Engine, given: &Given<'_>) -> Self {
        let mut approvals = Self::default();
        let mut is_separate = engine.settings.separates_destructive();
        if !given.has("destructive") {
            if host.may_skip_approvals() && engine.settings.confirm == Confirm::Server {
                approvals.add_flag("--destructive", "confirm");
                let anyone = Caller::default();
                approvals.adds_questions = engine.tools.of(&anyone).any(|tool| tool.destructive);
                return approvals;
            }
            approvals.add_flag("--destructive", "separate");
            is_separate = true;
        }
        let questions = with_a_question(engine);
        if host.takes_the_question() && !given.has("confirm") && !questions.is_empty() {
            approvals.add_flag("--confirm", "host");
            // A tool that gets a question later is not in the host's list, and so has to keep it.
            approvals.add_flag("--host-asks", &questions.join(","));
            approvals.replaces_questions = true;
            is_separate = true;
            // Either name may be the one in the listing, once the API has grown or shrunk.
            approvals.ask_before.extend(questions);
            let runner = engine.catalog.destructive_runner();
            approvals.ask_before.insert(runner.to_owned());
        }
        approvals.add_destructive(engine, is_separate);
        approvals
    }

    /// The server runs already, with flags that may not be the ones given here.
    pub fn over_http(host: Host, engine: &Engine) -> Self {
        let mut approvals = Self::default();
        let questions = with_a_question(engine);
        if host.takes_the_question() && !questions.is_empty() {
            approvals.ask_before.extend(questions);
            let runner = engine.catalog.destructive_runner();
            approvals.ask_before.insert(runner.to_owned());
        }
        approvals.add_destructive(engine, engine.settings.separates_destructive());
        approvals
    }

    fn add_flag(&mut self, flag: &str, value: &str) {
        self.flags.extend([flag.to_owned(), value.to_owned()]);
    }

    /// Adds each listed tool through which something can be deleted or overwritten.
    fn add_destructive(&mut self, engine: &Engine, is_separate: bool) {
        let anyone = Caller::default();
        let is_searched = engine.catalog.offers(SEARCH_TOOLS, &anyone);
        for tool in engine.tools.of(&anyone).filter(|tool| tool.destructive) {
            if tool.listed || !is_searched {
                self.ask_before.insert(tool.name.to_string());
            }
            if is_searched {
                let runner = engine.catalog.destructive_runner();
                self.ask_before.insert(runner.to_owned());
            }
            if is_searched && !is_separate {
                self.ask_before.insert(CALL_WRITE_TOOL.to_owned());
            }
        }
    }
}

/// The tools before which the server itself would ask.
fn with_a_question(engine: &Engine) -> Vec<String> {
    let asks_before_destructive = engine.settings.destructive == Destructive::Confirm;
    let mut names = Vec::new();
    for tool in engine.tools.of(&Caller::default()) {
        if tool.asks() || (tool.destructive && asks_before_destructive) {
            names.push(tool.name.to_string());
        }
    }
    names
}
