//! When a missing GPU is worth a warning, and when a warning would be a false alarm.

use serde_json::json;

use crate::support::computer::{AMD, Computer, DISPLAY, INTEL, NVIDIA, gpu};
use crate::support::fake::{of, platform};

const INTEGRATED: &str = "0000:00:02.0";

/// A laptop whose integrated GPU works, and whose NVIDIA card's driver offers nothing.
fn laptop() -> Computer {
    let mut computer = Computer::new();
    computer.card(INTEGRATED, INTEL);
    computer.card("0000:01:00.0", NVIDIA);
    computer.driver("libigdrcl.so", &of(&[platform("Intel", &[gpu("integrated", INTEL, "")])]));
    computer.driver("libnvidia-opencl.so.1", &json!({}));
    computer
}

/// A server with eight cards, of which the driver offers the one numbered `offered`.
fn server(offered: Option<usize>) -> Computer {
    let mut computer = Computer::new();
    let address = |number| format!("0000:1{number}:00.0");
    (0..8).for_each(|number| computer.card(&address(number), NVIDIA));
    let gpus = Vec::from_iter(offered.map(|number| gpu("Mine", NVIDIA, &address(number))));
    computer.driver("libnvidia-opencl.so.1", &of(&[platform("NVIDIA CUDA", &gpus)]));
    computer
}

/// `before` is put in front of each command.
#[track_caller]
fn assert_no_alarm(computer: &Computer, before: &str, best: &str, hidden: usize) {
    let ran =
        computer.script(&format!("{before} $TOOL run type=any -- $SHOW; {before} $TOOL list"));
    assert!(ran.quietly()[0].ends_with(best) && !ran.out.contains("no OpenCL device"), "{ran:?}");
    assert_eq!(ran.out.lines().filter(|it| it.contains("hidden by")).count(), hidden.min(1));
    let missing = &computer.script(&format!("{before} $TOOL list --json")).json()["missing"];
    let is_hidden = |card: &&serde_json::Value| card["cause"] == "hidden" && card["fix"].is_null();
    assert_eq!(missing.as_array().unwrap().iter().filter(is_hidden).count(), hidden);
}

#[test]
fn settling_for_less_warns_in_one_line_and_only_then() {
    let computer = laptop();
    let warning = "opencl-target: warning: NVIDIA H100 at 01:00.0 has no OpenCL device, so a lesser \
                   one was taken; `opencl-target list` says why\n";
    for (target, device, warns) in [
        ("type=gpu", "integrated", true),
        ("type=any", "integrated", true),
        ("'name=H100|type=cpu'", "CPU", true),
        ("vendor!=intel", "CPU", true),
        ("type=igpu", "integrated", false),
        ("vendor=intel", "integrated", false),
        ("type=cpu", "CPU", false),
        ("name=CPU", "CPU", false),
        ("platform=host", "CPU", false),
        ("pci!=01:00.0", "integrated", false),
        ("'vendor=amd|type=cpu'", "CPU", false),
        ("$($TOOL list --json type=cpu | grep -o 'id=[^\"]*')", "CPU", false),
    ] {
        let ran = computer.script(&format!("$TOOL run {target} -- $SHOW"));
        assert!(ran.lines()[0].ends_with(&format!("[{device}]")), "{target}: {ran:?}");
        assert_eq!(ran.err.contains(warning), warns, "{target}: {ran:?}");
    }
    for command in ["which", "env type=gpu"] {
        assert_eq!(computer.script(&format!("$TOOL {command}")).exits(0).err, warning);
    }
    assert!(!computer.script("$TOOL which vendor=amd").exits(1).err.contains("H100"));
}

#[test]
fn the_warning_starts_no_driver_and_wakes_no_card() {
    let computer = laptop();
    computer.remove("vendors/libnvidia-opencl.icd");
    computer.write("root/sys/bus/pci/devices/0000:01:00.0/power/runtime_status", "suspended\n");
    let script = "strace -f -o calls -e trace=open,openat $TOOL run type=gpu -- true
        grep -cE 'libnvidia|/dev/(nvidia|dri)|/config\"|/information' calls
        strace -f -o calls $TOOL run type=cpu -- true; grep -c /sys/bus calls; true";
    assert_eq!(computer.script(script).complains("NVIDIA GPU at 01:00.0").lines(), ["0", "0"]);
}

#[test]
fn a_healthy_laptop_is_quiet() {
    let computer = laptop();
    let cuda = platform("NVIDIA CUDA", &[gpu("RTX", NVIDIA, "0000:01:00.0")]);
    computer.driver("libnvidia-opencl.so.1", &of(&[cuda]));
    computer.driver("libRusticlOpenCL.so.1", &of(&[platform("rusticl", &[])]));
    computer.function("0000:01:00.1", NVIDIA, 0x04_0300, "snd_hda_intel");
    computer.function("0000:00:02.1", INTEL, 0x03_8000, "");
    assert_no_alarm(&computer, "", "[RTX]", 0);
    assert!(!computer.script("$TOOL list").out.contains("RUSTICL_ENABLE"));
}

