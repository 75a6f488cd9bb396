//! Turns a machine (see `tests/machines/README.md`) into the fake driver's description.
//!
//! Tests may add these fields:
//! - `faults`, on the machine, a platform or a device: a list of `"CALL ACTION NUMBER"`. The
//!   call may be `load`, or name one property as in `clGetDeviceInfo/0x102b`. The actions are in
//!   `tests/fake_driver/faults.c`, with `undercount` and `overcount`.
//! - `is_icd2`, on the machine: a `cl_khr_icd` 2.0 driver whose table holds only the tags.
//! - `only_exports`, on the machine: it exports `clIcdGetPlatformIDsKHR`, and gives no address for it.
//! - `raw`, on a platform or a device: a property's number, in hexadecimal, and its exact bytes.
//! - on a device: `unlisted` (left out of `CL_DEVICE_TYPE_ALL`), `drives_gl`, `accepts_gl`,
//!   `build_log`, and `obeys_cuda` (hidden by `CUDA_VISIBLE_DEVICES`).

use std::io::Write;
use std::path::PathBuf;

use cl_sys::*;
use serde_json::{Value, json};

pub fn machine(name: &str) -> Value {
    let text = std::fs::read(format!("tests/machines/{name}.json")).unwrap();
    serde_json::from_slice(&text).unwrap()
}

pub fn machines() -> Vec<(String, Value)> {
    let files = std::fs::read_dir("tests/machines").unwrap().map(|entry| entry.unwrap().path());
    let is_json = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "json");
    let names = files.filter(is_json).map(|path| path.file_stem().unwrap().display().to_string());
    let mut machines: Vec<_> = names.map(|name| (name.clone(), machine(&name))).collect();
    machines.sort_by(|a, b| a.0.cmp(&b.0));
    assert!(machines.len() >= 53);
    machines
}

/// A few platforms from any of the real machines. Each has a name or version of its own, so no
/// two platforms' devices tie, and each device has a name of its own.
pub fn mixed_machine(rng: &mut fastrand::Rng) -> Vec<Value> {
    let machines = machines();
    let all: Vec<_> =
        machines.iter().flat_map(|(_, machine)| machine["platforms"].as_array().unwrap()).collect();
    let mixed = (0..rng.usize(2..6)).map(|number| {
        let mut platform = all[rng.usize(..all.len())].clone();
        platform["version"] = format!("{} p{number}", platform["version"].as_str().unwrap()).into();
        platform["devices_error"] = Value::Null;
        for (index, device) in platform["devices"].as_array_mut().unwrap().iter_mut().enumerate() {
            device["vendor"] =
                format!("{} id{number}x{index}", device["vendor"].as_str().unwrap_or("")).into();
        }
        platform
    });
    mixed.collect()
}

/// A device of the given type, with `more` fields on top.
pub fn device(name: &str, kind: &str, more: Value) -> Value {
    let mut device = json!({"name": name, "type": kind, "version": "OpenCL 3.0 fake"});
    device.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    device
}

pub fn platform(name: &str, devices: &[Value]) -> Value {
    json!({"name": name, "version": "OpenCL 3.0 fake", "devices": devices})
}

pub fn of(platforms: &[Value]) -> Value {
    json!({"platforms": platforms})
}

/// One platform with this many like GPUs, each with its own UUID and address.
pub fn many_gpus(count: usize) -> Value {
    let mut machine = machine("nvidia-10x-rtx2080ti");
    let model = machine["platforms"][0]["devices"][0].clone();
    let gpus = (0..count).map(|number| {
        let mut gpu = model.clone();
        gpu["uuid"] = format!("{:08x}-0000-0000-0000-000000000001", number).into();
        gpu["pci"] = format!("{:04x}:{:02x}:00.0", number / 200, number % 200 + 1).into();
        gpu
    });
    machine["platforms"][0]["devices"] = gpus.collect();
    machine
}

/// A driver named `Cards` with a GPU for each name.
pub fn cards(names: &[&str]) -> Value {
    let gpus: Vec<_> = names.iter().map(|name| device(name, "gpu", json!({}))).collect();
    of(&[platform("Cards", &gpus)])
}

