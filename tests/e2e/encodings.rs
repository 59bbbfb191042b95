//! How forms, parts, sequences and charsets are written, by the letter of OpenAPI and the RFCs.

use openapi2mcp_tests::{Project, Reply, assert_has, assert_lacks, json};

#[test]
fn an_encoding_holds_on_a_union_and_on_a_whole_query() {
    let mut server = Project::new(
        "
        openapi: 3.2.0
        POST /a as pay:
          media: application/x-www-form-urlencoded
          body: {oneOf: [{card!: string, meta: object}, {bank!: string, tags: [string], link: string}]}
          encoding: &encoding
            meta: {style: deepObject}
            tags: {explode: false, contentType: application/json}
            link: {allowReserved: true}
        GET /a as find:
          parameters:
            - name: query
              in: querystring
              content: {application/x-www-form-urlencoded: {schema: {type: object}, encoding: *encoding}}",
    )
    .serve();
    let form = json!({"bank": "b", "meta": {"a": 1}, "tags": ["x", "y"], "link": "a%2Bb/c?d%", "more": {"b": 2}});
    let sent = "bank=b&meta%5Ba%5D=1&tags=x,y&link=a%2Bb/c?d%25&more=%7B%22b%22%3A2%7D";
    assert_eq!(
        server.call("pay", json!({"body": form})).request().text(),
        sent
    );
    let call = server.call("find", json!({"query": form}));
    assert_eq!(call.request().target, format!("/a?{sent}"));
}

#[test]
fn a_part_is_written_by_its_version_and_its_content_type() {
    let spec = "
        POST /a as upload:
          media: multipart/form-data
          body: Upload
          encoding:
            tags: {style: form, explode: false}
            link: {style: deepObject}
            home: {contentType: 'application/xml, application/json'}
        schemas:
          Upload:
            type: object
            properties: {tags: [string], link: object, scan: {type: any}, home: {city: {type: string, xml: {attribute: true}}}}";
    let given = json!({"tags": ["x", "y"], "link": {"a": 1}, "scan": {"content": "aGk=", "filename": "scan"}, "home": {"city": "Oslo"}});
    for (version, parts) in [
        ("3.0.4", ["\"tags\"\r\n\r\nx\r\n", r#"{"content":"aGk=","#]),
        (
            "3.1.1",
            ["\"tags\"\r\n\r\nx,y\r\n", "octet-stream\r\n\r\nhi\r\n"],
        ),
    ] {
        let mut server = Project::new(&format!("{spec}\n        openapi: {version}")).serve();
        let body = server.call("upload", given.clone()).request().text();
        assert_has(&body, &parts);
        assert_has(
            &body,
            &["\"link[a]\"", "application/xml\r\n", "<home city=\"Oslo\">"],
        );
    }
}

#[test]
fn a_list_is_sent_as_its_sequential_media_type() {
    let mut server = Project::new(
        "
        openapi: 3.2.0
        POST /a as records: {requestBody: {content: {application/geo+json-seq: {itemSchema: {type: object}}}}}
        POST /b as events: {requestBody: {content: {text/event-stream: {itemSchema: {type: object}}}}}
        POST /c as parts:
          requestBody:
            content:
              multipart/mixed:
                schema: {type: array, prefixItems: [{type: object}], items: {}}
                itemEncoding: {contentType: image/png}
                prefixEncoding: [{}]",
    )
    .serve();
    let body = json!({"body": [{"data": "a\nb"}, {"data": 2}]});
    let text = server.call("records", body.clone()).request().text();
    assert_eq!(text, "\x1e{\"data\":\"a\\nb\"}\n\x1e{\"data\":2}\n");
    let text = server.call("events", body).request().text();
    assert_eq!(text, "data: a\ndata: b\n\ndata: 2\n\n");
    let text = server
        .call("parts", json!({"body": [{"a": 1}, "aGk="]}))
        .request()
        .text();
    assert_has(
        &text,
        &["application/json\r\n\r\n{\"a\":1}", "image/png\r\n\r\nhi"],
    );
    assert_lacks(&text, &["form-data"]);
}

#[test]
fn declared_events_come_back_as_a_filtered_list() {
    let mut server = Project::new(
        "
        openapi: 3.2.0
        GET /a as watch:
          responses:
            '200':
              description: Changes.
              content:
                text/event-stream: {itemSchema: {type: object, properties: {data: {type: string}}}}
                application/json: {schema: {type: object, properties: {motto: {type: string, x-sensitive: true}}}}",
    )
    .serve();
    let stream = ": ping\r\n\r\nevent: a\nretry: 5\nother: x\ndata: one\ndata:two\n\nid: 7\ndata: {\"motto\":\"HUSH\",\"n\":1}\n\n";
    let call = server
        .reply(Reply::new("text/event-stream", stream))
        .call("watch", json!({}));
    assert_eq!(
        call.data()["result"][0],
        json!({"event": "a", "retry": 5, "data": "one\ntwo"})
    );
    assert_eq!(call.data()["result"][1]["id"], "7");
    assert_lacks(&call.text(), &["HUSH"]);
}

#[test]
fn text_goes_and_comes_in_its_declared_charset() {
    let mut server = Project::new(
        "
        POST /a as text: {media: 'text/plain; charset=ISO-8859-1', body: string}
        POST /b as form: {media: 'application/x-www-form-urlencoded; charset=windows-1251', body: {name: string}}
        POST /c as xml: {media: 'application/xml; charset=windows-1251', body: {name: string}}",
    )
    .serve();
    assert_eq!(
        server.call("text", json!({"body": "é"})).request().body,
        b"\xe9"
    );
    server
        .call("text", json!({"body": "€"}))
        .assert_refused(&["charset"]);
    assert_eq!(
        server.call("form", json!({"name": "Да"})).request().text(),
        "name=%C4%E0"
    );

    let xml =
        b"<?xml version=\"1.0\" encoding=\"windows-1251\"?><root><name>\xc4\xe0</name></root>";
    server.reply(Reply::new("application/xml", &xml[..]));
    let call = server.call("xml", json!({"name": "Да"}));
    assert_eq!(call.request().body, xml);
    assert_has(&call.text(), &["Да"]);
    server.reply(Reply::new("application/xml; charset=iso-8859-1", &xml[..]));
    assert_has(&server.call("xml", json!({})).text(), &["Äà"]);
}
