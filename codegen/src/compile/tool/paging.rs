//! A tool's `paginate`, checked against its operation.

use openapi2mcp_contract::{Definitions, Input, Paging, PagingKind, Source, Text};

use crate::compile::apis::steps::unmarked;
use crate::compile::arguments::{self, Address, Edit};
use crate::compile::expressions::Scope;
use crate::compile::paths::{Exposure, ReplyPath};
use crate::compile::request::Request;
use crate::compile::suggest::suggest;
use crate::compiled::{ReplyObjects, fields_of};
use crate::curation::{ArgumentRule, Paginate, PaginateBy};
use crate::diagnostic::{Diagnostics, Origin};

const DEFAULT_MAX_ITEMS: usize = 100;

/// Takes the argument that picks a page away from the model. Also gives what paging reads.
pub(super) fn build(
    paginate: &Paginate,
    request: &mut Request<'_>,
    origin: &Origin,
    definitions: &Definitions,
    replies: &ReplyObjects,
    diagnostics: &mut Diagnostics,
) -> (Paging, Vec<ReplyPath>) {
    let kind = kind(paginate);
    check_keys(paginate, kind, origin, diagnostics);
    let mut paging = Paging::new(
        kind,
        paginate.max_items.map_or(DEFAULT_MAX_ITEMS, Into::into),
    );
    if let Some(key) = &paginate.argument {
        let inputs = &mut request.operation.inputs;
        paging.argument = take_argument(
            inputs,
            key,
            origin.child("argument"),
            definitions,
            diagnostics,
        );
    }
    let roots = &request.replies.successes;
    let mut scope = Scope::of_reply(roots.clone());
    if let Some(next) = &paginate.next {
        paging.next = Some(
            scope
                .expression(next, &origin.child("next"), diagnostics)
                .into(),
        );
    }
    let mut reads = scope.reads;
    if let Some(items) = &paginate.items {
        let path = items.strip_prefix("reply.").unwrap_or(items).to_owned();
        paging.items = Some(path.clone().into());
        reads.push(ReplyPath {
            roots: roots.clone(),
            path,
            exposure: Exposure::Shown,
            compared: None,
            origin: origin.child("items"),
        });
    } else if !request.replies.may_be_list {
        diagnostics.error(
            origin,
            "the reply is an object, so `items` must name its list",
            suggest_list(roots, replies),
        );
    }
    (paging, reads)
}

fn kind(paginate: &Paginate) -> PagingKind {
    match paginate.by {
        PaginateBy::Cursor => PagingKind::Cursor,
        PaginateBy::Link => PagingKind::Link,
        PaginateBy::Page => PagingKind::Page {
            first: paginate.first.unwrap_or(1),
        },
        PaginateBy::Offset => PagingKind::Offset {
            first: paginate.first.unwrap_or(0),
        },
    }
}

/// Each kind of paging has its own keys. A wrong kind breaks several rules, so one is reported.
fn check_keys(
    paginate: &Paginate,
    kind: PagingKind,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    if paginate.argument.is_none() && kind != PagingKind::Link {
        diagnostics.error(
            origin,
            "this kind of paging needs an `argument`",
            "name the argument that picks a page",
        );
    } else if paginate.next.is_none() && kind == PagingKind::Cursor {
        diagnostics.error(
            origin,
            "paging by cursor needs `next`",
            "give an expression such as `reply.next_cursor`",
        );
    } else if paginate.next.is_some() && kind.is_counted() {
        diagnostics.error(
            origin,
            "pages and offsets are counted, and need no `next`",
            "remove it, or page by cursor",
        );
    } else if paginate.first.is_some() && !kind.is_counted() {
        diagnostics.error(origin, "only pages and offsets have a `first`", "remove it");
    }
}

/// Hides what `key` names, and gives its path by the argument's name.
fn take_argument(
    inputs: &mut [Input],
    key: &str,
    origin: Origin,
    definitions: &Definitions,
    diagnostics: &mut Diagnostics,
) -> Option<Text> {
    let Address { index, path } = arguments::locate(inputs, key, &origin, diagnostics)?;
    let input = &mut inputs[index];
    // The lock records paging by this name, so a better one would read as another argument.
    if let Some(alias) = input.alias.take() {
        input.name = alias;
    }
    if path.is_empty() {
        // It keeps its schema and its default, for the first page and for each cursor.
        input.source = Some(Box::new(Source::Nothing));
        input.required = false;
        input.repeats = None;
        return Some(input.name.clone());
    }
    let rule = &ArgumentRule {
        hide: true,
        ..ArgumentRule::default()
    };
    let hide = Edit {
        rule,
        origin,
        definitions,
        merges: false,
    };
    hide.apply(input, &path, diagnostics);
    Some(format!("{}.{}", input.name, path.join(".")).into())
}

fn suggest_list(roots: &[String], replies: &ReplyObjects) -> String {
    let roots: Vec<&str> = roots.iter().map(|root| unmarked(root)).collect();
    let mut fields = fields_of(replies, &roots);
    fields.retain(|_, (field, _)| field.is_list);
    suggest("items", fields.into_keys())
}
