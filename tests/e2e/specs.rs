//! Documents as they are found: every version, YAML's traps, broken parts, names and servers.

use std::collections::BTreeSet;

use openapi2mcp_tests::{Project, assert_has, assert_lacks, json};

const SWAGGER: &str = r##"
    swagger: "2.0"
    info: {title: Library, version: "1"}
    host: AUTHORITY
    schemes: [http]
    basePath: /catalog/
    securityDefinitions: {desk: {type: apiKey, in: header, name: X-Desk}}
    parameters:
      Isbn: {name: isbn, in: path, required: true, type: string}
    paths:
      /books/{isbn}:
        parameters: [{$ref: "#/parameters/Isbn"}]
        put:
          operationId: save
          security: [{desk: []}]
          parameters: [{name: book, in: body, required: true, schema: {$ref: "#/definitions/Book"}}]
          responses: {200: {description: Saved., schema: {$ref: "#/definitions/Book"}}}
      /books:
        get:
          operationId: find
          parameters:
            - {name: ids, in: query, type: array, items: {type: integer}}
            - {name: genre, in: query, type: array, items: {type: string}, collectionFormat: multi}
            - {name: shelf, in: query, type: array, items: {type: string}, collectionFormat: pipes}
            - {name: words, in: query, type: array, items: {type: string}, collectionFormat: ssv}
            - {name: years, in: query, type: array, items: {type: integer}, collectionFormat: tsv}
          responses: {200: {description: Found.}}
      /reviews:
        post:
          operationId: review
          consumes: [application/x-www-form-urlencoded]
          parameters: [{name: stars, in: formData, type: integer, maximum: 5, required: true}]
          responses: {200: {description: Done.}}
      /covers:
        post:
          operationId: upload
          consumes: [multipart/form-data]
          parameters: [{name: scan, in: formData, type: file}]
          responses: {200: {description: Done.}}
    definitions:
      Book:
        type: object
        required: [title]
        properties:
          title: {type: string}
          series: {type: string, x-nullable: true}
          locker: {type: string, format: password, readOnly: true}"##;

fn swagger() -> Project {
    let project = Project::with_spec("spec.yaml");
    let text = SWAGGER.replace("AUTHORITY", project.api.url.trim_start_matches("http://"));
    project
        .file("spec.yaml", &text)
        .env("LIBRARY_DESK", "HUSH-desk-key")
}

#[test]
fn swagger_gives_its_server_body_scheme_and_reply() {
    let mut server = swagger().serve();
    assert_eq!(server.arguments("save"), ["isbn!", "series", "title!"]);
    server.reply(json!({"title": "Tides", "locker": "HUSH-locker"}));
    let call = server.call(
        "save",
        json!({"isbn": "978", "title": "Tides", "series": null}),
    );
    assert_eq!(call.request().line(), "PUT /catalog/books/978");
    assert_eq!(call.request().header("x-desk"), Some("HUSH-desk-key"));
    assert_eq!(
        call.request().json(),
        json!({"title": "Tides", "series": null})
    );
    assert_eq!(call.data(), json!({"title": "Tides"}));
}

#[test]
fn swagger_collection_formats_forms_and_files_are_kept() {
    let mut server = swagger().serve();
    let lists = json!({"ids": [1, 2], "genre": ["sea", "war"], "shelf": ["a", "b"], "words": ["old", "map"], "years": [1990, 1991]});
    assert_eq!(
        server.call("find", lists).request().query(),
        [
            "genre=sea",
            "genre=war",
            "ids=1,2",
            "shelf=a|b",
            "words=old map",
            "years=1990\t1991"
        ]
    );
    assert_eq!(
        server.call("review", json!({"stars": 4})).request().text(),
        "stars=4"
    );
    server
        .call("review", json!({"stars": 6}))
        .assert_refused(&["stars", "5"]);
    let upload = server.call("upload", json!({"scan": "Y292ZXI="}));
    assert_has(
        &upload.request().text(),
        &["name=\"scan\"", "filename=", "\r\n\r\ncover\r\n"],
    );
}

#[test]
fn openapi_3_2_has_query_and_other_methods() {
    let mut server = Project::from_yaml(
        "
        openapi: 3.2.0
        info: {title: Library, version: '1'}
        servers: [{url: '$API'}]
        paths:
          /books:
            query:
              operationId: find
              requestBody: {content: {application/json: {schema: {type: object, properties: {genre: {type: string}}}}}}
            additionalOperations:
              PURGE: {operationId: purge}",
    )
    .serve();
    assert_eq!(server.tool("find")["annotations"]["readOnlyHint"], true);
    let call = server.call("find", json!({"genre": "sea"}));
    assert_eq!(
        (call.request().line(), call.request().json()),
        ("QUERY /books".into(), json!({"genre": "sea"}))
    );
    assert_eq!(
        server.call("purge", json!({})).request().line(),
        "PURGE /books"
    );
}

