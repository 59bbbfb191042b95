//! Parameters on the wire: each style in each place, and values that try to leave their place.

use openapi2mcp_tests::{Project, Request, json};

/// The requests for a list and for an object in a parameter `v` that is declared with `keys`.
fn encode(path: &str, keys: &str) -> [Request; 2] {
    let cases = [
        ("[string]", json!(["sea", "war"])),
        (
            "{row: integer, side: string}",
            json!({"row": 4, "side": "left"}),
        ),
    ];
    cases.map(|(schema, value)| {
        let spec =
            format!("GET {path} as get: {{parameters: [{{name: v, {keys}, schema: {schema}}}]}}");
        Project::new(&spec)
            .serve()
            .call("get", json!({"v": value}))
            .request()
            .clone()
    })
}

#[test]
fn path_styles() {
    for (keys, wanted) in [
        ("style: simple", ["/s/sea,war", "/s/row,4,side,left"]),
        (
            "style: simple, explode: true",
            ["/s/sea,war", "/s/row=4,side=left"],
        ),
        ("style: label", ["/s/.sea,war", "/s/.row,4,side,left"]),
        (
            "style: label, explode: true",
            ["/s/.sea.war", "/s/.row=4.side=left"],
        ),
        ("style: matrix", ["/s/;v=sea,war", "/s/;v=row,4,side,left"]),
        (
            "style: matrix, explode: true",
            ["/s/;v=sea;v=war", "/s/;row=4;side=left"],
        ),
    ] {
        assert_eq!(
            encode("/s/{v}", &format!("in: path, {keys}")).map(|request| request.target),
            wanted,
            "{keys}"
        );
    }
}

#[test]
fn query_styles() {
    for (keys, wanted) in [
        ("style: form", ["v=sea&v=war", "row=4&side=left"]),
        ("explode: false", ["v=sea,war", "v=row,4,side,left"]),
        (
            "style: spaceDelimited, explode: false",
            ["v=sea war", "v=row 4 side left"],
        ),
        (
            "style: pipeDelimited, explode: false",
            ["v=sea|war", "v=row|4|side|left"],
        ),
        (
            "style: deepObject, explode: true",
            ["v[0]=sea&v[1]=war", "v[row]=4&v[side]=left"],
        ),
    ] {
        assert_eq!(
            encode("/s", &format!("in: query, {keys}")).map(|request| request.query().join("&")),
            wanted,
            "{keys}"
        );
    }
}

#[test]
fn header_and_cookie_styles() {
    for (keys, header, wanted) in [
        ("in: header", "v", ["sea,war", "row,4,side,left"]),
        (
            "in: header, explode: true",
            "v",
            ["sea,war", "row=4,side=left"],
        ),
        (
            "in: cookie, explode: false",
            "cookie",
            ["v=sea,war", "v=row,4,side,left"],
        ),
    ] {
        assert_eq!(
            encode("/s", keys).map(|request| request.header(header).unwrap().to_owned()),
            wanted,
            "{keys}"
        );
    }
}

#[test]
fn deep_objects_nest_and_content_parameters_are_json() {
    let mut server = Project::new(
        "
        GET /books as find:
          parameters:
            - {name: where, in: query, style: deepObject, schema: object}
            - {name: near, in: query, content: {application/json: {schema: {type: object}}}}",
    )
    .serve();
    let call = server.call(
        "find",
        json!({"where": {"any": [{"year": {"lt": 1900}}], "lent": false}, "near": {"at": ["a&b"]}}),
    );
    assert_eq!(
        call.request().query(),
        [
            r#"near={"at":["a&b"]}"#,
            "where[any][0][year][lt]=1900",
            "where[lent]=false"
        ]
    );
}

#[test]
fn what_is_not_given_is_not_sent_but_false_zero_and_empty_text_are() {
    let mut server = Project::new("GET /books as find: {query: {a: string, b: [string], c: boolean, d: integer, e: string}, header: {f: string}}").serve();
    let call = server.call(
        "find",
        json!({"a": null, "b": [], "c": false, "d": 0, "e": "", "f": null}),
    );
    assert_eq!(
        (call.request().target.as_str(), call.request().header("f")),
        ("/books?c=false&d=0&e=", None)
    );
    assert_eq!(server.call("find", json!({})).request().target, "/books");
}

#[test]
fn the_literal_parts_of_a_path_are_kept() {
    let mut server = Project::new(
        "
        GET /Shelves({row})/$count/{from}..{to}:tally/ as tally:
        GET /books?view=short#byYear as short: {query: {year: integer}}",
    )
    .serve();
    assert_eq!(
        server
            .call("tally", json!({"row": "4", "from": "a", "to": "m"}))
            .request()
            .target,
        "/Shelves(4)/$count/a..m:tally/"
    );
    assert_eq!(
        server.call("short", json!({"year": 1999})).request().target,
        "/books?view=short&year=1999"
    );
}

#[test]
fn a_path_value_is_one_escaped_segment() {
    let mut server = Project::new("GET /books/{title}/cover as cover:").serve();
    for (title, escaped) in [
        ("either/or", "either%2For"),
        ("why?#1", "why%3F%231"),
        ("%2e%2e", "%252e%252e"),
        ("a\\b é", "a%5Cb%20%C3%A9"),
        ("{title}", "%7Btitle%7D"),
    ] {
        assert_eq!(
            server
                .call("cover", json!({"title": title}))
                .request()
                .target,
            format!("/books/{escaped}/cover")
        );
    }
    for title in ["", ".", ".."] {
        server
            .call("cover", json!({"title": title}))
            .assert_refused(&["title"]);
    }
}

