//! How a model finds its way: instructions, a reply's shape, and where ids come from.

use openapi2mcp_tests::{Era, Project, Server, Value, assert_lacks, json};

const SEARCH: [&str; 2] = ["--listing", "search"];

fn instructions(project: &Project, era: Era) -> Value {
    project.serve_to(era, json!({})).client.greeting["instructions"].clone()
}

fn described(server: &mut Server, tool: &str, key: &str) -> Value {
    server.call("describe_tool", json!({"name": tool})).data()[key].take()
}

#[test]
fn a_server_says_what_its_api_is() {
    let project = Project::new(
        r##"
        info: {title: "City \"Library\"\n{{ 1 }}", version: "1", description: "# Intro\nLends **books**.\n\nMore."}
        GET /api/v1/maps as listMaps:
        GET /books as listBooks: {tags: [Books]}
        GET /books/{id} as getBook: {tags: [Books]}
        POST /loans as lend: {tags: [Loans]}"##,
    );
    let about = r#"Tools for the API "City \"Library\" {{ 1 }}". Its spec says: "Lends books.""#;
    let areas = format!("{about}\nFind a tool with search_tools. Main areas: ");
    let searched = project.clone().flags(&SEARCH);
    for era in Era::BOTH {
        assert_eq!(instructions(&project, era), about);
        assert_eq!(
            instructions(&searched, era),
            areas.clone() + r#"["Books","maps","Loans"]"#
        );
    }
    let reading = searched.clone().flags(&["--read-only"]);
    assert_eq!(
        instructions(&reading, Era::Legacy),
        areas + r#"["Books","maps"]"#
    );
    let curated = searched.curation("instructions: Help.");
    assert_eq!(instructions(&curated, Era::Legacy), "Help.");
}

#[test]
fn instructions_and_shapes_stay_short() {
    let fields = Vec::from_iter((0..500).map(|n| format!("field_{n}: integer"))).join(", ");
    let mut spec = format!(
        "info: {{title: {0}, description: {0}}}\n",
        "long ".repeat(500)
    );
    spec += &format!("GET /wide as wide: {{reply: {{{fields}}}}}\n");
    for n in 0..100 {
        spec += &format!("GET /things_of_kind_{n}:\n");
    }
    let mut server = Project::new(&spec).serve();
    assert!(
        server.client.greeting["instructions"]
            .as_str()
            .unwrap()
            .len()
            < 800
    );
    let shape = described(&mut server, "wide", "returns");
    let shape = shape.as_str().unwrap();
    assert!(
        shape.len() < 1600 && shape.ends_with(":number,…}"),
        "{shape}"
    );
}

const BOOKS: &str = "
    GET /books/{id} as getBook: {reply: Book}
    GET /books as listBooks: {reply: [Book]}
    GET /pages as pageBooks: {query: {page: integer}, reply: {total: integer, data: [Book]}}
    GET /wrapped as wrapped: {reply: {ok: boolean, data: Book}}
    GET /nothing as nothing:
    schemas:
      Book: {id: integer, due date: string, tags: [string], owner: Member, sequel: Book}
      Member: {name: string, password: string, phone: string, knock: {type: string, x-sensitive: true}}";

#[test]
fn a_shape_has_only_what_comes_back() {
    let book = r#"{id:number,"due date",tags:string[],owner:{name,phone},sequel:object}"#;
    let mut server = Project::new(BOOKS).serve();
    assert_eq!(described(&mut server, "get_book", "returns"), book);
    assert_eq!(
        described(&mut server, "list_books", "returns"),
        format!("{{result:{book}[]}}")
    );
    assert_eq!(described(&mut server, "nothing", "returns"), Value::Null);

    let curation = r#"
        tools:
          masked: {operation: getBook, result: {mask: [phone], withhold: [tags, sequel]}}
          picked: {operation: getBook, result: {select: [id, owner]}}
          opened: {operation: wrapped, envelope: data}
          inside: {operation: getBook, envelope: data, result: {withhold: [owner.name], select: [owner]}}
          paged:
            operation: pageBooks
            paginate: {by: page, argument: page, items: data}
            result: {select: [owner.name]}
          task:
            description: A task.
            steps: [{id: book, operation: getBook, arguments: {id: "1"}}]
            output: {owner: "{{ book.owner.name }}"}"#;
    let mut server = Project::new(BOOKS).curation(curation).serve();
    for (tool, shape) in [
        (
            "masked",
            r#"{id:number,"due date",owner:{name,phone:masked}}"#,
        ),
        ("picked", "{id:number,owner:{name,phone}}"),
        ("opened", book),
        ("inside", "{owner:{phone}}"),
        ("paged", "{items:{owner:{name}}[]}"),
        ("task", "{owner:any}"),
    ] {
        assert_eq!(described(&mut server, tool, "returns"), shape, "{tool}");
    }
}

const HARBOUR: &str = r##"
    GET /ships as listShips: {reply: [Ship]}
    POST /ships/search as searchShips: {body: {name: string}, reply: {hits: [Ship]}}
    GET /ships/{id} as getShip: {reply: Ship}
    GET /ships/{id}/crew as listCrew:
    DELETE /ships/{id}/crew/{number} as dismiss:
    GET /staff as listStaff: {reply: [Pilot]}
    POST /voyages as sail: {body: {pilot_id!: string, title!: string}}
    GET /weather/{day} as weather:
    GET /permits/{stamp} as getPermit:
    GET /permits/{stamp}/fees as getFees:
    GET /desk as desk:
      responses:
        "200":
          description: Done.
          links:
            a: {operationId: getPermit, parameters: {stamp: "$response.body#/s"}}
            b: {operationRef: "#/paths/~1permits~1%7Bstamp%7D~1fees/get", parameters: {path.stamp: "$response.body#/s"}}
            broken: {$ref: "#/nowhere"}
    schemas:
      Ship: {id: string}
      Pilot: {id: string}"##;

#[test]
fn ids_come_from_paths_schemas_and_links() {
    let mut server = Project::new(HARBOUR).flags(&SEARCH).serve();
    for (tool, lookups) in [
        ("get_ship", json!(["search_ships", "list_ships"])),
        (
            "dismiss",
            json!(["search_ships", "list_crew", "list_ships"]),
        ),
        ("sail", json!(["list_staff"])),
        ("get_permit", json!(["desk"])),
        ("get_fees", json!(["desk"])),
        ("weather", Value::Null),
        ("list_ships", Value::Null),
    ] {
        assert_eq!(described(&mut server, tool, "ids_from"), lookups, "{tool}");
    }
    let found = server.call("search_tools", json!({"query": "sail"})).data();
    assert_eq!(found["tools"][0]["ids_from"], json!(["list_staff"]));
}

#[test]
fn no_lookup_is_named_that_the_caller_lacks() {
    let project = Project::new(HARBOUR).flags(&SEARCH).flags(&["--read-only"]);
    let mut server = project.serve();
    assert_eq!(
        described(&mut server, "get_ship", "ids_from"),
        json!(["list_ships"])
    );
    let found = server.call("search_tools", json!({"query": "ships"}));
    assert_lacks(&found.text(), &["search_ships"]);
}
