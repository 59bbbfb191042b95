//! A write that is paired with the read of its resource, so that it keeps what the model cannot see.

use openapi2mcp_contract::naming::{API_SUFFIX, MARK, OWN_KEYS};
use openapi2mcp_contract::size::MAX_RESULT_BYTES;
use openapi2mcp_contract::{
    Format, Input, Keep, Method, Operation, Place, Schema, Source, Tool, Work,
};
use reqwest::header::{ETAG, IF_MATCH};
use serde_json::Value;

use super::{Tools, marks, pages};
use crate::error::Error;
use crate::filter::restore::{BodyKind, Fill, Takes, Write, without_marks};
use crate::filter::tree::text_in_base64;
use crate::filter::{Filter, Reply};
use crate::upstream::{Request, Requester, others};
use crate::value::Arguments;

type Values<'a> = Vec<(&'a Input, Value)>;

pub(super) struct Paired<'p, 'a> {
    requester: &'p Requester<'a>,
    write: &'a Operation,
    keep: &'a Keep,
    readers: Vec<&'a Tool>,
}

impl<'p, 'a> Paired<'p, 'a> {
    pub fn of(requester: &'p Requester<'a>, tools: &'a Tools) -> Option<Self> {
        let (Work::Request(write), Some(keep)) = (&requester.tool.work, &requester.tool.keep)
        else {
            return None;
        };
        let readers = keep
            .readers
            .iter()
            .filter_map(|name| tools.get(name))
            .collect();
        Some(Self {
            requester,
            write,
            keep,
            readers,
        })
    }

    /// The model need not give a required member that it was never shown, or that is kept anyway.
    pub fn mark_withheld(&self, arguments: &mut Arguments) {
        for input in self
            .write
            .inputs
            .iter()
            .filter(|input| input.place.is_body() && input.is_argument())
        {
            if let Some(value) = arguments.get_mut(&*input.name) {
                self.mark_within(value, input.schema.get(), self.keep.all);
            } else if input.place == Place::Member
                && self.write.requires(input)
                && self
                    .filter()
                    .withholds(&input.wire, arguments, &self.keep.read.shapes)
            {
                arguments.insert(input.name.to_string(), MARK.into());
            }
        }
    }

    fn mark_within(&self, value: &mut Value, schema: &Schema, keeps_all: bool) {
        let schema = self.requester.upstream.definitions().resolve(schema);
        match (value, &schema.items) {
            (Value::Array(items), Some(rules)) => {
                items
                    .iter_mut()
                    .for_each(|item| self.mark_within(item, rules, false));
            }
            (Value::Object(members), _) => {
                for (name, member) in &mut *members {
                    if let Some(rules) = schema.properties.get(name) {
                        self.mark_within(member, rules, keeps_all);
                    }
                }
                for name in &schema.required {
                    if !members.contains_key(name)
                        && (keeps_all || self.filter().withholds(name, members, &[]))
                    {
                        members.insert(name.clone(), MARK.into());
                    }
                }
            }
            _ => {}
        }
    }

