//! The rules of a schema, one function for each type of value.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex_lite::Regex;
use serde_json::{Map, Number, Value};

use crate::{Definitions, Schema, Type};
use crate::{decimal, naming};

/// Nodes that one argument's check may visit. Nested unions could otherwise take for ever.
const FUEL: usize = 4_000_000;
/// Bounds the stack where unions refer to each other without the value getting any smaller.
const MAX_DEPTH: usize = 400;

pub(super) struct Checker<'a> {
    pub definitions: &'a Definitions,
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

    pub fn path(&self, argument: &str) -> String {
        [argument]
            .into_iter()
            .chain(self.steps.iter().rev().map(String::as_str))
            .collect()
    }
}

fn ensure(holds: bool, rule: impl FnOnce() -> String) -> Checked {
    if holds {
        Ok(())
    } else {
        Err(Fault::new(rule()))
    }
}

impl<'a> Checker<'a> {
    pub fn new(definitions: &'a Definitions) -> Self {
        Self {
            definitions,
            fuel: Cell::new(FUEL),
            depth: Cell::new(0),
        }
    }

    /// Does one node's work, unless the bounds are used up.
    pub fn visit<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let depth = self.depth.get();
        self.fuel.set(self.fuel.get().checked_sub(1)?);
        (depth < MAX_DEPTH).then(|| {
            self.depth.set(depth + 1);
            let done = work();
            self.depth.set(depth);
            done
        })
    }

    pub fn admits(&self, schema: &Schema, value: &Value) -> bool {
        self.check(schema, value).is_ok()
    }

    pub fn check(&self, schema: &Schema, value: &Value) -> Checked {
        (self
            .visit(|| self.check_node(schema, value))
            .filter(|_| self.fuel.get() > 0))
        .unwrap_or_else(|| Err(Fault::new("is too large or too deeply nested to check")))
    }

    fn check_node(&self, schema: &Schema, value: &Value) -> Checked {
        if schema.nullable && value.is_null() {
            return Ok(());
        }
        if let Some(name) = &schema.reference {
            return self.check(self.definitions.get(name), value);
        }
        if schema.is_file() {
            let content = value.get("content").unwrap_or(value);
            return ensure(content.is_string(), || {
                "must be base64, or an object with base64 as `content`".into()
            });
        }
        if let Some(kind) = schema.kind.filter(|&kind| !has_type(value, kind)) {
            return Err(Fault::mismatch(format!("must be of type {}", kind.word())));
        }
        check_choices(&schema.choices, value)?;
        match value {
            Value::Number(number) => check_number(schema, number)?,
            Value::String(text) => check_text(schema, text)?,
            Value::Array(items) => self.check_items(schema, items)?,
            Value::Object(members) => self.check_members(schema, members)?,
            Value::Null | Value::Bool(_) => {}
        }
        schema
            .all_of
            .iter()
            .try_for_each(|part| self.check(part, value))?;
        let is_ruled_out = schema
            .not
            .as_ref()
            .is_some_and(|not| self.admits(not, value));
        ensure(!is_ruled_out, || "has a form that the API rules out".into())?;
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
        let closeness = |fault: &Fault| {
            (
                !fault.is_mismatch || fault.steps.len() > 1,
                fault.steps.len(),
            )
        };
        faults
            .into_iter()
            .rev()
            .max_by_key(closeness)
            .map_or(Ok(()), Err)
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
            ensure(distinct.len() == items.len(), || {
                "must not repeat an item".into()
            })?;
        }
        let is_met = |wanted: &Schema| items.iter().any(|item| self.admits(wanted, item));
        ensure(schema.contains.as_deref().is_none_or(is_met), || {
            "lacks the item that the API requires".into()
        })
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
        ensure(!is_forbidden || schema.properties.contains_key(key), || {
            "cannot be set through this tool".into()
        })?;
        if let Some(names) = &schema.property_names {
            ensure(self.admits(names, &key.into()), || {
                "is not a name that the API allows".into()
            })?;
        }
        let mut rules = member_schemas(schema, key).peekable();
        ensure(!schema.closed || rules.peek().is_some(), || {
            let near = naming::nearest(key, schema.properties.keys().map(String::as_str));
            near.map_or("is unknown".into(), |near| {
                format!("is unknown; the nearest name is `{near}`")
            })
        })?;
        rules.try_for_each(|rules| self.check(rules, member))
    }
}

