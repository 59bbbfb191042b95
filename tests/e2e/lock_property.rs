//! A seeded walk through changes of a spec and its curation, which `lock_property.yaml` lists.
//!
//! A change that alters what the API receives or what the model gets is never mere wording, and one
//! that shows the model a planted value is widened. `LOCK_SEED` takes another walk.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use openapi2mcp_tests::{Era, Project, Reply, Request, Value, json, run, workspace};

/// How many changes stay in place under the next ones.
const MAX_KEPT: usize = 4;
const MAX_REPEATS: usize = 3;

#[derive(PartialEq)]
struct Behaviour {
    requests: Vec<String>,
    results: Vec<String>,
}

impl Behaviour {
    /// Each planted value that a call shows, with the call's number.
    fn planted(&self) -> BTreeSet<(usize, &str)> {
        let mut found = BTreeSet::new();
        for (number, result) in self.results.iter().enumerate() {
            let words = result.split(|c: char| !c.is_ascii_alphanumeric());
            found.extend(
                words
                    .filter(|word| word.starts_with("Planted"))
                    .map(|word| (number, word)),
            );
        }
        found
    }
}

struct Walk {
    fixture: Value,
    project: Project,
    /// The requests of the call that is running.
    count: Arc<AtomicUsize>,
}

impl Walk {
    fn new() -> Self {
        let text = fs::read_to_string(workspace().join("tests/e2e/lock_property.yaml")).unwrap();
        let fixture: Value = serde_saphyr::from_str(&text).unwrap();
        let mut project =
            Project::with_spec("spec.json").source_flags(&["--curation", "curation.json"]);
        for (name, value) in fixture["variables"].as_object().unwrap() {
            project = project.env(name, value.as_str().unwrap());
        }
        let count = Arc::new(AtomicUsize::new(0));
        let (replies, counted) = (fixture["replies"].clone(), Arc::clone(&count));
        project.api.handle(move |request| {
            answer(&replies, request, counted.fetch_add(1, Ordering::SeqCst))
        });
        Self {
            fixture,
            project,
            count,
        }
    }

    /// Writes the files with these changes, and gives what `generate` says, or why it refuses.
    fn generate(&self, changes: &[&Value]) -> Result<String, String> {
        let mut files = self.fixture["files"].clone();
        for (path, value) in changes
            .iter()
            .flat_map(|change| change.as_object().unwrap())
        {
            if !["is", "given"].contains(&path.as_str()) {
                put(&mut files, path, value);
            }
        }
        for (name, content) in files.as_object().unwrap() {
            self.project
                .clone()
                .file(&format!("{name}.json"), &content.to_string());
        }
        let done =
            run(self
                .project
                .command("generate")
                .args(["--out", "mcp", "--runtime", "registry"]));
        if done.code == Some(0) {
            Ok(done.stdout)
        } else {
            Err(done.stderr)
        }
    }

    fn behaviour(&self) -> Behaviour {
        // This client cannot be asked, so a question shows as a refusal.
        let mut server = self.project.serve_to(Era::Legacy, json!({}));
        let (mut requests, mut results) = (Vec::new(), Vec::new());
        for call in self.fixture["calls"].as_array().unwrap() {
            self.count.store(0, Ordering::SeqCst);
            let mut call = match call[0].as_str().unwrap() {
                uri if uri.contains("://") => server.request("resources/read", json!({"uri": uri})),
                tool => server.call(tool, call[1].clone()),
            };
            for request in &call.sent {
                let mut headers = request.headers.clone();
                headers.sort();
                let request = format!("{} {headers:?} {}", request.line(), request.text());
                // How often a poll asks before it runs out depends on the machine.
                let repeats = requests.iter().rev().take_while(|last| **last == request);
                if repeats.count() < MAX_REPEATS {
                    requests.push(request);
                }
            }
            let result = match call.response.pointer_mut("/result/structuredContent") {
                Some(Value::Object(data)) => {
                    // A cursor is sealed anew by each process.
                    data.entry("_next").and_modify(|next| *next = json!(true));
                    json!(data)
                }
                _ => json!([call.response["result"], call.response["error"]]),
            };
            results.push(result.to_string());
        }
        Behaviour { requests, results }
    }
}

