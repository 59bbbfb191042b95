//! Finds the lines and columns of a file's diagnostics, all in one pass: [`place`].

use std::borrow::Cow;
use std::collections::HashMap;

use granit_parser::Event;

use super::yaml;
use crate::diagnostic::{Finding, Position};

/// A file's text, kept for its diagnostics.
pub(super) struct Text {
    pub content: String,
    pub syntax: Syntax,
}

#[derive(Clone, Copy)]
pub(super) enum Syntax {
    Json,
    Yaml,
    /// Plain text, or text that did not parse.
    None,
}

pub(super) fn place(findings: &mut [Finding], text: &Text, max_depth: usize) {
    let mut search = Search {
        wanted: vec![Wanted::default()],
        open: Vec::new(),
    };
    let routes: Vec<_> = findings
        .iter()
        .map(|finding| search.want(finding.diagnostic.pointer()))
        .collect();
    match text.syntax {
        Syntax::Json => search.scan_json(&text.content),
        Syntax::Yaml => search.scan_yaml(&text.content, max_depth),
        Syntax::None => {}
    }
    for (finding, route) in findings.iter_mut().zip(routes) {
        // A node that the file does not have is shown at its nearest ancestor.
        let nearest = route
            .iter()
            .rev()
            .find_map(|&step| search.wanted[step].offset);
        finding.offset = finding.offset.or(nearest);
    }
    findings.sort_by_key(|finding| finding.offset);
    let (mut line, mut column, mut counted) = (1, 1, 0);
    for finding in findings {
        let Some(offset) = finding.offset else {
            continue;
        };
        let (before, after) = text
            .content
            .split_at(text.content.floor_char_boundary(offset));
        let passed = &before[counted..];
        line += memchr::memchr_iter(b'\n', passed.as_bytes()).count();
        column = match passed.rsplit_once('\n') {
            Some((_, last)) => 1 + last.chars().count(),
            None => column + passed.chars().count(),
        };
        counted = before.len();
        finding
            .diagnostic
            .place(Position::new(line, column, before, after));
    }
}

/// A step of some diagnostic's pointer.
#[derive(Default)]
struct Wanted {
    children: HashMap<String, usize>,
    offset: Option<usize>,
}

/// A collection that the scan is inside.
struct Open {
    /// The steps that stand for the collection and for its current value, if they are wanted.
    step: Option<usize>,
    current: Option<usize>,
    is_object: bool,
    /// How many keys and values have begun.
    seen: usize,
}

struct Search {
    wanted: Vec<Wanted>,
    open: Vec<Open>,
}

impl Search {
    /// Adds a pointer, and gives the steps from the root to its node.
    fn want(&mut self, pointer: &str) -> Vec<usize> {
        let mut route = vec![0];
        for token in pointer.split('/').skip(1) {
            let (parent, fresh) = (route[route.len() - 1], self.wanted.len());
            let key = token.replace("~1", "/").replace("~0", "~");
            let step = *self.wanted[parent].children.entry(key).or_insert(fresh);
            if step == fresh {
                self.wanted.push(Wanted::default());
            }
            route.push(step);
        }
        route
    }

    /// Notes a key or a value that begins at `offset`. A member is shown at its key.
    fn begin<'a>(&mut self, offset: usize, text: impl FnOnce() -> Cow<'a, str>) {
        let Some(open) = self.open.last_mut() else {
            self.wanted[0].offset.get_or_insert(offset);
            return;
        };
        let index = open.seen;
        open.seen += 1;
        let Some(step) = open.step else { return };
        if open.is_object && index % 2 == 1 {
            return;
        }
        let key = if open.is_object {
            text()
        } else {
            index.to_string().into()
        };
        open.current = self.wanted[step].children.get(&*key).copied();
        if let Some(current) = open.current {
            self.wanted[current].offset = Some(offset);
        }
    }

    fn enter(&mut self, offset: usize, is_object: bool) {
        self.begin(offset, Cow::default);
        let step = self.open.last().map_or(Some(0), |open| open.current);
        self.open.push(Open {
            step,
            current: None,
            is_object,
            seen: 0,
        });
    }

    fn scan_yaml(&mut self, text: &str, max_depth: usize) {
        for (event, span) in yaml::events(text, max_depth).map_while(Result::ok) {
            let offset = yaml::offset(&span);
            match event {
                Event::MappingStart { .. } => self.enter(offset, true),
                Event::SequenceStart { .. } => self.enter(offset, false),
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => drop(self.open.pop()),
                Event::Scalar { value, .. } => self.begin(offset, || value),
                Event::Alias { .. } => self.begin(offset, Cow::default),
                _ => {}
            }
        }
    }

    /// The text is known to be valid, so this only tells tokens apart.
    fn scan_json(&mut self, text: &str) {
        let bytes = text.as_bytes();
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match byte {
                b' ' | b'\n' | b'\r' | b'\t' | b',' | b':' => {
                    at += bytes[at..].iter().take_while(|&&byte| byte == b' ').count();
                }
                b'{' | b'[' => {
                    self.enter(start, byte == b'{');
                    if self.open.last().is_some_and(|open| open.step.is_none()) {
                        at = closing_bracket(bytes, at);
                    }
                }
                b'}' | b']' => drop(self.open.pop()),
                b'"' => {
                    at = string_end(bytes, at);
                    let quoted = text.get(start..at).unwrap_or_default();
                    self.begin(start, || serde_json::from_str(quoted).unwrap_or_default());
                }
                _ => {
                    at += bytes[at..]
                        .iter()
                        .take_while(|byte| !b",]}".contains(byte))
                        .count();
                    self.begin(start, Cow::default);
                }
            }
        }
    }
}

/// Just past the quote that ends the JSON string in which `at` lies.
fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(length) = bytes
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        at += length + 1;
        if bytes[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    bytes.len()
}

/// Where the collection ends in which `at` lies. Most of a spec holds no diagnostic, and is passed over so.
fn closing_bracket(bytes: &[u8], mut at: usize) -> usize {
    let mut depth = 0_usize;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => at = string_end(bytes, at + 1) - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 0 => break,
            b'}' | b']' => depth -= 1,
            b'\n' => {
                at += bytes[at + 1..]
                    .iter()
                    .take_while(|&&byte| byte == b' ')
                    .count()
            }
            _ => {}
        }
        at += 1;
    }
    at
}
