//! What one changed fact means. [`fact`] reads both values as types, and counts whatever it cannot
//! read as wider exposure.

mod meaning;
mod rules;
pub(super) mod upgrade;

use std::cmp::Ordering;

use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::sensitive::{Class, Kind, judge_name};
use serde_json::Value;

use self::meaning::{Meaning, Template};
use super::vocabulary::{Exposure, Fact, FieldValue, Key, Personal, Word};
use super::{Facts, Lock, Revision};

/// What became of a fact's value.
#[derive(Clone, Copy)]
pub(super) enum Difference<T> {
    Added(T),
    Removed(T),
    /// The old value and the new one.
    Changed(T, T),
}

impl<'a> Difference<&'a str> {
    pub fn between(old: Option<&'a str>, new: Option<&'a str>) -> Option<Self> {
        match (old, new) {
            (None, Some(new)) => Some(Self::Added(new)),
            (Some(old), None) => Some(Self::Removed(old)),
            (Some(old), Some(new)) if old != new => Some(Self::Changed(old, new)),
            _ => None,
        }
    }

    fn read(self, kind: Fact) -> Option<Difference<Meaning<'a>>> {
        Some(match self {
            Self::Added(new) => Difference::Added(Meaning::of(kind, new)?),
            Self::Removed(old) => Difference::Removed(Meaning::of(kind, old)?),
            Self::Changed(old, new) => {
                Difference::Changed(Meaning::of(kind, old)?, Meaning::of(kind, new)?)
            }
        })
    }
}

/// A change that does neither is only wording.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Impact {
    pub widens: bool,
    pub breaks: bool,
}

pub(super) const WIDENS: Impact = Impact {
    widens: true,
    breaks: false,
};
pub(super) const BREAKS: Impact = Impact {
    widens: false,
    breaks: true,
};
const BOTH: Impact = Impact {
    widens: true,
    breaks: true,
};
pub(super) const HARMLESS: Impact = Impact {
    widens: false,
    breaks: false,
};

impl Impact {
    fn and(self, other: Self) -> Self {
        Self {
            widens: self.widens || other.widens,
            breaks: self.breaks || other.breaks,
        }
    }
}

fn widens_if(is_wider: bool) -> Impact {
    if is_wider { WIDENS } else { BREAKS }
}

/// Where a fact stands: its section before and after, and the whole of the old lock.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    lock: &'a Lock,
    pub old: &'a Facts,
    pub new: &'a Facts,
}

pub(super) fn fact(key: &Key, difference: Difference<&str>, context: Context<'_>) -> Impact {
    if context.lock.revision == Revision::FIRST
        && let Some(impact) = upgrade::impact(key, difference, context)
    {
        return impact;
    }
    let subject = key.subject().unwrap_or_default();
    match key.kind.and_then(|kind| difference.read(kind)) {
        Some(Difference::Added(new)) => added(subject, &new, context),
        Some(Difference::Removed(old)) => removed(subject, &old, context),
        Some(Difference::Changed(old, new)) => changed(&old, &new),
        None => WIDENS,
    }
}

fn added(subject: &str, new: &Meaning<'_>, context: Context<'_>) -> Impact {
    use Meaning::*;

    match new {
        Wording | Alias => HARMLESS,
        // An error shows its reply, and so does a poll that runs out.
        Refusal | Poll { .. } if !context.gave_whole_reply(subject) => BOTH,
        Question(template) if template.reads_more_than(&Template::new("")) => BOTH,
        Form | Guard | Refusal | Taken(_) | Selection(_) | Question(_) | Poll { .. } => BREAKS,
        Capability | Decisive | Effect(_) | Personal(_) | Headers(_) | Loop(_) | Paging(_) => {
            WIDENS
        }
        Field(field) if field.exposure > Exposure::Withheld => WIDENS,
        // The API may have sent it all along, and only a telling name has withheld it until now.
        Field(field) if is_withheld_by_name(subject, field.kind()) => HARMLESS,
        Field(_) => BREAKS,
        Mask => widens_if(context.may_have_withheld(subject)),
        Argument(rules) if rules["required"] == true => BOTH,
        Argument(_) => WIDENS,
        // A pin narrows what the model could give. Any other value is new to the API.
        Pin { is_sent } => widens_if(*is_sent && !context.was_argument(subject)),
        // It comes with its requirement, which is reported.
        Message(template) if template.is_prose() => HARMLESS,
        Message(_) => WIDENS,
    }
}

fn removed(subject: &str, old: &Meaning<'_>, context: Context<'_>) -> Impact {
    use Meaning::*;

    match old {
        Wording | Message(_) => HARMLESS,
        // If nothing withholds it any longer, `undeclared` says so.
        Field(field) if field.exposure == Exposure::Withheld => HARMLESS,
        Argument(rules) if rules::narrow(rules) && context.still_takes(subject) => BOTH,
        Alias | Form | Capability | Field(_) | Argument(_) | Taken(_) | Headers(_) | Loop(_) => {
            BREAKS
        }
        Guard
        | Refusal
        | Decisive
        | Effect(_)
        | Personal(_)
        | Mask
        | Pin { .. }
        | Selection(_)
        | Question(_) => WIDENS,
        // Later steps no longer wait. A reply comes back with all that is around its list.
        Poll { .. } | Paging(_) => BOTH,
    }
}

