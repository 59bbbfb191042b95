//! Finds the tools that an everyday request means. The entry point is [`Index::search`].
//!
//! A tool ranks by three things: how much of the request it covers, with rare words and prominent
//! places counting most; how much of its own name and summary the request covers, so that the plain
//! operation beats its specialised neighbours; and whether it does what the request's verb asks.

mod phrasing;
mod query;
#[cfg(test)]
mod tests;
mod vocabulary;

use foldhash::HashMap;

use openapi2mcp_contract::naming::clip;
use openapi2mcp_contract::words::{self, is_plural, stem};
use openapi2mcp_contract::{Method, Tool};
use query::Query;
use vocabulary::{Action, action_of, is_filler};

// How much a word counts in each part of a tool.
const NAME: f32 = 0.9;
const SUMMARY: f32 = 1.0;
const PATH: f32 = 0.7;
/// The sentence after the summary, which often says it again in plainer words.
const LEAD: f32 = 0.6;
const TAG: f32 = 0.5;
const ARGUMENT: f32 = 0.4;
const DESCRIPTION: f32 = 0.35;

/// The position of a stem, or of two neighbouring stems, in [`Index::postings`].
type Term = usize;

#[derive(Default)]
pub(crate) struct Index {
    terms: HashMap<String, Term>,
    /// For each term, the tools that hold it and how prominently.
    postings: Vec<Vec<(u32, f32)>>,
    /// The stems that are one word, among which unknown words find their kin.
    stems: Vec<String>,
    tools: Vec<IndexedTool>,
}

struct IndexedTool {
    name: String,
    /// What the name, the summary and the end of the path say the tool is about.
    subjects: [Vec<Term>; 3],
    method: Option<Action>,
    verb: Option<Action>,
    lists: bool,
    /// Falls with the depth of the path: everyday operations lie near the root.
    plainness: f32,
}

impl Index {
    pub(crate) fn new<'a>(tools: impl IntoIterator<Item = &'a Tool>) -> Self {
        let mut index = Self::default();
        for tool in tools {
            index.add(tool);
        }
        index
    }

    /// The position of every tool that matches, best first.
    pub(crate) fn search(&self, text: &str) -> Vec<usize> {
        let query = Query::new(text, self);
        let mut ranked = Vec::new();
        for (position, coverage) in self.coverage(&query).into_iter().enumerate() {
            let tool = &self.tools[position];
            let score = if tool.name == text.trim() {
                f32::INFINITY
            } else {
                self.score(tool, &query, coverage)
            };
            if score > 0.0 {
                ranked.push((position, score));
            }
        }
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.into_iter().map(|(position, _)| position).collect()
    }

    fn score(&self, tool: &IndexedTool, query: &Query, coverage: f32) -> f32 {
        if query.concepts.is_empty() {
            return f32::from(query.action.is_some() && query.action == tool.verb.or(tool.method));
        }
        if coverage <= 0.0 {
            return 0.0;
        }
        coverage * (1.0 + self.focus(tool, query)) * tool.fit(query) * tool.plainness
    }

    /// How much of the request each tool covers. A concept counts once, by its best reading.
    fn coverage(&self, query: &Query) -> Vec<f32> {
        let mut totals = vec![0.0; self.tools.len()];
        for readings in &query.concepts {
            let mut best = vec![0.0_f32; totals.len()];
            for &(term, weight) in readings {
                for &(tool, prominence) in &self.postings[term] {
                    best[tool as usize] = best[tool as usize].max(weight * prominence);
                }
            }
            for (total, best) in totals.iter_mut().zip(best) {
                *total += best;
            }
        }
        totals
    }

    /// The share of what a tool is about that the request mentions, from 0 to 1.
    fn focus(&self, tool: &IndexedTool, query: &Query) -> f32 {
        let [name, summary, path] = tool
            .subjects
            .each_ref()
            .map(|terms| self.share(terms, query));
        0.5 * name.max(summary) + 0.25 * name.min(summary) + 0.25 * path
    }

    /// The share of these terms that the request mentions. Rare ones count most.
    fn share(&self, terms: &[Term], query: &Query) -> f32 {
        let (mut mentioned, mut all) = (0.0, 0.0_f32);
        for &term in terms {
            let rarity = self.rarity(term);
            all += rarity;
            if let Some(nearness) = query.mentions.get(&term) {
                mentioned += rarity * nearness;
            }
        }
        mentioned / all.max(f32::EPSILON)
    }

    /// Inverse document frequency, damped because an API's commonest words are its main subjects.
    fn rarity(&self, term: Term) -> f32 {
        1.0 + (self.tools.len() as f32 / self.postings[term].len() as f32).ln() / 2.0
    }

    fn add(&mut self, tool: &Tool) {
        let summary = first_sentence(&tool.description);
        let mut subjects = [
            self.read(&tool.name, NAME),
            self.read(summary, SUMMARY),
            Vec::new(),
        ];
        self.read(tool.title.as_deref().unwrap_or_default(), SUMMARY);
        let rest = tool.description[summary.len()..].trim_start_matches(['.', ' ', '\n']);
        let lead = first_sentence(rest);
        self.read(lead, LEAD);
        self.read(&rest[lead.len()..], DESCRIPTION);
        for operation in tool.operations() {
            for segment in fixed_segments(&operation.path) {
                subjects[2] = self.read(segment, PATH);
            }
        }
        for tag in &tool.tags {
            self.read(tag, TAG);
        }
        for argument in tool.arguments() {
            self.read(&argument.name, ARGUMENT);
            if words::has_other_script(&argument.wire) {
                self.read(&argument.wire, ARGUMENT);
            }
        }
        self.tools.push(IndexedTool::new(tool, summary, subjects));
    }

    /// Files a text under the tool that is being added, and gives its terms less verbs and filler.
    fn read(&mut self, text: &str, prominence: f32) -> Vec<Term> {
        let mut subject = Vec::new();
        let mut last: Option<String> = None;
        let text = words::without_accents(text);
        for word in words::split(&text).filter(|word| !is_filler(word)) {
            let stem = stem(&word);
            let known = self.postings.len();
            let term = self.post(&stem, prominence);
            if term == known {
                self.stems.push(stem.clone());
            }
            if action_of(&word).is_none() || last.is_some() && is_plural(&word) {
                subject.push(term);
            }
            if let Some(last) = last
                && prominence >= PATH
            {
                self.post(&(last + &stem), prominence);
            }
            last = Some(stem);
        }
        subject
    }

    fn post(&mut self, text: &str, prominence: f32) -> Term {
        /// What each further mention adds.
        const ECHO: f32 = 0.1;
        let term = self.terms.get(text).copied().unwrap_or_else(|| {
            self.terms.insert(text.to_owned(), self.postings.len());
            self.postings.push(Vec::new());
            self.postings.len() - 1
        });
        let tool = self.tools.len() as u32;
        match self.postings[term].last_mut() {
            Some((last, best)) if *last == tool => {
                *best = (best.max(prominence) + ECHO * prominence)
                    .min(prominence + 0.3)
                    .max(*best);
            }
            _ => self.postings[term].push((tool, prominence)),
        }
        term
    }
}