#[test]
fn a_path_value_spans_segments_only_where_that_is_declared() {
    let mut server = Project::new(
        "
        GET /a/{file} as marked: {parameters: [{name: file, in: path, x-multi-segment: true, schema: string}]}
        GET /b/{file} as reserved: {parameters: [{name: file, in: path, allowReserved: true, schema: string}]}
        GET /c/{file} as curated:",
    )
    .curation("include: all\ntools: {curated: {operation: curated, arguments: {file: {slashes: true}}}}")
    .serve();
    for (tool, root) in [("marked", "a"), ("reserved", "b"), ("curated", "c")] {
        assert_eq!(
            server
                .call(tool, json!({"file": "maps/old town?.png"}))
                .request()
                .target,
            format!("/{root}/maps/old%20town%3F.png")
        );
        for file in ["maps/../../staff", "../staff", "maps/./x"] {
            server
                .call(tool, json!({"file": file}))
                .assert_refused(&["file"]);
        }
    }
}

#[test]
fn a_query_value_cannot_become_another_parameter_or_item() {
    let mut server = Project::new("GET /books as find: {query: {title: string}, parameters: [{name: by, in: query, explode: false, schema: [string]}]}").serve();
    let title = "war & peace=1+1 #ü%20;";
    assert_eq!(
        server
            .call("find", json!({"title": title}))
            .request()
            .query(),
        [format!("title={title}")]
    );
    assert_eq!(
        server
            .call("find", json!({"by": ["Last, First", "Anon"]}))
            .request()
            .target
            .replace('+', "%20"),
        "/books?by=Last%2C%20First,Anon"
    );
}

#[test]
fn a_value_cannot_add_a_header_or_a_cookie() {
    let mut server = Project::new(
        "GET /books as find: {header: {X-Branch: string}, cookie: {font: string, size: integer}}",
    )
    .serve();
    for branch in ["east\r\nX-Staff: yes", "east\nX-Staff: yes", "east\0"] {
        server
            .call("find", json!({"x_branch": branch}))
            .assert_refused(&["x_branch"]);
    }
    let call = server.call("find", json!({"font": "serif; staff=yes", "size": 12}));
    let cookies: Vec<_> = call
        .request()
        .header("cookie")
        .unwrap()
        .split("; ")
        .collect();
    assert!(
        cookies.len() == 2 && cookies[0].starts_with("font=serif") && cookies[1] == "size=12",
        "{cookies:?}"
    );
}

#[test]
fn headers_that_belong_to_http_are_no_arguments() {
    let mut server = Project::new("POST /books as add: {header: {Host: string, Content-Length: integer, Content-Type: string}, body: {title: string}}").serve();
    assert_eq!(server.arguments("add"), ["title"]);
    let call = server.call("add", json!({}));
    assert!(call.request().header("user-agent").is_some());
}

#[test]
fn requests_honour_the_proxy_variables() {
    let project = Project::new("GET /books as find:").env("HTTP_PROXY", "$OTHER");
    assert!(project.serve().call("find", json!({})).sent.is_empty());
    assert_eq!(
        project.other.take_requests()[0].target,
        format!("{}/books", project.api.url)
    );
    assert_eq!(
        project
            .env("NO_PROXY", "127.0.0.1")
            .serve()
            .call("find", json!({}))
            .lines(),
        ["GET /books"]
    );
}

#[test]
fn an_argument_cannot_change_the_query_in_a_path() {
    let mut server = Project::new("GET /api?do=list as list: {query: {do: string}}").serve();
    assert_eq!(
        server.call("list", json!({"do": "list"})).lines(),
        ["GET /api?do=list"]
    );
    server
        .call("list", json!({"do": "purge"}))
        .assert_refused(&["can only be `list`"]);
}

#[test]
fn the_curation_lets_the_last_value_name_a_folder() {
    let mut server = Project::new(
        "
        GET /tree/{path} as tree:
        GET /logs/{path}/last as log:
        GET /keys/{path} as key:
        GET /keys as keys:
        DELETE /refs/{+ref} as drop:",
    )
    .curation(
        "
        tools:
          tree: {operation: tree, arguments: {path: {slashes: true}}}
          log: {operation: log, arguments: {path: {slashes: true}}}
          key: {operation: key, arguments: {path: {slashes: true}}}
          drop: {operation: drop}",
    )
    .serve();
    for path in ["", "apps/", "apps/web"] {
        let call = server.call("tree", json!({"path": path}));
        assert_eq!(call.request().target, format!("/tree/{path}"));
    }
    for path in ["/", "apps//", "../", "apps/./", "/apps"] {
        server
            .call("tree", json!({"path": path}))
            .assert_refused(&["path"]);
    }
    server
        .call("log", json!({"path": ""}))
        .assert_refused(&["empty"]);
    server
        .call("drop", json!({"ref": ""}))
        .assert_refused(&["empty"]);
    server
        .call("key", json!({"path": ""}))
        .assert_refused(&["another operation"]);
}
