use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{is_placeholder, is_remark, secrets_in};
use crate::sensitive::is_page_token;

/// The text with `#` in place of each secret.
fn scrub(text: &str) -> String {
    let mut found = Vec::new();
    secrets_in(text, &mut found);
    found.sort_by_key(|range| range.start);
    let (mut scrubbed, mut at) = (String::new(), 0);
    for range in found {
        assert!(!text[range.clone()].is_empty());
        if range.start >= at {
            scrubbed.extend([&text[at..range.start], "#"]);
        }
        at = at.max(range.end);
    }
    scrubbed + &text[at..]
}

/// Texts in which `#` stands for a secret.
const PLACES: &[&str] = &[
    "export MAILER_KEY=# && run",
    "PGPASSWORD=# psql",
    "run --api-token=# --verbose",
    "run --db-password # --verbose",
    "secrets:\n  mailer: #\n  billing: #\nregion: west",
    "spring.datasource.password = #\nport = 1",
    "grant=refresh&client_secret=#&scope=read",
    "Server=db;User Id=app;Password=#;Pooling=true",
    "Endpoint=sb://bus;SharedAccessKeyName=send;SharedAccessKey=#",
    "amqp://worker:#@queue:5672/jobs",
    "redis://:#@cache",
    "https://files.test/a?expires=9&X-Amz-Signature=#&v=2",
    "<a href=\"/a?x=1&amp;access_token=#\">file</a>",
    "https://hooks.slack.com/services/#",
    "db:\n  password: #\n  host: db",
    "api_keys:\n  - #\n  - #\nregion: west",
    "private_key: |\n  #\nname: deploy",
    "- name: SMTP_PASSWORD\n  value: #\n- name: PORT\n  value: 25",
    "could not connect (user: app, password: #) after 3 tries",
    "Your API key: #",
    "Authorization: Token #\r\nAccept: text/plain",
    "sent Bearer # twice",
    "sent bearer # twice",
    r##"{"user":"app","passphrase":"#","n":1}"##,
    r##"{"body":"{\"secret\": \"#\", \"n\": 1}"}"##,
    r##"{"passwords": ["#", "#"], "n": ["kept"]}"##,
    r##"{"log":"started\nDB_PASSWORD=#\nready"}"##,
    "{'auth_token' => '#'}",
    r##"<add key="ApiKey" value="#"/><add key="Mode" value="fast"/>"##,
    r##"<ws:Password type="text">#</ws:Password>"##,
    "<secret><![CDATA[#]]></secret>",
    "pw = \"#\"",
    "const API_KEY: &str = \"#\";",
    "var password string = \"#\"",
    "char password[] = \"#\";",
    "token := \"#\"",
    "SECRET_KEY = b'#'",
    "password = \"\"\"#\"\"\"",
    "if password == '#':",
    "client.setPassword(\"#\");",
    "define('DB_PASSWORD', '#');",
    "connect(user='app', password='#')",
    "headers = {'Authorization': 'Bearer #'}",
    "CREATE USER app IDENTIFIED BY '#';",
    "ALTER ROLE app WITH PASSWORD '#';",
    "ENV DB_PASSWORD #",
    "DB_PASSWORD=${DB_PASSWORD:-#}",
    "mysql -u app -p# shop",
    "machine api.test login app password #",
    "the password is #, so",
    "Cookie: theme=dark; sessionid=#; lang=en",
    "Authorization: Bearer #",
    "您的密码：#，请保存",
    "비밀번호: #",
    "パスワード：#です",
    "contraseña = '#'",
    "senha: #",
    "Passwort: #",
    "Mot de passe : #",
    "Пароль: #",
    "curl -u app:# https://api.test",
    "+  password: #",
    "> X-Api-Key: #",
    "level=info msg=\"signed in\" token=# user=7",
    "https://app.test/reset-password/#",
    "https://app.test/accounts/reset/MTc/#/",
    "https://app.test/invite?code=#&lang=en",
    "https://app.test/reset?page=1&token=#",
    "https://acme.webhook.office.com/webhookb2/#",
];

