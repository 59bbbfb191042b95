//! Arguments: their names, the values a spec gives, validation and forgiveness.

use openapi2mcp_tests::{Project, Value, json};

fn parsed(text: &str) -> Value {
    text.parse().unwrap()
}

#[test]
fn a_wire_name_that_hosts_refuse_gets_an_alias() {
    let mut server = Project::new(
        "GET /books as find: {query: {'filter[year]': integer, $orderby: string, author.name: string, pageSize: integer, _fields: string}}",
    )
    .serve();
    assert_eq!(
        server.arguments("find"),
        [
            "_fields_api",
            "author_name",
            "filter_year",
            "orderby",
            "pageSize"
        ]
    );
    let call = server.call("find", json!({"filter_year": 1999, "orderby": "title", "author_name": "Anon", "_fields_api": "all"}));
    assert_eq!(
        call.request().query(),
        [
            "$orderby=title",
            "_fields=all",
            "author.name=Anon",
            "filter[year]=1999"
        ]
    );
}

#[test]
fn one_name_in_every_place_stays_apart() {
    let mut server = Project::new(
        "POST /shelves/{tag} as label: {query: {tag: string, a-b: string, a.b: string}, header: {tag: string}, cookie: {tag: string}, body: {tag: string}}",
    )
    .serve();
    assert_eq!(
        server.arguments("label"),
        [
            "a_b",
            "a_b_2",
            "tag!",
            "tag_body",
            "tag_cookie",
            "tag_header",
            "tag_query"
        ]
    );
    let call = server.call("label", json!({"tag": "1", "tag_query": "2", "tag_header": "3", "tag_cookie": "4", "tag_body": "5", "a_b_2": "6"}));
    let request = call.request();
    assert_eq!(request.target, "/shelves/1?tag=2&a.b=6");
    assert_eq!(
        (request.header("tag"), request.header("cookie")),
        (Some("3"), Some("tag=4"))
    );
    assert_eq!(request.json(), json!({"tag": "5"}));
}

#[test]
fn only_the_defaults_of_required_parameters_are_sent() {
    let mut server = Project::new(
        "
        GET /books as find:
          query: {sort!: {type: string, default: title}, per: {type: integer, default: 50}}
          header: {X-Dialect!: {type: string, enum: [marc21]}}",
    )
    .serve();
    assert_eq!(server.arguments("find"), ["per", "sort"]);
    let call = server.call("find", json!({}));
    assert_eq!(
        (
            call.request().target.as_str(),
            call.request().header("x-dialect")
        ),
        ("/books?sort=title", Some("marc21"))
    );
    assert_eq!(
        server
            .call("find", json!({"sort": "year"}))
            .request()
            .target,
        "/books?sort=year"
    );
}

#[test]
fn an_error_names_the_argument_and_the_rule_before_any_request() {
    let mut server = Project::new(
        "
        POST /loans as lend:
          body:
            isbn!: {type: string, pattern: '^97[89]'}
            weeks: {type: integer, minimum: 2}
            pickup: {type: string, enum: [desk, locker]}
            notices: {type: array, maxItems: 1, items: {channel!: string}}",
    )
    .serve();
    let cases: [(Value, &[&str]); 8] = [
        (json!({"weeks": 3}), &["isbn"]),
        (json!({"isbn": null}), &["isbn"]),
        (json!({"isbn": "123"}), &["isbn", "97[89]"]),
        (json!({"isbn": "978", "weeks": 1}), &["weeks", "2"]),
        (json!({"isbn": "978", "weeks": 2.5}), &["weeks", "integer"]),
        (
            json!({"isbn": "978", "pickup": "van"}),
            &["pickup", "locker"],
        ),
        (
            json!({"isbn": "978", "notices": [{}]}),
            &["notices", "channel"],
        ),
        (
            json!({"isbn": "978", "pikcup": "desk"}),
            &["pikcup", "pickup"],
        ),
    ];
    for (arguments, words) in cases {
        server.call("lend", arguments).assert_refused(words);
    }
}

#[test]
fn a_call_may_leave_out_its_arguments_altogether() {
    let mut server = Project::new("GET /books as find:").serve();
    assert_eq!(
        server
            .request("tools/call", json!({"name": "find"}))
            .request()
            .target,
        "/books"
    );
}

#[test]
fn what_leaves_no_doubt_is_forgiven() {
    let mut server = Project::new(
        "POST /books as add: {body: {size: {cm: integer}, genres: [string], pages: integer, price: number, shelf: string, blurb: string, either: {anyOf: [string, integer]}}}",
    )
    .serve();
    let given = json!({"size": "{\"cm\": 21}", "genres": "[\"sea\"]", "pages": "320", "price": "9.50", "shelf": 12, "blurb": "[1]", "either": "5"});
    let meant = r#"{"size": {"cm": 21}, "genres": ["sea"], "pages": 320, "price": 9.50, "shelf": "12", "blurb": "[1]", "either": "5"}"#;
    assert_eq!(server.call("add", given).request().json(), parsed(meant));
    server
        .call("add", json!({"pages": "320 or so"}))
        .assert_refused(&["pages"]);
    server
        .call("add", json!({"size": "{cm: 21"}))
        .assert_refused(&["size"]);
}

#[test]
fn numbers_keep_every_digit() {
    let mut server = Project::new("POST /fines/{id} as fine: {path: {id: integer}, query: {rate: number}, body: {total: integer, share: number}}").serve();
    let arguments = r#"{"id": 36028797018963969, "rate": 0.30000000000000000004, "total": 340282366920938463463374607431768211457, "share": 1.10}"#;
    let call = server.call("fine", parsed(arguments));
    assert_eq!(
        call.request().target,
        "/fines/36028797018963969?rate=0.30000000000000000004"
    );
    assert_eq!(
        call.request().text(),
        r#"{"total":340282366920938463463374607431768211457,"share":1.10}"#
    );
    for whole in [r#"{"id": 25000000.0}"#, r#"{"id": 2.5e7}"#] {
        assert_eq!(
            server.call("fine", parsed(whole)).request().target,
            "/fines/25000000"
        );
    }
}

#[test]
fn the_withheld_mark_is_never_written_back() {
    let mut server =
        Project::new("PUT /members/{id} as save: {body: {cards: [{label: string}]}}").serve();
    server
        .call(
            "save",
            json!({"id": "7", "cards": [{"label": "ends in [withheld]1111"}]}),
        )
        .assert_refused(&["cards"]);
    server
        .call("save", json!({"id": "[withheld]"}))
        .assert_refused(&["id"]);
}

#[test]
fn the_mark_is_found_behind_an_escape() {
    Project::new("PUT /things as save: {body: {tags: [string]}}")
        .serve()
        .call("save", json!({"tags": r#"["\u005bwithheld]"]"#}))
        .assert_refused(&["must not be written back"]);
}
