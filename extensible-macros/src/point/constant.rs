//! The hidden constant beside a point: its hook type, its description, and its `static`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Lifetime, Meta, Visibility};

use super::model::{Argument, Kind, Point};
use super::owner::{Owner, inherited_attrs};
use super::types::{self, Lifetimes};
use super::{borrows, signature_text};
use crate::names;

pub struct Constants {
    /// Stands in the module, and is what the body names.
    pub definition: TokenStream,
    /// What extensions name. For a method they stand in an inherent `impl`.
    pub aliases: TokenStream,
}

pub fn expand(point: &Point) -> Constants {
    let Point { private, function, owner, .. } = point;
    let (hook, lens) = (hook_type(point), lens(point));
    let (defined, meta, ty) = (point.constant(), meta(point), quote!(#private::PointRef<#hook>));
    let attrs: Vec<_> = inherited_attrs(&function.attrs).chain(inherited_attrs(&function.inner_attrs)).collect();
    let block_attrs = owner.iter().flat_map(|owner| inherited_attrs(&owner.header.attrs));
    let definition = quote! {
        #(#block_attrs)*
        #(#attrs)*
        const #defined: #ty = {
            use #private::Fallback as _;
            const __META: &#private::Meta = &#meta;
            static __DISPATCHER: #private::Dispatcher<#hook> = #private::dispatcher!(__META [#lens]);
            #private::link!(#private::Item::Point(&__DISPATCHER.site));
            __DISPATCHER.point(__META)
        };
    };

    let is_trait_method = owner.is_some_and(Owner::is_trait_impl);
    let visibility = visibility(&function.vis, is_trait_method);
    let alias = |name: &str| {
        let name = names::point_constant(name, defined.span());
        quote!(#(#attrs)* #[doc(hidden)] #visibility const #name: #ty = #defined;)
    };
    let mut aliases = alias(&point.name);
    // A renamed point can still be reached by the path to its function.
    let own_name = function.sig.ident.unraw().to_string();
    aliases.extend((own_name != point.name && !is_trait_method).then(|| alias(&own_name)));
    Constants { definition, aliases }
}

/// A crate's own tree can extend its private functions.
fn visibility(of_function: &Visibility, is_trait_method: bool) -> TokenStream {
    if is_trait_method || matches!(of_function, Visibility::Public(_)) { quote!(pub) } else { quote!(pub(crate)) }
}

/// Elided and hidden lifetimes in a `Fn`'s parameters are higher-ranked, so one hook fits every call.
fn hook_type(point: &Point) -> TokenStream {
    let Point { private, hookpoint, .. } = point;
    let result = if point.result_is_visible {
        let mut result = point.result.clone();
        types::for_each_elided(&mut result, &mut |slot| *slot = Some(result_lifetime()));
        point.outside.spell(&result, Lifetimes::Bound)
    } else {
        Some(quote!(#private::Hidden))
    };
    let frame = point.arguments.iter().rfold(quote!(()), |rest, argument| {
        let lent = lent_type(point, argument).unwrap_or_else(|| quote!(()));
        quote!((#lent, #rest))
    });
    let (named, elided) = (point.outside.binder(), result_lifetime());
    quote! {
        dyn for<'__call, #elided, #(#named),*> ::core::ops::Fn(&'__call mut #frame, &'__call mut #hookpoint::Call, #private::Slot<'__call, '_, #result>)
            + ::core::marker::Send + ::core::marker::Sync
    }
}

/// What the framework's `dispatcher!` needs to write the point's JSON lens.
fn lens(point: &Point) -> TokenStream {
    let result = point.result_is_visible.then(|| quote!(__value));
    let visible = point.arguments.iter().enumerate().filter(|(_, argument)| argument.is_visible);
    let arguments = visible.map(|(index, argument)| {
        let lent =
            if argument.is_lent_as_option() { quote!(::core::option::Option::Some(__lent)) } else { quote!(__lent) };
        let pattern = (0..index).fold(quote!((#lent, _)), |rest, _| quote!((_, #rest)));
        let is_fixed =
            argument.is_receiver() || matches!(argument.kind, Kind::Shared | Kind::Exclusive { pinned: true, .. });
        let assign = (!is_fixed).then(|| quote!(assign));
        quote!(, #index #pattern __lent #assign)
    });
    quote!(#result #(#arguments)*)
}

/// Shared by the result and the `&` that it borrows from, so that an extension can return a part.
fn result_lifetime() -> Lifetime {
    Lifetime::new("'__result", Span::call_site())
}

fn lent_type(point: &Point, argument: &Argument) -> Option<TokenStream> {
    let private = &point.private;
    let spell = |ty| point.outside.spell(ty, Lifetimes::Bound).filter(|_| argument.is_visible);
    let pointee = spell(argument.pointee())?;
    let lent = match argument.kind {
        Kind::Owned | Kind::Exclusive { pinned: false, .. } => quote!(&mut #pointee),
        Kind::Exclusive { pinned: true, .. } => quote!(::core::pin::Pin<&mut #pointee>),
        Kind::Text => quote!(&mut #private::Cow<'_, #pointee>),
        Kind::Shared => {
            let is_elided = borrows::reference(&argument.ty).and_then(borrows::named_lifetime).is_none();
            if is_elided && point.borrows.result_is_elided && point.borrows.is_source(argument.is_receiver()) {
                let lifetime = result_lifetime();
                quote!(&#lifetime #pointee)
            } else {
                spell(&argument.ty)?
            }
        }
    };
    Some(if argument.is_lent_as_option() { quote!(::core::option::Option<#lent>) } else { lent })
}

fn meta(point: &Point) -> TokenStream {
    let Point { private, function, name, .. } = point;
    let module = point.options.module.as_ref().map_or_else(|| quote!(::core::module_path!()), |module| quote!(#module));
    let qualified = point.owner.map_or_else(|| format!("::{name}"), |owner| format!("::{}::{name}", owner.name));
    let signature = signature_text::of(&function.sig);
    let docs = function.attrs.iter().chain(&function.inner_attrs).filter_map(|attr| match &attr.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => Some(&doc.value),
        _ => None,
    });
    let position = quote_spanned!(function.sig.ident.span()=> file: ::core::file!(), line: ::core::line!());
    let (is_async, loops) = (point.is_async(), point.loops());
    let params = point.arguments.iter().map(|argument| {
        let (name, lending) = (&argument.name, lending(point, argument));
        let seen =
            point.outside.spell(names::peel(argument.pointee()), Lifetimes::Static).filter(|_| argument.is_visible);
        let has_json = seen.map_or_else(|| quote!(false), |ty| quote!(#private::Probe::<#ty>::SERIALIZE));
        quote!(#private::Param { name: #name, lending: #private::Lending::#lending, has_json: #has_json })
    });
    let result = match point.outside.spell(&point.result, Lifetimes::Static).filter(|_| point.result_is_visible) {
        Some(result) => {
            let probe = quote!(#private::Probe::<#result>);
            let sends = match is_async {
                true => quote!(send: #probe::SEND, success_send: #probe::SUCCESS_SEND),
                false => quote!(send: false, success_send: false),
            };
            quote!(#private::Returns { visible: true, can_fail: #probe::CAN_FAIL, #sends })
        }
        None => quote!(#private::Returns::HIDDEN),
    };
    quote! {
        #private::Meta {
            key: ::core::concat!(#module, #qualified),
            signature: #signature,
            doc: ::core::concat!(#(#docs, "\n"),*),
            #position,
            is_async: #is_async,
            loops: #loops,
            params: &[#(#params),*],
            result: #result,
        }
    }
}

fn lending(point: &Point, argument: &Argument) -> TokenStream {
    let private = &point.private;
    match argument.kind {
        _ if !argument.is_visible => quote!(Hidden),
        Kind::Owned => {
            let ty = point.outside.spell(&argument.ty, Lifetimes::Static);
            quote!(Owned { clone: #private::Probe::<#ty>::CLONE })
        }
        Kind::Exclusive { comes_back, .. } => quote!(Exclusive { at_end: #comes_back }),
        Kind::Shared => quote!(Shared),
        Kind::Text if !point.borrows.is_source(false) => quote!(Text { replaceable: true }),
        Kind::Text => match borrows::parts_that_may_hide_a_lifetime(&point.result, &point.outside) {
            Some(parts) => {
                quote!(Text { replaceable: #private::Probe::<fn(&()) -> (#(#private::Probe<#parts>,)*)>::INDEPENDENT })
            }
            None => quote!(Text { replaceable: false }),
        },
    }
}
