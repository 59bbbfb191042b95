//! The rules of a schema, one function for each type of value.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex_lite::Regex;
use serde_json::{Map, Number, Value};

use crate::schema::pattern;
use crate::{Definitions, Schema, Type};
use crate::{decimal, naming};

/// Nodes that one argument's check may visit. Nested unions could otherwise take for ever.
const FUEL: usize = 4_000_000;
/// Bounds the stack where unions refer to each other without the value getting any smaller.
const MAX_DEPTH: usize = 400;

pub(super) struct Checker<'a> {
    pub definitions: &'a Definitions,
    /// The value is merged into a resource, so a null in it removes a member.
    pub merges: Cell<bool>,
    fuel: Cell<usize>,
    depth: Cell<usize>,
}

pub(super) struct Fault {
    /// From the faulty value outwards.
    steps: Vec<String>,
    /// Follows the argument's name.
    pub rule: String,
    /// The value is of another type or variant altogether, so this says little about a union.
    is_mismatch: bool,
}

type Checked = Result<(), Fault>;

impl Fault {
    fn new(rule: impl Into<String>) -> Self {
        Self {
            steps: Vec::new(),
            rule: rule.into(),
            is_mismatch: false,
        }
    }

    fn mismatch(rule: String) -> Self {
        Self {
            is_mismatch: true,
            ..Self::new(rule)
        }
    }

    fn at_key(mut self, key: &str) -> Self {
        self.steps.push(format!(".{}", naming::clip(key, 100)));
        self
    }

    fn at_index(mut self, index: usize) -> Self {
        self.steps.push(format!("[{index}]"));
        self
    }

    /// Greater for a value that came nearer to passing.
    fn closeness(&self) -> (bool, usize) {
        (!self.is_mismatch || self.steps.len() > 1, self.steps.len())
    }

    pub fn path(&self, argument: &str) -> String {
        [argument]
            .into_iter()
            .chain(self.steps.iter().rev().map(String::as_str))
            .collect()
    }
}

impl<'a> Checker<'a> {
    pub fn new(definitions: &'a Definitions) -> Self {
        Self {
            definitions,
            merges: Cell::new(false),
            fuel: Cell::new(FUEL),
            depth: Cell::new(0),
        }
    }

