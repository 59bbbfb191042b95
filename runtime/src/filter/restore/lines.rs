//! Puts back the lines of a text that were shown with a mark, or with less in them: [`restore`].

use std::ops::Range;

use foldhash::HashSet;
use indexmap::IndexMap;
use openapi2mcp_contract::naming::MARK;

use super::Doubt;
use super::places::Texts;
use super::texts::words;
use crate::filter::edit::Edits;

/// One line as the model has it.
struct Line<'t> {
    /// Without its line break.
    text: &'t str,
    /// The stored text that it stands for, if that is another.
    stored: Option<&'t str>,
}

/// Whole lines of the stored text that are shown otherwise.
struct Block {
    stored: Range<usize>,
    shown: String,
    /// It holds a document from which fields were removed, so no mark shows what is missing.
    has_removals: bool,
}

/// What is written for a given line.
#[derive(Clone, Copy)]
enum Outcome<'t> {
    Same,
    Stored(&'t str),
    /// The next line's stored text includes it.
    Skipped,
}

/// `given`, with each line that was shown otherwise as it is stored. Other marks stay.
pub(super) fn restore(stored: &str, edits: &Edits, given: &str) -> Result<String, Doubt> {
    if !given.contains(MARK) && !edits.has_removals() {
        return Ok(given.to_owned());
    }
    let blocks = blocks(stored, edits);
    let shown = shown_lines(stored, &blocks);
    let texts = Texts::new(
        shown.iter().map(|line| line.text).collect(),
        given.lines().collect(),
    );
    let mut outcomes = vec![Outcome::Same; texts.given.len()];
    restore_marked(&shown, &texts, &mut outcomes)?;
    restore_documents(stored, &blocks, &texts, &mut outcomes)?;
    let mut out = String::with_capacity(given.len());
    for ((line, text), outcome) in given.split_inclusive('\n').zip(&texts.given).zip(outcomes) {
        match outcome {
            Outcome::Same => out += line,
            Outcome::Stored(stored) => out.extend([stored, &line[text.len()..]]),
            Outcome::Skipped => {}
        }
    }
    Ok(out)
}

fn restore_marked<'t>(
    shown: &[Line<'t>],
    texts: &Texts<'_>,
    outcomes: &mut [Outcome<'t>],
) -> Result<(), Doubt> {
    for (text, places) in &texts.in_given {
        let Some(own) = texts.in_shown.get(text) else {
            continue;
        };
        let is_one_value = own
            .iter()
            .all(|&at| shown[at].stored == shown[own[0]].stored);
        if is_one_value && shown[own[0]].stored.is_none() {
            continue;
        }
        let origins = if places.len() > own.len() {
            None
        } else if is_one_value || texts.keep_order(own, places) {
            Some(own.clone())
        } else {
            texts.by_paragraph(own, places)
        };
        let origins = origins.ok_or_else(|| Doubt::Line((*text).to_owned()))?;
        for (&place, origin) in places.iter().zip(origins) {
            if own.len() == 1 && texts.has_left_section(origin, place) {
                return Err(Doubt::Line((*text).to_owned()));
            }
            outcomes[place] = shown[origin].stored.map_or(Outcome::Same, Outcome::Stored);
        }
    }
    Ok(())
}

/// A document in the middle of a text goes back only whole, where it was left as it was shown.
fn restore_documents<'t>(
    stored: &'t str,
    blocks: &[Block],
    texts: &Texts<'_>,
    outcomes: &mut [Outcome<'t>],
) -> Result<(), Doubt> {
    let mut alike: IndexMap<&str, Vec<&Block>> = IndexMap::new();
    for block in blocks.iter().filter(|block| block.has_removals) {
        alike.entry(&block.shown).or_default().push(block);
    }
    let mut lost_words = HashSet::default();
    for (shown, blocks) in alike {
        let lines: Vec<&str> = shown.lines().collect();
        let starts = lines.first().and_then(|first| texts.in_given.get(first));
        let mut starts = starts.cloned().unwrap_or_default();
        starts.retain(|&start| texts.given[start..].starts_with(&lines));
        let is_partly_there = lines.iter().any(|line| texts.is_once_in_each(line));
        if starts.is_empty() && !is_partly_there {
            lost_words.extend(words(shown));
            continue;
        }
        if starts.len() != blocks.len() {
            return Err(Doubt::Embedded(shown.to_owned()));
        }
        for (start, block) in starts.into_iter().zip(blocks) {
            let last = start + lines.len() - 1;
            outcomes[start..last].fill(Outcome::Skipped);
            outcomes[last] = Outcome::Stored(&stored[block.stored.clone()]);
        }
    }
    // A new line that has most of its words from a document that is gone may be that one, edited.
    for line in texts
        .given
        .iter()
        .filter(|line| !texts.in_shown.contains_key(**line))
    {
        if words(line).filter(|word| lost_words.contains(word)).count() * 2 > words(line).count() {
            return Err(Doubt::Embedded((*line).to_owned()));
        }
    }
    Ok(())
}

fn blocks(stored: &str, edits: &Edits) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut pending = edits.list.iter().peekable();
    while let Some(mut edit) = pending.next() {
        let start = stored[..edit.span.start].rfind('\n').map_or(0, |at| at + 1);
        let (mut shown, mut at, mut has_removals) = (String::new(), start, false);
        loop {
            shown.extend([&stored[at..edit.span.start], &*edit.replacement(stored)]);
            has_removals |= edit.has_removals();
            at = edit.span.end;
            match pending.next_if(|next| !stored[at..next.span.start].contains('\n')) {
                Some(next) => edit = next,
                None => break,
            }
        }
        let rest = stored[at..].lines().next().unwrap_or_default();
        blocks.push(Block {
            stored: start..at + rest.len(),
            shown: shown + rest,
            has_removals,
        });
    }
    blocks
}

fn shown_lines<'t>(stored: &'t str, blocks: &'t [Block]) -> Vec<Line<'t>> {
    let (mut lines, mut at) = (Vec::new(), 0);
    let unmarked = |text| Line { text, stored: None };
    for block in blocks {
        let Range { start, end } = block.stored;
        lines.extend(stored[at..start].lines().map(unmarked));
        if block.has_removals {
            lines.extend(block.shown.lines().map(unmarked));
        } else {
            push_marked(&mut lines, &stored[start..end], &block.shown);
        }
        at = stored[end..]
            .find('\n')
            .map_or(stored.len(), |length| end + length + 1);
    }
    lines.extend(stored[at..].lines().map(unmarked));
    lines
}

/// A text inside the text may keep several lines. They go back one by one if both have as many.
fn push_marked<'t>(lines: &mut Vec<Line<'t>>, stored: &'t str, shown: &'t str) {
    if !shown.contains('\n') {
        let stored = Some(stored);
        return lines.push(Line {
            text: shown,
            stored,
        });
    }
    let is_aligned = stored.lines().count() == shown.lines().count();
    for (stored, text) in stored.lines().zip(shown.lines()) {
        let stored = (is_aligned && stored != text).then_some(stored);
        lines.push(Line { text, stored });
    }
}
