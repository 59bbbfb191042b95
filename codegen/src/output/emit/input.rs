//! An input of an operation, a task or a prompt.

use openapi2mcp_contract::{Encoding, Input, Pin};
use quote::{format_ident, quote};

use super::chain::{Chain, Expr};
use super::literal::{self, json, raw_json, source, strings};
use super::names::{Names, SCHEMA};

/// A variable that has the input's name.
pub(super) fn bind(input: &Input, locals: &mut Names) -> Expr {
    let Input {
        name,
        alias,
        wire,
        place,
        schema,
        required,
        default,
        repeats,
        source: from,
        pins,
        style,
        explode,
        reserved,
        slashes,
        merges,
        folder,
        media_type,
        encodings,
    } = input;
    let schema = Expr::from(raw_json(&*schema.peek())).bind(&format_ident!("{SCHEMA}"));
    let arguments = Expr::list([literal::place(*place).into(), name.into(), schema]);
    let mut chain = Chain::new(quote!(Input), arguments);
    if **wire != **name {
        chain.call("wire", wire.as_str());
    }
    chain
        .each("alias", alias)
        .each("repeats", repeats.as_deref())
        .flag("required", *required);
    if let Some(value) = default {
        let value = Expr::from(json(value)).bind_if_long("default", locals);
        chain.call("default", value);
    }
    if let Some(from) = from {
        let from = Expr::from(source(from)).bind_if_long("source", locals);
        chain.call("source", from);
    }
    chain
        .each("pin", pins.iter().map(|each| pin(each, locals)))
        .each("style", style.map(literal::style))
        .each("explode", explode)
        .flag("reserved", *reserved)
        .flag("slashes", *slashes)
        .flag("merges", *merges)
        .flag("folder", *folder)
        .each("media_type", media_type)
        .each(
            "encoding",
            encodings.iter().map(|each| encoding(each, locals)),
        );
    chain.bind(name, locals)
}

fn encoding(encoding: &Encoding, locals: &mut Names) -> Expr {
    let Encoding {
        name,
        style,
        explode,
        reserved,
        media_type,
    } = encoding;
    let mut chain = Chain::new(quote!(Encoding), quote!(#name));
    chain
        .each("style", style.map(literal::style))
        .each("explode", explode)
        .flag("reserved", *reserved)
        .each("media_type", media_type);
    chain.bind_if_long("encoding", locals)
}

fn pin(pin: &Pin, locals: &mut Names) -> Expr {
    let Pin {
        path,
        source: from,
        kind,
        is_default,
    } = pin;
    let (path, from) = (strings(path), source(from));
    let mut chain = Chain::new(quote!(Pin), quote!(#path, #from));
    chain
        .each("kind", kind.map(literal::value_type))
        .flag("is_default", *is_default);
    chain.bind_if_long("pin", locals)
}
