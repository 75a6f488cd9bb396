//! Each cause for which a GPU has no OpenCL device, on made-up computers.

use serde_json::{Value, json};

use crate::support::computer::{AMD, Computer, DISPLAY, INTEL, NVIDIA, gpu};
use crate::support::fake::{of, platform};
use crate::support::peers::system_loader;

const AT: &str = "0000:03:00.0";
const NVIDIAS: &str = "libnvidia-opencl.so.1";

fn with_card(vendor: u32) -> Computer {
    let mut computer = Computer::new();
    computer.card(AT, vendor);
    computer
}

fn offering(vendor: u32) -> Value {
    of(&[platform("Cards", &[gpu("Card", vendor, AT)])])
}

/// A driver that offers the card only when `variable` holds `word`.
fn switched(computer: &mut Computer, vendor: u32, variable: &str, word: &str) -> Value {
    computer.set("FAKE_SWITCH", variable).set("FAKE_SWITCH_WORD", word);
    let mut driver = offering(vendor);
    driver["platforms"][0]["faults"] = json!(["clGetDeviceIDs need-switch 0"]);
    driver
}

/// Types what `list` prints after `label`, and then launches on a GPU.
fn follow(label: &str) -> String {
    format!(
        r#"eval "$($TOOL list | sed -n 's/^  {label}: //p')" >/dev/null; $TOOL run type=gpu -- $SHOW"#
    )
}

#[test]
fn a_library_without_an_icd_file_is_found_and_each_fix_brings_the_card() {
    let computer = with_card(NVIDIA);
    computer.library(&format!("lib/{NVIDIAS}"), &offering(NVIDIA));
    let explanation = [
        "NVIDIA H100 at 03:00.0 has no OpenCL device: libnvidia-opencl.so.1 is installed, but no .icd file names it.",
        "  Fix: echo libnvidia-opencl.so.1 | sudo tee /etc/OpenCL/vendors/nvidia.icd",
        "  Or, without root, for run and env: export OCL_ICD_FILENAMES=libnvidia-opencl.so.1",
    ];
    assert_eq!(computer.script("$USERS_TOOL list").quietly()[3..], explanation);
    let as_json = json!([{
        "pci": AT, "vendor": "NVIDIA", "name": "NVIDIA H100", "cause": "not-registered",
        "message": explanation[0], "fix": explanation[1].strip_prefix("  Fix: "),
    }]);
    assert_eq!(computer.script("$TOOL list --json").json()["missing"], as_json);
    // The library that was tried is not used unasked.
    for command in ["which type=gpu", "run type=gpu -- true", "env vendor=nvidia"] {
        computer.script(&format!("$TOOL {command}")).exits(1).complains(&explanation.join("\n"));
    }
    for label in ["Or, without root, for run and env", "Fix"] {
        assert_eq!(computer.script(&follow(label)).quietly(), ["Cards: [Card]"], "{label}");
    }
    assert_eq!(computer.causes(), [""; 0]);
}

#[test]
fn a_library_off_the_path_is_registered_by_its_whole_path() {
    let computer = with_card(AMD);
    computer.library("root/opt/rocm-6.2.0/lib/libamdocl64.so", &offering(AMD));
    computer.add_icd("amdocl64_60200", "libamdocl64.so");
    computer.script("$TOOL list").prints("echo /opt/rocm-6.2.0/lib/libamdocl64.so | ");
    assert_eq!(computer.script(&follow("Fix")).lines(), ["Cards: [Card]"]);
}

#[test]
fn a_remedy_that_does_not_work_in_a_probe_is_not_offered() {
    let computer = with_card(NVIDIA);
    computer
        .library(&format!("lib/{NVIDIAS}"), &json!({"faults": ["clIcdGetPlatformIDsKHR crash 0"]}));
    let ran = computer.script("$TOOL list");
    assert!(!ran.prints("That alone would not help: the driver crashed").out.contains("Fix"));

    let computer = with_card(AMD);
    computer.driver("libRusticlOpenCL.so.1", &of(&[platform("rusticl", &[])]));
    assert!(!computer.script("$TOOL list").prints("try AMD's own").out.contains("RUSTICL_ENABLE"));
    assert_eq!(computer.causes(), ["refused"]);
}

