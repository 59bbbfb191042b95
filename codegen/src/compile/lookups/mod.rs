//! Which tools give the ids that another needs: [`add`].
//!
//! Each id is weighed against a bounded number of tools, which indexes by link, path and noun find.

mod givers;
mod needs;
mod words;

use std::cmp::Reverse;
use std::collections::HashMap;

use openapi2mcp_contract::{Contracts, Text, Tool};

use self::givers::{FindsBy, Giver};
use self::needs::Need;
use self::words::{Noun, VALUE};
use crate::compiled::ReplyObjects;
use crate::spec::model::Operation;

/// How many tools are weighed under one key of an index.
const WEIGHED: usize = 16;
/// For one id. A caller may not have the best.
const KEPT: usize = 3;
const LEAST_SCORE: i32 = 20;
/// A search with this score stays, however good a plain list is.
const GOOD_SEARCH: i32 = 70;

/// `sources` has the spec's operation of each tool.
pub(super) fn add(
    contracts: &mut Contracts,
    sources: &[Option<&Operation>],
    objects: &ReplyObjects,
) {
    let tools = &contracts.tools[..sources.len()];
    let needs = Vec::from_iter(
        tools
            .iter()
            .map(|tool| needs::of(tool, &contracts.definitions)),
    );
    let index = Index::new(tools, sources, &needs, objects);
    let mut found = Vec::with_capacity(tools.len());
    for (position, needs) in needs.iter().enumerate() {
        let mut lists: Vec<Vec<Text>> = Vec::new();
        for need in needs {
            let best = index.best(position, need).into_iter();
            let names = Vec::from_iter(best.map(|giver| tools[giver].name.clone()));
            if !names.is_empty() && !lists.contains(&names) {
                lists.push(names);
            }
        }
        found.push(lists);
    }
    for (tool, lists) in contracts.tools.iter_mut().zip(found) {
        tool.ids_from = lists;
    }
}

/// Tools are named by their positions.
struct Index<'a> {
    tools: &'a [Tool],
    sources: &'a [Option<&'a Operation>],
    needs: &'a [Vec<Need<'a>>],
    givers: Vec<Option<Giver>>,
    steps: Vec<Vec<String>>,
    by_path: HashMap<Vec<String>, Vec<usize>>,
    by_noun: HashMap<String, Vec<usize>>,
    /// By a link's target and parameter.
    by_link: HashMap<(&'a str, &'a str), Vec<usize>>,
}

