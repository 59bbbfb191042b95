//! An operation's path as the runtime reads it.

use openapi2mcp_contract::template::{self, Part, Variable};

use crate::spec::model::{Location, Operation};

/// The path without its fragment, and with each value as `{name}`.
pub(in crate::compile) fn path(operation: &Operation) -> String {
    write_path(operation, &[])
}

/// The route that no value may lead to. `{+name}` marks a value that may span segments.
pub(in crate::compile) fn unexposed_route(operation: &Operation) -> String {
    let spanning = operation
        .parameters
        .iter()
        .filter(|parameter| parameter.slashes);
    let marked: Vec<&str> = spanning.map(|parameter| &*parameter.name).collect();
    format!("{} {}", operation.method, write_path(operation, &marked))
}

fn write_path(operation: &Operation, marked: &[&str]) -> String {
    let written = operation.path.split('#').next().unwrap_or_default();
    let mut path = String::new();
    for part in template::parts(written) {
        match part {
            Part::Text(text) => path += text,
            Part::Unclosed => path += "%7B",
            Part::Variable(variable) => {
                let name = parameter_name(operation, variable);
                let opening = if marked.contains(&name) { "{+" } else { "{" };
                path.extend([opening, name, "}"]);
            }
        }
    }
    path
}

/// Some specs declare a parameter with its marks, as `proxy+`.
fn parameter_name<'t>(operation: &Operation, variable: Variable<'t>) -> &'t str {
    let is_declared = operation.parameters.iter().any(|parameter| {
        parameter.location == Location::Path && parameter.name == variable.written
    });
    if is_declared {
        variable.written
    } else {
        variable.written.trim_matches(['+', '*'])
    }
}