#[test]
fn a_variable_is_advised_with_its_exact_value_and_only_where_it_helps() {
    let mut computer = with_card(AMD);
    let rusticl = switched(&mut computer, AMD, "RUSTICL_ENABLE", "radeonsi");
    computer.driver("libRusticlOpenCL.so.1", &rusticl);
    // Mesa needs no /dev/kfd.
    computer.remove("root/dev/kfd");
    assert_eq!(computer.causes(), ["not-enabled"]);
    assert_eq!(computer.script(&follow("Fix")).quietly(), ["Cards: [Card]"]);
    computer.set("RUSTICL_ENABLE", "llvmpipe");
    computer.script("$TOOL list").prints("Fix: export RUSTICL_ENABLE=llvmpipe,radeonsi\n");

    let mut computer = with_card(AMD);
    let rocm = switched(&mut computer, AMD, "ROC_ENABLE_PRE_VEGA", "1");
    computer.driver("libamdocl64.so", &rocm);
    computer.driver("libRusticlOpenCL.so.1", &of(&[platform("rusticl", &[])]));
    assert_eq!(computer.script(&follow("Fix")).quietly(), ["Cards: [Card]"]);
    let ran = computer.script("ROC_ENABLE_PRE_VEGA=1 $TOOL list");
    assert!(!ran.prints("(rusticl) has no devices\n").out.contains("ENABLE"), "{ran:?}");
}

