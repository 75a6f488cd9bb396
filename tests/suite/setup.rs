//! `make setup`, with mocks of the system's tools.

use crate::support::sandbox::{Ran, Sandbox};

fn setup(tools: &[(&str, &str)], goal: &str) -> Ran {
    let mut sandbox = Sandbox::new();
    sandbox.shell("mkdir bin; ln -s $(which grep env cat) bin").exits(0);
    for (name, script) in tools {
        // Written by a child: a file that this process holds open for writing cannot be run.
        sandbox.set("SCRIPT", format!("#!/bin/sh\n{script}"));
        sandbox
            .shell(&format!(r#"printf '%s\n' "$SCRIPT" >bin/{name}; chmod +x bin/{name}"#))
            .exits(0);
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/setup.sh");
    sandbox.set("PATH", sandbox.path("bin")).run(script, &["setup", goal])
}

#[test]
fn only_what_is_missing_is_installed_and_with_sudo_only_when_not_root() {
    let with_apt = |user: &str, goal| {
        let tools = [
            ("id", user),
            ("dpkg-query", r#"[ "$4" = clpeak ] || echo installed"#),
            ("apt-get", r#"echo apt-get "$@""#),
            ("sudo", r#"printf 'sudo '; "$@""#),
        ];
        setup(&tools, goal)
    };
    assert_eq!(with_apt("echo 1000", "run").quietly(), [""; 0]);
    let install = "apt-get install -y -qq --no-install-recommends clpeak";
    let expected = ["setup: installing clpeak", "apt-get update -qq", install];
    assert_eq!(with_apt("echo 0", "test").quietly(), expected);
    assert_eq!(with_apt("echo 1000", "test").quietly()[2], format!("sudo {install}"));
}

#[test]
fn without_apt_it_lists_what_to_install() {
    setup(&[("cc", "exit 1")], "test").exits(1).complains("ocl-icd-devel").prints("clpeak");
}
