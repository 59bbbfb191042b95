//! An expression or a template, compiled once for the life of the process.

use std::collections::{BTreeMap, HashMap};
use std::sync::{LazyLock, PoisonError, RwLock};

use minijinja::machinery::{self, CodeGenerator, Instructions};
use minijinja::{AutoEscape, Error, Value};

use super::{ENVIRONMENT, analysis, heads, ordering};

const NAME: &str = "curation";

pub(super) struct Program {
    instructions: Instructions<'static>,
    pub reads_head: bool,
}

/// What was made of each source. Sources come only from the curation, so nothing is ever dropped.
pub(super) struct Cache<T: 'static>(LazyLock<RwLock<HashMap<&'static str, &'static T>>>);

impl<T> Cache<T> {
    pub const fn new() -> Self {
        Self(LazyLock::new(RwLock::default))
    }

    pub fn get(&self, source: &str, make: impl FnOnce(&'static str) -> T) -> &'static T {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(made) = known.get(source) {
            return made;
        }
        drop(known);
        let source: &'static str = source.to_owned().leak();
        let made: &'static T = Box::leak(Box::new(make(source)));
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        known.entry(source).or_insert(made)
    }
}

impl Program {
    pub fn of_expression(source: &str) -> Result<&'static Self, Error> {
        static EXPRESSIONS: Cache<Result<Program, Error>> = Cache::new();
        borrowed(EXPRESSIONS.get(source, |source| {
            let mut generator = CodeGenerator::new(NAME, source);
            generator.compile_expr(&machinery::parse_expr(source)?);
            Ok(Self::new(generator, &analysis::braced(source)))
        }))
    }

    pub fn of_template(source: &str) -> Result<&'static Self, Error> {
        static TEMPLATES: Cache<Result<Program, Error>> = Cache::new();
        borrowed(TEMPLATES.get(source, |source| {
            let syntax = ENVIRONMENT.syntax().clone();
            let mut generator = CodeGenerator::new(NAME, source);
            generator.compile_stmt(&machinery::parse(source, NAME, syntax)?);
            Ok(Self::new(generator, source))
        }))
    }

    fn new(generator: CodeGenerator<'static>, template: &str) -> Self {
        let (mut instructions, _) = generator.finish();
        ordering::redirect_operators(&mut instructions);
        let reads_head = analysis::reads_head(template);
        if reads_head {
            heads::unwrap_operands(&mut instructions);
        }
        Self {
            instructions,
            reads_head,
        }
    }

    /// An expression's value, and a template's text.
    pub fn run(&self, context: Value) -> Result<(Value, String), Error> {
        let (mut text, blocks) = (String::new(), BTreeMap::new());
        let (value, _) = machinery::eval(
            &ENVIRONMENT,
            &self.instructions,
            context,
            &blocks,
            &mut machinery::make_string_output(&mut text),
            AutoEscape::None,
        )?;
        Ok((value.unwrap_or_default(), text))
    }
}

fn borrowed(compiled: &'static Result<Program, Error>) -> Result<&'static Program, Error> {
    compiled.as_ref().map_err(|error| error.kind().into())
}
