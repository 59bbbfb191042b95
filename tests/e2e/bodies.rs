//! Request bodies on the wire: JSON of any shape, forms, multipart, XML, text and bytes.

use openapi2mcp_tests::{Project, Request, assert_has, assert_lacks, json};

#[test]
fn the_properties_of_an_object_are_arguments_beside_the_parameters() {
    let mut server = Project::new("DELETE /shelves/{shelf} as clear: {query: {quiet: boolean}, body: {reason!: string, keep: [string]}}").serve();
    assert_eq!(
        server.arguments("clear"),
        ["keep", "quiet", "reason!", "shelf!"]
    );
    let call = server.call(
        "clear",
        json!({"shelf": "4", "quiet": true, "reason": "damp", "keep": []}),
    );
    assert_eq!(call.request().line(), "DELETE /shelves/4?quiet=true");
    assert_eq!(
        call.request().header("content-type"),
        Some("application/json")
    );
    assert_eq!(call.request().json(), json!({"reason": "damp", "keep": []}));
}

#[test]
fn any_other_body_is_one_argument() {
    for (schema, value) in [
        ("[{isbn: string}]", json!([{"isbn": "978"}])),
        ("string", json!("a \"quoted\" note")),
        ("integer", json!(0)),
        ("boolean", json!(false)),
        ("object", json!({"any": {"thing": null}})),
        (
            "{type: object, additionalProperties: string}",
            json!({"en": "Tides"}),
        ),
        (
            "{anyOf: [{isbn!: string}, {issn!: string}]}",
            json!({"issn": "1"}),
        ),
    ] {
        let mut server = Project::new(&format!("POST /things as add: {{body: {schema}}}")).serve();
        assert_eq!(server.arguments("add"), ["body!"], "{schema}");
        assert_eq!(
            server.call("add", json!({"body": value})).request().json(),
            value
        );
    }
}

#[test]
fn an_empty_body_is_sent_only_if_it_is_required() {
    let mut server = Project::new(
        "
        POST /a as required: {body: {note: string}}
        POST /b as optional: {requestBody: {content: {application/json: {schema: {type: object, properties: {note: {type: string}}}}}}}",
    )
    .serve();
    assert_eq!(server.call("required", json!({})).request().text(), "{}");
    let call = server.call("optional", json!({}));
    assert_eq!(
        (
            call.request().text().as_str(),
            call.request().header("content-type")
        ),
        ("", None)
    );
    assert_eq!(
        server
            .call("optional", json!({"note": "x"}))
            .request()
            .json(),
        json!({"note": "x"})
    );
}

#[test]
fn the_best_media_type_is_chosen_and_sent_as_declared() {
    let ranked = [
        "application/vnd.library.v2+json",
        "application/x-www-form-urlencoded",
        "multipart/form-data",
        "application/xml",
    ];
    for best in 0..ranked.len() {
        let schema = "{schema: {type: object, properties: {note: {type: string}}}}";
        let content: String = ranked[best..]
            .iter()
            .rev()
            .map(|media| format!("{media}: {schema}, "))
            .collect();
        let mut server = Project::new(&format!(
            "POST /notes as add: {{requestBody: {{content: {{text/plain: {{}}, {content}}}}}}}"
        ))
        .serve();
        let call = server.call("add", json!({"note": "x"}));
        assert_eq!(
            call.request()
                .header("content-type")
                .unwrap()
                .split(';')
                .next(),
            Some(ranked[best])
        );
    }
}

#[test]
fn a_form_is_escaped_and_nests_where_its_encoding_says() {
    let mut server = Project::new(
        "
        POST /loans as lend:
          media: application/x-www-form-urlencoded
          encoding: {books: {style: deepObject, explode: true}, days: {style: form, explode: false}}
          body: {memo: string, genres: [string], days: [integer], books: [{isbn: string, marks: object}]}",
    )
    .serve();
    let books = json!([{"isbn": "978"}, {"isbn": "979", "marks": {"worn": true}}]);
    let call = server.call(
        "lend",
        json!({"memo": "1+1=2 & ü", "genres": ["sea", "war"], "days": [1, 5], "books": books}),
    );
    assert_eq!(
        call.request().form(),
        [
            "books[0][isbn]=978",
            "books[1][isbn]=979",
            "books[1][marks][worn]=true",
            "days=1,5",
            "genres=sea",
            "genres=war",
            "memo=1+1=2 & ü"
        ]
    );
}

