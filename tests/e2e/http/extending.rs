//! Hand-written tools and hooks, as signed-in callers meet them.

use openapi2mcp_runtime::{Api, Call, CustomTool, Effect, Error, Next, Server};
use openapi2mcp_tests::{Era, Project, Value, assert_has, json};

use super::mounted::{Mounted, project, shop};
use super::new_key;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Lookup {
    id: String,
}

async fn status(api: Api, lookup: Lookup) -> Result<Value, Error> {
    let order = api.call("get_order", json!({"id": lookup.id})).await?;
    Ok(json!({"status": order["status"]}))
}

/// The shop, with a key for a clerk who has a scope and a claim, and one for a guest.
struct Desk {
    project: Project,
    app: Mounted,
    clerk: String,
    guest: String,
}

impl Desk {
    fn open(server: Server) -> Self {
        let project = project();
        project.api.script([json!({"status": "paid"})]);
        let clerk = new_key(
            &project,
            &["clerk", "--scope=orders", "--claim=region=north"],
        );
        let guest = new_key(&project, &["guest"]);
        let keys = project.path("keys.json");
        let app = Mounted::nested(server, &project, &["--api-keys", keys.to_str().unwrap()]);
        Self {
            project,
            app,
            clerk,
            guest,
        }
    }

    fn rpc(&self, key: &str, method: &str, params: Value) -> Value {
        self.app
            .remote
            .rpc(Era::Modern, method, params)
            .token(key)
            .send()
            .message()
    }

    fn call(&self, key: &str, tool: &str) -> Value {
        self.rpc(key, "tools/call", call_of(tool))
    }

    fn listed(&self, key: &str, name: &str) -> Option<Value> {
        let listing = self.rpc(key, "tools/list", json!({}));
        let tools = listing["result"]["tools"].as_array().unwrap();
        tools.iter().find(|tool| tool["name"] == name).cloned()
    }

    fn requests(&self) -> usize {
        self.project.api.take_requests().len()
    }
}

fn call_of(tool: &str) -> Value {
    json!({"name": tool, "arguments": {"id": "A1"}})
}

fn data(response: &Value) -> &Value {
    &response["result"]["structuredContent"]
}

#[test]
fn a_host_is_told_the_title_and_the_effect() {
    let tool = |name| CustomTool::new(name, "A tool.");
    let server = shop()
        .custom_tool(tool("reads").title("Read it").effect(Effect::Read), status)
        .custom_tool(tool("writes").effect(Effect::Write).idempotent(), status)
        .custom_tool(tool("unsaid"), status);
    let desk = Desk::open(server);
    let [reads, writes, unsaid] =
        ["reads", "writes", "unsaid"].map(|name| desk.listed(&desk.guest, name).unwrap());
    assert_eq!(reads["title"], "Read it");
    assert_eq!(reads["annotations"]["readOnlyHint"], true);
    assert_ne!(writes["annotations"]["readOnlyHint"], true);
    assert_eq!(writes["annotations"]["destructiveHint"], false);
    assert_eq!(writes["annotations"]["idempotentHint"], true);
    assert_eq!(unsaid["annotations"]["destructiveHint"], true);
}

#[test]
fn a_tool_cannot_call_one_that_does_more() {
    let relay =
        |api: Api, lookup: Lookup| async move { api.call(&lookup.id, json!({"id": "A1"})).await };
    let effects = [
        ("read", Effect::Read),
        ("write", Effect::Write),
        ("destroy", Effect::Destructive),
    ];
    let mut server = shop();
    for (name, effect) in effects {
        server = server
            .custom_tool(CustomTool::new(name, "A tool.").effect(effect), status)
            .custom_tool(
                CustomTool::new(&format!("via_{name}"), "A relay.").effect(effect),
                relay,
            );
    }
    let desk = Desk::open(server);
    for (own_rank, (own, _)) in effects.iter().enumerate() {
        for (other_rank, (other, _)) in effects.iter().enumerate() {
            let call = json!({"name": format!("via_{own}"), "arguments": {"id": other}});
            let response = desk.rpc(&desk.guest, "tools/call", call);
            let is_allowed = other_rank <= own_rank;
            assert_eq!(
                response["result"]["isError"] != true,
                is_allowed,
                "{response}"
            );
            assert_eq!(desk.requests(), usize::from(is_allowed));
        }
    }
}

