//! Writes a record in each format, in the several styles that APIs have.

use super::choices::Choices;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    JsonLines,
    Xml,
    Html,
    Yaml,
    Csv,
    Form,
    Events,
}

pub type Record = Vec<(&'static str, Item)>;

pub enum Item {
    Text(String),
    /// Written as it is, which may break the document.
    Unescaped(String),
    Record(Record),
    List(Vec<Record>),
}

impl Format {
    pub const ALL: [Self; 8] = [
        Self::Json,
        Self::JsonLines,
        Self::Xml,
        Self::Html,
        Self::Yaml,
        Self::Csv,
        Self::Form,
        Self::Events,
    ];

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::JsonLines => "application/x-ndjson",
            Self::Xml => "application/xml",
            Self::Html => "text/html",
            Self::Yaml => "application/yaml",
            Self::Csv => "text/csv",
            Self::Form => "application/x-www-form-urlencoded",
            Self::Events => "text/event-stream",
        }
    }
}

pub fn write(format: Format, record: &Record, choices: &mut Choices<'_>) -> String {
    match format {
        Format::Json => json(record, choices.pick(&["", " ", "\n  "])),
        Format::JsonLines => format!("{{\"id\":1}}\n{}\n", json(record, "")),
        Format::Xml => {
            let prolog = choices.pick(&["", "<?xml version=\"1.0\"?>\n", "<!-- a list -->"]);
            prolog.to_owned() + &xml("reply", record, choices)
        }
        Format::Html => format!("<html><body>{}</body></html>", html(record, choices)),
        Format::Yaml => choices.pick(&["", "---\n"]).to_owned() + &yaml(record, "", choices),
        Format::Csv => csv(record, choices),
        Format::Form => form(record, "").join("&"),
        Format::Events => {
            let data = json(record, choices.pick(&["", "\n"])).replace('\n', "\ndata: ");
            format!("data: {{}}\n\nevent: change\ndata: {data}\n\n")
        }
    }
}

fn json(record: &Record, gap: &str) -> String {
    let members = record
        .iter()
        .map(|(name, item)| format!("{gap}\"{name}\":{}", json_item(item, gap)));
    format!("{{{}{gap}}}", members.collect::<Vec<_>>().join(","))
}

fn json_item(item: &Item, gap: &str) -> String {
    match item {
        Item::Text(text) => serde_json::Value::from(&**text).to_string(),
        Item::Unescaped(text) => format!("\"{text}\""),
        Item::Record(record) => json(record, gap),
        Item::List(records) => {
            let items: Vec<_> = records.iter().map(|record| json(record, gap)).collect();
            format!("[{}]", items.join(","))
        }
    }
}

fn xml(name: &str, record: &Record, choices: &mut Choices<'_>) -> String {
    let (mut attributes, mut content) = (String::new(), String::new());
    let is_pair = record[0].0 == "name";
    let has_attributes = choices.one_in(3);
    for (name, item) in record {
        match item {
            Item::Text(text) if has_attributes && (is_pair || choices.one_in(2)) => {
                attributes += &format!(" {name}=\"{}\"", escaped(text));
            }
            Item::Text(text) if !text.contains("]]>") && choices.one_in(3) => {
                content += &format!("<{name}><![CDATA[{text}]]></{name}>");
            }
            Item::Text(text) => content += &format!("<{name}>{}</{name}>", escaped(text)),
            Item::Unescaped(text) => content += &format!("<{name}>{text}</{name}>"),
            Item::Record(record) => content += &xml(name, record, choices),
            Item::List(records) => content.extend(records.iter().map(|r| xml(name, r, choices))),
        }
    }
    format!("<{name}{attributes}>{content}</{name}>")
}

