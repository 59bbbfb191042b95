//! Rows under a list of column names are records: in CSV, in a page's tables, and in JSON.

use openapi2mcp_contract::sensitive::{self, Kind};

use super::level::{Action, Level, Member};
use super::{Certainty, Place, Reading, Walk, abridged};
use crate::filter::tree::{Document, Form, Node, Span, Syntax};

/// The rows that show whether a column holds only flags.
const SAMPLE: usize = 100;
/// A longer list names no columns.
const MAX_COLUMNS: usize = 4096;

#[derive(PartialEq)]
pub(super) struct Columns {
    names: Vec<String>,
    /// The columns that go from every row of CSV, and from its header.
    dropped: Vec<bool>,
    /// The first column of CSV that is hidden.
    hidden: Option<usize>,
    /// Where the names are.
    header: Span,
}

/// What is known of the rows in a list.
#[derive(PartialEq)]
pub(super) enum Table {
    Unknown,
    /// No name of its own matters.
    Plain,
    Headed(Columns),
}

#[derive(Clone, Copy)]
pub(super) struct Row<'c> {
    columns: &'c Columns,
    pub is_header: bool,
    /// From this cell on, any may hold the value of a hidden column.
    doubt: Option<usize>,
}

impl<'c> Row<'c> {
    pub fn name(self, mut column: usize) -> Option<&'c str> {
        if self.doubt.is_some_and(|doubt| column >= doubt) {
            column = self.columns.hidden?;
        }
        match &**self.columns.names.get(column)? {
            "" => None,
            name => Some(name),
        }
    }

    pub fn drops(self, cell: &Member) -> bool {
        cell.column
            .is_some_and(|column| self.columns.dropped.get(column) == Some(&true))
    }
}

pub(super) fn may_name_columns(name: &str) -> bool {
    const WORDS: [&str; 8] = [
        "column", "cols", "header", "fields", "keys", "meta", "schema", "rowtype",
    ];
    let has = |word: &str| {
        name.as_bytes()
            .windows(word.len())
            .any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
    };
    WORDS.into_iter().any(has)
}

impl<'a> Walk<'_, 'a> {
    /// The columns that one field of a record names for the rows in another.
    pub(super) fn columns_among(
        &self,
        reading: &Reading<'_>,
        members: &[Member],
        level: &Level<'a>,
        place: Place<'_>,
    ) -> Option<Columns> {
        for member in members {
            if member.node.has_fields()
                && member
                    .slot
                    .is_some_and(|slot| level.slots[slot].may_name_columns)
                && let Some(names) = names_in(reading.document, &member.node)
                && self.matter(reading, &names, level, place)
            {
                return Some(Columns {
                    names,
                    dropped: Vec::new(),
                    hidden: None,
                    header: member.node.whole,
                });
            }
        }
        None
    }

    /// Looks for a header among the first rows. A title may stand above it, and may hold a delimiter.
    pub(super) fn table(
        &self,
        reading: &Reading<'_>,
        list: &Node,
        level: &Level<'a>,
        place: Place<'_>,
    ) -> Table {
        let document = reading.document;
        let is_csv = document.syntax == Syntax::Csv;
        let rows = || document.fields(list).filter(|row| row.form == Form::List);
        let filled = |cells: &[String]| cells.iter().filter(|cell| !cell.is_empty()).count();
        let mut first: Vec<_> = rows()
            .take(5)
            .map(|row| (row, cells(document, &row)))
            .collect();
        let start = first
            .iter()
            .position(|(_, cells)| filled(cells) > 1)
            .unwrap_or(0);
        first.drain(..start);
        if let [(row, title), (_, names), _, ..] = &first[..]
            && is_csv
        {
            let is_prose = document
                .fields(row)
                .skip(1)
                .all(|cell| document.raw(cell.whole).starts_with(' '));
            if (is_prose || filled(title) < filled(names))
                && !self.matter(reading, title, level, place)
            {
                first.remove(0);
            }
        }
        let Some((header, names)) = first.into_iter().next() else {
            return Table::Plain;
        };
        if !(is_csv || is_header(document, &header, &names))
            || !self.matter(reading, &names, level, place)
        {
            return Table::Plain;
        }
        let (mut dropped, mut hidden) = (Vec::new(), None);
        if is_csv {
            let may_drop = reading.removes() && reading.certainty == Certainty::Certain;
            let mut is_flag = vec![true; names.len()];
            for row in rows()
                .filter(|row| row.whole.start > header.whole.start)
                .take(SAMPLE)
            {
                for (is_flag, cell) in is_flag.iter_mut().zip(document.fields(&row)) {
                    *is_flag &= document.kind(&cell) == Kind::Boolean;
                }
            }
            for (name, is_flag) in names.iter().zip(is_flag) {
                let kind = if is_flag { Kind::Boolean } else { Kind::Text };
                let ruling =
                    self.judge(reading.scrutiny, name, kind, &place.path(), &level.holders);
                if ruling.hides() {
                    hidden.get_or_insert(dropped.len());
                }
                dropped.push(may_drop && ruling.action == Action::Withhold);
            }
        }
        Table::Headed(Columns {
            names,
            dropped,
            hidden,
            header: header.whole,
        })
    }

    /// Walks a list that is an item of another.
    pub(super) fn row(
        &mut self,
        reading: &mut Reading<'_>,
        node: &Node,
        table: &Table,
        level: &mut Level<'a>,
        place: Place<'_>,
    ) {
        let pair;
        let columns = match (table, place.columns) {
            (_, Some(columns))
                if !columns.header.contains(node.whole) && !holds_rows(reading.document, node) =>
            {
                Some(columns)
            }
            (Table::Headed(columns), _) if node.whole.start >= columns.header.start => {
                Some(columns)
            }
            _ => {
                pair = as_pair(reading.document, node);
                pair.as_ref()
            }
        };
        let row = columns.map(|columns| Row {
            columns,
            is_header: columns.header == node.whole,
            doubt: first_in_doubt(reading.document, node, columns),
        });
        let mut items = level.take_items();
        self.fields(reading, node, &mut items, place, row);
        level.items = Some(items);
    }

    /// Some APIs give each row a record of its own, as in `{"row": [1, 2]}`.
    #[inline]
    pub(super) fn named_row<'c>(
        &self,
        reading: &Reading<'_>,
        node: &Node,
        place: Place<'c>,
    ) -> Option<Row<'c>> {
        let columns = place.columns?;
        let is_row =
            node.form == Form::List && matches!(place.name(), "row" | "cells" | "values" | "f");
        if !is_row || holds_rows(reading.document, node) {
            return None;
        }
        Some(Row {
            columns,
            is_header: false,
            doubt: None,
        })
    }

    pub(super) fn drop_cell(
        &mut self,
        reading: &Reading<'_>,
        cell: &Member,
        row: Row<'_>,
        level: &mut Level<'a>,
        place: Place<'_>,
    ) {
        if !row.is_header {
            self.note_withheld(reading, cell, Action::Withhold, level, place);
        }
    }

    /// Whether any cell under these names could be treated otherwise than one with no name.
    fn matter(
        &self,
        reading: &Reading<'_>,
        names: &[String],
        level: &Level<'a>,
        place: Place<'_>,
    ) -> bool {
        let parents = place.path();
        // The path of a rule may well lead through a column, or through the list of the rows.
        self.policy.ruled_names().next().is_some()
            || reading.document.syntax == Syntax::Csv && !level.holders.is_empty()
            || names.iter().any(|name| {
                let ruling =
                    self.judge(reading.scrutiny, name, Kind::Text, &parents, &level.holders);
                sensitive::is_pair_value(name) || ruling.action != Action::Keep
            })
    }
}

