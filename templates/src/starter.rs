//! The curation file that `init` writes. See [`Starter::render`].

use minijinja::Environment;
use serde::Serialize;

/// What the file says. Each string is on one line, and quoted already where it is a YAML value.
#[derive(Serialize)]
pub struct Starter {
    pub schema_file: &'static str,
    pub title: String,
    pub name: Option<String>,
    /// How many tools read and how many write, in words.
    pub reads: Option<String>,
    pub writes: Option<String>,
    /// Lines that name the tools whose replies are undeclared or free-form.
    pub unchecked: Vec<String>,
    pub tags: Vec<Tag>,
    pub more_tags: Option<String>,
    pub deletes: bool,
    pub credential_operations: Vec<String>,
    pub variables: Vec<String>,
    /// One of the spec's security schemes.
    pub scheme: Option<String>,
    pub login: Option<Login>,
    pub withheld: Vec<String>,
    pub examples: Vec<Example>,
}

#[derive(Serialize)]
pub struct Tag {
    pub selector: String,
    pub size: String,
}

/// The API's own login.
#[derive(Serialize)]
pub struct Login {
    pub scheme: String,
    pub kind: Option<&'static str>,
    pub operation: String,
    pub arguments: Vec<String>,
    pub token: Option<String>,
    /// The spec does not say where the token is.
    pub is_guess: bool,
    pub expires_in: Option<String>,
}

/// A named tool to start from.
#[derive(Serialize)]
pub struct Example {
    pub note: Option<String>,
    pub name: String,
    pub operation: String,
    pub paginate: Option<String>,
    pub select: String,
}

impl Starter {
    pub fn render(&self) -> String {
        let mut environment = Environment::new();
        let syntax = minijinja::syntax::SyntaxConfig::builder()
            .trim_blocks(true)
            .keep_trailing_newline(true)
            .build();
        environment.set_syntax(syntax.expect("the delimiters are the usual ones"));
        let text = environment.render_str(
            include_str!("../starter/curation.yaml.jinja"),
            minijinja::value::Serde(self),
        );
        text.expect("the template only prints strings")
    }
}
