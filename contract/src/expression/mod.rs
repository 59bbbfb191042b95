//! The curation's expressions and templates, which are minijinja with bounded work.
//!
//! Only text from the curation is ever compiled. Arguments and replies enter as values.

mod analysis;
mod filters;
mod heads;
mod literals;
mod operand;
mod ordering;
mod program;
mod recoding;
mod syntax;
mod times;
mod values;

use std::sync::{Arc, LazyLock};

use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior};
use serde_json::Value;

pub use analysis::{
    OWN_REPLY, Outline, Usage, braced, code_in, known_functions, knows, mixes_comparisons,
    paths_in, paths_mentioned, reading_own_members, unknown_functions, whole_paths_in,
};
pub use literals::{comparisons, list_chosen_from, pattern_faults, selections, span_faults};
pub use operand::{List, Members, Operand, Record};
use program::Program;
use values::{Manner, operand, view};

/// Instructions that one expression may run.
const FUEL: u64 = 200_000;
/// Where this is defined, a template is only read by someone.
const PROSE: &str = "is prose";
/// Where this is defined, a value is written into a longer text.
const IN_TEXT: &str = "in text";

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_fuel(Some(FUEL));
    // `reply.error.code` of a reply with no `error` is undefined, not a failure.
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.set_formatter(|out, state, value| {
        if value.is_undefined() && state.lookup(PROSE).is_some() {
            return Ok(());
        }
        if value.is_undefined() {
            return Err(ErrorKind::UndefinedError.into());
        }
        let value = operand(value);
        match value.as_plain() {
            Some(plain) => Ok(out.write_str(plain)?),
            None => Ok(out.write_str(&value.to_json_text())?),
        }
    });
    filters::add(&mut environment);
    heads::add(&mut environment);
    times::add(&mut environment);
    ordering::add_tests(&mut environment);
    environment
});

/// The values that expressions can name. It is cheap to clone.
#[derive(Clone, Default)]
pub struct Scope {
    values: Members,
    is_prose: bool,
    tap: Option<Arc<recoding::Tap>>,
}

impl Scope {
    pub fn with(name: &str, value: impl Into<Operand>) -> Self {
        let mut scope = Self::default();
        scope.set(name, value);
        scope
    }

    /// Writes a missing value as nothing. In a request that could change the meaning, so it fails.
    #[must_use]
    pub fn for_prose(mut self) -> Self {
        self.set(PROSE, Operand::Bool(true));
        self.is_prose = true;
        self
    }

    pub fn set(&mut self, name: &str, value: impl Into<Operand>) {
        self.values.insert(name.to_owned(), value.into());
    }

    /// Makes `now()` give one and the same time in all these scopes.
    pub fn stop_clocks<const N: usize>(scopes: [&mut Self; N]) {
        let now = times::now();
        for scope in scopes {
            scope.set(times::NOW, &*now);
        }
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
        Ok(self.operand(expression)?.map(|value| value.to_json()))
    }

    /// As `value`, with no copy of what it takes from a reply.
    pub fn operand(&self, expression: &str) -> Result<Option<Operand>, String> {
        if let Some(value) = self.at(expression) {
            return Ok(Some(value));
        }
        let value = self.evaluate(expression, None)?;
        if value.is_undefined() {
            return Ok(None);
        }
        Ok(Some(operand(&value)))
    }

    pub fn text(&self, template: &str) -> Result<String, String> {
        let (_, text) = self.run(Program::of_template(template), Some(IN_TEXT))?;
        // minijinja drops a last line break, which in a request is part of the value.
        let is_dropped = template.ends_with('\n') && !self.is_prose;
        Ok(if is_dropped { text + "\n" } else { text })
    }

    /// Fills in every string of a JSON value. One that is a single `{{ }}` keeps its value's type.
    /// If that is undefined, prose has null in its place, and a request has nothing.
    pub fn fill(&self, template: &Value) -> Result<Option<Value>, String> {
        Ok(self.fill_operand(template)?.map(|filled| filled.to_json()))
    }

