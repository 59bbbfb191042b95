//! Makes records that hold secrets, harmless text and other documents.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::choices::Choices;
use super::write::{Format, Item, Record, write};

/// Every secret has this word, and nothing else does. It is longer than what a mask shows.
pub const SECRET: &str = "HUSHED";
// These two are known only when they are whole, so the word ends them.
pub const CREDENTIAL: &str = "own.7c1e9b20.HUSHED";
pub const TOKEN: &str = "ghp_r8Kq41LmZx07TbWc52NvYd93PsGh6EHUSHED";

const PLAIN_NAMES: [&str; 5] = ["title", "shelf", "note", "edition", "summary"];
const RULED_NAMES: [&str; 3] = ["memo", "Memo", "serial"];
const SECRET_NAMES: [&str; 4] = ["password", "apiKey", "client_secret", "ACCESS_TOKEN"];

/// Each has a meaning in some format.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "", " and more", ", or so", "; next", " \"quoted\"", " 5\" wide", " O'Hara", " a < b & c",
    " <b>bold", " ]]> ", " back\\slash", " 50% + 1", ": yes", " #1", " [open", " {open", " é漢😀",
    "\nsecond line", "\tcolumn", " a=b",
];

/// How many records and documents may be inside each other.
const DEPTH: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Planting {
    Nothing,
    Secrets,
    /// What a rule names, beside text whose writer forgot to escape it.
    Faults,
}

pub struct Planter<'c, 'b> {
    choices: &'c mut Choices<'b>,
    planting: Planting,
    /// Makes each value unlike the others, so that none is found because another was.
    count: usize,
    /// The words that must come back.
    pub harmless: Vec<String>,
}

impl<'c, 'b> Planter<'c, 'b> {
    pub fn new(choices: &'c mut Choices<'b>, planting: Planting) -> Self {
        Self {
            choices,
            planting,
            count: 0,
            harmless: Vec::new(),
        }
    }

    pub fn reply(&mut self, format: Format) -> String {
        self.document(format, DEPTH)
    }

    fn document(&mut self, format: Format, depth: usize) -> String {
        let record = self.record(depth);
        write(format, &record, self.choices)
    }

    /// Its first two fields are plain, since a shorter table or form cannot be told from prose.
    fn record(&mut self, depth: usize) -> Record {
        let mut record = vec![("id", self.word()), ("state", self.word())];
        for plain in &PLAIN_NAMES[..1 + self.choices.below(PLAIN_NAMES.len())] {
            let field = match self.choices.below(8) {
                1 | 2 if self.planting != Planting::Nothing => (self.secret_name(), self.secret()),
                3 if self.planting != Planting::Nothing => (*plain, self.text_with_secret()),
                4 if depth > 0 => (*plain, Item::Record(self.record(depth - 1))),
                5 if depth > 0 => (*plain, Item::List(self.list(depth - 1))),
                6 if depth > 0 => (*plain, Item::Text(self.nested(depth - 1))),
                _ => (*plain, self.harmless_text()),
            };
            if record.iter().all(|(name, _)| *name != field.0) {
                record.push(field);
            }
        }
        record
    }

    fn list(&mut self, depth: usize) -> Vec<Record> {
        let mut records = vec![self.record(depth)];
        if self.planting != Planting::Nothing && self.choices.one_in(2) {
            let name = Item::Text(self.secret_name().into());
            records.push(vec![("name", name), ("value", self.secret())]);
        }
        records
    }

    fn nested(&mut self, depth: usize) -> String {
        let format = self.choices.pick(&Format::ALL);
        let outside = self.harmless.len();
        let text = self.document(format, depth);
        match self.choices.below(4) {
            1 => {
                // In YAML and in prose, base64 that holds a secret goes whole.
                if self.harmless.len() < self.count {
                    self.harmless.truncate(outside);
                }
                BASE64_STANDARD.encode(text)
            }
            2 if format == Format::Json => serde_json::Value::from(text).to_string(),
            _ => text,
        }
    }

    fn secret_name(&mut self) -> &'static str {
        if self.planting == Planting::Secrets && self.choices.one_in(2) {
            return self.choices.pick(&SECRET_NAMES);
        }
        self.choices.pick(&RULED_NAMES)
    }

    fn secret(&mut self) -> Item {
        self.count += 1;
        Item::Text(format!("x7Q{}k{SECRET}z9Lm", self.count))
    }

    fn text_with_secret(&mut self) -> Item {
        self.count += 1;
        Item::Text(match self.choices.below(3) {
            1 if self.planting == Planting::Secrets => format!("run with {TOKEN} today"),
            2 if self.planting == Planting::Secrets => {
                format!("export DB_PASSWORD=\"x7Q{}k{SECRET}\"", self.count)
            }
            _ => format!("no such caller as {CREDENTIAL} here"),
        })
    }

    fn harmless_text(&mut self) -> Item {
        let text = self.new_word() + self.choices.pick(AWKWARD);
        if self.planting == Planting::Faults && self.choices.one_in(2) {
            return Item::Unescaped(text);
        }
        Item::Text(text)
    }

    fn word(&mut self) -> Item {
        Item::Text(self.new_word())
    }

    fn new_word(&mut self) -> String {
        self.count += 1;
        let word = format!("kept{}x", self.count);
        self.harmless.push(word.clone());
        word
    }
}