    /// The write for valid arguments, with the stored values in their places.
    pub async fn request(&self, mut arguments: Arguments) -> Result<Request<'a>, Error> {
        let others = others::take(self.write, &mut arguments);
        let mut values = self.requester.bind(self.write, arguments)?;
        if self.requester.context.dry_run || !self.may_lose(&values, &others) {
            return self.requester.encode(self.write, values, others);
        }
        let current = self.read(&values).await?;
        let tag = current
            .as_ref()
            .and_then(|current| current.headers.get(ETAG))
            .cloned();
        let given = take_body(&mut values, others);
        let body = match current {
            Some(current) => self.restore(current, given)?,
            None => without_marks(given, "")?,
        };
        let others = self.put_body(body, &mut values);
        let mut request = self.requester.encode(self.write, values, others)?;
        if let Some(tag) = tag
            && self.write.inputs.iter().any(is_if_match)
        {
            request.headers.entry(IF_MATCH).or_insert(tag);
        }
        Ok(request)
    }

    /// Whether anything could go back, or could have been cut.
    fn may_lose(&self, values: &Values<'_>, others: &Arguments) -> bool {
        let is_given = |input: &Input| values.iter().any(|(own, _)| std::ptr::eq(*own, input));
        let leaves_out = self.write.others.is_some() || !self.members().all(is_given);
        if leaves_out && self.fill() != Fill::Nothing {
            return true;
        }
        let mut body = values.iter().filter(|(input, _)| input.place.is_body());
        !(body.all(|(input, value)| self.is_plain(input, value))
            && others.values().all(is_plain_value))
    }

    fn is_plain(&self, input: &Input, value: &Value) -> bool {
        match value {
            Value::Object(members)
                if input.place == Place::Body && self.fill() == Fill::Nothing =>
            {
                !marks::holds(value, MARK) && members.values().all(is_plain_value)
            }
            _ => is_plain_value(value),
        }
    }

    /// The stored resource, or `None` if there is none that the model could have read.
    async fn read(&self, values: &Values<'_>) -> Result<Option<Reply<'a>>, Error> {
        let read = &self.keep.read;
        let mut own = self.requester.bind(read, Arguments::new())?;
        let mut shared = Vec::new();
        for input in &read.inputs {
            let counterpart = self.keep.counterpart(input, self.write);
            let given = values
                .iter()
                .find(|(own, _)| counterpart.is_some_and(|other| std::ptr::eq(*own, other)));
            let supplied = own.iter_mut().find(|(own, _)| std::ptr::eq(*own, input));
            match (given, supplied) {
                (Some((_, value)), _) => shared.push((input, value.clone())),
                (None, Some((_, value))) => shared.push((input, value.take())),
                (None, None) => {}
            }
        }
        let request = self.requester.encode(read, shared, Arguments::new())?;
        match self.requester.exchange(read, request).await {
            Ok(reply) => Ok(Some(reply)),
            Err(error) if matches!(error.status, Some(403..=405)) => Ok(None),
            // The reply's body is not for this tool's caller to see.
            Err(error) => Err(Error { body: None, ..error }.reworded(|cause| {
                format!("Nothing was written, since the stored value could not be read to keep what you cannot see. {cause}")
            })),
        }
    }

    fn restore(&self, current: Reply<'_>, given: Value) -> Result<Value, Error> {
        let of_members;
        let schema = match self.whole() {
            Some(input) => input.schema.get(),
            None => {
                of_members = self.schema_of_members();
                &of_members
            }
        };
        let all_select = self
            .readers
            .iter()
            .all(|tool| matches!(tool.work, Work::Request(_)) && !tool.select.is_empty());
        let selecting = if all_select { &self.readers[..] } else { &[] };
        let write = Write {
            body: self.body_kind(&given),
            takes: Takes::new(
                schema,
                self.requester.upstream.definitions(),
                &self.keep.read_only,
            ),
            fill: self.fill(),
            selected: selecting
                .iter()
                .flat_map(|tool| &tool.select)
                .map(|path| &**path)
                .collect(),
            max_bytes: self
                .readers
                .iter()
                .filter_map(|tool| tool.max_bytes)
                .min()
                .unwrap_or(MAX_RESULT_BYTES),
            is_first_page: pages::has_next_link(&current),
            known_later: self.requester.context.known_at_start(),
        };
        self.filter().restore(current, given, write)
    }

    fn body_kind(&self, given: &Value) -> BodyKind {
        let Some(body) = &self.write.body else {
            return BodyKind::Fields;
        };
        let is_patch = given
            .as_array()
            .is_some_and(|items| items.iter().all(|item| item["op"].is_string()));
        if self.write.method == Method::Patch && is_patch {
            return BodyKind::JsonPatch;
        }
        let is_file = self
            .whole()
            .is_some_and(|input| input.schema.get().is_file());
        if is_file || (given.is_string() && body.format != Format::Json) {
            return BodyKind::Text;
        }
        BodyKind::Fields
    }

    fn fill(&self) -> Fill {
        match self.write.method {
            _ if self.keep.all => Fill::All,
            Method::Patch => Fill::Nothing,
            _ => Fill::Hidden,
        }
    }

    fn schema_of_members(&self) -> Schema {
        let mut schema = match &self.write.others {
            Some(others) => others.get().clone(),
            None => Schema {
                closed: true,
                ..Schema::default()
            },
        };
        for input in self.members() {
            match input.source.as_deref() {
                None => drop(
                    schema
                        .properties
                        .insert(input.wire.to_string(), input.schema.get().clone()),
                ),
                Some(Source::Nothing) => schema.forbidden.push(input.wire.to_string()),
                Some(_) => {}
            }
        }
        schema
    }

    /// Gives what is left, which no input declares.
    fn put_body(&self, body: Value, values: &mut Values<'a>) -> Arguments {
        let mut members = match (self.whole(), body) {
            (Some(input), body) => {
                values.push((input, body));
                return Arguments::new();
            }
            (None, Value::Object(members)) => members,
            (None, _) => Arguments::new(),
        };
        for input in self.members() {
            values.extend(
                members
                    .shift_remove(&*input.wire)
                    .map(|value| (input, value)),
            );
        }
        members
    }

    fn whole(&self) -> Option<&'a Input> {
        self.write
            .inputs
            .iter()
            .find(|input| input.place == Place::Body)
    }

    fn members(&self) -> impl Iterator<Item = &'a Input> + use<'a> {
        self.write
            .inputs
            .iter()
            .filter(|input| input.place == Place::Member)
    }

    fn filter(&self) -> Filter<'a> {
        let policy = self
            .requester
            .upstream
            .contracts
            .policy_of_all(&self.readers);
        self.requester.filter.of_readers(policy)
    }
}

/// The body as one value, under the API's names.
fn take_body(values: &mut Values<'_>, mut members: Arguments) -> Value {
    for (input, mut value) in values.extract_if(.., |(input, _)| input.place.is_body()) {
        if input.place == Place::Body {
            restore_own_keys(&mut value);
            return value;
        }
        members.insert(input.wire.to_string(), value);
    }
    members.into()
}

/// Whether a value takes the place of the stored one whole, as it can hold no document.
fn is_plain_value(value: &Value) -> bool {
    /// A longer text may be the start of one that was cut.
    const SHORT: usize = 200;
    match value {
        Value::String(text) => {
            let is_document =
                text.contains('\n') || text.trim_start().starts_with(['{', '[', '<', '"']);
            text.len() < SHORT
                && !is_document
                && !marks::holds(value, MARK)
                && text_in_base64(text).is_none()
        }
        Value::Array(_) | Value::Object(_) => false,
        Value::Null | Value::Bool(_) | Value::Number(_) => true,
    }
}

fn is_if_match(input: &Input) -> bool {
    input.place == Place::Header && input.wire.eq_ignore_ascii_case(IF_MATCH.as_str())
}

/// A result moves the API's keys out of the way of the server's own.
fn restore_own_keys(body: &mut Value) {
    let Value::Object(members) = body else { return };
    for own in OWN_KEYS {
        if let Some(member) = members.shift_remove(&format!("{own}{API_SUFFIX}")) {
            members.insert(own.to_owned(), member);
        }
    }
}