/// The head and the content of each part of a multipart body.
fn parts(request: &Request) -> Vec<(String, String)> {
    let (_, boundary) = request
        .header("content-type")
        .unwrap()
        .split_once("boundary=")
        .unwrap();
    let body = format!("\r\n{}", request.text());
    let (parts, _) = body
        .split_once(&format!("\r\n--{boundary}--"))
        .expect("a closing boundary");
    let delimiter = format!("\r\n--{boundary}\r\n");
    let split = parts
        .split(&delimiter)
        .skip(1)
        .map(|part| part.split_once("\r\n\r\n").unwrap());
    split
        .map(|(head, content)| (head.to_owned(), content.to_owned()))
        .collect()
}

const SCANS: &str = "POST /scans as upload: {media: multipart/form-data, body: {dpi: integer, book: {isbn: string}, pages: [file]}}";

#[test]
fn multipart_has_a_part_for_each_field_and_file() {
    let named = json!({"content": "YmFjaw==", "filename": "back.png", "media_type": "image/png"});
    let call = Project::new(SCANS).serve().call(
        "upload",
        json!({"dpi": 300, "book": {"isbn": "978"}, "pages": ["ZnJvbnQ=", named]}),
    );
    let parts = parts(call.request());
    let contents: Vec<_> = parts.iter().map(|(_, content)| content).collect();
    assert_eq!(contents, ["300", r#"{"isbn":"978"}"#, "front", "back"]);
    assert_lacks(&parts[0].0, &["filename"]);
    assert_has(&parts[1].0, &["name=\"book\"", "application/json"]);
    assert_has(&parts[2].0, &["name=\"pages\"", "filename=\""]);
    assert_has(
        &parts[3].0,
        &["name=\"pages\"", "filename=\"back.png\"", "image/png"],
    );
}

#[test]
fn a_file_is_never_a_path_and_its_name_cannot_add_a_header() {
    let mut server = Project::new(SCANS).file("private.txt", "A diary.").serve();
    server
        .call("upload", json!({"pages": ["./private.txt"]}))
        .assert_refused(&["base64"]);
    for key in ["filename", "media_type"] {
        let call = server.call(
            "upload",
            json!({"pages": [{"content": "eA==", key: "a\"\r\nX-Added: 1"}]}),
        );
        call.sent
            .iter()
            .for_each(|request| assert_lacks(&request.text(), &["\r\nX-Added"]));
    }
}

#[test]
fn bytes_and_text_are_sent_as_they_are() {
    let mut server = Project::new(
        "
        PUT /cover as cover: {media: image/png, body: file}
        PUT /list as list: {media: text/csv, body: string}",
    )
    .serve();
    let cover = server.call("cover", json!({"body": "AP/+DQo="}));
    assert_eq!(
        (
            cover.request().header("content-type"),
            &cover.request().body[..]
        ),
        (Some("image/png"), &b"\0\xff\xfe\r\n"[..])
    );
    server
        .call("cover", json!({"body": "a picture, please"}))
        .assert_refused(&["base64"]);
    let list = server.call("list", json!({"body": "isbn,title\n978,\"Öl\"\n"}));
    assert_eq!(
        (
            list.request().header("content-type"),
            list.request().text().as_str()
        ),
        (Some("text/csv"), "isbn,title\n978,\"Öl\"\n")
    );
}

#[test]
fn xml_follows_the_hints_of_the_schema_and_escapes_values() {
    let mut server = Project::new(
        "
        POST /records as add: {media: application/xml, body: Record}
        schemas:
          Record:
            lang: {type: string, xml: {attribute: true}}
            title: {type: string, xml: {name: Title}}
            genres: {type: array, xml: {wrapped: true}, items: {type: string, xml: {name: genre}}}
            year: [integer]",
    )
    .serve();
    let call = server.call("add", json!({"lang": "e\"n", "title": "</Title>&", "genres": ["sea", "war"], "year": [1990, 1991]}));
    assert_has(
        &call.request().text(),
        &[
            "<Record lang=\"e&quot;n\">",
            "<Title>&lt;/Title",
            "&amp;</Title>",
            "<genres><genre>sea</genre><genre>war</genre></genres>",
            "<year>1990</year><year>1991</year></Record>",
        ],
    );
}
