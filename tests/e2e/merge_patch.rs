//! In a merge patch (RFC 7396) a null removes a member.

use openapi2mcp_tests::{Project, Server, json};

const SPEC: &str = "
    PATCH /members/{id} as edit:
      media: application/merge-patch+json
      query: {notify: boolean}
      body:
        version!: integer
        nickname: string
        role: {enum: [reader, admin]}
        address: Address
        earlier: [Address]
        labels: {type: object, additionalProperties: {type: string}}
        account: {login: {user: string, password: string}}
        card: {branch: string, colour: string}
        badge: {note: string, colour: string}
    PATCH /notes as editNotes:
      media: application/merge-patch+json
      body: {type: object, additionalProperties: {type: string}}
    PATCH /tags as editTags:
      media: application/merge-patch+json
      body: {type: object, properties: {main: {type: string}}, additionalProperties: {type: string}}
    PATCH /shelves as editShelf: {body: {name: string, address: Address}}
    schemas:
      Address: {flat: string, next: Address}";

const CURATION: &str = "
    include: all
    tools:
      edit:
        operation: edit
        arguments:
          role: {enum: [reader]}
          card.branch: {value: main}
          badge.note: {hide: true}
      clear:
        description: Clear.
        steps: [{id: a, operation: edit, arguments: {id: '1', version: 1, nickname: null, address: {flat: null}}}]";

fn serve() -> Server {
    Project::new(SPEC).curation(CURATION).serve()
}

#[test]
fn nulls_are_sent_at_any_depth_of_objects() {
    let mut server = serve();
    let call = server.call(
        "edit",
        json!({
            "id": "1", "notify": null, "version": 1, "nickname": null, "labels": {"old": null},
            "address": {"next": {"flat": null}}, "earlier": [{"flat": null}], "card": {"colour": null},
        }),
    );
    assert_eq!(call.request().line(), "PATCH /members/1");
    assert_eq!(
        call.request().json(),
        json!({
            "version": 1, "nickname": null, "labels": {"old": null}, "address": {"next": {"flat": null}},
            "earlier": [{}], "card": {"colour": null, "branch": "main"},
        })
    );
    let call = server.call("edit_tags", json!({"main": null, "old": null}));
    assert_eq!(call.request().json(), json!({"main": null, "old": null}));
    let call = server.call("edit_notes", json!({"body": {"old": null}}));
    assert_eq!(call.request().json(), json!({"old": null}));
    assert_eq!(
        server.call("clear", json!({})).request().json(),
        json!({"version": 1, "nickname": null, "address": {"flat": null}})
    );
    let call = server.call(
        "edit_shelf",
        json!({"name": null, "address": {"flat": null}}),
    );
    assert_eq!(call.request().json(), json!({"address": {}}));
}

#[test]
fn no_null_removes_what_the_model_cannot_set() {
    let mut server = serve();
    for (name, value, words) in [
        ("version", json!(null), "cannot be removed"),
        ("role", json!(null), "cannot be removed"),
        ("account", json!(null), "cannot be removed"),
        ("account", json!({"login": null}), "cannot be removed"),
        (
            "account",
            json!({"login": {"password": null}}),
            "cannot be set",
        ),
        ("card", json!(null), "cannot be removed"),
        ("card", json!({"branch": null}), "cannot be set"),
        ("badge", json!(null), "cannot be removed"),
        ("badge", json!({"note": null}), "cannot be set"),
    ] {
        let mut arguments = json!({"id": "1", "version": 1});
        arguments[name] = value;
        server
            .call("edit", arguments)
            .assert_refused(&[name, words]);
    }
}

#[test]
fn the_listing_allows_the_nulls_that_are_sent() {
    let tool = serve().tool("edit");
    let listed = &tool["inputSchema"]["properties"];
    let removable = json!({"anyOf": [{"type": "string"}, {"type": "null"}]});
    assert_eq!(listed["nickname"], removable);
    assert_eq!(
        listed["address"]["anyOf"][0]["properties"]["flat"],
        removable
    );
    assert_eq!(
        listed["labels"]["anyOf"][0]["additionalProperties"],
        removable
    );
    assert_eq!(listed["card"]["properties"]["colour"], removable);
    assert_eq!(
        listed["earlier"]["anyOf"][0]["items"]["properties"]["flat"],
        json!({"type": "string"})
    );
    for name in ["notify", "version", "role", "account", "card", "badge"] {
        assert!(listed[name]["type"].is_string(), "{name}");
    }
}
