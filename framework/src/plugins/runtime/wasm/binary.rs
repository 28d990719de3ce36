//! What is read from a module's bytes without running any of it.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;
use wasmparser::{BinaryReader, Parser, Payload, ValType};

use super::FILE_NAME;
use crate::plugins::runtime::Declared;

const INTERFACE: u64 = 1;
const SECTION: &str = "hookpoint";
/// An export whose name begins with this must be declared.
const RESERVED_PREFIX: &str = "hookpoint:";
/// The name under which the host exports a module's stack pointer to itself.
pub const STACK_POINTER: &str = "hookpoint host: stack pointer";
const LARGEST_MODULE: usize = 32 << 20;
const LARGEST_SECTION: usize = 1 << 20;
const MOST_PARAMETERS: usize = 64;

/// One extension, as the section spells it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declaration {
    #[serde(rename = "interface")]
    _interface: u64,
    point: String,
    export: String,
    name: String,
    #[serde(default)]
    parameters: Vec<String>,
    order: Option<u32>,
    #[serde(default)]
    guard: bool,
    #[serde(default)]
    optional: bool,
    #[serde(default)]
    before: Vec<String>,
    #[serde(default)]
    after: Vec<String>,
    timeout: Option<f64>,
    file: Option<String>,
    line: Option<u32>,
}

pub struct Binary<'a> {
    bytes: &'a [u8],
    /// Each extension, after the name of its export.
    pub extensions: Vec<(String, Declared)>,
    /// Where the section of exports lies: with its header, and without.
    exports: Option<(Range<usize>, Range<usize>)>,
    has_stack_pointer: bool,
}

impl<'a> Binary<'a> {
    /// An error begins with the file's name.
    pub fn read(bytes: &'a [u8]) -> Result<Self, String> {
        Self::parse(bytes).map_err(|cause| format!("{FILE_NAME}: {cause:.500}"))
    }

    fn parse(bytes: &'a [u8]) -> Result<Self, String> {
        if bytes.len() > LARGEST_MODULE {
            return Err("a module can have 32 MiB at most; build it with `--release`".to_owned());
        } else if !Parser::is_core_wasm(bytes) {
            return Err("it is not a WebAssembly module".to_owned());
        }
        let mut binary = Self { bytes, extensions: Vec::new(), exports: None, has_stack_pointer: false };
        let (mut text, mut reserved) = (Vec::new(), BTreeSet::new());
        binary.walk(&mut text, &mut reserved).map_err(|error| format!("it is cut short or damaged: {error}"))?;
        if text.len() > LARGEST_SECTION {
            return Err(format!("its section `{SECTION}` is larger than 1 MiB"));
        }
        // A string in C ends with a zero byte, and a linker may pad with more.
        text.retain(|byte| *byte != 0);
        for declaration in serde_json::Deserializer::from_slice(&text).into_iter() {
            let declaration = declaration.map_err(|error| format!("its section `{SECTION}` is not JSON: {error}"))?;
            binary.extensions.push(declared(declaration)?);
        }
        binary.extensions.iter().for_each(|(export, _)| _ = reserved.remove(export.as_str()));
        match reserved.first() {
            _ if binary.extensions.is_empty() => Err(format!("it declares no extension in a section `{SECTION}`")),
            // It may be a guard whose declaration a linker has dropped.
            Some(export) => Err(format!("it exports `{export}`, which its section `{SECTION}` does not declare")),
            None => Ok(binary),
        }
    }

    /// Gathers the text of our sections, and the exports that have our prefix.
    fn walk(&mut self, text: &mut Vec<u8>, reserved: &mut BTreeSet<&'a str>) -> wasmparser::Result<()> {
        // The first section follows the magic number and the version.
        let mut start = 8;
        for payload in Parser::new(0).parse_all(self.bytes) {
            let payload = payload?;
            let end = payload.as_section().map_or(start, |(_, contents)| contents.end);
            match payload {
                Payload::CustomSection(section) if section.name() == SECTION => text.extend(section.data()),
                Payload::GlobalSection(globals) => {
                    let first = globals.into_iter().next().transpose()?;
                    self.has_stack_pointer =
                        first.is_some_and(|it| it.ty.mutable && it.ty.content_type == ValType::I32);
                }
                Payload::ExportSection(exports) => {
                    self.exports = Some((start..end, exports.range()));
                    for export in exports {
                        reserved.extend(Some(export?.name).filter(|name| name.starts_with(RESERVED_PREFIX)));
                    }
                }
                _ => {}
            }
            start = end;
        }
        Ok(())
    }

    /// The module, with its first global exported as [`STACK_POINTER`] if it can be one. No linker does that unasked.
    pub fn with_stack_pointer(&self) -> Vec<u8> {
        const EXPORT_SECTION: u8 = 7;
        const FIRST_GLOBAL: [u8; 2] = [3, 0];
        let Some((whole, contents)) = self.exports.as_ref().filter(|_| self.has_stack_pointer) else {
            return self.bytes.to_vec();
        };
        let mut reader = BinaryReader::new(&self.bytes[contents.clone()], 0);
        let count = reader.read_var_u32().expect("it was read before") as usize;
        let others = &self.bytes[contents.start + reader.current_position()..contents.end];
        let name = STACK_POINTER.as_bytes();
        let contents = [&leb128(count + 1), others, &leb128(name.len()), name, &FIRST_GLOBAL].concat();
        let (before, after) = (&self.bytes[..whole.start], &self.bytes[whole.end..]);
        [before, &[EXPORT_SECTION], &leb128(contents.len()), &contents, after].concat()
    }
}

/// The format allows a number of 32 bits to take five bytes, whatever its size.
fn leb128(number: usize) -> [u8; 5] {
    [0, 7, 14, 21, 28].map(|shift| (number >> shift) as u8 & 0x7f | if shift < 28 { 0x80 } else { 0 })
}

fn declared(declaration: Value) -> Result<(String, Declared), String> {
    let wrongly = |cause: &dyn std::fmt::Display| format!("an extension is declared wrongly: {cause}");
    // This is checked first, since a later interface may have other fields.
    match declaration.get("interface").and_then(Value::as_u64) {
        Some(INTERFACE) => {}
        Some(other) => {
            return Err(format!("it is built for interface {other}, and this program has only interface {INTERFACE}"));
        }
        None => return Err(wrongly(&"it has no `interface`")),
    }
    let Declaration {
        point, export, name, parameters, order, guard, optional, before, after, timeout, file, line, ..
    } = Declaration::deserialize(declaration).map_err(|error| wrongly(&error))?;
    if parameters.len() > MOST_PARAMETERS {
        return Err(wrongly(&"it has more than 64 `parameters`"));
    } else if timeout.is_some_and(|seconds| seconds <= 0.0) {
        return Err(wrongly(&"`timeout` is a number of seconds above 0"));
    }
    let declared = Declared {
        target: Some(point),
        loading: FILE_NAME.to_owned(),
        file: file.unwrap_or_else(|| FILE_NAME.to_owned()),
        line: line.unwrap_or(1),
        name,
        required: parameters.clone(),
        parameters,
        takes_all: false,
        order: order.unwrap_or(50),
        before,
        after,
        guard,
        optional,
        timeout,
    };
    Ok((export, declared))
}
