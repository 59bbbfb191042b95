//! A commented curation file to start from. See [`Compiled::starter`].

mod paging;

use indexmap::IndexMap;
use openapi2mcp_contract::Method;
use openapi2mcp_contract::sensitive::Kind;
use openapi2mcp_contract::{Applies, CredentialKind, Tool, Verdict, listing};
use openapi2mcp_templates::starter::{Example, Starter, Tag};

use crate::compiled::{Compiled, SkipKind};
use crate::diagnostic::{is_unprintable, one_line};
use crate::output::report::count;
use crate::output::report::reply::withheld_everywhere;
use crate::output::report::summary::variables;

/// The longest lists that still read at a glance.
const MAX_TAGS: usize = 30;
const MAX_LINES: usize = 10;

/// What `init` writes.
pub struct StarterFiles {
    pub curation: String,
    /// The curation's JSON Schema, to be saved beside it as [`StarterFiles::SCHEMA_NAME`].
    pub schema: String,
}

impl StarterFiles {
    pub const SCHEMA_NAME: &str = "curation.schema.json";
}

impl Compiled {
    /// A curation that changes nothing, whose comments say what was found and what can be set.
    pub fn starter(&self) -> StarterFiles {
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
        let starter = Starter {
            schema_file: StarterFiles::SCHEMA_NAME,
            title: comment(&self.title),
            name: (contracts.name != crate::FALLBACK_NAME).then(|| scalar(&contracts.name)),
            tools: count(contracts.tools.len(), "tool"),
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
            withheld: lines(withheld.map(|(name, (reason, tools))| {
                format!("{name}: {reason} ({})", count(tools, "tool"))
            })),
            examples: examples(self),
        };
        StarterFiles {
            curation: starter.render(),
            schema: format!("{:#}\n", crate::curation::json_schema()),
        }
    }
}

/// The largest tags, and how many more there are. With no tags, the paths' first segments stand in.
fn tags(tools: &[Tool]) -> (Vec<Tag>, usize) {
    let mut sizes = IndexMap::<String, (usize, usize)>::new();
    let is_tagged = tools.iter().any(|tool| !tool.tags.is_empty());
    for tool in tools {
        let tags = tool
            .tags
            .iter()
            .map(|tag| format!("{{tag: {}}}", scalar(tag)));
        let paths = tool
            .operations()
            .filter(|_| !is_tagged)
            .filter_map(|operation| path_selector(&operation.path));
        for selector in tags.chain(paths) {
            let (all, reads) = sizes.entry(selector).or_default();
            *all += 1;
            *reads += usize::from(tool.read_only);
        }
    }
    sizes.sort_by(|_, one, _, other| other.0.cmp(&one.0));
    let width = sizes
        .keys()
        .take(MAX_TAGS)
        .map(String::len)
        .filter(|&width| width <= 44)
        .max()
        .unwrap_or(0);
    let tag = |(selector, &(all, reads)): (&String, _)| Tag {
        selector: format!("{selector:width$}"),
        size: format!("{}, {reads} read-only", count(all, "tool")),
    };
    (
        sizes.iter().take(MAX_TAGS).map(tag).collect(),
        sizes.len().saturating_sub(MAX_TAGS),
    )
}

/// Selects everything under the first segment that names a resource, not a version.
fn path_selector(path: &str) -> Option<String> {
    let is_prefix = |segment: &&str| {
        matches!(*segment, "" | "api" | "rest")
            || segment.contains(|c: char| c == '{' || c.is_ascii_digit())
    };
    let segments: Vec<_> = path.split(['?', '#']).next()?.split('/').collect();
    let start = segments.get(
        ..=segments
            .iter()
            .take_while(|segment| is_prefix(segment))
            .count(),
    )?;
    Some(format!("{{path: {}}}", scalar(&(start.join("/") + "/**"))))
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
            ways.entry((guess.by, guess.argument))
                .or_default()
                .push((tool, guess));
        }
    }
    ways.sort_by(|_, one, _, other| other.len().cmp(&one.len()));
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
    let plain = reads
        .take(usize::from(ways.is_empty()))
        .map(|tool| example(compiled, tool, None));
    paged.chain(plain).collect()
}

fn example(compiled: &Compiled, tool: &Tool, items: Option<&str>) -> Example {
    let (fields, _) = compiled.reply_fields(tool, 200);
    let plain = fields.iter().filter(|field| {
        field.verdict == Verdict::Keep && matches!(field.kind, Kind::Text | Kind::Number)
    });
    let names = plain.filter_map(|field| {
        let (name, parents) = field.path.split_last()?;
        (parents == items.as_slice() && is_word(name)).then(|| scalar(name))
    });
    let mut names: Vec<_> = names.collect();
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
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_unprintable(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    if is_plain {
        text.to_owned()
    } else {
        format!("\"{}\"", text.chars().map(escape).collect::<String>())
    }
}
