//! Specs as frameworks write them: each row of the table in `docs/specs.md`, on the wire.

use openapi2mcp_tests::{Project, assert_has, assert_lacks, json, run};

fn swagger(rest: &str) -> Project {
    let head = "swagger: '2.0'\ninfo: {title: Library, version: '1'}\n";
    let spec = format!("{head}{}", rest.replace("\n        ", "\n"));
    Project::from_yaml(&spec).flags(&["--base-url", "$API"])
}

#[test]
fn a_router_s_syntax_gives_a_plain_path() {
    let mut server = swagger(
        "
        paths:
          /shelves/:shelf/books{?limit,text}:
            get:
              operationId: books
              parameters:
                - {name: shelf, in: path, type: string}
                - {name: limit, in: query, type: integer}
          /rooms/{room:[0-9]{3}}:
            get: {operationId: room, parameters: [{name: room, in: path, type: string}]}
          /v1/{parent=towns/*}/branches:
            get: {operationId: branches, parameters: [{name: parent, in: path, type: string}]}",
    )
    .serve();
    let call = server.call("books", json!({"shelf": "a", "limit": 5, "text": "b"}));
    assert_eq!(call.lines(), ["GET /shelves/a/books?limit=5&text=b"]);
    let call = server.call("room", json!({"room": "101"}));
    assert_eq!(call.lines(), ["GET /rooms/101"]);
    let call = server.call("room", json!({"room": "1011"}));
    call.assert_refused(&["pattern"]);
    for name in ["parent", "parent_towns"] {
        let call = server.call("branches", json!({name: "towns/ely"}));
        assert_eq!(call.lines(), ["GET /v1/towns/ely/branches"]);
    }
    let call = server.call("branches", json!({"parent": "towns/ely/staff/1"}));
    call.assert_refused(&["pattern"]);
}

#[test]
fn a_pattern_that_needs_slashes_holds_for_the_whole_value() {
    let mut server = Project::new(
        "
        GET /v1/{name} as book: {path: {name: {type: string, pattern: 'books/[^/]+'}}}
        GET /roles/{arn} as role: {path: {arn: {type: string, pattern: '^arn:role/.+$'}}}",
    )
    .serve();
    let call = server.call("book", json!({"name": "books/1"}));
    assert_eq!(call.lines(), ["GET /v1/books/1"]);
    let call = server.call("book", json!({"name": "staff/books/1"}));
    call.assert_refused(&["pattern"]);
    let call = server.call("role", json!({"arn": "arn:role/a"}));
    assert_eq!(call.lines(), ["GET /roles/arn%3Arole%2Fa"]);
}

#[test]
fn overloads_are_tools_and_take_no_name_away() {
    let mut server = swagger(
        "
        paths:
          /bin: {get: {operationId: getBin}}
        x-ms-paths:
          /bin?comp=list: {get: {operationId: listBin}}
          /bin?_overload=again: {get: {operationId: getBin}}",
    )
    .serve();
    let names = server.tool_names();
    assert_eq!(names, ["get_bin", "get_bin_9b55", "list_bin"]);
    let call = server.call("list_bin", json!({}));
    assert_eq!(call.lines(), ["GET /bin?comp=list"]);
    assert_eq!(server.call(&names[1], json!({})).lines(), ["GET /bin"]);
}

#[test]
fn an_azure_scope_spans_segments() {
    let scope = "{name: scope, in: path, x-ms-skip-url-encoding: true, schema: string}";
    let spec = format!("GET /{{scope}}/locks as locks: {{parameters: [{scope}]}}");
    let call = Project::new(&spec)
        .serve()
        .call("locks", json!({"scope": "groups/a"}));
    assert_eq!(call.lines(), ["GET /groups/a/locks"]);
}

#[test]
fn a_key_written_twice_in_an_excluded_operation_is_no_news() {
    let project = swagger(
        "
        paths:
          /a: {get: {summary: A, summary: B}}
          /b: {get: {description: A, description: B}}",
    )
    .curation("exclude: [{path: /b}]");
    let stderr = run(project.serve_command().arg("tools")).stderr;
    assert_has(&stderr, &["`summary`"]);
    assert_lacks(&stderr, &["`description`"]);
}

#[test]
fn a_quote_cannot_end_an_odata_literal() {
    let mut server = Project::new("GET /Authors('{name}')/Notes/{title} as note:").serve();
    let call = server.call("note", json!({"name": "D'Arcy", "title": "it's"}));
    assert_eq!(call.lines(), ["GET /Authors('D%27%27Arcy')/Notes/it%27s"]);
}

#[test]
fn spring_s_uploads_are_file_parts() {
    let springfox_2 = swagger(
        "
        paths:
          /covers:
            post:
              operationId: upload
              consumes: [multipart/form-data]
              parameters:
                - {name: file, in: formData, type: ref}
                - {name: shelf, in: formData, type: ref}",
    );
    let call = springfox_2.serve().call("upload", json!({"shelf": "aGk="}));
    assert_lacks(&call.request().text(), &["filename"]);
    let file = "{file: {type: string, format: binary}}";
    let springfox_3 = Project::new(&format!("POST /covers as upload: {{query: {file}}}"));
    let springdoc = Project::new(&format!("POST /covers as upload: {{body: {file}}}"));
    for project in [springfox_2, springfox_3, springdoc] {
        let call = project.serve().call("upload", json!({"file": "aGk="}));
        let part = [r#"name="file"; filename="#, "\r\n\r\nhi\r\n"];
        assert_has(&call.request().text(), &part);
    }
}

#[test]
fn values_go_out_as_the_framework_means_them() {
    let mut server = Project::new(
        "
        POST /edits as edit:
          body:
            params: {type: object, additionalProperties: {type: object}}
            port: {type: string, format: int-or-string}
            change:
              allOf:
                - {type: object, required: [doc], properties: {doc: {type: string}}}
                - oneOf:
                    - {$ref: '#/components/schemas/Text'}
                    - {type: object, properties: {title: {type: string}}, additionalProperties: false}
        schemas:
          Text: {type: object, properties: {text: {type: string}}, additionalProperties: false}",
    )
    .serve();
    for body in [
        json!({"params": {"depth": 2, "since": "May"}, "port": 8080}),
        json!({"port": "8080", "change": {"doc": "d", "text": "a"}}),
    ] {
        assert_eq!(server.call("edit", body.clone()).request().json(), body);
    }
    for change in [
        json!({"doc": "d", "text": "a", "title": "b"}),
        json!({"doc": [], "text": "a"}),
    ] {
        let call = server.call("edit", json!({"change": change}));
        call.assert_refused(&["change"]);
    }
}

#[test]
fn the_type_of_a_patch_fits_its_body() {
    let project = swagger(
        "
        consumes:
          - application/json-patch+json
          - application/strategic-merge-patch+json
          - application/merge-patch+json
        paths:
          /a: {patch: {operationId: a, parameters: [{in: body, schema: {type: object}}]}}
          /b: {patch: {operationId: b, parameters: [{in: body, schema: {type: array}}]}}
          /c: {patch: {operationId: c, parameters: [{in: body, schema: {type: object}}]}}",
    );
    let curation =
        "include: all\ntools: {c: {operation: c, media_type: application/json-patch+json}}";
    let mut server = project.curation(curation).serve();
    let steps = json!([{"op": "remove", "path": "/size"}]);
    for (tool, body, kind) in [
        ("a", json!({"size": 3}), "application/merge-patch+json"),
        ("b", steps.clone(), "application/json-patch+json"),
        ("c", steps, "application/json-patch+json"),
    ] {
        let call = server.call(tool, json!({"body": body}));
        assert_eq!(call.request().header("content-type"), Some(kind));
        assert_eq!(call.request().json(), body);
    }
}

#[test]
fn an_example_is_listed_where_nothing_else_gives_the_form() {
    let mut server = Project::new(
        "
        GET /visits as visits:
          query:
            month: {type: string, example: '201907', description: The first month}
            day: {type: string, format: date, example: '2019-07-01'}
            city: {type: string, example: Ely, description: A city.}
            limit: {type: integer, example: 20}
            near: {type: string, example: 'https://ann:Xk39fLq2Zr@maps.test'}",
    )
    .serve();
    let listed = server.tool("visits");
    let month = &listed["inputSchema"]["properties"]["month"];
    assert_eq!(
        month["description"],
        r#"The first month. Such as "201907"."#
    );
    assert_eq!(listed.to_string().matches("Such as").count(), 1);
}

#[test]
fn an_operation_that_cannot_succeed_is_skipped_with_its_reason() {
    let report = Project::new(
        "
        GET /books as books:
        GET /feed as feed: {responses: {'101': {description: Switched.}}}
        GET /a as a: {header: {Shelf Mark!: string}}
        GET /b as b: {query: {size!: {type: integer, minimum: 5, maximum: 1}}}
        POST /c as c: {body: {code!: {type: string, minLength: 9, maxLength: 2}}}",
    )
    .inspect();
    assert_eq!(report["tools"].as_array().unwrap().len(), 1);
    let reasons = ["WebSocket", "`Shelf Mark`", "`size`", "`code`"];
    assert_has(&report["skipped"].to_string(), &reasons);
}

#[test]
fn a_server_warns_only_of_what_it_exposes() {
    let project = Project::new(
        "
        GET /books as books: {query: {a: {type: wanted}}, reply: Book}
        GET /staff as staff: {query: {b: {type: unwanted}}, reply: Clerk}
        schemas:
          Book: {title: {type: reached}}
          Clerk: {name: {type: unreached}, reads: Book}",
    )
    .curation("include: [{operation: books}]");
    let stderr = run(project.serve_command().arg("tools")).stderr;
    assert_has(&stderr, &["`wanted`", "`reached`"]);
    assert_lacks(&stderr, &["`unwanted`", "`unreached`"]);
    assert_has(
        &project.inspect().to_string(),
        &["`unwanted`", "`unreached`"],
    );
}

#[test]
fn a_postgrest_patch_needs_a_filter_s_form_and_no_other_column() {
    let mut server = swagger(
        "
        paths:
          /books:
            patch:
              parameters:
                - {$ref: '#/parameters/rowFilter.books.id'}
                - {in: body, schema: {$ref: '#/definitions/books'}}
        parameters:
          rowFilter.books.id: {name: id, in: query, type: string, format: uuid}
        definitions:
          books: {type: object, required: [id, title], properties: {id: {type: string}, title: {type: string}}}",
    )
    .serve();
    let filter = server.tool("patch_books")["inputSchema"]["properties"]["id"].to_string();
    assert_has(&filter, &["eq.5"]);
    assert_lacks(&filter, &["uuid"]);
    let call = server.call("patch_books", json!({"id": "eq.1", "title": "Emma"}));
    assert_eq!(call.lines(), ["PATCH /books?id=eq.1"]);
    assert_eq!(call.request().json(), json!({"title": "Emma"}));
}

#[test]
fn an_odata_batch_goes_out_as_it_is_written() {
    let spec = "POST /$batch as batch: {media: 'multipart/mixed;boundary=cut', body: string}";
    let text = "--cut\r\n\r\nGET Books HTTP/1.1\r\n--cut--";
    let call = Project::new(spec)
        .serve()
        .call("batch", json!({"body": text}));
    assert_eq!(call.request().text(), text);
    let declared = Some("multipart/mixed;boundary=cut");
    assert_eq!(call.request().header("content-type"), declared);
}

#[test]
fn a_branch_that_admits_nothing_does_not_hide_the_others() {
    let project = swagger(
        "
        paths:
          /a:
            get:
              parameters: [{name: size, in: query, schema: {anyOf: [{not: {}}, {type: integer}]}}]",
    );
    let listed = project.serve().tool("get_a");
    let size = &listed["inputSchema"]["properties"]["size"];
    assert_eq!(*size, json!({"anyOf": [{"type": "integer"}]}));
}

#[test]
fn an_untyped_part_is_a_file_only_when_it_is_given_as_one() {
    let mut server = Project::new(
        "
        openapi: 3.1.0
        POST /notes as add: {media: multipart/form-data, body: {type: object, properties: {note: true}}}",
    )
    .serve();
    for (note, sent) in [
        (json!("test"), "name=\"note\"\r\n\r\ntest\r\n"),
        (json!({"content": "test"}), r#"{"content":"test"}"#),
        (
            json!({"content": "aGk=", "filename": "a"}),
            "\r\n\r\nhi\r\n",
        ),
    ] {
        let call = server.call("add", json!({"note": note}));
        assert_has(&call.request().text(), &[sent]);
    }
    let listed = server.tool("add").to_string();
    assert_has(&listed, &["filename"]);
    assert_lacks(&listed, &["format"]);
}

#[test]
fn a_curation_means_the_spec_as_it_is_written() {
    let spec = "
        paths:
          /a: {get: {operationId: a}}
          /a{?x}: {get: {operationId: other}}
          /b/{id:[0-9]}: {get: {operationId: b, parameters: [{name: id, in: path, type: string}]}}
        x-ms-paths:
          /b?c=1: {get: {operationId: b}}";
    let curation = "include: [{path: /a}]\ntools: {one: {operation: b, arguments: {'id:[0-9]': {value: '1'}}}}";
    let mut server = swagger(spec).curation(curation).serve();
    let mut names = server.tool_names();
    names.sort();
    assert_eq!(names, ["a", "one"]);
    assert_eq!(server.call("one", json!({})).lines(), ["GET /b/1"]);
    let mut server = swagger(spec).curation("exclude: [{path: /a}]").serve();
    assert_lacks(&server.tool_names().join(" "), &["other"]);
}

#[test]
fn each_router_s_path_reaches_the_wire() {
    let project = swagger(
        r"
        paths:
          /rails/:id(.:format): {get: {operationId: rails}}
          /express/:id+: {get: {operationId: express}}
          /django/(?P<id>\d+)/$: {get: {operationId: django}}
          /slim[/{id}]: {get: {operationId: slim}}
          /go/{id...}: {get: {operationId: go}}
          /verbs/{id}/:void: {get: {operationId: verb}}
          /nets/{id}: {get: {operationId: net, parameters: [{name: id, in: path, type: string, pattern: '^[0-9.]+/\d+$'}]}}
          /v1/{id}: {get: {operationId: town, parameters: [{name: id, in: path, schema: {$ref: '#/definitions/Town'}}]}}
          /v2/{name=shelves/*}: {get: {}}
          /v2/{name=authors/*}: {get: {}}
          /c/(?:a|b): {get: {}}
        definitions:
          Town: {type: string, pattern: 'towns/[^/:]+'}",
    );
    let mut server = project.serve();
    for (tool, id, line) in [
        ("rails", "7", "GET /rails/7"),
        ("express", "a/b", "GET /express/a/b"),
        ("django", "7", "GET /django/7/"),
        ("slim", "7", "GET /slim/7"),
        ("go", "a/b", "GET /go/a/b"),
        ("verb", "7", "GET /verbs/7/:void"),
        ("net", "10.0.0.0/8", "GET /nets/10.0.0.0%2F8"),
        ("town", "towns/ely", "GET /v1/towns/ely"),
    ] {
        assert_eq!(server.call(tool, json!({"id": id})).lines(), [line]);
    }
    let call = server.call("town", json!({"id": "staff/towns/ely"}));
    call.assert_refused(&["pattern"]);
    let names = ["get_v2_by_name_shelves", "get_v2_by_name_authors"];
    assert_has(&server.tool_names().join(" "), &names);
    assert_has(
        &project.inspect()["skipped"].to_string(),
        &["regular expression"],
    );
}

#[test]
fn closed_unions_may_nest_and_stand_side_by_side() {
    let [a, b, c, d, e] = ["a", "b", "c", "d", "e"].map(|name| {
        format!("{{type: object, required: [{name}], properties: {{{name}: {{type: string}}}}, additionalProperties: false}}")
    });
    let mut server = swagger(&format!(
        "
        paths:
          /edits: {{post: {{operationId: edit, parameters: [{{in: body, schema: {{$ref: '#/definitions/Edit'}}}}]}}}}
        definitions:
          Inner: {{oneOf: [{b}, {c}]}}
          Edit:
            allOf:
              - {{type: object, properties: {{doc: {{type: string}}}}}}
              - oneOf: [{a}, {{$ref: '#/definitions/Inner'}}]
              - oneOf: [{d}, {e}]"
    ))
    .serve();
    let body = json!({"doc": "1", "c": "2", "e": "3"});
    assert_eq!(
        server.call("edit", json!({"body": body})).request().json(),
        body
    );
    for body in [
        json!({"b": "1", "c": "2", "e": "3"}),
        json!({"a": "1", "d": "2", "e": "3"}),
        json!({"a": "1", "d": "2", "f": "3"}),
    ] {
        server
            .call("edit", json!({"body": body}))
            .assert_refused(&["body"]);
    }
}

#[test]
fn a_required_parameter_with_no_choices_is_no_tool() {
    let report = Project::new(
        "
        openapi: 3.1.0
        GET /a as a: {query: {size!: {type: string, enum: []}}}
        GET /b as b: {query: {size: {type: string, enum: []}}}",
    )
    .inspect();
    assert_eq!(report["tools"].as_array().unwrap().len(), 1);
    assert_has(&report["skipped"].to_string(), &["`size`"]);
}

#[test]
fn the_example_of_a_list_or_a_body_reaches_its_argument() {
    let spec = "
openapi: 3.0.3
info: {title: Library, version: '1'}
paths:
  /a:
    post:
      operationId: add
      parameters: [{name: terms, in: query, example: [2019Q4], schema: {type: array, items: {type: string}}}]
      requestBody: {content: {application/json: {example: {to: 2021Q2}, schema: {$ref: '#/components/schemas/Span'}}}}
components:
  schemas:
    Span: {type: object, example: {from: 2020Q1}, properties: {from: {type: string}, to: {type: string}}}";
    let listed = Project::from_yaml(spec)
        .flags(&["--base-url", "$API"])
        .serve()
        .tool("add");
    for (name, text) in [
        ("terms", r#"Such as ["2019Q4"]."#),
        ("from", r#"Such as "2020Q1"."#),
        ("to", r#"Such as "2021Q2"."#),
    ] {
        assert_eq!(
            listed["inputSchema"]["properties"][name]["description"],
            text
        );
    }
}

#[test]
fn a_closed_rule_under_a_condition_stays_closed() {
    let spec = "
        openapi: 3.1.0
        POST /a as add:
          body:
            loan:
              type: object
              properties: {late: string}
              dependentSchemas: {late: {properties: {fee: {}}, additionalProperties: false}}";
    let mut server = Project::new(spec).serve();
    server
        .call("add", json!({"loan": {"late": "yes"}}))
        .assert_refused(&["loan"]);
    assert_eq!(
        server.call("add", json!({"loan": {"fee": 1}})).lines(),
        ["POST /a"]
    );
}
