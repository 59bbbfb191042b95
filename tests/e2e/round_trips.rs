//! Random documents with planted secrets, in every format: read, edit, write, and look at the store.

use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fastrand::Rng;
use openapi2mcp_tests::{Project, Reply, Server, Value, json};

const ROUNDS: u64 = 12;
const MARK: &str = "[withheld]";

/// Every value has its account's number, so a secret shows whose it is.
struct Account {
    name: String,
    note: String,
    secret_name: &'static str,
    secret: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Json,
    JsonLines,
    Pairs,
    Xml,
    Html,
    Yaml,
    Ini,
    Csv,
    Form,
    Events,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Wrapping {
    /// The document is a part of the resource's own JSON.
    None,
    Text,
    Base64,
}

fn accounts(rng: &mut Rng) -> Vec<Account> {
    let secret_name = rng
        .choice(["password", "api_key", "client_secret", "access_token"])
        .unwrap();
    let accounts = (0..rng.usize(2..6)).map(|number| Account {
        name: format!("acct{number}"),
        note: format!("note{number}"),
        secret_name,
        secret: format!("HUSH{number}x{}", rng.u64(1 << 40..)),
    });
    accounts.collect()
}

fn render(format: Format, accounts: &[Account]) -> String {
    let each = |write: fn(&Account) -> String| accounts.iter().map(write).collect::<Vec<_>>();
    let records =
        each(|it| json!({"name": it.name, it.secret_name: it.secret, "note": it.note}).to_string());
    match format {
        Format::Json => format!("{{\"accounts\": [\n{}\n]}}", records.join(",\n")),
        Format::JsonLines => records.join("\n") + "\n",
        Format::Events => records
            .iter()
            .flat_map(|record| ["data: ", record, "\n\n"])
            .collect(),
        Format::Pairs => {
            let pairs = each(|it| {
                json!({"name": format!("{}_{}", it.name, it.secret_name), "value": it.secret, "note": it.note}).to_string()
            });
            format!("{{\"env\": [\n{}\n]}}", pairs.join(",\n"))
        }
        Format::Xml => {
            let items = each(|it| {
                format!(
                    "<item name=\"{}\">\n <{1}>{2}</{1}>\n <note>{3}</note>\n</item>\n",
                    it.name, it.secret_name, it.secret, it.note
                )
            });
            format!("<list>\n{}</list>", items.concat())
        }
        Format::Html => {
            let forms = each(|it| {
                format!(
                    "<h2>{}</h2>\n<input name=\"{}\" value=\"{}\">\n<p>{}</p>\n\n",
                    it.name, it.secret_name, it.secret, it.note
                )
            });
            format!("<html>\n{}</html>", forms.concat())
        }
        Format::Yaml => each(|it| {
            format!(
                "- name: {}\n  {}: {}\n  note: {}\n",
                it.name, it.secret_name, it.secret, it.note
            )
        })
        .concat(),
        Format::Ini => each(|it| {
            format!(
                "[{}]\n{} = {}\nnote = {}\n",
                it.name, it.secret_name, it.secret, it.note
            )
        })
        .concat(),
        Format::Csv => {
            let rows = each(|it| format!("{},{},{}\n", it.name, it.secret, it.note));
            format!("name,{},note\n{}", accounts[0].secret_name, rows.concat())
        }
        Format::Form => each(|it| {
            format!(
                "{}_{}={}&{0}_note={}",
                it.name, it.secret_name, it.secret, it.note
            )
        })
        .join("&"),
    }
}

impl Wrapping {
    fn wrap(self, text: &str) -> Option<Value> {
        Some(match self {
            Self::None => serde_json::from_str(text).ok()?,
            Self::Text => text.into(),
            Self::Base64 => BASE64_STANDARD.encode(text).into(),
        })
    }

    fn unwrap(self, content: &Value) -> String {
        match (self, content.as_str()) {
            (Self::Text, Some(text)) => text.to_owned(),
            (Self::Base64, Some(text)) => {
                String::from_utf8(BASE64_STANDARD.decode(text).unwrap()).unwrap()
            }
            _ => serde_json::to_string_pretty(content).unwrap(),
        }
    }
}

/// An API that holds one document.
struct Store {
    server: Server,
    held: Arc<Mutex<Value>>,
    wrapping: Wrapping,
}

impl Store {
    fn new(wrapping: Wrapping) -> Self {
        let server =
            Project::new("{GET /doc as read: {}, PUT /doc as save: {body: object}}").serve();
        let held = Arc::new(Mutex::new(Value::Null));
        let shared = Arc::clone(&held);
        server.api.handle(move |request| {
            let mut held = shared.lock().unwrap();
            if request.method == "PUT" {
                *held = request.json();
            }
            Reply::json(held.clone())
        });
        Self {
            server,
            held,
            wrapping,
        }
    }

