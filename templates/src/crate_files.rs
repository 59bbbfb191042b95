//! The files of a generated crate that are not derived from contracts: [`Crate::render`].

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Error, UndefinedBehavior};
use serde::Serialize;

/// Each template ends in `.jinja`, so that Cargo and git take none of them for the real thing.
const USERS: [(&str, &str); 8] = [
    ("Cargo.toml", include_str!("../crate/Cargo.toml.jinja")),
    ("build.rs", include_str!("../crate/build.rs.jinja")),
    ("src/main.rs", include_str!("../crate/main.rs.jinja")),
    ("src/custom.rs", include_str!("../crate/custom.rs.jinja")),
    ("Dockerfile", include_str!("../crate/Dockerfile.jinja")),
    (".dockerignore", "/target\n.env\n"),
    (".gitignore", "/target\n.env\n"),
    (".env.example", include_str!("../crate/env.jinja")),
];

/// What the templates say about a crate. All text is already escaped for the place where it lands.
#[derive(Serialize)]
pub struct Crate {
    pub package: String,
    /// The API's title, as Markdown.
    pub title: String,
    /// Of the variables that stand for flags, such as `SHOP_MCP`.
    pub prefix: String,
    /// Whether the spec says where the API is.
    pub has_url: bool,
    pub variables: Vec<String>,
    /// The first of `tool_count` tools.
    pub tools: Vec<ToolRow>,
    pub tool_count: usize,
    /// The manifest's line for the runtime.
    pub runtime: String,
    /// The manifest's line for the generator.
    pub codegen: String,
    /// The builder's calls, in a crate with a `build.rs`.
    pub builder: Option<Vec<String>>,
    pub vendor: bool,
    /// Whether a workspace around the crate lists it.
    pub is_member: bool,
    /// The shell command that regenerates the crate.
    pub command: String,
    pub rust_version: &'static str,
}

#[derive(Serialize)]
pub struct ToolRow {
    pub name: String,
    pub effect: &'static str,
    /// As Markdown.
    pub requests: Vec<String>,
}

pub struct CrateFiles {
    pub readme: String,
    /// The files that are written once, by path.
    pub users: Vec<(&'static str, String)>,
}

impl Crate {
    pub fn render(&self) -> Result<CrateFiles, Error> {
        let mut environment = Environment::new();
        environment.set_syntax(
            SyntaxConfig::builder()
                .trim_blocks(true)
                .keep_trailing_newline(true)
                .build()?,
        );
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        let render = |template| environment.render_str(template, Serde(self));
        let wanted = USERS
            .into_iter()
            .filter(|(name, _)| *name != "build.rs" || self.builder.is_some());
        Ok(CrateFiles {
            readme: render(include_str!("../crate/README.md.jinja"))?,
            users: wanted
                .map(|(name, template)| Ok((name, render(template)?)))
                .collect::<Result<_, Error>>()?,
        })
    }
}