impl<'a> Index<'a> {
    fn new(
        tools: &'a [Tool],
        sources: &'a [Option<&'a Operation>],
        needs: &'a [Vec<Need<'a>>],
        objects: &ReplyObjects,
    ) -> Self {
        let mut index = Self {
            tools,
            sources,
            needs,
            givers: Vec::new(),
            steps: Vec::new(),
            by_path: HashMap::new(),
            by_noun: HashMap::new(),
            by_link: HashMap::new(),
        };
        for (position, tool) in tools.iter().enumerate() {
            index
                .givers
                .push(Giver::of(tool, &needs[position], objects));
            let path = tool.operations().next().map_or("", |first| &first.path);
            index.steps.push(words::steps(&words::segments(path)));
            if tool.destructive {
                continue;
            }
            for link in sources[position].iter().flat_map(|source| &source.links) {
                let key = (&*link.target, &*link.parameter);
                push(index.by_link.entry(key).or_default(), position);
            }
        }
        // Those that are easiest to call get the places under a common noun.
        let givers = index.givers.iter().enumerate();
        let mut givers = Vec::from_iter(givers.filter_map(|(at, it)| Some((at, it.as_ref()?))));
        givers.sort_by_key(|(_, it)| (it.is_single, it.requires.len(), it.steps.len()));
        for (position, giver) in givers {
            push(
                index.by_path.entry(giver.steps.clone()).or_default(),
                position,
            );
            for key in giver
                .nouns()
                .flat_map(|noun| [noun.whole.clone(), noun.head.clone()])
            {
                push(index.by_noun.entry(key).or_default(), position);
            }
        }
        index
    }

    /// The tools that give one id of the tool at `target`, best first.
    fn best(&self, target: usize, need: &Need<'_>) -> Vec<usize> {
        let nouns = self.nouns(need);
        let mut candidates = Vec::new();
        if let Some(collection) = &need.collection {
            candidates.extend(self.by_path.get(collection).into_iter().flatten());
        }
        for noun in &nouns {
            for key in [&noun.whole, &noun.head] {
                candidates.extend(self.by_noun.get(key).into_iter().flatten());
            }
        }
        let linked = self.linked(target, need);
        candidates.extend(&linked);
        candidates.sort_unstable();
        candidates.dedup();

        let mut scored = Vec::new();
        for position in candidates {
            let score = match (&self.givers[position], linked.contains(&position)) {
                (Some(_), true) => 150,
                // What makes a thing gives its id too, but finds none that exists.
                (None, true) => LEAST_SCORE,
                (Some(giver), false) => self.score(giver, target, need, &nouns),
                (None, false) => 0,
            };
            if score >= LEAST_SCORE && position != target {
                scored.push((score, position));
            }
        }
        scored.sort_by_key(|&(score, _)| Reverse(score));
        let best = scored.first().map_or(0, |&(score, _)| score);
        let finds = |position: usize| {
            let giver = self.givers[position].as_ref();
            giver
                .filter(|it| !it.is_single)
                .map_or(FindsBy::Listing, |it| it.finds)
        };
        scored.retain(|&(score, position)| {
            score * 3 >= best * 2 || (score >= GOOD_SEARCH && finds(position) == FindsBy::Search)
        });
        // The best search goes first, and the best of all is then still among the first two.
        if let Some(search) = (0..scored.len()).min_by_key(|&at| Reverse(finds(scored[at].1))) {
            scored[..=search].rotate_right(1);
        }
        scored
            .iter()
            .take(KEPT)
            .map(|&(_, position)| position)
            .collect()
    }

    /// Each name of the thing. The reply for one thing has a name too.
    fn nouns<'n>(&'n self, need: &'n Need<'_>) -> Vec<&'n Noun> {
        let mut nouns: Vec<&Noun> = need.nouns.iter().collect();
        if let Some(collection) = &need.collection {
            let item = [collection, &[VALUE.to_owned()][..]].concat();
            let reads = self.by_path.get(&item).into_iter().flatten();
            let mut reads = reads.filter_map(|&position| self.givers[position].as_ref());
            nouns.extend(
                reads
                    .find(|read| read.is_single)
                    .and_then(|read| read.things.first()),
            );
        }
        nouns
    }

    fn linked(&self, target: usize, need: &Need<'_>) -> Vec<usize> {
        let Some(source) = self.sources[target] else {
            return Vec::new();
        };
        if self.by_link.is_empty() || !self.tools[target].steps().is_empty() {
            return Vec::new();
        }
        let route = source.route();
        let mut linked = Vec::new();
        for name in source.id.iter().chain([&route]) {
            linked.extend(
                self.by_link
                    .get(&(&**name, need.argument))
                    .into_iter()
                    .flatten(),
            );
        }
        linked
    }

    fn score(&self, giver: &Giver, target: usize, need: &Need<'_>, nouns: &[&Noun]) -> i32 {
        let is_collection = need.collection.as_ref() == Some(&giver.steps);
        // It is no help if it needs the very id.
        let is_wanted = |whole: &String| need.nouns.iter().any(|noun| noun.whole == *whole);
        let own_values = if is_collection {
            giver.steps.iter().filter(|it| *it == VALUE).count()
        } else {
            0
        };
        if giver
            .requires
            .iter()
            .skip(own_values)
            .flatten()
            .any(is_wanted)
        {
            return 0;
        }
        let likeness = |noun: &Noun| {
            if nouns.iter().any(|own| own.whole == noun.whole) {
                return 30;
            }
            // A bare `customer` is an id only by its whole name.
            if need.is_id && nouns.iter().any(|own| own.head == noun.head) {
                10
            } else {
                0
            }
        };
        let mut score =
            likeness(&giver.subject) + giver.things.iter().map(likeness).max().unwrap_or(0);
        if is_collection {
            score += 50;
        }
        if score == 0 {
            return 0;
        }
        // A list of the very thing is of use wherever it is.
        if score >= 30 {
            score += 15;
        }
        if giver.is_single {
            score /= 2;
        } else if giver.finds > FindsBy::Listing {
            score += 10;
        }
        let shared = giver
            .steps
            .iter()
            .zip(&self.steps[target])
            .take_while(|(a, b)| a == b)
            .count();
        score += 4 * shared.min(4) as i32 - 2 * (giver.steps.len() - shared).min(8) as i32;
        // Each id that the caller does not have anyway is one more step.
        for required in &giver.requires {
            let mut held = self.needs[target].iter().flat_map(|need| &need.nouns);
            if !held.any(|noun| required.contains(&noun.whole)) {
                score -= 8;
            }
        }
        score
    }
}

fn push(positions: &mut Vec<usize>, position: usize) {
    if positions.len() < WEIGHED && positions.last() != Some(&position) {
        positions.push(position);
    }
}
