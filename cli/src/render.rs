//! A diagnostic as a terminal shows it: [`render`].

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use openapi2mcp_codegen::{Diagnostic, Position, one_line};

/// The most characters of a message that are shown. One may quote a name of any length.
const MAX_CHARACTERS: usize = 600;

/// An excerpt is short already, so the width is only there to keep it from being cut again.
const RENDERER: Renderer = Renderer::styled().term_width(400);

/// The text has colours, which `anstream` removes where they are not wanted.
pub fn render(diagnostic: &Diagnostic) -> String {
    let level = if diagnostic.is_error() {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let title = level.clone().primary_title(printable(diagnostic.message()));
    let mut head = Group::with_title(title);
    let help = Level::HELP.message(printable(diagnostic.help()));
    let Some(position) = diagnostic.position() else {
        if !diagnostic.file().is_empty() {
            head = head.element(Origin::path(printable(&diagnostic.location())));
        }
        return RENDERER.render(&[head.element(help)]);
    };
    let file = printable(diagnostic.file());
    if position.is_clipped_at_start() {
        // A snippet counts its column from the start of its text, so the place is given apart.
        let origin = Origin::path(file)
            .line(position.line)
            .char_column(position.column);
        let body = Group::with_level(level).element(snippet(position));
        return RENDERER.render(&[head.element(origin), body.element(help)]);
    }
    RENDERER.render(&[head.element(snippet(position).path(file)).element(help)])
}

fn snippet(position: &Position) -> Snippet<'_, Annotation<'_>> {
    Snippet::source(&position.excerpt)
        .line_start(position.line)
        .annotation(AnnotationKind::Primary.span(position.caret_bytes()))
}

/// Text from an input, on one line and without its middle if it is long.
fn printable(text: &str) -> String {
    let count = text.chars().count();
    if count <= MAX_CHARACTERS {
        return one_line(text);
    }
    let start: String = text.chars().take(MAX_CHARACTERS / 2).collect();
    let end: String = text.chars().skip(count - MAX_CHARACTERS / 2).collect();
    one_line(&format!("{start}...{end}"))
}
