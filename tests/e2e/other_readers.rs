//! Our reader beside `openapiv3` and `serde_yaml`: the same operations, parameters and values.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use openapi2mcp_tests::{Project, Value, run, snapshot, workspace};
use openapiv3::{OpenAPI, Operation, Parameter, PathItem, ReferenceOr};

/// Whether each parameter is required, by its place and name.
type Parameters = BTreeMap<(String, String), bool>;

#[test]
fn the_example_is_read_alike() {
    compare(&workspace().join("examples/openapiv3/openapi.yaml"));
}

#[test]
#[ignore = "needs the specs that tests/interop/check_openapiv3.py installs"]
fn real_specs_are_read_alike() {
    let paths = env::var_os("REAL_SPECS").expect("REAL_SPECS lists the specs, as PATH does");
    for path in env::split_paths(&paths) {
        compare(&path);
    }
}

fn compare(path: &Path) {
    let text = fs::read_to_string(path).unwrap();
    let typed: OpenAPI = serde_yaml::from_str(&text).unwrap();
    let report = project(&text).inspect();
    let operations = compare_operations(&typed, &report);
    let parameters = compare_parameters(&typed, &report);

    // The generated code holds every value that a server uses: schemas, defaults and descriptions.
    let untyped: serde_yaml::Value = serde_yaml::from_str(&text).unwrap();
    let bytes = compare_code(&text, &serde_yaml::to_string(&untyped).unwrap());
    let mut expected = serde_json::to_value(&untyped).unwrap();
    change_as_openapiv3_does(&mut expected);
    compare_code(
        &expected.to_string(),
        &serde_json::to_string(&typed).unwrap(),
    );
    println!(
        "{}: {operations} operations, {parameters} parameters, {bytes} bytes of code",
        typed.info.title
    );
}

/// The known differences: it has its own order for methods and replies, and drops a schema's `xml`.
fn change_as_openapiv3_does(spec: &mut Value) {
    for item in spec["paths"].as_object_mut().unwrap().values_mut() {
        for method in [
            "get", "put", "post", "delete", "options", "head", "patch", "trace",
        ] {
            let Some(mut operation) = item.as_object_mut().unwrap().shift_remove(method) else {
                continue;
            };
            let replies = operation["responses"].as_object_mut().unwrap();
            if let Some(default) = replies.shift_remove("default") {
                replies.shift_insert(0, "default".to_owned(), default);
            }
            item[method] = operation;
        }
    }
    remove_xml(spec);
}

fn remove_xml(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_xml),
        Value::Object(members) => {
            // A property may be named `xml` too, and then has a type.
            members.retain(|key, member| key != "xml" || member.get("type").is_some());
            members.values_mut().for_each(remove_xml);
        }
        _ => {}
    }
}

/// Both specs generate the same code. Gives its size.
fn compare_code(ours: &str, theirs: &str) -> usize {
    let (ours, theirs) = (generated_code(ours), generated_code(theirs));
    assert!(ours.keys().eq(theirs.keys()), "the files differ");
    for (file, code) in &ours {
        for (our_line, their_line) in code.lines().zip(theirs[file].lines()) {
            assert_eq!(our_line, their_line, "{}", file.display());
        }
        assert_eq!(code.len(), theirs[file].len(), "{}", file.display());
    }
    ours.values().map(String::len).sum()
}

fn project(spec: &str) -> Project {
    Project::with_spec("spec").bytes("spec", spec)
}

/// Each file of tools, less the checksum on its first line.
fn generated_code(spec: &str) -> BTreeMap<PathBuf, String> {
    let project = project(spec);
    let flags = ["--out", "library-mcp", "--runtime", "registry"];
    run(project.command("generate").args(flags)).assert_code(0);
    let mut code = BTreeMap::new();
    for (file, bytes) in snapshot(&project.path("library-mcp/src/tools")) {
        let text = String::from_utf8(bytes.unwrap()).unwrap();
        code.insert(file, text.split_once('\n').unwrap().1.to_owned());
    }
    code
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// The parameters of each operation by its route, as `openapiv3` reads them.
fn declared(spec: &OpenAPI) -> BTreeMap<String, Parameters> {
    let mut routes = BTreeMap::new();
    for (path, item) in spec.paths.iter() {
        let item = item.as_item().unwrap();
        for (method, operation) in item.iter() {
            let route = format!("{} {path}", method.to_uppercase());
            routes.insert(route, parameters_of(spec, item, operation));
        }
    }
    routes
}

fn parameters_of(spec: &OpenAPI, item: &PathItem, operation: &Operation) -> Parameters {
    let mut parameters = Parameters::new();
    for parameter in item.parameters.iter().chain(&operation.parameters) {
        let parameter = resolve(spec, parameter);
        let place = match parameter {
            Parameter::Path { .. } => "path",
            Parameter::Query { .. } => "query",
            Parameter::Header { .. } => "header",
            Parameter::Cookie { .. } => "cookie",
        };
        let data = parameter.parameter_data_ref();
        parameters.insert((place.to_owned(), data.name.clone()), data.required);
    }
    parameters
}

fn resolve<'a>(spec: &'a OpenAPI, parameter: &'a ReferenceOr<Parameter>) -> &'a Parameter {
    match parameter {
        ReferenceOr::Item(parameter) => parameter,
        ReferenceOr::Reference { reference } => {
            let name = reference.strip_prefix("#/components/parameters/").unwrap();
            resolve(spec, &spec.components.as_ref().unwrap().parameters[name])
        }
    }
}

/// Each operation is a tool or is skipped, and there are no others. Gives their number.
fn compare_operations(spec: &OpenAPI, report: &Value) -> usize {
    let tools = list(&report["tools"])
        .iter()
        .map(|tool| text(&tool["operations"][0]));
    let skipped = list(&report["skipped"])
        .iter()
        .map(|skipped| text(&skipped["operation"]));
    let ours: BTreeSet<_> = tools.chain(skipped).collect();
    let theirs: BTreeSet<_> = declared(spec).into_keys().collect();
    let differing: Vec<_> = ours.symmetric_difference(&theirs).collect();
    assert!(differing.is_empty(), "only one reader has {differing:?}");
    ours.len()
}

/// Each parameter of a tool is an argument, or the report says why not. Gives their number.
fn compare_parameters(spec: &OpenAPI, report: &Value) -> usize {
    let mut declared = declared(spec);
    let mut count = 0;
    for tool in list(&report["tools"]) {
        let route = text(&tool["operations"][0]);
        let mut theirs = declared.remove(&route).unwrap();
        count += theirs.len();
        theirs.retain(|(place, name), _| !is_left_to_the_server(tool, place, name));
        let mut ours = Parameters::new();
        for argument in list(&tool["arguments"]) {
            let place = text(&argument["in"]);
            if place != "body" {
                let name = text(argument.get("wire").unwrap_or(&argument["name"]));
                ours.insert((place, name), argument["required"] == true);
            }
        }
        assert_eq!(ours, theirs, "{route}");
    }
    count
}

fn is_left_to_the_server(tool: &Value, place: &str, name: &str) -> bool {
    let what = format!("{place} {name}");
    list(&tool["adds"])
        .iter()
        .any(|added| added["what"] == what)
        || list(&tool["dropped"])
            .iter()
            .any(|dropped| dropped["name"] == name)
}
