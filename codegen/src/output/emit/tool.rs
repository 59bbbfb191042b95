//! The body of the function that builds one tool: [`body`].

use openapi2mcp_contract::{ForEach, Keep, Paging, Poll, Step, Task, Tool, Work};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::chain::{Chain, Expr};
use super::input;
use super::literal::{self, duration, strings, template};
use super::names::Names;
use super::operation::Operations;

/// `module` is the one that the function is in.
pub(super) fn body<'a>(tool: &'a Tool, module: &Ident, operations: &Operations<'a>) -> TokenStream {
    let Tool {
        name,
        alias,
        title,
        description,
        tags,
        read_only,
        destructive,
        is_only_marked: _,
        idempotent,
        listed,
        scopes,
        audit,
        confirm,
        follow_redirects,
        paging: pages,
        keep: paired,
        select,
        result_schema,
        headers,
        rules,
        max_bytes,
        gives,
        gives_list,
        ids_from,
        work,
    } = tool;
    let locals = &mut Names::of_locals();
    // No variable may shadow a function that the body calls.
    for operation in tool.all_operations() {
        locals.reserve(operations.name(operation));
    }
    let description = Expr::from(description).bind_if_long("description", locals);
    let mut chain = Chain::new(quote!(Tool), Expr::list([name.into(), description]));
    chain
        .each("alias", alias)
        .each("title", title)
        .each("tag", tags)
        .flag("read_only", *read_only)
        .flag("destructive", *destructive)
        .flag("idempotent", *idempotent)
        .flag("listed", *listed)
        .each("scope", scopes)
        .each("audit", audit)
        .each("confirm", confirm)
        .flag("follow_redirects", *follow_redirects);
    match work {
        Work::Request(operation) => {
            let request = operations.call(operation, module, locals);
            chain.call("request", request.bind_if_long("request", locals));
        }
        Work::Task(steps) => {
            chain.call("task", task(steps, module, operations, locals));
        }
        // Only a running server makes these.
        Work::Custom(_) => {}
    }
    if let Some(paired) = paired {
        let read = operations.call(&paired.read, module, locals);
        chain.call("keep", keep(paired, read, locals));
    }
    chain.each("paging", pages.iter().map(|pages| paging(pages, locals)));
    if !select.is_empty() {
        let paths = Expr::from(strings(select));
        chain.call("select", paths.bind_if_long("fields", locals));
    }
    if let Some(schema) = result_schema {
        let schema = Expr::from(literal::raw_json(&*schema.peek()));
        chain.call("result_schema", schema.bind_if_long("result", locals));
    }
    chain
        .each("header", headers)
        .each("rule", rules.iter().map(literal::rule))
        .each("max_bytes", max_bytes.map(Literal::usize_unsuffixed));
    chain.each("gives", gives).flag("gives_list", *gives_list);
    for tools in ids_from {
        let tools = Expr::from(strings(tools));
        chain.call("id_from", tools.bind_if_long("lookups", locals));
    }
    chain.into_body("tool", locals)
}

fn keep(keep: &Keep, read: Chain, locals: &mut Names) -> Expr {
    let Keep {
        read: _,
        all,
        readers,
        read_only,
    } = keep;
    let mut chain = Chain::new(quote!(Keep), read.bind_if_long("read", locals));
    chain
        .flag("all", *all)
        .each("reader", readers)
        .each("read_only", read_only);
    chain.bind_if_long("keep", locals)
}

fn paging(paging: &Paging, locals: &mut Names) -> Expr {
    let Paging {
        kind,
        argument,
        next,
        items,
        max_items,
    } = paging;
    let kind = literal::paging_kind(*kind);
    let max_items = Literal::usize_unsuffixed(*max_items);
    let mut chain = Chain::new(quote!(Paging), quote!(#kind, #max_items));
    chain
        .each("argument", argument)
        .each("next", next)
        .each("items", items);
    chain.bind_if_long("paging", locals)
}

fn task<'a>(
    task: &'a Task,
    module: &Ident,
    operations: &Operations<'a>,
    locals: &mut Names,
) -> Expr {
    let Task {
        inputs,
        steps,
        output,
    } = task;
    let mut chain = Chain::new(quote!(Task), Expr::default());
    for each in inputs {
        chain.call("input", input::bind(each, locals));
    }
    for each in steps {
        let request = operations.call(&each.operation, module, locals);
        chain.call("step", step(each, request, locals));
    }
    if let Some(output) = output {
        let output = Expr::from(template(output));
        chain.call("output", output.bind_if_long("output", locals));
    }
    chain.bind("task", locals)
}

/// A variable that has the step's id.
fn step(step: &Step, request: Chain, locals: &mut Names) -> Expr {
    let Step {
        id,
        api,
        operation: _,
        arguments,
        for_each,
        when,
        confirm,
        paging: pages,
        accept,
        read_only,
        poll: wait,
        require,
    } = step;
    let request = request.bind_if_long(&format!("{id} request"), locals);
    let mut chain = Chain::new(quote!(Step), Expr::list([id.into(), request]));
    chain.each("api", api);
    for (name, value) in arguments {
        let value = Expr::from(template(value)).bind_if_long(name, locals);
        chain.call("argument", Expr::list([name.into(), value]));
    }
    if let Some(ForEach { list, max }) = for_each {
        let list = Expr::from(list).bind_if_long("list", locals);
        let max = Literal::usize_unsuffixed(*max);
        chain.call("for_each", Expr::list([list, quote!(#max).into()]));
    }
    chain
        .each("when", when)
        .each("confirm", confirm)
        .each("paging", pages.iter().map(|pages| paging(pages, locals)))
        .each(
            "accept",
            accept.iter().copied().map(Literal::u16_unsuffixed),
        )
        .flag("read_only", *read_only);
    chain.each("poll", wait.iter().map(|wait| poll(wait, locals)));
    if let Some((that, otherwise)) = require {
        chain.call("require", quote!(#that, #otherwise));
    }
    chain.bind(id, locals)
}

fn poll(poll: &Poll, locals: &mut Names) -> Expr {
    let Poll {
        until,
        fail,
        every,
        timeout,
    } = poll;
    let arguments = Expr::list([
        Expr::from(until).bind_if_long("until", locals),
        Expr::from(duration(*every)).bind(&locals.claim("every")),
        Expr::from(duration(*timeout)).bind(&locals.claim("timeout")),
    ]);
    let mut chain = Chain::new(quote!(Poll), arguments);
    chain.each("fail", fail);
    chain.bind("poll", locals)
}