#[test]
fn values_are_found_by_their_place() {
    for place in PLACES {
        assert_eq!(scrub(&place.replace('#', "q7Zr41xkA7b2C9d4E1")), *place);
    }
}

#[test]
fn awkward_values_are_withheld_whole() {
    for (text, scrubbed) in [
        (
            "passphrase: four plain words here\nn: 1",
            "passphrase: #\nn: 1",
        ),
        ("PASSWORD=a&b;c,d next", "PASSWORD=# next"),
        ("mysql://app:p@ss:w@db/x", "mysql://app:#@db/x"),
        (
            r#""password": "a\"b\\", "n": 1"#,
            r##""password": "#", "n": 1"##,
        ),
        (
            r#"\"password\":\"a\\\"b\",\"n\":1"#,
            r##"\"password\":\"#\",\"n\":1"##,
        ),
        ("password: 'it''s'\nn: 1", "password: '#'\nn: 1"),
        ("secret: >-\n  one\n\n  two\nn: 1", "secret: >-\n  #\nn: 1"),
        ("secret=\"cut sho", "secret=\"#"),
        ("pin: 0042", "pin: #"),
        ("DB_PASSWORD=letmein", "DB_PASSWORD=#"),
        ("[db]\npassword = letmein\n", "[db]\npassword = #\n"),
        (
            "db:\n  password: postgres # local",
            "db:\n  password: # # local",
        ),
        (
            "login failed, password: hunter2.",
            "login failed, password: #.",
        ),
        (
            "user=app password=letmein host=db",
            "user=app password=# host=db",
        ),
        ("password = \"q7Zr\nprint(1)", "password = \"#\nprint(1)"),
        ("password='%q7Zr'", "password='#'"),
        ("password：q7Zr41xk，ok", "password：#，ok"),
        ("DB_PASSWORD=Summer(2020)", "DB_PASSWORD=#"),
        (
            "https://0a1b2c3d4e5f0a1b2c3d4e5f@host/1",
            "https://#@host/1",
        ),
        ("password=größe ok", "password=# ok"),
    ] {
        assert_eq!(scrub(text), scrubbed);
    }
}

#[test]
fn values_are_found_by_their_shape() {
    let tail = "a1B2c3D4e5".repeat(4);
    let pem = |edge: &str| format!("-----{edge} EC PRIVATE KEY-----");
    for secret in [
        format!("ghp_{tail}"),
        format!("sk-proj-{tail}"),
        format!("AKIA{}", "A1B2".repeat(4)),
        format!("ya29.{tail}"),
        format!("eyJ{tail}.eyJ{tail}.{tail}"),
        format!("$2b$12${tail}"),
        format!("{}\n{tail}\n{}", pem("BEGIN"), pem("END")),
        "5555555555554444".to_owned(),
        "3782 822463 10005".to_owned(),
        "4111-1111-1111-1111".to_owned(),
        "219-09-9999".to_owned(),
        format!("glc_{tail}/{tail}+a=="),
        format!("hvs.{tail}"),
        format!("dp.pt.{tail}"),
        format!("{}.atlasv1.{tail}{tail}", &tail[..14]),
        format!("abc8Q~{}", &tail[..34]),
        format!("123456789:AA{}", &tail[..33]),
        // DB_PASSWORD=letmein
        "REJfUEFTU1dPUkQ9bGV0bWVpbg==".to_owned(),
        "DE89370400440532013000".to_owned(),
        "GB82 WEST 1234 5698 7654 32".to_owned(),
        "529.982.247-25".to_owned(),
        "112-233-445 95".to_owned(),
        "756.9217.0769.85".to_owned(),
        "900101-1234568".to_owned(),
        "11010519491231002X".to_owned(),
        "255081416802538".to_owned(),
        "12345678Z".to_owned(),
        "X1234567L".to_owned(),
        "HEGG560427MVZRRL04".to_owned(),
        "RSSMRA85T10A562S".to_owned(),
    ] {
        assert_eq!(scrub(&format!("saw {secret}, then")), "saw #, then");
    }
    assert_eq!(scrub(&format!("a {}\n{tail}", pem("BEGIN"))), "a #");
    assert_eq!(
        scrub("used Basic YXBwOmxldG1laW4= once"),
        "used Basic # once"
    );
}

