//! The checks that need none of a plugin's code to run.

use super::base::Phase;
use super::host::Host;
use super::layout::Layout;
use super::runtime::{Declared, Language, check_module};
use super::system;
use super::target::Target;

/// A fault that the plugin is sure to have when it loads.
pub(super) fn foreseen_fault(host: &Host, layout: &Layout<'_>) -> Option<String> {
    let of_executables = layout
        .files(Language::Executable)
        .filter_map(|file| system::check_runnable(file).err().map(|cause| format!("{}: {cause}", file.path)));
    let of_module = layout.files(Language::Wasm).filter_map(|module| check_module(module).err());
    let of_its_extensions =
        layout.of_module.iter().filter_map(|(target, declared)| check(*target, declared, Language::Wasm).err());
    let of_names = layout.refusal(host).into_iter().chain(layout.faults.iter().cloned());
    of_names.chain(of_executables).chain(of_module).chain(of_its_extensions).next()
}

/// The parameters that an extension in `language` may ask for.
pub(super) fn offered(target: Target, language: Language) -> impl Iterator<Item = &'static str> {
    target.accepted_names().chain(["call"]).filter(move |name| language.offers(name))
}

/// Checks an extension against its point, and returns the warnings.
pub(super) fn check(target: Target, declared: &Declared, language: Language) -> Result<Vec<String>, String> {
    let place = declared.place();
    if declared.guard && target.phase == Phase::End {
        return Err(format!("{place}: a guard belongs at `start`"));
    }
    if declared.guard && !target.site.meta.result.can_fail {
        return Err(format!("{place}: `{}` cannot fail, so a guard could not refuse its calls", target.site.key()));
    }

    let mut warnings = Vec::new();
    for unknown in declared.parameters.iter().filter(|name| offered(target, language).all(|offered| offered != *name)) {
        let (cause, seems_a_mistake) = target.lacks(unknown, &declared.parameters);
        if declared.required.contains(unknown) {
            return Err(format!("{place}: {cause}"));
        }
        if declared.guard {
            return Err(format!("{place}: this guard would only ever see its default for `{unknown}`: {cause}"));
        }
        if seems_a_mistake {
            warnings.push(format!("{place}: this extension only ever sees its default for `{unknown}`: {cause}"));
        }
    }
    Ok(warnings)
}
