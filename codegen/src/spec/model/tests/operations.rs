//! Operations, parameters, bodies, servers and references.

use super::*;
use crate::spec::load::Fetched;

fn parameters(operation: &Operation) -> Vec<String> {
    let describe = |parameter: &Parameter| {
        let flags = [
            (parameter.required, " required"),
            (parameter.explode, " explode"),
            (parameter.slashes, " slashes"),
        ];
        let flags: String = flags
            .into_iter()
            .filter_map(|(is_set, word)| is_set.then_some(word))
            .collect();
        format!(
            "{} {:?} {:?}{flags}",
            parameter.name, parameter.location, parameter.style
        )
    };
    operation.parameters.iter().map(describe).collect()
}

#[test]
fn swagger_parameters_become_styles_and_bodies() {
    let (api, warnings) = read(
        "swagger: 2.0
host: api.test
schemes: [http, https]
basePath: /v1/
produces: [text/xml]
securityDefinitions:
  login: {type: basic}
  app: {type: oauth2, flow: application, tokenUrl: /token}
paths:
  /scans:
    put:
      parameters: [{in: body, name: b, schema: {type: string, x-nullable: true}}]
      responses: {200: {description: Done, schema: {type: file}}}
    post:
      parameters:
        - {name: a, in: query, type: array, items: {type: integer}}
        - {name: b, in: query, type: array, items: {type: integer}, collectionFormat: tsv}
        - {name: c, in: query, type: array, items: {type: integer}, collectionFormat: multi}
        - {name: scan, in: formData, type: file, required: true}
        - {name: pages, in: formData, type: array, items: {type: integer}, collectionFormat: pipes}",
    );
    assert_warned(&warnings, &[]);
    let (put, post) = (&api.operations[0], &api.operations[1]);
    assert_eq!(put.server.as_deref(), Some("https://api.test/v1"));
    assert_eq!(body(put), json!({"type": "string", "nullable": true}));
    assert_eq!(put.replies[0].contents[0].media_type, "text/xml");
    assert_eq!(
        parameters(post),
        [
            "a Query Form",
            "b Query TabDelimited",
            "c Query Form explode"
        ]
    );
    let form = &post.body.as_ref().unwrap().contents[0];
    assert_eq!(
        (&*form.media_type, form.encodings["pages"].style),
        ("multipart/form-data", Some(Style::PipeDelimited))
    );
    assert_eq!(
        body(post)["properties"]["scan"],
        json!({"type": "string", "format": "binary"})
    );
    assert_eq!(body(post)["required"], json!(["scan"]));
    assert!(matches!(&api.schemes["login"].kind, SchemeKind::Http(word) if word == "basic"));
    assert!(
        matches!(&api.schemes["app"].kind, SchemeKind::OAuth { token_url: Some(url), .. } if url == "/token")
    );
}

#[test]
fn openapi_3_2_additions_are_read() {
    let (api, warnings) = read(
        "openapi: 3.2.0
paths:
  /logs:
    query:
      parameters:
        - {name: all, in: querystring, content: {application/json: {schema: {type: object}}}}
        - {name: seen, in: cookie, style: cookie, schema: {type: string}}
      requestBody: {content: {application/jsonl: {$ref: '#/components/mediaTypes/Lines'}}}
    additionalOperations: {PURGE: {}}
components:
  mediaTypes: {Lines: {itemSchema: {type: string, xml: {nodeType: attribute}}}}",
    );
    assert_warned(&warnings, &[]);
    assert_eq!(
        [
            api.operations[0].method.as_str(),
            api.operations[1].method.as_str()
        ],
        ["QUERY", "PURGE"]
    );
    assert_eq!(
        parameters(&api.operations[0]),
        ["all QueryString Form explode", "seen Cookie Cookie explode"]
    );
    assert_eq!(
        body(&api.operations[0]),
        json!({"type": "array", "items": {"type": "string", "xml": {"attribute": true}}})
    );
}

#[test]
fn parameters_are_fitted_to_the_path() {
    let (api, warnings) = read(
        "openapi: 3.0.0
paths:
  /{bucket}/{key+}?mode={mode}#{variant}:
    parameters: [{name: X-Trace, in: header, required: true}, {name: key, in: path, style: form}]
    get:
      parameters: [{name: x-trace, in: header}, {name: stale, in: path}, {name: mode, in: query}]",
    );
    let expected = [
        "x-trace Header Simple",
        "key Path Simple required slashes",
        "mode Path Simple required",
        "bucket Path Simple required",
    ];
    assert_eq!(parameters(&api.operations[0]), expected);
    assert_warned(
        &warnings,
        &[
            "4: the style `form`",
            "5: `{bucket}`",
            "6: the path parameter `stale`",
        ],
    );
}