fn html(record: &Record, choices: &mut Choices<'_>) -> String {
    if let [("name", Item::Text(name)), ("value", Item::Text(value))] = &record[..] {
        return format!("<input name=\"{name}\" value=\"{value}\">");
    }
    let style = choices.below(3);
    let (mut names, mut values) = (String::new(), String::new());
    for (name, item) in record {
        let value = match item {
            Item::Text(text) if choices.one_in(3) => format!("<pre>{}</pre>", escaped(text)),
            Item::Text(text) => escaped(text),
            Item::Unescaped(text) => text.clone(),
            Item::Record(record) => html(record, choices),
            Item::List(records) => records.iter().map(|r| html(r, choices)).collect(),
        };
        names += &format!("<th>{name}</th>");
        values += &match style {
            0 => format!("<dt>{name}</dt><dd>{value}</dd>"),
            1 => format!("<tr><th>{name}</th><td>{value}</td></tr>"),
            _ => format!("<td>{value}</td>"),
        };
    }
    match style {
        0 => format!("<dl>{values}</dl>"),
        1 => format!("<table>{values}</table>"),
        _ => format!("<table><thead><tr>{names}</tr></thead><tr>{values}</tr></table>"),
    }
}

fn escaped(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('"', "&quot;");
    text.replace('<', "&lt;").replace('>', "&gt;")
}

fn yaml(record: &Record, indent: &str, choices: &mut Choices<'_>) -> String {
    let (mut lines, deeper) = (String::new(), format!("{indent}  "));
    for (name, item) in record {
        let value = match (item, choices.below(4)) {
            (Item::Unescaped(text), _) => format!(" {text}\n"),
            (Item::Text(text), 0) if text.chars().all(char::is_alphanumeric) => {
                format!(" {text}\n")
            }
            (Item::Text(text), 1) if !text.contains('\n') => {
                format!(" '{}' # as given\n", text.replace('\'', "''"))
            }
            (Item::Text(text), 2) => {
                let lines = text.lines().map(|line| format!("{deeper}{line}\n"));
                format!(" |\n{}", lines.collect::<String>())
            }
            (Item::Text(_), _) => format!(" {}\n", json_item(item, "")),
            (_, 3) => {
                let property = choices.pick(&["", "&shared ", "!!map "]);
                format!(" {property}{}\n", json_item(item, " "))
            }
            (Item::Record(record), _) => {
                let property = choices.pick(&["", " &shared", " !Entry"]);
                format!("{property}\n{}", yaml(record, &deeper, choices))
            }
            (Item::List(records), _) => {
                let mut items = String::from("\n");
                for record in records {
                    let entries = yaml(record, &deeper, choices);
                    items += &format!("{indent}- {}", entries.trim_start());
                }
                items
            }
        };
        lines += &format!("{indent}{name}:{value}");
    }
    lines
}

fn csv(record: &Record, choices: &mut Choices<'_>) -> String {
    let (delimiter, end) = (
        choices.pick(&[",", ";", "\t"]),
        choices.pick(&["\n", "\r\n"]),
    );
    let (mut names, mut cells) = (Vec::new(), Vec::new());
    for (name, item) in record {
        let text = match item {
            Item::Text(text) | Item::Unescaped(text) => text.clone(),
            _ => json_item(item, ""),
        };
        // Nothing tells a stray line break from the end of a row.
        let is_bare = matches!(item, Item::Unescaped(_)) && !text.contains('\n');
        names.push(*name);
        cells.push(if is_bare || text.chars().all(char::is_alphanumeric) {
            text
        } else {
            format!("\"{}\"", text.replace('"', "\"\""))
        });
    }
    [&names.join(delimiter), end, &cells.join(delimiter), end].concat()
}

fn form(record: &Record, parent: &str) -> Vec<String> {
    let mut pairs = Vec::new();
    for (name, item) in record {
        let name = match parent {
            "" => (*name).to_owned(),
            _ => format!("{parent}[{name}]"),
        };
        match item {
            Item::Text(text) | Item::Unescaped(text) => {
                let value: String = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
                pairs.push(format!("{name}={value}"));
            }
            Item::Record(record) => pairs.extend(form(record, &name)),
            Item::List(records) => {
                for (index, record) in records.iter().enumerate() {
                    pairs.extend(form(record, &format!("{name}[{index}]")));
                }
            }
        }
    }
    pairs
}
