//! A commented curation file to start from. See [`Compiled::starter`].

mod login;
mod paging;
mod unchecked;

use indexmap::IndexMap;
use openapi2mcp_contract::sensitive::Kind;
use openapi2mcp_contract::{Applies, CredentialKind, Method, Tool, Verdict, listing, template};
use openapi2mcp_templates::starter::{Example, Starter, Tag};

use crate::compiled::{Compiled, SkipKind, Skipped};
use crate::diagnostic::{is_unprintable, one_line};
use crate::output::report::count;
use crate::output::report::reply::withheld_everywhere;
use crate::output::report::summary::variables;

/// The longest lists that still read at a glance.
const MAX_TAGS: usize = 30;
const MAX_LINES: usize = 10;
/// A wider selector does not push the comments of the others to the right.
const MAX_ALIGNED: usize = 44;

/// What `init` writes.
pub struct StarterFiles {
    pub curation: String,
    /// The curation's JSON Schema, to be saved beside it as [`StarterFiles::SCHEMA_NAME`].
    pub schema: String,
    /// The server that the curation makes, in a few lines.
    pub summary: String,
}

impl StarterFiles {
    pub const SCHEMA_NAME: &str = "curation.schema.json";
}

impl Compiled {
    /// A curation of the tools that read, whose comments say what was found and what can be set.
    pub fn starter(mut self) -> StarterFiles {
        // The file that is written has none.
        self.apis.clear();
        let starter = self.describe();
        for tool in self.contracts.tools.extract_if(.., |tool| !tool.read_only) {
            self.skipped
                .extend(tool.operations().map(|operation| Skipped {
                    operation: operation.route(),
                    kind: SkipKind::Excluded,
                    reason: "it writes".to_owned(),
                    rule: None,
                }));
        }
        let mut summary = self.summary();
        if let Some(writes) = &starter.writes {
            summary += &format!(
                "\nOnly reads are tools. To add the {writes}, write `include: all`, or name each under `tools`.\n"
            );
        }
        if !starter.unchecked.is_empty() {
            summary += "The file names the tools whose replies are undeclared or free-form. Check what they return.\n";
        }
        StarterFiles {
            curation: starter.render(),
            schema: format!("{:#}\n", crate::curation::json_schema()),
            summary,
        }
    }

    fn describe(&self) -> Starter {
        let contracts = &self.contracts;
        let (tags, more_tags) = tags(&contracts.tools);
        let skipped = self
            .skipped
            .iter()
            .filter(|skipped| skipped.kind == SkipKind::Credential);
        let withheld = withheld_everywhere(self).into_iter();
        let mut operations = contracts.tools.iter().flat_map(Tool::operations);
        let mut schemes = contracts.credentials.iter().filter(|credential| {
            credential.applies == Applies::WhereNamed
                && credential.kind != CredentialKind::Parameter
        });
        let reads = contracts.tools.iter().filter(|tool| tool.read_only).count();
        let writes = contracts.tools.len() - reads;
        Starter {
            schema_file: StarterFiles::SCHEMA_NAME,
            title: comment(&self.title),
            name: (contracts.name != crate::FALLBACK_NAME).then(|| scalar(&contracts.name)),
            reads: (reads > 0).then(|| count(reads, "tool")),
            writes: (writes > 0).then(|| count(writes, "write")),
            unchecked: unchecked::lines(self),
            tags,
            more_tags: (more_tags > 0).then(|| count(more_tags, "smaller group")),
            deletes: operations.any(|operation| operation.method == Method::Delete),
            credential_operations: lines(
                skipped.map(|skipped| format!("{}: {}", skipped.operation, skipped.reason)),
            ),
            variables: lines(
                variables(self)
                    .iter()
                    .map(|variable| format!("{}, for {}", variable.set, variable.purpose)),
            ),
            scheme: schemes.next().map(|credential| scalar(&credential.name)),
            login: (self.login.as_ref()).map(|found| login::sample(found, &contracts.name)),
            withheld: lines(withheld.map(|(name, (reason, tools))| {
                format!("{name}: {reason} ({})", count(tools, "tool"))
            })),
            examples: examples(self),
        }
    }
}

/// How many tools a selector names.
#[derive(Default)]
struct TagSize {
    all: usize,
    reads: usize,
}