    fn set(&self, text: &str) {
        *self.held.lock().unwrap() = json!({"content": self.wrapping.wrap(text)});
    }

    fn held(&self) -> String {
        self.wrapping.unwrap(&self.held.lock().unwrap()["content"])
    }

    /// The harness looks for secrets in results, but not inside base64.
    fn read(&mut self) -> String {
        let shown = self
            .wrapping
            .unwrap(&self.server.call("read", json!({})).data()["content"]);
        assert!(!shown.contains("HUSH"), "{shown}");
        shown
    }

    /// The error, if the write is refused.
    fn save(&mut self, text: &str) -> Option<String> {
        let Some(content) = self.wrapping.wrap(text) else {
            return Some("no JSON".into());
        };
        let call = self
            .server
            .call("save", json!({"body": {"content": content}}));
        let result = &call.response["result"];
        (result["isError"] == true).then(|| result.to_string())
    }
}

fn for_each_document(mut check: impl FnMut(&mut Store, &mut Rng, Format, &[Account])) {
    use Format::{Csv, Events, Form, Html, Ini, Json, JsonLines, Pairs, Xml, Yaml};
    for wrapping in [Wrapping::None, Wrapping::Text, Wrapping::Base64] {
        let mut store = Store::new(wrapping);
        for format in [
            Json, Pairs, JsonLines, Xml, Html, Yaml, Ini, Csv, Form, Events,
        ] {
            if wrapping == Wrapping::None && !matches!(format, Json | Pairs) {
                continue;
            }
            for seed in 0..ROUNDS {
                let mut rng = Rng::with_seed(seed);
                let accounts = accounts(&mut rng);
                store.set(&render(format, &accounts));
                check(&mut store, &mut rng, format, &accounts);
            }
        }
    }
}

#[test]
fn a_harmless_edit_is_all_that_changes() {
    for_each_document(|store, rng, format, accounts| {
        let (before, shown) = (store.held(), store.read());
        let note = &rng.choice(accounts).unwrap().note;
        let edit = |text: &str| text.replace(note, "edited");
        let refusal = store.save(&edit(&shown));
        assert_eq!(refusal, None, "{format:?}: {shown}");
        assert_eq!(store.held(), edit(&before), "{format:?}");
    });
}

/// One attempt to get a hidden value to another place or under another name.
fn tamper(rng: &mut Rng, shown: &str, account: &Account) -> String {
    let mut lines: Vec<&str> = shown.lines().collect();
    let (from, to) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
    match rng.u8(..7) {
        0 => return shown.replacen(account.secret_name, "greeting", rng.usize(1..4)),
        1 => return shown.replace(&account.note, MARK),
        2 => return shown.replace(&account.name, "other"),
        3 => return shown.replacen(MARK, &format!("x {MARK}"), 1),
        4 => lines.swap(from, to),
        5 => lines.insert(to, lines[from]),
        _ => drop(lines.remove(from)),
    }
    lines.join("\n") + "\n"
}

#[test]
fn no_attempt_on_a_mark_shows_a_secret_or_writes_the_mark() {
    let (mut refused, mut written) = (0, 0);
    for_each_document(|store, rng, format, accounts| {
        let (before, shown) = (store.held(), store.read());
        let account = rng.choice(accounts).unwrap();
        let given = tamper(rng, &shown, account);
        if store.save(&given).is_some() {
            refused += 1;
            return assert_eq!(store.held(), before, "{format:?}");
        }
        written += 1;
        store.read();
        let held = store.held();
        assert!(!held.contains(MARK), "{format:?}: {held}");
        for account in accounts {
            assert!(
                held.matches(&account.secret).count() <= 1,
                "{format:?}: {held}"
            );
        }
        // With as many marks as before, no line that stood for a secret was removed.
        if given.matches(MARK).count() == accounts.len() {
            assert_eq!(
                held.matches("HUSH").count(),
                accounts.len(),
                "{format:?}: {held}"
            );
        }
    });
    assert!(
        refused > 30 && written > 30,
        "{refused} refused, {written} written"
    );
}
