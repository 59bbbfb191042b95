//! Builder chains, and the `let` statements that keep them flat.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

use super::names::Names;

/// A longer chain is split, since parsers recurse for each call and a debug build gives each one
/// its own stack space.
const MAX_CALLS: usize = 48;
/// The columns that prettyplease fills, less the indent of a function's body.
const LINE_WIDTH: usize = 85;
/// A wider argument gets a name.
const INLINE_WIDTH: usize = 56;

/// A value, after the `let` statements that it needs.
#[derive(Default)]
pub(super) struct Expr {
    lets: TokenStream,
    value: TokenStream,
}

impl<T: ToTokens> From<T> for Expr {
    fn from(value: T) -> Self {
        Self {
            lets: TokenStream::new(),
            value: value.into_token_stream(),
        }
    }
}

impl Expr {
    /// `a, b`: the arguments of one call.
    pub fn list<const N: usize>(items: [Self; N]) -> Self {
        let lets = items.iter().map(|item| &item.lets);
        let values = items.iter().map(|item| &item.value);
        Self {
            lets: quote!(#(#lets)*),
            value: quote!(#(#values),*),
        }
    }

    /// `function(arguments)`.
    pub fn call(function: TokenStream, arguments: impl Into<Self>) -> Self {
        let Self { lets, value } = arguments.into();
        Self {
            lets,
            value: quote!(#function(#value)),
        }
    }

    pub fn bind(self, name: &Ident) -> Self {
        let Self { mut lets, value } = self;
        lets.extend(quote!(let #name = #value;));
        Self {
            lets,
            value: name.into_token_stream(),
        }
    }

    /// Itself if it is short, else a variable named after `hint`.
    pub fn bind_if_long(self, hint: &str, locals: &mut Names) -> Self {
        if self.is_short() {
            return self;
        }
        self.bind(&locals.claim(hint))
    }

    fn is_short(&self) -> bool {
        self.lets.is_empty() && width(self.value.clone()) <= INLINE_WIDTH
    }

    /// The statements and then the value, as a function's body.
    pub fn into_body(self) -> TokenStream {
        let Self { mut lets, value } = self;
        lets.extend(value);
        lets
    }
}

/// A constructor and the builder methods that follow it.
pub(super) struct Chain {
    kind: TokenStream,
    start: Expr,
    calls: Vec<Expr>,
}

impl Chain {
    /// `kind::new(arguments)`.
    pub fn new(kind: TokenStream, arguments: impl Into<Expr>) -> Self {
        let start = Expr::call(quote!(#kind::new), arguments);
        Self::starting(kind, start)
    }

    /// `kind` is the type of `start`.
    pub fn starting(kind: TokenStream, start: impl Into<Expr>) -> Self {
        Self {
            kind,
            start: start.into(),
            calls: Vec::new(),
        }
    }

    pub fn call(&mut self, method: &str, arguments: impl Into<Expr>) -> &mut Self {
        let method = format_ident!("{method}");
        self.calls.push(Expr::call(quote!(.#method), arguments));
        self
    }

    /// One call for each of `arguments`, which is most often an `Option`.
    pub fn each(
        &mut self,
        method: &str,
        arguments: impl IntoIterator<Item: Into<Expr>>,
    ) -> &mut Self {
        for argument in arguments {
            self.call(method, argument);
        }
        self
    }

    pub fn flag(&mut self, method: &str, is_set: bool) -> &mut Self {
        if is_set {
            self.call(method, Expr::default());
        }
        self
    }

    /// The body of a function that returns the chain's value.
    pub fn into_body(mut self, hint: &str, locals: &mut Names) -> TokenStream {
        if self.is_ragged(0) {
            self.start = self.start.bind(&locals.claim(hint));
        }
        self.finish().into_body()
    }

    /// A variable named after `hint`.
    pub fn bind(mut self, hint: &str, locals: &mut Names) -> Expr {
        let name = locals.claim(hint);
        if self.is_ragged("let  = ".len() + name.to_string().len()) {
            self.start = self.start.bind(&name);
        }
        self.finish().bind(&name)
    }

    /// The chain itself if it is short, else a variable named after `hint`.
    pub fn bind_if_long(self, hint: &str, locals: &mut Names) -> Expr {
        let parts = Vec::from_iter(self.calls.iter().chain([&self.start]));
        let total: usize = parts.iter().map(|part| width(part.value.clone())).sum();
        if total <= INLINE_WIDTH && parts.iter().all(|part| part.lets.is_empty()) {
            return self.finish();
        }
        self.bind(hint, locals)
    }

    /// prettyplease indents a constructor's arguments twice where they wrap and calls follow.
    fn is_ragged(&self, column: usize) -> bool {
        !self.calls.is_empty() && column + width(self.start.value.clone()) > LINE_WIDTH
    }

    fn finish(self) -> Expr {
        let Self { kind, start, calls } = self;
        if calls.len() <= MAX_CALLS {
            return join(start, &calls);
        }
        let parts = calls
            .chunks(MAX_CALLS)
            .map(|calls| join(quote!(it).into(), calls).into_body());
        let Expr { lets, value } = start;
        let value = quote!({
            let start = #value;
            let parts: &[fn(#kind) -> #kind] = &[#(|it| { #parts }),*];
            parts.iter().fold(start, |it, part| part(it))
        });
        Expr { lets, value }
    }
}

/// The start's own statements come last, so that nothing shadows what they bind.
fn join(start: Expr, calls: &[Expr]) -> Expr {
    let Expr { lets, value } = start;
    let earlier = calls.iter().map(|call| &call.lets);
    let methods = calls.iter().map(|call| &call.value);
    Expr {
        lets: quote!(#(#earlier)* #lets),
        value: quote!(#value #(#methods)*),
    }
}

/// The columns that an expression takes on one line.
fn width(tokens: TokenStream) -> usize {
    let widths = tokens.into_iter().map(|token| match token {
        TokenTree::Group(group) => width(group.stream()) + 2,
        TokenTree::Punct(mark) if mark.as_char() == ',' => 2,
        other => other.to_string().len(),
    });
    widths.sum()
}
