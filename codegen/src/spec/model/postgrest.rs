//! Says of an operation on a table what PostgREST's spec leaves out: [`mend`].

use openapi2mcp_contract::Method;

use super::parameter::Declaration;
use super::{Location, Operation};

const FILTER: &str = "A filter with its operator: eq.5, gte.5, like.a*, in.(1,2) or is.null.";

pub(super) fn mend(operation: &mut Operation, declared: &[Declaration<'_>]) {
    let filters: Vec<&str> = declared
        .iter()
        .filter(|each| is_row_filter(each))
        .map(|each| each.name)
        .collect();
    if filters.is_empty() {
        return;
    }
    // A PATCH refers to the schema of a new row, which requires every column that cannot be null.
    operation.requires_no_member = operation.method == Method::Patch;
    for parameter in &mut operation.parameters {
        if parameter.location != Location::Query || !filters.contains(&&*parameter.name) {
            continue;
        }
        // The format is the column's type, which a filter does not have.
        let schema = &mut parameter.schema;
        schema.format = None;
        schema.description = Some(match schema.description.take() {
            Some(comment) => format!("{FILTER} {comment}"),
            None => FILTER.to_owned(),
        });
    }
}

fn is_row_filter(declaration: &Declaration<'_>) -> bool {
    let reference = declaration.through.unwrap_or_default();
    reference.contains("/parameters/rowFilter.")
}
