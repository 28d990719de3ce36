mod command;
mod tool;

hookpoint::extensions!("_functions");

fn main() -> std::process::ExitCode {
    hookpoint_cli::main()
}
