use openapi2mcp_codegen::{Inputs, Options, Source, compile};
use openapi2mcp_runtime::Server;

fn main() -> std::process::ExitCode {
    use clap::{Arg, Command};
    let serve = Command::new("serve")
        .arg(Arg::new("spec").required(true))
        .arg(Arg::new("curation").long("curation"))
        .arg(Arg::new("name").long("name"));
    let command = Command::new("openapi2mcp")
        .subcommand_required(true)
        .subcommand(Server::augment(serve));
    let matches = command.clone().get_matches();
    let text = |id: &str| {
        matches
            .subcommand_matches("serve")?
            .get_one::<String>(id)
            .cloned()
    };
    let spec = Source::File(text("spec").unwrap_or_default().into());
    let inputs = Inputs {
        spec,
        curation: text("curation").map(Into::into),
        name: text("name"),
        fallback_name: "openapi2mcp".into(),
        options: Options::default(),
    };
    match compile(inputs).compiled {
        Ok(compiled) => Server::new(compiled.contracts).run(command, std::env::args_os().collect()),
        Err(diagnostics) => {
            diagnostics
                .iter()
                .for_each(|diagnostic| eprintln!("{diagnostic}"));
            2.into()
        }
    }
}
