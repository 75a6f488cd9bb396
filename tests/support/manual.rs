//! The manual's recipes, and a machine to follow them on.

use serde_json::Value;

use super::fake::{device, of, platform};
use super::jobs::own_cards;
use super::sandbox::{Ran, Sandbox};
use super::toolchain::ROOT;

/// The first block of code after `heading` in a page.
pub fn recipe(page: &str, heading: &str) -> String {
    let text = std::fs::read_to_string(format!("{ROOT}/{page}")).unwrap();
    let (_, section) = text.split_once(&format!("{heading}\n")).unwrap();
    let (_, code) = section.split("```").nth(1).unwrap().split_once('\n').unwrap();
    code.to_owned()
}

/// Four GPUs and a CPU. The command is on the PATH, and the recipes' programs list what they see.
pub fn workstation() -> Sandbox {
    let mut cards = own_cards(4);
    for card in &mut cards {
        (card["global_mem_bytes"], card["obeys_cuda"]) = ((1u64 << 34).into(), true.into());
    }
    let mut sandbox = Sandbox::playing(&of(&[platform("Cards", &cards)]));
    sandbox.add_fake("host", &of(&[platform("Host", &[device("CPU", "cpu", Value::Null)])]));
    let prepare = r#"mkdir bin; cp $TOOL bin; cp $SHOW program; touch {1..9}.dat
        printf '#!/bin/sh\ncard=$(./program | grep -o G.); mkdir $card && sleep 0.05 && rmdir $card && echo $1\n' >job
        chmod +x job; printf 'check:\n\t@./program\n' >Makefile"#;
    sandbox.shell(prepare).exits(0);
    sandbox.set("PATH", format!("{}:/usr/bin:/bin", sandbox.path("bin").display()));
    sandbox.set("OMPI_ALLOW_RUN_AS_ROOT", "1").set("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
    sandbox.set("OMPI_MCA_plm", "isolated").set("OMPI_MCA_rmaps_base_oversubscribe", "1");
    // mpirun would ask the fake driver what it forbids.
    sandbox.set("HWLOC_COMPONENTS", "-opencl");
    sandbox
}

pub fn sorted(ran: &Ran) -> Vec<&str> {
    let mut lines = ran.lines();
    lines.sort_unstable();
    lines
}