#[test]
fn an_operation_overrides_the_parameters_of_its_path() {
    let mut server = Project::from_yaml(
        r##"
        openapi: 3.1.0
        info: {title: Library, version: "1"}
        servers: [{url: "$API"}]
        paths:
          x-owner: cataloguing
          /~desk/{floor}:
            description: No operation, and neither is the next line.
            x-team: front
            parameters:
              - {name: floor, in: path, required: true, schema: {type: integer, maximum: 3}}
              - {name: lang, in: query, schema: {type: string}}
            get: {operationId: desk}
            post: {operationId: ring, parameters: [{name: lang, in: query, required: true, schema: {type: string}}]}
          /lifts/{floor}:
            get: {operationId: lift, parameters: [{$ref: "#/paths/~1~0desk~1%7Bfloor%7D/parameters/0"}]}
        webhooks:
          returned: {post: {operationId: returned}}"##,
    )
    .serve();
    assert_eq!(server.tool_names(), ["desk", "lift", "ring"]);
    assert_eq!(server.arguments("desk"), ["floor!", "lang"]);
    assert_eq!(server.arguments("ring"), ["floor!", "lang!"]);
    server
        .call("lift", json!({"floor": 4}))
        .assert_refused(&["floor"]);
}

#[test]
fn yaml_scalars_are_read_as_their_author_meant() {
    let mut server = Project::from_yaml(
        "
        openapi: 3.1
        info: {title: Library, version: 2024-03-01}
        servers: [{url: '$API'}]
        x-parts:
          text: &text {type: string}
          query: &query {in: query, schema: *text}
        paths:
          /lamps:
            get:
              operationId: lamps
              parameters:
                - {<<: *query, name: y}
                - {<<: *query, name: power, schema: {<<: *text, enum: [on, off]}}
                - {<<: *query, name: room, schema: {<<: *text, enum: [007, 010]}}
                - {<<: *query, name: until, schema: {<<: *text, enum: [22:30, 2025-12-31]}}
                - {<<: *query, name: serial, schema: {type: integer, maximum: 99999999999999999999999}}
              responses: {200: {description: Lit.}}",
    )
    .serve();
    let call = server.call(
        "lamps",
        json!({"y": "1", "power": "off", "room": "010", "until": "22:30", "serial": 5}),
    );
    assert_eq!(
        call.request().query(),
        ["power=off", "room=010", "serial=5", "until=22:30", "y=1"]
    );
}

#[test]
fn what_is_broken_costs_only_the_operations_that_need_it() {
    let project = Project::new(
        "
        GET /books as whole:
        POST /books as lostSchema: {body: {author: Author}}
        GET /maps as lostParameter: {parameters: [{$ref: '#/components/parameters/Scale'}]}
        GET /films as lostFile: {query: {kind: {$ref: 'nowhere.yaml#/Kind'}}}
        schemas: {Unused: {lost: Missing}}",
    );
    assert_eq!(project.serve().tool_names(), ["whole"]);
    let skipped = project.inspect()["skipped"].take();
    assert!(
        skipped
            .as_array()
            .unwrap()
            .iter()
            .all(|entry| entry["kind"] == "unsupported")
    );
    assert_has(&skipped.to_string(), &["Author", "Scale", "nowhere.yaml"]);
}

#[test]
fn what_is_not_a_spec_is_named_for_what_it_is() {
    Project::from_yaml("<html><head><title>Sign in</title></head></html>")
        .assert_refused(&["spec.yaml", "HTML"]);
    Project::from_yaml("- openapi\n- 3.0.3").assert_refused(&["spec.yaml", "OpenAPI"]);
    Project::from_yaml("openapi: 9.0.0\npaths: {}").assert_refused(&["spec.yaml", "9.0.0"]);
    Project::from_yaml("openapi: 3.0.3\npaths: {}\ninfo: {title: a}: b: c")
        .assert_refused(&["spec.yaml:3:"]);
}

#[test]
fn a_name_is_the_id_in_snake_case_or_else_the_method_and_path() {
    let mut server = Project::new(
        "
        GET /a as Books_ListISBNs:
        GET /b as loans/renew-all:
        GET /c as v2.members.get:
        GET /d as searchTools:
        DELETE /shelves/{shelfId}/books:",
    )
    .serve();
    let names = server.tool_names();
    assert_eq!(
        names[1..],
        [
            "delete_shelves_by_shelf_id_books",
            "loans_renew_all",
            "search_tools_api",
            "v2_members_get"
        ]
    );
    assert!(names[0].starts_with("books_list_is"), "{names:?}");
}

