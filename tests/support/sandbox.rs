//! A machine of a test's own: its drivers and environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::{fake, toolchain};

const UNTIL_TRUE: &str = include_str!("waiting.sh");

pub struct Sandbox {
    folder: TempDir,
    variables: BTreeMap<String, OsString>,
}

#[derive(Debug)]
pub struct Ran {
    pub status: ExitStatus,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    /// With no driver at all.
    pub fn new() -> Self {
        let mut sandbox = Self { folder: tempfile::tempdir().unwrap(), variables: BTreeMap::new() };
        // Otherwise the command would take it for a folder that other users cannot reach.
        fs::set_permissions(sandbox.path(""), PermissionsExt::from_mode(0o755)).unwrap();
        fs::create_dir(sandbox.path("vendors")).unwrap();
        fs::create_dir(sandbox.path("tmp")).unwrap();
        sandbox.set("PATH", "/usr/local/bin:/usr/bin:/bin");
        sandbox.set("HOME", sandbox.path(""));
        sandbox.set("TMPDIR", sandbox.path("tmp"));
        sandbox.set("OCL_ICD_VENDORS", sandbox.path("vendors/"));
        sandbox.set("OCL_ICD_PLATFORM_SORT", "none");
        sandbox.set("FAKE_LOG", sandbox.path("log"));
        sandbox
    }

    /// With one fake driver that has all of the machine's platforms, in order.
    pub fn playing(machine: &Value) -> Self {
        let sandbox = Self::new();
        sandbox.add_fake("fake", machine);
        sandbox
    }

    /// Three drivers: `Cards` with three GPUs, `Host` with a CPU, and `Board` with an accelerator.
    pub fn three_drivers() -> Self {
        let sandbox = Self::new();
        let alone = |platform, name, kind| {
            fake::of(&[fake::platform(platform, &[fake::device(name, kind, Value::Null)])])
        };
        sandbox.add_fake("cards", &fake::cards(&["A", "B", "C"]));
        sandbox.add_fake("host", &alone("Host", "CPU", "cpu"));
        sandbox.add_fake("board", &alone("Board", "FPGA", "accelerator"));
        sandbox
    }

    pub fn named(machine: &str) -> Self {
        Self::playing(&fake::machine(machine))
    }

    /// With these real drivers: `pocl`, `rusticl`, `mesa` (Clover) and `oclgrind`.
    pub fn real(drivers: &[&str]) -> Self {
        let mut sandbox = Self::new();
        for &driver in drivers {
            let library = match driver {
                "oclgrind" => "/usr/lib/oclgrind/liboclgrind-rt-icd.so".into(),
                _ => fs::read_to_string(format!("/etc/OpenCL/vendors/{driver}.icd"))
                    .unwrap_or_else(|error| panic!("{driver}: {error}; run `make setup test`")),
            };
            sandbox.add_icd(driver, library.trim());
        }
        sandbox.set("RUSTICL_ENABLE", "llvmpipe");
        sandbox
    }

    pub fn add_icd(&self, name: &str, library: &str) {
        fs::write(self.path(&format!("vendors/{name}.icd")), format!("{library}\n")).unwrap();
    }

