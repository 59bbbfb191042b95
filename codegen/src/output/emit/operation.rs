//! Operations. Each is one function, which says what all of its uses have in common. A tool or a
//! step calls that function, and adds what is its own.

use std::collections::HashMap;

use openapi2mcp_contract::{Body, Input, LazySchema, Method, Operation, template};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::chain::{Chain, Expr};
use super::literal::{self, raw_json, strings};
use super::names::Names;
use super::{docs, input};

/// By method and path.
#[derive(Default)]
pub(super) struct Operations<'a>(HashMap<(&'a Method, &'a str), Function>);

struct Function {
    /// That of the first tool to use it.
    module: Ident,
    name: Ident,
    common: Operation,
}

impl<'a> Operations<'a> {
    /// Notes one use by a tool of `module`, and says whether it is the first.
    pub fn add(&mut self, operation: &'a Operation, module: &Ident, names: &mut Names) -> bool {
        let key = (&operation.method, &*operation.path);
        if let Some(function) = self.0.get_mut(&key) {
            keep_common(&mut function.common, operation);
            return false;
        }
        let function = Function {
            module: module.clone(),
            name: names.claim_or_suffixed(&function_name(operation), "operation"),
            common: operation.clone(),
        };
        self.0.insert(key, function);
        true
    }

    fn function(&self, operation: &'a Operation) -> &Function {
        &self.0[&(&operation.method, &*operation.path)]
    }

    pub fn name(&self, operation: &'a Operation) -> &Ident {
        &self.function(operation).name
    }