#[test]
fn awkward_ids_get_distinct_names_that_do_not_depend_on_the_selection() {
    let long = "renewEveryLoanOfEveryMemberOfEveryBranchInTheWholeCounty";
    let ids = [
        "get-book",
        "get_book",
        "GetBook",
        "get_book",
        "404",
        "книга",
        "__",
        long,
        &format!("{long}Twice"),
    ];
    let spec: String = ids
        .iter()
        .enumerate()
        .map(|(n, id)| format!("GET /p{n} as {id}:\n"))
        .collect();
    let routes = |project: Project| -> BTreeSet<(String, String)> {
        let mut server = project.serve();
        let names = server.tool_names().into_iter();
        names
            .map(|name| (server.call(&name, json!({})).request().target.clone(), name))
            .collect()
    };
    let all = routes(Project::new(&spec));
    assert_eq!(all.len(), ids.len());
    for (_, name) in &all {
        let plain = name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        assert!(
            plain && name.len() <= 48 && name.starts_with(char::is_alphabetic),
            "{name}"
        );
    }
    let some = routes(Project::new(&spec).curation("exclude: [{path: /p0}, {path: /p7}]"));
    assert!(
        some.len() == ids.len() - 2 && some.is_subset(&all),
        "{some:?} against {all:?}"
    );
}

#[test]
fn annotations_follow_the_method() {
    let mut server = Project::new("{GET /a as get: , HEAD /a as head: , OPTIONS /a as options: , POST /a as post: , DELETE /a as delete: }").serve();
    for (tool, read_only) in [
        ("get", true),
        ("head", true),
        ("options", true),
        ("post", false),
        ("delete", false),
    ] {
        assert_eq!(
            server.tool(tool)["annotations"]["readOnlyHint"],
            read_only,
            "{tool}"
        );
    }
    let delete = server.tool("delete")["annotations"].take();
    assert!(
        delete["destructiveHint"] == true && delete["idempotentHint"] == true,
        "{delete}"
    );
}

#[test]
fn a_description_is_plain_text_that_is_never_empty_or_too_long() {
    let long = "Shelves are long. ".repeat(200);
    let mut server = Project::new(&format!(
        "
        GET /a as bare:
        GET /b as long: {{description: {long}}}
        GET /c as marked: {{description: '<p>Lists <b>rare</b> books.</p>'}}
        GET /d as braces: {{summary: '{{% if %}} {{{{ 6 * 7 }}}} stays'}}"
    ))
    .serve();
    let mut description = |tool| {
        server.tool(tool)["description"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_ne!(description("bare"), "");
    assert!(description("long").chars().count() <= 1024);
    assert_has(&description("marked"), &["Lists rare books."]);
    assert_lacks(&description("marked"), &["<p>"]);
    assert_has(&description("braces"), &["{% if %} {{ 6 * 7 }} stays"]);
}

const SERVERS: &str = "
    openapi: 3.0.3
    info: {title: Library, version: '1'}
    servers: [{url: '$API/{branch}/api', variables: {branch: {default: north, enum: [south, north]}}}]
    paths:
      /books: {get: {operationId: root}}
      /scans:
        servers: [{url: '$OTHER/path'}]
        get: {operationId: onPath}
        put: {operationId: onOperation, servers: [{url: '$OTHER/operation/'}]}";

#[test]
fn the_most_specific_server_is_used() {
    let mut server = Project::from_yaml(SERVERS).serve();
    assert_eq!(
        server.call("root", json!({})).lines(),
        ["GET /north/api/books"]
    );
    for (tool, line) in [
        ("on_path", "GET /path/scans"),
        ("on_operation", "PUT /operation/scans"),
    ] {
        assert!(server.call(tool, json!({})).sent.is_empty());
        assert_eq!(server.other.take_requests()[0].line(), line);
    }
}

#[test]
fn the_base_url_replaces_every_server_with_its_path() {
    let mut server = Project::from_yaml(SERVERS)
        .flags(&["--base-url", "$API/staging/"])
        .serve();
    assert_eq!(
        server.call("root", json!({})).lines(),
        ["GET /staging/books"]
    );
    assert_eq!(
        server.call("on_operation", json!({})).lines(),
        ["PUT /staging/scans"]
    );
}

#[test]
fn without_a_usable_server_the_flag_is_asked_for() {
    for servers in ["[]", "[{url: /api}]"] {
        Project::new(&format!("GET /books:\nservers: {servers}")).assert_refused(&["--base-url"]);
    }
}

#[test]
fn overlays_apply_in_order_before_the_curation() {
    let overlay = |actions: &str| {
        format!("overlay: 1.0.0\ninfo: {{title: Mend, version: '1'}}\nactions: {actions}")
    };
    let first = r#"[{target: "$.paths.*[?(@.operationId == 'old')]", update: {operationId: books}}, {target: "$.paths.*.delete", remove: true}]"#;
    let second = r#"[{target: "$.paths.*[?(@.operationId == 'books')].parameters", update: {name: year, in: query, schema: {type: integer}}}]"#;
    let mut server = Project::new("GET /books as old: {query: {genre: string}}\nDELETE /books as burn:")
        .file("fixes/first.yaml", &overlay(first))
        .file("fixes/second.yaml", &overlay(second))
        .curation("overlays: [fixes/first.yaml, fixes/second.yaml]\ninclude: all\ntools: {find: {operation: books}}")
        .serve();
    assert_eq!(server.tool_names(), ["find"]);
    assert_eq!(server.arguments("find"), ["genre", "year"]);
    Project::new("GET /books:")
        .curation("overlays: [absent.yaml]")
        .assert_refused(&["absent.yaml"]);
}