#[test]
fn look_alikes_stay() {
    for text in [
        "A password is needed, and the token has expired.",
        "password: must have 12 characters",
        "Bad token: expired",
        "Bearer tokens replace Basic authentication.",
        "https://api.test/a?page_token=q7Zr41xk&$skiptoken=q7Zr41xk&key=name",
        "https://api.test:8443?to=a@b.test",
        "ssh://git@host.test/repo",
        "arn:aws:secretsmanager:west:1:secret:db-a1b2",
        "max_tokens=4096 has_password=yes secret_name=db",
        "password=${DB_PASSWORD} token={token} secret=**** api_key=[withheld]",
        "token: ${{ secrets.DEPLOY }}",
        r#"{"password": null, "secret": {"name": "db"}, "token": ""}"#,
        "secret:\n  name: db\n",
        "if password == other",
        "pass --password to set it, or --token --quiet",
        r#"<a href="/a?token=">sign in</a>"#,
        "usage: login <user> <password> [flags]",
        "eyJwYWdlIjoyLCJzaXplIjo1MH0",
        "sk-learn-is-a-library-for-machine-learning",
        "-----BEGIN PUBLIC KEY-----\nMFkw\n-----END PUBLIC KEY-----",
        "5555555555554444",
        "order id 5555555555554444 is at /orders/5555555555554444",
        "5555 5555 5555 4445 fails the check, as 0.5555555555554444 is a fraction",
        "call 555-123-4567 at 10:20:30",
        "DE89370400440532013001 and 529.982.247-26 fail their checks",
        "Reset password: confirmation email never arrives",
        "Password: reset mail never arrives",
        "answer = input('Password: ')\nprint('hello')",
        "raise ValueError(\"Invalid token: %r\" % word)",
        "url = \"?password=\"+secret+\"&n=1\"",
        "def login(user, password: str):\n    self.password = password\n    token = make_token(user)",
        "password = getpass.getpass()\nsecret = os.environ[\"APP_SECRET\"]",
        "connect(user=user, password=password, token=args.token)",
        "struct Login {\n    password: Option<String>,\n    token: u32,\n    secret: &'a str,\n}",
        "const login = {\n  password: password\n}",
        "ACCESS_TOKEN = \"access_token\"\nERROR_BAD_PASSWORD = 86",
        "headers = {\"Authorization\": f\"Bearer {token}\"}",
        "secret \"db-1\" not found",
        "WWW-Authenticate: Bearer resource_metadata=\"/a\"",
        "if line == \"-----BEGIN PRIVATE KEY-----\" {\n    read(line)\n}",
        "postgres://user:password@host/db",
        "npm_config_cache_folder_of_the_second_user ghp_xxxxxxxxxxxxxxxxxxxxxxxx",
        "https://api.test/items?limit=5&token=c2Vjb25kLXBhZ2U",
        "<https://api.test/items?token=c2Vjb25kLXBhZ2U>; rel=\"next\"",
        "https://api.test/invitations/3f2b8c1e-9a4d-4e7f-b6a1-0c5d2e8f7a93",
        "https://help.test/reset/how-to-reset-a-router-in-2026",
    ] {
        assert_eq!(scrub(text), text);
    }
}

