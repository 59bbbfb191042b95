//! Fields in text: the columns of CSV and the pairs of a form.

use csv::{ReaderBuilder, StringRecord, WriterBuilder};
use serde_json::{Map, Value};
use url::form_urlencoded;

use super::Syntax;
use super::{Action, Pass, kind_of_text, masked, xml};
use openapi2mcp_contract::Shape;
use openapi2mcp_contract::naming::MARK;
use openapi2mcp_contract::sensitive::{self, Kind};

/// The fields of a text as JSON, if it has any.
pub(super) fn as_json(text: &str, syntax: Syntax) -> Option<Value> {
    match syntax {
        Syntax::Xml => xml::as_json(text),
        Syntax::Form => Some(form_urlencoded::parse(text.trim().as_bytes()).collect()),
        Syntax::Csv => {
            let (_, rows) = table(text)?;
            let (names, rows) = rows.split_first()?;
            let object = |row: &StringRecord| {
                names
                    .iter()
                    .zip(row)
                    .map(|(name, cell)| (name.into(), cell.into()))
                    .collect::<Map<_, _>>()
            };
            Some(rows.iter().map(object).collect())
        }
        Syntax::Lines => None,
    }
}

/// The delimiter and the rows.
fn table(text: &str) -> Option<(u8, Vec<StringRecord>)> {
    const SAMPLE: usize = 20;
    let rows = |delimiter| {
        let mut builder = ReaderBuilder::new();
        builder
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true);
        builder.from_reader(text.as_bytes()).into_records()
    };
    // The right one parts the most rows alike. Cells may hold any number of the others.
    let fit = |&delimiter: &u8| {
        let widths = rows(delimiter).take(SAMPLE).flatten().map(|row| row.len());
        let widths: Vec<usize> = widths.filter(|&width| width > 1).collect();
        let alike = |width| widths.iter().filter(|&&other| other == width).count();
        let most = widths.iter().map(|&width| (alike(width), width)).max();
        (widths.len(), most)
    };
    let delimiter = [b'|', b';', b',', b'\t'].into_iter().max_by_key(fit)?;
    Some((delimiter, rows(delimiter).collect::<Result<_, _>>().ok()?))
}

impl<'a> Pass<'a> {
    /// What stands in place of a field's value, or `None` if it stays.
    pub(super) fn cover(
        &mut self,
        action: Action,
        parents: &[&str],
        name: &str,
        value: &str,
    ) -> Option<String> {
        if matches!(action, Action::Keep | Action::Allow) {
            return None;
        }
        self.known.add(value);
        if action == Action::Mask {
            return Some(masked(value));
        }
        self.report(parents, name);
        Some(MARK.to_owned())
    }

    pub(super) fn csv(&mut self, text: &str, shapes: &[&'a Shape]) -> Option<String> {
        let (delimiter, rows) = table(text)?;
        let header = self.header(&rows, shapes);
        let names = rows.get(header)?;
        let column = |(index, name): (usize, &str)| {
            let is_flag = |row: &StringRecord| {
                kind_of_text(row.get(index).unwrap_or_default()) == Kind::Boolean
            };
            let kind = if rows[header + 1..].iter().all(is_flag) {
                Kind::Boolean
            } else {
                Kind::Text
            };
            self.decide(name.trim(), kind, &[], shapes)
        };
        let columns: Vec<Action> = names.iter().enumerate().map(column).collect();
        let label = names.iter().position(sensitive::is_pair_name);
        let mut is_changed = false;
        let mut writer = WriterBuilder::new()
            .delimiter(delimiter)
            .flexible(true)
            .from_writer(Vec::new());
        for (number, row) in rows.iter().enumerate() {
            let mut cells = Vec::new();
            for (index, cell) in row.iter().enumerate() {
                let name = names.get(index).unwrap_or_default();
                let column = columns
                    .get(index)
                    .copied()
                    .filter(|_| number >= header)
                    .unwrap_or(Action::Keep);
                let paired = label
                    .and_then(|label| row.get(label))
                    .filter(|_| sensitive::is_pair_value(name));
                let action = paired.map_or(column, |label| {
                    column.max(self.decide(label, kind_of_text(cell), &[], &[]))
                });
                let cover = if number > header {
                    self.cover(action, &[], name, cell)
                } else {
                    None
                };
                // In the whole text, a secret that ends a cell would take the next cell with it.
                let mut searched = cell.to_owned();
                self.search(&mut searched, action == Action::Keep);
                is_changed |= cover.is_some() || searched != cell;
                if column != Action::Withhold {
                    cells.push(cover.unwrap_or(searched));
                }
            }
            writer.write_record(cells).ok()?;
        }
        if is_changed {
            String::from_utf8(writer.into_inner().ok()?).ok()
        } else {
            Some(text.to_owned())
        }
    }

    /// The row that names the columns. A title may stand above it, and may hold a delimiter.
    fn header(&self, rows: &[StringRecord], shapes: &[&'a Shape]) -> usize {
        let filled = |row: &StringRecord| row.iter().filter(|cell| !cell.is_empty()).count();
        let first = rows.iter().position(|row| filled(row) > 1).unwrap_or(0);
        let matters = |row: &StringRecord| {
            row.iter().any(|name| {
                sensitive::is_pair_value(name)
                    || self.decide(name.trim(), Kind::Text, &[], shapes) != Action::Keep
            })
        };
        let is_title = match &rows[first..] {
            [title, names, _, ..] => {
                let is_prose = title.iter().skip(1).all(|cell| cell.starts_with(' '));
                (is_prose || filled(title) < filled(names)) && !matters(title) && matters(names)
            }
            _ => false,
        };
        first + usize::from(is_title)
    }

    pub(super) fn form(&mut self, text: &str, shapes: &[&'a Shape]) -> String {
        let pair = |pair: &str| {
            let (key, value) = form_urlencoded::parse(pair.trim().as_bytes())
                .next()
                .unwrap_or_default();
            let steps: Vec<&str> = key
                .split(['[', ']'])
                .filter(|step| !step.is_empty() && step.parse::<u32>().is_err())
                .collect();
            let (name, parents) = steps.split_last().unwrap_or((&"", &[]));
            let holders = parents.iter().fold(shapes.to_vec(), |holders, step| {
                self.policy.shapes_within(&holders, step)
            });
            let action = self.decide(name, kind_of_text(&value), parents, &holders);
            let mut searched = value.to_string();
            self.search(&mut searched, action == Action::Keep);
            match self
                .cover(action, parents, name, &value)
                .or((searched != value).then_some(searched))
            {
                Some(cover) => format!(
                    "{}={}",
                    pair.split('=').next().unwrap_or_default(),
                    cover.replace('&', "%26")
                ),
                None => pair.to_owned(),
            }
        };
        text.split('&').map(pair).collect::<Vec<_>>().join("&")
    }
}
