//! `annotate mark FILE…` puts `#[hookpoint::extensible]` on every free function, method and default method
//! in the files, in place, and prints how many. It leaves out tests, and the cases that the macro refuses.
//! `annotate count FILE` reads one signature from each line of the file, and prints their total number of arguments.

use proc_macro2::LineColumn;
use syn::{Attribute, ImplItem, Item, ReturnType, Signature, TraitItem, Type, spanned::Spanned};

const ATTRIBUTE: &str = "#[::hookpoint::extensible] ";

#[derive(Default)]
struct Marks {
    insertions: Vec<(LineColumn, String)>,
    points: usize,
    sources: String,
}

fn is_test(attrs: &[Attribute]) -> bool {
    attrs.iter().any(|attr| {
        let cfg_test = attr.meta.require_list().is_ok_and(|list| list.tokens.to_string() == "test");
        cfg_test || attr.path().segments.last().is_some_and(|last| last.ident == "test")
    })
}

fn fits(attrs: &[Attribute], sig: &Signature) -> bool {
    let tracks_caller = attrs.iter().any(|attr| attr.path().is_ident("track_caller"));
    let diverges = matches!(&sig.output, ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)));
    !(is_test(attrs) || tracks_caller || diverges) && sig.constness.is_none() && sig.abi.is_none()
}

impl Marks {
    fn defines(&self, ty: &Type) -> bool {
        let Type::Path(path) = ty else { return false };
        let Some(last) = path.path.segments.last() else { return false };
        let words: Vec<&str> = self.sources.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        words.windows(2).any(|pair| matches!(pair[0], "struct" | "enum") && last.ident == pair[1])
    }

    fn visit(&mut self, items: &[Item]) {
        for item in items {
            match item {
                Item::Fn(function) if fits(&function.attrs, &function.sig) => {
                    self.insertions.push((function.span().start(), ATTRIBUTE.into()));
                    self.points += 1;
                }
                Item::Impl(block) if !is_test(&block.attrs) && self.defines(&block.self_ty) => self.visit_impl(block),
                Item::Trait(block) if !is_test(&block.attrs) => self.visit_trait(block),
                Item::Mod(module) if !is_test(&module.attrs) => {
                    self.visit(module.content.as_ref().map_or(&[], |(_, items)| items));
                }
                _ => {}
            }
        }
    }

    fn visit_trait(&mut self, block: &syn::ItemTrait) {
        let before = self.points;
        for item in &block.items {
            if let TraitItem::Fn(method) = item
                && method.default.is_some()
                && fits(&method.attrs, &method.sig)
            {
                self.insertions.push((method.span().start(), "#[extensible] ".into()));
                self.points += 1;
            }
        }
        if self.points > before {
            self.insertions.push((block.span().start(), ATTRIBUTE.into()));
        }
    }

    fn visit_impl(&mut self, block: &syn::ItemImpl) {
        let before = self.points;
        for item in &block.items {
            let ImplItem::Fn(method) = item else { continue };
            if !fits(&method.attrs, &method.sig) {
                continue;
            }
            // `Debug::fmt` and `Display::fmt` on one type need names of their own.
            let attribute = match block.trait_ {
                Some(_) => format!("#[extensible(name = \"{}_{}\")] ", method.sig.ident, self.points),
                None => "#[extensible] ".into(),
            };
            self.insertions.push((method.span().start(), attribute));
            self.points += 1;
        }
        if self.points > before {
            self.insertions.push((block.span().start(), ATTRIBUTE.into()));
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let (command, paths) = (arguments.next().ok_or("expected a command")?, Vec::from_iter(arguments));
    let sources: String = paths.iter().map(std::fs::read_to_string).collect::<Result<_, _>>()?;
    if command == "count" {
        let counts = sources.lines().map(|line| syn::parse_str::<Signature>(line).map(|sig| sig.inputs.len()));
        println!("{}", counts.sum::<Result<usize, _>>()?);
        return Ok(());
    }
    let mut marks = Marks { sources, ..Marks::default() };
    for path in paths {
        let source = std::fs::read_to_string(&path)?;
        marks.visit(&syn::parse_file(&source)?.items);
        marks.insertions.sort();
        let mut lines: Vec<String> = source.lines().map(String::from).collect();
        while let Some((at, text)) = marks.insertions.pop() {
            let line = &mut lines[at.line - 1];
            let offset = line.char_indices().nth(at.column).map_or(line.len(), |(offset, _)| offset);
            line.insert_str(offset, &text);
        }
        std::fs::write(&path, lines.join("\n") + "\n")?;
    }
    println!("{}", marks.points);
    Ok(())
}
