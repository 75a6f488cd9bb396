//! Programs that start another program, and that must come before `run` rather than after it.
//!
//! tmux, ssh and their like hand the work to a process that does not inherit our variables, so the
//! choice would be lost without a word. An MPI launcher does pass them on, but then all its ranks
//! get the one card that `index=rank` chose. Either way `run` refuses, and prints the line turned
//! the right way round.

use std::ffi::OsString;
use std::path::Path;

use opencl_target_core::printable::{joined, pasteable};

use crate::failure::Failure;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    HandsWorkElsewhere,
    StartsRanks,
}

/// Enough of a wrapper's syntax to find where the inner program starts.
struct Wrapper {
    names: &'static [&'static str],
    kind: Kind,
    /// Its options that take no value. Any other option is taken to have one.
    switches: &'static str,
    /// How many words of its own it takes beside options, such as a subcommand or a host.
    operands: usize,
}

#[rustfmt::skip]
static WRAPPERS: [Wrapper; 10] = {
    const fn row(kind: Kind, names: &'static [&'static str], operands: usize, switches: &'static str) -> Wrapper {
        Wrapper { names, kind, switches, operands }
    }
    use Kind::*;
    [
        row(HandsWorkElsewhere, &["tmux"], 1, "-2 -A -a -b -D -d -E -h -k -P -u -v"),
        row(HandsWorkElsewhere, &["ssh"], 1, "-4 -6 -A -a -C -f -K -n -q -T -t -v -X -x -Y"),
        row(HandsWorkElsewhere, &["sudo"], 0, "-A -b -E -H -i -k -n -P -S -s --login --preserve-env"),
        row(HandsWorkElsewhere, &["doas"], 0, "-n -s"),
        row(HandsWorkElsewhere, &["pkexec"], 0, "--disable-internal-agent --keep-cwd"),
        row(HandsWorkElsewhere, &["docker", "podman"], 2,
            "-d -i -P -t --detach --init --interactive --privileged --read-only --rm --tty"),
        row(HandsWorkElsewhere, &["flatpak"], 2, "-d -u -v --devel --sandbox --system --user"),
        row(HandsWorkElsewhere, &["systemd-run"], 0,
            "-d -G -P -q -r -t --collect --no-block --pipe --pty --quiet --same-dir --scope --system \
             --user --wait"),
        row(StartsRanks, &["mpirun", "mpiexec", "orterun", "prterun"], 0,
            "-l -q -v --allow-run-as-root --oversubscribe --tag-output --use-hwthread-cpus"),
        row(StartsRanks, &["srun"], 0,
            "-l -O -Q -u -v --exact --exclusive --label --overlap --pty --unbuffered"),
    ]
};

/// `run` is our own part of the line: the command, its options and the target.
pub fn refuse_wrapper(program: &[OsString], run: &str, uses_rank: bool) -> Result<(), Failure> {
    let words: Vec<_> = program.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    // The stem leaves out `.exe`, and the ending of `mpirun.openmpi`.
    let file = Path::new(&words[0]).file_name().unwrap_or_default().to_string_lossy();
    let (stem, ending) = file.split_once('.').unwrap_or((&file, ""));
    let name = if cfg!(windows) { stem.to_ascii_lowercase() } else { stem.into() };
    let Some(wrapper) = WRAPPERS.iter().find(|it| it.names.contains(&name.as_str())) else {
        return Ok(());
    };
    // A user's own `docker.sh` or `srun.py` is another program.
    let endings = ["", "exe", "hydra", "mpich", "openmpi"];
    if !endings.iter().any(|known| known.eq_ignore_ascii_case(ending)) {
        return Ok(());
    }
    let turned = wrapper.turned_round(&name, &words, run);
    match wrapper.kind {
        Kind::HandsWorkElsewhere => Err(Failure::Unenforceable(format!(
            "{name} hands its work to another process, which would see every device. Put it first:\n  \
             {turned}\nTo steer {name} itself, start it through `env` or `sh -c`."
        ))),
        Kind::StartsRanks if uses_rank => Err(Failure::Usage(format!(
            "index=rank would choose once, and every rank of {name} would get that device. Put \
             {name} first:\n  {turned}"
        ))),
        Kind::StartsRanks => Ok(()),
    }
}

