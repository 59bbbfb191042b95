//! Reads what `apis` names, and settles which API each tool and step calls: [`load`].

use std::fs;
use std::path::{Path, PathBuf};

use openapi2mcp_contract::naming;

use crate::compile::Subject;
use crate::compile::suggest::suggest;
use crate::curation::{self, All, ApiRule, Curation, Include, ToolRule};
use crate::diagnostic::{Diagnostics, Origin};
use crate::spec::load::{Loader, Source};
use crate::spec::model;

/// Leaves most of a tool's name to say what it does.
const MAX_LABEL: usize = 20;

/// Each API comes with its own findings, since a warning names an operation by its position.
/// Afterwards only a step in another API than its tool's has an `api`.
pub(in crate::compile) fn load(
    main: &mut Subject,
    loader: &mut Loader,
    diagnostics: &mut Diagnostics,
) -> Vec<(Subject, Diagnostics)> {
    let mut others = Vec::new();
    for (label, rule) in &main.curation.apis {
        let origin = main.curation.origin.child("apis").child(label);
        check_label(label, main, &origin, diagnostics);
        let mut own = Diagnostics::default();
        match read(label, rule, main, &origin, loader, &mut own) {
            Some(other) => others.push((other, own)),
            None => diagnostics.findings.extend(own.findings),
        }
    }
    let Some(tools) = main.curation.tools.take() else {
        return others;
    };
    let mut kept = indexmap::IndexMap::new();
    for (name, mut rule) in tools {
        let origin = main.curation.tool_origin(&name);
        let Some(label) = settle(&mut rule, main, &origin, diagnostics) else {
            kept.insert(name, rule);
            continue;
        };
        let mut loaded = others.iter_mut().map(|(other, _)| &mut other.curation);
        // An API that is missing has been reported.
        if let Some(home) = loaded.find(|own| own.label.as_ref() == Some(&label)) {
            adopt(home, name, rule, origin, diagnostics);
        }
    }
    main.curation.tools = Some(kept);
    others
}

fn check_label(label: &str, main: &Subject, origin: &Origin, diagnostics: &mut Diagnostics) {
    let is_plain = naming::is_tool_name(label) && !label.split('_').any(str::is_empty);
    if !is_plain || label.len() > MAX_LABEL {
        diagnostics.error(
            origin,
            format!("`{label}` cannot name an API, since it prefixes its tools and variables"),
            format!("use up to {MAX_LABEL} of a-z, 0-9 and `_`, starting with a letter"),
        );
    } else if is_main(label, main) {
        let message = format!("`{label}` is the server's name, which means its main API");
        diagnostics.error(origin, message, "give this API another name");
    } else if label.split('_').next() == Some("mcp") {
        let prefix = naming::settings_prefix(&main.name);
        let message = format!("the variables that start with {prefix} are the server's settings");
        diagnostics.error(origin, message, "give this API another name");
    }
}

/// `--name` does not change what a curation means.
fn is_main(label: &str, main: &Subject) -> bool {
    label == main.name || main.curation.name.as_deref() == Some(label)
}

fn read(
    label: &str,
    rule: &ApiRule,
    main: &Subject,
    origin: &Origin,
    loader: &mut Loader,
    diagnostics: &mut Diagnostics,
) -> Option<Subject> {
    let host = &main.curation;
    let spec = file(&rule.spec, host, &origin.child("spec"), diagnostics);
    let mut curation = Curation::default();
    if let Some(name) = &rule.curation {
        let origin = origin.child("curation");
        let path = file(name, host, &origin, diagnostics)?;
        if is_same_file(&path, Path::new(&*host.origin.file)) {
            let help = "give the API a curation of its own, or none";
            diagnostics.error(&origin, "this curation would include itself", help);
            return None;
        }
        curation = curation::load(&path, loader, diagnostics);
        refuse_nesting(&mut curation, host, diagnostics);
    }
    let document = loader.spec(&Source::File(spec?), &curation.overlay_files(), diagnostics)?;
    add_prefix(label, &mut curation);
    Some(Subject {
        name: format!("{}_{label}", main.name),
        api: model::build(document, diagnostics),
        curation,
    })
}

