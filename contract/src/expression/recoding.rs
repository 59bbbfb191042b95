//! Lets the caller see the plain side of what an expression encodes or decodes, and screen it.

use std::collections::HashMap;
use std::mem::take;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use minijinja::State;
use minijinja::value::Object;

use super::Scope;

/// The name under which filters find the [`Tap`].
pub(super) const TAP: &str = "the tap";
/// How many encodings may lie inside each other.
const MAX_ROUNDS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Tap(Mutex<Texts>);

#[derive(Debug, Default)]
struct Texts {
    encoded: Vec<String>,
    /// Decoded, and not screened yet.
    pending: Vec<String>,
    screened: HashMap<String, String>,
    /// No more is screened, so what is new fails.
    is_closed: bool,
}

impl Object for Tap {}

impl Tap {
    fn texts(&self) -> MutexGuard<'_, Texts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Scope {
    /// Does `work` with each text that it decodes replaced by what `screen` leaves of it.
    ///
    /// minijinja's filters can borrow nothing, so the work is repeated until it decodes nothing new.
    pub fn screened<T>(&self, screen: impl Fn(&str) -> String, work: impl Fn(&Self) -> T) -> T {
        let (scope, tap) = self.tapped();
        for _ in 0..MAX_ROUNDS {
            let done = work(&scope);
            let mut texts = tap.texts();
            if texts.pending.is_empty() {
                return done;
            }
            for text in take(&mut texts.pending) {
                let entry = texts.screened.entry(text);
                entry.or_insert_with_key(|text| screen(text));
            }
        }
        tap.texts().is_closed = true;
        work(&scope)
    }

    /// The plain texts that a template encodes or decodes, as far as it gets.
    pub fn recoded(&self, template: &str) -> Vec<String> {
        let (scope, tap) = self.tapped();
        drop(scope.fill_operand(&template.into()));
        let texts = take(&mut *tap.texts());
        [texts.encoded, texts.pending].concat()
    }

    fn tapped(&self) -> (Self, Arc<Tap>) {
        let (mut scope, tap) = (self.clone(), Arc::<Tap>::default());
        scope.tap = Some(Arc::clone(&tap));
        (scope, tap)
    }
}

fn tap(state: &State) -> Option<Arc<Tap>> {
    state.lookup(TAP)?.downcast_object()
}

pub(super) fn note_encoded(state: &State, text: &str) {
    if let Some(tap) = tap(state) {
        tap.texts().encoded.push(text.to_owned());
    }
}

/// What an expression gets of a text that it has decoded.
pub(super) fn screen(state: &State, text: String) -> Option<String> {
    let Some(tap) = tap(state) else {
        return Some(text);
    };
    let mut texts = tap.texts();
    if let Some(screened) = texts.screened.get(&text) {
        return Some(screened.clone());
    }
    if texts.is_closed {
        return None;
    }
    texts.pending.push(text.clone());
    Some(text)
}
