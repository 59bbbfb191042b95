//! MCP over stdio: both eras, concurrency, cancellation and lines that are not messages.

use std::sync::{Mutex, mpsc};

use openapi2mcp_tests::{Client, Era, Project, Reply, assert_has, json};

fn library() -> Project {
    Project::new("GET /books/{isbn} as getBook:")
}

#[test]
fn both_eras_list_the_same_tools_and_give_the_same_result() {
    let project = library();
    let [legacy, modern] = Era::BOTH.map(|era| {
        let mut server = project.serve_to(era, json!({}));
        let call = server
            .reply(json!({"pages": 320}))
            .call("get_book", json!({"isbn": "978"}));
        assert_eq!(call.request().line(), "GET /books/978");
        assert_eq!(call.data(), json!({"pages": 320}));
        server.client.tools()
    });
    assert_eq!(legacy, modern);
}

#[test]
fn initialize_agrees_to_every_version_back_to_the_first() {
    let project = library();
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut client = Client::spawn(&mut project.serve_command());
        client.initialize(version);
        assert_eq!(client.greeting["protocolVersion"], version);
        assert_eq!(client.call("get_book", json!({"isbn": "978"})).text(), "{}");
    }
}

#[test]
fn initialize_offers_a_known_version_for_an_unknown_one() {
    let project = library();
    let mut client = Client::spawn(&mut project.serve_command());
    client.initialize("2023-01-01");
    assert_eq!(client.greeting["protocolVersion"], Era::Legacy.version());
}

