//! A random task, failed or cancelled at a random request, reports exactly the writes that the API got.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use openapi2mcp_tests::{PATIENCE, Project, Reply, Request, Server, Value, json};

const TASKS: usize = 40;
const MOST_STEPS: usize = 5;

/// A step has operations of its own, so a path tells the step and the item: `/s2/i1`.
fn spec() -> String {
    let operations = (0..MOST_STEPS).flat_map(|step| {
        ["GET", "POST", "DELETE"].map(|method| format!("{method} /s{step}/{{id}}:\n"))
    });
    operations.collect()
}

fn random_step(rng: &mut Rng, index: usize) -> Value {
    let method = ["GET", "POST", "DELETE"][rng.usize(..3)];
    let mut step = json!({
        "id": format!("s{index}"),
        "operation": format!("{method} /s{index}/{{id}}"),
        "arguments": {"id": "only"},
    });
    if rng.bool() {
        let items = Vec::from_iter((1..=rng.usize(..5)).map(|number| format!("i{number}")));
        step["for_each"] = json!(items).to_string().into();
        step["arguments"]["id"] = "{{ item }}".into();
        step["when"] = format!("item != 'i{}'", rng.usize(1..8)).into();
    } else if rng.usize(..4) == 0 {
        step["when"] = rng.bool().to_string().into();
    }
    if rng.usize(..4) == 0 {
        step["accept"] = json!([409]);
    }
    step
}

/// The same tasks for the same seed, each time with an API of their own.
fn tasks(seed: u64) -> Project {
    let rng = &mut Rng::with_seed(seed);
    let mut tools = json!({});
    for task in 0..TASKS {
        let steps = Vec::from_iter((0..rng.usize(1..=MOST_STEPS)).map(|at| random_step(rng, at)));
        tools[format!("t{task}")] = json!({"description": "A task.", "steps": steps});
    }
    Project::new(&spec())
        .curation(&format!("tools: {tools}"))
        .flags(&["--audit-log", "audit.jsonl", "--timeout", "1h"])
}

/// Has the API meet its request number `at`, from 0, with `fault`.
fn fail_at(server: &Server, at: usize, fault: Reply) {
    let count = AtomicUsize::new(0);
    server
        .api
        .handle(move |_| match count.fetch_add(1, Ordering::SeqCst) {
            number if number == at => fault.clone(),
            _ => Reply::json(json!({})),
        });
}

fn writes(sent: &[Request]) -> Vec<String> {
    let writes = sent.iter().filter(|request| request.method != "GET");
    writes.map(Request::line).collect()
}

/// The writes that an error says are done, as the lines of their requests.
fn reported(error: &str) -> Vec<String> {
    let Some((_, done)) = error.split_once("not to be repeated: ") else {
        assert!(error.contains("No earlier step changed"), "{error}");
        return Vec::new();
    };
    let mut lines = Vec::new();
    for step in done.split("` (").skip(1) {
        let (route, items) = step.split_once("{id})").unwrap();
        let mut ids = Vec::from_iter(items.split('"').skip(1).step_by(2));
        if ids.is_empty() {
            ids.push("only");
        }
        lines.extend(ids.iter().map(|id| format!("{route}{id}")));
    }
    lines
}

#[test]
fn a_failed_task_names_exactly_the_writes_that_were_done() {
    let rng = &mut Rng::with_seed(17);
    let mut project = tasks(17);
    let mut server = project.serve();
    let mut named = 0;
    for task in (0..TASKS).map(|task| format!("t{task}")) {
        let whole = server.reply(json!({})).call(&task, json!({})).sent;
        if whole.is_empty() {
            continue;
        }
        let at = rng.usize(..whole.len());
        let status = [400, 409, 500][rng.usize(..3)];
        fail_at(&server, at, Reply::empty(status));
        let call = server.call(&task, json!({}));
        let sent = writes(&call.sent);
        if call.response["result"]["isError"] != true {
            assert_eq!((status, &sent), (409, &writes(&whole)), "{task}");
            continue;
        }
        let error = call.response["result"]["structuredContent"]["error"]
            .as_str()
            .unwrap();
        assert_eq!(sent, writes(&whole[..=at]), "{task}: {error}");
        assert_eq!(reported(error), writes(&whole[..at]), "{task}: {error}");
        let is_in_doubt = status == 500 && whole[at].method != "GET";
        assert_eq!(
            error.contains("may have taken effect"),
            is_in_doubt,
            "{error}"
        );
        named += reported(error).len();
        // The other reads of a loop may still arrive, and must not count for the next task.
        if whole[at].method == "GET" {
            project = tasks(17);
            server = project.serve();
        }
    }
    assert!(named > 10, "only {named} writes were named");
}

#[test]
fn a_cancelled_task_audits_exactly_the_writes_that_were_sent() {
    let rng = &mut Rng::with_seed(71);
    let mut project = tasks(71);
    let mut server = project.serve();
    let mut audited = 0;
    for task in (0..TASKS).map(|task| format!("t{task}")) {
        let whole = server.reply(json!({})).call(&task, json!({})).sent;
        if whole.is_empty() {
            continue;
        }
        let at = rng.usize(..whole.len());
        fail_at(&server, at, Reply::silence());
        fs::write(project.path("audit.jsonl"), "").unwrap();
        let id = server.client.begin("tools/call", json!({"name": task}));
        server.api.wait_for_requests(at + 1);
        server
            .client
            .notify("notifications/cancelled", json!({"requestId": id}));
        let line = audit_line(&project, id);
        let sent = writes(&server.api.take_requests());
        assert_eq!(sent, writes(&whole[..=at]), "{task}");
        let requests = line["requests"].as_array().unwrap().iter();
        let routes = requests.map(|request| request["operation"].as_str().unwrap());
        let routes = Vec::from_iter(routes.filter(|route| !route.starts_with("GET")));
        let expected = sent
            .iter()
            .map(|line| format!("{}/{{id}}", line.rsplit_once('/').unwrap().0));
        assert_eq!(routes, Vec::from_iter(expected), "{task}");
        audited += routes.len();
        if whole[at].method == "GET" {
            project = tasks(71);
            server = project.serve();
        }
    }
    assert!(audited > 10, "only {audited} writes were audited");
}

fn audit_line(project: &Project, id: u64) -> Value {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let log = fs::read_to_string(project.path("audit.jsonl")).unwrap();
        let mut lines = log.lines().filter_map(|line| line.parse::<Value>().ok());
        if let Some(line) = lines.find(|line| line["request_id"] == id) {
            assert_eq!(line["outcome"], "cancelled");
            return line;
        }
        assert!(Instant::now() < deadline, "the call was not audited");
        sleep(Duration::from_millis(5));
    }
}
