//! The member of a reply that holds what the spec declares.

/// Each has the member's dotted path.
#[derive(Clone, Copy, Debug)]
pub enum Envelope<'a> {
    /// The reply is what was inside.
    Opened(&'a str),
    /// The reply is as it came, so what the spec declares may be at its root or in the member.
    Closed(&'a str),
}

impl<'a> Envelope<'a> {
    pub(crate) fn steps(self) -> impl Iterator<Item = &'a str> {
        let (Self::Opened(path) | Self::Closed(path)) = self;
        path.split('.')
    }

    /// Whether a field of this name may lead to the declared reply.
    pub(crate) fn leads_inside(self, field: &str) -> bool {
        match self {
            Self::Opened(_) => false,
            Self::Closed(path) => path == field || self.steps().any(|step| step == field),
        }
    }

    /// The keys above a field as seen from the other side of the envelope.
    pub(crate) fn across<'p>(self, parents: &[&'p str]) -> Option<Vec<&'p str>>
    where
        'a: 'p,
    {
        let steps: Vec<&'p str> = self.steps().collect();
        match self {
            Self::Opened(_) => Some([&steps[..], parents].concat()),
            Self::Closed(_) => {
                let keys: Vec<&str> = parents.iter().flat_map(|key| key.split('.')).collect();
                Some(keys.strip_prefix(&steps[..])?.to_vec())
            }
        }
    }
}