/// A build script reads nothing from the network, and a crate must be able to have one.
fn file(
    name: &str,
    host: &Curation,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Option<PathBuf> {
    let path = host.folder.join(name);
    if path.is_file() {
        return Some(path);
    }
    let (message, help) = match name {
        "" => (
            "a file is needed here".into(),
            "give its path, relative to this file",
        ),
        _ if name.contains("://") => (
            "an API under `apis` is read from files, not from a URL".into(),
            "save the document beside this file, and give its path",
        ),
        _ => (
            format!("there is no file {}", path.display()),
            "give its path, relative to this file",
        ),
    };
    diagnostics.error(origin, message, help);
    None
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((fs::canonicalize(one), fs::canonicalize(other)), (Ok(one), Ok(other)) if one == other)
}

fn refuse_nesting(curation: &mut Curation, host: &Curation, diagnostics: &mut Diagnostics) {
    let mut places = Vec::new();
    if !curation.apis.is_empty() {
        places.push((curation.origin.child("apis"), "apis"));
    }
    let section = curation.origin.child("tools");
    for (name, rule) in curation.tools.iter_mut().flatten() {
        let origin = section.child(name);
        if rule.api.take().is_some() {
            places.push((origin.child("api"), "api"));
        }
        for (index, step) in rule.steps.iter_mut().enumerate() {
            if step.api.take().is_some() {
                places.push((origin.child("steps").child(index).child("api"), "api"));
            }
        }
    }
    for (origin, key) in places {
        diagnostics.error(
            &origin,
            format!("a curation under `apis` is for one API, so it cannot have `{key}`"),
            format!(
                "name every API, and every tool across them, in {}",
                host.origin.file
            ),
        );
    }
}

/// Renames the tools before any stage sees them, so that whatever refers to one has its last name.
fn add_prefix(label: &str, curation: &mut Curation) {
    curation.label = Some(label.to_owned());
    // The tools that it adopts must not turn an open curation into an allow-list.
    if curation.include.is_none() && curation.tools.is_none() {
        curation.include = Some(Include::All(All::All));
    }
    for (name, rule) in curation.tools.take().unwrap_or_default() {
        let (prefixed, origin) = (format!("{label}_{name}"), curation.tool_origin(&name));
        curation
            .tools
            .get_or_insert_default()
            .insert(prefixed.clone(), rule);
        curation.tool_origins.insert(prefixed, origin);
    }
    curation.tools.get_or_insert_default();
    for resource in &mut curation.resources {
        if let Some(tool) = &mut resource.tool {
            *tool = format!("{label}_{tool}");
        }
    }
}

/// The other API, if the tool calls that one alone. Else each step is left with its own `api`.
fn settle(
    rule: &mut ToolRule,
    main: &Subject,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Option<String> {
    let mut usual = None;
    if let Some(label) = rule.api.take() {
        usual = resolve(label, main, &origin.child("api"), diagnostics);
    }
    for (index, step) in rule.steps.iter_mut().enumerate() {
        let origin = origin.child("steps").child(index).child("api");
        step.api = match step.api.take() {
            Some(label) => resolve(label, main, &origin, diagnostics),
            None => usual.clone(),
        };
    }
    let Some(first) = rule.steps.first() else {
        return usual;
    };
    let only = first.api.clone();
    if rule.steps.iter().any(|step| step.api != only) {
        return None;
    }
    for step in &mut rule.steps {
        step.api = None;
    }
    only
}

/// `None` is the main API. An unknown name stays, so that nothing is looked up in the wrong spec.
fn resolve(
    label: String,
    main: &Subject,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Option<String> {
    let apis = &main.curation.apis;
    if apis.contains_key(&label) {
        return Some(label);
    }
    if is_main(&label, main) {
        return None;
    }
    let help = if apis.is_empty() {
        "add it under `apis`, with its spec".to_owned()
    } else {
        suggest(&label, apis.keys().chain([&main.name]).map(String::as_str))
    };
    diagnostics.error(origin, format!("there is no API `{label}`"), help);
    Some(label)
}

/// A tool keeps the name that the server's curation gives it.
fn adopt(
    home: &mut Curation,
    name: String,
    rule: ToolRule,
    origin: Origin,
    diagnostics: &mut Diagnostics,
) {
    if home.names_tool(&name) {
        let message = format!(
            "`{name}` is also the name of a tool in {}",
            home.origin.file
        );
        return diagnostics.error(&origin, message, "rename one of the two");
    }
    home.tool_origins.insert(name.clone(), origin);
    home.tools.get_or_insert_default().insert(name, rule);
}
