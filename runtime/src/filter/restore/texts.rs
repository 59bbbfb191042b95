//! What a text says once every document and all base64 in it is opened.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::view::View;
use crate::filter::tree::{Document, Health, Node, Syntax, sniff, text_in_base64};

/// More than the filter opens, which withholds whatever lies deeper.
const MAX_LAYERS: usize = 12;

/// Visits the plain texts inside a text.
pub(crate) fn each_plain(text: &str, visit: &mut dyn FnMut(&str)) {
    open(text, MAX_LAYERS, visit);
}

fn open(text: &str, layers: usize, visit: &mut dyn FnMut(&str)) {
    let Some(layers) = layers.checked_sub(1) else {
        return visit(text);
    };
    if let Some(syntax @ (Syntax::Json | Syntax::Xml | Syntax::Form)) = sniff(text) {
        let document = Document::read(text, syntax);
        if document.health == Health::Sound {
            let view = View::whole(&document);
            return view.each_text(&document.root, &mut |inner| open(inner, layers, visit));
        }
    }
    match text_in_base64(text) {
        Some((_, decoded)) => open(&decoded, layers, visit),
        None => visit(text),
    }
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

/// How often each word occurs.
#[derive(Default)]
pub(super) struct Words(HashMap<u64, isize>);

impl Words {
    pub fn of(view: View<'_>, node: &Node) -> Self {
        let mut words = Self::default();
        words.add(view, node, 1);
        words
    }

    pub fn add(&mut self, view: View<'_>, node: &Node, times: isize) {
        view.each_text(node, &mut |text| self.add_text(text, times));
    }

    pub fn add_text(&mut self, text: &str, times: isize) {
        each_plain(text, &mut |plain| {
            for word in words(plain) {
                *self
                    .0
                    .entry(FixedState::default().hash_one(word))
                    .or_default() += times;
            }
        });
    }

    /// Whether one of the words that `among` counts above zero is more frequent here than in `limit`.
    pub fn exceed(&self, limit: &Self, among: &Self) -> bool {
        let mut words = self.0.iter();
        words.any(|(word, &count)| among.count(word) > 0 && count > limit.count(word))
    }

    fn count(&self, word: &u64) -> isize {
        self.0.get(word).copied().unwrap_or_default()
    }
}
