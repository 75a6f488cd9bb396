//! Builds C and C++ against the library as it ships.
//!
//! `tests/systems.sh` points the same tests at another system through these variables:
//! `TEST_CC` and `TEST_DRIVER_CC` (compilers, with their flags), `TEST_RUNNER` (an emulator),
//! `TEST_LIBRARY_DIR` and `TEST_COMMAND`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::{env, fs};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const LIBRARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/build/libopencl_target.so");
pub const WARNINGS: [&str; 3] = ["-Wall", "-Wextra", "-Werror"];

/// A variable's words, or else those of `default`.
pub fn words(variable: &str, default: &str) -> Vec<String> {
    env::var(variable).unwrap_or(default.into()).split_whitespace().map(String::from).collect()
}

/// Makes `name` once a run, and moves it into place whole, since runners may start several runs.
fn made(name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    static MADE: Mutex<BTreeMap<String, Arc<OnceLock<PathBuf>>>> = Mutex::new(BTreeMap::new());
    let slot = MADE.lock().unwrap().entry(name.into()).or_default().clone();
    let path = slot.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        fs::create_dir_all(folder).unwrap();
        let draft = folder.join(format!("{}-{name}", std::process::id()));
        make(&draft);
        fs::rename(draft, folder.join(name)).unwrap();
        folder.join(name)
    });
    path.clone()
}

/// A file that `make test` builds or fetches.
pub fn built(name: &str) -> PathBuf {
    let path = Path::new(ROOT).join("build").join(name);
    assert!(path.exists(), "there is no {path:?}; run `make setup test`, or `make test-systems`");
    path
}

fn library_dir() -> PathBuf {
    env::var_os("TEST_LIBRARY_DIR").map_or_else(|| built(""), PathBuf::from)
}

pub fn compiler(words: Vec<String>) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).args(WARNINGS).args(["-g", "-Iinclude"]);
    command
}

/// A compiler command whose inputs `add` supplies, linked with the library and the loader.
pub fn linking(language: &str, add: impl FnOnce(&mut Command)) -> Command {
    let mut command =
        compiler(if language == "c" { words("TEST_CC", "cc") } else { vec!["c++".into()] });
    add(&mut command);
    let folder = library_dir().display().to_string();
    command.args([format!("-L{folder}"), format!("-Wl,-rpath,{folder},--as-needed")]);
    command.args(["-lopencl_target", "-lOpenCL"]);
    command
}

pub fn must_succeed(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && complaint.is_empty(), "{command:?}\n{complaint}");
}

pub fn program(source: &str) -> PathBuf {
    let libraries: &[&str] =
        if source.contains("/gl_") { &["-lEGL", "-lGL", "-lX11"] } else { &[] };
    // mingw adds the suffix to a name without one.
    made(&(source.replace(['/', '.'], "-") + ".exe"), |draft| {
        let language = source.rsplit('.').next().unwrap();
        must_succeed(&mut linking(language, |command| {
            command.arg(source).arg("-o").arg(draft).args(libraries);
        }));
    })
}

pub fn shared_object(name: &str, sources: &[&str]) -> PathBuf {
    made(&format!("{name}.so"), |draft| {
        let mut command = compiler(words("TEST_DRIVER_CC", "cc"));
        command.args(["-O2", "-shared", "-fPIC", "-Wl,-Bsymbolic"]).args(sources);
        must_succeed(command.arg("-o").arg(draft));
    })
}

pub fn fake_driver() -> PathBuf {
    let sources =
        ["driver.c", "faults.c", "machine.c"].map(|file| format!("tests/fake_driver/{file}"));
    shared_object("fake_driver", &sources.each_ref().map(String::as_str))
}
