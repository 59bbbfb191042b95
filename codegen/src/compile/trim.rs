//! The last stage: takes out of the contracts what nothing uses, and what is said many times.

use std::collections::HashSet;

use openapi2mcp_contract::{
    Contracts, Definitions, LazySchema, Operation, Schema, Text, Tool, Work,
};

pub(super) fn trim(mut contracts: Contracts) -> Contracts {
    let used = used_definitions(&contracts.tools, &contracts.definitions);
    contracts.definitions.retain(|name| used.contains(name));
    contracts.server = usual_server(&contracts.tools);
    for operation in contracts.tools.iter_mut().flat_map(operations_mut) {
        operation
            .shapes
            .retain(|name| contracts.shapes.contains_key(name));
        if operation.server == contracts.server {
            operation.server = None;
        }
    }
    contracts
}

/// The shared schemas that some tool still refers to.
fn used_definitions(tools: &[Tool], definitions: &Definitions) -> HashSet<String> {
    let mut pending: Vec<&Schema> = Vec::new();
    for tool in tools {
        pending.extend(tool.inputs().iter().map(|input| input.schema.get()));
        for operation in tool.all_operations() {
            pending.extend(operation.inputs.iter().map(|input| input.schema.get()));
            pending.extend(operation.others.iter().map(LazySchema::get));
            if let Some(body) = &operation.body
                && let Some(schema) = &body.schema
            {
                pending.push(schema.get());
            }
        }
    }
    let mut used = HashSet::new();
    while let Some(schema) = pending.pop() {
        pending.extend(schema.children());
        if let Some(name) = &schema.reference
            && used.insert(name.clone())
        {
            pending.push(definitions.get(name));
        }
    }
    used
}

/// The server of most operations, if every operation has a server at all.
fn usual_server(tools: &[Tool]) -> Option<Text> {
    let mut servers = Vec::new();
    for operation in tools.iter().flat_map(Tool::own_operations) {
        servers.push(operation.server.as_ref()?);
    }
    servers.sort_unstable();
    let most = servers
        .chunk_by(|a, b| a == b)
        .max_by_key(|same| same.len())?;
    Some(most[0].clone())
}

fn operations_mut(tool: &mut Tool) -> Vec<&mut Operation> {
    match &mut tool.work {
        Work::Request(operation) => {
            let read = tool.keep.as_mut().map(|keep| &mut keep.read);
            [&mut **operation].into_iter().chain(read).collect()
        }
        Work::Task(task) => task
            .steps
            .iter_mut()
            .map(|step| &mut step.operation)
            .collect(),
        Work::Custom(_) => Vec::new(),
    }
}