fn changed(old: &Meaning<'_>, new: &Meaning<'_>) -> Impact {
    use Meaning::*;

    match (old, new) {
        (Wording, _) => HARMLESS,
        (Alias | Form, _) => BREAKS,
        // A milder effect passes `--read-only`, or hosts run it unasked. A graver one only warns of
        // the same requests, since a change of those is a fact of its own.
        (Effect(old), Effect(new)) => widens_if(new < old),
        (Personal(old), Personal(new)) => widens_if(new > old),
        (Field(old), Field(new)) => field(old, new),
        (Argument(old), Argument(new)) | (Taken(old), Taken(new)) => rules::compare(old, new),
        (Pin { is_sent: false }, Pin { is_sent: false }) => HARMLESS,
        (Selection(old), Selection(new)) | (Headers(old), Headers(new)) => rules::lists(old, new),
        (Message(old), Message(new)) => Impact {
            widens: new.says_more_than(old),
            breaks: old.says_more_than(new),
        },
        // The person agrees knowing less, or more of a reply passes through the host.
        (Question(old), Question(new)) => Impact {
            widens: old.says_more_than(new) || new.reads_more_than(old),
            breaks: false,
        },
        (
            Poll { until, fail },
            Poll {
                until: now,
                fail: fails_now,
            },
        ) => widens_if(until != now || (fail.is_some() && fail != fails_now)),
        (Loop(old), Loop(new)) | (Paging(old), Paging(new)) => {
            widens_if(old.what != new.what || new.most > old.most)
        }
        _ => WIDENS,
    }
}

fn field(old: &FieldValue<'_>, new: &FieldValue<'_>) -> Impact {
    let usually = [old, new].map(|field| field.usual.min(Exposure::Shown));
    let exposure = shift(old.exposure, new.exposure).and(shift(usually[0], usually[1]));
    if old.holds == new.holds || new.exposure == Exposure::Withheld {
        return exposure;
    }
    match new.kind() {
        Kind::Text | Kind::Number | Kind::Boolean => exposure.and(BREAKS),
        Kind::Object | Kind::Map | Kind::Unknown => BOTH,
    }
}

fn shift(old: Exposure, new: Exposure) -> Impact {
    match new.cmp(&old) {
        Ordering::Less => BREAKS,
        Ordering::Equal => HARMLESS,
        Ordering::Greater => WIDENS,
    }
}

fn is_withheld_by_name(name: &str, kind: Kind) -> bool {
    judge_name(name, "", kind).is_some_and(|found| found.class != Class::Personal)
}

impl<'a> Context<'a> {
    pub fn new(lock: &'a Lock, old: &'a Facts, new: &'a Facts) -> Self {
        Self { lock, old, new }
    }

    /// Whether the model could give what a pin of this subject sets: `query shop`, or `a.b`.
    fn was_argument(self, pinned: &str) -> bool {
        // Such a pin steps into a list with `.[]`.
        if self
            .old
            .get(&Fact::Argument.of(pinned.replace(".[]", "[]")))
            .is_some()
        {
            return true;
        }
        self.old.0.iter().any(|(key, value)| {
            let (Some(Fact::Argument), Some(name), Some(rules)) =
                (key.kind, key.subject(), meaning::rules(value))
            else {
                return false;
            };
            let wire = rules["as"].as_str().unwrap_or(name);
            pinned.split_once(' ') == rules["in"].as_str().map(|place| (place, wire))
        })
    }

    /// Whether the tool's result already was all of its reply, or of this step's.
    fn gave_whole_reply(self, step: &str) -> bool {
        let last = self.old.get(&Fact::Steps.into()).unwrap_or_default();
        let narrows = |key: &Key| {
            use Fact::*;
            matches!(key.kind, Some(Envelope | Output | Paging | Select))
                && key.subject().is_none_or(|subject| subject == step)
        };
        last.rsplit(", ").next() == Some(step) && !self.old.0.keys().any(narrows)
    }

    /// Whether a value that has lost its declaration can still be given, with no rules at all.
    fn still_takes(self, path: &str) -> bool {
        let (holder, name) = path.rsplit_once('.').unwrap_or(("(others)", path));
        let rules = self.new.get(&Fact::Argument.of(holder));
        rules.and_then(meaning::rules).is_some_and(|rules| {
            let forbidden = rules["forbidden"].as_array();
            let is_forbidden = forbidden.is_some_and(|names| names.contains(&Value::from(name)));
            rules["closed"] != true && !is_forbidden && rules.get("$ref").is_none()
        })
    }