/// The largest tags, and how many more there are. With no tags, the paths' first segments stand in.
fn tags(tools: &[Tool]) -> (Vec<Tag>, usize) {
    let mut sizes = IndexMap::<String, TagSize>::new();
    let is_tagged = tools.iter().any(|tool| !tool.tags.is_empty());
    for tool in tools {
        let selectors: Vec<_> = if is_tagged {
            tool.tags
                .iter()
                .map(|tag| format!("{{tag: {}}}", scalar(tag)))
                .collect()
        } else {
            tool.operations()
                .filter_map(|operation| path_selector(&operation.path))
                .collect()
        };
        for selector in selectors {
            let size = sizes.entry(selector).or_default();
            size.all += 1;
            size.reads += usize::from(tool.read_only);
        }
    }
    sizes.sort_by(|_, one, _, other| other.all.cmp(&one.all));
    let more = sizes.len().saturating_sub(MAX_TAGS);
    sizes.truncate(MAX_TAGS);
    let widths = sizes.keys().map(String::len);
    let width = widths
        .filter(|&width| width <= MAX_ALIGNED)
        .max()
        .unwrap_or(0);
    let tags = sizes.iter().map(|(selector, size)| Tag {
        selector: format!("{selector:width$}"),
        size: format!("{}, {} read-only", count(size.all, "tool"), size.reads),
    });
    (tags.collect(), more)
}

/// Selects everything under the first segment that names a resource, not a version.
fn path_selector(path: &str) -> Option<String> {
    let segments: Vec<_> = path.split(['?', '#']).next()?.split('/').collect();
    let last = segments
        .iter()
        .position(|segment| names_resource(segment))?;
    let pattern = segments[..=last].join("/") + "/**";
    Some(format!("{{path: {}}}", scalar(&pattern)))
}

fn names_resource(segment: &str) -> bool {
    !matches!(segment, "" | "api" | "rest")
        && template::is_literal(segment)
        && !segment.contains(|c: char| c.is_ascii_digit())
}

/// One tool for each way of paging that was recognised, or else any that reads.
fn examples(compiled: &Compiled) -> Vec<Example> {
    let reads = compiled
        .contracts
        .tools
        .iter()
        .filter(|tool| tool.read_only);
    let mut ways = IndexMap::<_, Vec<_>>::new();
    for tool in reads.clone() {
        if let Some(guess) = paging::recognise(compiled, tool) {
            ways.entry((guess.kind.word(), guess.argument))
                .or_default()
                .push((tool, guess));
        }
    }
    ways.sort_by(|_, one, _, other| other.len().cmp(&one.len()));
    if ways.is_empty() {
        return reads
            .take(1)
            .map(|tool| example(compiled, tool, None))
            .collect();
    }
    let paged = ways.values().take(3).map(|tools| {
        let (tool, guess) = &tools[0];
        let note = format!(
            "Paging by `{}` was recognised in {}, such as:",
            guess.argument,
            count(tools.len(), "tool")
        );
        Example {
            note: Some(comment(&note)),
            paginate: Some(guess.to_yaml()),
            ..example(compiled, tool, guess.items)
        }
    });
    paged.collect()
}

fn example(compiled: &Compiled, tool: &Tool, items: Option<&str>) -> Example {
    let (fields, _) = compiled.reply_fields(tool, 200);
    let mut names = Vec::new();
    for field in &fields {
        if let Some((name, parents)) = field.path.split_last()
            && parents == items.as_slice()
            && field.verdict == Verdict::Keep
            && matches!(field.kind, Kind::Text | Kind::Number)
            && is_word(name)
        {
            names.push(scalar(name));
        }
    }
    names.sort_by_key(|name| !["id", "name", "title", "status", "state"].contains(&&**name));
    names.truncate(3);
    let details = compiled.details.get(&*tool.name);
    Example {
        note: None,
        name: scalar(&tool.name),
        operation: scalar(details.map_or("", |details| &details.operation_id)),
        paginate: None,
        select: names.join(", "),
    }
}

fn lines(all: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = all.map(|line| comment(&line)).collect();
    if lines.len() > MAX_LINES + 1 {
        let more = format!(
            "and {} more, which `inspect` shows",
            lines.len() - MAX_LINES
        );
        lines.splice(MAX_LINES.., [more]);
    }
    lines
}

fn comment(text: &str) -> String {
    one_line(&listing::shorten(text, 140))
}

/// Whether an expression or a dotted path can hold the name as it is.
fn is_word(name: &str) -> bool {
    openapi2mcp_contract::naming::is_argument_name(name)
}

/// The text as a YAML string on one line, quoted only where it has to be.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-./*".contains(c))
        && !["true", "false", "null", "yes", "no", "on", "off"].contains(&&*text.to_lowercase());
    if is_plain {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            _ if is_unprintable(c) => quoted += &format!("\\u{:04x}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
