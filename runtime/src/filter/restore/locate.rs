//! Finds the resource in a reply and in a body, since many APIs wrap it in one of them: [`locate`].

use super::Doubt;
use super::takes::Takes;
use super::view::View;
use crate::filter::tree::{Form, Node};

/// Names of members that only wrap a resource, so that the members beside them are not its own.
const WRAPPERS: [&str; 7] = [
    "data",
    "result",
    "attributes",
    "payload",
    "item",
    "record",
    "response",
];
/// A record with more members is no wrapper.
const MAX_MEMBERS: usize = 16;

/// The stored value and the given one that are the same thing.
#[derive(Clone)]
pub(super) struct Located<'t> {
    pub stored: Node,
    /// The names that lead to it.
    pub path: Vec<String>,
    pub given: Node,
    pub takes: Takes<'t>,
}

/// `is_needed` says that a wrong choice could lose something.
pub(super) fn locate<'t>(
    old: View<'_>,
    new: View<'_>,
    takes: &Takes<'t>,
    is_needed: bool,
) -> Result<Located<'t>, Doubt> {
    let whole = Located {
        stored: old.document.root,
        path: Vec::new(),
        given: new.document.root,
        takes: takes.clone(),
    };
    let own_score = shared(old, new, &whole);
    let mut bodies = vec![whole.clone()];
    if own_score == 0 {
        for given in new.fields(&whole.given).take(MAX_MEMBERS) {
            if let Some(takes) = new.name(&given).and_then(|name| takes.member(&name)) {
                bodies.push(Located {
                    given,
                    takes,
                    ..whole.clone()
                });
            }
        }
    }
    let mut candidates = bodies[1..].to_vec();
    for (path, stored) in inner_values(old) {
        // A member that the body can have is a part of the resource.
        let is_member =
            takes.declares(&path[0]) || new.document.field(&whole.given, &path[0]).is_some();
        let is_wrapped = path
            .iter()
            .all(|name| WRAPPERS.contains(&&*name.to_lowercase()));
        if is_member || (own_score > 0 && !is_wrapped) {
            continue;
        }
        // Two wrappers of different names could as well be one member that was renamed.
        let count = if takes.member(&path[0]).is_none() {
            bodies.len()
        } else {
            1
        };
        for body in &bodies[..count] {
            candidates.push(Located {
                stored,
                path: path.clone(),
                ..body.clone()
            });
        }
    }
    let best = best_of(candidates, own_score.max(1), |own| shared(old, new, own));
    Ok(only(best, is_needed)?.unwrap_or(whole))
}

/// For a JSON Patch, whose pointers start with the names in `firsts`.
pub(super) fn locate_target(
    old: View<'_>,
    firsts: &[String],
) -> Result<(Vec<String>, Node), Doubt> {
    let score = |node: &Node| {
        firsts
            .iter()
            .filter(|name| old.document.field(node, name).is_some())
            .count()
    };
    let whole = (Vec::new(), old.document.root);
    let own_score = score(&whole.1);
    let mut candidates = inner_values(old);
    candidates.retain(|(path, _)| {
        !firsts.contains(&path[0])
            && path
                .iter()
                .all(|name| WRAPPERS.contains(&&*name.to_lowercase()))
    });
    let best = best_of(candidates, own_score.max(1), |(_, node)| score(node));
    Ok(only(best, true)?.unwrap_or(whole))
}

/// The records and lists of the two levels below the root, each with its path.
fn inner_values(old: View<'_>) -> Vec<(Vec<String>, Node)> {
    let mut found = Vec::new();
    let mut open = vec![(Vec::new(), old.document.root)];
    while let Some((above, node)) = open.pop() {
        for field in old
            .fields(&node)
            .take(MAX_MEMBERS)
            .filter(|field| old.has_fields(field))
        {
            let Some(name) = old.name(&field) else { break };
            let path = [&above[..], &[name.into_owned()]].concat();
            if above.is_empty() {
                open.push((path.clone(), field));
            }
            found.push((path, field));
        }
    }
    found
}

/// How many names the two sides have in common. Two lists have their form.
fn shared(old: View<'_>, new: View<'_>, pair: &Located<'_>) -> usize {
    const SAMPLE: usize = 200;
    if pair.stored.form != pair.given.form || !pair.stored.has_fields() {
        return 0;
    }
    if pair.stored.form == Form::List {
        return 1;
    }
    let given: foldhash::HashSet<_> = new
        .fields(&pair.given)
        .filter_map(|field| new.name(&field))
        .collect();
    let names = old
        .document
        .fields(&pair.stored)
        .filter_map(|field| old.document.name(&field));
    names
        .take(SAMPLE)
        .filter(|name| given.contains(name) || pair.takes.declares(name))
        .count()
}

/// Those with the highest score, if that is at least `least`.
fn best_of<T>(mut candidates: Vec<T>, least: usize, score: impl Fn(&T) -> usize) -> Vec<T> {
    let best = candidates.iter().map(&score).fold(least, usize::max);
    candidates.retain(|candidate| score(candidate) == best);
    candidates
}

fn only<T>(mut best: Vec<T>, is_needed: bool) -> Result<Option<T>, Doubt> {
    match best.len() {
        0 | 1 => Ok(best.pop()),
        _ if is_needed => Err(Doubt::Unmatched),
        _ => Ok(None),
    }
}
