//! Listed schemas as hosts read them: open objects, their count of bytes, and types for results.

use openapi2mcp_tests::{Project, Value, assert_lacks, json};

#[test]
fn an_object_that_takes_more_than_it_names_says_so() {
    let mut server = Project::new(
        "
        POST /books as add:
           body:
             free: {type: object}
             said: {type: object, properties: {a: string}, additionalProperties: true}
             counts: {type: object, additionalProperties: integer}
             shut: {type: object, additionalProperties: false}
             plain: {a: string}
             rows: [{type: object}]
             either: {type: object, properties: {a: string}, anyOf: [{b: string}, {c: string}]}
             loop: Node
        schemas:
           Node: {next: Node}",
    )
    .serve();
    let tool = server.tool("add");
    for (pointer, others) in [
        ("/free", json!(true)),
        ("/said", json!(true)),
        ("/counts", json!({"type": "integer"})),
        ("/shut", json!(false)),
        ("/plain", Value::Null),
        ("/rows/items", json!(true)),
        ("/either", json!(true)),
        ("/either/anyOf/0", json!(true)),
        ("/loop/properties/next", json!(true)),
    ] {
        let schema = tool["inputSchema"]["properties"].pointer(pointer).unwrap();
        assert_eq!(schema["additionalProperties"], others, "{pointer}");
    }
}

#[test]
fn the_arguments_of_a_searched_tool_are_open() {
    let project = Project::new("POST /books as add:").flags(&["--listing", "search"]);
    let mut server = project.serve();
    for name in ["call_read_tool", "call_write_tool"] {
        let arguments = &server.tool(name)["inputSchema"]["properties"]["arguments"];
        assert_eq!(arguments["additionalProperties"], true);
    }
}

/// What Codex adds before it measures a schema.
fn fill_in(schema: &mut Value) {
    let Some(node) = schema.as_object_mut() else {
        return;
    };
    if node.contains_key("enum") {
        node.entry("type").or_insert("string".into());
    }
    if node.get("type") == Some(&json!("object")) {
        node.entry("properties").or_insert(json!({}));
    }
    for (key, value) in node {
        match (&**key, value) {
            ("properties", Value::Object(members)) => members.values_mut().for_each(fill_in),
            ("anyOf", Value::Array(branches)) => branches.iter_mut().for_each(fill_in),
            ("items" | "additionalProperties", inner) => fill_in(inner),
            _ => {}
        }
    }
}

#[test]
fn a_schema_fits_once_a_host_has_filled_it_in() {
    let kinds = [
        "type: object",
        "enum: [1, a]",
        "type: array, items: {type: object}",
    ];
    let mut spec = String::new();
    for count in 20..45 {
        spec += &format!("POST /forms/{count}:\n  body:\n");
        for n in 0..count {
            let (kind, words) = (kinds[n % 3], "Some words. ".repeat(7));
            spec += &format!("    part{n}: {{{kind}, description: {words}}}\n");
        }
    }
    let mut sizes = Vec::new();
    for mut tool in Project::new(&spec).serve().client.tools() {
        fill_in(&mut tool["inputSchema"]);
        sizes.push(tool["inputSchema"].to_string().len());
    }
    let largest = sizes.into_iter().max().unwrap();
    assert!((4800..=5000).contains(&largest), "{largest}");
}

const SHELVES: &str = "
    GET /books as listBooks: {reply: [Book]}
    GET /shelf as getShelf:
      query: {page: integer}
      reply: {books: [Book], grid: [[integer]], by.room: {type: object, additionalProperties: Book}}
    schemas:
      Book: {id: integer, title: {type: string, nullable: true}, owner: {name: string, password: string}}";

fn members(curation: &str) -> Value {
    let project = Project::new(SHELVES).curation(&format!("tools: {{run: {curation}}}"));
    let mut schema = project.serve().tool("run")["outputSchema"].take();
    assert_eq!(schema["additionalProperties"], true);
    assert_lacks(&schema.to_string(), &["required", "password"]);
    schema["properties"].take()
}

fn or_anything(declared: Value) -> Value {
    json!({"anyOf": [declared, {}]})
}

fn list_of_ids() -> Value {
    let book = json!({"type": "object", "properties": {"id": {"type": "integer"}}});
    or_anything(json!({"type": "array", "items": book}))
}

#[test]
fn a_result_has_the_declared_types_and_admits_any_other() {
    let grid = json!({"type": "array", "items": {"type": "array", "items": {"type": "integer"}}});
    let title = json!({"anyOf": [{"type": "string"}, {"type": "null"}]});
    let book =
        json!({"type": "object", "properties": {"title": title, "owner": {"type": "object"}}});
    assert_eq!(
        members(
            "{operation: getShelf, result: {select: [books.id, grid, by.room.*.title, by.room.*.owner]}}"
        ),
        json!({
            "books": list_of_ids(),
            "grid": or_anything(grid),
            "by.room": or_anything(json!({"type": "object", "additionalProperties": book})),
        })
    );
}

#[test]
fn a_list_is_declared_where_the_result_has_it() {
    let select = "result: {select: [id]}";
    assert_eq!(
        members(&format!("{{operation: listBooks, {select}}}")),
        json!({"result": list_of_ids()})
    );
    let pages = "operation: getShelf, paginate: {by: page, argument: page, items: books}";
    assert_eq!(
        members(&format!("{{{pages}, {select}}}")),
        json!({"items": list_of_ids(), "_next": {"type": "string"}})
    );
    assert_eq!(
        members(&format!(
            "{{description: All., steps: [{{id: all, {pages}}}], {select}}}"
        )),
        json!({"result": list_of_ids()})
    );
}

#[test]
fn a_task_has_the_types_of_what_its_output_names() {
    let task = "{description: Count., steps: [{id: shelf, operation: getShelf}], output: {
        books: '{{ shelf.books }}', count: '{{ shelf.books | length }}', note: 'Of {{ shelf.grid }}'}}";
    assert_eq!(
        members(task),
        json!({
            "books": or_anything(json!({"type": "array", "items": {"type": "object"}})),
            "count": {},
            "note": or_anything(json!({"type": "string"})),
        })
    );
}
