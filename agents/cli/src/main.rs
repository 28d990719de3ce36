fn main() -> std::process::ExitCode {
    hookpoint_cli::main()
}
