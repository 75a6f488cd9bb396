//! What looking for missing GPUs adds to a launch, on a server with many PCI functions.

use std::time::Duration;

use serde_json::json;

use crate::race::median;
use crate::support::computer::{Computer, INTEL, NVIDIA, gpu};
use crate::support::fake::{device, of, platform};

const MANY_FUNCTIONS: usize = 500;

pub fn measure() {
    println!("\n== A launch with no other PCI function, and with {MANY_FUNCTIONS}, in ms");
    for (title, target, has_gpu, start_ms) in [
        ("type=gpu gets a discrete GPU", "type=gpu", true, 0),
        ("type=cpu", "type=cpu", false, 0),
        ("type=any gets a CPU whose driver takes 20 ms", "type=any", false, 20),
        ("type=any gets a CPU whose driver takes no time", "type=any", false, 0),
    ] {
        let computers = [0, MANY_FUNCTIONS].map(|functions| server(functions, has_gpu, start_ms));
        let script = format!(
            "for _ in $(seq 40); do
                start=${{EPOCHREALTIME/./}}
                $TOOL run {target} -- true || exit
                echo $((${{EPOCHREALTIME/./}} - start))
            done"
        );
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..7 {
            for (computer, times) in computers.iter().zip(&mut times) {
                let ran = computer.script(&script);
                times.extend(
                    ran.quietly().iter().map(|it| Duration::from_micros(it.parse().unwrap())),
                );
            }
        }
        let [few, many] = times.map(|mut times| median(&mut times) * 1e3);
        println!("  {title:<48} {few:>7.2} {many:>7.2} {:>+7.2}", many - few);
    }
}

fn server(functions: usize, has_gpu: bool, start_ms: u32) -> Computer {
    let mut computer = Computer::new();
    let mut host = of(&[platform("Host", &[device("CPU", "cpu", json!({}))])]);
    host["faults"] = json!([format!("load stall {start_ms}")]);
    computer.add_fake("fake", &host);
    for number in 0..functions {
        let address = format!("0000:{:02x}:{:02x}.0", 0x80 + number / 32, number % 32);
        computer.function(&address, INTEL, 0x08_8000, "");
    }
    if has_gpu {
        computer.card("0000:01:00.0", NVIDIA);
        let cuda = platform("NVIDIA CUDA", &[gpu("H100", NVIDIA, "0000:01:00.0")]);
        computer.driver("libnvidia-opencl.so.1", &of(&[cuda]));
    }
    computer
}
