//! What `docs/security.md` guarantees of replies, in every format that it names. The harness fails
//! a test in which `HUSH` comes back.

use base64::prelude::{BASE64_STANDARD, Engine};
use openapi2mcp_tests::{Project, Reply, Server, assert_has, assert_lacks, json};

/// One member in each format. Its `memo` has the value `@`.
#[rustfmt::skip]
const FORMATS: [(&str, &str); 8] = [
    ("application/json", r#"{"name": "Ada", "id": "m1", "memo": "@"}"#),
    ("application/x-ndjson", "{\"name\": \"Ada\"}\n{\"memo\": \"@\"}\n"),
    ("application/xml", "<member><name>Ada</name><memo>@</memo></member>"),
    ("text/html", "<html><dl><dt>name</dt><dd>Ada</dd><dt>memo</dt><dd>@</dd></dl></html>"),
    ("application/yaml", "name: Ada\nid: m1\nmemo: \"@\"\n"),
    ("text/csv", "name,id,memo\nAda,m1,\"@\"\n"),
    ("application/x-www-form-urlencoded", "name=Ada&id=m1&memo=@"),
    ("text/event-stream", "event: joined\ndata: {\"name\": \"Ada\", \"memo\": \"@\"}\n\n"),
];

fn members(curation: &str) -> Project {
    let spec = "
        GET /member as read: {reply: Member}
        schemas: {Member: {name: string, memo: string, users: {type: object}}}";
    Project::new(spec).curation(curation)
}

fn shown(server: &mut Server, reply: impl Into<Reply>) -> String {
    server.reply(reply).call("read", json!({})).text()
}

#[test]
fn each_kind_of_rule_holds_in_every_format_and_status() {
    for curation in [
        "fields: {withhold: [memo]}",
        "fields: {withhold: ['*emo']}",
        "fields: {withhold: [Member.memo]}",
        "fields: {mask: [memo]}",
    ] {
        let mut server = members(curation).serve();
        let is_by_name = !curation.contains("Member");
        for (media_type, body) in FORMATS {
            for status in if is_by_name { &[200, 500][..] } else { &[200] } {
                println!("{curation} on {media_type} with {status}");
                let reply = Reply::new(media_type, body.replace('@', "HUSH-is-late"));
                assert_has(&shown(&mut server, reply.status(*status)), &["Ada"]);
            }
        }
    }
}

#[test]
fn a_rule_holds_in_every_format_inside_a_string() {
    let mut server = members("fields: {withhold: [memo]}").serve();
    for (_, body) in FORMATS {
        let body = body.replace('@', "HUSH-is-late");
        for reply in [
            Reply::json(json!({"file": body})),
            Reply::json(json!({"file": json!({"again": body}).to_string()})),
            Reply::new("text/xml", format!("<r><f><![CDATA[{body}]]></f></r>")),
            Reply::new("application/yaml", format!("id: 1\nf: {}\n", json!(body))),
        ] {
            assert_has(&shown(&mut server, reply), &["Ada"]);
        }
        let reply = json!({"file": BASE64_STANDARD.encode(&body)});
        let data = server.reply(reply).call("read", json!({})).data();
        let file = BASE64_STANDARD.decode(data["file"].as_str().unwrap());
        let file = String::from_utf8(file.unwrap()).unwrap();
        assert_has(&file, &["Ada"]);
        assert_lacks(&file, &["HUSH"]);
    }
}

#[test]
fn a_rule_holds_in_every_format_that_is_cut_off_or_broken() {
    let mut server = members("fields: {withhold: [memo]}").serve();
    for (media_type, body) in FORMATS {
        let cut = body.split('@').next().unwrap().to_owned() + "HUSH-is";
        let broken = body
            .replace("m1", "m1, \"<b")
            .replace("</name>", "<b</name>");
        for body in [cut, broken.replace('@', "HUSH-is-late")] {
            let reply = Reply::new(media_type, body).status(500);
            assert_has(&shown(&mut server, reply), &["Ada"]);
        }
    }
}

#[test]
fn a_star_in_a_path_stands_for_a_key_with_dots() {
    let curation = "tools: {read: {operation: read, result: {withhold: ['users.*.mood']}}}";
    let reply = json!({"users": {"ada@example.com": {"name": "Ada", "mood": "HUSH"}}});
    assert_has(&shown(&mut members(curation).serve(), reply), &["Ada"]);
}

#[test]
fn allow_shows_a_field_in_every_format() {
    let spec = "GET /member as read:";
    let curation = "fields: {allow: [password]}";
    let mut allowed = Project::new(spec).curation(curation).serve();
    let mut plain = Project::new(spec).serve();
    for (media_type, body) in FORMATS {
        let body = body.replace("memo", "password").replace('@', "x8Kq41Lm");
        let reply = || Reply::new(media_type, &*body);
        assert_has(&shown(&mut allowed, reply()), &["x8Kq41Lm"]);
        assert_lacks(&shown(&mut plain, reply()), &["x8Kq41Lm"]);
    }
}

#[test]
fn the_credential_is_withheld_in_every_format_and_spelling() {
    const CREDENTIAL: &str = "k3y/7c1e+HUSH";
    let mut server = members("").env("LIBRARY_TOKEN", CREDENTIAL).serve();
    for spelling in [
        CREDENTIAL.to_owned(),
        "k3y%2F7c1e%2BHUSH".to_owned(),
        r"k3y\/7c1e\u002BHUSH".to_owned(),
        "k3y&#47;7c1e&plus;HUSH".to_owned(),
        r"k3y%252F7c\n1e&amp;#43;HUSH".to_owned(),
        BASE64_STANDARD.encode(CREDENTIAL),
        CREDENTIAL.bytes().map(|b| format!("{b:02x}")).collect(),
    ] {
        for (media_type, body) in FORMATS {
            for status in [200, 401] {
                let reply = Reply::new(media_type, body.replace('@', &spelling));
                let text = shown(&mut server, reply.status(status));
                assert_has(&text, &["Ada", "[withheld]"]);
                assert_lacks(&text, &[&spelling]);
            }
        }
    }
}

#[test]
fn select_keeps_only_its_paths_or_fails_in_every_format() {
    let mut server = members("tools: {read: {operation: read, result: {select: [name]}}}").serve();
    for (media_type, body) in FORMATS {
        let reply = || Reply::new(media_type, body.replace('@', "HUSH"));
        let call = server.reply(reply()).call("read", json!({}));
        if ["text/html", "application/yaml", "text/event-stream"].contains(&media_type) {
            call.assert_fails(&["no fields to select from"]);
        } else {
            assert_has(&call.text(), &["Ada"]);
        }
        assert_has(&shown(&mut server, reply().status(400)), &["400"]);
    }
}

#[test]
fn no_depth_of_any_format_ends_the_server() {
    let mut server = members("fields: {withhold: [memo]}").serve();
    for (media_type, start, level, end) in [
        ("text/plain", "", "[", r#"{"memo": "HUSH"}"#),
        ("text/plain", "", r#"{"a":"#, r#"{"memo": "HUSH"}"#),
        ("application/xml", "", "<a>", "<memo>HUSH</memo>"),
        ("text/html", "", "<div>", "<memo>HUSH</memo>"),
        ("application/yaml", "password: ", "[", "HUSH"),
        ("application/yaml", "password:\n", "- ", "HUSH"),
        ("application/yaml", "a: ", "{a: ", "{memo: HUSH}"),
        (
            "application/x-www-form-urlencoded",
            "a",
            "[a]",
            "[memo]=HUSH",
        ),
    ] {
        let body = [start, &level.repeat(20_000), end].concat();
        println!("{start}{level} as {media_type}");
        assert!(!shown(&mut server, Reply::new(media_type, body)).is_empty());
    }
}