    /// Installs `<name>.icd`, or gives it another machine to play.
    pub fn add_fake(&self, name: &str, machine: &Value) {
        let library = self.path(&format!("{name}.so"));
        if !library.exists() {
            fs::copy(toolchain::fake_driver(), &library).unwrap();
            self.add_icd(name, library.to_str().unwrap());
        }
        fs::write(library.with_extension("so.machine"), fake::encode(machine)).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.variables.remove(name);
        self
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut words =
            toolchain::words("TEST_RUNNER", "").into_iter().map(OsString::from).collect::<Vec<_>>();
        words.push(program.as_ref().into());
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_clear().envs(&self.variables);
        command.current_dir(self.folder.path()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Ran {
        Ran::of(self.command(program).args(arguments))
    }

    pub fn run_c(&self, source: &str, arguments: &[&str]) -> Ran {
        self.run(toolchain::program(source), arguments)
    }

    /// Runs `tests/c/probe.c` on steps written as `"verb argument"`.
    pub fn probe(&self, steps: &[&str]) -> Ran {
        self.run_c("tests/c/probe.c", &probe_arguments(steps))
    }

    pub fn tool(&self, arguments: &[&str]) -> Ran {
        self.run(tool(), arguments)
    }

    /// Runs a script in which `$TOOL` is the command, `$SHOW` lists what a program sees, `$PROBE`
    /// is `tests/c/probe.c`, and `until_true` waits for a condition.
    pub fn shell(&self, script: &str) -> Ran {
        self.shell_through(&[], script)
    }

    /// As [`shell`](Self::shell), for a script that changes user. Others may use the sandbox.
    pub fn shell_as_root(&self, script: &str) -> Ran {
        let script =
            format!("chmod -R a+rwX .; chmod 755 .; trap 'chmod -R a+rwX .' EXIT\n{script}");
        let is_root = rustix::process::geteuid().is_root();
        self.shell_through(if is_root { &[] } else { &["sudo", "-n", "-E"] }, &script)
    }

    /// As [`shell_as_root`](Self::shell_as_root), where no other test's claims reach.
    pub fn shell_in_own_network(&self, script: &str) -> Ran {
        fs::write(self.path("isolated"), format!("{UNTIL_TRUE}\n{script}")).unwrap();
        self.shell_as_root("unshare --net bash isolated")
    }

    fn shell_through(&self, wrapper: &[&str], script: &str) -> Ran {
        let mut command = self.command("timeout");
        command.arg("200").args(wrapper).env("TOOL", tool());
        command.env("SHOW", toolchain::program("tests/c/unmodified.c"));
        command.env("PROBE", toolchain::program("tests/c/probe.c"));
        Ran::of(command.args(["bash", "-c", &format!("{UNTIL_TRUE}\n{script}")]))
    }

    /// Makes programs use another loader than the system's.
    pub fn use_loader(&mut self, loader: &Path) -> &mut Self {
        let link = self.path("loader/libOpenCL.so.1");
        let _ = (fs::create_dir(self.path("loader")), fs::remove_file(&link));
        std::os::unix::fs::symlink(loader, link).unwrap();
        // The loaders of pyopencl's wheels need this, and look there for the wheel's own drivers.
        let wheel = loader.ancestors().nth(2).unwrap().to_owned();
        let dirs = std::env::join_paths([self.path("loader"), loader.with_file_name("needs")]);
        self.set("PYOPENCL_HOME", wheel).set("LD_LIBRARY_PATH", dirs.unwrap())
    }

    /// Every process that a driver logged must be gone, or a zombie waiting for init.
    #[track_caller]
    pub fn assert_no_process_left(&self) {
        let script = r#"grep -q '^process ' log || exit 1
            for process in $(sed -n 's/^process //p' log); do
                until_true "! grep -qsv ') Z ' /proc/$process/stat"
            done"#;
        self.shell(script).exits(0);
    }

    /// What the fake drivers have logged since the last look.
    pub fn take_log(&self) -> String {
        let log = fs::read(self.path("log")).unwrap_or_default();
        let _ = fs::remove_file(self.path("log"));
        String::from_utf8_lossy(&log).into_owned()
    }
}

pub fn tool() -> PathBuf {
    std::env::var_os("TEST_COMMAND")
        .map_or_else(|| toolchain::built("opencl-target"), PathBuf::from)
}

pub fn probe_arguments<'a>(steps: &[&'a str]) -> Vec<&'a str> {
    steps
        .iter()
        .flat_map(|&step| <[_; 2]>::from(step.split_once(' ').unwrap_or((step, ""))))
        .collect()
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        Self { status: output.status, out: text(&output.stdout), err: text(&output.stderr) }
    }

    /// Standard output's lines, from a run that succeeded.
    #[track_caller]
    pub fn lines(&self) -> Vec<&str> {
        self.exits(0).out.lines().collect()
    }

    /// As [`lines`](Self::lines), from a run that also said nothing on stderr.
    #[track_caller]
    pub fn quietly(&self) -> Vec<&str> {
        assert_eq!(self.err, "", "{self:?}");
        self.lines()
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.status.code(), Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert!(self.out.contains(text), "no {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn complains(&self, text: &str) -> &Self {
        assert!(self.err.contains(text), "no {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
