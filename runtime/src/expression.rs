//! The curation's expressions and templates, which are minijinja with bounded work.
//!
//! Only text from the curation is ever compiled. Arguments and replies enter as values.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, LazyLock};

use minijinja::value::{Object, ObjectRepr, ValueKind};
use minijinja::{Environment, Error, UndefinedBehavior};
use serde_json::{Number, Value};

/// Instructions that one expression may run.
const FUEL: u64 = 200_000;
/// The name of a template that is only read by someone.
const PROSE: &str = "prose";

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_fuel(Some(FUEL));
    // `reply.error.code` of a reply with no `error` is undefined, not a failure.
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.set_formatter(|out, state, value| match value.kind() {
        ValueKind::Undefined if state.name() == PROSE => Ok(()),
        ValueKind::Undefined => Err(minijinja::ErrorKind::UndefinedError.into()),
        ValueKind::String => Ok(write!(out, "{value}")?),
        _ => Ok(write!(out, "{}", to_json(value))?),
    });
    // minijinja's own goes through serde, which does not know exact numbers.
    environment.add_filter("tojson", |value: minijinja::Value| {
        to_json(&value).to_string()
    });
    environment
});

/// The values that expressions can name.
#[derive(Clone, Default)]
pub struct Scope {
    values: Vec<(String, minijinja::Value)>,
    is_prose: bool,
}

impl Scope {
    pub fn with(name: &str, value: &Value) -> Self {
        let mut scope = Self::default();
        scope.set(name, value);
        scope
    }

    /// Writes a missing value as nothing. In a request that could change the meaning, so it fails.
    #[must_use]
    pub fn for_prose(self) -> Self {
        Self {
            is_prose: true,
            ..self
        }
    }

    pub fn set(&mut self, name: &str, value: &Value) {
        self.values.retain(|(other, _)| other != name);
        self.values.push((name.to_owned(), from_json(value)));
    }

    pub fn holds(&self, expression: &str) -> Result<bool, String> {
        Ok(self.evaluate(expression)?.is_true())
    }

    /// The value of an expression; null where it is undefined.
    pub fn value(&self, expression: &str) -> Result<Value, String> {
        Ok(to_json(&self.evaluate(expression)?))
    }

    pub fn text(&self, template: &str) -> Result<String, String> {
        let name = if self.is_prose { PROSE } else { "value" };
        ENVIRONMENT
            .render_named_str(name, template, self.context())
            .map_err(|error| cause(&error))
    }

    /// Fills in every string of a JSON value. One that is a single `{{ }}` keeps its value's type.
    pub fn fill(&self, template: &Value) -> Result<Value, String> {
        match template {
            Value::String(text) => match sole_expression(text) {
                Some(expression) => self.value(expression),
                None => self.text(text).map(Value::from),
            },
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Object(members) => members
                .iter()
                .map(|(key, member)| Ok((key.clone(), self.fill(member)?)))
                .collect(),
            literal => Ok(literal.clone()),
        }
    }

    fn evaluate(&self, expression: &str) -> Result<minijinja::Value, String> {
        let compiled = ENVIRONMENT.compile_expression(expression);
        compiled
            .and_then(|compiled| compiled.eval(self.context()))
            .map_err(|error| cause(&error))
    }

    fn context(&self) -> minijinja::Value {
        minijinja::Value::from_pairs(self.values.iter().cloned())
    }
}

/// The expression of a template that is nothing else.
pub fn sole_expression(template: &str) -> Option<&str> {
    let inner = template.trim().strip_prefix("{{")?.strip_suffix("}}")?;
    (!inner.contains("{{")).then_some(inner.trim())
}

/// The dotted paths that a template reads, or why it does not compile.
pub fn paths_in(template: &str) -> Result<BTreeSet<String>, String> {
    let compiled = ENVIRONMENT
        .template_from_str(template)
        .map_err(|error| error.detail().unwrap_or("bad syntax").to_owned())?;
    let is_builtin = |path: &String| ENVIRONMENT.globals().any(|(name, _)| name == path);
    Ok(compiled
        .undeclared_variables(true)
        .into_iter()
        .filter(|path| !is_builtin(path))
        .collect())
}