#[test]
fn a_modern_call_needs_nothing_before_it() {
    let project = library();
    let mut client = Client::spawn(&mut project.serve_command());
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": Era::Modern.version(),
        "io.modelcontextprotocol/clientInfo": {"name": "host", "version": "0"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let result = client.result(
        "tools/call",
        json!({"name": "get_book", "arguments": {"isbn": "978"}, "_meta": meta}),
    );
    assert_eq!(result["structuredContent"], json!({}));
}

#[test]
fn the_greeting_has_the_instructions_and_only_real_capabilities() {
    let project = library().curation("instructions: Help readers find books.");
    for era in Era::BOTH {
        let server = project.serve_to(era, json!({}));
        let greeting = &server.client.greeting;
        assert_has(
            greeting["instructions"].as_str().unwrap(),
            &["Help readers find books."],
        );
        assert!(greeting["capabilities"]["tools"].is_object(), "{greeting}");
        for absent in ["resources", "prompts", "completions"] {
            assert!(greeting["capabilities"].get(absent).is_none(), "{greeting}");
        }
    }
}

#[test]
fn a_quick_call_overtakes_a_slow_one_and_each_gets_its_own_answer() {
    for era in Era::BOTH {
        let mut server = library().serve_to(era, json!({}));
        let (release, released) = mpsc::channel();
        let released = Mutex::new(released);
        server.api.handle(move |request| {
            if request.path() == "/books/slow" {
                released.lock().unwrap().recv().unwrap()
            }
            json!({"from": request.path()}).into()
        });
        let slow = server.client.begin(
            "tools/call",
            json!({"name": "get_book", "arguments": {"isbn": "slow"}}),
        );
        server.api.wait_for_requests(1);
        assert_eq!(
            server.call("get_book", json!({"isbn": "quick"})).data()["from"],
            "/books/quick"
        );
        release.send(()).unwrap();
        assert_eq!(server.finish(slow).data()["from"], "/books/slow");
    }
}

#[test]
fn an_id_comes_back_as_it_was_sent() {
    let mut server = library().serve();
    for id in [
        json!("first"),
        json!("7"),
        json!(0),
        json!(-3),
        json!(9_007_199_254_740_993_i64),
    ] {
        server.client.send(json!({"id": id, "method": "ping"}));
        assert_eq!(server.client.receive(|_| true)["id"], id);
    }
}

#[test]
fn a_notification_gets_no_answer_and_does_nothing() {
    for era in Era::BOTH {
        let mut server = library().serve_to(era, json!({}));
        server
            .client
            .notify("notifications/cancelled", json!({"requestId": 404}));
        server
            .client
            .notify("notifications/never_heard_of", json!({}));
        server.client.notify(
            "tools/call",
            json!({"name": "get_book", "arguments": {"isbn": "978"}}),
        );
        assert_eq!(server.tool_names(), ["get_book"]);
        assert!(server.client.close().success());
        assert!(server.client.inbox.is_empty(), "{:?}", server.client.inbox);
        assert!(server.api.take_requests().is_empty());
    }
}

#[test]
fn unknown_methods_and_tools_are_protocol_errors() {
    for era in Era::BOTH {
        let mut server = library().serve_to(era, json!({}));
        server
            .request("books/burn", json!({}))
            .assert_rpc_error(-32601);
        server.call("get_boot", json!({})).assert_rpc_error(-32602);
    }
}

#[test]
fn a_malformed_line_gets_an_error_and_the_server_goes_on() {
    let deep = "[".repeat(100_000);
    let lines: [(&[u8], &[i64]); 6] = [
        (b"get me a book", &[-32700]),
        (br#"{"jsonrpc": "2.0", "id": 1, "method": "#, &[-32700]),
        (b"\"\xff\xfe\"", &[-32700]),
        (deep.as_bytes(), &[-32700, -32600]),
        (b"42", &[-32600]),
        (br#"{"jsonrpc": "2.0", "id": 90, "method": 7}"#, &[-32600]),
    ];
    let mut server = library().serve();
    for (line, codes) in lines {
        server.client.send_line(line);
        let answer = server.client.receive(|_| true);
        assert!(
            codes.iter().any(|code| answer["error"]["code"] == *code),
            "{answer}"
        );
        assert_eq!(server.tool_names(), ["get_book"]);
    }
}

#[test]
fn a_batch_is_refused_in_plain_words() {
    let mut server = library().serve();
    let batch = br#"[{"jsonrpc": "2.0", "id": 90, "method": "ping"}]"#;
    server.client.send_line(batch);
    let error = server.client.receive(|_| true)["error"].take();
    assert_eq!(error["code"], -32600);
    assert_has(&error.to_string(), &["no batches"]);
}

#[test]
fn a_cursor_that_no_list_gave_is_refused() {
    let project = library().curation(
        "
        resources: [{uri: 'library://rules', file: rules.md}]
        prompts: {greet: {description: Greet., text: Hello.}}",
    );
    let mut server = project.file("rules.md", "Be quiet.").serve();
    for list in ["tools", "resources", "resources/templates", "prompts"] {
        let method = format!("{list}/list");
        server.client.result(&method, json!({}));
        for cursor in ["0", "1", "2000", "next"] {
            let answer = server.client.request(&method, json!({"cursor": cursor}));
            assert_eq!(answer["error"]["code"], -32602, "{method} {cursor}");
        }
    }
}

#[test]
fn audio_is_a_resource_for_the_revision_that_has_no_audio() {
    let project = library();
    project
        .api
        .script([Reply::new("audio/mpeg", *b"\xff\xfb\0")]);
    for (version, kind) in [("2024-11-05", "resource"), ("2025-03-26", "audio")] {
        let mut client = Client::spawn(&mut project.serve_command());
        client.initialize(version);
        let call = client.call("get_book", json!({"isbn": "1"}));
        assert_eq!(call.result()["content"][0]["type"], kind);
    }
}

#[test]
fn a_malformed_line_before_the_handshake_is_survived_too() {
    let project = library();
    let mut client = Client::spawn(&mut project.serve_command());
    client.send_line(b"hello?");
    assert_eq!(client.receive(|_| true)["error"]["code"], -32700);
    client.initialize(Era::Legacy.version());
    assert_eq!(client.tools().len(), 2);
}

#[test]
fn wrong_params_are_answered_under_the_request_id() {
    let mut server = library().serve();
    for params in [
        json!({}),
        json!({"name": 5}),
        json!({"name": "get_book", "arguments": [1]}),
    ] {
        let call = server.request("tools/call", params);
        assert!(call.response["error"]["code"].is_i64(), "{}", call.response);
        assert!(call.sent.is_empty());
    }
}

#[test]
fn blank_lines_and_carriage_returns_are_not_errors() {
    let mut server = library().serve();
    server
        .client
        .send_line(b"\r\n\n{\"jsonrpc\": \"2.0\", \"id\": 70, \"method\": \"ping\"}\r");
    assert_eq!(server.client.receive(|_| true)["id"], 70);
}

#[test]
fn an_oversized_line_is_refused_and_the_next_one_is_served() {
    let mut server = library().flags(&["--max-message-size", "4KiB"]).serve();
    server.client.begin(
        "tools/call",
        json!({"name": "get_book", "arguments": {"isbn": "9".repeat(100_000)}}),
    );
    let answer = server.client.receive(|_| true);
    assert_has(&answer["error"].to_string(), &["--max-message-size"]);
    assert_eq!(
        server
            .call("get_book", json!({"isbn": "978"}))
            .request()
            .target,
        "/books/978"
    );
}

#[test]
fn cancelling_a_call_drops_its_request() {
    for era in Era::BOTH {
        // With so long a timeout, only the cancellation can close the connection.
        let mut server = library()
            .flags(&["--timeout", "1h"])
            .serve_to(era, json!({}));
        server.reply(Reply::silence());
        let id = server.client.begin(
            "tools/call",
            json!({"name": "get_book", "arguments": {"isbn": "978"}}),
        );
        server.api.wait_for_requests(1);
        server
            .client
            .notify("notifications/cancelled", json!({"requestId": id}));
        server.api.wait_until_abandoned();
        let next = server
            .reply(json!({}))
            .call("get_book", json!({"isbn": "979"}));
        assert_eq!(next.lines(), ["GET /books/978", "GET /books/979"]);
    }
}

#[test]
fn a_call_that_was_piped_in_is_answered_before_the_server_ends() {
    let mut server = library().serve();
    let id = server.client.begin(
        "tools/call",
        json!({"name": "get_book", "arguments": {"isbn": "978"}}),
    );
    assert!(server.client.close().success());
    assert_eq!(server.finish(id).data(), json!({}));
}
