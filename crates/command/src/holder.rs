//! What can be seen of other jobs' claims.

use std::fmt;

use opencl_target_core::printable::brief;
use serde::Serialize;

/// The job that has claimed a card. What the system hides is `None`.
#[derive(Clone, Default, Serialize)]
pub struct Holder {
    pub user: Option<String>,
    pub pid: Option<u32>,
    pub command: Option<String>,
}

/// A job that waits in line.
#[derive(Serialize)]
pub struct Waiting {
    #[serde(flatten)]
    pub job: Holder,
    /// How many devices it needs.
    pub count: usize,
    /// How long it has waited.
    pub seconds: u64,
}

/// For each device of an inventory, its holder. It is empty on a system that has no claims.
#[derive(Default)]
pub struct Holders(pub Vec<Option<Holder>>);

impl Holders {
    pub fn of(&self, index: usize) -> Option<&Holder> {
        self.0.get(index)?.as_ref()
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a job")?;
        self.user.iter().try_for_each(|user| write!(out, " of {}", brief(user)))?;
        self.pid.iter().try_for_each(|pid| write!(out, ", pid {pid}"))?;
        self.command.iter().try_for_each(|command| write!(out, ": {}", brief(command)))
    }
}

impl fmt::Display for Waiting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { job, count, seconds } = self;
        let (hours, minutes, seconds) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
        let devices = if *count == 1 { "device" } else { "devices" };
        write!(out, "{hours}:{minutes:02}:{seconds:02} for {count} {devices}, {job}")
    }
}

#[cfg(test)]
mod tests {
    use super::Holder;

    #[test]
    fn a_holder_is_named_as_far_as_it_is_known_and_its_text_stays_text() {
        let (user, command) = (Some("ann".into()), Some("job \x1b[2J".into()));
        assert_eq!(Holder::default().to_string(), "a job");
        let holder = Holder { user, pid: Some(7), command };
        assert_eq!(holder.to_string(), "a job of ann, pid 7: job \\u{1b}[2J");
    }
}
