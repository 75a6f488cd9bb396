//! The error that a failed selection gives, with a message that is meant for the program's user.

use std::fmt;

use opencl_target_core::opencl::{CallError, Code};
use opencl_target_core::query::{
    BadTarget, Dialect, Extent, LONGEST_QUERY, Selection, Target, explain_no_match, summary,
};

use super::process::inventory;

/// Why nothing was selected. Its text is meant for your user, and may have several lines.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The target is malformed, or cannot be used here.
    #[error(transparent)]
    BadTarget(#[from] BadTarget),
    /// Every driver answered, and no device matches. That includes having no driver or no loader.
    #[error("{0}")]
    NoMatch(NoMatch),
    /// Nothing was selected, and a driver that might have had a match failed.
    #[error("{message}")]
    Driver {
        /// The status that the driver gave.
        code: i32,
        /// Which driver failed, and in which call.
        message: String,
    },
    /// The OpenCL loader failed.
    #[error("the OpenCL loader's clGetPlatformIDs failed with {}", Code(*code))]
    Loader {
        /// The status that the loader gave.
        code: i32,
    },
}

/// The same as its text, since that is what `main` prints when it returns an error.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl Error {
    /// The OpenCL status that the C functions return for this error.
    pub fn code(&self) -> i32 {
        match self {
            Self::BadTarget(_) => Code::INVALID_VALUE.0,
            Self::NoMatch(_) => Code::DEVICE_NOT_FOUND.0,
            Self::Driver { code, .. } | Self::Loader { code } => *code,
        }
    }

    pub(super) fn of_loader(error: CallError) -> Self {
        Self::Loader { code: error.code.0 }
    }

    /// The error for a `target`, written as `text`, whose `selection` came out empty.
    pub(super) fn of<D>(text: &[u8], target: &Target, selection: &Selection<D>) -> Self {
        let Some(trouble) = summary(&selection.failures) else {
            return Self::NoMatch(NoMatch(match target.as_plain() {
                Some(_) => Reason::Plain(text[..text.len().min(LONGEST_QUERY + 1)].into()),
                None => Reason::Explained(explain(text, target).unwrap_or_else(|e| e.to_string())),
            }));
        };
        let text = opencl_target_core::printable::brief(text);
        let message = if let Some(blocked) = &selection.blocked {
            format!("the index in \"{text}\" {blocked}: {trouble}")
        } else {
            format!("no device matches \"{text}\", and a driver failed: {trouble}")
        };
        let code = selection.failures[0].code.unwrap_or(Code::OUT_OF_RESOURCES).0;
        Self::Driver { code, message }
    }
}

/// Displays why each device did not match.
#[derive(Clone, Debug)]
pub struct NoMatch(Reason);

#[derive(Clone, Debug)]
enum Reason {
    Explained(String),
    /// A plain target that matched nothing. The search read only the devices' versions, and the
    /// explanation needs every fact, so it is worked out only if someone displays it. The target
    /// may be huge, so only its start is kept.
    Plain(Box<[u8]>),
}

impl fmt::Display for NoMatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Reason::Explained(explanation) => out.write_str(explanation),
            Reason::Plain(text) => {
                let target = Target::read(text, Dialect::Original).map_err(Error::from);
                let explanation = target.and_then(|target| explain(text, &target));
                out.write_str(&explanation.unwrap_or_else(|error| error.to_string()))
            }
        }
    }
}

fn explain(text: &[u8], target: &Target) -> Result<String, Error> {
    let inventory = inventory().map_err(Error::of_loader)?;
    let selection = target.select(&inventory, Extent::First)?;
    let mut explanation = explain_no_match(text, target, &inventory, &selection);
    // Only the command looks at the kernel's cards, since it has to start processes to explain them.
    if cfg!(target_os = "linux") && !inventory.devices().iter().any(|it| it.kind.is_gpu()) {
        explanation += "\nIf a GPU is missing, `opencl-target list` says why.";
    }
    Ok(explanation)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_error_that_main_returns_reads_as_its_text() {
        let error = crate::select("tpye=gpu").unwrap_err();
        assert!(format!("{error:?}").starts_with("bad target at column 1: unknown key \"tpye\""));
    }
}
