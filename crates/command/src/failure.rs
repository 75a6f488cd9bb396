//! The ways in which the command ends badly, and their exit statuses.

use std::io;

use opencl_target_core::device::{Inventory, Problem};
use opencl_target_core::printable::printable_error;
use opencl_target_core::query::{BadTarget, Selection, Target, explain_no_match};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    NoMatch(String),
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Target(#[from] BadTarget),
    /// A driver failed, or an earlier choice cannot be read.
    #[error("{0}")]
    Trouble(String),
    #[error("cannot enforce the choice: {0}")]
    Unenforceable(String),
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    #[error("no device was free within --wait{0}")]
    GaveUp(String),
    #[error("cannot {0}: {1}")]
    System(&'static str, io::Error),
    #[error("cannot run {0}: {why}", why = printable_error(.1))]
    Program(String, io::Error),
}

impl Failure {
    /// Finding nothing is driver trouble if a driver might have had a match.
    pub fn nothing_found(message: String, problems: &[Problem]) -> Self {
        if problems.iter().any(Problem::may_hide_a_device) {
            Self::Trouble(message)
        } else {
            Self::NoMatch(message)
        }
    }

    pub fn no_match(
        text: &[u8],
        target: &Target,
        inventory: &Inventory,
        selection: &Selection<usize>,
    ) -> Self {
        let message = explain_no_match(text, target, inventory, selection);
        Self::nothing_found(message, &selection.all_problems(inventory.problems()))
    }

    /// Adds further lines to the explanation of why nothing was found.
    pub fn followed_by(mut self, lines: &str) -> Self {
        if let Self::NoMatch(message) | Self::Trouble(message) = &mut self {
            message.extend(lines.lines().map(|line| format!("\n{line}")));
        }
        self
    }

    pub fn status(&self) -> i32 {
        match self {
            Self::NoMatch(_) => 1,
            Self::Usage(_) | Self::Target(_) => 2,
            Self::Trouble(_) | Self::Unenforceable(_) | Self::System(..) => 3,
            Self::GaveUp(_) => 4,
            Self::Program(_, error) => match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => 127,
                _ => 126,
            },
        }
    }
}
