//! Keeps a reply that is `false`, `0`, null or text just that, in code that names `_status`.
//!
//! minijinja's scalars have no attributes, so there such a reply is an object. [`unwrap_operands`]
//! has compiled code take the body out again wherever it works on a value.

use minijinja::machinery::{Instruction, Instructions};
use minijinja::{Environment, Error, Value};

use super::values::{body, without_heads};

/// No curation can spell these names.
const BODIES: &str = "#bodies";
const BODIES_THROUGHOUT: &str = "#bodies-throughout";
const NOT_CACHED: u8 = u8::MAX;
/// Filters that hand on a list's items, whose `_status` may be asked for later.
const HANDING_ON: &str = "batch chain first groupby last list map reject rejectattr reverse \
                          select selectattr slice zip";

pub(super) fn add(environment: &mut Environment<'static>) {
    environment.add_filter(BODIES, |values: &Value| readied(values, body));
    environment.add_filter(BODIES_THROUGHOUT, |values: &Value| {
        readied(values, without_heads)
    });
    // `select` and `reject` call these with items that keep their heads.
    environment.add_test("none", |value: &Value| body(value).is_none());
    for name in ["eq", "equalto", "=="] {
        environment.add_test(name, |left: &Value, right: &Value| body(left) == *right);
    }
    for name in ["ne", "!="] {
        environment.add_test(name, |left: &Value, right: &Value| body(left) != *right);
    }
}

fn readied(values: &Value, ready: fn(&Value) -> Value) -> Result<Value, Error> {
    let mut readied = Vec::from_iter(values.try_iter()?.map(|value| ready(&value)));
    // Unpacking puts a list's first item on top of the stack.
    readied.reverse();
    Ok(readied.into())
}

pub(super) fn unwrap_operands(code: &mut Instructions<'static>) {
    let exit = code.add(Instruction::Jump(0));
    let mut last = exit;
    for at in 0..exit {
        let Some((count, filter)) = code.get(at).and_then(operands) else {
            continue;
        };
        let detour = code.add(Instruction::BuildList(Some(count)));
        code.add(Instruction::ApplyFilter(filter, Some(1), NOT_CACHED));
        code.add(Instruction::UnpackList(count));
        let original = replace(code, at, Instruction::Jump(detour));
        code.add(original);
        last = code.add(Instruction::Jump(at + 1));
    }
    replace(code, exit, Instruction::Jump(last + 1));
}

fn replace(
    code: &mut Instructions<'static>,
    at: u32,
    instruction: Instruction<'static>,
) -> Instruction<'static> {
    let place = code.get_mut(at).expect("the instruction exists");
    std::mem::replace(place, instruction)
}

/// How many values an instruction works on, and the filter that readies them.
fn operands(instruction: &Instruction<'_>) -> Option<(usize, &'static str)> {
    use Instruction as I;
    Some(match instruction {
        I::Eq | I::Ne | I::In | I::CompareAndPreserve(_) | I::StringConcat => {
            (2, BODIES_THROUGHOUT)
        }
        I::Add | I::Sub | I::Mul | I::Div | I::IntDiv | I::Rem | I::Pow => (2, BODIES),
        I::Neg => (1, BODIES),
        I::Slice => (4, BODIES),
        I::ApplyFilter("attr" | "default" | "d", ..) => return None,
        I::ApplyFilter(name, Some(count), _) if hands_on(name) => (usize::from(*count), BODIES),
        // With more, it goes by an attribute.
        I::ApplyFilter("sort" | "unique" | "sum", Some(count @ 2..), _) => {
            (usize::from(*count), BODIES)
        }
        I::ApplyFilter(_, Some(count), _) | I::PerformTest(_, Some(count), _) => {
            (usize::from(*count), BODIES_THROUGHOUT)
        }
        _ => return None,
    })
}

fn hands_on(filter: &str) -> bool {
    HANDING_ON.split(' ').any(|name| name == filter)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::expression::{Operand, Scope};

    #[test]
    fn naming_the_status_changes_no_other_value() {
        let head = Operand::from(&json!({"_status": 200}));
        let bodies = json!([false, true, 0, 7, null, "", "done", [0], {}]);
        for body in bodies.as_array().unwrap() {
            let reply = Operand::from(body).with_head(head.clone());
            let mut scope = Scope::with("a", reply.clone());
            scope.set("all", vec![reply]);
            for expression in [
                "not a",
                "a or 'x'",
                "a != 0",
                "a == 'done'",
                "0 == a == 0",
                "1 < a < 9",
                "a is none",
                "a is string",
                "a in [false, 7]",
                "'on' in a",
                "9 - a",
                "a ~ '!'",
                "a[1:]",
                "a | replace('d', 'g')",
                "0 in all",
                "all[0] == 7",
                "all | select | list",
                "all | reject('none') | select('ne', 0) | list",
            ] {
                let beside = format!("a._status == 200 and ({expression})");
                assert_eq!(
                    scope.value(&beside),
                    scope.value(expression),
                    "{body}: {expression}"
                );
            }
        }
    }
}
