//! What the command prints.

mod catalogue;
mod json;
mod labels;
mod list;
mod table;
mod which;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

pub use list::list;
pub use which::which;

use crate::failure::Failure;

pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    write_out(io::stdout(), bytes)
}

/// Prints text with styles, which only a terminal without NO_COLOR gets.
fn print_styled(text: &str) -> Result<(), Failure> {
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