/// Whether `name` is a filter or a test that expressions know.
pub fn knows(usage: &str, name: &str) -> bool {
    let probe = format!("{name:?} is {usage}");
    Scope::default().holds(&probe).unwrap_or(false)
}

/// Only the kind of an error: its detail may quote a value that must not be shown.
fn cause(error: &Error) -> String {
    error.kind().to_string()
}

/// A number that no machine type holds exactly, kept as its digits.
#[derive(Debug)]
struct Exact(Number);

impl Object for Exact {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn render(self: &Arc<Self>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.as_str())
    }
}

fn from_json(value: &Value) -> minijinja::Value {
    match value {
        Value::Null => ().into(),
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(from_json).collect(),
        Value::Object(members) => minijinja::Value::from_pairs(
            members.iter().map(|(key, member)| (key, from_json(member))),
        ),
        Value::Number(number) => {
            let is_exact = |float: &f64| {
                Number::from_f64(*float)
                    .is_some_and(|back| crate::decimal::compare(&back, number).is_eq())
            };
            (number.as_i64().map(Into::into))
                .or_else(|| number.as_i128().map(Into::into))
                .or_else(|| number.as_f64().filter(is_exact).map(Into::into))
                .unwrap_or_else(|| minijinja::Value::from_object(Exact(number.clone())))
        }
    }
}

fn to_json(value: &minijinja::Value) -> Value {
    /// A lazy sequence costs no fuel to make, so its length is bounded here.
    const MAX_ITEMS: usize = 1_000_000;
    let items = || value.try_iter().into_iter().flatten().take(MAX_ITEMS);
    if let Some(Exact(number)) = value.downcast_object_ref() {
        return number.clone().into();
    }
    match value.kind() {
        ValueKind::Undefined | ValueKind::None => Value::Null,
        ValueKind::Bool => value.is_true().into(),
        ValueKind::Number => value.to_string().parse().map_or(Value::Null, Value::Number),
        ValueKind::Seq | ValueKind::Iterable => items().map(|item| to_json(&item)).collect(),
        ValueKind::Map => items()
            .map(|key| {
                (
                    key.to_string(),
                    to_json(&value.get_item(&key).unwrap_or_default()),
                )
            })
            .collect(),
        _ => value.to_string().into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lone_expression_keeps_its_type_and_every_digit() {
        let text = r#"{"n":7,"big":123456789012345678901234567890123456789012,"rate":0.10000000000000000001,"half":0.5}"#;
        let scope = Scope::with("a", &serde_json::from_str(text).unwrap());
        assert_eq!(scope.fill(&json!("{{ a }}")).unwrap().to_string(), text);
        assert_eq!(
            scope.fill(&json!(["{{ a.n + 1 }}", "#{{ a.n }}"])).unwrap(),
            json!([8, "#7"])
        );
    }

    #[test]
    fn values_are_not_templates() {
        let scope = Scope::with("a", &json!("{{ 6 * 7 }}"));
        assert_eq!(scope.text("<{{ a }}>").unwrap(), "<{{ 6 * 7 }}>");
    }

    #[test]
    fn work_is_bounded() {
        let endless =
            "{% for a in range(9999) %}{% for b in range(9999) %}{{ b }}{% endfor %}{% endfor %}";
        assert!(Scope::default().text(endless).unwrap_err().contains("fuel"));
    }

    #[test]
    fn missing_values_are_not_written_as_nothing() {
        assert!(Scope::with("a", &json!({})).text("id-{{ a.id }}").is_err());
    }

    #[test]
    fn prose_may_lack_a_value_and_quote_json() {
        let scope = Scope::with("a", &json!({"b": ["c"]})).for_prose();
        assert_eq!(
            scope.text("{{ a.id }}{{ a.b | tojson }}").unwrap(),
            r#"["c"]"#
        );
    }

    #[test]
    fn filters_are_known_by_name() {
        assert!(knows("filter", "upper") && !knows("filter", "uper"));
    }
}
