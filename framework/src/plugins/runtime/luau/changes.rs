//! Finding what a script has changed, once its call is over.

use mlua::{BString, Table, Value};
use serde_json::Value as Json;

use super::arguments::Arguments;
use super::from_luau::Converter;
use super::natives::short;
use super::to_luau::Kinds;
use super::unchanged::is_unchanged;
use crate::plugins::base::{Changes, Phase, Rejection, Values};

/// No point has more parameters than this.
const MOST_FIELDS: usize = 64;

/// What a script has left behind.
pub struct Left<'a> {
    pub args: Option<&'a Table>,
    pub answer: Option<&'a Value>,
    /// One bit for each parameter that the script was given.
    pub handed: u64,
}

impl Left<'_> {
    /// There are no `arguments` while a file loads.
    pub fn changes(&self, kinds: &Kinds, mut arguments: Option<&mut dyn Arguments>) -> Result<Changes, Rejection> {
        let fields = match (self.args, &mut arguments) {
            (Some(args), Some(arguments)) => self.fields(args, &mut **arguments)?,
            _ => Vec::new(),
        };
        convert(kinds, arguments.as_deref(), fields.iter().map(|(name, value)| (*name, value)), self.answer)
    }

    /// The fields of `args` but `call`. One that the script was given and has removed is nil.
    fn fields(&self, args: &Table, arguments: &mut dyn Arguments) -> Result<Vec<(&'static str, Value)>, Rejection> {
        let callee = arguments.callee();
        let mut fields = Vec::new();
        let mut gone = self.handed;
        let mut unknown = None;
        let mut count = 0;
        let walked = args.for_each(|key: BString, value: Value| {
            match callee.parameters.iter().position(|name| name.as_bytes() == key.as_slice()) {
                Some(index) => {
                    gone &= !(1 << index);
                    fields.push((callee.parameters[index], value));
                }
                None => _ = unknown.get_or_insert(key),
            }
            count += 1;
            if count > MOST_FIELDS { Err(mlua::Error::StackError) } else { Ok(()) }
        });
        walked.map_err(|_| Rejection::Broken("set fields of `args` that are no parameters".to_owned()))?;
        if let Some(key) = unknown {
            let key = String::from_utf8_lossy(&key);
            let name = short(&key);
            return Err(Rejection::Broken(format!("set `{name}`, but {}", callee.target.lacks(name, &[]).0)));
        }
        fields.extend(names_in(gone, &callee.parameters).map(|name| (name, Value::Nil)));
        fields.retain(|(name, _)| *name != "call");

        // A table is converted beside the value that it replaces, even if the script has not read that.
        for (name, _) in fields.iter().filter(|(_, value)| value.is_table()) {
            arguments.read(name)?;
        }
        Ok(fields)
    }
}

/// The parameters whose bits are set.
pub fn names_in(bits: u64, parameters: &[&'static str]) -> impl Iterator<Item = &'static str> {
    let needed = (u64::BITS - bits.leading_zeros()) as usize;
    parameters.iter().take(needed).enumerate().filter(move |(index, _)| bits >> index & 1 == 1).map(|(_, name)| *name)
}

/// The changes of a call that has one field, if that is a number or a boolean, for which nothing has to be set up.
pub fn of_scalar(arguments: &dyn Arguments, name: &'static str, value: &Value) -> Option<Changes> {
    let (Value::Integer(_) | Value::Number(_) | Value::Boolean(_)) = value else { return None };
    let json = Converter::scalar(value, arguments.values().get(name)).ok()?;
    Some(match is_result(Some(arguments), name) {
        true => Changes { result: Some(json), ..Changes::default() },
        false => Changes { arguments: vec![(name.into(), json)], ..Changes::default() },
    })
}

fn is_result(arguments: Option<&dyn Arguments>, name: &str) -> bool {
    name == "result" && arguments.is_some_and(|arguments| arguments.callee().target.phase == Phase::End)
}

/// Converts the answer, and those of `fields` that differ from what was read.
pub fn convert<'v>(
    kinds: &Kinds,
    arguments: Option<&dyn Arguments>,
    fields: impl Iterator<Item = (&'static str, &'v Value)>,
    answer: Option<&Value>,
) -> Result<Changes, Rejection> {
    let nothing = Values::default();
    let read = arguments.map_or(&nothing, Arguments::values);

    let mut converter = Converter::for_changes(kinds, read);
    let mut changes = Changes::default();
    for (name, value) in fields {
        if !is_result(arguments, name) {
            let json = changed(&mut converter, read, Role::argument(name), value)?;
            changes.arguments.extend(json.map(|json| (name.into(), json)));
        } else if answer.is_none() {
            changes.result = changed(&mut converter, read, Role::result("result"), value)?;
        }
    }
    if let Some(answer) = answer {
        changes.result = changed(&mut converter, read, Role::result("answer"), answer)?;
    }
    changes.byte_lists = converter.into_byte_lists();
    Ok(changes)
}

/// The names under which a value is read, is handed back, and appears in messages.
struct Role {
    read: &'static str,
    written: &'static str,
    shown: &'static str,
}

impl Role {
    fn argument(name: &'static str) -> Self {
        Self { read: name, written: name, shown: name }
    }

    fn result(shown: &'static str) -> Self {
        Self { read: "result", written: Changes::RESULT, shown }
    }
}

/// Converts `value`, unless it is as it was read.
fn changed(converter: &mut Converter<'_>, read: &Values, role: Role, value: &Value) -> Result<Option<Json>, Rejection> {
    let original = read.get(role.read);
    // Any other value is as quick to convert as to compare.
    if let (Value::Table(_) | Value::String(_), Some(original)) = (value, original)
        && is_unchanged(converter, value, original, &read.byte_lists().places(role.read, original))
    {
        return Ok(None);
    }
    match converter.convert_change(role.written, role.shown, value, original) {
        Ok(json) => Ok(Some(json)),
        Err(cause) => Err(Rejection::Broken(format!("handed back a value that the host cannot take: {cause}"))),
    }
}