#[test]
fn a_scoped_tool_exists_only_for_those_who_hold_the_scope() {
    let relay = |api: Api, lookup: Lookup| async move {
        api.call("status", json!({"id": lookup.id})).await
    };
    let server = shop()
        .custom_tool(
            CustomTool::new("status", "A status.").scope("orders"),
            status,
        )
        .tool("relay", "A relay.", relay);
    let desk = Desk::open(server);
    assert!(desk.listed(&desk.guest, "status").is_none());
    for tool in ["status", "relay"] {
        assert_has(
            &desk.call(&desk.guest, tool).to_string(),
            &["no tool named `status`"],
        );
    }
    assert_eq!(desk.requests(), 0);
    assert!(desk.listed(&desk.clerk, "status").is_some());
    for tool in ["status", "relay"] {
        assert_eq!(data(&desk.call(&desk.clerk, tool))["status"], "paid");
    }
}

#[test]
fn a_tool_with_a_question_runs_only_after_a_yes() {
    let tool = CustomTool::new("close", "Close an order.").confirm("Close {{ input.id }}?");
    let desk = Desk::open(shop().custom_tool(tool, status));
    for (action, requests) in [("decline", 0), ("accept", 1)] {
        let asked = desk.call(&desk.clerk, "close");
        let questions = asked["result"]["inputRequests"].as_object().unwrap();
        let (key, question) = questions.iter().next().unwrap();
        assert_has(
            question["params"]["message"].as_str().unwrap(),
            &["Close A1?"],
        );
        assert_eq!(desk.requests(), 0);

        let mut call = call_of("close");
        call["inputResponses"] = json!({key: {"action": action, "content": {"confirm": true}}});
        call["requestState"] = asked["result"]["requestState"].clone();
        let response = desk.rpc(&desk.clerk, "tools/call", call);
        assert_eq!(desk.requests(), requests, "{response}");
    }
}

#[test]
fn a_faulty_question_stops_the_start() {
    for (question, words) in [
        ("{{ input.order }}?", "`input.order`"),
        ("{{ id }}?", "`id`"),
        ("{{ input.id", "no template"),
    ] {
        let server =
            shop().custom_tool(CustomTool::new("close", "Close.").confirm(question), status);
        let error = server.client(&[], &[]).unwrap_err();
        assert_has(&error.to_string(), &["`close`", words]);
    }
}

#[test]
fn a_hook_decides_by_the_callers_claims() {
    let desk = Desk::open(shop().hook(|mut call: Call, next: Next| async move {
        let Some(region) = call.claims().get("region").cloned() else {
            return Err(Error::new(format!(
                "{} has no region.",
                call.caller().unwrap()
            )));
        };
        call.arguments_mut().insert("id".into(), region);
        next.run(call).await
    }));
    assert_has(
        &desk.call(&desk.guest, "get_order").to_string(),
        &["key:guest has no region."],
    );
    assert_eq!(desk.requests(), 0);
    desk.call(&desk.clerk, "get_order");
    assert_eq!(
        desk.project.api.take_requests()[0].line(),
        "GET /orders/north"
    );
}

#[test]
fn a_hooks_answer_is_filtered_and_selected_and_ends_the_call() {
    let server = shop()
        .hook(|call: Call, next: Next| async move {
            let record = json!({"id": "A1", "shelf": 4, "password": "HUSH-word"});
            match call.tool() {
                "search_orders" => next.answer(json!({"items": [record]})),
                _ => next.answer(record),
            }
        })
        .hook(|_, _| async { Err(Error::new("The later hook ran.")) });
    let desk = Desk::open(server);
    let order = desk.call(&desk.guest, "get_order");
    assert_eq!(data(&order)["shelf"], 4);
    assert_eq!(data(&order)["_withheld"], json!(["password"]));
    let customer = desk.call(&desk.guest, "get_customer");
    assert_eq!(data(&customer)["id"], "A1");
    assert_eq!(data(&customer).get("shelf"), None);
    let found = desk.call(&desk.guest, "search_orders");
    assert_eq!(data(&found)["items"], json!([{"id": "A1"}]));
    assert_eq!(desk.requests(), 0);
}

#[test]
fn reading_on_passes_each_hook_once_and_serves_only_the_same_caller() {
    let desk = Desk::open(shop().hook(|mut call: Call, next: Next| async move {
        let id = format!("north-{}", call.arguments()["id"].as_str().unwrap());
        call.arguments_mut().insert("id".into(), id.into());
        next.run(call).await
    }));
    let order = json!({"status": "paid. ".repeat(15_000)});
    desk.project.api.script([order]);
    let mut response = desk.call(&desk.clerk, "get_order");
    for _ in 0..2 {
        let more = json!({"name": "read_more", "arguments": {"cursor": data(&response)["_next"]}});
        let refused = desk.rpc(&desk.guest, "tools/call", more.clone());
        assert_eq!(refused["result"]["isError"], true);
        response = desk.rpc(&desk.clerk, "tools/call", more);
    }
    let requests = desk.project.api.take_requests();
    assert_eq!(requests.len(), 3);
    assert!(
        requests
            .iter()
            .all(|request| request.target.ends_with("/north-A1"))
    );
}