impl Wrapper {
    fn turned_round(&self, name: &str, words: &[String], run: &str) -> String {
        let (outer, inner) = words.split_at(self.inner_start(words));
        let quoted = |words: &[String]| joined(words.iter().map(|word| pasteable(word)), " ");
        let program = if inner.is_empty() { "PROGRAM".into() } else { quoted(inner) };
        match name {
            // ssh gives all its words to a shell as one line, and tmux does so with a single word.
            "ssh" | "tmux" if !inner.is_empty() && (name == "ssh" || inner.len() == 1) => {
                format!("{} {}", quoted(outer), pasteable(&format!("{run} -- {}", inner.join(" "))))
            }
            "tmux" if outer.len() == 1 => format!("tmux new {run} -- {program}"),
            // What follows the application's name is only arguments for its own program.
            "flatpak" if outer.len() > 2 => format!(
                "{} --filesystem=$HOME/.local/bin:ro --command=$HOME/.local/bin/{} {} {} -- PROGRAM {}",
                quoted(&outer[..outer.len() - 1]),
                crate::cli::NAME,
                quoted(&outer[outer.len() - 1..]),
                run.split_once(' ').map_or(run, |(_, arguments)| arguments),
                quoted(inner)
            ),
            _ => format!("{} {run} -- {program}", quoted(outer)),
        }
    }

    /// The index of the first word that belongs to the inner program.
    fn inner_start(&self, words: &[String]) -> usize {
        let (mut at, mut operands) = (1, self.operands);
        while let Some(word) = words.get(at) {
            if word == "--" && operands == 0 {
                return at + 1;
            } else if word.starts_with('-') {
                at += 1 + usize::from(self.takes_the_next_word(word));
            } else if operands > 0 {
                (at, operands) = (at + 1, operands - 1);
            } else if self.names == ["sudo"] && word.contains('=') {
                at += 1;
            } else {
                break;
            }
        }
        at.min(words.len())
    }

    fn takes_the_next_word(&self, option: &str) -> bool {
        let is_switch = |option: &str| self.switches.split_whitespace().any(|it| it == option);
        // MPI's launchers have long options with one dash, such as -np.
        if option.starts_with("--") || self.names.contains(&"mpirun") {
            return !is_switch(option) && !option.contains('=');
        }
        // In a cluster such as -dit or -p22, the first letter with a value takes the rest for it.
        let mut letters = option.chars().skip(1).skip_while(|it| is_switch(&format!("-{it}")));
        letters.next().is_some() && letters.next().is_none()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::refuse_wrapper;

    #[test]
    fn the_line_is_turned_round_after_the_wrappers_own_words() {
        for (typed, turned) in [
            ("tmux new -d -s name job -x", "tmux new -d -s name RUN -- job -x"),
            ("tmux -L own new -ds name a_b>c", "tmux -L own new -ds name \"RUN -- a b>c\""),
            ("ssh -p22 -t host job -v", "ssh -p22 -t host \"RUN -- job -v\""),
            ("/usr/bin/sudo -E -u ann A=1 job", "/usr/bin/sudo -E -u ann A=1 RUN -- job"),
            (
                "docker run --rm -it --gpus all image",
                "docker run --rm -it --gpus all image RUN -- PROGRAM",
            ),
            ("systemd-run --user --unit=x -- job", "systemd-run --user --unit=x -- RUN -- job"),
            (
                "mpirun.openmpi -np 4 --oversubscribe job",
                "mpirun.openmpi -np 4 --oversubscribe RUN -- job",
            ),
            ("srun -n4 -N 1 --pty job a_b", "srun -n4 -N 1 --pty RUN -- job \"a b\""),
            ("sudo -u", "sudo -u RUN -- PROGRAM"),
        ] {
            let words: Vec<_> =
                typed.split(' ').map(|word| word.replace('_', " ").into()).collect();
            let message = refuse_wrapper(&words, "RUN", true).unwrap_err().to_string();
            assert_eq!(message.lines().nth(1).unwrap().trim(), turned);
        }
    }

    #[test]
    fn other_programs_pass() {
        for program in ["env", "sh", "./docker.sh", "sshd", "mpirun"] {
            assert!(refuse_wrapper(&[program.into()], "RUN", false).is_ok(), "{program}");
        }
    }
}
