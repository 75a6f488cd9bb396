//! A made-up computer: the cards in its `/sys`, the nodes in its `/dev`, its drivers and its
//! distribution. The product has no switch for tests, so scripts run there in a mount namespace.

use std::fs;
use std::ops::{Deref, DerefMut};
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::fake::{device, of, platform};
use super::sandbox::{Ran, Sandbox, tool};
use super::toolchain::{built, program};

pub const NVIDIA: u32 = 0x10de;
pub const AMD: u32 = 0x1002;
pub const INTEL: u32 = 0x8086;
pub const DISPLAY: u32 = 0x03_0000;

/// `$USERS_TOOL` is the command as the user `nobody` runs it.
const PRELUDE: &str = r#"TOOL=$PWD/bin/opencl-target SHOW=$PWD/bin/show
USERS_TOOL="setpriv --reuid=65534 --regid=65534 --clear-groups $TOOL"
"#;

pub struct Computer {
    sandbox: Sandbox,
    render_nodes: usize,
    nvidia_nodes: usize,
}

impl Computer {
    /// Debian, with no card and a driver for the CPU.
    pub fn new() -> Self {
        let mut sandbox =
            Sandbox::playing(&of(&[platform("Host", &[device("CPU", "cpu", json!({}))])]));
        sandbox.unset("OCL_ICD_VENDORS").unset("FAKE_LOG").set("PATH", "/usr/sbin:/usr/bin");
        let dirs =
            ["root/sys/bus/pci/devices", "root/dev/dri", "root/opt", "root/run", "bin", "lib"];
        for dir in dirs.into_iter().chain(["over/proc-driver", "over/misc"]) {
            fs::create_dir_all(sandbox.path(dir)).unwrap();
        }
        // Another user may not be able to reach the checkout.
        let proxy = "libopencl_target_proxy.so";
        let show = program("tests/c/unmodified.c");
        for (from, name) in [(tool(), "opencl-target"), (built(proxy), proxy), (show, "show")] {
            // A file that this process holds open for writing cannot be run, so a child copies it.
            sandbox.run("cp", &[from.to_str().unwrap(), &format!("bin/{name}")]).exits(0);
        }
        sandbox.set("LD_LIBRARY_PATH", sandbox.path("lib"));
        let computer = Self { sandbox, render_nodes: 0, nvidia_nodes: 0 };
        computer.write("over/os-release", "ID=debian\n");
        computer.write("over/group", "root:x:0:\nrender:x:104:\n");
        computer
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), text).unwrap();
    }

    pub fn remove(&self, file: &str) {
        fs::remove_file(self.path(file)).unwrap();
    }

    /// Adds a PCI function with no node. An empty `driver` means that none is bound.
    pub fn function(&self, address: &str, vendor: u32, class: u32, driver: &str) {
        let dir = format!("root/sys/bus/pci/devices/{address}");
        self.write(&format!("{dir}/class"), &format!("{class:#08x}\n"));
        self.write(&format!("{dir}/vendor"), &format!("{vendor:#06x}\n"));
        self.write(&format!("{dir}/device"), "0x1234\n");
        if !driver.is_empty() {
            symlink(format!("../../drivers/{driver}"), self.path(&format!("{dir}/driver")))
                .unwrap();
        }
    }

    /// Adds a card under its usual kernel driver, with all its nodes.
    pub fn card(&mut self, address: &str, vendor: u32) {
        let (driver, shared): (_, &[_]) = match vendor {
            NVIDIA => ("nvidia", &["nvidiactl", "nvidia-uvm"]),
            AMD => ("amdgpu", &["kfd"]),
            _ => ("i915", &[]),
        };
        self.function(address, vendor, DISPLAY, driver);
        let own = if vendor == NVIDIA {
            let number = self.nvidia_nodes;
            self.nvidia_nodes += 1;
            let facts = format!(
                "Model: \t\t NVIDIA H100\nGPU UUID: \t GPU-{number}0\nDevice Minor: \t {number}\n"
            );
            self.write(&format!("over/proc-driver/nvidia/gpus/{address}/information"), &facts);
            self.write("root/sys/module/nvidia/version", "570.86.15\n");
            format!("nvidia{number}")
        } else {
            let node = format!("renderD{}", 128 + self.render_nodes);
            self.render_nodes += 1;
            self.write(&format!("root/sys/bus/pci/devices/{address}/drm/{node}/dev"), "");
            format!("dri/{node}")
        };
        for node in shared.iter().copied().chain([own.as_str()]) {
            self.write(&format!("root/dev/{node}"), "");
        }
    }

    /// Puts the fake driver at `file` without registering it.
    pub fn library(&self, file: &str, playing: &Value) {
        self.add_fake("draft", playing);
        self.remove("vendors/draft.icd");
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::rename(self.path("draft.so"), self.path(file)).unwrap();
        fs::rename(self.path("draft.so.machine"), self.path(&format!("{file}.machine"))).unwrap();
    }

    /// Installs the fake driver under a real driver's file name.
    pub fn driver(&self, name: &str, playing: &Value) {
        self.library(&format!("lib/{name}"), playing);
        self.add_icd(name.split('.').next().unwrap(), name);
    }

    pub fn script(&self, script: &str) -> Ran {
        self.write("enter", include_str!("computer.sh"));
        self.write("script", &[PRELUDE, script].concat());
        self.shell_as_root("unshare --mount bash enter script")
    }

    /// The cause for each missing card.
    pub fn causes(&self) -> Vec<String> {
        let missing = self.script("$TOOL list --json").json()["missing"].take();
        missing.as_array().unwrap().iter().map(|it| it["cause"].as_str().unwrap().into()).collect()
    }
}

/// A GPU as its driver describes it. An empty `address` means that the driver gives none.
pub fn gpu(name: &str, vendor: u32, address: &str) -> Value {
    let vendor_name = [(NVIDIA, "NVIDIA"), (AMD, "AMD"), (INTEL, "Intel")]
        .map(|(id, name)| (id == vendor).then_some(name));
    let mut facts = json!({
        "vendor_id": vendor, "vendor": vendor_name.into_iter().flatten().next(),
        "host_unified_memory": name.contains("integrated"),
    });
    if !address.is_empty() {
        (facts["pci"], facts["extensions"]) = (address.into(), "cl_khr_pci_bus_info".into());
    }
    device(name, "gpu", facts)
}

impl Deref for Computer {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Computer {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}