/// A path has a list of replies, and gives the one that the request's place in its call names.
fn answer(replies: &Value, request: &Request, earlier: usize) -> Reply {
    let Some(list) = replies[request.path()].as_array() else {
        return Reply::json(json!({}));
    };
    let reply = &list[earlier.min(list.len() - 1)];
    let status = reply["status"].as_u64().unwrap_or(200);
    let mut answer = Reply::json(reply["body"].clone()).status(status.try_into().unwrap());
    for (name, value) in reply["headers"].as_object().into_iter().flatten() {
        answer = answer.header(name, value.as_str().unwrap());
    }
    answer
}

/// Sets the value at a path of keys, separated by spaces. Null removes it.
fn put(mut node: &mut Value, path: &str, value: &Value) {
    let (parents, last) = path.rsplit_once(' ').unwrap();
    for key in parents.split(' ') {
        node = match key.parse::<usize>() {
            Ok(index) if node.is_array() => &mut node[index],
            _ => &mut node[key],
        };
    }
    if !value.is_null() {
        node[last] = value.clone();
    } else if let Some(members) = node.as_object_mut() {
        members.shift_remove(last);
    }
}

fn fault(said: &str, before: &Behaviour, after: &Behaviour) -> Option<&'static str> {
    let is_widened = said.contains("Exposure widened");
    if !is_widened && !after.planted().is_subset(&before.planted()) {
        return Some("shows a planted value, and is not widened");
    }
    if !is_widened && !said.contains("Breaking for callers") && before != after {
        return Some("alters a request or a result, and is no more than wording");
    }
    None
}

/// SplitMix64.
fn below(state: &mut u64, bound: usize) -> usize {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ (*state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((mixed ^ (mixed >> 31)) % bound as u64) as usize
}

#[test]
fn what_alters_a_request_or_a_result_is_never_wording() {
    let mut seed = env::var("LOCK_SEED").map_or(19, |seed| seed.parse().unwrap());
    let walk = Walk::new();
    let mut waiting = Vec::from_iter(walk.fixture["changes"].as_array().unwrap());
    let (total, mut altering) = (waiting.len(), 0);
    let (mut kept, mut faults) = (Vec::new(), Vec::new());
    walk.generate(&[]).unwrap();
    let plain = walk.behaviour();
    let mut current = None;
    while !waiting.is_empty() {
        let change = waiting.swap_remove(below(&mut seed, waiting.len()));
        let mut said = walk.generate(&[&kept[..], &[change]].concat());
        let given = change.get("given");
        // Two changes may not go together, but each must work alone.
        if given.is_some() || kept.len() >= MAX_KEPT || (said.is_err() && !kept.is_empty()) {
            kept = Vec::from_iter(given);
            walk.generate(&kept).unwrap();
            current = given.map(|_| walk.behaviour());
            said = walk.generate(&[&kept[..], &[change]].concat());
        }
        let is_alone = kept.len() == usize::from(given.is_some());
        let said = match said {
            Ok(said) => said,
            Err(refusal) => {
                faults.push(format!("{change} is refused:\n{refusal}"));
                continue;
            }
        };
        let (before, after) = (current.as_ref().unwrap_or(&plain), walk.behaviour());
        altering += usize::from(*before != after);
        let undone = walk.generate(&kept).unwrap();
        let is_listed = said.contains("Exposure widened") || said.contains("Breaking for callers");
        let overrated = match change["is"].as_str() {
            Some("wording") if is_listed => Some("is only wording"),
            Some("narrower") if is_alone && said.contains("Exposure widened") => {
                Some("widens nothing")
            }
            _ => None,
        };
        if let Some(fault) = fault(&said, before, &after).or(overrated) {
            faults.push(format!("{change} after {} {fault}:\n{said}", json!(kept)));
        }
        if let Some(fault) = fault(&undone, &after, before) {
            faults.push(format!(
                "undoing {change} after {} {fault}:\n{undone}",
                json!(kept)
            ));
        }
        if given.is_some() {
            (kept, current) = (Vec::new(), None);
            walk.generate(&kept).unwrap();
        } else if below(&mut seed, 6) == 0 {
            kept.push(change);
            walk.generate(&kept).unwrap();
            current = Some(after);
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    println!("{altering} of {total} changes altered a request or a result");
    assert!(
        altering * 3 > total * 2,
        "only {altering} of {total} changes showed in the calls"
    );
}