fn cells(document: &Document<'_>, row: &Node) -> Vec<String> {
    let cells = document.fields(row).filter(|cell| document.is_cell(cell));
    cells
        .take(MAX_COLUMNS)
        .map(|cell| abridged(document.text(&cell).trim()).into_owned())
        .collect()
}

/// A stray quote joins cells, and a stray delimiter moves those after it to the right.
#[inline]
fn first_in_doubt(document: &Document<'_>, row: &Node, columns: &Columns) -> Option<usize> {
    let hidden = columns.hidden?;
    let mut doubt = None;
    for (column, cell) in document.fields(row).enumerate() {
        if document.may_be_several(&cell) {
            doubt.get_or_insert(column);
        }
        if column >= columns.names.len() && !cell.inner.is_empty() {
            return Some(hidden.min(doubt.unwrap_or(hidden)));
        }
    }
    doubt
}

fn holds_rows(document: &Document<'_>, list: &Node) -> bool {
    let mut items = document.fields(list).take(SAMPLE).peekable();
    items.peek().is_some() && items.all(|item| item.form == Form::List)
}

/// Whether a first row names the columns, in a format that does not say so.
fn is_header(document: &Document<'_>, row: &Node, names: &[String]) -> bool {
    if document.is_markup() {
        let mut cells = document.fields(row).filter(|cell| document.is_cell(cell));
        if cells.all(|cell| {
            document
                .name(&cell)
                .is_some_and(|tag| tag.eq_ignore_ascii_case("th"))
        }) {
            return true;
        }
        return names.len() > 2 && names.iter().all(|name| is_plain_name(name));
    }
    let is_text = document
        .fields(row)
        .all(|cell| matches!(cell.form, Form::Text(_)));
    match names {
        [_, second] => is_text && is_plain_name(second),
        _ => is_text,
    }
}

/// A row of two cells may be a name and its value.
fn as_pair(document: &Document<'_>, row: &Node) -> Option<Columns> {
    let mut cells = document.fields(row).filter(|cell| document.is_cell(cell));
    let name = cells.next()?;
    if name.form == Form::Number || document.syntax == Syntax::Csv {
        return None;
    }
    let (value, None) = (cells.next()?, cells.next()) else {
        return None;
    };
    // Two names in a list are no pair.
    if !document.is_markup() && (value.has_fields() || is_plain_name(&document.text(&value))) {
        return None;
    }
    let name = document.text(&name).trim().trim_end_matches(':').to_owned();
    Some(Columns {
        names: vec![String::new(), name],
        dropped: Vec::new(),
        hidden: None,
        header: Span::default(),
    })
}

fn is_plain_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphabetic() || "_- ".contains(c))
}

/// The names in a list of them, or of records that each have one. It may be one field down.
fn names_in(document: &Document<'_>, node: &Node) -> Option<Vec<String>> {
    if document.is_markup() {
        return None;
    }
    let mut list = *node;
    if node.form == Form::Record {
        let names_them = |field: &Node| may_name_columns(&document.name(field).unwrap_or_default());
        list = document
            .fields(node)
            .take(SAMPLE)
            .find(|field| field.form == Form::List && names_them(field))?;
    }
    let mut names = Vec::new();
    for mut item in document.fields(&list).take(MAX_COLUMNS) {
        if item.form == Form::Record {
            let keys = [
                "name",
                "Name",
                "columnName",
                "column_name",
                "text",
                "label",
                "title",
                "id",
            ];
            item = keys
                .into_iter()
                .find_map(|key| document.field(&item, key))?;
        }
        let Form::Text(_) = item.form else {
            return None;
        };
        names.push(abridged(&document.text(&item)).into_owned());
    }
    Some(names)
}
