//! Every built-in behaviour of the Hookpoint agent, one file each under `_functions/`.
//!
//! The crate exports nothing. It is linked, and takes effect, only if the binary names it:
//!
//! ```
//! use hookpoint_extensions as _;
//! ```

hookpoint::extensions!("_functions");

/// Renders a file of `prompts/` through `Agent::read_prompt`, where it can be overridden by name.
macro_rules! prompt {
    ($agent:expr, $file_name:literal $(, $variable:ident = $value:expr)* $(,)?) => {
        $agent.read_prompt(
            $file_name,
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/prompts/", $file_name)),
            &serde_json::json!({ $((stringify!($variable)): $value),* }),
        )
    };
}
use prompt;
