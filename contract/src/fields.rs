//! Which fields of a reply may come back. [`Policy::decide`] is the only judge: the filter asks it
//! about real replies and `inspect` about declared ones, so that the two agree.

use super::{Envelope, Named, Text};
use crate::naming::glob_matches;
use crate::sensitive::{self, Class, Finding, Kind};

/// What becomes of a field. Of two rules that match, the later one here wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Treatment {
    #[default]
    Allow,
    Mask,
    Withhold,
}

/// A rule of the curation.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldRule {
    pub treatment: Treatment,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// A name or glob, at any depth.
    Name(Text),
    /// A dotted path from the reply's root; each step may be a glob.
    Path(Text),
    /// A property or glob of one shape.
    Member { shape: Text, name: Text },
}

impl FieldRule {
    pub fn name(treatment: Treatment, name: impl Into<Text>) -> Self {
        Self {
            treatment,
            target: Target::Name(name.into()),
        }
    }

    pub fn path(treatment: Treatment, path: impl Into<Text>) -> Self {
        Self {
            treatment,
            target: Target::Path(path.into()),
        }
    }

    pub fn member(treatment: Treatment, shape: impl Into<Text>, name: impl Into<Text>) -> Self {
        Self {
            treatment,
            target: Target::Member {
                shape: shape.into(),
                name: name.into(),
            },
        }
    }

    fn matches(&self, field: &Field<'_, '_>) -> bool {
        match &self.target {
            Target::Name(pattern) => self.is(pattern, field.name),
            Target::Member { shape, name } => {
                field.holders.iter().any(|holder| holder.name == *shape)
                    && self.is(name, field.name)
            }
            Target::Path(pattern) => {
                let keys = field.parents.iter().copied().chain([field.name]);
                // A key with dots may be several steps, or one that a glob stands for.
                self.is_path(pattern, keys.clone().flat_map(|key| key.split('.')))
                    || (self.treatment != Treatment::Allow && self.is_path(pattern, keys))
            }
        }
    }

    fn is_path<'s>(&self, pattern: &str, mut steps: impl Iterator<Item = &'s str>) -> bool {
        let is_next = |pattern| steps.next().is_some_and(|step| self.is(pattern, step));
        pattern.split('.').all(is_next) && steps.next().is_none()
    }

    fn is(&self, pattern: &str, name: &str) -> bool {
        // Case matters only to `allow`, so that another spelling fails closed.
        if self.treatment == Treatment::Allow {
            return glob_matches(pattern, name);
        }
        if pattern.is_ascii() && name.is_ascii() && !pattern.contains('*') {
            return pattern.eq_ignore_ascii_case(name);
        }
        glob_matches(&pattern.to_lowercase(), &name.to_lowercase())
    }
}

pub type Shapes = Named<Shape>;

/// What the spec says of one kind of object, cut down to what the filter needs. A list has the
/// shape of its items.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub name: Text,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Member {
    /// A field that is sensitive by its declaration, and why.
    Sensitive(Text, Class, Text),
    /// A field whose name alarms, but whose declaration does not.
    Harmless(Text),
    /// A field, and the shape of what it holds.
    Holds(Text, Text),
    /// The shape of every field that is not declared.
    Others(Text),
    /// A shape that the same object may also have.
    Also(Text),
}

impl Member {
    pub const fn sensitive(field: &'static str, class: Class, reason: &'static str) -> Self {
        Self::Sensitive(Text::Borrowed(field), class, Text::Borrowed(reason))
    }

    pub const fn harmless(field: &'static str) -> Self {
        Self::Harmless(Text::Borrowed(field))
    }

    pub const fn holds(field: &'static str, shape: &'static str) -> Self {
        Self::Holds(Text::Borrowed(field), Text::Borrowed(shape))
    }

    pub const fn others(shape: &'static str) -> Self {
        Self::Others(Text::Borrowed(shape))
    }

    pub const fn also(shape: &'static str) -> Self {
        Self::Also(Text::Borrowed(shape))
    }
}

impl Shape {
    pub fn new(name: impl Into<Text>, members: Vec<Member>) -> Self {
        Self {
            name: name.into(),
            members,
        }
    }

    /// The fields that are sensitive by their declaration.
    pub fn sensitive_names(&self) -> impl Iterator<Item = &str> {
        self.members.iter().filter_map(|member| match member {
            Member::Sensitive(name, ..) => Some(&**name),
            _ => None,
        })
    }
}

/// A field and its surroundings.
#[derive(Clone, Copy)]
pub struct Field<'f, 'a> {
    pub name: &'f str,
    pub kind: Kind,
    /// The keys from the root to the object that holds it.
    pub parents: &'f [&'f str],
    /// The shapes of that object.
    pub holders: &'f [&'a Shape],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict<'a> {
    /// Nothing speaks against the field. Its text is still searched.
    Keep,
    /// The curation wants it shown as it is.
    Allow,
    Mask(&'a str),
    Withhold(&'a str),
}

/// The field rules in force for one tool.
#[derive(Clone)]
pub struct Policy<'a> {
    shapes: &'a Shapes,
    rules: Vec<&'a FieldRule>,
    personal: Treatment,
    envelope: Option<Envelope<'a>>,
}

