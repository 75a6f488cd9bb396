//! What kind of place this process runs in. That decides how a fix has to be worded, and whether a
//! card that is out of reach was withheld on purpose.

use std::fs;
use std::path::Path;

use rustix::process::getuid;

use super::accounts::user_name;
use super::process::find_program;
use crate::variables::variable;

/// Docker, Podman, systemd-nspawn, Apptainer and Flatpak each leave one of these.
const CONTAINER_FILES: [&str; 5] = [
    "/.dockerenv",
    "/run/.containerenv",
    "/run/systemd/container",
    "/.singularity.d",
    "/.flatpak-info",
];
const CONTAINER_VARIABLES: [&str; 2] = ["container", "KUBERNETES_SERVICE_HOST"];
const JOB_VARIABLES: [&str; 4] = ["SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"];

pub fn is_in_a_container() -> bool {
    CONTAINER_FILES.iter().any(|file| Path::new(file).exists())
        || CONTAINER_VARIABLES.iter().any(|name| variable(name).is_some())
}

pub fn is_in_a_schedulers_job() -> bool {
    JOB_VARIABLES.iter().any(|name| variable(name).is_some())
}

pub struct Host {
    /// The distribution's own id, and then the ids of those that it is like.
    pub distributions: Vec<String>,
    pub is_container: bool,
    pub user: String,
    /// What goes before a command that needs root. Root in a container often has no sudo.
    pub sudo: &'static str,
    /// NVIDIA's libraries run this helper to make their device nodes when they first need them.
    pub has_nvidia_modprobe: bool,
}

impl Host {
    pub fn read() -> Self {
        let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
        let field = |label| release.lines().find_map(|line| line.strip_prefix(label));
        let ids = ["ID=", "ID_LIKE="].into_iter().filter_map(field);
        let ids = ids.flat_map(|value| value.trim_matches(['"', '\'']).split(' '));
        let has_program = |name: &str| find_program(name.as_ref()).is_some();
        Self {
            distributions: ids.map(String::from).collect(),
            is_container: is_in_a_container(),
            user: user_name(getuid().as_raw()),
            sudo: if getuid().is_root() && !has_program("sudo") { "" } else { "sudo " },
            has_nvidia_modprobe: has_program("nvidia-modprobe"),
        }
    }
}