    /// Whether a rule with this target may match a field that was withheld.
    fn may_have_withheld(self, target: &str) -> bool {
        let written = target.rsplit([' ', '.']).next().unwrap_or(target);
        let pattern = written.to_lowercase();
        // A glob may match a secret that no spec declares.
        if pattern.contains('*') {
            return true;
        }
        let mut facts = self.lock.sections.values().flat_map(|facts| &facts.0);
        facts.any(|(key, value)| match (key.kind, key.subject()) {
            (Some(Fact::Field), Some(name)) => {
                FieldValue::parse(value).is_some_and(|field| field.usual == Exposure::Withheld)
                    && glob_matches(&pattern, &name.to_lowercase())
            }
            // Contact data is withheld by its name, declared or not.
            (Some(Fact::Personal), _) => {
                Personal::parse(value) == Some(Personal::Withhold)
                    && judge_name(written, "", Kind::Text).is_some()
            }
            _ => false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_change_has_its_impact() {
        let text = "version = 1\n[source]\nspec = \"a\"\ndefault-name = \"a\"\nrevision = 2\n\
            [server]\npersonal = withhold";
        let lock = Lock::parse(text).ok().unwrap();
        let (mut old, new) = (Facts::default(), Facts::default());
        old.set(Fact::Argument.of("shop"), r#"{"in":"query"}"#);
        let context = Context::new(&lock, &old, &new);
        for (kind, old, new, impact) in [
            ("pin", "$TENANT", "", WIDENS),
            ("pin query shop", "", "$TENANT", BREAKS),
            ("pin query admin", "", "true", WIDENS),
            ("effect", "read", "write", BREAKS),
            ("effect", "write", "destructive", BREAKS),
            ("effect", "destructive", "write", WIDENS),
            ("effect", "write", "read", WIDENS),
            ("writes", "x", "", WIDENS),
            ("header", "", "$ADMIN_KEY", WIDENS),
            ("field password", "", "withheld, string", HARMLESS),
            ("field margin", "", "withheld, string", BREAKS),
            ("field", "withheld, string", "masked, string", WIDENS),
            ("field", "shown, string", "withheld, string", BREAKS),
            ("field", "shown, string", "shown, number", BREAKS),
            ("field", "shown, string", "shown, Member", BOTH),
            ("select", r#"["a"]"#, r#"["a","b"]"#, WIDENS),
            ("select", r#"["a"]"#, "", WIDENS),
            ("argument", "", r#"{"required":true}"#, BOTH),
            ("argument", "{}", r#"{"required":true}"#, BREAKS),
            ("argument", r#"{"maximum":5}"#, r#"{"maximum":9}"#, WIDENS),
            (
                "argument",
                r#"{"minLength":1}"#,
                r#"{"minLength":2}"#,
                BREAKS,
            ),
            ("argument", r#"{"enum":[1,2]}"#, r#"{"enum":[2,3]}"#, BOTH),
            ("personal", "mask", "keep", WIDENS),
            ("personal", "mask", "withhold", BREAKS),
            ("max-bytes", "9000", "", WIDENS),
            ("follow-redirects", "x", "", BREAKS),
            ("description", "Old.", "New.", HARMLESS),
            ("unheard-of", "a", "b", WIDENS),
            ("unheard-of", "a", "", WIDENS),
            ("effect", "read", "unheard-of", WIDENS),
            ("argument", "{", "", WIDENS),
            ("otherwise", "No.", "Not paid.", HARMLESS),
            ("otherwise", "{{ o.id }}.", "No: {{o.id}}", HARMLESS),
            ("otherwise", "No.", "{{ o }}", WIDENS),
            ("otherwise", "{{ o | length }}", "{{ o }}", BOTH),
            ("otherwise", "{% if a %}{{ o }}{% endif %}", "{{ o }}", BOTH),
            ("confirm", "Pay?", "Pay {{ input.sum }}?", HARMLESS),
            ("confirm", "Pay {{ input.sum }}?", "Pay?", WIDENS),
            ("confirm", "", "Pay {{ input.sum }}?", BREAKS),
            ("confirm", "", "Pay {{ order }}?", BOTH),
            ("mask any phoneNumber", "", "x", WIDENS),
            ("mask any title", "", "x", BREAKS),
            ("error-when", "", "reply.failed", BREAKS),
            ("poll", "every 1s for 1m until a", "", BOTH),
            (
                "poll",
                "every 1s for 1m until a",
                "every 1s for 1m until b",
                WIDENS,
            ),
            (
                "poll",
                "every 1s for 1m until a",
                "every 2s for 1m until a, failing if b",
                BREAKS,
            ),
            ("for-each", "a, at most 9", "a, at most 5", BREAKS),
            ("paging", "by link, at most 5", "by link, at most 9", WIDENS),
            (
                "field",
                "withheld or allowed, string",
                "allowed, string",
                WIDENS,
            ),
        ] {
            let [old, new] = [old, new].map(|value| Some(value).filter(|value| !value.is_empty()));
            let difference = Difference::between(old, new).unwrap();
            assert_eq!(
                fact(&Key::parse(kind), difference, context),
                impact,
                "{kind}: {old:?} to {new:?}"
            );
        }
    }
}
