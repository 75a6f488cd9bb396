//! The ways in which the command ends badly, and their exit statuses.

use std::io;

use opencl_target::query::BadTarget;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    NoMatch(String),
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Target(#[from] BadTarget),
    /// A driver failed, or a choice cannot be enforced.
    #[error("{0}")]
    Trouble(String),
    #[error("cannot {0}: {1}")]
    System(&'static str, io::Error),
    #[cfg(target_os = "linux")]
    #[error("cannot run {0}: {1}")]
    Program(String, io::Error),
}

impl Failure {
    pub fn status(&self) -> i32 {
        match self {
            Self::NoMatch(_) => 1,
            Self::Usage(_) | Self::Target(_) => 2,
            Self::Trouble(_) | Self::System(..) => 3,
            #[cfg(target_os = "linux")]
            Self::Program(_, error) => match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => 127,
                _ => 126,
            },
        }
    }
}
