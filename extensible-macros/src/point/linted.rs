//! A point's function as Clippy sees it: the author's own, with nothing between the parameters and the body.
//!
//! Many lints follow a parameter through the body, and lose it where the real expansion binds it again. This form runs
//! no extension, so it is used only when Clippy checks the crate and generates no code.

use std::env;
use std::path::Path;
use std::sync::LazyLock;

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::{FnArg, Pat, PatIdent, Signature};

use super::body;
use super::frame;
use crate::model::view::{self, Source};
use crate::model::{Kind, Point};
use crate::names::{self, ours};

pub fn is_only_linting() -> bool {
    static ANSWER: LazyLock<bool> = LazyLock::new(|| {
        let mut arguments = env::args_os();
        let is_clippy = arguments
            .next()
            .is_some_and(|program| Path::new(&program).file_stem().is_some_and(|name| name == "clippy-driver"));
        // This is what cargo passes for a check. With any other `--emit`, code may be generated.
        let mut emitted = arguments.filter(|argument| argument.as_encoded_bytes().starts_with(b"--emit"));
        is_clippy && emitted.next().is_some_and(|only| only == "--emit=dep-info,metadata") && emitted.next().is_none()
    });
    *ANSWER
}

pub fn expand(point: &Point) -> TokenStream {
    let Point { function, private, .. } = point;
    let constant = point.constant();
    let beginning = body::beginning(point);
    let lifetime_check = body::lifetime_check(point);
    let views = views(point);
    // Extensions use the result and the `async`, whether or not the body does. So lints must not advise removing them.
    let (sig, for_extensions) = signature(point);
    let wait = point.is_async().then(|| ours!(::core::future::pending::<()>().await;));

    let (attrs, vis) = (&function.attrs, &function.vis);
    let (inner_attrs, statements) = (&function.inner_attrs, &function.statements);
    let body = function.braced(ours! {
        #(#inner_attrs)*
        if false {
            use #private::Fallback as _;
            #lifetime_check
            #beginning;
            #views
            #wait
            return #private::lent_to_extensions((#constant, #(#for_extensions),*));
        }
        #statements
    });
    ours!(#(#attrs)* #vis #sig #body)
}

/// The signature, and the parameters that may be there for extensions alone: the receiver, and each `_name` that the
/// body ignores. Lints must not advise removing those, or changing their types.
fn signature(point: &Point) -> (Signature, Vec<Ident>) {
    let mut sig = point.function.sig.clone();
    let mut for_extensions = Vec::from_iter(point.receiver());
    for (input, argument) in sig.inputs.iter_mut().zip(&point.arguments) {
        if let FnArg::Typed(typed) = input
            && let Pat::Ident(PatIdent { ident: name, .. }) = &mut *typed.pat
            && name.to_string().starts_with('_')
            && !argument.is_viewed
            && !point.options.scope.iter().any(|scope| view::reads(scope.to_token_stream(), name))
            && !view::reads(point.function.statements.clone(), name)
        {
            // Lints object to using a `_name`, unless it is a macro's own.
            name.set_span(names::ours_at(name.span()));
            for_extensions.push(name.clone());
        }
    }
    (sig, for_extensions)
}

/// A block that evaluates the declared views, so that what they read counts as used.
fn views(point: &Point) -> TokenStream {
    let receiver = point.receiver();
    let read = point.arguments.iter().filter(|argument| argument.is_viewed && !argument.is_receiver());
    let bindings = read.filter_map(|argument| {
        let name = argument.binding()?;
        let shared = if argument.kind == Kind::Owned { ours!(&#name) } else { ours!(&*#name) };
        let name = frame::as_called(name);
        Some(ours!(let #name = #shared; let _ = #name;))
    });
    let views = point.views.iter().filter_map(|view| {
        let Source::Declared(declared) = &view.source else { return None };
        let (ty, expression) = (&declared.ty, declared.expression.to_token_stream());
        let expression = frame::with_receiver(expression, receiver.as_ref());
        Some(ours!(let _: &#ty = #expression;))
    });
    ours!({ #(#bindings)* #(#views)* })
}
