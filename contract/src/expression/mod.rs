//! The curation's expressions and templates, which are minijinja with bounded work.
//!
//! Only text from the curation is ever compiled. Arguments and replies enter as values.

mod analysis;
mod ordering;
mod syntax;
mod values;

use std::sync::{Arc, LazyLock};

use minijinja::value::ValueKind;
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior};
use serde_json::Value;

pub use analysis::{
    Usage, has_fallback, knows, paths_in, paths_mentioned, unknown_functions, whole_paths_in,
};
use values::{Digits, from_json, to_json};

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
        ValueKind::Undefined => Err(ErrorKind::UndefinedError.into()),
        ValueKind::String => Ok(write!(out, "{value}")?),
        _ => Ok(write!(out, "{}", to_json(value))?),
    });
    // minijinja's own goes through serde, which does not know exact numbers.
    environment.add_filter("tojson", |value: minijinja::Value| {
        to_json(&value).to_string()
    });
    ordering::add_tests(&mut environment);
    environment
});

/// The values that expressions can name.
#[derive(Clone, Default)]
pub struct Scope {
    values: Vec<Named>,
    is_prose: bool,
}

#[derive(Clone)]
struct Named {
    name: String,
    json: Arc<Value>,
    converted: minijinja::Value,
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
        self.values.retain(|named| named.name != name);
        self.values.push(Named {
            name: name.to_owned(),
            json: Arc::new(value.clone()),
            converted: from_json(value, Digits::Kept),
        });
    }

    pub fn holds(&self, expression: &str) -> Result<bool, String> {
        Ok(self.evaluate(expression, None)?.is_true())
    }

    /// As `holds`, for a guard: to compare values that have no order is an error, and not false.
    pub fn requires(&self, expression: &str) -> Result<bool, String> {
        Ok(self.evaluate(expression, Some(ordering::STRICT))?.is_true())
    }

    /// The value of an expression, unless it is undefined.
    pub fn value(&self, expression: &str) -> Result<Option<Value>, String> {
        if let Some(value) = self.at(expression) {
            return Ok(Some(value.clone()));
        }
        let value = self.evaluate(expression, None)?;
        if value.is_undefined() {
            return Ok(None);
        }
        Ok(Some(to_json(&value)))
    }

    pub fn text(&self, template: &str) -> Result<String, String> {
        let name = if self.is_prose { PROSE } else { "value" };
        let source = ordering::in_template(template);
        let text = self.run(None, |context| {
            ENVIRONMENT.render_named_str(name, &source, context)
        })?;
        // minijinja drops a last line break, which in a request is part of the value.
        let is_dropped = template.ends_with('\n') && !self.is_prose;
        Ok(if is_dropped { text + "\n" } else { text })
    }

    /// Fills in every string of a JSON value. One that is a single `{{ }}` keeps its value's type.
    /// If that is undefined, prose has null in its place, and a request has nothing.
    pub fn fill(&self, template: &Value) -> Result<Option<Value>, String> {
        let filled = match template {
            Value::String(text) => match sole_expression(text) {
                Some(expression) => self.value(expression)?,
                None => Some(self.text(text)?.into()),
            },
            Value::Array(items) => {
                let items = items.iter().filter_map(|item| self.fill(item).transpose());
                Some(items.collect::<Result<_, _>>()?)
            }
            Value::Object(members) => {
                let mut filled = serde_json::Map::new();
                for (key, member) in members {
                    filled.extend(self.fill(member)?.map(|member| (key.clone(), member)));
                }
                Some(filled.into())
            }
            literal => Some(literal.clone()),
        };
        if filled.is_none() && self.is_prose {
            return Ok(Some(Value::Null));
        }
        Ok(filled)
    }

    /// The value at a dotted path, spelled as it came.
    fn at(&self, path: &str) -> Option<&Value> {
        if !is_path(path) {
            return None;
        }
        let mut keys = path.split('.');
        let name = keys.next()?;
        let named = self.values.iter().find(|named| named.name == name)?;
        keys.try_fold(&*named.json, |value, key| value.get(key))
    }

    fn evaluate(&self, expression: &str, flag: Option<&str>) -> Result<minijinja::Value, String> {
        let source = ordering::in_expression(expression);
        self.run(flag, |context| {
            ENVIRONMENT.compile_expression(&source)?.eval(context)
        })
    }

    /// Arithmetic fails on a number that is kept as its digits, and is then done on a rounded one.
    fn run<T>(
        &self,
        flag: Option<&str>,
        work: impl Fn(minijinja::Value) -> Result<T, Error>,
    ) -> Result<T, String> {
        let done = match work(self.context(Digits::Kept, flag)) {
            Err(error) if error.kind() == ErrorKind::InvalidOperation => {
                work(self.context(Digits::Rounded, flag))
            }
            done => done,
        };
        // Only the kind of an error: its detail may quote a value that must not be shown.
        done.map_err(|error| error.kind().to_string())
    }

    fn context(&self, digits: Digits, flag: Option<&str>) -> minijinja::Value {
        let values = self.values.iter().map(|named| match digits {
            Digits::Kept => (&*named.name, named.converted.clone()),
            Digits::Rounded => (&*named.name, from_json(&named.json, digits)),
        });
        let flag = flag.map(|name| (name, true.into()));
        minijinja::Value::from_pairs(values.chain(flag))
    }
}

/// Whether an expression only names a value, as `order.payment.id` does.
pub fn is_path(expression: &str) -> bool {
    expression.split('.').all(is_name)
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// The expression of a template that is nothing else.
pub fn sole_expression(template: &str) -> Option<&str> {
    let inner = template.trim().strip_prefix("{{")?.strip_suffix("}}")?;
    // These signs control white space.
    let inner = inner.strip_prefix(['-', '+']).unwrap_or(inner);
    let inner = inner.strip_suffix(['-', '+']).unwrap_or(inner).trim();
    let may_be_two = inner.contains("{{") || inner.contains("}}");
    if may_be_two && ENVIRONMENT.compile_expression(inner).is_err() {
        return None;
    }
    Some(inner)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lone_expression_keeps_its_type_and_every_digit() {
        let text = r#"{"n":7,"big":123456789012345678901234567890123456789012,"rate":0.10000000000000000001,"half":0.5}"#;
        let scope = Scope::with("a", &serde_json::from_str(text).unwrap());
        assert_eq!(
            scope.fill(&json!("{{ a }}")).unwrap().unwrap().to_string(),
            text
        );
        assert_eq!(
            scope.fill(&json!(["{{ a.n + 1 }}", "#{{ a.n }}"])).unwrap(),
            Some(json!([8, "#7"]))
        );
    }

    #[test]
    fn a_template_says_what_minijinja_would() {
        let scope = Scope::with(
            "a",
            &r#"{"n":5,"price":12.50,"long":0.50000000000000001}"#
                .parse()
                .unwrap(),
        );
        for (template, filled) in [
            ("{{- a.n -}}", "5"),
            ("{{ a.price }}", "12.50"),
            ("{{ a.long * 100 }}", "50.0"),
            ("{{ a.n }} {a}}", r#""5 {a}}""#),
            ("{{ {'a': {'b': 1} } }}", r#"{"a":{"b":1}}"#),
            ("line\n", r#""line\n""#),
        ] {
            let value = scope.fill(&template.into()).unwrap().unwrap();
            assert_eq!(value.to_string(), filled);
        }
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
}