#[test]
fn a_node_that_the_user_may_not_use_is_named_with_its_group() {
    let computer = with_card(AMD);
    computer.driver("libamdocl64.so", &of(&[platform("AMD", &[])]));
    let list = "chgrp 104 /dev/kfd /dev/dri/*; chmod 660 /dev/kfd /dev/dri/*; $USERS_TOOL list";
    computer
        .script(list)
        .prints(
            "nobody may not use /dev/dri/renderD128 and /dev/kfd, which takes the group render.",
        )
        .prints("Fix: sudo usermod -aG render nobody ");
    computer.script(&format!("{list} --json")).prints(r#""cause": "no-permission""#);
    computer.write("over/group", "render:x:104:ann,nobody\n");
    computer.script(list).prints("this login is from before that.\n  Fix: log out");
    computer.write("root/.dockerenv", "");
    computer.script(list).prints("Fix: start the container with --group-add 104\n");
    computer.script("chmod 600 /dev/kfd; $USERS_TOOL list").prints("no group gives access");
}

#[test]
fn a_node_that_is_absent_withheld_or_stuck_is_named() {
    let computer = with_card(NVIDIA);
    computer.driver(NVIDIAS, &json!({}));
    let failing = |call, error| {
        computer.script(&format!(
            "strace -o calls -P /dev/nvidia-uvm -e inject={call}:error={error} $TOOL list"
        ))
    };
    failing("openat", "EIO").prints("gives an I/O error").prints("modprobe nvidia_uvm");
    failing("%file", "EPERM").prints("a device cgroup keeps this process from /dev/nvidia-uvm");
    computer.remove("root/dev/nvidia-uvm");
    computer.script("$TOOL list").prints("lacks /dev/nvidia-uvm.\n  Fix: sudo nvidia-modprobe -u");
    assert_eq!(computer.causes(), ["no-device-node"]);

    let computer = with_card(AMD);
    for node in ["kfd", "dri/renderD128"] {
        computer.remove(&format!("root/dev/{node}"));
    }
    computer.write("root/run/.containerenv", "");
    computer.script("$TOOL list").prints("container with --device /dev/dri --device /dev/kfd");
}

#[test]
fn a_kernel_driver_that_is_absent_or_cannot_compute_is_named() {
    let computer = Computer::new();
    computer.function("0000:01:00.0", NVIDIA, DISPLAY, "nouveau");
    computer.function("0000:02:00.0", AMD, 0x12_0000, "");
    computer
        .write("over/misc/pci.ids", "#\n1002  AMD\n\t1234  Aqua [Instinct MI300X]\n10de  NVIDIA\n");
    assert_eq!(computer.causes(), ["no-kernel-driver"; 2]);
    computer
        .script("$TOOL list")
        .prints("NVIDIA GPU at 01:00.0 has no OpenCL device: its kernel driver is nouveau")
        .prints("AMD Instinct MI300X at 02:00.0 has no OpenCL device: no kernel driver is bound");
}

#[test]
fn the_package_is_the_one_for_this_distribution() {
    let mut computer = with_card(NVIDIA);
    computer.card("0000:04:00.0", AMD);
    for (release, nvidia, amd) in [
        ("ID=debian", "apt install nvidia-opencl-icd", "apt install rocm-opencl-icd"),
        (
            "ID=pop\nID_LIKE=\"ubuntu debian\"",
            "nvidia-driver-570",
            "amdgpu-install --usecase=opencl",
        ),
        ("ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"", "nvidia-cuda", "dnf install rocm-opencl"),
        ("ID=arch", "pacman -S opencl-nvidia", "pacman -S rocm-opencl-runtime"),
        ("ID=nixos", "hardware.graphics.enable", "hardware.amdgpu.opencl.enable"),
        ("ID=other", "part of NVIDIA's driver", "of AMD's ROCm"),
    ] {
        computer.write("over/os-release", release);
        computer.script("$TOOL list").prints(nvidia).prints(amd);
    }
    assert_eq!(computer.causes(), ["no-opencl-driver"; 2]);
}

#[test]
fn a_library_that_does_not_fit_the_module_is_named_with_both_versions() {
    let computer = with_card(NVIDIA);
    computer.driver(NVIDIAS, &json!({}));
    let rename = "cd lib; mv libnvidia-opencl.so.{1,570.86.15}; ln -s *.15 libnvidia-opencl.so.1";
    computer.shell(rename).exits(0);
    assert_eq!(computer.causes(), ["refused"]);
    computer.write("root/sys/module/nvidia/version", "565.57.01\n");
    assert_eq!(computer.causes(), ["version-mismatch"]);
    computer.script("$TOOL list").prints("version 570.86.15, but its kernel module is 565.57.01");
}

#[test]
fn a_drivers_own_words_are_quoted_bounded_and_escaped() {
    let mut computer = with_card(INTEL);
    computer.driver("libigdrcl.so", &json!({"faults": ["load say 0"]}));
    computer.set("FAKE_SAYS", "WARNING: Small BAR detected for device 0000:03:00.0");
    computer
        .script("$TOOL list")
        .prints(
            "offers no platform, saying \"WARNING: Small BAR detected for device 0000:03:00.0\".\n",
        )
        .prints("Fix: turn on Resizable BAR");
    assert_eq!(computer.causes(), ["refused"]);

    computer.set("FAKE_SAYS", format!("{}\n", "\x1b[2J".repeat(99)).repeat(99) + "last\u{9b}");
    let ran = computer.script("$TOOL list; $TOOL list --json");
    assert!(!ran.prints("last\\u{9b}").out.contains(['\x1b', '\u{9b}']) && ran.out.len() < 5000);
}

#[test]
fn whatever_a_loader_that_reads_another_folder_shows_is_listed() {
    let computer = with_card(AMD);
    let mut loader = std::fs::read(system_loader()).unwrap();
    let (usual, other) = (b"/etc/OpenCL/vendors\0", b"/opt/drivers/the-cl\0");
    let at = loader.windows(usual.len()).position(|it| it == usual).unwrap();
    loader[at..][..other.len()].copy_from_slice(other);
    std::fs::write(computer.path("lib/libOpenCL.so.1"), loader).unwrap();
    computer.library("lib/other.so", &offering(AMD));
    computer.write("root/opt/drivers/the-cl/other.icd", "other.so\n");
    let ran = computer.script("$SHOW; $TOOL run type=any -- $SHOW");
    assert_eq!(ran.quietly(), ["Cards: [Card]"; 2]);
    assert_eq!(computer.causes(), [""; 0]);
}
