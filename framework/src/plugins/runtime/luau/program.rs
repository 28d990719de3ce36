//! A plugin's Luau files as bytecode. A machine runs only bytecode that was compiled here.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::thread;

use mlua::chunk::Compiler;

use super::numerals;
use crate::plugins::host::Host;
use crate::plugins::runtime::Source;
use crate::plugins::trust::File;

/// The compiler runs outside the machine's limits, so its input has limits of its own.
const LARGEST_FILE: usize = 1 << 20;
const MOST_SOURCE: usize = 8 << 20;
/// The compiler recurses up to a thousand levels, which the caller's stack may not have room for.
const COMPILER_STACK: usize = 32 << 20;

pub struct Program {
    pub host: Arc<Host>,
    pub name: String,
    /// The files to load, in order.
    pub files: Vec<String>,
    /// The modules that `require` can load, by path or as `@name`. A compile error begins with the file and line.
    pub modules: BTreeMap<String, Result<Vec<u8>, String>>,
    /// The memory of the machines that had to be [abandoned](super::side_stack).
    pub lost_memory: AtomicUsize,
}

impl Program {
    pub fn compile(&Source { host, name, snapshot, .. }: &Source<'_>, files: &[&File]) -> Result<Self, String> {
        let own = || snapshot.files.iter().filter(|file| file.has_ending(".luau"));
        if own().map(|file| file.bytes.len()).sum::<usize>() > MOST_SOURCE {
            return Err("a plugin can have 8 MiB of Luau at most".to_owned());
        }
        let hosts = host.options.luau_modules.iter().map(|(name, source)| (format!("@{name}"), source.as_bytes()));
        let sources = own().map(|file| (file.path.clone(), &file.bytes[..])).chain(hosts);
        let compile_all = || sources.map(|(path, source)| (path.clone(), compile(&path, source))).collect();
        let modules = thread::scope(|threads| {
            let compiler = thread::Builder::new().stack_size(COMPILER_STACK).spawn_scoped(threads, compile_all);
            compiler.ok()?.join().ok()
        });
        let (modules, files) =
            (modules.ok_or("cannot run the Luau compiler")?, files.iter().map(|file| file.path.clone()));
        Ok(Self {
            host: Arc::clone(host),
            name: name.to_owned(),
            files: files.collect(),
            modules,
            lost_memory: AtomicUsize::new(0),
        })
    }
}

fn compile(path: &str, source: &[u8]) -> Result<Vec<u8>, String> {
    if source.len() > LARGEST_FILE {
        return Err(format!("{path}: a Luau file can have 1 MiB at most"));
    }
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    let source = str::from_utf8(source).ok().filter(|text| !text.contains('\0'));
    let source = source.ok_or_else(|| format!("{path}: it is not UTF-8 text"))?;
    // Turn a `#!` line into a comment, so that the line numbers after it stay the same.
    let source = source.strip_prefix("#!").map_or_else(|| source.to_owned(), |rest| format!("-- {rest}"));
    let bytecode = compile_with_our_functions(&source).map_err(|error| match error {
        mlua::Error::SyntaxError { message, .. } => format!("{path}:{}", message.trim_start_matches(':')),
        other => format!("{path}: {other}"),
    })?;
    numerals::check(&source).map_err(|cause| format!("{path}:{cause}"))?;
    Ok(bytecode)
}

/// The compiler turns some calls into instructions that run Luau's own function and not ours, unless the file assigns
/// to that global somewhere. So an assignment that never runs goes before the first line.
fn compile_with_our_functions(source: &str) -> mlua::Result<Vec<u8>> {
    // `table.unpack` can be exempted by itself only if the file does not assign to `unpack`. Assigning to `table`
    // always works, but slows down `table.insert`.
    let may_assign_unpack = source.matches("unpack").count() > source.matches("table.unpack").count();
    let more = if may_assign_unpack { ", unpack, table" } else { "" };
    let compiler = Compiler::new().add_disabled_builtin("table.unpack");
    compiler.compile(format!("if false then pcall, xpcall, next, rawget, rawlen{more} = nil end {source}"))
}
