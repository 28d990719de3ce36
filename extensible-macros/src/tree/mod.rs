//! `extensions!`: a module for each file of a `_functions/` tree.

mod fusion;
mod place;
mod scan;
mod walk;

use std::env;
use std::path::{Path, PathBuf};

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::parse::ParseStream;
use syn::{Error, LitStr, Result, Token};

use crate::phase::Phase;
use crate::{names, options};
pub use fusion::Fusion;
pub use place::Place;
use walk::{File, Folder};

pub const NO_WRAPPERS: &str = "only a linked extension can wrap a call with `around`; extend its `start` and its `end`";

/// What the tree is built for.
#[derive(Clone, Copy, PartialEq)]
pub enum Build {
    Linked,
    /// A WebAssembly module.
    Guest,
}

pub fn expand(input: ParseStream, build: Build) -> Result<TokenStream> {
    let folder: LitStr = input.parse()?;
    let (mut profile, mut hookpoint) = (None, None);
    if input.parse::<Option<Token![,]>>()?.is_some() {
        options::parse(input, &["profile", "crate"], |name, input| {
            if name == "profile" && build == Build::Guest {
                return Err(Error::new(name.span(), "only a linked tree can have a `profile`; remove it"));
            } else if name == "profile" {
                profile = Some(options::value::<LitStr>(input)?.value());
            } else {
                hookpoint = Some(options::crate_path(input)?);
            }
            Ok(())
        })?;
    }

    let relative = folder.value();
    let (Some(package), Some(_)) = (env::var_os("CARGO_MANIFEST_DIR"), env::var_os("OUT_DIR")) else {
        return Err(Error::new(
            folder.span(),
            format!(
                "without a build script cargo would not notice new or deleted files. Put this in `build.rs`, beside `Cargo.toml`:\n\
                 fn main() {{ println!(\"cargo::rerun-if-changed={relative}\"); }}"
            ),
        ));
    };

    let (root, faults) = walk::read(&PathBuf::from(package), Path::new(&relative));
    let errors = faults.iter().map(|fault| Error::new(folder.span(), fault).into_compile_error());
    let name = module_name(&profile.as_ref().map_or(relative.clone(), |profile| format!("{relative}_{profile}")));
    let modules = Tree { build, profile, hookpoint: names::hookpoint(hookpoint.as_ref()) }.modules(&root);
    Ok(quote!(#(#errors)* mod #name { #modules }))
}

struct Tree {
    build: Build,
    profile: Option<String>,
    hookpoint: TokenStream,
}

impl Tree {
    /// Modules nest as folders do, so a test in an extension's file is named after its point.
    fn modules(&self, folder: &Folder) -> TokenStream {
        let files = folder.files.iter().zip(Fusion::of_folder(&folder.files));
        let files: Vec<_> = files.map(|(file, fusion)| self.module(file, fusion)).collect();
        let folders = folder.folders.iter().map(|(name, folder)| {
            let (name, modules) = (names::identifier(name, Span::call_site()), self.modules(folder));
            quote!(mod #name { #modules })
        });
        quote!(#(#files)* #(#folders)*)
    }

    fn module(&self, file: &File, fusion: Option<Fusion>) -> TokenStream {
        let File { key, phase, order, name, shown, path, .. } = file;
        let hookpoint = &self.hookpoint;
        if self.build == Build::Guest && *phase == Phase::Around {
            return Error::new(Span::call_site(), format!("`{shown}`: {NO_WRAPPERS}")).into_compile_error();
        }
        let fusion = fusion.filter(|_| self.build == Build::Linked);
        let definition = fusion.as_ref().and_then(|fusion| fusion.definition(&quote!(#hookpoint::__private)));
        let place = Place {
            hookpoint: hookpoint.clone(),
            key: key.clone(),
            phase: *phase,
            order: *order,
            name: name.clone(),
            file: shown.clone(),
            profile: self.profile.clone(),
            fusion,
        };
        let module = file.module();
        let with_place = macro_name();
        quote! {
            #definition
            mod #module {
                macro_rules! #with_place {
                    ($($extension:tt)*) => { #hookpoint::__private::tree_extension! { #place $($extension)* } };
                }
                #[path = #path]
                pub(super) mod file;
            }
        }
    }
}

fn module_name(text: &str) -> Ident {
    let name = text.replace(|c: char| !c.is_alphanumeric(), "_");
    // The underscore keeps it apart from the user's modules, and from keywords.
    let name = format!("_{}", name.strip_prefix('_').unwrap_or(&name));
    Ident::new(if names::is_identifier(&name) { &name } else { "_functions" }, Span::call_site())
}

/// The macro, in scope in each file of a tree, that adds the file's place to its `#[extension]`.
pub fn macro_name() -> Ident {
    Ident::new("extension_in_a_tree", Span::call_site())
}

/// Whether the code at `span` may be in a tree. An editor may not tell us the file.
pub fn may_hold(span: Span) -> bool {
    span.unwrap().local_file().is_none_or(|file| {
        file.parent().and_then(Path::file_name).and_then(|name| Phase::named(name.to_str()?)).is_some()
    })
}
