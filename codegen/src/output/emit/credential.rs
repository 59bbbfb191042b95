//! A credential, with the way in which it is obtained.

use openapi2mcp_contract::{Applies, Credential, CredentialKind, Csrf, Endpoint, Login, Text};
use proc_macro2::TokenStream;
use quote::quote;

use super::chain::{Chain, Expr};
use super::literal;
use super::names::Names;

pub(super) fn credential(credential: &Credential, locals: &mut Names) -> Expr {
    let Credential {
        name,
        variable,
        alias,
        kind,
        applies,
        caller_header,
        encoded,
        login: own_login,
        exchange,
        parameters,
        endpoints,
        in_folder,
    } = credential;
    let kind = Expr::from(credential_kind(kind)).bind_if_long("kind", locals);
    let arguments = Expr::list([name.into(), variable.into(), kind]);
    let mut chain = Chain::new(quote!(Credential), arguments);
    if *applies != Applies::WhereNamed {
        chain.call("applies", literal::applies(*applies));
    }
    chain
        .each("alias", alias)
        .each("caller_header", caller_header)
        .flag("encoded", *encoded)
        .each("login", own_login.iter().map(|own| login(own, locals)))
        .flag("exchange", *exchange);
    for (name, source) in parameters {
        let source = literal::source(source);
        chain.call("parameter", quote!(#name, #source));
    }
    for (each, url) in endpoints {
        let each = endpoint(*each);
        chain.call("endpoint", quote!(#each, #url));
    }
    chain.flag("in_folder", *in_folder);
    chain.bind(name, locals)
}

fn credential_kind(kind: &CredentialKind) -> TokenStream {
    if *kind == CredentialKind::bearer() {
        return quote!(CredentialKind::bearer());
    }
    match kind {
        CredentialKind::Key {
            place,
            name,
            prefix,
        } => {
            let place = literal::place(*place);
            quote!(CredentialKind::key(#place, #name, #prefix))
        }
        CredentialKind::Basic => quote!(CredentialKind::Basic),
        CredentialKind::OAuth {
            token_url,
            refresh_url,
        } => {
            let (token_url, refresh_url) = (optional(token_url), optional(refresh_url));
            quote!(CredentialKind::oauth(#token_url, #refresh_url))
        }
        CredentialKind::Cookies { csrf } => session(csrf),
        CredentialKind::Parameter => quote!(CredentialKind::Parameter),
    }
}

fn optional(text: &Option<Text>) -> TokenStream {
    match text {
        Some(text) => quote!(Some(#text)),
        None => quote!(None),
    }
}

fn session(csrf: &Option<Csrf>) -> TokenStream {
    let Some(Csrf {
        cookie,
        header,
        from,
    }) = csrf
    else {
        return quote!(CredentialKind::Cookies { csrf: None });
    };
    let from = from.iter();
    quote!(CredentialKind::Cookies { csrf: Some(Csrf::new(#cookie, #header)#(.from(#from))*) })
}

fn login(login: &Login, locals: &mut Names) -> Expr {
    let Login {
        method,
        path,
        server,
        media_type,
        arguments,
        basic,
        token,
        expires_in,
        error_when,
    } = login;
    let method = literal::method(method);
    let mut chain = Chain::new(quote!(Login), quote!(#method, #path));
    chain.each("server", server).each("media_type", media_type);
    for (place, name, value) in arguments {
        let (place, value) = (literal::place(*place), literal::json(value));
        chain.call("argument", quote!(#place, #name, #value));
    }
    chain
        .each("basic", basic.iter().map(literal::json))
        .each("token", token)
        .each("expires_in", expires_in)
        .each("error_when", error_when);
    chain.bind("login", locals)
}

fn endpoint(endpoint: Endpoint) -> TokenStream {
    match endpoint {
        Endpoint::Discovery => quote!(Endpoint::Discovery),
        Endpoint::Authorization => quote!(Endpoint::Authorization),
        Endpoint::Device => quote!(Endpoint::Device),
        Endpoint::CodeToken => quote!(Endpoint::CodeToken),
        Endpoint::DeviceToken => quote!(Endpoint::DeviceToken),
        Endpoint::PasswordToken => quote!(Endpoint::PasswordToken),
    }
}