    /// The function, once every use has been added.
    pub fn definition(&self, operation: &'a Operation) -> TokenStream {
        let Function { name, common, .. } = self.function(operation);
        let locals = &mut Names::of_locals();
        let path = Expr::from(&common.path).bind_if_long("route", locals);
        let arguments = Expr::list([literal::method(&common.method).into(), path]);
        let mut chain = Chain::new(quote!(Operation), arguments);
        for each in &common.inputs {
            chain.call("input", input::bind(each, locals));
        }
        settings(&mut chain, common, &Operation::default(), locals);
        let (doc, body) = (
            docs::operation(common),
            chain.into_body("operation", locals),
        );
        quote! { #[doc = #doc] pub fn #name() -> Operation { #body } }
    }

    /// One use, as code in `module` writes it.
    pub fn call(&self, operation: &'a Operation, module: &Ident, locals: &mut Names) -> Chain {
        let Function {
            module: home,
            name,
            common,
        } = self.function(operation);
        let start = if home == module {
            quote!(#name())
        } else {
            quote!(super::#home::#name())
        };
        let mut chain = Chain::starting(quote!(Operation), start);
        if operation.inputs.len() > common.inputs.len() {
            own_inputs(&mut chain, &operation.inputs, &common.inputs, locals);
        }
        settings(&mut chain, operation, common, locals);
        chain
    }
}

/// Such as `get_orders_by_id` for `GET /orders/{id}`.
fn function_name(operation: &Operation) -> String {
    let segments: Vec<_> = operation.path.trim_end_matches('/').split('/').collect();
    let mut name = operation.method.as_str().to_lowercase();
    for (number, segment) in (1..).zip(&segments) {
        if template::is_literal(segment) {
            name += &format!(" {segment}");
        } else if number == segments.len() {
            name += &format!(" by {segment}");
        }
    }
    name
}

/// Takes from `common` whatever `other` has otherwise, or lacks.
fn keep_common(common: &mut Operation, other: &Operation) {
    fn keep_equal<T: Default + PartialEq>(common: &mut T, other: &T) {
        if common != other {
            *common = T::default();
        }
    }
    keep_equal(&mut common.writes, &other.writes);
    keep_equal(&mut common.server, &other.server);
    keep_equal(&mut common.security, &other.security);
    keep_equal(&mut common.oauth_scope, &other.oauth_scope);
    keep_equal(&mut common.accept, &other.accept);
    keep_equal(&mut common.events, &other.events);
    keep_equal(&mut common.shapes, &other.shapes);
    keep_equal(&mut common.reply_headers, &other.reply_headers);
    keep_equal(&mut common.error_when, &other.error_when);
    keep_equal(&mut common.envelope, &other.envelope);
    if common.body.as_ref().map(body_code) != other.body.as_ref().map(body_code) {
        common.body = None;
    }
    if common.others.as_ref().map(LazySchema::peek) != other.others.as_ref().map(LazySchema::peek) {
        common.others = None;
    }
    // A request is written in the order of its inputs, so those that stay must keep theirs.
    let others: Vec<_> = other.inputs.iter().map(input_code).collect();
    let mut rest = &others[..];
    common.inputs.retain(|input| {
        let code = input_code(input);
        let Some(index) = rest.iter().position(|other| *other == code) else {
            return false;
        };
        rest = &rest[index + 1..];
        true
    });
}

/// Puts each of `inputs` that is not among the `common` ones in its place.
fn own_inputs(chain: &mut Chain, inputs: &[Input], common: &[Input], locals: &mut Names) {
    let mut common = common.iter().map(input_code).peekable();
    for (index, each) in inputs.iter().enumerate() {
        if common.next_if_eq(&input_code(each)).is_some() {
            continue;
        }
        let variable = input::bind(each, locals);
        if common.peek().is_some() {
            let index = Literal::usize_unsuffixed(index);
            chain.call("insert_input", Expr::list([index.into(), variable]));
        } else {
            chain.call("input", variable);
        }
    }
}

/// All but the route and the inputs, and nothing that `given` has set already.
fn settings(chain: &mut Chain, operation: &Operation, given: &Operation, locals: &mut Names) {
    let Operation {
        method: _,
        path: _,
        writes,
        server,
        security,
        oauth_scope,
        inputs: _,
        body: content,
        others,
        accept,
        events,
        shapes,
        reply_headers,
        error_when,
        envelope,
    } = operation;
    chain.flag("writes", *writes && !given.writes);
    chain.flag("events", *events && !given.events);
    if given.body.is_none() {
        chain.each("body", content.iter().map(|each| body(each, locals)));
    }
    if let (Some(schema), None) = (others, &given.others) {
        let schema = Expr::from(raw_json(&*schema.peek()));
        chain.call("others", schema.bind_if_long("others", locals));
    }
    if given.reply_headers.is_empty() {
        chain.each("reply_header", reply_headers);
    }
    if given.server.is_none() {
        chain.each("server", server);
    }
    if given.security.is_empty() {
        chain.each("secured_by", security.iter().map(|names| strings(names)));
    }
    if given.oauth_scope.is_none() {
        chain.each("oauth_scope", oauth_scope);
    }
    if given.accept.is_none() {
        chain.each("accept", accept);
    }
    if given.shapes.is_empty() {
        chain.each("returns", shapes);
    }
    if given.error_when.is_none() {
        chain.each("error_when", error_when);
    }
    if given.envelope.is_none() {
        chain.each("envelope", envelope);
    }
}

fn body(body: &Body, locals: &mut Names) -> Expr {
    let Body {
        media_type,
        format,
        required,
        schema,
    } = body;
    let format = literal::format(*format);
    let mut chain = Chain::new(quote!(Body), quote!(#format, #media_type));
    chain.flag("required", *required);
    if let Some(schema) = schema {
        let schema = Expr::from(raw_json(&*schema.peek()));
        chain.call("schema", schema.bind_if_long("body_schema", locals));
    }
    chain.bind_if_long("body", locals)
}

// Two values are the same here if the same code makes them, down to the order of a schema's keys.

fn input_code(input: &Input) -> String {
    let code = input::bind(input, &mut Names::of_locals());
    code.into_body().to_string()
}

fn body_code(content: &Body) -> String {
    let code = body(content, &mut Names::of_locals());
    code.into_body().to_string()
}