#[test]
fn management_chips_npus_and_odd_entries_are_no_gpus() {
    let computer = Computer::new();
    computer.function("0000:01:00.0", 0x1a03, DISPLAY, "ast");
    computer.function("0000:00:0b.0", INTEL, 0x12_0000, "intel_vpu");
    computer.function("not an address", NVIDIA, DISPLAY, "");
    for bus in 2..=6 {
        computer.function(&format!("0000:0{bus}:00.0"), AMD, DISPLAY, "");
    }
    let odd = "cd /sys/bus/pci/devices; echo 0x515e >0000:02:00.0/device; echo junk >0000:03:00.0/class
        rm -f 0000:04:00.0/vendor; mkfifo 0000:04:00.0/vendor; chmod 0 0000:05:00.0
        ln -sfn nowhere 0000:06:00.0/physfn; ln -sfn loop loop; touch file; cd $OLDPWD; TOOL=$USERS_TOOL;";
    assert_no_alarm(&computer, odd, "[CPU]", 0);
}

#[test]
fn a_job_that_was_granted_one_card_of_eight_or_none_is_quiet() {
    // A device cgroup answers EPERM for the other cards' nodes.
    let withholding = |numbers: &str| {
        format!(
            "SLURM_JOB_ID=7 strace -o calls $(printf ' -P /dev/nvidia%s' {numbers}) -e inject=%file:error=EPERM"
        )
    };
    let job = server(Some(5));
    assert_no_alarm(&job, &withholding("0 1 2 3 4 6 7"), "[Mine]", 7);
    assert_no_alarm(&server(None), &withholding("{0..7}"), "[CPU]", 8);
    for variable in ["5", "0", "GPU-50"] {
        assert_no_alarm(&job, &format!("CUDA_VISIBLE_DEVICES={variable}"), "[Mine]", 7);
    }
    for variable in ["", "-1", "NoDevFiles"] {
        assert_no_alarm(&server(None), &format!("CUDA_VISIBLE_DEVICES={variable}"), "[CPU]", 8);
    }
    // A container has only its own card's node, and NVIDIA's driver describes only that card.
    for number in [0, 1, 2, 3, 4, 6, 7] {
        job.remove(&format!("root/dev/nvidia{number}"));
        job.remove(&format!("over/proc-driver/nvidia/gpus/0000:1{number}:00.0/information"));
    }
    assert_no_alarm(&job, "", "[Mine]", 7);
}

#[test]
fn a_variable_does_not_excuse_the_card_that_it_names() {
    let mut computer = server(None);
    computer.set("CUDA_VISIBLE_DEVICES", "2");
    let causes = computer.causes();
    assert_eq!(
        (causes[2].as_str(), causes.iter().filter(|it| *it == "hidden").count()),
        ("refused", 7)
    );
    let ran = computer.script("$TOOL run type=any -- $SHOW");
    assert_eq!(ran.complains("at 12:00.0 has no OpenCL device").lines(), ["Host: [CPU]"]);
}

#[test]
fn a_card_that_someone_has_set_aside_is_hidden() {
    let computer = Computer::new();
    computer.function("0000:01:00.0", NVIDIA, DISPLAY, "vfio-pci");
    assert_no_alarm(&computer, "", "[CPU]", 1);
    computer.script("$TOOL which type=gpu").exits(1).complains("01:00.0 is hidden by vfio-pci.");
    assert_no_alarm(&laptop(), "$TOOL run type=cpu --", "[CPU]", 2);
    assert_no_alarm(&laptop(), "OCL_ICD_VENDORS=vendors/fake.icd", "[CPU]", 2);
    let usual = laptop().script("OCL_ICD_VENDORS=/etc/OpenCL/vendors/ $TOOL list");
    usual.prints("has no OpenCL device");
}

#[test]
fn a_card_that_a_listed_device_may_be_is_not_called_missing() {
    let mut computer = Computer::new();
    computer.card("0000:03:00.0", AMD);
    computer.card("0000:04:00.0", AMD);
    computer.driver("libMesaOpenCL.so.1", &of(&[platform("Clover", &[gpu("RX", AMD, "")])]));
    assert_eq!(computer.causes(), [""; 0]);
    // A partition has a function of its own.
    computer.driver("libMesaOpenCL.so.1", &of(&[platform("AMD", &[gpu("RX", AMD, "0:03:00.5")])]));
    assert_eq!(computer.causes(), ["no-opencl-driver"]);

    // An integrated GPU without an address is not the discrete card.
    let mut computer = laptop();
    computer.card("0000:03:00.0", INTEL);
    assert_eq!(computer.causes(), ["refused"; 2]);
}