    /// Does one node's work, unless the bounds are used up.
    pub fn visit<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let depth = self.depth.get();
        self.fuel.set(self.fuel.get().checked_sub(1)?);
        if depth >= MAX_DEPTH {
            return None;
        }
        self.depth.set(depth + 1);
        let done = work();
        self.depth.set(depth);
        Some(done)
    }

    /// Does work on a list's items. A merge patch gives a list whole, so no null in it removes.
    pub fn in_list<T>(&self, work: impl FnOnce() -> T) -> T {
        let merges = self.merges.replace(false);
        let done = work();
        self.merges.set(merges);
        done
    }

    pub fn admits(&self, schema: &Schema, value: &Value) -> bool {
        self.check(schema, value).is_ok()
    }

    pub fn check(&self, schema: &Schema, value: &Value) -> Checked {
        match self.visit(|| self.check_node(schema, value)) {
            // A check that ran out of fuel may have passed only because a `not` gave up.
            Some(checked) if self.fuel.get() > 0 => checked,
            _ => Err(Fault::new("is too large or too deeply nested to check")),
        }
    }

    fn check_node(&self, schema: &Schema, value: &Value) -> Checked {
        if schema.nullable && value.is_null() {
            return Ok(());
        }
        // It is never sent: the stored value takes its place, or the call is refused.
        if value.as_str().is_some_and(naming::is_mark) {
            return Ok(());
        }
        if let Some(name) = &schema.reference {
            return self.check(self.definitions.get(name), value);
        }
        if schema.is_file() {
            let content = value.get("content").unwrap_or(value);
            if !content.is_string() {
                return Err(Fault::new(
                    "must be base64, or an object with base64 as `content`",
                ));
            }
            return Ok(());
        }
        if let Some(kind) = schema.kind
            && !has_type(value, kind)
        {
            return Err(Fault::mismatch(format!("must be of type {}", kind.word())));
        }
        check_choices(&schema.choices, value)?;
        match value {
            Value::Number(number) => check_number(schema, number)?,
            Value::String(text) => check_text(schema, text)?,
            Value::Array(items) => self.in_list(|| self.check_items(schema, items))?,
            Value::Object(members) => self.check_members(schema, members)?,
            Value::Null | Value::Bool(_) => {}
        }
        for part in &schema.all_of {
            self.check(part, value)?;
        }
        if let Some(not) = &schema.not
            && self.admits(not, value)
        {
            return Err(Fault::new("has a form that the API rules out"));
        }
        self.check_union(&schema.any_of, value)
    }

    /// Reports the branch that the value came closest to.
    fn check_union(&self, branches: &[Schema], value: &Value) -> Checked {
        let mut faults = Vec::new();
        for branch in candidates(branches, value) {
            match self.check(branch, value) {
                Ok(()) => return Ok(()),
                Err(fault) => faults.push(fault),
            }
        }
        if faults.len() > 1
            && faults
                .iter()
                .all(|fault| fault.is_mismatch && fault.steps == faults[0].steps)
        {
            let mut rules: Vec<String> = faults
                .iter()
                .take(6)
                .map(|fault| fault.rule.clone())
                .collect();
            rules.dedup();
            return Err(Fault {
                rule: rules.join(", or "),
                ..faults.swap_remove(0)
            });
        }
        match faults.into_iter().rev().max_by_key(Fault::closeness) {
            Some(closest) => Err(closest),
            None => Ok(()),
        }
    }

    fn check_items(&self, schema: &Schema, items: &[Value]) -> Checked {
        check_count(items.len(), schema.min_items, schema.max_items, "items")?;
        for (index, item) in items.iter().enumerate() {
            if let Some(rules) = item_schema(schema, index) {
                self.check(rules, item)
                    .map_err(|fault| fault.at_index(index))?;
            }
        }
        if schema.unique_items {
            let distinct: HashSet<String> = items.iter().cloned().map(super::canonical).collect();
            if distinct.len() < items.len() {
                return Err(Fault::new("must not repeat an item"));
            }
        }
        if let Some(wanted) = &schema.contains
            && !items.iter().any(|item| self.admits(wanted, item))
        {
            return Err(Fault::new("lacks the item that the API requires"));
        }
        Ok(())
    }

    fn check_members(&self, schema: &Schema, members: &Map<String, Value>) -> Checked {
        for (key, member) in members {
            self.check_member(schema, key, member)
                .map_err(|fault| fault.at_key(key))?;
        }
        let dependent = schema
            .dependent_required
            .iter()
            .filter(|(key, _)| members.contains_key(key));
        let mut required = schema
            .required
            .iter()
            .chain(dependent.flat_map(|(_, names)| names));
        if let Some(missing) = required.find(|name| !members.contains_key(*name)) {
            return Err(Fault::new("is required").at_key(missing));
        }
        check_count(
            members.len(),
            schema.min_properties,
            schema.max_properties,
            "members",
        )
    }

    fn check_member(&self, schema: &Schema, key: &str, member: &Value) -> Checked {
        // Many APIs read keys without regard to case.
        let is_forbidden = schema
            .forbidden
            .iter()
            .any(|name| name.eq_ignore_ascii_case(key));
        if is_forbidden && !schema.properties.contains_key(key) {
            return Err(Fault::new("cannot be set through this tool"));
        }
        if let Some(names) = &schema.property_names
            && !self.admits(names, &key.into())
        {
            return Err(Fault::new("is not a name that the API allows"));
        }
        let mut rules = member_schemas(schema, key).peekable();
        if schema.closed && rules.peek().is_none() {
            let declared = schema.properties.keys().map(String::as_str);
            return Err(Fault::new(match naming::nearest(key, declared) {
                Some(near) => format!("is unknown; the nearest name is `{near}`"),
                None => "is unknown".to_owned(),
            }));
        }
        if member.is_null() && self.merges.get() {
            let is_optional = !schema.required.iter().any(|name| name == key);
            return rules.try_for_each(|rules| self.check_removal(rules, is_optional));
        }
        rules.try_for_each(|rules| self.check(rules, member))
    }

    fn check_removal(&self, schema: &Schema, is_optional: bool) -> Checked {
        if self.admits(schema, &Value::Null) || is_optional && schema.is_removable(self.definitions)
        {
            return Ok(());
        }
        Err(Fault::new(super::NOT_REMOVABLE))
    }
}

/// The branch that a value's discriminator selects. Specs often misstate those, so else all.
pub(super) fn candidates<'s>(branches: &'s [Schema], value: &Value) -> &'s [Schema] {
    for branch in branches {
        if let Some((property, name)) = branch.when.as_deref()
            && value.get(property).is_some_and(|given| given == name)
        {
            return std::slice::from_ref(branch);
        }
    }
    branches
}

pub(super) fn item_schema(schema: &Schema, index: usize) -> Option<&Schema> {
    schema.prefix_items.get(index).or(schema.items.as_deref())
}