#[test]
fn the_most_specific_server_and_security_apply() {
    let (api, _) = read(
        "openapi: 3.0.0
servers: [{url: /relative}, {url: 'https://{zone}.api.test/', variables: {zone: {default: eu}}}]
security: [{key: []}]
paths:
  /a: {get: {x-internal: true}, put: {security: [], servers: [{url: 'https://{unknown}.test'}]}}
  /b: {servers: [{url: //files.test}], get: {security: [{}, {app: [read]}], x-mcp: {name: fetch}}}",
    );
    let servers: Vec<_> = api
        .operations
        .iter()
        .map(|operation| operation.server.as_deref())
        .collect();
    assert_eq!(
        servers,
        [
            Some("https://eu.api.test"),
            None,
            Some("https://files.test")
        ]
    );
    let sizes: Vec<Vec<_>> = api
        .operations
        .iter()
        .map(|operation| operation.security.iter().map(Vec::len).collect())
        .collect();
    assert_eq!(sizes, [vec![1], vec![], vec![0, 1]]);
    assert_eq!(
        (
            api.operations[0].hidden_by,
            api.operations[2].tool_name.as_deref()
        ),
        (Some("x-internal"), Some("fetch"))
    );
}

#[test]
fn a_relative_server_follows_the_specs_url_but_not_its_login() {
    let bytes = b"{openapi: 3.0.0, servers: [{url: ../v2}], paths: {/a: {get: {}}}}";
    let fetch = Box::new(|url: &url::Url, _| {
        Ok(Fetched {
            url: url.clone(),
            bytes: bytes.to_vec(),
        })
    });
    let source = Source::Url(
        "https://reader:secret@api.test/docs/spec?key=1"
            .parse()
            .unwrap(),
    );
    let mut diagnostics = Diagnostics::default();
    let document = Loader::new(Options {
        fetch: Some(fetch),
        ..Options::default()
    })
    .spec(&source, &[], &mut diagnostics);
    let operation = &build(document.unwrap(), &mut diagnostics).operations[0];
    assert_eq!(operation.server.as_deref(), Some("https://api.test/v2"));
    assert_eq!(&*operation.origin.file, "https://api.test/docs/spec");
}

#[test]
fn references_are_relative_to_their_own_file() {
    let (api, warnings) = read_files(&[
        (
            "spec.yaml",
            "openapi: 3.0.0\npaths: {/a: {$ref: 'my paths/a.yaml'}}\ncomponents: {schemas: {Note: {$ref: note.json}}}",
        ),
        (
            "my paths/a.yaml",
            "put: {requestBody: {content: {application/json: {schema: {$ref: ../note.json}}}}}",
        ),
        (
            "note.json",
            r##"{"type": "array", "items": {"$ref": "#/x-parts/a~1b%20~0"}, "x-parts": {"a/b ~": {"type": "boolean"}}}"##,
        ),
    ]);
    assert_warned(&warnings, &[]);
    assert_eq!(body(&api.operations[0]), json!({"$ref": "Note"}));
    let item = api.schemas["Note"]
        .items
        .as_ref()
        .unwrap()
        .reference
        .as_ref()
        .unwrap();
    assert_eq!(json!(api.schemas[item]), json!({"type": "boolean"}));
}

#[test]
fn what_is_broken_costs_only_the_requests_that_need_it() {
    let (api, warnings) = read(
        "openapi: 3.0.0
paths:
  /a:
    get: {responses: {200: {content: {application/json: {schema: {$ref: '#/x/Outer'}}}}, 404: {$ref: '#/gone'}}}
    put: {requestBody: {content: {application/json: {schema: {$ref: '#/x/Outer'}}}}}
    post: {parameters: [{$ref: '#/x/Loop'}]}
    patch: {requestBody: {$ref: absent.yaml}}
    delete: {parameters: [{name: n, in: query, schema: {$ref: 'https://other.test/n.json'}}]}
    head: null
x:
  Outer: {type: array, items: {$ref: '#/x/Lost'}}
  Loop: {$ref: '#/x/Loop'}",
    );
    assert_eq!(api.operations[0].unsupported, None);
    assert_eq!(api.schemas["Lost"], Schema::default());
    let causes = [
        "#/x/Lost",
        "loop",
        "no such file",
        "--allow-remote-refs",
        "not an object",
    ];
    for (operation, cause) in api.operations[1..].iter().zip(causes) {
        assert!(
            operation.unsupported.as_ref().unwrap().contains(cause),
            "{cause}"
        );
    }
    assert_warned(
        &warnings,
        &[
            "4: the reference `#/gone`",
            "6: the",
            "7: cannot",
            "8: cannot",
            "9: HEAD",
            "11: the",
        ],
    );
}

#[test]
fn multipart_files_need_no_format_in_3_1() {
    let (api, _) = read(
        "openapi: 3.1.0
paths:
  /a:
    post:
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, properties: {logo: {contentMediaType: image/png}, scan: {}}}
            encoding: {scan: {contentType: application/pdf}}",
    );
    let file = json!({"type": "string", "format": "binary"});
    assert_eq!(
        body(&api.operations[0])["properties"],
        json!({"logo": file, "scan": {}})
    );
    let encodings = &api.operations[0].body.as_ref().unwrap().contents[0].encodings;
    assert_eq!(encodings["logo"].media_type.as_deref(), Some("image/png"));
}

#[test]
fn references_that_multiply_a_spec_meet_the_size_limit() {
    let paths: Value = (0..400)
        .map(|index| (format!("/p{index}"), json!({"$ref": "#/item"})))
        .collect();
    let item = json!({"summary": "x".repeat(1 << 20)});
    let (_, errors) = read(&json!({"openapi": "3.0.0", "paths": paths, "item": item}).to_string());
    assert_warned(&errors, &["larger than the limit of 256 MiB"]);
}
