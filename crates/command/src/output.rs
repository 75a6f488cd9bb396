//! Writes to standard output and standard error. A reader that has gone, such as `head`, is no
//! error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use opencl_target_core::device::{Inventory, Severity};
use opencl_target_core::query::{Selection, Target, possible_causes};

use crate::failure::Failure;

pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    write_out(io::stdout(), bytes)
}

/// Prints text with styles, which only a terminal without NO_COLOR gets.
pub fn print_styled(text: &str) -> Result<(), Failure> {
    let stdout = io::stdout();
    if stdout.is_terminal() {
        write_out(anstream::AutoStream::auto(stdout), text.as_bytes())
    } else {
        print(anstream::adapter::strip_str(text).to_string().as_bytes())
    }
}

fn write_out(mut out: impl Write, bytes: &[u8]) -> Result<(), Failure> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::System("write the output", error))
        }
        _ => Ok(()),
    }
}

/// Says `message` on stderr, in one write so that MPI ranks do not interleave.
pub fn tell(message: impl Display) {
    let _ = io::stderr().write_all(format!("opencl-target: {message}\n").as_bytes());
}

/// Failures are always told. A driver that is idle or left over is told only if the target fell
/// back to a later alternative, for which it is the likeliest cause.
pub fn warn_of_problems(target: &Target, inventory: &Inventory, selection: &Selection<usize>) {
    for failure in &selection.failures {
        tell(format_args!("warning: {failure}"));
    }
    if selection.alternative > 0 && !selection.devices.is_empty() {
        let causes = possible_causes(target, inventory, selection.alternative);
        for problem in causes.filter(|problem| problem.severity != Severity::Note) {
            tell(format_args!("took a later alternative; note that {problem}"));
        }
    }
}
