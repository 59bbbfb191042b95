//! Gives `<`, `<=`, `>` and `>=` a meaning that a guard can rely on.
//!
//! minijinja orders values of different kinds by their kind, so `"0.50" >= 100` holds, and so does
//! `missing <= 100`. Its operators cannot be replaced but its tests can, so [`in_expression`] writes
//! each operator as a test, and [`add_tests`] defines those.

use std::borrow::Cow;
use std::cmp::Ordering;

use minijinja::{Environment, Error, ErrorKind, State, Value};
use serde_json::{Number, Value as Json};

use super::syntax::{Piece, pieces, tokens};
use super::values::to_json;
use crate::decimal;

/// Where this is defined, values that have no order are an error. Elsewhere the test is false.
pub(super) const STRICT: &str = "strict ordering";

struct Test {
    operator: &'static str,
    names: &'static [&'static str],
    holds: fn(Ordering) -> bool,
}

const TESTS: [Test; 4] = [
    Test {
        operator: "<",
        names: &["lt", "lessthan"],
        holds: Ordering::is_lt,
    },
    Test {
        operator: "<=",
        names: &["le"],
        holds: Ordering::is_le,
    },
    Test {
        operator: ">",
        names: &["gt", "greaterthan"],
        holds: Ordering::is_gt,
    },
    Test {
        operator: ">=",
        names: &["ge"],
        holds: Ordering::is_ge,
    },
];

/// What binds less tightly than a comparison, or as tightly, and so ends its operands.
const BOUNDARIES: [&str; 12] = [
    "and", "or", "not", "if", "elif", "else", "in", ",", ":", "=", "==", "!=",
];

pub(super) fn add_tests(environment: &mut Environment<'static>) {
    for Test {
        operator,
        names,
        holds,
    } in TESTS
    {
        let test = move |state: &State, left: &Value, right: &Value| match compare(
            &to_json(left),
            &to_json(right),
        ) {
            None if state.lookup(STRICT).is_some() => Err(Error::from(ErrorKind::InvalidOperation)),
            order => Ok(order.is_some_and(holds)),
        };
        for name in names.iter().chain([&operator]) {
            environment.add_test(*name, test);
        }
    }
}

fn compare(left: &Json, right: &Json) -> Option<Ordering> {
    match (number(left), number(right)) {
        (Some(left), Some(right)) => Some(decimal::compare(&left, &right)),
        (None, None) => Some(left.as_str()?.cmp(right.as_str()?)),
        _ => None,
    }
}

/// Many APIs write amounts as text, so digits count as the number that they spell.
fn number(value: &Json) -> Option<Number> {
    let Json::String(text) = value else {
        return value.as_number().cloned();
    };
    // JSON has no `007`, `+7` or `.7`.
    text.parse()
        .ok()
        .or_else(|| Number::from_f64(text.parse().ok()?))
}

pub(super) fn in_template(template: &str) -> String {
    let mut rewritten = String::with_capacity(template.len());
    for Piece { text, is_code } in pieces(template) {
        if is_code {
            rewritten += &in_expression(text);
        } else {
            rewritten += text;
        }
    }
    rewritten
}

pub(super) fn in_expression(code: &str) -> Cow<'_, str> {
    if !code.contains(['<', '>']) {
        return code.into();
    }
    let mut tokens = tokens(code).peekable();
    let mut rewritten = String::new();
    while tokens.peek().is_some() {
        rewritten += &up_to_bracket(&mut tokens);
    }
    rewritten.into()
}

/// Rewrites the tokens up to the first closing bracket that they did not open, and that one too.
fn up_to_bracket<'t>(tokens: &mut impl Iterator<Item = &'t str>) -> String {
    let (mut done, mut chain) = (String::new(), Chain::default());
    while let Some(token) = tokens.next() {
        if let Some(test) = TESTS.iter().find(|test| test.operator == token) {
            let left = std::mem::take(&mut chain.last);
            chain.links.push((left, test.names[0]));
        } else if matches!(token, ")" | "]" | "}") {
            return done + &chain.text() + token;
        } else if BOUNDARIES.contains(&token) {
            done = done + &std::mem::take(&mut chain).text() + token;
        } else {
            chain.last += token;
            if matches!(token, "(" | "[" | "{") {
                chain.last += &up_to_bracket(tokens);
            }
        }
    }
    done + &chain.text()
}

/// Such as `a < b <= c`: each operand with the test that follows it, and then the last.
#[derive(Default)]
struct Chain {
    links: Vec<(String, &'static str)>,
    last: String,
}

impl Chain {
    fn text(self) -> String {
        if self.links.is_empty() {
            return self.last;
        }
        let rights = self.links.iter().skip(1).map(|(operand, _)| operand);
        let pairs = self.links.iter().zip(rights.chain([&self.last]));
        let tests: Vec<_> = pairs
            .map(|((left, test), right)| format!("({left}) is {test}({right})"))
            .collect();
        format!(" ({}) ", tests.join(" and "))
    }
}

#[cfg(test)]
mod tests {
    use crate::expression::Scope;

    fn scope() -> Scope {
        let values = r#"{"n": 5, "cents": "0.50", "fine": 100.00000000000000000001, "none": null,
            "day": "2031-05-06", "list": [1, 9], "in": 2}"#;
        Scope::with("a", &values.parse().unwrap())
    }

    #[test]
    fn values_are_ordered_by_what_they_say() {
        for (expression, holds) in [
            ("a.cents >= 100", false),
            ("a.cents < 100", true),
            ("a.fine <= 100", false),
            ("a.day > '2031-01-01'", true),
            ("'0900' <= '100'", false),
            ("'007' <= 100", true),
            ("1 < a.n <= 5", true),
            ("1 < a.n < 5", false),
            ("not a.n + 1 > 6 and a.list | length >= a.in", true),
            ("(a.n > 9 or a.list[1] > 8) if a.n > 0 else false", true),
            ("a.list | select('>', '8') | list == [9]", true),
            ("'<' == '<'", true),
        ] {
            assert_eq!(scope().holds(expression), Ok(holds), "{expression}");
            assert_eq!(scope().requires(expression), Ok(holds), "{expression}");
        }
    }

    #[test]
    fn what_has_no_order_is_false_and_fails_a_requirement() {
        for expression in [
            "a.gone <= 9",
            "a.none < 9",
            "a.day > 9",
            "'1,000' <= '200'",
            "a.list >= 0",
        ] {
            assert_eq!(scope().holds(expression), Ok(false), "{expression}");
            assert!(scope().requires(&format!("not {expression}")).is_err());
        }
    }

    #[test]
    fn only_the_code_of_a_template_changes() {
        let template = "<b>{% if a.cents > 1 -%} much {%- elif a.n > 1 %}{{ a.n < 1 }}{% endif %}";
        assert_eq!(scope().text(template).unwrap(), "<b>false");
        for (template, text) in [
            ("{% raw %}{{ a < b }}{% endraw %}", "{{ a < b }}"),
            (r#"x {{ "<b>{{x}}</b>" }}"#, "x <b>{{x}}</b>"),
            ("{# {{ #}<b>{{ a.n }}", "<b>5"),
            (
                "x {{ {'a': {'b': 1}} if a.cents > 1 else 'small' }}",
                "x small",
            ),
        ] {
            assert_eq!(scope().text(template).unwrap(), text);
        }
    }
}
