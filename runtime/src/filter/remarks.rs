//! What the server says beside a reply, under keys that start with `_`.

use openapi2mcp_contract::naming::{HEADERS, NEXT, NOTICE, STATUS, WITHHELD, clip};
use openapi2mcp_contract::size::json_size;
use serde_json::{Map, Value};

/// A notice is shortened to this before anything but the withheld paths gives way.
const SHORT_NOTICE: usize = 80;

#[derive(Clone, Debug, Default)]
pub(super) struct Remarks {
    pub status: Option<u16>,
    pub headers: Map<String, Value>,
    pub withheld: Vec<String>,
    pub notices: Vec<String>,
    pub next: Option<String>,
}

impl Remarks {
    pub fn members(&self) -> Map<String, Value> {
        let mut members = Map::new();
        if let Some(status) = self.status {
            members.insert(STATUS.into(), status.into());
        }
        if !self.headers.is_empty() {
            members.insert(HEADERS.into(), self.headers.clone().into());
        }
        if !self.withheld.is_empty() {
            members.insert(WITHHELD.into(), self.withheld.clone().into());
        }
        if let Some(next) = &self.next {
            members.insert(NEXT.into(), next.as_str().into());
        }
        if !self.notices.is_empty() {
            members.insert(NOTICE.into(), self.notices.join(" ").into());
        }
        members
    }

    /// As a block of their own, for a result that is not structured.
    pub fn block(&self) -> Option<String> {
        let members = self.members();
        if members.is_empty() {
            return None;
        }
        Some(Value::from(members).to_string())
    }

    pub fn size(&self) -> usize {
        match self.members() {
            members if members.is_empty() => 0,
            members => json_size(&members, usize::MAX),
        }
    }

    /// Gives up what matters least until they take at most `room`, and never the cursor.
    pub fn trim(&mut self, room: usize) {
        while self.size() > room && self.withheld.len() > 1 {
            self.withheld.pop();
        }
        while self.size() > room && self.shorten_a_notice() {}
        while self.size() > room
            && let Some(name) = self.headers.keys().next_back().cloned()
        {
            self.headers.shift_remove(&name);
        }
        if self.size() > room {
            self.withheld.clear();
        }
    }

    fn shorten_a_notice(&mut self) -> bool {
        match self.notices.iter_mut().max_by_key(|notice| notice.len()) {
            Some(notice) if notice.len() > SHORT_NOTICE => {
                *notice = format!("{}…", clip(notice, notice.len() * 3 / 4));
                true
            }
            _ => false,
        }
    }

    /// An API's own `_status` or `_headers` keeps its key, so ours goes into the notice.
    pub fn make_way(&mut self, has_key: impl Fn(&str) -> bool) {
        if let Some(status) = self.status
            && has_key(STATUS)
        {
            self.notices.push(format!("The status is {status}."));
            self.status = None;
        }
        if !self.headers.is_empty() && has_key(HEADERS) {
            let headers = Value::from(std::mem::take(&mut self.headers));
            self.notices.push(format!("The headers are {headers}."));
        }
    }
}