impl<'a> Policy<'a> {
    pub(super) fn new(
        shapes: &'a Shapes,
        rules: impl Iterator<Item = &'a FieldRule>,
        personal: Treatment,
    ) -> Self {
        Self {
            shapes,
            rules: rules.collect(),
            personal,
            envelope: None,
        }
    }

    /// The same rules, for a reply that has or had an envelope.
    pub fn enveloped(&self, envelope: Envelope<'a>) -> Self {
        Self {
            envelope: Some(envelope),
            ..self.clone()
        }
    }

    /// The curation comes first, then the spec's declaration, then the name.
    pub fn decide<'s>(&self, field: &Field<'_, 's>) -> Verdict<'s> {
        if let Some(ruled) = self.ruled(field) {
            return ruled;
        }
        let mut verdict = None;
        for member in field.holders.iter().flat_map(|shape| &shape.members) {
            match member {
                Member::Sensitive(name, class, reason) if name == field.name => {
                    match self.treat(*class, reason) {
                        withheld @ Verdict::Withhold(_) => return withheld,
                        other => verdict = Some(other),
                    }
                }
                Member::Harmless(name) if name == field.name => {
                    verdict.get_or_insert(Verdict::Keep);
                }
                _ => {}
            }
        }
        verdict.unwrap_or_else(|| {
            let parent = field.parents.last().copied().unwrap_or_default();
            sensitive::judge_name(field.name, parent, field.kind)
                .map_or(Verdict::Keep, |Finding { class, reason }| {
                    self.treat(class, reason)
                })
        })
    }

    /// What the curation says of a field, if anything.
    pub fn ruled(&self, field: &Field<'_, '_>) -> Option<Verdict<'static>> {
        let matching = self.rules.iter().filter(|rule| rule.matches(field));
        let treatment = matching.map(|rule| rule.treatment).max();
        Some(match treatment.max(self.hidden_across_envelope(field))? {
            Treatment::Withhold => Verdict::Withhold("the curation says so"),
            Treatment::Mask => Verdict::Mask("the curation says so"),
            Treatment::Allow => Verdict::Allow,
        })
    }

    /// A path that hides holds whether it starts inside the envelope or outside.
    fn hidden_across_envelope(&self, field: &Field<'_, '_>) -> Option<Treatment> {
        let parents = self.envelope?.across(field.parents)?;
        let field = Field {
            parents: &parents,
            ..*field
        };
        let matching = self.rules.iter().filter(|rule| rule.matches(&field));
        let treatments = matching.map(|rule| rule.treatment);
        treatments.filter(|&own| own != Treatment::Allow).max()
    }

    /// For each rule, what it does and a piece of text that every name which it matches has.
    pub fn ruled_names(&self) -> impl Iterator<Item = (Treatment, &'a str)> {
        self.rules.iter().map(|rule| {
            let pattern = match &rule.target {
                Target::Name(name) | Target::Member { name, .. } => name,
                Target::Path(path) => path.rsplit('.').next().unwrap_or(path),
            };
            let pieces = pattern.split('*');
            (
                rule.treatment,
                pieces.max_by_key(|piece| piece.len()).unwrap_or_default(),
            )
        })
    }

    fn treat<'s>(&self, class: Class, reason: &'s str) -> Verdict<'s> {
        match (class, self.personal) {
            (Class::Personal, Treatment::Allow) => Verdict::Keep,
            (Class::Personal, Treatment::Mask) => Verdict::Mask(reason),
            _ => Verdict::Withhold(reason),
        }
    }

    /// The shapes with these names, and every shape that they may also be.
    pub fn shapes<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Vec<&'a Shape> {
        let mut found: Vec<&Shape> = names
            .into_iter()
            .filter_map(|name| self.shapes.get(name))
            .collect();
        let mut next = 0;
        while let Some(shape) = found.get(next).copied() {
            next += 1;
            for member in &shape.members {
                if let Member::Also(name) = member
                    && let Some(also) = self.shapes.get(name)
                    && !found.iter().any(|seen| std::ptr::eq(*seen, also))
                {
                    found.push(also);
                }
            }
        }
        found
    }

    /// The shapes of a reply whose operation declares these.
    pub fn shapes_of_reply<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Vec<&'a Shape> {
        let mut shapes = self.shapes(names);
        // The spec may declare the envelope after all, as it often does for some operations only.
        if let Some(envelope @ Envelope::Opened(_)) = self.envelope {
            let mut inner = shapes.clone();
            for step in envelope.steps() {
                inner = self.shapes_within(&inner, step);
            }
            shapes.extend(inner);
        }
        shapes
    }

    /// The shapes of what a field holds.
    pub fn shapes_within(&self, holders: &[&Shape], field: &str) -> Vec<&'a Shape> {
        let members = holders.iter().flat_map(|shape| &shape.members);
        let mut names: Vec<&str> = members
            .filter_map(|member| match member {
                Member::Holds(name, shape) if name == field => Some(&**shape),
                Member::Others(shape) => Some(&**shape),
                _ => None,
            })
            .collect();
        if self.envelope.is_some_and(|own| own.leads_inside(field)) {
            names.extend(holders.iter().map(|shape| &*shape.name));
        }
        names.sort_unstable();
        names.dedup();
        self.shapes(names)
    }
}
