//! All that a probe learned about one driver, including what the driver printed.

use std::ffi::OsString;

use opencl_target_core::device::{Driver, Listing, Problem, Severity, saying};
use serde::{Deserialize, Serialize};

use super::pool::Finished;

#[derive(Serialize, Deserialize)]
pub struct Answer {
    /// The file that the driver's name led to, if it was opened.
    pub file: Option<OsString>,
    /// Its platforms, or why it has none.
    pub offer: Result<Vec<Listing>, Problem>,
    /// The last lines that it printed, made safe to show. They are often the only explanation of
    /// why it offers nothing.
    pub words: Option<String>,
}

impl Answer {
    /// The answer of a probe that has finished, whether by answering, crashing or hanging.
    pub(super) fn of(driver: &Driver, Finished { result, words }: Finished<Self>) -> Self {
        let Self { file, mut offer, .. } = result.unwrap_or_else(|what| Self {
            file: None,
            offer: Err(Problem::new(Severity::Failure, format!("the driver {what}"))),
            words: None,
        });
        match &mut offer {
            Ok(listings) => listings.iter_mut().for_each(|it| it.platform.words = words.clone()),
            Err(problem) => {
                problem.message += &saying(words.as_deref());
                problem.driver = Some(driver.clone());
            }
        }
        Self { file, offer, words }
    }

    /// What the driver did instead of offering some card.
    #[cfg(target_os = "linux")]
    pub fn refusal(&self) -> String {
        match &self.offer {
            Ok(_) => format!("the driver does not offer it{}", saying(self.words.as_deref())),
            Err(problem) => problem.message.clone(),
        }
    }
}
