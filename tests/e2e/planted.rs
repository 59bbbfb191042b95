//! A property of the filter: secrets planted anywhere in any reply never come out, and all else does.

use fastrand::Rng;
use openapi2mcp_tests::{Project, Reply, SECRET, Value, assert_has, json};

const CREDENTIAL: &str = "HUSH-own-credential";
const SECRET_NAMES: [&str; 8] = [
    "password",
    "apiKey",
    "client_secret",
    "ACCESS_TOKEN",
    "private-key",
    "ssn",
    "dbPassword",
    "refresh_token",
];
const PLAIN_NAMES: [&str; 8] = [
    "title",
    "shelf",
    "author",
    "next_page_token",
    "note",
    "edition",
    "summary",
    "language",
];
const PARENTS: [&str; 5] = ["data", "books", "details", "branch", "entries"];

/// Makes random replies, and remembers the harmless values that it put in the last one.
struct Planter {
    random: Rng,
    harmless: Vec<String>,
}

impl Planter {
    fn reply(&mut self) -> Reply {
        self.harmless.clear();
        let reply = match self.random.u8(..7) {
            0 | 1 => Reply::json(self.tree(4)),
            2 => Reply::new(
                self.pick(&[
                    "text/plain",
                    "application/octet-stream",
                    "application/problem+json",
                ]),
                format!("{:#}", self.tree(3)),
            ),
            3 => Reply::new(
                "application/x-ndjson",
                format!("{}\n{}\n", self.tree(2), self.tree(2)),
            ),
            4 => Reply::new("application/xml", xml("root", &self.tree(3))),
            5 => Reply::new("text/csv", self.csv()),
            _ => Reply::new("application/x-www-form-urlencoded", self.form()),
        };
        let reply = reply.status(self.pick(&[200, 200, 201, 400, 403, 404, 422, 500]));
        if self.random.u8(..4) == 0 {
            reply.gzipped()
        } else {
            reply
        }
    }

    fn tree(&mut self, depth: u8) -> Value {
        if depth > 0 && self.random.u8(..4) == 0 {
            return (0..self.random.usize(1..4))
                .map(|_| self.tree(depth - 1))
                .collect();
        }
        let mut object: Value = self
            .names()
            .into_iter()
            .map(|name| (name, self.value(name)))
            .collect();
        for parent in PARENTS {
            if depth > 0 && self.random.u8(..4) == 0 {
                object[parent] = self.tree(depth - 1);
            }
        }
        object
    }

    fn csv(&mut self) -> String {
        let names = self.names();
        let rows = (0..3).map(|_| {
            names
                .iter()
                .map(|name| self.value(name))
                .collect::<Vec<_>>()
                .join(",")
                + "\n"
        });
        format!("{}\n{}", names.join(","), rows.collect::<String>())
    }

    fn form(&mut self) -> String {
        let pairs = self
            .names()
            .into_iter()
            .map(|name| (name, self.value(name)));
        url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(pairs)
            .finish()
    }

    fn names(&mut self) -> Vec<&'static str> {
        let (secret, plain) = (self.random.usize(..3), self.random.usize(1..4));
        let mut names = self.random.choose_multiple(SECRET_NAMES, secret);
        names.extend(self.random.choose_multiple(PLAIN_NAMES, plain));
        self.random.shuffle(&mut names);
        names
    }

    /// A secret for a secret's name. Otherwise a harmless word, sometimes with a secret in its text.
    fn value(&mut self, name: &str) -> String {
        let secret = format!("{SECRET}{}", self.random.u32(..));
        if SECRET_NAMES.contains(&name) {
            return secret;
        }
        let word = format!("plain{}x", self.random.u16(..));
        self.harmless.push(word.clone());
        match self.random.u8(..10) {
            0 => format!("{word} {CREDENTIAL}"),
            1 => format!("mysql://kiosk:{secret}@db.test/ {word}"),
            2 => format!("{word} SIGNING_SECRET={secret}"),
            _ => word,
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }
}

fn xml(name: &str, value: &Value) -> String {
    let inner = match value {
        Value::Object(members) => members
            .iter()
            .map(|(name, member)| xml(name, member))
            .collect(),
        Value::Array(items) => items.iter().map(|item| xml("item", item)).collect(),
        text => text.as_str().unwrap().to_owned(),
    };
    format!("<{name}>{inner}</{name}>")
}

#[test]
fn planted_secrets_never_come_out_and_all_else_does() {
    let mut server = Project::new("GET /data as get:")
        .env("LIBRARY_TOKEN", CREDENTIAL)
        .serve();
    for seed in 0..400 {
        // The harness shows this only if the test fails.
        println!("seed {seed}");
        let mut planter = Planter {
            random: Rng::with_seed(seed),
            harmless: Vec::new(),
        };
        // The client itself fails on any message that holds a secret.
        let text = server.reply(planter.reply()).call("get", json!({})).text();
        assert_has(
            &text,
            &planter
                .harmless
                .iter()
                .map(String::as_str)
                .collect::<Vec<_>>(),
        );
    }
}
