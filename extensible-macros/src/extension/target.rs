//! Finding a point's constant from a path or a folder.
//!
//! rustc would report a missing constant by its hidden name. So where the language allows, the
//! lookup has a fallback of the same name, and a check of ours reports that it was reached.

use std::env;
use std::path::Path;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ExprPath;
use syn::ext::IdentExt;

use crate::names;

pub struct Target {
    path: ExprPath,
    /// Items that `path` needs in scope.
    prelude: TokenStream,
    /// The key that the folders spell, in a tree.
    folder: Option<String>,
    pub span: Span,
}

impl Target {
    pub fn of_path(path: &ExprPath) -> Self {
        let span = path.path.segments.last().map_or_else(Span::call_site, |last| last.ident.span());
        Self { path: path.clone(), prelude: TokenStream::new(), folder: None, span }
    }

    pub fn of_folder(key: &str, span: Span) -> Self {
        let ours = names::ours_at(span);
        let mut parts = key.split("::").map(|part| names::identifier(part, ours));
        let first = parts.next().expect("a key has parts");
        let (root, prelude) = match own_crate(&first.unraw().to_string()) {
            OwnCrate::No => (quote_spanned!(ours=> ::#first), TokenStream::new()),
            OwnCrate::Yes => (quote_spanned!(ours=> crate), TokenStream::new()),
            OwnCrate::OrItsLibrary => (quote!(__both), quote!(mod __both { pub(crate) use {::#first::*, crate::*}; })),
        };
        Self { path: syn::parse_quote!(#root #(::#parts)*), prelude, folder: Some(key.to_owned()), span }
    }

    /// The `Target` that the framework's check takes.
    pub fn description(&self, private: &TokenStream) -> TokenStream {
        match &self.folder {
            Some(key) => quote!(#private::Target::Folder(#key)),
            None => {
                let written = self.path.to_token_stream().to_string().replace(' ', "");
                quote!(#private::Target::Path(#written))
            }
        }
    }

    /// An expression for the point's constant. `unwritten` wraps each name that the author did not
    /// write, since rustc's advice to edit one would land on some other token.
    pub fn constant(&self, private: &TokenStream, unwritten: fn(TokenStream) -> TokenStream) -> TokenStream {
        let from_folder = if self.folder.is_some() { unwritten } else { std::convert::identity };
        let mut owner = self.path.clone();
        let function = owner.path.segments.pop().expect("a path has a segment").ident;
        owner.path.segments.pop_punct();
        let name = names::point_constant(&function.unraw().to_string(), names::ours_at(self.span));
        let (missing, prelude) = (quote!(const #name: #private::Missing = #private::Missing::POINT;), &self.prelude);

        let fallback = quote!(trait __Fallback { #missing } impl<T: ?::core::marker::Sized> __Fallback for T {});
        let in_type = |owner: &dyn ToTokens| quote!({ #prelude #fallback #owner::#name });
        if let Some(qself) = &owner.qself {
            // Points belong to the type, whichever trait the method is from.
            let ty = &qself.ty;
            return in_type(&quote!(<#ty>));
        }
        let Some(last) = owner.path.segments.last() else { return unwritten(quote!(#name)) };
        let text = last.ident.unraw().to_string();
        if text == "Self" || owner.path.segments.iter().any(|segment| !segment.arguments.is_none()) {
            in_type(&from_folder(quote!(#owner)))
        } else if names::is_capitalised(&text) {
            let lookup = self.in_type_or_trait(&owner.path, &function, private, &fallback, from_folder);
            quote!({ #prelude #lookup })
        } else if self.folder.is_some() {
            // A fallback needs a glob import, whose cost grows with the module. A tree can have a file for each point of
            // a large one. Here rustc reports a missing constant, and shows the one with the nearest name.
            let constant = unwritten(quote!(#owner::#name));
            quote!({ #prelude #constant })
        } else if ["crate", "self", "super"].contains(&text.as_str()) {
            quote!({ #missing { use #owner::*; #name } })
        } else {
            // Through an alias, as `use shop::*` is ambiguous if `shop` holds another `shop`. The alias has the
            // constant's name, so that an import that fails also hides the fallback, and gives the only error.
            quote!({ #missing { use #owner::{self as #name}; { use #name::*; #name } } })
        }
    }

    /// Statements that evaluate to the point's constant in a type or a trait. The framework's `lookup` module explains
    /// the method.
    fn in_type_or_trait(
        &self,
        owner: &syn::Path,
        function: &Ident,
        private: &TokenStream,
        fallback: &TokenStream,
        from_folder: fn(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let (mut module, function, span) = (owner.clone(), function.unraw().to_string(), names::ours_at(self.span));
        let ty = module.segments.pop().expect("a path has a segment").ident;
        module.segments.pop_punct();
        // The owner is imported under the name of its stand-in. If the owner is generic, the glob import of its module
        // then shadows that name with the actual stand-in.
        let alias = names::stand_in(&ty.unraw().to_string(), &function, names::ours_at(ty.span()));
        let (place, of_module) = (alias.span(), Ident::new("__module", alias.span()));
        let (import, glob) = match module.segments.last() {
            Some(last) if !["crate", "self", "super"].iter().any(|word| last.ident == word) => {
                (quote_spanned!(place=> use #module::{self as #of_module, #ty as #alias};), quote!(use #of_module::*;))
            }
            Some(_) => (quote_spanned!(place=> use #owner as #alias;), quote!(use #module::*;)),
            None => (
                quote_spanned!(place=> use #owner as #alias;),
                quote!(
                    use self::*;
                ),
            ),
        };
        let import = from_folder(import);
        let (name, field) = (names::point_constant(&function, span), names::identifier(&function, span));
        let mut constant = quote_spanned!(span=> #alias::#name);
        if self.folder.is_some() {
            constant = quote_spanned!(span=> #private::reachable(#constant));
        }
        // The first macro call only prevents an unused-import warning when the owner is a trait.
        quote! {
            use #private::point_of_type as #alias;
            #alias!({} {});
            { #import #alias!({ #fallback { #glob #constant } } { #alias.#field }) }
        }
    }
}

enum OwnCrate {
    No,
    Yes,
    /// `src/main.rs` and `src/lib.rs` have the same crate name, so a key could mean either.
    OrItsLibrary,
}

fn own_crate(name: &str) -> OwnCrate {
    let variable = |name| env::var(name).unwrap_or_default();
    if variable("CARGO_CRATE_NAME") != name {
        return OwnCrate::No;
    }
    let has_library = variable("CARGO_PKG_NAME").replace('-', "_") == name
        && Path::new(&variable("CARGO_MANIFEST_DIR")).join("src/lib.rs").exists();
    if has_library && env::var_os("CARGO_BIN_NAME").is_some() { OwnCrate::OrItsLibrary } else { OwnCrate::Yes }
}