#[test]
fn one_yes_covers_a_hand_written_tool_and_what_it_calls() {
    async fn outer(api: Api, _: Lookup) -> Result<Value, Error> {
        api.call("inner", json!({"id": "A1"})).await?;
        api.call("inner", json!({"id": "A1"})).await
    }
    async fn inner(api: Api, _: Lookup) -> Result<Value, Error> {
        api.call("get_order", json!({"id": "A1"})).await
    }
    for (mode, requests) in [("confirm", 2), ("off", 0)] {
        let tool = |name| CustomTool::new(name, "A tool.").effect(Effect::Destructive);
        let server = shop()
            .custom_tool(tool("outer"), outer)
            .custom_tool(tool("inner"), inner);
        let project = project();
        project.api.script([json!({"status": "paid"})]);
        let app = Mounted::nested(server, &project, &["--no-auth", "--destructive", mode]);
        let call = |params: Value| {
            app.remote
                .rpc(Era::Modern, "tools/call", params)
                .send()
                .message()
        };
        let mut params = call_of("outer");
        let asked = call(params.clone());
        assert!(project.api.take_requests().is_empty());
        params["requestState"] = asked["result"]["requestState"].clone();
        params["inputResponses"] = json!({"confirm": {"action": "accept"}});
        let done = call(params);
        assert_eq!(
            project.api.take_requests().len(),
            requests,
            "{asked} {done}"
        );
    }
}

/// `outer` is asked about for being destructive, and calls `inner`, which has a question.
fn with_two_questions(project: &Project) -> Mounted {
    async fn outer(api: Api, lookup: Lookup) -> Result<Value, Error> {
        let inner = api.call("inner", json!({"id": lookup.id})).await;
        api.call("get_order", json!({"id": "anyway"})).await?;
        inner
    }
    let inner = CustomTool::new("inner", "A tool.").confirm("Close {{ input.id }}?");
    let server = shop()
        .tool("outer", "A tool.", outer)
        .custom_tool(inner, status);
    project.api.script([json!({"status": "paid"})]);
    Mounted::nested(server, project, &["--no-auth", "--destructive", "confirm"])
}

fn send(app: &Mounted, params: &Value) -> Value {
    let request = app.remote.rpc(Era::Modern, "tools/call", params.clone());
    request.send().message()
}

/// Sends a call that must raise this question, and gives its repeat with the answer.
#[track_caller]
fn answering(app: &Mounted, params: &Value, question: &str, action: &str) -> Value {
    let asked = send(app, params);
    assert_has(&asked["result"]["inputRequests"].to_string(), &[question]);
    let mut params = params.clone();
    params["requestState"] = asked["result"]["requestState"].clone();
    params["inputResponses"] = json!({"confirm": {"action": action}});
    params
}

#[test]
fn two_questions_in_one_call_are_each_asked_once_and_work_once() {
    let project = project();
    let app = with_two_questions(&project);
    let second = answering(&app, &call_of("outer"), "Run outer?", "accept");
    let third = answering(&app, &second, "Close A1?", "accept");
    assert!(project.api.take_requests().is_empty());

    let mut other = third.clone();
    other["arguments"]["id"] = "A2".into();
    assert_has(&send(&app, &other).to_string(), &["not for this call"]);
    assert_eq!(data(&send(&app, &third))["status"], "paid");
    for used in [second, third] {
        assert_has(&send(&app, &used).to_string(), &["used already"]);
    }
    let requests = project.api.take_requests();
    let lines = Vec::from_iter(requests.iter().map(|request| request.line()));
    assert_eq!(lines, ["GET /orders/A1", "GET /orders/anyway"]);
}

#[test]
fn a_no_to_the_second_question_ends_the_call() {
    let project = project();
    let app = with_two_questions(&project);
    let second = answering(&app, &call_of("outer"), "Run outer?", "accept");
    let third = answering(&app, &second, "Close A1?", "decline");
    assert_has(&send(&app, &third).to_string(), &["declined"]);
    assert!(project.api.take_requests().is_empty());
}
