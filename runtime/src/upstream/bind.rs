//! Gives each input its value: the model's argument, a default, or what the server sets.

use serde_json::{Map, Value};

use openapi2mcp_contract::{Input, Pin, Place, Schema, Source, Text};

use super::target::Upstream;
use crate::context::Context;
use crate::error::Error;
use crate::value::{Arguments, check};

pub(super) struct Binder<'a> {
    upstream: &'a Upstream,
    context: &'a Context,
}

impl<'a> Binder<'a> {
    pub fn new(upstream: &'a Upstream, context: &'a Context) -> Self {
        Self { upstream, context }
    }

    /// The inputs that have a value, in the contract's order.
    pub fn bind<'i>(
        &self,
        inputs: &'i [Input],
        mut arguments: Arguments,
    ) -> Result<Vec<(&'i Input, Value)>, Error> {
        let mut values = Vec::with_capacity(inputs.len());
        for input in inputs {
            // The validator has refused an argument for any other pinned input, so one that is
            // here is the place in a list that paging asks for.
            let given = arguments.swap_remove(&*input.name);
            let mut value = match input.source.as_deref() {
                None if given.is_none() && input.repeats.is_some() => {
                    self.repeat(input, &values)?
                }
                None => given.or_else(|| input.default.as_deref().cloned()),
                Some(Source::Nothing) => self.page(input, given),
                Some(source) => {
                    let is_required = input.required || input.place == Place::Path;
                    self.supply_as(input, input.schema.get(), source, is_required)?
                }
            };
            if let Some(value) = &mut value {
                rename(input.schema.get(), value);
            }
            for pin in &input.pins {
                self.pin(input, pin, &mut value)?;
            }
            if let Some(value) = value {
                values.push((input, value));
            }
        }
        Ok(values)
    }

    /// The path's value, in the type that the body has for it.
    fn repeat(&self, input: &Input, bound: &[(&Input, Value)]) -> Result<Option<Value>, Error> {
        let in_path = bound.iter().find(|(other, _)| {
            other.place == Place::Path && Some(&other.wire) == input.repeats.as_ref()
        });
        let Some((other, value)) = in_path else {
            return Ok(None);
        };
        let mut value = value.clone();
        let definitions = self.upstream.definitions();
        check(&other.name, input.schema.get(), &mut value, definitions)?;
        Ok(Some(value))
    }

    fn pin(&self, input: &Input, pin: &Pin, value: &mut Option<Value>) -> Result<(), Error> {
        let schema = pin.kind.map(Schema::of).unwrap_or_default();
        let Some(pinned) = self.supply_as(input, &schema, &pin.source, true)? else {
            return Ok(());
        };
        let holder = Some(input.schema.get());
        if set(value, holder, &pin.path, &pinned, pin.is_default).is_none() {
            let problem = "leaves no place for what the server sets in it";
            return Err(Error::argument(&input.name, problem));
        }
        Ok(())
    }

    /// A reply gives a cursor in its own type, which need not be the argument's.
    fn page(&self, input: &Input, given: Option<Value>) -> Option<Value> {
        let mut page = given.or_else(|| input.default.as_deref().cloned())?;
        let definitions = self.upstream.definitions();
        // What cannot be mended is for the API to judge, since it made the cursor.
        let _ = check(&input.name, input.schema.get(), &mut page, definitions);
        Some(page)
    }

    /// As `supply`, with a variable or a claim read as `schema` says.
    fn supply_as(
        &self,
        input: &Input,
        schema: &Schema,
        source: &Source,
        is_required: bool,
    ) -> Result<Option<Value>, Error> {
        let mut value = self.supply(source, is_required)?;
        if let (Some(value), Source::Variable(from) | Source::Claim(from)) = (&mut value, source) {
            check(&input.name, schema, value, self.upstream.definitions()).map_err(|error| {
                error.reworded(|rule| format!("The server's {from} does not fit. {rule}"))
            })?;
        }
        Ok(value)
    }

    /// A value that the server sets. Only a credential that is not required may be missing.
    pub fn supply(&self, source: &Source, is_required: bool) -> Result<Option<Value>, Error> {
        let credentials = &self.upstream.credentials;
        match source {
            Source::Nothing => Ok(None),
            Source::Value(value) => Ok(Some(value.clone())),
            Source::Variable(name) => Ok(Some(credentials.variable(name)?.into())),
            Source::Claim(name) => match self.context.caller.claims.get(&**name) {
                Some(claim) if !is_blank(claim) => Ok(Some(claim.clone())),
                _ => Err(Error::new(format!(
                    "This tool needs a signed-in caller with the claim `{name}`."
                ))),
            },
            Source::Credential(name) => {
                let value = credentials.parameter(name, self.context, is_required)?;
                Ok(value.map(Value::from))
            }
        }
    }
}

/// Such a claim would be left out of a query, and so pin nothing.
fn is_blank(claim: &Value) -> bool {
    match claim {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Gives renamed properties the API's names back. The generator writes out the path to each, so
/// no reference needs following.
fn rename(schema: &Schema, value: &mut Value) {
    match (value, &schema.items) {
        (Value::Array(items), Some(rules)) => items.iter_mut().for_each(|item| rename(rules, item)),
        (Value::Object(members), _) => {
            let mut renamed = Vec::new();
            for (name, property) in &schema.properties {
                if let Some(member) = members.get_mut(name) {
                    rename(property, member);
                }
                if let Some(wire) = &property.wire_name
                    && let Some(member) = members.shift_remove(name)
                {
                    renamed.push((wire.to_string(), member));
                }
            }
            members.extend(renamed);
        }
        _ => {}
    }
}

fn property<'s>(holder: Option<&'s Schema>, step: &str) -> Option<&'s Schema> {
    match step {
        Pin::EACH => holder?.items.as_deref(),
        name => holder?.properties.get(name),
    }
}

/// Whether the objects on a path would be valid with nothing else in them.
fn may_be_made(holder: Option<&Schema>, path: &[Text]) -> bool {
    path.split_first().is_none_or(|(step, rest)| {
        let mut required = holder.iter().flat_map(|holder| &holder.required);
        required.all(|name| name == step) && may_be_made(property(holder, step), rest)
    })
}

/// A pin makes the objects on its way, since leaving its parent out must not shed it. A default
/// makes them only if they need nothing else.
fn set(
    slot: &mut Option<Value>,
    holder: Option<&Schema>,
    path: &[Text],
    pinned: &Value,
    is_default: bool,
) -> Option<()> {
    let Some((step, rest)) = path.split_first() else {
        if slot.is_none() || !is_default {
            *slot = Some(pinned.clone());
        }
        return Some(());
    };
    // A null was given, and a default is for what was not.
    if is_default && *slot == Some(Value::Null) {
        return Some(());
    }
    if slot.as_ref().is_none_or(Value::is_null) {
        if path.iter().any(|step| step == Pin::EACH) || (is_default && !may_be_made(holder, path)) {
            return Some(());
        }
        *slot = Some(Map::new().into());
    }
    match slot.as_mut()? {
        Value::Array(items) if step == Pin::EACH => items.iter_mut().try_for_each(|item| {
            let mut inner = Some(item.take());
            set(&mut inner, property(holder, step), rest, pinned, is_default)?;
            *item = inner?;
            Some(())
        }),
        Value::Object(members) if step != Pin::EACH => {
            let mut inner = members.get_mut(&**step).map(Value::take);
            set(&mut inner, property(holder, step), rest, pinned, is_default)?;
            members.extend(inner.map(|inner| (step.to_string(), inner)));
            Some(())
        }
        _ => None,
    }
}
