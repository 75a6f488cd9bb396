//! A lock that cannot hang the child of a `fork`.
//!
//! A child has only the thread that forked. If another thread held an ordinary lock at that moment,
//! nobody would ever release it in the child. So the first time that a process uses this lock, it
//! checks whether the lock was inherited in a taken state. If so, it abandons the value, which may
//! be half written, and starts again with a default one.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use once_cell::race::OnceBox;

pub struct ProcessLock<T> {
    value: Mutex<T>,
    /// The last process that found the lock usable.
    process: AtomicU32,
    replacement: OnceBox<Self>,
}

impl<T: Default> ProcessLock<T> {
    pub const fn new(value: T) -> Self {
        Self { value: Mutex::new(value), process: AtomicU32::new(0), replacement: OnceBox::new() }
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.lock_as(std::process::id())
    }

    fn lock_as(&self, process: u32) -> MutexGuard<'_, T> {
        // The check must be made before any thread of this process takes the lock, or an ordinary
        // use would look like an inherited one. So the first thread sets this bit while it checks,
        // and the others wait.
        const JUDGING: u32 = 1 << 31;
        loop {
            let last = self.process.load(Ordering::SeqCst);
            if let Some(replacement) = self.replacement.get() {
                return replacement.lock_as(process);
            } else if last == process {
                // A poisoned lock is safe to use, because each user stores a value only when it is
                // complete.
                return self.value.lock().unwrap_or_else(PoisonError::into_inner);
            } else if last == process | JUDGING {
                std::thread::yield_now();
            } else if (self.process)
                .compare_exchange(last, process | JUDGING, Ordering::SeqCst, Ordering::SeqCst)
                .is_ok()
            {
                if let Err(TryLockError::WouldBlock) = self.value.try_lock() {
                    self.replacement.get_or_init(|| Box::new(Self::new(T::default())));
                }
                self.process.store(process, Ordering::SeqCst);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ProcessLock;

    #[test]
    fn a_child_keeps_the_value_unless_the_lock_was_taken() {
        let lock = ProcessLock::new(0);
        *lock.lock_as(1) = 7;
        let held = lock.lock_as(2);
        assert_eq!((*held, *lock.lock_as(3)), (7, 0));
    }
}
