//! The examples and the summary that follow the help. They are written for the user's shell.

use crate::shell::Shell;

const REFERENCE: &str = "\
Targets:
  A query joins terms with , (and) and alternatives with | (or else).
  type=gpu|igpu|dgpu|cpu|accelerator|custom|emulator|any
  name=  vendor=  platform=  version=  driver=     text, in any case
  opencl>=1.2  memory>=6GB  units>=16              comparisons
  has=fp64|fp16|images|compiler|gl|cl_...          features and extensions
  uuid=  pci=01:00.0  position=P:D  id=            one device
  index=N  index=rank                              the Nth match; one per MPI rank
  index=free                                       one that no other job claims
  count=N                                          N devices instead of one
  prefer=memory                                    rank by size, not by speed
  REQUIREMENT; TARGET chooses only among the devices that match REQUIREMENT.
  Text without =, < or > selects the first device whose version contains it.

Environment:
  OPENCL_TARGET          the default target of which, run and env
  OPENCL_TARGET_TIMEOUT  seconds after which a driver counts as hung (30)

Exit status:
  0 done, 1 no match, 2 bad usage or target, 3 driver trouble or a choice that
  cannot be enforced, 4 no device was free within --wait. `run` ends as its
  program does, or with 126 or 127.";

/// Adds examples to the command and to its subcommands.
pub fn with_examples(command: clap::Command, shell: Shell) -> clap::Command {
    command.after_help(overview(shell)).mut_subcommands(|action| {
        match examples(action.get_name(), shell) {
            lines if lines.is_empty() => action,
            lines => action.after_help(format!("Examples:\n  {}", lines.join("\n  "))),
        }
    })
}

/// Sections with a title and a colon, and a blank line between them.
pub fn overview(shell: Shell) -> String {
    let lines = ["list", "which", "run", "env"].map(|action| examples(action, shell)).concat();
    format!("Examples:\n  {}\n\n{REFERENCE}", lines.join("\n  "))
}

fn examples(action: &str, shell: Shell) -> Vec<String> {
    let target = "vendor=nvidia, memory>=15GB | type=cpu";
    // cmd knows only double quotes, and the other shells expand $OPENCL_TARGET inside those.
    let quote = if shell == Shell::Cmd { '"' } else { '\'' };
    let lines = match action {
        "list" => vec!["list".into(), "list type=gpu --json".into()],
        "which" => vec![format!("which {quote}{target}{quote}")],
        "run" if cfg!(windows) => vec!["run type=dgpu darktable.exe".into()],
        "run" => vec!["run type=gpu ./program".into(), "run type=gpu,index=free ./job".into()],
        "env" => return ["type=cpu", "--undo"].map(|it| shell.line_for_env(it)).into(),
        _ => Vec::new(),
    };
    let mut lines: Vec<_> = lines.iter().map(|line| format!("opencl-target {line}")).collect();
    if action == "run" && !cfg!(windows) {
        lines.push("mpirun -n 4 opencl-target run type=gpu,index=rank ./program".into());
    }
    lines
}
