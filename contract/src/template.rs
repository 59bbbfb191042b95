//! Reads the `{name}` templates of paths, server URLs and resource URIs. See [`parts`].

/// A stretch of a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part<'t> {
    /// Never empty, and never holds a `{`.
    Text(&'t str),
    Variable(Variable<'t>),
    /// A `{` that no `}` closes before the next `{`.
    Unclosed,
}

/// A place for a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable<'t> {
    /// All that stands between the braces.
    pub written: &'t str,
}

impl<'t> Variable<'t> {
    /// The name without the mark for slashes.
    pub fn name(self) -> &'t str {
        self.written.trim_matches('+')
    }

    /// Whether the value may span segments: RFC 6570's `{+name}`, or API Gateway's `{name+}`.
    pub fn takes_slashes(self) -> bool {
        self.name() != self.written
    }
}

/// The parts of a template, in order.
pub fn parts(template: &str) -> impl Iterator<Item = Part<'_>> {
    let mut rest = template;
    std::iter::from_fn(move || {
        let (part, after) = first_part(rest)?;
        rest = after;
        Some(part)
    })
}

/// The variables of a template, in order.
pub fn variables(template: &str) -> impl Iterator<Item = Variable<'_>> {
    parts(template).filter_map(|part| match part {
        Part::Variable(variable) => Some(variable),
        Part::Text(_) | Part::Unclosed => None,
    })
}

/// Whether a template, or one segment of it, is plain text.
pub fn is_literal(template: &str) -> bool {
    !template.contains('{')
}

fn first_part(template: &str) -> Option<(Part<'_>, &str)> {
    if template.is_empty() {
        return None;
    }
    let Some(inside) = template.strip_prefix('{') else {
        let (text, after) = template.split_at(template.find('{').unwrap_or(template.len()));
        return Some((Part::Text(text), after));
    };
    match inside.split_once('}') {
        Some((written, after)) if is_literal(written) => {
            Some((Part::Variable(Variable { written }), after))
        }
        _ => Some((Part::Unclosed, inside)),
    }
}

#[cfg(test)]
mod tests {
    use super::Part::{Text, Unclosed};
    use super::*;

    fn variable(written: &str) -> Part<'_> {
        Part::Variable(Variable { written })
    }

    #[test]
    fn a_template_is_text_and_variables() {
        let cases = [
            ("", vec![]),
            ("/a}", vec![Text("/a}")]),
            ("/{a}.x", vec![Text("/"), variable("a"), Text(".x")]),
            ("{a}{+b}", vec![variable("a"), variable("+b")]),
            ("{a{b}{", vec![Unclosed, Text("a"), variable("b"), Unclosed]),
        ];
        for (template, expected) in cases {
            assert_eq!(parts(template).collect::<Vec<_>>(), expected, "{template}");
        }
    }

    #[test]
    fn a_plus_at_either_end_admits_slashes() {
        let found: Vec<_> = variables("/{a}/{+b}/{c+}")
            .map(|variable| (variable.name(), variable.takes_slashes()))
            .collect();
        assert_eq!(found, [("a", false), ("b", true), ("c", true)]);
    }
}
