//! Schemas: what a host is shown, what is folded away, and that all of it is still enforced.

use openapi2mcp_tests::{Project, Value, assert_has, assert_lacks, json};

/// Asserts what hosts demand of a listed schema and of each schema inside it.
#[track_caller]
fn assert_portable(schema: &Value) {
    for keyword in [
        "$ref",
        "$defs",
        "allOf",
        "const",
        "prefixItems",
        "nullable",
        "discriminator",
    ] {
        assert!(schema.get(keyword).is_none(), "{keyword} in {schema}");
    }
    assert!(
        !schema["type"].is_array() && !schema["exclusiveMaximum"].is_boolean(),
        "{schema}"
    );
    assert!(
        schema["type"] != "array" || schema["items"].is_object(),
        "{schema}"
    );
    for name in schema["required"].as_array().into_iter().flatten() {
        assert!(
            schema["properties"].get(name.as_str().unwrap()).is_some(),
            "{schema}"
        );
    }
    let properties = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|map| map.values());
    let branches = ["anyOf", "oneOf"]
        .into_iter()
        .filter_map(|key| schema[key].as_array())
        .flatten();
    let others = ["items", "additionalProperties"]
        .into_iter()
        .filter_map(|key| schema.get(key));
    properties
        .chain(branches)
        .chain(others)
        .for_each(assert_portable);
}

#[test]
fn json_schema_2020_is_enforced_and_listed_portably() {
    let mut server = Project::new(
        "
        openapi: 3.1.0
        POST /books as add:
          body:
            series: {type: [string, 'null']}
            format: {const: paperback}
            size: {type: array, prefixItems: [{type: integer}, {type: string}]}
            copies: {$ref: '#/components/schemas/Stock/$defs/Count', description: On the shelf., maximum: 9}
        schemas:
          Stock: {type: object, $defs: {Count: {type: integer, exclusiveMinimum: 1}}}",
    )
    .serve();
    let listed = server.tool("add")["inputSchema"].take();
    assert_portable(&listed);
    assert_has(&listed.to_string(), &["On the shelf.", "paperback"]);
    let good = json!({"series": null, "format": "paperback", "size": [21, "cm"], "copies": 9});
    assert_eq!(server.call("add", good.clone()).request().json(), good);
    for (name, wrong) in [
        ("format", json!("scroll")),
        ("size", json!(["tall"])),
        ("copies", json!(1)),
        ("copies", json!(10)),
    ] {
        server
            .call("add", json!({name: wrong}))
            .assert_refused(&[name]);
    }
}

#[test]
fn common_slips_are_read_as_meant_with_a_warning() {
    let project = Project::new(
        "
        POST /books as add:
          requestBody:
            content:
              application/json:
                schema:
                  required: [renamed_long_ago]
                  properties:
                    title: {type: string, required: true}
                    genres: {type: array}
                    isbn: {type: string, pattern: '[0-9'}
                    weeks: {type: integer, maximum: 8, exclusiveMaximum: true}
            required: true",
    );
    assert_ne!(project.inspect()["warnings"], json!([]));
    let mut server = project.serve();
    assert_portable(&server.tool("add")["inputSchema"]);
    assert_eq!(
        server.arguments("add"),
        ["genres", "isbn", "title!", "weeks"]
    );
    let book = json!({"title": "Tides", "genres": ["sea", 1], "isbn": "any", "weeks": 7});
    assert_eq!(server.call("add", book.clone()).request().json(), book);
    server
        .call("add", json!({"title": "Tides", "weeks": 8}))
        .assert_refused(&["weeks"]);
}

#[test]
fn nullable_admits_null_beside_anything_and_so_does_no_type() {
    let mut server = Project::new(
        "
        PATCH /books as edit:
          body:
            state: {type: string, enum: [new, worn], nullable: true}
            shelf: {allOf: [Shelf], nullable: true}
            extra: {anyOf: [string, integer], nullable: true}
            misc: {type: object, properties: {free: true}}
            title: string
        schemas: {Shelf: {row: integer}}",
    )
    .serve();
    assert_portable(&server.tool("edit")["inputSchema"]);
    let call = server.call(
        "edit",
        json!({"state": null, "shelf": null, "extra": null, "misc": {"free": null}, "title": null}),
    );
    assert_eq!(
        call.request().json(),
        json!({"state": null, "shelf": null, "extra": null, "misc": {"free": null}})
    );
}

