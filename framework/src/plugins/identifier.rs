//! Which names Python and Luau can spell.

const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
                               finally for from global if import in is lambda nonlocal not or pass raise return try \
                               while with yield";
const LUAU_KEYWORDS: &str = "and break do else elseif end false for function if in local nil not or repeat return then \
                             true until while";

pub(super) fn is_valid(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub(super) fn is_python_keyword(name: &str) -> bool {
    PYTHON_KEYWORDS.split(' ').any(|keyword| keyword == name)
}

pub(super) fn is_luau_keyword(name: &str) -> bool {
    LUAU_KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// Whether `name` is an identifier, and not a keyword, in both languages.
pub(super) fn is_free(name: &str) -> bool {
    is_valid(name) && !is_python_keyword(name) && !is_luau_keyword(name)
}

/// How a Python extension spells a parameter.
pub(super) fn in_python(name: &str) -> String {
    if is_python_keyword(name) { format!("{name}_") } else { name.to_owned() }
}
