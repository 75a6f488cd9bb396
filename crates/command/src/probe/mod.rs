//! Finds the machine's devices without trusting any driver to behave. Each question is asked in a
//! child process of its own, a probe.

mod answer;
mod ask;
mod drivers;
mod limit;
mod order;
mod pool;
mod probed;
mod prober;
mod select;
mod steered;
mod timeout;

#[cfg(not(target_os = "linux"))]
pub use ask::Question;
pub use probed::Probed;
pub use prober::Prober;
#[cfg(target_os = "linux")]
pub use {answer::Answer, ask::Variable, drivers::Drivers};
