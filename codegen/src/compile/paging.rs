//! A tool's `paginate`, checked against its operation.

use openapi2mcp_contract::{Input, Paging, PagingKind, Source};

use super::expressions::Names;
use super::fields::PathUse;
use super::operation::Built;
use super::{Compiler, suggest};
use crate::compiled::fields_of;
use crate::curation::{ArgumentRule, Paginate, PaginateBy};
use crate::diagnostic::Origin;

const USUAL_MAX_ITEMS: usize = 100;

impl Compiler<'_> {
    pub(super) fn paging(
        &mut self,
        tool: &str,
        paginate: &Paginate,
        built: &mut Built,
        origin: &Origin,
    ) -> Paging {
        let kind = match paginate.by {
            PaginateBy::Cursor => PagingKind::Cursor,
            PaginateBy::Link => PagingKind::Link,
            PaginateBy::Page => PagingKind::Page {
                first: paginate.first.unwrap_or(1),
            },
            PaginateBy::Offset => PagingKind::Offset {
                first: paginate.first.unwrap_or(0),
            },
        };
        let mut paging = Paging::new(kind, paginate.max_items.map_or(USUAL_MAX_ITEMS, Into::into));
        let mut refuse = |message: &str, help: &str| self.diagnostics.error(origin, message, help);
        match (paginate.argument.is_some(), paginate.next.is_some()) {
            (false, _) if kind != PagingKind::Link => refuse(
                "this kind of paging needs an `argument`",
                "name the argument that picks a page",
            ),
            (_, false) if kind == PagingKind::Cursor => refuse(
                "paging by cursor needs `next`",
                "give an expression such as `reply.next_cursor`",
            ),
            (_, true) if kind.is_counted() => refuse(
                "pages and offsets are counted, and need no `next`",
                "remove it, or page by cursor",
            ),
            _ if paginate.first.is_some() && !kind.is_counted() => {
                refuse("only pages and offsets have a `first`", "remove it")
            }
            _ => {}
        }
        let inputs = &mut built.operation.inputs;
        match paginate
            .argument
            .as_ref()
            .and_then(|name| self.locate(inputs, name, &origin.child("argument")))
        {
            Some((index, path)) if path.is_empty() => {
                // It keeps its schema and its default, for the first page and for each cursor.
                inputs[index].source = Some(Box::new(Source::Nothing));
                inputs[index].required = false;
                paging.argument = Some(inputs[index].name.clone());
            }
            Some((index, path)) => {
                let Input {
                    name, schema, pins, ..
                } = &mut inputs[index];
                let hide = ArgumentRule {
                    hide: true,
                    ..ArgumentRule::default()
                };
                self.property(
                    schema.get_mut(),
                    &path,
                    &mut Vec::new(),
                    pins,
                    &hide,
                    &origin.child("argument"),
                );
                paging.argument = Some(format!("{name}.{}", path.join(".")).into());
            }
            None => {}
        }
        let names = Names {
            tool,
            replies: vec![("reply", built.returns.clone())],
            ..Names::default()
        };
        paging.next = paginate
            .next
            .as_ref()
            .map(|next| self.expression(next, &names, &origin.child("next")).into());

        if let Some(items) = &paginate.items {
            let path = items.strip_prefix("reply.").unwrap_or(items).to_owned();
            self.paths.push(PathUse {
                tool: tool.into(),
                roots: built.returns.clone(),
                path: path.clone(),
                is_shown: true,
                origin: origin.child("items"),
            });
            paging.items = Some(path.into());
        } else if !built.may_be_list {
            let fields = fields_of(
                &self.replies.objects,
                &built.returns.iter().map(String::as_str).collect::<Vec<_>>(),
            );
            let lists = fields
                .iter()
                .filter(|(_, (field, _))| field.is_list)
                .map(|(name, _)| *name);
            self.diagnostics.error(
                origin,
                "the reply is an object, so `items` must name its list",
                suggest("items", lists),
            );
        }
        paging
    }
}