pub fn encode(machine: &Value) -> Vec<u8> {
    let mut out = Description(Vec::new());
    out.extras(machine);
    for flag in ["is_icd2", "only_exports"].into_iter().filter(|&flag| machine[flag] == true) {
        out.line(flag);
    }
    for platform in list(&machine["platforms"]) {
        out.platform(platform);
        for device in list(&platform["devices"]) {
            out.device(device, version_code(platform).min(version_code(device)));
        }
    }
    out.0
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn version_code(object: &Value) -> u32 {
    match object["version"].as_str().unwrap_or_default().as_bytes().get(7..10) {
        Some(&[major, b'.', minor]) => u32::from(major - b'0') * 100 + u32::from(minor - b'0') * 10,
        _ => 300,
    }
}

fn hex(text: &str) -> u32 {
    u32::from_str_radix(text, 16).unwrap()
}

struct Description(Vec<u8>);

impl Description {
    fn line(&mut self, line: impl std::fmt::Display) {
        writeln!(self.0, "{line}").unwrap();
    }

    fn answer(&mut self, name: u32, bytes: &[u8]) {
        write!(self.0, "answer {name} {} ", bytes.len()).unwrap();
        self.0.extend(bytes);
        self.line("");
    }

    fn text(&mut self, name: u32, value: &Value) {
        if let Some(text) = value.as_str() {
            self.answer(name, format!("{text}\0").as_bytes());
        }
    }

    fn number(&mut self, name: u32, value: &Value) {
        if let Some(number) = value.as_u64().or(value.as_bool().map(u64::from)) {
            self.answer(name, &(number as u32).to_ne_bytes());
        }
    }

    /// The driver takes the first answer that it has, so these come first.
    fn extras(&mut self, object: &Value) {
        for fault in list(&object["faults"]) {
            self.line(format!("fault {}", fault.as_str().unwrap()));
        }
        for (name, bytes) in object["raw"].as_object().into_iter().flatten() {
            self.answer(hex(name), &serde_json::from_value::<Vec<u8>>(bytes.clone()).unwrap());
        }
    }

    fn platform(&mut self, platform: &Value) {
        self.line(format!("platform {}", version_code(platform)));
        self.extras(platform);
        self.text(CL_PLATFORM_NAME, &platform["name"]);
        self.text(CL_PLATFORM_VENDOR, &platform["vendor"]);
        self.text(CL_PLATFORM_VERSION, &platform["version"]);
        self.text(CL_PLATFORM_EXTENSIONS, &json!("cl_khr_icd"));
        self.text(0x0920, &json!("FAKE"));
        if let Some(code) = platform["devices_error"].as_i64() {
            self.line(format!("fault clGetDeviceIDs fail {code}"));
        }
    }

    fn device(&mut self, device: &Value, version: u32) {
        self.line("device");
        self.extras(device);
        if version < 110 {
            self.line(format!("forbid {CL_DEVICE_HOST_UNIFIED_MEMORY}"));
        }
        for (name, field) in [
            (CL_DEVICE_NAME, "name"),
            (CL_DEVICE_VENDOR, "vendor"),
            (CL_DEVICE_VERSION, "version"),
            (CL_DRIVER_VERSION, "driver_version"),
            (CL_DEVICE_OPENCL_C_VERSION, "c_version"),
            (CL_DEVICE_PROFILE, "profile"),
            (CL_DEVICE_EXTENSIONS, "extensions"),
            (CL_PROGRAM_BUILD_LOG, "build_log"),
        ] {
            self.text(name, &device[field]);
        }
        for (name, field) in [
            (CL_DEVICE_VENDOR_ID, "vendor_id"),
            (CL_DEVICE_MAX_COMPUTE_UNITS, "compute_units"),
            (CL_DEVICE_MAX_CLOCK_FREQUENCY, "clock_mhz"),
            (CL_DEVICE_HOST_UNIFIED_MEMORY, "host_unified_memory"),
            (CL_DEVICE_IMAGE_SUPPORT, "image_support"),
        ] {
            self.number(name, &device[field]);
        }
        self.number(CL_DEVICE_AVAILABLE, &json!(device["available"] != false));
        self.number(CL_DEVICE_COMPILER_AVAILABLE, &json!(device["compiler_available"] != false));
        if let Some(bytes) = device["global_mem_bytes"].as_u64() {
            self.answer(CL_DEVICE_GLOBAL_MEM_SIZE, &bytes.to_ne_bytes());
        }
        if let Some(types) = device["type"].as_str() {
            let names = ["default", "cpu", "gpu", "accelerator", "custom"];
            let bit = |name| 1u64 << names.iter().position(|&known| known == name).unwrap();
            self.answer(CL_DEVICE_TYPE, &types.split('|').map(bit).sum::<u64>().to_ne_bytes());
        }
        for flag in ["unlisted", "drives_gl", "accepts_gl"] {
            if device[flag] == true {
                self.line(flag);
            }
        }
        if device["obeys_cuda"] == true {
            self.line(format!("cuda_name GPU-{}", device["uuid"].as_str().unwrap()));
        }
        self.extensions(device);
    }

    fn extensions(&mut self, device: &Value) {
        let has = |name| {
            device["extensions"].as_str().is_some_and(|all| all.split(' ').any(|one| one == name))
        };
        if has("cl_khr_gl_sharing") || has("cl_khr_gl_event") {
            self.line("shares_gl");
        }
        for (extension, names) in [
            ("cl_khr_device_uuid", &[0x106A][..]),
            ("cl_khr_pci_bus_info", &[0x410F]),
            ("cl_amd_device_attribute_query", &[0x4037, 0x4038]),
            ("cl_nv_device_attribute_query", &[0x4000, 0x4001, 0x4008, 0x4009, 0x400A]),
            ("cl_intel_required_subgroup_size", &[0x4108]),
        ] {
            for name in names.iter().filter(|_| !has(extension)) {
                self.line(format!("forbid {name}"));
            }
        }
        self.text(0x4038, &device["board_name_amd"]);
        let capability = device["compute_capability_nv"].as_str().unwrap_or_default();
        for (name, number) in [0x4000, 0x4001].into_iter().zip(capability.split_terminator('.')) {
            self.number(name, &json!(number.parse::<u32>().unwrap()));
        }
        if let Some(uuid) = device["uuid"].as_str() {
            let value = u128::from_str_radix(&uuid.replace('-', ""), 16).unwrap();
            self.answer(0x106A, &value.to_be_bytes());
        }
        if let Some(address) = device["pci"].as_str() {
            let fields: Vec<_> = address.split([':', '.']).map(hex).collect();
            let [domain, bus, slot, function] = fields[..] else { panic!("bad address {address}") };
            self.answer(0x410F, [domain, bus, slot, function].map(u32::to_ne_bytes).as_flattened());
            let topology = [bus as u8, slot as u8, function as u8];
            self.answer(0x4037, &[&1u32.to_ne_bytes()[..], &[0; 17], &topology].concat());
            for (name, value) in [(0x4008, bus), (0x4009, slot), (0x400A, domain)] {
                self.number(name, &json!(value));
            }
        }
    }
}