#[test]
fn placeholders_are_told_from_weak_passwords() {
    let placeholders = "|null|***|00000000|${VAR}|$VAR|{{ x }}|<your key>|%s|!Ref x|*db|[withheld]|\
        vault:db/app|op://a/b/c|arn:aws:kms:x|/run/secrets/db|tls.key|string|write|YOUR_API_KEY";
    for value in placeholders.split('|') {
        assert!(is_placeholder(value), "{value}");
    }
    for value in "postgres hunter2 changeme 123456 $ecr3t /x8Kq2Zr7/41xkA7b2 {x8Kq2Zr7}".split(' ')
    {
        assert!(!is_placeholder(value), "{value}");
    }
}

#[test]
fn remarks_are_told_from_passphrases() {
    for value in ["must not be empty", "Enter your password", "请输入密码"] {
        assert!(is_remark(value), "{value}");
    }
    for value in ["Bearer x8Kq2Zr7", "correct horse battery staple", "the"] {
        assert!(!is_remark(value), "{value}");
    }
}

#[test]
fn a_link_to_the_next_page_is_a_page_token() {
    let link = "https://api.test/items?token=c2Vjb25kLXBhZ2U";
    assert!(is_page_token("next", link));
    assert!(!is_page_token("download", link));
    assert!(!is_page_token("next", &format!("{link}&api_key=q7Zr41xk")));
    assert!(!is_page_token("next", &link.replace("items", "reset")));
}

/// A detector that read ahead without moving the pass on would take hours here.
#[test]
fn long_repeats_are_read_once() {
    let pieces = [
        "eyJhbGciOiJI.",
        "hvs.",
        "$2b$",
        "a://",
        "<secret ",
        "<secret>",
        "token=[",
        "token: [\"",
        "token: ['a' 'a' ",
        "token=null,",
        "secret:\n",
        "secret: |\n",
        "secret: | ",
        "Bearer ",
        "4111 ",
        "name=",
        "\\",
        " ",
        "pin:",
        "token=",
        "token=\"",
        "token:'a",
        "?token=a",
        "sk-a.",
        "QUFBQUFBQUFBQUFBQUFB/",
    ];
    for piece in pieces {
        let text = piece.repeat(200_000 / piece.len());
        assert!(scrub(&text).len() <= 2 * text.len());
    }
}

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

const FRAGMENTS: &[&str] = &[
    "password",
    "token",
    "name",
    "value",
    "key",
    "Bearer",
    "bearer",
    "Basic",
    "eyJhbGciOiJI",
    "hvs",
    "4111",
    "219-09-",
    "-----BEGIN",
    "--pwd",
    "secrets",
    " PRIVATE KEY",
    "-END ",
    "$2b$",
    "://",
    "<![CDATA[",
    "</",
    "- ",
    "é",
    "🔑",
    "n",
    ":",
    "=",
    " ",
    "\n",
    "\r",
    "\"",
    "'",
    "\\",
    "<",
    ">",
    "[",
    "]",
    "{",
    "}",
    "|",
    "&",
    "?",
    "@",
    ".",
    ",",
    "*",
    "：",
    "密码",
    "(",
    ")",
    "%",
    "~",
    "`",
    "#",
    "/",
    " de ",
    "ENV ",
    "curl -u ",
    "/reset/",
    "glpat-",
    "DE89",
    "q7Zr41xkA7b2C9d4E1",
];

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_planted_secret_goes_and_the_rest_stays(
        place in prop::sample::select(PLACES),
        secret in "([a-z][A-Z][0-9]){4}[A-Za-z0-9]{4,30}",
        before in "([a-zé]{1,2} ){0,9}",
        after in "([a-zé]{1,2} ){0,9}",
    ) {
        let expected = format!("{before}\n{place}\n{after}");
        prop_assert_eq!(scrub(&expected.replace('#', &secret)), expected);
    }

    #[test]
    fn ranges_are_valid_in_any_text(pieces in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..24)) {
        let (text, mut found) = (pieces.concat(), Vec::new());
        secrets_in(&text, &mut found);
        for range in found {
            prop_assert!(text.get(range).is_some_and(|secret| !secret.is_empty()));
        }
    }
}
