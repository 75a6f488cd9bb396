//! Windows and macOS, where drivers cannot be asked one by one and a loader cannot be held to
//! one. A single child asks the loader, so a broken driver is survived but not named.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;

use opencl_target::device::{Listing, Problem, Severity};
use opencl_target::opencl::Loader;
use opencl_target::query::Inventory;

use crate::cli::{Shell, Steering};
use crate::failure::Failure;
use crate::probe::Probed;
use crate::probe::timeout::{hung, timeout};

/// Comes before the answer, since drivers may print.
const ANSWER_MARK: &[u8] = b"opencl-target answer\0";

type Answer = Result<Vec<Listing>, Problem>;

pub fn everything() -> Result<Probed, Failure> {
    let timeout = timeout()?;
    let spawn = || {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("probe").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        command.spawn()
    };
    let mut child =
        spawn().map_err(|it| Failure::System("start a process to ask the loader", it))?;
    let (mut pipe, (sender, receiver)) = (child.stdout.take().expect("it was piped"), channel());
    let reader = std::thread::spawn(move || {
        let (mut output, mut chunk) = (Vec::new(), vec![0; 1 << 16]);
        while let Ok(count @ 1..) = pipe.read(&mut chunk) {
            output.extend(&chunk[..count]);
            let start = memchr::memmem::find(&output, ANSWER_MARK).map(|at| at + ANSWER_MARK.len());
            if let Some(answer) = start.and_then(|at| postcard::from_bytes(&output[at..]).ok()) {
                return sender.send(Some::<Answer>(answer));
            }
        }
        sender.send(None)
    });
    let received = receiver.recv_timeout(timeout);
    let _ = child.kill().and_then(|()| child.wait());
    if received.is_ok() {
        // A thread that is still ending when the process exits can crash it under Wine.
        let _ = reader.join();
    }
    let broken = |what| Err(Problem::new(Severity::Failure, format!("OpenCL {what}")));
    let whole = match received
        .map_or_else(|_| broken(hung(timeout)), |it| it.unwrap_or(broken("crashed".into())))
    {
        Ok(listings) => Inventory::new(listings, Vec::new()),
        Err(problem) => Inventory::new(Vec::new(), vec![problem]),
    };
    Ok(Probed { whole, ..Probed::default() })
}

pub fn report_to_parent() -> Result<(), Failure> {
    // The parent holds our input open, so even a killed one leaves no hung driver behind.
    let watchdog = std::thread::spawn(|| {
        let _ = io::stdin().read_to_end(&mut Vec::new());
        std::process::exit(1)
    });
    let answer: Answer = match opencl_target::inventory() {
        _ if Loader::get().is_none() => Err(Problem::no_loader()),
        Ok(inventory) => Ok(inventory.listings()),
        Err(error) => Err(Problem::new(Severity::Failure, format!("the OpenCL loader's {error}"))),
    };
    let answer = postcard::to_stdvec(&answer).expect("an answer is plain data");
    let written = io::stdout().write_all(&[ANSWER_MARK, &answer].concat());
    written.and_then(|()| io::stdout().flush()).map_err(|it| Failure::System("report", it))?;
    // Drivers' exit handlers are slow and may crash, so the parent ends us instead.
    let _ = watchdog.join();
    Ok(())
}

pub fn claimed(probed: &Probed) -> Vec<bool> {
    vec![false; probed.inventory().devices().len()]
}

pub fn run(_: &Steering, _: bool, _: &[std::ffi::OsString]) -> Result<(), Failure> {
    Err(Failure::Trouble(
        "run and env work only on Linux: this system's OpenCL loader cannot be held to one \
             driver. Programs that use the library obey OPENCL_TARGET."
            .into(),
    ))
}

pub fn env(_: Option<Steering>, shell: Shell) -> Result<(), Failure> {
    fail_env(shell);
    run(&Steering::default(), false, &[])
}

pub fn fail_env(_: Shell) {
    if !std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        let _ = crate::output::print(b"false;\n");
    }
}
