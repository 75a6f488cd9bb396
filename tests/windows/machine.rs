//! A Windows machine under Wine. There is one registry, so there is one machine at a time.

use std::fs;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use crate::support::fake;
use crate::support::sandbox::{Ran, Sandbox, tool};
use crate::support::toolchain::{built, fake_driver, words};

/// Intel's builds of Khronos's loader, and as 3.0.6 the one that pyopencl brings.
pub const LOADERS: [&str; 4] = ["3.0.1", "3.0.5", "3.0.6", "3.1.0"];
/// What a program sees of [`Machine::three_drivers`].
pub const EVERY_DEVICE: &str = "devices: A/gpu B/gpu C/gpu CPU/other FPGA/other";

pub struct Machine {
    sandbox: Sandbox,
    _alone: MutexGuard<'static, ()>,
}

impl Machine {
    /// With the newest loader and no driver. The test programs are in the current folder.
    pub fn new() -> Self {
        static IN_USE: Mutex<()> = Mutex::new(());
        let _alone = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        let machine = Self { sandbox: Sandbox::new(), _alone };
        copy_files(&bed("programs"), &machine.path(""));
        machine.uninstall_drivers();
        machine.install_loader(&loader("3.1.0"));
        let _ = fs::remove_file(narrow_system_loader());
        let _ = fs::remove_dir_all(copies_dir());
        machine
    }

    /// `Cards` with three GPUs, `Host` with a CPU, and `Other` with an accelerator.
    pub fn three_drivers() -> Self {
        let machine = Self::new();
        machine.install("gpus", &fake::cards(&["A", "B", "C"]));
        machine.install("host", &one_device("Host", "CPU", "cpu"));
        machine.install("other", &one_device("Other", "FPGA", "accelerator"));
        machine
    }

    pub fn install_loader(&self, file: &Path) {
        let _ = fs::remove_file(system_loader());
        fs::copy(file, system_loader()).unwrap();
    }

    /// Registers the fake driver as `<name>.dll`, or gives it another machine to play.
    pub fn install(&self, name: &str, playing: &Value) {
        self.register(&self.put_driver(name, playing));
    }

    pub fn put_driver(&self, name: &str, playing: &Value) -> PathBuf {
        let library = self.path(&format!("{name}.dll"));
        fs::copy(fake_driver(), &library).unwrap();
        fs::write(library.with_extension("dll.machine"), fake::encode(playing)).unwrap();
        library
    }

    pub fn uninstall_drivers(&self) {
        // This fails if there was none.
        self.run("reg", &["delete", r"HKLM\Software\Khronos", "/f"]);
    }

    pub fn register(&self, library: &Path) {
        self.register_under(r"HKLM\Software", &on_windows(library));
    }

    pub fn register_under(&self, software: &str, name: &str) {
        let key = format!(r"{software}\Khronos\OpenCL\Vendors");
        self.run("reg", &["add", &key, "/v", name, "/t", "REG_DWORD", "/d", "0", "/f"]).exits(0);
    }

    /// `opencl-target run`, with these words before and after its `--`.
    pub fn launch(&self, options: &str, program: &[&str]) -> Ran {
        let options = ["run"].into_iter().chain(options.split(' ')).chain(["--"]);
        self.tool(&Vec::from_iter(options.chain(program.iter().copied())))
    }

    /// Runs a batch file, which finds the command on its path.
    pub fn batch(&self, script: &str) -> Ran {
        fs::write(self.path("test.cmd"), format!("@echo off\n{script}\n").replace('\n', "\r\n"))
            .unwrap();
        self.run("cmd", &["/d", "/c", "test.cmd"])
    }

    /// Runs a command line in a terminal, from which Wine makes a console.
    pub fn in_console(&self, line: &str) -> Ran {
        let wine = self.command("");
        let line = format!("stty cols 200 rows 50; {} {line}", words("TEST_RUNNER", "").join(" "));
        let mut script = std::process::Command::new("script");
        script.args(["-qec", &line, "/dev/null"]).current_dir(self.path("")).env_clear();
        Ran::of(script.envs(wine.get_envs().filter_map(|(name, value)| Some((name, value?)))))
    }

    /// The platforms of the fake drivers that have been loaded since the last look.
    pub fn take_loaded(&self) -> Vec<String> {
        let log = self.take_log();
        log.lines().filter_map(|line| line.strip_prefix("loaded ")).map(String::from).collect()
    }

    /// Copies the command, with the files beside it, to a new folder. Gives the command.
    pub fn unpack_to(&self, folder: &str) -> PathBuf {
        copy_files(tool().parent().unwrap(), &self.path(folder));
        self.path(folder).join("opencl-target.exe")
    }
}

impl Deref for Machine {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Machine {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}

pub fn one_device(platform: &str, name: &str, kind: &str) -> Value {
    fake::of(&[fake::platform(platform, &[fake::device(name, kind, json!({}))])])
}

/// A GPU's driver that acts out `fault` as it lists its platforms.
pub fn faulty(fault: &str) -> Value {
    let mut playing = one_device("Faulty", "F", "gpu");
    playing["faults"] = json!([format!("clIcdGetPlatformIDsKHR {fault}")]);
    playing
}

/// A file that `fetch.sh` or `run.sh` made.
pub fn bed(name: &str) -> PathBuf {
    built(&format!("wine/{name}"))
}

pub fn wheel() -> PathBuf {
    built(&format!("opencl_target-{}-py3-none-win_amd64.whl", env!("CARGO_PKG_VERSION")))
}

pub fn loader(version: &str) -> PathBuf {
    bed(&format!("loaders/{version}/OpenCL.dll"))
}

pub fn system_loader() -> PathBuf {
    bed("prefix/drive_c/windows/system32").join("opencl.dll")
}

pub fn narrow_system_loader() -> PathBuf {
    bed("prefix/drive_c/windows/syswow64").join("opencl.dll")
}

/// Where the command writes out the proxies that it carries.
pub fn copies_dir() -> PathBuf {
    let mut users = fs::read_dir(bed("prefix/drive_c/users")).unwrap().map(|it| it.unwrap().path());
    users.find(|user| !user.ends_with("Public")).unwrap().join("AppData/Local/opencl-target")
}

pub fn on_windows(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

fn copy_files(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap).filter(|it| it.path().is_file()) {
        fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
    }
}