pub(super) fn member_schemas<'s>(
    schema: &'s Schema,
    key: &str,
) -> impl Iterator<Item = &'s Schema> {
    let patterned = schema
        .pattern_properties
        .iter()
        .filter(|(pattern, _)| compiled(pattern).is_some_and(|regex| regex.is_match(key)));
    let mut declared = schema
        .properties
        .get(key)
        .into_iter()
        .chain(patterned.map(|(_, rules)| rules))
        .peekable();
    let others = match declared.peek() {
        Some(_) => None,
        None => schema.additional_properties.as_deref(),
    };
    declared.chain(others)
}

fn has_type(value: &Value, kind: Type) -> bool {
    match (value, kind) {
        (Value::Number(number), Type::Integer) => decimal::as_integer(number).is_some(),
        _ => Type::of(value) == kind,
    }
}

fn is_same(choice: &Value, value: &Value) -> bool {
    match (choice, value) {
        (Value::Number(choice), Value::Number(number)) => decimal::compare(choice, number).is_eq(),
        (Value::Array(own), Value::Array(items)) => {
            own.len() == items.len() && own.iter().zip(items).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(own), Value::Object(members)) => {
            own.len() == members.len()
                && own
                    .iter()
                    .all(|(key, a)| members.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => choice == value,
    }
}

fn check_choices(choices: &[Value], value: &Value) -> Checked {
    const SHOWN: usize = 20;
    if choices.is_empty() || choices.iter().any(|choice| is_same(choice, value)) {
        return Ok(());
    }
    let shown: Vec<String> = choices.iter().take(SHOWN).map(Value::to_string).collect();
    let mut rule = format!("must be one of {}", shown.join(", "));
    if choices.len() > SHOWN {
        rule += &format!(" and {} more", choices.len() - SHOWN);
        if let Some(text) = value.as_str()
            && let Some(near) = naming::nearest(text, choices.iter().filter_map(Value::as_str))
        {
            rule += &format!("; the nearest is {near:?}");
        }
    }
    Err(Fault::mismatch(rule))
}

fn check_number(schema: &Schema, number: &Number) -> Checked {
    check_bound(number, &schema.minimum, Ordering::is_ge, "at least")?;
    check_bound(number, &schema.maximum, Ordering::is_le, "at most")?;
    check_bound(
        number,
        &schema.exclusive_minimum,
        Ordering::is_gt,
        "more than",
    )?;
    check_bound(
        number,
        &schema.exclusive_maximum,
        Ordering::is_lt,
        "less than",
    )?;
    if let Some(step) = &schema.multiple_of
        && !decimal::is_multiple(number, step)
    {
        return Err(Fault::new(format!("must be a multiple of {step}")));
    }
    Ok(())
}

fn check_bound(
    number: &Number,
    limit: &Option<Number>,
    holds: fn(Ordering) -> bool,
    words: &str,
) -> Checked {
    if let Some(limit) = limit
        && !holds(decimal::compare(number, limit))
    {
        return Err(Fault::new(format!("must be {words} {limit}")));
    }
    Ok(())
}

fn check_text(schema: &Schema, text: &str) -> Checked {
    check_count(
        text.chars().count(),
        schema.min_length,
        schema.max_length,
        "characters",
    )?;
    let Some(pattern) = &schema.pattern else {
        return Ok(());
    };
    match compiled(pattern) {
        Some(regex) if regex.is_match(text) => Ok(()),
        Some(_) => Err(Fault::new(format!("must match the pattern {pattern}"))),
        None => Err(Fault::new(format!(
            "cannot be checked, since the server does not support the pattern {pattern}"
        ))),
    }
}

fn check_count(count: usize, least: Option<u32>, most: Option<u32>, things: &str) -> Checked {
    let count = u32::try_from(count).unwrap_or(u32::MAX);
    if let Some(least) = least
        && count < least
    {
        return Err(Fault::new(format!("must have at least {least} {things}")));
    }
    if let Some(most) = most
        && count > most
    {
        return Err(Fault::new(format!("must have at most {most} {things}")));
    }
    Ok(())
}

/// Patterns come only from contracts, so the cache is bounded.
fn compiled(pattern: &str) -> Option<Arc<Regex>> {
    static COMPILED: LazyLock<Mutex<HashMap<String, Option<Arc<Regex>>>>> =
        LazyLock::new(Mutex::default);
    let mut cache = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    cache
        .entry(pattern.to_owned())
        .or_insert_with(|| pattern::compile(pattern).ok().map(Arc::new))
        .clone()
}
