//! A paged list is whole, or says that it is not.

use openapi2mcp_tests::{Project, Reply, Server, Value, assert_has, json};

const BY_CURSOR: &str = "paginate: {by: cursor, argument: from, next: reply.next, items: books}";

fn paged(keys: &str) -> Server {
    Project::new("GET /books as books: {query: {from: string, page: integer}}")
        .curation(&format!("tools: {{books: {{operation: books, {keys}}}}}"))
        .serve()
}

#[test]
fn a_page_with_no_list_is_no_silent_end_but_an_empty_one_is_an_end() {
    let mut server = paged(BY_CURSOR);
    for (last, is_whole) in [
        (json!({"ok": false}), false),
        (json!({}), true),
        (json!({"books": null}), true),
    ] {
        let call = server
            .replies([json!({"books": [1], "next": "b"}), last])
            .call("books", json!({}));
        assert_eq!(call.data(), json!({"items": [1]}));
        assert_eq!(call.remark("_notice").is_null(), is_whole);
    }
}

#[test]
fn a_later_page_that_fails_costs_no_item_and_is_tried_again() {
    let mut server = paged(BY_CURSOR);
    for failure in [Reply::empty(500), Reply::new("text/html", "<p>Closed</p>")] {
        server.replies([json!({"books": [1], "next": "b"}).into(), failure]);
        let call = server.call("books", json!({}));
        assert_eq!(call.data(), json!({"items": [1]}));
        assert_has(&call.text(), &["not whole", "Page 2 failed"]);
        let again = json!({"_cursor": call.remark("_next")});
        let rest = server.reply(json!({"books": [2]})).call("books", again);
        assert_eq!(rest.request().query(), ["from=b"]);
    }
}

#[test]
fn a_link_is_followed_past_foreign_letters_and_quoted_brackets() {
    let link = r#"</books?page=2>; title="Nächste <Seite>"; rel="next""#;
    let pages = [
        Reply::json(json!([1])).header("Link", link),
        json!([2]).into(),
    ];
    let call = paged("paginate: {by: link}")
        .replies(pages)
        .call("books", json!({}));
    assert_eq!(call.data(), json!({"items": [1, 2]}));
}

#[test]
fn xml_and_csv_are_paged_as_json_is() {
    let xml = [
        "<r><books><id>1</id></books><books><id>2</id></books><next>b</next></r>",
        "<r><books><id>3</id><password>HUSH-3</password></books><next/></r>",
    ];
    let items = json!({"items": [{"id": "1"}, {"id": "2"}, {"id": "3"}]});
    let pages = xml.map(|page| Reply::new("application/xml", page));
    let mut server = paged(&format!("{BY_CURSOR}, result: {{select: [id]}}"));
    assert_eq!(server.replies(pages).call("books", json!({})).data(), items);

    let pages = ["id\n1\n2\n", "id\n3\n", "id\n"].map(|page| Reply::new("text/csv", page));
    let call = paged("paginate: {by: page, argument: page}")
        .replies(pages)
        .call("books", json!({}));
    assert_eq!(call.result()["structuredContent"], items);
}

#[test]
fn cursors_that_go_in_a_circle_repeat_no_item_within_a_call_or_across_calls() {
    for max_items in [1, 2, 100] {
        let mut server = paged(&BY_CURSOR.replace('}', &format!(", max_items: {max_items}}}")));
        for length in [1, 2, 5, 30] {
            server.api.handle(move |request| {
                let at = request
                    .parameter("from")
                    .map_or(0, |from| from.parse::<usize>().unwrap())
                    % length;
                json!({"books": [at], "next": (at + 1).to_string()}).into()
            });
            let (mut items, mut arguments) = (Vec::<Value>::new(), json!({}));
            let last = loop {
                let call = server.call("books", arguments);
                items.extend(call.data()["items"].as_array().unwrap().clone());
                assert!(items.len() <= length);
                match call.remark("_next") {
                    Value::Null => break call,
                    next => arguments = json!({"_cursor": next}),
                }
            };
            assert_eq!(json!(items), json!(Vec::from_iter(0..length)));
            assert_has(&last.text(), &["repeated"]);
        }
    }
}

#[test]
fn the_cursor_outlasts_the_withheld_paths() {
    let books: Vec<_> = (0..60)
        .map(|n| json!({"by": {format!("k{n}"): {"secret": "x"}}}))
        .collect();
    let mut server = paged(&format!("{BY_CURSOR}, result: {{max_bytes: 1000}}"));
    let call = server
        .reply(json!({"books": books}))
        .call("books", json!({}));
    assert!(call.remark("_next").is_string() && call.text().len() <= 1000);
    assert!(!call.withheld().is_empty());
}
