//! A job object: a set of processes that ends when we do, however that comes about.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::process::{Child, Command};
use std::ptr::null;

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::check;

pub struct Job(OwnedHandle);

impl Job {
    /// Starts a process in a job of its own.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = command.spawn()?;
        let job = Self::around(child.as_raw_handle())?;
        Ok((child, job))
    }

    /// A job that holds this process, and so every process that it starts from now on. Dropping
    /// it ends this process too, unless it has been [released](Self::release).
    pub(super) fn around_us() -> io::Result<Self> {
        // SAFETY: the call has no precondition.
        Self::around(unsafe { GetCurrentProcess() })
    }

    fn around(process: RawHandle) -> io::Result<Self> {
        // SAFETY: both arguments may be NULL, and a handle that is not NULL is ours to close.
        let job = unsafe {
            let handle = CreateJobObjectW(null(), null());
            check((!handle.is_null()).into())?;
            Self(OwnedHandle::from_raw_handle(handle))
        };
        job.limit(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
        // SAFETY: both handles are open.
        check(unsafe { AssignProcessToJobObject(job.0.as_raw_handle(), process) })?;
        Ok(job)
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }

    /// Lets the job's processes outlive us.
    pub(super) fn release(&self) {
        let _ = self.limit(0);
    }

    fn limit(&self, flags: u32) -> io::Result<()> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // Without this, a program that asks to start a process outside its job would fail to.
        limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        // SAFETY: the handle is open, and the function gets the record's true kind and size.
        check(unsafe {
            SetInformationJobObject(
                self.0.as_raw_handle(),
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size_of_val(&limits) as u32,
            )
        })
    }
}
