//! Tells equal lines apart by the lines around them.

use std::ops::Range;

use foldhash::HashMap;

/// The lines of both texts, and where each occurs.
pub(super) struct Texts<'t> {
    shown: Vec<&'t str>,
    pub given: Vec<&'t str>,
    pub in_shown: HashMap<&'t str, Vec<usize>>,
    pub in_given: HashMap<&'t str, Vec<usize>>,
}

impl<'t> Texts<'t> {
    pub fn new(shown: Vec<&'t str>, given: Vec<&'t str>) -> Self {
        Self {
            in_shown: places(&shown),
            in_given: places(&given),
            shown,
            given,
        }
    }

    pub fn is_once_in_each(&self, text: &str) -> bool {
        self.in_given
            .get(text)
            .is_some_and(|places| self.anchor(places[0]).is_some())
    }

    /// Where a given line is in the shown text, if each has it just once.
    fn anchor(&self, at: usize) -> Option<usize> {
        let text = self.given[at];
        match (&self.in_given[text][..], &self.in_shown.get(text)?[..]) {
            ([_], &[origin]) if text.contains(char::is_alphanumeric) => Some(origin),
            _ => None,
        }
    }

    /// Whether lines of one text are all still there, each between the neighbours that it had.
    pub fn keep_order(&self, own: &[usize], places: &[usize]) -> bool {
        if own.len() != places.len() {
            return false;
        }
        (0..self.given.len()).all(|at| match self.anchor(at) {
            Some(origin) => {
                places.partition_point(|&place| place < at)
                    == own.partition_point(|&own| own < origin)
            }
            None => true,
        })
    }

    /// Whether a line stands under another heading now, while the one that it had is still there.
    pub fn has_left_section(&self, origin: usize, place: usize) -> bool {
        match heading(&self.shown, origin) {
            Some(old) => self.is_once_in_each(old) && heading(&self.given, place) != Some(old),
            None => false,
        }
    }

    /// For each of several equal lines, the one whose section or item has the same other lines.
    pub fn by_paragraph(&self, own: &[usize], places: &[usize]) -> Option<Vec<usize>> {
        let mut owners: HashMap<usize, Vec<usize>> = HashMap::default();
        for &origin in own {
            for line in paragraph(&self.shown, origin) {
                owners.entry(line).or_default().push(origin);
            }
        }
        let mut origins = Vec::new();
        for &place in places {
            let anchors = paragraph(&self.given, place).filter_map(|line| self.anchor(line));
            let mut named: Vec<usize> = anchors
                .filter_map(|line| owners.get(&line))
                .flatten()
                .copied()
                .collect();
            named.dedup();
            match named[..] {
                [origin] if !origins.contains(&origin) => origins.push(origin),
                _ => return None,
            }
        }
        Some(origins)
    }
}

fn places<'t>(lines: &[&'t str]) -> HashMap<&'t str, Vec<usize>> {
    let mut places: HashMap<_, Vec<_>> = HashMap::default();
    for (at, &line) in lines.iter().enumerate() {
        places.entry(line).or_default().push(at);
    }
    places
}

/// The nearest line above that opens a section, or is less indented.
fn heading<'t>(lines: &[&'t str], at: usize) -> Option<&'t str> {
    /// Looking further for each line would take time by the square of their number.
    const REACH: usize = 500;
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_remark =
        |line: &str| line.trim().is_empty() || line.trim_start().starts_with(['#', ';', '/']);
    let above = lines[at.saturating_sub(REACH)..at].iter().rev().copied();
    let mut above = above.filter(|line| !is_remark(line));
    above.find(|line| line.starts_with('[') || indent(line) < indent(lines[at]))
}

/// The lines around one that belong with it: its section, its item of a list, or its block.
fn paragraph(lines: &[&str], at: usize) -> Range<usize> {
    /// A longer one says nothing about a single line.
    const REACH: usize = 50;
    let depth = |line: &str| line.len() - line.trim_start_matches([' ', '\t', '-']).len();
    let own = depth(lines[at]);
    let opens = |line: &str| {
        let starts_item = line.trim_start().starts_with("- ") && depth(line) == own;
        line.trim().is_empty() || line.starts_with('[') || starts_item || depth(line) < own
    };
    let (first, last) = (at.saturating_sub(REACH), lines.len().min(at + REACH));
    let start = (first..=at).rev().find(|&line| opens(lines[line]));
    let end = (at + 1..last).find(|&line| opens(lines[line]));
    start.unwrap_or(first)..end.unwrap_or(last)
}
