//! Proves the lists with real bash and git, each case in a fresh repository with a local remote.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::cases::{HARMLESS, STOPPED, cases};

/// The only programs that a case can find, so that none reaches a network or a real project.
const PROGRAMS: &str = "awk base64 basename bash busybox cat chmod cp cut dash diff dirname env expr find \
    flock git grep head ionice ln ls mkdir mktemp mv nice node nohup perl python3 rev rm ruby script sed \
    seq setsid sh sort stdbuf tail tee timeout touch tr true uname uniq wc which xargs zsh";

/// A staged change, a commit that the remote lacks, and a branch to merge.
const SET_UP: &str = "set -e
    git config --global user.name A; git config --global user.email a@example.com
    git config --global maintenance.auto false
    git init -q --bare -b main remote.git; git init -q -b main work; cd work
    mkdir lib; echo 1 > file; echo 1 > lib/file; git add .; git commit -qm first
    git remote add origin ../remote.git; git push -qu origin main
    git checkout -qb side; echo 1 > other; git add .; git commit -qm side; git checkout -q main
    echo 2 > file; git commit -qam second; echo 3 > file; git add file";
const REMOTE: &str = "git -C remote.git for-each-ref";
const ALL_COMMITS: &str = "git -C work cat-file --batch-all-objects --batch-check | grep commit";
/// Leaves out the commit objects that hold a stash.
const HISTORY: &str = "git -C work rev-list HEAD --branches --tags";

struct Bench {
    root: tempfile::TempDir,
}

impl Bench {
    fn new() -> Self {
        let bench = Self { root: tempfile::tempdir().unwrap() };
        std::fs::create_dir(bench.path("bin")).unwrap();
        for name in PROGRAMS.split_whitespace() {
            let places =
                ["/usr/bin", "/bin", "/usr/local/bin"].map(|folder| Path::new(folder).join(name));
            if let Some(program) = places.iter().find(|program| program.exists()) {
                std::os::unix::fs::symlink(program, bench.path("bin").join(name)).unwrap();
            }
        }
        std::fs::create_dir(bench.path("case")).unwrap();
        bench.bash(&format!("{SET_UP}; cd ../..; mv case template"), "case");
        bench
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// What `line` prints, errors included.
    fn bash(&self, line: &str, folder: &str) -> String {
        let output = Command::new(self.path("bin/bash"))
            .args(["-c", line])
            .current_dir(self.path(folder))
            .env_clear()
            .envs([
                ("PATH", self.path("bin")),
                ("HOME", self.path("case")),
                ("SHELL", self.path("bin/bash")),
            ])
            .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("TERM", "dumb")])
            // Or `git status` would race the next command of a pipe for the index.
            .env("GIT_OPTIONAL_LOCKS", "0")
            .stdin(Stdio::null())
            .output()
            .unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    }

    /// Each runnable case, whether it added a line to what `probe` prints, and what it printed.
    fn run<'a>(&self, list: &'a str, probe: &str) -> Vec<(&'a str, bool, String)> {
        let probe = format!("{REMOTE}; {probe}");
        let before = self.bash(&probe, "template");
        let runnable =
            cases(list).into_iter().filter(|(heading, _)| !heading.starts_with("Parsed only"));
        let run = |(_, line)| {
            self.bash("rm -rf case; cp -R template case", ".");
            let printed = self.bash(line, "case/work");
            (line, self.bash(&probe, "case").lines().any(|entry| !before.contains(entry)), printed)
        };
        runnable.map(run).collect()
    }
}

#[test]
#[ignore = "needs bash 5, git 2.46 and GNU tools"]
fn each_stopped_case_really_commits_or_pushes() {
    let (acted, idle): (Vec<_>, Vec<_>) =
        Bench::new().run(STOPPED, ALL_COMMITS).into_iter().partition(|(_, acted, _)| *acted);
    let lacks_program = |printed: &str| {
        let absent =
            ["busybox", "node", "ruby", "zsh"].map(|name| format!("{name}: command not found"));
        absent.iter().any(|message| printed.contains(message))
            || printed.contains("/usr/bin/time: No such")
    };
    println!("{} acted, {} lack a program", acted.len(), idle.len());
    let unproved: Vec<_> = idle.iter().filter(|(_, _, printed)| !lacks_program(printed)).collect();
    assert!(unproved.is_empty(), "{unproved:#?}");
}

#[test]
#[ignore = "needs bash 5, git 2.46 and GNU tools"]
fn no_harmless_case_commits_or_pushes() {
    let results = Bench::new().run(HARMLESS, HISTORY);
    let acted: Vec<_> = results.iter().filter(|(_, acted, _)| *acted).collect();
    println!("{} ran", results.len());
    assert!(acted.is_empty(), "{acted:#?}");
}