fn first_sentence(text: &str) -> &str {
    const MAX_BYTES: usize = 160;
    let line = text.lines().next().unwrap_or_default();
    clip(line.split(". ").next().unwrap_or(line), MAX_BYTES)
}

/// A path less an ending such as `.json`, which hides what the path is about.
fn without_format(path: &str) -> &str {
    let endings = [".json", "/json", ".xml", ".{format}", "/"];
    endings
        .into_iter()
        .find_map(|ending| path.strip_suffix(ending))
        .unwrap_or(path)
}

fn fixed_segments(path: &str) -> impl Iterator<Item = &str> {
    without_format(path)
        .split('/')
        .filter(|segment| !segment.starts_with('{'))
}

impl IndexedTool {
    fn new(tool: &Tool, summary: &str, subjects: [Vec<Term>; 3]) -> Self {
        let last = tool.operations().last();
        let method = match last.map(|operation| &operation.method) {
            _ if tool.read_only => Some(Action::Read),
            Some(Method::Post) => Some(Action::Create),
            Some(Method::Put | Method::Patch) => Some(Action::Update),
            Some(Method::Delete) => Some(Action::Delete),
            _ => None,
        };
        let first_word = words::split(summary).take(1);
        let verbs: Vec<String> = first_word.chain(words::split(&tool.name)).collect();
        // In a generated name, `post` is only the method.
        let verb = verbs
            .iter()
            .filter(|word| *word != "post")
            .find_map(|word| action_of(word));
        let is_collection =
            last.is_some_and(|operation| is_plural(without_format(&operation.path)));
        let lists = is_collection
            || verbs
                .iter()
                .any(|word| matches!(&*stem(word), "list" | "search"));
        let depth = last.map_or(0, |operation| fixed_segments(&operation.path).count());
        Self {
            name: tool.name.to_string(),
            subjects,
            method,
            verb,
            lists,
            plainness: 1.0 / (1.0 + 0.06 * depth as f32),
        }
    }

    /// How well the tool does what the request asks to be done.
    fn fit(&self, query: &Query) -> f32 {
        let does = if self.method == Some(Action::Read) {
            self.method
        } else {
            self.verb.or(self.method)
        };
        let reads = does == Some(Action::Read);
        match query.action {
            Some(Action::Read) if reads && self.lists == query.wants_many => 1.1,
            None if reads == query.wants_many => 1.0,
            None => 0.9,
            Some(Action::Write) if reads => 0.75,
            Some(Action::Write) if does == Some(Action::Delete) => 0.9,
            Some(Action::Write) => 1.0,
            Some(Action::Undo) if does == Some(Action::Delete) => 1.0,
            Some(Action::Undo) if !reads => 0.8,
            wanted if wanted == does => 1.0,
            wanted if wanted == self.method && !reads => 0.8,
            Some(Action::Create | Action::Update) if !reads && does != Some(Action::Delete) => 0.7,
            Some(_) => 0.5,
        }
    }
}
