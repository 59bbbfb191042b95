//! Gives `<`, `<=`, `>` and `>=` a meaning that a guard can rely on.
//!
//! minijinja orders values of different kinds by their kind, so `"0.50" >= 100` holds, and so does
//! `missing <= 100`. Its operators cannot be replaced but its tests can, so [`add_tests`] defines
//! those, and [`redirect_operators`] has compiled code call them.

use std::cmp::Ordering;

use minijinja::machinery::{Instruction, Instructions};
use minijinja::{Environment, Error, ErrorKind, State, Value};
use serde_json::Number;

use super::operand::Operand;
use super::values::operand;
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

pub(super) fn add_tests(environment: &mut Environment<'static>) {
    for Test {
        operator,
        names,
        holds,
    } in TESTS
    {
        let test = move |state: &State, left: &Value, right: &Value| match compare(
            &operand(left),
            &operand(right),
        ) {
            None if state.lookup(STRICT).is_some() => Err(Error::from(ErrorKind::InvalidOperation)),
            order => Ok(order.is_some_and(holds)),
        };
        for name in names.iter().chain([&operator]) {
            environment.add_test(*name, test);
        }
    }
}

fn compare(left: &Operand, right: &Operand) -> Option<Ordering> {
    match (number(left), number(right)) {
        (Some(left), Some(right)) => Some(decimal::compare(&left, &right)),
        (None, None) => Some(left.as_plain()?.cmp(right.as_plain()?)),
        _ => None,
    }
}

/// Many APIs write amounts as text, so digits count as the number that they spell.
fn number(value: &Operand) -> Option<Number> {
    let text = value.as_plain()?;
    // JSON has no `007`, `+7` or `.7`.
    text.parse()
        .ok()
        .or_else(|| Number::from_f64(text.parse().ok()?))
}

pub(super) fn redirect_operators(code: &mut Instructions<'static>) {
    let mut at = 0;
    while let Some(instruction) = code.get_mut(at) {
        match instruction {
            Instruction::Lt => *instruction = perform("lt"),
            Instruction::Lte => *instruction = perform("le"),
            Instruction::Gt => *instruction = perform("gt"),
            Instruction::Gte => *instruction = perform("ge"),
            // minijinja does not export this operator's type.
            Instruction::CompareAndPreserve(operator) => match &*format!("{operator:?}") {
                "Lt" => redirect_link(code, at, "lt"),
                "Lte" => redirect_link(code, at, "le"),
                "Gt" => redirect_link(code, at, "gt"),
                "Gte" => redirect_link(code, at, "ge"),
                _ => {}
            },
            _ => {}
        }
        at += 1;
    }
}

fn perform(test: &'static str) -> Instruction<'static> {
    const NOT_CACHED: u8 = u8::MAX;
    Instruction::PerformTest(test, Some(2), NOT_CACHED)
}

/// A link of a chain such as `a < b <= c` leaves its right operand for the next. That takes more
/// than one instruction, so they go after the end, with a jump there and back.
fn redirect_link(code: &mut Instructions<'static>, at: u32, test: &'static str) {
    const LEFT: &str = "left operand";
    const RIGHT: &str = "right operand";
    let old_end = code.add(Instruction::Jump(0));
    for instruction in [
        Instruction::StoreLocal(RIGHT),
        Instruction::StoreLocal(LEFT),
        Instruction::Lookup(RIGHT),
        Instruction::Lookup(LEFT),
        Instruction::Lookup(RIGHT),
        perform(test),
    ] {
        code.add(instruction);
    }
    let new_end = code.add(Instruction::Jump(at + 1)) + 1;
    for (from, to) in [(at, old_end + 1), (old_end, new_end)] {
        if let Some(instruction) = code.get_mut(from) {
            *instruction = Instruction::Jump(to);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::expression::Scope;

    fn scope() -> Scope {
        let values = r#"{"n": 5, "cents": "0.50", "fine": 100.00000000000000000001, "none": null,
            "day": "2031-05-06", "list": [1, 9], "in": 2, "padded": "0900", "grouped": "1,000"}"#;
        Scope::with("a", &values.parse::<serde_json::Value>().unwrap())
    }

    #[test]
    fn values_are_ordered_by_what_they_say() {
        for (expression, holds) in [
            ("a.cents >= 100", false),
            ("a.cents < 100", true),
            ("a.fine <= 100", false),
            ("a.day > '2031-01-01'", true),
            ("a.padded <= '100'", false),
            ("a.padded <= 1000", true),
            ("a.cents < 1 <= a.n > a.cents >= '0.5' == '0.5'", true),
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
            "a.grouped <= '200'",
            "a.gone < 1 < 2",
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
