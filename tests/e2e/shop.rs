//! The shop example: its committed server is current, and works against its real API.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use openapi2mcp_tests::{
    Client, Era, Value, assert_has, assert_lacks, binary, json, run, snapshot, workspace,
};
use tempfile::TempDir;

const GENERATE: &str =
    "generate openapi.yaml --curation curation.yaml --out shop-mcp --runtime path:../../../runtime";

#[test]
fn the_committed_server_is_what_the_generator_writes() {
    // The copy has the layout of the checkout, since the crate records relative paths.
    let copy = TempDir::new().unwrap();
    let (committed, fresh) = (
        workspace().join("examples/shop"),
        copy.path().join("examples/shop"),
    );
    for file in [
        "Cargo.toml",
        "runtime/Cargo.toml",
        "examples/shop/openapi.yaml",
        "examples/shop/curation.yaml",
        "examples/shop/refund-policy.md",
        "examples/shop/shipping/openapi.yaml",
        "examples/shop/shipping/curation.yaml",
    ] {
        fs::create_dir_all(copy.path().join(file).parent().unwrap()).unwrap();
        fs::copy(workspace().join(file), copy.path().join(file)).unwrap();
    }
    run(Command::new(binary("openapi2mcp"))
        .args(GENERATE.split(' '))
        .current_dir(&fresh))
    .assert_code(0);
    let [committed, fresh] = [committed, fresh].map(|shop| snapshot(&shop.join("shop-mcp")));
    let stale: Vec<&Path> = committed
        .keys()
        .chain(fresh.keys())
        .filter(|path| committed.get(*path) != fresh.get(*path))
        .map(AsRef::as_ref)
        .collect();
    assert!(
        stale.is_empty(),
        "{stale:?} differ. In examples/shop, delete shop-mcp's stale files and run `openapi2mcp {GENERATE}`."
    );
}

/// The shop API, with the generated server in front of it.
struct Shop {
    api: Child,
    client: Client,
}

impl Shop {
    fn open() -> Self {
        let mut api = Command::new(binary("shop-api"));
        api.args(["--port", "0", "--refund-time", "100ms"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut api = api.spawn().unwrap();
        let url = BufReader::new(api.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        let mut server = Command::new(binary("shop-mcp"));
        server
            .args(["--base-url", &url])
            .args(["--api-url", &format!("shipping={url}/shipping")])
            .env_clear()
            .env("SHOP_SHIPPING_KEY", "shop-demo-shipping-key")
            .env("SHOP_TOKEN", "shop-demo-token");
        Self {
            api,
            client: Client::connect(&mut server, Era::Legacy, json!({"elicitation": {}})),
        }
    }

    /// Calls `refund_order` and agrees to its question.
    fn refund(&mut self, order: &str) -> Value {
        let id = self.client.begin(
            "tools/call",
            json!({"name": "refund_order", "arguments": {"order_id": order}}),
        );
        let question = self
            .client
            .receive(|message| message["method"] == "elicitation/create");
        let boxes = question["params"]["requestedSchema"]["properties"]
            .as_object()
            .unwrap();
        let content: Value = boxes.keys().map(|name| (name, true)).collect();
        self.client.send(
            json!({"id": question["id"], "result": {"action": "accept", "content": content}}),
        );
        self.client.response(id)["result"].take()
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        let _ = self.api.kill();
        let _ = self.api.wait();
    }
}

#[test]
fn an_order_comes_back_without_its_secrets() {
    let mut shop = Shop::open();
    let order = shop.client.call("get_order", json!({"id": "A1001"}));
    assert_eq!(order.data()["payment"]["card"]["number"], "[withheld]1111");
    assert_has(
        &order.withheld().join(" "),
        &[
            "customer.api_key",
            "customer.notes",
            "customer.password_hash",
            "customer.ssn",
            "payment.client_secret",
        ],
    );
    assert_lacks(&order.text(), &["sample-", "000-12"]);
    let customer = shop.client.call("get_customer", json!({"id": "C1"}));
    assert_eq!(
        customer.data(),
        json!({"id": "C1", "name": "Customer 1", "email": "customer1@example.com"})
    );
}

#[test]
fn a_search_is_resumed_across_pages() {
    let mut shop = Shop::open();
    let first = shop.client.call("search_orders", json!({"status": "paid"}));
    let second = shop.client.call(
        "search_orders",
        json!({"status": "paid", "_cursor": first.remark("_next")}),
    );
    assert_eq!(
        [&first, &second].map(|call| call.data()["items"].as_array().unwrap().len()),
        [25, 23]
    );
    assert!(second.remark("_next").is_null());
}

#[test]
fn a_paid_order_is_refunded_once() {
    let mut shop = Shop::open();
    assert_eq!(
        shop.refund("A1001")["structuredContent"],
        json!({"refund_id": "R1", "state": "done", "amount": 2400})
    );
    assert_has(&shop.refund("A1001").to_string(), &["Only a paid order"]);
}

#[test]
fn an_order_is_tracked_across_both_apis() {
    let mut shop = Shop::open();
    let tracked = shop
        .client
        .call("track_order", json!({"order_id": "A1001"}));
    assert_eq!(
        tracked.data(),
        json!({"status": "paid", "parcel": "in_transit"})
    );
    let parcel = shop
        .client
        .call("shipping_get_parcel", json!({"reference": "A1001"}));
    assert_eq!(parcel.withheld(), ["locker"]);
}

#[test]
fn the_lock_of_the_build_script_example_is_current() {
    let example = workspace().join("examples/build-rs");
    run(Command::new(binary("openapi2mcp"))
        .arg("check")
        .arg(example))
    .assert_code(0);
}