/// The branch that a value's discriminator selects. Specs often misstate those, so else all.
pub(super) fn candidates<'s>(branches: &'s [Schema], value: &Value) -> &'s [Schema] {
    let is_selected = |branch: &&Schema| {
        let when = branch.when.as_deref();
        when.is_some_and(|(property, name)| value.get(property).is_some_and(|given| given == name))
    };
    branches
        .iter()
        .find(is_selected)
        .map_or(branches, std::slice::from_ref)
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
        .filter(|(pattern, _)| matches(pattern, key));
    let mut declared = schema
        .properties
        .get(key)
        .into_iter()
        .chain(patterned.map(|(_, rules)| rules))
        .peekable();
    let others = schema
        .additional_properties
        .as_deref()
        .filter(|_| declared.peek().is_none());
    declared.chain(others)
}

fn has_type(value: &Value, kind: Type) -> bool {
    match (value, kind) {
        (Value::Number(number), Type::Integer) => decimal::as_integer(number).is_some(),
        (Value::Null, Type::Null)
        | (Value::Bool(_), Type::Boolean)
        | (Value::Number(_), Type::Number)
        | (Value::String(_), Type::String)
        | (Value::Array(_), Type::Array)
        | (Value::Object(_), Type::Object) => true,
        _ => false,
    }
}

fn check_choices(choices: &[Value], value: &Value) -> Checked {
    const SHOWN: usize = 20;
    let is_same = |choice: &Value| match (choice, value) {
        (Value::Number(choice), Value::Number(number)) => decimal::compare(choice, number).is_eq(),
        _ => choice == value,
    };
    if choices.is_empty() || choices.iter().any(is_same) {
        return Ok(());
    }
    let shown: Vec<String> = choices.iter().take(SHOWN).map(Value::to_string).collect();
    let mut rule = format!("must be one of {}", shown.join(", "));
    if choices.len() > SHOWN {
        rule += &format!(" and {} more", choices.len() - SHOWN);
        let near = value
            .as_str()
            .and_then(|text| naming::nearest(text, choices.iter().filter_map(Value::as_str)));
        rule.extend(near.map(|near| format!("; the nearest is {near:?}")));
    }
    Err(Fault::mismatch(rule))
}

fn check_number(schema: &Schema, number: &Number) -> Checked {
    let bound = |limit: &Option<Number>, holds: fn(Ordering) -> bool, words: &str| match limit {
        Some(limit) => ensure(holds(decimal::compare(number, limit)), || {
            format!("must be {words} {limit}")
        }),
        None => Ok(()),
    };
    bound(&schema.minimum, Ordering::is_ge, "at least")?;
    bound(&schema.maximum, Ordering::is_le, "at most")?;
    bound(&schema.exclusive_minimum, Ordering::is_gt, "more than")?;
    bound(&schema.exclusive_maximum, Ordering::is_lt, "less than")?;
    (schema.multiple_of.iter()).try_for_each(|step| {
        ensure(decimal::is_multiple(number, step), || {
            format!("must be a multiple of {step}")
        })
    })
}

fn check_text(schema: &Schema, text: &str) -> Checked {
    check_count(
        text.chars().count(),
        schema.min_length,
        schema.max_length,
        "characters",
    )?;
    (schema.pattern.iter()).try_for_each(|pattern| {
        ensure(matches(pattern, text), || {
            format!("must match the pattern {pattern}")
        })
    })
}

fn check_count(count: usize, least: Option<u32>, most: Option<u32>, things: &str) -> Checked {
    let count = u32::try_from(count).unwrap_or(u32::MAX);
    let (least, most) = (least.unwrap_or(0), most.unwrap_or(u32::MAX));
    ensure(count >= least, || {
        format!("must have at least {least} {things}")
    })?;
    ensure(count <= most, || {
        format!("must have at most {most} {things}")
    })
}

/// Patterns come only from contracts, so the cache is bounded.
fn matches(pattern: &str, text: &str) -> bool {
    static COMPILED: LazyLock<Mutex<HashMap<String, Option<Arc<Regex>>>>> =
        LazyLock::new(Mutex::default);
    let compile = || Regex::new(pattern).ok().map(Arc::new);
    let regex = COMPILED
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .entry(pattern.to_owned())
        .or_insert_with(compile)
        .clone();
    regex.is_some_and(|regex| regex.is_match(text))
}