    /// As `fill`, with no copy of what it takes from a reply.
    pub fn fill_operand(&self, template: &Value) -> Result<Option<Operand>, String> {
        let filled = match template {
            Value::String(text) => match sole_expression(text) {
                Some(expression) => self.operand(expression)?,
                None => Some(self.text(text)?.as_str().into()),
            },
            Value::Array(items) => {
                let mut filled = Vec::new();
                for item in items {
                    filled.extend(self.fill_operand(item)?);
                }
                Some(filled.into())
            }
            Value::Object(members) => {
                let mut filled = Members::new();
                for (key, member) in members {
                    if let Some(member) = self.fill_operand(member)? {
                        filled.insert(key.clone(), member);
                    }
                }
                Some(filled.into())
            }
            literal => Some(literal.into()),
        };
        if filled.is_none() && self.is_prose {
            return Ok(Some(Operand::Null));
        }
        Ok(filled)
    }

    /// The value at a dotted path, spelled as it came.
    fn at(&self, path: &str) -> Option<Operand> {
        if !is_path(path) {
            return None;
        }
        let mut keys = path.split('.');
        let named = self.values.member(keys.next()?)?;
        keys.try_fold(named, |value, key| value.member(key))
    }

    fn evaluate(&self, expression: &str, flag: Option<&str>) -> Result<minijinja::Value, String> {
        Ok(self.run(Program::of_expression(expression), flag)?.0)
    }

    /// Arithmetic fails on a number that is kept as its digits, and is then done on a rounded one.
    fn run(
        &self,
        program: Result<&Program, Error>,
        flag: Option<&str>,
    ) -> Result<(minijinja::Value, String), String> {
        let done = program.and_then(|program| {
            let mut manner = Manner {
                rounds: false,
                reads_head: program.reads_head,
            };
            match program.run(self.context(manner, flag)) {
                Err(error) if error.kind() == ErrorKind::InvalidOperation => {
                    manner.rounds = true;
                    program.run(self.context(manner, flag))
                }
                done => done,
            }
        });
        // Only the kind of an error: its detail may quote a value that must not be shown.
        done.map_err(|error| error.kind().to_string())
    }

    fn context(&self, manner: Manner, flag: Option<&str>) -> minijinja::Value {
        let values = self.values.iter();
        let values = values.map(|(name, value)| (&**name, view(value.clone(), manner)));
        let flag = flag.map(|name| (name, true.into()));
        let tap = self.tap.clone().map(minijinja::Value::from_dyn_object);
        let tap = tap.map(|tap| (recoding::TAP, tap));
        minijinja::Value::from_pairs(values.chain(flag).chain(tap))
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
    if may_be_two && Program::of_expression(inner).is_err() {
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
        let scope = Scope::with("a", &text.parse::<Value>().unwrap());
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
                .parse::<Value>()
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
    fn any_reply_has_a_status_and_headers_that_are_no_members() {
        let head = Operand::from(&json!({"_status": 404, "_headers": {"etag": "v1"}}));
        for body in [
            json!({"id": 1}),
            json!([1]),
            json!("not found"),
            json!(null),
        ] {
            let scope = Scope::with("a", Operand::from(&body).with_head(head.clone()));
            let expression = "a._status == 404 and [a] | map(attribute='_headers.etag') | first";
            assert_eq!(scope.value(expression), Ok(Some(json!("v1"))));
            assert_eq!(scope.value("a if a._status"), Ok(Some(body)));
        }
        let text = Scope::with("a", Operand::from("not found").with_head(head.clone()));
        assert_eq!(text.holds("a._status and 'found' in a"), Ok(true));
        assert_eq!(text.holds("a is string"), Ok(true));
        let own = Operand::from(&json!({"_status": "OK"})).with_head(head);
        assert_eq!(Scope::with("a", own).holds("a._status == 'OK'"), Ok(true));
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