#[test]
fn all_of_is_merged_and_read_only_properties_are_no_arguments() {
    let mut server = Project::new(
        "
        POST /films as add: {body: {allOf: [Item, {minutes!: integer, title: {type: string, maxLength: 5}}]}}
        schemas:
          Item: {allOf: [Record, {title!: {type: string, minLength: 2}}]}
          Record: {added!: {type: string, readOnly: true}}",
    )
    .serve();
    assert_eq!(server.arguments("add"), ["minutes!", "title!"]);
    server
        .call("add", json!({"title": "Fog", "minutes": 90}))
        .request();
    for title in ["F", "Foghorn"] {
        server
            .call("add", json!({"title": title, "minutes": 90}))
            .assert_refused(&["title"]);
    }
}

#[test]
fn a_parent_with_a_discriminator_stands_for_its_subtypes() {
    let mut server = Project::new(
        "
        POST /items as add: {body: Item}
        schemas:
          Item: {type: object, required: [medium], properties: {medium: string}, discriminator: {propertyName: medium}}
          Book: {allOf: [Item, {pages: integer}]}
          Film: {allOf: [Item, {minutes: integer}]}",
    )
    .serve();
    let listed = server.tool("add")["inputSchema"].take();
    assert_portable(&listed);
    assert_has(&listed.to_string(), &["pages", "minutes"]);
    let film = json!({"medium": "Film", "minutes": 90});
    assert_eq!(
        server.call("add", json!({"body": film})).request().json(),
        film
    );
}

#[test]
fn a_value_may_fit_several_branches_of_one_of_but_must_fit_one() {
    let mut server =
        Project::new("POST /fines as fine: {body: {amount: {oneOf: [integer, number]}}}").serve();
    assert_eq!(
        server.call("fine", json!({"amount": 3})).request().json(),
        json!({"amount": 3})
    );
    server
        .call("fine", json!({"amount": [3]}))
        .assert_refused(&["amount"]);
}

#[test]
fn a_property_may_have_the_name_of_a_keyword() {
    let names = [
        "properties",
        "items",
        "enum",
        "default",
        "description",
        "allOf",
        "readOnly",
    ];
    let properties = names.map(|name| format!("{name}: string")).join(", ");
    let mut server = Project::new(&format!(
        "POST /forms as add: {{body: {{type: object, properties: {{{properties}}}}}}}"
    ))
    .serve();
    let form: Value = names.into_iter().map(|name| (name, name)).collect();
    assert_eq!(server.call("add", form.clone()).request().json(), form);
}

#[test]
fn recursion_is_folded_in_the_listing_and_checked_to_any_depth() {
    let mut server = Project::new(
        "
        POST /topics as add: {body: Topic}
        schemas:
          Topic: {rank: integer, links: [Link]}
          Link: {to: Topic}",
    )
    .serve();
    assert_portable(&server.tool("add")["inputSchema"]);
    let nested = |rank: Value| {
        (0..12).fold(
            json!({"rank": rank}),
            |to, _| json!({"links": [{"to": to}]}),
        )
    };
    assert_eq!(
        server.call("add", nested(json!(1))).request().json(),
        nested(json!(1))
    );
    server
        .call("add", nested(json!("top")))
        .assert_refused(&["rank"]);
}

#[test]
fn a_large_schema_is_folded_to_fit_and_can_be_unfolded() {
    let rooms: String = (0..300)
        .map(|n| format!("room_{n}: {{type: boolean, description: Whether it is open.}}, "))
        .collect();
    let languages: String = (0..900).map(|n| format!("language-{n}, ")).collect();
    let body = format!(
        "{{name!: string, language: {{type: string, enum: [{languages}]}}, plan: {{rooms: {{{rooms}}}}}}}"
    );
    let mut server = Project::new(&format!("POST /branches as open: {{body: {body}}}")).serve();
    assert_eq!(server.tool_names(), ["describe_tool", "open"]);
    assert_eq!(server.arguments("open"), ["language", "name!", "plan"]);
    let listed = server.tool("open")["inputSchema"].to_string();
    assert!(listed.len() <= 5000, "{} bytes", listed.len());
    assert_lacks(&listed, &["room_299"]);
    for (path, word) in [("plan.rooms", "room_299"), ("language", "language-899")] {
        assert_has(
            &server
                .call("describe_tool", json!({"name": "open", "path": path}))
                .text(),
            &[word],
        );
    }
    server.call("open", json!({"name": "East", "language": "language-899", "plan": {"rooms": {"room_299": true}}})).request();
    server
        .call(
            "open",
            json!({"name": "East", "plan": {"rooms": {"room_299": [1]}}}),
        )
        .assert_refused(&["room_299"]);
    server
        .call("open", json!({"name": "East", "language": "language-900"}))
        .assert_refused(&["language"]);
}

