fn main() -> std::process::ExitCode {
    harnery::command_line()
}
