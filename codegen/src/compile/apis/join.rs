//! Makes one server of the compiled APIs, and checks that they share no name: [`join`].

use std::collections::HashMap;

use openapi2mcp_contract::{Contracts, Credential, CredentialKind, Step};

use super::steps;
use crate::compile::Subject;
use crate::compiled::Compiled;
use crate::curation::Curation;
use crate::diagnostic::{Diagnostics, Origin};

/// Each `Compiled` comes with what it was compiled from.
pub(in crate::compile) fn join(
    (mut server, main): (Compiled, &Subject),
    others: Vec<(Compiled, &Subject)>,
    diagnostics: &mut Diagnostics,
) -> Compiled {
    if others.is_empty() {
        return server;
    }
    let mut all = vec![(&server.contracts, &main.curation)];
    all.extend(
        others
            .iter()
            .map(|(other, subject)| (&other.contracts, &subject.curation)),
    );
    check_tool_names(&all, &main.curation, diagnostics);
    check_variables(&all, &main.curation, diagnostics);

    for (mut other, subject) in others {
        let label = subject.curation.label.as_deref().unwrap_or_default();
        let origin = place_of(&subject.curation, &main.curation);
        steps::take_back(&mut server.contracts.tools, &other);
        warn_of_bypass(
            &other.contracts,
            &subject.curation,
            &main.curation,
            diagnostics,
        );
        hand_over(
            label,
            &mut other.contracts,
            &mut server.contracts,
            &origin,
            diagnostics,
        );
        for details in other.details.values_mut() {
            for route in &mut details.operations {
                *route = format!("{label}: {route}");
            }
        }
        for mut skipped in other.skipped.drain(..) {
            skipped.operation = format!("{label}: {}", skipped.operation);
            server.skipped.push(skipped);
        }
        server.apis.push(other);
    }
    for tool in &server.contracts.tools {
        let details = server.details.get_mut(&*tool.name);
        let routes = details
            .into_iter()
            .flat_map(|details| &mut details.operations);
        for (route, Step { api, .. }) in routes.zip(tool.steps()) {
            if let Some(label) = api {
                *route = format!("{label}: {route}");
            }
        }
    }
    server
}

fn place_of(api: &Curation, main: &Curation) -> Origin {
    match &api.label {
        Some(label) => main.origin.child("apis").child(label),
        None => main.origin.clone(),
    }
}

fn describe(api: &Curation) -> String {
    match &api.label {
        Some(label) => format!("`{label}`"),
        None => "the main API".to_owned(),
    }
}

fn check_tool_names(
    all: &[(&Contracts, &Curation)],
    main: &Curation,
    diagnostics: &mut Diagnostics,
) {
    let mut owners = HashMap::<&str, &Curation>::new();
    for &(contracts, curation) in all {
        for tool in &contracts.tools {
            for name in [&tool.name].into_iter().chain(&tool.alias) {
                let Some(first) = owners.insert(name, curation) else {
                    continue;
                };
                // Within one API, this has been reported.
                if first.label == curation.label {
                    continue;
                }
                let origin = match [curation, first].iter().find(|own| own.names_tool(name)) {
                    Some(own) => own.tool_origin(name),
                    None => place_of(curation, main),
                };
                diagnostics.error(
                    &origin,
                    format!(
                        "{} and {} both have a tool named `{name}`",
                        describe(first),
                        describe(curation)
                    ),
                    "give one of them another name under `tools`, or give the API another name",
                );
            }
        }
    }
}

/// One variable for two APIs would send a credential to an API that it is not for.
fn check_variables(
    all: &[(&Contracts, &Curation)],
    main: &Curation,
    diagnostics: &mut Diagnostics,
) {
    let mut owners = HashMap::<String, (&Credential, &Curation)>::new();
    for &(contracts, curation) in all {
        for credential in &contracts.credentials {
            let mut clash = None;
            for variable in variables_of(credential) {
                let (other, owner) = *owners
                    .entry(variable.clone())
                    .or_insert((credential, curation));
                let is_meant = may_be_shared(credential, curation) && may_be_shared(other, owner);
                if owner.label != curation.label && !is_meant {
                    clash.get_or_insert((variable, owner));
                }
            }
            if let Some((variable, owner)) = clash {
                diagnostics.error(
                    &place_of(curation, main),
                    format!(
                        "{} and {} would both read a credential from {variable}",
                        describe(owner),
                        describe(curation)
                    ),
                    "give one of them its own `env` under `credentials` in its curation",
                );
            }
        }
    }
}

fn variables_of(credential: &Credential) -> Vec<String> {
    let mut names = credential.variables();
    names.extend(credential.under_alias().variables());
    names.extend(credential.spare_variables());
    // Obtained tokens are kept under this name, whether or not it is read.
    names.push(credential.variable.to_string());
    let files: Vec<_> = names.iter().map(|name| format!("{name}_FILE")).collect();
    names.extend(files);
    names
}

/// Two curations may name one variable, unless the server obtains a token with it.
fn may_be_shared(credential: &Credential, curation: &Curation) -> bool {
    let rule = curation.credentials.get(&*credential.name);
    let is_obtained =
        credential.login.is_some() || matches!(credential.kind, CredentialKind::OAuth { .. });
    rule.is_some_and(|rule| rule.env.is_some()) && !is_obtained
}

/// An API's plain tool may make, unguarded, a write that a task puts behind a question or a scope.
fn warn_of_bypass(
    api: &Contracts,
    curation: &Curation,
    main: &Curation,
    diagnostics: &mut Diagnostics,
) {
    for tool in api
        .tools
        .iter()
        .filter(|tool| !curation.names_tool(&tool.name))
    {
        for operation in tool.operations() {
            let origin = |name: &str| main.tool_origin(name);
            crate::compile::tool::warn_of_bypass(
                &tool.name,
                operation,
                &api.guests,
                origin,
                diagnostics,
            );
        }
    }
}

/// Moves to the server what MCP knows only of a server as a whole.
fn hand_over(
    label: &str,
    api: &mut Contracts,
    server: &mut Contracts,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    if let Some(own) = api.instructions.take() {
        let own = format!("For the tools that start with `{label}_`: {own}");
        server.instructions = Some(match &server.instructions {
            Some(earlier) => format!("{earlier}\n\n{own}").into(),
            None => own.into(),
        });
    }
    for resource in api.resources.drain(..) {
        if server.resources.iter().any(|own| own.uri == resource.uri) {
            let message = format!("two resources have the URI {}", resource.uri);
            diagnostics.error(origin, message, "change one");
        }
        server.resources.push(resource);
    }
    for mut prompt in api.prompts.drain(..) {
        prompt.name = format!("{label}_{}", prompt.name).into();
        if server.prompts.iter().any(|own| own.name == prompt.name) {
            let message = format!("two prompts are named `{}`", prompt.name);
            diagnostics.error(origin, message, "rename one");
        }
        server.prompts.push(prompt);
    }
}