#[test]
fn schemas_that_all_refer_to_each_other_cost_their_size_and_not_their_paths() {
    let links: String = (0..40).map(|n| format!("to_{n}: Node{n}, ")).collect();
    let schemas: String = (0..40)
        .map(|n| format!("  Node{n}: {{{links} api_key: {{type: string, readOnly: true}}}}\n"))
        .collect();
    let spec = format!("POST /graph as add: {{body: Node0, reply: Node1}}\nschemas:\n{schemas}");
    let mut server = Project::new(&spec).memory_capped().serve();
    assert!(server.tool("add")["inputSchema"].to_string().len() <= 5000);
    server.reply(json!({"to_9": {"to_3": {"api_key": "HUSH-deep-key"}}}));
    assert_eq!(
        server
            .call("add", json!({"to_5": {"to_39": {}}}))
            .withheld(),
        ["to_9.to_3.api_key"]
    );
}

#[test]
fn a_discriminator_selects_the_branch_that_is_checked() {
    let schemas = "schemas:
      Book: {medium: string, pages: integer}
      Film: {medium: string, minutes!: integer}
      Item: {oneOf: [Book, Film], discriminator: {propertyName: medium, mapping: {film: Film}}}";
    let mut server =
        Project::new(&format!("POST /items as add: {{body: Item}}\n{schemas}")).serve();
    let mut add = |body| server.call("add", json!({"body": body}));
    add(json!({"medium": "film"})).assert_refused(&["body.minutes"]);
    add(json!({"medium": "Book", "pages": "many", "minutes": 1})).assert_refused(&["body.pages"]);
    let sent = add(json!({"medium": "film", "minutes": "90"}))
        .request()
        .json();
    assert_eq!(sent["minutes"], 90);
    assert_eq!(add(json!({"medium": "map"})).sent.len(), 1);
}

#[test]
fn a_condition_is_exact_or_left_to_the_api() {
    let mut server = Project::new(
        "
        openapi: 3.1.1
        POST /a as run:
          body:
            range: {type: object, not: {oneOf: [{required: [from]}, {required: [to]}, {required: [all]}]}}
            shared: {type: object, not: {$ref: '#/components/schemas/Half'}}
            name: {type: string, not: {$ref: '#/components/schemas/Word'}}
            tags: {type: array, not: {contains: {const: a}, minContains: 2}}
            never: {type: string, not: true}
            scale: {enum: [[1, {by: 2}]]}
        schemas:
          Half: {oneOf: [{type: object, required: [from]}, {type: object, required: [to]}]}
          Word: {type: string, pattern: '^(?=a)'}",
    )
    .serve();
    let both = json!({"from": 1, "to": 2});
    for good in [
        json!({"range": both, "shared": both}),
        json!({"range": {}}),
        json!({"range": {"from": 1, "all": 2}}),
        json!({"name": "b", "tags": ["a"]}),
        json!({"scale": [1.0, {"by": 2.0}]}),
    ] {
        assert_eq!(server.call("run", good.clone()).request().json(), good);
    }
    for bad in [json!({"range": {"to": 2}}), json!({"never": ""})] {
        server.call("run", bad).assert_refused(&["rules out"]);
    }
}

#[test]
fn an_anchor_is_found_under_its_own_id() {
    let mut server = Project::new(
        "
        openapi: 3.1.1
        POST /a as run: {body: {member: Member, loan: Loan, other: {$ref: 'urn:loan#key'}}}
        schemas:
          Member: {$id: 'urn:member', $ref: '#key', $defs: {key: {$anchor: key, type: boolean}}}
          Loan: {$id: 'urn:loan', $ref: '#key', $defs: {key: {$anchor: key, type: integer}}}",
    )
    .serve();
    let good = json!({"member": true, "loan": 4, "other": 5});
    assert_eq!(server.call("run", good.clone()).request().json(), good);
    server
        .call("run", json!({"loan": true}))
        .assert_refused(&["integer"]);
}
