//! The `hookpoint` binary, built here so that this package's tests have one for their workers to run.

fn main() -> std::process::ExitCode {
    hookpoint_cli::main()
}
